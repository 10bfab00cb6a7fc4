"""Input that would mislead a fit stops it or is set aside, and honest input passes."""

import warnings

import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.compose import TransformedTargetRegressor
from sklearn.ensemble import VotingRegressor
from sklearn.model_selection import cross_val_score

import gebvkit as gk
from gebvkit.data.records import training_problem
from reference.data import calls, population, write_plink
from reference.herd import accuracy, effects, herd


@pytest.fixture(scope="module")
def pigs():
    return herd(per_group=3)


@pytest.mark.parametrize(
    ("rows", "factor"), [([5], 10), ([5], 0.1), ([3, 90, 200, 411], 10), (range(0, 640, 9), 0)]
)
def test_wild_records_stop_the_fit_until_they_are_dropped_or_kept(pigs, rows, factor):
    X, table = pigs
    y, wild = table["y"].copy(), table.index[list(rows)]
    y[wild] *= factor
    with pytest.raises(gk.InputError, match=f'{len(wild)} records? far .* "{wild[0]}".*--outliers'):
        gk.RRBLUP().fit(X, y, **effects(table))
    clean = gk.RRBLUP().fit(X, y.drop(wild), **effects(table))
    dropped = gk.RRBLUP().fit(X, y, **effects(table), outliers="drop")
    assert_allclose(dropped.coef_, clean.coef_, atol=1e-8)
    assert gk.RRBLUP().fit(X, y, **effects(table), outliers="keep").n_records_ == len(y)


def test_the_stop_names_the_line_of_the_file(pigs, tmp_path):
    X, table = pigs
    table.assign(y=table["y"].mask(table.index == "pig7", 213.5)).to_csv(tmp_path / "pigs.csv")
    with pytest.raises(gk.InputError, match=r'213.5 for "pig7" on line 9 of .*pigs.csv'):
        gk.cross_validate(gk.RRBLUP(), X, gk.read_phenotypes(tmp_path / "pigs.csv")["y"])


def test_records_are_judged_after_the_fixed_effects(pigs):
    X, table = pigs
    in_grams = table["y"] + 500 * (table["group"] == "group3")
    assert len(training_problem(X, in_grams, fixed=table[["group"]])) == len(table)
    in_grams["pig0"] += 100
    with pytest.raises(gk.InputError, match=r'1 record far .* "pig0"'):
        training_problem(X, in_grams, fixed=table[["group"]])


@pytest.mark.parametrize(
    "draw",
    [
        lambda rng, n: rng.lognormal(0, 2, n),
        lambda rng, n: 100 - rng.lognormal(0, 1, n),
        lambda rng, n: rng.poisson(0.05, n),
        lambda rng, n: rng.negative_binomial(0.2, 0.02, n),
        lambda rng, n: np.arange(n) < 2,
        lambda rng, n: (rng.random(n) < 0.1) * rng.lognormal(0, 1, n),
        lambda rng, n: (rng.random(n) < 0.7) * rng.gamma(4, 1, n),
    ],
)
def test_skewed_traits_counts_and_two_classes_pass(pigs, draw):
    X, table = pigs
    for seed in range(10):
        y = gk.numeric_column(
            table.assign(y=draw(np.random.default_rng(seed), len(table)).astype(float)),
            "y",
            real=[99],
        )
        assert len(training_problem(X, y, fixed=table[["group"]])) == len(table)


def test_whole_numbers_are_neither_a_slope_nor_a_factor_until_the_user_says(pigs):
    X, table = pigs
    coded = table.assign(group=table["group"].str[5:].astype(int))
    with pytest.raises(gk.InputError, match=r'"group" holds whole.*factor_column.*covariates='):
        gk.RRBLUP().fit(X, table["y"], fixed=coded[["group"]])
    factor = gk.RRBLUP().fit(X, table["y"], fixed=gk.factor_column(coded, "group"))
    assert_allclose(
        factor.coef_, gk.RRBLUP().fit(X, table["y"], fixed=table["group"]).coef_, atol=1e-6
    )
    slope = gk.RRBLUP().fit(X, table["y"], covariates=coded["group"])
    halves = gk.RRBLUP().fit(X, table["y"], fixed=coded["group"] / 2)
    assert_allclose(
        slope.predict(X, covariates=coded["group"]), halves.predict(X, fixed=coded["group"] / 2)
    )
    with pytest.raises(gk.InputError, match="pass it in fixed="):
        gk.RRBLUP().fit(X, table["y"], covariates=table["group"])


