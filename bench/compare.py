"""Times gebvkit beside its peers, on the same data in one run, and prints a Markdown table.

bench/peers/setup.sh PEERS
python bench/compare.py PEERS [--data PREFIX PHENOTYPES TRAIT] [--job NAME] [--runs 3]
"""

import argparse
import sys
import tempfile
import warnings
from dataclasses import asdict
from pathlib import Path

import pandas as pd
from bed_reader import to_bed
from jobs import JOBS, Case
from peers import Peers

import gebvkit as gk
from gebvkit.runtime import thread_count


def simulated(folder: Path) -> tuple[str, str, str]:
    """The reference population of Usai et al. (2009), as files."""
    population = gk.simulate.usai_population(random_state=1)
    reference = population.reference
    to_bed(folder / "usai.bed", reference.to_numpy(), {"iid": list(reference.samples)})
    population.records.to_csv(folder / "usai.csv")
    return str(folder / "usai"), str(folder / "usai.csv"), "phenotype"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("peers", type=Path, help="the folder given to peers/setup.sh")
    parser.add_argument("--data", nargs=3, metavar=("PREFIX", "PHENOTYPES", "TRAIT"))
    parser.add_argument("--job", action="append", choices=JOBS, help="all by default")
    parser.add_argument("--runs", type=int, default=3, help="paired runs to take the median of")
    parser.add_argument("--threads", type=int, default=thread_count(None))
    parser.add_argument("--iterations", type=int, default=1200, help="of each Markov chain")
    parser.add_argument("--samplers", nargs="+", default=["janusx"], choices=["janusx", "BGLR"])
    arguments = parser.parse_args()
    warnings.simplefilter("ignore", gk.ShortChainWarning)

    with tempfile.TemporaryDirectory() as scratch:
        prefix, phenotypes, trait = arguments.data or simulated(Path(scratch))
        genotypes = gk.read_genotypes(prefix)
        records = gk.read_phenotypes(phenotypes)[trait].reindex(genotypes.samples).dropna()
        peers = Peers(arguments.peers, Path(prefix), Path(phenotypes), trait)
        case = Case(
            genotypes,
            records,
            peers,
            arguments.threads,
            Path(scratch),
            arguments.iterations,
            arguments.samplers,
        )
        runs = pd.DataFrame(
            {"job": job, **asdict(timing)}
            for job in arguments.job or JOBS
            for _ in range(arguments.runs)
            for timing in JOBS[job](case)
        )

    runs["ratio"] = runs["theirs"] / runs["ours"]
    print("| Job | gebvkit (s) | Peer | Peer (s) | Ratio | Agreement |\n|---|---|---|---|---|---|")
    for (job, peer), part in runs.groupby(["job", "peer"], sort=False):
        ours, theirs, ratio = part[["ours", "theirs", "ratio"]].median()
        agreement = part["agreement"].iloc[0]
        print(f"| {job} | {ours:.3g} | {peer} | {theirs:.3g} | {ratio:.1f}x | {agreement} |")
    if runs["agreement"].str.contains("DISAGREE").any():
        sys.exit("The answers differ, so the times do not compare like with like.")


if __name__ == "__main__":
    main()
