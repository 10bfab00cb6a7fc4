"""A weighted mean of several models, with weights learnt inside the training data."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import softmax
from sklearn.base import clone

from gebvkit.cv.splitter import as_splitter
from gebvkit.data.centred import Floats
from gebvkit.data.genotypes import Genotypes
from gebvkit.data.join import Rows
from gebvkit.data.problem import TrainingProblem
from gebvkit.errors import InputError
from gebvkit.models.base import Model, Values, total_genetic_values
from gebvkit.models.bayes import BayesB
from gebvkit.models.diagnostics import without_diagnostics
from gebvkit.models.kernel_blup import KernelBLUP
from gebvkit.models.rrblup import RRBLUP
from gebvkit.models.scoring import Leniency
from gebvkit.parameters import generator
from gebvkit.runtime import parallel_map

_SPARSE_MARKERS = 200
_PRIOR_DRAWS = 50_000


class Ensemble(Model):
    """Combines models by how well their mean predicts in cross-validation of the training data.

    The weights are a posterior mean. Their prior gives the first model half, so that it leads when
    the data cannot tell the models apart. All models train on the genotyped individuals alone.

    Args:
        models: gebvkit models by name. None: RR-BLUP, a Gaussian kernel, and BayesB with effects
            for about 200 markers.
        cv: a scheme, a scikit-learn splitter or a number of folds.
        random_state: seeds `cv` and the models, unless they have seeds of their own.
        n_jobs: threads; all by default.

    Attributes after fitting, besides those of every model:
        weights_, models_: by name.
    """

    needs_training_data = True

    def __init__(
        self,
        models: Mapping[str, Model] | None = None,
        *,
        cv: Any = 5,
        random_state: Any = None,
        n_jobs: int | None = None,
    ) -> None:
        self.models = models
        self.cv = cv
        self.random_state = random_state
        self.n_jobs = n_jobs

    def _members(self, n_markers: int) -> dict[str, Model]:
        given = self.models
        if given is None:
            pi = max(0.8, 1 - _SPARSE_MARKERS / n_markers)
            sparse = BayesB(pi=pi, n_iter=1500, n_chains=1)
            given = {"additive": RRBLUP(), "gaussian": KernelBLUP("gaussian"), "sparse": sparse}
        if not isinstance(given, Mapping):
            given = {f"{type(model).__name__} {k}": model for k, model in enumerate(given, 1)}
        if not given or not all(isinstance(model, Model) for model in given.values()):
            raise InputError("an ensemble needs one or more gebvkit models.")
        members = {name: clone(model) for name, model in given.items()}
        seeds = generator(self.random_state).integers(2**31, size=len(members)).tolist()
        for member, seed in zip(members.values(), seeds, strict=True):
            if member.random_state is None:
                member.set_params(random_state=seed)
        return members

    def _fit(self, problem: TrainingProblem) -> tuple[Floats, Floats]:
        members, shared = self._members(problem.genotypes.shape[1]), problem.sharing_work()

        def run(split: tuple[Rows, Rows] | None) -> Any:
            with without_diagnostics():
                if split is None:
                    return {name: clone(m).fit_problem(problem) for name, m in members.items()}
                return _held_out_errors(members, shared[split[0]], shared[split[1]])

        splits = list(problem.splits(as_splitter(self.cv, self.random_state)))
        self.models_, *folds = parallel_map(run, [None, *splits], None, "Ensemble")
        held_out = problem.individual[np.concatenate([validation for _, validation in splits])]
        weights = _posterior_weights(np.concatenate(folds), len(np.unique(held_out)))
        self.weights_ = pd.Series(weights, list(members))
        fitted = self.models_.values()
        return (
            weights @ [model.fixed_effects_["effect"] for model in fitted],
            weights @ [model.random_effects_["effect"] for model in fitted],
        )

    def _values(self, candidates: Genotypes, leniency: Leniency, reliability: bool) -> Values:
        each = [model._values(candidates, leniency, False) for model in self.models_.values()]
        weights = self.weights_.to_numpy()
        values = {"gebv": weights @ [part["gebv"] for part in each]}
        if any("genetic_value" in part for part in each):
            values["genetic_value"] = weights @ [total_genetic_values(part) for part in each]
        return values

    def _facts(self) -> dict[str, Any]:
        return {f"weight: {name}": weight for name, weight in self.weights_.items()}

    def contents(self, reliability: bool) -> dict[str, Any]:
        contents = super().contents(reliability)
        members = contents["fitted"].pop("models_")
        return contents | {"members": {name: m.contents(False) for name, m in members.items()}}


def _held_out_errors(
    members: dict[str, Model], training: TrainingProblem, validation: TrainingProblem
) -> Floats:
    """Individuals by models."""
    observed = validation.individual_means(training.corrected(validation))
    fitted = (clone(member).fit_problem(training) for member in members.values())
    errors = np.column_stack([observed - model.predict_problem(validation) for model in fitted])
    return errors * np.sqrt(validation.individual_weights)[:, None]


def _posterior_weights(errors: Floats, n_individuals: int) -> Floats:
    """Under normal errors and a Dirichlet prior, by weighting draws from that prior."""
    count = errors.shape[1]
    concentration = [1.0, *[1 / max(1, count - 1)] * (count - 1)]
    draws = np.random.default_rng(0).dirichlet(concentration, _PRIOR_DRAWS)
    squares = np.einsum("ij,ij->i", draws @ (errors.T @ errors), draws)
    return softmax(-n_individuals / 2 * np.log(np.maximum(squares, np.finfo(float).tiny))) @ draws
