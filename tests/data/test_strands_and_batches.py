import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import gebvkit as gk
from gebvkit.data.duplicates import duplicate_pairs
from reference.data import calls, named, population, scrambled, trait
from reference.formats import UNNAMED, raw
from reference.models import quick_models

ALLELES = ["counted_allele", "other_allele"]


def flipped(genotypes, which):
    markers = genotypes.markers
    markers.loc[which, ALLELES] = markers.loc[which, ALLELES].map(
        dict(zip("ACGT", "TGCA", strict=True)).get
    )
    return gk.Genotypes.from_array(genotypes.to_numpy(), genotypes.samples, markers)


@pytest.fixture(scope="module")
def with_ambiguous():
    genotypes, table = population()
    markers = genotypes.markers
    markers.iloc[:10, 3] = "T"
    genotypes = gk.Genotypes.from_array(genotypes.to_numpy(), genotypes.samples, markers)
    return genotypes, gk.RRBLUP().fit(genotypes, table["gain"])


def test_a_file_wholly_on_the_other_strand_gives_the_same_values(with_ambiguous, caplog):
    genotypes, model = with_ambiguous
    caplog.set_level("INFO", "gebvkit")
    values = model.breeding_values(scrambled(flipped(genotypes, slice(None))))
    assert_allclose(values.loc[genotypes.samples], model.breeding_values(genotypes), atol=1e-10)
    assert "10 A/T and C/G markers" in caplog.text


def test_on_mixed_strands_the_ambiguous_markers_are_left_out(with_ambiguous):
    genotypes, model = with_ambiguous
    X = genotypes.to_numpy()
    X[:, :10] = np.nan
    with pytest.warns(gk.GebvkitWarning, match="10 of them .* strand"):
        assert_allclose(
            model.predict(flipped(genotypes, np.arange(200) % 2 == 0)), model.predict(X)
        )


@pytest.mark.parametrize(("reversed_share", "n"), [(1, 1), (1, 40), (0.5, 40), (0.15, 40)])
def test_frequencies_expose_a_reversed_coding(tmp_path, reversed_share, n):
    X = calls(200, 400)
    model = gk.RRBLUP().fit(named(X)[np.arange(40, 200)], trait(X)[40:])
    same = gk.read_genotypes(UNNAMED["doses"](named(X[:n]), tmp_path / "same"))
    assert_allclose(model.predict(same), model.predict(X[:n]))
    turned = np.where(np.arange(400) < 400 * reversed_share, 2 - X[:n], X[:n])
    wrong = gk.read_genotypes(UNNAMED["doses"](named(turned), tmp_path / "turned"))
    with pytest.raises(gk.InputError, match="trust_coding"):
        model.breeding_values(wrong)
    assert len(model.breeding_values(wrong, trust_coding=True)) == n


@pytest.mark.parametrize("model", quick_models(), ids=lambda model: type(model).__name__)
def test_tetraploid_dosages_work_with_every_model_and_either_allele(model):
    X = (calls(80, 30, missing=0.05) + calls(80, 30, seed=1)).clip(0.25, 4)
    genotypes = named(np.zeros_like(X))
    markers, y = genotypes.markers, trait(X, heritability=0.9)
    model.fit(gk.Genotypes.from_array(X, genotypes.samples, markers, ploidy=4), y)
    markers[ALLELES] = markers[ALLELES[::-1]].to_numpy()
    predicted = model.predict(gk.Genotypes.from_array(4 - X, genotypes.samples, markers, ploidy=4))
    assert_allclose(predicted, model.predict(X))
    assert np.corrcoef(predicted, y)[0, 1] > 0.8


@pytest.mark.parametrize("model", [gk.RRBLUP(), gk.KernelBLUP("gaussian")], ids=str)
def test_quality_control_in_a_fold_uses_its_training_rows_alone(model):
    genotypes, table = population(missing=0.1)
    quality, (training, validation) = gk.QualityControl(0.2, 0.88), np.split(np.arange(120), [70])
    X = genotypes.to_numpy()[training]
    passing = (np.abs(np.nanmean(X, axis=0) - 1) <= 0.6 + 1e-9) & (np.isnan(X).mean(axis=0) <= 0.12)
    model.fit(genotypes[training, passing], table["gain"])
    expected = model.mean_ + model.breeding_values(genotypes[validation])["gebv"]
    result = gk.cross_validate(
        model, genotypes, table["gain"], cv=[(training, validation)], quality=quality
    )
    assert_allclose(result.predictions["predicted"], expected, atol=1e-6)


def test_individuals_with_few_calls_can_be_left_out_and_duplicates_are_found():
    X = calls(50, 300, missing=0.02)
    X[3, :200], X[40, 20:] = np.nan, X[7, 20:]
    X[40, :20] = np.nan
    genotypes = named(X)
    y = pd.Series(trait(X), genotypes.samples)
    assert (
        gk.RRBLUP()
        .fit(genotypes, y, quality=gk.QualityControl(min_sample_call_rate=0.8))
        .n_records_
        == 49
    )
    assert duplicate_pairs(genotypes, np.arange(50)).tolist() == [[7, 40]]


def test_batches_merge_by_id_and_allele_and_a_disagreement_is_missing():
    X = calls(30, 20)
    changed = X.copy()
    changed[15, 10] = (X[15, 10] + 1) % 3
    first, second = named(X)[:20, :15], scrambled(named(changed)[12:, 5:15])
    merged = gk.merge([first, second, named(X)[:, 15:]])
    X[20:, :5] = X[15, 10] = np.nan
    assert_array_equal(merged[named(X).samples].to_numpy(), X)
    assert merged.calls.packed


def test_merging_or_naming_one_allele_does_not_hide_a_reversed_coding(tmp_path):
    genotypes, table = population()

    def merged(source, name):
        halves = source[:60], source[60:]
        return gk.merge(
            [gk.read_genotypes(UNNAMED["doses"](half, tmp_path / name)) for half in halves]
        )

    model = gk.RRBLUP().fit(merged(genotypes, "a"), table["gain"])
    with pytest.raises(gk.InputError, match="trust_coding"):
        model.predict(merged(named(2 - genotypes.to_numpy()), "b"))
    model.fit(gk.read_genotypes(raw(genotypes, tmp_path / "c")), table["gain"])
    with pytest.raises(gk.InputError, match="trust_coding"):
        model.predict(gk.read_genotypes(raw(flipped(genotypes, slice(None)), tmp_path / "d")))


def test_markers_without_calls_count_as_absent():
    genotypes, table = population()
    model, X = gk.RRBLUP().fit(genotypes, table["gain"]), genotypes.to_numpy()
    X[5, 20:] = np.nan
    with pytest.warns(gk.GebvkitWarning, match='under half .* "cow0005"'):
        model.predict(named(X))
    X[:, 20:] = np.nan
    with pytest.raises(gk.InputError, match="min_coverage"):
        model.predict(named(X))
