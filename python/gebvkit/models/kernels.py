"""Relationship matrices: among the training individuals, and between candidates and them."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar

import numpy as np
import pandas as pd
from scipy import linalg

import gebvkit._core as _core
from gebvkit.data.centred import CentredCalls, Floats
from gebvkit.data.genotypes import Genotypes
from gebvkit.data.pedigree import Pedigree
from gebvkit.errors import InputError, examples
from gebvkit.models.reliability import quadratic_forms


class GenotypedReference:
    """Genotypes about their weighted means, and their additive relationships."""

    def __init__(self, genotypes: Genotypes, weights: Floats, gram: Floats | None = None) -> None:
        """`gram` is X X' if it is already known, under any centring."""
        self.genotypes, self.weights, self._gram = genotypes, weights, gram
        means, squared_norms, _ = genotypes.calls.moments(weights)
        self.calls = CentredCalls(genotypes.calls, means, np.ones(len(means)))
        self.variances = squared_norms / weights.sum()
        self.spread = self.variances.sum() or 1.0

    @cached_property
    def relationships(self) -> Floats:
        if self._gram is None:
            return _core.MarkerMatrix(self.genotypes.calls, self.weights).row_gram() / self.spread
        shares = self.weights / self.weights.sum()
        with_mean = self._gram @ shares
        with_mean -= shares @ with_mean / 2
        return (self._gram - with_mean - with_mean[:, None]) / self.spread

    def as_candidates(self) -> "Candidates":
        """The same individuals, without computing their relationships again."""
        candidates = Candidates(self.genotypes.samples, self.calls, self)
        candidates.relationships = self.relationships
        candidates.self_relationships = np.diag(self.relationships)
        return candidates


@dataclass
class Candidates:
    ids: pd.Index
    calls: CentredCalls | None
    reference: GenotypedReference

    @cached_property
    def relationships(self) -> Floats:
        return self.genotyped.products(self.reference.calls) / self.reference.spread

    @cached_property
    def self_relationships(self) -> Floats:
        """With the variance that their missing calls leave unknown."""
        return self.genotyped.squared_norms(self.reference.variances) / self.reference.spread

    @property
    def genotyped(self) -> CentredCalls:
        if self.calls is None:
            raise InputError("this model needs the candidates' genotypes.")
        return self.calls


class Kernel(ABC):
    """Covariances, in units of the kernel's variance. By default all of it is breeding value."""

    additive: ClassVar[bool] = True

    @abstractmethod
    def training(self) -> Floats: ...

    @abstractmethod
    def across(self, candidates: Candidates) -> Floats:
        """Of the candidates' genetic values with those of the training individuals."""

    def sizes(self, training: Floats, weights: Floats) -> tuple[float, float]:
        """The genetic and the additive variance among the training individuals, to be expected
        if the kernel's variance is 1."""
        shares = weights / weights.sum()
        spread = float(shares @ np.diag(training) - shares @ training @ shares)
        return spread, spread if self.additive else 0.0

    def additive_across(self, candidates: Candidates) -> Floats:
        """The same for the candidates' breeding values."""
        return self.across(candidates)

    @abstractmethod
    def additive_variances(self, candidates: Candidates) -> Floats:
        """Of each candidate's breeding value."""


@dataclass
class Additive(Kernel):
    reference: GenotypedReference

    def training(self) -> Floats:
        return self.reference.relationships

    def across(self, candidates: Candidates) -> Floats:
        return candidates.relationships

    def additive_variances(self, candidates: Candidates) -> Floats:
        return candidates.self_relationships


