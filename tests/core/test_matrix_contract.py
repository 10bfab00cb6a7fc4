"""What every storage form must do, held to NumPy, on each instruction set."""

import os
import pickle
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse

from gebvkit import _core
from gebvkit.runtime import job
from reference.data import calls
from reference.linear import centred

FORMS = {"packed": 0.0, "float32": 0.25, "float64": 0.1}  # what is added to keep it from packing


@st.composite
def matrices(draw):
    n = draw(st.sampled_from([1, 2, 15, 31, 32, 33, 127, 128, 129, 300, 2100]))
    p = draw(st.sampled_from([1, 3, 16, 17, 130, 600] if n < 2000 else [5]))
    seed, missing = draw(st.integers(0, 99)), draw(st.sampled_from([0, 0.03, 0.4]))
    X = calls(n, p, seed, missing)
    if p > 2:
        X[:, 1], X[:, 2] = 2, np.nan if missing else 0
    rng = np.random.default_rng(seed)
    weights = rng.uniform(0.2, 3, n) * (rng.random(n) > 0.1) if draw(st.booleans()) else np.ones(n)
    return X, weights, rng


@pytest.mark.parametrize("form", FORMS)
@given(matrices(), st.sampled_from("CF"))
def test_values_survive_storage_selection_and_pickling(form, case, order):
    X, _, rng = case
    X = np.asarray(X + FORMS[form], order=order)
    stored = _core.Calls.from_array(X)
    assert stored.packed == (form == "packed" or np.isnan(X).all())
    assert_array_equal(stored.decode(), X)
    assert_array_equal(_core.Calls.from_array(X[::-1, ::2]).decode(), X[::-1, ::2])
    rows, columns = (rng.integers(size, size=size + 3) for size in X.shape)
    chosen = pickle.loads(pickle.dumps(stored.select_columns(columns))).select_rows(rows)
    assert_array_equal(chosen.decode(), X[np.ix_(rows, columns)])
    plain = calls(len(X), 2)
    joined = _core.Calls.join_columns([_core.Calls.from_array(plain), stored])
    assert_array_equal(joined.decode(), np.column_stack([plain, X]))


@pytest.mark.parametrize("form", FORMS)
@given(matrices())
def test_products_equal_those_of_the_centred_imputed_matrix(form, case):
    X, weights, rng = case
    X = X + FORMS[form]
    (n, p), Z = X.shape, centred(X, weights)
    stored = _core.Calls.from_array(X)
    vector, effects, j = rng.normal(size=n), rng.normal(size=p), int(rng.integers(p))
    exact, rounded = {"atol": 1e-9}, {"atol": 1e-5 * np.sqrt(n)}
    gram = Z.T @ (Z * weights[:, None])
    columns = sparse.csc_array(np.column_stack([vector, np.arange(n) == 0]))
    with job(2):
        matrix = _core.MarkerMatrix(stored, weights)
        means, squared_norms, observed = stored.moments(weights)
        assert_allclose(squared_norms, np.diag(gram), **exact)
        assert p <= 2 or squared_norms[1] == squared_norms[2] == 0
        assert_allclose(observed, weights @ ~np.isnan(X), **exact)
        assert_allclose(stored.times(means, effects[:, None])[:, 0], Z @ effects, **exact)
        many = rng.normal(size=(p, 9))
        assert_allclose(stored.times(means, many), Z @ many, **exact)
        assert_allclose(matrix.dot64(j, vector), vector @ Z[:, j], **exact)
        assert_allclose(matrix.dot32(j, vector), vector @ Z[:, j], **rounded)
        for added, tolerance in (matrix.add_weighted64, exact), (matrix.add_weighted32, rounded):
            total = added(j, 0.7, vector)
            assert_allclose(total[:n], vector + 0.7 * weights * Z[:, j], **tolerance)
            assert not total[n:].any()
        assert_allclose(matrix.products_with(columns), columns.T @ Z, **exact)
        assert_allclose(matrix.cross_products(j, np.arange(p)[::-1]), gram[j, ::-1], **exact)
        assert_allclose(matrix.column_gram(), gram, **exact)
        vectors = np.random.default_rng(0).normal(size=(n, 12))
        expected = Z @ (Z.T @ vectors)
        assert_allclose(
            matrix.row_gram_times(vectors), expected, atol=1e-5 * abs(expected).max() + 1e-12
        )
        if n < 2000:
            assert_allclose(matrix.row_gram(), Z @ Z.T, **exact)


def test_integer_sums_do_not_overflow_on_the_largest_terms():
    X = np.zeros((70_000, 4))
    X[1:, 1:] = 2
    X[0, 0], X[5, 3] = 2, np.nan
    matrix = _core.MarkerMatrix(_core.Calls.from_array(X), np.ones(len(X)))
    Z = centred(X)
    assert_allclose(matrix.cross_products(0, [1]), Z[:, 0] @ Z[:, 1], atol=1e-8)
    assert_allclose(matrix.cross_products(2, [3]), Z[:, 2] @ Z[:, 3], atol=1e-8)


@pytest.mark.skipif("GEBVKIT_ISA" in os.environ, reason="one instruction set is being tested")
@pytest.mark.parametrize("name", _core.instruction_sets[:-1])
def test_the_other_instruction_sets_keep_the_same_contract(name):
    command = [sys.executable, "-m", "pytest", "-q", "-rs", "-p", "no:cacheprovider", __file__]
    environment = os.environ | {"GEBVKIT_ISA": name, "PYTEST_ADDOPTS": ""}
    run = subprocess.run(command, env=environment, capture_output=True, text=True)
    assert run.returncode == 0, run.stdout
    assert "one instruction set is being tested" in run.stdout
