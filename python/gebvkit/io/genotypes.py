"""Reading genotypes, whatever their format."""

from gebvkit.data.genotypes import Genotypes
from gebvkit.io.plink import read_bed
from gebvkit.io.text import FilePath
from gebvkit.runtime import job, notes


def read_genotypes(path: FilePath) -> Genotypes:
    """Reads a PLINK 1 file set, named by its .bed file or by the prefix of its three files."""
    with job():
        genotypes = read_bed(path)
    notes.info(f"Read {len(genotypes):,} individuals x {genotypes.shape[1]:,} markers from {path}.")
    return genotypes
