"""Running one of the papers' studies, and writing its table and figure."""

import inspect
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import pandas as pd

from gebvkit.data.genotypes import Genotypes
from gebvkit.errors import InputError, examples
from gebvkit.io.destinations import Output, check_outputs, table_and_picture
from gebvkit.io.output import write_table
from gebvkit.io.text import FilePath
from gebvkit.studies import usai, usai_mice, wimmer
from gebvkit.studies.grid import DataSet, Runner
from gebvkit.studies.study import Study

STUDIES = dict(sorted((usai.STUDIES | usai_mice.STUDIES | wimmer.STUDIES).items()))
_HEADER = "(?=(.*,)?measure(,|$))(.*,)?value(,.*)?"


def _study(name: str) -> Study:
    if name not in STUDIES:
        raise InputError(f'there is no study "{name}". They are {examples(STUDIES, len(STUDIES))}.')
    return STUDIES[name]


def outputs_of(name: str, folder: FilePath) -> tuple[Output, Output]:
    """A study's table and figure."""
    _study(name)
    return table_and_picture(Path(folder, name), _HEADER)


def settings_of(name: str) -> dict[str, Any]:
    """What can be varied in a study, with the paper's values."""
    parameters = inspect.signature(STUDIES[name].run).parameters.values()
    return {
        p.name: p.default for p in parameters if p.default is not p.empty and p.name != "measures"
    }


def reproduce(
    name: str,
    folder: FilePath | None = None,
    *,
    data: Mapping[str, Genotypes | tuple[Genotypes, pd.DataFrame | None]] | None = None,
    quick: bool = False,
    random_state: int = 1,
    n_jobs: int | None = None,
    **settings: Any,
) -> pd.DataFrame:
    """A study's tidy table, with the paper's value beside ours wherever it gives one.

    Args:
        name: as in "wimmer-table-2" or "usai-figure-1".
        folder: gets NAME.csv, NAME.png and the finished cells, from which a rerun resumes.
        data: genotypes, or genotypes and records, by name. The names "rice", "wheat", "arabidopsis"
            and "mice" say that they are the papers' own, and bring up the papers' values.
        quick: a small version.
        settings: changes to the paper's design.
    """
    study, known = _study(name), settings_of(name)
    if unknown := settings.keys() - known.keys():
        raise InputError(f"{name} has no setting {examples(unknown)}. It has {examples(known, 9)}.")
    sets = {k: DataSet(*v) if isinstance(v, tuple) else DataSet(v) for k, v in (data or {}).items()}
    runner = Runner(sets, None if folder is None else Path(folder, "cells"), random_state, n_jobs)
    study.check_data(runner)
    outputs = () if folder is None else outputs_of(name, folder)
    check_outputs(outputs, folder=runner.folder)
    settings = {
        k: [v]
        if isinstance(known[k], tuple | None) and k != "pi" and not isinstance(v, list | tuple)
        else v
        for k, v in settings.items()
    }
    table = study.run(runner, **(dict(study.quick if quick else {}) | settings))
    if outputs:
        from gebvkit.report import charts

        write_table(table.reset_index(drop=True), outputs[0].path)
        charts.save(charts.draw(table, study.chart, study.title), outputs[1].path)
    return table
