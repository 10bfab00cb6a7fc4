"""The variance components of the BLUP models: those that are given, and those that REML found."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

import gebvkit._core as _core
from gebvkit.data.centred import Floats
from gebvkit.errors import InputError, examples
from gebvkit.parameters import checked_number
from gebvkit.runtime import notes


def given_ratios(penalties: Mapping[str, float] | None, names: list[str]) -> Floats:
    """Users give residual variance / component variance, and the core takes the inverse or NaN."""
    penalties = penalties or {}
    if len(set(names)) < len(names) or "residual" in names:
        raise InputError(f"the variance components need names of their own: {examples(names, 9)}.")
    if unknown := penalties.keys() - set(names):
        raise InputError(f"variance_ratios takes {examples(names, 9)}, not {examples(unknown)}.")
    return np.array(
        [
            1 / checked_number(penalties[n], f"the ratio for {n}") if n in penalties else np.nan
            for n in names
        ]
    )


class VarianceComponents:
    """Attributes after fitting:

    variance_components_: of each genetic part, each random factor, and the `residual`.
    genetic_variance_, residual_variance_, heritability_: at weight 1.
    heritability_standard_error_: from the curvature of the likelihood; NaN if no variance was
        estimated inside its range.
    heritability_monte_carlo_error_: its standard deviation about the exact REML estimate; 0
        unless the solver was iterative.
    at_boundary_: whether REML ended with a variance of practically 0.
    """

    def _keep_variances(self, fit: _core.BlupFit, names: list[str], genetic_sizes: Floats) -> None:
        """The genetic components come first. A size turns one's variance into the trait's units."""
        genetic = np.arange(len(names)) < len(genetic_sizes)
        sizes = np.append(genetic_sizes, np.ones(len(names) - len(genetic_sizes)))
        shares = fit.ratios * sizes
        self.residual_variance_ = fit.residual_variance
        self.variance_components_ = pd.Series(
            np.append(shares, 1) * fit.residual_variance, [*names, "residual"]
        )
        self.genetic_variance_ = float(shares[genetic].sum() * fit.residual_variance)
        self.heritability_ = float(shares[genetic].sum() / (shares.sum() + 1))
        slopes = sizes * (genetic - self.heritability_) / (shares.sum() + 1)
        variance = slopes @ fit.covariance @ slopes if fit.covariance[genetic].any() else np.nan
        self.heritability_standard_error_ = float(np.sqrt(abs(variance)))
        sampled = slopes @ fit.monte_carlo_covariance @ slopes
        self.heritability_monte_carlo_error_ = float(np.sqrt(abs(sampled)))
        self.at_boundary_ = len(fit.at_boundary) > 0
        if self.at_boundary_:
            smallest = self.variance_components_.idxmin()
            notes.info(f'REML ended at a boundary: the "{smallest}" variance is practically 0.')

    def _facts(self) -> dict[str, Any]:
        errors = {
            "its standard error": self.heritability_standard_error_,
            "its Monte Carlo error": self.heritability_monte_carlo_error_,
        }
        return {
            "heritability": self.heritability_,
            **{name: error for name, error in errors.items() if error > 0},
            **{f"variance: {name}": value for name, value in self.variance_components_.items()},
        }
