"""Several traits in one call."""

from dataclasses import dataclass, replace
from typing import Any, Generic, TypeVar

import numpy as np
import pandas as pd
from sklearn.base import clone

from gebvkit.data.genotypes import as_genotypes
from gebvkit.data.problem import TrainingProblem
from gebvkit.data.records import training_problem
from gebvkit.data.shared_work import SharedWork
from gebvkit.errors import InputError
from gebvkit.models.base import Model
from gebvkit.models.variances import VarianceComponents
from gebvkit.runtime import parallel_map

Fitted = TypeVar("Fitted", bound=Model)


def fit_traits(model: Fitted, X: Any, traits: pd.DataFrame, **arguments: Any) -> dict[str, Fitted]:
    """A copy of `model` for each column of `traits`, as `fit` with these arguments would give it.

    RR-BLUP reduces its equations once for all traits with records on the same individuals, and
    without missing calls the BLUP models compute the relationships once for all traits. Other
    models are fitted side by side.
    """
    if traits.columns.has_duplicates or traits.columns.empty:
        raise InputError("give one or more traits, each once.")
    if getattr(model, "checkpoint", None) and len(traits.columns) > 1:
        raise InputError("a checkpoint keeps one fit, so it cannot serve several traits.")
    genotypes = None if X is None else as_genotypes(X)
    problems = {
        name: training_problem(genotypes, y, relatives=model.relatives(), **arguments)
        for name, y in traits.items()
    }
    first, *others = problems.values()
    if others and not isinstance(model, VarianceComponents):
        fits = parallel_map(_Fitter(model, problems), list(problems), model.n_jobs, "Traits")
        return dict(zip(problems, fits, strict=True))
    rows = np.concatenate([problem.rows for problem in problems.values()])
    shared = SharedWork(first.genotypes, rows, exact=True) if others else None
    fit = _Fitter(model, {name: replace(p, shared=shared) for name, p in problems.items()})
    fitted = {
        name: fit(name) for name in sorted(problems, key=lambda n: problems[n].design_digest())
    }
    return {name: fitted[name] for name in problems}


@dataclass(frozen=True, eq=False)
class _Fitter(Generic[Fitted]):
    model: Fitted
    problems: dict[str, TrainingProblem]

    def __call__(self, trait: str) -> Fitted:
        return clone(self.model).fit_problem(self.problems[trait])
