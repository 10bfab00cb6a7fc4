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
    assert f"RRBLUP {ridge.summary()['predictive_ability'].item():.3f}" in text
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
    assert "no better than chance" in age
    assert "no better than chance" not in gain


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
