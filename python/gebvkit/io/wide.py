"""Text tables of calls, which are too wide for a general table reader. The core splits them."""

import csv
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

import gebvkit._core as _core
from gebvkit.errors import InputError
from gebvkit.io.text import FilePath, line_chunks, open_text

_CHUNK_CHARACTERS = 1 << 21
_HEAD_CHARACTERS = 1 << 20
_HEAD_LINES = 12


@dataclass(frozen=True)
class Line:
    number: int
    text: str

    @cached_property
    def separator(self) -> str:
        """A comma comes last because it may be a decimal mark, and a space stands for blanks."""
        return next((mark for mark in "\t;," if mark in self.text.strip()), " ")

    def fields(self, separator: str | None = None) -> list[str]:
        separator = separator or self.separator
        text = self.text.replace("\t", " ").strip() if separator == " " else self.text
        split = text.split(None if separator == " " else separator)
        if '"' in text:
            split = next(csv.reader([text], delimiter=separator, skipinitialspace=True))
        return [field.strip() for field in split]

    def names(self, separator: str | None = None) -> list[str]:
        """The fields, without empty ones at the end."""
        fields = self.fields(separator)
        while fields and not fields[-1]:
            fields.pop()
        return fields


def head(path: FilePath) -> list[Line]:
    """The first lines that are not blank."""
    lines: list[Line] = []
    size = 0
    with open_text(path) as file:
        for number, text in enumerate(file, 1):
            if text.strip().strip(" \t,;"):
                lines.append(Line(number, text.rstrip("\n")))
            size += len(text) + 1000
            if size > _HEAD_CHARACTERS and len(lines) >= _HEAD_LINES:
                break
    if not lines:
        raise InputError(f"{path} is empty.")
    return lines


class Chunk(NamedTuple):
    path: FilePath
    numbers: NDArray[np.intp]
    leading: NDArray[np.object_]
    """Lines by leading fields."""
    cells: NDArray[np.uint32]
    """Lines by places, as positions in `words`."""
    words: list[str]

    def refusal(self, word: int, reason: str) -> InputError:
        line, place = np.argwhere(self.cells == word)[0]
        return InputError(
            f'{self.path}: line {self.numbers[line]} has "{self.words[word]}" as its call number '
            f"{place + 1}, {reason}."
        )


@dataclass(frozen=True)
class Body:
    """The lines after line `after`. Each has `leading` fields of text and then `width` calls."""

    path: FilePath
    after: int
    separator: str
    leading: int
    width: int
    marker_per_line: bool
    fields_per_call: int = 1
    kept: int | None = None
    """How many of the leading fields are wanted, if not all."""

    def chunks(self, numbering_for_each: bool = False) -> Iterator[Chunk]:
        """Words keep their positions from chunk to chunk, unless each gets its own numbering."""
        if self.width < 1:
            raise InputError(f"{self.path} holds no calls.")
        kept = self.leading if self.kept is None else self.kept
        layout = _core.Layout(self.separator, self.leading, kept, self.width, self.fields_per_call)
        vocabulary, number = _core.Vocabulary(), self.after + 1
        words: list[str] = []
        for text in line_chunks(self.path, self.after, _CHUNK_CHARACTERS):
            if numbering_for_each:
                vocabulary, words = _core.Vocabulary(), []
            try:
                lines = _core.split_lines(text, number, layout, vocabulary)
                words += vocabulary.words_from(len(words))
                leading = np.array(lines.leading, dtype=object)
            except (InputError, UnicodeDecodeError) as error:
                raise InputError(f"{self.path}: {error}") from None
            number, numbers = lines.next_number, lines.numbers
            if not len(numbers):
                continue
            if text.endswith(self.separator.encode()) and not words[lines.cells[-1, -1]]:
                raise InputError(
                    f"{self.path} ends inside line {numbers[-1]}. It may have been cut."
                )
            yield Chunk(self.path, numbers, leading.reshape(len(numbers), -1), lines.cells, words)


class Table(NamedTuple):
    """A body, read."""

    calls: _core.Calls
    leading: NDArray[np.object_]
    """Leading fields by lines."""
    ploidy: int
    alleles: dict[str, object]
    """The marker table's columns of alleles, if the calls name them."""
