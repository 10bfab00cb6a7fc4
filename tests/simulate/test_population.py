import numpy as np
import pandas as pd
import pytest

from gebvkit.errors import InputError
from gebvkit.simulate import usai_population

SMALL = {
    "markers_per_chromosome": 20,
    "n_sires": 3,
    "n_dams": 9,
    "generation_size": 40,
    "candidates_per_generation": 15,
}


@pytest.fixture(scope="module")
def population():
    return usai_population(random_state=0)


def trios(population):
    """The allele counts of offspring, sires and dams."""
    counts = population.genotypes.to_numpy().astype(np.int8)
    offspring = population.records.dropna(subset="sire")
    ids = offspring.index, offspring["sire"], offspring["dam"]
    return [counts[population.records.index.get_indexer(side)] for side in ids]


def test_the_default_design_is_the_papers(population):
    records = population.records
    assert population.reference.shape == (4665, 6000)
    assert population.candidates.shape == (1200, 6000)
    assert list(records.index) == list(population.genotypes.samples)
    assert list(records.groupby("generation").size()) == [165] + [1500] * 3 + [400] * 3
    last = records[records["generation"] == 4]
    assert list(last["sire"].value_counts()) == [100] * 15
    assert list(last.groupby("dam")["sire"].nunique()) == [1] * 150
    assert set(records["sire"].dropna()).isdisjoint(records["dam"].dropna())


def test_qtl_are_not_markers(population):
    assert len(population.qtl) == 48
    assert population.qtl.merge(population.genotypes.markers, on=["chromosome", "position"]).empty


def test_offspring_have_one_allele_from_each_parent(population):
    child, sire, dam = trios(population)
    assert (child >= sire // 2 + dam // 2).all()
    assert (child <= (sire + 1) // 2 + (dam + 1) // 2).all()


@pytest.mark.parametrize(("step", "morgans"), [(1, 0.02), (10, 0.2), (40, 0.8), (50, np.inf)])
def test_recombination_follows_haldane(step, morgans):
    n = 20_000
    family = usai_population(
        n_chromosomes=2,
        markers_per_chromosome=50,
        historical_generations=0,
        n_sires=1,
        n_dams=1,
        generation_size=n,
        reference_generations=2,
        candidate_generations=0,
        random_state=0,
    )
    child, sire, dam = trios(family)
    # With one parent heterozygous at both loci and the other at both homozygous, gametes show.
    pairs = [
        (i, i + step)
        for i in range(100 - step)
        if np.isinf(morgans) or i // 50 == (i + step) // 50
        if {tuple(parent[0, [i, i + step]] == 1) for parent in (sire, dam)} == {(1, 1), (0, 0)}
    ]
    assert pairs
    gametes = child - sire // 2 - dam // 2
    expected = (1 - np.exp(-2 * morgans)) / 2
    for left, right in pairs:
        differ = np.mean(gametes[:, left] != gametes[:, right])
        error = np.sqrt(expected * (1 - expected) / n)
        assert min(differ, 1 - differ) == pytest.approx(expected, abs=4 * error)


def test_the_realised_heritability_is_the_one_asked_for(population):
    reference = population.records.dropna(subset="phenotype")
    assert reference["true_value"].mean() == pytest.approx(0, abs=1e-12)
    assert reference["true_value"].var(ddof=0) == pytest.approx(0.3)
    explained = reference["true_value"].corr(reference["phenotype"]) ** 2
    assert explained == pytest.approx(0.3, abs=0.035)  # 3 standard errors


def test_true_values_are_inherited_additively(population):
    records = population.records.dropna(subset="sire")
    values = population.records["true_value"]
    midparent = (values[records["sire"]].to_numpy() + values[records["dam"]].to_numpy()) / 2
    assert np.polyfit(midparent, records["true_value"], 1)[0] == pytest.approx(1, abs=0.05)


def test_drift_loses_heterozygosity_at_the_rate_of_its_population_size(population):
    founders = population.genotypes[np.arange(165)].to_numpy()
    assert np.mean(founders == 1) == pytest.approx(0.5 * (1 - 1 / 200) ** 50, abs=0.015)


@pytest.mark.parametrize("step", [1, 10, 50, 200])
def test_linkage_disequilibrium_decays_as_drift_and_recombination_predict(population, step):
    founders = population.genotypes[np.arange(165)].to_numpy().astype(float).reshape(165, 6, 1000)
    centred = founders - founders.mean(axis=0)
    left, right = centred[..., :-step], centred[..., step:]
    covariance = (left * right).mean(axis=0)
    observed = (covariance**2).sum() / (left.var(axis=0) * right.var(axis=0)).sum()
    # Sved's (1971) recursion, and the part that sampling 165 individuals adds. It is approximate.
    recombination, expected = (1 - np.exp(-2 * step / 1000)) / 2, 0
    for _ in range(51):
        expected = (1 / 200 + (1 - 1 / 200) * expected) * (1 - recombination) ** 2
    assert observed == pytest.approx(expected + 1 / 165, rel=0.3)


def test_a_seed_fixes_the_population():
    first, again, other = (usai_population(**SMALL, random_state=seed) for seed in (1, 1, 2))
    pd.testing.assert_frame_equal(first.records, again.records)
    assert np.array_equal(first.genotypes.to_numpy(), again.genotypes.to_numpy())
    assert not np.array_equal(first.genotypes.to_numpy(), other.genotypes.to_numpy())


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"generation_size": 11}, "cannot each supply 3 sires and 9 dams"),
        ({"heritability": 30}, "heritability must.*30"),
        ({"n_qtl": 3}, "n_qtl .* at least 4"),
        ({"historical_size": 2, "historical_generations": 200}, "0 QTL segregating"),
    ],
)
def test_an_impossible_design_is_explained(options, message):
    with pytest.raises(InputError, match=message):
        usai_population(**SMALL | options, random_state=0)
