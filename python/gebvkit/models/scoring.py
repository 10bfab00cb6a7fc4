"""Applying marker effects to other genotypes, whatever their order and counted alleles."""

import warnings
from dataclasses import dataclass

import numpy as np
import pandas as pd

from gebvkit.data.centred import CentredCalls, Floats
from gebvkit.data.genotypes import Genotypes
from gebvkit.data.matching import MarkerMatch, match_markers
from gebvkit.errors import GebvkitWarning, InputError, examples
from gebvkit.runtime import notes

MIN_COVERAGE = 0.8


@dataclass(frozen=True)
class MarkerScore:
    """The markers of a model as they were in training."""

    model_name: str
    markers: pd.DataFrame
    ploidy: int | None
    means: Floats
    shares: Floats
    """How much of the model each marker carries, on any scale."""

    def match(self, genotypes: Genotypes, min_coverage: float) -> CentredCalls:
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
        self._check_coverage(genotypes, match, min_coverage)
        return CentredCalls(
            genotypes.calls.select_columns(np.maximum(match.columns, 0)),
            np.where(match.swapped, (self.ploidy or 0) - self.means, self.means),
            np.where(match.swapped, -1.0, 1.0) * match.found,
        )

    def _check_ploidy(self, genotypes: Genotypes, match: MarkerMatch) -> None:
        if self.ploidy and genotypes.ploidy and self.ploidy != genotypes.ploidy:
            raise InputError(
                f"the model was trained at ploidy {self.ploidy}, but the genotypes have ploidy "
                f"{genotypes.ploidy}. If that is wrong, give the ploidy when reading them."
            )
        if match.swapped.any():
            if self.ploidy is None:
                raise InputError(
                    "the genotypes count other alleles than the model, which cannot turn them "
                    "round without its ploidy. Give the ploidy of the training genotypes."
                )
            notes.info(f"{match.swapped.sum():,} markers count the other allele, and were turned.")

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
        if (conflicts := np.count_nonzero(lost & match.other_alleles)) > 0:
            message += f", {conflicts:,} of them because their alleles differ"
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
