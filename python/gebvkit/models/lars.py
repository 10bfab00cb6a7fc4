"""The LASSO by least angle regression, sized by validation (Usai, Goddard and Hayes 2009)."""

from typing import Any

import numpy as np
import pandas as pd

import gebvkit._core as _core
from gebvkit.cv import RandomSplit
from gebvkit.data.centred import Floats
from gebvkit.data.problem import TrainingProblem
from gebvkit.models.path import PenaltyPath, core_splits
from gebvkit.models.selecting import SelectingModel, path_problem
from gebvkit.parameters import checked_count
from gebvkit.runtime import job


class LassoLars(SelectingModel):
    """LASSO-LARS: the point on the exact LASSO path with a chosen number of markers.

    Args:
        n_markers: how many markers get an effect. None: the mean of the best number in each
            replicate of `cv`.
        cv: a scheme, a scikit-learn splitter or a number of folds. None: 100 random halves.
        patience: a replicate ends after this many steps without a better validation correlation.
        random_state: seeds `cv`, unless that has a seed of its own.
        n_jobs: threads; all by default.

    Attributes after fitting, besides those of `SelectingModel`:
        alpha_: the penalty of the final model.
        subset_sizes_: the best size in each replicate, counting any levels of random factors.
        subset_size_summary_: their `mean` and `standard_deviation`, and the `lower` and `upper`
            end of the interval that holds 95% of them.
        validation_curves_: `replicate`, `step`, `n_markers` and `correlation` at every step.
    """

    def __init__(
        self,
        n_markers: int | None = None,
        *,
        cv: Any = None,
        patience: int = 20,
        random_state: Any = None,
        n_jobs: int | None = None,
    ) -> None:
        self.n_markers = n_markers
        self.cv = cv
        self.patience = patience
        self.random_state = random_state
        self.n_jobs = n_jobs

    def _solve(self, problem: TrainingProblem) -> tuple[_core.Regression, Floats]:
        records = problem.core()
        if self.n_markers is None:
            self._keep_replicates(self._validate(problem, records))
            size = int(self.subset_sizes_.mean() + 0.5)
        else:
            self._keep_replicates([])
            size = checked_count(self.n_markers, "n_markers", least=0)
        regression = _core.Regression(records)
        counted = len(regression.variances if self.n_markers is None else regression.means)
        knot = PenaltyPath.of(_core.lars_at_size(regression, size, counted), regression)
        self.alpha_ = float(knot.alphas[0])
        return regression, knot.coefs.toarray()[:, 0]

    def _validate(
        self, problem: TrainingProblem, records: _core.Problem
    ) -> list[_core.SubsetReplicate]:
        patience = checked_count(self.patience, "patience")
        cv = RandomSplit() if self.cv is None else self.cv
        splits = core_splits(problem, cv, self.random_state)
        with job(description="LARS replicates", total=len(splits)):
            return _core.choose_subsets(records, splits, patience)

    def _keep_replicates(self, replicates: list[_core.SubsetReplicate]) -> None:
        self.subset_sizes_ = np.array([one.sizes[one.best_step] for one in replicates], dtype=int)
        sizes = pd.Series(self.subset_sizes_)
        self.subset_size_summary_ = pd.Series(
            [sizes.mean(), sizes.std(), *sizes.quantile([0.025, 0.975])],
            ["mean", "standard_deviation", "lower", "upper"],
        )
        self.validation_curves_ = pd.DataFrame(
            [
                (number, step, *point)
                for number, one in enumerate(replicates)
                for step, point in enumerate(zip(one.sizes.tolist(), one.correlations, strict=True))
            ],
            columns=["replicate", "step", "n_markers", "correlation"],
        )

    def _facts(self) -> dict[str, Any]:
        facts = super()._facts()
        if len(self.subset_sizes_):
            mean, deviation, lower, upper = self.subset_size_summary_
            facts[f"best size in {len(self.subset_sizes_)} replicates"] = (
                f"mean {mean:.1f}, SD {deviation:.1f}, 95% from {lower:.0f} to {upper:.0f}"
            )
        return facts


def lars_path(
    X: Any,
    y: Any,
    *,
    max_steps: int = 500,
    n_jobs: int | None = None,
    **arguments: Any,
) -> PenaltyPath:
    """The knots of the LASSO path, from the empty model on. The data are as for `fit`."""
    with job(n_jobs):
        problem = path_problem(X, y, **arguments)
        regression = _core.Regression(problem.core())
        path = _core.lars_path(regression, checked_count(max_steps, "max_steps", least=0))
    return PenaltyPath.of(path, regression)
