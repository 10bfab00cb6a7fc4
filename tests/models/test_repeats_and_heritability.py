"""Repeated records and heritability under default options, against a known truth."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn.base import clone

import gebvkit as gk
from reference.data import population
from reference.herd import herd
from reference.linear import optimality_gaps
from reference.models import quick_models


def repeated(seed, counts=4):
    """With variances of 0.3 for the genes, 0.3 for the individual and 0.6 for the record."""
    X, table = herd(seed, generations=3, markers=600)
    rng = np.random.default_rng(seed)
    own = (table["true_value"] + rng.normal(0, 0.3**0.5, len(table))).repeat(counts)
    return X, own + rng.normal(0, 0.6**0.5, len(own))


@pytest.mark.parametrize("model", [gk.RRBLUP(), gk.BayesC(n_iter=500, random_state=0)], ids=type)
def test_repeated_ids_get_their_own_effect_and_each_ratio_has_its_name(model):
    fits = [clone(model).fit(*repeated(seed)).summary() for seed in range(6)]
    names = ["heritability", "repeatability", "heritability of an individual's mean"]
    assert_allclose(pd.DataFrame(fits)[names].mean(), [0.25, 0.5, 0.4], atol=0.05)


def test_the_own_effect_can_be_refused_and_is_not_added_twice():
    X, y = repeated(0)
    default = gk.RRBLUP().fit(X, y)
    assert gk.RRBLUP().fit(X, y, permanent_environment=False).heritability_ > 0.45
    named = gk.RRBLUP().fit(X, y, random=pd.DataFrame({"cow": y.index}, y.index))
    assert list(named.variance_components_.index) == ["markers", "cow", "residual"]
    assert named.heritability_ == pytest.approx(default.heritability_, rel=1e-4)


def test_a_penalised_method_weighs_each_mean_by_its_precision():
    X, y = repeated(0, counts=np.tile([1, 2, 20], 160))
    _, own, residual = gk.RRBLUP().fit(X, y).variance_components_
    model, records = gk.Lasso(0.03).fit(X, y), y.groupby(level=0, sort=False)
    weights = 1 / (own + residual / records.size().to_numpy())
    effects, means = model.coef_[:, None], records.mean().to_numpy()
    assert optimality_gaps(X.to_numpy(float), means, effects, 0.03, weights=weights) < 1e-5
    assert model.random_effects_.empty


@pytest.mark.parametrize("model", quick_models(), ids=lambda model: type(model).__name__)
@pytest.mark.parametrize("pasted", [1, 120])
def test_pasted_rows_change_nothing(model, pasted):
    genotypes, table = population()
    clean, twice = clone(model), pd.concat([table, table[:pasted]])
    clean.fit(genotypes, table["gain"], fixed=table[["sex", "age"]])
    with pytest.warns(gk.GebvkitWarning, match="are averaged"):
        fitted = clone(model).fit(genotypes, twice["gain"], fixed=twice[["sex", "age"]])
    terms = table[["sex", "age"]]
    chaotic = isinstance(model, gk.BayesianLasso)  # rounding sends its chain another way
    predictions = (m.predict(genotypes, fixed=terms) for m in (fitted, clean))
    assert_allclose(*predictions, atol=0.05 if chaotic else 1e-5)


def test_a_few_repeats_are_averaged():
    genotypes, table = population()
    y = pd.concat([table["gain"], table["gain"][:19] + 1])
    with pytest.warns(gk.GebvkitWarning, match="19 ids have several records"):
        model = gk.RRBLUP().fit(genotypes, y)
    assert_allclose(model.coef_, gk.RRBLUP().fit(genotypes, y.groupby(level=0).mean()).coef_)


@pytest.mark.parametrize(
    "model", [gk.RRBLUP(), gk.KernelBLUP(), gk.BayesC(n_iter=300, random_state=0)], ids=type
)
def test_heritability_ignores_the_unit_of_the_weights(model):
    genotypes, table = population()
    first, *others = (
        clone(model).fit(genotypes, table["gain"], sample_weight=unit * table["precision"])
        for unit in (1, 128, 2.0**-10)
    )
    assert_allclose([other.heritability_ for other in others], first.heritability_, atol=1e-3)


def test_a_given_heritability_is_that_of_a_record_of_the_mean_weight():
    genotypes, table = population()
    model = gk.RRBLUP(0.3).fit(genotypes, table["gain"], sample_weight=np.full(120, 100))
    assert_allclose(model.coef_, gk.RRBLUP(0.3).fit(genotypes, table["gain"]).coef_, atol=1e-9)


def test_heritability_is_additive_whatever_the_kernel():
    found = []
    for seed in range(6):
        X, table = herd(seed, per_group=20, litter=0)
        rng, centred = np.random.default_rng(seed), X - X.mean()
        mixed = (X == 1) - (X == 1).mean()
        dominance = mixed @ rng.normal(size=X.shape[1])
        plain, K = table["y"], centred @ centred.T
        cases = [(k, plain) for k in ("additive", K, 2 * K + 5, "gaussian")]
        cases.append((["additive", "dominance"], plain + 0.3**0.5 * dominance / dominance.std()))
        fits = [gk.KernelBLUP(k).fit(X, y, fixed=table[["group"]]) for k, y in cases]
        found.append([*(fit.heritability_ for fit in fits), fits[-1].broad_sense_heritability_])
    markers, given, doubled, gaussian, additive, broad = np.mean(found, axis=0)
    assert_allclose([given, doubled], markers, atol=1e-4)
    assert_allclose([markers, gaussian, additive, broad], [1 / 3, 1 / 3, 0.25, 0.5], atol=0.06)
