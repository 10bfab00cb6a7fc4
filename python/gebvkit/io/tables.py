"""Delimited tables and workbooks as people save them, read into cells of text."""

import re
import unicodedata
from collections.abc import Callable
from dataclasses import dataclass

import pandas as pd

from gebvkit.data.headings import MISSING_WORDS, role_of
from gebvkit.errors import InputError, examples
from gebvkit.io.lines import SAMPLE_ROWS, Cells, Row, find_separator, is_remark, split_rows, usual
from gebvkit.io.roles import UNNAMED
from gebvkit.io.text import FilePath, Source, read_text

# The start of text that a spreadsheet would run. Apostrophes count, so that escaping can be undone.
FORMULA = r"'*\s*[-=+@]"

_ESCAPE = re.compile(f"^'(?={FORMULA})")
_NUMERAL = re.compile(r"[-+]?[\d.,]*\d([eE][-+]?\d+)?")


@dataclass(frozen=True)
class Table:
    source: Source
    cells: pd.DataFrame
    """Text without surrounding spaces, indexed by line number."""
    separator: str
    header: Row
    """On line 0 if there is none. The columns are then V1, V2, and so on."""
    titles: list[Cells]

    @property
    def columns(self) -> dict[str, list[str]]:
        return {name: cells.tolist() for name, cells in self.cells.items()}


def read_table(
    path: FilePath,
    *,
    separator: str | None = None,
    header_line: int | None = None,
    sheet: str | None = None,
    encoding: str | None = None,
    find_header: Callable[[list[Row]], int] | None = None,
) -> Table:
    """`separator` (" " for runs of spaces and tabs) and `header_line` (0 for none) are found from
    the content unless given. Where the records are all text, `find_header` must find the line."""
    source = Source.of(path, encoding, sheet)
    text = unicodedata.normalize("NFC", read_text(source))
    separator = separator or find_separator(text)
    rows = list(split_rows(source, text, separator))
    try:
        if not rows:
            raise InputError(
                "the file is empty. It needs a line of column names, then the records."
            )
        while len(rows) > 2 and _is_footer(rows[-1], _width(rows)):
            rows.pop()
        if header_line is None:
            header_line = (find_header or _first_record_or_header)(rows)
        header = _header(rows, header_line)
        cells = _tabulate(header, [row for row in rows if row.line > header.line], separator)
    except InputError as error:
        raise InputError(f"{source}: {error}") from None
    if re.search(f"'{FORMULA}", text):
        cells = cells.replace(_ESCAPE, "", regex=True).rename(columns=lambda n: _ESCAPE.sub("", n))
    return Table(source, cells, separator, header, [r.cells for r in rows if r.line < header.line])


def _width(rows: list[Row]) -> int:
    return usual(len(row.cells) for row in rows[:SAMPLE_ROWS])[0]


def _is_footer(row: Row, width: int) -> bool:
    remark = is_remark(row.cells) and len(row.cells) < width
    return remark or role_of(next(filter(None, row.cells))) == "total"


def _header(rows: list[Row], line: int) -> Row:
    if line == 0:
        return Row(0, tuple(f"V{i + 1}" for i in range(_width(rows))))
    for row in rows:
        if row.line == line:
            return row
    raise InputError(f'line {line} is blank. Check the option "header_line".')


def _first_record_or_header(rows: list[Row]) -> int:
    """The fullest row above the first record, which is the first full row with a number."""
    if rows[0].cells[0].lower() == "<phenotype>" and rows[2:]:
        return rows[2].line  # TASSEL puts the columns' roles between this tag and their names
    width = _width(rows)
    candidates: list[tuple[int, bool, int]] = []
    for row in rows[:SAMPLE_ROWS]:
        known = [cell for cell in row.cells if cell.lower() not in MISSING_WORDS]
        names_ids = any(map(_names_ids, known))
        is_full = len(row.cells) == width and len(known) >= width - 1
        if is_full and not names_ids and any(map(_NUMERAL.fullmatch, known)):
            break
        if len(known) <= width or names_ids:
            candidates.append((len(known), names_ids, -row.line))
        if names_ids and len(known) >= width:
            break
    if not candidates:
        raise InputError(
            f"line {row.line} ({examples(row.cells)}) looks like a record, and no column names "
            'come before it. Set the option "header_line" to the line of names, or to 0 for none.'
        )
    return -max(candidates)[2]


def _names_ids(heading: str) -> bool:
    return role_of(heading) in ("id", "sample")


def _tabulate(header: Row, body: list[Row], separator: str) -> pd.DataFrame:
    names = header.cells
    # TASSEL names a trait once for each environment, and the environments on a line of their own.
    while body and body[0].cells[0].lower().startswith("<header"):
        levels = (
            body.pop(0).cells[1 - len(header.names) :]
            if separator == " "
            else body.pop(0).cells[1:]
        )
        if len(set(names)) < len(names):
            names = (names[0], *map("{} {}".format, header.names[1:], levels))
    if not body:
        raise InputError(f"there are no records below the column names on line {header.line}.")
    names = _column_names(names, body, separator)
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
    return table


def _column_names(names: Cells, body: list[Row], separator: str) -> Cells:
    if len(names) == _width(body) - 1 and _has_row_names(names, body, separator):
        names = ("", *names)
    while not names[-1]:
        names = names[:-1]
    names += ("",) * (min(len(row.cells) for row in body) - len(names))
    return (names[0] or UNNAMED + " names" * (UNNAMED in names), *names[1:])


def _has_row_names(names: Cells, body: list[Row], separator: str) -> bool:
    """Whether a header that is one field short is R's, which leaves the row names unnamed."""
    rows = [row.cells for row in body]
    if len({cells[0] for cells in rows}) < len(rows) or not any(cells[-1] for cells in rows):
        return False
    # A lost name, or a decimal comma that split a number, also leaves the header short.
    if _names_ids(names[0]) and not all(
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
