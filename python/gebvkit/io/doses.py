"""Calls that are written as numbers."""

import math
from contextlib import suppress
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from gebvkit.data.doses import LARGEST_DOSE, missing_codes
from gebvkit.errors import InputError, examples
from gebvkit.io.survey import MISSING, Survey
from gebvkit.runtime import notes

NO_DOSE = frozenset({MISSING, "-", "--", "N", "NN", "*", "./."})
_STRAY = 0.5
"""Imputation lets doses stray less than this outside their range."""


@dataclass(frozen=True)
class Coding:
    name: str
    missing: frozenset[float]
    ploidy: int

    def copies(self, numbers: NDArray[np.float64]) -> NDArray[np.float32]:
        known = np.where(np.isin(numbers, list(self.missing)), np.nan, numbers)
        copies = (known + (self.name == "-1/0/1")) * (self.ploidy if self.name == "0/1" else 1)
        return copies.clip(-1e6, 1e6).astype(np.float32)


def dose_of(kind: str) -> float | None:
    with suppress(ValueError):
        return float(kind)
    return None


def settle(survey: Survey) -> Coding:
    """The one coding that fits the table. What a model remembers decides only between several."""
    options, model = survey.options, survey.options.model
    if wrong := [kind for kind in survey.totals if dose_of(kind) is None and kind not in NO_DOSE]:
        raise survey.refusal(
            wrong,
            "which is not a dose. Correct it or, if it means no call, "
            'set the option "missing_calls"',
        )
    seen = {
        dose: survey.examples[kind] for kind in survey.totals if (dose := dose_of(kind)) is not None
    }
    coding, ploidy = "0/1/2" if options.spelt else options.coding, options.ploidy
    remembered = getattr(model, "coding_", None)
    if ploidy is None and model is not None and (model.ploidy_ or 2) > 2:
        ploidy = model.ploidy_
    missing = missing_codes(seen.keys(), ploidy) - ({-1} if coding == "-1/0/1" else set())
    if coding in ("0/1/2", "0/1"):
        missing |= seen.keys() & {-1}
    doses = seen.keys() - missing
    least, most = min(doses, default=0), max(doses, default=0)
    low, high = math.ceil(least - _STRAY), math.floor(most + _STRAY - 1e-9)
    high += most % 1 == _STRAY
    shown = f"{survey.source} has calls from {seen.get(least)} to {seen.get(most)}"
    if coding is None and high <= 1:
        coding = _small_range(doses, low, remembered, options.ploidy, shown)
    coding = coding or "0/1/2"
    if ploidy is None and coding == "0/1/2" and high > 2:
        ploidy = high
        if high % 2 or high > LARGEST_DOSE or not any(high - 1 <= v < high for v in doses):
            raise InputError(
                f'{shown}. If {seen[most]} is a dose set the option "ploidy", and if it is missing '
                'set "missing_calls".'
            )
    ploidy = ploidy or (model.ploidy_ if model is not None and coding == remembered else None) or 2
    bottom, top = {"0/1/2": (0, ploidy), "-1/0/1": (-1, ploidy - 1), "0/1": (0, 1)}[coding]
    if low < bottom or high > top:
        raise InputError(
            f"{shown}, which do not fit the coding {coding} at ploidy {ploidy}. Check the options "
            '"coding", "ploidy" and "missing_calls".'
        )
    if missing:
        notes.info(f"{examples(seen[code] for code in sorted(missing))} taken as missing calls.")
    return Coding(coding, frozenset(missing), ploidy)


def _small_range(
    doses: set[float], low: int, remembered: str | None, ploidy: int | None, shown: str
) -> str:
    """The coding of numbers that go no higher than 1."""
    if low < 0:
        if doses == {-1, 0, 1} and remembered != "-1/0/1":
            raise InputError(
                f'{shown}. If -1 is a homozygote set the option "coding" to -1/0/1, and if it is '
                'missing set "missing_calls".'
            )
        return "-1/0/1"
    if 0.5 in doses and doses <= {0, 0.5, 1}:
        return "0/1"
    if remembered or ploidy or len(doses) < 2:
        return remembered or "0/1/2"
    raise InputError(
        f'{shown}. If 1 is a homozygote set the option "coding" to 0/1, and if it is a '
        "heterozygote to 0/1/2."
    )
