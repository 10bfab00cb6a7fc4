"""Rows and columns that stand among the calls of a table and are something else."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from gebvkit.data.doses import missing_codes
from gebvkit.data.headings import common_stems, is_heading, stem, stems
from gebvkit.errors import InputError, examples
from gebvkit.io.body import Texts
from gebvkit.io.doses import NO_DOSE, dose_of
from gebvkit.io.letters import are_letters, spelling
from gebvkit.io.options import ReadOptions
from gebvkit.io.survey import Mask, Survey

_FEWEST_CELLS = 4
"""Fewer say nothing of what their row or column is."""
_USUAL_SYMBOLS = frozenset([*"ACGTBDI+-0123", ""])


@dataclass(frozen=True)
class Axis:
    """The names of a table's lines or of its places."""

    names: Texts
    of_markers: bool
    options: ReadOptions

    @property
    def known(self) -> set[str]:
        return self.options.markers if self.of_markers else self.options.samples

    @cached_property
    def vouched(self) -> Mask:
        return self._among(self.options.declared_calls | self.known)

    @cached_property
    def worded(self) -> Mask:
        """Named without a digit, and not known to other inputs."""
        return (np.array(stems(self.names), dtype=object) == self.names) & ~self.vouched

    def _among(self, names: Iterable[str]) -> Mask:
        return pd.Index(self.names, dtype=object).isin(names)

    def named_otherwise(self, has_doses: Mask) -> Mask:
        """By the user, by the records' columns, or by a heading such as "sex" or "total"."""
        columns = self._among(self.options.known_columns)
        other = self.worded & columns & (2 * columns.sum() < len(self.names))
        other[self.worded] |= np.array(
            list(map(is_heading, self.names[self.worded], has_doses[self.worded])), bool
        )
        if not self.of_markers:  # a variety may be called anything, but then stands among the rest
            other[other] = [" " not in name for name in self.names[other]]
            other = np.logical_and.accumulate(other) | np.logical_and.accumulate(other[::-1])[::-1]
        declared = self.options.declared_not_calls
        return other | ([name.casefold() in declared for name in self.names] if declared else False)


def leave_out_strangers(survey: Survey, lines: Axis, places: Axis) -> None:
    """A marker's or an individual's cells are calls in the spelling of the rest of the table."""
    survey.leave_out(
        lines.named_otherwise(_has_doses(survey, survey.lines, survey.by_line)),
        places.named_otherwise(_has_doses(survey, survey.places, survey.by_place)),
    )
    while True:
        findings = [
            (*found, name, axis)
            for kinds, never in _odd_kinds(survey)
            for name, axis, taken, counts, crossing in (
                ("lines", lines, survey.lines, survey.by_line, survey.by_place),
                ("places", places, survey.places, survey.by_place, survey.by_line),
            )
            if (
                found := _strangers(
                    axis, taken, counts, crossing, kinds, never, _imputed(survey, counts)
                )
            )
        ]
        if not findings:
            return
        _, strangers, name, axis = max(findings, key=lambda finding: finding[0])
        taken, counts = (
            (survey.lines, survey.by_line) if name == "lines" else (survey.places, survey.by_place)
        )
        doubtful = _could_be_calls(survey, axis, counts[strangers[taken]])
        if doubtful.any():
            _refuse(survey, axis, axis.names[strangers][doubtful], "differ from the rest")
        survey.leave_out(**{name: strangers})


def _doses(survey: Survey) -> NDArray[np.float64]:
    return np.array([np.nan if (dose := dose_of(kind)) is None else dose for kind in survey.kinds])


def _has_doses(survey: Survey, taken: Mask, counts: NDArray[Any]) -> Mask:
    """Those that have 0, 1 and 2, and nothing else."""
    whole, missing = np.isin(_doses(survey), (0, 1, 2)), np.isin(survey.kinds, list(NO_DOSE))
    found = np.zeros(len(taken), dtype=bool)
    all_three = np.count_nonzero(counts[:, whole], axis=1) >= 3
    found[taken] = all_three & ~counts[:, ~(whole | missing)].any(axis=1)
    return found


def _imputed(survey: Survey, counts: NDArray[Any]) -> Mask:
    """Those that have whole calls for the most part, and doses for the rest."""
    doses = _doses(survey)
    whole = counts[:, np.isin(doses, (0, 1, 2))].sum(axis=1)
    between = counts[:, (doses > 0) & (doses < 2) & (doses != 1)].sum(axis=1)
    called = counts[:, ~np.isin(survey.kinds, list(NO_DOSE))].sum(axis=1)
    return np.asarray((whole > between) & (whole + between == called))


