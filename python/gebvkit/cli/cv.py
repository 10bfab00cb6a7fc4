from pathlib import Path
from typing import Annotated

from typer import Option

import gebvkit as gk
from gebvkit.cli.console import as_text, note
from gebvkit.cli.genotypes import Quality, Reading
from gebvkit.cli.methods import METHOD_HELP, build_model
from gebvkit.cli.options import (
    GenotypeFile,
    Scheduler,
    Seed,
    Threads,
    check_output,
    with_groups,
)
from gebvkit.cli.records import Records
from gebvkit.cli.schemes import Validation

_TABLES = ("summary.csv", "comparisons.csv", "predictions.csv")


@with_groups
def cv(
    genotypes: GenotypeFile,
    records: Records,
    reading: Reading,
    quality: Quality,
    validation: Validation,
    method: Annotated[
        list[str] | None, Option(help=f"{METHOD_HELP} Repeat to compare; rrblup by default.")
    ] = None,
    output: Annotated[
        Path | None, Option("--output", "-o", help=f"A folder for {', '.join(_TABLES)}.")
    ] = None,
    seed: Seed = 1,
    threads: Threads = None,
    scheduler: Scheduler = None,
) -> None:
    """Measure how well methods predict individuals that they were not trained on."""
    import pandas as pd

    from gebvkit.io.output import write_table

    models = {
        name: build_model(name, seed, threads, records.ancestry) for name in method or ["rrblup"]
    }
    scheme, arguments = validation.build(records, "kfold"), records.arguments()
    if output:
        output.mkdir(parents=True, exist_ok=True)
        for name in _TABLES:
            check_output(output / name, genotypes, records.phenotypes, records.pedigree)
    reference, by_trait = reading.read(genotypes, known_samples=records.table.index), {}
    arguments["quality"] = quality.build()
    for trait, y in records.traits.items():
        with gk.cluster(scheduler), gk.show_progress():
            result = gk.cross_validate(
                models, reference, y, **arguments, cv=scheme, random_state=seed, n_jobs=threads
            )
        by_trait[trait] = result.summary().reset_index(), result.comparisons(), result.predictions
    tables = [
        pd.concat(
            [parts[k].assign(trait=trait) for trait, parts in by_trait.items()], ignore_index=True
        )
        for k in range(len(_TABLES))
    ]
    summary, comparisons, _ = tables
    if output:
        for name, table in zip(_TABLES, tables, strict=True):
            write_table(table, output / name)
        note(as_text(summary))
    else:
        write_table(summary.round(4))
    if len(comparisons):
        note(as_text(comparisons))
