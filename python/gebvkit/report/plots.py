"""Plots of results. Each draws on the given Matplotlib axes, or on new ones, and returns them."""

from typing import Any

import numpy as np
import pandas as pd

from gebvkit.errors import InputError, examples
from gebvkit.evaluation.result import CrossValidation
from gebvkit.models.base import Model
from gebvkit.models.path import PenaltyPath

COLOURS = ["#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9"]
"""Okabe and Ito's, which stay apart under colour blindness."""
_BLUE, _RED, *_, _SKY = COLOURS
_GUIDE: dict[str, Any] = {"color": "0.3", "linestyle": "--", "linewidth": 0.9}
_ABOVE = {
    "frameon": False,
    "fontsize": 8,
    "ncols": 3,
    "loc": "lower center",
    "bbox_to_anchor": (0.5, 1),
}
_MOST_CURVES = 100


def marker_effects(model: Model, ax: Any = None, *, value: str = "effect") -> Any:
    """Effects along the genome. For a Bayesian model, `value` may be "inclusion"."""
    table = _fitted(model, "marker_effects", "marker effects")()
    if value not in table:
        raise InputError(f'{type(model).__name__} has no "{value}" for its markers.')
    ax = _axes(ax, size=(9, 3))
    labels = table["chromosome"].fillna("")
    placed = (table["position"] > 0).mean() > 0.5
    places = table["position"] if placed else labels.groupby(labels).cumcount()
    spans = places.groupby(labels, sort=False).max().clip(lower=1)
    starts = (spans + 0.005 * spans.sum()).cumsum().shift(fill_value=0)
    x, drawn = places + labels.map(starts), table[value] != 0
    colours = np.where(spans.index.get_indexer(labels) % 2, _SKY, _BLUE)[drawn]
    if drawn.mean() < 0.25:
        ax.vlines(x[drawn], 0, table[value][drawn], colors=colours, linewidth=0.8)
    ax.scatter(x[drawn], table[value][drawn], s=7, c=colours, linewidths=0, rasterized=True)
    ax.axhline(0, color="0.3", linewidth=0.6)
    if labels.any():
        named = spans[spans > 0.012 * spans.sum()]  # the others' names would overlap
        ax.set_xticks(starts[named.index] + named / 2, map(_literal, named.index), fontsize=8)
    names = {"effect": "Effect of one allele copy", "inclusion": "Inclusion probability"}
    ax.set(xlabel="Chromosome" if labels.any() else "Marker", ylabel=names.get(value, value))
    ax.margins(x=0.01)
    return ax


def path(result: PenaltyPath, ax: Any = None) -> Any:
    """Each marker's effect as the penalty falls, from `lars_path` or `enet_path`."""
    _require(result, PenaltyPath, "the result of lars_path or enet_path")
    ax, shown = _axes(ax), result.alphas > 0
    effects = result.coefs[:, shown].tocsr()
    ax.set_prop_cycle(color=COLOURS)
    ax.plot(result.alphas[shown], effects[np.diff(effects.indptr) > 0].toarray().T, linewidth=0.8)
    ax.set(xscale="log", xlabel="Penalty", ylabel="Effect of one allele copy")
    ax.xaxis.set_inverted(True)
    return ax


def validation_curves(model: Model, ax: Any = None) -> Any:
    """The validation correlation along the path in each replicate of `LassoLars`, and its peak."""
    curves, ax = _fitted(model, "validation_curves_", "LARS replicates"), _axes(ax)
    replicates = curves.query("step > 0 and replicate < @_MOST_CURVES").groupby("replicate")
    for _, curve in replicates:
        ax.plot(curve["step"], curve["correlation"], color=_BLUE, alpha=0.25, linewidth=0.6)
    best = curves.loc[replicates["correlation"].idxmax()]
    ax.scatter(best["step"], best["correlation"], s=12, color=_RED, zorder=3, label="Best step")
    ax.set(xlabel="LARS step", ylabel="Validation correlation")
    ax.legend(frameon=False, loc="lower right")
    return ax


def subset_sizes(model: Model, ax: Any = None) -> Any:
    """The best number of markers in each replicate of `LassoLars`, and their mean."""
    sizes, ax = _fitted(model, "subset_sizes_", "LARS replicates"), _axes(ax)
    ax.hist(sizes, "auto", color=_BLUE, edgecolor="white")
    ax.axvline(sizes.mean(), label=f"Mean, {sizes.mean():.0f}", **_GUIDE)
    ax.set(xlabel="Best number of markers", ylabel="Replicates")
    ax.locator_params(integer=True)
    ax.legend(frameon=False)
    return ax


