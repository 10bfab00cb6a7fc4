"""Pedigree tables, with or without a header."""

from collections.abc import Iterable, Sequence
from functools import partial
from typing import Any

import pandas as pd

from gebvkit.data.headings import role_of
from gebvkit.data.pedigree import PARENTS, Pedigree
from gebvkit.errors import InputError
from gebvkit.io.options import listed
from gebvkit.io.pedigree_columns import (
    Roles,
    declared_roles,
    header_line,
    is_plink,
    is_unknown,
    roles_from_evidence,
)
from gebvkit.io.roles import known_as, qualified_ids
from gebvkit.io.tables import Table, read_table
from gebvkit.io.text import FilePath
from gebvkit.runtime import notes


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
    table = read_table(path, find_header=partial(header_line, known=known), **layout)
    try:
        roles = (
            declared_roles(table, pedigree_columns)
            if pedigree_columns
            else roles_from_evidence(table, known)
        )
        parents = _parents(table, roles, known)
        pedigree = Pedigree(parents, listed(unknown_parent), [*listed(known_parent), *known])
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    taken = ", ".join(
        f'{role}s in "{name}"' for role, name in zip(["id", *PARENTS], roles, strict=True) if name
    )
    notes.info(f"Read a pedigree of {len(pedigree):,} individuals from {path}: {taken}.")
    return pedigree


def _as_typed(columns: pd.DataFrame) -> pd.DataFrame:
    """R writes 100000 as 1e+05, and pandas writes 7 as 7.0 once a column has a gap."""
    pattern = r"\d(\.\d+)?e\+\d\d"
    if not columns["id"].str.endswith(".0").any():
        pattern += r"|\d+\.0"
    distinct = pd.Index(pd.unique(columns.to_numpy().ravel()), dtype="str")
    rewritten = distinct[distinct.str.fullmatch(pattern)]
    return columns.replace({text: f"{float(text):.0f}" for text in rewritten})


def _parents(table: Table, roles: Roles, known: dict[str, str]) -> pd.DataFrame:
    cells, named = table.cells, zip(["id", *PARENTS], roles, strict=True)
    columns = pd.DataFrame({role: cells[name] if name else "" for role, name in named}, dtype="str")
    columns = _as_typed(columns)
    ids, parents = columns["id"], columns[PARENTS]
    codes = list(filter(is_unknown, pd.unique(parents.to_numpy().ravel())))
    parents = parents.mask(parents.isin(codes))
    if (ids == "").any():
        raise InputError(f'line {ids.eq("").idxmax()} has no id in column "{roles[0]}".')
    others = [name for name in cells if name not in roles]
    families = next((cells[name] for name in others if role_of(name) == "family"), None)
    families = cells["V1"] if roles[0] == "V2" and is_plink(cells) else families
    qualified = qualified_ids(ids, families, known)
    if families is not None and not qualified.equals(pd.Index(ids)):
        renamed = dict(zip(families + "_" + ids, qualified, strict=True))
        keys = parents.radd(families + "_", axis=0)
        parents = keys.map(renamed.get, na_action="ignore").fillna(
            keys if (qualified == families + "_" + ids).all() else parents
        )
    return parents.set_axis(qualified)
