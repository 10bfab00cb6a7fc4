import numpy as np
import pandas as pd
import pytest
from bed_reader import open_bed
from numpy.testing import assert_array_equal

import gebvkit as gk
from reference import formats
from reference.data import calls, named, write_plink


@pytest.fixture
def bed(tmp_path):
    return write_plink(named(calls(11, 6, missing=0.1)), tmp_path / "herd.v2.bed")


def edit(path, change):
    path.write_text("\n".join(change(path.read_text().splitlines())) + "\n")


@pytest.mark.parametrize("n", [1, 4, 5, 130])
def test_what_another_program_wrote_is_read_back(tmp_path, n):
    written = named(calls(n, 9, missing=0.2))
    write_plink(written, tmp_path / "a.b.bed")
    for name in "a.b.bed", "a.b":
        read = gk.read_genotypes(tmp_path / name)
        assert_array_equal(read.to_numpy(), written.to_numpy())
        assert read.samples.equals(written.samples)
        pd.testing.assert_frame_equal(read.markers, written.markers)


def test_public_examples_are_read_as_bed_reader_reads_them(shared):
    paths = sorted((shared / "formats" / "plink1").glob("*.bed"))
    assert paths
    for path in paths:
        assert_array_equal(gk.read_genotypes(path).to_numpy(), open_bed(path).read())


def test_a_cut_or_foreign_file_is_refused(bed):
    whole = bed.read_bytes()
    for content, cause in (whole[:-1], "shorter"), (whole + b"\0", "longer"):
        bed.write_bytes(content)
        with pytest.raises(gk.InputError, match=cause):
            gk.read_genotypes(bed)


def test_a_lost_line_of_the_fam_is_noticed_although_the_size_fits(bed):
    edit(bed.with_suffix(".fam"), lambda lines: lines[1:])
    with pytest.raises(gk.InputError, match="line may have been lost"):
        gk.read_genotypes(bed)


def test_a_short_line_is_named(bed):
    edit(bed.with_suffix(".bim"), lambda lines: [*lines[:3], "1 snp3 0 4000 A", *lines[4:]])
    with pytest.raises(gk.InputError, match="line 4 has 5 fields"):
        gk.read_genotypes(bed)


def test_ids_that_recur_across_families_take_the_family_name(bed):
    edit(bed.with_suffix(".fam"), lambda _: [f"F{i // 6} 00{i % 6} 0 0 0 -9" for i in range(11)])
    assert list(gk.read_genotypes(bed).samples[[0, 6]]) == ["F0_000", "F1_000"]


def test_markers_without_an_id_of_their_own_are_named_by_place(bed):
    ids = [".", "twin", "twin", "NA", "x", "y"]
    edit(
        bed.with_suffix(".bim"), lambda _: [f"1A {i} 0 {k + 1}e+05 T C" for k, i in enumerate(ids)]
    )
    names = gk.read_genotypes(bed).markers.index
    assert list(names[:4]) == [*(f"1A:{k}00000:C:T" for k in np.arange(1, 4)), "NA"]


@pytest.mark.parametrize(("part_bytes", "parts"), [(10**6, 1), (200, 2), (30, 9), (1, 33)])
def test_a_large_file_streams_as_consecutive_individuals(tmp_path, part_bytes, parts):
    written = named(calls(131, 9, missing=0.2))
    streamed = list(
        gk.stream_genotypes(write_plink(written, tmp_path / "a.bed"), part_bytes=part_bytes)
    )
    assert len(streamed) == parts
    assert_array_equal(np.vstack([part.to_numpy() for part in streamed]), written.to_numpy())
    assert [id_ for part in streamed for id_ in part.samples] == list(written.samples)


def test_streaming_refuses_a_cut_file_before_its_first_part(bed):
    bed.write_bytes(bed.read_bytes()[:-1])
    with pytest.raises(gk.InputError, match="may have been cut"):
        next(gk.stream_genotypes(bed, part_bytes=4))


def test_plinks_variants_of_the_bim_and_fam_are_read(bed):
    whole = gk.read_genotypes(bed).to_numpy()
    edit(bed.with_suffix(".fam"), lambda lines: [f"{line} 1.5 NA" for line in lines])
    edit(bed.with_suffix(".bim"), lambda _: [f"1 m{k} {k - 1} A G" for k in range(6)])
    assert_array_equal(gk.read_genotypes(bed).to_numpy(), whole[:, 1:])


def test_a_pgen_may_come_with_a_bim_and_fam(bed):
    written = gk.read_genotypes(bed)
    pgen = formats.pgen(written, bed)
    for suffix in ".bed", ".pvar", ".psam":
        bed.with_suffix(suffix).unlink()
    for name in pgen, bed.with_suffix(".fam"):
        assert_array_equal(gk.read_genotypes(name).to_numpy(), written.to_numpy())


def test_centimorgans_parents_and_sexes_survive_selection_merging_and_writing(bed, tmp_path):
    edit(bed.with_suffix(".bim"), lambda _: [f"1 m{k} {k / 2} {k + 1} A G" for k in range(6)])
    edit(
        bed.with_suffix(".fam"),
        lambda _: [f"F{i // 6} c{i} {'c0 c1' if i > 1 else '0 0'} {i % 3} -9" for i in range(11)],
    )
    read = gk.read_genotypes(bed)
    gk.write_bed(gk.merge([read[:5], read[5:]]), tmp_path / "again")
    again = open_bed(tmp_path / "again.bed")
    assert_array_equal(again.cm_position, np.arange(6) / 2)
    assert_array_equal(again.sex, np.arange(11) % 3)
    assert [again.fid[7], again.father[7], again.mother[7], again.father[0]] == [
        "F1",
        "c0",
        "c1",
        "0",
    ]
