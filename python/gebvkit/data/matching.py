"""Finding a model's markers, and the allele that it counts, in other genotypes."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from gebvkit.data.genotypes import ALLELES
from gebvkit.data.ids import ids_of
from gebvkit.runtime import notes

Mask = NDArray[np.bool_]

_COMPLEMENTS = {"A": "T", "C": "G", "G": "C", "T": "A"}
_STRAYS = 0.01


@dataclass(frozen=True)
class MarkerMatch:
    """Each array has one entry for each of the model's markers."""

    columns: NDArray[np.intp]
    """Where it stands in the genotypes; -1 if it is absent or unusable."""
    unnamed: Mask
    """The alleles named are too few to show the coding, which is taken on trust."""
    swapped: Mask
    """The genotypes count its other allele."""
    flipped: Mask
    """The genotypes give it on the other strand."""
    ambiguous: Mask
    """It is A/T or C/G, which look the same on either strand."""
    unusable: Mask
    """Its id is there, but its alleles fit neither way round, or its strand cannot be told."""

    @property
    def found(self) -> Mask:
        return self.columns >= 0

    def report(self) -> None:
        if self.swapped.any():
            notes.info(f"{self.swapped.sum():,} markers count the other allele, and were turned.")
        if self.flipped.any():
            notes.info(f"{self.flipped.sum():,} markers are on the other strand, and were flipped.")
        if self.ambiguous.any():
            fate = "are taken to be on the same strand as the rest"
            if (self.ambiguous & self.unusable).any():
                fate = "are left out, because the rest are on both strands"
            notes.info(f"{self.ambiguous.sum():,} A/T and C/G markers {fate}.")


def match_markers(model: pd.DataFrame, offered: pd.DataFrame) -> MarkerMatch | None:
    """By id and allele. Without ids on both sides by position, or None if the counts differ."""
    nowhere, columns = np.zeros(len(model), dtype=bool), np.arange(len(model))
    numbered = all(
        ids_of(side) is None and not side.index.equals(pd.RangeIndex(len(side)))
        for side in (model, offered)
    )
    if numbered or (ids_of(model) is not None and ids_of(offered) is not None):
        columns = (
            columns if model.index.equals(offered.index) else offered.index.get_indexer(model.index)
        )
    elif len(model) != len(offered):
        return None
    present = columns >= 0
    if any(all(side[name].isna().all() for name in ALLELES) for side in (model, offered)):
        return MarkerMatch(columns, present, nowhere, nowhere, nowhere, nowhere)
    if model.equals(offered):
        return MarkerMatch(columns, nowhere, nowhere, nowhere, nowhere, nowhere)

    ours, theirs, other_strand = _allele_codes(model[ALLELES], offered[ALLELES].iloc[columns])
    fits, fits_flipped = _fits(ours, theirs), _fits(ours, other_strand)
    both_known = present & (theirs >= 0).all(axis=1)
    ambiguous = (
        present
        & (ours >= 0).all(axis=1)
        & fits
        & fits_flipped
        & (theirs != other_strand).any(axis=1)
    )
    flips = both_known & fits_flipped & ~fits
    share = flips.sum() / max(1, np.sum(both_known & (fits != fits_flipped)))
    # A lone allele that fits only when flipped may as well be a third allele.
    flipped = (
        flips
        | (present & fits_flipped & ~fits & (share > _STRAYS))
        | (ambiguous & (share >= 1 - _STRAYS))
    )
    unusable = (
        ~(fits | flipped) | (theirs < 0).all(axis=1) | (ambiguous & (_STRAYS < share < 1 - _STRAYS))
    )
    swapped = ~_agree(ours, np.where(flipped[:, None], other_strand, theirs))
    found = present & ~unusable
    # Two lone alleles that differ are taken as each other's partner, which nothing confirms.
    lone = found & swapped & (np.minimum(ours, theirs[:, ::-1]) < 0).all(axis=1)
    return MarkerMatch(
        np.where(found, columns, -1),
        lone,
        swapped & found,
        flipped,
        ambiguous,
        present & unusable,
    )


def _allele_codes(ours: pd.DataFrame, theirs: pd.DataFrame) -> tuple[NDArray[np.intp], ...]:
    """Ours, theirs, and theirs on the other strand: equal codes for equal alleles, whatever their
    letter case, and -1 for an unknown one."""
    codes, alleles = pd.factorize(np.concatenate([ours, theirs], axis=None))
    spelt = [allele.upper() for allele in alleles]
    both_strands = spelt + [_COMPLEMENTS.get(a, a) for a in spelt]
    numbers, _ = pd.factorize(np.array(both_strands, dtype=object))
    same, complement = (
        np.append(half, -1)[codes].reshape(2, -1, 2) for half in np.split(numbers, 2)
    )
    return same[0], same[1], complement[1]


def _fits(ours: NDArray[np.intp], theirs: NDArray[np.intp]) -> Mask:
    return _agree(ours, theirs) | _agree(ours, theirs[:, ::-1])


def _agree(ours: NDArray[np.intp], theirs: NDArray[np.intp]) -> Mask:
    """An unknown allele, as a monomorphic marker has, agrees with any but the one opposite."""
    known = (ours >= 0) & (theirs >= 0)
    opposite = (ours >= 0) & (ours == theirs[:, ::-1]) & (ours != theirs)
    return ~((known & (ours != theirs)) | opposite).any(axis=1)