@dataclass
class Dominance(Kernel):
    """Of heterozygosity, less its regression on the allele count in training. It is then orthogonal
    to the additive effects (Vitezica et al. 2017), and adds nothing to breeding values."""

    reference: GenotypedReference
    additive = False

    def training(self) -> Floats:
        return self._products(self.reference.calls)

    def across(self, candidates: Candidates) -> Floats:
        return self._products(candidates.genotyped)

    def additive_across(self, candidates: Candidates) -> Floats:
        return np.zeros((len(candidates.ids), len(self.reference.weights)))

    def additive_variances(self, candidates: Candidates) -> Floats:
        return np.zeros(len(candidates.ids))

    def _products(self, others: CentredCalls) -> Floats:
        own, weights = self.reference.calls, self.reference.weights
        total, spread = np.zeros((len(others), len(own))), 0.0
        for panel in own.panels(others):
            parts = own.markers(panel), others.markers(panel)
            copies, mixed = [part.dense() for part in parts], [self._mixed(part) for part in parts]
            mean = _ratio(weights @ np.nan_to_num(mixed[0]), weights @ ~np.isnan(mixed[0]))
            mixed = [np.nan_to_num(values - mean) for values in mixed]
            slope = _ratio(weights @ (mixed[0] * copies[0]), weights @ copies[0] ** 2)
            training, new = (m - slope * c for m, c in zip(mixed, copies, strict=True))
            total += new @ training.T
            spread += weights @ np.square(training).sum(axis=1) / weights.sum()
        return total / spread if spread > 1e-9 else np.zeros_like(total)

    def _mixed(self, part: CentredCalls) -> Floats:
        """The number of pairs of unlike alleles."""
        ploidy = self.reference.genotypes.ploidy
        if ploidy is None:
            raise InputError("the dominance kernel needs the ploidy of the genotypes.")
        copies = np.where(part.signs == 0, np.nan, part.calls.decode())
        return copies * (ploidy - copies)


@dataclass
class Gaussian(Kernel):
    """exp(-squared distance / (bandwidth x its mean in training)).

    Its part of a breeding value comes from the average effects of allele substitution: the slope of
    the genetic value in each marker, averaged over the training individuals.
    """

    reference: GenotypedReference
    bandwidth: float
    additive = False

    def training(self) -> Floats:
        return self._training

    def across(self, candidates: Candidates) -> Floats:
        own = candidates.genotyped.squared_norms() / self.reference.spread
        return self._of(candidates.relationships, own)

    def sizes(self, training: Floats, weights: Floats) -> tuple[float, float]:
        additive = self.additive_variances(self.reference.as_candidates())
        return super().sizes(training, weights)[0], float(np.average(additive, weights=weights))

    def additive_across(self, candidates: Candidates) -> Floats:
        return candidates.relationships @ self._slopes

    def additive_variances(self, candidates: Candidates) -> Floats:
        bent = 2 / len(self._slopes) * quadratic_forms(candidates.relationships, self._slopes)
        return 2 * self._rate * (self._training.mean() * candidates.self_relationships - bent)

    @cached_property
    def _rate(self) -> float:
        additive = self.reference.relationships
        return 1 / (self.bandwidth * 2 * (np.diag(additive).mean() - additive.mean()) or np.inf)

    @cached_property
    def _training(self) -> Floats:
        return self._of(self.reference.relationships, np.diag(self.reference.relationships))

    @cached_property
    def _slopes(self) -> Floats:
        laplacian = np.diag(self._training.sum(axis=1)) - self._training
        return 2 * self._rate / len(laplacian) * laplacian

    def _of(self, additive: Floats, own: Floats) -> Floats:
        return np.exp(
            self._rate * (2 * additive - own[:, None] - np.diag(self.reference.relationships))
        )


class _OfPedigree(Kernel):
    def sizes(self, training: Floats, weights: Floats) -> tuple[float, float]:
        """Its variance is that of the founders."""
        return 1.0, 1.0


@dataclass
class Numerator(_OfPedigree):
    """The pedigree's relationships."""

    pedigree: Pedigree
    ids: pd.Index

    def training(self) -> Floats:
        return self.pedigree.relationships(self.ids).to_numpy()

    def across(self, candidates: Candidates) -> Floats:
        return self.pedigree.relationships(candidates.ids, self.ids).to_numpy()

    def additive_variances(self, candidates: Candidates) -> Floats:
        return 1 + self.pedigree.inbreeding[candidates.ids].to_numpy()


