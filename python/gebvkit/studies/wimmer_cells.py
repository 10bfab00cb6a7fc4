"""The cells of Wimmer's studies: one method on one simulated or real data set."""

from copy import copy
from typing import Any

import numpy as np
import pandas as pd

import gebvkit._core as _core
import gebvkit.simulate as simulate
from gebvkit.cv import KFold
from gebvkit.cv.splitter import record_splits
from gebvkit.data.genotypes import Genotypes
from gebvkit.data.problem import TrainingProblem
from gebvkit.data.quality import marker_statistics
from gebvkit.data.records import training_problem
from gebvkit.errors import InputError, examples
from gebvkit.evaluation import (
    false_positives,
    neighbour_r2,
    network_density,
    normalised_error,
    sensitivity,
)
from gebvkit.evaluation.measures import correlation
from gebvkit.io.phenotypes import numeric_column
from gebvkit.models.bayes import BayesB, BayesianModel
from gebvkit.models.diagnostics import without_diagnostics
from gebvkit.models.elastic_net import ElasticNet, Lasso
from gebvkit.models.hold_out import Fold, hold_out
from gebvkit.models.linear import LinearModel
from gebvkit.models.rrblup import RRBLUP
from gebvkit.studies.grid import DataSet, Outcome

METHODS = ["LASSO", "Elastic net", "BayesB", "RR-BLUP"]


class MatchedBayesB(BayesB):
    """With the scale fixed so that the prior matches the genetic variance that REML finds."""

    def _priors(
        self, problem: TrainingProblem, regression: _core.Regression
    ) -> tuple[list[Any], float, float]:
        marker_variance = max(RRBLUP().fit_problem(problem).marker_variance_, 1e-30)
        matched = copy(self)
        matched.scale = (self.df - 2) / self.df * marker_variance / (1 - (self.pi or 0))
        return BayesianModel._priors(matched, problem, regression)


def method_named(name: str, seed: int, pi: float = 0.8, n_iter: int = 5000) -> LinearModel:
    if name not in METHODS:
        raise InputError(f'the methods are {examples(METHODS, 4)}, not "{name}".')
    if name == "BayesB":
        return MatchedBayesB(pi=pi, n_iter=n_iter, n_chains=1, random_state=seed)
    return {"LASSO": Lasso, "Elastic net": ElasticNet, "RR-BLUP": RRBLUP}[name](random_state=seed)


def _sparse_trait(
    genotypes: Genotypes, complexity: float, heritability: float, rng: Any
) -> simulate.Trait:
    polymorphic = np.count_nonzero(genotypes.calls.moments(np.ones(len(genotypes)))[1])
    n_qtl = min(max(1, round(complexity * len(genotypes))), int(polymorphic))
    return simulate.trait(
        genotypes,
        n_qtl,
        heritability,
        effects="uniform",
        signs="counted",
        min_frequency=0,
        random_state=rng,
    )


def _procedure_1(
    seed: int, n_markers: int, determinedness: float, complexity: float, heritability: float
) -> tuple[Genotypes, simulate.Trait]:
    rng = np.random.default_rng(seed)
    genotypes = simulate.independent_markers(
        round(determinedness * n_markers), n_markers, random_state=rng
    )
    return genotypes, _sparse_trait(genotypes, complexity, heritability, rng)


def _recovery(model: LinearModel, genotypes: Genotypes, trait: simulate.Trait) -> dict[str, float]:
    with without_diagnostics():
        estimated = model.fit(genotypes, trait.phenotype, outliers="keep").coef_
    return {
        "normalised L2 error": normalised_error(estimated, trait.effects),
        "sensitivity": sensitivity(estimated, trait.effects),
        "sensitivity, 20 largest": sensitivity(estimated, trait.effects, 20),
        "false positives": false_positives(estimated, trait.effects),
    }


def _ability(model: LinearModel, genotypes: Genotypes, y: pd.Series, seed: int) -> Outcome:
    """As in the paper, lines with the same genotypes may train each other's predictions."""
    problem = training_problem(genotypes, y, outliers="keep").sharing_work()
    splits = record_splits(problem, KFold(5, random_state=seed))
    abilities, constant = np.transpose(hold_out({"model": model}, problem, splits, _fold_ability))
    return {
        "predictive ability": abilities.mean(),
        "share of folds without markers": constant.mean(),
    }


def _fold_ability(fold: Fold) -> tuple[float, bool]:
    gebv = fold.fits["model"].values_of(fold.validation)["gebv"]
    observed = fold.validation.individual_means(fold.validation.values)
    return correlation(gebv, observed), np.ptp(gebv) == 0


def recovery(
    seed: int, method: str, replicate: int, n_iter: int = 5000, **scenario: Any
) -> Outcome:
    return _recovery(method_named(method, seed, n_iter=n_iter), *_procedure_1(seed, **scenario))


def simulated_ability(seed: int, method: str, replicate: int, **scenario: Any) -> Outcome:
    genotypes, trait = _procedure_1(seed, **scenario)
    return _ability(method_named(method, seed), genotypes, trait.phenotype, seed)


def recovery_under_ld(
    seed: int, data: DataSet, replicate: int, n_markers: int, determinedness: float, levels: int
) -> Outcome:
    """All levels of complexity, which share the costly factor of the correlations."""
    rng, rows = np.random.default_rng(seed), []
    real = simulate.random_markers(data.genotypes, n_markers, rng)
    linkage = simulate.LinkageModel(real)
    for complexity in np.arange(1, levels + 1) / levels:
        genotypes = linkage.draw(round(determinedness * real.shape[1]), rng)
        trait = _sparse_trait(genotypes, complexity, 0.75, rng)
        rows.append(
            {"complexity": complexity} | _recovery(Lasso(random_state=seed), genotypes, trait)
        )
    return pd.DataFrame(rows)


def real_ability(
    seed: int, data: DataSet, trait: str, method: str, replicate: int, pi: float, n_iter: int
) -> Outcome:
    return _ability(
        method_named(method, seed, pi, n_iter),
        data.genotypes,
        numeric_column(data.records, trait),
        seed,
    )


def ability_on_real_genotypes(
    seed: int,
    data: DataSet,
    method: str,
    replicate: int,
    heritability: float,
    n_qtl: int,
    n_markers: int,
    n_iter: int,
) -> Outcome:
    """Procedure 2."""
    rng = np.random.default_rng(seed)
    genotypes = simulate.random_markers(data.genotypes, n_markers, rng)
    trait = simulate.trait(
        genotypes, n_qtl, heritability, effects="equal", signs="minor", random_state=rng
    )
    return _ability(method_named(method, seed, 0.95, n_iter), genotypes, trait.phenotype, seed)


def description(seed: int, data: DataSet, subsets: int) -> Outcome:
    genotypes, rng = data.genotypes, np.random.default_rng(seed)
    frequency, placed = (
        marker_statistics(genotypes)["frequency"],
        genotypes.markers.query("position > 0"),
    )
    densities = pd.DataFrame(
        network_density(simulate.random_markers(genotypes, 2000, rng)) for _ in range(subsets)
    )
    return {
        "individuals": len(genotypes),
        "markers": genotypes.shape[1],
        "chromosomes": placed["chromosome"].nunique() or np.nan,
        "kb between neighbours": placed.groupby("chromosome")["position"].diff().abs().mean()
        / 1000,
        "minor allele frequency": np.minimum(frequency, 1 - frequency).mean(),
        "r2 of neighbours": neighbour_r2(genotypes).mean(),
    } | {f"LD network density at {limit}": mean for limit, mean in densities.mean().items()}
