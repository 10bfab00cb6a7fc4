from functools import partial
from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option

import gebvkit as gk
from gebvkit.cli.console import note
from gebvkit.cli.genotypes import Reading
from gebvkit.cli.options import Seed, with_groups
from gebvkit.errors import InputError

_KINDS = (
    "usai: a pedigreed population. independent: lines with independent markers. trait: a trait on "
    "--genotypes. ld: new lines with the LD of --genotypes."
)
# Each table's header, by which an earlier one is known.
_TABLES = {
    ".records.csv": "id,(generation,sire,dam,)?phenotype",
    ".truth.csv": "id,true_value",
    ".qtl.csv": "qtl,chromosome,position,(.*,)?effect(,epistatic)?",
}


@with_groups
def simulate(
    kind: Annotated[Literal["usai", "independent", "trait", "ld"], Argument(help=_KINDS)],
    output: Annotated[
        Path, Option("--output", "-o", help="A prefix for the PLINK files, records and truth.")
    ],
    reading: Reading,
    genotypes: Annotated[Path | None, Option(help="Real genotypes, for trait and ld.")] = None,
    individuals: Annotated[int | None, Option(help="1,000; for usai, 1,500 a generation.")] = None,
    markers: Annotated[int | None, Option(help="2,000; for usai 6,000, and for trait all.")] = None,
    qtl: Annotated[int, Option(help="The number of QTL.")] = 48,
    heritability: Annotated[float, Option(help="Of one record.")] = 0.3,
    effects: Annotated[
        Literal["normal", "equal", "uniform"], Option(help="Not for usai.")
    ] = "normal",
    signs: Annotated[
        Literal["random", "minor", "counted"], Option(help="Not for usai.")
    ] = "random",
    seed: Seed = 1,
) -> None:
    """Simulate genotypes and a trait, and write them with the truth."""
    import numpy as np

    from gebvkit.io.destinations import BED_SET, Output, check_outputs
    from gebvkit.io.output import write_table

    if (genotypes is None) != (kind in ("usai", "independent")) or (
        kind == "trait" and individuals
    ):
        raise InputError("give --genotypes for trait and ld only, and no --individuals for trait.")
    paths = [Path(f"{output}{ending}") for ending in (".bed", *_TABLES)]
    # A PLINK set or a table of phenotypes could be anyone's, but for the true values beside it.
    headers = dict.fromkeys(BED_SET, ".*") | _TABLES
    outputs = [
        Output(Path(f"{output}{ending}"), partial(_is_earlier, output, header))
        for ending, header in headers.items()
    ]
    check_outputs(outputs, [genotypes])
    rng, real = np.random.default_rng(seed), reading.read(genotypes)
    if kind == "usai":
        population = gk.simulate.usai_population(
            generation_size=individuals or 1500,
            markers_per_chromosome=(markers or 6000) // 6,
            n_qtl=qtl,
            n_large_qtl=min(4, qtl),
            heritability=heritability,
            random_state=rng,
        )
        calls, records, loci = population.genotypes, population.records, population.qtl
    else:
        if kind == "independent":
            calls = gk.simulate.independent_markers(
                individuals or 1000, markers or 2000, random_state=rng
            )
        else:
            calls = gk.simulate.random_markers(
                real, markers or (2000 if kind == "ld" else real.shape[1]), rng
            )
        if kind == "ld":
            calls = gk.simulate.LinkageModel(calls).draw(individuals or 1000, rng)
        trait = gk.simulate.trait(
            calls, qtl, heritability, effects=effects, signs=signs, random_state=rng
        )
        records, loci = (
            trait.records,
            calls.markers.assign(effect=trait.effects).query("effect != 0"),
        )
    gk.write_bed(calls, paths[0])
    tables = records.drop(columns="true_value"), records[["true_value"]], loci.rename_axis("qtl")
    for table, path in zip(tables, paths[1:], strict=True):
        write_table(table, path)
    note(
        f"Wrote {len(calls):,} individuals x {calls.shape[1]:,} markers: "
        f"{', '.join(map(str, paths))}."
    )


def _is_earlier(prefix: Path, header: str, path: Path) -> bool:
    """Whether the file has this header, and the prefix holds a simulation and nothing else: its
    genotypes and records are of the very individuals whose true values are known."""
    import pandas as pd

    from gebvkit.io.destinations import header_is

    truth, records, fam = (Path(f"{prefix}.{end}") for end in ("truth.csv", "records.csv", "fam"))
    try:
        ids = [pd.read_csv(t, dtype=str)["id"].tolist() for t in (truth, records) if t.exists()]
        if fam.exists():
            ids.append(pd.read_csv(fam, sep=" ", header=None, dtype=str)[1].tolist())
    except (ValueError, KeyError):
        return False
    return truth.exists() and all(each == ids[0] for each in ids) and header_is(header)(path)
