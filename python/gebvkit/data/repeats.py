"""Individuals with several records: an effect of their own or, failing that, the mean."""

import warnings
from dataclasses import replace

import numpy as np
import pandas as pd
from scipy import sparse

from gebvkit.data.design import Design
from gebvkit.data.problem import TrainingProblem
from gebvkit.errors import GebvkitWarning
from gebvkit.runtime import notes

PERMANENT_ENVIRONMENT = "permanent environment"

_FEWEST_REPEATS = 20
"""The residual variance would rest on these alone, and one pasted row would make it 0."""


def with_repeats_modelled(problem: TrainingProblem) -> TrainingProblem:
    """The problem that is fitted. Each fold decides for itself, from the records that it has."""
    settled = replace(problem, permanent_environment=False)
    if not _needs_modelling(problem):
        return settled
    if _too_few_repeats(problem):
        return _averaged(settled)
    own = pd.DataFrame({PERMANENT_ENVIRONMENT: pd.Categorical(problem.ids)})
    return replace(settled, random=problem.random.joined(Design.of(own, problem.weights)))


def report_repeats(problem: TrainingProblem) -> None:
    if not _needs_modelling(problem):
        return
    if _too_few_repeats(problem):
        repeated = problem.ids[problem.ids.duplicated()].unique()
        warnings.warn(
            f'{len(repeated):,} ids have several records, such as "{repeated[0]}". With fewer '
            f"than {_FEWEST_REPEATS} repeats that differ, the records of each id are averaged.",
            GebvkitWarning,
            stacklevel=4,
        )
    else:
        notes.info(f'Ids repeat, so each has an effect of its own: "{PERMANENT_ENVIRONMENT}".')


def own_factor(problem: TrainingProblem) -> str | None:
    """The random factor whose levels are the individuals, where these have several records."""
    n = len(problem.first_records)
    for term in problem.random.sizes.index if n < len(problem) else ():
        entries = problem.random.only([term]).matrix.tocoo()
        pairs = entries.col.astype(np.int64) * n + problem.individual[entries.row]
        if len(pd.unique(pairs)) == len(pd.unique(entries.col)) == n:
            return term
    return None


def _needs_modelling(problem: TrainingProblem) -> bool:
    wanted = problem.permanent_environment is not False and not problem.ids.is_unique
    return wanted and own_factor(problem) is None


def _too_few_repeats(problem: TrainingProblem) -> bool:
    """Unless the user asked for the effect. Records that equal another of their id do not count."""
    distinct = pd.DataFrame({"id": problem.individual, "value": problem.values}).drop_duplicates()
    repeats = len(distinct) - len(problem.first_records)
    return not problem.permanent_environment and repeats < _FEWEST_REPEATS


def _averaged(problem: TrainingProblem) -> TrainingProblem:
    """A mean weighs as much as one record, since what its records share is unknown."""
    individual, totals = problem.individual, problem.individual_weights
    shares = problem.weights / totals[individual]
    averaging = sparse.csr_array((shares, (individual, np.arange(len(problem)))))
    means = replace(
        problem[problem.first_records],
        values=averaging @ problem.values,
        fixed=replace(problem.fixed, matrix=averaging @ problem.fixed.matrix),
        random=replace(problem.random, matrix=averaging @ problem.random.matrix),
    )
    return means.reweighted(totals / np.bincount(individual))
