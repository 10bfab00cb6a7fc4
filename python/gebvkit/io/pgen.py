"""PLINK 2 file sets: .pgen, .pvar and .psam. Every allele but REF is counted."""

import os

import numpy as np
import pandas as pd

from gebvkit.errors import InputError
from gebvkit.io.body import Texts, read_columns
from gebvkit.io.labels import allele_columns, plink_markers, plink_samples
from gebvkit.io.letters import note_multiallelic
from gebvkit.io.lines import head
from gebvkit.io.store import BLOCK_CALLS, CallsBuilder, GenotypeFile
from gebvkit.io.text import Source, uncompressed

_BIM = ["CHROM", "ID", "CM", "POS", "ALT", "REF"]
_FAM = ["FID", "IID", "PAT", "MAT", "SEX"]


def read_pgen(pgen: Source) -> GenotypeFile:
    try:
        import pgenlib
    except ImportError:
        raise InputError(f"{pgen} needs the Pgenlib package: pip install pgenlib") from None
    pvar, psam = pgen.companion(".pvar", ".bim"), pgen.companion(".psam", ".fam")
    sites, people = (
        _columns(pvar, _BIM, ["CHROM", "ID", "POS", "ALT", "REF"]),
        _columns(psam, _FAM, ["IID"]),
    )
    samples, family = plink_samples(*map(people.get, _FAM), source=psam)
    alleles, count = allele_columns(sites["ALT"], sites["REF"]), len(sites["ID"])
    markers, columns = plink_markers(
        sites["ID"], sites["CHROM"], sites["POS"], sites.get("CM"), alleles, pvar
    )
    note_multiallelic(markers["counted_allele"])
    offsets = np.append(0, np.cumsum(pd.Series(sites["ALT"]).str.count(",") + 2)).astype(np.uintp)

    builder, size = CallsBuilder(pgen), 1 + BLOCK_CALLS // len(samples)
    try:
        with (
            uncompressed(pgen) as plain,
            pgenlib.PgenReader(
                os.fsencode(plain), len(samples), count, allele_idx_offsets=offsets
            ) as reader,
        ):
            for first in range(0, count, size):
                block = np.empty((min(size, count - first), len(samples)), np.float32)
                reader.read_dosages_range(first, first + len(block), block, allele_idx=0)
                builder.add_values(np.where(block < 0, np.nan, 2 - block))
    except RuntimeError as error:
        raise InputError(
            f"{pgen} is damaged, or does not fit {pvar} and {psam}: {str(error).strip()}"
        ) from None
    return GenotypeFile(
        str(pgen), builder.finish(), samples, markers, family=family, columns=columns
    )


def _columns(source: Source, without_header: list[str], needed: list[str]) -> dict[str, Texts]:
    line, cells = head(source, " ").rows[0]
    headed, names = cells[0].startswith("#"), [name.removeprefix("#") for name in cells]
    if not headed:
        names = [name for name in without_header if name != "CM" or len(cells) > 5]
    if not set(needed) <= set(names):
        raise InputError(f"{source} lacks one of the columns {', '.join(needed)}.")
    columns = read_columns(source, max(len(cells), len(names)), after=line - (not headed))
    return dict(zip(names, columns, strict=False))
