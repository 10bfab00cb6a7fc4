"""The Bayesian alphabet: one Gibbs sampler, with a different prior on the marker effects."""

from functools import partialmethod
from os import PathLike
from typing import Any, ClassVar

import numpy as np
import pandas as pd
from sklearn.utils.validation import check_is_fitted

import gebvkit._core as _core
from gebvkit.data.centred import CentredCalls, Floats
from gebvkit.data.genotypes import as_genotypes
from gebvkit.data.problem import TrainingProblem
from gebvkit.errors import InputError
from gebvkit.models.base import Values
from gebvkit.models.chains import Checkpoint, run_chains
from gebvkit.models.diagnostics import diagnose, warn_if_short
from gebvkit.models.heritability import VarianceRatios, total_variance
from gebvkit.models.linear import LinearModel
from gebvkit.models.reliability import not_stored, reliability_columns
from gebvkit.models.scoring import Leniency
from gebvkit.models.windows import window_variances
from gebvkit.parameters import checked_count, checked_number
from gebvkit.runtime import job

_STORED_DRAWS = 200
_FACTOR_DF = 5
_TRACED = ["residual_variance", "genetic_variance", "pi", "scale", "n_markers"]


class BayesianModel(VarianceRatios, LinearModel):
    """An effect is 0 with probability `pi`, and otherwise normal with a variance from its prior.

    Args:
        pi: the probability of no effect. None: estimated, with a uniform prior.
        df, scale: a variance's prior is df x scale / chi-squared(df). None: the scale is estimated.
        residual_df, residual_scale: likewise. None: a quarter of the records' variance.
        n_iter: iterations of each chain, including `burn_in`.
        burn_in: iterations to discard. None: a fifth.
        n_chains: chains, run in parallel.
        checkpoint: a file that keeps the chains' state every minute and on Ctrl-C. The same fit
            resumes from it to the identical result.
        random_state: seeds the chains.
        n_jobs: threads; all by default.

    Attributes after fitting, besides those of every model and of `VarianceRatios`:
        coef_, coef_sd_, inclusion_: each effect's posterior mean, standard deviation and
            probability of not being 0.
        residual_variance_, genetic_variance_, heritability_, pi_: posterior means. Genetic variance
            is that of the training individuals' breeding values.
        variance_components_: those of the markers, each random factor and the residual.
        heritability_interval_: the central 95% of its posterior.
        traces_: the scalar parameters at each `chain` and `iteration` after burn-in.
        diagnostics_: their `mean`, `sd`, `lower`, `upper`, `r_hat` and effective size `ess`.
    """

    has_reliability = True
    _slab: ClassVar[_core.Slab]

    def __init__(
        self,
        *,
        pi: float | None = None,
        df: float = 5,
        scale: float | None = None,
        residual_df: float = 2,
        residual_scale: float | None = None,
        n_iter: int = 3000,
        burn_in: int | None = None,
        n_chains: int = 2,
        checkpoint: str | PathLike[str] | None = None,
        random_state: Any = None,
        n_jobs: int | None = None,
    ) -> None:
        self.pi = pi
        self.df = df
        self.scale = scale
        self.residual_df = residual_df
        self.residual_scale = residual_scale
        self.n_iter = n_iter
        self.burn_in = burn_in
        self.n_chains = n_chains
        self.checkpoint = checkpoint
        self.random_state = random_state
        self.n_jobs = n_jobs

    def _solve(self, problem: TrainingProblem) -> tuple[_core.Regression, Floats]:
        n_iter = checked_count(self.n_iter, "n_iter")
        burn_in = checked_count(n_iter // 5 if self.burn_in is None else self.burn_in, "burn_in", 0)
        n_chains = checked_count(self.n_chains, "n_chains")
        if n_iter - burn_in < 8:
            raise InputError(
                f"n_iter={n_iter} includes burn_in={burn_in}, and must exceed it by 8."
            )
        regression = _core.Regression(problem.core())
        stored = min(n_iter - burn_in, -(-_STORED_DRAWS // n_chains))
        settings = _core.ChainSettings(*self._priors(problem, regression), n_iter, burn_in, stored)
        checkpoint = Checkpoint.of(self, problem) if self.checkpoint else None
        with job(description=type(self).__name__, total=n_iter * n_chains):
            states = run_chains(regression, settings, n_chains, self.random_state, checkpoint)

        effects, squares, inclusion = (
            np.sum([state[name] for state in states], axis=0) / (n_chains * (n_iter - burn_in))
            for name in ("sums", "squares", "inclusions")
        )
        markers = slice(problem.genotypes.shape[1])
        self.coef_sd_ = np.sqrt(np.maximum(squares - effects**2, 0))[markers]
        self.inclusion_ = inclusion[markers]
        self._draws: Floats | None = np.concatenate([state["draws"] for state in states], axis=1)
        traces = np.stack([state["trace"][burn_in:] for state in states])
        self._keep_traces(problem, traces, burn_in)
        warn_if_short(self.diagnostics_, type(self).__name__, n_iter)
        return regression, effects

    def _priors(
        self, problem: TrainingProblem, regression: _core.Regression
    ) -> tuple[list[Any], float, float]:
        """An estimated scale is centred on a heritability of one half."""
        variance, n_markers = regression.residual_variance or 1.0, problem.genotypes.shape[1]
        of_records = variance / problem.weights.mean()  # `variance` is that at weight 1
        markers = _core.PriorSettings(
            self._slab,
            checked_number(self.df, "df"),
            None if self.pi is None else checked_number(self.pi, "pi", "[0, 1)"),
            None if self.scale is None else checked_number(self.scale, "scale"),
            of_records / 2 / (regression.variances[:n_markers].sum() or 1.0),
        )
        factor = _core.PriorSettings(
            _core.Slab.SHARED_VARIANCE, _FACTOR_DF, 0.0, None, of_records / 4
        )
        residual_scale = variance / 4 if self.residual_scale is None else self.residual_scale
        return (
            [(markers, n_markers), *((factor, size) for size in problem.random.sizes)],
            checked_number(self.residual_df, "residual_df", "[0, inf)"),
            checked_number(residual_scale, "residual_scale"),
        )

    def _keep_traces(self, problem: TrainingProblem, traces: Floats, burn_in: int) -> None:
        """`traces` is chains x iterations x parameters."""
        factors = list(problem.random.sizes.index)
        of_factors = [f"{factor} variance" for factor in factors]
        named = dict(zip(_TRACED + of_factors, np.moveaxis(traces, -1, 0), strict=True))
        variances = ["genetic_variance", *of_factors, "residual_variance"]
        genetic = named["genetic_variance"]
        draws = {name: named[name] for name in of_factors}
        total = total_variance(problem, genetic, draws, named["residual_variance"])
        named = {"heritability": genetic / total} | named
        self.variance_components_ = pd.Series(
            [named[name].mean() for name in variances], ["markers", *factors, "residual"]
        )
        chain, iteration = np.indices(genetic.shape).reshape(2, -1)
        columns = {name: values.ravel() for name, values in named.items()}
        self.traces_ = pd.DataFrame(
            {"chain": chain, "iteration": burn_in + 1 + iteration} | columns
        )
        self.diagnostics_ = diagnose(named)
        means = self.diagnostics_["mean"]
        self.heritability_, self.pi_ = means["heritability"], means["pi"]
        self.genetic_variance_ = means["genetic_variance"]
        self.residual_variance_ = means["residual_variance"]
        of_each = self.variance_components_.iloc[1:-1].to_dict()
        mean = self.genetic_variance_
        self._keep_ratios(problem, mean, mean, of_each, self.residual_variance_)
        self.heritability_interval_ = self.diagnostics_.loc[
            "heritability", ["lower", "upper"]
        ].tolist()

    def marker_effects(self) -> pd.DataFrame:
        """As for every model, with each effect's posterior `sd` and `inclusion` probability."""
        return super().marker_effects().assign(sd=self.coef_sd_, inclusion=self.inclusion_)

    def windows(self, X: Any, size: int = 1_000_000, threshold: float = 0.01) -> pd.DataFrame:
        """What each window of `size` base pairs contributes to the genetic variance of `X`.

        `variance_share` is its posterior mean share. `probability` is that of association: of a
        share above `threshold`. Both come from the 200 stored draws.
        """
        check_is_fitted(self)
        with job(self.n_jobs):
            calls = self._centred(as_genotypes(X), Leniency())
            return window_variances(self.markers_, calls, self._stored_draws(), size, threshold)

    def _reliability(self, candidates: CentredCalls) -> Values:
        errors = candidates.times(self._stored_draws()).var(axis=1, ddof=1)
        relative = candidates.squared_norms(self.marker_variances_) / (
            self.marker_variances_.sum() or 1
        )
        return reliability_columns(self.genetic_variance_ * relative, errors)

    def _stored_draws(self) -> Floats:
        if self._draws is None:
            raise not_stored()
        return self._draws

    def _stored(self, reliability: bool) -> dict[str, Any]:
        draws = self._stored_draws() if reliability else None
        return {"_draws": draws, "reliability_stored_": reliability}

    def _facts(self) -> dict[str, Any]:
        return {
            "heritability": self.heritability_,
            "its 95% interval": "{:.3f} to {:.3f}".format(*self.heritability_interval_),
            **self._ratio_facts(),
            **{f"variance: {name}": value for name, value in self.variance_components_.items()},
            "pi": self.pi_,
            "largest R-hat": self.diagnostics_["r_hat"].max(),
            "smallest effective size": self.diagnostics_["ess"].min(),
        }


class BayesA(BayesianModel):
    """Every marker has an effect, with a variance of its own. See `BayesianModel`."""

    _slab = _core.Slab.OWN_VARIANCES
    __init__ = partialmethod(BayesianModel.__init__, pi=0.0)


class BayesB(BayesianModel):
    """Meuwissen's prior: BayesA for a share 1 - pi of the markers. See `BayesianModel`."""

    _slab = _core.Slab.OWN_VARIANCES
    __init__ = partialmethod(BayesianModel.__init__, pi=0.95)


class BayesC(BayesianModel):
    """The effects that are not 0 share one variance. With `pi` estimated, this is BayesC-pi."""

    _slab = _core.Slab.SHARED_VARIANCE


class BayesR(BayesianModel):
    """An effect that is not 0 has 0.01, 0.1 or 1 times a shared variance. See `BayesianModel`."""

    _slab = _core.Slab.VARIANCE_CLASSES


class BayesianLasso(BayesianModel):
    """Double exponential effects with variance `scale`; `df` is unused. See `BayesianModel`."""

    _slab = _core.Slab.EXPONENTIAL
    __init__ = partialmethod(BayesianModel.__init__, pi=0.0)
