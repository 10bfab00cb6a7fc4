"""Genotypes as a model sees them: its markers and counted alleles, about its training means."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

import gebvkit._core as _core

Floats = NDArray[np.float64]
Selection = NDArray[np.intp] | slice

_PANEL_ENTRIES = 1 << 22


@dataclass(frozen=True)
class CentredCalls:
    calls: _core.Calls
    """One column for each of the model's markers. That of an absent marker is a stand-in."""
    means: Floats
    signs: Floats
    """1, or -1 where the other allele is counted, or 0 where the marker is absent."""

    def __len__(self) -> int:
        return self.calls.shape[0]

    def rows(self, rows: Selection) -> "CentredCalls":
        return replace(self, calls=self.calls.select_rows(np.arange(len(self))[rows]))

    def markers(self, markers: Selection) -> "CentredCalls":
        calls = self.calls.select_columns(np.arange(len(self.means))[markers])
        return CentredCalls(calls, self.means[markers], self.signs[markers])

    def times(self, effects: NDArray[Any]) -> Floats:
        """`effects` has a row for each marker, and may have several columns."""
        signed = (effects.T * self.signs).T.reshape(len(effects), -1)
        return self.calls.times(self.means, signed).reshape(len(self), *effects.shape[1:])

    def dense(self) -> Floats:
        """Missing calls are 0."""
        return self.calls.decode_about(self.means) * self.signs

    def panels(self, *others: "CentredCalls") -> Iterator[slice]:
        """Runs of markers that are small enough to hold dense, here and in `others`."""
        return blocks(len(self.means), max(64, _PANEL_ENTRIES // max(map(len, (self, *others)))))

    def products(self, other: "CentredCalls") -> Floats:
        """Each of these individuals with each of the others, summed over the markers."""
        total = np.zeros((len(self), len(other)))
        for panel in self.panels(other):
            total += self.markers(panel).dense() @ other.markers(panel).dense().T
        return total

    def squared_norms(self, unobserved: Floats | None = None) -> Floats:
        """Each individual's product with itself. A missing call adds its `unobserved` value."""
        total = np.zeros(len(self))
        for panel in self.panels():
            part = self.markers(panel)
            total += np.square(part.dense()).sum(axis=1)
            if unobserved is not None:
                total += (np.isnan(part.calls.decode()) | (part.signs == 0)) @ unobserved[panel]
        return total


def blocks(count: int, size: int) -> Iterator[slice]:
    return (slice(first, first + size) for first in range(0, count, size))
