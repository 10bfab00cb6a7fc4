import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from sklearn import linear_model

import gebvkit as gk
from reference.data import calls, population, public, trait
from reference.linear import centred, optimality_gaps


def gap(model, X, y, **options):
    return optimality_gaps(X, y, model.coef_[:, None], model.alpha_, model.l1_ratio_, **options)[0]


@given(
    st.integers(0, 10_000),
    st.sampled_from([(8, 30), (60, 200), (150, 20)]),
    st.sampled_from([0.01, 0.5, 1.0]),
    st.sampled_from([0.5, 0.05, 0.002]),
    st.booleans(),
)
def test_a_model_is_optimal_under_strong_ld_duplicates_and_missing_calls(
    seed, shape, l1_ratio, alpha, standardize
):
    X = calls(*shape, seed, missing=0.03, linkage=0.97)
    X = np.column_stack([X, X[:, :3], 2 - X[:, 2:6]])
    y = trait(X, seed)
    model = gk.ElasticNet(alpha, l1_ratio=l1_ratio, standardize=standardize).fit(X, y)
    assert gap(model, X, y, standardize=standardize) < 1e-5


def test_a_model_is_optimal_with_fixed_effects_and_weights():
    genotypes, table = population(missing=0.05)
    model = gk.ElasticNet(random_state=0)
    model.fit(
        genotypes, table["gain"], fixed=table[["sex", "age"]], sample_weight=table["precision"]
    )
    fixed = np.column_stack([table["sex"] == "M", table["age"]])
    y, weights = table["gain"].to_numpy(), table["precision"].to_numpy()
    assert gap(model, genotypes.to_numpy(), y, fixed=fixed, weights=weights) < 1e-5


@pytest.mark.parametrize(
    "model", [gk.Lasso(random_state=1), gk.ElasticNet(l1_ratio=0.2, random_state=1)], ids=str
)
@pytest.mark.parametrize(
    ("data", "name"),
    [("mice_bglr", "obesity_endnormalbw"), ("rice44k", "plant_height"), ("soynam", "protein")],
)
def test_the_chosen_model_is_optimal_on_real_data(shared, model, data, name):
    genotypes, records = public(shared, data)
    genotypes, y = gk.align(genotypes, records[name])
    assert gap(model.fit(genotypes, y), genotypes.to_numpy(), y.to_numpy()) < 1e-3


@pytest.mark.parametrize("tol", [0.02, 1e-3, 1e-8])
def test_every_point_of_a_path_keeps_its_tolerance(tol):
    X = calls(150, 400, missing=0.02, linkage=0.9)
    y = trait(X)
    path = gk.enet_path(X, y, l1_ratio=0.7, tol=tol)
    assert not path.coefs[:, [0]].nnz
    assert path.coefs[:, [1]].nnz
    assert optimality_gaps(X, y, path.coefs.toarray(), path.alphas, 0.7).max() < 1.05 * tol


def test_the_objective_is_scikit_learns_down_to_a_pure_ridge():
    X = calls(100, 60)
    y, scales = trait(X), X.std(axis=0)
    theirs = linear_model.ElasticNet(0.05, l1_ratio=0.4, tol=1e-13).fit(X / scales, y)
    assert_allclose(
        gk.ElasticNet(0.05, l1_ratio=0.4).fit(X, y).coef_, theirs.coef_ / scales, atol=1e-6
    )
    ridge = linear_model.Ridge(0.3 * len(y)).fit(X, y)
    assert_allclose(
        gk.ElasticNet(0.3, l1_ratio=0, standardize=False).fit(X, y).coef_, ridge.coef_, atol=1e-6
    )


