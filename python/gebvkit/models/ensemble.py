"""A weighted mean of several models, with weights learnt inside the training data."""

from collections.abc import Mapping
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import softmax
from sklearn.base import clone

from gebvkit.cv.splitter import as_splitter, record_splits
from gebvkit.data.centred import Floats
from gebvkit.data.design import Design
from gebvkit.data.genotypes import Genotypes
from gebvkit.data.problem import TrainingProblem
from gebvkit.errors import InputError
from gebvkit.models.base import Model, Values, total_genetic_values
from gebvkit.models.bayes import BayesB
from gebvkit.models.comparison import Comparer, Comparison
from gebvkit.models.diagnostics import without_diagnostics
from gebvkit.models.hold_out import hold_out
from gebvkit.models.kernel_blup import KernelBLUP
from gebvkit.models.rrblup import RRBLUP
from gebvkit.models.scoring import Leniency
from gebvkit.parameters import generator
from gebvkit.runtime import parallel_map, quiet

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
        models_: by name.
        gebv_weights_, weights_: each model's share in `gebv`, and in the total genetic value.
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
        with quiet():
            splits = record_splits(problem, as_splitter(self.cv, self.random_state))
            comparer = Comparer(members, shared, splits)
            folds = hold_out(comparer.models, shared, comparer.splits, comparer, None, "Ensemble")
        fits = parallel_map(partial(_fitted, problem), list(members.values()), None, "")
        self.models_ = dict(zip(members, fits, strict=True))
        self.gebv_weights_ = _posterior_weights(folds, "predicted")
        self.weights_ = _posterior_weights(folds, "predicted_total")
        return (
            self._mean_effects(problem.fixed, [model.fixed_effects_ for model in fits]),
            self._mean_effects(problem.random, [model.random_effects_ for model in fits]),
        )

    def _mean_effects(self, design: Design, tables: list[pd.DataFrame]) -> Floats:
        """A penalised member has no effects of the individuals, which then count as 0."""
        keys = ["term", "level"]
        each = [design.columns[keys].merge(table, "left", keys)["effect"] for table in tables]
        return self.weights_.to_numpy() @ np.nan_to_num(each)

    def values_of(self, problem: TrainingProblem) -> Values:
        return self._combined([model.values_of(problem) for model in self.models_.values()])

    def _values(self, candidates: Genotypes, leniency: Leniency, reliability: bool) -> Values:
        return self._combined(
            [m._values(candidates, leniency, False) for m in self.models_.values()]
        )

    def _combined(self, each: list[Values]) -> Values:
        values = {"gebv": self.gebv_weights_.to_numpy() @ [part["gebv"] for part in each]}
        if any("genetic_value" in part for part in each):
            values["genetic_value"] = self.weights_.to_numpy() @ list(
                map(total_genetic_values, each)
            )
        return values

    def _facts(self) -> dict[str, Any]:
        facts = {f"weight: {name}": weight for name, weight in self.gebv_weights_.items()}
        if not self.weights_.equals(self.gebv_weights_):
            facts |= {f"weight in the total: {name}": w for name, w in self.weights_.items()}
        return facts

    def contents(self, reliability: bool) -> dict[str, Any]:
        contents = super().contents(reliability)
        members = contents["fitted"].pop("models_")
        return contents | {"members": {name: m.contents(False) for name, m in members.items()}}


def _fitted(problem: TrainingProblem, member: Model) -> Model:
    with without_diagnostics():
        return clone(member).fit_problem(problem)


def _posterior_weights(folds: list[Comparison], column: str) -> pd.Series:
    """Under normal errors and a Dirichlet prior, by weighting draws from that prior."""
    names = list(folds[0].predictions)
    products = np.zeros((len(names), len(names)))
    for fold in folds:
        each = [own.get(column, own["predicted"]) for own in fold.predictions.values()]
        errors = (fold.observed - np.array(each)) * np.sqrt(fold.weights)
        products += errors @ errors.T
    n_individuals = len(set().union(*(fold.ids for fold in folds)))
    concentration = [1.0, *[1 / max(1, len(names) - 1)] * (len(names) - 1)]
    draws = np.random.default_rng(0).dirichlet(concentration, _PRIOR_DRAWS)
    squares = np.maximum(np.einsum("ij,ij->i", draws @ products, draws), np.finfo(float).tiny)
    return pd.Series(softmax(-n_individuals / 2 * np.log(squares)) @ draws, names)
