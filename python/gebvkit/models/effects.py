"""The effects of covariates and factors: as a table, and applied to new records."""

import numpy as np
import pandas as pd

from gebvkit.data.centred import Floats
from gebvkit.data.design import Design, encode
from gebvkit.data.problem import TrainingProblem
from gebvkit.errors import InputError, examples


def effect_table(design: Design, effects: Floats) -> pd.DataFrame:
    return design.columns.assign(effect=effects)


def record_effects(terms: pd.DataFrame, table: pd.DataFrame, random: bool) -> Floats:
    """What the given terms add to each row, as a deviation from their mean in training.

    A new level of a random factor has effect 0. One of a fixed factor is an error.
    """
    if unknown := [term for term in terms if term not in set(table["term"])]:
        raise InputError(f"the model holds no such effects for {examples(unknown)}.")
    total = np.zeros(len(terms))
    for term, values in terms.items():
        own = table[table["term"] == term]
        matrix = encode(terms[[term]], own)
        unseen = values.isna().to_numpy()
        if own["level"].notna().all():
            unseen = matrix.sum(axis=1) == 0
            total -= own["mean"] @ own["effect"]
        if unseen.any() and not random:
            raise InputError(
                f'the model has no effect for {examples(values[unseen].unique())} in "{term}". '
                "Leave that column out to predict at its mean."
            )
        total += matrix @ own["effect"].to_numpy()
    return total


def without_individuals(
    table: pd.DataFrame, design: Design, problem: TrainingProblem
) -> pd.DataFrame:
    """The levels that hold one individual tell of its records, so each factor's become one."""
    if table.empty:
        return table
    entries, n = design.matrix.tocoo(), len(problem.first_records)
    held = np.unique(entries.col.astype(np.int64) * n + problem.individual[entries.row]) // n
    personal = table["level"].notna() & (np.bincount(held, minlength=len(table)) <= 1)
    if not personal.any():
        return table
    sums = table[personal].eval("effect = effect * mean").groupby("term")[["mean", "effect"]].sum()
    pooled = (
        sums.eval("effect = effect / mean").reset_index().assign(level="(levels of one individual)")
    )
    return pd.concat([table[~personal], pooled], ignore_index=True)
