from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import gebvkit as gk
from gebvkit.cli.console import note
from gebvkit.cli.options import check_output
from gebvkit.errors import InputError


def export(
    model: Annotated[Path, Argument(help="A model file from gebvkit fit.")],
    output: Annotated[
        Path | None,
        Option("--output", "-o", help="A prefix for .csv, and for PLINK's .score and .afreq."),
    ] = None,
) -> None:
    """Write a model's marker effects as a table, and as files for plink2 --score."""
    from gebvkit.io.output import write_table

    fitted = gk.load(model)
    if not hasattr(fitted, "marker_effects"):
        raise InputError(f"{type(fitted).__name__} has no marker effects to export.")
    effects = fitted.marker_effects()
    prefix = output and str(output).removesuffix(".csv")
    for suffix in (".csv", ".score", ".afreq") if prefix else ():
        check_output(Path(f"{prefix}{suffix}"), model)
    write_table(effects.reset_index(names="marker"), prefix and f"{prefix}.csv")
    if prefix is None:
        return
    try:
        if fitted.ploidy_ != 2:
            raise InputError("PLINK scores only diploids.")
        gk.write_score_files(effects, prefix)
    except InputError as error:
        note(f"warning: wrote only {prefix}.csv. {error}")
    else:
        note(
            f"Use: plink2 ... --read-freq {prefix}.afreq --score {prefix}.score header-read "
            "cols=+scoresums"
        )
