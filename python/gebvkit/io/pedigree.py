"""Pedigree tables, with or without a header."""

import re

import pandas as pd

from gebvkit.data.pedigree import PARENTS, Pedigree
from gebvkit.errors import InputError
from gebvkit.io.tables import MISSING_WORDS, read_table
from gebvkit.io.text import FilePath
from gebvkit.runtime import notes

_PARENT_NAMES = {
    "sire": re.compile(
        r"(sire?|father|male|pat|paternal|pollen|parent ?_?1|p1)(?![a-z0-9])|(sire|father)id", re.I
    ),
    "dam": re.compile(
        r"(dam|mother|female|mat|maternal|seed|parent ?_?2|p2)(?![a-z0-9])|(dam|mother)id", re.I
    ),
}
# BLUPF90 writes groups of unknown parents as negative numbers.
_UNKNOWN = re.compile(r"0+|-\d*|\*|unknown", re.I)


def read_pedigree(
    path: FilePath,
    *,
    separator: str | None = None,
    header_line: int | None = None,
    sheet: str | None = None,
) -> Pedigree:
    """Reads a table of ids and parents. Further columns are ignored.

    Columns named like sire and dam (father, male parent, ...) are found in any order. Without such
    names the first three are id, sire and dam. An unknown parent is 0, NA, empty or negative.
    """
    cells = read_table(
        path, separator=separator, header_line=header_line, sheet=sheet, is_header=_names_parents
    )
    if cells.shape[1] < 3:
        raise InputError(f"{path} needs three columns: the id and its two parents.")
    names = list(cells.columns)
    parents = [next(filter(pattern.match, names), None) for pattern in _PARENT_NAMES.values()]
    if None in parents:
        parents = names[1:3]
    others = [name for name in names if name not in parents]
    id_name = next((name for name in others if name.lower() in ("id", "iid")), others[0])
    known = cells[parents].map(
        lambda cell: None if cell.lower() in MISSING_WORDS or _UNKNOWN.fullmatch(cell) else cell
    )
    try:
        ids = pd.Index(cells[id_name].where(cells[id_name] != ""), dtype="str")
        pedigree = Pedigree(known.set_axis(PARENTS, axis=1).set_axis(ids))
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    notes.info(f"Read a pedigree of {len(pedigree):,} individuals from {path}.")
    return pedigree


def _names_parents(cells: tuple[str, ...]) -> bool:
    """Individuals are called P1 or Sire_7 often enough, but seldom by these words alone."""
    words = [
        cell
        for cell in cells
        if not re.fullmatch(r"p\d+|.*[a-z][-_ ]?\d+", cell, re.I) or "parent" in cell.lower()
    ]
    return (
        any(pattern.match(cell) for pattern in _PARENT_NAMES.values() for cell in words)
        or cells[0].lower() == "id"
    )
