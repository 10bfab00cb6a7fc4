import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import Ridge
from sklearn.model_selection import GridSearchCV

from gebvkit.cv import AcrossFamilies, Forward, KFold, RandomSplit, WithinFamily
from gebvkit.errors import InputError

IDS = pd.Index([f"a{i}" for i in range(60)], name="id")
FAMILIES = pd.Series([f"F{i // 10}" for i in range(60)], index=IDS)
GENERATIONS = pd.Series([i // 20 for i in range(60)], index=IDS)


def rows(index):
    return pd.DataFrame(index=index)


def held_out(scheme, index=IDS, **options):
    return [set(index[validation]) for _, validation in scheme.split(rows(index), **options)]


def as_lists(splits):
    return [(list(training), list(validation)) for training, validation in splits]


@pytest.fixture(
    params=[
        KFold(4, repeats=2, random_state=1),
        RandomSplit(0.3, repeats=5, random_state=1),
        WithinFamily(FAMILIES, 0.3, repeats=5, random_state=1),
        AcrossFamilies(FAMILIES, 0.3, repeats=5, random_state=1),
        Forward(GENERATIONS),
    ],
    ids=repr,
)
def scheme(request):
    return request.param


def test_splits_ignore_the_order_and_repetition_of_rows(scheme):
    shuffled = IDS.append(IDS[:25])[np.random.default_rng(0).permutation(85)]
    assert held_out(scheme, shuffled) == held_out(scheme)
    for training, validation in scheme.split(rows(shuffled)):
        assert set(shuffled[training]).isdisjoint(shuffled[validation])


def test_a_group_stays_on_one_side(scheme):
    cages = np.arange(60) // 2
    for training, validation in scheme.split(rows(IDS), groups=cages):
        assert set(cages[training]).isdisjoint(cages[validation])


def test_the_declared_number_of_splits_is_made_of_whole_repeats(scheme):
    count = len(held_out(scheme))
    assert scheme.get_n_splits(rows(IDS)) == count
    assert count // scheme.folds_per_repeat(rows(IDS)) == getattr(scheme, "repeats", 1)


def test_grid_search_takes_a_scheme_and_the_ids_of_y(scheme):
    X = np.random.default_rng(0).normal(size=(60, 3))
    y = pd.Series(X.sum(axis=1), index=IDS)
    search = GridSearchCV(Ridge(), {"alpha": [1e4, 0.01]}, cv=scheme).fit(X, y)
    assert search.best_params_ == {"alpha": 0.01}
    assert as_lists(scheme.split(X, y)) == as_lists(scheme.split(rows(IDS)))


def test_the_bootstrap_draws_individuals_or_else_families(scheme):
    index = IDS.append(IDS[:5])
    expected = FAMILIES[index] if isinstance(scheme, AcrossFamilies) else index
    codes = scheme.resampling_units(rows(index))
    assert list(pd.factorize(codes)[0]) == list(pd.factorize(expected)[0])


def test_reprs_leave_the_labels_out():
    text = repr(WithinFamily(FAMILIES, 0.2, eligible=IDS, random_state=3))
    assert text == "WithinFamily(validation_fraction=0.2, repeats=10, random_state=3)"


@pytest.mark.parametrize("make", [np.random.RandomState, np.random.default_rng])
def test_a_generator_is_repeatable_and_moves_on(make):
    first, second = (RandomSplit(repeats=2, random_state=make(1)) for _ in range(2))
    assert held_out(first) == held_out(second)
    assert held_out(first) != held_out(first)


def test_each_kfold_repeat_validates_everyone_once_in_new_folds():
    folds = held_out(KFold(7, repeats=2, random_state=0))
    for repeat in folds[:7], folds[7:]:
        assert sorted(i for fold in repeat for i in fold) == sorted(IDS)
        assert {len(fold) for fold in repeat} == {8, 9}
    assert folds[:7] != folds[7:]


@pytest.mark.parametrize(
    "scheme",
    [
        RandomSplit(0.25, repeats=1000, random_state=0),
        WithinFamily(FAMILIES, 0.25, repeats=1000, random_state=0),
    ],
)
def test_everyone_is_held_out_equally_often(scheme):
    held = np.array([IDS.isin(ids) for ids in held_out(scheme)])
    assert set(held.sum(axis=1)) == {15}
    assert held.mean(axis=0) == pytest.approx(0.25, abs=4.5 * np.sqrt(0.25 * 0.75 / 1000))


def test_within_family_shares_by_size_and_leaves_each_family_a_member():
    sizes = np.array([1, 2, 7, 20, 30])
    families = np.repeat(np.arange(5), sizes)
    for _, validation in WithinFamily(families, 0.6, repeats=50, random_state=0).split(families):
        counts = np.bincount(families[validation], minlength=5)
        assert counts.sum() == 36
        assert (counts < sizes).all()
        assert np.abs(counts - 0.6 * sizes).max() < 2


@pytest.mark.parametrize("make", [WithinFamily, AcrossFamilies])
@pytest.mark.parametrize(
    "eligible", [GENERATIONS[::-1] == 2, set(IDS[40:]), IDS[40:], np.arange(60) >= 40]
)
def test_only_the_eligible_are_held_out_or_need_a_family(make, eligible):
    scheme = make(FAMILIES[40:], 1 / 6, eligible=eligible, random_state=0)
    for training, validation in scheme.split(rows(IDS)):
        assert (len(training), len(validation)) == (50, 10)
        assert validation.min() >= 40


@pytest.mark.parametrize(("repeats", "count"), [(14, 14), (15, 15), (1000, 15)])
def test_across_families_holds_out_whole_families_and_no_split_twice(repeats, count):
    scheme = AcrossFamilies(FAMILIES, n_families=2, repeats=repeats, random_state=0)
    splits = held_out(scheme)
    assert len(splits) == len(set(map(frozenset, splits))) == count
    assert scheme.get_n_splits(rows(IDS)) == count
    assert all(list(FAMILIES[list(ids)].value_counts()) == [10, 10] for ids in splits)


@pytest.mark.parametrize(
    "labels",
    [
        [10, -1, 9.5],
        ["10", "-1", "9.5"],
        ["G10", "G1", "G2"],
        pd.to_datetime(["2021-01-01", "2020-02-01", "2020-11-01"]),
        pd.Categorical(["F2", "parent", "F1"], ["parent", "F1", "F2"], ordered=True),
    ],
)
def test_forward_trains_on_all_earlier_generations(labels):
    assert as_lists(Forward(labels).split(np.zeros((3, 1)))) == [([1], [2]), ([1, 2], [0])]


def test_positional_labels_follow_the_original_positions_of_a_subset():
    scheme = Forward([0, 0, 1, 1, 2, 2])
    assert as_lists(scheme.split(rows([5, 0, 4]))) == [([1], [0, 2])]
    assert as_lists(scheme.split(rows([0, 1, 2]))) == [([0, 1], [2])]


def test_a_column_of_a_shuffled_frame_goes_row_for_row_with_it():
    frame = pd.DataFrame({"generation": [1, 0, 0]}, index=[2, 0, 1])
    assert as_lists(Forward(frame["generation"]).split(frame)) == [([1, 2], [0])]


def test_labels_may_repeat_an_id():
    repeated = pd.concat([GENERATIONS[:5] * np.nan, GENERATIONS, GENERATIONS[::2]])
    assert held_out(Forward(repeated)) == held_out(Forward(GENERATIONS))


@pytest.mark.parametrize(
    ("scheme", "X", "message"),
    [
        (Forward(GENERATIONS), np.zeros((60, 1)), "neither X nor y has ids"),
        (Forward([0, 1, 2]), np.zeros((2, 1)), "3 values.*2 rows"),
        (Forward([0, 1, 2]), rows(pd.RangeIndex(2)), "3 values.*2 rows"),
        (Forward([0, 1, 2]), rows([1, 3]), "3 values.*2 rows"),
        (Forward(GENERATIONS[1:]), rows(IDS), 'no label for 1 of 60 individuals: "a0"'),
        (Forward(pd.concat([GENERATIONS, GENERATIONS[:1] + 1])), rows(IDS), '"a0" several'),
        (Forward(GENERATIONS), rows(IDS[:20]), "needs two generations"),
        (KFold(5), rows(IDS[:4]), "at least 5 individuals"),
        (RandomSplit(0.999), rows(IDS), "at most 59"),
        (WithinFamily(FAMILIES, eligible=IDS[40:]), rows(IDS), "30 of 60.*at most 18"),
        (WithinFamily(FAMILIES, eligible=["b1"]), rows(IDS), "none of the individuals"),
        (AcrossFamilies(FAMILIES, n_families=6), rows(IDS), "at most 5 of the 6"),
    ],
)
def test_an_impossible_split_is_explained(scheme, X, message):
    with pytest.raises(InputError, match=message):
        list(scheme.split(X))


@pytest.mark.parametrize(
    "make", [lambda: KFold(1), lambda: KFold(repeats=2.5), lambda: RandomSplit(50)]
)
def test_options_out_of_range_are_refused_at_once(make):
    with pytest.raises(InputError, match="must"):
        make()
