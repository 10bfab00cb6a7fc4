"""Times read_genotypes beside other readers on simulated files, and prints a Markdown table.

python bench/reading.py [INDIVIDUALS MARKERS] [--alone]    (on Linux)
"""

import argparse
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context
from pathlib import Path
from typing import Any

import cyvcf2
import numpy as np
import pandas as pd
from bed_reader import open_bed

import gebvkit as gk


def write_files(folder: Path, n: int, p: int) -> None:
    rng = np.random.default_rng(1)
    codes = np.stack([rng.binomial(2, f, n).astype(np.int8) for f in rng.uniform(0.05, 0.95, p)])
    codes[rng.integers(0, 50, codes.shape, np.uint8) == 0] = 3
    samples, markers = [f"cow{i}" for i in range(n)], [f"snp{j}" for j in range(p)]

    def write(
        name: str, header: str, leading: Callable[[int], str], words: list[bytes], rows: Any
    ) -> None:
        with (folder / name).open("wb") as file:
            file.write(header.encode() + b"\n")
            for k, row in enumerate(rows):
                file.write(
                    leading(k).encode() + np.array(words)[row].tobytes().replace(b"\0", b"") + b"\n"
                )

    names = "\t".join(samples)
    write(
        "x.csv",
        ",".join(["id", *markers]),
        samples.__getitem__,
        [b",0", b",1", b",2", b",NA"],
        codes.T,
    )
    header = "rs#\talleles\tchrom\tpos\tstrand\ta\tb\tc\td\te\tf\t" + names
    write(
        "x.hmp",
        header,
        lambda j: f"snp{j}\tA/G\t1\t{j + 1}\t+" + "\tNA" * 6,
        [b"\tAA", b"\tAG", b"\tGG", b"\tNN"],
        codes,
    )
    header = (
        '##fileformat=VCFv4.2\n##contig=<ID=1>\n##FORMAT=<ID=GT,Number=1,Type=String,Description="">\n'
        f"#CHROM\tPOS\tID\tREF\tALT\tQUAL\tFILTER\tINFO\tFORMAT\t{names}"
    )
    write(
        "x.vcf",
        header,
        lambda j: f"1\t{j + 1}\tsnp{j}\tA\tG\t.\t.\t.\tGT",
        [b"\t0/0", b"\t0/1", b"\t1/1", b"\t./."],
        codes,
    )
    gk.write_bed(gk.read_genotypes(folder / "x.hmp"), folder / "x")


def bed_reader(path: Path) -> Any:
    bed = open_bed(path)
    return bed.read(dtype="int8"), bed.iid, bed.sid


def cyvcf2_loop(path: Path) -> None:
    for record in cyvcf2.VCF(str(path)):
        record.genotype.array()


def pandas_readers(separator: str) -> dict[str, Callable[[Path], Any]]:
    """At the fastest settings found. Categories are slower, and pyarrow is on wide lines."""
    read = partial(pd.read_csv, sep=separator, index_col=0)
    if separator == ",":
        return {"pandas": partial(read, low_memory=False)}
    return {"pandas": read, "pandas with pyarrow": partial(read, engine="pyarrow")}


PEERS = {
    "x.bed": {"bed-reader": bed_reader},
    "x.csv": pandas_readers(","),
    "x.hmp": pandas_readers("\t"),
    "x.vcf": {"cyvcf2 loop": cyvcf2_loop},
}


def measure(read: Callable[[Path], Any], path: Path, runs: int) -> tuple[float, float]:
    """The median seconds, and how many megabytes the process grew by."""
    Path("/proc/self/clear_refs").write_text("5")  # forgets the peak so far; Linux only
    before, seconds = peak_megabytes(), []
    while len(seconds) < runs and sum(seconds) < 5:
        start = time.perf_counter()
        read(path)
        seconds.append(time.perf_counter() - start)
    return float(np.median(seconds)), peak_megabytes() - before


def peak_megabytes() -> float:
    return int(Path("/proc/self/status").read_text().partition("VmHWM:")[2].split()[0]) / 1000


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("shape", nargs="*", type=int, default=[1000, 50_000])
    parser.add_argument("--alone", action="store_true", help="without the other readers")
    arguments = parser.parse_args()
    with (
        tempfile.TemporaryDirectory() as folder,
        ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1) as fresh,
    ):
        fresh.submit(write_files, Path(folder), *arguments.shape).result()
        print("| File | Reader | Seconds | Megabytes |\n|---|---|---|---|")
        for name, peers in PEERS.items():
            for label, read in (
                {"gebvkit": gk.read_genotypes} | ({} if arguments.alone else peers)
            ).items():
                try:
                    seconds, megabytes = fresh.submit(measure, read, Path(folder, name), 5).result()
                except ImportError:  # no pyarrow
                    continue
                print(f"| {name[2:]} | {label} | {seconds:.3g} | {megabytes:.0f} |", flush=True)


if __name__ == "__main__":
    main()
