"""The LASSO and the elastic net by coordinate descent, tuned by cross-validation."""

from numbers import Integral
from typing import Any, Literal

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

import gebvkit._core as _core
from gebvkit.data.centred import Floats
from gebvkit.data.ids import ids_of
from gebvkit.data.problem import TrainingProblem
from gebvkit.errors import InputError, examples
from gebvkit.models.path import PenaltyPath, core_splits
from gebvkit.models.selecting import SelectingModel, path_problem
from gebvkit.parameters import checked_count, checked_number
from gebvkit.runtime import job

# From nearly ridge to LASSO, for a trait with unit variance.
_STANDARD_L1_RATIOS = np.array([0.001, 0.01, 0.1, 0.5, 1.0])
_FINAL_TOLERANCE = 1e-6


class ElasticNet(SelectingModel):
    """Minimises |y - mu - Xb|^2 / 2n + alpha (l1_ratio |b|_1 + (1 - l1_ratio) |b|^2 / 2).

    Args:
        alpha: the penalty. None: chosen by `cv` among `alphas`.
        l1_ratio: a number from 0 (ridge) to 1 (LASSO), or several for `cv` to choose among. None:
            five from nearly ridge to LASSO, adapted to the trait's units.
        cv: a scheme, a scikit-learn splitter or a number of folds.
        alphas: the penalties to try, or how many. They then fall evenly on a log scale, from the
            first that selects a marker to 1/100 of it (1/10,000 if individuals outnumber markers).
        rule: "min" takes the least error, and "1se" the largest penalty within one standard error.
        standardize: penalise the effects of markers scaled to unit variance.
        penalty_weights: a factor on each marker's penalty, 0 for none. An array, or a mapping from
            marker ids in which the markers left out have 1.
        random_state: seeds `cv`, unless that has a seed of its own.
        n_jobs: threads; all by default.

    Attributes after fitting, besides those of `SelectingModel`:
        alpha_, l1_ratio_: the penalty.
        cv_curve_: `l1_ratio`, `alpha`, `error`, `standard_error` and `n_markers` for each penalty
            tried. A path ends once its error has clearly passed the minimum.
    """

    def __init__(
        self,
        alpha: float | None = None,
        *,
        l1_ratio: ArrayLike | None = None,
        cv: Any = 5,
        alphas: int | ArrayLike = 100,
        rule: Literal["min", "1se"] = "min",
        standardize: bool = True,
        penalty_weights: Any = None,
        random_state: Any = None,
        n_jobs: int | None = None,
    ) -> None:
        self.alpha = alpha
        self.l1_ratio = l1_ratio
        self.cv = cv
        self.alphas = alphas
        self.rule = rule
        self.standardize = standardize
        self.penalty_weights = penalty_weights
        self.random_state = random_state
        self.n_jobs = n_jobs

    def _solve(self, problem: TrainingProblem) -> tuple[_core.Regression, Floats]:
        if self.rule not in ("min", "1se"):
            raise InputError(f'rule must be "min" or "1se", not {self.rule!r}.')
        regression = _core.Regression(problem.core())
        penalties = {
            ratio: _penalty(problem, ratio, self.penalty_weights, self.standardize)
            for ratio in self._l1_ratios(regression)
        }
        if self.alpha is not None and len(penalties) == 1:
            (self.l1_ratio_,), start = penalties, None
            self.alpha_ = checked_number(self.alpha, "alpha")
            self.cv_curve_ = pd.DataFrame()
        else:
            start = self._cross_validate(problem, regression, penalties)
        penalty = penalties[self.l1_ratio_]
        effects = _core.solve_elastic_net(regression, penalty, self.alpha_, _FINAL_TOLERANCE, start)
        return regression, effects

    def _l1_ratios(self, regression: _core.Regression) -> list[float]:
        if self.l1_ratio is not None:
            given = np.atleast_1d(self.l1_ratio).tolist()
            return [checked_number(ratio, "l1_ratio", "[0, 1]") for ratio in given or [None]]
        # The L1 penalty grows with the trait's units, and the L2 penalty does not.
        l1 = _STANDARD_L1_RATIOS * (np.sqrt(regression.residual_variance) or 1)
        return (l1 / (l1 + (1 - _STANDARD_L1_RATIOS))).tolist()

    def _cross_validate(
        self,
        problem: TrainingProblem,
        regression: _core.Regression,
        penalties: dict[float, _core.Penalty],
    ) -> _core.SparseEffects:
        splits = core_splits(problem, 5 if self.cv is None else self.cv, self.random_state)
        given = self.alphas if self.alpha is None else [self.alpha]
        grids = {r: _grid(given, problem, regression, penalty) for r, penalty in penalties.items()}
        rows, starts = [], []
        with job(description="Choosing the penalty", total=sum(map(len, grids.values()))):
            for ratio, alphas in grids.items():
                curve = _core.cross_validate_path(regression, splits, penalties[ratio], alphas)
                starts += (effects := curve.effects)
                points = zip(
                    alphas, curve.errors, curve.standard_errors, map(len, effects), strict=False
                )
                rows += [(ratio, *point) for point in points]
        table = pd.DataFrame(
            rows, columns=["l1_ratio", "alpha", "error", "standard_error", "n_markers"]
        )
        best = table.loc[table["error"].idxmin()]
        limit = best["error"] + (best["standard_error"] if self.rule == "1se" else 0)
        chosen = ((table["l1_ratio"] == best["l1_ratio"]) & (table["error"] <= limit)).idxmax()
        self.l1_ratio_, self.alpha_ = table.loc[chosen, ["l1_ratio", "alpha"]].tolist()
        self.cv_curve_ = table
        return starts[chosen]

    def _facts(self) -> dict[str, Any]:
        return super()._facts() | {"alpha": self.alpha_, "l1_ratio": self.l1_ratio_}


