import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

import gebvkit as gk
from reference.pedigree import random_pedigree, tabular_method


def pedigree(*rows):
    return gk.Pedigree(
        pd.DataFrame([r.split() for r in rows], columns=["id", "sire", "dam"]).set_index("id")
    )


@given(st.integers(1, 60), st.integers(0, 999))
def test_relationships_equal_the_tabular_method_in_any_order_of_rows(n, seed):
    table = random_pedigree(n, seed)
    expected, shuffled = tabular_method(table), gk.Pedigree(table.sample(frac=1, random_state=seed))
    assert_allclose(shuffled.relationships(table.index), expected)
    assert_allclose(shuffled.relationships(table.index[:2], table.index), expected[:2])
    assert_allclose(shuffled.inbreeding[table.index], np.diag(expected) - 1, atol=1e-12)


def test_selfing_parents_without_rows_families_and_generations():
    plants = pedigree("s2 s1 s1", "s1 f1 f1", "f1 p q", "g1 q p", "h1 p 0", "f1 p q")
    assert list(plants.inbreeding[["f1", "s1", "s2"]]) == [0, 0.5, 0.75]
    assert list(plants.generations[["p", "h1", "s2"]]) == [0, 1, 3]
    families = plants.families()
    assert families["f1"] == families["g1"] != families["h1"]
    assert families["p"] != families["q"]
    assert plants.families("sire")["f1"] == plants.families("sire")["h1"]


def test_cycles_and_conflicts_are_named():
    with pytest.raises(gk.InputError, match=r"own ancestor: (a -> b -> a|b -> a -> b)"):
        pedigree("a b 0", "b a 0", "c a b")
    with pytest.raises(gk.InputError, match='"c" different parents: "a x b", "a x unknown"'):
        pedigree("c a b", "c a 0")


@pytest.mark.parametrize(
    "text",
    [
        "P3 P1 P2\n007 P3 0\n",
        "Sire_3 0 0\nP3 P1 P2\n007 P3 -1\n",
        "Herd book\n\nid;Mother;Father\nP3;P2;P1\n007;;P3\n",
        "born,animal id,ID,sire,dam\n2001,x,P3,P1,P2\n2003,y,007,P3,NA\n",
        "progeny name\tfemale parent accession\tmale parent accession\nP3\tP2\tP1\n007\t\tP3\n",
    ],
)
def test_files_are_read_with_or_without_a_header(tmp_path, text):
    (tmp_path / "pedigree").write_text(text)
    table = gk.read_pedigree(tmp_path / "pedigree").table.drop("Sire_3", errors="ignore").fillna("")
    assert table.T.to_dict("list") == {
        "P1": ["", ""],
        "P2": ["", ""],
        "P3": ["P1", "P2"],
        "007": ["P3", ""],
    }


def test_the_public_examples_load(shared):
    sizes = {
        path.name: len(gk.read_pedigree(path))
        for path in (shared / "formats" / "pedigree").iterdir()
    }
    expected = {
        "alphapeel_pedigree.txt": 1000,
        "blupf90_upg.txt": 15,
        "hibayes_demo.ped": 1500,
        "jwas_pedigree.txt": 10,
    }
    assert sizes.items() >= expected.items()


@pytest.mark.parametrize(
    "text",
    [
        '"","animal","sire","dam"\n"7",1,NA,NA\n"8",3,1,2\n',
        "id,sire_breed,sire,dam age,dam\n1,HOL,UNK,4,None\n3,HOL,1,5,2\n",
        "id,sire,dam\n1,,0.0\n3,1.0,2.0\n",
    ],
)
def test_other_columns_and_spellings_do_not_become_individuals(tmp_path, text):
    (tmp_path / "pedigree").write_text(text)
    table = gk.read_pedigree(tmp_path / "pedigree").table.fillna("")
    assert table.T.to_dict("list") == {"1": ["", ""], "2": ["", ""], "3": ["1", "2"]}


def test_unclear_columns_and_respelt_parents_are_refused(tmp_path):
    (tmp_path / "pedigree").write_text("id,sex,sire,other parent\na,M,b,c\n")
    with pytest.raises(gk.InputError, match="pedigree_columns"):
        gk.read_pedigree(tmp_path / "pedigree")
    with pytest.raises(gk.InputError, match="leading zeros"):
        pedigree("001 0 0", "002 1 0")
