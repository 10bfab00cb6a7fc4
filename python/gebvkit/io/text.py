"""Files as bytes or text, whether compressed, zipped, piped or a workbook."""

import codecs
import io
import shutil
import sys
import tempfile
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from os import PathLike
from pathlib import Path
from typing import IO, Any

from charset_normalizer import from_bytes
from xopen import xopen

from gebvkit.errors import InputError, examples
from gebvkit.io.workbooks import is_workbook, sheet_as_text
from gebvkit.runtime import notes

FilePath = str | PathLike[str]

COMPRESSED = (".gz", ".bgz", ".bz2", ".xz", ".zst")
# The file of a set that holds the calls, by the suffix of each other member.
MAIN_FILES = {".bim": ".bed", ".fam": ".bed", ".pvar": ".pgen", ".psam": ".pgen", ".map": ".ped"}
_ENCODINGS = ["utf_8", "utf_16", "cp1252"]
_SAMPLE_BYTES = 1 << 16


@dataclass(frozen=True)
class Source(PathLike[str]):
    """A file that can be read more than once. As text it is the name that the user gave."""

    name: str
    path: Path
    encoding: str | None = None
    scratch: tempfile.TemporaryDirectory[str] | None = None
    """Holds `path` if that is a copy, and goes with the last source that refers to it."""

    @classmethod
    def of(cls, path: FilePath, encoding: str | None = None, sheet: str | None = None) -> "Source":
        """A pipe or "-" is copied, a zip is unpacked, and a workbook's sheet becomes text."""
        try:
            codecs.lookup(encoding or "utf-8")
        except LookupError:
            raise InputError(
                f'the option "encoding" takes a name such as gbk, not "{encoding}".'
            ) from None
        source = cls(str(path), Path(path), encoding)
        if str(path) == "-" or source.path.is_fifo():
            source = source._moved("piped")
            with source.path.open("wb") as copy:
                shutil.copyfileobj(sys.stdin.buffer if str(path) == "-" else io.FileIO(path), copy)
        with open_bytes(source) as file:
            start = file.read(4)
        if is_workbook(source.path, start):
            text, source = (
                sheet_as_text(source, first_bytes(source, -1), sheet),
                source._moved("sheet"),
            )
            source.path.write_bytes(text.encode())
            return replace(source, encoding="utf-8")
        return source._unzipped(sheet) if start == b"PK\3\4" else source

    def companion(self, *suffixes: str) -> "Source":
        """The other file of its set with the first of these suffixes that exists."""
        paths = [companion(plain_name(self).with_suffix(""), suffix) for suffix in suffixes]
        path = next(filter(Path.is_file, paths), paths[0])
        return replace(
            self, name=f"{path.name} in {self}" if self.scratch else str(path), path=path
        )

    def _moved(self, name: str) -> "Source":
        scratch = self.scratch or tempfile.TemporaryDirectory(ignore_cleanup_errors=True)
        return replace(self, path=Path(scratch.name, name), scratch=scratch)

    def _unzipped(self, sheet: str | None) -> "Source":
        folder = self._moved("zip")
        try:
            with zipfile.ZipFile(self.path) as archive:
                names = [n for n in archive.namelist() if n[-1] != "/" and "/." not in f"/{n}"]
                main = [n for n in names if plain_name(n).suffix.lower() not in MAIN_FILES] or names
                if len(main) != 1:
                    raise InputError(
                        f"{self} holds {examples(main)}. Unpack it, and name one file."
                    )
                paths = {name: archive.extract(name, folder.path) for name in names}
        except (zipfile.BadZipFile, RuntimeError) as error:
            raise InputError(f"cannot unpack {self}: {error}.") from None
        inner = Source.of(paths[main[0]], self.encoding, sheet)
        return replace(inner, name=self.name, scratch=inner.scratch or folder.scratch)

    def __fspath__(self) -> str:
        return str(self.path)

    def __str__(self) -> str:
        return self.name


@contextmanager
def open_bytes(path: FilePath) -> Iterator[IO[bytes]]:
    try:
        with xopen(Path(path), "rb", threads=0) as file:
            yield file
    except (InputError, MemoryError):
        raise
    except UnicodeError as error:
        raise InputError(
            f'{path} is not in one encoding ({error}). Set the option "encoding".'
        ) from None
    except Exception as error:  # Each compression library has an error class of its own.
        reason = getattr(error, "strerror", None) or error
        raise InputError(
            f"cannot read {path}: {reason}. Check the name, and that the file is complete."
        ) from error


def first_bytes(path: FilePath, count: int) -> bytes:
    with open_bytes(path) as file:
        return file.read(count)


def read_text(source: Source) -> str:
    with open_bytes(source) as file:
        data = file.read()
        return data.decode(_encoding(data, source))


@contextmanager
def open_text(source: Source) -> Iterator[io.TextIOWrapper]:
    """The same for a file that may be too large to hold, in the encoding of its start."""
    with open_bytes(source) as file:
        start = file.read(_SAMPLE_BYTES)
        while start[-1:] > b"\x7f" and (more := file.read(2)):  # not half a character
            start += more
    with open_bytes(source) as file:
        yield io.TextIOWrapper(file, _encoding(start, source))


def line_chunks(source: Source, skipped: int, size: int) -> Iterator[bytes]:
    """The lines after the first `skipped`, in UTF-8, about `size` bytes at a time."""
    with open_text(source) as text:
        plain = text.encoding == "utf_8_sig" and b"\n" in first_bytes(source, _SAMPLE_BYTES << 4)
        file: Any = text.buffer if plain else text
        for _ in range(skipped):
            file.readline()
        while chunk := file.read(size):
            chunk += file.readline()
            yield chunk.removeprefix(codecs.BOM_UTF8) if plain else chunk.encode()


def _encoding(data: bytes, source: Source) -> str:
    if (name := source.encoding) is None:
        # The library's scores are made for prose: on tables they reject or garble valid UTF-8.
        matches = from_bytes(data, cp_isolation=_ENCODINGS, threshold=100)
        match = min(matches, key=lambda match: _ENCODINGS.index(match.encoding), default=None)
        if match is None or "\0" in str(match):
            raise InputError(
                f'{source} is not text in UTF-8, UTF-16 or cp1252. Set the option "encoding", or '
                "save it as CSV in UTF-8."
            )
        if (name := match.encoding) == "cp1252":
            notes.info(f"{source} is read as cp1252. If names look wrong, set --encoding.")
    return "utf_8_sig" if codecs.lookup(name).name == "utf-8" else name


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
