import numpy as np
import pandas as pd


def random_pedigree(n, seed=0):
    """Parents first, with inbreeding, selfing and unknown parents."""
    rng = np.random.default_rng(seed)
    ids = np.array([f"cow{i:04}" for i in range(n)], dtype=object)
    parents = ids[(np.arange(n)[:, None] * rng.uniform(0.3, 1, (n, 2))).astype(int)]
    selfed = rng.random(n) < 0.1
    parents[selfed, 1] = parents[selfed, 0]
    parents[(rng.random((n, 2)) < 0.15) | (np.arange(n) < max(1, n // 8))[:, None]] = None
    return pd.DataFrame(parents, ids, ["sire", "dam"])


def tabular_method(table):
    n = len(table)
    A = np.zeros((n + 1, n + 1))  # the last row and column are the unknown parent's
    for i, (sire, dam) in enumerate(
        zip(*(table.index.get_indexer(table[c]) for c in table), strict=True)
    ):
        A[i, :i] = A[:i, i] = (A[sire, :i] + A[dam, :i]) / 2
        A[i, i] = 1 + A[sire, dam] / 2
    return pd.DataFrame(A[:n, :n], table.index, table.index)
