"""Statistics of markers and individuals, and quality control by them."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

import gebvkit._core as _core
from gebvkit.data.centred import blocks
from gebvkit.data.genotypes import Genotypes
from gebvkit.errors import InputError
from gebvkit.parameters import checked_number
from gebvkit.runtime import job, notes

_PANEL_ENTRIES = 1 << 22


def marker_statistics(genotypes: Genotypes, among: NDArray[np.intp] | None = None) -> pd.DataFrame:
    """Each marker's `call_rate` and the `frequency` of its counted allele, in the given rows."""
    included = (
        np.ones(len(genotypes)) if among is None else np.isin(np.arange(len(genotypes)), among)
    )
    with job():
        means, _, observed = genotypes.calls.moments(included.astype(float))
    frequency = np.where(observed > 0, means / (genotypes.ploidy or np.nan), np.nan)
    return pd.DataFrame(
        {"call_rate": observed / included.sum(), "frequency": frequency}, genotypes.markers.index
    )


def sample_call_rates(genotypes: Genotypes) -> pd.Series:
    n, p = genotypes.shape
    panels = (genotypes[:, panel].to_numpy() for panel in blocks(p, 1 + _PANEL_ENTRIES // n))
    return pd.Series(
        1 - sum(np.isnan(panel).sum(axis=1) for panel in panels) / p, genotypes.samples
    )


def duplicated_individuals(genotypes: Genotypes, n_markers: int = 1000) -> pd.DataFrame:
    """Pairs that differ 50 times less than is usual, at evenly spread polymorphic markers."""
    frequency = marker_statistics(genotypes)["frequency"].to_numpy()
    informative = np.flatnonzero(np.abs(frequency - 0.5) < 0.45)
    values = genotypes[:, informative[:: 1 + len(informative) // n_markers]].to_numpy()
    called, usual = (
        (~np.isnan(values)).astype(np.float32),
        2 * np.nanvar(values, axis=0).sum() / max(1, values.shape[1]),
    )
    calls = np.nan_to_num(values).astype(np.float32)
    left, right = np.hstack([calls**2, called, -2 * calls]), np.hstack([called, calls**2, calls])
    pairs = []
    for block in blocks(len(calls), 1 + _PANEL_ENTRIES // len(calls)):
        shared = called[block] @ called[: block.stop].T
        alike = (left[block] @ right[: block.stop].T < usual / 50 * shared) & (shared >= 20)
        pairs += [
            (earlier, block.start + k)
            for k, earlier in np.argwhere(alike)
            if earlier < block.start + k
        ]
    return pd.DataFrame(
        genotypes.samples.to_numpy()[np.array(pairs, int).reshape(-1, 2)],
        columns=["first", "second"],
    )


@dataclass(frozen=True)
class QualityControl:
    """Given to `fit` or `cross_validate`, it judges markers on the training individuals alone, and
    those that fail get no effect.

    Attributes:
        min_frequency: of a marker's rarer allele.
        min_call_rate: of a marker.
        min_sample_call_rate: of an individual, whose records are otherwise left out.
    """

    min_frequency: float = 0.0
    min_call_rate: float = 0.0
    min_sample_call_rate: float = 0.0

    def __post_init__(self) -> None:
        checked_number(self.min_frequency, "min_frequency", "[0, 0.5]")
        checked_number(self.min_call_rate, "min_call_rate", "[0, 1]")
        checked_number(self.min_sample_call_rate, "min_sample_call_rate", "[0, 1]")

    def apply(self, genotypes: Genotypes) -> Genotypes:
        """The individuals that pass, and the markers that pass among them."""
        kept = self.passing_individuals(genotypes)
        return kept[:, self.passing_markers(kept)]

    def passing_individuals(self, genotypes: Genotypes) -> Genotypes:
        if self.min_sample_call_rate == 0:
            return genotypes
        passing = sample_call_rates(genotypes).to_numpy() >= self.min_sample_call_rate
        if not passing.any():
            raise InputError(f"no individual has a call rate of {self.min_sample_call_rate:g}.")
        notes.info(f"{np.sum(~passing):,} individuals have too few calls, and are left out.")
        return genotypes[passing]

    def passing_markers(
        self, genotypes: Genotypes, among: NDArray[np.intp] | None = None
    ) -> NDArray[np.bool_]:
        if self.min_frequency and genotypes.ploidy is None:
            raise InputError("min_frequency needs the ploidy of the genotypes.")
        call_rate, frequency = marker_statistics(genotypes, among).to_numpy().T
        rare = np.minimum(frequency, 1 - frequency) < self.min_frequency - 1e-12
        passing = (call_rate >= self.min_call_rate) & ~rare
        if not passing.any():
            raise InputError("no marker passes quality control. Lower its limits.")
        return passing

    def blanked(self, genotypes: Genotypes, among: NDArray[np.intp]) -> Genotypes:
        """The same markers, with every call missing at those that fail. No call is copied."""
        n, p = genotypes.shape
        with_blank = _core.Calls.join_columns(
            [genotypes.calls, _core.Calls.from_array(np.full((n, 1), np.nan))]
        )
        calls = with_blank.select_columns(
            np.where(self.passing_markers(genotypes, among), np.arange(p), p)
        )
        return Genotypes(
            calls, genotypes.samples, genotypes.markers, genotypes.ploidy, genotypes.source
        )
