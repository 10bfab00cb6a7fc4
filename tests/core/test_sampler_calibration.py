"""Simulation-based calibration (Talts et al. 2018).

If parameters are drawn from the prior and records from the model, the rank of each true value among
the posterior draws is uniform, and only a sampler with the right posterior makes it so.
"""

import numpy as np
import pytest
from scipy import sparse, stats

from gebvkit import _core
from gebvkit._core import Slab
from reference.data import calls
from reference.linear import centred

N, P, DF, RESIDUAL_DF, MEAN_SQUARE = 14, 5, 5.0, 6.0, 0.5
SIMULATIONS, DRAWS, THINNING, BURN_IN = 2000, 9, 40, 100
CLASS_SIZES = np.array([0.01, 0.1, 1])

PRIORS = {
    "BayesA": (Slab.OWN_VARIANCES, 0.0, None),
    "BayesB": (Slab.OWN_VARIANCES, 0.8, 1.5),
    "BayesB, all estimated": (Slab.OWN_VARIANCES, None, None),
    "BayesC-pi": (Slab.SHARED_VARIANCE, None, None),
    "BayesR": (Slab.VARIANCE_CLASSES, None, None),
    "BayesianLasso": (Slab.EXPONENTIAL, 0.0, None),
}


def from_prior(rng, slab, pi, scale, size=P):
    pi = rng.random() if pi is None else pi
    shares = rng.dirichlet(np.ones(3))
    mean_over_scale = 1 if slab == Slab.EXPONENTIAL else DF / (DF - 2)
    if slab == Slab.VARIANCE_CLASSES:
        mean_over_scale *= shares @ CLASS_SIZES
    scale = scale or rng.normal() ** 2 * MEAN_SQUARE / ((1 - pi) * mean_over_scale)
    variances = {
        Slab.OWN_VARIANCES: DF / rng.chisquare(DF, size),
        Slab.SHARED_VARIANCE: DF / rng.chisquare(DF),
        Slab.VARIANCE_CLASSES: DF / rng.chisquare(DF) * rng.choice(CLASS_SIZES, size, p=shares),
        Slab.EXPONENTIAL: rng.exponential(size=size),
    }[slab]
    effects = (rng.random(size) > pi) * rng.normal(size=size) * np.sqrt(scale * variances)
    return pi, scale, effects


def ranks(name, assumed_mean_square=MEAN_SQUARE):
    """With weights, a covariate, missing calls, correlated markers and repeated records."""
    slab, given_pi, given_scale = PRIORS[name]
    rng = np.random.default_rng(0)
    X, individual = calls(N - 3, P, missing=0.05, linkage=0.6), np.arange(N) % (N - 3)
    weights, fixed = rng.uniform(0.5, 2, N), np.column_stack([np.ones(N), rng.normal(size=N)])
    Z, stored = centred(X[individual], weights), _core.Calls.from_array(X)
    designs = sparse.csr_array(fixed), sparse.csr_array((N, 0))
    prior = _core.PriorSettings(slab, DF, given_pi, given_scale, assumed_mean_square)
    settings = _core.ChainSettings(
        [(prior, P)], RESIDUAL_DF, 1, BURN_IN + DRAWS * THINNING, BURN_IN, DRAWS
    )
    for _ in range(SIMULATIONS):
        pi, scale, effects = from_prior(rng, slab, given_pi, given_scale)
        residual = RESIDUAL_DF / rng.chisquare(RESIDUAL_DF)
        y = fixed @ [7, 2] + Z @ effects + rng.normal(size=N) * np.sqrt(residual / weights)
        regression = _core.Regression(_core.Problem(stored, individual, y, weights, *designs))
        chain = _core.Chain(regression, settings, rng.integers(1, 2**63, 4).tolist())
        _core.advance_chains([chain], np.inf)
        state = chain.state()
        genetic = weights @ (Z @ effects) ** 2 / weights.sum()
        truth = np.array([residual, genetic, pi, scale, np.count_nonzero(effects), *effects])
        drawn = np.column_stack(
            [state["trace"][BURN_IN + THINNING - 1 :: THINNING], state["draws"].T]
        )
        yield (drawn < truth).sum(axis=0) + rng.integers((drawn == truth).sum(axis=0) + 1)


def smallest_p_value(all_ranks):
    columns = np.array(list(all_ranks)).T
    return min(stats.chisquare(np.bincount(c, minlength=DRAWS + 1)).pvalue for c in columns)


@pytest.mark.parametrize("name", PRIORS)
def test_true_values_rank_uniformly_among_the_draws(name):
    assert smallest_p_value(ranks(name)) > 1e-4  # 60 comparisons, so a false alarm has chance 0.6%


def test_the_calibration_notices_a_prior_that_is_off_by_half():
    assert smallest_p_value(ranks("BayesA", 1.5 * MEAN_SQUARE)) < 1e-4