def test_at_a_knot_the_lasso_is_the_lars_solution():
    X = calls(200, 500, missing=0.02, linkage=0.95)
    X = np.column_stack([X, 2 - X[:, ::7]])
    y, Z = trait(X, n_qtl=30), centred(X)
    path = gk.lars_path(X, y, max_steps=150)
    for knot in (5, 60, 150):
        alpha = path.alphas[knot]
        both = np.column_stack([gk.Lasso(alpha).fit(X, y).coef_, path.coefs[:, [knot]].toarray()])
        assert_allclose(*(Z @ both).T, atol=1e-5)
        loss = ((y - y.mean())[:, None] - Z @ both) ** 2
        assert_allclose(*(loss.mean(axis=0) / 2 + alpha * Z.std(axis=0) @ np.abs(both)), rtol=1e-10)


def test_the_penalty_is_the_one_that_a_plain_loop_over_folds_chooses():
    X = calls(160, 300, missing=0.02, linkage=0.5)
    y, scheme = trait(X, n_qtl=10), gk.cv.KFold(4, random_state=0)
    alphas = gk.enet_path(X, y, alphas=40).alphas
    errors = []
    for training, validation in scheme.split(X):
        coefs = gk.enet_path(X[training], y[training], alphas=alphas, tol=1e-8).coefs
        held_out = np.nan_to_num(X[validation] - np.nanmean(X[training], axis=0))
        errors.append(
            np.mean((y[validation, None] - y[training].mean() - held_out @ coefs) ** 2, axis=0)
        )
    mean, error = np.mean(errors, axis=0), np.std(errors, axis=0, ddof=1) / 2
    model = gk.Lasso(cv=scheme, alphas=40).fit(X, y)
    tried = len(model.cv_curve_)
    assert tried < 40
    assert_allclose(model.cv_curve_["error"], mean[:tried], rtol=5e-3)
    assert model.alpha_ == pytest.approx(alphas[mean.argmin()])
    sparser = gk.Lasso(cv=scheme, alphas=40, rule="1se").fit(X, y)
    assert sparser.alpha_ == pytest.approx(alphas[np.argmax(mean <= (mean + error)[mean.argmin()])])


def test_the_default_grid_does_not_depend_on_the_traits_units_and_follows_its_architecture():
    X = calls(200, 300)
    sparse, dense = trait(X, n_qtl=3, heritability=0.8), trait(X, n_qtl=300, heritability=0.8)
    kilograms, grams = (gk.ElasticNet(random_state=0).fit(X, unit * dense) for unit in (1, 1000))
    assert_allclose(grams.coef_, 1000 * kilograms.coef_, atol=1e-2)
    assert kilograms.n_markers_ > 4 * gk.ElasticNet(random_state=0).fit(X, sparse).n_markers_


def test_penalty_weights_scale_each_markers_penalty():
    genotypes, table = population()
    X, y = genotypes.to_numpy(), table["gain"].to_numpy()
    free = gk.Lasso(0.1, penalty_weights={"snp7": 0}).fit(genotypes, table["gain"])
    as_covariate = gk.Lasso(0.1).fit(X, y, covariates=X[:, 7])
    assert_allclose(np.delete(free.coef_, 7), np.delete(as_covariate.coef_, 7), atol=1e-5)
    assert free.coef_[7] == pytest.approx(as_covariate.fixed_effects_["effect"].item(), abs=1e-5)
    weights = np.linspace(0.5, 2, 200)
    weighted = gk.Lasso(0.05, penalty_weights=weights, standardize=False).fit(X, y)
    assert_allclose(
        weighted.coef_ * weights,
        gk.Lasso(0.05, standardize=False).fit(X / weights, y).coef_,
        atol=1e-5,
    )
    with pytest.raises(gk.InputError, match='"snp999"'):
        gk.Lasso(penalty_weights={"snp999": 0}).fit(genotypes, table["gain"])


def test_the_result_does_not_depend_on_threads():
    X = calls(500, 4000, missing=0.01, linkage=0.8)
    one, *others = (
        gk.ElasticNet(l1_ratio=[0.3, 1], random_state=0, n_jobs=n).fit(X, trait(X))
        for n in (1, 2, 4)
    )
    for other in others:
        assert_array_equal(other.coef_, one.coef_)
        assert other.cv_curve_.equals(one.cv_curve_)
