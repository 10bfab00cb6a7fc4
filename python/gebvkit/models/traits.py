"""Several traits in one call."""

from dataclasses import replace
from typing import Any, TypeVar

import numpy as np
import pandas as pd
from sklearn.base import clone

from gebvkit.data.genotypes import as_genotypes
from gebvkit.data.records import training_problem
from gebvkit.data.shared_work import SharedWork
from gebvkit.errors import InputError
from gebvkit.models.base import Model

Fitted = TypeVar("Fitted", bound=Model)


def fit_traits(model: Fitted, X: Any, traits: pd.DataFrame, **arguments: Any) -> dict[str, Fitted]:
    """A copy of `model` for each column of `traits`, as `fit` with these arguments would give it.

    RR-BLUP reduces its equations once for all traits with records on the same individuals, and
    without missing calls the BLUP models compute the relationships once for all traits.
    """
    if traits.columns.has_duplicates or traits.columns.empty:
        raise InputError("give one or more traits, each once.")
    genotypes = None if X is None else as_genotypes(X)
    problems = {
        name: training_problem(genotypes, y, relatives=model.relatives(), **arguments)
        for name, y in traits.items()
    }
    first, *others = problems.values()
    rows = np.concatenate([problem.rows for problem in problems.values()])
    shared = SharedWork(first.genotypes, rows, exact=True) if others else None
    by_design = sorted(problems, key=lambda name: problems[name].design_digest())
    fitted = {n: clone(model).fit_problem(replace(problems[n], shared=shared)) for n in by_design}
    return {name: fitted[name] for name in problems}
