"""Which column of a table holds the ids. Records, pedigrees and genotypes all ask here.

What the user declared comes first, then what the other inputs show, then the cells and headings.
"""

import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from difflib import get_close_matches
from typing import Any, Literal

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from gebvkit.data.headings import MISSING_WORDS, role_of
from gebvkit.data.ids import as_text
from gebvkit.errors import InputError, examples

UNNAMED = "row"
"""The name of a first column that has none."""
Values = Sequence[str] | NDArray[np.object_]
Columns = Mapping[str, Values]

_NAMING = {"sample": ("id", "sample"), "marker": ("marker", "id", "sample")}
_FRACTION = re.compile(r"[-+]?\d*[.,]\d+(e[-+]?\d+)?", re.I)


def find_name(names: Iterable[str], wanted: str, where: object) -> str:
    """The column of this name, whatever its letter case and stray spaces."""

    def folded(name: object) -> str:
        return " ".join(str(name).split()).casefold()

    names = list(names)
    matches = [wanted] if wanted in names else [n for n in names if folded(n) == folded(wanted)]
    if len(matches) == 1:
        return matches[0]
    by_folded = {folded(name): name for name in names}
    near = matches or [by_folded[name] for name in get_close_matches(folded(wanted), by_folded)]
    advice = f"Did you mean {examples(near)}?" if near else f"It has {examples(names, 12)}."
    raise InputError(f'{where} has no column "{wanted}". {advice}')


def is_run(values: Values) -> bool:
    """Whether they count 1, 2, 3 and so on, from anywhere. That is evidence of nothing."""
    if len(values) < 2 or not all(map(str.isdecimal, values)):
        return False
    return list(map(int, values)) == list(range(int(values[0]), int(values[0]) + len(values)))


def are_fractions(values: Values) -> bool:
    first = [value for value in values[:9] if value.lower() not in MISSING_WORDS]
    return any(map(_FRACTION.fullmatch, first)) and all(
        v.isdecimal() or _FRACTION.fullmatch(v) for v in first
    )


def are_names(values: Values) -> bool:
    """Whether they all differ, and are not all numbers."""
    return len(set(values)) == len(values) and any(map(str.isalpha, "".join(values[:99])))


def overlap(values: Iterable[str], known: Collection[str]) -> float:
    """The share of all distinct values, here or known, that are both."""
    distinct = set(values)
    shared = sum(value in known for value in distinct)
    return shared and shared / (len(distinct) + len(known) - shared)


def id_column(
    columns: Columns,
    of: Literal["sample", "marker"],
    known: Collection[str],
    declared: str | None,
    option: str,
    where: object,
) -> str:
    """Stops, naming the `option`, if two columns remain that would give different ids."""
    if declared:
        return find_name(columns, declared, where)
    roles = {name: role_of(name) for name in columns} | {UNNAMED: None}
    named = [name for role in _NAMING[of] for name in columns if roles[name] == role]
    # A heading that names a column as something else is believed.
    possible = [name for name in columns if name in named or roles[name] is None]
    left = _matching(columns, possible, named, known)
    if not left and (
        others := _matching(
            columns, [n for n in columns if roles[n] in ("other", "call", "family")], named, known
        )
    ):
        left = [*others[:1], *named[:1]] if is_run(columns[others[0]]) else others
    left = left or _by_appearance(columns, possible, named, roles, of) or list(columns)[:1]
    rivals = [name for name in left if not np.array_equal(columns[name], columns[left[0]])]
    if rivals:
        first, second = (f'"{name}" ({examples(columns[name])})' for name in (left[0], rivals[0]))
        raise InputError(
            f"{where}: the ids could be in column {first} or in {second}. "
            f'Set the option "{option}".'
        )
    return left[0]


def _matching(
    columns: Columns, possible: list[str], named: list[str], known: Collection[str]
) -> list[str]:
    """Those whose values are the known ids. Numbers match by chance, so they need to match well."""
    scores = {name: overlap(columns[name], known) if known else 0 for name in possible}
    for name in scores.keys() - set(named):
        if named and scores[name] < 0.5 and all(v.isdecimal() for v in columns[name] if v in known):
            scores[name] = 0
    best = max(scores.values(), default=0)
    left = [name for name in possible if scores[name] > best / 2]
    counted = [name for name in left if name not in named and is_run(columns[name])]
    left = [n for n in left if n not in counted or (scores[n] == best and n != UNNAMED)] or left
    by_name = [name for name in left if name in named]
    if len(by_name) == 1 and not is_run(columns[by_name[0]]):
        return by_name
    # Ids that are a run and match exactly are no accident beside a column that matches less well.
    return [name for name in left if scores[name] > 0.9 * best or name in by_name]


def _by_appearance(
    columns: Columns,
    possible: list[str],
    named: list[str],
    roles: Mapping[str, str | None],
    of: str,
) -> list[str]:
    labels = [name for name in possible if not are_fractions(columns[name])]
    counted = [name for name in labels if is_run(columns[name])]
    names = [n for n in labels if n not in counted and (n in named or are_names(columns[n]))]
    if names:  # row numbers never name markers beside a column of names
        labels = [n for n in labels if n not in counted or (n != UNNAMED and of != "marker")]
    if named and roles[named[0]] != "sample":
        labels = [named[0], *labels]
    if not labels:
        return named[:1]
    if labels[0] in counted:
        rivals = names if labels[0] not in named else [name for name in names if name in named]
        return [labels[0], *(rivals or (labels[1:2] if labels[0] == UNNAMED else []))]
    return [labels[0]] if labels[0] in named else [labels[0], *named[:1]]


def known_as(*inputs: Any) -> dict[str, str]:
    """Every name that the individuals of genotypes, pedigrees or lists go by, with their id."""
    names: dict[str, str] = {}
    for known in inputs:
        ids = as_text(pd.Index(getattr(known, "samples", getattr(known, "ids", known)))).tolist()
        if (family := getattr(known, "family", None)) is not None:
            names = dict(zip(family["family"].fillna("") + "_" + ids, ids, strict=True)) | names
        names |= dict(zip(ids, ids, strict=True))
    return names


def qualified_ids(ids: Any, families: Any, known: Mapping[str, str] | None = None) -> pd.Index:
    """PLINK's key is the family and the id. Where an id recurs in several families, every id
    becomes family_id. `known` gives another file's id for each such key that it has."""
    ids = pd.Index(ids, dtype="str")
    if families is None:
        return ids
    keys = pd.Index(families, dtype="str") + "_" + ids
    own = keys if keys.nunique() > ids.nunique() else ids
    if known and (found := keys.map(lambda key: known.get(key))).notna().any():
        return found.where(found.notna(), own).astype("str")
    return own
