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


def individual_terms(problem: TrainingProblem) -> list[str]:
    """The factors that have a level for each individual, and so tell of its records."""
    sizes = pd.concat([problem.fixed.sizes, problem.random.sizes])
    return list(sizes.index[sizes >= len(problem.first_records)])
