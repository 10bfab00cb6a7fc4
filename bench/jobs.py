"""The jobs that are timed. Each runs gebvkit and its peers once, and checks that they agree."""

import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from peers import Peers
from sklearn.base import clone
from sklearn.model_selection import PredefinedSplit

import gebvkit as gk

_LASSO_OPTIONS = {"glmnet": {}, "adelie": {"bits": 32}}


@dataclass(frozen=True)
class Case:
    genotypes: gk.Genotypes
    records: pd.Series
    peers: Peers
    threads: int
    scratch: Path
    iterations: int


@dataclass(frozen=True)
class Timing:
    peer: str
    ours: float
    theirs: float
    agreement: str


def timed(call: Callable[..., Any], *arguments: Any, **options: Any) -> tuple[Any, float]:
    time.sleep(0.3)  # NumPy's threads spin for a while after the last check of agreement
    start = time.perf_counter()
    return call(*arguments, **options), time.perf_counter() - start


def label(result: dict[str, Any]) -> str:
    return f"{result['tool']} {result['version']}"


def relative_difference(ours: Any, theirs: Any) -> float:
    return float(np.linalg.norm(np.subtract(ours, theirs)) / np.linalg.norm(theirs))


def checked(agrees: bool, evidence: str) -> str:
    return evidence if agrees else f"DISAGREE: {evidence}"


def within(difference: float, limit: float, what: str) -> str:
    return checked(difference <= limit, f"{what} within {difference:.0e}")


def reml(case: Case) -> Iterator[Timing]:
    for tool in case.peers.among("janusx", "numpy", "gaston", "rrBLUP"):
        model = gk.RRBLUP(n_jobs=case.threads)
        _, seconds = timed(model.fit, case.genotypes, case.records)
        unused_copy = {"bits": 32} if tool == "janusx" else {}  # it reads the file itself
        peer = case.peers.run(tool, "reml", threads=case.threads, **unused_copy)
        difference = max(
            relative_difference(model.coef_, peer["effects"]),
            relative_difference(model.marker_variance_, peer["var_marker"]),
            relative_difference(model.residual_variance_, peer["var_e"]),
        )
        smaller_share = min(model.heritability_, 1 - model.heritability_)
        sampled = 3 * model.heritability_monte_carlo_error_ / smaller_share
        agreement = within(difference, 1e-2 + sampled, "effects and variances")
        yield Timing(label(peer), seconds, peer["seconds"], agreement)


def reml_cv(case: Case) -> Iterator[Timing]:
    peer = case.peers.run("numpy", "reml_cv", threads=case.threads)
    folds = np.array(peer["folds"])
    splits = [(np.flatnonzero(f != k), np.flatnonzero(f == k)) for f in folds for k in range(5)]
    genotypes, records = gk.align(case.genotypes, case.records)
    result, seconds = timed(
        gk.cross_validate, gk.RRBLUP(), genotypes, records, cv=splits, n_jobs=case.threads
    )
    ours, theirs = (
        v - records.mean() for v in (result.predictions["predicted"], peer["predicted"])
    )
    agreement = within(relative_difference(ours, theirs), 1e-2, "predictions")
    yield Timing(label(peer), seconds, peer["seconds"], agreement)


def lars_replicate(case: Case) -> Iterator[Timing]:
    """Our time is a whole fit over its replicates, so it includes validation and the refit.

    The peer only follows the path of one training half, for our mean number of steps, in the faster
    of two ways: one path on all threads, or one path on each thread.
    """
    scheme = gk.cv.RandomSplit(0.5, repeats=100, random_state=1)
    model = gk.LassoLars(cv=scheme, n_jobs=case.threads)
    _, seconds = timed(model.fit, case.genotypes, case.records)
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


def scaled(case: Case) -> tuple[np.ndarray, np.ndarray]:
    """The centred, imputed calls and their standard deviations, as the peers get them."""
    X = case.genotypes[case.records.index].to_numpy()
    X = np.nan_to_num(X - np.nanmean(X, axis=0))
    return X, X.std(axis=0)


