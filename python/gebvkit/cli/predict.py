from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

import gebvkit as gk
from gebvkit.cli.options import GenotypeFile, Threads, check_output


def predict(
    model: Annotated[Path, Argument(help="A model file from gebvkit fit.")],
    genotypes: GenotypeFile,
    output: Annotated[Path | None, Option("--output", "-o", help="The CSV file to write.")] = None,
    min_coverage: Annotated[
        float, Option(help="The least share of the model that the markers must carry.")
    ] = 0.8,
    threads: Threads = None,
) -> None:
    """Rank individuals by breeding value, highest first."""
    from gebvkit.io.output import write_table

    check_output(output, model, genotypes)
    fitted = gk.load(model).set_params(n_jobs=threads)
    with gk.show_progress():
        values = fitted.breeding_values(gk.read_genotypes(genotypes), min_coverage=min_coverage)
    write_table(ranked(values), output)


def ranked(values: Any) -> Any:
    ranks = values["gebv"].rank(ascending=False, method="min").astype(int)
    return values.assign(rank=ranks).sort_values("rank", kind="stable")
