"""The tables and figures of Wimmer et al. (2013), Genetics 195:573.

Determinedness is individuals / markers, and complexity is QTL / individuals.
"""

from collections.abc import Sequence
from functools import partial
from typing import Any

import pandas as pd

from gebvkit.errors import InputError
from gebvkit.studies import wimmer_cells as cells
from gebvkit.studies import wimmer_values as paper
from gebvkit.studies.grid import Runner, grid
from gebvkit.studies.study import Chart, Study, beside_paper, tidy

ERROR, ABILITY = "normalised L2 error", "predictive ability"
_SCENARIO = ["determinedness", "complexity"]


def _levels(count: int) -> list[float]:
    return [k / count for k in range(1, count + 1)]


def recovery_surface(
    run: Runner,
    *,
    determinedness: Sequence[float] | None = None,
    levels: int = 20,
    heritability: Sequence[float] = (0.75,),
    methods: Sequence[str] = tuple(cells.METHODS),
    replicates: int = 4,
    n_markers: int = 2000,
    n_iter: int = 5000,
) -> pd.DataFrame:
    scenarios = grid(
        replicate=range(replicates),
        determinedness=determinedness or _levels(levels),
        complexity=_levels(levels),
        heritability=heritability,
        method=methods,
        n_markers=n_markers,
        n_iter=n_iter,
    )
    table = tidy(
        run(cells.recovery, scenarios),
        ["method", "heritability", *_SCENARIO],
        [ERROR, "sensitivity, 20 largest"],
    )
    table = table[(table["measure"] == ERROR) | table["method"].isin(["LASSO", "Elastic net"])]
    limit = "most complexity with error < 0.5"
    errors = table[table["measure"] == ERROR]
    accurate = errors.assign(**{limit: errors["complexity"].where(errors["value"] < 0.5, 0)})
    limits = (
        accurate.groupby(["method", "heritability", "determinedness"], sort=False)[limit]
        .max()
        .reset_index(name="value")
    )
    table = pd.concat([table, limits.assign(measure=limit)], ignore_index=True)
    return beside_paper(
        table,
        ["method", "heritability", "determinedness", "measure"],
        {("BayesB", 0.75, 1.0, limit): 0.2},
    )


def figure_2(
    run: Runner, *, levels: int = 20, replicates: int = 4, n_markers: int = 2000, n_iter: int = 5000
) -> pd.DataFrame:
    table = recovery_surface(
        run,
        methods=["LASSO"],
        levels=levels,
        replicates=replicates,
        n_markers=n_markers,
        n_iter=n_iter,
    )
    errors = table[table["measure"] == ERROR].set_index(_SCENARIO)["value"].rename(ERROR)
    return table[table["measure"].str.startswith("sensitivity")].join(errors, on=_SCENARIO)


def figure_6(
    run: Runner, *, levels: int = 20, replicates: int = 10, n_markers: int = 2000
) -> pd.DataFrame:
    rows = grid(
        replicate=range(replicates),
        data=list(run.data),
        determinedness=_levels(levels),
        levels=levels,
        n_markers=n_markers,
    )
    return tidy(run(cells.recovery_under_ld, rows), ["data", *_SCENARIO], [ERROR])


def figure_7(
    run: Runner,
    *,
    n_individuals: int = 200,
    n_markers: int = 250_000,
    complexity: Sequence[float] = (0.02, 0.04, 0.06, 0.08, 0.1, 0.12, 0.14, 0.16, 0.18, 0.2),
    heritability: Sequence[float] = (0.25, 0.5, 0.75, 1.0),
    replicates: int = 10,
) -> pd.DataFrame:
    scenarios = grid(
        replicate=range(replicates),
        heritability=heritability,
        complexity=complexity,
        method="LASSO",
        determinedness=n_individuals / n_markers,
        n_markers=n_markers,
    )
    results = run(cells.recovery, scenarios)
    results["QTL"] = (results["complexity"] * n_individuals).round()
    curves, limit = (
        tidy(results, ["heritability", "QTL"], ["sensitivity"]),
        "most QTL with sensitivity > 0.5",
    )
    limits = (
        curves["QTL"]
        .where(curves["value"] > 0.5, 0)
        .groupby(curves["heritability"])
        .max()
        .reset_index(name="value")
    )
    table = pd.concat(
        [
            curves,
            limits.assign(measure=limit),
            tidy(results, ["heritability"], ["false positives"]),
        ],
        ignore_index=True,
    )
    values = {
        (0.5, limit): 4,
        (1.0, limit): 20,
        (0.5, "false positives"): 19.4,
        (1.0, "false positives"): 39.7,
    }
    return beside_paper(table, ["heritability", "measure"], values)


def table_1(run: Runner, *, subsets: int = 100) -> pd.DataFrame:
    results = run(cells.description, grid(data=list(run.data), subsets=subsets))
    return beside_paper(
        tidy(results, ["data"], list(results.columns.drop(["data", "subsets"]))),
        ["data", "measure"],
        paper.TABLE_1,
    )


