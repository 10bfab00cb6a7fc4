from pathlib import Path
from typing import Annotated

from typer import Option

import gebvkit as gk
from gebvkit.cli.console import note, note_facts
from gebvkit.cli.methods import METHOD_HELP, build_model
from gebvkit.cli.options import GenotypeFile, Seed, Threads, check_output, with_groups
from gebvkit.cli.records import Records
from gebvkit.cli.schemes import Validation
from gebvkit.errors import InputError


@with_groups
def fit(
    genotypes: GenotypeFile,
    records: Records,
    validation: Validation,
    output: Annotated[Path, Option("--output", "-o", help="The model file to write.")],
    method: Annotated[str, Option(help=METHOD_HELP)] = "rrblup",
    seed: Seed = 1,
    threads: Threads = None,
) -> None:
    """Fit a model to a reference population, and save it."""
    check_output(output, genotypes, records.phenotypes)
    model = build_model(method, seed, threads)
    if scheme := validation.build(records, "random" if type(model) is gk.LassoLars else "kfold"):
        if "cv" not in model.get_params():
            raise InputError(f"{method} tunes nothing by validation. To test it, use gebvkit cv.")
        model.set_params(cv=scheme)
    arguments = records.arguments()
    with gk.show_progress():
        model.fit(gk.read_genotypes(genotypes), **arguments)
    model.save(output)
    note(f"{type(model).__name__} for {model.trait_}, saved to {output}:")
    note_facts(model.summary().to_dict())
