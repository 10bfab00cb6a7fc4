"""Writing PLINK 1 binary file sets: .bed, .bim and .fam."""

import numpy as np
import pandas as pd

from gebvkit.data.centred import blocks
from gebvkit.data.genotypes import Genotypes
from gebvkit.data.ids import ids_of
from gebvkit.errors import InputError, examples
from gebvkit.io.output import atomic_set
from gebvkit.io.text import FilePath

_MARKER_MAJOR_HEADER = b"\x6c\x1b\x01"
_CHUNK_BYTES = 1 << 22


def write_bed(genotypes: Genotypes, path: FilePath) -> None:
    """Writes PATH.bed, .bim and .fam, with the counted allele as A1."""
    if 0 in genotypes.shape:
        raise InputError("there are no genotypes to write.")
    if not genotypes.calls.packed or genotypes.ploidy != 2:
        raise InputError("a .bed file holds only diploid calls of 0, 1 and 2, not dosages.")
    (n, p), samples, markers = genotypes.shape, genotypes.samples.astype(str), genotypes.markers
    ids = (
        pd.Index([f"marker{j + 1}" for j in range(p)]) if ids_of(markers) is None else markers.index
    )
    chromosomes = markers["chromosome"].fillna("0").replace("", "0")
    for labels in (samples, ids, pd.Index(chromosomes)):
        if (spaced := labels.str.contains(r"\s")).any():
            raise InputError(
                f"PLINK files cannot hold names with spaces: {examples(labels[spaced])}."
            )
    alleles = markers[["counted_allele", "other_allele"]].fillna("0").to_numpy()
    prefix = str(path).removesuffix(".bed")
    with atomic_set(f"{prefix}.bed", f"{prefix}.bim", f"{prefix}.fam") as (bed, bim, fam):
        fam.write(_fam_lines(samples, genotypes.family).encode())
        centimorgans = markers.reindex(columns=["centimorgans"])["centimorgans"].fillna(0)
        rows = zip(chromosomes, ids, centimorgans, markers["position"], alleles, strict=True)
        bim.write(
            "".join(
                f"{c}\t{id_}\t{cm:.10g}\t{at}\t{a}\t{b}\n" for c, id_, cm, at, (a, b) in rows
            ).encode()
        )
        bed.write(_MARKER_MAJOR_HEADER)
        for block in blocks(p, 1 + _CHUNK_BYTES // n):
            codes = genotypes.calls.select_columns(np.arange(p)[block]).state()[2][
                :, : (n + 3) // 4
            ]
            records = (~codes & 0xAA) | ((~codes >> 1 ^ codes) & 0x55)
            records[:, -1] &= 0xFF >> 2 * (-n % 4)
            bed.write(records.tobytes())


def _fam_lines(samples: pd.Index, family: pd.DataFrame | None) -> str:
    known = (
        pd.DataFrame(index=samples, columns=["family", "sire", "dam", "sex"])
        if family is None
        else family
    )
    known = known.assign(sex=known["sex"].map({"M": "1", "F": "2"})).astype(object).fillna("")
    return "".join(
        f"{group or id_} {id_} {sire or 0} {dam or 0} {sex or 0} -9\n"
        for id_, (group, sire, dam, sex) in zip(samples, known.to_numpy(), strict=True)
    )
