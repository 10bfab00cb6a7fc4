"""Which row of a pedigree table is its header, and which columns hold the ids and parents."""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from itertools import filterfalse

import pandas as pd

from gebvkit.data.headings import MISSING_WORDS, role_of, stem
from gebvkit.data.pedigree import PARENTS
from gebvkit.errors import InputError, examples
from gebvkit.io.lines import SAMPLE_ROWS, Row, usual
from gebvkit.io.options import listed
from gebvkit.io.roles import UNNAMED, find_name, id_column
from gebvkit.io.tables import Table

_OPTION = 'Set the option "pedigree_columns" to those of the id, sire and dam, as in id,sire,dam.'
_SEXES = frozenset({"m", "f", "male", "female"})
_PLINK_SEXES = ("0", "1", "2", "M", "F", "NA", "-9")
_NO_PARENT = re.compile(r"0+|-\d*|\*|unk|unknown|none", re.I)

Roles = tuple[str, str | None, str | None]


def header_line(rows: list[Row], known: Collection[str]) -> int:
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
    if any(cell in others or cell in known or is_unknown(cell) for cell in cells):
        return 0
    if any(role_of(cell) and (stem(cell) == cell or stem(cell) not in stems) for cell in cells):
        return first.line
    worded = 2 * len(others & stems) > len(others)  # varieties' names look like headings
    return 0 if worded or any(stem(c) in stems or c.isupper() for c in cells) else first.line


def declared_roles(table: Table, columns: str | Sequence[str]) -> Roles:
    names = list(table.cells.columns)
    given = listed(columns.split(",") if isinstance(columns, str) else columns)
    if len(given) != 3 or not given[0]:
        raise InputError(_OPTION)
    numbered = {str(k): name for k, name in enumerate(names, 1)} | {name: name for name in names}
    id_, sire, dam = (numbered.get(n) or (n and find_name(names, n, "it")) for n in given)
    return id_, sire or None, dam or None


def roles_from_evidence(table: Table, known: Collection[str]) -> Roles:
    headed, columns = table.header.line > 0, table.columns
    if not headed and is_plink(table.cells):
        return "V2", "V3", "V4"
    # "FID" is a family's id or a father's, and its values tell which.
    roles = {name: None if (role := role_of(name)) == "family" else role for name in columns}
    values = {name: set(filterfalse(is_unknown, set(cells))) for name, cells in columns.items()}
    named = {role: [name for name in columns if roles[name] == role] for role in PARENTS}
    free = [n for n in columns if roles[n] is None and not {*map(str.lower, values[n])} <= _SEXES]
    candidates = [name for name in columns if roles[name] not in (*PARENTS, "grandparent")]
    parents = {value for name in named["sire"] + named["dam"] for value in values[name]}
    if not headed:
        candidates = _by_recurrence(table, values, free)[: None if known else 1]
    elif not parents:
        uses = Counter(value for own in values.values() for value in own)
        parents = {value for value, count in uses.items() if count > 1}
        candidates = [n for n in candidates if _like_ids(columns[n], values[n])] or candidates
    if not candidates:
        raise InputError(f"none of the columns {examples(columns, 9)} holds the ids. {_OPTION}")
    choice = {name: columns[name] for name in candidates}
    id_ = id_column(choice, "sample", {*known, *parents}, None, "pedigree_columns", "the table")
    free = [name for name in free if name != UNNAMED and values[name] != values[id_]]
    if not headed:
        return id_, *_unnamed_parents(free, values, id_)
    for role, names in named.items():  # "dam" beside "foster_dam"
        named[role] = [name for name in names if name.lower() == role] or names
    return id_, *_parent_columns(named, free, values, id_, roles)


def _like_ids(cells: Collection[str], values: set[str]) -> bool:
    return 2 * len(values) > len(cells) and len(values) == len(set(cells))


def _by_recurrence(table: Table, values: dict[str, set[str]], free: list[str]) -> list[str]:
    """The columns that name each row, and first the one that recurs in most of the others."""
    rows = len(table.cells.drop_duplicates())
    unique = [name for name in values if len(values[name]) > 0.9 * rows]
    others = [values[name] for name in free if name not in unique]
    return sorted(
        unique or list(values)[:1],
        key=lambda name: -sum(_recur(other, values[name]) for other in others),
    )


def _unnamed_parents(
    free: list[str], values: dict[str, set[str]], id_: str
) -> tuple[str, str | None]:
    """The two columns after the ids, unless others recur among those."""
    names = list(values)
    following = [n for n in names[names.index(id_) + 1 :] if n in free or not values[n]][:2]
    recurring = [name for name in free if _recur(values[name], values[id_])][:2]
    in_place = set(recurring) <= set(following) and (len(following) == 2 or recurring)
    if not (found := following if in_place else recurring):
        raise InputError(f"no column has parents that recur among the ids. {_OPTION}")
    return found[0], found[1] if found[1:] else None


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


def is_plink(cells: pd.DataFrame) -> bool:
    """Family, id, sire, dam and sex, where the second column names each row within the first."""
    if cells.shape[1] < 5 or not cells["V5"].str.upper().isin(_PLINK_SEXES).all():
        return False
    families, ids = cells["V1"], cells["V2"]
    if ids.map(is_unknown).any() or cells.duplicated(["V1", "V2"]).any():
        return False
    return bool(ids.is_unique or not families.is_unique)


def is_unknown(cell: str) -> bool:
    return cell.lower() in MISSING_WORDS or bool(_NO_PARENT.fullmatch(cell))
