"""Validation neither flatters a model nor slanders it, where the truth is known."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import gebvkit as gk
from gebvkit.data.records import training_problem
from reference.data import calls, named, population, public
from reference.herd import effects, herd


def figures(model, X, y, **arguments):
    return gk.cross_validate(model, X, y, **{"cv": gk.cv.KFold()} | arguments).summary().iloc[0]


def test_the_true_model_has_a_slope_of_one_with_one_litter_in_each_group():
    slopes = []
    for seed in range(20):
        X, table = herd(seed, markers=100)
        slopes.append(
            figures(gk.RRBLUP(), X, table["y"], **effects(table), random_state=seed)["slope"]
        )
    assert np.mean(slopes) == pytest.approx(1, abs=0.1)


@pytest.mark.parametrize("model", [gk.RRBLUP(), gk.Lasso(0.05)], ids=type)
def test_a_shared_litter_is_not_signal(model):
    abilities = []
    for seed in range(20):
        X, table = herd(seed, markers=100, per_group=80)
        y, litters = table["y"] - table["true_value"], table[["litter"]]
        abilities.append(
            figures(model, X, y, random=litters, random_state=seed)["predictive_ability"]
        )
    assert np.mean(abilities) == pytest.approx(0, abs=0.04)


def test_a_sample_under_a_second_id_is_not_signal():
    abilities, rows = [], np.r_[:200, :40]
    for seed in range(20):
        rng, X = np.random.default_rng(seed), calls(200, 600, seed)[rows]
        X = np.where(rng.random(X.shape) < 0.01, (X + 1) % 3, X)
        y = rng.normal(size=200)[rows]
        abilities.append(figures(gk.RRBLUP(0.5), X, y, random_state=seed)["predictive_ability"])
    assert np.mean(abilities) == pytest.approx(0, abs=0.04)


def test_on_pure_noise_intervals_cover_and_models_do_not_differ():
    X, models = calls(120, 150), {"blup": gk.RRBLUP(0.5), "lasso": gk.Lasso(0.1)}
    scores, different = [], []
    for seed in range(150):
        y = np.random.default_rng(seed).normal(size=120)
        result = gk.cross_validate(
            models, X, y, cv=gk.cv.KFold(repeats=3), random_state=seed, n_jobs=1
        )
        scores.append(result.summary().eval("predictive_ability / standard_error"))
        different.append(result.comparisons()["different"].item())
    assert np.mean(np.abs(scores) < 1.96) >= 0.92
    assert np.std(scores) > 0.75  # and the intervals are not needlessly wide
    assert np.mean(different) <= 0.08


def test_the_column_that_ranks_is_scored_with_the_total_beside_it():
    genotypes, table = population()
    split, y = (np.arange(80), np.arange(80, 120)), table["gain"]
    models = {"gaussian": gk.KernelBLUP("gaussian"), "blup": gk.RRBLUP()}
    summary = gk.cross_validate(models, genotypes, y, cv=[split]).summary()
    values = models["gaussian"].fit(genotypes, y[:80]).breeding_values(genotypes[80:])
    assert_allclose(
        summary.loc["gaussian", ["predictive_ability", "total_ability"]], values.corrwith(y)
    )
    assert np.isnan(summary.loc["blup", "total_ability"])


def test_the_total_of_a_gaussian_kernel_beats_rrblup_on_wheat(shared):
    genotypes, records = public(shared, "wheat599")
    models = {"gaussian": gk.KernelBLUP("gaussian"), "blup": gk.RRBLUP()}
    pair = gk.cross_validate(models, genotypes, records["yield_env1"], random_state=1).comparisons()
    assert pair["total_different"].item()
    assert pair["total_difference"].item() > 0.04 > pair["difference"].item()


def test_differences_between_families_do_not_count_within_them():
    rng, family = np.random.default_rng(0), np.repeat(np.arange(10), 40)
    X = named(rng.binomial(2, rng.uniform(0, 1, (10, 200))[family]).astype(float))
    y = pd.Series(3 * rng.normal(size=10)[family] + rng.normal(size=400), X.samples)
    families = pd.Series(family, X.samples)
    for arguments in {"cv": gk.cv.WithinFamily(families)}, {"families": families}:
        found = figures(gk.RRBLUP(), X, y, **arguments, random_state=0)
        assert found["predictive_ability"] > 0.8
        assert found["within_family_ability"] == pytest.approx(0, abs=0.15)


def test_a_small_data_set_is_repeated_until_the_seed_hardly_matters(shared):
    genotypes = gk.read_genotypes(shared / "data/potato4x/dosage.csv")
    y = public(shared, "potato4x")[1]["total_yield"]
    abilities = [
        figures(gk.RRBLUP(), genotypes, y, cv=None, random_state=seed)["predictive_ability"]
        for seed in range(4)
    ]
    assert_allclose(abilities, 0.12, atol=0.03)


@pytest.mark.filterwarnings("ignore:.*are averaged")
@pytest.mark.parametrize("checks", [8, 40])
def test_forward_validation_scores_new_and_tested_lines_apart(checks):
    genotypes, table = population()
    rng = np.random.default_rng(0)
    years = [table[:50], pd.concat([table[:checks], table[50:90]]), table[90:]]
    plots = pd.concat(part.assign(year=str(2020 + k)) for k, part in enumerate(years))
    plots = plots.assign(gain=plots["gain"] + rng.normal(size=len(plots))).sample(
        frac=1, random_state=0
    )
    scheme, first = gk.cv.Forward(plots["year"], cutoff=2020), plots.query("year == '2020'")
    result = gk.cross_validate(gk.RRBLUP(), genotypes, plots["gain"], cv=scheme)
    gebv = gk.RRBLUP().fit(genotypes, first["gain"]).breeding_values(genotypes)["gebv"]
    later, summary = plots.query("year != '2020'")["gain"], result.summary().iloc[0]
    tested = later.index.isin(first.index)
    assert summary["tested_ability"] == pytest.approx(gebv.corr(later[tested]))
    assert summary["new_ability"] == pytest.approx(gebv.corr(later[~tested]))
    assert summary["predictive_ability"] == summary["new_ability"]
    each_year = gk.cross_validate(
        gk.RRBLUP(), genotypes, plots["gain"], cv=gk.cv.Forward(plots["year"])
    )
    assert each_year.folds["individuals"].tolist() == [40, 30]
    with pytest.raises(gk.InputError, match=r'last generation that trains.* before "2022"'):
        list(gk.cv.Forward(plots["year"], cutoff="2022").split(plots))


@pytest.mark.parametrize("with_groups", [False, True])
def test_late_unknown_parents_do_not_bring_the_future_into_training(with_groups):
    X, table = herd(generations=5, markers=50)
    table.loc[np.random.default_rng(0).random(len(table)) < 0.1, ["sire", "dam"]] = "0"
    scheme = gk.cv.Forward(gk.Pedigree(table).generations)
    problem = training_problem(X, table["y"], **(effects(table) if with_groups else {}))
    with pytest.warns(gk.GebvkitWarning, match="nothing shows their generation"):
        splits = list(scheme.split_records(problem))
    born = table["generation"][problem.ids].to_numpy()
    assert len(splits) == 4
    for generation, (training, validation) in enumerate(splits, 1):
        assert born[training].max() < generation
        assert set(born[validation]) == {generation}
        assert (len(validation) == 160) == with_groups


def test_forward_validation_starts_where_every_model_has_records_to_train_on():
    genotypes, table = population()
    ids, generation = table.index, pd.Series(np.arange(len(table)) // 40, table.index)
    parents = {"sire": [None] * 40 + [*ids[:-40]], "dam": [None] * 40 + [ids[39]] * 80}
    pedigree = gk.Pedigree(pd.DataFrame(parents, ids))
    models = {"single": gk.KernelBLUP(pedigree=pedigree), "markers": gk.RRBLUP()}
    result = gk.cross_validate(models, genotypes[40:], table["gain"], cv=gk.cv.Forward(generation))
    assert set(result.predictions["id"]) == set(ids[80:])
