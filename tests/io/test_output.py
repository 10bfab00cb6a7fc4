import csv
import os
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from gebvkit.errors import InputError
from gebvkit.io.output import atomic_set, atomic_write, write_table
from gebvkit.io.phenotypes import read_phenotypes

posix = pytest.mark.skipif(os.name != "posix", reason="needs POSIX files")


def test_an_interrupted_write_leaves_only_the_earlier_file(tmp_path):
    def interrupted():
        with atomic_write(tmp_path / "out") as file:
            file.write(b"later")
            raise KeyboardInterrupt

    (tmp_path / "out").write_text("earlier")
    with pytest.raises(KeyboardInterrupt):
        interrupted()
    assert [path.read_text() for path in tmp_path.iterdir()] == ["earlier"]


@posix
def test_a_new_file_has_normal_permissions_and_a_replaced_one_keeps_its_own(tmp_path):
    (tmp_path / "normal").touch()
    (tmp_path / "private").touch(0o600)
    (tmp_path / "link").symlink_to("private")
    for name in "new", "link":
        with atomic_write(tmp_path / name) as file:
            file.write(b"x")
    assert (tmp_path / "new").stat().st_mode == (tmp_path / "normal").stat().st_mode
    assert (tmp_path / "private").stat().st_mode & 0o777 == 0o600
    assert (tmp_path / "private").read_text() == "x"


@posix
def test_a_pipe_is_written_to_and_not_replaced(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    with os.fdopen(os.open(tmp_path / "pipe", os.O_RDONLY | os.O_NONBLOCK), "rb") as reader:
        with atomic_write(tmp_path / "pipe") as file:
            file.write(b"x")
        assert reader.read() == b"x"


def test_an_absent_folder_is_reported_under_the_name_given(tmp_path):
    with pytest.raises(InputError, match=r"cannot write .*out\.csv"):
        write_table(pd.DataFrame({"y": [1]}), tmp_path / "absent" / "out.csv")


def test_text_cannot_run_as_a_formula_and_reads_back_unchanged(tmp_path):
    text = ["=1+1", "+a", "-b", "@c", "'=d", "''-e", "'f", 'g,"h"', "007", "Zoë"]
    frame = pd.DataFrame(
        {"=note": text, "y": np.linspace(-1, 1, 10)}, index=pd.Index(text, name="id")
    )
    write_table(frame, tmp_path / "out.csv")
    rows = list(csv.reader((tmp_path / "out.csv").read_text("utf-8").splitlines()))
    assert not any(cell.startswith(tuple("=+-@")) for row in rows for cell in row[:2])
    assert rows[1][2] == "-1.0"
    pd.testing.assert_frame_equal(read_phenotypes(tmp_path / "out.csv"), frame, check_exact=True)


def test_without_a_path_the_table_goes_to_standard_output(capsys):
    write_table(pd.DataFrame({"n": [1, 2], "y": [0.5, np.nan]}), None)
    assert capsys.readouterr().out == "n,y\n1,0.5\n2,NA\n"


def write_set(folder, text):
    with atomic_set(*(folder / name for name in "abc")) as files:
        for file in files:
            file.write(text.encode())


def test_writers_of_one_set_never_leave_a_mixture(tmp_path, monkeypatch):
    replace, rng = Path.replace, np.random.default_rng(0)
    monkeypatch.setattr(
        Path, "replace", lambda *paths: time.sleep(rng.uniform(0, 0.003)) or replace(*paths)
    )
    for _ in range(10):
        with ThreadPoolExecutor(3) as pool:
            list(pool.map(write_set, [tmp_path] * 3, "xyz"))
        assert "".join(path.read_text() for path in tmp_path.iterdir()) in ("xxx", "yyy", "zzz")


@pytest.mark.parametrize("step", range(6))
def test_a_set_that_fails_to_take_its_place_restores_the_earlier_one(tmp_path, monkeypatch, step):
    write_set(tmp_path, "x")
    replace, steps = Path.replace, iter(range(99))

    def failing(*paths):
        if next(steps) == step:
            raise PermissionError
        return replace(*paths)

    monkeypatch.setattr(Path, "replace", failing)
    with pytest.raises(InputError, match="cannot write"):
        write_set(tmp_path, "y")
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == dict.fromkeys("abc", "x")


@posix
def test_sigterm_during_a_write_leaves_no_draft(tmp_path):
    program = """if True:
        import signal
        from gebvkit.io.output import atomic_write
        with atomic_write("out"):
            signal.raise_signal(signal.SIGTERM)"""
    run = subprocess.run([sys.executable, "-c", program], cwd=tmp_path)
    assert (run.returncode, list(tmp_path.iterdir())) == (-signal.SIGTERM, [])
