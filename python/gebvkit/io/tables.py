"""Delimited tables and workbooks as people save them, read into cells of text."""

import csv
import io
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from typing import NamedTuple

import pandas as pd

from gebvkit.errors import InputError, examples
from gebvkit.io.excel import is_workbook, read_sheet
from gebvkit.io.text import FilePath, read_text

# Names of a column of ids, in lower case: those that can mean nothing else, the surest first...
ID_NAMES = ("iid", "#iid", "id", "<trait>", "taxa", "germplasmname", "gid")
# ...and those that often do.
LIKELY_ID_NAMES = (
    *("animal", "genotype", "individual", "name", "sample"),
    *("accession", "accession_name", "clone", "cultivar", "hybrid", "line", "strain", "variety"),
)
MISSING_WORDS = frozenset(
    {"", ".", "?", "na", "n/a", "n.a.", "#n/a", "<na>", "nan", "null", "missing"}
)
# The start of text that a spreadsheet would run. Apostrophes count, so that escaping can be undone.
FORMULA = r"'*\s*[-=+@]"

_ESCAPE = re.compile(f"^'(?={FORMULA})")
_NUMERAL = re.compile(r"[-+]?[\d.,]*\d([eE][-+]?\d+)?")
_SAMPLE_ROWS = 200


Cells = tuple[str, ...]


class Row(NamedTuple):
    line: int
    cells: Cells


def read_table(
    path: FilePath,
    *,
    separator: str | None = None,
    header_line: int | None = None,
    sheet: str | None = None,
    is_header: Callable[[Cells], bool] | None = None,
) -> pd.DataFrame:
    """The cells of a table as text without surrounding spaces, indexed by line number.

    `separator` (" " for runs of spaces and tabs) and `header_line` (0 for no header, which names
    the columns V1, V2, ...) are found from the content unless given. An unnamed first column is
    named "row". `attrs` holds the `separator`, and as `titles` the rows above the header. Where the
    records are text, `is_header` must tell the header from them, and there need be none.
    """
    workbook = is_workbook(path)
    text = "" if workbook else read_text(path)
    try:
        separator = "\t" if workbook else separator or _find_separator(text)
        rows = (
            [Row(*row) for row in read_sheet(path, sheet)]
            if workbook
            else list(_split(text, separator))
        )
        if header_line is None and is_header:
            width, _ = _usual_width(rows)
            wide = (
                row for row in rows[:_SAMPLE_ROWS] if sum(map(bool, row.cells)) >= min(3, width - 1)
            )
            header_line = next((row.line for row in wide if is_header(row.cells)), 0)
        table = tabulate(rows, separator, header_line)
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    if re.search(f"'{FORMULA}", text):
        table = table.replace(_ESCAPE, "", regex=True).rename(columns=lambda n: _ESCAPE.sub("", n))
    return table


def tabulate(rows: list[Row], separator: str, header_line: int | None = None) -> pd.DataFrame:
    """Finds the header among rows that are not blank, and checks those below against it."""
    if not rows:
        raise InputError("the file is empty. It needs a line of column names, then the records.")
    if header_line == 0:
        header = Row(0, tuple(f"V{i + 1}" for i in range(_usual_width(rows)[0])))
    else:
        header = _find_header(rows, header_line)
    body = [row for row in rows if row.line > header.line]
    if not body:
        raise InputError(f"there are no records below the column names on line {header.line}.")

    names = _column_names(header, body, separator)
    table = pd.DataFrame(
        [_fitted(row, names, separator) for row in body],
        index=pd.Index([row.line for row in body], name="line"),
        columns=names,
        dtype=object,
    )
    for _, cells in table.loc[:, table.columns == ""].items():
        if cells.any():
            line = cells.astype(bool).idxmax()
            raise InputError(
                f'line {line} has "{cells[line]}" in a column without a name. Name the column on '
                f"line {header.line}, or quote any value that holds the separator {separator!r}."
            )
    table = table.loc[:, table.columns != ""]
    if table.columns.has_duplicates:
        raise InputError(
            f"line {header.line} names {examples(table.columns[table.columns.duplicated()])} "
            "more than once. Give each column its own name."
        )
    titles = [row.cells for row in rows if row.line < header.line]
    table.attrs = {"separator": separator, "titles": titles}
    return table


