"""Times read_genotypes beside other readers on simulated files, and prints a Markdown table.

python bench/reading.py [INDIVIDUALS MARKERS] [--alone]    (on Linux)
python bench/reading.py 2000 50000 --vcf                   (needs plink2 and bgzip)
"""

import argparse
import subprocess
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from bed_reader import open_bed

import gebvkit as gk

# FORMAT, and how a call of 0, 1 or 2 copies and a missing one are written.
VCF_KINDS = {
    "GT": ("GT", "0/0 0/1 1/1 ./."),
    "GT:AD:DP:GQ:PL": (
        "GT:AD:DP:GQ:PL",
        "0/0:12,0:12:36:0,36,412 0/1:7,6:13:99:181,0,204 1/1:0,9:9:27:310,27,0 ./.:0,0:0:.:.",
    ),
    "DS": ("GT:DS", "0|0:0.012 0|1:0.98 1|1:1.875 .|.:."),
    "tetraploid GT": ("GT", "0/0/0/0 0/0/1/1 0/1/1/1 ./././."),
}


def simulate(n: int, p: int) -> Any:
    """Markers by individuals. 3 is missing."""
    rng = np.random.default_rng(1)
    codes = np.stack([rng.binomial(2, f, n).astype(np.int8) for f in rng.uniform(0.05, 0.95, p)])
    codes[rng.integers(0, 50, codes.shape, np.uint8) == 0] = 3
    return codes


def write(
    path: Path, header: str, leading: Callable[[int], str], words: list[bytes], rows: Any
) -> None:
    with path.open("wb") as file:
        file.write(header.encode() + b"\n")
        for k, row in enumerate(rows):
            cells = np.array(words)[row].tobytes().replace(b"\0", b"")
            file.write(leading(k).encode() + cells + b"\n")


def write_vcf(path: Path, codes: Any, kind: str) -> None:
    keys, calls = VCF_KINDS[kind]
    header = (
        '##fileformat=VCFv4.2\n##FORMAT=<ID=DS,Number=A,Type=Float,Description="">\n'
        "#CHROM\tPOS\tID\tREF\tALT\tQUAL\tFILTER\tINFO\tFORMAT"
    ) + "".join(f"\tcow{i}" for i in range(codes.shape[1]))
    words = [b"\t" + call.encode() for call in calls.split()]
    write(path, header, lambda j: f"1\t{j + 1}\tsnp{j}\tA\tG\t.\t.\t.\t{keys}", words, codes)


def write_files(folder: Path, n: int, p: int) -> None:
    codes = simulate(n, p)
    samples, markers = [f"cow{i}" for i in range(n)], [f"snp{j}" for j in range(p)]
    names = "\t".join(samples)
    write(
        folder / "x.csv",
        ",".join(["id", *markers]),
        samples.__getitem__,
        [b",0", b",1", b",2", b",NA"],
        codes.T,
    )
    header = "rs#\talleles\tchrom\tpos\tstrand\ta\tb\tc\td\te\tf\t" + names
    write(
        folder / "x.hmp",
        header,
        lambda j: f"snp{j}\tA/G\t1\t{j + 1}\t+" + "\tNA" * 6,
        [b"\tAA", b"\tAG", b"\tGG", b"\tNN"],
        codes,
    )
    write_vcf(folder / "x.vcf", codes, "GT")
    gk.write_bed(gk.read_genotypes(folder / "x.hmp"), folder / "x")


def bed_reader(path: Path) -> Any:
    bed = open_bed(path)
    return bed.read(dtype="int8"), bed.iid, bed.sid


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
    "x.vcf": {},
}


def measure(read: Callable[[Path], Any], path: Path, runs: int) -> tuple[float, float]:
    """The median seconds, and how many megabytes the process grew by."""
    Path("/proc/self/clear_refs").write_text("5")  # forgets the peak so far; Linux only
    before, seconds = peak_megabytes(), []
    while len(seconds) < runs and sum(seconds) < 5:
        seconds.append(seconds_of(partial(read, path)))
    return float(np.median(seconds)), peak_megabytes() - before


def peak_megabytes() -> float:
    return int(Path("/proc/self/status").read_text().partition("VmHWM:")[2].split()[0]) / 1000


def seconds_of(work: Callable[[], Any]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def race_plink(path: Path, kind: str, runs: int = 5) -> list[float]:
    """The least seconds of each. They take turns, so that a busy machine slows both alike."""
    dosages = kind == "DS"
    readers = [partial(gk.read_genotypes, path, field="DS" if dosages else "GT")]
    if kind != "tetraploid GT":  # which PLINK does not read
        job = ["dosage=DS", "--make-pgen"] if dosages else ["--make-bed"]
        command = ["plink2", "--vcf", path, *job, "--out", path.with_name("plink")]
        readers.append(partial(subprocess.run, command, check=True, capture_output=True))
    return list(np.min([[seconds_of(read) for read in readers] for _ in range(runs)], axis=0))


def compare_vcf(n: int, p: int) -> None:
    codes = simulate(n, p)
    print("| Calls | File | gebvkit (s) | PLINK 2 (s) | Ratio |\n|---|---|---|---|---|")
    for kind in VCF_KINDS:
        with tempfile.TemporaryDirectory() as folder:
            plain = Path(folder, "x.vcf")
            write_vcf(plain, codes, kind)
            subprocess.run(["bgzip", "--keep", "--threads", "2", plain], check=True)
            for label, path in ("plain", plain), ("bgzip", plain.with_suffix(".vcf.gz")):
                ours, *peer = race_plink(path, kind)
                against = f"{peer[0]:.2f} | {ours / peer[0]:.2f}" if peer else " | "
                print(f"| {kind} | {label} | {ours:.2f} | {against} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("shape", nargs="*", type=int, default=[1000, 50_000])
    parser.add_argument("--alone", action="store_true", help="without the other readers")
    parser.add_argument("--vcf", action="store_true", help="kinds of VCF, beside PLINK 2")
    arguments = parser.parse_args()
    if arguments.vcf:
        compare_vcf(*arguments.shape)
        return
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