@pytest.mark.parametrize(
    "model",
    [
        gk.RRBLUP(),
        TransformedTargetRegressor(gk.RRBLUP()),
        VotingRegressor([("blup", gk.RRBLUP())]),
    ],
    ids=type,
)
def test_records_without_ids_are_not_joined_to_the_order_of_a_file(model, tmp_path):
    genotypes, table = population()
    read, y = gk.read_genotypes(write_plink(genotypes, tmp_path / "g.bed")), table["gain"][::-1]
    given = y.reset_index(drop=True) if isinstance(model, gk.RRBLUP) else y
    with pytest.raises(gk.InputError, match=r"no ids.*gk\.align"):
        model.fit(read[:, :150], given)
    expected = gk.RRBLUP().fit(genotypes, y).predict(genotypes)
    assert_allclose(model.fit(read[y.index], given).predict(read), expected, atol=1e-8)


def test_rows_that_scikit_learn_cut_must_have_the_ids_of_the_records():
    genotypes, table = population()
    shuffled = table["gain"].sample(frac=1, random_state=0)
    with pytest.raises(gk.InputError, match=r"gk\.align"):
        cross_val_score(gk.RRBLUP(), genotypes, shuffled, scoring="r2", error_score="raise")
    assert gk.RRBLUP().fit(genotypes[:100], shuffled).n_records_ == 100


def on_a_sparse_chip(X, every):
    X = X.astype(float)
    X.iloc[::every, np.flatnonzero(np.arange(X.shape[1]) % 10)] = np.nan
    return X


def test_many_on_a_sparse_chip_stop_the_fit_and_both_ways_on_work(pigs):
    X, table = pigs
    mixed = on_a_sparse_chip(X, every=2)
    with pytest.raises(gk.InputError, match=r"sample-call-rate 0.55.*--min-call-rate 0.75"):
        gk.RRBLUP().fit(mixed, table["y"])
    for limit, clean in [
        ({"min_sample_call_rate": 0.55}, mixed.dropna()),
        ({"min_call_rate": 0.75}, mixed.dropna(axis=1)),
    ]:
        fitted = gk.RRBLUP().fit(mixed, table["y"], quality=gk.QualityControl(**limit))
        assert_allclose(fitted.predict(X), gk.RRBLUP().fit(clean, table["y"]).predict(X), atol=1e-5)
    kept = gk.RRBLUP().fit(mixed, table["y"], quality=gk.QualityControl(min_sample_call_rate=0))
    assert kept.n_records_ == len(table)


def test_a_few_on_a_sparse_chip_are_left_out(pigs):
    X, table = pigs
    mixed = on_a_sparse_chip(X, every=10)
    with pytest.warns(gk.GebvkitWarning, match="64 of 640 individuals have far fewer calls"):
        model = gk.RRBLUP().fit(mixed, table["y"])
    assert_allclose(model.coef_, gk.RRBLUP().fit(mixed.dropna(), table["y"]).coef_, atol=1e-8)


def test_single_step_takes_those_on_a_sparse_chip_as_ungenotyped(pigs):
    X, table = pigs
    mixed, model = on_a_sparse_chip(X, every=2), gk.KernelBLUP(pedigree=table)
    expected = model.fit(mixed.dropna(), table["y"], **effects(table)).breeding_values()
    with pytest.warns(gk.GebvkitWarning, match="far fewer calls"):
        model.fit(mixed, table["y"], **effects(table))
    assert_allclose(model.breeding_values(mixed), expected.loc[X.index], atol=1e-6)
    assert accuracy(expected, table) > 0.55


@pytest.mark.parametrize("dense", [False, True])
def test_missing_calls_are_counted_for_each_individual(dense):
    X = calls(131, 700, missing=0.6) / (3 if dense else 1)
    X[4] = np.nan
    assert_allclose(gk.Genotypes.from_array(X).call_counts, np.sum(~np.isnan(X), axis=1))


def test_selective_genotyping_is_noticed_and_random_genotyping_is_not(pigs):
    X, table = pigs
    merit = table["y"] - table.groupby("group")["y"].transform("mean")
    with pytest.warns(gk.GebvkitWarning, match=r"standard deviations lower.*singlestep"):
        gk.RRBLUP().fit(X[merit > 0.3], table["y"], **effects(table))
    with pytest.warns(gk.GebvkitWarning, match="they vary less"):
        gk.RRBLUP().fit(X[merit.abs() > 1], table["y"], **effects(table))
    with warnings.catch_warnings(action="error"):
        gk.RRBLUP().fit(X[::2], table["y"], **effects(table))
