"""Writing results without harm to an earlier file, or to whoever opens them in a spreadsheet."""

import os
import re
import secrets
import shutil
import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import BinaryIO

import numpy as np
import pandas as pd

from gebvkit.data.ids import ids_of
from gebvkit.errors import InputError
from gebvkit.io.tables import FORMULA
from gebvkit.io.text import FilePath
from gebvkit.signals import orderly_termination

_LOCK_SECONDS = 30.0


@contextmanager
def writing(*paths: FilePath) -> Iterator[None]:
    """Reports a failure under the names that the user knows, not that of a draft."""
    try:
        yield
    except OSError as error:
        raise InputError(
            f"cannot write {', '.join(map(str, paths))}: {error.strerror or error}. Check that "
            "its folder exists, is writable and has room."
        ) from error


def is_stream(path: Path) -> bool:
    """A pipe or a device holds nothing to protect, and must not be replaced by a file."""
    return path.exists() and not (path.is_file() or path.is_dir())


@contextmanager
def atomic_write(path: FilePath) -> Iterator[BinaryIO]:
    """A binary file that takes the place of `path` only once it is completely on disk."""
    with atomic_set(path) as (file,):
        yield file


@contextmanager
def atomic_set(*paths: FilePath) -> Iterator[list[BinaryIO]]:
    """The same for files that belong together. They are never a mixture from two writers."""
    drafts: dict[Path, Path] = {}
    with writing(*paths), orderly_termination(), ExitStack() as cleanup:
        with ExitStack() as opened:
            files: list[BinaryIO] = []
            for path in map(Path, paths):
                if path.exists() and not path.is_file():
                    files.append(opened.enter_context(path.open("wb")))
                    continue
                target = Path(os.path.realpath(path))
                draft = drafts[target] = _temporary(target, cleanup)
                files.append(opened.enter_context(_synced(draft)))
                if target.exists():
                    shutil.copymode(target, draft)
            yield files
        if len(drafts) > 1:
            _replace_together(drafts, cleanup)
        else:
            for target, draft in drafts.items():
                draft.replace(target)


def _temporary(beside: Path, cleanup: ExitStack) -> Path:
    path = beside.with_name(f".gebvkit-{secrets.token_hex(8)}.tmp")
    cleanup.callback(path.unlink, missing_ok=True)
    return path


@contextmanager
def _synced(path: Path) -> Iterator[BinaryIO]:
    with path.open("xb") as file:
        yield file
        file.flush()
        os.fsync(file.fileno())


def _replace_together(drafts: dict[Path, Path], cleanup: ExitStack) -> None:
    """Every earlier file leaves before a new one comes, so even a kill cannot mix the two."""
    with _locked(next(iter(drafts))), ExitStack() as undo:
        for target in filter(Path.exists, drafts):
            undo.callback(target.replace(_temporary(target, cleanup)).replace, target)
        for target, draft in drafts.items():
            undo.callback(draft.replace(target).unlink)
        undo.pop_all()


@contextmanager
def _locked(target: Path) -> Iterator[None]:
    """Making a folder is atomic on network file systems too, where file locks may be lacking."""
    lock, deadline = target.with_name(f".{target.name}.lock"), time.monotonic() + _LOCK_SECONDS
    while True:
        try:
            lock.mkdir()
            break
        except FileExistsError:
            if time.monotonic() > deadline:
                raise InputError(
                    f"another process is writing {target}. If none is running, remove {lock}."
                ) from None
            time.sleep(0.01)
    try:
        yield
    finally:
        lock.rmdir()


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
        sys.stdout.buffer.flush()
    else:
        sys.stdout.write(text)


def _inert(cell: object) -> object:
    return f"'{cell}" if isinstance(cell, str) and re.match(FORMULA, cell) else cell
