"""Litters of pigs over several generations, with a trait that the markers themselves cause."""

import numpy as np
import pandas as pd

GENETIC, LITTER, RESIDUAL = 0.3, 0.1, 0.6


def herd(seed=0, litters=20, generations=4, markers=300, per_group=1, litter=LITTER):
    """Calls, and a table with `y` and the `true_value`. Loci are unlinked, and litters have 8."""
    rng, n = np.random.default_rng(seed), 8 * litters
    frequency = rng.uniform(0.2, 0.8, markers)
    effects = rng.normal(0, np.sqrt(GENETIC / np.sum(2 * frequency * (1 - frequency))), markers)
    calls, parents = [rng.binomial(2, frequency, (n, markers))], [np.full((n, 2), -1)]
    for generation in range(1, generations):
        boars = rng.choice(rng.choice(np.arange(1, n, 2), 6, replace=False), litters)
        sows = rng.choice(np.arange(0, n, 2), litters, replace=False)
        pairs = np.repeat(np.column_stack([boars, sows]), 8, axis=0)
        calls.append(rng.binomial(1, calls[-1][pairs] / 2).sum(axis=1))
        parents.append(pairs + n * (generation - 1))
    X, number = np.concatenate(calls), np.arange(n * generations)
    ids = np.array([*(f"pig{k}" for k in number), "0"])
    table = pd.DataFrame(
        ids[np.concatenate(parents)], pd.Index(ids[:-1], name="id"), ["sire", "dam"]
    )
    born, group = number // 8, number // (8 * per_group)
    true_value = (X - 2 * frequency) @ effects
    shared = rng.normal(size=len(X))[group] + rng.normal(0, np.sqrt(litter), len(X))[born]
    return pd.DataFrame(X, table.index).add_prefix("snp"), table.assign(
        generation=number // n,
        litter=[f"litter{k}" for k in born],
        group=[f"group{k}" for k in group],
        true_value=true_value,
        y=20 + shared + true_value + rng.normal(0, np.sqrt(RESIDUAL), len(X)),
    )


def effects(table):
    return {"fixed": table[["group"]], "random": table[["litter"]]}


def accuracy(values, table):
    return values["gebv"].corr(table["true_value"])
