"""Generations from a pedigree in which parents may be unknown at any time."""

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from gebvkit.data.centred import Floats
from gebvkit.data.least_squares import column_effects


def infer_generations(
    parents: NDArray[np.intp], depth: NDArray[np.intp], founders_first: bool
) -> Floats:
    """`parents` has each individual's two rows, or -1, in the order of `depth`.

    Depth alone would put a bought-in animal among the first founders. So founders are placed
    where, by least squares, every parent is one generation before its progeny.

    Args:
        founders_first: whether the user listed all without parents before everyone else. If not,
            or if a founder proves to be late, unrelated families cannot be dated.
    """
    n = len(parents)
    child, side = np.nonzero(parents >= 0)
    if len(child) == 0:
        return np.zeros(n)
    parent, links, ones = parents[child, side], np.arange(len(child)), np.ones(len(child))
    younger, older = (
        sparse.csr_array((ones, (links, of)), (len(child), n)) for of in (child, parent)
    )
    times = column_effects(younger - older, ones, ones)
    count, family = connected_components(younger.T @ older, directed=False)
    start, end = np.full(count, np.inf), np.zeros(count)
    np.minimum.at(start, family, times)
    generations = np.append(np.round(times - start[family]), -1)
    for rows in np.split(np.arange(n), np.flatnonzero(np.diff(depth)) + 1)[1:]:
        generations[rows] = generations[parents[rows]].max(axis=1) + 1
    generations = generations[:n]
    np.maximum.at(end, family, generations)
    if founders_first and not generations[depth == 0].any():
        return generations
    return np.where(end[family] == end.max(), generations, np.nan)
