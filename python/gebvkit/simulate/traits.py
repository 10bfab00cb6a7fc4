"""Additive traits whose QTL are among the markers."""

from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
import pandas as pd

from gebvkit.data.genotypes import Genotypes
from gebvkit.errors import InputError
from gebvkit.parameters import Seed, checked_count, checked_number, generator
from gebvkit.runtime import job

Effects = Literal["normal", "equal", "uniform"]


@dataclass(frozen=True, eq=False)
class Trait:
    """`records` has `phenotype` and `true_value` by individual, and `effects` is by marker."""

    records: pd.DataFrame
    effects: pd.Series

    @property
    def phenotype(self) -> pd.Series:
        return self.records["phenotype"]


def trait(
    genotypes: Genotypes,
    n_qtl: int,
    heritability: float,
    *,
    effects: Effects = "normal",
    signs: Literal["random", "minor", "counted"] = "random",
    min_frequency: float = 0.05,
    random_state: Seed = None,
) -> Trait:
    """Draws QTL from the markers whose minor allele frequency exceeds `min_frequency`.

    Wimmer et al. (2013) use uniform effects on the counted allele in their procedures 1 and 3, and
    equal ones on the minor allele in procedure 2. Effects of one sign follow population structure,
    which makes a trait look easier to predict, so signs are random by default.
    """
    checked_number(heritability, "heritability", "(0, 1]")
    if effects not in ("normal", "equal", "uniform") or signs not in ("random", "minor", "counted"):
        raise InputError(
            'effects is "normal", "equal" or "uniform", and signs "random", "minor" or "counted".'
        )
    rng, (n, p) = generator(random_state), genotypes.shape
    with job():
        means, squares, _ = genotypes.calls.moments(np.ones(n))
    frequency = means / (genotypes.ploidy or np.nan)
    eligible = np.flatnonzero(
        (squares > 0) & ~(np.minimum(frequency, 1 - frequency) <= min_frequency)
    )
    if checked_count(n_qtl, "n_qtl") > len(eligible):
        raise InputError(
            f"{n_qtl:,} QTL are asked for, and only {len(eligible):,} markers can be one."
        )
    qtl = rng.choice(eligible, n_qtl, replace=False)
    sizes: dict[str, Any] = {
        "normal": np.abs(rng.normal(size=n_qtl)),
        "equal": 1,
        "uniform": rng.uniform(0, 100 / n_qtl, n_qtl),
    }
    directions: dict[str, Any] = {
        "random": rng.choice([-1, 1], n_qtl),
        "minor": np.where(frequency[qtl] > 0.5, -1, 1),
        "counted": 1,
    }
    true_effects = np.zeros(p)
    true_effects[qtl] = np.multiply(sizes[effects], directions[signs])
    with job():
        values = genotypes.calls.times(means, true_effects[:, None])[:, 0]
    noise = rng.normal(0, values.std() * np.sqrt((1 - heritability) / heritability), n)
    records = pd.DataFrame({"phenotype": values + noise, "true_value": values}, genotypes.samples)
    return Trait(records, pd.Series(true_effects, genotypes.markers.index, name="effect"))
