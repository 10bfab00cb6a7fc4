"""Small seeded data sets, and files made from them."""

import numpy as np
import pandas as pd
from bed_reader import to_bed

import gebvkit as gk


def calls(n, p, seed=0, missing=0.0, linkage=0.0):
    """`linkage` is the chance that a call repeats the one at the marker before."""
    rng = np.random.default_rng(seed)
    X = rng.binomial(2, rng.uniform(0.1, 0.9, p), (n, p)).astype(float)
    for j in range(1, p):
        repeated = rng.random(n) < linkage
        X[repeated, j] = X[repeated, j - 1]
    X[rng.random((n, p)) < missing] = np.nan
    return X


def trait(X, seed=0, n_qtl=5, heritability=0.6):
    rng = np.random.default_rng(seed + 1000)
    qtl = rng.choice(X.shape[1], min(n_qtl, X.shape[1]), replace=False)
    genetic = np.nan_to_num(X[:, qtl], nan=1.0) @ rng.normal(size=len(qtl))
    noise = genetic.std() * np.sqrt((1 - heritability) / heritability)
    return 10 + genetic + rng.normal(0, noise, len(X))


def named(X):
    n, p = X.shape
    markers = pd.DataFrame(
        {
            "chromosome": "1",
            "position": 1000 * np.arange(1, p + 1),
            "counted_allele": "A",
            "other_allele": "G",
        },
        index=[f"snp{j}" for j in range(p)],
    )
    return gk.Genotypes.from_array(X, [f"cow{i:04}" for i in range(n)], markers)


def population(n=120, p=200, seed=0, **options):
    """Genotypes, and a table of their records."""
    X = calls(n, p, seed, **options)
    genotypes = named(X)
    rng = np.random.default_rng(seed + 2000)
    table = pd.DataFrame(
        {
            "sex": rng.choice(["F", "M"], n),
            "age": rng.uniform(20, 40, n),
            "family": [f"fam{i % 10}" for i in range(n)],
            "precision": rng.uniform(0.5, 3, n),
            "gain": trait(X, seed),
        },
        index=genotypes.samples,
    )
    table["gain"] += 2 * (table["sex"] == "M") + 0.05 * table["age"]
    return genotypes, table


def scrambled(genotypes, seed=0):
    """The same individuals shuffled, with markers reordered and half of the alleles swapped."""
    rng = np.random.default_rng(seed)
    n, p = genotypes.shape
    moved = genotypes[rng.permutation(n), rng.permutation(p)]
    X, markers, swap = moved.to_numpy(), moved.markers, rng.random(p) < 0.5
    X[:, swap] = 2 - X[:, swap]
    alleles = ["counted_allele", "other_allele"]
    markers.loc[swap, alleles] = markers.loc[swap, alleles[::-1]].to_numpy()
    return gk.Genotypes.from_array(X, moved.samples, markers)


def write_plink(genotypes, path):
    """Written by another program, bed-reader."""
    markers = genotypes.markers.fillna("0")
    properties = {
        "iid": list(genotypes.samples),
        "sid": list(markers.index),
        "chromosome": list(markers["chromosome"]),
        "bp_position": list(markers["position"]),
        "allele_1": list(markers["counted_allele"]),
        "allele_2": list(markers["other_allele"]),
    }
    to_bed(path, genotypes.to_numpy(), properties)
    return path


def public(shared, name):
    folder = shared / "data" / name
    return gk.read_genotypes(folder / f"{name}.bed"), gk.read_phenotypes(folder / "phenotypes.csv")
