"""Calls that are written as alleles.

The most frequent allele of a marker is its reference, and every other allele is counted.
"""

import re
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

import gebvkit._core as _core
from gebvkit.errors import InputError, examples
from gebvkit.io.builder import CallsBuilder
from gebvkit.io.options import ReadOptions
from gebvkit.io.tables import MISSING_WORDS
from gebvkit.io.wide import Body, Chunk, Table
from gebvkit.runtime import notes

Call = tuple[str, ...]
"""The alleles; none if the call is missing, or partly so."""
Spelling = Callable[[str], Call | None]
"""Reads a word, or gives None if it is not a call."""

_ONE_LETTER = {"R": "AG", "Y": "CT", "S": "CG", "W": "AT", "K": "GT", "M": "AC", "H": "AB"}
_NO_ALLELE = frozenset("NX0-.?")
_NO_CALL = MISSING_WORDS | {"nocall", "no call", "nc", "uncallable", "bad", "ntc"}


def letter_call(word: str) -> Call | None:
    """As in AG, A/G, A:G, AAAB, or one letter: a homozygote, an IUPAC code, or H for AB."""
    if word.lower() in _NO_CALL:
        return ()
    word = word.upper()
    alleles = re.split(r"[/:|_ ]+", word)
    if len(alleles) == 1:
        alleles = list(_ONE_LETTER.get(word, 2 * word) if len(word) == 1 else word)
    if not all(a in _NO_ALLELE or re.fullmatch("[ACGT]+|[BDI]", a) for a in alleles):
        return None
    return () if _NO_ALLELE.intersection(alleles) else tuple(alleles)


class Coded(NamedTuple):
    copies: NDArray[np.float32]
    """Markers by words."""
    alleles: pd.DataFrame


def code_alleles(counts: NDArray[np.integer], calls: list[Call]) -> Coded:
    """From how often each marker has each of `calls`."""
    names = np.array(sorted({allele for call in calls for allele in call}) or [""], dtype=object)
    per_call = np.array([[call.count(name) for name in names] for call in calls], np.float32)
    totals = counts @ per_call
    reference = totals.argmax(axis=1)
    copies = per_call.sum(axis=1) - per_call.T[reference]
    copies[(counts == 0) | ~per_call.any(axis=1)] = np.nan
    others = (totals > 0) & (np.arange(len(names)) != reference[:, None])
    counted = np.where(others.any(axis=1), names[others.argmax(axis=1)], np.nan)
    for marker in np.flatnonzero(others.sum(axis=1) > 1):
        counted[marker] = ",".join(names[others[marker]])
    other = np.where(totals.any(axis=1), names[reference], np.nan)
    return Coded(copies, pd.DataFrame({"counted_allele": counted, "other_allele": other}))


def read_letters(
    body: Body,
    options: ReadOptions,
    spelling: Spelling = letter_call,
    void: Callable[[Chunk], NDArray[np.bool_]] | None = None,
) -> Table:
    """`void` says which words are missing calls at each line's marker, whatever they spell.

    If each line is an individual, a first pass over the file finds the alleles.
    """
    calls: list[Call] = []
    declared = options.missing_words

    def counted(chunk: Chunk) -> NDArray[np.int32]:
        for k in range(len(calls), len(chunk.words)):
            call = () if chunk.words[k].lower() in declared else spelling(chunk.words[k])
            if call is None:
                raise chunk.refusal(
                    k, 'which is not a call. If it is missing, set the option "missing_calls"'
                )
            if call and {len(other) for other in calls} - {0, len(call)}:
                raise chunk.refusal(k, "but earlier calls have another number of alleles")
            calls.append(call)
        counts = _core.count_words(chunk.cells, len(calls), body.marker_per_line)
        return counts if void is None else np.where(void(chunk), 0, counts)

    builder, leading, alleles = CallsBuilder(body.path, body.marker_per_line), [], []
    if not body.marker_per_line:
        total = np.zeros((body.width, 0), np.int32)
        for chunk in body.chunks():
            counts = counted(chunk)
            total = np.pad(total, ((0, 0), (0, counts.shape[1] - total.shape[1]))) + counts
        coded = code_alleles(total, calls) if calls else None
        alleles = [coded.alleles] if coded else []
    words: list[str] = []
    for chunk in body.chunks():
        if body.marker_per_line:
            coded = code_alleles(counted(chunk), calls)
            alleles.append(coded.alleles)
        if coded is None or len(chunk.words) > coded.copies.shape[1]:
            raise InputError(f"{body.path} changed while it was being read.")
        builder.add(_core.calls_from_cells(chunk.cells, coded.copies, body.marker_per_line))
        leading.append(chunk.leading)
        words = chunk.words
    stored, table = builder.finish(), pd.concat(alleles, ignore_index=True)
    spelt = [word for word, call in zip(words, calls, strict=True) if call]
    if len({len(word) == 1 for word in spelt}) > 1:
        raise InputError(
            f"{body.path} mixes calls of one and of several letters "
            f"({examples(sorted(spelt, key=len))}). It may have been cut."
        )
    if "B" in (letters := {allele for call in calls for allele in call}) and letters - {"A", "B"}:
        raise InputError(
            f"{body.path} has {examples(sorted(letters - {'A', 'B'}))} among calls of A and B. "
            'Where they stand for "not A" or "not B", set the option "missing_calls".'
        )
    note_multiallelic(table["counted_allele"])
    return Table(stored, np.concatenate(leading).T, max(map(len, calls)) or 2, dict(table.items()))


def note_multiallelic(counted_alleles: pd.Series) -> None:
    if count := sum(n for alleles, n in counted_alleles.value_counts().items() if "," in alleles):
        notes.info(f"Markers with several alleles besides the reference, all counted: {count:,}.")
