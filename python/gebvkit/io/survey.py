"""A first pass over a table of calls: which kinds of word each line and each place holds."""

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

import gebvkit._core as _core
from gebvkit.data.centred import Floats
from gebvkit.data.doses import LARGEST_DOSE
from gebvkit.data.headings import MISSING_WORDS
from gebvkit.errors import InputError
from gebvkit.io.body import Chunk, Texts
from gebvkit.io.options import ReadOptions
from gebvkit.io.store import MOST_HELD_BYTES
from gebvkit.io.text import Source

Mask = NDArray[np.bool_]

# A word's kind is the word itself in capitals, or one of these, or a number near it.
MISSING, TEXT, LARGE = "", "text", "large"
_NO_CALL = MISSING_WORDS | {"nocall", "no call", "nc", "uncallable", "bad", "ntc", "fail", "failed"}
_ALLELE = r"([A-Z\d+*?.-]|[ACGT]{2,12}|INS|DEL)"
_LIKE_A_CALL = re.compile(rf"[A-Z+*-]{{1,2}}|[0-4]{{2}}|[ACGTBN-]{{3,12}}|{_ALLELE}(/{_ALLELE})+")
_ANY_PAIR = re.compile(r"[\w.*<>+-]+/[\w.*<>+-]+")
_BETWEEN_ALLELES = re.compile(r"\s*[/:|_\s]\s*")


def kinds_of(words: Any, options: ReadOptions) -> tuple[list[str], Floats]:
    """Each word's kind, and its number or NaN. There are few kinds, however many the words."""
    words = [options.spelt.get(word.lower(), word) for word in words] if options.spelt else words
    numerals = np.array([word.replace(",", ".") for word in words], dtype=object)
    numbers = pd.to_numeric(numerals, errors="coerce").astype(float)
    numbers[np.isinf(numbers)] = np.nan
    declared = np.isin(numbers, options.missing_numbers)
    with np.errstate(invalid="ignore", over="ignore"):
        near = np.where(numbers % 0.5 == 0, numbers, np.floor(4 * numbers) / 4 + 0.125)
    small = ((near > -2) & (near <= LARGEST_DOSE)) | np.isin(near, (-9, -99, -999, 99))
    distinct, places = np.unique(np.where(small, near, np.inf), return_inverse=True)
    kinds = np.array([f"{x + 0:g}" if x < np.inf else LARGE for x in distinct], dtype=object)[
        places
    ]
    for k in np.flatnonzero(np.isnan(numbers) | (numbers % 1 == 0)):
        word = _BETWEEN_ALLELES.sub("/", words[k]).upper()
        if words[k].lower() in _NO_CALL | options.missing_words:
            kinds[k] = MISSING
        elif _LIKE_A_CALL.fullmatch(word) or (options.long_alleles and _ANY_PAIR.fullmatch(word)):
            kinds[k] = word
        elif np.isnan(numbers[k]):
            kinds[k] = TEXT
    kinds[declared], numbers[declared] = MISSING, np.nan
    return kinds.tolist(), numbers


@dataclass
class _Piece:
    chunk: Chunk
    kinds: NDArray[np.uint32]
    """Of each word, as positions in the survey's."""
    numbers: Floats


