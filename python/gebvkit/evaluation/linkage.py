"""Linkage disequilibrium, and what marker density does for prediction."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from gebvkit.cv.splitter import as_splitter
from gebvkit.data.centred import Floats, blocks
from gebvkit.data.genotypes import Genotypes
from gebvkit.evaluation.cross_validation import cross_validate
from gebvkit.parameters import Seed, generator

_PANEL = 2048


def neighbour_r2(genotypes: Genotypes) -> pd.Series:
    """Each marker's squared correlation with the next on its chromosome, where both are called."""
    values: list[Floats] = []
    for panel in blocks(genotypes.shape[1] - 1, _PANEL):
        calls = genotypes[:, panel.start : panel.stop + 1].to_numpy()
        pair = np.stack([calls[:, :-1], calls[:, 1:]])
        called = ~np.isnan(pair).any(axis=0)
        pair = np.where(called, pair, 0)
        pair = (pair - pair.sum(axis=1, keepdims=True) / np.maximum(called.sum(axis=0), 1)) * called
        spread = np.square(pair).sum(axis=1).prod(axis=0)
        values.append(pair.prod(axis=0).sum(axis=0) ** 2 / np.where(spread > 1e-12, spread, np.nan))
    chromosome = genotypes.markers["chromosome"].fillna("")
    r2 = pd.Series(np.concatenate([*values, [np.nan]]), chromosome.index, name="r2")
    return r2.where(chromosome == chromosome.shift(-1))


def network_density(
    genotypes: Genotypes, thresholds: Sequence[float] = (0.25, 0.5, 0.75)
) -> pd.Series:
    """The share of all pairs of markers with an r-squared above each threshold."""
    means, squares, _ = genotypes.calls.moments(np.ones(len(genotypes)))
    scaled = genotypes.calls.decode_about(means) / np.sqrt(np.where(squares > 0, squares, 1))
    p, edges = scaled.shape[1], np.zeros(len(thresholds))
    for panel in blocks(p, _PANEL):
        r2 = np.tril(np.square(scaled[:, panel].T @ scaled[:, : panel.stop]), panel.start - 1)
        edges += [np.count_nonzero(r2 > threshold) for threshold in thresholds]
    return pd.Series(
        edges / max(1, p * (p - 1) / 2), pd.Index(thresholds, name="threshold"), name="density"
    )


def ability_by_density(
    model: Any,
    genotypes: Genotypes,
    y: Any,
    sizes: Sequence[int],
    *,
    subsets: int = 10,
    cv: Any = 5,
    random_state: Seed = None,
    **arguments: Any,
) -> pd.DataFrame:
    """The mean and spread of the predictive ability of random subsets of markers, by size."""
    rng, p = generator(random_state), genotypes.shape[1]
    splitter = as_splitter(cv, int(rng.integers(2**31)))

    def ability(size: int) -> float:
        subset = genotypes[:, np.sort(rng.choice(p, size, replace=False))]
        return (
            cross_validate(model, subset, y, cv=splitter, **arguments)
            .folds["predictive_ability"]
            .mean()
        )

    runs = {
        size: [ability(size) for _ in range(subsets if size < p else 1)]
        for size in sorted({min(size, p) for size in sizes})
    }
    table = {
        size: {"predictive_ability": np.mean(run), "sd": np.std(run)} for size, run in runs.items()
    }
    return pd.DataFrame.from_dict(table, orient="index").rename_axis("n_markers")
