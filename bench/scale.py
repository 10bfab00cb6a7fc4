"""Fits a large simulated population from the command line, and prints time, memory and accuracy.

python bench/scale.py FOLDER [--individuals 100000] [--markers 50000] [--method NAME]...
"""

import argparse
import os
import subprocess
import sys
import time
from pathlib import Path

import pandas as pd

import gebvkit as gk


def measured(*arguments: object) -> str:
    """The seconds and peak gigabytes of a command, on Linux, as table cells."""
    start = time.perf_counter()
    command = subprocess.Popen([sys.executable, "-m", "gebvkit", *map(str, arguments)])
    _, status, usage = os.wait4(command.pid, 0)
    if status:
        sys.exit(f"gebvkit {arguments[0]} failed.")
    return f"{time.perf_counter() - start:.0f} | {usage.ru_maxrss * 1024 / 1e9:.2f}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path, help="keeps the simulated files for the next run")
    parser.add_argument("--individuals", type=int, default=100_000)
    parser.add_argument("--markers", type=int, default=50_000)
    parser.add_argument("--qtl", type=int, default=500)
    parser.add_argument("--method", action="append", help="rrblup, lasso and bayesb by default")
    arguments = parser.parse_args()
    sizes = {name: getattr(arguments, name) for name in ("individuals", "markers", "qtl")}
    arguments.folder.mkdir(parents=True, exist_ok=True)
    prefix = arguments.folder / "-".join(map(str, sizes.values()))
    if not Path(f"{prefix}.qtl.csv").exists():
        options = (f"--{name}={size}" for name, size in sizes.items())
        measured("simulate", "independent", "-o", prefix, "--heritability=0.5", *options)
    truth = pd.read_csv(f"{prefix}.truth.csv", index_col=0)["true_value"]
    effects = pd.read_csv(f"{prefix}.qtl.csv", index_col=0)["effect"]

    print("| Method | Fit (s) | GB | Predict (s) | GB | Heritability | r, values | r, effects |")
    print("|---" * 8 + "|")
    for method in arguments.method or ["rrblup", "lasso", "bayesb"]:
        saved, ranking, records = (f"{prefix}.{end}" for end in ("gebv", "csv", "records.csv"))
        options = "--trait=phenotype", "--training-data", "--method", method, "-o", saved
        fit = measured("fit", prefix, records, *options)
        predict = measured("predict", saved, prefix, "-o", ranking)
        model = gk.load(saved)
        found = (
            pd.Series(model.coef_, model.markers_.index) if hasattr(model, "coef_") else effects[:0]
        )
        print(
            f"| {method} | {fit} | {predict} | {getattr(model, 'heritability_', float('nan')):.3f} "
            f"| {pd.read_csv(ranking, index_col=0)['gebv'].corr(truth):.3f} "
            f"| {found.corr(effects.reindex(found.index, fill_value=0)):.3f} |",
            flush=True,
        )


if __name__ == "__main__":
    main()
