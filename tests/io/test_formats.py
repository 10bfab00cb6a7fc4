"""What holds for every genotype format."""

import gzip
import lzma

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

import gebvkit as gk
from gebvkit.io import body
from reference.data import calls, named, scrambled, trait
from reference.formats import FORMATS, NAMING_ALLELES, UNNAMED


def herd(n=30, p=24, seed=0):
    genotypes = named(calls(n, p, seed, missing=0.05))
    markers, rng = genotypes.markers, np.random.default_rng(seed)
    markers[["counted_allele", "other_allele"]] = [
        rng.choice(list("ACGT"), 2, replace=False) for _ in range(p)
    ]
    return gk.Genotypes.from_array(genotypes.to_numpy(), genotypes.samples, markers)


def copies_of(read, written):
    """Of the allele that `written` counts."""
    ours, theirs = written.markers["counted_allele"].to_numpy(), read.markers.fillna("")
    turned = (theirs["other_allele"] == ours) | (
        theirs["counted_allele"] == written.markers["other_allele"].to_numpy()
    )
    turned |= (theirs["counted_allele"] == "") & (theirs["other_allele"] == ours)
    return np.where(turned, 2 - read.to_numpy(), read.to_numpy())


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    genotypes, folder = herd(60, 40), tmp_path_factory.mktemp("formats")
    return genotypes, {
        name: writer(genotypes if name in UNNAMED else scrambled(genotypes, k), folder / name)
        for k, (name, writer) in enumerate(FORMATS.items())
    }


@pytest.mark.parametrize("trained_on", FORMATS)
def test_any_format_trains_the_same_model_and_any_that_names_its_alleles_takes_it(
    files, trained_on
):
    genotypes, paths = files
    y = pd.Series(trait(genotypes.to_numpy()), genotypes.samples)
    expected = gk.RRBLUP(0.5).fit(genotypes, y).breeding_values(genotypes)
    model = gk.RRBLUP(0.5).fit(gk.read_genotypes(paths[trained_on]), y)
    for name in UNNAMED if trained_on in UNNAMED else NAMING_ALLELES:
        values = model.breeding_values(gk.read_genotypes(paths[name]))
        assert_allclose(values.loc[genotypes.samples], expected, atol=1e-9, err_msg=name)


@pytest.mark.parametrize("name", FORMATS)
@settings(max_examples=8)
@given(
    st.integers(5, 140),
    st.integers(5, 40),
    st.integers(0, 99),
    st.sampled_from([None, gzip, lzma]),
    st.sampled_from([200, 10**6]),
)
def test_what_is_written_is_read_back_compressed_or_not_in_chunks_of_any_size(
    tmp_path_factory, name, n, p, seed, compression, chunk
):
    written = herd(n, p, seed)
    path = FORMATS[name](written, tmp_path_factory.mktemp("round") / "herd")
    if compression and name != "bcf":
        plain, path = path, path.with_name(path.name + {gzip: ".gz", lzma: ".xz"}[compression])
        path.write_bytes(compression.compress(plain.read_bytes()))
        plain.unlink()
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(body, "_CHUNK_CHARACTERS", chunk)
        read = gk.read_genotypes(path)
    assert read.calls.packed
    assert read.samples.equals(written.samples)
    assert name == "blupf90" or read.markers.index.equals(written.markers.index)
    assert_array_equal(copies_of(read, written), written.to_numpy())


@pytest.mark.parametrize("name", FORMATS)
def test_a_cut_file_is_refused_or_is_a_shorter_file_of_whole_lines(tmp_path, name):
    path = FORMATS[name](herd(12, 10), tmp_path / "herd")
    whole, expected = path.read_bytes(), gk.read_genotypes(path)
    declares_its_size = name in ("bed", "pgen", "bcf", "long-report", "matrix-report")
    for end in {
        *np.random.default_rng(0).integers(len(whole), size=40),
        *range(len(whole) - 6, len(whole)),
    }:
        path.write_bytes(whole[:end])
        try:
            read = gk.read_genotypes(path)
        except gk.InputError as error:
            assert "herd" in str(error)  # noqa: PT017
            continue
        if name == "blupf90" and len(read) == 1:  # nothing says how long its only line should be
            continue
        assert read.shape == expected.shape or (
            not declares_its_size and b"\n" in whole[end - 1 : end + 1]
        ), whole[:end]
        assert_array_equal(
            np.isnan(read.to_numpy()), np.isnan(expected.to_numpy()[: len(read), : read.shape[1]])
        )


@pytest.mark.parametrize("name", FORMATS)
def test_a_corrupted_file_is_read_or_refused_and_nothing_else(tmp_path, name):
    path, rng = FORMATS[name](herd(12, 10), tmp_path / "herd"), np.random.default_rng(0)
    members, refused = {member: member.read_bytes() for member in tmp_path.iterdir()}, 0
    for _ in range(60):
        member = list(members)[rng.integers(len(members))]
        damaged, at = bytearray(members[member]), rng.integers(len(members[member]))
        damaged[at : at + rng.integers(4)] = rng.choice(
            [rng.bytes(2), b"\n", b"\t", b",", b'"', b"7", b"x"]
        )
        member.write_bytes(damaged)
        try:
            gk.read_genotypes(path).to_numpy()
        except gk.InputError:
            refused += 1
        member.write_bytes(members[member])
    assert refused >= 10


def test_a_cut_compressed_file_is_refused(tmp_path):
    for name in "vcf", "hapmap", "blupf90":
        path = FORMATS[name](herd(300, 200), tmp_path / name)
        path.write_bytes(gzip.compress(path.read_bytes())[:-20])
        with pytest.raises(gk.InputError, match="complete"):
            gk.read_genotypes(path)


def test_the_public_examples_have_the_expected_counts(shared):
    expected = pd.read_csv(shared / "formats" / "EXPECTED.tsv", sep="\t", index_col=0)
    for name, row in expected[~expected.index.str.startswith("vcf/")].iterrows():
        X = gk.read_genotypes(shared / "formats" / name).to_numpy()
        assert [*X.shape, np.isnan(X).sum(), np.nansum(X)] == list(row.iloc[:4]), name
    with pytest.raises(gk.InputError, match="no samples"):
        gk.read_genotypes(shared / "formats" / "vcf" / "bio2zarr_sample_no_genotypes.vcf.gz")


def test_files_that_plink_and_others_wrote_of_one_data_set_agree(shared):
    formats = shared / "formats"
    bed = gk.read_genotypes(formats / "plink1" / "mvp.bed")
    others = [
        *formats.glob("derived/*raw"),
        *formats.glob("derived/*.pgen"),
        formats / "vcf/mvp.vcf",
        formats / "hapmap/mvp.hmp.txt",
    ]
    for path in others:
        read = gk.read_genotypes(path)
        assert read.samples.equals(bed.samples)
        assert_array_equal(copies_of(read, bed), bed.to_numpy(), err_msg=path.name)
