import os
import signal
import subprocess
import sys
import threading
import time

import pandas as pd
import pytest

import gebvkit as gk
from gebvkit.studies.grid import DataSet, Runner, grid
from reference.data import population

STUDY = {"name": "wimmer-figure-2", "levels": 4, "replicates": 3, "n_markers": 400}


@pytest.fixture(scope="module")
def uninterrupted():
    return gk.reproduce(**STUDY)


def wait_for_cells(folder, count):
    deadline = time.monotonic() + 120
    while len(list(folder.glob("cells/[0-9a-f]*"))) < count and time.monotonic() < deadline:
        time.sleep(0.005)


def test_cells_are_reused_only_for_the_same_settings_seed_and_data(tmp_path):
    ran, (genotypes, table) = [], population()

    def cell(seed, data, size):
        ran.append(size)
        return {"drawn": seed}

    def run(sizes, seed=1, records=table):
        ran.clear()
        return Runner({"own": DataSet(genotypes, records)}, tmp_path, seed)(
            cell, grid(data="own", size=sizes)
        )

    first = run([1, 2])
    assert first["drawn"].is_unique
    assert run([3, 2])["drawn"][1] == first["drawn"][1]
    assert ran == [3]
    for changed in {"seed": 2}, {"records": table.assign(gain=0.0)}:
        run([1], **changed)
        assert ran == [1]


def test_a_killed_study_resumes_to_the_same_result(tmp_path, uninterrupted, caplog):
    program = f"import gebvkit as gk; gk.reproduce(folder={str(tmp_path)!r}, n_jobs=1, **{STUDY})"
    with subprocess.Popen([sys.executable, "-c", program]) as child:
        wait_for_cells(tmp_path, 5)
        child.kill()
    assert not list(tmp_path.glob("*.csv"))
    caplog.set_level("INFO", "gebvkit")
    assert gk.reproduce(folder=tmp_path, **STUDY).equals(uninterrupted)
    assert "of 48 cells are already done" in caplog.text


@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals")
@pytest.mark.filterwarnings("ignore::RuntimeWarning")
def test_a_cluster_gives_the_local_result_although_a_worker_is_killed(tmp_path, uninterrupted):
    distributed = pytest.importorskip("distributed")
    genotypes, table = population()
    models, scheme = (
        {"blup": gk.RRBLUP(), "lasso": gk.Lasso(random_state=0)},
        gk.cv.KFold(random_state=0),
    )
    local = gk.cross_validate(models, genotypes, table["gain"], cv=scheme).predictions
    with (
        distributed.LocalCluster(
            host="127.0.0.1",
            n_workers=2,
            threads_per_worker=1,
            dashboard_address=None,
            scheduler_kwargs={"dashboard_address": "127.0.0.1:0"},
            worker_dashboard_address=None,
            silence_logs=50,
        ) as cluster,
        gk.cluster(cluster.scheduler_address),
    ):
        remote = gk.cross_validate(models, genotypes, table["gain"], cv=scheme).predictions
        pd.testing.assert_frame_equal(remote, local, rtol=1e-6)
        assert all(
            distributed.get_client().run(lambda: "gebvkit.models.rrblup" in sys.modules).values()
        )

        victim, cells_at_kill = cluster.workers[0].pid, []

        def kill():
            wait_for_cells(tmp_path, 5)
            os.kill(victim, signal.SIGKILL)
            cells_at_kill.append(len(list(tmp_path.glob("cells/*"))))

        killer = threading.Thread(target=kill)
        killer.start()
        result = gk.reproduce(folder=tmp_path, **STUDY)
        killer.join()
    assert cells_at_kill[0] < 48
    pd.testing.assert_frame_equal(result, uninterrupted, rtol=1e-6)
