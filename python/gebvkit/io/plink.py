"""PLINK 1 binary file sets: .bed, .bim and .fam."""

from collections.abc import Callable, Iterator
from math import ceil
from pathlib import Path
from typing import IO

import numpy as np
import pandas as pd
from numpy.typing import NDArray

import gebvkit._core as _core
from gebvkit.data.centred import blocks
from gebvkit.data.genotypes import Genotypes
from gebvkit.errors import InputError
from gebvkit.io.labels import allele_columns, named_markers, sample_ids, whole_numbers
from gebvkit.io.text import FilePath, companion, open_bytes, read_text

MAGIC = b"\x6c\x1b"
_MARKER_MAJOR, _SAMPLE_MAJOR = b"\x01", b"\x00"
_CHUNK_BYTES = 1 << 22


def read_bed(bed: Path, prefix: Path, most_bytes: float) -> Iterator[Genotypes]:
    """Counts allele A1, the fifth column of the .bim.

    An uncompressed file of more than `most_bytes` comes in parts, as consecutive individuals.
    """
    bim, fam = companion(prefix, ".bim"), companion(prefix, ".fam")
    with open_bytes(bed) as file:
        header = file.read(3)
        if header not in (MAGIC + _MARKER_MAJOR, MAGIC + _SAMPLE_MAJOR):
            raise InputError(f"{bed} does not start as a PLINK 1 .bed file does.")
        families, ids = read_fields(fam, 6)[:2]
        samples, markers = sample_ids(ids, fam, families), read_bim(bim)
        n, p, size = len(samples), len(markers), bed.stat().st_size
        misfit = f"{bed} does not fit the {n:,} individuals of {fam} and {p:,} markers of {bim}"
        if header.endswith(_SAMPLE_MAJOR):
            calls = _read_records(file, p, n, bed, misfit).transposed()
        elif size <= most_bytes or size != 3 + (n + 3) // 4 * p:
            calls = _read_records(file, n, p, bed, misfit)
        else:
            for rows in blocks(n, 4 * ceil(n / 4 / ceil(size / most_bytes))):
                calls = _read_individuals(bed, n, p, range(n)[rows], misfit)
                yield Genotypes(calls, samples[rows], markers, ploidy=2, source=str(bed))
            return
    yield Genotypes(calls, samples, markers, ploidy=2, source=str(bed))


def read_bim(path: FilePath) -> pd.DataFrame:
    chromosomes, ids, _, positions, counted, other = read_fields(path, 6)
    columns = {"chromosome": chromosomes, "position": whole_numbers(positions, path)}
    return named_markers(ids, columns | allele_columns(counted, other), path)


def read_fields(path: FilePath, *widths: int) -> NDArray[np.object_]:
    """The columns of a file without a header, whose fields are set off by spaces or tabs."""
    text = read_text(path)
    counts = np.fromiter(map(len, map(str.split, text.splitlines())), int)
    if not counts.any():
        raise InputError(f"{path} is empty.")
    width = first if (first := counts[counts > 0][0]) in widths else widths[0]
    for line in np.flatnonzero((counts != 0) & (counts != width))[:1]:
        raise InputError(f"{path}: line {line + 1} has {counts[line]} fields, and needs {width}.")
    return np.array(text.split(), dtype=object).reshape(-1, width).T


def _read_records(file: IO[bytes], calls: int, records: int, bed: Path, misfit: str) -> _core.Calls:
    length = (calls + 3) // 4
    _core.require_memory(length * records, f"The genotypes of {bed}")
    size = f"they need {3 + length * records:,} bytes"

    def fill(chunk: NDArray[np.uint8], first: int) -> None:
        if file.readinto(chunk) < chunk.size:  # type: ignore[attr-defined]
            raise InputError(f"{misfit}: {size}, and it is shorter. It may have been cut.")

    packed = _pack(fill, calls, records, misfit)
    if file.read(1):
        raise InputError(
            f"{misfit}: {size}, and it is longer. The three files must belong together."
        )
    return packed


def _read_individuals(bed: Path, n: int, p: int, rows: range, misfit: str) -> _core.Calls:
    """Their stretch of each marker's record. They start at a whole byte."""
    with bed.open("rb", buffering=0) as file:

        def fill(chunk: NDArray[np.uint8], first: int) -> None:
            for marker, stretch in enumerate(chunk, first):
                file.seek(3 + marker * ((n + 3) // 4) + rows.start // 4)
                file.readinto(stretch)

        return _pack(fill, len(rows), p, misfit)


def _pack(
    fill: Callable[[NDArray[np.uint8], int], None], calls: int, records: int, misfit: str
) -> _core.Calls:
    """fill(chunk, first) reads a record into each row of the chunk."""
    length = (calls + 3) // 4
    buffer = np.empty((min(records, max(1, _CHUNK_BYTES // length)), length), np.uint8)
    parts = []
    for first in range(0, records, len(buffer)):
        fill(chunk := buffer[: records - first], first)
        if calls % 4 and (chunk[:, -1] >> 2 * (calls % 4)).any():
            raise InputError(
                f"{misfit}: it holds calls beyond the last. A line may have been lost."
            )
        parts.append(_core.Calls.from_bed(chunk, calls))
    return _core.Calls.join_columns(parts)
