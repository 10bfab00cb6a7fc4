import pytest

from gebvkit.cli.methods import typed


@pytest.mark.parametrize(
    ("text", "value"),
    [(".9", 0.9), ("1e+3", 1000.0), ("5", 5), (".1+1", [0.1, 1]), ("None", None), ("a", "a")],
)
def test_values_are_read_as_people_write_them(text, value):
    assert typed(text) == value
    assert type(typed(text)) is type(value)


@pytest.mark.parametrize(
    ("method", "cause"),
    [
        ("rrblup:variance_ratios=5", "variance_ratios.markers=500"),
        ("lasso:random_state=-1", "random_state must"),
        ("bayesb:pi.a=1", "pi must"),
        ("bayesb:checkpoint.a=b", "checkpoint must"),
        ("lasso:cv=2+3", "number of folds"),
        ("lasso:standardize=maybe", "true or false"),
        ("kernel:kernels=3 --training-data", "additive+dominance"),
    ],
)
def test_a_value_of_the_wrong_kind_is_named(run, method, cause):
    command = f"fit herd.bed records.csv --trait gain -o m --method {method}"
    assert cause in run(command, status=1).err
