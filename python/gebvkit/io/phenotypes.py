"""Phenotype tables: which column holds the ids, which hold numbers, and what is missing."""

from collections.abc import Iterable, Mapping
from typing import Any, Literal, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from gebvkit.data.design import one_spelling
from gebvkit.data.headings import MISSING_WORDS, role_of
from gebvkit.data.ids import as_text
from gebvkit.data.missing_codes import suspected_code
from gebvkit.errors import InputError, examples
from gebvkit.io.numerals import NO_NUMBER, NOTATIONS, Column, decimal_mark
from gebvkit.io.options import listed
from gebvkit.io.roles import find_name, id_column, known_as, qualified_ids
from gebvkit.io.tables import Table, read_table
from gebvkit.io.text import FilePath
from gebvkit.runtime import notes

_TASSEL_TAGS, _TASSEL_MISSING = {"<trait>", "<phenotype>"}, ["-999", "-99"]


class _Source(str):
    """A file's name, carrying the cells as written so that they outlive selections of a table.

    pandas deep-copies `attrs` at every step and stores them as JSON, hence a shared string.
    """

    cells: pd.DataFrame
    records: pd.DataFrame
    id_name: str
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
    known_ids: Any = (),
    missing: Iterable[str | float] | str | float = (),
    decimal: str | None = None,
    **layout: Any,
) -> pd.DataFrame:
    """Reads a table or workbook of records into a DataFrame indexed by id. An id may repeat.

    Ids are text. A column of numbers and missing values becomes float, and any other stays text.
    A table with the columns `trait` and `value` gets a further column for each trait.

    Args:
        id_column: that of the ids, if the table can be read in two ways.
        known_ids: genotypes, a pedigree or a list of ids, which show what column holds those.
        missing: codes such as -9, besides the usual words.
        decimal: "." or ",".
        layout: `separator` (one character, or " " for runs of blanks), `header_line` (that of the
            column names, or 0 to name them V1, V2, ...), `sheet` of a workbook, and `encoding`.
    """
    return records_of(read_table(path, **layout), id_column, known_as(known_ids), missing, decimal)


def records_of(
    table: Table,
    declared_ids: str | None,
    known: Mapping[str, str],
    missing: Iterable[str | float] | str | float,
    decimal: str | None,
    other_roles: Iterable[str] = (),
) -> pd.DataFrame:
    """`other_roles` are the columns that the user named as traits or effects."""
    if decimal not in (None, *NOTATIONS):
        raise InputError(f'the option "decimal" must be "." or ",", not "{decimal}".')
    source, cells, codes = _Source(table.source), table.cells, listed(missing)
    if any(row[0].lower() in _TASSEL_TAGS for row in [cells.columns, *table.titles]):
        codes += _TASSEL_MISSING
    id_name = _id_name(table, known, declared_ids, other_roles)
    ids = _ids(cells, id_name, known, source)
    notes.info(f'{source}: the ids are in column "{id_name}".')
    if stacked := _stacked(cells):
        traits, values = (cells[name] for name in stacked)
        spread = {
            name: values.where(traits == name, "")
            for name in traits.unique()
            if name and name not in cells
        }
        cells = pd.concat([cells, pd.DataFrame(spread)], axis=1)
    marks = [decimal] if decimal else list(NOTATIONS)
    columns = {name: Column(cells[name], marks, codes) for name in cells if name != id_name}
    source.decimal = decimal or decimal_mark(columns, table.separator, source)
    source.missing_numbers = [NOTATIONS["."].value(code.replace(",", ".")) for code in codes]
    source.cells, source.id_name = cells, id_name
    source.records = pd.DataFrame(
        {name: c.values(source.decimal, source.missing_numbers) for name, c in columns.items()}, ids
    )
    records = source.records.copy()
    records.attrs["source"] = source
    return records


def column(table: pd.DataFrame, name: str) -> pd.Series:
    """The column of this name, whatever its letter case and stray spaces."""
    source = table.attrs.get("source", "the table")
    if name not in table and name.casefold() == getattr(source, "id_name", "").casefold():
        raise InputError(
            f'{source}: column "{name}" holds the ids. If another does, set the option "id_column".'
        )
    return table[find_name(table.columns, name, source)]


def numeric_column(table: pd.DataFrame, name: str, *, real: Iterable[float] = ()) -> pd.Series:
    """A trait or covariate as floats.

    Text is an error. So is a usual code for missing, such as -999, that stands far outside the
    other values, unless it is listed in `real`.
    """
    values = column(table, name)
    if (
        (stacked := _stacked(table))
        and values.name == stacked[1]
        and table[stacked[0]].nunique() > 1
    ):
        traits = examples(table[stacked[0]].unique(), 9)
        raise InputError(f'column "{name}" holds several traits. Name one of them: {traits}.')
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


def factor_column(
    table: pd.DataFrame, name: str, *, letter_case: Literal["keep", "ignore"] | None = None
) -> pd.Series:
    """A factor as text labels, spelled as in the file, so `01` and `1` stay two levels.

    `letter_case` says whether labels that differ only in that are different levels.
    """
    values = column(table, name)
    labels = as_text(pd.Index(values)).to_numpy(dtype=object)
    source = _source_of(values)
    if source and pd.api.types.is_float_dtype(source.records[values.name].dtype):
        labels = _spellings(table, values, source, labels)
    factor = pd.Series(np.where(values.isna(), np.nan, labels), values.index, name=values.name)
    return (
        factor.astype("category")
        if letter_case == "keep"
        else one_spelling(factor, letter_case == "ignore")
    )


def _numbers_in_text(values: pd.Series) -> tuple[pd.Series, NDArray[np.bool_]]:
    """The numbers in a column of text, and which cells are neither a number nor missing."""
    source = _source_of(values)
    text = values.astype(str).where(values.notna().to_numpy(), "")
    present = ~text.str.lower().isin(MISSING_WORDS | NO_NUMBER).to_numpy()
    # A word is a likelier fault than a decimal mark, so it is the one to name first.
    words = present & ~text.map(lambda cell: any(n.fits(cell) for n in NOTATIONS.values()))
    numbers = text.map(NOTATIONS[source.decimal if source else "."].value).astype(float)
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


def _id_name(
    table: Table, known: Mapping[str, str], declared: str | None, others: Iterable[str]
) -> str:
    columns, named = table.columns, {name.casefold() for name in others}
    if declared is None:
        for roles in (
            table.titles[1:] if table.titles and table.titles[0][0].lower() == "<phenotype>" else ()
        ):
            declared = dict(zip(map(str.lower, roles), columns, strict=False)).get("taxa")
        columns = {
            name: cells
            for name, cells in columns.items()
            if name.casefold() not in named or role_of(name) in ("id", "sample") or name == declared
        } or columns
    return id_column(columns, "sample", set(known.values()), declared, "id_column", table.source)


def _ids(cells: pd.DataFrame, id_name: str, known: Mapping[str, str], path: str) -> pd.Index:
    ids = cells[id_name]
    if not ids.all():
        raise InputError(
            f'{path}: line {ids.eq("").idxmax()} has no id in column "{id_name}". Give it one, '
            'remove the line, or set the option "id_column".'
        )
    families = next((cells[name] for name in cells if role_of(name) == "family"), None)
    return qualified_ids(ids, families if role_of(id_name) == "id" else None, known).rename("id")


def _stacked(columns: Iterable[str]) -> tuple[str, str] | None:
    """The columns of traits' names and of their values, in a table with a line for each value."""
    by_role = {role_of(str(name)): name for name in columns}
    return (by_role["trait"], by_role["value"]) if by_role.keys() >= {"trait", "value"} else None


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
