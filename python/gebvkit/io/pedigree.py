"""Pedigree tables, with or without a header."""

import re

import pandas as pd

from gebvkit.data.pedigree import PARENTS, Pedigree
from gebvkit.errors import InputError, examples
from gebvkit.io.tables import ID_NAMES, LIKELY_ID_NAMES, MISSING_WORDS, read_table
from gebvkit.io.text import FilePath, plain_name
from gebvkit.runtime import notes

_ENDINGS = r"([._ ]?(parent|id|name|no|accession|\(s\)))*"
_SIRE = re.compile(rf"(sire?|father|male|pat|paternal|pollen|parent[._ ]?1){_ENDINGS}", re.I)
_DAM = re.compile(rf"(dam|mother|mum|female|mat|maternal|seed|parent[._ ]?2){_ENDINGS}", re.I)
# BLUPF90 writes groups of unknown parents as negative numbers.
_UNKNOWN = re.compile(r"0+|-\d*|\*|unk|unknown|none", re.I)


def read_pedigree(
    path: FilePath,
    *,
    separator: str | None = None,
    header_line: int | None = None,
    sheet: str | None = None,
) -> Pedigree:
    """Reads a table of ids and parents. Further columns are ignored.

    Columns named like sire and dam (father, male parent, ...) are found in any order. Without a
    header the first three are id, sire and dam. An unknown parent is 0, NA, empty or negative.
    """
    cells = read_table(
        path, separator=separator, header_line=header_line, sheet=sheet, is_header=_is_header
    )
    if plain_name(path).suffix.lower() == ".fam" and cells.shape[1] == 6:
        cells.columns = ["fid", "iid", "sire", "dam", "sex", "phenotype"]
    try:
        pedigree = Pedigree(_parents(cells))
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    notes.info(f"Read a pedigree of {len(pedigree):,} individuals from {path}.")
    return pedigree


def _is_header(cells: tuple[str, ...]) -> bool:
    named = (_SIRE.fullmatch(cell) or _DAM.fullmatch(cell) for cell in cells)
    return any(named) or cells[0].lower() in ID_NAMES + LIKELY_ID_NAMES


def _parents(cells: pd.DataFrame) -> pd.DataFrame:
    id_name, *parent_names = _columns(list(cells.columns))
    ids, parents = cells[id_name].astype("str"), cells[parent_names].astype("str")
    if not ids.str.endswith(".0").any():  # pandas saves 7 as 7.0 once a column has a gap
        parents = parents.replace(r"^(\d+)\.0$", r"\1", regex=True)
    parents = parents.mask(
        parents.map(lambda cell: cell.lower() in MISSING_WORDS or bool(_UNKNOWN.fullmatch(cell)))
    )
    for family in cells.columns[cells.columns.str.lower().isin(["fid", "#fid"])]:
        if (prefix := cells[family] + "_").add(ids).nunique() > ids.nunique():
            ids, parents = prefix + ids, parents.radd(prefix, axis=0)
    return parents.set_axis(PARENTS, axis=1).set_axis(pd.Index(ids.where(ids != ""), dtype="str"))


def _columns(names: list[str]) -> list[str]:
    """Those of the id, the sire and the dam."""
    if len(names) >= 3 and (
        names[0] == "V1"
        or (
            len(names) == 3
            and not any(map(_DAM.fullmatch, names[:2]))
            and not _SIRE.fullmatch(names[0])
        )
    ):
        return names[:3]
    sires, dams = (list(filter(pattern.fullmatch, names)) for pattern in (_SIRE, _DAM))
    others = [name for name in names if name not in sires + dams]
    if len(sires) != 1 or len(dams) != 1 or not others:
        raise InputError(
            f'of the columns {examples(names, 9)}, name one "id", one "sire" and one "dam".'
        )
    by_name = [
        name for known in ID_NAMES + LIKELY_ID_NAMES for name in others if name.lower() == known
    ]
    before_parents = [
        name for name in others if names.index(name) < min(map(names.index, sires + dams))
    ]
    # "row" is an unnamed first column, which holds the ids only if no other does.
    return [
        [*by_name, *(name for name in before_parents if name != "row"), *others][0],
        *sires,
        *dams,
    ]
