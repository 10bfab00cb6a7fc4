"""The effects of covariates and factors: as a table, and applied to new records."""

import numpy as np
import pandas as pd

from gebvkit.data.design import Design, encode
from gebvkit.data.problem import Floats
from gebvkit.errors import InputError, examples


def effect_table(design: Design, effects: Floats) -> pd.DataFrame:
    return design.columns.assign(effect=effects)


def record_effects(terms: pd.DataFrame, table: pd.DataFrame) -> Floats:
    """What the given terms add to each row, as a deviation from their mean in training."""
    if unknown := [term for term in terms if term not in set(table["term"])]:
        raise InputError(f"the model was not fitted with {examples(unknown)}.")
    total = np.zeros(len(terms))
    for term, values in terms.items():
        own = table[table["term"] == term]
        matrix = encode(terms[[term]], own)
        unseen = values.isna().to_numpy()
        if own["level"].notna().all():
            unseen = matrix.sum(axis=1) == 0
            total -= own["mean"] @ own["effect"]
        if unseen.any():
            raise InputError(
                f'the model has no effect for {examples(values[unseen].unique())} in "{term}". '
                "Leave that column out to predict at its mean."
            )
        total += matrix @ own["effect"].to_numpy()
    return total
