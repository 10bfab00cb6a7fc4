"""Tables with a call in each cell, and the individuals in the rows or in the columns."""

import re

import numpy as np
import pandas as pd

from gebvkit.data.genotypes import marker_table
from gebvkit.data.headings import role_of
from gebvkit.errors import InputError, examples
from gebvkit.io.body import Body, Texts
from gebvkit.io.calls import pack
from gebvkit.io.labels import described_markers, sample_ids
from gebvkit.io.letters import are_letters, spelling
from gebvkit.io.options import ReadOptions
from gebvkit.io.orientation import first_are_markers
from gebvkit.io.outline import EDGE, Outline, unknown_format
from gebvkit.io.roles import id_column, is_run, overlap
from gebvkit.io.store import GenotypeFile
from gebvkit.io.strangers import Axis, leave_out_strangers, refuse_doubtful_markers
from gebvkit.io.survey import TEXT, Survey, kinds_of
from gebvkit.io.text import Source
from gebvkit.runtime import notes


class WideTable:
    """Finds which way round a table is, its names, and the rows and columns that hold calls."""

    def __init__(self, source: Source, outline: Outline, options: ReadOptions) -> None:
        self.source, self.options, self._outline = source, options, outline
        fields, names = outline.text_fields, outline.names
        leading = next((k for k, field in enumerate(fields) if k != field), len(fields))
        after = outline.headers[-1].line if outline.headers else outline.rows[0].line - 1
        if len(names) - len(fields) <= (len(fields) > 4):  # such as a map, with one small number
            raise unknown_format(source, names)
        body = Body(source, after, outline.separator, leading, len(names) - leading)
        described = fields if len(fields) <= 2 * EDGE else fields[:EDGE] + fields[-EDGE:]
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
        column = self._name_column(marker_per_line)
        known = options.samples if marker_per_line else options.markers
        lines = Axis(self.side[column], marker_per_line, options)
        places = Axis(self._top_names(known, header), not marker_per_line, options)
        if not marker_per_line:  # R/qtl's rows of chromosomes and positions have no name
            survey.leave_out(lines=np.logical_and.accumulate(lines.names == ""))
        leave_out_strangers(survey, lines, places)
        if not marker_per_line and self.top:
            refuse_doubtful_markers(survey, places, survey.places, survey.by_place)
        elif marker_per_line and "position" not in map(role_of, self.side):
            refuse_doubtful_markers(survey, lines, survey.lines, survey.by_line)
        left_out = [*lines.names[~survey.lines], *places.names[~survey.places]]
        self._report(column, marker_per_line, left_out)
        return self._packed(column, lines, places)

    def _name_column(self, marker_per_line: bool) -> str:
        side, options, source = self.side, self.options, self.source
        if marker_per_line:
            known, declared = options.markers, options.marker_column
            return id_column(side, "marker", known, declared, "marker_column", source)
        known, declared = options.samples, options.sample_column
        return id_column(side, "sample", known, declared, "sample_column", source)

    def _packed(self, column: str, lines: Axis, places: Axis) -> GenotypeFile:
        survey, marker_per_line = self.survey, lines.of_markers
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

    def _require_genotypes(self, first: Texts, names: Texts) -> None:
        """`first` are the cells down the side, and `names` those along the top."""
        has_text = TEXT in kinds_of(first[:99], self.options)[0]
        if not self.top and not has_text and len(set(first)) < len(first):
            raise InputError(
                f"{self.source} has no ids, so no record can be joined to it. "
                "Add a row and a column of them."
            )
        numbered = is_run(first) and self.survey.totals.keys() <= {"", "0", "1", "2"}
        if len(first) > 2 and np.array_equal(first, names) and not numbered:
            raise InputError(
                f"{self.source} has the same ids down its side and along its top, so it holds "
                "relationships and not genotypes. "
                "In Python, give it to gk.KernelBLUP as a DataFrame."
            )

    def _has_marker_rows(self) -> bool:
        survey, first = self.survey, next(iter(self.side.values()))
        names = self.top[0][survey.places] if self.top else np.array([])
        self._require_genotypes(first, names)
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
        each = "a marker" if marker_per_line else "an individual"
        rest = f" Not calls: {examples(sorted(others), 12)}." if others else ""
        notes.info(f'{self.source}: each row is {each}, named in column "{column}".{rest}')
