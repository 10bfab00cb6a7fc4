"""The one place where readers put their calls, piece by piece."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

import gebvkit._core as _core
from gebvkit.errors import InputError
from gebvkit.io.text import FilePath

BLOCK_CALLS = 1 << 20
"""How many calls a reader holds unpacked at a time."""


class CallsBuilder:
    """Collects columns, which are markers or else individuals, and packs each piece if it can."""

    def __init__(self, path: FilePath, columns_are_markers: bool = True) -> None:
        self._path, self._columns_are_markers = path, columns_are_markers
        self._parts: list[_core.Calls] = []
        self._columns = self._column_bytes = 0

    def add(self, part: _core.Calls) -> None:
        if part.shape[1] == 0:
            return
        self._parts.append(part)
        self._columns += part.shape[1]
        self._column_bytes = max(self._column_bytes, part.nbytes // part.shape[1])
        copies = 1 if self._columns_are_markers else 2
        _core.require_memory(
            copies * self._columns * self._column_bytes, f"The genotypes of {self._path}"
        )

    def add_values(self, columns: NDArray[Any]) -> None:
        """Each row of `columns` becomes a column. NaN is missing."""
        self.add(_core.Calls.from_array(np.asarray(columns, dtype=np.float32).T))

    def finish(self) -> _core.Calls:
        if not self._parts or self._parts[0].shape[0] == 0:
            raise InputError(f"{self._path} holds no calls.")
        calls = _core.Calls.join_columns(self._parts)
        return calls if self._columns_are_markers else calls.transposed()
