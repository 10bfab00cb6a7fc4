"""No command loses a user's file, and none works towards a result that it cannot write."""

import gzip
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

import gebvkit as gk
from gebvkit.io.archive import read_archive

posix = pytest.mark.skipif(os.name != "posix", reason="needs POSIX files and signals")
DATA = "herd.bed records.csv --trait gain"
SET = ".bed", ".bim", ".fam"
# Each command, and the names that it makes up.
DERIVED = {
    "export m -o out": ["out.csv", "out.score", "out.afreq"],
    "simulate independent --individuals 30 --markers 60 -o out": [
        f"out{end}" for end in (".fam", ".records.csv", ".truth.csv", ".qtl.csv")
    ],
    "simulate usai --individuals 200 --markers 300 -o out": ["out.records.csv"],
    f"fit {DATA} --trait age -o out": ["out/age.gebv"],
    f"cv {DATA} --repeats 1 -o out": [
        f"out/{name}.csv" for name in ("summary", "comparisons", "predictions")
    ],
    f"panel {DATA} --size 5 -o out": ["out/curve.csv", "out/markers.csv", "out/model.gebv"],
    "advise herd.bed --heritability 0.5 --replicates 2 -o out": ["out.csv", "out.png"],
    "reproduce wimmer-table-4 --quick --data a=herd.bed --set n_qtl=1 -o out": [
        "out/wimmer-table-4.csv",
        "out/wimmer-table-4.png",
    ],
}


def contents():
    return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}


def refused(run, command):
    """The message of a command that stops before reading genotypes, and changes no file."""
    before = contents()
    message = run(command, status=1).err
    assert contents() == before
    assert "individuals x" not in message
    return message


def child(command, **options):
    arguments = [sys.executable, "-m", "gebvkit", *command.split()]
    return subprocess.Popen(arguments, stderr=subprocess.PIPE, text=True, **options)


@pytest.mark.parametrize("command", DERIVED)
def test_a_derived_name_replaces_an_earlier_result_and_nothing_else(run, command):
    run(f"fit {DATA} -o m")
    run(command)
    run(command)
    for path in map(Path, DERIVED[command]):
        result = path.read_bytes()
        path.write_text("id,phenotype\nmine,1\n")
        assert "cannot be recognised" in refused(run, command)
        path.unlink()
        path.mkdir()
        refused(run, command)
        path.rmdir()
        path.write_bytes(result)


@pytest.mark.parametrize("compressed", [SET[:1], SET[1:], SET])
@pytest.mark.parametrize(
    "command",
    ["convert {} -o herd", "convert {} -o herd.bed", "simulate trait --genotypes {} -o herd"],
)
def test_the_set_of_a_compressed_input_is_neither_replaced_nor_hidden(run, compressed, command):
    for path in (Path(f"herd{suffix}") for suffix in compressed):
        Path(f"{path}.gz").write_bytes(gzip.compress(path.read_bytes()))
        path.unlink()
    for name in "herd", *Path().glob("herd.*"):
        assert "one of the inputs" in refused(run, command.format(name))


@posix
@pytest.mark.parametrize("link", [Path.symlink_to, Path.hardlink_to])
def test_an_input_is_known_through_a_link(run, link):
    link(Path("other"), "herd.bim")
    assert "one of the inputs" in refused(run, f"fit {DATA} -o other")


def test_a_plink_set_is_replaced_only_under_its_exact_name(run):
    gk.write_bed(gk.read_genotypes("herd")[:7], "mine")
    assert "-o mine.bed" in refused(run, "convert herd -o mine")
    refused(run, "simulate independent -o mine")
    run("convert herd -o mine.bed")
    assert len(gk.read_genotypes("mine")) == 120
    Path("mine.bed").rename("mine.pgen")
    assert "mine.bim" in refused(run, "convert herd -o mine.bed")


def test_a_table_that_is_named_exactly_is_replaced(run):
    run(f"fit {DATA} -o m")
    run("export m -o records.csv")
    assert Path("records.csv").read_text().startswith("marker,")


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        (f"fit {DATA} -o folder.html", "is a folder"),
        (f"fit {DATA} -o m --report folder.html", "is a folder"),
        ("demo --report folder.html", "is a folder"),
        (f"fit {DATA} -o r.html --report r.html", "two of the results"),
        (f"fit {DATA} -o m --method bayesb:checkpoint=./m", "two of the results"),
        (f"fit {DATA} -o m --method bayesb:checkpoint=no/c", "no folder"),
        (f"fit {DATA} -o m --method bayesb:checkpoint=herd.fam", "one of the inputs"),
        (f"fit {DATA} -o {'m' * 300}", "cannot write"),
        (f"cv {DATA} -o records.csv", "need a folder"),
        ("reproduce wimmer-table-4 --data a=herd.bed -o records.csv", "need a folder"),
        ("predict folder.html herd.bed", "is a folder"),
    ],
)
def test_an_output_that_cannot_be_written_stops_the_command_first(run, command, cause):
    Path("folder.html").mkdir()
    assert cause in refused(run, command)


@pytest.mark.skipif(os.name != "posix" or os.geteuid() == 0, reason="needs binding permissions")
def test_a_read_only_folder_or_file_stops_the_command_first(run):
    Path("closed").mkdir(0o555)
    Path("kept").touch(0o444)
    for command in "fit -o closed/m", "cv -o closed", "fit -o kept":
        assert "cannot write" in refused(run, f"{command} {DATA}")


@posix
@pytest.mark.parametrize(
    ("command", "unbuffered"),
    [("predict m herd.bed", "1"), ("predict m herd.bed", ""), ("inspect herd.bed", "1")],
)
def test_a_short_write_to_standard_output_is_an_error(run, command, unbuffered):
    import resource

    run(f"fit {DATA} -o m")
    with Path("out").open("wb") as file:
        process = child(
            command,
            stdout=file,
            env=os.environ | {"PYTHONUNBUFFERED": unbuffered, "PYTHONDONTWRITEBYTECODE": "1"},
            preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (50, 50)),
        )
        last = process.communicate(timeout=60)[1].splitlines()[-1]
    assert process.returncode == 1
    assert last.startswith("error: cannot write to standard output")


@posix
def test_a_closed_standard_output_is_an_error():
    process = child("--version", preexec_fn=lambda: os.close(1))
    assert "cannot write to standard output" in process.communicate(timeout=60)[1]
    assert process.returncode == 1


def test_text_that_the_terminal_lacks_is_escaped(run):
    Path("records.csv").write_text(Path("records.csv").read_text().replace("gain", "产量"), "utf-8")
    environment = os.environ | {"PYTHONIOENCODING": "cp1252"}
    process = child("inspect herd.bed records.csv", stdout=subprocess.PIPE, env=environment)
    assert r"\u4ea7\u91cf" in process.communicate(timeout=60)[0]
    assert process.returncode == 0


@posix
def test_sigterm_saves_the_checkpoint_and_leaves_nothing_else(run):
    before, method = set(contents()), "bayesb:n_iter=300000,checkpoint=2024"
    with child(f"fit {DATA} -o m --threads 1 --method {method}") as process:
        try:
            while not Path("2024").exists() and process.poll() is None:
                time.sleep(0.02)
            time.sleep(0.5)
            process.terminate()
            time.sleep(0.06)
            process.terminate()
            assert "Traceback" not in process.communicate(timeout=60)[1]
        finally:
            process.kill()
    assert process.returncode == -signal.SIGTERM
    assert set(contents()) - before == {Path("2024")}
    assert read_archive("2024", "checkpoint")["chains"][0]["iteration"] > 0