class Lasso(ElasticNet):
    """The elastic net with `l1_ratio=1`. Of identical markers, the first takes the effect."""

    def __init__(
        self,
        alpha: float | None = None,
        *,
        cv: Any = 5,
        alphas: int | ArrayLike = 100,
        rule: Literal["min", "1se"] = "min",
        standardize: bool = True,
        penalty_weights: Any = None,
        random_state: Any = None,
        n_jobs: int | None = None,
    ) -> None:
        super().__init__(
            alpha,
            l1_ratio=1.0,
            cv=cv,
            alphas=alphas,
            rule=rule,
            standardize=standardize,
            penalty_weights=penalty_weights,
            random_state=random_state,
            n_jobs=n_jobs,
        )


def enet_path(
    X: Any,
    y: Any,
    *,
    alphas: int | ArrayLike = 100,
    l1_ratio: float = 1.0,
    tol: float = 0.03,
    standardize: bool = True,
    penalty_weights: Any = None,
    n_jobs: int | None = None,
    **arguments: Any,
) -> PenaltyPath:
    """The elastic net at each penalty, from the largest down.

    The arguments are those of `ElasticNet` and its `fit`. No marker breaks its optimality condition
    by more than `tol` times the L1 penalty.
    """
    ratio = checked_number(l1_ratio, "l1_ratio", "[0, 1]")
    with job(n_jobs):
        problem = path_problem(X, y, **arguments)
        penalty = _penalty(problem, ratio, penalty_weights, standardize)
        regression = _core.Regression(problem.core())
        grid = _grid(alphas, problem, regression, penalty)
        path = _core.elastic_net_path(regression, penalty, grid, checked_number(tol, "tol"))
    return PenaltyPath.of(path, regression)


def _penalty(
    problem: TrainingProblem, l1_ratio: float, given: Any, standardize: bool
) -> _core.Penalty:
    markers = problem.genotypes.markers.index
    weights = pd.Series(np.ones(len(markers)) if given is None else given, dtype=float)
    if (ids := ids_of(weights)) is not None:
        if len(unknown := ids.difference(markers.astype(str))):
            raise InputError(f"penalty_weights names {examples(unknown)}, which are not markers.")
        weights = weights.set_axis(ids).reindex(markers.astype(str), fill_value=1.0)
    if len(weights) != len(markers) or not weights.between(0, np.inf, inclusive="left").all():
        raise InputError(
            f"penalty_weights needs a finite number from 0 up for each of {len(markers)} markers."
        )
    return _core.Penalty(
        l1_ratio, np.append(weights, np.ones(len(problem.random.columns))), standardize
    )


def _grid(
    given: Any, problem: TrainingProblem, regression: _core.Regression, penalty: _core.Penalty
) -> Floats:
    if not isinstance(given, Integral):
        alphas = np.atleast_1d(given).tolist() or [None]
        return np.sort([checked_number(alpha, "each alpha") for alpha in alphas])[::-1]
    reach = 1e-4 if len(problem.first_records) > problem.genotypes.shape[1] else 1e-2
    largest = _core.largest_alpha(regression, penalty) or 1.0
    return largest * np.geomspace(1, reach, checked_count(given, "alphas"))
