"""Imports run one way, in the order of docs/architecture.md."""

import re
from graphlib import TopologicalSorter
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PYTHON = (
    "errors display parameters signals limits runtime data io cv models evaluation simulate "
    "studies report api cli"
)
CPP = "kernels runtime matrix text solvers bindings"


@pytest.mark.parametrize(
    ("folder", "files", "statement", "layers"),
    [
        ("python/gebvkit", "*.py", r"(?m)^ *(?:from|import) gebvkit\.(?!_)([\w.]+)", PYTHON),
        ("cpp", "*.?pp", r'#include "([\w/]+)', CPP),
    ],
    ids=["Python", "C++"],
)
def test_a_module_imports_only_from_its_layer_or_those_before(folder, files, statement, layers):
    order, imports = layers.split(), {}
    for path in (ROOT / folder).rglob(files):
        name = path.relative_to(ROOT / folder).with_suffix("").parts
        if name[0] in order:
            found = re.findall(statement, path.read_text("utf-8"))
            used = {tuple(re.split("[./]", module)) for module in found} - {name}
            assert [m for m in used if order.index(m[0]) > order.index(name[0])] == [], path
            imports[name] = imports.get(name, set()) | used
    assert len(list(TopologicalSorter(imports).static_order())) > 20  # raises on a cycle