def _split(text: str, separator: str, *, strict: bool = True) -> Iterator[Row]:
    if len(separator) != 1:
        raise InputError(f'the option "separator" must be one character, not "{separator}".')
    lines: Iterable[str] = io.StringIO(text, newline=None)
    if separator == " ":
        lines = (line.replace("\t", " ").strip() for line in lines)
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict)
    line = 1
    try:
        for fields in reader:
            if any(cells := tuple(map(str.strip, fields))):
                yield Row(line, cells)
            line = reader.line_num + 1
    except csv.Error as error:
        raise InputError(
            f"line {line} cannot be split into fields ({error}). Check its quotation marks."
        ) from None


def _find_separator(text: str) -> str:
    """The mark that splits most rows into the same number of fields, or failing that spaces."""
    support = {}
    for mark in "\t;,|":
        rows = list(islice(_split(text, mark, strict=False), _SAMPLE_ROWS))
        split = [row for row in rows if len(row.cells) > 1]
        # Decimal commas also split rows evenly, but never between two names.
        divides = re.compile(rf"[^\d\s]\s*{re.escape(mark)}|{re.escape(mark)}\s*[^\d\s]")
        filled = ([cell for cell in row.cells if cell] for row in split)
        if 2 * len(split) >= len(rows):
            _, count = _usual_width(split)
            support[mark] = count * any(divides.search(mark.join(cells)) for cells in filled)
    return max(support, key=support.__getitem__) if any(support.values()) else " "


def _usual_width(rows: list[Row]) -> tuple[int, int]:
    """The commonest number of fields among the first rows, and how many have it."""
    counts = Counter(len(row.cells) for row in rows[:_SAMPLE_ROWS])
    return max(counts.items(), key=lambda item: (item[1], item[0]), default=(0, 0))


def _find_header(rows: list[Row], header_line: int | None) -> Row:
    """The fullest row above the first record, which is the first full row with a number."""
    if header_line is not None:
        for row in rows:
            if row.line == header_line:
                return row
        raise InputError(f'line {header_line} is blank. Check the option "header_line".')

    width, _ = _usual_width(rows)
    candidates: list[tuple[int, bool, Row]] = []
    for row in rows[:_SAMPLE_ROWS]:
        known = [cell.lower() for cell in row.cells if cell.lower() not in MISSING_WORDS]
        names_ids = any(cell in ID_NAMES + LIKELY_ID_NAMES for cell in known)
        is_full = len(row.cells) == width and len(known) >= width - 1
        if is_full and not names_ids and any(map(_NUMERAL.fullmatch, known)):
            break
        if len(known) <= width or names_ids:
            candidates.append((len(known), names_ids, row))
        if names_ids and len(known) >= width:
            break
    if not candidates:
        raise InputError(
            f"line {row.line} ({examples(row.cells)}) looks like a record, and no column names "
            'come before it. Set the option "header_line" to the line of names, or to 0 for none.'
        )
    header = max(candidates, key=lambda candidate: candidate[:2])[2]
    # Below <Phenotype>, TASSEL puts the columns' roles and then their names.
    return rows[2] if rows[0].cells[0].lower() == "<phenotype>" and rows[2:] else header


def _column_names(header: Row, body: list[Row], separator: str) -> Cells:
    names = header.cells
    if len(names) == _usual_width(body)[0] - 1 and _has_row_names(names, body, separator):
        names = ("", *names)
    while not names[-1]:
        names = names[:-1]
    names += ("",) * (min(len(row.cells) for row in body) - len(names))
    return (names[0] or "row", *names[1:])


def _has_row_names(names: Cells, body: list[Row], separator: str) -> bool:
    """Whether a header that is one field short is R's, which leaves the row names unnamed."""
    rows = [row.cells for row in body]
    if len({cells[0] for cells in rows}) < len(rows) or not any(cells[-1] for cells in rows):
        return False
    # A lost name, or a decimal comma that split a number, also leaves the header short.
    if names[0].lower() in ID_NAMES + LIKELY_ID_NAMES and not all(
        cells[0].isdigit() or cells[0] in cells[1:2] for cells in rows
    ):
        return False
    split_number = re.compile(r",[-+]?\d+,\d+(,|$)")
    return separator != "," or not all(split_number.search(",".join(cells)) for cells in rows)


def _fitted(row: Row, names: Cells, separator: str) -> Cells:
    """A row without its surplus empty fields. After commas, those may be a shifted row's end."""
    line, cells = row
    if len(cells) == len(names):
        return cells
    if len(cells) > len(names) and not any(cells[len(names) :]) and separator != ",":
        return cells[: len(names)]
    raise InputError(
        f"line {line} ({examples(cells)}) has {len(cells)} fields, but there are {len(names)} "
        f"columns ({examples(names)}). Correct the line, and quote any value that holds the "
        f'separator {separator!r}; or set the option "separator" or "header_line".'
    )
