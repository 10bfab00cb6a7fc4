"""Applying marker effects to other genotypes, whatever their order and counted alleles."""

import warnings
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

import gebvkit._core as _core
from gebvkit.data.centred import CentredCalls, Floats
from gebvkit.data.frequencies import check_frequencies
from gebvkit.data.genotypes import Genotypes
from gebvkit.data.matching import MarkerMatch, match_markers
from gebvkit.errors import GebvkitWarning, InputError, examples

MIN_COVERAGE = 0.8
_FEWEST_TO_MISS_A_MARKER = 20


@dataclass(frozen=True)
class Leniency:
    """How much of a mismatch between a model's markers and the candidates' is accepted."""

    min_coverage: float = MIN_COVERAGE
    trust_coding: bool = False
    training_source: bool = False
    """The candidates are rows of the genotypes that the model was trained on."""


@dataclass(frozen=True)
class MarkerScore:
    """The markers of a model as they were in training."""

    model_name: str
    markers: pd.DataFrame
    ploidy: int | None
    n_individuals: int
    means: Floats
    variances: Floats
    shares: Floats
    """How much of the model each marker carries, on any scale."""

    def match(self, genotypes: Genotypes, leniency: Leniency) -> CentredCalls:
        if genotypes.shape[1] == 0:
            raise InputError(f"{self.model_name} predicts from genotypes, not from ids alone.")
        match = match_markers(self.markers, genotypes.markers)
        if match is None:
            raise InputError(
                f"X has {genotypes.shape[1]} features, but {self.model_name} is expecting "
                f"{len(self.means)} features as input. Without marker ids on both sides, markers "
                "go by position."
            )
        self._check_ploidy(genotypes, match)
        match.report()
        calls = genotypes.calls.select_columns(np.maximum(match.columns, 0))
        if not leniency.training_source:
            if len(genotypes) >= _FEWEST_TO_MISS_A_MARKER:
                uncalled = calls.moments(np.ones(len(genotypes)))[2] == 0
                match = replace(match, columns=np.where(uncalled, -1, match.columns))
            self._check_coverage(genotypes, match, leniency.min_coverage)
            self._warn_of_few_calls(genotypes, calls, self.shares * match.found)
            if genotypes.source and not leniency.trust_coding:
                check_frequencies(self.means, self.variances, self.n_individuals, genotypes, match)
        return CentredCalls(
            calls,
            np.where(match.swapped, (self.ploidy or 0) - self.means, self.means),
            np.where(match.swapped, -1.0, 1.0) * (match.found & (self.variances > 0)),
        )

    def _warn_of_few_calls(self, genotypes: Genotypes, calls: _core.Calls, shares: Floats) -> None:
        # Raising every mean by 1 lowers a sum by the shares of just those markers that are called.
        sums = [
            calls.times(np.full(len(shares), mean), shares[:, None])[:, 0] for mean in (0.0, 1.0)
        ]
        if (poor := sums[0] - sums[1] < shares.sum() / 2).any():
            warnings.warn(
                f"calls cover under half of the model in {poor.sum():,} of the individuals, whose "
                f"values are drawn towards 0: {examples(genotypes.samples[poor])}.",
                GebvkitWarning,
                stacklevel=5,
            )

    def _check_ploidy(self, genotypes: Genotypes, match: MarkerMatch) -> None:
        if self.ploidy and genotypes.ploidy and self.ploidy != genotypes.ploidy:
            raise InputError(
                f"the model was trained at ploidy {self.ploidy}, but the genotypes have ploidy "
                f"{genotypes.ploidy}. If that is wrong, give the ploidy when reading them."
            )
        if match.swapped.any() and self.ploidy is None:
            raise InputError(
                "the genotypes count other alleles than the model, which cannot turn them "
                "round without its ploidy. Give the ploidy of the training genotypes."
            )

    def _check_coverage(self, genotypes: Genotypes, match: MarkerMatch, least: float) -> None:
        if not 0 <= least <= 1:
            raise InputError(f"min_coverage must lie from 0 to 1, not {least!r}.")
        shares = self.shares
        lost = ~match.found & (shares > 0)
        if match.found.any() and not lost.any():
            return
        coverage = 1 - shares[lost].sum() / shares.sum() if lost.any() else 0.0
        message = (
            f"{lost.sum():,} of the {np.count_nonzero(shares):,} markers that the model uses are "
            f"absent from the genotypes ({examples(self.markers.index[lost])})"
        )
        if (conflicts := np.count_nonzero(lost & match.unusable)) > 0:
            message += f", {conflicts:,} of them because their alleles differ or hide the strand"
        message += f". The rest carry {coverage:.1%} of the variance of its effects"
        if not match.found.any():
            raise InputError(
                f"{message}. The genotypes have {examples(genotypes.markers.index)}. Markers are "
                "matched by id and allele, so both sides must name them alike."
            )
        if coverage < least:
            raise InputError(
                f"{message}, and {least:.0%} is needed. Impute them, train on the markers that "
                "both sides have, or lower min_coverage (--min-coverage)."
            )
        warnings.warn(f"{message}; the absent ones take their training mean.", GebvkitWarning, 4)
