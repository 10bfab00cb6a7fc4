"""BLUPF90's SNP files: an id, then one unbroken string of calls. Markers have no names."""

import re

import numpy as np
import pandas as pd

import gebvkit._core as _core
from gebvkit.data.genotypes import Genotypes, marker_table
from gebvkit.errors import InputError
from gebvkit.io.builder import CallsBuilder
from gebvkit.io.labels import sample_ids
from gebvkit.io.text import FilePath, open_text

LINE = re.compile(r"\s*\S+\s+(\d{4,}|(\d\.\d+){2,})\s*")
_COPIES = np.array([[0, 1, 2, np.nan, np.nan, np.nan]], np.float32)  # 5 is missing


def read_blupf90(path: FilePath) -> Genotypes:
    builder, ids, length = CallsBuilder(path, columns_are_markers=False), [], None
    with open_text(path) as file:
        for number, line in enumerate(file, 1):
            if not (fields := line.split()):
                continue
            length = length or len(fields[-1])
            if len(fields) != 2 or len(fields[1]) != length or (calls := _calls(fields[1])) is None:
                raise InputError(
                    f"{path}: line {number} is not an id and {length} characters of 0, 1, 2 and 5, "
                    "or of doses up to 2. The file may have been cut or edited."
                )
            ids.append(fields[0])
            builder.add(calls)
    stored = builder.finish()
    markers = marker_table(pd.DataFrame(index=pd.RangeIndex(stored.shape[1])))
    return Genotypes(stored, sample_ids(ids, path), markers, 2, str(path))


def _calls(text: str) -> _core.Calls | None:
    if "." in text:
        doses = re.findall(r"\d\.\d+?(?=\d\.|$)", text)
        if sum(map(len, doses)) != len(text) or len(set(map(len, doses))) > 1:
            return None
        values = np.array(doses, dtype=np.float32)
        return _core.Calls.from_array(values[:, None]) if values.max() <= 2 else None
    data = text.encode()
    if data.translate(None, b"0125"):
        return None
    digits = np.frombuffer(data, np.uint8).astype(np.uint32) - ord("0")
    return _core.calls_from_cells(digits[None], _COPIES, True)
