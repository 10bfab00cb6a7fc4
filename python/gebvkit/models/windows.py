"""Shares of the genetic variance by genomic window (Fernando et al. 2017)."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from gebvkit.data.centred import CentredCalls
from gebvkit.errors import InputError
from gebvkit.parameters import checked_count, checked_number


def window_variances(
    markers: pd.DataFrame, calls: CentredCalls, draws: NDArray[Any], size: int, threshold: float
) -> pd.DataFrame:
    """`draws` is markers x draws. Markers without a position count only towards the total."""
    checked_number(threshold, "threshold", "[0, 1)")
    placed = markers.reset_index(drop=True).query("position > 0")
    if placed.empty:
        raise InputError("windows need the markers' positions, and these genotypes have none.")
    start = (placed["position"] - 1) // checked_count(size, "size") * size + 1
    total = calls.times(draws).var(axis=0)
    rows = []
    for (chromosome, first), window in placed.groupby(
        ["chromosome", start], sort=False, dropna=False
    ):
        members = window.index.to_numpy()
        variance = calls.markers(members).times(draws[members]).var(axis=0)
        share = variance / np.where(total > 0, total, 1)
        rows.append(
            (
                chromosome,
                first,
                first + size - 1,
                len(members),
                share.mean(),
                np.mean(share > threshold),
            )
        )
    columns = ["chromosome", "start", "end", "n_markers", "variance_share", "probability"]
    return pd.DataFrame(rows, columns=columns)
