"""Every model on the same folds, with all tuning inside the fold."""

import time
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import reduce
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.utils.validation import has_fit_parameter

from gebvkit.cv import KFold, Scheme
from gebvkit.cv.splitter import as_splitter
from gebvkit.data.centred import Floats
from gebvkit.data.ids import ids_of
from gebvkit.data.join import Rows, columns_for
from gebvkit.data.problem import TrainingProblem
from gebvkit.data.quality import QualityControl
from gebvkit.data.records import training_problem
from gebvkit.errors import InputError, examples
from gebvkit.evaluation.result import CrossValidation
from gebvkit.models.base import Model
from gebvkit.models.diagnostics import without_diagnostics
from gebvkit.runtime import job, notes, parallel_map


@dataclass(frozen=True)
class Fold:
    repeat: int
    number: int
    training: Rows
    validation: Rows


def cross_validate(
    models: Mapping[str, Any] | Any,
    X: Any,
    y: Any,
    *,
    cv: Any = None,
    fixed: Any = None,
    random: Any = None,
    sample_weight: Any = None,
    groups: Any = None,
    permanent_environment: bool = False,
    quality: QualityControl | None = None,
    true_values: Any = None,
    random_state: Any = None,
    n_jobs: int | None = None,
) -> CrossValidation:
    """Fits each model on the training part of each split, and predicts the validation part.

    An individual's records stay together. Predictions are scored against the mean of its records,
    corrected with the least-squares fixed effects of the training part. Each model trains on all
    the records that it can use, and those individuals are scored whom every model can predict.

    Args:
        models: one regressor, or several by name. Any scikit-learn regressor is welcome: it gets
            dense genotypes with the training mean for missing calls, and corrected records.
        X, y, fixed, random, sample_weight, groups, permanent_environment, quality: as for `fit`.
        cv: a scheme, a scikit-learn splitter or a number of folds. None: 5 folds.
        true_values: true breeding values, where a simulation knows them, for the accuracy.
        random_state: seeds `cv`, unless that has a seed of its own.
        n_jobs: threads; all by default.
    """
    listed = models if isinstance(models, list | tuple) else [models]
    named = dict(models) if isinstance(models, Mapping) else {type(m).__name__: m for m in listed}
    if len(named) < len(listed):
        raise InputError("give models of one kind by name, in a dict.")
    if not named:
        raise InputError("give at least one model.")
    relatives = [
        model.relatives() if isinstance(model, Model) else None for model in named.values()
    ]
    known = [ids for ids in relatives if ids is not None]
    problem = training_problem(
        X,
        y,
        fixed=fixed,
        random=random,
        sample_weight=sample_weight,
        groups=groups,
        permanent_environment=permanent_environment,
        quality=quality,
        relatives=reduce(pd.Index.union, known) if known else None,
    ).sharing_work()
    scored = np.all([problem.known_to(ids) for ids in relatives], axis=0)
    truth = None if true_values is None else _true_values(problem, true_values)
    splitter = as_splitter(KFold() if cv is None else cv, random_state)
    folds = [
        replace(fold, validation=held_out)
        for fold in _folds(problem, splitter)
        if len(held_out := fold.validation[scored[fold.validation]])
    ]
    if not folds:
        raise InputError("no individual that is held out can be predicted by all of the models.")
    if unscored := problem.ids[~scored].nunique():
        notes.info(
            f"Not scored, because not every model can predict them: {unscored:,} individuals."
        )
    runs = parallel_map(_FoldRunner(problem, named), folds, n_jobs, "Cross-validation")

    predictions = pd.concat([table for table, _ in runs], ignore_index=True)
    individuals = problem.individuals.index
    individual = individuals.get_indexer(predictions["id"])
    if truth is not None:
        predictions["true_value"] = truth[individual]
    seconds = pd.DataFrame([seconds for _, seconds in runs]).sum()
    units = _resampling_units(problem, splitter)
    splits = f"{len(folds):,} split{'s' * (len(folds) > 1)}"
    scheme = f"{type(splitter).__name__}, {splits}, {len(set(individual)):,} individuals scored"
    return CrossValidation(predictions, seconds, pd.Series(units, individuals), scheme)


@dataclass(frozen=True)
class _FoldRunner:
    problem: TrainingProblem
    models: dict[str, Any]

    def __call__(self, fold: Fold) -> tuple[pd.DataFrame, dict[str, float]]:
        training, validation = self.problem[fold.training], self.problem[fold.validation]
        observed = validation.individual_means(training.corrected(validation))
        shared = {"repeat": fold.repeat, "fold": fold.number, "id": validation.individuals.index}
        tables, seconds = [], {}
        for name, model in self.models.items():
            start = time.perf_counter()
            predicted = _fit_and_predict(clone(model), training, validation)
            seconds[name] = time.perf_counter() - start
            table = {"model": name, **shared, "observed": observed, "predicted": predicted}
            tables.append(pd.DataFrame(table | {"training_mean": training.mean}))
        return pd.concat(tables), seconds


def _fit_and_predict(model: Any, training: TrainingProblem, validation: TrainingProblem) -> Floats:
    if isinstance(model, Model):
        with without_diagnostics():
            return model.fit_problem(training).predict_problem(validation)
    training = training[np.flatnonzero(training.known_to(None))].controlled()
    candidates = training.genotypes[validation.rows[validation.first_records]]
    reference = training.genotypes[training.rows]
    with job():
        means, _, _ = reference.calls.moments(training.weights)
    dense = (part.to_numpy() for part in (reference, candidates))
    known, new = (np.where(np.isnan(values), means, values) for values in dense)
    weighted = {"sample_weight": training.weights} if np.any(training.weights != 1) else {}
    if weighted and not has_fit_parameter(model, "sample_weight"):
        raise InputError(f"{type(model).__name__} does not take sample_weight.")
    model.fit(known, training.corrected(training), **weighted)
    return np.ravel(model.predict(new))


def _folds(problem: TrainingProblem, splitter: Any) -> list[Fold]:
    """A splitter that is not a scheme starts a new repeat when it holds someone out again."""
    known = isinstance(splitter, Scheme)
    per_repeat = splitter.folds_per_repeat(problem.individuals) if known else None
    folds, repeat, number = [], 0, 0
    held_out = np.zeros(len(problem), dtype=bool)
    for training, validation in problem.splits(splitter):
        if number == per_repeat or held_out[validation].any():
            repeat, number = repeat + 1, 0
            held_out[:] = False
        folds.append(Fold(repeat, number, training, validation))
        held_out[validation] = True
        number += 1
    return folds


def _resampling_units(problem: TrainingProblem, splitter: Any) -> Rows:
    if problem.groups is not None:
        return pd.factorize(problem.groups[problem.first_records], use_na_sentinel=False)[0]
    scheme = splitter if isinstance(splitter, Scheme) else KFold()
    return scheme.resampling_units(problem.individuals)


def _true_values(problem: TrainingProblem, given: Any) -> Floats:
    if isinstance(given, pd.Series):
        given = given[~given.index.duplicated()]
    by_id = ids_of(given) is not None and ids_of(problem.individuals) is not None
    labels = problem.individuals.index if by_id else problem.genotypes.samples
    truth = columns_for(labels, given, "true_values").iloc[:, 0].to_numpy(float)
    truth = truth if by_id else truth[problem.rows[problem.first_records]]
    if np.isnan(truth).any():
        lacking = problem.individuals.index[np.isnan(truth)]
        raise InputError(f"true_values has no value for {examples(lacking)}.")
    return truth
