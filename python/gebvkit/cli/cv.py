from pathlib import Path
from typing import Annotated, Any

from typer import Option

import gebvkit as gk
from gebvkit.cli.console import note
from gebvkit.cli.genotypes import Quality, Reading
from gebvkit.cli.methods import METHOD_HELP, build_model, checkpoint_of, give_pedigree
from gebvkit.cli.options import (
    GenotypeFile,
    Scheduler,
    Seed,
    Threads,
    with_groups,
)
from gebvkit.cli.records import Records
from gebvkit.cli.reporting import ReportFile, reporting
from gebvkit.cli.schemes import Validation
from gebvkit.display import as_text

# Each table's header, by which an earlier one is known.
_TABLES = {
    "summary.csv": "model,predictive_ability,standard_error,.*,trait",
    "comparisons.csv": "first,second,difference,standard_error,.*,trait",
    "predictions.csv": "model,repeat,fold,id,observed,.*,trait",
}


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
    report: ReportFile = None,
    seed: Seed = 1,
    threads: Threads = None,
    scheduler: Scheduler = None,
) -> None:
    """Measure how well methods predict individuals that they were not trained on."""
    from gebvkit.io.destinations import Output, check_outputs, header_is, named

    inputs, results = (genotypes, records.phenotypes, records.pedigree), {}
    names = method or ["rrblup"]
    models = {name: build_model(name, seed, threads) for name in names}
    tables = [Output(output / name, header_is(h)) for name, h in _TABLES.items() if output]
    check_outputs(tables + named(report, *map(checkpoint_of, models.values())), inputs, output)
    with reporting(report, seed, *inputs) as page, gk.cluster(scheduler), gk.show_progress():
        reference = records.read_with(reading, genotypes, everyone=page is not None)
        for name, model in models.items():
            give_pedigree(model, name, records.ancestry)
        scheme = validation.build(records, "kfold", scores_families=True)
        options = {"cv": scheme, "families": validation.families(records), "random_state": seed}
        arguments = records.arguments() | {"quality": quality.build()}
        for trait, y in records.traits.items():
            results[trait] = gk.cross_validate(
                models, reference, y, **arguments, **options, n_jobs=threads
            )
        _write(results, output)
        for trait, result in results.items() if page else ():
            y, best = records.traits[trait], result.summary()["predictive_ability"].idxmax()
            page.add(models[best], reference, y, name=best, validation=result, **arguments)


def _write(results: dict[str, Any], folder: Path | None) -> None:
    import pandas as pd

    from gebvkit.io.output import write_table

    by_trait = [
        [t.assign(trait=trait) for t in (r.summary().reset_index(), r.comparisons(), r.predictions)]
        for trait, r in results.items()
    ]
    tables = [pd.concat(parts, ignore_index=True) for parts in zip(*by_trait, strict=True)]
    summary, comparisons, _ = tables
    if folder:
        for name, table in zip(_TABLES, tables, strict=True):
            write_table(table, folder / name)
        note(as_text(summary))
    else:
        write_table(summary.round(4))
    if len(comparisons):
        note(as_text(comparisons))
