"""Writing results without harm to an earlier file, or to whoever opens them in a spreadsheet."""

import os
import re
import secrets
import shutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

import numpy as np
import pandas as pd

from gebvkit.data.ids import ids_of
from gebvkit.errors import InputError
from gebvkit.io.tables import FORMULA
from gebvkit.io.text import FilePath


@contextmanager
def atomic_write(path: FilePath) -> Iterator[BinaryIO]:
    """A binary file that takes the place of `path` only once it is completely on disk."""
    target = Path(path)
    try:
        # A pipe or a device holds nothing to protect, and must not be replaced by a file.
        in_place = target.exists() and not target.is_file()
        with target.open("wb") if in_place else _replacing(target.resolve()) as file:
            yield file
    except OSError as error:
        raise InputError(
            f"cannot write {path}: {error.strerror or error}. Check that its folder exists, "
            "is writable and has room."
        ) from error


@contextmanager
def _replacing(target: Path) -> Iterator[BinaryIO]:
    draft = target.with_name(f".gebvkit-{secrets.token_hex(8)}.tmp")
    try:
        with draft.open("xb") as file:
            if target.exists():
                shutil.copymode(target, draft)
            yield file
            file.flush()
            os.fsync(file.fileno())
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)


def write_table(frame: pd.DataFrame, path: FilePath | None = None) -> None:
    """Writes CSV in UTF-8, to standard output if `path` is None. Row numbers are left out.

    Text that a spreadsheet would run as a formula gets a leading apostrophe, which `read_table`
    takes off again.
    """
    table = frame if ids_of(frame) is None else frame.reset_index(allow_duplicates=True)
    cells = np.frompyfunc(_inert, 1, 1)(table.to_numpy(dtype=object))
    text = pd.DataFrame(cells, columns=table.columns.map(_inert)).to_csv(
        index=False, na_rep="NA", lineterminator="\n"
    )
    if path is not None:
        with atomic_write(path) as file:
            file.write(text.encode())
    elif hasattr(sys.stdout, "buffer"):  # Bytes, so that the locale cannot change or refuse an id.
        sys.stdout.flush()
        sys.stdout.buffer.write(text.encode())
    else:
        sys.stdout.write(text)


def _inert(cell: object) -> object:
    return f"'{cell}" if isinstance(cell, str) and re.match(FORMULA, cell) else cell