def _could_be_calls(survey: Survey, axis: Axis, counts: NDArray[Any]) -> Mask:
    """Doses, indels, and tetraploids among diploids are unusual, but shares of 1 are no calls."""
    if are_letters(survey.totals):
        calls = spelling(survey.totals)
        possible = np.array([k in calls and (not calls[k] or "/" in k) for k in survey.kinds])
        return np.asarray(~counts[:, ~possible].any(axis=1))
    doses = _doses(survey)
    possible = ((doses >= 0) & (doses <= 2)) | np.isin(survey.kinds, list(NO_DOSE))
    possible |= np.isin(doses, () if axis.of_markers else (3, 4))
    return np.asarray(counts[:, doses > 1].any(axis=1) & ~counts[:, ~possible].any(axis=1))


def _odd_kinds(survey: Survey) -> Iterator[tuple[Mask, bool]]:
    """The kinds of word that are never calls here, then those that are only if widespread."""
    totals, kinds = survey.totals, survey.kinds
    if are_letters(totals):
        calls = spelling(totals)
        yield np.array([kind not in calls for kind in kinds]), True
        called = pd.Series({kind: totals[kind] for kind in totals if calls.get(kind)}, dtype=int)
        rare = called.index[called < called.sum() / 20]
        odd = [k for k in rare if len(k) != len(called.idxmax()) or set(calls[k]) - _USUAL_SYMBOLS]
        yield np.isin(kinds, odd), False
        return
    doses = _doses(survey)
    yield np.isnan(doses) & ~np.isin(kinds, list(NO_DOSE)), True
    doses[np.isin(doses, list(missing_codes(set(doses[~np.isnan(doses)]), None) - {-1}))] = np.nan
    yield doses % 1 > 0, False
    yield doses % 0.5 > 0, False
    for top in (1,) * (totals.get("-1", 0) > totals.get("2", 0)) + (2, 4, 6):
        yield doses > top + 0.5, False


def _strangers(
    axis: Axis,
    taken: Mask,
    counts: NDArray[Any],
    crossing: NDArray[Any],
    kinds: Mask,
    never: bool,
    kept: Mask,
) -> tuple[float, Mask] | None:
    """The rows or columns that hold the odd kinds, and the share of their cells that those are."""
    if not crossing[:, kinds].any() or (len(crossing) < _FEWEST_CELLS and not never):
        return None
    odd, filled = counts[:, kinds].sum(axis=1), np.maximum(counts[:, 1:].sum(axis=1), 1)
    share = odd / filled
    if never:
        suspect = (share > 0.5) & (
            len(crossing) >= _FEWEST_CELLS or share.min() == 0 < len(crossing) - 1
        )
    else:
        suspect = (share > 3 * np.median(share) + 0.04) & (odd > 1)
        # What is left must be as little as a few strangers on the other axis would explain.
        left = np.sort(crossing[:, kinds].sum(axis=1))[::-1]
        across = left[left > 0.2 * len(counts)][: 1 + len(crossing) // 10].sum()
        if 4 * suspect.sum() > len(counts) or odd[~suspect].sum() > across:
            return None
    names, usual = axis.names[taken], common_stems(axis.names[taken][~suspect])
    suspect &= ~(axis.vouched[taken] | kept)
    for k in np.flatnonzero(suspect):  # named like the rest, it is one of them with faults
        suspect[k] = stem(names[k]) not in usual or (never and share[k] > 0.9 and "." in names[k])
    if not suspect.any():
        return None
    strangers = np.zeros(len(taken), dtype=bool)
    strangers[np.flatnonzero(taken)[suspect]] = True
    return float(share[suspect].max()), strangers


def refuse_doubtful_markers(
    survey: Survey, markers: Axis, taken: Mask, counts: NDArray[Any]
) -> None:
    """A trait or a factor that is coded 0, 1 and 2 differs from a marker only in its name."""
    names = markers.names[taken]
    worded = markers.worded[taken]
    if are_letters(survey.totals) or markers.known or 4 * worded.sum() > len(names):
        return
    if (doubtful := names[worded & counts[:, 1:].any(axis=1)]).size:
        _refuse(survey, markers, doubtful, "are not named like the markers")


def _refuse(survey: Survey, axis: Axis, names: Texts, reason: str) -> None:
    raise InputError(
        f"{survey.source}: these could hold calls, but {reason}: {examples(names, 50)}. Add each "
        f"that is {'a marker' if axis.of_markers else 'an individual'} to the option "
        '"call_columns", and each that is something else to the option "not_calls".'
    )