class Survey:
    """Attributes:

    kinds, examples: the kinds of word in the table, and a word of each.
    lines, places: which of them are taken to hold calls.
    by_line, by_place: how often each of them has each kind, among the lines and places taken.
    line_numbers, texts: for every line, its number and the text of the fields that were asked for.
    """

    def __init__(
        self,
        source: Source,
        body: Iterable[Chunk],
        options: ReadOptions,
        fields: Iterable[int] = (),
    ) -> None:
        self.source, self.options, self._body = source, options, body
        self.where: Callable[[int, int], str] = lambda line, place: (
            f"call number {place + 1} on line {line}"
        )
        self._positions: dict[str, int] = {MISSING: 0}
        self.examples: dict[str, str] = {}
        self._held: list[_Piece] | None = None
        numbers, texts = [], {field: [] for field in fields}  # type: ignore[var-annotated]

        def noting(pieces: Iterable[_Piece]) -> Iterator[_Piece]:
            for piece in pieces:
                numbers.append(piece.chunk.numbers)
                for field, parts in texts.items():
                    parts.append(piece.chunk.column(field))
                yield piece

        self._count(noting(self._pieces()))
        self.line_numbers = np.concatenate(numbers)
        self.texts: dict[int, Texts] = {field: np.concatenate(t) for field, t in texts.items()}
        self.lines, self.places = (
            np.ones(len(c), dtype=bool) for c in (self.by_line, self.by_place)
        )

    @property
    def kinds(self) -> list[str]:
        return list(self._positions)

    @property
    def totals(self) -> dict[str, int]:
        """Of the kinds that occur."""
        counts = self.by_place.sum(axis=0, dtype=np.int64).tolist()
        return {kind: count for kind, count in zip(self._positions, counts, strict=True) if count}

    def leave_out(self, lines: Mask | bool = False, places: Mask | bool = False) -> None:
        if not ((self.lines & lines).any() or (self.places & places).any()):
            return
        self.lines, self.places = self.lines & ~np.array(lines), self.places & ~np.array(places)
        if not (self.lines.any() and self.places.any()):
            raise InputError(f"{self.source} holds no calls in a spelling that gebvkit knows.")
        self._count(self.taken())

    def taken(self) -> Iterator[_Piece]:
        """The table again, without the lines and places that are left out."""
        first = 0
        for piece in self._pieces():
            chunk, first = piece.chunk, first + len(piece.chunk.numbers)
            if len(lines := self.lines[first - len(chunk.numbers) : first]) < len(chunk.numbers):
                raise InputError(f"{self.source} changed while it was being read.")
            if not (lines.all() and self.places.all()):
                cells = chunk.cells[lines].compress(self.places, axis=1)
                chunk = chunk._replace(numbers=chunk.numbers[lines], cells=cells)
            if lines.any():
                yield _Piece(chunk, piece.kinds, piece.numbers)

    def refusal(self, kinds: Iterable[str], reason: str) -> InputError:
        """Names the first cell of these kinds."""
        wanted = [self._positions[kind] for kind in kinds]
        for piece in self.taken():
            chunk = piece.chunk
            for line, place in np.argwhere(np.isin(piece.kinds, wanted)[chunk.cells])[:1]:
                where, word = (
                    self.where(chunk.numbers[line], place),
                    chunk.words[chunk.cells[line, place]],
                )
                return InputError(f'{self.source}: {where} is "{word}", {reason}.')
        return InputError(f"{self.source} changed while it was being read.")

    def _pieces(self) -> Iterator[_Piece]:
        """A table that is small enough is kept, and any other is split again for each pass."""
        if self._held is not None:
            yield from self._held
            return
        held, size = [], 0
        for chunk in self._body:
            kinds, numbers = kinds_of(chunk.words, self.options)
            self.examples = dict(zip(kinds, chunk.words, strict=True)) | self.examples
            codes = [self._positions.setdefault(kind, len(self._positions)) for kind in kinds]
            yield (piece := _Piece(chunk, np.array(codes, np.uint32), numbers))
            narrow = np.min_scalar_type(len(kinds))
            if (
                size := size + chunk.cells.size * narrow.itemsize + 80 * len(kinds)
            ) < MOST_HELD_BYTES:
                piece.chunk = chunk._replace(
                    cells=chunk.cells.astype(narrow), leading=chunk.leading[:, :0]
                )
                held.append(piece)
            else:
                held.clear()
        self._held = held or None

    def _count(self, pieces: Iterable[_Piece]) -> None:
        by_line, by_place = [], None
        for piece in pieces:
            lines, places = _core.count_kinds(piece.chunk.cells, piece.kinds, len(self._positions))
            by_line.append(lines)
            by_place = places if by_place is None else places + self._widened(by_place)
        if by_place is None:
            raise InputError(f"{self.source} holds no calls.")
        self.by_line, self.by_place = np.concatenate(list(map(self._widened, by_line))), by_place

    def _widened(self, counts: NDArray[Any]) -> NDArray[Any]:
        lacking = len(self._positions) - counts.shape[1]
        return np.pad(counts, ((0, 0), (0, lacking))) if lacking else counts
