"""The one hold-out loop: every model is fitted to the training part of every split."""

import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

from sklearn.base import clone

from gebvkit.cv.splitter import Split
from gebvkit.data.problem import TrainingProblem
from gebvkit.models.base import Model
from gebvkit.models.diagnostics import without_diagnostics
from gebvkit.models.foreign import ForeignModel
from gebvkit.runtime import parallel_map

Result = TypeVar("Result")


@dataclass(frozen=True)
class Fold:
    split: Split
    training: TrainingProblem
    validation: TrainingProblem
    fits: dict[str, Any]
    seconds: dict[str, float]


def hold_out(
    models: Mapping[str, Any],
    problem: TrainingProblem,
    splits: list[Split],
    judge: Callable[[Fold], Result],
    n_jobs: int | None = None,
    description: str = "",
) -> list[Result]:
    """What `judge` makes of each fold. The fits are dropped as soon as it has seen them."""
    return parallel_map(_FoldRunner(models, problem, judge), splits, n_jobs, description)


@dataclass(frozen=True, eq=False)
class _FoldRunner(Generic[Result]):
    models: Mapping[str, Any]
    problem: TrainingProblem
    judge: Callable[[Fold], Result]

    def __call__(self, split: Split) -> Result:
        fold = Fold(split, self.problem[split.training], self.problem[split.validation], {}, {})
        for name, model in self.models.items():
            start = time.perf_counter()
            fresh = clone(model) if isinstance(model, Model) else ForeignModel(clone(model))
            with without_diagnostics():
                fold.fits[name] = fresh.fit_problem(fold.training)
            fold.seconds[name] = time.perf_counter() - start
        return self.judge(fold)
