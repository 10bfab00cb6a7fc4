"""The simulation of Usai, Goddard and Hayes (2009), Genetics Research 91:427.

The paper's own population is not available, so one of the same design is simulated. `scale` shrinks
its generations and its marker panel.
"""

import time
from functools import lru_cache
from typing import Any

import numpy as np
import pandas as pd

import gebvkit.cv as cv
from gebvkit.evaluation.measures import correlation, slope
from gebvkit.models.bayes import BayesA
from gebvkit.models.lars import LassoLars, lars_path
from gebvkit.models.linear import LinearModel
from gebvkit.models.rrblup import RRBLUP
from gebvkit.simulate import Population, usai_population
from gebvkit.studies.grid import Outcome, Runner, grid
from gebvkit.studies.study import Chart, Study, beside_paper, tidy

_HERITABILITY = 0.3
_BFAM_FAMILIES = {0.05: 2, 0.1: 4, 0.2: 9}
METHODS = ["LASSO-LARS", "BayesA", "BLUP"]


@lru_cache(maxsize=1)
def _population(population: int, scale: float) -> Population:
    sizes = {"generation_size": round(1500 * scale), "markers_per_chromosome": round(1000 * scale)}
    return usai_population(**sizes, heritability=_HERITABILITY, random_state=population)


def _against_truth(predicted: Any, simulated: Population) -> dict[str, float]:
    truth = simulated.records.loc[simulated.records["phenotype"].isna(), "true_value"]
    return {"accuracy": correlation(predicted, truth), "slope": slope(predicted, truth)}


def _fitted(model: LinearModel, simulated: Population) -> dict[str, float]:
    start = time.perf_counter()
    model.fit(simulated.reference, simulated.records["phenotype"])
    seconds = time.perf_counter() - start
    return _against_truth(model.predict(simulated.candidates), simulated) | {"seconds": seconds}


def path_cell(seed: int, population: int, scale: float, steps: int) -> Outcome:
    simulated = _population(population, scale)
    path = lars_path(simulated.reference, simulated.records["phenotype"], max_steps=steps)
    coefs = path.coefs[:, 1:]
    predictions = (simulated.candidates.to_numpy() @ coefs).T
    table = pd.DataFrame([_against_truth(step, simulated) for step in predictions])
    return table.assign(step=table.index + 1, markers=np.diff(coefs.indptr))


def scheme_cell(
    seed: int, population: int, scale: float, scheme: str, share: float, replicates: int
) -> Outcome:
    simulated = _population(population, scale)
    records = simulated.records.dropna(subset="phenotype")
    last = {"eligible": records["generation"] == records["generation"].max(), "repeats": replicates}
    splitter: cv.Scheme = cv.RandomSplit(share, repeats=replicates)
    if scheme == "WFAM":
        splitter = cv.WithinFamily(records["sire"], share, **last)
    elif scheme == "BFAM":
        splitter = cv.AcrossFamilies(records["sire"], n_families=_BFAM_FAMILIES[share], **last)
    model = LassoLars(cv=splitter, random_state=seed)
    outcome = _fitted(model, simulated)
    names = ["mean size", "SD of sizes", "2.5% of sizes", "97.5% of sizes"]
    return outcome | dict(zip(names, model.subset_size_summary_, strict=True))


