"""Weights, covariates, factors, random factors and repeated records, all at once."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import gebvkit as gk
from reference.data import calls, named, population, scrambled
from reference.linear import centred, henderson, optimality_gaps, reml


def herd(p, n=70, records=190):
    genotypes, table = population(n + 10, p)
    rng = np.random.default_rng(3)
    table["gain"] += rng.normal(0, 1, len(table))
    table = table.iloc[np.append(np.arange(n), rng.integers(n, size=records - n))]
    pen = rng.integers(12, size=records)
    return genotypes, table.assign(
        age=rng.uniform(20, 40, records),
        precision=rng.uniform(0.5, 3, records),
        pen=pen,
        gain=table["gain"] + rng.normal(size=12)[pen] + rng.normal(size=records),
    )


def fit(model, genotypes, table, **options):
    terms = {"fixed": table[["sex", "age"]], "random": table[["pen"]]}
    options = {"permanent_environment": False} | options
    return model.fit(genotypes, table["gain"], **terms, sample_weight=table["precision"], **options)


def dense(genotypes, table):
    weights = table["precision"].to_numpy()
    fixed = np.column_stack([np.ones(len(table)), table["sex"] == "M", table["age"]])
    levels = [pd.get_dummies(labels).to_numpy(float) for labels in (table["pen"], table.index)]
    return (
        centred(genotypes[table.index].to_numpy(), weights),
        fixed,
        levels,
        table["gain"].to_numpy(),
        weights,
    )


@pytest.mark.parametrize("p", [25, 150], ids=["tall", "wide"])
@pytest.mark.parametrize("permanent", [False, True])
@pytest.mark.parametrize("model", [gk.RRBLUP(), gk.KernelBLUP()], ids=str)
def test_variances_effects_and_reliabilities_are_hendersons(model, p, permanent, tmp_path):
    genotypes, table = herd(p)
    fit(model, genotypes, table, permanent_environment=permanent)
    Z, fixed, levels, y, weights = dense(genotypes, table)
    blocks = [Z, *levels[: 1 + permanent]]
    variances = model.variance_components_.to_numpy(copy=True)
    variances[0] /= np.sum(weights @ Z**2) / weights.sum()
    assert_allclose(variances, reml([b @ b.T for b in blocks], y, fixed, weights), rtol=1e-4)

    penalties = np.repeat(variances[-1] / variances[:-1], [b.shape[1] for b in blocks])
    b, u, inverse = henderson(fixed, np.column_stack(blocks), penalties, y, weights)
    assert_allclose(model.coef_, u[:p], atol=1e-8)
    assert_allclose(model.fixed_effects_["effect"], [b[1], 0, b[2]], atol=1e-8)
    pens = model.random_effects_.query("term == 'pen'").set_index("level")["effect"]
    assert_allclose(pens[np.arange(12).astype(str)], u[p : p + 12], atol=1e-8)
    terms = table[["pen"]].assign(**{"permanent environment": table.index} if permanent else {})
    predicted = model.predict(genotypes[table.index], fixed=table[["sex", "age"]], random=terms)
    assert_allclose(predicted, fixed @ b + np.column_stack(blocks) @ u, atol=1e-7)

    everyone = genotypes.to_numpy() - weights @ genotypes[table.index].to_numpy() / weights.sum()
    errors = variances[-1] * np.diag(everyone @ inverse[3 : 3 + p, 3 : 3 + p] @ everyone.T)
    model.save(tmp_path / "m", reliability=True, training_data=True)
    for source in model, gk.load(tmp_path / "m"):
        values = source.breeding_values(scrambled(genotypes), reliability=True).loc[
            genotypes.samples
        ]
        assert_allclose(values["gebv"], everyone @ u[:p], atol=1e-8)
        assert_allclose(values["standard_error"], np.sqrt(errors), atol=1e-8)
        assert_allclose(
            values["reliability"],
            1 - errors / (variances[0] * np.sum(everyone**2, axis=1)),
            atol=1e-8,
        )


def test_some_variances_may_be_given_and_the_rest_estimated():
    genotypes, table = herd(60)
    free = fit(gk.RRBLUP(), genotypes, table).variance_components_
    ratio = {"pen": free["residual"] / free["pen"]}
    assert_allclose(
        fit(gk.RRBLUP(variance_ratios=ratio), genotypes, table).variance_components_,
        free,
        rtol=1e-5,
    )
    given = fit(gk.RRBLUP(heritability=0.2, variance_ratios={"pen": 2}), genotypes, table)
    assert given.heritability_ == pytest.approx(0.2)


def test_a_factor_without_variance_ends_at_the_boundary():
    genotypes, table = herd(60)
    table["gain"] -= table.groupby("pen")["gain"].transform("mean")
    model = fit(gk.RRBLUP(), genotypes, table)
    assert model.at_boundary_
    assert 0 <= model.variance_components_["pen"] < 1e-4


@pytest.mark.parametrize("model", [gk.LassoLars(20), gk.Lasso(0.05)], ids=str)
def test_levels_are_penalised_indicator_columns(model):
    genotypes, table = herd(150)
    fit(model, genotypes, table)
    _, fixed, (pens, _), y, weights = dense(genotypes, table)
    X = np.column_stack([genotypes[table.index].to_numpy(), pens])
    levels = model.random_effects_.set_index("level")["effect"][np.arange(12).astype(str)]
    effects = np.append(model.coef_, levels)[:, None]
    assert optimality_gaps(X, y, effects, model.alpha_, fixed=fixed[:, 1:], weights=weights) < 1e-5
    assert model.n_levels_ == np.count_nonzero(levels) > 0
    assert (
        model.n_markers_
        == np.count_nonzero(model.coef_)
        == getattr(model, "n_markers", model.n_markers_)
    )


def test_the_sampler_agrees_with_reml_where_the_data_are_plenty():
    genotypes, table = herd(40, n=300, records=900)
    table["pen"] = np.arange(900) % 150
    table["gain"] += np.random.default_rng(0).normal(size=150)[table["pen"]]
    blup = fit(gk.RRBLUP(), genotypes, table, permanent_environment=True)
    bayes = fit(gk.BayesC(pi=0.0, random_state=0), genotypes, table, permanent_environment=True)
    assert_allclose(
        bayes.variance_components_.iloc[1:], blup.variance_components_.iloc[1:], rtol=0.08
    )
    assert_allclose(bayes.coef_, blup.coef_, atol=0.03)
    assert_allclose(bayes.random_effects_["effect"], blup.random_effects_["effect"], atol=0.15)


@pytest.mark.parametrize(
    "model", [gk.RRBLUP(), gk.BayesB(pi=0.8, n_iter=1000, random_state=0)], ids=["RRBLUP", "BayesB"]
)
def test_mean_reliability_is_the_squared_accuracy_in_simulation(model):
    X, rng = calls(900, 300, linkage=0.7), np.random.default_rng(0)
    reliabilities, accuracies = [], []
    for _ in range(12):
        truth = centred(X) @ (rng.normal(size=300) * (rng.random(300) < 0.2))
        y = truth + rng.normal(0, 1.2 * truth.std(), 900)
        values = (
            model.fit(X[:400], y[:400]).breeding_values(X, reliability=True).assign(truth=truth)
        )
        parts = values[:400], values[400:]
        reliabilities.append([part["reliability"].mean() for part in parts])
        accuracies.append([part["gebv"].corr(part["truth"]) ** 2 for part in parts])
    assert_allclose(np.mean(reliabilities, axis=0), np.mean(accuracies, axis=0), atol=0.05)


def test_missing_calls_lower_a_candidates_reliability():
    genotypes, table = population()
    X = np.repeat(genotypes.to_numpy()[:1], 3, axis=0)
    X[1, ::2] = X[2] = np.nan
    values = gk.RRBLUP().fit(genotypes, table["gain"]).breeding_values(named(X), reliability=True)
    assert values["reliability"].is_monotonic_decreasing
    assert values["standard_error"].is_monotonic_increasing
    assert values["reliability"].iloc[2] == 0


def test_a_file_holds_what_can_reveal_individuals_only_with_consent(tmp_path):
    genotypes, table = population()
    path = tmp_path / "m"
    for model in gk.RRBLUP(), gk.BayesB(n_iter=50):
        model.fit(genotypes, table["gain"]).save(path)
        with pytest.raises(gk.InputError, match="--reliability"):
            gk.load(path).breeding_values(genotypes, reliability=True)
    with pytest.raises(gk.InputError, match="training_data=True"):
        gk.KernelBLUP().fit(genotypes, table["gain"]).save(tmp_path / "kernel")
    assert not (tmp_path / "kernel").exists()
    with pytest.raises(gk.InputError, match="no reliabilities"):
        gk.Lasso(0.1).fit(genotypes, table["gain"]).breeding_values(genotypes, reliability=True)


def test_confounded_fixed_effects_are_dropped_by_name():
    genotypes, table = population()
    expected = gk.RRBLUP().fit(genotypes, table["gain"], fixed=table[["sex", "age"]]).coef_
    terms = table[["sex", "age"]].assign(
        barn=table["sex"].map({"F": "east", "M": "west"}), days=7 * table["age"]
    )
    with pytest.warns(gk.GebvkitWarning, match='"barn west", "days"'):
        assert_allclose(
            gk.RRBLUP().fit(genotypes, table["gain"], fixed=terms).coef_, expected, atol=1e-8
        )


def test_a_record_without_a_level_keeps_one_of_its_own():
    genotypes, table = population()
    pens = table["family"].mask(np.arange(120) < 3)
    model = gk.RRBLUP().fit(genotypes, table["gain"], random=pens)
    assert (model.n_records_, len(model.random_effects_)) == (120, 13)


def test_cross_validation_keeps_an_individuals_records_together():
    genotypes, table = herd(150)
    rng = np.random.default_rng(0)
    y = pd.Series(rng.normal(size=80), genotypes.samples)[table.index] + rng.normal(
        0, 0.1, len(table)
    )
    result = gk.cross_validate(gk.RRBLUP(), genotypes, y, random=table[["pen"]], random_state=0)
    assert len(result.predictions.query("repeat == 0")) == 70
    assert result.summary()["predictive_ability"].item() < 0.35


@pytest.mark.parametrize("missing", [0, 0.05])
@pytest.mark.parametrize("model", [gk.RRBLUP(), gk.KernelBLUP("gaussian"), gk.Lasso(0.1)], ids=str)
def test_several_traits_are_each_fitted_as_if_alone(model, missing):
    genotypes, table = population(missing=missing)
    traits = table[["gain"]].assign(
        sparse=table["gain"].mask(table["age"] < 24), mixed=table["gain"] + table["age"] / 5
    )
    fitted = gk.fit_traits(model, genotypes, traits, fixed=table[["sex"]])
    assert list(fitted) == list(traits)
    for name, y in traits.items():
        assert_allclose(
            fitted[name].predict(genotypes),
            model.fit(genotypes, y, fixed=table[["sex"]]).predict(genotypes),
            atol=1e-6,
        )
