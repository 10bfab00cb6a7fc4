"""PLINK 1 binary file sets: .bed, .bim and .fam."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

import gebvkit._core as _core
from gebvkit.data.centred import blocks
from gebvkit.data.join import Rows
from gebvkit.errors import InputError
from gebvkit.io.body import Texts, read_columns
from gebvkit.io.labels import allele_columns, plink_markers, plink_samples
from gebvkit.io.lines import head
from gebvkit.io.store import CallsBuilder, CallStore, GenotypeFile
from gebvkit.io.text import Source, first_bytes, open_bytes

MAGIC = b"\x6c\x1b"
_MARKER_MAJOR, _SAMPLE_MAJOR = b"\x01", b"\x00"
_CHUNK_BYTES = 1 << 22


def read_bed(bed: Source) -> GenotypeFile:
    """Counts allele A1, the fifth column of the .bim."""
    header, bim, fam = first_bytes(bed, 3), bed.companion(".bim"), bed.companion(".fam")
    if header not in (MAGIC + _MARKER_MAJOR, MAGIC + _SAMPLE_MAJOR):
        raise InputError(f"{bed} does not start as a PLINK 1 .bed file does.")
    (samples, family), (markers, columns, p) = read_fam(fam), read_bim(bim)
    n, by_marker = len(samples), header.endswith(_MARKER_MAJOR)
    misfit = f"{bed} does not fit the {n:,} individuals of {fam} and {p:,} markers of {bim}"
    records = _Records(bed, *((n, p) if by_marker else (p, n)), misfit)
    store: CallStore = records
    if not by_marker or bed.path.stat().st_size != records.size:  # it can only be read in order
        builder = CallsBuilder(bed, columns_are_markers=by_marker)
        for chunk in records.chunks():
            builder.add(_core.Calls.from_bed(chunk, records.calls))
        store = builder.finish()
    return GenotypeFile(str(bed), store, samples, markers, family=family, columns=columns)


def read_fam(fam: Source) -> tuple[pd.Index, pd.DataFrame]:
    """Any columns after the sex are traits."""
    width = max(5, len(head(fam, " ").rows[0].cells))
    return plink_samples(*read_columns(fam, width)[:5], source=fam)


def read_bim(bim: Source) -> tuple[pd.DataFrame, Rows | None, int]:
    """Also the columns of the markers that are used, and the number of all."""
    chromosomes, ids, *centimorgans, positions, counted, other = read_fields(bim, 6, 5)
    alleles, cm = allele_columns(counted, other), next(iter(centimorgans), None)
    return *plink_markers(ids, chromosomes, positions, cm, alleles, bim), len(ids)


def read_fields(source: Source, *widths: int) -> list[Texts]:
    """The columns of a file without a header, whose fields are set off by spaces or tabs."""
    first = len(head(source, " ").rows[0].cells)
    return read_columns(source, first if first in widths else widths[0])


@dataclass(frozen=True)
class _Records:
    """The `count` records of a .bed file, each with as many `calls`."""

    bed: Source
    calls: int
    count: int
    misfit: str

    @property
    def length(self) -> int:
        return (self.calls + 3) // 4

    @property
    def size(self) -> int:
        return 3 + self.length * self.count

    @property
    def bytes_per_individual(self) -> float:
        return self.count / 4

    def take(self, rows: Rows | None) -> _core.Calls:
        if rows is None:
            parts = [_core.Calls.from_bed(chunk, self.calls) for chunk in self.chunks()]
        elif rows[0] % 4 == 0 and rows[-1] - rows[0] == len(rows) - 1:
            stretch = slice(rows[0] // 4, rows[-1] // 4 + 1)
            parts = [_core.Calls.from_bed(c[:, stretch], len(rows)) for c in self._mapped()]
        else:
            needed, places = np.unique(rows // 4, return_inverse=True)
            unpacked = (
                _core.Calls.from_bed(chunk.take(needed, 1), 4 * len(needed))
                for chunk in self._mapped()
            )
            parts = [part.select_rows(4 * places + rows % 4) for part in unpacked]
        return _core.Calls.join_columns(parts)

    def chunks(self) -> Iterator[NDArray[np.uint8]]:
        """Each is valid until the next."""
        buffer = np.empty((min(self.count, 1 + _CHUNK_BYTES // self.length), self.length), np.uint8)
        size = f"{self.misfit}: they need {self.size:,} bytes"
        with open_bytes(self.bed) as file:
            file.read(3)
            for first in range(0, self.count, len(buffer)):
                chunk = buffer[: self.count - first]
                if file.readinto(chunk) < chunk.size:  # type: ignore[attr-defined]
                    raise InputError(f"{size}, and it is shorter. It may have been cut.")
                yield self._checked(chunk)
            if file.read(1):
                raise InputError(f"{size}, and it is longer. The three files must belong together.")

    def _mapped(self) -> Iterator[NDArray[np.uint8]]:
        """Only the pages that are touched are read."""
        for block in blocks(self.count, 1 + 8 * _CHUNK_BYTES // self.length):
            shape = len(range(self.count)[block]), self.length
            yield self._checked(
                np.memmap(self.bed.path, np.uint8, "r", 3 + block.start * self.length, shape)
            )

    def _checked(self, chunk: NDArray[np.uint8]) -> NDArray[np.uint8]:
        if self.calls % 4 and (chunk[:, -1] >> 2 * (self.calls % 4)).any():
            raise InputError(
                f"{self.misfit}: it holds calls beyond the last. A line may have been lost."
            )
        return chunk
