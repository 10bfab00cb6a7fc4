"""Where results may go. This is settled before the work starts, so that no work is lost."""

import os
import re
import tempfile
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path

from gebvkit.errors import InputError
from gebvkit.io.output import is_stream, writing
from gebvkit.io.text import COMPRESSED, companion, plain_name

BED_SET = ".bed", ".bim", ".fam"
_SETS = BED_SET, (".pgen", ".pvar", ".psam"), (".ped", ".map"), (".tped", ".tfam")
_LONGEST_HEADER = 4096

Recogniser = Callable[[Path], bool]


@dataclass(frozen=True)
class Output:
    path: Path
    replaces: Recogniser = lambda path: True
    """Whether the file that is there may be lost. Any may, if the user typed its name. Under a name
    made from a prefix or a folder, only an earlier result of the same kind may."""
    advice: str = "Move it away, or choose another name for the output."


def named(*paths: Path | None) -> list[Output]:
    """The outputs whose names the user typed, as far as there are any."""
    return [Output(path) for path in paths if path]


def header_is(pattern: str) -> Recogniser:
    """Recognises a table by its whole first line, so one that was given more columns is kept."""

    def recognises(path: Path) -> bool:
        with path.open(encoding="utf-8", errors="replace") as file:
            return re.fullmatch(pattern, file.readline(_LONGEST_HEADER).rstrip("\n")) is not None

    return recognises


def table_and_picture(prefix: Path, header: str) -> tuple[Output, Output]:
    """PREFIX.csv and PREFIX.png. An earlier picture is a chart that stands beside its table."""
    table = Output(Path(f"{prefix}.csv"), header_is(header))

    def is_its_chart(path: Path) -> bool:
        with path.open("rb") as file:
            is_chart = b"Software\0Matplotlib" in file.read(_LONGEST_HEADER)
        return is_chart and table.path.is_file() and table.replaces(table.path)

    return table, Output(Path(f"{prefix}.png"), is_its_chart)


def check_outputs(
    outputs: Iterable[Output], inputs: Iterable[Path | None] = (), folder: Path | None = None
) -> None:
    """Stops if a result could not or should not be written. The results' `folder` is made."""
    # A name that is still free counts too: a new s.bim would be read in place of s.bim.gz.
    protected = {
        _identity(Path(f"{member}{ending}")): given
        for given in filter(None, inputs)
        for name in (given, Path(os.path.realpath(given)))
        for member in _members(name)
        for ending in ("", *COMPRESSED)
    }
    if folder is not None:
        if os.path.lexists(folder) and not folder.is_dir():
            raise InputError(f"{folder} is a file, and the results need a folder. Name another.")
        with writing(folder):
            folder.mkdir(parents=True, exist_ok=True)
    taken = set()
    for output in outputs:
        with writing(path := output.path):
            if is_stream(path):
                continue
            if (identity := _identity(path)) in protected:
                raise InputError(
                    f"{path} is one of the inputs, or belongs with one ({protected[identity]}). "
                    "Choose another name for the output."
                )
            if identity in taken:
                raise InputError(f"two of the results would go to {path}. Give each its own file.")
            taken.add(identity)
            _check_writable(path)
            if path.exists() and not output.replaces(path):
                raise InputError(
                    f"{path} exists, and cannot be recognised as an earlier result of this "
                    f"command. {output.advice}"
                )


def files_of(given: Path) -> list[Path]:
    """The file, and the others of its PLINK set, as far as they exist."""
    return sorted(filter(Path.is_file, {companion(name, "") for name in _members(given)}))


def _members(given: Path) -> list[Path]:
    """The name itself, and the uncompressed names in the set that it is a file or the prefix of."""
    name = plain_name(given)
    if given.is_file():
        prefix, sets = name.with_suffix(""), [s for s in _SETS if name.suffix.lower() in s]
    else:
        prefix, sets = given, [s for s in _SETS if companion(given, s[0]).is_file()]
    suffixes = [suffix for members in sets for suffix in members]
    if ".pgen" in suffixes and not companion(prefix, ".pvar").is_file():  # plink2 --make-bpgen
        suffixes += BED_SET[1:]
    return [given, *(Path(f"{prefix}{suffix}") for suffix in suffixes)]


def _identity(path: Path) -> tuple[int, int] | str:
    """The same for all names of one file: through links, and in any letter case that is ignored."""
    try:
        status = path.stat()
    except OSError:
        return os.path.normcase(os.path.realpath(path))
    return status.st_dev, status.st_ino


def _check_writable(path: Path) -> None:
    folder = Path(os.path.realpath(path)).parent
    if path.is_dir():
        raise InputError(f"cannot write {path}: it is a folder. Choose another name.")
    if not folder.is_dir():
        raise InputError(f"cannot write {path}: there is no folder {folder}.")
    if path.exists() and not os.access(path, os.W_OK):
        raise InputError(f"cannot write {path}: it is read-only. Choose another name.")
    with tempfile.TemporaryFile(dir=folder, buffering=0) as trial:  # permissions do not tell all
        trial.write(b"\0")