@dataclass
class SingleStep(_OfPedigree):
    """H = A + A_g (G - A_gg) A_g', where A_g regresses on the genotyped (Legarra et al. 2009).

    G is the additive matrix, shifted and scaled to the mean and the mean diagonal of A_gg, and then
    blended with A_gg. Candidates that come with genotypes are related to the genotyped through G.
    """

    pedigree: Pedigree
    ids: pd.Index
    reference: GenotypedReference
    blending: float

    def __post_init__(self) -> None:
        genomic = self.reference.relationships
        among = self._with_genotyped(self.pedigree, self.reference.genotypes.samples)
        spreads = [np.diag(matrix).mean() - matrix.mean() for matrix in (among, genomic)]
        self._scale = spreads[0] / spreads[1] if spreads[1] > 0 else 0.0
        self._shift = among.mean() - self._scale * genomic.mean()
        self._factor = linalg.cho_factor(among)
        self._difference = self._blend(genomic, among) - among
        self._regression = self._regress(self.ids)

    def training(self) -> Floats:
        return self._by_pedigree(self.ids)

    def across(self, candidates: Candidates) -> Floats:
        if candidates.calls is None:
            return self._by_pedigree(candidates.ids)
        expected = self._with_genotyped(self._including(candidates), candidates.ids)
        return self._blend(candidates.relationships, expected) @ self._regression.T

    def additive_variances(self, candidates: Candidates) -> Floats:
        expected = 1 + self._including(candidates).inbreeding[candidates.ids].to_numpy()
        if candidates.calls is None:
            return expected + quadratic_forms(self._regress(candidates.ids), self._difference)
        return self._blend(candidates.self_relationships, expected)

    def _by_pedigree(self, ids: pd.Index) -> Floats:
        expected = self.pedigree.relationships(ids, self.ids).to_numpy()
        return expected + self._regress(ids) @ self._difference @ self._regression.T

    def _regress(self, ids: pd.Index) -> Floats:
        return linalg.cho_solve(self._factor, self._with_genotyped(self.pedigree, ids).T).T

    def _with_genotyped(self, pedigree: Pedigree, ids: pd.Index) -> Floats:
        return pedigree.relationships(ids, self.reference.genotypes.samples).to_numpy()

    def _including(self, candidates: Candidates) -> Pedigree:
        return self.pedigree.with_founders(candidates.ids)

    def _blend(self, genomic: Floats, expected: Floats) -> Floats:
        return (1 - self.blending) * (
            self._shift + self._scale * genomic
        ) + self.blending * expected


@dataclass
class Given(Kernel):
    """The user's own matrix, labelled by id on both axes."""

    matrix: pd.DataFrame
    ids: pd.Index

    def training(self) -> Floats:
        block = self._block(self.ids)
        # The allowance is for a matrix that was rounded when it was written.
        allowance = 1e-2 * np.abs(np.diag(block)).mean() * np.eye(len(block))
        if (
            not np.isfinite(block).all()
            or np.abs(block - block.T).max() > allowance[0, 0] / 100
            or linalg.lapack.dpotrf(block + allowance)[1]
        ):
            raise InputError("a relationship matrix must be symmetric and positive semidefinite.")
        return block

    def across(self, candidates: Candidates) -> Floats:
        return self._block(candidates.ids)

    def additive_variances(self, candidates: Candidates) -> Floats:
        return np.diag(self.matrix)[self.matrix.index.get_indexer(candidates.ids)]

    def _block(self, ids: pd.Index) -> Floats:
        if len(absent := ids.difference(self.matrix.index)):
            raise InputError(f"the given relationship matrix has no {examples(absent)}.")
        return self.matrix.loc[ids, self.ids].to_numpy(float)


def _ratio(numerator: Floats, denominator: Floats) -> Floats:
    return numerator / np.where(denominator > 0, denominator, 1)
