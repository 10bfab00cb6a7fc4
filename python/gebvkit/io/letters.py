"""Calls that are written as alleles, in any consistent spelling.

The most frequent allele of a marker is its reference, and every other allele is counted.
"""

import re
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from gebvkit.errors import InputError, examples
from gebvkit.io.doses import NO_DOSE, dose_of
from gebvkit.io.survey import LARGE, MISSING, TEXT, Survey
from gebvkit.runtime import notes

Call = tuple[str, ...]
"""The alleles; none if the call is missing, or partly so."""
HETEROZYGOTE: Call = ("", "")
"""One of each of the marker's two alleles, whichever they are."""

_BASES = frozenset("ACGT")
_IUPAC = {"R": "AG", "Y": "CT", "S": "CG", "W": "AT", "K": "GT", "M": "AC"}
_NO_ALLELE = frozenset("NX-.?*")


def _parts(kind: str) -> list[str] | None:
    """The symbols of a word that could be a call of alleles."""
    if kind in (MISSING, TEXT, LARGE) or (
        dose_of(kind) is not None and not re.fullmatch("[0-4]{2}", kind)
    ):
        return None
    return kind.split("/") if "/" in kind else list(kind)


def are_letters(totals: Mapping[str, int]) -> bool:
    """Whether the table's calls name alleles. Scores and intensities may outnumber those."""
    spelt = sum(count for kind, count in totals.items() if _parts(kind) and kind not in NO_DOSE)
    whole = sum(count for kind, count in totals.items() if kind in ("-1", "1", "2", "3", "4"))
    numbers = sum(count for kind, count in totals.items() if dose_of(kind) is not None)
    return spelt > whole and 9 * spelt > numbers


def spelling(totals: Mapping[str, int]) -> dict[str, Call]:
    """The call of each kind of word that is one, going by all of them together."""
    parts = {kind: own for kind in totals if (own := _parts(kind))}
    numeric = {
        kind for kind, each in parts.items() if "".join(each).isdecimal() and set(each) - {"0", "9"}
    }
    if 2 * sum(map(totals.__getitem__, numeric)) < sum(
        totals[k] for k, each in parts.items() if set(each) - _NO_ALLELE - {"0", "9"}
    ):
        parts = {kind: each for kind, each in parts.items() if kind not in numeric}
    symbols = {symbol for each in parts.values() for symbol in each} - _NO_ALLELE
    # 0 is missing beside 1 and 2, or letters. It is an allele if it pairs with others, as in 0/1.
    paired = sum(totals[k] for k, each in parts.items() if "0" in each and len(set(each)) > 1)
    digits = all(map(str.isdecimal, symbols))
    zero_is_allele = digits and (paired > 0.01 * sum(totals.values()) or symbols <= set("019"))
    absent = _NO_ALLELE | ({"9"} if digits else set()) | (set() if zero_is_allele else {"0"})
    single = {kind for kind, each in parts.items() if len(each) == 1}
    if len(single - absent - {"H", "U"}) >= 2:
        absent |= {"U"}
    calls: dict[str, Call] = {MISSING: (), "0": (), "-9": ()}
    for kind, each in parts.items():
        if kind in single:
            coded = len(single & _BASES) > 1 and kind in _IUPAC
            each = list(_IUPAC[kind] if coded else 2 * kind)
        calls[kind] = () if absent.intersection(each) else tuple(each)
    return calls | ({"H": HETEROZYGOTE} if "H" in single else {})


def checked_ploidy(survey: Survey, calls: Mapping[str, Call]) -> int:
    totals = survey.totals
    if wrong := totals.keys() - calls.keys():
        raise survey.refusal(
            wrong,
            "which is not a call. Correct it or, if it means no call, "
            'set the option "missing_calls"',
        )
    called = pd.Series({kind: count for kind, count in totals.items() if calls[kind]}, dtype=int)
    if called.empty:
        return 2
    ploidy = len(calls[called.idxmax()])
    if wrong := {kind for kind in called.index if len(calls[kind]) != ploidy}:
        raise survey.refusal(wrong, "but most calls have another number of alleles")
    single = called[called.index.str.len() == 1]
    homozygotes = [k for k in called.index if len(k) > 1 and len(set(calls[k])) == 1]
    if len(single) and homozygotes:
        raise survey.refusal(
            single.index, f'but other calls are written as "{homozygotes[0]}". It may have been cut'
        )
    alleles = {allele for kind in called.index for allele in calls[kind]} - {""}
    if len(single) and len(alleles) > 2 and alleles - _BASES - set("+-DI"):
        raise InputError(
            f"{survey.source} has the calls {examples(single.index, 9)}, which are more than two "
            'homozygotes and H. Set the option "coding" to the letters for 0, 1 and 2 copies, as '
            'in A/H/B, and "missing_calls" to any that mean no call or an uncertain one.'
        )
    return ploidy


class Coded(NamedTuple):
    copies: NDArray[np.float32]
    """Markers by kinds."""
    alleles: dict[str, Any]


def code_alleles(counts: NDArray[np.integer], calls: list[Call]) -> Coded:
    """From how often each marker has each of `calls`."""
    names = np.array(sorted({a for call in calls for a in call} - {""}) or [""], dtype=object)
    per_call = np.array([[call.count(name) for name in names] for call in calls], np.float32)
    totals = counts.astype(np.float32) @ per_call
    reference = totals.argmax(axis=1)
    copies = per_call.sum(axis=1) - per_call.T[reference]
    copies[:, [call == HETEROZYGOTE for call in calls]] = 1
    copies[(counts == 0) | [not call for call in calls]] = np.nan
    others = (totals > 0) & (np.arange(len(names)) != reference[:, None])
    counted = np.where(others.any(axis=1), names[others.argmax(axis=1)], np.nan)
    for marker in np.flatnonzero(others.sum(axis=1) > 1):
        counted[marker] = ",".join(names[others[marker]])
    note_multiallelic(pd.Series(counted))
    other = np.where(totals.any(axis=1), names[reference], np.nan)
    return Coded(copies, {"counted_allele": counted, "other_allele": other})


def note_multiallelic(counted_alleles: pd.Series) -> None:
    if count := sum(n for alleles, n in counted_alleles.value_counts().items() if "," in alleles):
        notes.info(f"Markers with several alleles besides the reference, all counted: {count:,}.")
