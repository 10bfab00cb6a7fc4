"""From what a user passes to `fit` to the training problem: joined, checked and reported."""

import warnings
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.utils import column_or_1d

from gebvkit.data.centred import Floats
from gebvkit.data.design import Design, factor_labels, is_covariate, one_spelling
from gebvkit.data.genotypes import Genotypes, as_genotypes
from gebvkit.data.ids import as_ids, ids_of
from gebvkit.data.join import Rows, columns_for, find_rows, require_chosen_order, spelling_hint
from gebvkit.data.problem import TrainingProblem
from gebvkit.data.quality import QualityControl
from gebvkit.data.repeats import report_repeats
from gebvkit.data.screening import (
    Outliers,
    outliers_to_drop,
    poorly_called,
    refuse_missing_codes,
    report_confounding,
    report_selective_genotyping,
)
from gebvkit.errors import GebvkitWarning, InputError, examples
from gebvkit.runtime import notes


def training_problem(
    X: Any,
    y: Any,
    *,
    fixed: Any = None,
    covariates: Any = None,
    random: Any = None,
    sample_weight: Any = None,
    groups: Any = None,
    permanent_environment: bool | None = None,
    outliers: Outliers = "stop",
    quality: QualityControl | None = None,
    relatives: pd.Index | None = None,
) -> TrainingProblem:
    """Joins everything by id, and drops the records that are missing or have weight 0.

    The records of `relatives` are kept even without genotypes, and `X` may then be None.
    """
    if X is None and relatives is None:
        raise InputError("X is None, and this model needs genotypes.")
    genotypes = Genotypes.of_ids(pd.Index([], dtype="str")) if X is None else as_genotypes(X)
    if X is not None and genotypes.shape[1] == 0:
        raise InputError("the genotypes have no markers.")
    records, attributes = _record_series(y), getattr(y, "attrs", {})
    require_chosen_order(genotypes, records)
    if isinstance(records.name, str) and records.name in genotypes.markers.index:
        raise InputError(
            f'the trait "{records.name}" is also one of the markers, and would predict itself. '
            'Drop that column, or add it to the option "not_calls".'
        )
    offered, source = genotypes.samples, _named("the genotypes", genotypes.source)
    by_relatives = relatives is not None and (ids_of(records) is not None or X is None)
    if relatives is not None and by_relatives:
        offered = offered.astype(str).append(relatives.difference(offered))
        source = "the known individuals"
    found = find_rows(
        records.index, offered, _named("the records", attributes.get("source")), source
    )
    # Positional records take the ids of their genotypes, so that other columns can join by id.
    labels = records.index if ids_of(records) is not None else offered[found]
    ids = as_ids(labels)
    if ids is None:
        ids = pd.Index(labels.to_numpy() if labels.is_unique else np.arange(len(labels)))

    values = records.to_numpy()
    weights = _weights(labels, sample_weight, needed=~np.isnan(values) & (found >= 0))
    terms = _fixed_terms(labels, fixed, covariates)
    recorded = ~np.isnan(values) & (weights != 0)
    usable = _usable_records(ids, recorded, found, terms, offered)
    if len(compared := np.flatnonzero(recorded & terms.notna().all(axis=1))) > usable.sum():
        report_selective_genotyping(
            ids[compared], values[compared], terms.iloc[compared], usable[compared]
        )
    rows = np.where(found < len(genotypes), found, -1)
    if (poor := poorly_called(genotypes, rows[usable], quality, by_relatives)).any():
        if by_relatives:  # their records stay, as those of the ungenotyped
            genotypes = genotypes[~poor]
            rows = np.append(np.where(poor, -1, np.cumsum(~poor) - 1), -1)[rows]
        usable &= ids.isin(relatives) | (rows >= 0) if by_relatives else ~poor[rows]
    if (count := ids[usable].nunique()) < 2:
        raise InputError(
            f"training needs records on at least 2 known individuals, but n_samples={count}."
        )
    kept = np.flatnonzero(usable)
    kept = kept[np.argsort(found[kept], kind="stable")]
    real = attributes.get("real", ())
    refuse_missing_codes(records.iloc[kept], real)
    factors = _as_factors(_optional_columns(labels, random, "random").iloc[kept])
    if permanent_environment and ids[kept].is_unique:
        raise InputError("a permanent environment needs repeated records, and no id has two.")
    if len(both := factors.columns.intersection(terms.columns)):
        raise InputError(f"{examples(both)} cannot be both fixed and random.")
    problem = TrainingProblem(
        genotypes=genotypes,
        quality=quality,
        row_for_row=np.array_equal(found, np.arange(len(genotypes))),
        reordered=bool((np.diff(kept) < 0).any()),
        trait=None if records.name is None else str(records.name),
        ids=ids[kept],
        rows=rows[kept],
        values=values[kept],
        weights=weights[kept],
        fixed=Design.of(terms.iloc[kept], weights[kept]),
        random=Design.of(factors, weights[kept]),
        groups=None if groups is None else _one_column(labels, groups, "groups").to_numpy()[kept],
        labels=labels,
        positions=kept,
        permanent_environment=permanent_environment,
    )
    if (wild := outliers_to_drop(problem, outliers, real, attributes.get("source"))).any():
        problem = problem[np.flatnonzero(~wild)].reweighted(problem.weights[~wild])
    notes.info(
        f"{problem.trait or 'Trait'}: {len(problem):,} records on {len(problem.first_records):,} "
        f"of {len(offered):,} individuals; {np.isnan(values).sum():,} are missing."
    )
    report_confounding(problem)
    report_repeats(problem)
    return problem


