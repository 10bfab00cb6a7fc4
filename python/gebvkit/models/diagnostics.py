"""Whether Markov chains have run long enough (Vehtari et al. 2021)."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from math import ceil

import numpy as np
import pandas as pd

from gebvkit.data.centred import Floats
from gebvkit.errors import ShortChainWarning

_LARGEST_R_HAT = 1.05
_SMALLEST_ESS = 100


_wanted = ContextVar("diagnostics", default=True)


@contextmanager
def without_diagnostics() -> Iterator[None]:
    """For fits whose predictions are themselves validated, and whose parameters nobody reads."""
    token = _wanted.set(False)
    try:
        yield
    finally:
        _wanted.reset(token)


def diagnose(traces: dict[str, Floats]) -> pd.DataFrame:
    """Each trace is chains x iterations. A parameter that is held fixed has no R-hat or size."""
    rows = {}
    for name, trace in traces.items():
        r_hat = ess = np.nan
        if np.ptp(trace) > 0 and _wanted.get():
            from arviz_stats.base import array_stats

            half = trace.shape[1] // 2
            chains = trace if len(trace) > 1 else trace[0, : 2 * half].reshape(2, half)
            with np.errstate(divide="ignore", invalid="ignore"):
                r_hat, ess = float(array_stats.rhat(chains)), float(array_stats.ess(trace))
        rows[name] = [trace.mean(), trace.std(), *np.quantile(trace, [0.025, 0.975]), r_hat, ess]
    columns = ["mean", "sd", "lower", "upper", "r_hat", "ess"]
    return pd.DataFrame.from_dict(rows, orient="index", columns=columns).rename_axis("parameter")


def warn_if_short(diagnostics: pd.DataFrame, method: str, n_iter: int) -> None:
    short = diagnostics[
        (diagnostics["r_hat"] > _LARGEST_R_HAT) | (diagnostics["ess"] < _SMALLEST_ESS)
    ]
    if short.empty:
        return
    # The effective size of a short chain is itself uncertain, hence the margin.
    factor = max(2, 1.5 * _SMALLEST_ESS / short["ess"].min())
    listed = ", ".join(
        f"{p.Index} (R-hat {p.r_hat:.2f}, effective size {p.ess:.0f})" for p in short.itertuples()
    )
    warnings.warn(
        f"the chains of {method} are too short for {listed}. "
        f"Try n_iter={ceil(n_iter * factor / 1000) * 1000}.",
        ShortChainWarning,
        stacklevel=5,
    )
