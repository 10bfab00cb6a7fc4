from itertools import product

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import gebvkit as gk
from gebvkit import _core
from gebvkit.models import chains
from reference.data import calls, named, population, public, scrambled, trait
from reference.linear import centred
from reference.models import BAYESIAN

PINNED = 1e9


@pytest.mark.parametrize("pi", [0.9, 0.4])
@pytest.mark.parametrize("bayes", [gk.BayesB, gk.BayesC])
def test_inclusion_and_moments_equal_exact_enumeration(bayes, pi):
    X = calls(40, 7, linkage=0.8)
    y, Z = trait(X, n_qtl=2, heritability=0.3), centred(X)
    slab, residual = 0.3 * y.var(), 0.7 * y.var()
    chances, means, squares, subsets = [], [], [], np.array(list(product([0, 1], repeat=7)))
    for subset in subsets:
        inverse = np.linalg.inv(slab * (Z * subset) @ Z.T + residual * np.eye(40))
        deviance = (y - y.mean()) @ inverse @ (y - y.mean()) - np.linalg.slogdet(inverse)[1]
        chances.append(np.exp(-deviance / 2) * np.prod(np.where(subset, 1 - pi, pi)))
        means.append(slab * subset * (Z.T @ inverse @ y))
        squares.append(means[-1] ** 2 + subset * (slab - slab**2 * np.diag(Z.T @ inverse @ Z)))
    chances = np.array(chances) / np.sum(chances)
    variances = {"df": PINNED, "scale": slab, "residual_df": PINNED, "residual_scale": residual}
    model = bayes(pi=pi, **variances, n_iter=100_000, burn_in=500, random_state=0).fit(X, y)
    assert_allclose(model.inclusion_, chances @ subsets, atol=0.015)
    assert_allclose(model.coef_, chances @ means, atol=0.015 * np.sqrt(slab))
    assert_allclose(
        model.coef_sd_**2, chances @ squares - (chances @ means) ** 2, atol=0.015 * slab
    )


@pytest.mark.parametrize("bayes", BAYESIAN)
def test_one_seed_gives_the_same_bits_on_any_number_of_threads(bayes):
    X = calls(300, 2000, missing=0.01)
    one, *others = (
        bayes(n_iter=100, n_chains=3, random_state=5, n_jobs=n).fit(X, trait(X)) for n in (1, 2, 4)
    )
    for other in others:
        assert_array_equal(other.coef_, one.coef_)
        assert other.traces_.equals(one.traces_)
    assert one.traces_.groupby("chain")["heritability"].last().nunique() == 3


@pytest.mark.parametrize("bayes", BAYESIAN)
def test_pure_noise_gets_no_heritability_on_the_mice(shared, bayes):
    genotypes, _ = public(shared, "mice_bglr")
    noise = np.random.default_rng(0).normal(size=len(genotypes))
    assert (
        bayes(n_iter=600, random_state=0)
        .fit(genotypes, pd.Series(noise, genotypes.samples))
        .heritability_
        < 0.05
    )


def test_an_interrupted_run_resumes_to_the_identical_result(tmp_path, monkeypatch):
    genotypes, table = population()
    arguments = {"X": genotypes, "y": table["gain"], "fixed": table[["sex"]]}
    whole = gk.BayesR(n_iter=300, random_state=1).fit(**arguments)
    model = gk.BayesR(n_iter=300, random_state=1, checkpoint=tmp_path / "state")
    advance, iterations = _core.advance_chains, []

    def interrupted(running, _):
        for _ in range(77):
            advance(running, 0)
        iterations.append(running[0].state()["iteration"])
        raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr(chains._core, "advance_chains", interrupted)
        for _ in range(2):
            with pytest.raises(KeyboardInterrupt):
                model.fit(**arguments)
    assert iterations == [77, 154]
    assert_array_equal(model.fit(**arguments).coef_, whole.coef_)
    assert model.traces_.equals(whole.traces_)
    with pytest.raises(gk.InputError, match="other data or settings"):
        model.fit(genotypes, table["gain"])


@pytest.mark.filterwarnings("error")
def test_a_short_chain_is_told_how_long_to_run_and_a_long_one_is_not():
    X = calls(150, 40)
    with pytest.warns(gk.ShortChainWarning, match=r"too short .* n_iter=\d+"):
        gk.BayesA(n_iter=40, random_state=0).fit(X, trait(X))
    model = gk.BayesA(random_state=0).fit(X, trait(X))
    lower, upper = model.heritability_interval_
    assert lower < 0.6 < upper
    assert np.isnan(model.diagnostics_.loc["pi", "r_hat"])


def test_windows_find_the_qtl_and_their_shares():
    X = calls(600, 100)
    genetic = (X[:, [15, 77]] / X[:, [15, 77]].std(axis=0)) @ np.sqrt([0.75, 0.25])
    genotypes = named(X)
    y = genetic + np.random.default_rng(0).normal(0, 0.5, 600)
    model = gk.BayesB(random_state=0).fit(genotypes, y)
    windows = model.windows(scrambled(genotypes), size=10_000)
    assert list(windows["start"]) == list(range(1, 100_000, 10_000))
    assert_allclose(windows["variance_share"], np.bincount([1, 7], [0.75, 0.25], 10), atol=0.06)
    assert list(np.flatnonzero(windows["probability"] > 0.5)) == [1, 7]
