import shlex
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from bed_reader import open_bed
from numpy.testing import assert_allclose, assert_array_equal

import gebvkit as gk
from reference.data import calls, named, scrambled
from reference.formats import FORMATS, doses, table


def test_inspect_counts_and_shows_how_the_files_join(run):
    records = pd.read_csv("records.csv", index_col=0)
    records.rename(index={"cow0001": "COW0001"}).drop("cow0002").to_csv("records.csv")
    run("fit herd.bed records.csv --trait gain -o m", status=1)
    out = " ".join(run("inspect herd.bed records.csv").out.split())
    assert f"missing calls {np.isnan(open_bed('herd.bed').read()).mean():.2%}" in out
    assert (
        'ids with genotypes 118 ids without genotypes 1 ("COW0001"). They differ in letter case'
        in out
    )
    assert 'genotyped ids not listed 2 ("cow0001", "cow0002")' in out


@pytest.mark.parametrize("n", [8, 9])
def test_convert_merges_into_a_file_that_another_program_reads(run, n):
    genotypes = named(calls(n, 12, missing=0.1))
    FORMATS["vcf"](genotypes[:5], Path("a.vcf"))
    FORMATS["traw"](scrambled(genotypes[5:]), Path("b.traw"))
    run("convert a.vcf b.traw -o both")
    bed = open_bed("both.bed")
    assert_array_equal(bed.read()[np.argsort(bed.iid)], genotypes.to_numpy())
    assert set(bed.allele_1) == {"A"}
    gk.read_genotypes("both")
    assert "one of the inputs" in run("convert both -o both", status=1).err


def test_an_ambiguous_table_names_the_flag_and_records_show_its_orientation(run):
    genotypes = gk.read_genotypes("herd.bed")
    frame = pd.read_csv(
        table(genotypes, Path("t.csv"), doses(genotypes, codes=["-1", "0", "1"]), True), index_col=0
    )
    frame.set_axis([f"x{j}" for j in range(len(frame))]).to_csv("t.csv")
    assert "--coding to -1/0/1" in run("cv t.csv records.csv --trait gain", status=1).err
    tables = (
        run(f"cv {name} records.csv --trait gain").table()
        for name in ("t.csv --coding -1/0/1", "herd.bed")
    )
    assert_allclose(*(summary["predictive_ability"] for summary in tables))


@pytest.mark.skipif(not shutil.which("plink2"), reason="needs plink2")
@pytest.mark.parametrize("method", ["rrblup", "lasso"])
@pytest.mark.parametrize("chromosomes", [range(1, 27), ["1", "29", "X"], ["1A", "7D", "Un", "0"]])
def test_the_printed_plink2_command_reproduces_the_breeding_values(run, method, chromosomes):
    def on_chromosomes(genotypes):
        places = np.array(chromosomes, str)[np.arange(200) * len(chromosomes) // 200]
        markers = genotypes.markers.assign(chromosome=places)
        return gk.Genotypes.from_array(genotypes.to_numpy(), genotypes.samples, markers)

    run(f"fit herd.bed records.csv --trait gain --method {method} -o m")
    command = run("export m -o", "my effects").err.removeprefix("Use: ")
    calves = scrambled(named(calls(20, 200, seed=5, missing=0.2)))
    gk.write_bed(on_chromosomes(calves), "CANDIDATES")
    subprocess.run(shlex.split(command), check=True, capture_output=True)
    scores = pd.read_csv("plink2.sscore", sep="\t", index_col="IID")["EFFECT_SUM"]
    assert np.ptp(run("predict m CANDIDATES").table()["gebv"] - scores) < 1e-4
    assert_allclose(pd.read_csv("my effects.csv")["effect"], gk.load("m").coef_)


def test_export_warns_of_markers_that_plink_takes_as_haploid(run):
    Path("herd.bim").write_text(Path("herd.bim").read_text().replace("1\tsnp7\t", "MT\tsnp7\t"))
    run("fit herd.bed records.csv --trait gain -o m")
    assert 'Y or MT ("snp7")' in run("export m -o effects").err


@pytest.mark.parametrize(
    ("files", "trait", "ability"),
    [
        (["maize282/mdp_genotype_test.hmp.txt", "maize282/mdp_traits.txt"], "dpoll", 0.72),
        (["potato4x/dosage.csv", "potato4x/phenotypes.csv"], "tuber_shape", 0.79),
    ],
)
def test_real_files_go_through_untouched(run, shared, files, trait, ability):
    summary = run(
        f"cv --trait {trait} --repeats 5", *(shared / "data" / name for name in files)
    ).table()
    assert summary["predictive_ability"].item() == pytest.approx(ability, abs=0.04)


def test_ids_cannot_run_as_formulas_and_read_back_unchanged(run):
    ids = ["=1+1", "@SUM(A1)", "-7"]
    gk.write_bed(
        gk.Genotypes.from_array(calls(3, 200), ids, gk.read_genotypes("herd.bed").markers), "odd"
    )
    run("fit herd.bed records.csv --trait gain -o m")
    run("predict m odd.bed -o ranking.csv")
    assert all(line.startswith("'") for line in Path("ranking.csv").read_text().splitlines()[1:])
    assert set(gk.read_phenotypes("ranking.csv").index) == set(ids)