def lasso_path(case: Case) -> Iterator[Timing]:
    X, scales = scaled(case)
    y = (case.records - case.records.mean()).to_numpy()
    for tool in case.peers.among(*_LASSO_OPTIONS):
        peer = case.peers.run(tool, "lasso_path", threads=case.threads, **_LASSO_OPTIONS[tool])
        path, seconds = timed(
            gk.enet_path, case.genotypes, case.records, alphas=peer["lambda"], n_jobs=case.threads
        )
        loss = np.mean((y[:, None] - X @ path.coefs) ** 2, axis=0) / 2
        excess = np.mean((loss + path.alphas * (scales @ abs(path.coefs))) / peer["objective"] - 1)
        agreement = checked(excess <= 0, f"our objective {excess:+.0e} on average")
        yield Timing(label(peer), seconds, peer["seconds"], agreement)


def penalty_by_cv(case: Case, l1_ratio: float) -> Iterator[Timing]:
    """The same folds and grid. The peers scale markers once, and so for the LASSO
    do we, through its penalty weights. Our elastic net scales them in each fold."""
    once = {"standardize": False, "penalty_weights": scaled(case)[1]} if l1_ratio == 1 else {}
    folds = pd.Series(np.arange(len(case.records)) % 5, case.records.index)
    split = PredefinedSplit(folds.reindex(case.genotypes.samples, fill_value=-1))
    for tool in case.peers.among(*_LASSO_OPTIONS):
        peer = case.peers.run(
            tool, "lasso_cv", alpha=l1_ratio, folds="", threads=case.threads, **_LASSO_OPTIONS[tool]
        )
        model = gk.ElasticNet(
            l1_ratio=l1_ratio, cv=split, alphas=peer["lambda"], n_jobs=case.threads, **once
        )
        _, seconds = timed(model.fit, case.genotypes, case.records)
        ours, theirs = model.cv_curve_["error"].argmin(), np.argmin(peer["cv_mse"])
        excess = peer["cv_mse"][ours] / peer["cv_mse"][theirs] - 1
        agreement = checked(excess < 2e-3, f"penalty {ours + 1} against {theirs + 1}")
        yield Timing(label(peer), seconds, peer["seconds"], agreement)


def gibbs(case: Case, bayes: type, task: str, pi: float | None) -> Iterator[Timing]:
    """One chain with the same fixed priors, twice on each side.

    The two runs give each side's Monte Carlo variance of the breeding values. Our time is scaled by
    the ratio of those, so it is the time to reach the peer's Monte Carlo error.
    """
    X, scales = scaled(case)
    half = case.records.var() / 2
    scale = half / (1 - (0.5 if pi is None else pi)) / np.sum(scales**2)
    model = bayes(
        pi=pi, scale=scale, residual_df=5, residual_scale=half, n_chains=1, n_jobs=case.threads
    )
    model.set_params(n_iter=case.iterations, burn_in=case.iterations // 4)
    common = {"s2": scale, "s2e": half, "iters": model.n_iter, "burnin": model.burn_in, "thin": 1}
    for tool in case.peers.among("janusx", "BGLR"):
        runs = [
            case.peers.run(tool, task, seed=seed, threads=case.threads, **common) for seed in (1, 2)
        ]
        fits = [
            timed(clone(model).set_params(random_state=seed).fit, case.genotypes, case.records)
            for seed in (1, 2)
        ]
        ours, theirs = (
            [X @ fit.coef_ for fit, _ in fits],
            [np.array(run.get("fitted") or X @ run["effects"]) for run in runs],
        )
        variance_ratio = np.var(np.subtract(*ours)) / np.var(np.subtract(*theirs))
        correlation = np.corrcoef(sum(ours), sum(theirs))[0, 1]
        yield Timing(
            label(runs[0]),
            np.mean([seconds for _, seconds in fits]) * variance_ratio,
            np.mean([run["seconds"] for run in runs]),
            checked(correlation > 0.99, f"r = {correlation:.4f}, variance x{variance_ratio:.2f}"),
        )


JOBS = {
    "lars": lars_replicate,
    "lasso-path": lasso_path,
    "lasso-cv": partial(penalty_by_cv, l1_ratio=1.0),
    "enet-cv": partial(penalty_by_cv, l1_ratio=0.5),
    "bayesb": partial(gibbs, bayes=gk.BayesB, task="bayesb", pi=0.95),
    "bayesa": partial(gibbs, bayes=gk.BayesA, task="bayesa", pi=0.0),
    "bayescpi": partial(gibbs, bayes=gk.BayesC, task="bayescpi", pi=None),
    "reml": reml,
    "reml-cv": reml_cv,
}
