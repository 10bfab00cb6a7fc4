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
    print("| Data | Trait | RR-BLUP | Gain of `gebv` | Gain of the total | Its standard error |")
    print("|---|---|---|---|---|---|")
    models, gains = {"Ensemble": gk.Ensemble(random_state=1), "RR-BLUP": gk.RRBLUP()}, []
    for name, traits in TRAITS.items():
        genotypes = gk.read_genotypes(folder / name / f"{name}.bed")
        records = gk.read_phenotypes(folder / name / "phenotypes.csv")
        effects = {"fixed": records["sex"], "random": records["cage"]} if "cage" in records else {}
        scheme = gk.cv.KFold(5, repeats=2, random_state=1)
        for trait in traits:
            result = gk.cross_validate(models, genotypes, records[trait], **effects, cv=scheme)
            rrblup, pair = result.summary()["predictive_ability"]["RR-BLUP"], result.comparisons()
            gains.append(pair[["difference", "total_difference"]].iloc[0])
            print(
                f"| {name} | {trait} | {rrblup:.3f} | {gains[-1].iloc[0]:+.3f} | "
                f"{gains[-1].iloc[1]:+.3f} | {pair['total_standard_error'].item():.3f} |",
                flush=True,
            )
    print("| Mean | | | {:+.3f} | {:+.3f} | |".format(*np.mean(gains, axis=0)))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
