"""Pedigree tables, with or without a header."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from functools import partial
from typing import Any

import pandas as pd

from gebvkit.data.headings import MISSING_WORDS, role_of, stem
from gebvkit.data.pedigree import PARENTS, Pedigree
from gebvkit.errors import InputError, examples
from gebvkit.io.lines import SAMPLE_ROWS, Row, usual
from gebvkit.io.options import listed
from gebvkit.io.roles import UNNAMED, find_name, id_column, known_as, qualified_ids
from gebvkit.io.tables import Table, read_table
from gebvkit.io.text import FilePath
from gebvkit.runtime import notes

_OPTION = 'Set the option "pedigree_columns" to those of the id, sire and dam, as in id,sire,dam.'
_SEXES = frozenset({"m", "f", "male", "female"})
_NO_PARENT = re.compile(r"0+|-\d*|\*|unk|unknown|none", re.I)

Roles = tuple[str, str | None, str | None]


def read_pedigree(
    path: FilePath,
    *,
    pedigree_columns: str | Sequence[str] | None = None,
    unknown_parent: Iterable[str] | str = (),
    known_parent: Iterable[str] | str = (),
    known_ids: Any = (),
    **layout: Any,
) -> Pedigree:
    """Reads a table of ids and parents, or a PLINK .fam, .tfam or .ped file.

    The parents' columns are those that are named so, or whose values recur as ids.

    Args:
        pedigree_columns: the names or numbers of the columns, as in "id,sire,dam" or "2,3,4". One
            that is absent is left empty, as in "id,,dam".
        unknown_parent, known_parent: further codes for an unknown parent, and real parents that
            only look like one.
        known_ids: genotypes or a list of ids, which show what column holds those.
        layout: `separator`, `header_line`, `sheet` and `encoding`, as for `read_phenotypes`.
    """
    known = known_as(known_ids)
    table = read_table(path, find_header=partial(_header_line, known=known), **layout)
    try:
        roles = _declared(table, pedigree_columns) if pedigree_columns else _roles(table, known)
        parents = _parents(table, roles, known)
        pedigree = Pedigree(parents, listed(unknown_parent), listed(known_parent))
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    taken = ", ".join(
        f'{role}s in "{name}"' for role, name in zip(["id", *PARENTS], roles, strict=True) if name
    )
    notes.info(f"Read a pedigree of {len(pedigree):,} individuals from {path}: {taken}.")
    return pedigree


def _header_line(rows: list[Row], known: Collection[str]) -> int:
    """The first full row, unless its cells are like those below it, or recur there."""
    width = usual(len(row.cells) for row in rows[:SAMPLE_ROWS])[0]
    full = (
        k
        for k, row in enumerate(rows)
        if sum(map(bool, row.cells)) >= min(3, width - 1) and len(row.cells) >= width - 1
    )
    first, *below = rows[next(full, 0) :]
    cells = [cell for cell in first.cells[:9] if cell]
    others = {cell for row in below for cell in row.cells[:9]}
    stems = set(map(stem, others))
    if any(cell in others or cell in known or _is_unknown(cell) for cell in cells):
        return 0
    headed = any(
        role_of(cell) and (stem(cell) == cell or stem(cell) not in stems) for cell in cells
    )
    return (
        first.line
        if headed or not any(stem(cell) in stems or cell.isupper() for cell in cells)
        else 0
    )


def _declared(table: Table, columns: str | Sequence[str]) -> Roles:
    names = list(table.cells.columns)
    given = listed(columns.split(",") if isinstance(columns, str) else columns)
    if len(given) != 3 or not given[0]:
        raise InputError(_OPTION)
    numbered = {str(k): name for k, name in enumerate(names, 1)} | {name: name for name in names}
    id_, sire, dam = (numbered.get(n) or (n and find_name(names, n, "it")) for n in given)
    return id_, sire or None, dam or None


def _roles(table: Table, known: Collection[str]) -> Roles:
    if table.header.line == 0 and _is_plink(table.cells):
        return "V2", "V3", "V4"
    columns = table.columns
    roles = {name: role_of(name) for name in columns}
    values = {
        name: {cell for cell in set(cells) if not _is_unknown(cell)}
        for name, cells in columns.items()
    }
    possible = [
        name
        for name in columns
        if roles[name] in (None, "sire", "dam") and not {v.lower() for v in values[name]} <= _SEXES
    ]
    named = {role: [name for name in columns if roles[name] == role] for role in PARENTS}
    parents = {value for name in named["sire"] + named["dam"] for value in values[name]}
    candidates = {
        n: cells for n, cells in columns.items() if roles[n] not in (*PARENTS, "grandparent")
    }
    if table.header.line == 0:  # of such columns, only that of the ids has no unknown and no repeat
        candidates = {
            n: c
            for n, c in candidates.items()
            if len(values[n]) > 0.9 * len(set(zip(*columns.values(), strict=True)))
        } or candidates
        candidates = dict(list(candidates.items())[:1]) if not known else candidates
    elif not parents:
        parents = {
            value
            for value, count in Counter(v for own in values.values() for v in own).items()
            if count > 1
        }
        candidates = {
            n: c
            for n, c in candidates.items()
            if len(values[n]) > 0.9 * len(set(c))
            and 2 * len(values[n]) > len(c)
            and not any(map(_is_unknown, c))
        } or candidates
    if not candidates:
        raise InputError(f"none of the columns {examples(columns, 9)} holds the ids. {_OPTION}")
    id_ = id_column(candidates, "sample", {*known, *parents}, None, "pedigree_columns", "the table")
    free = [name for name in possible if name not in (id_, UNNAMED) and roles[name] is None]
    if table.header.line == 0:
        names = list(columns)
        following = [n for n in names[names.index(id_) + 1 :] if n in free or not values[n]][:2]
        recurring = [name for name in free if _recur(values[name], values[id_])]
        found = (
            following
            if set(recurring[:1]) <= set(following) and (len(following) == 2 or recurring)
            else recurring[:2]
        )
        if not found:
            raise InputError(f"no column has parents that recur among the ids. {_OPTION}")
        return id_, found[0], found[1] if found[1:] else None
    return id_, *_parent_columns(named, free, values, id_, roles)


def _parent_columns(
    named: dict[str, list[str]],
    free: list[str],
    values: dict[str, set[str]],
    id_: str,
    roles: dict[str, str | None],
) -> tuple[str | None, str | None]:
    lacking = [role for role in PARENTS if not named[role]]
    recurring = [name for name in free if _recur(values[name], values[id_])] if lacking else []
    shown = f"of the columns {examples(roles, 9)}"
    if (
        max(map(len, named.values())) > 1
        or len(recurring) > len(lacking)
        or (lacking and len(recurring) < len(lacking) and set(free) - set(recurring))
    ):
        raise InputError(f"{shown}, it is not clear which hold the sire and the dam. {_OPTION}")
    if len(lacking) == 2 and not recurring:
        raise InputError(f"{shown}, none is named like a parent or recurs among the ids. {_OPTION}")
    found = {role: names[0] for role, names in named.items() if names} | dict(
        zip(lacking, recurring, strict=False)
    )
    # A second column of the same individuals, beside that of the sires, holds grandsires.
    males = len(lacking) == 1 and recurring and _recur(*(values[name] for name in found.values()))
    if males or (len(found) < 2 and "grandparent" in roles.values()):
        raise InputError(
            f"{shown}, one may hold grandparents, which cannot stand for the dam. {_OPTION} "
            "Leave a parent empty to do without it."
        )
    return found.get("sire"), found.get("dam")


def _recur(values: set[str], ids: set[str]) -> bool:
    """A few small numbers, such as sexes or generations, are among any numbered ids by chance."""
    shared = values & ids
    by_chance = (
        all(value.isdecimal() and int(value) <= len(values) for value in values)
        and 4 * len(values) < len(ids)
        and len(values) < 10
    )
    return 3 * len(shared) >= len(values) > 0 and not by_chance


def _is_plink(cells: pd.DataFrame) -> bool:
    """Family, id, sire, dam and sex, where the second column names each row within the first."""
    if (
        cells.shape[1] < 5
        or not cells["V5"].str.upper().isin(["0", "1", "2", "M", "F", "NA", "-9"]).all()
    ):
        return False
    return not (cells["V2"].map(_is_unknown).any() or cells.duplicated(["V1", "V2"]).any()) and (
        cells["V1"].duplicated().any()
        or (cells["V1"] == cells["V2"]).all()
        or cells["V2"].is_unique
    )


def _is_unknown(cell: str) -> bool:
    return cell.lower() in MISSING_WORDS or bool(_NO_PARENT.fullmatch(cell))


def _parents(table: Table, roles: Roles, known: dict[str, str]) -> pd.DataFrame:
    cells = table.cells
    columns = pd.DataFrame(
        {
            role: cells[name] if name else ""
            for role, name in zip(["id", *PARENTS], roles, strict=True)
        },
        dtype="str",
    )
    # R writes 100000 as 1e+05, and pandas writes 7 as 7.0 once a column has a gap.
    rewritten = r"\d(\.\d+)?e\+\d\d" + r"|\d+\.0" * (not columns["id"].str.endswith(".0").any())
    distinct = pd.Index(pd.unique(columns.to_numpy().ravel()), dtype="str")
    columns = columns.replace(
        {text: f"{float(text):.0f}" for text in distinct[distinct.str.fullmatch(rewritten)]}
    )
    ids, parents = (
        columns["id"],
        columns[PARENTS].mask(columns[PARENTS].isin(list(filter(_is_unknown, [*distinct, "0"])))),
    )
    if (ids == "").any():
        raise InputError(f'line {ids.eq("").idxmax()} has no id in column "{roles[0]}".')
    families = next((cells[name] for name in cells if role_of(name) == "family"), None)
    families = cells["V1"] if roles[0] == "V2" and _is_plink(cells) else families
    qualified = qualified_ids(ids, families, known)
    if families is not None and not qualified.equals(pd.Index(ids)):
        renamed = dict(zip(families + "_" + ids, qualified, strict=True))
        keys = parents.radd(families + "_", axis=0)
        parents = keys.map(renamed.get, na_action="ignore").fillna(
            keys if (qualified == families + "_" + ids).all() else parents
        )
    return parents.set_axis(qualified)
