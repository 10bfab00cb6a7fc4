from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import gebvkit as gk
from gebvkit.cli.console import note
from gebvkit.errors import InputError, examples


def export(
    model: Annotated[Path, Argument(help="A model file from gebvkit fit.")],
    output: Annotated[
        Path | None,
        Option("--output", "-o", help="A prefix for .csv, and for PLINK's .score and .afreq."),
    ] = None,
) -> None:
    """Write a model's marker effects as a table, and as files for plink2 --score."""
    from gebvkit.io.destinations import Output, check_outputs, header_is
    from gebvkit.io.export import (
        EFFECTS_HEADER,
        SCORE_HEADERS,
        check_scorable,
        haploid_in_plink,
        plink_command,
    )
    from gebvkit.io.output import write_table

    fitted = gk.load(model)
    if not hasattr(fitted, "marker_effects"):
        raise InputError(f"{type(fitted).__name__} has no marker effects to export.")
    effects = fitted.marker_effects()
    if output is None:
        write_table(effects.reset_index(names="marker"))
        return
    obstacle = None
    try:
        if fitted.ploidy_ != 2:
            raise InputError("PLINK scores only diploids.")
        check_scorable(effects)
    except InputError as error:
        obstacle = error
    prefix = str(output).removesuffix(".csv")
    path = Path(f"{prefix}.csv")
    table = Output(path) if path == output else Output(path, header_is(EFFECTS_HEADER))
    scores = [Output(Path(prefix + end), header_is(line)) for end, line in SCORE_HEADERS.items()]
    check_outputs([table] if obstacle else [table, *scores], [model])
    write_table(effects.reset_index(names="marker"), path)
    if obstacle:
        note(f"warning: wrote only {path}. {obstacle}")
    else:
        gk.write_score_files(effects, prefix)
        note(f"Use: {plink_command(prefix)}")
        if len(haploid := haploid_in_plink(effects)):
            note(
                f"warning: PLINK counts at most one copy of {len(haploid):,} markers on Y or MT "
                f"({examples(haploid)}), so its sums will differ from those of gebvkit predict."
            )
