"""Interruption, processes and threads, failing disks, old files and degenerate problems."""

import multiprocessing
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone

import gebvkit as gk
from gebvkit.runtime import job
from reference.data import calls, trait
from reference.models import quick_models

posix_only = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals and fork")
X = calls(60, 90, missing=0.03)
Y = trait(X)


@pytest.fixture(params=[*quick_models(), gk.RRBLUP(solver="iterative")], ids=repr)
def model(request):
    return clone(request.param)


@posix_only
@pytest.mark.parametrize(
    "solve",
    [
        lambda X, y: gk.lars_path(X, y, max_steps=10**6),
        lambda X, y: gk.enet_path(X, y, alphas=np.geomspace(1, 1e-6, 5000), tol=1e-9),
        lambda X, y: gk.ElasticNet(alphas=20_000).fit(X, y),
        lambda X, y: gk.BayesA(n_iter=10**6).fit(X, y),
        lambda X, y: gk.RRBLUP(1 - 1e-9, solver="iterative").fit(
            X[np.arange(40_000) % 3000], np.resize(y, 40_000)
        ),
        lambda X, y: gk.cross_validate(gk.BayesB(n_iter=10**6), X, y),
    ],
    ids=["LARS", "path", "folds", "Gibbs", "conjugate gradients", "threads"],
)
def test_an_interrupt_ends_a_solver_that_would_run_for_minutes(solve):
    genotypes = gk.simulate.independent_markers(3000, 3000, random_state=0)
    genotypes = genotypes.without_ids()
    earlier = signal.signal(signal.SIGVTALRM, signal.default_int_handler)
    try:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0.4)
        with pytest.raises(KeyboardInterrupt):
            solve(genotypes, np.random.default_rng(0).normal(size=3000))
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
        signal.signal(signal.SIGVTALRM, earlier)
    assert np.isfinite(gk.Lasso(0.1).fit(X, Y).coef_).all()


def predictions(model):
    return model.fit(X, Y).predict(X)


@posix_only
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_forked_child_can_use_threads_after_its_parent_has():
    models = [model.set_params(n_jobs=2) for model in quick_models()]
    expected = [predictions(clone(model)) for model in models]
    with job(2), multiprocessing.get_context("fork").Pool(1) as pool:
        assert_allclose(pool.map_async(predictions, models).get(timeout=120), expected, rtol=1e-6)


def test_python_threads_can_fit_at_once():
    models = [model.set_params(n_jobs=2) for model in quick_models()]
    expected = [predictions(clone(model)) for model in models]
    with ThreadPoolExecutor(4) as pool:
        assert_allclose(list(pool.map(predictions, models)), expected, rtol=1e-6)


@pytest.mark.parametrize("scale", [1, 0.3], ids=["packed", "dense"])
def test_read_only_strided_arrays_give_the_same_model(model, scale):
    spaced, y = np.zeros((120, 270)), np.repeat(Y, 2)
    spaced[::-2, ::3] = scale * X
    spaced.flags.writeable = y.flags.writeable = False
    found = clone(model).fit(spaced[::-2, ::3], y[::2]).predict(spaced[::-2, ::3])
    assert_allclose(found, model.fit(scale * X, Y).predict(scale * X), rtol=1e-9)


@posix_only
@pytest.mark.parametrize("handler", ["SIG_IGN", "SIG_DFL"], ids=["full disk", "killed"])
def test_a_failure_while_saving_leaves_the_earlier_file_whole(tmp_path, handler):
    gk.RRBLUP().fit(X, Y).save(path := tmp_path / "m.gebv")
    earlier = path.read_bytes()
    program = f"""if True:
        import resource, signal, sys, gebvkit as gk
        model = gk.load(sys.argv[1])
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        resource.setrlimit(resource.RLIMIT_FSIZE, (2000, 2000))
        signal.signal(signal.SIGXFSZ, signal.{handler})
        model.save(sys.argv[1])"""
    run = subprocess.run([sys.executable, "-c", program, path], capture_output=True, text=True)
    assert "has room" in run.stderr if handler == "SIG_IGN" else run.returncode == -signal.SIGXFSZ
    assert path.read_bytes() == earlier


@pytest.mark.parametrize(
    "path", sorted((Path(__file__).parent / "files").glob("*.gebv")), ids=lambda p: p.name
)
def test_files_of_earlier_releases_give_the_values_that_they_gave(path):
    """The files are never rewritten. A new format adds its own."""
    expected = pd.read_csv(path.with_suffix(".csv"), index_col=0)
    candidates, model = gk.read_genotypes(path.with_name("candidates.txt")), gk.load(path)
    values = model.breeding_values(candidates, reliability="reliability" in expected)
    assert_allclose(values, expected, rtol=1e-6)
    assert model.summary()["individuals"] == 30


def fitted_or_refused(model, X, y, cause):
    try:
        return model.fit(X, y).breeding_values(X)["gebv"].to_numpy()
    except gk.InputError as error:
        if cause not in str(error):
            raise
        return None


def test_two_individuals_are_ranked_in_order_or_refused_for_validation(model):
    values = fitted_or_refused(model, np.array([[0, 2, 1], [2, 0, 1]]), [1.0, 3.0], "individuals")
    assert values is None or -1.05 <= values[0] <= 1e-9
    assert values is None or values.sum() == pytest.approx(0, abs=1e-9)


def test_a_constant_trait_or_constant_markers_give_the_mean(model):
    assert_array_equal(clone(model).fit(X, np.full(60, 7.5)).predict(X), 7.5)
    assert_allclose(model.fit(np.ones((60, 9)), Y).predict(X[:, :9]), Y.mean())


def test_one_marker_gets_nearly_its_least_squares_effect(model):
    x = np.tile([0.0, 1, 2], 20)[:, None]
    y = 3 * x[:, 0] + np.random.default_rng(0).normal(0, 0.3, 60)
    least_squares = np.polyval(np.polyfit(x[:, 0], y, 1), x[:, 0])
    assert_allclose(model.fit(x, y).predict(x), least_squares, atol=0.2)


def test_infinite_values_are_refused(model):
    infinite = np.where(np.arange(60) == 3, np.inf, 1.0)
    for arguments, options in [
        ((np.column_stack([X, infinite]), Y), {}),
        ((X, Y * infinite), {}),
        ((X, Y), {"sample_weight": infinite}),
        ((X, Y), {"fixed": (Y * infinite)[:, None]}),
    ]:
        with pytest.raises(gk.InputError, match=r"finite"):
            model.fit(*arguments, **options)
