"""What the fits of several folds or traits on the same genotypes compute only once."""

from collections.abc import Callable, Hashable
from threading import RLock
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

import gebvkit._core as _core
from gebvkit.data.genotypes import Genotypes

Result = TypeVar("Result")


class SharedWork:
    """For fits on subsets of the given rows of `genotypes`.

    Shared relationships impute missing calls with the means of all those rows, which uses no
    record. If `exact`, they are shared only when no call is missing.
    """

    def __init__(self, genotypes: Genotypes, rows: NDArray[np.intp], exact: bool) -> None:
        self._arguments = genotypes, np.unique(rows[rows >= 0]), exact
        self.exact = exact
        self._latest: dict[str, tuple[Hashable, Any]] = {}
        self._lock = RLock()

    def __reduce__(self) -> tuple[Any, ...]:
        return SharedWork, self._arguments

    def latest(self, kind: str, key: Hashable, compute: Callable[[], Result]) -> Result:
        """The result of `compute`, which is kept until the same kind is asked for another key."""
        with self._lock:
            if kind not in self._latest or self._latest[kind][0] != key:
                self._latest.pop(kind, None)
                self._latest[kind] = key, compute()
            return self._latest[kind][1]

    def row_gram(self, rows: NDArray[np.intp]) -> NDArray[np.float64] | None:
        """X X' among `rows`, up to the centring of X; None if sharing would not pay."""
        _, shared_rows, _ = self._arguments
        if 3 * len(rows) < len(shared_rows):
            return None
        whole = self.latest("row gram", None, self._whole_gram)
        positions = np.searchsorted(shared_rows, rows)
        return None if whole is None else whole.T.take(positions, 0).take(positions, 1).T

    def _whole_gram(self) -> NDArray[np.float64] | None:
        genotypes, rows, exact = self._arguments
        calls, weights = genotypes[rows].calls, np.ones(len(rows))
        if exact and (calls.moments(weights)[2] < len(rows)).any():
            return None
        return _core.MarkerMatrix(calls, weights).row_gram()
