"""Merging batches of genotypes."""

from collections.abc import Sequence
from functools import reduce

import numpy as np
import pandas as pd

import gebvkit._core as _core
from gebvkit.data.centred import blocks
from gebvkit.data.frequencies import check_frequencies
from gebvkit.data.genotypes import ALLELES, Genotypes
from gebvkit.data.ids import ids_of
from gebvkit.data.matching import match_markers
from gebvkit.errors import InputError
from gebvkit.runtime import job, notes

_PANEL_ENTRIES = 1 << 21


def merge(batches: Sequence[Genotypes]) -> Genotypes:
    """All individuals and all markers, counting the alleles of the first batch that has each.

    Markers are matched as in prediction. Where batches disagree on a call, it is missing.
    """
    if not batches:
        raise InputError("give at least one batch.")
    with job():
        return reduce(_merge_two, batches)


def _merge_two(first: Genotypes, second: Genotypes) -> Genotypes:
    match = match_markers(first.markers, second.markers)
    if match is None or any(ids_of(b) is None or b.samples.has_duplicates for b in (first, second)):
        raise InputError(
            "batches need an id for each individual, and ids for their markers or the same number "
            "of them."
        )
    if first.ploidy != second.ploidy or first.ploidy is None:
        raise InputError(f"batches must share one ploidy, not {first.ploidy} and {second.ploidy}.")
    match.report()
    if match.unusable.any():
        notes.info(
            f"{match.unusable.sum():,} markers of the later batch cannot be matched by allele; its "
            "calls there are left out."
        )
    means, squares, observed = first.calls.moments(np.ones(len(first)))
    check_frequencies(means, squares / np.maximum(observed, 1), len(first), second, match)

    shared = ids_of(first.markers) is None or ids_of(second.markers) is None
    new = np.flatnonzero(~(shared | second.markers.index.isin(first.markers.index)))
    markers = first.markers
    theirs = second.markers[ALLELES].to_numpy(object)[match.columns]
    theirs = np.where(
        (match.found & ~match.flipped)[:, None],
        np.where(match.swapped[:, None], theirs[:, ::-1], theirs),
        None,
    )
    markers[ALLELES] = markers[ALLELES].fillna(
        pd.DataFrame(theirs, markers.index, ALLELES, dtype="str")
    )
    markers = pd.concat([markers, second.markers.iloc[new]]) if len(new) else markers
    columns, swapped = (
        np.append(match.columns, new),
        np.append(match.swapped, np.zeros(len(new), bool)),
    )

    samples = first.samples.append(second.samples.difference(first.samples, sort=False))
    rows, parts, conflicts = samples.get_indexer(second.samples), [], 0
    for block in blocks(len(markers), 1 + _PANEL_ENTRIES // len(samples)):
        values = np.full((len(samples), len(columns[block])), np.nan, order="F")
        own = first[:, block].to_numpy()
        values[: len(first), : own.shape[1]] = own
        later = second[:, columns[block]].to_numpy()
        later = np.where(
            columns[block] < 0, np.nan, np.where(swapped[block], first.ploidy - later, later)
        )
        differ = np.abs(values[rows] - later) > 1e-3
        values[rows] = np.where(differ, np.nan, np.fmax(values[rows], later))
        conflicts += int(differ.sum())
        parts.append(_core.Calls.from_array(values))
    if conflicts:
        notes.info(f"The batches disagree on {conflicts:,} calls, which are set to missing.")
    return Genotypes(
        _core.Calls.join_columns(parts), samples, markers, first.ploidy, "the merged batches"
    )
