"""Times gebvkit beside its peers, on the same data in one run, and writes a table and a chart.

bench/peers/setup.sh PEERS
python bench/compare.py PEERS [--data PREFIX PHENOTYPES TRAIT]... [--job NAME]... [-o FOLDER]
"""

import argparse
import sys
import tempfile
import warnings
from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path
from typing import Any

import pandas as pd
from jobs import JOBS, Case
from matplotlib.figure import Figure
from peers import TOOLS, Peers

import gebvkit as gk
from gebvkit.runtime import thread_count


def simulated(folder: Path) -> tuple[str, str, str]:
    """The reference population of Usai et al. (2009), as files."""
    population = gk.simulate.usai_population(random_state=1)
    gk.write_bed(population.reference, folder / "simulated")
    population.records.to_csv(folder / "simulated.csv")
    return str(folder / "simulated"), str(folder / "simulated.csv"), "phenotype"


def paired_runs(arguments: argparse.Namespace, scratch: Path) -> Iterator[dict[str, Any]]:
    for prefix, phenotypes, trait in arguments.data or [simulated(scratch)]:
        genotypes = gk.read_genotypes(prefix)
        records = gk.read_phenotypes(phenotypes)[trait].reindex(genotypes.samples).dropna()
        peers = Peers(arguments.peers, Path(prefix), Path(phenotypes), trait, arguments.tools)
        case = Case(genotypes, records, peers, arguments.threads, scratch, arguments.iterations)
        for job in arguments.job or JOBS:
            for _ in range(arguments.runs):
                for timing in JOBS[job](case):
                    yield {"data": Path(prefix).name, "job": job, **asdict(timing)}


def medians(runs: pd.DataFrame) -> pd.DataFrame:
    """The agreement shown is that of a run that disagrees, if there is one."""
    runs = runs.assign(ratio=runs["theirs"] / runs["ours"])
    groups = runs.groupby(["data", "job", "peer"], sort=False)
    agreement = groups["agreement"].agg(lambda of: max(of, key=lambda text: "DISAGREE" in text))
    return groups[["ours", "theirs", "ratio"]].median().join(agreement).reset_index()


def markdown(table: pd.DataFrame) -> str:
    lines = ["| Data | Job | gebvkit (s) | Peer | Peer (s) | Ratio | Agreement |", "|---" * 7 + "|"]
    lines += [
        f"| {r.data} | {r.job} | {r.ours:.3g} | {r.peer} | {r.theirs:.3g} | {r.ratio:.1f}x "
        f"| {r.agreement} |"
        for r in table.itertuples()
    ]
    return "\n".join(lines) + "\n"


def chart(table: pd.DataFrame) -> Figure:
    """Each job against its fastest peer."""
    ratios = table.pivot_table("ratio", "job", "data", "min", sort=False)
    figure = Figure((7, 1 + 0.18 * ratios.size), dpi=110, layout="constrained")
    axes = ratios.plot.barh(ax=figure.subplots(), width=0.8, logx=True, ylabel="")
    for bars in axes.containers:
        axes.bar_label(
            bars, fmt=lambda ratio: f"{ratio:.3g}x" if ratio else "", padding=2, fontsize=8
        )
    axes.set(xlabel="Times as fast as the fastest peer", xlim=(1, 2 * ratios.max(axis=None)))
    axes.invert_yaxis()
    return figure


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("peers", type=Path, help="the folder given to peers/setup.sh")
    parser.add_argument(
        "--data", action="append", nargs=3, metavar=("PREFIX", "PHENOTYPES", "TRAIT")
    )
    parser.add_argument("--job", action="append", choices=JOBS, help="all by default")
    parser.add_argument("--tools", nargs="+", default=TOOLS, choices=TOOLS, help="all by default")
    parser.add_argument("--runs", type=int, default=3, help="paired runs to take the median of")
    parser.add_argument("--threads", type=int, default=thread_count(None))
    parser.add_argument("--iterations", type=int, default=1200, help="of each Markov chain")
    parser.add_argument("-o", "--output", type=Path, help="a folder for speed.md and speed.png")
    arguments = parser.parse_args()
    warnings.simplefilter("ignore", gk.ShortChainWarning)

    with tempfile.TemporaryDirectory() as scratch:
        table = medians(pd.DataFrame(paired_runs(arguments, Path(scratch))))
    print(markdown(table), end="")
    if arguments.output:
        arguments.output.mkdir(parents=True, exist_ok=True)
        (arguments.output / "speed.md").write_text(markdown(table))
        chart(table).savefig(arguments.output / "speed.png")
    if table["agreement"].str.contains("DISAGREE").any():
        sys.exit("The answers differ, so the times do not compare like with like.")


if __name__ == "__main__":
    main()
