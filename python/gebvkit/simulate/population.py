"""A forward simulation of the population in section 2(i) of Usai, Goddard and Hayes (2009)."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from gebvkit.data.genotypes import Genotypes
from gebvkit.errors import InputError
from gebvkit.parameters import Seed, checked_count, checked_number, generator

Haplotypes = NDArray[np.uint8]  # individuals x 2 x loci, eight loci to a byte
Indices = NDArray[np.intp]

_BASES_PER_MORGAN = 100_000_000
_GAMMA_SHAPE = 0.4


@dataclass(frozen=True, eq=False)
class Population:
    """Genotyped individuals and the truth about them.

    `records` is indexed by id, row for row with `genotypes`: `generation` (from 1), `sire` and
    `dam` (missing in generation 1), `phenotype` (NaN for candidates) and `true_value`, the
    deviation from the reference population's mean. `qtl` has `chromosome`, `position`, `effect`
    and `epistatic`.
    """

    genotypes: Genotypes
    records: pd.DataFrame
    qtl: pd.DataFrame

    @property
    def reference(self) -> Genotypes:
        """The individuals with a phenotype."""
        return self.genotypes[self.records["phenotype"].notna().to_numpy()]

    @property
    def candidates(self) -> Genotypes:
        """Their descendants, who have none."""
        return self.genotypes[self.records["phenotype"].isna().to_numpy()]


def usai_population(
    *,
    n_chromosomes: int = 6,
    markers_per_chromosome: int = 1000,
    n_qtl: int = 48,
    n_large_qtl: int = 4,
    large_qtl_share: float = 0.4,
    historical_size: int = 100,
    historical_generations: int = 50,
    n_sires: int = 15,
    n_dams: int = 150,
    generation_size: int = 1500,
    reference_generations: int = 4,
    candidates_per_generation: int = 400,
    candidate_generations: int = 3,
    heritability: float = 0.3,
    epistatic_share: float = 0.05,
    random_state: Seed = None,
) -> Population:
    """Simulates drift, then generations of random mating in which each dam has one sire.

    The first reference generation is the sires and dams themselves. Chromosomes are 1 Morgan and
    100 Mb long, with evenly spaced markers and the QTL between them. The reference population's
    genetic variance is `heritability`, and the residual variance is the rest of 1.

    The paper leaves these open: alleles start at frequency 1/2 in linkage equilibrium; there is no
    mutation, interference or selection; small effects are gamma with shape 0.4; and the large
    effects are equal in size and make up `large_qtl_share` of the sum of the QTL's variances. Two
    QTL interact. That makes up `epistatic_share` of the residual variance, and no breeding value.
    """
    n_parents = checked_count(n_sires, "n_sires") + checked_count(n_dams, "n_dams", n_sires)
    checked_count(n_chromosomes, "n_chromosomes")
    checked_count(markers_per_chromosome, "markers_per_chromosome")
    checked_count(n_qtl, "n_qtl", max(1, checked_count(n_large_qtl, "n_large_qtl", 0)))
    checked_count(historical_size, "historical_size", 2)
    checked_count(historical_generations, "historical_generations", 0)
    checked_number(heritability, "heritability", "(0, 1]")
    checked_number(large_qtl_share, "large_qtl_share", "(0, 1)")
    sizes = [n_parents]
    sizes += [generation_size] * (checked_count(reference_generations, "reference_generations") - 1)
    n_reference = sum(sizes)
    sizes += [candidates_per_generation] * checked_count(
        candidate_generations, "candidate_generations", 0
    )
    if min(sizes) < 1 or min(sizes[:-1], default=n_parents) < n_parents:
        raise InputError(
            f"generations of {sizes} individuals cannot each supply {n_sires} sires and {n_dams} "
            "dams. Raise generation_size or candidates_per_generation, or lower n_sires or n_dams."
        )

    rng = generator(random_state)
    genome = _Genome(n_chromosomes, markers_per_chromosome, n_qtl, rng)
    founders = _drift(genome, [historical_size] * (historical_generations + 1) + [n_parents], rng)
    haplotypes, records = _breed(genome, founders, sizes[1:], n_sires, rng)
    marker_counts, qtl_counts = genome.allele_counts(haplotypes)

    effects = _effects(qtl_counts[:n_reference], n_large_qtl, large_qtl_share, rng)
    effects *= np.sqrt(heritability / (qtl_counts[:n_reference] @ effects).var())
    true_values = (qtl_counts - qtl_counts[:n_reference].mean(axis=0)) @ effects
    residuals = np.full(len(records), np.nan)
    noise = rng.normal(
        0, np.sqrt(1 - checked_number(epistatic_share, "epistatic_share", "[0, 1]")), n_reference
    )
    pair, interaction = _epistasis(qtl_counts[:n_reference], rng)
    residuals[:n_reference] = np.sqrt(1 - heritability) * (
        noise + np.sqrt(epistatic_share) * interaction
    )
    return Population(
        Genotypes.from_array(marker_counts, samples=records.index, markers=genome.markers),
        records.assign(phenotype=true_values + residuals, true_value=true_values),
        genome.qtl.assign(effect=effects, epistatic=np.isin(np.arange(n_qtl), pair)),
    )


class _Genome:
    """Markers and QTL on chromosomes laid end to end, and meiosis along them."""

    def __init__(
        self, n_chromosomes: int, per_chromosome: int, n_qtl: int, rng: np.random.Generator
    ) -> None:
        spacing = _BASES_PER_MORGAN // per_chromosome
        starts = np.arange(n_chromosomes) * _BASES_PER_MORGAN
        markers = (starts[:, None] + np.arange(per_chromosome) * spacing).ravel()
        qtl = np.sort(rng.choice(markers, n_qtl) + rng.integers(1, spacing, n_qtl))
        self.markers = _map(markers, "snp").assign(counted_allele="A", other_allele="G")
        self.qtl = _map(qtl, "qtl")
        self._starts = starts
        self._loci = np.sort(np.concatenate([markers, qtl]))
        self._is_qtl = np.isin(self._loci, qtl)
        self.n_bytes = len(self._loci) // 8 + 1  # Leaves room for a crossover past the last locus.

    def offspring(
        self, parents: Haplotypes, sires: Indices, dams: Indices, rng: np.random.Generator
    ) -> Haplotypes:
        return np.stack([self._gametes(parents[side], rng) for side in (sires, dams)], axis=1)

    def allele_counts(self, haplotypes: Haplotypes) -> tuple[NDArray[np.int8], NDArray[np.int8]]:
        """Copies of the counted allele at the markers, and at the QTL."""
        alleles = np.unpackbits(haplotypes, axis=2, count=len(self._loci)).view(np.int8)
        counts = alleles[:, 0] + alleles[:, 1]
        return counts.compress(~self._is_qtl, axis=1), counts.compress(self._is_qtl, axis=1)

    def _gametes(self, parents: Haplotypes, rng: np.random.Generator) -> NDArray[np.uint8]:
        """One from each parent, by Haldane's model: crossovers are a Poisson process."""
        n, morgans = len(parents), len(self._starts)
        crossing = np.repeat(np.arange(n), rng.poisson(morgans, n))
        crossovers = rng.integers(morgans * _BASES_PER_MORGAN, size=len(crossing))
        # An even chance of a switch at each chromosome's start makes chromosomes independent.
        switching, chromosome = np.nonzero(rng.random((n, morgans)) < 0.5)
        gamete = np.concatenate([crossing, switching])
        places = np.concatenate([crossovers, self._starts[chromosome]])
        byte, bit = np.divmod(np.searchsorted(self._loci, places), 8)

        # A switch flips every byte from its own on, less the bits of its own that precede it.
        from_second = np.zeros((n, self.n_bytes), dtype=np.uint8)
        np.bitwise_xor.at(from_second, (gamete, byte), np.uint8(0xFF))
        from_second = np.bitwise_xor.accumulate(from_second, axis=1)
        np.bitwise_xor.at(from_second, (gamete, byte), ~(0xFF >> bit).astype(np.uint8))
        return (parents[:, 0] & ~from_second) | (parents[:, 1] & from_second)


