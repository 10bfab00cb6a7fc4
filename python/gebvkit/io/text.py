"""Files as bytes or text, whether compressed or not."""

import codecs
import io
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from os import PathLike
from pathlib import Path
from typing import IO, Any

from charset_normalizer import from_bytes
from xopen import xopen

from gebvkit.errors import InputError

FilePath = str | PathLike[str]

COMPRESSED = (".gz", ".bgz", ".bz2", ".xz", ".zst")
_ENCODINGS = ["utf_8", "utf_16", "cp1252"]
_SAMPLE_BYTES = 1 << 16


@contextmanager
def open_bytes(path: FilePath) -> Iterator[IO[bytes]]:
    try:
        with xopen(path, "rb", threads=0) as file:
            yield file
    except (InputError, MemoryError):
        raise
    except Exception as error:  # Each compression library has an error class of its own.
        reason = getattr(error, "strerror", None) or error
        raise InputError(
            f"cannot read {path}: {reason}. Check the name, and that the file is complete."
        ) from error


def first_bytes(path: FilePath, count: int) -> bytes:
    with open_bytes(path) as file:
        return file.read(count)


def read_text(path: FilePath) -> str:
    """The text of a file in UTF-8, UTF-16 or cp1252, without its byte-order mark."""
    data = first_bytes(path, -1)
    return data.decode(_encoding(data, path))


@contextmanager
def open_text(path: FilePath) -> Iterator[io.TextIOWrapper]:
    """The same for a file that may be too large to hold, in the encoding of its start."""
    with open_bytes(path) as file:
        start = file.read(_SAMPLE_BYTES)
        while start[-1:] > b"\x7f" and (more := file.read(2)):  # not half a character
            start += more
    with open_bytes(path) as file:
        yield io.TextIOWrapper(file, _encoding(start, path))


def line_chunks(path: FilePath, skipped: int, size: int) -> Iterator[bytes]:
    """The lines after the first `skipped`, in UTF-8, about `size` bytes at a time."""
    with open_text(path) as text:
        plain = text.encoding == "utf_8_sig" and b"\n" in first_bytes(path, _SAMPLE_BYTES << 4)
        file: Any = text.buffer if plain else text
        for _ in range(skipped):
            file.readline()
        while chunk := file.read(size):
            chunk += file.readline()
            yield chunk.removeprefix(codecs.BOM_UTF8) if plain else chunk.encode()


def _encoding(data: bytes, path: FilePath) -> str:
    # The library's scores are made for prose: on tables they reject or garble valid UTF-8.
    matches = from_bytes(data, cp_isolation=_ENCODINGS, threshold=100)
    match = min(matches, key=lambda match: _ENCODINGS.index(match.encoding), default=None)
    if match is None or "\0" in str(match):
        raise InputError(f"{path} is not text in UTF-8, UTF-16 or cp1252. Save it as CSV in UTF-8.")
    return "utf_8_sig" if match.encoding == "utf_8" else match.encoding


@contextmanager
def uncompressed(path: FilePath) -> Iterator[Path]:
    """A path to the plain content, for a library that opens files itself."""
    with Path(path).open("rb") as file:
        plain = file.read(8) == first_bytes(path, 8)
    if plain:
        yield Path(path)
        return
    with tempfile.TemporaryDirectory() as folder:
        copy = Path(folder, plain_name(path).name)
        with open_bytes(path) as source, copy.open("wb") as target:
            shutil.copyfileobj(source, target)
        yield copy


def plain_name(path: FilePath) -> Path:
    """The name without any suffix of compression."""
    name = Path(path)
    return name.with_suffix("") if name.suffix.lower() in COMPRESSED else name


def companion(prefix: FilePath, suffix: str) -> Path:
    """The file of that name or, if there is none, a compressed one."""
    names = [Path(f"{prefix}{suffix}{ending}") for ending in ("", *COMPRESSED)]
    return next(filter(Path.is_file, names), names[0])
