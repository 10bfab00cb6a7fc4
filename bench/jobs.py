"""The jobs that are timed. Each runs gebvkit and its peers once, and checks that they agree."""

import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from peers import Peers

import gebvkit as gk


@dataclass(frozen=True)
class Case:
    genotypes: gk.Genotypes
    records: pd.Series
    peers: Peers
    threads: int
    scratch: Path


@dataclass(frozen=True)
class Timing:
    peer: str
    ours: float
    theirs: float
    agreement: str


def timed(call: Callable[[], Any]) -> tuple[Any, float]:
    start = time.perf_counter()
    return call(), time.perf_counter() - start


def label(result: dict[str, Any]) -> str:
    return f"{result['tool']} {result['version']}"


def relative_difference(ours: Any, theirs: Any) -> float:
    return float(np.linalg.norm(np.subtract(ours, theirs)) / np.linalg.norm(theirs))


def within(difference: float, limit: float, what: str) -> str:
    return f"{'' if difference <= limit else 'DISAGREE: '}{what} within {difference:.0e}"


def reml(case: Case) -> Iterator[Timing]:
    for tool in ("janusx", "numpy", "gaston", "rrBLUP"):
        model = gk.RRBLUP(n_jobs=case.threads)
        _, seconds = timed(lambda model=model: model.fit(case.genotypes, case.records))
        peer = case.peers.run(tool, "reml", threads=case.threads)
        difference = max(
            relative_difference(model.coef_, peer["effects"]),
            relative_difference(model.marker_variance_, peer["var_marker"]),
            relative_difference(model.residual_variance_, peer["var_e"]),
        )
        agreement = within(difference, 1e-2, "effects and variances")
        yield Timing(label(peer), seconds, peer["seconds"], agreement)


def lars_replicate(case: Case) -> Iterator[Timing]:
    """Our time is a whole fit over its replicates, so it includes validation and the refit.

    The peer only follows the path of one training half, for our mean number of steps, in the faster
    of two ways: one path on all threads, or one path on each thread.
    """
    scheme = gk.cv.RandomSplit(0.5, repeats=100, random_state=1)
    model = gk.LassoLars(cv=scheme, n_jobs=case.threads)
    _, seconds = timed(lambda: model.fit(case.genotypes, case.records))
    steps = round(model.validation_curves_.groupby("replicate")["step"].max().mean())

    half = case.records.iloc[next(scheme.split(case.records))[0]]
    half.to_csv(case.scratch / "half.csv")
    peers = replace(case.peers, phenotypes=case.scratch / "half.csv")
    together = peers.run("sklearn", "lars", steps=steps, threads=case.threads)
    with ThreadPoolExecutor(case.threads) as pool:
        apart = pool.map(
            lambda _: peers.run("sklearn", "lars", steps=steps, threads=1), range(case.threads)
        )
        each = 1 / sum(1 / run["seconds"] for run in apart)

    # Ties may be broken otherwise, so the fitted values are compared, at the peer's last penalty.
    path = gk.lars_path(case.genotypes, half, max_steps=2 * steps)
    knot = np.argmin(np.abs(path.alphas - together["lambda"][-1]))
    effects = np.column_stack([path.coefs[:, [knot]].toarray(), together["effects"]])
    used = effects.any(axis=1)
    X = case.genotypes[half.index, used].to_numpy()
    fitted = np.nan_to_num(X - np.nanmean(X, axis=0)) @ effects[used]
    agreement = within(relative_difference(*fitted.T), 1e-2, f"{steps} steps; fitted values")
    yield Timing(
        label(together), seconds / scheme.repeats, min(together["seconds"], each), agreement
    )


JOBS = {"lars": lars_replicate, "reml": reml}
