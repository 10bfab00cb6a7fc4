import numpy as np
import pytest
from numpy.testing import assert_allclose

import gebvkit as gk
from gebvkit import evaluation, simulate
from reference.data import calls, named, trait


def test_independent_markers_are_packed_inbred_and_uncorrelated():
    genotypes = simulate.independent_markers(2000, 2500, random_state=0)
    X = genotypes.to_numpy()
    assert genotypes.calls.packed
    assert set(np.unique(X)) == {0, 2}
    assert X.mean() == pytest.approx(0.6, abs=0.002)
    assert evaluation.neighbour_r2(genotypes).mean() == pytest.approx(1 / 2000, rel=0.15)


def test_carried_over_ld_keeps_the_frequencies_and_the_pattern_of_correlations():
    real = named(calls(60, 100, linkage=0.85, missing=0.02))
    drawn = simulate.LinkageModel(real).draw(1000, random_state=0)
    frequency = np.nanmean(real.to_numpy(), axis=0) / 2
    assert_allclose(
        drawn.to_numpy().mean(axis=0) / 2, np.minimum(frequency, 1 - frequency), atol=2e-3
    )
    assert evaluation.neighbour_r2(drawn).corr(evaluation.neighbour_r2(real)) > 0.7
    assert evaluation.neighbour_r2(drawn).mean() > 0.25


def test_a_trait_has_its_heritability_and_its_signs():
    genotypes = named(calls(4000, 60))
    X = genotypes.to_numpy()
    simulated = simulate.trait(genotypes, 20, 0.4, effects="equal", signs="minor", random_state=0)
    effects, records = simulated.effects.to_numpy(), simulated.records
    assert_allclose(effects[effects != 0], np.where(X.mean(axis=0) > 1, -1, 1)[effects != 0])
    assert np.count_nonzero(effects) == 20
    assert_allclose(records["true_value"], (X - X.mean(axis=0)) @ effects, atol=1e-10)
    assert records.corr().iloc[0, 1] ** 2 == pytest.approx(0.4, abs=0.03)
    with pytest.raises(gk.InputError, match="only 60"):
        simulate.trait(genotypes, 61, 0.4)


def test_measures_of_recovery():
    true, estimated = np.array([3, -4, 0, 0, 0.0]), np.array([0, -4, 0, 4, 0.0])
    assert evaluation.normalised_error(estimated, true) == 1
    assert evaluation.sensitivity(estimated, true) == 0.5
    assert evaluation.sensitivity(estimated, true, largest=1) == 1
    assert evaluation.false_positives(estimated, true) == 1


def test_measures_of_linkage_equal_those_of_the_correlation_matrix():
    X = calls(50, 2100, linkage=0.8)
    r2, genotypes = np.corrcoef(X.T) ** 2, named(X)
    assert_allclose(evaluation.neighbour_r2(genotypes)[:-1], np.diag(r2, 1), atol=1e-12)
    pairs = r2[np.triu_indices(2100, 1)]
    assert_allclose(
        evaluation.network_density(genotypes, [0.301, 0.601]),
        [np.mean(pairs > t) for t in (0.301, 0.601)],
    )


def test_more_markers_predict_better():
    X = calls(300, 100)
    table = evaluation.ability_by_density(
        gk.RRBLUP(), named(X), trait(X, n_qtl=60), [5, 30, 500], subsets=3, random_state=0
    )
    assert list(table.index) == [5, 30, 100]
    assert table["predictive_ability"].is_monotonic_increasing