def _map(places: NDArray[np.int64], prefix: str) -> pd.DataFrame:
    chromosome, offset = np.divmod(places, _BASES_PER_MORGAN)
    return pd.DataFrame(
        {"chromosome": (chromosome + 1).astype(str), "position": offset + 1},
        index=[f"{prefix}{i + 1}" for i in range(len(places))],
    )


def _drift(genome: _Genome, sizes: list[int], rng: np.random.Generator) -> Haplotypes:
    """The last of generations of these sizes, each half male and mated at random."""
    haplotypes = rng.integers(256, size=(sizes[0], 2, genome.n_bytes), dtype=np.uint8)
    for size in sizes[1:]:
        n = len(haplotypes)
        sires, dams = rng.integers(n // 2, size=size), rng.integers(n // 2, n, size=size)
        haplotypes = genome.offspring(haplotypes, sires, dams, rng)
    return haplotypes


def _breed(
    genome: _Genome, founders: Haplotypes, sizes: list[int], n_sires: int, rng: np.random.Generator
) -> tuple[Haplotypes, pd.DataFrame]:
    """The founders and their descendants, in families as equal as can be, with their pedigree."""
    haplotypes = [founders]
    unknown = pd.Index([np.nan] * len(founders), dtype=object)
    pedigree = [_pedigree(1, unknown, unknown)]
    for generation, size in enumerate(sizes, start=2):
        parents = rng.choice(len(haplotypes[-1]), len(founders), replace=False)
        mating = np.sort(np.arange(size) % (len(founders) - n_sires))
        sires, dams = parents[mating % n_sires], parents[n_sires + mating]
        ids = pedigree[-1].index
        haplotypes.append(genome.offspring(haplotypes[-1], sires, dams, rng))
        pedigree.append(_pedigree(generation, ids[sires], ids[dams]))
    return np.concatenate(haplotypes), pd.concat(pedigree).infer_objects()


def _pedigree(generation: int, sires: pd.Index, dams: pd.Index) -> pd.DataFrame:
    ids = pd.Index([f"G{generation}-{i + 1:04d}" for i in range(len(sires))], name="id")
    return pd.DataFrame({"generation": generation, "sire": sires, "dam": dams}, index=ids)


def _epistasis(
    counts: NDArray[np.int8], rng: np.random.Generator
) -> tuple[Indices, NDArray[np.float64]]:
    """Two QTL, and the product of their counts, less its additive part, at unit variance."""
    pair = rng.permutation(np.flatnonzero(counts.var(axis=0)))[:2]
    additive = np.column_stack([np.ones(len(counts)), counts[:, pair]])
    product = additive.prod(axis=1)
    product -= additive @ np.linalg.lstsq(additive, product)[0]
    return pair, product / product.std() if product.std() > 1e-9 else 0 * product


def _effects(
    counts: NDArray[np.int8], n_large: int, large_share: float, rng: np.random.Generator
) -> NDArray[np.float64]:
    """Effects of random sign, on an arbitrary scale."""
    variances = counts.var(axis=0)
    segregating = np.flatnonzero(variances)
    if len(segregating) < max(n_large, 1):
        raise InputError(
            f"drift has left only {len(segregating)} QTL segregating. Raise n_qtl or "
            "historical_size, or lower historical_generations."
        )
    sizes = rng.gamma(_GAMMA_SHAPE, size=len(variances))
    large = rng.choice(segregating, n_large, replace=False)
    sizes[large] = 0
    if n_large:
        large_variance = (variances @ sizes**2 or 1) * large_share / (1 - large_share)
        sizes[large] = np.sqrt(large_variance / variances[large].sum())
    return sizes * rng.choice([-1, 1], len(sizes))
