import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import gebvkit as gk
from reference.data import calls, named, population, scrambled, trait
from reference.linear import centred, henderson, reml
from reference.pedigree import random_pedigree, tabular_method


def animals(n=90):
    table, rng = random_pedigree(n), np.random.default_rng(0)
    A = tabular_method(table)
    y = pd.Series(np.linalg.cholesky(A) @ rng.normal(size=n) + rng.normal(size=n), table.index)
    return table, A, y.iloc[5:-10]


def assert_hendersons(model, values, K, y, size=1):
    incidence = np.eye(len(K))[K.index.get_indexer(y.index)]
    one = np.ones((len(y), 1))
    genetic, residual = reml([K.loc[y.index, y.index].to_numpy()], y.to_numpy(), one, one[:, 0])
    assert_allclose(model.variance_components_, [genetic * size, residual], rtol=1e-5)
    root = np.linalg.cholesky(K)
    _, u, inverse = henderson(
        one, incidence @ root, np.full(len(K), residual / genetic), y.to_numpy(), one[:, 0]
    )
    errors = residual * np.diag(root @ inverse[1:, 1:] @ root.T)
    values = values.loc[K.index]
    assert_allclose(values["gebv"], root @ u - np.mean(incidence @ root @ u), atol=1e-5)
    assert_allclose(values["reliability"], 1 - errors / (genetic * np.diag(K)), atol=1e-5)


@pytest.mark.parametrize("given", [False, True])
def test_a_pedigree_or_given_matrix_ranks_everyone_without_genotypes(given, tmp_path):
    table, A, y = animals()
    model = gk.KernelBLUP(A.iloc[::-1]) if given else gk.KernelBLUP(pedigree=table)
    model.fit(None, y).save(tmp_path / "m", reliability=True, training_data=True)
    among = A.loc[y.index, y.index].to_numpy()
    size = np.diag(among).mean() - among.mean() if given else 1
    assert_hendersons(model, gk.load(tmp_path / "m").breeding_values(reliability=True), A, y, size)
    assert list(model.breeding_values(ids=["cow0089", "cow0001"]).index) == ["cow0089", "cow0001"]
    with pytest.raises(gk.InputError, match='no "stray"'):
        model.breeding_values(ids=["stray"])


def test_single_step_inverts_to_the_textbook_matrix():
    table, A, y = animals()
    genotypes = named(calls(90, 200))[np.arange(40, 90)]
    model = gk.KernelBLUP(pedigree=table).fit(genotypes, y)
    assert model.n_records_ == len(y)

    Z, among = centred(genotypes.to_numpy()), A.to_numpy()[40:, 40:]
    G = Z @ Z.T
    shift, scale = np.linalg.solve(
        [[1, np.diag(G).mean()], [1, G.mean()]], [np.diag(among).mean(), among.mean()]
    )
    inverse = np.linalg.inv(A)
    inverse[40:, 40:] += np.linalg.inv(0.95 * (shift + scale * G) + 0.05 * among) - np.linalg.inv(
        among
    )
    H = pd.DataFrame(np.linalg.inv(inverse), A.index, A.index)
    assert_allclose(model.relationships()["single-step"], H.loc[model._ids, model._ids], atol=1e-9)
    by_id = model.breeding_values(reliability=True)
    assert_hendersons(model, by_id, H, y)
    by_calls = model.breeding_values(scrambled(genotypes), reliability=True)
    assert_allclose(by_calls, by_id.loc[by_calls.index], atol=1e-9)


def test_the_gaussian_breeding_value_uses_the_average_slopes_of_the_genetic_value():
    X = calls(60, 12)
    y = trait(X) + X[:, 0] * X[:, 1]
    model = gk.KernelBLUP("gaussian").fit(X, y)
    distances = np.sum((X[:, None] - X) ** 2, axis=2)
    assert_allclose(model.relationships()["gaussian"], np.exp(-distances / distances.mean()))
    slopes = [
        np.mean(model.predict(X + h) - model.predict(X - h)) / 2e-4 for h in 1e-4 * np.eye(12)
    ]
    values = model.breeding_values(X)
    assert_allclose(values["gebv"], centred(X) @ slopes, atol=1e-6)
    assert_allclose(model.predict(X), y.mean() + values["genetic_value"])
    assert not hasattr(model, "coef_")


