"""Numbers as people write them, with either decimal mark."""

import re
from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from gebvkit.data.headings import MISSING_WORDS
from gebvkit.errors import InputError

# Missing among numbers, but possible levels of a factor.
NO_NUMBER = frozenset({"-", "--", "\N{EN DASH}", "\N{EM DASH}", "*", "nd", "n.d."})


class _Notation:
    """Numbers with one decimal mark, and perhaps the other mark or spaces between thousands."""

    def __init__(self, decimal: str, thousands: str) -> None:
        thousands += " '\N{NO-BREAK SPACE}\N{NARROW NO-BREAK SPACE}\N{RIGHT SINGLE QUOTATION MARK}"
        whole = rf"(?:\d+|[1-9]\d{{0,2}}(?:[{thousands}]\d{{3}})+)"
        digits = rf"(?:{whole}(?:[{decimal}]\d*)?|[{decimal}]\d+)"
        self.fits = re.compile(rf"[-+\N{{MINUS SIGN}}]?{digits}(?:[eE][-+]?\d+)?").fullmatch
        self._plain = str.maketrans(decimal + "\N{MINUS SIGN}", ".-", thousands)

    def read(self, cells: Iterable[str]) -> NDArray[np.float64]:
        """The values of cells that all fit."""
        return np.array("\n".join(cells).translate(self._plain).split(), dtype=float)

    def value(self, cell: str) -> float:
        return self.read([cell])[0] if self.fits(cell) else np.nan


NOTATIONS = {".": _Notation(".", ","), ",": _Notation(",", ".")}


class Column:
    """The distinct cells of a column, and their values under each decimal mark that fits all."""

    def __init__(self, cells: pd.Series, marks: Iterable[str], missing: list[str]) -> None:
        self.cells = cells
        self.of_row, self.distinct = pd.factorize(cells.to_numpy())
        words = pd.Index([cell.lower() for cell in self.distinct], dtype=object)
        self.is_text = ~words.isin(MISSING_WORDS.union(code.lower() for code in missing))
        self.is_number = self.is_text & ~words.isin(NO_NUMBER)
        numerals = self.distinct[self.is_number]
        self.readings = {
            mark: NOTATIONS[mark].read(numerals)
            for mark in marks
            if all(map(NOTATIONS[mark].fits, numerals))
        }

    def ambiguous_line(self) -> int | None:
        """The first line whose number depends on the decimal mark."""
        if len(self.readings) < 2:
            return None
        differs = self.distinct[self.is_number][self.readings["."] != self.readings[","]]
        return self.cells.isin(differs).idxmax() if len(differs) else None

    def values(self, decimal: str, missing_numbers: list[float]) -> NDArray[Any]:
        if not self.readings:
            return np.where(self.is_text, self.distinct, np.nan)[self.of_row]
        numbers = np.full(len(self.distinct), np.nan)
        numbers[self.is_number] = self.readings.get(decimal, next(iter(self.readings.values())))
        return np.where(np.isin(numbers, missing_numbers), np.nan, numbers)[self.of_row]


def decimal_mark(columns: dict[str, Column], separator: str, path: str) -> str:
    """The mark for columns that fit both, such as one of 1.250 and 2.375: that of the others."""
    shown = {mark for c in columns.values() if len(c.readings) == 1 for mark in c.readings}
    if len(shown) == 1:
        return shown.pop()
    for name, doubtful in columns.items():
        line = doubtful.ambiguous_line()
        if line and (shown or separator == ";" or "," in "".join(doubtful.distinct)):
            raise InputError(
                f'{path}: line {line} has "{doubtful.cells[line]}" in column "{name}", where the '
                'mark may set off decimals or thousands. Set the option "decimal" to "." or ",".'
            )
    return "."
