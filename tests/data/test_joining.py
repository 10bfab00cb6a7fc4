import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

import gebvkit as gk
from gebvkit.data.records import training_problem
from reference.data import calls, population


def with_ids(*ids):
    return gk.Genotypes.from_array(calls(len(ids), 4), samples=list(ids))


def test_lost_leading_zeros_are_explained_whether_all_ids_or_some_have_them():
    y = pd.Series([1.0, 2, 3], index=["7", "12", "131"])
    for genotypes in with_ids("007", "012", "0131"), with_ids("007", "12", "131"):
        with pytest.raises(gk.InputError, match="leading zeros"):
            training_problem(genotypes, y)


def test_a_default_index_goes_by_position_and_a_named_one_by_id():
    genotypes, y = with_ids("2", "1", "0"), pd.Series([5.0, 6, 7])
    assert_array_equal(training_problem(genotypes, y).values, [5, 6, 7])
    assert_array_equal(training_problem(genotypes, y.rename_axis("id")).values, [7, 6, 5])


def test_unnamed_integers_are_ids_only_when_that_is_certain():
    genotypes = with_ids("10", "20", "30")
    problem = training_problem(genotypes, pd.Series([1.0, 2, 3], index=[30, 10, 20]))
    assert_array_equal(problem.values, [2, 3, 1])
    with pytest.raises(gk.InputError, match="ids or row numbers"):
        training_problem(genotypes, pd.Series([1.0, 2, 3], index=[30, 10, 11]))


def test_records_without_a_fixed_effect_are_left_out_aloud():
    genotypes, table = population()
    table.loc["cow0005", "sex"] = None
    with pytest.warns(gk.GebvkitWarning, match='1 records .* "sex": "cow0005"'):
        problem = training_problem(genotypes, table["gain"], fixed=table[["sex"]])
    assert "cow0005" not in problem.ids


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"y": [1.0, 2.0]}, "by position"),
        ({"y": [1, "heavy", 3]}, '"heavy"'),
        ({"y": [1, np.inf, 3]}, "finite"),
        ({"y": [1, np.nan, np.nan]}, "at least 2"),
        ({"y": [1, 2, 3], "sample_weight": [1, -1, 1]}, "not negative"),
        ({"y": [1, 2, 3], "fixed": [1, np.inf, 1]}, "infinite"),
    ],
)
def test_unusable_records_are_refused_with_the_cause(arguments, cause):
    with pytest.raises(gk.InputError, match=cause):
        training_problem(with_ids("a", "b", "c"), **arguments)


def test_align_gives_the_two_row_for_row():
    genotypes = with_ids("a", "b", "c")
    X, y = gk.align(genotypes, pd.Series([1.0, 2, np.nan, 4, 5], index=list("cxbac")))
    assert list(X.samples) == list(y.index) == ["c", "a", "c"]
    assert_array_equal(X.to_numpy(), genotypes.to_numpy()[[2, 0, 2]])


def test_genotypes_are_selected_by_position_mask_or_id_and_never_change():
    X = calls(5, 4, missing=0.2)
    genotypes = gk.Genotypes.from_array(X, list("abcde"), list("wxyz"))
    assert_array_equal(genotypes[[3, 1], 1:3].to_numpy(), X[[3, 1], 1:3])
    assert_array_equal(genotypes[["d", "b"], ["x", "y"]].to_numpy(), X[[3, 1], 1:3])
    assert list(genotypes[np.arange(5) > 2].samples) == ["d", "e"]
    assert list(genotypes[pd.Series([True, False], index=["e", "a"])].samples) == ["e"]
    markers = genotypes.markers
    markers["position"] = 7
    assert not genotypes.markers["position"].any()


def test_a_number_for_missing_calls_is_refused():
    with pytest.raises(gk.InputError, match="-9"):
        gk.Genotypes.from_array([[0, 1], [2, -9]])


def test_a_code_for_missing_stops_the_fit_until_it_is_declared():
    genotypes, table = population()
    table.loc["cow0007", "gain"] = -999
    with pytest.raises(gk.InputError, match='"cow0007" has the record -999'):
        training_problem(genotypes, table["gain"])
    assert len(training_problem(genotypes, gk.numeric_column(table, "gain", real=[-999]))) == 120


def test_factors_and_integer_labels_that_are_spelt_otherwise_are_refused():
    genotypes, table = population()
    with pytest.raises(gk.InputError, match="letter case"):
        training_problem(
            genotypes, table["gain"], random=table["family"].rename({"cow0003": "COW0003"})
        )
    with pytest.raises(gk.InputError, match="ids or row numbers"):
        training_problem(with_ids("01", "02", "03"), pd.Series([1.0, 2, 3], index=[3, 1, 2]))
