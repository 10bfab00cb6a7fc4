"""Tables with a call in each cell, and the individuals in the rows or in the columns."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from gebvkit.data.genotypes import marker_table
from gebvkit.data.headings import common_stems, role_of, stem
from gebvkit.errors import InputError, examples
from gebvkit.io.body import Body, Texts
from gebvkit.io.calls import pack
from gebvkit.io.labels import described_markers, sample_ids
from gebvkit.io.letters import are_letters, spelling
from gebvkit.io.lines import Head, Row, usual
from gebvkit.io.options import ReadOptions
from gebvkit.io.orientation import first_are_markers
from gebvkit.io.roles import UNNAMED, id_column, is_run, overlap
from gebvkit.io.store import GenotypeFile
from gebvkit.io.strangers import Axis, leave_out_strangers, refuse_doubtful_markers
from gebvkit.io.survey import LARGE, MISSING, TEXT, Survey, kinds_of
from gebvkit.io.text import Source
from gebvkit.runtime import notes

_MOST_SPELLINGS = 20
_EDGE = 40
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
            raise _unknown_format(source, head.rows[0].cells)
        width = max(len(row.names) for row in headers[:1] or rows[:1])
        if (
            headers
            and min(len(r.cells) for r in rows[:9]) > width
            and any(r.names[width:] for r in rows)
        ):
            headers[0], width = (
                Row(headers[0].line, ("", *headers[0].cells)),
                width + 1,
            )  # as R writes
        padded = [Row(row.line, (*row.cells, *[""] * width)[:width]) for row in headers + rows]
        return cls(head.separator, padded[:count], padded[count:], options)

    @cached_property
    def names(self) -> list[str]:
        """The columns' headings. DArT's rows of plates start with a star."""
        first = next((row for row in self.headers if row.cells[0] != "*"), None)
        return (
            [first.cells[0] or UNNAMED, *first.cells[1:]]
            if first
            else [UNNAMED, *[""] * (len(self.rows[0].cells) - 1)]
        )

    @cached_property
    def kinds(self) -> Texts:
        """Rows by fields."""
        cells = np.array([row.cells for row in self.rows], dtype=object)
        codes, words = pd.factorize(cells.ravel())
        return np.array(kinds_of(words, self.options)[0], dtype=object)[codes].reshape(cells.shape)

    @cached_property
    def text_fields(self) -> list[int]:
        """The fields that hold names, a map or row numbers, as far as these rows show."""
        kinds, names, stems = self.kinds, self.names, common_stems(self.names)
        worded = 2 * ((kinds == TEXT) | (kinds == LARGE)).sum(axis=0) > (kinds != MISSING).sum(
            axis=0
        )
        stars = [k for row in self.headers[:1] for k, cell in enumerate(row.cells) if cell == "*"]
        known = {*self.options.samples, *self.options.markers, *self.options.call_columns}
        declared = self.options.sample_column, self.options.marker_column
        fields = {k for k in np.flatnonzero(worded).tolist() if stem(names[k]) not in stems}
        fields |= {*range(max(stars, default=-1) + 1)}
        for k in {*range(len(names))[:_EDGE], *range(len(names))[-_EDGE:]}:
            heading = stem(names[k]) not in stems and names[k] not in known and role_of(names[k])
            cells = [row.cells[k] for row in self.rows if row.cells[k]]
            counts = is_run(cells) and min(len(cells), len(names)) > (5 if k else 1)
            if heading or names[k] in declared or counts or _distinct(cells) > _MOST_SPELLINGS:
                fields.add(k)
        first = {row.cells[0] for row in self.rows}
        if (
            not fields
            or names[0] == UNNAMED
            or (stem(names[0]) not in stems and 2 * len(first) > len(self.rows))
        ):
            fields.add(0)
        return sorted(fields)


def _unknown_format(source: Source, first: Iterable[str]) -> InputError:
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


class WideTable:
    """Finds which way round a table is, its names, and the rows and columns that hold calls."""

    def __init__(self, source: Source, outline: Outline, options: ReadOptions) -> None:
        self.source, self.options, self._outline = source, options, outline
        fields, names = outline.text_fields, outline.names
        leading = next((k for k, field in enumerate(fields) if k != field), len(fields))
        after = outline.headers[-1].line if outline.headers else outline.rows[0].line - 1
        if len(names) - len(fields) <= (len(fields) > 4):  # such as a map, with one small number
            raise _unknown_format(source, names)
        body = Body(source, after, outline.separator, leading, len(names) - leading)
        described = fields if len(fields) <= 2 * _EDGE else fields[:_EDGE] + fields[-_EDGE:]
        self.survey = survey = Survey(source, body, options, described)
        survey.leave_out(places=np.isin(np.arange(leading, len(names)), fields))
        self.side = {names[field] or f"V{field + 1}": survey.texts[field] for field in described}
        self.top = [np.array(row.cells[leading:], dtype=object) for row in outline.headers]
        self._leading = leading

    def read(self, marker_per_line: bool | None = None, header: int | None = None) -> GenotypeFile:
        """`header` is the row of names to take, unless another holds the known ids."""
        options, survey = self.options, self.survey
        if marker_per_line is None:
            marker_per_line = self._has_marker_rows()
        if marker_per_line and not self.top:
            raise InputError(
                f"{self.source} has markers in its rows, and no header with the individuals' ids."
            )
        if marker_per_line:
            column = id_column(
                self.side,
                "marker",
                options.markers,
                options.marker_column,
                "marker_column",
                self.source,
            )
        else:
            column = id_column(
                self.side,
                "sample",
                options.samples,
                options.sample_column,
                "sample_column",
                self.source,
            )
        known = options.samples if marker_per_line else options.markers
        lines = Axis(self.side[column], marker_per_line, options)
        places = Axis(self._top_names(known, header), not marker_per_line, options)
        if not marker_per_line:  # R/qtl's rows of chromosomes and positions have no name
            survey.leave_out(lines=np.logical_and.accumulate(lines.names == ""))
        leave_out_strangers(survey, lines, places)
        if self.top and not (
            marker_per_line and any(role_of(name) == "position" for name in self.side)
        ):
            markers = (lines, survey.lines) if marker_per_line else (places, survey.places)
            refuse_doubtful_markers(survey, *markers)
        self._report(
            column, marker_per_line, [*lines.names[~survey.lines], *places.names[~survey.places]]
        )

        packed = pack(survey, marker_per_line)
        side = {name: values[survey.lines] for name, values in self.side.items()}
        top = places.names[survey.places]
        if marker_per_line:
            ids, about = side.pop(column), side
            samples = sample_ids(
                self._without_suffix(top, places.names), self.source, replicates=True
            )
        else:
            ids, about = top, self._map_rows(lines.names)
            families = next((v for name, v in side.items() if role_of(name) == "family"), None)
            samples = sample_ids(side[column], self.source, families, replicates=True)
        if not self.top:
            unnamed = marker_table(pd.DataFrame(packed.alleles, pd.RangeIndex(len(top))))
            return packed.file(self.source, samples, unnamed)
        return packed.file(
            self.source, samples, described_markers(ids, about, packed.alleles, self.source)
        )

    def _has_marker_rows(self) -> bool:
        survey, first = self.survey, next(iter(self.side.values()))
        if (
            not self.top
            and TEXT not in kinds_of(first[:99], self.options)[0]
            and len(set(first)) < len(first)
        ):
            raise InputError(
                f"{self.source} has no ids, so no record can be joined to it. "
                "Add a row and a column of them."
            )
        names = self.top[0][survey.places] if self.top else np.array([])
        if (
            len(first) > 2
            and np.array_equal(first, names)
            and not (is_run(first) and survey.totals.keys() <= {"", "0", "1", "2"})
        ):
            raise InputError(
                f"{self.source} has the same ids down its side and along its top, so it holds "
                "relationships and not genotypes. "
                "In Python, give it to gk.KernelBLUP as a DataFrame."
            )
        if self.options.rows or not self.top:
            return self.options.rows == "markers"
        bare = self._without_suffix(names, self.top[0])
        top = {"": bare} | {
            row.cells[0]: row.cells[self._leading :]
            for row in self._outline.headers[1:] + self._outline.rows[:3]
            if role_of(row.cells[0]) in ("chromosome", "position")
        }
        further = []
        if are_letters(survey.totals):  # a marker has two alleles, and an individual has them all
            called = [bool(call) for call in map(spelling(survey.totals).get, survey.kinds)]
            in_line, in_place = (
                np.count_nonzero(c[:, called], axis=1).mean()
                for c in (survey.by_line, survey.by_place)
            )
            further = [(in_place > max(4, 1.5 * in_line), in_line > max(4, 1.5 * in_place))]
        if (found := first_are_markers(self.side, top, self.options, further)) is None:
            raise InputError(
                f"{self.source} has {examples(first)} down its side and {examples(names)} "
                "along its top. Say which are the individuals: "
                'set the option "rows" to samples or markers.'
            )
        return found

    def _top_names(self, known: set[str], header: int | None) -> Texts:
        if not self.top:
            return np.full(len(self.survey.places), "0", dtype=object)
        distinct = [len(set(names)) for names in self.top]
        default = self.top[int(np.argmax(distinct)) if header is None else header]
        return max([default, *self.top], key=lambda names: overlap(names, known))

    def _without_suffix(self, names: Texts, all_names: Texts) -> Texts:
        """As "L1.GType" beside "L1.Score", or "L1.CEL" where "L1" is known."""
        shared = re.search(r"\.[A-Za-z_ ]+$", names[0]) if len(names) else None
        if not shared or not all(name.endswith(shared[0]) for name in names):
            return names
        if overlap(names, self.options.samples):
            return names
        bare = np.array([name[: -len(shared[0])] for name in names], dtype=object)
        beside = sum(name.startswith(f"{bare[0]}.") for name in all_names) > 1
        return bare if beside or overlap(bare, self.options.samples) else names

    def _map_rows(self, names: Texts) -> dict[str, Texts]:
        """The rows near the top that were left out, under their names or R/qtl's meaning."""
        survey, unnamed = self.survey, iter(["chromosome", "cM"])
        left_out = dict(zip(survey.line_numbers[~survey.lines], names[~survey.lines], strict=True))
        rows = [(row.cells[0], row) for row in self._outline.headers[1:]]
        rows += [(left_out[row.line], row) for row in self._outline.rows if row.line in left_out]
        return {
            name or next(unnamed, ""): np.array(row.cells[self._leading :], dtype=object)[
                survey.places
            ]
            for name, row in rows
        }

    def _report(self, column: str, marker_per_line: bool, left_out: list[str]) -> None:
        others = list(dict.fromkeys([*self.side.keys() - {column}, *filter(None, left_out)]))
        notes.info(
            f"{self.source}: each row is {'a marker' if marker_per_line else 'an individual'}, "
            f'named in column "{column}".'
            + f" Not calls: {examples(sorted(others), 12)}."
            * bool(others)
        )
