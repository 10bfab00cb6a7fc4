"""From what a user passes to `fit` to the training problem: joined, checked and reported."""

import warnings
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.utils import column_or_1d

from gebvkit.data.centred import Floats
from gebvkit.data.design import Design, factor_labels
from gebvkit.data.genotypes import Genotypes, as_genotypes
from gebvkit.data.ids import as_ids, ids_of
from gebvkit.data.join import (
    Rows,
    columns_for,
    find_rows,
    positional_inputs,
    require_same_order,
    spelling_hint,
)
from gebvkit.data.missing_codes import suspected_code
from gebvkit.data.problem import TrainingProblem
from gebvkit.data.quality import QualityControl
from gebvkit.errors import GebvkitWarning, InputError, examples
from gebvkit.runtime import notes

PERMANENT_ENVIRONMENT = "permanent environment"


def training_problem(
    X: Any,
    y: Any,
    *,
    fixed: Any = None,
    random: Any = None,
    sample_weight: Any = None,
    groups: Any = None,
    permanent_environment: bool = False,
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
    records = _record_series(y)
    for given in positional_inputs(genotypes):
        require_same_order(given, records)
    if quality and X is not None:
        if ids_of(records) is None and quality.min_sample_call_rate:
            raise InputError("min_sample_call_rate needs records that are indexed by id.")
        genotypes = quality.passing_individuals(genotypes)
    offered, source = genotypes.samples, _named("the genotypes", genotypes.source)
    if relatives is not None and (ids_of(records) is not None or X is None):
        offered, source = (
            offered.astype(str).append(relatives.difference(offered)),
            "the known individuals",
        )
    found = find_rows(
        records.index, offered, _named("the records", getattr(y, "attrs", {}).get("source")), source
    )
    # Positional records take the ids of their genotypes, so that other columns can join by id.
    labels = records.index if ids_of(records) is not None else offered[found]
    ids = as_ids(labels)
    if ids is None:
        ids = pd.Index(labels.to_numpy() if labels.is_unique else np.arange(len(labels)))

    values = records.to_numpy()
    weights = _weights(labels, sample_weight, needed=~np.isnan(values) & (found >= 0))
    terms = _optional_columns(labels, fixed, "fixed")
    kept = np.flatnonzero(_usable_records(ids, values, weights, found, terms, offered))
    kept = kept[np.argsort(found[kept], kind="stable")]
    _refuse_missing_codes(records.iloc[kept], getattr(y, "attrs", {}).get("real", ()))
    factors = _optional_columns(labels, random, "random").iloc[kept]
    if permanent_environment:
        if ids[kept].is_unique:
            raise InputError("a permanent environment needs repeated records, and no id has two.")
        factors = factors.assign(**{PERMANENT_ENVIRONMENT: ids[kept]})
    if len(both := factors.columns.intersection(terms.columns)):
        raise InputError(f"{examples(both)} cannot be both fixed and random.")
    problem = TrainingProblem(
        genotypes=genotypes,
        quality=quality,
        row_for_row=np.array_equal(found, np.arange(len(genotypes))),
        reordered=bool((np.diff(kept) < 0).any()),
        trait=None if records.name is None else str(records.name),
        ids=ids[kept],
        rows=np.where(found[kept] < len(genotypes), found[kept], -1),
        values=values[kept],
        weights=weights[kept],
        fixed=Design.of(terms.iloc[kept], weights[kept]),
        random=Design.of(_as_factors(factors), weights[kept]),
        groups=None if groups is None else _one_column(labels, groups, "groups").to_numpy()[kept],
    )
    notes.info(
        f"{problem.trait or 'Trait'}: {len(kept):,} records on {len(problem.first_records):,} of "
        f"{len(offered):,} individuals; {np.isnan(values).sum():,} are missing."
    )
    _report_confounding(problem)
    return problem


def _as_factors(table: pd.DataFrame) -> pd.DataFrame:
    """A record whose level is unknown shares it with no other."""
    factors = pd.DataFrame({name: factor_labels(column) for name, column in table.items()})
    for name, column in factors.items():
        if unknown := int(column.isna().sum()):
            message = f'{unknown:,} records have no "{name}", and each gets a level of its own.'
            warnings.warn(message, GebvkitWarning, stacklevel=4)
            factors.loc[column.isna(), name] = [f"unknown {k + 1}" for k in range(unknown)]
    return factors.reindex(pd.RangeIndex(len(table)))


def _report_confounding(problem: TrainingProblem) -> None:
    columns = problem.fixed.columns
    if columns.empty:
        return
    estimable = problem.regression_without_markers().estimable[1:] - 1
    reference_level = columns["level"].notna() & ~columns["term"].duplicated(keep="last")
    dropped = columns[~reference_level & ~columns.index.isin(estimable)]
    if len(dropped):
        names = (dropped["term"] + " " + dropped["level"].fillna("")).str.strip()
        warnings.warn(
            f"{len(dropped):,} fixed effects are confounded with those before them, and are "
            f"dropped: {examples(names, 6)}. Breeding values do not depend on which are.",
            GebvkitWarning,
            stacklevel=4,
        )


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


def _refuse_missing_codes(records: pd.Series, real: list[float]) -> None:
    if suspect := suspected_code(records, real):
        code, advice = suspect
        raise InputError(
            f'"{records.index[records == code][0]}" has the record {code:g}, {advice}. Those are '
            "options of read_phenotypes and of numeric_column."
        )


def _optional_columns(labels: pd.Index, table: Any, name: str) -> pd.DataFrame:
    if table is None:
        return pd.DataFrame(index=pd.RangeIndex(len(labels)))
    return columns_for(labels, table, name)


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
    ids: pd.Index,
    values: Floats,
    weights: Floats,
    rows: Rows,
    terms: pd.DataFrame,
    offered: pd.Index,
) -> NDArray[np.bool_]:
    usable = ~np.isnan(values) & (weights != 0)
    if (ungenotyped := usable & (rows < 0)).any():
        absent = ids[ungenotyped].unique()
        message = f"{ungenotyped.sum():,} records match no known individual: {examples(absent)}."
        if hint := spelling_hint(absent, offered.astype(str).difference(ids)):
            raise InputError(f"{message}{hint} Spell them alike, or remove them.")
        notes.info(message)
    usable &= rows >= 0
    if (incomplete := usable & terms.isna().any(axis=1).to_numpy()).any():
        lacking = terms.columns[terms[incomplete].isna().any()]
        warnings.warn(
            f"{incomplete.sum():,} records are left out because they have no value for "
            f"{examples(lacking)}: {examples(ids[incomplete])}.",
            GebvkitWarning,
            stacklevel=4,
        )
    usable &= ~incomplete
    if (count := ids[usable].nunique()) < 2:
        raise InputError(
            f"training needs records on at least 2 known individuals, but n_samples={count}."
        )
    return usable
