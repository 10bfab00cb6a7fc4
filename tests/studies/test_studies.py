import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import gebvkit as gk
from gebvkit.report.reproduce import STUDIES
from reference.data import calls, named, population, trait


@pytest.fixture(scope="module")
def data():
    genotypes, table = population(160, 150, linkage=0.5)
    columns = {
        "cage": np.arange(160) % 40,
        "sire": table["family"],
        "dam": "dam of " + table["family"],
    }
    return genotypes, table.assign(**columns, weight_6wk=table["gain"], plant_height=table["gain"])


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("studies")


@pytest.mark.parametrize("name", STUDIES)
def test_every_quick_study_writes_its_table_and_figure(name, data, folder):
    smaller = {"n_markers": 300} if name == "wimmer-table-2" else {}
    table = gk.reproduce(name, folder, data={"own": data}, quick=True, **smaller)
    assert np.isfinite(table["value"]).all()
    assert_allclose(pd.read_csv(folder / f"{name}.csv")["value"], table["value"])
    assert (folder / f"{name}.png").read_bytes().startswith(b"\x89PNG")
    if STUDIES[name].needs and "paper" in table:
        assert table["paper"].isna().all()  # a stand-in is never set beside the paper's values


def test_the_papers_value_stands_beside_ours():
    table = gk.reproduce(
        "wimmer-table-2",
        determinedness=0.25,
        complexity=0.1,
        methods=["LASSO", "RR-BLUP"],
        replicates=3,
    )
    rows = table[table["measure"] == "predictive ability"]
    assert list(rows["paper"]) == [0.73, 0.38]
    assert_allclose(rows["value"], rows["paper"], atol=0.1)


def test_a_study_says_what_it_lacks():
    with pytest.raises(gk.InputError, match="needs genotypes and records"):
        gk.reproduce("usai-table-4")
    with pytest.raises(gk.InputError, match='no setting "size"'):
        gk.reproduce("usai-table-1", size=3)


def test_advice_favours_selection_for_few_qtl_only():
    advice = gk.advise(named(calls(250, 600)), n_qtl=[3, 500], heritabilities=[0.7], replicates=4)
    assert "should beat RR-BLUP up to about 3 QTL" in str(advice)
    assert "can be trusted up to about 3 QTL" in str(advice)


def test_a_panel_finds_the_qtl_and_its_model_needs_no_other_marker():
    X = calls(300, 500)
    genotypes, y = named(X), trait(X, n_qtl=4, heritability=0.8)
    panel = gk.choose_panel(genotypes, y, sizes=[1, 10, 150], random_state=0)
    assert list(panel.curve.index) == [1, 10, 150, 500]
    assert len(panel.markers) == 10
    assert panel.curve.loc[10, "loss"] < 0
    assert_allclose(
        panel.model.predict(genotypes[:, panel.markers.index]), panel.model.predict(genotypes)
    )
