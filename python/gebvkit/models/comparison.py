"""Held-out records beside their predictions, with nothing in common that is not genetic."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from gebvkit.cv.splitter import Split, without_twins
from gebvkit.data.centred import Floats
from gebvkit.data.duplicates import duplicate_pairs
from gebvkit.data.ids import as_text
from gebvkit.data.join import Rows
from gebvkit.data.least_squares import LeastSquares, column_effects
from gebvkit.data.problem import TrainingProblem
from gebvkit.models.base import Model
from gebvkit.models.hold_out import Fold
from gebvkit.models.rrblup import RRBLUP
from gebvkit.runtime import notes

_REFERENCE = "(the model of the random effects)"


@dataclass(frozen=True)
class Comparison:
    """One fold. Each array has an entry for each held-out individual."""

    split: Split
    ids: pd.Index
    weights: Floats
    tested: np.ndarray
    """Whether the individual also has records in training."""
    training_mean: float
    observed: Floats
    predictions: dict[str, dict[str, Floats]]
    """Each model's `gebv`, that value corrected as `predicted`, and any `predicted_total`."""
    seconds: dict[str, float]


class Comparer:
    """Prepares the models and splits of a validation, and is the judge of its folds.

    Sibs share a litter or a cage, and markers would predict that as well as they do genes. So the
    records lose the random effects that one model, the same for all, estimates in training.
    """

    def __init__(
        self, models: Mapping[str, Any], problem: TrainingProblem, splits: list[Split]
    ) -> None:
        self._names, self.models = list(models), dict(models)
        known = [m.relatives() if isinstance(m, Model) else None for m in models.values()]
        self._scored = np.all([problem.known_to(ids) for ids in known], axis=0)
        if unscored := problem.ids[~self._scored].nunique():
            notes.info(
                f"Not scored, because not every model can predict them: {unscored:,} individuals."
            )
        self.samples = _samples(problem)
        self.splits = [
            Split(split.repeat, split.fold, split.training, held_out)
            for split in without_twins(splits, problem, self.samples)
            if len(held_out := split.validation[self._scored[split.validation]])
            and self._scored[split.training].any()  # the first generations may lack genotypes
        ]
        of = problem.individual
        recurring = any(np.isin(of[s.validation], of[s.training]).any() for s in self.splits)
        self._reference = None
        if recurring or not problem.random.columns.empty:
            self._reference = self._choose_reference(
                genotyped=problem.rows[self._scored].min() >= 0
            )

    def _choose_reference(self, genotyped: bool) -> str:
        """RR-BLUP by REML, unless the individuals lack genotypes."""
        for name, model in self.models.items():
            by_reml = type(model) is RRBLUP and not (model.heritability or model.variance_ratios)
            if by_reml or not genotyped:
                return name
        self.models[_REFERENCE] = RRBLUP()
        return _REFERENCE

    def __call__(self, fold: Fold) -> Comparison:
        training = fold.training[np.flatnonzero(self._scored[fold.split.training])]
        validation, mean = fold.validation, fold.training.mean
        known, new = (
            part.values - self._random_effects(fold, part) for part in (training, validation)
        )
        observed = mean + _corrected(training, validation, known, new)
        predictions = {
            name: _predictions(fold.fits[name], training, validation, mean) for name in self._names
        }
        ids = validation.individuals.index
        return Comparison(
            fold.split,
            ids,
            validation.individual_weights,
            ids.isin(fold.training.ids),
            mean,
            observed,
            predictions,
            {name: fold.seconds[name] for name in self._names},
        )

    def _random_effects(self, fold: Fold, records: TrainingProblem) -> Floats | float:
        if self._reference is None:
            return 0.0
        table, given = fold.fits[self._reference].random_effects_, len(records.random.columns)
        own = table[given:].set_index("level")["effect"]  # any further levels are the individuals
        return (
            records.random.matrix @ table["effect"].to_numpy()[:given]
            + own.reindex(as_text(records.ids), fill_value=0.0).to_numpy()
        )


def _predictions(
    fit: Any, training: TrainingProblem, validation: TrainingProblem, mean: float
) -> dict[str, Floats]:
    new = fit.values_of(validation)
    columns = {"gebv": "predicted", "genetic_value": "predicted_total"}
    if training.fixed.columns.empty:
        return {"gebv": new["gebv"]} | {columns[k]: fit.mean_ + new[k] for k in new}
    known = fit.values_of(training)
    return {"gebv": new["gebv"]} | {
        columns[k]: mean
        + _corrected(
            training, validation, known[k][training.individual], new[k][validation.individual]
        )
        for k in new
    }


def _corrected(
    training: TrainingProblem, validation: TrainingProblem, known: Floats, new: Floats
) -> Floats:
    """Each individual's mean of `new`, less the fixed effects that least squares finds in `known`.

    The mean of a small group holds its members' breeding values too, so records and predictions
    must both lose it. A level that training lacks is estimated among the held-out.
    """
    fit = LeastSquares.of(training.fixed.matrix, known, training.weights)
    rest, unseen = new - fit.fitted(validation.fixed.matrix), validation.fixed.matrix[:, ~fit.seen]
    if unseen.nnz:
        rest -= unseen @ column_effects(unseen, rest, validation.weights)
    return validation.individual_means(rest)


def _samples(problem: TrainingProblem) -> Rows:
    """For each individual, the first that has the same genotypes."""
    rows = problem.rows[problem.first_records]
    genotyped, n = np.flatnonzero(rows >= 0), len(rows)
    records = problem.individual_means(problem.values)[genotyped]
    pairs = genotyped[duplicate_pairs(problem.genotypes, rows[genotyped], records)]
    links = sparse.csr_array((np.ones(len(pairs)), tuple(pairs.T)), (n, n))
    count, sample = connected_components(links, directed=False)
    if count < n:
        notes.info(
            f"{n - count:,} individuals have the genotypes of another. None trains a model that "
            "predicts its twin."
        )
    return np.unique(sample, return_index=True)[1][sample]
