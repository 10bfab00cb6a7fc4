from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import gebvkit as gk
from gebvkit.cli.console import note
from gebvkit.cli.genotypes import Quality, Reading
from gebvkit.cli.options import check_output, with_groups


@with_groups
def convert(
    genotypes: Annotated[list[Path], Argument(help="One genotype file, or several to merge.")],
    output: Annotated[Path, Option("--output", "-o", help="The .bed file, or its prefix.")],
    reading: Reading,
    quality: Quality,
) -> None:
    """Write genotypes as a PLINK .bed file set, merging batches and dropping poor markers."""
    bed = output if output.suffix == ".bed" else Path(f"{output}.bed")
    check_output(bed, *genotypes)
    merged = gk.merge([reading.read(path) for path in genotypes])
    if control := quality.build():
        merged = control.apply(merged)
    gk.write_bed(merged, bed)
    note(f"Wrote {len(merged):,} individuals x {merged.shape[1]:,} markers to {bed}.")
