"""Tables with a line for each call: its sample, its marker, and the call or its two alleles."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

import gebvkit._core as _core
from gebvkit.data.centred import blocks
from gebvkit.data.headings import role_of
from gebvkit.errors import InputError, examples
from gebvkit.io.body import Body, Chunk
from gebvkit.io.calls import pack
from gebvkit.io.doses import NO_DOSE, dose_of
from gebvkit.io.labels import named_markers, sample_ids
from gebvkit.io.letters import are_letters
from gebvkit.io.options import ReadOptions, listed
from gebvkit.io.orientation import first_are_markers
from gebvkit.io.outline import Outline
from gebvkit.io.roles import Columns, find_name, id_column, is_run
from gebvkit.io.store import BLOCK_CALLS, GenotypeFile
from gebvkit.io.survey import LARGE, TEXT, Survey
from gebvkit.io.text import Source
from gebvkit.runtime import notes

_MOST_COLUMNS = 30


@dataclass(frozen=True)
class Pivot:
    """The calls as markers by samples, which a survey can read as it does a wide table."""

    source: Source
    samples: list[str]
    markers: list[str]
    words: list[str]
    """The first is the call of a pair that has no line."""
    cells: NDArray[np.uint32]
    lines: int

    @classmethod
    def of(cls, body: Body, sample: int, marker: int, call: list[int]) -> "Pivot":
        """Where two lines give one pair different calls, it has none."""
        samples, markers, words = {}, {}, {"": 0, "?": 1}  # type: ignore[var-annotated]
        cells: Any = np.zeros((0, 0), np.uint32)
        lines = 0
        for chunk in body:
            place = _numbered(chunk, [marker], markers), _numbered(chunk, [sample], samples)
            lacking = np.array([len(markers), len(samples)]) - cells.shape
            if (lacking > 0).any():
                more = np.where(lacking > 0, np.maximum(lacking, np.array(cells.shape) // 2), 0)
                _core.require_memory(4 * np.prod(more + cells.shape), f"The calls of {body.source}")
                cells = np.pad(cells, [(0, count) for count in more])
            codes, earlier = _numbered(chunk, call, words), cells[place]
            cells[place] = codes
            differ = (cells[place] != codes) | ((earlier > 0) & (earlier != codes))
            cells[place[0][differ], place[1][differ]] = 1
            lines += len(codes)
        cells = cells[: len(markers), : len(samples)]
        return cls(body.source, list(samples), list(markers), list(words), cells, lines)

    def __iter__(self) -> Iterator[Chunk]:
        for block in blocks(len(self.cells), 1 + BLOCK_CALLS // max(1, len(self.samples))):
            cells = np.ascontiguousarray(self.cells[block])
            numbers = np.arange(len(cells)) + block.start + 1
            yield Chunk(numbers, np.empty((len(cells), 0), object), cells, self.words)

    def read(self, options: ReadOptions) -> GenotypeFile:
        survey = Survey(self.source, self, options)
        survey.where = lambda line, place: f'"{self.markers[line - 1]}" of "{self.samples[place]}"'
        packed = pack(survey, marker_per_line=True)
        markers = named_markers(self.markers, packed.alleles, self.source)
        return packed.file(self.source, sample_ids(self.samples, self.source), markers)


def _numbered(chunk: Chunk, fields: list[int], known: dict[str, int]) -> NDArray[np.intp]:
    """A number for the text of these fields on each line. New texts join `known`."""
    shape = [len(chunk.words)] * len(fields)
    codes, distinct = pd.factorize(np.ravel_multi_index(tuple(chunk.cells[:, fields].T), shape))
    words = np.array(chunk.words, dtype=object)
    texts = map("/".join, zip(*(words[k] for k in np.unravel_index(distinct, shape)), strict=True))
    return np.array([known.setdefault(text, len(known)) for text in texts])[codes]


def read_long_table(source: Source, outline: Outline, options: ReadOptions) -> GenotypeFile | None:
    """None if the table is not one: it needs one call on a line, and two names that recur."""
    names = outline.names
    if not outline.headers or not 3 <= len(names) <= _MOST_COLUMNS or options.rows:
        return None
    columns = {name: [row.cells[k] for row in outline.rows] for k, name in enumerate(names)}
    call = _call_columns(source, outline, options)
    labels = {
        name: values
        for name, values in columns.items()
        if name not in call and not all("." in v and dose_of(v) is not None for v in values if v)
    }
    if not call or len(labels) < 2:
        return None
    likely = [
        n
        for n in labels
        if role_of(n) in (None, "id", "sample", "marker", "trait") and not is_run(labels[n])
    ]
    if len(likely) == 2 and not (options.sample_column or options.marker_column):
        first, second = ({name: labels[name]} for name in likely)
        found = first_are_markers(first, second, options)
        marker, sample = likely if found is not False else likely[::-1]
    elif any(len(set(values)) < len(values) for values in labels.values()):
        try:
            found, (sample, marker) = True, _name_columns(source, labels, options)
        except InputError:
            if role_of(call[0]) == "call" or options.call_columns:
                raise
            return None
    else:
        return None
    body = Body(source, outline.headers[-1].line, outline.separator, 0, len(names))
    pivot = Pivot.of(body, names.index(sample), names.index(marker), list(map(names.index, call)))
    if 2 * max(pivot.cells.shape) > pivot.lines:
        return None
    if found is None:
        raise InputError(
            f'{source} has a line for each call. Set the option "sample_column" to "{sample}" '
            f'({examples(pivot.samples)}) or to "{marker}" ({examples(pivot.markers)}).'
        )
    notes.info(
        f'{source}: each row is a call, in {examples(call)}, of the marker in "{marker}" and the '
        f'individual in "{sample}".'
    )
    return pivot.read(options)


def _name_columns(source: Source, labels: Columns, options: ReadOptions) -> tuple[str, str]:
    """Those of the samples and of the markers."""
    taken = options.sample_column and find_name(labels, options.sample_column, source)
    rest = {name: values for name, values in labels.items() if name != taken}
    marker = id_column(
        rest, "marker", options.markers, options.marker_column, "marker_column", source
    )
    rest = {name: values for name, values in labels.items() if name != marker}
    return id_column(rest, "sample", options.samples, taken, "sample_column", source), marker


def _call_columns(source: Source, outline: Outline, options: ReadOptions) -> list[str]:
    """The one column of calls, or two of single alleles. None if there are more."""
    if options.call_columns and options.sample_column and options.marker_column:
        return [find_name(outline.names, name, source) for name in listed(options.call_columns)]
    # "genotype" heads the individuals, unless another column does.
    individuals = [name for name in outline.names if role_of(name) in ("id", "sample")]
    headed = [name for name in outline.names if role_of(name) == "call"]
    headed += [name for name in individuals if name.lower() == "genotype" and individuals[1:]]
    kinds = {
        name: Counter(column[~np.isin(column, [TEXT, LARGE])])
        for name, column in zip(outline.names, outline.kinds.T, strict=True)
        if (role_of(name) in (None, "call", "value", "other") or name.lower() == "genotype")
        and np.isin(column, [TEXT, LARGE]).mean() < 0.1  # a slip is named later
        # A sorted name runs on.
        and (name in headed or len(column) < 50 or np.mean(column[1:] != column[:-1]) > 0.1)
    }
    letters = [name for name, own in kinds.items() if are_letters(own)]
    doses = [
        n for n, own in kinds.items() if all(k in NO_DOSE or dose_of(k) is not None for k in own)
    ]
    discrete = [
        name for name in doses if all(k in NO_DOSE or float(k) % 0.5 == 0 for k in kinds[name])
    ]
    found = letters or discrete or doses
    named = [
        name for name in found if role_of(name) in ("call", "value") or name.lower() == "genotype"
    ]
    if len(named) == 1 or len(found) == 1:
        return named or found
    alleles = (
        len(found) == 2 and letters and all(len(k) <= 1 for name in found for k in kinds[name])
    )
    return found if alleles else []
