import signal
import subprocess
import sys
import time
from pathlib import Path

import pandas as pd
import pytest
from numpy.testing import assert_allclose

import gebvkit as gk
from reference.data import scrambled, write_plink
from reference.pedigree import random_pedigree


def test_fit_and_predict_give_the_values_of_the_python_api_best_first(run):
    run("fit herd.bed records.csv --trait GAIN --fixed sex --covariate age --weight precision -o m")
    ranked = run("predict m herd.bed").table()
    genotypes, table = gk.read_genotypes("herd.bed"), gk.read_phenotypes("records.csv")
    model = gk.RRBLUP().fit(
        genotypes, table["gain"], fixed=table[["sex", "age"]], sample_weight=table["precision"]
    )
    expected = model.breeding_values(genotypes)["gebv"].sort_values(ascending=False)
    assert list(ranked.index) == list(expected.index)
    assert_allclose(ranked["gebv"], expected)
    assert list(ranked["rank"]) == list(range(1, 121))


@pytest.mark.parametrize("method", ["rrblup", "lars --repeats 10"])
def test_the_mice_get_the_same_values_shuffled_reordered_and_swapped(run, shared, method):
    mice = shared / "data" / "mice_hs"
    run(
        f"fit --trait weight_6wk --fixed sex --method {method} -o m",
        mice / "mice_hs.bed",
        mice / "phenotypes.csv",
    )
    write_plink(scrambled(gk.read_genotypes(mice / "mice_hs.bed")), Path("scrambled.bed"))
    ranked, again = (
        run("predict m", bed).table() for bed in (mice / "mice_hs.bed", "scrambled.bed")
    )
    assert ranked["gebv"].is_monotonic_decreasing
    assert ranked["gebv"].nunique() > 1900
    assert_allclose(again.loc[ranked.index, "gebv"], ranked["gebv"], atol=1e-10)


def test_cv_compares_methods_with_their_parameters_on_a_chosen_scheme(run):
    command = (
        "cv herd.bed records.csv --trait gain --method RR-BLUP --method lars:n_markers=5 "
        "--scheme across-families --family family --repeats 3"
    )
    printed = run(command).table()
    run(f"{command} -o results")
    summary = pd.read_csv("results/summary.csv", index_col=0)
    assert list(summary.index) == ["RR-BLUP", "lars:n_markers=5"]
    assert_allclose(printed["predictive_ability"], summary["predictive_ability"], atol=1e-4)
    assert len(pd.read_csv("results/predictions.csv")) == 2 * 3 * 60
    assert len(pd.read_csv("results/comparisons.csv")) == 1


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("fit herd.bed records.csv --trait gian -o m", 'Did you mean "gain"'),
        ("fit herd.bed records.csv --trait sex -o m", "line 2"),
        ("fit hred.bed records.csv --trait gain -o m", "hred.bed"),
        ("fit herd.bed records.csv --trait gain -o records.csv", "one of the inputs"),
        ("fit herd.bed records.csv --trait gain -o herd.fam", "one of the inputs"),
        ("fit herd.bed records.csv --trait gain -o no/m", "no folder"),
        ("fit herd.bed records.csv --trait gain --method blup -o m", "Choose from"),
        ("fit herd.bed records.csv --trait gain --method lars:size=3 -o m", '"n_markers"'),
        ("fit herd.bed records.csv --trait gain --method rrblup:heritability=2 -o m", "(0, 1)"),
        ("cv herd.bed records.csv --trait gain --scheme forward", "--generation"),
        ("cv herd.bed records.csv --trait gain --generation family", "does not apply"),
        ("predict records.csv herd.bed", "not a gebvkit model"),
    ],
)
def test_a_mistake_gets_one_paragraph_and_no_output(run, command, cause):
    result = run(command, status=1)
    assert cause in result.err.partition("error: ")[2]
    assert not result.out
    assert not Path("m").exists()


def test_a_code_for_missing_can_be_declared_missing_or_real(run):
    records = pd.read_csv("records.csv", index_col=0)
    records.loc["cow0004", "gain"] = -99
    records.to_csv("records.csv")
    command = "fit herd.bed records.csv --trait gain -o m"
    assert "--missing" in run(command, status=1).err
    assert "119 records" in run(f"{command} --missing -99").err
    assert "120 records" in run(f"{command} --real -99").err


def test_the_demo_compares_methods_and_ranks_candidates(run):
    out = run("demo").out
    accuracies = {
        row[0]: float(row[1])
        for row in map(str.split, out.splitlines())
        if row and row[0] in ("RR-BLUP", "LASSO-LARS")
    }
    assert len(accuracies) == 2
    assert min(accuracies.values()) > 0.5
    assert "ten best candidates" in out


def test_help_imports_nothing_numerical():
    command = [sys.executable, "-X", "importtime", "-m", "gebvkit", "fit", "--help"]
    run = subprocess.run(command, capture_output=True, text=True, check=True)
    assert "--trait" in run.stdout
    assert "numpy" not in run.stderr


@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals")
@pytest.mark.parametrize("command", ["fit -o m --method lars", "cv --method lars --method rrblup"])
def test_ctrl_c_stops_the_work_without_a_traceback_or_a_file(run, command):
    arguments = f"{command} herd.bed records.csv --trait gain --repeats 30000".split()
    with subprocess.Popen(
        [sys.executable, "-m", "gebvkit", *arguments],
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: signal.signal(
            signal.SIGINT, signal.SIG_DFL
        ),  # background jobs ignore it
    ) as child:
        try:
            next(line for line in child.stderr if "records on" in line)
            time.sleep(1.5)
            child.send_signal(signal.SIGINT)
            assert "Traceback" not in child.communicate(timeout=60)[1]
        finally:
            child.kill()
    assert child.returncode == 130
    assert not Path("m").exists()


def test_several_traits_with_a_random_factor_and_reliabilities(run):
    run("fit herd.bed records.csv --trait gain --trait age --random family --reliability -o models")
    for trait in "gain", "age":
        assert list(run(f"predict models/{trait}.gebv herd.bed").table()) == [
            "gebv",
            "reliability",
            "standard_error",
            "rank",
        ]
    assert list(run("cv herd.bed records.csv --trait gain --trait age").table()["trait"]) == [
        "gain",
        "age",
    ]


def test_a_pedigree_model_needs_consent_first_and_then_ranks_the_pedigree(run):
    random_pedigree(150).to_csv("pedigree.csv", index_label="id")
    command = "fit none records.csv --trait gain --pedigree pedigree.csv --method pedigree -o m"
    refused = run(command, status=1).err
    assert "--training-data" in refused
    assert "records on" not in refused
    run(f"{command} --training-data")
    assert len(run("predict m").table()) == 150
    compared = run(
        "cv herd.bed records.csv --trait gain --pedigree pedigree.csv "
        "--method single-step --method rrblup --scheme across-families"
    )
    assert len(compared.table()) == 2
