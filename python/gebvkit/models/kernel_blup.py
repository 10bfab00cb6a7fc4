"""BLUP with one or several relationship matrices."""

import warnings
from collections.abc import Mapping
from dataclasses import replace
from functools import reduce
from typing import Any

import numpy as np
import pandas as pd

import gebvkit._core as _core
from gebvkit.data.centred import Floats, blocks
from gebvkit.data.genotypes import Genotypes
from gebvkit.data.ids import as_text, ids_of
from gebvkit.data.pedigree import Pedigree
from gebvkit.data.problem import TrainingProblem
from gebvkit.data.quality import far_fewer_calls
from gebvkit.errors import GebvkitWarning, InputError, examples
from gebvkit.models import kernels
from gebvkit.models.base import Model, Values
from gebvkit.models.reliability import (
    BLOCK_ENTRIES,
    not_stored,
    quadratic_forms,
    reliability_columns,
)
from gebvkit.models.scoring import Leniency
from gebvkit.models.variances import VarianceComponents, given_ratios
from gebvkit.parameters import checked_number
from gebvkit.runtime import blas_threads, job, quiet

_OF_MARKERS = ("additive", "dominance", "gaussian")
_OF_PEDIGREE = ("pedigree", "single-step")


class KernelBLUP(VarianceComponents, Model):
    """Genetic values with a variance for each relationship matrix, by REML.

    Without a kernel of the markers, it keeps the records of ungenotyped individuals, accepts
    `X=None`, and answers `breeding_values(ids=...)`. With a dominance or Gaussian kernel, breeding
    values come with `genetic_value`, the total that `predict` uses.

    Args:
        kernels: one or a list of "additive", "dominance", "gaussian", "pedigree", "single-step" and
            your own DataFrames labelled by id on both axes, or a mapping of names to these. None:
            "additive" or, with a pedigree, "single-step" ("pedigree" if X is None).
        pedigree: a Pedigree, or a table indexed by id with `sire` and `dam`.
        variance_ratios: residual variance / each known variance, by name.
        bandwidth: of the Gaussian kernel, in mean squared distances between individuals.
        blending: the pedigree's share in the single-step relationships of the genotyped.
        random_state: unused, because the fit draws nothing at random.
        n_jobs: threads; all by default.

    Attributes after fitting: those of every model and of `VarianceComponents`, and with only the
    additive kernel `coef_` and `intercept_`.
    """

    has_reliability = True
    needs_training_data = True
    coef_: Floats
    intercept_: float

    def __init__(
        self,
        kernels: Any = None,
        *,
        pedigree: Pedigree | pd.DataFrame | None = None,
        variance_ratios: Mapping[str, float] | None = None,
        bandwidth: float = 1.0,
        blending: float = 0.05,
        random_state: Any = None,
        n_jobs: int | None = None,
    ) -> None:
        self.kernels = kernels
        self.pedigree = pedigree
        self.variance_ratios = variance_ratios
        self.bandwidth = bandwidth
        self.blending = blending
        self.random_state = random_state
        self.n_jobs = n_jobs

    def relatives(self) -> pd.Index | None:
        named = self._named_kernels(genotyped=True).values()
        if any(_is(kernel, _OF_MARKERS) for kernel in named):
            return None
        known = [self._pedigree().ids if isinstance(k, str) else k.index for k in named]
        return reduce(lambda first, second: first.intersection(second), known)

    def _everyone(self) -> pd.Index | None:
        if (relatives := self.relatives()) is None:
            return None
        ids = relatives.append([self._ids, self._genotypes.samples]).unique()  # with added founders
        given = [kernel.index for kernel in self._named.values() if not isinstance(kernel, str)]
        return reduce(pd.Index.intersection, given, ids)

    def _named_kernels(self, genotyped: bool) -> dict[str, str | pd.DataFrame]:
        given = self.kernels
        if given is None:
            given = "additive" if self.pedigree is None else _OF_PEDIGREE[genotyped]
        if not isinstance(given, Mapping):
            listed = [given] if isinstance(given, str | pd.DataFrame | np.ndarray) else given
            given = {k if isinstance(k, str) else f"kernel {n}": k for n, k in enumerate(listed, 1)}
        named = {name: _checked_kernel(kernel) for name, kernel in given.items()}
        if not named or any(_is(k, _OF_PEDIGREE) for k in named.values()) != (
            self.pedigree is not None
        ):
            raise InputError(
                'give a pedigree if, and only if, a kernel is "pedigree" or "single-step".'
            )
        return named

    def _pedigree(self) -> Pedigree:
        return self.pedigree if isinstance(self.pedigree, Pedigree) else Pedigree(self.pedigree)

    def _fit(self, problem: TrainingProblem) -> tuple[Floats, Floats]:
        if hasattr(self, "coef_"):
            del self.coef_, self.intercept_
        self._ids = problem.individuals.index
        self._named = self._named_kernels(genotyped=len(problem.genotypes) > 0)
        self._built: tuple[kernels.GenotypedReference, list[kernels.Kernel]] | None = None
        names = [*self._named, *problem.random.sizes.index]
        # Each kernel, the core's copy of each component, and the equations.
        n, n_matrices = len(self._ids), len(self._named) + len(names) + 1
        _core.require_memory(8.0 * n * n * n_matrices, f"The relationships of {n:,} individuals")
        with job(description="REML"):
            reference, parts = self._kernels(self._choose_reference(problem))
            matrices = [kernel.training() for kernel in parts]
            regression = problem.regression_without_markers()
            given = given_ratios(self.variance_ratios, names)
            fit = _core.Blup(regression, matrices, problem.random.sizes.to_numpy(), given).fit(
                regression
            )
        sizes = [
            k.sizes(m, problem.individual_weights) for k, m in zip(parts, matrices, strict=True)
        ]
        self._keep_variances(problem, fit, names, *np.transpose(sizes))
        if [type(kernel) for kernel in parts] == [kernels.Gaussian]:
            self._estimate_additive_share(problem, regression, reference, given)
        self._ratios, self._solution = fit.ratios.copy(), fit.individual_weights.copy()
        self._training: TrainingProblem | None = problem.alone()
        self._explained: Floats | None = None

        values = np.array(
            [r * (m @ self._solution) for r, m in zip(self._ratios, matrices, strict=False)]
        )
        means = np.average(values, axis=1, weights=problem.individual_weights)
        self._means = [float(means[[k.additive for k in parts]].sum()), float(means.sum())]
        if [type(kernel) for kernel in parts] == [kernels.Additive]:
            markers = _core.MarkerMatrix(reference.genotypes.calls, reference.weights)
            self.coef_ = (
                markers.transpose_times(self._solution) * self._ratios[0] / reference.spread
            )
            self.intercept_ = problem.mean - float(reference.calls.means @ self.coef_)
        rest = replace(problem, values=problem.values - values.sum(axis=0)[problem.individual])
        return rest.regression_without_markers().fixed_effects(fit.effects)[1:], fit.effects.copy()

    def _estimate_additive_share(
        self,
        problem: TrainingProblem,
        regression: _core.Regression,
        reference: kernels.GenotypedReference,
        given: Floats,
    ) -> None:
        """A lone Gaussian kernel's additive share is set by its bandwidth, whatever the records.
        So heritability is that of the additive kernel in its place."""
        sizes, free = problem.random.sizes, np.append(np.nan, given[1:])
        fit = _core.Blup(regression, [reference.relationships], sizes.to_numpy(), free).fit(
            regression
        )
        additive = VarianceComponents()
        with quiet():
            additive._keep_variances(
                problem, fit, ["additive", *sizes.index], np.ones(1), np.ones(1)
            )
        self.heritability_ = additive.heritability_
        self.heritability_standard_error_ = additive.heritability_standard_error_
        self.heritability_of_means_ = additive.heritability_of_means_

    def _choose_reference(self, problem: TrainingProblem) -> Floats | None:
        """Keeps the genotypes that the kernels need, and returns their X X' if that is shared."""
        if self.relatives() is None:
            rows = problem.rows[problem.first_records]
            self._genotypes, self._weights = problem.genotypes[rows], problem.individual_weights
            gram = problem.shared.row_gram(rows) if problem.shared else None
        else:
            single_step = any(_is(kernel, ["single-step"]) for kernel in self._named.values())
            self._genotypes = problem.genotypes if single_step else Genotypes.of_ids(self._ids[:0])
            self._weights, gram = np.ones(len(self._genotypes)), None
            if single_step and not len(self._genotypes):
                raise InputError("the single-step model needs genotypes.")
        if (
            not all(_is(kernel, _OF_MARKERS) for kernel in self._named.values())
            and ids_of(problem.individuals) is None
        ):
            raise InputError("pedigrees and given relationships go by id, and the data have none.")
        return gram

    def _kernels(
        self, gram: Floats | None = None
    ) -> tuple[kernels.GenotypedReference, list[kernels.Kernel]]:
        if self._built is None:
            reference = kernels.GenotypedReference(self._genotypes, self._weights, gram)
            self._built = reference, [self._kernel(k, reference) for k in self._named.values()]
        return self._built

    def _kernel(
        self, kind: str | pd.DataFrame, reference: kernels.GenotypedReference
    ) -> kernels.Kernel:
        if not isinstance(kind, str):
            return kernels.Given(kind, self._ids)
        if kind == "gaussian":
            return kernels.Gaussian(reference, checked_number(self.bandwidth, "bandwidth"))
        if kind in _OF_MARKERS:
            return (
                kernels.Additive(reference) if kind == "additive" else kernels.Dominance(reference)
            )
        pedigree = self._pedigree()
        if not self._ids.isin(pedigree.ids).any():
            raise InputError(
                f"the pedigree has {examples(pedigree.ids)}, but none of {examples(self._ids)}."
            )
        if len(new := self._ids.difference(pedigree.ids)):
            message = f"{len(new):,} individuals are not in the pedigree, and count as founders"
            warnings.warn(f"{message}: {examples(new)}.", GebvkitWarning, stacklevel=2)
        pedigree = pedigree.with_founders(self._ids.union(self._genotypes.samples))
        if kind == "pedigree":
            return kernels.Numerator(pedigree, self._ids)
        return kernels.SingleStep(
            pedigree, self._ids, reference, checked_number(self.blending, "blending", "[0, 1]")
        )

    def values_of(self, problem: TrainingProblem) -> Values:
        rows = self._ids.get_indexer(problem.individuals.index)
        if self.relatives() is not None or rows.min() < 0:
            return super().values_of(problem)
        with blas_threads(self.n_jobs):
            values = self._block_values(self._kernels()[0].as_candidates(), reliability=False)
        return {name: column[rows] for name, column in values.items()}

    def _values(self, candidates: Genotypes, leniency: Leniency, reliability: bool) -> Values:
        """Those with few calls are scored through the pedigree, as they were trained."""
        everyone = self._everyone()
        if everyone is None or not (candidates.shape[1] and len(self._genotypes)):
            return self._scored(candidates, leniency, reliability)
        counts = np.append(self._genotypes.call_counts, candidates.call_counts)
        by_id = far_fewer_calls(counts)[-len(candidates) :] & candidates.samples.isin(everyone)
        if candidates.shape[1] < self._genotypes.shape[1] or not by_id.any():
            return self._scored(candidates, leniency, reliability)
        values = self._scored(Genotypes.of_ids(candidates.samples[by_id]), leniency, reliability)
        rest = values if by_id.all() else self._scored(candidates[~by_id], leniency, reliability)
        places = np.argsort(np.argsort(~by_id, kind="stable"))
        return {name: np.append(values[name], rest[name])[places] for name in values}

    def _scored(self, candidates: Genotypes, leniency: Leniency, reliability: bool) -> Values:
        reference, _ = self._kernels()
        calls = None
        if candidates.shape[1] and len(self._genotypes):
            score = self._score(reference.calls.means, reference.variances, reference.variances)
            calls = score.match(candidates, leniency)
        size = 1 + BLOCK_ENTRIES // max(len(self._ids), len(self._genotypes))
        parts = [
            self._block_values(
                kernels.Candidates(
                    candidates.samples[block], calls and calls.rows(block), reference
                ),
                reliability,
            )
            for block in blocks(len(candidates), size)
        ]
        return {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}

    def _block_values(self, candidates: kernels.Candidates, reliability: bool) -> Values:
        parts = list(zip(self._ratios, self._kernels()[1], strict=False))
        covariances = np.sum(
            [r * kernel.additive_across(candidates) for r, kernel in parts], axis=0
        )
        values = {"gebv": covariances @ self._solution - self._means[0]}
        if not all(kernel.additive for _, kernel in parts):
            total = sum(r * kernel.across(candidates) @ self._solution for r, kernel in parts)
            values["genetic_value"] = total - self._means[1]
        if reliability:
            prior = np.sum(
                [r * kernel.additive_variances(candidates) for r, kernel in parts], axis=0
            )
            errors = prior - quadratic_forms(covariances, self._explained_variance())
            values |= reliability_columns(
                prior * self.residual_variance_, errors * self.residual_variance_
            )
        return values

    def _explained_variance(self) -> Floats:
        if self._explained is None:
            if self._training is None:
                raise not_stored()
            regression = self._training.regression_without_markers()
            matrices = [kernel.training() for kernel in self._kernels()[1]]
            blup = _core.Blup(
                regression, matrices, self._training.random.sizes.to_numpy(), self._ratios
            )
            self._explained = blup.explained_variance(regression)
        return self._explained

    def relationships(self) -> dict[str, pd.DataFrame]:
        """Each kernel's matrix among the training individuals."""
        with job(self.n_jobs):
            matrices = (
                pd.DataFrame(k.training(), self._ids, self._ids) for k in self._kernels()[1]
            )
            return dict(zip(self._named, matrices, strict=True))

    def _stored(self, reliability: bool) -> dict[str, Any]:
        kept = ("_ids", "_named", "_genotypes", "_weights", "_ratios", "_solution", "_means")
        return {name: getattr(self, name) for name in kept} | {
            "kernels": self._named,
            "pedigree": None if self.pedigree is None else self._pedigree(),
            "_built": None,
            "_training": None,
            "_explained": self._explained_variance() if reliability else None,
            "reliability_stored_": reliability,
        }


def _is(kernel: str | pd.DataFrame, names: Any) -> bool:
    return isinstance(kernel, str) and kernel in names


def _checked_kernel(kernel: Any) -> str | pd.DataFrame:
    if (
        isinstance(kernel, str)
        and (name := kernel.lower().replace("_", "-")) in _OF_MARKERS + _OF_PEDIGREE
    ):
        return name
    if isinstance(kernel, pd.DataFrame):
        ids, columns = as_text(kernel.index), as_text(kernel.columns)
        if ids.is_unique and ids.sort_values().equals(columns.sort_values()):
            return kernel.set_axis(ids).set_axis(columns, axis=1)[ids]
    raise InputError(
        f"a kernel is one of {examples(_OF_MARKERS + _OF_PEDIGREE, 5)}, or a DataFrame with the "
        "same ids on both axes."
    )
