"""A pedigree's columns, and its codes for an unknown parent, come from evidence or an option."""

import pandas as pd
import pytest

import gebvkit as gk

ROWS = [("S", "0", "0"), ("D", "0", "0"), ("K", "S", "D"), ("J", "S", "D")]
EXPECTED = {"S": ["", ""], "D": ["", ""], "K": ["S", "D"], "J": ["S", "D"]}


@pytest.fixture
def read(tmp_path):
    def read(text, **options):
        (tmp_path / "pedigree").write_text(text)
        return gk.read_pedigree(tmp_path / "pedigree", **options).table.fillna("").T.to_dict("list")

    return read


@pytest.mark.parametrize(
    ("header", "row"),
    [
        ("No,Tag,Sire,Dam", "{n},{id},{sire},{dam}"),
        ("Ind,Par1,Par2", "{id},{sire},{dam}"),
        ("P1,P2,Line", "{sire},{dam},{id}"),
        ("Vater;Mutter;Jahr;Tier", "{sire};{dam};200{n};{id}"),
        ("id,sex,sire,mgs,dam", "{id},M,{sire},S,{dam}"),
        ('"","Hybrid","Hybrid_Parent1","Hybrid_Parent2"', '"1{n}","{id}","{sire}","{dam}"'),
        ("", "{id} {sire} {dam} 200{n}"),
        ("", "{id} M {sire} {dam}"),
        ("", "fam {id} {sire} {dam} 1 -9 2.5"),
        ("", "{id} {id} {sire} {dam} 2 -9 A G C C"),
    ],
)
def test_the_columns_are_found(read, header, row):
    lines = [
        row.format(n=n, id=id_, sire=sire, dam=dam) for n, (id_, sire, dam) in enumerate(ROWS, 1)
    ]
    assert read("\n".join([header, *lines])) == EXPECTED


@pytest.mark.parametrize(
    ("text", "parents"),
    [("id,dam\nM,G\nP,M\n", ["", "M"]), ("id,sex,sire\nM,M,G\nP,F,M\n", ["M", ""])],
)
def test_one_parent_is_enough(read, text, parents):
    assert read(text)["P"] == parents


@pytest.mark.parametrize(
    "text",
    [
        "animal,sire,mgs\nK,S,G\n",
        "animal,sire,x\nS,0,0\nG,0,0\nK,S,G\nJ,G,S\n",
        "Line_name,Program_name,Group,Pedigree\nA,prog1,train,P1/P2\nB,prog1,train,P3/P4\n",
    ],
)
def test_columns_that_may_be_no_parents_must_be_declared(read, text):
    with pytest.raises(gk.InputError, match="pedigree_columns"):
        read(text)


def test_declared_columns_go_by_name_or_number(read):
    for columns in "animal,Sire,", "1,2,":
        assert read("animal,sire,mgs\nK,S,G\n", pedigree_columns=columns) == {
            "S": ["", ""],
            "K": ["S", ""],
        }


@pytest.mark.parametrize("code", ["U", "U" * 19, "99999", "UPG1", "MF_1", "OP", "unknown2000"])
def test_a_usual_code_is_no_ancestor_in_a_file_or_a_table(read, code):
    assert read(f"id,sire,dam\nA,{code},{code}\nB,{code},D\n") == {
        "A": ["", ""],
        "B": ["", "D"],
        "D": ["", ""],
    }
    table = pd.DataFrame({"sire": code, "dam": ["C", "D"]}, ["A", "B"])
    assert gk.Pedigree(table).relationships().loc["A", "B"] == 0
    assert gk.Pedigree(table, known_parent=[code]).relationships().loc["A", "B"] == 0.25


def test_groups_that_are_numbered_after_the_animals_are_unknown(read):
    assert read("1 4 5\n2 4 4\n3 1 2\n") == {"1": ["", ""], "2": ["", ""], "3": ["1", "2"]}


def test_founders_may_be_numbered_after_the_animals(read):
    text = "id,sire,dam\n1,5,6\n2,5,7\n3,1,2\n4,1,2\n"
    with pytest.raises(gk.InputError, match=r'"5", "6", "7".*"unknown_parent".*"known_parent"'):
        read(text)
    assert read(text, known_parent=[5, 6, 7])["2"] == ["5", "7"]


@pytest.mark.parametrize(
    "text",
    [
        "ID,FID,MID\nA,0,0\nB,0,0\nC,A,B\nD,A,B\nE,C,D\n",
        "A 1 0 0\nB 2 0 0\nC 1 A B\nD 2 A B\nE 1 C D\n",
        "1 A 0 0\n2 B 0 0\n3 C A B\n4 D A B\n5 E C D\n",
        "id,foster_dam,sire,dam\nA,,,\nB,,,\nC,,A,B\nD,,A,B\nE,B,C,D\n",
    ],
)
def test_parents_are_the_columns_that_recur(read, text):
    parents = {"A": ["", ""], "B": ["", ""], "C": ["A", "B"], "D": ["A", "B"], "E": ["C", "D"]}
    assert read(text) == parents


def test_names_of_varieties_in_the_first_row_are_no_header(read):
    assert read("Kara Zeus Hera\nLuna Odin Freya\nNova Luna Odin\n")["Kara"] == ["Zeus", "Hera"]


def test_a_genotyped_parent_is_no_code(read):
    assert read("id,sire,dam\nA,MF1,MF2\n", known_ids=["A", "MF1"])["A"] == ["MF1", ""]


def test_a_code_with_a_row_of_its_own_is_asked_about(read):
    text = "id,sire,dam\n99999,0,0\n1,99999,99999\n2,99999,99999\n3,1,2\n"
    with pytest.raises(gk.InputError, match=r'"99999".*"unknown_parent"'):
        read(text)
    assert read(text, unknown_parent="99999")["1"] == ["", ""]


def test_a_word_for_the_pollen_is_asked_about(read):
    with pytest.raises(gk.InputError, match=r'"wind".*"unknown_parent"'):
        read("id,sire,dam\n" + "".join(f"T{k},wind,M{k % 2}\n" for k in range(6)))


@pytest.mark.parametrize(("sire", "dam"), [("bought", "bought"), ("m1;m2", "D")])
def test_any_other_code_is_asked_about(read, sire, dam):
    text = f"id\tsire\tdam\nA\t{sire}\t{dam}\nB\t{sire}\t{dam}\n"
    with pytest.raises(gk.InputError, match=f'"{sire}".*"unknown_parent".*"known_parent"'):
        read(text)
    assert read(text, unknown_parent=sire)["A"][0] == ""
    assert read(text, known_parent=sire)["A"][0] == sire


def test_a_number_that_r_wrote_with_an_exponent_is_the_same_id(read):
    assert read("id,sire,dam\n100000,0,0\n100002,1e+05,0\n")["100002"] == ["100000", ""]
