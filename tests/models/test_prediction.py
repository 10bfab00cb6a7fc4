import json
import zipfile

import numpy as np
import pytest
from numpy.testing import assert_allclose

import gebvkit as gk
from reference.data import population


@pytest.fixture(scope="module")
def fitted():
    genotypes, table = population()
    return genotypes, gk.RRBLUP().fit(genotypes, table["gain"], fixed=table[["sex"]])


def with_alleles(genotypes, column, counted, other, values=None):
    X, markers = genotypes.to_numpy(), genotypes.markers
    markers.iloc[column, 2:] = [counted, other]
    if values is not None:
        X[:, column] = values
    return gk.Genotypes.from_array(X, genotypes.samples, markers)


def test_absent_markers_take_the_training_mean_and_are_counted(fitted):
    genotypes, model = fitted
    X = genotypes.to_numpy()
    X[:, :7] = np.nan
    with pytest.warns(gk.GebvkitWarning, match="7 of the 200 markers"):
        assert_allclose(model.predict(genotypes[:, 7:]), model.predict(X))


def test_too_little_of_the_model_is_refused(fitted):
    genotypes, model = fitted
    with pytest.raises(gk.InputError, match="min_coverage"):
        model.breeding_values(genotypes[:, :60])
    with pytest.warns(gk.GebvkitWarning, match="140 of the 200"):
        model.breeding_values(genotypes[:, :60], min_coverage=0.05)
    renamed = gk.Genotypes.from_array(genotypes.to_numpy(), markers=[f"x{j}" for j in range(200)])
    with pytest.raises(gk.InputError, match="name them alike"):
        model.breeding_values(renamed, min_coverage=0)


def test_a_marker_with_other_alleles_is_not_used(fitted):
    genotypes, model = fitted
    with pytest.warns(gk.GebvkitWarning, match="1 of them because their alleles differ"):
        model.predict(with_alleles(genotypes, 0, "A", "C"))


@pytest.mark.parametrize(("counted", "other", "copies_of_a"), [(None, "G", 0), (None, "a", 2)])
def test_a_monomorphic_marker_is_matched_by_its_one_allele(fitted, counted, other, copies_of_a):
    genotypes, model = fitted
    expected = model.predict(with_alleles(genotypes, 0, "A", "G", copies_of_a))
    assert_allclose(model.predict(with_alleles(genotypes, 0, counted, other, 0)), expected)


def test_an_unseen_level_of_a_fixed_factor_is_named(fitted):
    genotypes, model = fitted
    with pytest.raises(gk.InputError, match='"steer" in "sex"'):
        model.predict(genotypes[:2], fixed={"sex": ["M", "steer"]})


def test_a_damaged_or_newer_file_is_refused(fitted, tmp_path):
    path = tmp_path / "m.gebv"
    fitted[1].save(path)
    whole = path.read_bytes()
    for damaged in whole[:-30], whole[:400] + b"?" + whole[401:], b"id,gebv\n":
        path.write_bytes(damaged)
        with pytest.raises(gk.InputError, match="damaged"):
            gk.load(path)
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("gebvkit.json", json.dumps({"format": 99}))
    with pytest.raises(gk.InputError, match="Upgrade"):
        gk.load(path)