def test_gaussian_reliabilities_match_the_errors_in_simulation():
    X, rng = calls(50, 8), np.random.default_rng(0)
    points = np.concatenate(
        [X, *(X + h for h in 1e-2 * np.eye(8)), *(X - h for h in 1e-2 * np.eye(8))]
    )
    distances = np.sum((points[:, None] - points) ** 2, axis=2)
    K = np.exp(-distances / distances[:50, :50].mean())
    to_value = centred(X) @ np.kron([1, -1], np.kron(np.eye(8), np.full(50, 1 / 50 / 2e-2)))
    prior, across = np.diag(to_value @ K[50:, 50:] @ to_value.T), to_value @ K[50:, :50]
    explained = np.diag(across @ np.linalg.inv(K[:50, :50] + 0.5 * np.eye(50) + 1e6) @ across.T)
    model = gk.KernelBLUP("gaussian", variance_ratios={"gaussian": 0.5}).fit(X, rng.normal(size=50))
    assert_allclose(
        model.breeding_values(X, reliability=True)["reliability"], explained / prior, atol=1e-4
    )


def test_dominance_is_told_from_additive_variance():
    X, rng = calls(1200, 60), np.random.default_rng(0)
    frequency = X.mean(axis=0) / 2
    deviations = np.choose(
        X.astype(int),
        [-2 * frequency**2, 2 * frequency * (1 - frequency), -2 * (1 - frequency) ** 2],
    )
    additive, dominance = (part @ rng.normal(size=60) for part in (centred(X), deviations))
    y, genotypes = additive + dominance + rng.normal(0, 2, 1200), named(X)
    model = gk.KernelBLUP(["additive", "dominance"]).fit(genotypes[:1000], y[:1000])
    assert_allclose(model.variance_components_, [additive.var(), dominance.var(), 4], rtol=0.2)
    values = model.breeding_values(scrambled(genotypes[1000:])).sort_index()
    assert np.corrcoef(values["gebv"], additive[1000:])[0, 1] > 0.97
    assert np.corrcoef(values["genetic_value"] - values["gebv"], dominance[1000:])[0, 1] > 0.93


def test_inbred_lines_and_clones_keep_the_estimates_in_range():
    X = np.repeat(2 * (calls(30, 50) > 0), 2, axis=0)
    model = gk.KernelBLUP(["additive", "dominance", "gaussian"]).fit(X, trait(X))
    assert (model.variance_components_ >= 0).all()
    assert model.variance_components_["dominance"] == 0


def test_cross_validation_lets_each_model_keep_the_records_that_it_can_use():
    table, _, y = animals()
    genotypes = named(calls(90, 100))[np.arange(40, 90)]
    models = {"markers": gk.RRBLUP(), "single-step": gk.KernelBLUP(pedigree=table)}
    predictions = gk.cross_validate(models, genotypes, y, random_state=0).predictions
    fold = predictions.query("model == 'single-step' and repeat == 0 and fold == 0")
    assert set(predictions["id"]) == set(y.index) & set(genotypes.samples)
    held_out = next(gk.cv.KFold(random_state=0).split(y))[1]
    alone = models["single-step"].fit(genotypes, y.drop(y.index[held_out]))
    assert_allclose(fold["predicted"], alone.mean_ + alone.breeding_values(ids=fold["id"])["gebv"])


def test_the_ensemble_follows_the_architecture_and_leans_on_rrblup_otherwise():
    X, rng = calls(300, 1200), np.random.default_rng(0)
    sparse = gk.Ensemble(random_state=0).fit(X, trait(X, n_qtl=3))
    assert sparse.weights_["sparse"] > 0.8
    Z = centred(X[:, :10])
    interacting = gk.Ensemble(random_state=0).fit(
        X[:, :10], np.sum(Z[:, :5] * Z[:, 5:], axis=1) + rng.normal(0, 0.3, 300)
    )
    assert interacting.weights_["gaussian"] > 0.8
    genotypes, table = population()
    alike = gk.Ensemble([gk.RRBLUP(), gk.KernelBLUP(), gk.RRBLUP()], random_state=0).fit(
        genotypes, table["gain"]
    )
    assert_allclose(alike.weights_, [0.5, 0.25, 0.25], atol=0.01)
