"""Wimmer's question for the user's own population: when would variable selection pay?"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

import gebvkit.simulate as simulate
from gebvkit.cv import RandomSplit
from gebvkit.cv.splitter import record_splits
from gebvkit.data.genotypes import Genotypes
from gebvkit.data.quality import marker_statistics
from gebvkit.data.records import training_problem
from gebvkit.errors import InputError
from gebvkit.evaluation import normalised_error
from gebvkit.evaluation.measures import correlation
from gebvkit.models.elastic_net import Lasso
from gebvkit.models.hold_out import Fold, hold_out
from gebvkit.models.rrblup import RRBLUP
from gebvkit.parameters import checked_count
from gebvkit.studies.grid import DataSet, Outcome, Runner, grid
from gebvkit.studies.study import Chart, tidy

_GAIN, _ERROR = "gain in accuracy over RR-BLUP", "error of effects"
_WORTHWHILE = 0.01
_TRUSTED_ERROR = 0.5
CHART = Chart("lines", "n_qtl", "heritability", measures=[_GAIN, _ERROR], log_x=True)


@dataclass(frozen=True, eq=False)
class Advice:
    """`table` has each measure and its standard error, by heritability and number of QTL."""

    table: pd.DataFrame
    n_individuals: int

    def __repr__(self) -> str:
        paragraphs = [
            self._about(float(h2), part) for h2, part in self.table.groupby("heritability")
        ]
        return "\n\n".join(
            [
                f"From traits simulated on {self.n_individuals:,} of your individuals, with the "
                "LASSO for variable selection:",
                *paragraphs,
                "The simulated QTL are among the markers, which favours variable selection. Most "
                "real traits have many QTL.",
            ]
        )

    def _about(self, heritability: float, part: pd.DataFrame) -> str:
        gain, error = (part[part["measure"] == name].set_index("n_qtl") for name in (_GAIN, _ERROR))
        clear = gain["value"] > np.maximum(2 * gain["standard_error"], _WORTHWHILE)
        verdict = "variable selection does not clearly beat RR-BLUP, however few the QTL."
        if clear.any():
            most, best = clear[clear].index.max(), gain["value"].idxmax()
            verdict = (
                f"variable selection should beat RR-BLUP up to about {most:,} QTL, where it gains "
                f"{gain.loc[most, 'value']:.2f} in accuracy. Its largest gain is "
                f"{gain.loc[best, 'value']:.2f}, at {best:,} QTL."
            )
        trusted = error.index[(error["value"] < _TRUSTED_ERROR).cummin()]
        effects = (
            f"can be trusted up to about {trusted.max():,} QTL"
            if len(trusted)
            else "cannot be trusted to point at the QTL"
        )
        return (
            f"At a heritability of {heritability:.2f}, {verdict} Single marker effects {effects}."
        )


def advise(
    genotypes: Genotypes,
    y: Any = None,
    *,
    n_qtl: Sequence[int] = (1, 3, 10, 30, 100, 300, 1000),
    heritabilities: Sequence[float] | None = None,
    replicates: int = 10,
    random_state: int = 1,
    n_jobs: int | None = None,
    **arguments: Any,
) -> Advice:
    """Simulates traits on the genotypes, and compares the LASSO with RR-BLUP on a held-out fifth.

    With records `y`, and any further arguments of `fit`, the heritability is theirs by REML, and
    only the individuals that have them are used. Without, it is 0.2, 0.5 and 0.8.
    """
    if y is not None:
        problem = training_problem(genotypes, y, **arguments)
        estimate = RRBLUP(n_jobs=n_jobs).fit_problem(problem).heritability_
        heritabilities = heritabilities or [float(np.clip(round(estimate, 2), 0.02, 0.98))]
        genotypes = problem.candidates()
    eligible = (np.abs(marker_statistics(genotypes)["frequency"] - 0.5) < 0.449).sum()
    if not (counts := [count for count in n_qtl if count <= eligible]) or len(genotypes) < 25:
        raise InputError(
            "advice needs 25 individuals, and markers with a minor allele frequency over 5%."
        )
    cells = grid(
        replicate=range(checked_count(replicates, "replicates", 2)),
        heritability=list(heritabilities or (0.2, 0.5, 0.8)),
        n_qtl=counts,
        data="own",
    )
    results = Runner({"own": DataSet(genotypes)}, seed=random_state, n_jobs=n_jobs)(_cell, cells)
    return Advice(
        tidy(results, ["heritability", "n_qtl"], ["accuracy of RR-BLUP", _GAIN, _ERROR]),
        len(genotypes),
    )


def _cell(seed: int, data: DataSet, replicate: int, heritability: float, n_qtl: int) -> Outcome:
    trait = simulate.trait(data.genotypes, n_qtl, heritability, random_state=seed)
    problem = training_problem(data.genotypes, trait.phenotype, outliers="keep")

    def judge(fold: Fold) -> Outcome:
        truth = trait.records["true_value"].iloc[fold.validation.rows]
        values = (fit.values_of(fold.validation)["gebv"] for fit in fold.fits.values())
        selected, blup = (correlation(gebv, truth) for gebv in values)
        return {
            "accuracy of RR-BLUP": blup,
            _GAIN: selected - blup,
            _ERROR: normalised_error(fold.fits["LASSO"].coef_, trait.effects),
        }

    splits = record_splits(problem, RandomSplit(0.2, repeats=1, random_state=seed))
    models = {"LASSO": Lasso(random_state=seed), "RR-BLUP": RRBLUP()}
    return hold_out(models, problem, splits, judge)[0]
