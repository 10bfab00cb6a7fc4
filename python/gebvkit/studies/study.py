"""What a study is: a function that gives a tidy table, and a description of its figure."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

import pandas as pd

from gebvkit.errors import InputError
from gebvkit.studies.grid import Runner


@dataclass(frozen=True)
class Chart:
    """Which columns of the table go where. `value` is on the vertical axis, or is the colour."""

    kind: Literal["heat map", "lines", "points", "bars", "spikes"]
    x: str
    series: str | None = None
    """A line or colour for each of its values; in a heat map, the vertical axis."""
    panels: Sequence[str] = ("measure",)
    measures: Sequence[str] = ()
    """Those to draw; all by default."""
    log_x: bool = False


@dataclass(frozen=True)
class Study:
    """`run` takes a Runner and keyword settings, whose defaults are the paper's."""

    title: str
    run: Callable[..., pd.DataFrame]
    chart: Chart
    quick: Mapping[str, Any] = field(default_factory=dict)
    needs: Literal["", "genotypes", "genotypes and records"] = ""

    def check_data(self, runner: Runner) -> None:
        lacking = not runner.data or (
            "records" in self.needs and any(d.records is None for d in runner.data.values())
        )
        if self.needs and lacking:
            raise InputError(f"this study needs {self.needs}: --data NAME=GENOTYPES[,RECORDS].")


def tidy(table: pd.DataFrame, by: Sequence[str], measures: Sequence[str]) -> pd.DataFrame:
    """A row for each group and measure, with the mean `value` and its `standard_error`."""
    long = table.melt(list(by), list(measures), "measure").dropna(subset="value")
    groups = long.astype({"value": float}).groupby([*by, "measure"], sort=False)["value"]
    return groups.agg(value="mean", standard_error="sem").reset_index()


def beside_paper(
    table: pd.DataFrame, by: Sequence[str], paper: Mapping[tuple[Any, ...], Any]
) -> pd.DataFrame:
    """Adds `paper` and `paper_standard_error`. An entry of `paper` is a value, or the two."""
    found = (paper.get(key) for key in zip(*(table[name] for name in by), strict=True))
    pairs = [entry if isinstance(entry, tuple) else (entry, None) for entry in found]
    return table.join(pd.DataFrame(pairs, table.index, ["paper", "paper_standard_error"], float))
