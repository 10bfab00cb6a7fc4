"""Genotypes, records and a pedigree read together, so that each shows what the others hold."""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from gebvkit.data.headings import role_of
from gebvkit.io.genotypes import open_genotypes, take_samples
from gebvkit.io.pedigree import read_pedigree
from gebvkit.io.phenotypes import records_of
from gebvkit.io.roles import UNNAMED, are_fractions, is_run, known_as
from gebvkit.io.tables import Table, read_table
from gebvkit.io.text import FilePath

Input = tuple[FilePath, dict[str, Any]] | None
"""A file, and the options of its reader."""


class Columns(NamedTuple):
    """What the user said of the records' columns."""

    ids: str | None
    traits: Sequence[str]
    effects: Sequence[str]
    missing: Iterable[str]
    decimal: str | None


class Inputs(NamedTuple):
    genotypes: Any
    records: Any
    pedigree: Any


def read_inputs(
    genotypes: Input, records: Input, pedigree: Input, columns: Columns, everyone: bool
) -> Inputs:
    """Unless `everyone` is wanted, only the calls of the individuals with records are kept."""
    table = None if records is None else read_table(records[0], **records[1])
    file = None
    if genotypes is not None:
        path, options = genotypes
        not_calls = [*options.get("not_calls", ()), *columns.traits]
        known = {} if table is None else _shown_by(table, columns)
        file = open_genotypes(path, **options | known | {"not_calls": not_calls})
    ancestry = pedigree and read_pedigree(pedigree[0], known_ids=file or (), **pedigree[1])
    frame = None
    if table is not None:
        others, known_ids = (
            [*columns.traits, *columns.effects],
            known_as(file or (), ancestry or ()),
        )
        frame = records_of(table, columns.ids, known_ids, columns.missing, columns.decimal, others)
    wanted = None if everyone or frame is None else frame.index.unique()
    return Inputs(file and take_samples(file, wanted), frame, ancestry)


def _shown_by(table: Table, columns: Columns) -> dict[str, Any]:
    """The names that may be ids, before it is known which column holds those."""
    other = {name.casefold() for name in (*columns.traits, *columns.effects)}
    cells = table.columns
    chosen = [name for name in cells if name.casefold() == (columns.ids or "").casefold()]
    possible = [
        n for n in cells if n.casefold() not in other and (role_of(n) is None or n == UNNAMED)
    ]
    named = [name for name in cells if role_of(name) in ("id", "sample")]
    labels = [
        name for name in possible if not is_run(cells[name]) and not are_fractions(cells[name])
    ]
    chosen = chosen or named + labels or possible
    return {
        "known_samples": {v for name in chosen for v in cells[name]},
        "known_columns": list(cells),
    }
