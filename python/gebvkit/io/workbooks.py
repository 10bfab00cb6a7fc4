"""Excel and OpenDocument workbooks, as tab-separated text."""

import csv
import io
import re
import zipfile
from datetime import datetime, time
from pathlib import Path
from typing import Any

from gebvkit.errors import InputError, examples


def is_workbook(path: Path, start: bytes) -> bool:
    if start == b"PK\3\4" and zipfile.is_zipfile(path):
        with zipfile.ZipFile(path) as archive:
            return not {"[Content_Types].xml", "mimetype"}.isdisjoint(archive.namelist())
    return start in (b"PK\3\4", b"\xd0\xcf\x11\xe0")


def sheet_as_text(name: object, data: bytes, sheet: str | None) -> str:
    """A line for each row of the named or the only filled sheet."""
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        workbook = CalamineWorkbook.from_filelike(io.BytesIO(data))
        sheets = {
            title: workbook.get_sheet_by_name(title, load_merged_cells=False)
            for title in workbook.sheet_names
        }
    except CalamineError as error:
        raise InputError(f"{name}: the workbook cannot be read ({error}).") from None
    filled = [title for title, content in sheets.items() if content.height]
    chosen = [title for title in filled if sheet is None or title.casefold() == sheet.casefold()]
    if len(chosen) != 1:
        raise InputError(
            f'{name} has the sheets {examples(filled, 9)}. Set the option "sheet" to one.'
        )
    text, rows = io.StringIO(), sheets[chosen[0]].to_python(skip_empty_area=False)
    csv.writer(text, delimiter="\t", lineterminator="\n").writerows(map(_text, row) for row in rows)
    return text.getvalue()


def _text(value: Any) -> str:
    if isinstance(value, datetime) and value.time() == time():
        value = value.date()
    if isinstance(value, float):  # a fourth decimal shows that the point sets off no thousands
        return re.sub(r"(\.\d{3})$", r"\g<1>0", str(value).removesuffix(".0"))
    return str(value).replace("\n", " ").strip()
