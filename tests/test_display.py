import os
import subprocess
import sys

import pytest

import gebvkit as gk
from reference.data import population


def test_reprs_are_short_and_hold_the_main_facts():
    genotypes, table = population()
    model = gk.RRBLUP(0.25)
    assert repr(model) == "RRBLUP(heritability=0.25)"
    assert "text/html" in model._repr_mimebundle_()
    facts = {
        "120 individuals x 200 markers": genotypes,
        "fitted to gain": model.fit(genotypes, table["gain"]),
        "KFold, 150 splits": gk.cross_validate(model, genotypes, table["gain"]),
        "4 penalties": gk.lars_path(genotypes, table["gain"], max_steps=3),
        "A panel of 5 markers": gk.choose_panel(genotypes, table["gain"], 5, sizes=[2]),
    }
    for fact, result in facts.items():
        assert fact in repr(result)
        assert len(repr(result).splitlines()) < 12


def test_in_a_notebook_users_text_stays_text():
    genotypes, table = population()
    ids = "<b>" + genotypes.samples
    genotypes = gk.Genotypes.from_array(genotypes.to_numpy(), ids)
    y = table["gain"].set_axis(ids).rename("<b>")
    pages = [
        genotypes._repr_html_(),
        gk.RRBLUP().fit(genotypes, y)._repr_mimebundle_()["text/html"],
        gk.cross_validate({"<b>": gk.RRBLUP()}, genotypes, y)._repr_html_(),
    ]
    assert all("&lt;b&gt;" in page and "<b>" not in page for page in pages)


@pytest.mark.skipif(sys.platform == "win32", reason="needs a pseudo-terminal")
def test_progress_shows_only_when_asked_for_and_only_on_a_terminal():
    program = """if True:
        import sys, numpy as np, gebvkit as gk
        X = np.random.default_rng(0).integers(3, size=(50, 40))
        gk.Lasso().fit(X, X[:, 0])
        print("asked", file=sys.stderr, flush=True)
        with gk.show_progress():
            gk.Lasso().fit(X, X[:, 0])"""
    command, environment = [sys.executable, "-c", program], os.environ | {"TERM": "xterm"}
    assert subprocess.run(command, capture_output=True, check=True).stderr == b"asked\n"
    screen, terminal = os.openpty()
    subprocess.run(command, stderr=terminal, env=environment, check=True)
    shown = os.read(screen, 1 << 16)
    os.close(screen)
    os.close(terminal)
    assert shown.startswith(b"asked")
    assert b"Choosing the penalty" in shown
    assert b"-:--:--" in shown  # the time remaining, before it is known
