import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.dummy import DummyRegressor
from sklearn.linear_model import Ridge
from sklearn.model_selection import LeaveOneOut, RepeatedKFold, cross_val_predict

import gebvkit as gk
from reference.data import calls, population, trait


class Column(RegressorMixin, BaseEstimator):
    """Predicts with one column as it stands."""

    def __init__(self, column):
        self.column = column

    def fit(self, X, y):
        return self

    def predict(self, X):
        return X[:, self.column]


def test_the_measures_equal_a_plain_loop():
    genotypes, table = population()
    y, truth = table["gain"], table["gain"] + table["age"] / 10
    scheme = gk.cv.KFold(4, repeats=3, random_state=1)
    result = gk.cross_validate({"B": gk.RRBLUP()}, genotypes, y, cv=scheme, true_values=truth[::-1])
    abilities, accuracies, errors, products = [], [], [], []
    for training, validation in scheme.split(genotypes):
        predicted = (
            gk.RRBLUP().fit(genotypes[training], y.iloc[training]).predict(genotypes[validation])
        )
        observed = y.to_numpy()[validation]
        abilities.append(np.corrcoef(predicted, observed)[0, 1])
        accuracies.append(np.corrcoef(predicted, truth.iloc[validation])[0, 1])
        errors.extend(observed - predicted)
        products.append(np.cov(predicted, observed)[0])
    summary, repeats = result.summary().loc["B"], np.reshape(abilities, (3, 4)).mean(axis=1)
    assert summary["predictive_ability"] == pytest.approx(np.mean(abilities))
    assert summary["split_standard_error"] == pytest.approx(repeats.std(ddof=1) / np.sqrt(3))
    assert summary["accuracy"] == pytest.approx(np.mean(accuracies))
    assert summary["rmse"] == pytest.approx(np.sqrt(np.mean(np.square(errors))))
    assert summary["slope"] == pytest.approx(np.divide(*np.sum(products, axis=0)[::-1]))
    assert len(result.predictions) == 3 * len(y)


def test_a_scikit_learn_regressor_gets_the_same_folds_and_imputation():
    X = calls(90, 40, missing=0.1)
    models = {"ours": gk.RRBLUP(variance_ratios={"markers": 30}), "theirs": Ridge(30)}
    splitter = RepeatedKFold(n_splits=3, n_repeats=2, random_state=0)
    predictions = gk.cross_validate(models, X, trait(X), cv=splitter).predictions
    table = predictions.pivot(index=["repeat", "id"], columns="model", values="predicted")
    assert len(table) == 180
    assert_allclose(table["ours"], table["theirs"], atol=1e-8)


def test_records_are_corrected_with_the_training_folds_fixed_effects():
    genotypes, table = population()
    split = np.arange(80), np.arange(80, 120)
    result = gk.cross_validate(
        gk.RRBLUP(), genotypes, table["gain"], fixed=table[["sex"]], cv=[split]
    )
    training, validation = table.iloc[:80], table.iloc[80:]
    sex_effects = training.groupby("sex")["gain"].mean() - training["gain"].mean()
    assert_allclose(
        result.predictions["observed"], validation["gain"] - validation["sex"].map(sex_effects)
    )


def test_a_level_that_training_never_saw_is_taken_about_its_own_mean():
    genotypes, table = population()
    y = table["gain"] + 100 * table["family"].str[-1].astype(int)
    scheme = gk.cv.AcrossFamilies(table["family"], n_families=3, repeats=2, random_state=0)
    result = gk.cross_validate(gk.RRBLUP(), genotypes, y, fixed=table[["family"]], cv=scheme)
    assert result.predictions.groupby("repeat")["observed"].std().max() < 2 * table["gain"].std()


def test_tuning_stays_inside_the_fold_so_noise_is_not_predicted():
    X = calls(200, 2000)
    y = np.random.default_rng(0).normal(size=200)
    models = {"tuned": gk.LassoLars(cv=3, random_state=0), "sized": gk.LassoLars(n_markers=30)}
    summary = gk.cross_validate(models, X, y, random_state=0).summary()
    assert (summary["predictive_ability"].abs() < 3 / np.sqrt(200)).all()


