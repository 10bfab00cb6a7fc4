"""The second pass over a table, which packs its calls under the spelling that the first found."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

import gebvkit._core as _core
from gebvkit.io.doses import settle
from gebvkit.io.letters import Call, are_letters, checked_ploidy, code_alleles, spelling
from gebvkit.io.store import CallsBuilder, GenotypeFile
from gebvkit.io.survey import Mask, Survey


class Packed(NamedTuple):
    store: CallsBuilder
    ploidy: int
    coding: str | None
    """How numbers stood for copies; None for letters."""
    alleles: dict[str, Any]
    """The marker table's columns of alleles, if the calls name them."""

    def file(
        self, source: object, samples: pd.Index, markers: pd.DataFrame, **more: Any
    ) -> GenotypeFile:
        return GenotypeFile(
            str(source), self.store, samples, markers, self.ploidy, self.coding, **more
        )


def pack(
    survey: Survey,
    marker_per_line: bool,
    special: Mapping[str, Call] | None = None,
    special_at: Mask | None = None,
) -> Packed:
    """`special` gives a format's own letters. They are calls only at the markers `special_at`."""
    builder, special = CallsBuilder(survey.source, marker_per_line), special or {}
    if not are_letters(survey.totals):
        coding = settle(survey)
        for piece in survey.taken():
            copies = coding.copies(piece.numbers)[None]
            builder.add(_core.calls_from_cells(piece.chunk.cells, copies, True))
        return Packed(builder.finish(), coding.ploidy, coding.name, {})

    counts, kinds = survey.by_line if marker_per_line else survey.by_place, survey.kinds
    calls = spelling(survey.totals)
    if special_at is not None:
        counts = np.where(special_at[:, None] | ~np.isin(kinds, list(special)), counts, 0)
        used = {kind for kind, count in zip(kinds, counts.sum(axis=0), strict=True) if count}
        calls |= {kind: call if kind in used else () for kind, call in special.items()}
    ploidy = checked_ploidy(survey, calls)
    coded, first = code_alleles(counts, [calls.get(kind, ()) for kind in kinds]), 0
    for piece in survey.taken():
        cells, first = piece.chunk.cells, first + len(piece.chunk.cells)
        copies = coded.copies[first - len(cells) : first] if marker_per_line else coded.copies
        # Whichever is the smaller is translated: the markers' copies, or the cells.
        if len(copies) * len(piece.kinds) < cells.size:
            copies = copies[:, piece.kinds]
        else:
            cells = piece.kinds[cells]
        builder.add(_core.calls_from_cells(cells, np.ascontiguousarray(copies), marker_per_line))
    return Packed(builder.finish(), ploidy, None, coded.alleles)
