"""Statistics of markers and individuals, and quality control by them."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

import gebvkit._core as _core
from gebvkit.data.centred import Floats
from gebvkit.data.genotypes import Genotypes
from gebvkit.errors import InputError
from gebvkit.parameters import checked_number
from gebvkit.runtime import job, notes

_FEWEST_LACKING = 20
"""With few markers, a smaller difference in the number of calls may be chance."""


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
    return pd.Series(genotypes.call_counts / genotypes.shape[1], genotypes.samples)


def far_fewer_calls(counts: Floats) -> NDArray[np.bool_]:
    """Those with under 40% of the most calls, or below a clear gap, as a sparser chip leaves."""
    distinct = np.unique(counts)
    gaps = (distinct[:-1] < 2 / 3 * distinct[1:]) & (np.diff(distinct) >= _FEWEST_LACKING)
    most = distinct.max(initial=0)
    too_few = counts < min(0.4 * most, most - _FEWEST_LACKING)
    return too_few | (counts <= distinct[:-1][gaps].max(initial=-1))


@dataclass(frozen=True)
class QualityControl:
    """Given to `fit` or `cross_validate`, it judges markers on the training individuals alone, and
    those that fail get no effect.

    Attributes:
        min_frequency: of a marker's rarer allele.
        min_call_rate: of a marker.
        min_sample_call_rate: of an individual, whose records are otherwise left out. None: the
            limit that sets apart those with far fewer calls than the rest.
    """

    min_frequency: float = 0.0
    min_call_rate: float = 0.0
    min_sample_call_rate: float | None = None

    def __post_init__(self) -> None:
        checked_number(self.min_frequency, "min_frequency", "[0, 0.5]")
        checked_number(self.min_call_rate, "min_call_rate", "[0, 1]")
        checked_number(self.min_sample_call_rate or 0, "min_sample_call_rate", "[0, 1]")

    def apply(self, genotypes: Genotypes) -> Genotypes:
        """The individuals that pass, and the markers that pass among them."""
        passing = self.passing_individuals(genotypes)
        kept = genotypes if passing.all() else genotypes[passing]
        return kept[:, self.passing_markers(kept)]

    def passing_individuals(self, genotypes: Genotypes) -> NDArray[np.bool_]:
        if not self.min_sample_call_rate:
            return np.ones(len(genotypes), dtype=bool)
        passing = sample_call_rates(genotypes).to_numpy() >= self.min_sample_call_rate
        if not passing.any():
            raise InputError(f"no individual has a call rate of {self.min_sample_call_rate:g}.")
        notes.info(f"{np.sum(~passing):,} individuals have too few calls, and are left out.")
        return passing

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
