"""Calls that are written as numbers, and what those numbers mean."""

import math
from collections.abc import Set
from contextlib import suppress
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

import gebvkit._core as _core
from gebvkit.errors import InputError, examples
from gebvkit.io.builder import CallsBuilder
from gebvkit.io.options import ReadOptions
from gebvkit.io.tables import MISSING_WORDS
from gebvkit.io.text import FilePath
from gebvkit.io.wide import Body, Chunk, Table
from gebvkit.runtime import notes

_MISSING = MISSING_WORDS | {"-", "--", "n", "nc"}
_LARGEST_PLOIDY = 12


@dataclass(frozen=True)
class Coding:
    """copies = (number + offset) x scale"""

    offset: int = 0
    scale: int = 1
    missing: frozenset[float] = frozenset()
    ploidy: int = 2

    def copies(self, numbers: NDArray[np.float64]) -> NDArray[np.float32]:
        known = np.where(np.isin(numbers, list(self.missing)), np.nan, numbers)
        return ((known + self.offset) * self.scale).clip(-1, 1e6).astype(np.float32)


def settle(seen: Set[float], options: ReadOptions, path: FilePath) -> Coding:
    """The one coding that fits. In `seen`, a fraction is the middle of its unit interval."""
    ploidy, doses = options.ploidy, {value for value in seen if value > -9 or value % 1}
    for code in (5, 9, 99):  # a code lies beyond a gap that real doses would fill
        if code > (ploidy or 0) and not any(
            code - 2 <= v < code or code < v < code + 2 for v in doses
        ):
            doses.discard(code)
    low, high = min(doses, default=0), max(doses, default=0)
    coding = options.coding or ("0/1/2" if ploidy else None)
    shown = f"{path} has calls from {math.floor(low)} to {math.ceil(high)}"
    if coding is None and high <= 1 and len(doses) > 1:
        if low >= 0:
            raise InputError(
                f'{shown}. If 1 is a homozygote set the option "coding" to 0/1, and if it is a '
                "heterozygote to 0/1/2."
            )
        if doses == {-1, 0, 1}:
            raise InputError(
                f'{shown}. If -1 is a homozygote set the option "coding" to -1/0/1, and if it is '
                'missing set "missing_calls".'
            )
        coding = "-1/0/1"
    if coding != "-1/0/1" and -0.5 not in doses:
        doses.discard(-1)
    if ploidy is None and coding != "0/1" and high > 2:
        ploidy = math.ceil(high)
        if ploidy % 2 or ploidy > _LARGEST_PLOIDY or not any(high - 1 <= v < high for v in doses):
            raise InputError(
                f'{shown}. If {high:g} is a dose set the option "ploidy", and if it is missing set '
                '"missing_calls". Columns that are not calls must be removed.'
            )
    ploidy = ploidy or 2
    result = Coding(
        int(coding == "-1/0/1"), ploidy if coding == "0/1" else 1, frozenset(seen - doses), ploidy
    )
    if any(not 0 <= (value + result.offset) * result.scale <= ploidy for value in doses):
        raise InputError(
            f"{shown}, which do not fit the coding {coding or '0/1/2'} at ploidy {ploidy}. Check "
            'the options "coding", "ploidy" and "missing_calls".'
        )
    return result


def read_doses(body: Body, options: ReadOptions, fixed: dict[str, float] | None = None) -> Table:
    """`fixed` gives the copies for each word, in a format that allows no others.

    Otherwise calls are packed under the coding that fits so far. The file is read again in the rare
    case that its later numbers settle on another.
    """
    seen: set[float] = set()
    coding, read_as = Coding(), {}
    for final in (False, True):
        builder, leading = CallsBuilder(body.path, body.marker_per_line), []
        for chunk in body.chunks(numbering_for_each=True):
            numbers = _numbers(chunk, options, fixed)
            whole = np.floor(numbers[~np.isnan(numbers)])
            kinds = np.unique(np.where(whole == numbers[~np.isnan(numbers)], whole, whole + 0.5))
            if not (final or fixed):
                seen.update(kinds.tolist())
                with suppress(InputError):
                    coding = settle(seen, options, body.path)
                read_as[coding] = np.array(sorted(seen))
            builder.add(_core.calls_from_cells(chunk.cells, coding.copies(numbers)[None], True))
            leading.append(chunk.leading)
        coding = coding if fixed else settle(seen, options, body.path)
        if all(
            np.array_equal(c.copies(v), coding.copies(v), equal_nan=True)
            for c, v in read_as.items()
        ):
            break
    if coding.missing:
        notes.info(
            f"{examples(f'{code:g}' for code in sorted(coding.missing))} taken as missing calls."
        )
    return Table(builder.finish(), np.concatenate(leading).T, coding.ploidy, {})


def _numbers(
    chunk: Chunk, options: ReadOptions, fixed: dict[str, float] | None
) -> NDArray[np.float64]:
    declared = options.missing_words
    codes = {as_number(word) for word in declared}
    numbers = np.full(len(chunk.words), np.nan)
    for k, word in enumerate(chunk.words):
        number = as_number(word) if fixed is None else fixed.get(word)
        if number is not None:
            numbers[k] = np.nan if number in codes else number
        elif word.lower() not in _MISSING | declared:
            raise chunk.refusal(
                k, 'which is not a dose. If it is missing, set the option "missing_calls"'
            )
    return numbers


def as_number(word: str) -> float | None:
    with suppress(ValueError):
        if math.isfinite(number := float(word.replace(",", "."))) and "_" not in word:
            return number
    return None
