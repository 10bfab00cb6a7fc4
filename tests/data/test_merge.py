import numpy as np
from numpy.testing import assert_array_equal

import gebvkit as gk
from gebvkit.data import merge
from reference.data import calls, named, scrambled


def test_many_overlapping_batches_give_the_calls_that_any_of_them_has(monkeypatch):
    monkeypatch.setattr(merge, "_PANEL_ENTRIES", 500)
    X, rng = calls(60, 50, missing=0.1), np.random.default_rng(0)
    whole, expected, batches = named(X), np.full(X.shape, np.nan), []
    for seed in range(30):
        rows, columns = rng.permutation(60)[:12], rng.permutation(50)[:25]
        expected[np.ix_(rows, columns)] = X[np.ix_(rows, columns)]
        batches.append(scrambled(whole[rows, columns], seed))
    merged = gk.merge(batches)[whole.samples, whole.markers.index]
    turned = merged.markers["counted_allele"] != "A"
    assert_array_equal(np.where(turned, 2 - merged.to_numpy(), merged.to_numpy()), expected)


def test_a_third_batch_does_not_settle_a_disagreement():
    merged = gk.merge([named(np.array([[dose, 1.0]])) for dose in (0, 1, 2)])
    assert_array_equal(merged.to_numpy(), [[np.nan, 1]])


def test_each_call_is_packed_once_whatever_the_number_of_batches(monkeypatch):
    whole, packed, pack = named(calls(200, 30)), [], merge._core.Calls.from_array
    monkeypatch.setattr(
        merge._core.Calls, "from_array", lambda values: packed.append(values.size) or pack(values)
    )
    gk.merge([whole[first : first + 5] for first in range(0, 200, 5)])
    assert sum(packed) == 200 * 30
