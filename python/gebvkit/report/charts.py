"""Drawing a study's tidy table as its Chart describes."""

from math import ceil
from typing import Any

import numpy as np
import pandas as pd
from matplotlib import rc_context
from matplotlib.figure import Figure

from gebvkit.io.output import atomic_write
from gebvkit.io.text import FilePath
from gebvkit.report.plots import COLOURS, heat_map
from gebvkit.studies.study import Chart

_PAPER = {"marker": "x", "linestyle": "none", "markersize": 7}


@rc_context({"text.parse_math": False, "axes.spines.top": False, "axes.spines.right": False})
def draw(table: pd.DataFrame, chart: Chart, title: str) -> Figure:
    """A cross marks the paper's value, where the table has one."""
    table = table[table["measure"].isin(chart.measures or table["measure"])]
    panels = list(table.groupby(list(chart.panels), sort=False))
    columns = 1 if chart.kind == "spikes" else {4: 2}.get(len(panels), min(3, len(panels)))
    rows = ceil(len(panels) / columns)
    size = (9, 1.7 * rows) if chart.kind == "spikes" else (max(5.5, 4 * columns), 3.1 * rows + 0.6)
    figure = Figure(figsize=size, layout="constrained")
    shared = table["measure"].nunique() == 1 and chart.kind != "spikes"
    grid = figure.subplots(
        rows, columns, squeeze=False, sharex=chart.kind == "spikes", sharey=shared
    ).ravel()
    for axes, (key, part) in zip(grid, panels, strict=False):
        names = (
            f"{v}" if isinstance(v, str) else f"{n} {v:g}"
            for n, v in zip(chart.panels, key, strict=True)
            if n != "measure"
        )
        axes.set(
            title=", ".join(names), xlabel=chart.x.replace("_", " "), ylabel=part["measure"].iloc[0]
        )
        _KINDS[chart.kind](axes, part, chart)
        if chart.kind in ("spikes", "heat map"):
            axes.label_outer()
    for axes in grid[len(panels) :]:
        axes.remove()
    if chart.kind == "heat map":
        meshes = [axes.collections[0] for axes in grid[: len(panels)]]
        for mesh in meshes:
            mesh.set_clim(0, max(other.norm.vmax for other in meshes))
        label = table["measure"].iloc[0]
        figure.colorbar(meshes[0], ax=grid[: len(panels)], label=label, shrink=0.8)
    else:
        _legend(figure, grid[0], table, chart)
    figure.suptitle(title)
    return figure


def save(figure: Figure, path: FilePath) -> None:
    with atomic_write(path) as file:
        figure.savefig(file, format=str(path).rpartition(".")[2], dpi=110)


def _series(part: pd.DataFrame, chart: Chart) -> list[tuple[str | None, str, pd.DataFrame]]:
    groups = part.groupby(chart.series, sort=False) if chart.series else [(None, part)]
    return [
        (
            name if name is None or isinstance(name, str) else f"{chart.series} {name:g}",
            COLOURS[k % len(COLOURS)],
            rows,
        )
        for k, (name, rows) in enumerate(groups)
    ]


def _legend(figure: Figure, axes: Any, table: pd.DataFrame, chart: Chart) -> None:
    if "paper" in table and table["paper"].notna().any():
        axes.plot([], [], color="black", label="paper", **_PAPER)
    handles, labels = axes.get_legend_handles_labels()
    if handles:
        columns = min(5, len(labels), int(figure.get_figwidth() // 2))
        figure.legend(handles, labels, loc="outside lower center", ncols=columns, frameon=False)


def _lines(axes: Any, part: pd.DataFrame, chart: Chart) -> None:
    for label, colour, rows in _series(part.sort_values(chart.x, kind="stable"), chart):
        x, y, error = rows[chart.x], rows["value"], rows["standard_error"]
        axes.plot(
            x, y, color=colour, label=label, marker="o" if len(rows) < 30 else "", markersize=3.5
        )
        axes.fill_between(x, y - error, y + error, color=colour, alpha=0.15, linewidth=0)
        if "paper" in rows:
            axes.plot(x, rows["paper"], color=colour, **_PAPER)
    if chart.log_x:
        axes.set_xscale("log")
        axes.xaxis.set_major_formatter("{x:g}")
    axes.grid(alpha=0.25)


def _points(axes: Any, part: pd.DataFrame, chart: Chart) -> None:
    axes.scatter(part[chart.x], part["value"], s=12, color=COLOURS[0], alpha=0.6, linewidths=0)


def _spikes(axes: Any, part: pd.DataFrame, chart: Chart) -> None:
    axes.vlines(part[chart.x], 0, part["value"], color=COLOURS[0], linewidth=0.8)
    axes.set_ylim(bottom=0)


def _bars(axes: Any, part: pd.DataFrame, chart: Chart) -> None:
    names, series = pd.Index(part[chart.x].unique()), _series(part, chart)
    width = 0.8 / len(series)
    for k, (label, colour, rows) in enumerate(series):
        x = names.get_indexer(rows[chart.x]) + width * (k - (len(series) - 1) / 2)
        axes.bar(
            x,
            rows["value"],
            width,
            yerr=rows["standard_error"].fillna(0),
            color=colour,
            label=label,
            error_kw={"linewidth": 0.8},
        )
        if "paper" in rows:
            axes.plot(x, rows["paper"], color="black", **_PAPER)
    axes.set_xticks(
        np.arange(len(names)), [str(name).replace("_", "\n") for name in names], fontsize=8
    )
    axes.set_xlabel("")


_KINDS: dict[str, Any] = {
    "heat map": lambda axes, part, _: heat_map(part, axes, colour_bar=False),
    "lines": _lines,
    "points": _points,
    "spikes": _spikes,
    "bars": _bars,
}
