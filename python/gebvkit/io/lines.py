"""Lines of text as cells: the one rule for the separator, and the one way to split by it."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import NamedTuple

from gebvkit.errors import InputError
from gebvkit.io.text import Source, open_text

SAMPLE_ROWS = 200
_HEAD_CHARACTERS, _FEWEST_HEAD_LINES = 1 << 20, 12

Cells = tuple[str, ...]


class Row(NamedTuple):
    line: int
    cells: Cells

    @property
    def names(self) -> list[str]:
        """The cells, without empty ones at the end."""
        cells = list(self.cells)
        while cells and not cells[-1]:
            cells.pop()
        return cells


class Head(NamedTuple):
    """The first rows of a file that may be too large to hold, without comments."""

    separator: str
    rows: list[Row]


def head(source: Source, separator: str | None = None) -> Head:
    lines, size = [], 0
    with open_text(source) as file:
        for line in file:
            lines.append("\n" if line.startswith("##") else line)
            size += len(lines[-1]) + _HEAD_CHARACTERS // SAMPLE_ROWS * (lines[-1] != "\n")
            if size > _HEAD_CHARACTERS and len(lines) - lines.count("\n") >= _FEWEST_HEAD_LINES:
                break
    text = "".join(lines)
    separator = separator or find_separator(text)
    if not (rows := list(split_rows(source, text, separator))):
        raise InputError(f"{source} is empty.")
    return Head(separator, rows)


def split_rows(source: Source, text: str, separator: str) -> Iterator[Row]:
    """The rows that are not blank. A space as the separator stands for runs of spaces and tabs."""
    if len(separator) != 1:
        raise InputError(f'the option "separator" must be one character, not "{separator}".')
    lines: Iterable[str] = io.StringIO(text, newline=None)
    if separator == " ":
        lines = (line.replace("\t", " ").strip() for line in lines)
    csv.field_size_limit(2**31 - 1)  # all of an animal's calls may be one field
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)
    line = 1
    try:
        for fields in reader:
            if any(cells := tuple(map(str.strip, fields))):
                yield Row(line, cells)
            line = reader.line_num + 1
    except csv.Error as error:
        raise InputError(
            f"{source}: line {line} cannot be split into fields ({error}). Check its quotation "
            "marks."
        ) from None


def find_separator(text: str) -> str:
    """The mark that splits most lines into the same number of fields, or failing that spaces."""
    unquoted = re.sub(r'"[^"]*"', "x", text[: 16 * _HEAD_CHARACTERS])
    filled = filter(str.strip, io.StringIO(unquoted, newline=None))
    lines, support = list(islice(filled, SAMPLE_ROWS)), {}
    for mark in "\t;,|":
        split = [line for line in lines if mark in line]
        # Decimal commas also split lines evenly, but never between two names.
        decimals = mark == "," and not any(
            re.search(r"[^\d\s,]\s*,+\s*[^\s,]|,\s*[^\d\s,]|\d,\d+,", line) for line in split
        )
        between = any(mark in line.strip().strip(mark) for line in split)
        if 2 * len(split) >= len(lines) and between and not decimals:
            support[mark] = usual(line.count(mark) for line in split)[1]
    spaces, spaced = usual(len(line.split()) for line in lines)
    if spaces > 1 and spaced > support.get("|", spaced):  # as in phased calls
        del support["|"]
    return max(support, key=support.__getitem__, default=" ")


def usual(widths: Iterable[int]) -> tuple[int, int]:
    """The commonest of these numbers, and how often it comes."""
    return max(Counter(widths).items(), key=lambda item: (item[1], item[0]), default=(0, 0))


def is_remark(cells: Iterable[str]) -> bool:
    """Whether a line below a table is a sentence or a comment, and not a record that was cut."""
    first, *others = [cell for cell in cells if cell] or [""]
    return first.startswith("#") or (not others and " " in first)
