"""The mouse analyses of Usai, Goddard and Hayes (2009).

The records need the columns `sex`, `cage`, `sire` and `dam`. Traits are corrected for sex. A
pedigree model of all records, with cages, gives the breeding values that stand in for true ones.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd

import gebvkit.cv as cv
from gebvkit.cv.splitter import record_splits
from gebvkit.data.genotypes import Genotypes
from gebvkit.data.pedigree import Pedigree
from gebvkit.data.quality import marker_statistics
from gebvkit.data.records import training_problem
from gebvkit.evaluation.measures import correlation, slope
from gebvkit.io.phenotypes import factor_column, numeric_column
from gebvkit.models.bayes import BayesA
from gebvkit.models.hold_out import Fold, hold_out
from gebvkit.models.kernel_blup import KernelBLUP
from gebvkit.models.lars import LassoLars
from gebvkit.models.linear import LinearModel
from gebvkit.models.rrblup import RRBLUP
from gebvkit.studies.grid import DataSet, Outcome, Runner, grid
from gebvkit.studies.study import Chart, Study, beside_paper, tidy
from gebvkit.studies.usai import METHODS

_REFERENCE_SHARE = 1600 / 1885
_TRAITS = ("weight_6wk", "growth_slope", "body_length")
_SELECTED = {
    (trait, "LASSO-LARS", measure): value
    for trait, counts in zip(_TRAITS, [(262, 173), (180, 168), (125, 93)], strict=True)
    for measure, value in zip(("markers", "cages"), counts, strict=True)
}


@dataclass(frozen=True)
class _Mice:
    genotypes: Genotypes
    table: pd.DataFrame
    """`y`, `cage`, `family` and the pedigree model's `ebv`, for the genotyped."""
    variances: pd.Series

    @classmethod
    def of(cls, data: DataSet, trait: str) -> "_Mice":
        columns = {
            name: factor_column(data.records, name) for name in ("sex", "cage", "sire", "dam")
        }
        table = pd.DataFrame(columns | {"y": numeric_column(data.records, trait)}).dropna(
            subset=["y", "sex", "cage"]
        )
        table["y"] -= table.groupby("sex")["y"].transform("mean")
        pedigree = Pedigree(table)
        model = KernelBLUP(pedigree=pedigree).fit(None, table["y"], random=table[["cage"]])
        table = table.assign(ebv=model.breeding_values()["gebv"], family=pedigree.families())
        return cls(
            data.genotypes,
            table[table.index.isin(data.genotypes.samples)],
            model.variance_components_,
        )

    def validate(self, model: LinearModel, scheme: cv.Scheme) -> pd.DataFrame:
        """As in the paper, the records keep their cage effects, and the models predict them."""
        table = self.table
        problem = training_problem(
            self.genotypes, table["y"], random=table[["cage"]], outliers="keep"
        )
        splits = record_splits(problem, scheme)
        return pd.DataFrame(hold_out({"model": model}, problem, splits, self._measures))

    def _measures(self, fold: Fold) -> dict[str, float]:
        model, validation = fold.fits["model"], self.table.loc[fold.validation.ids]
        gebv = model.values_of(fold.validation)["gebv"]
        predicted = (
            gebv + fold.validation.random.matrix @ model.random_effects_["effect"].to_numpy()
        )
        return {
            "accuracy": correlation(gebv, validation["ebv"]),
            "slope of EBV": slope(gebv, validation["ebv"]),
            "predictive ability": correlation(predicted, validation["y"]),
            "slope of records": slope(predicted, validation["y"]),
            "markers": int(np.count_nonzero(model.coef_)),
            "cages": int(np.count_nonzero(model.random_effects_["effect"])),
        }


def method_cell(
    seed: int, data: DataSet, trait: str, method: str, replicates: int, n_iter: int
) -> Outcome:
    mice = _Mice.of(data, trait)
    frequency = marker_statistics(mice.genotypes)["frequency"]
    genetic, cage, residual = mice.variances
    ratios = {
        "markers": residual / genetic * (2 * frequency * (1 - frequency)).sum(),
        "cage": residual / cage,
    }
    model = {
        "LASSO-LARS": LassoLars(cv=cv.RandomSplit(0.5, repeats=replicates), random_state=seed),
        "BayesA": BayesA(df=4, n_iter=n_iter, burn_in=n_iter // 11, n_chains=1, random_state=seed),
        "BLUP": RRBLUP(variance_ratios=ratios),
    }[method]
    return mice.validate(model, cv.RandomSplit(1 - _REFERENCE_SHARE, repeats=1, random_state=seed))


def halves_cell(
    seed: int, data: DataSet, trait: str, split: str, size: int, halvings: int
) -> Outcome:
    mice = _Mice.of(data, trait)
    scheme = cv.WithinFamily if split == "within families" else cv.AcrossFamilies
    halves = scheme(mice.table["family"], repeats=halvings, random_state=seed)
    return mice.validate(LassoLars(size), halves)


def _methods(
    run: Runner,
    measures: list[str],
    *,
    traits: Sequence[str] = _TRAITS,
    methods: Sequence[str] = tuple(METHODS),
    replicates: int = 1000,
    n_iter: int = 11_000,
) -> pd.DataFrame:
    results = run(
        method_cell,
        grid(
            method=methods, data=list(run.data), trait=traits, replicates=replicates, n_iter=n_iter
        ),
    )
    table = tidy(results, ["data", "trait", "method"], measures)
    return beside_paper(
        table,
        ["data", "trait", "method", "measure"],
        {("mice", *key): value for key, value in _SELECTED.items()},
    )


def table_6(
    run: Runner,
    *,
    traits: Sequence[str] = _TRAITS,
    halvings: int = 10,
    replicates: int = 1000,
    n_iter: int = 11_000,
) -> pd.DataFrame:
    """Each half selects as many markers as the reference population of Table 4 did."""
    sizes = _methods(
        run,
        ["markers"],
        traits=traits,
        methods=["LASSO-LARS"],
        replicates=replicates,
        n_iter=n_iter,
    )
    cells = [
        cell
        for row in sizes.itertuples()
        for cell in grid(
            data=row.data,
            trait=row.trait,
            split=["across families", "within families"],
            size=int(row.value),
            halvings=halvings,
        )
    ]
    return tidy(
        run(halves_cell, cells), ["data", "trait", "split"], ["accuracy", "predictive ability"]
    )


def _study(title: str, run: Callable[..., pd.DataFrame], series: str, **quick: int) -> Study:
    small = {"traits": _TRAITS[:1], "replicates": 4, "n_iter": 220} | quick
    return Study(title, run, Chart("bars", "trait", series), small, "genotypes and records")


STUDIES = {
    "usai-table-4": _study(
        "Accuracy in the mice",
        partial(_methods, measures=["accuracy", "slope of EBV", "markers", "cages"]),
        "method",
    ),
    "usai-table-5": _study(
        "Predictive ability in the mice",
        partial(_methods, measures=["predictive ability", "slope of records"]),
        "method",
    ),
    "usai-table-6": _study("The mice, within and across families", table_6, "split", halvings=2),
}
