import json
import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

from gebvkit.errors import InputError
from gebvkit.io.phenotypes import column, factor_column, numeric_column, read_phenotypes


@pytest.fixture
def read(tmp_path):
    def read(text, **options):
        (tmp_path / "r.csv").write_bytes(text.encode())
        return read_phenotypes(tmp_path / "r.csv", **options)

    return read


def trait(*cells, separator=","):
    return f"id{separator}y\n" + "".join(f"a{i}{separator}{cell}\n" for i, cell in enumerate(cells))


def test_ids_are_text_and_may_repeat(read):
    table = read("id,y\n007,1\n7,2\nNA,3\n1E5,4\n7,5\n")
    assert list(table.index) == ["007", "7", "NA", "1E5", "7"]
    assert table.index.name == "id"


@pytest.mark.parametrize(
    ("text", "ids"),
    [
        ("env,ID,y\ne,a,1\ne,b,2\n", ["a", "b"]),
        ("cow,y\na,1\nb,2\n", ["a", "b"]),
        ("#FID IID y\nf a 1\nf b 2\n", ["a", "b"]),
        ("FID IID y\nf a 1\ng a 2\n", ["f_a", "g_a"]),
        ('"y"\n"a" 1\n"b" 2\n', ["a", "b"]),
        ('"id" "y"\n"1" "a" 1\n"2" "b" 2\n', ["a", "b"]),
    ],
)
def test_the_column_of_ids_is_found(read, text, ids):
    assert read(text)["y"].to_dict() == dict(zip(ids, [1, 2], strict=True))


@pytest.mark.parametrize("text", ["pot,line,y\n5,a,1\n9,b,2\n", "ID,line,y\n1,a,1\n2,b,2\n"])
def test_two_possible_columns_of_ids_need_the_option(read, text):
    with pytest.raises(InputError, match="id_column"):
        read(text)
    assert list(read(text, id_column="Line").index) == ["a", "b"]


def test_a_record_without_an_id_is_refused(read):
    with pytest.raises(InputError, match="line 3 has no id"):
        read("id,y\na,1\n,2\n")


def test_usual_words_and_declared_codes_are_missing(read):
    table = read(trait("", "NA", "n/a", ".", "-", "-9.0", "dead", "1e3"), missing=[-9, "Dead"])
    assert_array_equal(table["y"], [np.nan] * 7 + [1000])


def test_a_dash_is_a_level_among_text(read):
    assert list(factor_column(read(trait("+", "-", "NA")), "y").dropna()) == ["+", "-"]


@pytest.mark.parametrize(
    "header", ["<Trait>\ty\t\n", "<Phenotype>\t\ntaxa\tdata\nTaxa\ty\n"], ids=["short", "long"]
)
def test_tassel_headers_bring_their_code_for_missing(read, header):
    assert_array_equal(read(header + "811\t59.5\n33-16\t-999\n")["y"], [59.5, np.nan])


@pytest.mark.parametrize(
    ("text", "options", "values"),
    [
        (trait("1,5", "1,250", "1.000,5", separator=";"), {}, [1.5, 1.25, 1000.5]),
        (trait('"1,000.5"', "1 250", "\N{MINUS SIGN}2"), {}, [1000.5, 1250, -2]),
        ("id;x;y\na;0,5;1,250\nb;1;1.250\n", {"decimal": ","}, [1.25, 1250]),
        ("id;x;y\na;0,5;1,250\n", {}, [1.25]),
        (trait("1.250", separator="\t"), {}, [1.25]),
        (trait("1,250", separator="\t"), {"decimal": "."}, [1250]),
    ],
)
def test_numbers_follow_the_decimal_mark_of_the_file(read, text, options, values):
    assert list(read(text, **options)["y"]) == values