def cv_curve(model: Model, ax: Any = None) -> Any:
    """The validation error of `Lasso` or `ElasticNet` at each penalty, with its standard error."""
    curves, ax = _fitted(model, "cv_curve_", "cross-validation curve"), _axes(ax)
    for k, (ratio, curve) in enumerate(curves.groupby("l1_ratio")):
        x, y, error = curve["alpha"], curve["error"], curve["standard_error"]
        colour = COLOURS[k % len(COLOURS)]
        ax.plot(x, y, color=colour, label=f"L1 ratio {ratio:.2g}")
        ax.fill_between(x, y - error, y + error, color=colour, alpha=0.12, linewidth=0)
    ax.axvline(_fitted(model, "alpha_", "penalty"), label="Chosen", **_GUIDE)
    ax.set(xscale="log", xlabel="Penalty", ylabel="Mean squared error")
    ax.xaxis.set_inverted(True)
    ax.legend(**_ABOVE)
    return ax


def comparison(result: CrossValidation, ax: Any = None) -> Any:
    """Each method's predictive ability with its standard error, over those of its folds."""
    _require(result, CrossValidation, "the result of cross_validate")
    summary = result.summary().sort_values("predictive_ability")
    ax, rows = _axes(ax), np.arange(len(summary))
    of_folds = summary.index.get_indexer(result.folds["model"])
    ax.scatter(result.folds["predictive_ability"], of_folds, s=10, color="0.7", label="One fold")
    ax.errorbar(
        summary["predictive_ability"],
        rows,
        xerr=summary["standard_error"],
        fmt="o",
        color=_BLUE,
        capsize=3,
        label="Mean and standard error",
    )
    ax.set_yticks(rows, map(_literal, summary.index))
    ax.set(xlabel="Predictive ability", ylim=(-0.6, len(rows) - 0.4))
    ax.locator_params("x", nbins=5)
    ax.legend(**_ABOVE)
    return ax


def predictions(result: CrossValidation, ax: Any = None, *, model: str | None = None) -> Any:
    """Observed against predicted values in the first repeat; by default of the best method."""
    _require(result, CrossValidation, "the result of cross_validate")
    ability = result.summary()["predictive_ability"]
    name = ability.idxmax() if model is None else model
    if name not in ability:
        raise InputError(f'the methods are {examples(ability.index, 9)}, not "{name}".')
    table, ax = result.predictions, _axes(ax)
    table = table[(table["model"] == name) & (table["repeat"] == table["repeat"].min())]
    ax.scatter(table["predicted"], table["observed"], s=9, color=_BLUE, alpha=0.4, linewidths=0)
    ax.axline((table["predicted"].mean(),) * 2, slope=1, label="Observed = predicted", **_GUIDE)
    ax.set(xlabel=f"Predicted by {_literal(name)}", ylabel="Observed")
    ax.legend(**_ABOVE)
    return ax


def traces(model: Model, ax: Any = None, *, parameter: str = "heritability") -> Any:
    """A scalar parameter of a Bayesian model in each chain, after burn-in."""
    table = _fitted(model, "traces_", "chains")
    if parameter not in table:
        raise InputError(f'the traces are {examples(table.columns[2:], 9)}, not "{parameter}".')
    ax = _axes(ax)
    ax.set_prop_cycle(color=COLOURS)
    for number, chain in table.groupby("chain"):
        label = f"Chain {number + 1}"
        ax.plot(chain["iteration"], chain[parameter], linewidth=0.5, alpha=0.8, label=label)
    ax.set(xlabel="Iteration", ylabel=_literal(parameter.replace("_", " ").capitalize()))
    ax.legend(**_ABOVE)
    return ax


def heat_map(table: pd.DataFrame, ax: Any = None, *, colour_bar: bool = True) -> Any:
    """Wimmer's Figure 1 or 6, from the rows of its table for one method or data set."""
    _require(table, pd.DataFrame, "a study's table")
    errors = table[table["measure"] == "normalised L2 error"]
    if errors.empty or errors.duplicated(["complexity", "determinedness"]).any():
        raise InputError("give the rows of one method or data set of wimmer-figure-1 or -6.")
    surface, ax = (
        errors.pivot(index="complexity", columns="determinedness", values="value"),
        _axes(ax),
    )
    top = max(1, errors["value"].max())
    mesh = ax.pcolormesh(surface.columns, surface.index, surface, vmin=0, vmax=top, cmap="viridis")
    ax.set(xlabel="Individuals / markers", ylabel="QTL / individuals")
    if colour_bar:
        ax.figure.colorbar(mesh, ax=ax, label="Normalised L2 error")
    return ax


def _axes(ax: Any, size: tuple[float, float] = (5, 3.5)) -> Any:
    if ax is None:
        from matplotlib import pyplot

        _, ax = pyplot.subplots(figsize=size, layout="constrained")
    ax.spines[["top", "right"]].set_visible(False)
    return ax


def _require(given: object, kind: type, what: str) -> None:
    if not isinstance(given, kind):
        raise InputError(f"this plot takes {what}, not a {type(given).__name__}.")


def _fitted(model: Model, attribute: str, what: str) -> Any:
    value = getattr(model, attribute, ())
    if hasattr(value, "__len__") and len(value) == 0:
        raise InputError(f"this {type(model).__name__} has no {what} to plot.")
    return value


def _literal(text: object) -> str:
    """Matplotlib reads text between dollar signs as a formula."""
    return str(text).replace("$", r"\$")
