"""What numbers mean as calls, in a file or an array."""

from collections.abc import Set
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from gebvkit.data.headings import common_stems, stem
from gebvkit.data.ids import as_ids
from gebvkit.errors import InputError, examples

LARGEST_DOSE = 12
_CODES_ABOVE = (5, 9, 99)


def missing_codes(seen: Set[float], ploidy: int | None) -> set[float]:
    """-9 and below; 5, 9 and 99 beyond a gap that real doses would fill; and -1 beside 2."""
    codes = {value for value in seen if value <= -9 and value % 1 == 0}
    for code in seen & set(_CODES_ABOVE):
        if code > (ploidy or 0) and not any(code - 2 <= v < code + 2 for v in seen - {code}):
            codes.add(code)
    doses = seen - codes
    if -1 in doses and max(doses) > 1.5 and not any(v < -0.25 for v in doses - {-1}):
        codes.add(-1)
    return codes


def refuse_other_than_doses(
    values: NDArray[Any], samples: pd.Index, markers: pd.Index, ploidy: int | None
) -> None:
    """An array may hold any predictors. This stops at what only a slip would put among calls."""
    ids, names = as_ids(samples), as_ids(markers)
    if ids is not None and names is not None and len(ids) > 2 and ids.equals(names):
        raise InputError(
            "the rows and columns have the same ids, so these are relationships and not genotypes. "
            "Use gk.KernelBLUP(table).fit(None, y)."
        )
    if values.size == 0:
        return
    low, high = np.fmin.reduce(values, axis=0), np.fmax.reduce(values, axis=0)
    if names is not None:
        beyond = high > 2 * np.ceil(np.median(np.nan_to_num(high)) / 2) + 0.5
        stems = common_stems(names[~beyond])
        odd = [name for name in names[beyond] if stems and stem(name) not in stems]
        if (
            odd
            and 10 * beyond.sum() <= len(names)
            and not np.isin(high[beyond], _CODES_ABOVE).all()
        ):
            raise InputError(
                f"the columns {examples(odd)} hold larger numbers than the markers do, and are "
                "named otherwise. Drop what is not calls."
            )
    if not np.isin(high, _CODES_ABOVE).any() and not (low[low < 0] % 1 == 0).any():
        return
    seen = set(pd.unique(np.round(2 * values.ravel("K").astype(np.float32)) / 2).tolist())
    seen = {value for value in seen if not np.isnan(value)}
    codes = missing_codes(seen, ploidy)
    if codes and all(0 <= value <= LARGEST_DOSE for value in seen - codes) and len(codes) <= 2:
        raise InputError(
            f"the genotypes are doses and {min(codes):g}, which looks like a code for missing "
            "calls. Write those as NaN."
        )
