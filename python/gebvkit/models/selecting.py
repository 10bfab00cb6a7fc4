"""What the penalised methods share."""

from dataclasses import replace
from typing import Any

import numpy as np

from gebvkit.data.centred import Floats
from gebvkit.data.problem import TrainingProblem
from gebvkit.data.records import training_problem
from gebvkit.data.repeats import own_factor, with_repeats_modelled
from gebvkit.errors import InputError
from gebvkit.models.linear import LinearModel
from gebvkit.models.rrblup import RRBLUP
from gebvkit.runtime import quiet


class SelectingModel(LinearModel):
    """A model that leaves most effects at 0. The levels of random factors compete with the markers.

    Attributes after fitting, besides those of a linear model:
        n_markers_, n_levels_: how many markers, and how many levels, have an effect.
    """

    def _with_repeats(self, problem: TrainingProblem) -> TrainingProblem:
        return with_repeats_weighted(problem)

    def _fit(self, problem: TrainingProblem) -> tuple[Floats, Floats]:
        fixed, levels = super()._fit(problem)
        self.n_markers_, self.n_levels_ = (int(np.count_nonzero(e)) for e in (self.coef_, levels))
        return fixed, levels

    def _facts(self) -> dict[str, Any]:
        levels = {"levels selected": self.n_levels_} if len(self.random_effects_) else {}
        return {"markers selected": self.n_markers_, **levels}


def path_problem(X: Any, y: Any, **arguments: Any) -> TrainingProblem:
    """What a path is traced on. Its effects are those of the markers alone."""
    if arguments.get("random") is not None:
        raise InputError("a path takes no random factors. Fit a model instead.")
    return with_repeats_weighted(training_problem(X, y, **arguments)).controlled()


def with_repeats_weighted(problem: TrainingProblem) -> TrainingProblem:
    """The individual's own effect as a limit on the weight of its records.

    A penalty would keep nearly all of its indicators at 0. Instead, records whose weights sum to W
    share the precision of their mean, 1 / (own + residual / W), at RR-BLUP's variances.
    """
    problem = with_repeats_modelled(problem)
    if (own := own_factor(problem)) is None:
        return problem
    with quiet():
        variances = RRBLUP().fit_problem(problem).variance_components_
    totals = problem.individual_weights[problem.individual]
    ratio = variances[own] / variances["residual"] if variances["residual"] > 0 else 0.0
    others = problem.random.only(problem.random.sizes.index.drop(own))
    return replace(problem, random=others).reweighted(problem.weights / (1 + ratio * totals))