def _fixed_terms(labels: pd.Index, fixed: Any, covariates: Any) -> pd.DataFrame:
    """Numeric columns get a slope, and the others are factors."""
    terms = _optional_columns(labels, fixed, "fixed")
    for name, column in terms.items():
        known = column.dropna()
        # Two values give the same model either way, and values that all differ are no factor.
        if is_covariate(column) and (known % 1 == 0).all() and 2 < known.nunique() < len(known):
            raise InputError(
                f'the fixed effect "{name}" holds whole numbers ({known.min():g} to '
                f"{known.max():g}), which may name levels or be amounts. For levels, such as "
                f'herds, pass gk.factor_column(records, "{name}") or the column as text. For a '
                "slope, pass the column in covariates=."
            )
    slopes = covariate_columns(labels, covariates)
    if len(both := slopes.columns.intersection(terms.columns)):
        raise InputError(f"{examples(both)} cannot be in both fixed and covariates.")
    return pd.concat([terms, slopes], axis=1) if slopes.shape[1] else terms


def covariate_columns(labels: pd.Index, covariates: Any) -> pd.DataFrame:
    """Columns without names are called "covariate 0" and so on, apart from those of `fixed`."""
    table = _optional_columns(labels, covariates, "covariates")
    if table.columns.equals(pd.RangeIndex(table.shape[1]).astype(str)):
        table = table.add_prefix("covariate ")
    for name, column in table.items():
        if not pd.api.types.is_numeric_dtype(column):
            raise InputError(
                f'the covariate "{name}" holds {examples(column.dropna().unique())}, and not only '
                "numbers. If it is a factor, pass it in fixed=."
            )
    return table.astype(float)


def _as_factors(table: pd.DataFrame) -> pd.DataFrame:
    """A record whose level is unknown shares it with no other."""
    factors = pd.DataFrame({name: factor_labels(column) for name, column in table.items()})
    for name, column in factors.items():
        if unknown := int(column.isna().sum()):
            message = f'{unknown:,} records have no "{name}", and each gets a level of its own.'
            warnings.warn(message, GebvkitWarning, stacklevel=4)
            factors.loc[column.isna(), name] = [f"unknown {k + 1}" for k in range(unknown)]
    return factors.reindex(pd.RangeIndex(len(table)))


def _named(what: str, source: str | None) -> str:
    return f"{what} of {source}" if source else what


def _record_series(y: Any) -> pd.Series:
    if y is None:
        raise InputError("fitting requires y to be passed, but the target y is None.")
    if isinstance(y, pd.DataFrame) and y.shape[1] == 1:
        y = y.iloc[:, 0]
    records = y if isinstance(y, pd.Series) else pd.Series(column_or_1d(np.asarray(y), warn=True))
    numbers = pd.to_numeric(records, errors="coerce").astype(float)
    unusable = np.isinf(numbers) | (numbers.isna() & records.notna())
    if unusable.any():
        raise InputError(
            f"records must be finite numbers or NaN, but y holds {examples(records[unusable])} "
            f"for {examples(records.index[unusable])}."
        )
    return numbers


def _optional_columns(labels: pd.Index, table: Any, name: str) -> pd.DataFrame:
    if table is None:
        return pd.DataFrame(index=pd.RangeIndex(len(labels)))
    columns = columns_for(labels, table, name)
    return columns.assign(**{name: one_spelling(values) for name, values in columns.items()})


def _one_column(labels: pd.Index, column: Any, name: str) -> pd.Series:
    table = columns_for(labels, column, name)
    if table.shape[1] != 1:
        raise InputError(f"{name} must be one column, not {table.shape[1]}.")
    return table.iloc[:, 0]


def _weights(labels: pd.Index, given: Any, needed: NDArray[np.bool_]) -> Floats:
    if given is None:
        return np.ones(len(labels))
    column = _one_column(labels, given, "sample_weight")
    weights = pd.to_numeric(column, errors="coerce").to_numpy(float)
    wrong = needed & ~(np.isfinite(weights) & (weights >= 0))
    if wrong.any():
        raise InputError(
            f"weights must be finite and not negative, but {examples(labels[wrong])} have "
            f"{examples(column[wrong])}. Give weight 0 to leave a record out."
        )
    if needed.any() and not weights[needed].any():
        raise InputError("all weights are zero, so there is no record to train on.")
    return weights


def _usable_records(
    ids: pd.Index, recorded: NDArray[np.bool_], rows: Rows, terms: pd.DataFrame, offered: pd.Index
) -> NDArray[np.bool_]:
    if (ungenotyped := recorded & (rows < 0)).any():
        absent = ids[ungenotyped].unique()
        message = f"{ungenotyped.sum():,} records match no known individual: {examples(absent)}."
        if hint := spelling_hint(absent, offered.astype(str).difference(ids)):
            raise InputError(f"{message}{hint} Spell them alike, or remove them.")
        notes.info(message)
    usable = recorded & (rows >= 0)
    if (incomplete := usable & terms.isna().any(axis=1).to_numpy()).any():
        lacking = terms.columns[terms[incomplete].isna().any()]
        warnings.warn(
            f"{incomplete.sum():,} records are left out because they have no value for "
            f"{examples(lacking)}: {examples(ids[incomplete])}.",
            GebvkitWarning,
            stacklevel=4,
        )
    return usable & ~incomplete
