"""HapMap files, in one letter or two."""

import numpy as np
from numpy.typing import NDArray

from gebvkit.data.genotypes import Genotypes
from gebvkit.io.labels import named_markers, sample_ids, whole_numbers
from gebvkit.io.letters import Call, letter_call, read_letters
from gebvkit.io.options import ReadOptions
from gebvkit.io.text import FilePath
from gebvkit.io.wide import Body, Chunk, Line

_LEADING = 11
# TASSEL's insertions and deletions. Other programs write the same for missing calls.
_INDELS = {"+": "++", "-": "--", "0": "+-"} | {pair: pair for pair in ("++", "--", "+-", "-+")}


def read_hapmap(path: FilePath, header: Line, options: ReadOptions) -> Genotypes:
    """Alleles come from the calls, because the column that lists them is often wrong."""
    names = header.names()[_LEADING:]
    body = Body(
        path, header.number, header.separator, _LEADING, len(names), marker_per_line=True, kept=4
    )
    table = read_letters(body, options, _call, _indels_elsewhere)
    ids, _, chromosomes, positions = table.leading
    columns = {"chromosome": chromosomes, "position": whole_numbers(positions, path)}
    markers = named_markers(ids, columns | table.alleles, path)
    return Genotypes(table.calls, sample_ids(names, path), markers, table.ploidy, str(path))


def _call(word: str) -> Call | None:
    if len(word) == 2 and {"+", "-"} & set(word) and set(word) & set("ACGT"):
        return tuple(word)
    return tuple(_INDELS[word]) if word in _INDELS else letter_call(word)


def _indels_elsewhere(chunk: Chunk) -> NDArray[np.bool_]:
    """They are calls only at a marker that lists + or - among its alleles."""
    indels = np.array([bool({"+", "-", "0"} & set(word)) for word in chunk.words])
    if not indels.any():
        return indels
    listed = np.array(["+" in alleles or "-" in alleles for alleles in chunk.leading[:, 1]])
    return ~listed[:, None] & indels
