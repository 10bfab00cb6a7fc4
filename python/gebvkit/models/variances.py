"""The variance components of the BLUP models: those that are given, and those that REML found."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

import gebvkit._core as _core
from gebvkit.data.centred import Floats
from gebvkit.data.problem import TrainingProblem
from gebvkit.errors import InputError, examples
from gebvkit.models.heritability import VarianceRatios, total_variance
from gebvkit.parameters import checked_number
from gebvkit.runtime import notes


def given_ratios(penalties: Mapping[str, float] | None, names: list[str]) -> Floats:
    """Users give residual variance / component variance, and the core takes the inverse or NaN."""
    penalties = {} if penalties is None else penalties
    if not isinstance(penalties, Mapping):
        raise InputError(
            f"variance_ratios must name each component, as in {{{names[0]!r}: 500}} or, in a "
            f"command, variance_ratios.{names[0]}=500. It is {penalties!r}."
        )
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


class VarianceComponents(VarianceRatios):
    """Attributes after fitting, besides those of `VarianceRatios`:

    variance_components_: of each genetic part, each random factor, and the `residual`.
    genetic_variance_: the sum of the genetic parts.
    residual_variance_: at weight 1.
    heritability_standard_error_: from the curvature of the likelihood; NaN if no variance was
        estimated inside its range.
    heritability_monte_carlo_error_: its standard deviation about the exact REML estimate; 0
        unless the solver was iterative.
    at_boundary_: whether REML ended with a variance of practically 0.
    """

    def _keep_variances(
        self,
        problem: TrainingProblem,
        fit: _core.BlupFit,
        names: list[str],
        genetic_sizes: Floats,
        additive_sizes: Floats,
    ) -> None:
        """The genetic components come first. At a variance of 1, each gives the population the
        genetic and the additive variance in its two sizes."""
        genetic = np.arange(len(names)) < len(genetic_sizes)
        sizes, additive = np.ones(len(names)), np.zeros(len(names))
        sizes[genetic], additive[genetic] = genetic_sizes, additive_sizes
        shares = fit.ratios * sizes
        self.residual_variance_ = fit.residual_variance
        self.variance_components_ = pd.Series(
            np.append(shares, 1) * fit.residual_variance, [*names, "residual"]
        )
        whole, inherited = float(shares[genetic].sum()), float(np.sum(fit.ratios * additive))
        factors = dict(zip(problem.random.sizes.index, shares[~genetic], strict=True))
        total = total_variance(problem, whole, factors, 1)
        self.genetic_variance_ = whole * fit.residual_variance
        self.heritability_ = float(inherited / total)
        self._keep_ratios(problem, inherited, whole, factors, 1)
        slopes = (additive - sizes * self.heritability_) / total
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
            **self._ratio_facts(),
            **{f"variance: {name}": value for name, value in self.variance_components_.items()},
        }
