from functools import partial
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

import gebvkit as gk
from gebvkit.cli.genotypes import Reading
from gebvkit.cli.options import Threads, with_groups


@with_groups
def predict(
    model: Annotated[Path, Argument(help="A model file from gebvkit fit.")],
    reading: Reading,
    genotypes: Annotated[
        Path | None,
        Argument(help="The candidates. Without them, a pedigree model ranks its pedigree."),
    ] = None,
    output: Annotated[Path | None, Option("--output", "-o", help="The CSV file to write.")] = None,
    min_coverage: Annotated[
        float, Option(help="The least share of the model that the markers must carry.")
    ] = 0.8,
    trust_coding: Annotated[
        bool,
        Option(
            "--trust-coding", help="Accept unnamed alleles whose frequencies differ from training."
        ),
    ] = False,
    threads: Threads = None,
) -> None:
    """Rank individuals by breeding value, highest first."""
    import pandas as pd

    from gebvkit.io.destinations import check_outputs, named
    from gebvkit.io.output import write_table

    check_outputs(named(output), [model, genotypes])
    fitted = gk.load(model).set_params(n_jobs=threads)
    score = partial(
        fitted.breeding_values,
        trust_coding=trust_coding,
        reliability=getattr(fitted, "reliability_stored_", False),
        min_coverage=min_coverage,
    )
    with gk.show_progress():
        values = pd.concat(map(score, reading.stream(genotypes, model=fitted)))
    write_table(ranked(values), output)


def ranked(values: Any) -> Any:
    ranks = values["gebv"].rank(ascending=False, method="min").astype(int)
    return values.assign(rank=ranks).sort_values("rank", kind="stable")
