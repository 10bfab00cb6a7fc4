from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import gebvkit as gk
from gebvkit.cli.console import note
from gebvkit.cli.genotypes import Quality, Reading
from gebvkit.cli.options import with_groups


@with_groups
def convert(
    genotypes: Annotated[list[Path], Argument(help="One genotype file, or several to merge.")],
    output: Annotated[Path, Option("--output", "-o", help="The .bed file, or its prefix.")],
    reading: Reading,
    quality: Quality,
) -> None:
    """Write genotypes as a PLINK .bed file set, merging batches and dropping poor markers."""
    from gebvkit.io.destinations import BED_SET, Output, check_outputs

    prefix = str(output).removesuffix(".bed")
    bed = Path(f"{prefix}.bed")
    # Nothing in a PLINK set shows who wrote it. Without its .bed, a .bim or .fam is another set's.
    was_named = output == bed and bed.exists()
    advice = f"To replace that set, write -o {bed}." if bed.exists() else Output.advice
    check_outputs(
        [Output(Path(prefix + suffix), lambda _: was_named, advice) for suffix in BED_SET],
        genotypes,
    )
    merged = gk.merge([reading.read(path) for path in genotypes])
    if control := quality.build():
        merged = control.apply(merged)
    gk.write_bed(merged, bed)
    note(f"Wrote {len(merged):,} individuals x {merged.shape[1]:,} markers to {bed}.")
