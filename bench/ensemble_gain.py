"""The predictive ability of Ensemble beside RR-BLUP's on 15 public traits, as a Markdown table.

python bench/ensemble_gain.py DATA, where DATA/NAME holds NAME.bed and phenotypes.csv.
"""

import sys
from pathlib import Path

import numpy as np

import gebvkit as gk

TRAITS = {
    "wheat599": ["yield_env1", "yield_env2", "yield_env4", "yield_env5"],
    "rice44k": ["flowering_time_at_aberdeen", "plant_height", "panicle_length", "seed_length"],
    "maize282": ["EarHT", "dpoll", "EarDia"],
    "mice_hs": ["weight_6wk", "growth_slope", "hdl", "alp"],
}


def main(folder: Path) -> None:
    print(
        "| Data | Trait | RR-BLUP | Ensemble | Gain | Its standard error "
        "|\n|---|---|---|---|---|---|"
    )
    models, gains = {"Ensemble": gk.Ensemble(random_state=1), "RR-BLUP": gk.RRBLUP()}, []
    for name, traits in TRAITS.items():
        genotypes = gk.read_genotypes(folder / name / f"{name}.bed")
        records = gk.read_phenotypes(folder / name / "phenotypes.csv")
        fixed = records[["sex"]] if "sex" in records else None
        scheme = gk.cv.KFold(5, repeats=2, random_state=1)
        for trait in traits:
            result = gk.cross_validate(models, genotypes, records[trait], fixed=fixed, cv=scheme)
            ensemble, rrblup = result.summary()["predictive_ability"]
            error = result.comparisons()["standard_error"].item()
            gains.append(ensemble - rrblup)
            print(
                f"| {name} | {trait} | {rrblup:.3f} | {ensemble:.3f} | {gains[-1]:+.3f} | "
                f"{error:.3f} |",
                flush=True,
            )
    print(f"| Mean | | | | {np.mean(gains):+.4f} | |")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