@pytest.mark.parametrize(("cell", "separator"), [("1,250", "\t"), ("1.250", ";"), ('"1,250"', ",")])
def test_a_mark_that_could_be_decimals_or_thousands_stops_the_reading(read, cell, separator):
    with pytest.raises(InputError, match=r'line 3 has "1.250".*"decimal"'):
        read(trait("980", cell, separator=separator))


@pytest.mark.parametrize("cell", ["dead", "inf", "1e999", "1_0", "<0,1"])
def test_text_in_a_trait_is_named_with_its_line_even_in_a_selection(read, cell):
    table = read(f"id;y\nb;0,5\na;1,5\n\na;{cell}\n").iloc[:0:-1]
    with pytest.raises(InputError, match=f'r.csv: line 5 has "{cell}" in column "y"'):
        numeric_column(table, "Y")


def test_a_trait_is_read_once_its_text_is_left_out(read):
    table = read(trait("dead", "1,5", "-", "-9,0", separator=";"), missing=-9, decimal=",")
    assert_array_equal(numeric_column(table[1:], "y"), [1.5, np.nan, np.nan])


@pytest.mark.parametrize(
    "cells", [(5, 180, -9), (-1.5, 0.5, 1, -999), (1, 2, 5, 99), (-9999, 5, 6)]
)
def test_a_code_far_from_the_other_values_needs_a_decision(read, cells):
    code = max(cells, key=lambda value: (value in (-9, 99), abs(value)))
    with pytest.raises(InputError, match=f'line {cells.index(code) + 2} has "{code}".*"missing"'):
        numeric_column(read(trait(*cells)), "y")
    assert tuple(numeric_column(read(trait(*cells)), "y", real=[code])) == cells
    assert numeric_column(read(trait(*cells), missing=code), "y").isna().sum() == 1


@pytest.mark.parametrize("cells", [(-8, -9, 3, 7), (80, 95, 99)])
def test_a_code_near_the_other_values_is_a_value(read, cells):
    assert tuple(numeric_column(read(trait(*cells)), "y")) == cells


def test_factor_levels_that_are_equal_as_numbers_stay_apart(read):
    levels = ["1.1", "1.10", "01", "1", "1.0", "2003"]
    table = read(trait(*levels, "NA"))
    assert table["y"].dtype == float
    assert list(factor_column(table, "y").dropna()) == levels
    assert list(factor_column(pickle.loads(pickle.dumps(table[5::-1])), "y")) == levels[::-1]


def test_levels_of_a_repeated_id_are_kept_apart_or_refused(read):
    table = read("id,block,y\na,1.1,5\na,1.10,4\n")
    assert list(factor_column(table, "block")) == ["1.1", "1.10"]
    with pytest.raises(InputError, match="before selecting or sorting"):
        factor_column(table.sort_values("y"), "block")


def test_a_year_is_a_whole_number_wherever_it_came_from(read):
    for table in read(trait("2003.0", "")), pd.DataFrame({"y": [2003, np.nan]}):
        assert list(factor_column(table, "y").dropna()) == ["2003"]


def test_columns_are_found_loosely_or_near_names_are_offered(read):
    table = read("id,Body Weight,sex\na,1,F\n")
    assert column(table, " body  weight").name == "Body Weight"
    with pytest.raises(InputError, match=r'r\.csv has no column "body_wieght".*"Body Weight"'):
        column(table, "body_wieght")


def test_the_table_can_be_stored_in_formats_that_keep_attrs_as_json(read):
    assert "r.csv" in json.dumps(read(trait(1)).attrs)


def test_public_tables_read_as_pandas_reads_them(shared):
    paths = sorted(shared.glob("data/*/phenotypes.csv"))
    assert paths
    for path in paths:
        table = read_phenotypes(path)
        expected = pd.read_csv(path, dtype={"id": str, "family_gemma": str}, index_col="id")
        expected = expected.replace(r"^ +| +$", "", regex=True)
        pd.testing.assert_frame_equal(table, expected, check_dtype=False)
        for name in expected.select_dtypes("number"):
            numeric_column(table, name)
