from collections.abc import Iterable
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
    outputs_by_trait,
    with_groups,
)
from gebvkit.cli.records import Records
from gebvkit.cli.reporting import ReportFile, reporting
from gebvkit.cli.schemes import Validation
from gebvkit.display import as_facts
from gebvkit.errors import InputError


@with_groups
def fit(
    genotypes: GenotypeFile,
    records: Records,
    reading: Reading,
    quality: Quality,
    validation: Validation,
    output: Annotated[
        Path,
        Option(
            "--output", "-o", help="The model file; with several traits, a folder for TRAIT.gebv."
        ),
    ],
    method: Annotated[str, Option(help=METHOD_HELP)] = "rrblup",
    reliability: Annotated[
        bool,
        Option(
            "--reliability",
            help="Store what reliabilities need. It can reveal the training genotypes.",
        ),
    ] = False,
    training_data: Annotated[
        bool,
        Option(
            "--training-data",
            help="Agree to store the genotypes or pedigree that kernel models need.",
        ),
    ] = False,
    report: ReportFile = None,
    seed: Seed = 1,
    threads: Threads = None,
    scheduler: Scheduler = None,
) -> None:
    """Fit a model to a reference population, and save it."""
    from gebvkit.io.archive import is_model_file
    from gebvkit.io.destinations import Output, check_outputs, named

    inputs = genotypes, records.phenotypes, records.pedigree
    with reporting(report, seed, *inputs) as page, gk.cluster(scheduler), gk.show_progress():
        model = build_model(method, seed, threads)
        model.check_saving(reliability=reliability, training_data=training_data)

        def checked_outputs(traits: Iterable[str]) -> dict[str, Path]:
            others = named(report, checkpoint_of(model))
            if len(records.trait) == 1:
                check_outputs(named(output) + others, inputs)
                return dict.fromkeys(traits, output)
            outputs = outputs_by_trait(traits, output, ".gebv")
            files = [Output(path, is_model_file) for path in outputs.values()]
            check_outputs(files + others, inputs, folder=output)
            return outputs

        checked_outputs(dict.fromkeys(records.trait))
        reference = records.read_with(reading, genotypes, everyone=page is not None)
        give_pedigree(model, method, records.ancestry)
        _set_scheme(model, method, validation, records)
        traits, arguments = records.traits, records.arguments() | {"quality": quality.build()}
        outputs = checked_outputs(traits)  # the table may spell the traits otherwise
        models = gk.fit_traits(model, reference, traits, **arguments)
        for trait, fitted in models.items():
            fitted.save(outputs[trait], reliability=reliability, training_data=training_data)
            note(f"{type(fitted).__name__} for {trait}, saved to {outputs[trait]}:")
            note(as_facts(fitted.summary().to_dict()))
        for trait, fitted in models.items() if page else ():
            page.add(fitted, reference, traits[trait], name=method, **arguments)


def _set_scheme(model: Any, method: str, validation: Validation, records: Records) -> None:
    scheme = validation.build(records, "random" if type(model) is gk.LassoLars else "kfold")
    if scheme is not None:
        if "cv" not in model.get_params():
            raise InputError(f"{method} tunes nothing by validation. To test it, use gebvkit cv.")
        model.set_params(cv=scheme)
    elif records.pedigree and getattr(model, "pedigree", None) is None:
        raise InputError(f"{method} uses no pedigree. Choose --method singlestep or pedigree.")
