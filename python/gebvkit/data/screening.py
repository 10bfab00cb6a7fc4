"""What in a set of records would mislead a fit. It is judged once, before any validation."""

import warnings
from typing import Any, Literal

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from gebvkit.data.centred import Floats
from gebvkit.data.design import Design
from gebvkit.data.genotypes import Genotypes
from gebvkit.data.join import Rows
from gebvkit.data.least_squares import residuals
from gebvkit.data.missing_codes import suspected_code
from gebvkit.data.outliers import wild_records
from gebvkit.data.problem import TrainingProblem
from gebvkit.data.quality import QualityControl, far_fewer_calls
from gebvkit.errors import GebvkitWarning, InputError, examples
from gebvkit.runtime import notes

Outliers = Literal["stop", "drop", "keep"]

_MOST_NAMED = 10
_MOST_LEFT_OUT = 0.25
"""If more individuals have few calls, the markers that all share may be the better choice."""
_FEWEST_TO_COMPARE, _LEAST_SHARE_TO_BIAS = 20, 0.02
_BEYOND_CHANCE = 4
"""In standard errors."""


def refuse_missing_codes(records: pd.Series, real: list[float]) -> None:
    if suspect := suspected_code(records, real):
        code, advice = suspect
        raise InputError(
            f'"{records.index[records == code][0]}" has the record {code:g}, {advice}. Those are '
            "options of read_phenotypes and of numeric_column."
        )


def outliers_to_drop(
    problem: TrainingProblem, outliers: Outliers, real: list[float], source: Any
) -> NDArray[np.bool_]:
    """`source` is the file that the records came from, if any."""
    if outliers not in ("stop", "drop", "keep"):
        raise InputError(f'outliers must be "stop", "drop" or "keep", not {outliers!r}.')
    if outliers == "keep":
        return np.zeros(len(problem), dtype=bool)
    wild = wild_records(problem.values, problem.weights, problem.fixed.matrix)
    wild &= ~np.isin(problem.values, real)
    if not wild.any():
        return wild
    others, count = problem.values[~wild], int(wild.sum())
    found = (
        f'"{problem.trait or "y"}" has {count:,} record{"s" * (count > 1)} far from all others '
        f"({others.min():g} to {others.max():g}): {_places(problem, wild, source)}"
    )
    if outliers == "stop":
        raise InputError(
            f"{found}. That would decide the fit. Correct what was mistyped, or stands for no "
            'record. To leave it out, pass outliers="drop" (--outliers drop); if it is real, '
            'outliers="keep" (--outliers keep).'
        )
    notes.info(f"{found}. Left out.")
    return wild


def _places(problem: TrainingProblem, wild: NDArray[np.bool_], source: Any) -> str:
    shown = sorted(np.flatnonzero(wild), key=problem.positions.__getitem__)[:_MOST_NAMED]
    named = []
    for id_, value in zip(problem.ids[shown], problem.values[shown], strict=True):
        lines = source.lines(problem.trait, id_, value) if hasattr(source, "lines") else []
        place = f" on line {' and '.join(map(str, lines))}" if lines else ""
        named.append(f'{value:g} for "{id_}"{place}')
    listed = ", ".join(dict.fromkeys(named)) + ", ..." * int(wild.sum() > _MOST_NAMED)
    return f"{listed} of {source}" if source else listed


def poorly_called(
    genotypes: Genotypes, rows: Rows, quality: QualityControl | None, by_relatives: bool
) -> NDArray[np.bool_]:
    """The rows of the genotypes to do without, given the `rows` that have records."""
    poor, quality = np.zeros(len(genotypes), dtype=bool), quality or QualityControl()
    used = np.arange(len(genotypes)) if by_relatives else np.unique(rows)
    if len(used) == 0:
        return poor
    if quality.min_sample_call_rate is not None:
        return ~quality.passing_individuals(genotypes)
    if quality.min_call_rate:
        genotypes = genotypes[:, quality.passing_markers(genotypes, used)]
    counts = genotypes.call_counts[used]
    if not (few := far_fewer_calls(counts)).any():
        return poor
    poor[used[few]] = True
    highest, lowest = counts[few].max(), counts[~few].min()
    found = (
        f"{few.sum():,} of {len(used):,} individuals have far fewer calls than the rest, at most "
        f"{highest / genotypes.shape[1]:.0%} of the markers: {examples(genotypes.samples[poor])}."
    )
    if few.mean() > _MOST_LEFT_OUT and not by_relatives:
        rate = f"{(highest + lowest) / 2 / genotypes.shape[1]:.2g}"
        shared = f"{1 - few.mean() / 2:.2f}"
        raise InputError(
            f"{found} Their missing calls would spoil the fit, so impute them first. Or leave "
            f"those individuals out, with quality=gk.QualityControl(min_sample_call_rate={rate}) "
            f"(--min-sample-call-rate {rate}). Or use only the markers that all share, with "
            f"min_call_rate={shared} (--min-call-rate {shared})."
        )
    warnings.warn(
        f"{found} Their genotypes are left out. Impute them to use them.",
        GebvkitWarning,
        stacklevel=4,
    )
    return poor


def report_confounding(problem: TrainingProblem) -> None:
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


def report_selective_genotyping(
    ids: pd.Index, values: Floats, terms: pd.DataFrame, used: NDArray[np.bool_]
) -> None:
    """Compares the individuals whose records are used with the others, after the fixed effects."""
    counts = ids[used].nunique(), ids[~used].nunique()
    if min(counts) < _FEWEST_TO_COMPARE or counts[1] < _LEAST_SHARE_TO_BIAS * sum(counts):
        return
    ones = np.ones(len(values))
    corrected = pd.Series(residuals(Design.of(terms, ones).matrix, values, ones))
    kept, lost = (corrected[part].groupby(ids[part]).mean() for part in (used, ~used))
    spread = pd.concat([kept, lost]).std()
    distances = [(part - part.median()).abs() for part in (kept, lost)]
    if _differ(kept, lost, least=0.2 * spread):
        difference = (kept.mean() - lost.mean()) / spread
        how = f"are {abs(difference):.1f} standard deviations "
        how += "lower" if difference > 0 else "higher"
    elif _differ(distances[0], distances[1], least=0.3 * spread):
        how = "vary " + ("less" if distances[0].mean() > distances[1].mean() else "more")
    else:
        return
    warnings.warn(
        f"the records of the {len(lost):,} individuals without genotypes differ from those that "
        f"are used: they {how}. Where the records decide who is genotyped, heritability and the "
        "spread of breeding values are biased. Use all records, with a pedigree: "
        "KernelBLUP(pedigree=...) (--method singlestep --pedigree FILE).",
        GebvkitWarning,
        stacklevel=4,
    )


def _differ(first: pd.Series, second: pd.Series, least: float) -> bool:
    chance = _BEYOND_CHANCE * np.hypot(first.sem(), second.sem())
    return bool(abs(first.mean() - second.mean()) > max(chance, least))
