"""Inbred lines with independent markers, or with the LD of real ones (Wimmer et al. 2013)."""

import numpy as np
import pandas as pd

import gebvkit._core as _core
from gebvkit.data.centred import blocks
from gebvkit.data.genotypes import Genotypes, marker_table
from gebvkit.errors import InputError
from gebvkit.parameters import Seed, checked_count, checked_number, generator
from gebvkit.runtime import job

_BLOCK_CALLS = 1 << 22
_SMALLEST_EIGENVALUE = 1e-8


def independent_markers(
    n_individuals: int, n_markers: int, *, frequency: float = 0.3, random_state: Seed = None
) -> Genotypes:
    """Procedure 1: a call is 2 with probability `frequency`, or else 0. Generated packed."""
    n, p = checked_count(n_individuals, "n_individuals"), checked_count(n_markers, "n_markers")
    checked_number(frequency, "frequency", "(0, 1)")
    _core.require_memory(n * p / 4, "The genotypes")
    rng, parts = generator(random_state), []
    with job():
        for block in blocks(p, 1 + _BLOCK_CALLS // n):
            carried = rng.random((len(range(p)[block]), n), np.float32) < frequency
            parts.append(_core.Calls.from_array(2 * carried.view(np.int8).T))
    markers = pd.DataFrame(
        {
            "chromosome": "1",
            "position": 1000 * np.arange(1, p + 1),
            "counted_allele": "A",
            "other_allele": "G",
        },
        index=[f"snp{j + 1}" for j in range(p)],
    )
    return Genotypes(_core.Calls.join_columns(parts), _line_ids(n), marker_table(markers), 2)


def random_markers(genotypes: Genotypes, n_markers: int, random_state: Seed = None) -> Genotypes:
    """That many of the markers, in their order; all of them if there are no more."""
    count = min(checked_count(n_markers, "n_markers"), genotypes.shape[1])
    return genotypes[
        :, np.sort(generator(random_state).choice(genotypes.shape[1], count, replace=False))
    ]


class LinkageModel:
    """Procedure 3: the correlations and minor allele frequencies of real markers, for new lines.

    Independent markers are standardised, multiplied by the Cholesky factor of the positive-definite
    matrix nearest to the real correlations, and cut at each marker's frequency.
    """

    def __init__(self, genotypes: Genotypes) -> None:
        n, p = genotypes.shape
        _core.require_memory(24.0 * p * p, f"The correlations of {p:,} markers")
        if genotypes.ploidy is None:
            raise InputError("allele frequencies need the ploidy of the genotypes.")
        means, squares, _ = genotypes.calls.moments(np.ones(n))
        frequency = means / genotypes.ploidy
        self._frequency, self._markers = np.minimum(frequency, 1 - frequency), genotypes.markers
        turned = frequency > 0.5  # the minor allele is counted
        alleles = ["counted_allele", "other_allele"]
        self._markers.loc[turned, alleles] = self._markers.loc[turned, alleles[::-1]].to_numpy()
        scaled = (
            genotypes.calls.decode_about(means)
            * np.where(turned, -1, 1)
            / np.sqrt(np.where(squares > 0, squares, 1))
        )
        # The correlations have no negative eigenvalue, so the nearest matrix raises the smallest.
        _, roots, vectors = np.linalg.svd(scaled, full_matrices=False)
        floor = _SMALLEST_EIGENVALUE * max(1, roots[0] ** 2)
        nearest = (vectors.T * np.maximum(roots**2 - floor, 0)) @ vectors + floor * np.eye(p)
        self._factor = np.linalg.cholesky(nearest, upper=True).astype(np.float32)

    def draw(self, n_individuals: int, random_state: Seed = None) -> Genotypes:
        n, p = checked_count(n_individuals, "n_individuals", 2), len(self._factor)
        rng = generator(random_state)
        carried = rng.random((n, p), np.float32) < 0.3
        latent = self._factor.T @ ((carried - np.float32(0.3)) / np.float32(np.sqrt(0.3 * 0.7))).T
        latent += 1e-2 * rng.random(n, np.float32)  # the first markers have only a few values
        below = np.rint((1 - self._frequency) * n).astype(int).clip(1, n)
        thresholds = np.sort(latent, axis=1)[np.arange(p), below - 1]
        with job():
            calls = _core.Calls.from_array(2 * (latent > thresholds[:, None]).view(np.int8).T)
        return Genotypes(calls, _line_ids(n), self._markers, 2)


def _line_ids(count: int) -> pd.Index:
    return pd.Index([f"line{i + 1}" for i in range(count)], name="id")
