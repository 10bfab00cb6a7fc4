"""The lines of a table that is too large for a general reader. The core splits them."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain, pairwise
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

import gebvkit._core as _core
from gebvkit.errors import InputError
from gebvkit.io.lines import is_remark, split_rows
from gebvkit.io.text import Source, line_chunks

_CHUNK_CHARACTERS = 1 << 21

Texts = NDArray[np.object_]


class Chunk(NamedTuple):
    numbers: NDArray[np.intp]
    leading: Texts
    """Lines by leading fields."""
    cells: NDArray[Any]
    """Lines by places, as positions in `words`."""
    words: list[str]

    def column(self, field: int) -> Texts:
        """The text of any field of the lines."""
        if field < (leading := self.leading.shape[1]):
            return self.leading[:, field]
        return np.array(self.words, dtype=object)[self.cells[:, field - leading]]


@dataclass(frozen=True)
class Body:
    """The lines after line `after`. Each has `leading` fields of text and then `width` cells."""

    source: Source
    after: int
    separator: str
    leading: int
    width: int
    fields_per_cell: int = 1

    def __iter__(self) -> Iterator[Chunk]:
        if self.width < 1:
            raise InputError(f"{self.source} holds no calls.")
        layout = _core.Layout(self.separator, self.leading, self.width, self.fields_per_cell)
        texts, number = line_chunks(self.source, self.after, _CHUNK_CHARACTERS), self.after + 1
        for text, following in pairwise(chain(texts, [b""])):
            text, vocabulary = text if following else self._without_footer(text), _core.Vocabulary()
            try:
                lines = _core.split_lines(text, number, layout, vocabulary)
                words, leading = vocabulary.words(), np.array(lines.leading, dtype=object)
            except InputError as error:
                raise InputError(f"{self.source}: {error}") from None
            except UnicodeDecodeError:
                raise InputError(
                    f'{self.source} is not all UTF-8. Set the option "encoding".'
                ) from None
            number, numbers, cells = lines.next_number, lines.numbers, lines.cells
            if not len(numbers):
                continue
            if text.endswith(self.separator.encode()) and not words[cells[-1, -1]]:
                raise InputError(
                    f"{self.source} ends inside line {numbers[-1]}. It may have been cut."
                )
            yield Chunk(numbers, leading.reshape(len(numbers), -1), cells, words)

    def _without_footer(self, text: bytes) -> bytes:
        """A footer is a remark, or has a few words and ends its line."""
        while line := text.rstrip().rpartition(b"\n")[2]:
            start = len(text.rstrip()) - len(line)
            rows = split_rows(
                self.source, line.decode(errors="replace").replace('"', ""), self.separator
            )
            cells = [cell for row in rows for cell in row.names]
            worded = text.endswith(b"\n") and any(
                c.isalpha() and len(c) > 2 for c in cells[1:] or cells
            )
            short = 2 * len(cells) <= self.leading + self.width
            if cells and not (short and (is_remark(cells) or worded)):
                break
            text = text[:start]
        return text


def read_columns(source: Source, width: int, after: int = 0, separator: str = " ") -> list[Texts]:
    """All fields of a file that has `width` of them on every line."""
    parts = [
        list(map(c.column, range(width))) for c in Body(source, after, separator, width - 1, 1)
    ]
    if not parts:
        raise InputError(f"{source} is empty.")
    return [np.concatenate(column) for column in zip(*parts, strict=True)]
