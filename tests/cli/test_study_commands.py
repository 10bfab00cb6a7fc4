from pathlib import Path

import pandas as pd
import pytest
from numpy.testing import assert_allclose

import gebvkit as gk


@pytest.mark.parametrize(
    "kind", ["independent", "trait --genotypes herd.bed", "ld --genotypes herd.bed"]
)
def test_simulated_files_agree_with_their_truth(run, kind):
    run(f"simulate {kind} --markers 100 --qtl 5 -o sim")
    qtl, truth = (pd.read_csv(f"sim.{name}.csv", index_col=0) for name in ("qtl", "truth"))
    calls = pd.DataFrame(gk.read_genotypes("sim")[truth.index, qtl.index].to_numpy())
    assert_allclose(
        (calls - calls.mean()).fillna(0).to_numpy() @ qtl["effect"], truth["true_value"], atol=1e-9
    )


def test_a_simulated_population_can_be_fitted_with_its_pedigree(run):
    run("simulate usai --individuals 200 --markers 300 -o sim")
    run(
        "fit sim.bed sim.records.csv --trait phenotype --pedigree sim.records.csv --method "
        "pedigree --training-data -o m"
    )
    assert (
        run("predict m")
        .table()["gebv"]
        .corr(pd.read_csv("sim.truth.csv", index_col=0)["true_value"])
        > 0.3
    )


def test_reproduce_lists_studies_and_prints_the_papers_values(run):
    assert "wimmer-figure-7" in run("reproduce --list").out
    out = run("reproduce wimmer-table-4 --quick --data rice=herd.bed --set n_qtl=1+10").out
    assert "paper" in out
    assert "0.680" in out


def test_advise_and_panel_write_their_results(run):
    assert (
        "At a heritability of"
        in run("advise herd.bed records.csv --trait gain --fixed sex --replicates 2").out
    )
    assert Path("advice.png").exists()
    run("panel herd.bed records.csv --trait gain --size 15")
    assert len(pd.read_csv("panel/markers.csv")) == 15
    assert len(run("predict panel/model.gebv herd.bed").table()) == 120
