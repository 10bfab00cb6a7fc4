"""Times what a user calls, on simulated inputs of several kinds, and prints a table of seconds.

python bench/calls.py
"""

import signal
import subprocess
import sys
import tempfile
import time
import warnings
from pathlib import Path

import numpy as np
import pandas as pd

import gebvkit as gk

# Individuals, markers, and what is done to the calls.
KINDS = {
    "small": (200, 1000),
    "wide": (300, 50_000),
    "tall": (6000, 1000),
    "inbred": (1000, 5000),
    "30% missing": (1000, 5000),
    "weighted": (1000, 5000),
    "covariates": (1000, 5000),
    "dosages": (1000, 5000),
}
MODELS = {
    "RRBLUP": gk.RRBLUP(),
    "LassoLars": gk.LassoLars(),
    "Lasso": gk.Lasso(),
    "ElasticNet": gk.ElasticNet(),
    "BayesA, 500 iterations": gk.BayesA(n_iter=500),
    "BayesB, 500 iterations": gk.BayesB(n_iter=500),
}


def seconds(call, *arguments, **options) -> float:
    start = time.perf_counter()
    call(*arguments, **options)
    return time.perf_counter() - start


def command(*arguments: object) -> None:
    line = [sys.executable, "-m", "gebvkit", *map(str, arguments)]
    subprocess.run(line, check=True, capture_output=True)


def simulated(kind: str) -> tuple[gk.Genotypes, pd.Series, dict]:
    """Each haplotype keeps its allele from one marker to the next with a chance of 0.9."""
    (n, p), rng = KINDS[kind], np.random.default_rng(1)
    alleles = np.cumsum(rng.random((2, n, p), np.float32) < 0.1, axis=2, dtype=np.uint8) % 2
    X = (2 * alleles[0] if kind == "inbred" else alleles.sum(axis=0)).astype(np.float32)
    if kind == "dosages":
        X = np.clip(X + rng.normal(0, 0.1, X.shape).astype(np.float32), 0, 2)
    ids = [f"line{i}" for i in range(n)]
    y = gk.simulate.trait(gk.Genotypes.from_array(X, ids), 50, 0.5, random_state=rng).phenotype
    if kind == "30% missing":
        X[rng.random(X.shape) < 0.3] = np.nan
    table = pd.DataFrame({"trial": rng.integers(20, size=n).astype(str), "age": rng.random(n)}, ids)
    options = {"weighted": {"sample_weight": 1 + table["age"]}, "covariates": {"fixed": table}}
    return gk.Genotypes.from_array(X, ids, [f"m{j}" for j in range(p)]), y, options.get(kind, {})


def times_of(kind: str, folder: Path) -> dict[str, float]:
    genotypes, y, options = simulated(kind)
    times = {
        name: seconds(model.set_params(random_state=1).fit, genotypes, y, **options)
        for name, model in MODELS.items()
    }
    model, saved, bed, records = MODELS["RRBLUP"], *(folder / n for n in ("m", "g.bed", "y.csv"))
    times["5-fold CV of RRBLUP"] = seconds(gk.cross_validate, model, genotypes, y, **options)
    times["breeding_values"] = seconds(model.breeding_values, genotypes)
    times["save and load"] = seconds(model.save, saved) + seconds(gk.load, saved)
    if genotypes.calls.packed and not options:
        gk.write_bed(genotypes, bed)
        y.rename("y").to_csv(records)
        times["read_genotypes"] = seconds(gk.read_genotypes, bed)
        times["`gebvkit fit`"] = seconds(command, "fit", bed, records, "--trait=y", "-o", saved)
        times["`gebvkit predict`"] = seconds(command, "predict", saved, bed)
    return times


def seconds_to_stop(model, genotypes: gk.Genotypes, y: pd.Series) -> float:
    """After an interrupt, which comes 0.1 s into the fit."""
    signal.signal(signal.SIGALRM, signal.default_int_handler)
    start = time.perf_counter()
    try:
        signal.setitimer(signal.ITIMER_REAL, 0.1)
        while True:
            model.fit(genotypes, y)
    except KeyboardInterrupt:
        return time.perf_counter() - start - 0.1


def main() -> None:
    warnings.simplefilter("ignore", gk.ShortChainWarning)
    with tempfile.TemporaryDirectory() as folder:
        table = pd.DataFrame({kind: times_of(kind, Path(folder)) for kind in KINDS})
    print("| Call |", " | ".join(KINDS), "|\n" + "|---" * (len(KINDS) + 1) + "|")
    for name, row in table.iterrows():
        print(f"| {name} |", " | ".join("" if np.isnan(t) else f"{t:.2g}" for t in row), "|")
    print(f"\n`gebvkit --help`: {seconds(command, '--help'):.2f} s")
    genotypes, y, _ = simulated("tall")
    models = [*MODELS.values(), gk.RRBLUP(solver="iterative")]
    print(
        f"Longest wait after Ctrl-C: {max(seconds_to_stop(m, genotypes, y) for m in models):.2f} s"
    )


if __name__ == "__main__":
    main()
