from pathlib import Path
from typing import Annotated

from typer import Option

import gebvkit as gk
from gebvkit.cli.console import note
from gebvkit.cli.genotypes import Quality, Reading
from gebvkit.cli.options import GenotypeFile, Seed, Threads, with_groups
from gebvkit.cli.records import Records
from gebvkit.cli.schemes import Validation
from gebvkit.display import as_text


@with_groups
def panel(
    genotypes: GenotypeFile,
    records: Records,
    reading: Reading,
    quality: Quality,
    validation: Validation,
    size: Annotated[
        int | None, Option(help="By default the smallest that is nearly the best.")
    ] = None,
    output: Annotated[
        Path, Option("--output", "-o", help="A folder for curve.csv, markers.csv and model.gebv.")
    ] = Path("panel"),
    seed: Seed = 1,
    threads: Threads = None,
) -> None:
    """Choose a low-density marker panel, and measure what it loses against all markers."""
    from gebvkit.io.archive import is_model_file
    from gebvkit.io.destinations import Output, check_outputs, header_is
    from gebvkit.io.export import EFFECTS_HEADER
    from gebvkit.io.output import write_table

    curve, markers, model = (output / name for name in ("curve.csv", "markers.csv", "model.gebv"))
    outputs = [
        Output(
            curve, header_is("n_markers,predictive_ability,standard_error,loss,loss_standard_error")
        ),
        Output(markers, header_is(EFFECTS_HEADER)),
        Output(model, is_model_file),
    ]
    check_outputs(outputs, [genotypes, records.phenotypes, records.pedigree], folder=output)
    with gk.show_progress():
        calls = records.read_with(reading, genotypes)
        y, arguments = records.single_trait(), records.arguments()
        scheme = validation.build(records, "kfold") or 5
        chosen = gk.choose_panel(
            calls,
            y,
            size,
            cv=scheme,
            quality=quality.build(),
            random_state=seed,
            n_jobs=threads,
            **arguments,
        )
    write_table(chosen.curve, curve)
    write_table(chosen.markers.reset_index(names="marker"), markers)
    chosen.model.save(model)
    print(as_text(chosen.curve))
    note(
        f"The last row is RR-BLUP on all markers. The panel of {len(chosen.markers):,} is in "
        f"{markers}, and {model} predicts from it."
    )
