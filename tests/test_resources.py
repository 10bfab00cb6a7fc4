"""Limits on memory and threads are found, kept and given back."""

import re
import subprocess
import sys
from math import inf

import joblib
import numpy as np
import pytest
from numpy.testing import assert_allclose
from threadpoolctl import threadpool_info, threadpool_limits

import gebvkit as gk
import gebvkit._core as _core
from gebvkit import runtime
from gebvkit.limits import control_group_memory
from reference.data import calls, trait

linux = pytest.mark.skipif(sys.platform != "linux", reason="needs the memory in use")


@pytest.mark.parametrize(
    ("groups", "files", "limit"),
    [
        ("0::/", {"memory.max": 500}, 500),
        ("0::/job/step", {"job/memory.max": 700, "job/step/memory.max": "max"}, 700),
        ("0::/job", {"other/memory.max": 700, "job/memory.low": 5}, inf),
        ("4:memory:/job\n1:cpu:/\n0::/", {"memory/job/memory.limit_in_bytes": 900}, 900),
        ("4:memory:/docker/unseen", {"memory/memory.limit_in_bytes": 300}, 300),
    ],
)
def test_the_limit_is_the_lowest_on_the_way_up_from_the_own_group(tmp_path, groups, files, limit):
    assert control_group_memory(tmp_path) == inf
    files = {f"sys/fs/cgroup/{name}": text for name, text in files.items()}
    for name, text in (files | {"proc/self/cgroup": groups}).items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(f"{text}\n")
    assert control_group_memory(tmp_path) == limit


def test_a_fit_beyond_the_limit_of_the_job_is_refused_with_its_whole_need():
    X = calls(10_000, 20)
    _core.set_job_memory(2e9)
    try:
        with pytest.raises(gk.InputError, match=r"need 2.4 GB .* limited to 2 GB"):
            gk.KernelBLUP().fit(X, trait(X))
    finally:
        _core.set_job_memory(control_group_memory())


@linux
@pytest.mark.parametrize(("limit", "field", "flag"), [("AS", 0, "-v"), ("DATA", 5, "-d")])
def test_ulimit_counts_with_what_is_already_in_use(limit, field, flag):
    program = f"""if True:
        import resource, gebvkit._core as core
        used = int(open("/proc/self/statm").read().split()[{field}]) * resource.getpagesize()
        resource.setrlimit(resource.RLIMIT_{limit}, (used + 100_000_000, -1))
        core.require_memory(90e6, "Less")
        core.require_memory(110e6, "More")"""
    run = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert re.search(f"More would need 110 MB .* ulimit {flag} allows .* at least", run.stderr)


def test_a_quota_of_processors_limits_the_default(monkeypatch):
    monkeypatch.setattr(joblib, "cpu_count", lambda: 1)
    runtime._processors.cache_clear()
    try:
        assert (runtime.thread_count(None), runtime.thread_count(3)) == (1, 3)
    finally:
        runtime._processors.cache_clear()


def blas():
    return {pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"}


def test_blas_gets_its_threads_back_in_whichever_order_jobs_end():
    with threadpool_limits(2, "blas"):
        first, second = runtime.blas_threads(1), runtime.blas_threads(1)
        first.__enter__()
        second.__enter__()
        first.__exit__(None, None, None)
        during = blas()
        second.__exit__(None, None, None)
        assert (during, blas()) == ({1}, {2})


def test_a_users_limit_on_blas_is_never_raised():
    with threadpool_limits(1), runtime.blas_threads(4):
        assert blas() == {1}


def test_the_multiprocessing_backend_gives_the_same_validation():
    X = calls(60, 40)

    def predicted():
        result = gk.cross_validate(gk.RRBLUP(), X, trait(X), cv=3, random_state=0, n_jobs=2)
        return np.asarray(result.predictions["predicted"])

    expected = predicted()
    with joblib.parallel_config("multiprocessing"):
        assert_allclose(predicted(), expected)
