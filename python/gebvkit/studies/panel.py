"""Usai's low-density panel: the markers that the LASSO selects, and what they lose against all."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import pandas as pd

from gebvkit.data.genotypes import Genotypes
from gebvkit.data.records import training_problem
from gebvkit.errors import InputError
from gebvkit.evaluation.cross_validation import cross_validate
from gebvkit.models.lars import LassoLars
from gebvkit.models.rrblup import RRBLUP
from gebvkit.parameters import checked_count
from gebvkit.runtime import quiet

_ALL = "all markers"
_LARGEST_SHARE = 0.7


@dataclass(frozen=True, eq=False)
class Panel:
    """Attributes:

    curve: by `n_markers`, the validated `predictive_ability`, and its `loss` against RR-BLUP on all
        markers, which is the last row.
    markers: the chosen panel, with each marker's effect.
    model: predicts from those markers alone.
    """

    curve: pd.DataFrame
    markers: pd.DataFrame
    model: LassoLars

    def __repr__(self) -> str:
        return f"A panel of {len(self.markers):,} markers\n{self.curve.round(3).to_string()}"


def choose_panel(
    genotypes: Genotypes,
    y: Any,
    size: int | None = None,
    *,
    sizes: Sequence[int] = (10, 20, 50, 100, 200, 500, 1000),
    cv: Any = 5,
    random_state: Any = None,
    n_jobs: int | None = None,
    **arguments: Any,
) -> Panel:
    """Validates panels of several sizes, with markers chosen anew in each fold, and builds one.

    Without `size`, that is the smallest within one standard error of the best. Further arguments
    are those of `fit`.
    """
    problem = training_problem(genotypes, y, **arguments)
    n, p = len(problem.first_records), genotypes.shape[1]
    if size is not None and checked_count(size, "size") > min(n - 1, p):
        raise InputError(
            f"the LASSO can select at most {min(n - 1, p):,} markers from these data, not {size:,}."
        )
    tried = sorted(
        {k for k in sizes if k < min(_LARGEST_SHARE * n, p)} | ({size} if size else set())
    ) or [1]
    models: dict[str, Any] = {str(k): LassoLars(k) for k in tried} | {_ALL: RRBLUP()}
    with quiet():  # the join has been reported
        result = cross_validate(
            models, genotypes, y, cv=cv, random_state=random_state, n_jobs=n_jobs, **arguments
        )
    curve, pairs = result.summary()[["predictive_ability", "standard_error"]], result.comparisons()
    against_all = pairs[pairs["second"] == _ALL].set_index("first")
    curve = curve.assign(
        loss=-against_all["difference"], loss_standard_error=against_all["standard_error"]
    )
    if size is None:
        best = curve["predictive_ability"].drop(_ALL).idxmax()
        close = pairs[(pairs["second"] == best) & (-pairs["difference"] <= pairs["standard_error"])]
        size = int(next(iter(close["first"]), best))
    model = LassoLars(size, n_jobs=n_jobs).fit_problem(problem)
    markers = model.marker_effects().query("effect != 0")
    return Panel(curve.set_axis(pd.Index([*tried, p], name="n_markers")), markers, model)
