import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.linear_model import lars_path as scikit_learn_path

import gebvkit as gk
from reference.data import calls, population, public, trait
from reference.linear import centred, optimality_gaps


def worst_gap(X, y, path, **options):
    knots = path.alphas > 1e-6 * path.alphas[0]
    coefs = path.coefs.toarray()[:, knots]
    return optimality_gaps(X, y, coefs, path.alphas[knots], **options).max(initial=0)


@pytest.mark.parametrize(("n", "p", "steps"), [(300, 500, 150), (60, 400, 70), (200, 30, 500)])
@pytest.mark.parametrize("missing", [0, 0.05])
def test_without_ties_the_path_is_scikit_learns(n, p, steps, missing):
    X = calls(n, p, missing=missing, linkage=0.5)
    y, Z = trait(X), centred(X)
    scales = Z.std(axis=0)
    alphas, _, coefs = scikit_learn_path(Z / scales, y - y.mean(), method="lasso", max_iter=steps)
    path = gk.lars_path(X, y, max_steps=steps)
    assert_allclose(path.alphas, alphas, atol=1e-10)
    assert_allclose(path.coefs.toarray(), coefs / scales[:, None], atol=1e-8)


@given(st.integers(0, 10_000), st.sampled_from([3, 6, 12, 40]), st.booleans())
def test_ties_and_dependent_markers_never_stop_or_corrupt_the_path(seed, n, whole_records):
    X = calls(n, 25, seed, linkage=0.6)
    X = np.column_stack([X, X[:, :5], 2 - X[:, 3:9], X[:, :4] // 2 + X[:, 4:8] // 2, np.ones(n)])
    X = np.column_stack([X, X[:, :8] // 2])
    y = np.round(trait(X, seed)) if whole_records else trait(X, seed)
    path = gk.lars_path(X, y, max_steps=2000)
    assert path.alphas[-1] == 0
    assert (np.diff(path.alphas) < 0).all()
    assert worst_gap(X, y, path) < 1e-7


def test_of_identical_or_mirrored_markers_the_first_takes_the_effect():
    X = calls(80, 20)
    y = trait(X)
    doubled = gk.lars_path(np.column_stack([X, X, 2 - X]), y).coefs.toarray()
    assert not doubled[20:].any()
    assert_allclose(doubled[:20], gk.lars_path(X, y).coefs.toarray(), atol=1e-10)


def test_the_path_is_optimal_with_fixed_effects_weights_and_repeated_records():
    genotypes, table = population(missing=0.05)
    table = table.iloc[np.random.default_rng(0).integers(len(table), size=250)]
    table = table.assign(
        age=table["age"] + np.arange(250) % 7, gain=table["gain"] + np.arange(250) % 3
    )
    path = gk.lars_path(
        genotypes,
        table["gain"],
        fixed=table[["sex", "age"]],
        sample_weight=table["precision"],
        max_steps=80,
        permanent_environment=False,
    )
    fixed = np.column_stack([table["sex"] == "M", table["age"]])
    X, y, weights = (
        genotypes[table.index].to_numpy(),
        table["gain"].to_numpy(),
        table["precision"].to_numpy(),
    )
    assert worst_gap(X, y, path, fixed=fixed, weights=weights) < 1e-8


def test_900_steps_on_the_mice_are_optimal_at_every_knot(shared):
    genotypes, records = public(shared, "mice_bglr")
    y = records["obesity_endnormalbw"]
    path = gk.lars_path(genotypes, y, max_steps=900)
    assert len(path.alphas) == 901
    assert worst_gap(genotypes.to_numpy(), y.to_numpy(), path) < 1e-6


def test_replicates_follow_usais_procedure():
    X = calls(200, 300, missing=0.02, linkage=0.5)
    y = trait(X, n_qtl=8)
    scheme = gk.cv.RandomSplit(0.4, repeats=4, random_state=3)
    model = gk.LassoLars(cv=scheme).fit(X, y)
    for number, (training, validation) in enumerate(scheme.split(X)):
        coefs = gk.lars_path(X[training], y[training]).coefs.toarray()
        held_out = np.nan_to_num(X[validation] - np.nanmean(X[training], axis=0))
        curve, best = [0.0], 0
        while len(curve) - 1 - best < 20:
            curve.append(np.corrcoef(held_out @ coefs[:, len(curve)], y[validation])[0, 1])
            best = int(np.argmax(curve))
        kept = model.validation_curves_.query(f"replicate == {number}")
        assert_allclose(kept["correlation"], curve, atol=1e-10)
        assert model.subset_sizes_[number] == np.count_nonzero(coefs[:, best])

    size = int(np.floor(model.subset_sizes_.mean() + 0.5))
    coefs = gk.lars_path(X, y).coefs.toarray()
    assert_allclose(model.coef_, coefs[:, np.argmax(np.count_nonzero(coefs, axis=0) == size)])
    assert model.n_markers_ == size
    summary, sizes = model.subset_size_summary_, model.subset_sizes_
    assert_allclose(summary, [sizes.mean(), sizes.std(ddof=1), *np.percentile(sizes, [2.5, 97.5])])


def test_a_given_size_is_met_without_validation():
    X = calls(100, 150)
    model = gk.LassoLars(n_markers=17).fit(X, trait(X))
    assert np.count_nonzero(model.coef_) == 17
    assert len(model.subset_sizes_) == 0


def test_the_result_does_not_depend_on_threads():
    X = calls(600, 5000, missing=0.01)
    y, scheme = trait(X), gk.cv.RandomSplit(repeats=5, random_state=0)
    one, *others = (gk.LassoLars(cv=scheme, n_jobs=n).fit(X, y) for n in (1, 2, 4))
    for other in others:
        assert_array_equal(other.coef_, one.coef_)
        assert other.validation_curves_.equals(one.validation_curves_)
