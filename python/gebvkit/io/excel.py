"""Excel and OpenDocument workbooks, as cells of text."""

import io
from datetime import datetime, time
from typing import Any

from gebvkit.errors import InputError, examples
from gebvkit.io.text import FilePath, first_bytes

_SIGNATURES = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")


def is_workbook(path: FilePath) -> bool:
    return first_bytes(path, 4) in _SIGNATURES


def read_sheet(path: FilePath, sheet: str | None) -> list[tuple[int, tuple[str, ...]]]:
    """The number and cells of each row that is not blank, in the named or the only filled sheet."""
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        workbook = CalamineWorkbook.from_filelike(io.BytesIO(first_bytes(path, -1)))
        sheets = {
            name: workbook.get_sheet_by_name(name, load_merged_cells=False)
            for name in workbook.sheet_names
        }
    except CalamineError as error:
        raise InputError(f"the workbook cannot be read ({error}).") from None
    filled = [name for name, content in sheets.items() if content.height]
    chosen = [name for name in filled if sheet is None or name.casefold() == sheet.casefold()]
    if len(chosen) != 1:
        raise InputError(
            f'the workbook has the sheets {examples(filled, 9)}. Set the option "sheet" to one.'
        )
    rows = (tuple(map(_text, row)) for row in sheets[chosen[0]].to_python(skip_empty_area=False))
    return [(number, cells) for number, cells in enumerate(rows, 1) if any(cells)]


def _text(value: Any) -> str:
    if isinstance(value, datetime) and value.time() == time():
        value = value.date()
    return str(value).strip().removesuffix(".0") if isinstance(value, float) else str(value).strip()
