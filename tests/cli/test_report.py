import hashlib
import html
import re
import shutil
import subprocess
from pathlib import Path

import pandas as pd
import pytest

import gebvkit as gk
from reference.data import population, write_plink
from reference.pedigree import random_pedigree

MARKUP = "<img/src=x/onerror=document.title='ran'>$_{$&lt"


def text_of(page):
    return " ".join(html.unescape(re.sub("<[^>]*>", " ", page)).split())


@pytest.mark.filterwarnings("default:.*left out")
@pytest.mark.parametrize("method", ["rrblup", "lasso", "lars", "bayesb:checkpoint=chains"])
def test_the_report_of_a_fit_has_what_a_reader_and_a_rerun_need(run, method):
    records = pd.read_csv("records.csv")
    records.loc[0, "id"], records.loc[1, "sex"] = "stray", None
    records.to_csv("records.csv", index=False)
    command = f"fit herd records.csv --trait gain --fixed sex --method {method} -o m --seed 7"
    run(f"{command} --report r.html")
    text = text_of(Path("r.html").read_text())

    best = run("predict m herd.bed").table()["gebv"]
    assert f"1 {best.index[0]} {best.iloc[0]:#.4g}" in text
    genotypes, table = gk.read_genotypes("herd"), gk.read_phenotypes("records.csv")
    with pytest.warns(gk.GebvkitWarning, match="left out"):
        ridge = gk.cross_validate(
            gk.RRBLUP(), genotypes, table["gain"], fixed=table[["sex"]], random_state=7
        )
    label = "rrblup" if method == "rrblup" else "RR-BLUP"
    assert f"{label} {ridge.summary()['predictive_ability'].item():.3f}" in text
    assert f"{method} predicts individuals" in text
    assert re.search(r"Heritability is [01]\.\d\d", text)
    for expected in '"stray"', "Warning: 1 records are left out", command, gk.__version__, "Seed 7":
        assert expected in text
    for name in "herd.bed", "herd.bim", "herd.fam", "records.csv":
        assert f"{name} {hashlib.sha256(Path(name).read_bytes()).hexdigest()}" in text


def test_the_report_of_a_comparison_says_which_differences_are_real(run):
    methods = "--method lars:n_markers=8 --method lars:n_markers=9 --method lars:n_markers=0"
    run(f"cv herd.bed records.csv --trait gain --trait age {methods} --report r.html")
    gain, age = text_of(Path("r.html").read_text()).split("Heritability is")[1:]
    assert re.search(r"=8 . lars:n_markers=9 \S+ \S+ Could be chance", gain)
    assert re.search(r"=8 . lars:n_markers=0 \S+ \S+ A real difference", gain)
    assert "do not select" in age
    assert "do not select" not in gain


def test_the_verdict_is_on_the_saved_model_although_another_is_better(run):
    run("fit herd.bed records.csv --trait gain --method lasso:alpha=100 -o m --report r.html")
    text = text_of(Path("r.html").read_text())
    assert re.search(r"alpha=100 predicts .* of 0.00 .* do not select .* RR-BLUP is the high", text)
    assert "there is no ranking" in text


def test_a_heritability_says_what_it_rests_on(run):
    options = "--weight precision --method rrblup:heritability=0.2"
    run(f"fit herd.bed records.csv --trait gain {options} -o m --report r.html")
    assert "of the mean weight is 0.20 (given, not estimated)" in text_of(
        Path("r.html").read_text()
    )


@pytest.mark.filterwarnings("default:.*count as founders")
def test_single_step_ranks_the_ungenotyped_and_those_that_the_pedigree_lacks(run):
    pedigree = random_pedigree(150)
    childless = pedigree.index[:120].difference(pedigree.to_numpy().ravel(), sort=False)
    pedigree.drop(childless[:2]).to_csv("pedigree.csv", index_label="id")
    options = "--pedigree pedigree.csv --method singlestep --training-data"
    run(f"fit herd.bed records.csv --trait gain {options} -o m --report r.html")
    assert set(run("predict m").table().index) == set(pedigree.index)
    text = text_of(Path("r.html").read_text())
    assert "The highest 20 of 150, by singlestep" in text
    assert "a pedigree of 148" in text


def test_a_fitted_model_is_reported_only_with_what_it_was_fitted_to():
    genotypes, table = population()
    model = gk.RRBLUP().fit(genotypes, table["gain"], fixed=table[["sex"]])
    with pytest.raises(gk.InputError, match='differ in "sex"'):
        gk.Report().add(model, genotypes, table["gain"])
    for y, weights in (table["age"], None), (table["gain"], table["precision"]):
        with pytest.raises(gk.InputError, match="other records or weights"):
            gk.Report().add(model, genotypes, y, fixed=table[["sex"]], sample_weight=weights)


def test_a_report_cannot_replace_another_kind_of_file(run):
    refused = run("fit herd.bed records.csv --trait gain -o m --report records.csv", status=1)
    assert ".html" in refused.err
    assert not Path("m").exists()


@pytest.mark.skipif(not shutil.which("chromium"), reason="needs Chromium")
def test_in_a_browser_the_page_is_whole_and_users_text_is_text(run, tmp_path):
    genotypes, table = population()
    ids = [f"{MARKUP}{k}" for k in range(len(table))]
    markers = genotypes.markers.assign(chromosome=MARKUP)
    write_plink(gk.Genotypes.from_array(genotypes.to_numpy(), ids, markers), tmp_path / "herd.bed")
    table.set_axis(ids).rename(columns={"gain": MARKUP}).to_csv("records.csv", index_label="id")
    run("fit herd.bed records.csv -o m --report r.html --trait", MARKUP)
    flags = ["--headless", "--no-sandbox", "--disable-background-networking", "--dump-dom"]
    command = ["chromium", *flags, f"--user-data-dir={tmp_path}/p", (tmp_path / "r.html").as_uri()]
    dom = subprocess.run(command, capture_output=True, text=True, check=True, timeout=120).stdout
    assert f"<title>Genomic prediction: {html.escape(MARKUP, quote=False)}</title>" in dom
    assert text_of(dom).count(MARKUP) > 20
    sources = re.findall(r'<\w+[^>]* (?:src|href)="([^",]*)', dom)
    assert sources == ["data:image/png;base64"] * 3


def test_a_report_can_go_in_the_new_folder_of_several_models(run):
    run("fit herd.bed records.csv --trait gain --trait age -o new --report new/r.html")
    assert {path.name for path in Path("new").iterdir()} == {"gain.gebv", "age.gebv", "r.html"}
