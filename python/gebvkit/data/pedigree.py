"""Pedigrees: sorted and checked, with inbreeding, relationships, families and generations."""

from collections.abc import Iterable
from functools import cached_property
from graphlib import CycleError, TopologicalSorter
from typing import Any, Literal

import numpy as np
import pandas as pd
from numpy.typing import NDArray

import gebvkit._core as _core
from gebvkit.data.generations import infer_generations
from gebvkit.data.ids import as_text
from gebvkit.data.join import spelling_hint
from gebvkit.data.placeholders import without_placeholders
from gebvkit.errors import InputError, examples
from gebvkit.runtime import job

PARENTS = ["sire", "dam"]


class Pedigree:
    """Individuals and their parents, with parents first. Immutable.

    `table` is indexed by id and has the columns `sire` and `dam`, missing or "0" where unknown.
    `unknown_parent` adds further codes for that, and usual ones such as "UNK" need no listing.
    `known_parent` names real parents that only look like a code.
    Rows may come in any order, a parent needs no row of its own, and selfing is allowed.
    """

    def __init__(
        self,
        table: pd.DataFrame,
        unknown_parent: Iterable[str] = (),
        known_parent: Iterable[str] = (),
    ) -> None:
        parents = _checked_parents(table, as_text(pd.Index(unknown_parent)))
        parents = without_placeholders(parents, as_text(pd.Index(known_parent)))
        founders = pd.Index(parents.to_numpy().ravel(), dtype="str").dropna().unique()
        unlisted = founders.difference(parents.index)
        if hint := spelling_hint(unlisted, parents.index):
            raise InputError(f"some parents are spelt otherwise than in their own rows.{hint}")
        has_parent = parents.notna().any(axis=1)
        self._founders_first = has_parent.is_monotonic_increasing
        parents = parents.reindex(unlisted.append(parents.index))
        depth = _depths(parents)
        ordered = parents.assign(depth=depth).sort_values(["depth", *PARENTS], kind="stable")
        self._table = ordered[PARENTS].rename_axis("id")
        self._depth = ordered["depth"].to_numpy()

    @property
    def table(self) -> pd.DataFrame:
        return self._table.copy(deep=False)

    @property
    def ids(self) -> pd.Index:
        return self._table.index.view()

    @property
    def inbreeding(self) -> pd.Series:
        return pd.Series(self._matrix.inbreeding, self.ids, name="inbreeding")

    @property
    def generations(self) -> pd.Series:
        """One more than the later parent's, from 0.

        An individual without known parents stands one generation before its progeny. Where the
        pedigree shows that parents are unknown in later generations too, those who have no
        relatives to date them are NaN.
        """
        positions = _parent_positions(self._table)
        generations = infer_generations(positions, self._depth, self._founders_first)
        dated = not np.isnan(generations).any()
        return pd.Series(generations, self.ids, int if dated else float, "generation")

    def families(self, by: Literal["parents", "sire", "dam"] = "parents") -> pd.Series:
        """Full-sib or half-sib families. An individual without those parents is its own family."""
        if by not in ("parents", *PARENTS):
            raise InputError(f'families are by "parents", "sire" or "dam", not {by!r}.')
        parents = self._table[PARENTS if by == "parents" else [by]]
        first, *second = np.sort(parents.fillna("").to_numpy(object), axis=1).T
        names = first + " x " + second[0] if second else first
        known = parents.notna().any(axis=1)
        return pd.Series(np.where(known, names, self.ids + " alone"), self.ids, name="family")

    def relationships(
        self, ids: Iterable[Any] | None = None, others: Iterable[Any] | None = None
    ) -> pd.DataFrame:
        """The additive relationships of `ids` (everyone by default) with `others` (the same)."""
        rows = self._positions(ids)
        columns = rows if others is None else self._positions(others)
        with job():
            block = self._matrix.relationships(rows, columns)
        return pd.DataFrame(block, self.ids[rows], self.ids[columns], copy=False)

    def with_founders(self, ids: pd.Index) -> "Pedigree":
        """Those of `ids` that it lacks join it without parents."""
        new = ids.difference(self.ids)
        if hint := spelling_hint(new, self.ids.difference(ids)):
            raise InputError(f"the pedigree has no {examples(new)}.{hint} Spell them alike.")
        return Pedigree(self._table.reindex(self.ids.append(new))) if len(new) else self

    def _positions(self, ids: Iterable[Any] | None) -> NDArray[np.intp]:
        wanted = self.ids if ids is None else as_text(pd.Index(ids))
        positions = self.ids.get_indexer(wanted)
        if (positions < 0).any():
            raise InputError(f"the pedigree has no {examples(wanted[positions < 0])}.")
        return positions

    @cached_property
    def _matrix(self) -> _core.Pedigree:
        with job():
            return _core.Pedigree(*(self.ids.get_indexer(self._table[name]) for name in PARENTS))

    def __len__(self) -> int:
        return len(self._table)

    def __deepcopy__(self, memo: object) -> "Pedigree":
        return self

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_matrix"}

    def __repr__(self) -> str:
        return f"<Pedigree: {len(self):,} individuals in {self._depth.max() + 1} generations>"


def _checked_parents(table: pd.DataFrame, codes: pd.Index) -> pd.DataFrame:
    if not isinstance(table, pd.DataFrame) or not set(PARENTS) <= set(table.columns) or table.empty:
        raise InputError('a pedigree is a table indexed by id, with the columns "sire" and "dam".')
    ids = as_text(table.index).rename("id")
    parents = pd.DataFrame({name: as_text(pd.Index(table[name])) for name in PARENTS}, ids)
    parents = parents.mask(parents.isin(["0", "", *codes]))[~ids.isin(codes)]
    parents = parents[~parents.reset_index().duplicated().to_numpy()]
    if parents.index.has_duplicates:
        id_ = parents.index[parents.index.duplicated()][0]
        pairs = (f"{sire} x {dam}" for sire, dam in parents.loc[id_].fillna("unknown").to_numpy())
        raise InputError(
            f'the pedigree gives "{id_}" different parents: {examples(pairs)}. Keep one row.'
        )
    if parents.index.hasnans:
        raise InputError("the pedigree has a row without an id.")
    return parents


def _parent_positions(parents: pd.DataFrame) -> NDArray[np.intp]:
    return np.column_stack([parents.index.get_indexer(parents[name]) for name in PARENTS])


def _depths(parents: pd.DataFrame) -> NDArray[np.intp]:
    positions = _parent_positions(parents)
    sorter = TopologicalSorter(
        {i: [p for p in pair if p >= 0] for i, pair in enumerate(positions.tolist())}
    )
    try:
        sorter.prepare()
    except CycleError as error:
        cycle = " -> ".join(parents.index[error.args[1]])
        raise InputError(f"the pedigree makes an individual its own ancestor: {cycle}.") from None
    depths, depth = np.zeros(len(parents), np.intp), 0
    while ready := sorter.get_ready():
        depths[list(ready)] = depth
        sorter.done(*ready)
        depth += 1
    return depths
