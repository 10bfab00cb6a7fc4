"""Files that can mean two things, and the rules for calls that are not plain."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from openpyxl import Workbook

import gebvkit as gk
from gebvkit.io import body

NAN = np.nan


@pytest.fixture
def read(tmp_path):
    def read(text, encoding="utf-8", **options):
        (tmp_path / "calls").write_bytes(text.encode(encoding))
        return gk.read_genotypes(tmp_path / "calls", **options)

    return read


def column(*calls):
    return "animal,a\n" + "".join(f"x{k},{call}\n" for k, call in enumerate(calls))


@pytest.mark.parametrize(
    ("calls", "options", "copies", "ploidy"),
    [
        ([0, 1, 2, 9, 5, -9, -1, "NA", ""], {}, [0, 1, 2, *[NAN] * 6], 2),
        ([0, 2], {}, [0, 2], 2),
        ([-1, 1], {}, [0, 2], 2),
        ([-1, 0, 1, -0.5], {}, [0, 1, 2, 0.5], 2),
        ([0.1, 1.25, 2], {}, [0.1, 1.25, 2], 2),
        ([0, 1, 2, 3, 4, 9], {}, [0, 1, 2, 3, 4, NAN], 4),
        ([-1, 0, 1], {"coding": "-1/0/1"}, [0, 1, 2], 2),
        ([-1, 0, 1], {"coding": "0/1", "missing_calls": [-1]}, [NAN, 0, 2], 2),
        ([0, 1], {"coding": "0/1/2"}, [0, 1], 2),
        ([0, 1, 2, 3], {"missing_calls": "3"}, [0, 1, 2, NAN], 2),
        ([0, 2, 5], {"ploidy": 6}, [0, 2, 5], 6),
        (["AA", "AB", "BB", "AA", "NoCall"], {}, [0, 1, 2, 0, NAN], 2),
        (["A", "H", "B", "A", "-"], {}, [0, 1, 2, 0, NAN], 2),
        (["AAAA", "AAAB", "ABBB"], {}, [0, 1, 3], 4),
        (["A:A", "A:G", "A:N", "A:T", "G:T"], {}, [0, 1, NAN, 1, 2], 2),
    ],
)
def test_the_content_or_an_option_settles_the_coding(
    read, monkeypatch, calls, options, copies, ploidy
):
    monkeypatch.setattr(body, "_CHUNK_CHARACTERS", 1)  # so that late lines overturn early ones
    genotypes = read(column(*calls), **options)
    assert_allclose(genotypes.to_numpy()[:, 0], copies, atol=1e-7)
    assert genotypes.ploidy == ploidy


@pytest.mark.parametrize(
    ("calls", "cause"),
    [
        ([0, 1], '"coding"'),
        ([-1, 0, 1], '"coding"'),
        ([0, 1, 2, 3], '"ploidy"'),
        ([0, 1, 2, 3, 4, 5], '"missing_calls"'),
        ([0, 1, 2, 4], '"ploidy"'),
        ([0, 2, "two"], 'line 4 is "two"'),
        (["AA", "AAG"], "number of alleles"),
    ],
)
def test_two_readings_stop_with_the_option_to_set(read, calls, cause):
    with pytest.raises(gk.InputError, match=cause):
        read(column(*calls))


def test_orientation_comes_from_ids_and_never_from_shape(read):
    text = ",a,b,c\nx,0,1,2\ny,2,2,0\n"
    with pytest.raises(gk.InputError, match='"rows"'):
        read(text)
    for options in {"rows": "markers"}, {"known_samples": ["b"]}, {"known_markers": ["x"]}:
        assert list(read(text, **options).samples) == ["a", "b", "c"]
    assert list(read(text, known_samples=["x"]).samples) == ["x", "y"]


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        (
            "Trial of 2021\n\nmarker;chrom;pos;Åsa;007\r\nx;1A;5;0;1,5\r\n;;;;\r\ny;1A;9;2; 2 "
            ";\r\n",
            "cp1252",
        ),
        ("snp\tÅsa\t007\nx\t0\t1.5\ny\t2\t2", "utf-16"),
        ('"snp","Åsa","007"\n"x",0,1.5\n"y",2,2\n', "utf-8-sig"),
        ('"x" "y"\n"Åsa" 0 2\n"007" 1.5 2\n', "utf-8"),
    ],
)
def test_a_table_is_read_as_people_save_it(read, text, encoding):
    genotypes = read(text, encoding, known_samples=["007"])
    assert (list(genotypes.samples), list(genotypes.markers.index)) == (["Åsa", "007"], ["x", "y"])
    assert_array_equal(genotypes.to_numpy(), [[0, 2], [1.5, 2]])


def test_hapmap_dashes_are_deletions_only_where_the_alleles_say_so(read):
    header = "\t".join(["rs", "alleles", "chrom", "pos", "strand", *"uvwxyz", "a", "b", "c"])
    rows = (
        f"{id_}\t{alleles}\t1\t1\t+" + "\tNA" * 6 + "\t" + calls
        for id_, alleles, calls in [("s", "A/G", "AA\t--\tAG"), ("i", "+/-", "++\t--\t++")]
    )
    assert_array_equal(read("\n".join([header, *rows])).to_numpy(), [[0, 0], [NAN, 2], [1, 0]])


def test_a_workbook_is_read_below_its_title_from_the_one_filled_or_named_sheet(tmp_path):
    book = Workbook()
    for row in ["Weights, spring"], [], ["ID", "Weight"], ["007", 20.5], [12, None]:
        book.active.append(row)
    other = book.create_sheet("notes")
    book.save(tmp_path / "records.xlsx")
    weights = gk.read_phenotypes(tmp_path / "records.xlsx")["Weight"]
    assert list(weights.index) == ["007", "12"]
    assert_array_equal(weights, [20.5, NAN])
    other.append(["weighed by hand"])
    book.save(tmp_path / "records.xlsx")
    with pytest.raises(gk.InputError, match='"sheet"'):
        gk.read_phenotypes(tmp_path / "records.xlsx")
    assert gk.read_phenotypes(tmp_path / "records.xlsx", sheet="sheet")["Weight"].equals(weights)
