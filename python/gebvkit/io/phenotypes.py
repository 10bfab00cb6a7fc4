"""Phenotype tables: which column holds the ids, which hold numbers, and what is missing."""

import re
from collections.abc import Iterable
from difflib import get_close_matches
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from gebvkit.data.ids import as_text
from gebvkit.data.missing_codes import suspected_code
from gebvkit.errors import InputError, examples
from gebvkit.io.tables import ID_NAMES, LIKELY_ID_NAMES, MISSING_WORDS, read_table
from gebvkit.io.text import FilePath

# Missing among numbers, but possible levels of a factor.
_NO_NUMBER = frozenset({"-", "--", "\N{EN DASH}", "\N{EM DASH}", "*", "nd", "n.d."})
_TASSEL_TAGS = {"<trait>", "<phenotype>"}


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


_NOTATIONS = {".": _Notation(".", ","), ",": _Notation(",", ".")}


class _Column:
    """The distinct cells of a column, and their values under each decimal mark that fits all."""

    def __init__(self, cells: pd.Series, marks: Iterable[str], missing: list[str]) -> None:
        self.cells = cells
        self.of_row, self.distinct = pd.factorize(cells.to_numpy())
        words = pd.Index([cell.lower() for cell in self.distinct], dtype=object)
        self.is_text = ~words.isin(MISSING_WORDS.union(code.lower() for code in missing))
        self.is_number = self.is_text & ~words.isin(_NO_NUMBER)
        numerals = self.distinct[self.is_number]
        self.readings = {
            mark: _NOTATIONS[mark].read(numerals)
            for mark in marks
            if all(map(_NOTATIONS[mark].fits, numerals))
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


class _Source(str):
    """A file's name, carrying the cells as written so that they outlive selections of a table.

    pandas deep-copies `attrs` at every step and stores them as JSON, hence a shared string.
    """

    cells: pd.DataFrame
    records: pd.DataFrame
    decimal: str
    missing_numbers: list[float]

    def __deepcopy__(self, memo: object) -> Self:
        return self

    def written(self, values: pd.Series) -> pd.DataFrame:
        """The `line`, `id`, `value` and `text` of each cell of the file's column of this name."""
        original, cells = self.records[values.name], self.cells[values.name]
        return pd.DataFrame(
            {"id": original.index, "value": original.array, "text": cells.array}, index=cells.index
        ).reset_index()

    def lines(self, column: str | None, id_: str, value: float) -> list[int]:
        """Where this id has this value in the column."""
        if column not in self.records:
            return []
        found = (self.records.index == id_) & (self.records[column] == value).to_numpy()
        return self.cells.index[found].tolist()


def read_phenotypes(
    path: FilePath,
    *,
    id_column: str | None = None,
    missing: Iterable[str | float] | str | float = (),
    decimal: str | None = None,
    separator: str | None = None,
    header_line: int | None = None,
    sheet: str | None = None,
) -> pd.DataFrame:
    """Reads a table or workbook of records into a DataFrame indexed by id. An id may repeat.

    Ids are text. A column of numbers and missing values becomes float, and any other stays text.
    `missing` adds codes such as -9 to the usual words. The other options are needed only where
    the file can be read in two ways: `decimal` is "." or ",", `separator` one character (" " for
    runs of blanks) and `header_line` the line of column names, or 0 to name them V1, V2, ...
    `sheet` names one of a workbook's several sheets.
    """
    if decimal not in (None, *_NOTATIONS):
        raise InputError(f'the option "decimal" must be "." or ",", not "{decimal}".')
    source = _Source(path)
    cells = read_table(path, separator=separator, header_line=header_line, sheet=sheet)
    layout, cells.attrs = cells.attrs, {}
    listed = (
        missing if isinstance(missing, Iterable) and not isinstance(missing, str) else [missing]
    )
    codes = [str(code).strip() for code in listed]
    if any(row[0].lower() in _TASSEL_TAGS for row in [cells.columns, *layout["titles"]]):
        codes.append("-999")

    id_name = _find_name(cells.columns, id_column, source) if id_column else _id_name(cells, source)
    ids = _ids(cells, id_name, source)
    marks = [decimal] if decimal else list(_NOTATIONS)
    columns = {name: _Column(cells[name], marks, codes) for name in cells if name != id_name}
    source.decimal = decimal or _decimal_mark(columns, layout["separator"], source)
    source.missing_numbers = [_NOTATIONS["."].value(code.replace(",", ".")) for code in codes]
    source.cells = cells
    source.records = pd.DataFrame(
        {name: c.values(source.decimal, source.missing_numbers) for name, c in columns.items()}, ids
    )
    records = source.records.copy()
    records.attrs["source"] = source
    return records


def column(table: pd.DataFrame, name: str) -> pd.Series:
    """The column of this name, whatever its letter case and stray spaces."""
    return table[_find_name(table.columns, name, table.attrs.get("source", "the table"))]


def numeric_column(table: pd.DataFrame, name: str, *, real: Iterable[float] = ()) -> pd.Series:
    """A trait or covariate as floats.

    Text is an error. So is a usual code for missing, such as -999, that stands far outside the
    other values, unless it is listed in `real`.
    """
    values = column(table, name)
    if pd.api.types.is_numeric_dtype(values.dtype):
        numbers = values.astype(float)
        wrong = np.isinf(numbers.to_numpy())
    else:
        numbers, wrong = _numbers_in_text(values)
    if wrong.any():
        raise InputError(
            f"{_first_cell(values[wrong])}, which is not a number. Correct it, or add it to the "
            'option "missing".'
        )
    real = [float(value) for value in real]
    if suspect := suspected_code(numbers, real):
        code, advice = suspect
        raise InputError(f"{_first_cell(values[numbers.to_numpy() == code])}, {advice}.")
    numbers.attrs = numbers.attrs | {"real": real}
    return numbers


def factor_column(table: pd.DataFrame, name: str) -> pd.Series:
    """A factor as text labels, spelled as in the file, so `01` and `1` stay two levels."""
    values = column(table, name)
    labels = as_text(pd.Index(values)).to_numpy(dtype=object)
    source = _source_of(values)
    if source and pd.api.types.is_float_dtype(source.records[values.name].dtype):
        labels = _spellings(table, values, source, labels)
    return pd.Series(np.where(values.isna(), np.nan, labels), values.index, name=values.name)


def _numbers_in_text(values: pd.Series) -> tuple[pd.Series, NDArray[np.bool_]]:
    """The numbers in a column of text, and which cells are neither a number nor missing."""
    source = _source_of(values)
    text = values.astype(str).where(values.notna().to_numpy(), "")
    present = ~text.str.lower().isin(MISSING_WORDS | _NO_NUMBER).to_numpy()
    # A word is a likelier fault than a decimal mark, so it is the one to name first.
    words = present & ~text.map(lambda cell: any(n.fits(cell) for n in _NOTATIONS.values()))
    numbers = text.map(_NOTATIONS[source.decimal if source else "."].value).astype(float)
    wrong = words if words.any() else present & ~np.isfinite(numbers)
    return numbers.mask(numbers.isin(source.missing_numbers if source else [])), wrong.to_numpy()


def _spellings(
    table: pd.DataFrame, values: pd.Series, source: _Source, otherwise: NDArray[Any]
) -> NDArray[Any]:
    """How the file wrote each number, or `otherwise` for one that did not come from there."""
    written = source.written(values)
    plain = written["text"].str.replace(r"(?<=\d)[.,]0$", "", regex=True)
    if plain.nunique() == written["text"].nunique():
        written["text"] = plain  # pandas saves 2003 as 2003.0 once a column has a gap.
    shared = table.columns.intersection(source.records.columns)
    if table[shared].equals(source.records[shared]):
        return written["text"].to_numpy(dtype=object)
    spellings = written.dropna().groupby(["id", "value"])["text"].agg(["first", "nunique"])
    found = spellings.reindex(pd.MultiIndex.from_arrays([values.index, values]))
    if (unsure := found["nunique"].to_numpy() > 1).any():
        raise InputError(
            f"{_first_cell(values[unsure])}, which another record of that id spells otherwise. "
            "Call factor_column before selecting or sorting rows, so that the levels stay apart."
        )
    return np.where(found["first"].isna(), otherwise, found["first"])


def _find_name(names: pd.Index, wanted: str, where: str) -> str:
    def folded(name: object) -> str:
        return " ".join(str(name).split()).casefold()

    matches = [wanted] if wanted in names else [n for n in names if folded(n) == folded(wanted)]
    if len(matches) == 1:
        return matches[0]
    by_folded = {folded(name): name for name in names}
    near = matches or [by_folded[name] for name in get_close_matches(folded(wanted), by_folded)]
    advice = f"Did you mean {examples(near)}?" if near else f"It has {examples(names, 12)}."
    raise InputError(f'{where} has no column "{wanted}". {advice}')


def _id_name(cells: pd.DataFrame, path: str) -> str:
    """A column whose name can only mean ids, or else the first unless there is reason to doubt."""
    for sure in ID_NAMES:
        if (cells.columns.str.lower() == sure).any():
            return _find_name(cells.columns, sure, path)
    first, *rest = cells.columns
    rivals = [name for name in rest if name.lower() in LIKELY_ID_NAMES]
    if first == "row" and all(cells[first].str.isdigit()) and rest:
        numbers = cells[first].map(int)
        if numbers.iloc[0] <= 1 and (np.diff(numbers) == 1).all():
            rivals = rivals or rest[:1]
    if rivals and first.lower() not in LIKELY_ID_NAMES:
        raise InputError(
            f'{path}: the ids could be in column "{first}" ({examples(cells[first])}) or in '
            f'"{rivals[0]}" ({examples(cells[rivals[0]])}). Set the option "id_column".'
        )
    return first


def _ids(cells: pd.DataFrame, id_name: str, path: str) -> pd.Index:
    ids = cells[id_name]
    if not ids.all():
        raise InputError(
            f'{path}: line {ids.eq("").idxmax()} has no id in column "{id_name}". Give it one, '
            'remove the line, or set the option "id_column".'
        )
    family = cells.columns[cells.columns.str.lower().isin(["fid", "#fid"])]
    if id_name.lower() == "iid" and len(family):
        qualified = cells[family[0]] + "_" + ids
        if qualified.nunique() > ids.nunique():
            ids = qualified
    return pd.Index(ids.to_numpy(), dtype=str, name="id")


def _decimal_mark(columns: dict[str, _Column], separator: str, path: str) -> str:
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


def _source_of(values: pd.Series) -> _Source | None:
    source = values.attrs.get("source")
    return source if isinstance(source, _Source) and values.name in source.records else None


def _first_cell(values: pd.Series) -> str:
    """Where the first of these values stands and how it is written, to begin a message."""
    id_, value = values.index[0], values.iloc[0]
    if source := _source_of(values):
        written = source.written(values)
        for cell in written[written["id"].eq(id_) & written["value"].eq(value)].itertuples():
            return f'{source}: line {cell.line} has "{cell.text}" in column "{values.name}"'
    return f'"{id_}" has "{value}" in column "{values.name}"'
