from pathlib import Path
from textwrap import fill
from typing import Annotated

from typer import Argument, Option

import gebvkit as gk
from gebvkit.cli.console import note
from gebvkit.cli.genotypes import Reading
from gebvkit.cli.options import GenotypeFile, Scheduler, Seed, Threads, with_groups
from gebvkit.cli.records import Effects
from gebvkit.errors import InputError

_HEADER = "heritability,n_qtl,measure,value,standard_error"


@with_groups
def advise(
    genotypes: GenotypeFile,
    reading: Reading,
    effects: Effects,
    phenotypes: Annotated[
        Path | None, Argument(help="Records, to estimate the heritability from.")
    ] = None,
    trait: Annotated[str | None, Option(help="Their column.")] = None,
    heritability: Annotated[
        list[float] | None, Option(help="Without records: 0.2, 0.5 and 0.8.")
    ] = None,
    replicates: Annotated[int, Option(help="Simulated traits of each kind.")] = 10,
    output: Annotated[
        Path, Option("--output", "-o", help="A prefix for the table and the picture.")
    ] = Path("advice"),
    seed: Seed = 1,
    threads: Threads = None,
    scheduler: Scheduler = None,
) -> None:
    """Find up to how many QTL variable selection should beat RR-BLUP in your population."""
    from gebvkit.io.destinations import check_outputs, table_and_picture
    from gebvkit.io.output import write_table
    from gebvkit.report import charts
    from gebvkit.studies.advice import CHART

    if (phenotypes is None) != (trait is None):
        raise InputError("give both PHENOTYPES and --trait, or neither.")
    table, picture = table_and_picture(output, _HEADER)
    check_outputs([table, picture], [genotypes, phenotypes, effects.pedigree])
    y, arguments = None, {}
    if phenotypes and trait:
        records = effects.of(phenotypes, [trait])
        calls = records.read_with(reading, genotypes)
        y, arguments = records.single_trait(), records.arguments()
    else:
        calls = reading.read(genotypes)
    with gk.cluster(scheduler), gk.show_progress():
        advice = gk.advise(
            calls,
            y,
            heritabilities=heritability,
            replicates=replicates,
            random_state=seed,
            n_jobs=threads,
            **arguments,
        )
    write_table(advice.table, table.path)
    title = "The LASSO against RR-BLUP in this population"
    charts.save(charts.draw(advice.table, CHART, title), picture.path)
    print("\n\n".join(fill(paragraph, 100) for paragraph in str(advice).split("\n\n")))
    note(f"Wrote {table.path} and {picture.path}.")
