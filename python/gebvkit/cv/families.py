"""Schemes that follow families. Individuals that are not `eligible` always train."""

from collections.abc import Iterator
from itertools import combinations
from math import comb
from typing import Any

import numpy as np
import pandas as pd

from gebvkit.cv.scheme import (
    Scheme,
    holding_out,
    validation_size,
)
from gebvkit.cv.units import Indices, Labels, Mask, Units
from gebvkit.errors import InputError
from gebvkit.parameters import Seed, checked_count, checked_number, generator


class WithinFamily(Scheme):
    """Holds out the same part of every family (WFAM in Usai et al. 2009).

    `validation_fraction` is a share of everyone, eligible or not. One eligible member of each
    family always trains, so a family of one is never held out.
    """

    def __init__(
        self,
        families: Labels,
        validation_fraction: float = 0.5,
        *,
        repeats: int = 10,
        eligible: Labels | None = None,
        random_state: Seed = None,
    ) -> None:
        self.families = families
        self.validation_fraction = checked_number(
            validation_fraction, "validation_fraction", "(0, 1)"
        )
        self.repeats = checked_count(repeats, "repeats")
        self.eligible = eligible
        self.random_state = random_state

    def _sides(self, units: Units) -> Iterator[tuple[Mask, Mask]]:
        members, family = _eligible_members(units, self.families, self.eligible)
        sizes = np.bincount(family)
        limit = f"{len(members)} are eligible, and each of their {len(sizes)} families keeps one"
        size = validation_size(self.validation_fraction, units, len(members) - len(sizes), limit)

        # Each family's seats are spread evenly over (0, 1) from a random offset. The lowest seats
        # then take the same share of every family, to within one member, and add up exactly.
        seat_family = np.repeat(np.arange(len(sizes)), sizes)
        seat_count = sizes[seat_family]
        seat = np.arange(len(members)) - (np.cumsum(sizes) - sizes)[seat_family]
        seat = np.where(seat == seat_count - 1, np.inf, seat)
        rng = generator(self.random_state)
        for _ in range(self.repeats):
            seated = members[np.argsort(family + rng.random(len(members)))]
            height = (seat + rng.random(len(sizes))[seat_family]) / seat_count
            yield holding_out(seated[np.argpartition(height, size)[:size]], units)


class AcrossFamilies(Scheme):
    """Holds out whole families (BFAM in Usai et al. 2009).

    Each split takes `n_families` of them: by default the number that, on average, comes closest
    to `validation_fraction` of everyone. No split comes twice, so when there are no more possible
    splits than `repeats`, each is used once.
    """

    def __init__(
        self,
        families: Labels,
        validation_fraction: float = 0.5,
        *,
        n_families: int | None = None,
        repeats: int = 10,
        eligible: Labels | None = None,
        random_state: Seed = None,
    ) -> None:
        self.families = families
        self.validation_fraction = checked_number(
            validation_fraction, "validation_fraction", "(0, 1)"
        )
        self.n_families = None if n_families is None else checked_count(n_families, "n_families")
        self.repeats = checked_count(repeats, "repeats")
        self.eligible = eligible
        self.random_state = random_state

    def get_n_splits(self, X: Any = None, y: Any = None, groups: Labels | None = None) -> int:
        units = Units(X, y, groups)
        _, family = _eligible_members(units, self.families, self.eligible)
        return min(self.repeats, comb(*self._family_counts(units, family)))

    def resampling_units(self, X: Any) -> Indices:
        units = Units(X)
        members, family = _eligible_members(units, self.families, self.eligible)
        # Those that are never held out stand alone, because they need not have a family.
        codes = np.arange(len(units)) + len(members)
        codes[members] = family
        return np.unique(codes, return_inverse=True)[1][units.of_row]

    def _sides(self, units: Units) -> Iterator[tuple[Mask, Mask]]:
        members, family = _eligible_members(units, self.families, self.eligible)
        for chosen in self._choices(*self._family_counts(units, family)):
            yield holding_out(members[np.isin(family, chosen)], units)

    def _family_counts(self, units: Units, family: Indices) -> tuple[int, int]:
        """How many families are eligible, and how many of them a split holds out."""
        total = int(family.max()) + 1
        share = self.validation_fraction * len(units) / len(family)
        held = self.n_families or max(1, round(share * total))
        most = total if len(family) < len(units) else total - 1
        if held > most:
            option = "n_families" if self.n_families else "validation_fraction"
            raise InputError(
                f"{option}={getattr(self, option)} asks for {held} families, but at most {most} of "
                f"the {total} eligible ones can be held out. Lower it, or choose another scheme."
            )
        return total, held

    def _choices(self, total: int, held: int) -> list[tuple[int, ...]]:
        if comb(total, held) <= self.repeats:
            return list(combinations(range(total), held))
        rng = generator(self.random_state)
        drawn: dict[tuple[int, ...], None] = {}
        while len(drawn) < self.repeats:
            drawn[tuple(np.sort(rng.choice(total, held, replace=False)).tolist())] = None
        return list(drawn)


def _eligible_members(
    units: Units, families: Labels, eligible: Labels | None
) -> tuple[Indices, Indices]:
    """The units that may be held out, and a code from 0 for the family of each."""
    allowed = units.among(eligible)
    family, _ = pd.factorize(units.labels(families, "families", needed=allowed)[allowed])
    return np.flatnonzero(allowed), family
