"""The manual's Python blocks and `gebvkit` commands run, in order, and its links lead somewhere."""

import gzip
import re
import shlex
import shutil
from pathlib import Path

import pytest
from matplotlib import pyplot

import gebvkit as gk
from gebvkit.cli import main
from reference import formats
from reference.data import population

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def examples(page):
    for language, block in re.findall(r"```(\w+)\n(.*?)```", page.read_text("utf-8"), re.DOTALL):
        if language == "python" and "SLURMCluster" not in block:
            yield block
        elif language == "sh":
            lines = map(shlex.split, block.replace("\\\n", "").splitlines())
            yield from (words[1:] for words in lines if words[:1] == ["gebvkit"])


@pytest.fixture
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    genotypes, table = population(150, 200)
    table = table[:120].rename(columns={"gain": "weight"})
    table.assign(cage=[f"c{k % 17}" for k in range(120)], year=[2003, 2004] * 60).to_csv(
        "records.csv"
    )
    gk.write_bed(genotypes[:120], "reference.bed")
    vcf = formats.vcf(genotypes[120:], tmp_path / "calves")
    Path("calves.vcf.gz").write_bytes(gzip.compress(vcf.read_bytes()))
    gk.RRBLUP().fit(genotypes, table["weight"]).save("weight.gebv")
    yield
    pyplot.close("all")


@pytest.mark.usefixtures("files")
@pytest.mark.parametrize("page", [p for p in PAGES if any(examples(p))], ids=lambda p: p.name)
def test_the_examples_run(page, request):
    if page.name == "tutorial.md":
        shutil.copytree(
            request.getfixturevalue("shared") / "data/maize282", ".", dirs_exist_ok=True
        )
    names = {}
    for example in examples(page):
        if isinstance(example, str):
            exec(example, names)
            continue
        with pytest.raises(SystemExit) as ended:
            main(example)
        assert ended.value.code == 0, example


def test_links_lead_to_files_and_every_page_and_public_name_is_listed():
    for page in PAGES:
        for target in re.findall(r"\]\(([^)#]+)", page.read_text("utf-8")):
            assert (page.parent / target).exists(), f"{page.name}: {target}"
    readme, api = (path.read_text("utf-8") for path in (PAGES[0], ROOT / "docs/api.md"))
    assert [page.name for page in PAGES[1:] if page.name not in readme] == []
    assert [name for name in gk.__all__ if not re.search(rf"[`.]{name}\b", api)] == []
