"""Calls between a reader and `Genotypes`. Few of them need be in memory at a time."""

import tempfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from math import ceil
from typing import IO, Any, Protocol

import numpy as np
import pandas as pd
from numpy.typing import NDArray

import gebvkit._core as _core
from gebvkit.data.centred import blocks
from gebvkit.data.genotypes import Genotypes
from gebvkit.data.join import Rows
from gebvkit.errors import InputError
from gebvkit.io.text import FilePath

BLOCK_CALLS = 1 << 20
"""How many calls a reader holds unpacked at a time."""
MOST_HELD_BYTES = 1 << 28
"""Beyond this, a reader's calls wait in a temporary file until it is known which are wanted."""
_GRANULE = 256
"""Every form of the calls stores a multiple of this many rows in whole bytes, without padding."""


class CallStore(Protocol):
    @property
    def bytes_per_individual(self) -> float: ...

    def take(self, rows: Rows | None) -> _core.Calls:
        """The calls of these individuals, in rising order, or of all."""


class CallsBuilder:
    """Collects columns, which are markers or else individuals, and packs each piece if it can."""

    def __init__(self, path: FilePath, columns_are_markers: bool = True) -> None:
        self._path, self._columns_are_markers = path, columns_are_markers
        self._pieces: list[Callable[[Rows | None], _core.Calls]] = []
        self._ends = [0]
        self._rows = self._column_bytes = 0
        self._spool: IO[bytes] | None = None

    def add(self, part: _core.Calls) -> None:
        if part.shape[1] == 0:
            return
        self._rows = part.shape[0]
        self._ends.append(self._ends[-1] + part.shape[1])
        self._column_bytes = max(self._column_bytes, part.nbytes // part.shape[1])
        if self._ends[-1] * self._column_bytes > MOST_HELD_BYTES:
            self._pieces.append(self._spooled(part))
        else:
            self._pieces.append(lambda rows: part if rows is None else part.select_rows(rows))

    def add_values(self, columns: NDArray[Any]) -> None:
        """Each row of `columns` becomes a column. NaN is missing."""
        self.add(_core.Calls.from_array(np.asarray(columns, dtype=np.float32).T))

    def finish(self) -> "CallsBuilder":
        if self._rows == 0:
            raise InputError(f"{self._path} holds no calls.")
        return self

    @property
    def bytes_per_individual(self) -> float:
        per_row = self._column_bytes * self._ends[-1] / self._rows
        return per_row if self._columns_are_markers else self._column_bytes

    def take(self, rows: Rows | None) -> _core.Calls:
        if self._columns_are_markers:
            return _core.Calls.join_columns([piece(rows) for piece in self._pieces])
        parts, rows = [], np.arange(self._ends[-1]) if rows is None else rows
        for piece, first, end in zip(self._pieces, self._ends, self._ends[1:], strict=False):
            if len(own := rows[(rows >= first) & (rows < end)] - first):
                part = piece(None).select_columns(own)
                # A selection would keep the whole piece in memory, and a copy does not.
                parts.append(
                    part if len(own) == end - first else _core.Calls.from_state(part.state())
                )
        return _core.Calls.join_columns(parts).transposed()

    def _spooled(self, part: _core.Calls) -> Callable[[Rows | None], _core.Calls]:
        spool = self._spool = self._spool or tempfile.TemporaryFile()  # noqa: SIM115
        (form, count, data), offset = part.state(), spool.seek(0, 2)
        shape, granule = data.shape, _GRANULE * (1, 16, 32)[form] // 4  # 2, 32 or 64 bits a call
        spool.write(data.data)
        spool.flush()

        def load(rows: Rows | None) -> _core.Calls:
            first, last = (0, count - 1) if rows is None else rows[[0, -1]]
            start, end = first // _GRANULE, last // _GRANULE + 1
            stored = np.memmap(spool, np.uint8, "r", offset, shape)[
                :, start * granule : end * granule
            ]
            size = min(count, end * _GRANULE) - start * _GRANULE
            calls = _core.Calls.from_state((form, int(size), np.ascontiguousarray(stored)))
            return calls if rows is None else calls.select_rows(rows - start * _GRANULE)

        return load


@dataclass(frozen=True)
class GenotypeFile:
    """A file that has been understood. Its individuals' calls are taken as they are needed."""

    source: str
    store: CallStore
    samples: pd.Index
    markers: pd.DataFrame
    ploidy: int = 2
    coding: str | None = None
    family: pd.DataFrame | None = None
    columns: Rows | None = None
    """The markers' places in the store, unless they fill it."""
    rows: Rows | None = None
    """The same for the samples."""
    convert: Callable[[_core.Calls], _core.Calls] = field(default=lambda calls: calls)

    def take(self, rows: Rows | None = None) -> Genotypes:
        chosen = self if rows is None or len(rows) == len(self.samples) else self.only(rows)
        size = len(chosen.samples) * self.store.bytes_per_individual
        _core.require_memory(size, f"The genotypes of {len(chosen.samples):,} in {self.source}")
        calls = self.store.take(chosen.rows)
        calls = self.convert(calls if self.columns is None else calls.select_columns(self.columns))
        return Genotypes(
            calls,
            chosen.samples,
            self.markers,
            self.ploidy,
            self.source,
            coding=self.coding,
            family=chosen.family,
        )

    def only(self, rows: Rows) -> "GenotypeFile":
        return replace(
            self,
            samples=self.samples[rows],
            family=None if self.family is None else self.family.iloc[rows],
            rows=rows if self.rows is None else self.rows[rows],
        )

    def parts(self, most_bytes: int) -> Iterator[Genotypes]:
        n = len(self.samples)
        count = ceil(n * self.store.bytes_per_individual / most_bytes)
        return (self.take(np.arange(n)[rows]) for rows in blocks(n, 4 * ceil(n / 4 / count)))


def recoded(calls: _core.Calls, change: Callable[[NDArray[Any]], NDArray[Any]]) -> _core.Calls:
    """`change` gets an even number of columns at a time, as an array."""
    order, size = np.arange(calls.shape[1]), 2 * (1 + BLOCK_CALLS // calls.shape[0])
    panels = (calls.select_columns(order[block]).decode() for block in blocks(len(order), size))
    return _core.Calls.join_columns([_core.Calls.from_array(change(panel)) for panel in panels])
