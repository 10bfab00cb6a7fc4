"""Every model on the same folds, with all tuning inside the fold."""

from collections.abc import Mapping
from functools import reduce
from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd

from gebvkit.cv import KFold, Scheme
from gebvkit.cv.splitter import as_splitter, record_splits
from gebvkit.cv.units import Units
from gebvkit.data.centred import Floats
from gebvkit.data.ids import ids_of
from gebvkit.data.join import Rows, columns_for
from gebvkit.data.problem import TrainingProblem
from gebvkit.data.records import training_problem
from gebvkit.errors import InputError, examples
from gebvkit.evaluation.result import CrossValidation
from gebvkit.evaluation.uncertainty import Overlap
from gebvkit.models.base import Model
from gebvkit.models.comparison import Comparer, Comparison
from gebvkit.models.hold_out import hold_out

_ENOUGH_FOR_ONE_REPEAT, _MOST_REPEATS = 1000, 30


def cross_validate(
    models: Mapping[str, Any] | Any,
    X: Any,
    y: Any,
    *,
    cv: Any = None,
    families: Any = None,
    true_values: Any = None,
    random_state: Any = None,
    n_jobs: int | None = None,
    **arguments: Any,
) -> CrossValidation:
    """Fits each model on the training part of each split, and predicts the validation part.

    Breeding values are scored against the mean of an individual's held-out records. The records
    lose their random effects, and both lose the fixed effects. Each model trains on all the records
    that it can use, and those individuals are scored whom every model can predict.

    Args:
        models: one regressor, or several by name. Any scikit-learn regressor is welcome: it gets
            dense genotypes with the training mean for missing calls, and corrected records.
        X, y, arguments: as for `fit`, such as `fixed=` and `random=`.
        cv: a scheme, a scikit-learn splitter or a number of folds; 5 by default. A number of folds
            is repeated up to 30 times, the more the fewer the individuals.
        families: labels for the ability within families; by default those of the scheme.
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
    relatives = (model.relatives() for model in named.values() if isinstance(model, Model))
    known = [ids for ids in relatives if ids is not None]
    everyone = reduce(pd.Index.union, known) if known else None
    problem = training_problem(X, y, relatives=everyone, **arguments).sharing_work()
    individuals = problem.individuals.index
    if cv is None or isinstance(cv, Integral):
        cv = KFold(5 if cv is None else int(cv), repeats=_enough_repeats(len(individuals)))
    splitter, facts = as_splitter(cv, random_state), pd.DataFrame(index=individuals)
    if true_values is not None:
        facts["true_value"] = _true_values(problem, true_values)
    if (families := getattr(cv, "families", None) if families is None else families) is not None:
        units = Units(problem.individuals)
        facts["family"] = units.labels(families, "families", needed=False).array[units.of_row]

    comparer = Comparer(named, problem, record_splits(problem, splitter))
    if not (splits := comparer.splits):
        raise InputError(
            "no fold has individuals to train on and to score that all models can use."
        )
    folds = hold_out(comparer.models, problem, splits, comparer, n_jobs, "Cross-validation")

    recurring = any(fold.tested.any() for fold in folds)
    tables = [_table(fold, name, recurring) for fold in folds for name in named]
    predictions = pd.concat(tables, ignore_index=True).join(facts, on="id")
    scheme = (
        f"{type(splitter).__name__}, {len(splits):,} split{'s' * (len(splits) > 1)}, "
        f"{predictions['id'].nunique():,} individuals scored"
    )
    return CrossValidation(
        predictions,
        pd.DataFrame([fold.seconds for fold in folds]).sum(),
        pd.Series(_resampling_units(problem, splitter)[comparer.samples], individuals),
        Overlap.of(splits, problem.individual),
        scheme,
    )


def _enough_repeats(n_individuals: int) -> int:
    """The draw of the folds then moves an ability by about 0.01 or less, at a constant cost."""
    return int(np.clip(round((_ENOUGH_FOR_ONE_REPEAT / n_individuals) ** 2), 1, _MOST_REPEATS))


def _table(fold: Comparison, model: str, recurring: bool) -> pd.DataFrame:
    place = {"model": model, "repeat": fold.split.repeat, "fold": fold.split.fold, "id": fold.ids}
    values = {"observed": fold.observed, **fold.predictions[model]}
    tested = {"tested": fold.tested} if recurring else {}
    return pd.DataFrame(place | values | {"training_mean": fold.training_mean} | tested)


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
