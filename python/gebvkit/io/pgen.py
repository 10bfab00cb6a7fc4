"""PLINK 2 file sets: .pgen, .pvar and .psam. Every allele but REF is counted."""

import io
import os
from pathlib import Path

import numpy as np
import pandas as pd

from gebvkit.data.genotypes import Genotypes
from gebvkit.errors import InputError
from gebvkit.io.builder import BLOCK_CALLS, CallsBuilder
from gebvkit.io.labels import allele_columns, named_markers, sample_ids, whole_numbers
from gebvkit.io.letters import note_multiallelic
from gebvkit.io.text import companion, read_text, uncompressed

_BIM = ["CHROM", "ID", "CM", "POS", "ALT", "REF"]
_FAM = ["FID", "IID", "PAT", "MAT", "SEX", "PHENO1"]


def read_pgen(pgen: Path, prefix: Path) -> Genotypes:
    try:
        import pgenlib
    except ImportError:
        raise InputError(f"{pgen} needs the Pgenlib package: pip install pgenlib") from None
    pvar, psam = companion(prefix, ".pvar"), companion(prefix, ".psam")
    variants, people = (
        _columns(pvar, _BIM, ["CHROM", "ID", "POS", "ALT", "REF"]),
        _columns(psam, _FAM, ["IID"]),
    )
    samples = sample_ids(people["IID"], psam, people.get("FID"))
    columns = {
        "chromosome": variants["CHROM"],
        "position": whole_numbers(variants["POS"].to_numpy(), pvar),
    }
    markers = named_markers(
        variants["ID"], columns | allele_columns(variants["ALT"], variants["REF"]), pvar
    )
    note_multiallelic(markers["counted_allele"])
    offsets = np.append(0, np.cumsum(variants["ALT"].str.count(",") + 2)).astype(np.uintp)

    builder, size = CallsBuilder(pgen), 1 + BLOCK_CALLS // len(samples)
    try:
        with (
            uncompressed(pgen) as plain,
            pgenlib.PgenReader(
                os.fsencode(plain), len(samples), len(markers), allele_idx_offsets=offsets
            ) as reader,
        ):
            for first in range(0, len(markers), size):
                block = np.empty((min(size, len(markers) - first), len(samples)), np.float32)
                reader.read_dosages_range(first, first + len(block), block, allele_idx=0)
                builder.add_values(np.where(block < 0, np.nan, 2 - block))
    except RuntimeError as error:
        raise InputError(
            f"{pgen} is damaged, or does not fit {pvar} and {psam}: {str(error).strip()}"
        ) from None
    return Genotypes(builder.finish(), samples, markers, 2, str(pgen))


def _columns(path: Path, without_header: list[str], needed: list[str]) -> pd.DataFrame:
    lines = [
        (k, line.split())
        for k, line in enumerate(io.StringIO(read_text(path), newline=None), 1)
        if line.strip() and not line.startswith("##")
    ]
    names = without_header
    if lines and lines[0][1][0].startswith("#"):
        names = [name.removeprefix("#") for name in lines.pop(0)[1]]
    if not lines or not set(needed) <= set(names):
        raise InputError(f"{path} is empty, or lacks one of the columns {', '.join(needed)}.")
    for number, fields in lines:
        if len(fields) < len(names):
            raise InputError(
                f"{path}: line {number} has {len(fields)} fields, and needs {len(names)}."
            )
    return pd.DataFrame([fields[: len(names)] for _, fields in lines], columns=names, dtype=object)