def method_cell(
    seed: int, population: int, scale: float, method: str, replicates: int, n_iter: int
) -> Outcome:
    """One row for each marker. BLUP takes the known heritability; BayesA estimates its scale."""
    simulated = _population(population, scale)
    model = {
        "LASSO-LARS": LassoLars(cv=cv.RandomSplit(0.5, repeats=replicates), random_state=seed),
        "BayesA": BayesA(df=4, n_iter=n_iter, burn_in=n_iter // 11, n_chains=1, random_state=seed),
        "BLUP": RRBLUP(_HERITABILITY),
    }[method]
    outcome = _fitted(model, simulated) | {"markers": np.count_nonzero(model.coef_)}
    return _along_genome(model.marker_effects()).assign(**outcome)


def _along_genome(effects: pd.DataFrame) -> pd.DataFrame:
    place = 100 * (effects["chromosome"].astype(int) - 1) + effects["position"] / 1e6
    return pd.DataFrame(
        {"cM": place.to_numpy(), "absolute effect": effects["effect"].abs().to_numpy()}
    )


def figure_1(run: Runner, *, scale: float = 1.0, steps: int = 600) -> pd.DataFrame:
    path = run(path_cell, grid(population=run.seed, scale=scale, steps=steps))
    best = path.loc[path["accuracy"].idxmax()]
    peak = {
        "best accuracy": best["accuracy"],
        "markers at best": best["markers"],
        "step at best": best["step"],
    }
    table = pd.concat(
        [
            tidy(path, ["step", "markers"], ["accuracy", "slope"]),
            pd.DataFrame(peak.items(), columns=["measure", "value"]),
        ],
        ignore_index=True,
    )
    return beside_paper(
        table,
        ["measure"],
        {("best accuracy",): 0.895, ("markers at best",): 169, ("step at best",): 199},
    )


def _schemes(run: Runner, measures: list[str], scale: float, replicates: int) -> pd.DataFrame:
    common = {"population": run.seed, "scale": scale, "replicates": replicates}
    cells = grid(share=list(_BFAM_FAMILIES), scheme=["RAN", "WFAM", "BFAM"], **common) + grid(
        share=0.5, scheme="RAN", **common
    )
    values = {
        ("RAN", 0.5, "mean size"): 156,
        ("BFAM", 0.05, "mean size"): 153,
        ("WFAM", 0.1, "mean size"): 220,
        ("RAN", 0.5, "accuracy"): 0.894,
        ("WFAM", 0.1, "accuracy"): 0.881,
    }
    return beside_paper(
        tidy(run(scheme_cell, cells), ["scheme", "share"], measures),
        ["scheme", "share", "measure"],
        values,
    )


def table_1(run: Runner, *, scale: float = 1.0, replicates: int = 1000) -> pd.DataFrame:
    return _schemes(run, ["mean size", "accuracy"], scale, replicates)


def table_2(run: Runner, *, scale: float = 1.0, replicates: int = 1000) -> pd.DataFrame:
    return _schemes(
        run, ["SD of sizes", "2.5% of sizes", "97.5% of sizes", "seconds"], scale, replicates
    )


def _methods(run: Runner, scale: float, replicates: int, n_iter: int) -> pd.DataFrame:
    return run(
        method_cell,
        grid(
            method=METHODS, population=run.seed, scale=scale, replicates=replicates, n_iter=n_iter
        ),
    )


def table_3(
    run: Runner, *, scale: float = 1.0, replicates: int = 1000, n_iter: int = 11_000
) -> pd.DataFrame:
    results = _methods(run, scale, replicates, n_iter).drop_duplicates("method")
    values = {
        ("LASSO-LARS", "accuracy"): 0.89,
        ("BayesA", "accuracy"): 0.84,
        ("BLUP", "accuracy"): 0.75,
        ("LASSO-LARS", "markers"): 156,
    }
    return beside_paper(
        tidy(results, ["method"], ["accuracy", "slope", "markers", "seconds"]),
        ["method", "measure"],
        values,
    )


def figure_2(
    run: Runner, *, scale: float = 1.0, replicates: int = 1000, n_iter: int = 11_000
) -> pd.DataFrame:
    truth = _along_genome(_population(run.seed, scale).qtl).assign(method="true QTL")
    return tidy(
        pd.concat([truth, _methods(run, scale, replicates, n_iter)]),
        ["method", "cM"],
        ["absolute effect"],
    )


_SMALL = {"scale": 0.15, "replicates": 4}
STUDIES = {
    "usai-figure-1": Study(
        "Accuracy along the LARS path",
        figure_1,
        Chart("lines", "step", measures=["accuracy", "slope"]),
        {"scale": 0.15, "steps": 100},
    ),
    "usai-figure-2": Study(
        "Estimated and true effects",
        figure_2,
        Chart("spikes", "cM", panels=["method"]),
        _SMALL | {"n_iter": 220},
    ),
    "usai-table-1": Study(
        "Subset size and accuracy by validation scheme",
        table_1,
        Chart("lines", "share", "scheme"),
        _SMALL,
    ),
    "usai-table-2": Study(
        "Spread of the subset sizes, and time", table_2, Chart("lines", "share", "scheme"), _SMALL
    ),
    "usai-table-3": Study(
        "LASSO-LARS, BayesA and BLUP", table_3, Chart("bars", "method"), _SMALL | {"n_iter": 220}
    ),
}
