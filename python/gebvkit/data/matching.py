"""Finding a model's markers, and the allele that it counts, in other genotypes."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from gebvkit.data.genotypes import ALLELES
from gebvkit.data.ids import ids_of


@dataclass(frozen=True)
class MarkerMatch:
    """Each array has one entry for each of the model's markers."""

    columns: NDArray[np.intp]
    """Where it stands in the genotypes; -1 if it is absent or has other alleles."""
    swapped: NDArray[np.bool_]
    """The genotypes count its other allele."""
    other_alleles: NDArray[np.bool_]
    """Its id is there, but with alleles that fit neither way round."""

    @property
    def found(self) -> NDArray[np.bool_]:
        return self.columns >= 0


def match_markers(model: pd.DataFrame, offered: pd.DataFrame) -> MarkerMatch | None:
    """By id and allele. Without ids on both sides by position, or None if the counts differ."""
    nowhere = np.zeros(len(model), dtype=bool)
    if ids_of(model) is None or ids_of(offered) is None or model.equals(offered):
        same_count = len(model) == len(offered)
        return MarkerMatch(np.arange(len(model)), nowhere, nowhere) if same_count else None
    columns = offered.index.get_indexer(model.index)
    ours, theirs = _allele_codes(model[ALLELES], offered[ALLELES].reindex(model.index))
    same, swapped = _agree(ours, theirs), _agree(ours, theirs[:, ::-1])
    other_alleles = ~same & ~swapped
    return MarkerMatch(np.where(other_alleles, -1, columns), swapped & ~same, other_alleles)


def _allele_codes(ours: pd.DataFrame, theirs: pd.DataFrame) -> NDArray[np.intp]:
    """Equal codes for equal alleles, whatever their letter case, and -1 for an unknown one."""
    codes, alleles = pd.factorize(np.concatenate([ours, theirs], axis=None))
    folded = np.append(pd.factorize(pd.Index(alleles, dtype="str").str.upper())[0], -1)
    return folded[codes].reshape(2, -1, 2)


def _agree(ours: NDArray[np.intp], theirs: NDArray[np.intp]) -> NDArray[np.bool_]:
    """An unknown allele, as a monomorphic marker has, agrees with any but the one opposite."""
    known = (ours >= 0) & (theirs >= 0)
    opposite = (ours >= 0) & (ours == theirs[:, ::-1]) & (ours != theirs)
    return ~((known & (ours != theirs)) | opposite).any(axis=1)
