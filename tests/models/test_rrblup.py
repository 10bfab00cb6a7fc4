import numpy as np
import pytest
from numpy.testing import assert_allclose

import gebvkit as gk
from reference.data import calls, population, public, trait
from reference.linear import centred, henderson, reml


@pytest.mark.parametrize("p", [40, 260], ids=["tall", "wide"])
@pytest.mark.parametrize("repeated", [False, True])
@pytest.mark.parametrize("weighted", [False, True])
def test_reml_and_effects_equal_a_dense_solution(p, repeated, weighted):
    genotypes, table = population(110, p, missing=0.04)
    rng = np.random.default_rng(1)
    if repeated:
        table = table.iloc[rng.integers(len(table), size=170)]
        table = table.assign(
            age=rng.uniform(20, 40, 170), gain=table["gain"] + rng.normal(size=170)
        )
    weights = table["precision"].to_numpy() if weighted else np.ones(len(table))
    model = gk.RRBLUP().fit(
        genotypes,
        table["gain"],
        fixed=table[["sex", "age"]],
        sample_weight=weights,
        permanent_environment=False,
    )

    Z, y = centred(genotypes[table.index].to_numpy(), weights), table["gain"].to_numpy()
    fixed = np.column_stack([np.ones(len(y)), table["sex"] == "M", table["age"]])
    marker, residual = reml([Z @ Z.T], y, fixed, weights)
    assert_allclose(
        [model.marker_variance_, model.residual_variance_], [marker, residual], rtol=1e-5
    )
    b, u, _ = henderson(fixed, Z, np.full(p, residual / marker), y, weights)
    assert_allclose(model.coef_, u, atol=1e-6)
    assert_allclose(model.fixed_effects_["effect"], [b[1], 0, b[2]], atol=1e-5)
    predicted = model.predict(genotypes[table.index], fixed=table[["sex", "age"]])
    assert_allclose(predicted, fixed @ b + Z @ u, atol=1e-4)
    genetic = marker * np.sum(weights @ Z**2) / weights.sum()
    assert model.heritability_ == pytest.approx(
        genetic / (genetic + residual / weights.mean()), rel=1e-5
    )


def test_a_given_heritability_or_penalty_is_used_as_it_is():
    X = calls(70, 120)
    y, Z = trait(X), centred(X)
    ridge = X.var(axis=0).sum() * 0.7 / 0.3
    expected = np.linalg.solve(Z.T @ Z + ridge * np.eye(120), Z.T @ y)
    for model in gk.RRBLUP(heritability=0.3), gk.RRBLUP(variance_ratios={"markers": ridge}):
        assert_allclose(model.fit(X, y).coef_, expected, atol=1e-12)
        assert model.heritability_ == pytest.approx(0.3)


def test_the_standard_error_of_heritability_matches_its_spread_over_simulations():
    X = calls(300, 150)
    Z, rng = centred(X), np.random.default_rng(0)
    genetic = Z @ rng.normal(size=(150, 200)) / np.sqrt(Z.var(axis=0).sum())
    fits = [gk.RRBLUP().fit(X, g + rng.normal(size=300)) for g in genetic.T]
    estimates = np.array([fit.heritability_ for fit in fits])
    assert estimates.mean() == pytest.approx(0.5, abs=0.02)
    errors = np.mean([fit.heritability_standard_error_ for fit in fits])
    assert errors == pytest.approx(estimates.std(), rel=0.15)


def test_boundary_estimates_are_returned_and_flagged():
    X = np.repeat(calls(30, 100), 2, axis=0)  # clones make the relationships singular
    unrelated_to_markers = np.tile([1.0, -1.0], 30)
    low = gk.RRBLUP().fit(X, unrelated_to_markers)
    high = gk.RRBLUP().fit(X, X @ np.linspace(-1, 1, 100))
    assert low.at_boundary_
    assert high.at_boundary_
    assert 0 <= low.heritability_ < 1e-5
    assert 1 - 1e-5 < high.heritability_ <= 1
    assert np.isnan(low.heritability_standard_error_)


@pytest.mark.parametrize("model", [gk.RRBLUP(), gk.KernelBLUP()], ids=str)
def test_unrelated_individuals_never_give_a_precise_heritability(model):
    """Its standard error is then about the root of 2 x markers / individuals squared: here 4."""
    for seed in range(14):
        genotypes = gk.simulate.independent_markers(60, 30_000, random_state=seed)
        model.fit(genotypes, np.random.default_rng(seed).normal(size=60))
        assert model.at_boundary_ or model.heritability_standard_error_ > 2


@pytest.mark.parametrize(
    ("name", "wimmer"),
    [
        ("flowering_time_at_aberdeen", 0.59),
        ("plant_height", 0.76),
        ("panicle_length", 0.66),
        ("seed_length", 0.75),
    ],
)
def test_predictive_ability_on_rice_is_wimmers(shared, name, wimmer):
    genotypes, records = public(shared, "rice44k")
    scheme = gk.cv.KFold(5, repeats=10, random_state=1)
    summary = gk.cross_validate(gk.RRBLUP(), genotypes, records[name], cv=scheme).summary()
    assert summary["predictive_ability"].item() == pytest.approx(wimmer, abs=0.02)


@pytest.mark.parametrize(("n", "p"), [(560, 900), (900, 520)], ids=["wide", "tall"])
@pytest.mark.parametrize("heritability", [0.4, 0.999])
def test_a_matrix_large_enough_for_single_precision_gives_the_exact_answer(n, p, heritability):
    X = calls(n, p, linkage=0.9)
    Z, y = centred(X), 1e30 * trait(X, n_qtl=200, heritability=heritability)
    model = gk.RRBLUP().fit(X, y)
    values, vectors = np.linalg.eigh(Z @ Z.T)
    rotated, ratio = vectors.T @ (y - y.mean()), model.marker_variance_ / model.residual_variance_

    def slope(ratio):  # of the restricted log likelihood
        shrunk = 1 / (1 + ratio * values)
        explained = (rotated * shrunk) ** 2 @ values / (rotated**2 @ shrunk)
        return (n - 1) * explained - values @ shrunk

    assert slope(ratio * (1 - 1e-5)) > 0 > slope(ratio * (1 + 1e-5))
    expected = Z.T @ (vectors @ (rotated / (values + 1 / ratio)))
    assert_allclose(model.coef_, expected, atol=1e-8 * abs(expected).max())
