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
            values[name] = group(**{member: values[member] for member in members[name]})
        command(**{name: values[name] for name in own})

    # Groups may share an option, as all readers do the encoding.
    flat = {k: p for name in own for k, p in members.get(name, {name: own[name]}).items()}.values()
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
    return paths