def test_a_model_without_genetic_variance_has_no_ability_or_slope():
    X = calls(50, 5)
    summary = gk.cross_validate(gk.RRBLUP(heritability=1e-8), X, trait(X), random_state=0).summary()
    assert summary.iloc[0][["predictive_ability", "constant_folds"]].tolist() == [0, 150]
    assert summary["slope"].isna().all()


def test_constant_predictions_score_zero_and_are_counted():
    X = calls(50, 5)
    summary = gk.cross_validate(DummyRegressor(), X, trait(X), random_state=0).summary().iloc[0]
    assert (summary["predictive_ability"], summary["constant_folds"]) == (0, 150)


def test_leave_one_out_is_pooled():
    X = calls(30, 5)
    y = trait(X)
    models = {"mean": DummyRegressor(), "ridge": Ridge()}
    ability = gk.cross_validate(models, X, y, cv=LeaveOneOut()).summary()["predictive_ability"]
    others = (y.sum() - y) / 29
    deviations = cross_val_predict(Ridge(), X, y, cv=LeaveOneOut()) - others
    assert list(ability) == [0, pytest.approx(np.corrcoef(deviations, y)[0, 1])]


def test_labels_or_splits_by_position_are_refused_when_the_join_reorders_the_records():
    genotypes, table = population()
    shuffled = table.sample(frac=1, random_state=0)
    for cv in gk.cv.AcrossFamilies(shuffled["family"].to_numpy()), [np.split(np.arange(120), 2)]:
        with pytest.raises(gk.InputError, match="by position"):
            gk.cross_validate(gk.RRBLUP(), genotypes, shuffled["gain"], cv=cv)


def test_equally_good_models_are_rarely_called_different_and_a_worse_one_is():
    equal = worse = 0
    for seed in range(40):
        rng = np.random.default_rng(seed)
        X = calls(200, 60, seed).clip(0, 2)
        X = np.column_stack([X[:, :30], rng.permuted(X[:, :30], axis=0), calls(200, 30, seed + 99)])
        effects = rng.normal(size=30)
        y = X[:, :30] @ effects + X[:, 30:60] @ effects + rng.normal(0, 2, 200)
        models = {name: part_ridge(k) for k, name in enumerate(["one half", "other half", "noise"])}
        result = gk.cross_validate(
            models, X, y, cv=gk.cv.KFold(5, repeats=2, random_state=seed), n_jobs=1
        )
        different = result.comparisons().set_index(["first", "second"])
        equal += different.loc[("one half", "other half"), "p_value"] < 0.05
        worse += different.loc[("one half", "noise"), "different"]
    assert equal <= 6  # of 40, at a true rate of 5%, 7 or more has a chance of 0.3%
    assert worse >= 30


def part_ridge(part):
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import FunctionTransformer

    return make_pipeline(FunctionTransformer(lambda X: X[:, 30 * part : 30 * part + 30]), Ridge(20))


def test_the_standard_error_is_that_of_a_correlation_and_grows_when_families_are_the_units():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(1000, 1))
    split = gk.cv.RandomSplit(0.9, repeats=1, random_state=0)
    summary = gk.cross_validate(Column(0), X, X[:, 0] + rng.normal(size=1000), cv=split).summary()
    assert summary["standard_error"].item() == pytest.approx(0.5 / np.sqrt(900), rel=0.15)

    families = np.repeat(np.arange(50), 20)
    X, y = X[families], (X[:, 0] + rng.normal(size=1000))[families]
    scheme = gk.cv.AcrossFamilies(pd.Series(families), 0.9, repeats=1, random_state=0)
    summary = gk.cross_validate(Column(0), X, y, cv=scheme).summary()
    expected = (1 - summary["predictive_ability"].item() ** 2) / np.sqrt(50)
    assert summary["standard_error"].item() == pytest.approx(expected, rel=0.4)
