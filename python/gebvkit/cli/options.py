"""The arguments and options that several commands share.

A group of options is a dataclass. `with_groups` spreads a parameter of that type into the command's
own signature, which is what Typer reads.
"""

import inspect
import re
from collections.abc import Callable, Iterable
from dataclasses import is_dataclass
from functools import wraps
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from gebvkit.errors import InputError

_SETS = (".bed", ".bim", ".fam"), (".pgen", ".pvar", ".psam"), (".ped", ".map")

GenotypeFile = Annotated[
    Path, Argument(metavar="GENOTYPES", help='A genotype file, or "none" for a pedigree model.')
]
Scheduler = Annotated[str | None, Option(metavar="ADDRESS", help="Run on this Dask cluster.")]
Seed = Annotated[int, Option(min=0, help="Seeds everything that is drawn at random.")]
Threads = Annotated[int | None, Option(min=1, help="All processors by default.")]


def with_groups(command: Callable[..., None]) -> Callable[..., None]:
    own = inspect.signature(command).parameters
    groups: dict[str, Any] = {n: p.annotation for n, p in own.items() if is_dataclass(p.annotation)}
    members = {name: inspect.signature(group).parameters for name, group in groups.items()}

    @wraps(command)
    def spread(**values: Any) -> None:
        for name, group in groups.items():
            values[name] = group(**{member: values.pop(member) for member in members[name]})
        command(**values)

    flat = [p for name in own for p in members.get(name, {name: own[name]}).values()]
    spread.__signature__ = inspect.Signature(  # type: ignore[attr-defined]
        [p.replace(kind=p.KEYWORD_ONLY) for p in flat]
    )
    spread.__annotations__ = {p.name: p.annotation for p in flat}
    return spread


def outputs_by_trait(traits: Iterable[str], folder: Path, suffix: str = "") -> dict[str, Path]:
    """A path in `folder` for each trait, made of the characters that every file system takes."""
    paths = {trait: folder / (re.sub(r"[^\w.-]|^\.", "_", trait) + suffix) for trait in traits}
    if len({str(path).lower() for path in paths.values()}) < len(paths):
        raise InputError("two of the traits would get the same file name. Rename one.")
    folder.mkdir(parents=True, exist_ok=True)
    return paths


def check_output(output: Path | None, *inputs: Path | None) -> None:
    """Stops before the work, not after it, if the result could not or should not be written."""
    if output is None:
        return
    if not output.parent.is_dir():
        raise InputError(f"cannot write {output}: there is no folder {output.parent}.")
    for given in filter(None, inputs):
        if output.resolve() in map(Path.resolve, files_of(given)):
            raise InputError(f"{output} is one of the inputs. Choose another name for the output.")


def files_of(given: Path) -> list[Path]:
    """The file, and the others of its PLINK set, as far as they exist."""
    from gebvkit.io.text import companion, plain_name

    name = plain_name(given)
    parts = {given, *(companion(given, suffix) for members in _SETS for suffix in members)}
    for suffixes in (members for members in _SETS if name.suffix.lower() in members):
        parts.update(companion(name.with_suffix(""), suffix) for suffix in suffixes)
    return sorted(filter(Path.exists, parts))
