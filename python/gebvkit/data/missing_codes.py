"""Numbers such as -999 that people write for a missing record."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

_USUAL_CODES = (-9, -99, -99.9, -999, -999.9, -9999, -99999, 99, 999, 999.9, 9999, 99999)


def suspected_code(numbers: pd.Series, real: Iterable[float] = ()) -> tuple[float, str] | None:
    """A usual code that is the only negative value or lies 3 standard deviations beyond the rest,
    with the end of a message about it."""
    values = numbers.to_numpy(float)
    coded = np.isin(values, _USUAL_CODES)
    others = values[~coded & ~np.isnan(values)]
    for code in np.setdiff1d(values[coded], list(real)) if len(others) else ():
        low, high = others.min(), others.max()
        if code < 0 <= low or (
            len(others) > 1 and max(low - code, code - high) > 3 * others.std(ddof=1)
        ):
            return code, (
                f"far from its other values ({low:g} to {high:g}). If {code:g} means no record, "
                'add it to the option "missing"; if it was measured, add it to the option "real"'
            )
    return None
