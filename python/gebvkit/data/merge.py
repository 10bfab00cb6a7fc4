"""Merging batches of genotypes.

The markers are matched first, and the calls are then copied once, so the cost follows the size of
the result whatever the number of batches.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

import gebvkit._core as _core
from gebvkit.data.centred import Floats, blocks
from gebvkit.data.frequencies import check_frequencies
from gebvkit.data.genotypes import ALLELES, Genotypes
from gebvkit.data.ids import ids_of
from gebvkit.data.matching import Mask, match_markers
from gebvkit.errors import InputError
from gebvkit.runtime import job, notes

Positions = NDArray[np.intp]

_PANEL_ENTRIES = 1 << 22
_SAME_DOSE = 1e-3
_NEED_IDS = (
    "batches need an id for each individual, and ids for their markers or the same number of them."
)


def merge(batches: Sequence[Genotypes]) -> Genotypes:
    """All individuals and all markers, counting the alleles of the first batch that has each.

    Markers are matched as in prediction. Where batches disagree on a call, it is missing.
    """
    if not batches:
        raise InputError("give at least one batch.")
    first, *others = batches
    if not others:
        return first
    if any(ids_of(batch) is None or batch.samples.has_duplicates for batch in batches):
        raise InputError(_NEED_IDS)
    for batch in others:
        if first.ploidy != batch.ploidy or first.ploidy is None:
            raise InputError(
                f"batches must share one ploidy, not {first.ploidy} and {batch.ploidy}."
            )
    samples = first.samples.append([batch.samples for batch in others]).unique()
    with job():
        markers, placements, individuals = _Markers(batches), [], 0
        for batch in batches:
            rows = samples.get_indexer(batch.samples)
            placements.append(markers.place(batch, rows, individuals))
            individuals = rows.max(initial=individuals - 1) + 1
        calls = _merged_calls(placements, len(samples), len(markers.table))
    families = [batch.family for batch in batches if batch.family is not None]
    family = pd.concat(families).groupby(level=0).first().reindex(samples) if families else None
    return Genotypes(
        calls, samples, markers.with_alleles(), first.ploidy, "the merged batches", family=family
    )


@dataclass(frozen=True)
class _Placement:
    """Where a batch's calls go: its `columns` become the result's `targets`, which ascend."""

    batch: Genotypes
    rows: Positions
    columns: Positions
    targets: Positions
    swapped: Mask
    repeats: bool
    """Whether an earlier batch has any of its individuals."""

    def doses(self, part: slice) -> Floats:
        """Markers by individuals, counting the result's alleles."""
        doses = self.batch.calls.select_columns(self.columns[part]).decode().T
        swapped = self.swapped[part]
        doses[swapped] = (self.batch.ploidy or 0) - doses[swapped]
        return doses


class _Markers:
    """Those of all batches in the order of their first appearance, and what is known of each."""

    def __init__(self, batches: Sequence[Genotypes]) -> None:
        tables = [batch.markers for batch in batches]
        self.table = tables[0]
        if ids_of(self.table) is not None:
            every = pd.concat([table for table in tables if ids_of(table) is not None])
            self.table = every[~every.index.duplicated()]
        self._alleles = self.table[ALLELES].to_numpy(object, copy=True)
        self._observed, self._sums, self._squares = np.zeros((3, len(self.table)))
        self._seen = 0

    def with_alleles(self, which: slice | Positions = slice(None)) -> pd.DataFrame:
        table = self.table.iloc[which].copy(deep=False)
        table[ALLELES] = pd.DataFrame(self._alleles[which], table.index, ALLELES, dtype="str")
        return table

    def place(self, batch: Genotypes, rows: Positions, individuals: int) -> _Placement:
        """Adds a batch to the earlier ones, which had so many individuals."""
        if ids_of(self.table) is not None and ids_of(batch.markers) is not None:
            places = self.table.index.get_indexer(batch.markers.index)
            shared, new = np.sort(places[places < self._seen]), np.flatnonzero(places >= self._seen)
        else:
            shared, new = np.arange(self._seen), np.arange(0 if self._seen else batch.shape[1])
        targets = np.append(shared, self._seen + np.arange(len(new)))
        columns, swapped = np.append(shared, new), np.zeros(len(targets), bool)
        if self._seen:
            columns[: len(shared)], swapped[: len(shared)] = self._match(shared, batch, individuals)
        self._seen += len(new)
        used = columns >= 0
        repeats = bool((rows < individuals).any())
        placement = _Placement(batch, rows, columns[used], targets[used], swapped[used], repeats)
        self._count(placement)
        return placement

    def _match(
        self, shared: Positions, batch: Genotypes, individuals: int
    ) -> tuple[Positions, Mask]:
        match = match_markers(self.with_alleles(shared), batch.markers)
        if match is None:
            raise InputError(_NEED_IDS)
        match.report()
        if match.unusable.any():
            notes.info(
                f"{match.unusable.sum():,} markers of the later batch cannot be matched by allele; "
                "its calls there are left out."
            )
        observed = np.maximum(self._observed[shared], 1)
        means = self._sums[shared] / observed
        variances = self._squares[shared] / observed - means**2
        check_frequencies(means, variances, individuals, batch, match)

        theirs = batch.markers[ALLELES].to_numpy(object)[match.columns]
        theirs = np.where(match.swapped[:, None], theirs[:, ::-1], theirs)
        ours = self._alleles[shared]
        learnt = pd.isna(ours) & (match.found & ~match.flipped)[:, None]
        self._alleles[shared] = np.where(learnt, theirs, ours)
        return match.columns, match.swapped

    def _count(self, placement: _Placement) -> None:
        batch, targets = placement.batch, placement.targets
        means, squares, observed = (
            part[placement.columns] for part in batch.calls.moments(np.ones(len(batch)))
        )
        means = np.where(placement.swapped, (batch.ploidy or 0) - means, means)
        self._observed[targets] += observed
        self._sums[targets] += observed * means
        self._squares[targets] += squares + observed * means**2


def _merged_calls(placements: list[_Placement], n: int, p: int) -> _core.Calls:
    _core.require_memory(n * p / 4, "The merged genotypes")
    parts, conflicts = [], 0
    for block in blocks(p, 1 + _PANEL_ENTRIES // n):
        span = range(p)[block]
        values = np.full((len(span), n), np.nan)
        disputed = np.zeros(values.shape, bool)
        for placement in placements:
            part = slice(*placement.targets.searchsorted([span.start, span.stop]))
            if part.start == part.stop:
                continue
            cells = np.ix_(placement.targets[part] - span.start, placement.rows)
            doses = placement.doses(part)
            if placement.repeats:
                earlier = values[cells]
                disputed[cells] |= np.abs(earlier - doses) > _SAME_DOSE
                doses = np.fmax(earlier, doses)
            values[cells] = doses
        values[disputed] = np.nan
        conflicts += int(np.count_nonzero(disputed))
        parts.append(_core.Calls.from_array(values.T))
    if conflicts:
        notes.info(f"The batches disagree on {conflicts:,} calls, which are set to missing.")
    return _core.Calls.join_columns(parts)
