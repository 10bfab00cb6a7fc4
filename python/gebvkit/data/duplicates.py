"""Samples that were entered under several ids, found from their genotypes."""

import numpy as np
from numpy.typing import NDArray

from gebvkit.data.centred import Floats, blocks
from gebvkit.data.genotypes import Genotypes
from gebvkit.runtime import job

_WORD, _WORDS = 64, 16
_BLOCK_ENTRIES = 1 << 16
_ALIKE, _ALIKE_IF_RECORDS_EQUAL = 1 / 50, 1 / 15
"""Of the share of calls in which two individuals usually differ. The second allows for 1% of errors
in each sample, but would by itself take in the closest relatives among inbred lines."""
_FEWEST_DIFFERENCES = 12
"""Unless two individuals usually differ at as many shared calls, they may be alike by chance."""


def duplicate_pairs(
    genotypes: Genotypes, rows: NDArray[np.intp], records: Floats | None = None
) -> NDArray[np.intp]:
    """Pairs of places in `rows`, the earlier first, that agree at up to 1,024 spread markers."""
    planes, usual = _bit_planes(genotypes, rows)
    found = [np.empty((0, 2), np.intp)]
    for block in blocks(len(rows), 8 + _BLOCK_ENTRIES // len(rows)) if planes.size else ():
        # One word of markers rules out nearly all pairs.
        first = planes[:, 0]
        near = _differences(first[:, block, None], first[:, None, : block.stop])
        later, earlier = np.nonzero(near <= 2 + 2 * _ALIKE_IF_RECORDS_EQUAL * usual * _WORD)
        pairs = np.column_stack([earlier, later + block.start])[earlier < later + block.start]
        a, b = planes[:, :, pairs[:, 0]], planes[:, :, pairs[:, 1]]
        expected = usual * np.bitwise_count(a[0] & b[0]).sum(axis=0)
        equal = records is not None and records[pairs[:, 0]] == records[pairs[:, 1]]
        most = np.where(equal, _ALIKE_IF_RECORDS_EQUAL, _ALIKE) * expected
        alike = _differences(a, b).sum(axis=0) < most
        found.append(pairs[alike & (expected >= _FEWEST_DIFFERENCES)])
    return np.concatenate(found)


def _differences(a: NDArray[np.uint64], b: NDArray[np.uint64]) -> NDArray[np.uint8]:
    return np.bitwise_count(((a[1] ^ b[1]) | (a[2] ^ b[2])) & a[0] & b[0])


def _bit_planes(genotypes: Genotypes, rows: NDArray[np.intp]) -> tuple[NDArray[np.uint64], float]:
    """Whether a call is there, and above a quarter and three quarters of its marker's range, as
    3 x words x individuals; and the share of calls in which two individuals usually differ."""
    with job():
        _, squares, observed = genotypes.calls.moments(
            np.bincount(rows, minlength=len(genotypes)).astype(float)
        )
    variances = squares / np.maximum(observed, 1)
    telling = np.flatnonzero(variances > variances.sum() / max(1, len(variances)) / 2)
    words = min(_WORDS, -(-len(telling) // _WORD))
    if words == 0:
        return np.empty((3, 0, len(rows)), np.uint64), 0.0
    count = min(len(telling), words * _WORD)
    chosen = telling[np.arange(count) * len(telling) // count]
    planes, usual = [], 0.0
    for word in range(words):  # each word spans the genome
        values = genotypes.calls.select_columns(chosen[word::words]).decode()[rows]
        low, high = np.nanmin(values, axis=0), np.nanmax(values, axis=0)
        bits = np.zeros((3, len(values), _WORD), dtype=bool)
        above = [values > low + share * (high - low) for share in (0.25, 0.75)]
        bits[:, :, : values.shape[1]] = [~np.isnan(values), *above]
        totals = bits[:, :, : values.shape[1]].sum(axis=1)
        classes = -np.diff(totals, axis=0, append=0) / totals[0]
        usual += np.sum(1 - np.square(classes).sum(axis=0)) / count
        planes.append(np.packbits(bits, axis=2).view(np.uint64)[:, :, 0])
    return np.stack(planes, axis=1), usual
