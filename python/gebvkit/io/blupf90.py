"""BLUPF90's and FImpute's SNP files: an id, then one unbroken string of calls without names."""

import re

import numpy as np
import pandas as pd

import gebvkit._core as _core
from gebvkit.data.genotypes import marker_table
from gebvkit.errors import InputError
from gebvkit.io.body import Body
from gebvkit.io.labels import sample_ids
from gebvkit.io.lines import Head
from gebvkit.io.store import CallsBuilder, GenotypeFile
from gebvkit.io.text import Source

_STRING = re.compile(r"[0-5]{4,}|(\d\.\d+){2,}")
# FImpute writes its phased heterozygotes as 3 and 4. Both write a missing call as 5.
_COPIES = np.array([[0, 1, 2, 1, 1, np.nan]], np.float32)


def first_string(head: Head) -> int | None:
    """The first row of calls, if this is such a file. FImpute's has a header."""
    for k, row in enumerate(head.rows[:2]):
        width = 3 if k and "chip" in map(str.lower, head.rows[0].cells) else 2
        if len(row.names) == width and _STRING.fullmatch(row.names[-1]):
            return k
    return None


def read_strings(source: Source, head: Head, first: int) -> GenotypeFile:
    line, (*leading, string) = head.rows[first].line, head.rows[first].names
    builder = CallsBuilder(source, columns_are_markers=False)
    ids: list[str] = []
    digits = b"012345" if len(leading) > 1 else b"0125"
    for chunk in Body(source, line - 1, head.separator, len(leading), 1):
        for number, text in zip(chunk.numbers, chunk.column(len(leading)), strict=True):
            if len(text) != len(string) or (calls := _calls(text, digits)) is None:
                raise InputError(
                    f"{source}: line {number} is not an id and {len(string)} characters of "
                    f"{', '.join(digits.decode())}, or of doses up to 2. The file may have been "
                    "cut or edited, or hold several chips, which must be imputed to one."
                )
            builder.add(calls)
        ids.extend(chunk.column(0))
    markers = marker_table(pd.DataFrame(index=pd.RangeIndex(string.count(".") or len(string))))
    return GenotypeFile(str(source), builder.finish(), sample_ids(ids, source), markers)


def _calls(text: str, digits: bytes) -> _core.Calls | None:
    if "." in text:
        doses = re.findall(r"\d\.\d+?(?=\d\.|$)", text)
        if sum(map(len, doses)) != len(text) or len(set(map(len, doses))) > 1:
            return None
        values = np.array(doses, dtype=np.float32)
        return _core.Calls.from_array(values[:, None]) if values.max() <= 2 else None
    data = text.encode()
    if data.translate(None, digits):
        return None
    codes = np.frombuffer(data, np.uint8).astype(np.uint32) - ord("0")
    return _core.calls_from_cells(codes[None], _COPIES, True)