def table_2(
    run: Runner,
    *,
    determinedness: Sequence[float] = (0.1, 0.25, 0.5, 1.0),
    complexity: Sequence[float] = (0.1, 0.25, 0.5, 1.0),
    methods: Sequence[str] = ("LASSO", "Elastic net", "RR-BLUP"),
    heritability: float = 0.75,
    replicates: int = 10,
    n_markers: int = 2000,
) -> pd.DataFrame:
    scenarios = grid(
        replicate=range(replicates),
        determinedness=determinedness,
        method=methods,
        complexity=complexity,
        heritability=heritability,
        n_markers=n_markers,
    )
    return _abilities(
        run(cells.simulated_ability, scenarios),
        ["determinedness", "method", "complexity"],
        paper.TABLE_2,
    )


def table_3(
    run: Runner,
    *,
    traits: Sequence[str] | None = None,
    methods: Sequence[str] = tuple(cells.METHODS),
    replicates: int = 10,
    n_iter: int = 50_000,
    pi: float | None = None,
) -> pd.DataFrame:
    """By default `pi` is the paper's: 0.975 for over 100,000 markers, and otherwise 0.7."""
    rows = []
    for name, data in run.data.items():
        wanted = traits or [trait for listed in paper.TRAITS.values() for trait in listed]
        if not (present := [t for t in wanted if data.records is not None and t in data.records]):
            raise InputError(
                f"the records of {name} have none of the traits. Name them: --set traits=A+B."
            )
        chosen = pi or (0.975 if data.genotypes.shape[1] > 100_000 else 0.7)
        rows += grid(
            replicate=range(replicates),
            data=name,
            trait=present,
            method=methods,
            pi=chosen,
            n_iter=n_iter,
        )
    return _abilities(run(cells.real_ability, rows), ["data", "trait", "method"], paper.TABLE_3)


def table_4(
    run: Runner,
    *,
    heritability: Sequence[float] = (0.1, 0.5, 0.9),
    n_qtl: Sequence[int] = (1, 10, 100),
    replicates: int = 10,
    n_markers: int = 2000,
    n_iter: int = 5000,
) -> pd.DataFrame:
    scenarios = grid(
        replicate=range(replicates),
        data=list(run.data),
        heritability=heritability,
        n_qtl=n_qtl,
        method=["BayesB", "RR-BLUP"],
        n_markers=n_markers,
        n_iter=n_iter,
    )
    return _abilities(
        run(cells.ability_on_real_genotypes, scenarios),
        ["heritability", "n_qtl", "data", "method"],
        paper.TABLE_4,
    )


def _abilities(results: pd.DataFrame, by: list[str], values: dict[Any, Any]) -> pd.DataFrame:
    table = tidy(results, by, [ABILITY, "share of folds without markers"])
    return beside_paper(table, [*by, "measure"], {(*key, ABILITY): v for key, v in values.items()})


_SMALL = {"levels": 4, "replicates": 1, "n_markers": 300}
_SHORT = _SMALL | {"n_iter": 300}
STUDIES = {
    "wimmer-table-1": Study(
        "The data sets and their LD", table_1, Chart("bars", "data"), {"subsets": 1}, "genotypes"
    ),
    "wimmer-table-2": Study(
        "Predictive ability with independent markers",
        table_2,
        Chart("lines", "complexity", "method", ["determinedness"], [ABILITY]),
        {"determinedness": (0.1, 0.25), "complexity": (0.1, 1.0), "replicates": 1},
    ),
    "wimmer-table-3": Study(
        "Predictive ability for real traits",
        table_3,
        Chart("bars", "trait", "method", ["data"], [ABILITY]),
        {"replicates": 1, "n_iter": 200, "methods": ("LASSO", "BayesB", "RR-BLUP")},
        "genotypes and records",
    ),
    "wimmer-table-4": Study(
        "Predictive ability for traits simulated on real genotypes",
        table_4,
        Chart("lines", "n_qtl", "method", ["data", "heritability"], [ABILITY], log_x=True),
        {"replicates": 1, "n_iter": 300, "heritability": (0.5,)},
        "genotypes",
    ),
    "wimmer-figure-1": Study(
        "Error of marker effects",
        recovery_surface,
        Chart("heat map", "determinedness", "complexity", ["method"], [ERROR]),
        _SHORT,
    ),
    "wimmer-figure-2": Study(
        "The LASSO's sensitivity against its error", figure_2, Chart("points", ERROR), _SHORT
    ),
    "wimmer-figure-3": Study(
        "Error against complexity",
        partial(recovery_surface, determinedness=(0.05, 0.5)),
        Chart("lines", "complexity", "method", ["determinedness"], [ERROR]),
        _SHORT,
    ),
    "wimmer-figure-4": Study(
        "Error against complexity, by heritability",
        partial(recovery_surface, determinedness=(0.5,), heritability=(0.5, 1.0)),
        Chart("lines", "complexity", "method", ["heritability"], [ERROR]),
        _SHORT,
    ),
    "wimmer-figure-6": Study(
        "The LASSO's error under real LD",
        figure_6,
        Chart("heat map", "determinedness", "complexity", ["data"]),
        _SMALL,
        "genotypes",
    ),
    "wimmer-figure-7": Study(
        "The LASSO's sensitivity with very many markers",
        figure_7,
        Chart("lines", "QTL", "heritability", measures=["sensitivity"]),
        {"n_markers": 5000, "replicates": 1, "complexity": (0.02, 0.1, 0.2)},
    ),
}
