"""PLINK 1 binary file sets: .bed, .bim and .fam."""

from pathlib import Path
from typing import BinaryIO

import numpy as np
import pandas as pd
from numpy.typing import NDArray

import gebvkit._core as _core
from gebvkit.data.genotypes import Genotypes
from gebvkit.errors import InputError
from gebvkit.io.labels import named_markers, sample_ids
from gebvkit.io.text import FilePath, read_text

_MAGIC = b"\x6c\x1b"
_MARKER_MAJOR, _SAMPLE_MAJOR = b"\x01", b"\x00"
_CHUNK_BYTES = 1 << 24


def read_bed(path: FilePath) -> Genotypes:
    """Counts allele A1, the fifth column of the .bim."""
    name = Path(path)
    prefix = name.with_suffix("") if name.suffix.lower() in (".bed", ".bim", ".fam") else name
    bed, bim, fam = (Path(f"{prefix}{suffix}") for suffix in (".bed", ".bim", ".fam"))
    with bed.open("rb") as file:
        header = file.read(3)
        if header not in (_MAGIC + _MARKER_MAJOR, _MAGIC + _SAMPLE_MAJOR):
            raise InputError(f"{bed} does not start as a PLINK 1 .bed file does.")
        families, ids = read_fields(fam, 6)[:2]
        samples, markers = sample_ids(ids, fam, families), read_bim(bim)
        expected = (
            f"the {len(samples):,} individuals of {fam} and {len(markers):,} markers of {bim}"
        )
        if header.endswith(_MARKER_MAJOR):
            calls = _read_records(file, len(samples), len(markers), bed, expected)
        else:
            calls = _read_records(file, len(markers), len(samples), bed, expected).transposed()
    return Genotypes(calls, samples, markers, ploidy=2, source=str(bed))


def read_bim(path: FilePath) -> pd.DataFrame:
    chromosomes, ids, _, positions, *alleles = read_fields(path, 6)
    counted, other = (np.where((a == "0") | (a == "."), None, a) for a in alleles)
    columns = {"chromosome": chromosomes, "position": whole_numbers(positions, path)}
    return named_markers(ids, columns | {"counted_allele": counted, "other_allele": other}, path)


def read_fields(path: FilePath, width: int) -> NDArray[np.object_]:
    """The columns of a file without a header, whose fields are set off by spaces or tabs."""
    text = read_text(path)
    for number, line in enumerate(text.splitlines(), 1):
        if (count := len(line.split())) not in (0, width):
            raise InputError(f"{path}: line {number} has {count} fields, and needs {width}.")
    if not (fields := text.split()):
        raise InputError(f"{path} is empty.")
    return np.array(fields, dtype=object).reshape(-1, width).T


def whole_numbers(positions: NDArray[np.object_], path: FilePath) -> NDArray[np.int64]:
    """R writes 100000 as 1e+05, so these are read as floats."""
    try:
        with np.errstate(invalid="raise"):
            return positions.astype(float).astype(np.int64)
    except (ValueError, FloatingPointError) as cause:
        raise InputError(f"{path}: a marker's position is not a number ({cause}).") from None


def _read_records(
    file: BinaryIO, calls: int, records: int, bed: Path, expected: str
) -> _core.Calls:
    length = (calls + 3) // 4
    _core.require_memory(length * records, f"The genotypes of {bed}")
    misfit = f"{bed} does not fit {expected}"
    size = f"they need {3 + length * records:,} bytes"
    per_chunk = min(records, max(1, _CHUNK_BYTES // length))
    buffer = np.empty((per_chunk, length), np.uint8)
    parts = []
    for first in range(0, records, per_chunk):
        chunk = buffer[: records - first]
        if file.readinto(chunk) < chunk.size:  # type: ignore[attr-defined]
            raise InputError(f"{misfit}: {size}, and it is shorter. It may have been cut.")
        if calls % 4 and (chunk[:, -1] >> 2 * (calls % 4)).any():
            raise InputError(
                f"{misfit}: it holds calls beyond the last. A line may have been lost."
            )
        parts.append(_core.Calls.from_bed(chunk, calls))
    if file.read(1):
        raise InputError(
            f"{misfit}: {size}, and it is longer. The three files must belong together."
        )
    return _core.Calls.join_columns(parts)
