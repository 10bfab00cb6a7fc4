"""What every model does alike."""

import pickle
import zipfile

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.feature_selection import VarianceThreshold
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import parametrize_with_checks

import gebvkit as gk
from reference.data import calls, population, scrambled, trait, write_plink
from reference.models import quick_models


@pytest.fixture(params=quick_models(), ids=lambda model: type(model).__name__)
def model(request):
    return clone(request.param)


@pytest.fixture(
    params=[m for m in quick_models() if not m.needs_training_data],
    ids=lambda model: type(model).__name__,
)
def linear(request):
    return clone(request.param)


def declared_failures(model):
    if isinstance(model, gk.LassoLars | gk.ElasticNet):
        return {}
    return {"check_sample_weight_equivalence_on_dense_data": "weights are precisions, not counts"}


@parametrize_with_checks(quick_models(), expected_failed_checks=declared_failures)
def test_scikit_learn_conventions(estimator, check):
    check(estimator)


def test_predictions_are_the_intercept_plus_the_effects(linear):
    X = calls(80, 60)
    y = trait(X)
    linear.fit(X, y)
    assert_allclose(linear.predict(X), linear.intercept_ + X @ linear.coef_)
    assert_allclose(linear.breeding_values(X)["gebv"], linear.predict(X) - y.mean(), atol=1e-10)


def test_missing_calls_take_the_training_mean(model):
    X, new = calls(80, 60, missing=0.2), calls(5, 60, seed=1, missing=0.5)
    model.fit(X, trait(X))
    filled = np.where(np.isnan(new), np.nanmean(X, axis=0), new)
    assert_allclose(model.predict(new), model.predict(filled))


def test_records_are_joined_by_id_whatever_their_order(model):
    genotypes, table = population()
    table.loc["cow0003", "gain"] = np.nan
    expected = clone(model).fit(genotypes, table["gain"], fixed=table[["sex"]]).predict(genotypes)
    stranger = pd.Series([99.0], index=["not genotyped"])
    y = pd.concat([table["gain"], stranger]).sample(frac=1, random_state=0)
    assert_array_equal(
        model.fit(genotypes, y, fixed=table[["sex"]].iloc[::-1]).predict(genotypes), expected
    )
    assert model.n_records_ == len(table) - 1


def test_weight_zero_drops_a_record(model):
    genotypes, table = population()
    expected = clone(model).fit(genotypes, table["gain"].iloc[20:]).predict(genotypes)
    weights = np.arange(len(table)) >= 20
    assert_array_equal(
        model.fit(genotypes, table["gain"], sample_weight=weights).predict(genotypes), expected
    )


def test_constant_and_uncalled_markers_get_no_effect(linear):
    X = calls(60, 30)
    y = trait(X)
    X[:, 0], X[:, 1] = 2, np.nan
    assert not linear.fit(X, y).coef_[:2].any()
    assert np.isfinite(linear.coef_).all()


@pytest.mark.parametrize("scoring", [None, "r2", "neg_mean_squared_error"])
@pytest.mark.parametrize("as_frame", [False, True])
def test_shuffled_records_cannot_make_a_grid_search_silently_wrong(scoring, as_frame):
    genotypes, table = population()
    X = pd.DataFrame(genotypes.to_numpy(), genotypes.samples) if as_frame else genotypes
    shuffled = table["gain"].sample(frac=1, random_state=0)
    search = GridSearchCV(gk.RRBLUP(), {"heritability": [0.1, 0.6]}, scoring=scoring, cv=3)
    with pytest.raises(ValueError, match=r"gk\.align"):
        search.fit(X, shuffled)
    aligned = clone(search).fit(*gk.align(X, shuffled))
    by_position = search.fit(genotypes[shuffled.index].to_numpy(), shuffled.to_numpy())
    assert aligned.best_score_ == pytest.approx(by_position.best_score_)


def test_score_refuses_ids_that_differ_row_by_row():
    genotypes, table = population()
    with pytest.raises(gk.InputError, match="row by row"):
        gk.RRBLUP().fit(genotypes, table["gain"]).score(genotypes, table["gain"].iloc[::-1])


def test_a_saved_or_pickled_model_gives_the_same_values(model, tmp_path):
    genotypes, table = population(missing=0.05)
    model.fit(genotypes, table["gain"], fixed=table[["sex", "age"]])
    model.save(tmp_path / "m.gebv", training_data=True)
    expected = model.breeding_values(genotypes)
    for restored in gk.load(tmp_path / "m.gebv"), pickle.loads(pickle.dumps(model)):
        pd.testing.assert_frame_equal(restored.breeding_values(genotypes), expected, rtol=1e-12)
        assert restored.summary().equals(model.summary())
        pd.testing.assert_frame_equal(restored.markers_, model.markers_)
        terms = table[["sex", "age"]]
        assert_array_equal(
            restored.predict(genotypes, fixed=terms), model.predict(genotypes, fixed=terms)
        )
        values = restored.breeding_values(scrambled(genotypes))["gebv"]
        assert_allclose(values[genotypes.samples], expected["gebv"], atol=1e-10)


def test_a_model_file_holds_nothing_about_individuals(linear, tmp_path):
    genotypes, table = population(n=123)
    if "cv" in linear.get_params():
        linear.set_params(cv=gk.cv.WithinFamily(table["family"], repeats=2))
    twice = pd.concat([table["gain"], table["gain"] + table["age"] / 9])
    linear.fit(genotypes, twice, permanent_environment=True).save(tmp_path / "m.gebv")
    with zipfile.ZipFile(tmp_path / "m.gebv") as archive:
        assert b"cow0" not in archive.read("gebvkit.json")
        arrays = [
            np.load(archive.open(name)) for name in archive.namelist() if name != "gebvkit.json"
        ]
    assert not any(123 in array.shape for array in arrays)


def test_a_pipeline_that_drops_the_ids_cannot_pair_shuffled_records_by_position(tmp_path):
    genotypes, table = population()
    genotypes = gk.read_genotypes(write_plink(genotypes, tmp_path / "herd.bed"))
    pipeline, shuffled = make_pipeline(VarianceThreshold(), gk.RRBLUP()), table["gain"][::-1]
    with pytest.raises(gk.InputError, match=r"gk\.align"):
        pipeline.fit(genotypes, shuffled)
    expected = gk.RRBLUP().fit(genotypes, shuffled).predict(genotypes)
    assert_allclose(
        pipeline.fit(*gk.align(genotypes, shuffled)).predict(genotypes.to_numpy()),
        expected,
        atol=1e-5,
    )


def test_the_unit_of_the_weights_does_not_matter(model):
    genotypes, table = population()
    first, second = (
        clone(model)
        .fit(genotypes, table["gain"], sample_weight=unit * table["precision"])
        .predict(genotypes)
        for unit in (1, 2.0**-14)
    )
    assert_allclose(first, second, atol=1e-3)


def test_a_level_that_holds_one_individual_is_not_saved(tmp_path):
    genotypes, table = population()
    cages = table["family"].where(np.arange(120) >= 60, table.index)
    model = gk.RRBLUP(variance_ratios={"family": 1}).fit(genotypes, table["gain"], random=cages)
    model.save(tmp_path / "m")
    loaded = gk.load(tmp_path / "m")
    assert len(loaded.random_effects_) == 11
    assert_allclose(*(m.predict(genotypes[60:], random=cages) for m in (loaded, model)))
