"""The header rows of a genotype table, and its columns of names, from its first rows."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from itertools import filterfalse

import numpy as np
import pandas as pd

from gebvkit.data.headings import common_stems, is_heading, role_of, stem
from gebvkit.errors import InputError, examples
from gebvkit.io.body import Texts
from gebvkit.io.lines import Head, Row, usual
from gebvkit.io.options import ReadOptions
from gebvkit.io.roles import UNNAMED, is_run
from gebvkit.io.survey import LARGE, MISSING, TEXT, kinds_of
from gebvkit.io.text import Source

_MOST_SPELLINGS = 20
_BASES = re.compile(r"[ACGT/|]+", re.I)
EDGE = 40
"""Columns of names are looked for among this many at either end, and any with text between."""


@dataclass(frozen=True)
class Outline:
    """What the first rows of a table show."""

    separator: str
    headers: list[Row]
    """The full rows above the calls, each as wide as those. There may be none."""
    rows: list[Row]
    options: ReadOptions

    @classmethod
    def of(cls, source: Source, head: Head, options: ReadOptions) -> "Outline":
        width = usual(len(row.names) for row in head.rows[-9:])[0]
        # A title has far fewer cells than the table below it.
        full = [
            2 * sum(map(bool, row.cells)) > min(width, 6) and 2 * len(row.names) > width
            for row in head.rows
        ]
        rows = head.rows[[*full, True].index(True) :]
        count = next((k for k, row in enumerate(rows) if not _names(row, k, options)), len(rows))
        headers, rows = rows[:count], rows[count:]
        if not rows or width < 2:
            raise unknown_format(source, head.rows[0].cells)
        width = max(len(row.names) for row in headers[:1] or rows[:1])
        all_wider = min(len(row.cells) for row in rows[:9]) > width
        if headers and all_wider and any(row.names[width:] for row in rows):
            headers[0] = Row(headers[0].line, ("", *headers[0].cells))  # R leaves out the corner
            width += 1
        padded = [Row(row.line, (*row.cells, *[""] * width)[:width]) for row in headers + rows]
        return cls(head.separator, padded[:count], padded[count:], options)

    @cached_property
    def names(self) -> list[str]:
        """The columns' headings. DArT's rows of plates start with a star."""
        first = next((row for row in self.headers if row.cells[0] != "*"), None)
        cells = first.cells if first else [""] * len(self.rows[0].cells)
        return [cells[0] or UNNAMED, *cells[1:]]

    @cached_property
    def kinds(self) -> Texts:
        """Rows by fields."""
        cells = np.array([row.cells for row in self.rows], dtype=object)
        codes, words = pd.factorize(cells.ravel())
        return np.array(kinds_of(words, self.options)[0], dtype=object)[codes].reshape(cells.shape)

    @cached_property
    def text_fields(self) -> list[int]:
        """The fields that hold names, a map or row numbers, as far as these rows show."""
        names, stems = self.names, common_stems(self.names)
        words = ((self.kinds == TEXT) | (self.kinds == LARGE)).sum(axis=0)
        worded = np.flatnonzero(2 * words > (self.kinds != MISSING).sum(axis=0)).tolist()
        stars = [k for row in self.headers[:1] for k, cell in enumerate(row.cells) if cell == "*"]
        known = self.options.samples | self.options.markers | self.options.declared_calls
        edges = {*range(len(names))[:EDGE], *range(len(names))[-EDGE:]}

        fields = {k for k in worded if stem(names[k]) not in stems}
        fields |= {*range(max(stars, default=-1) + 1)}
        fields |= {k for k in edges if names[k] not in known and self._has_heading(k)}
        fields |= {*filter(self._holds_names, edges)}
        varied = 2 * len({row.cells[0] for row in self.rows}) > len(self.rows)
        if not fields or names[0] == UNNAMED or (varied and stem(names[0]) not in stems):
            fields.add(0)
        return sorted(fields)

    def _has_heading(self, field: int) -> bool:
        return is_heading(self.names[field], {*self.kinds[:, field]} - {MISSING} == {*"012"})

    def _holds_names(self, field: int) -> bool:
        """The user says so, or its cells count the rows, or are too varied for calls."""
        cells = [row.cells[field] for row in self.rows if row.cells[field]]
        return (
            self.names[field] in (self.options.sample_column, self.options.marker_column)
            or (is_run(cells) and min(len(cells), len(self.names)) > (5 if field else 1))
            or _distinct(list(filterfalse(_BASES.fullmatch, cells))) > _MOST_SPELLINGS
        )


def unknown_format(source: Source, first: Iterable[str]) -> InputError:
    return InputError(
        f"{source} is not in a genotype format that gebvkit knows, or has been cut. It starts with "
        f"{examples(first)}."
    )


def _distinct(cells: list[str]) -> int:
    """Calls repeat, unless they are fractions."""
    return len({cell for cell in cells if not re.fullmatch(r"-?\d*[.,]\d+(e-\d+)?", cell)})


def _names(row: Row, place: int, options: ReadOptions) -> bool:
    """Whether a row above the calls holds names. Only the first may have nothing but numbers."""
    cells = row.names[1:] if len(row.names) < 400 else row.names[1 :: len(row.names) // 200]
    kinds = kinds_of(cells or [""], options)[0]
    worded = sum(kind in (TEXT, LARGE) for kind in kinds)
    if place > 0:
        return row.cells[0] == "*" or (
            worded > 0.9 * len(kinds) and len(kinds) > 3 and TEXT in kinds
        )
    headed = row.cells[0] in ("", "*") or role_of(row.cells[0]) is not None
    distinct = _distinct(cells)
    lettered = not any(map(str.isdigit, "".join(cells)))
    unlike_calls = distinct > _MOST_SPELLINGS or (
        distinct == len(cells) and (lettered or distinct > 4)
    )
    return headed or 2 * worded > len(kinds) or unlike_calls
