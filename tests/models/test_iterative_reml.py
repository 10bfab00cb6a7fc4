"""The solver for large populations, against the exact one on populations that are small."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

import gebvkit as gk
from gebvkit.models import rrblup
from reference.data import calls, population, trait


@pytest.mark.parametrize("p", [60, 400], ids=["tall", "wide"])
def test_given_the_variances_it_solves_the_same_equations(p):
    genotypes, table = population(150, p, missing=0.05)
    table = table.iloc[np.random.default_rng(0).integers(150, size=260)]
    table = table.assign(gain=table["gain"] + np.arange(260) % 3, age=np.arange(260) % 7)
    design = {"fixed": table[["sex"]], "covariates": table[["age"]], "random": table[["family"]]}
    exact, iterative = (
        gk.RRBLUP(
            variance_ratios={"markers": 80, "family": 3, "permanent environment": 5}, solver=solver
        ).fit(genotypes, table["gain"], sample_weight=table["precision"], **design)
        for solver in ("exact", "iterative")
    )
    assert_allclose(iterative.coef_, exact.coef_, atol=1e-4 * abs(exact.coef_).max())
    assert_allclose(iterative.random_effects_["effect"], exact.random_effects_["effect"], atol=1e-4)
    assert iterative.residual_variance_ == pytest.approx(exact.residual_variance_, rel=1e-5)
    assert iterative.heritability_monte_carlo_error_ == 0


@pytest.mark.parametrize(("heritability", "factor"), [(0.3, False), (0.85, False), (0.5, True)])
def test_the_monte_carlo_error_is_the_spread_about_exact_reml(heritability, factor):
    X = calls(400, 300, linkage=0.5)
    pens = np.arange(400) % 40
    y = trait(X, n_qtl=100, heritability=heritability)
    y += factor * y.std() * np.random.default_rng(0).normal(size=40)[pens] / 2
    design = {"random": pens.astype(str)[:, None]} if factor else {}
    exact = gk.RRBLUP(solver="exact").fit(X, y, **design)
    fits = [gk.RRBLUP(solver="iterative", random_state=s).fit(X, y, **design) for s in range(30)]
    errors = np.array([fit.heritability_ for fit in fits]) - exact.heritability_
    reported = np.sqrt(np.mean([fit.heritability_monte_carlo_error_**2 for fit in fits]))
    assert abs(errors.mean()) < 3 * reported / np.sqrt(len(fits))
    assert errors.std() == pytest.approx(reported, rel=0.4)
    assert reported < 0.45 * exact.heritability_standard_error_
    assert fits[0].heritability_standard_error_ == pytest.approx(
        exact.heritability_standard_error_, rel=0.2
    )


def test_it_is_chosen_by_size_repeats_itself_and_keeps_exact_reliabilities(monkeypatch):
    genotypes, table = population()
    assert gk.RRBLUP().fit(genotypes, table["gain"]).heritability_monte_carlo_error_ == 0
    monkeypatch.setattr(rrblup, "_LARGEST_EXACT", 100)
    one, two = (gk.RRBLUP(n_jobs=threads).fit(genotypes, table["gain"]) for threads in (1, 2))
    assert one.summary()["its Monte Carlo error"] > 0
    assert_allclose(one.coef_, two.coef_, rtol=1e-9)
    exact = gk.RRBLUP(one.heritability_, solver="exact").fit(genotypes, table["gain"])
    assert_allclose(
        *(m.breeding_values(genotypes, reliability=True) for m in (one, exact)), atol=1e-3
    )
