"""What cross-validation found: measures for each model, and paired comparisons."""

from functools import cached_property
from itertools import combinations

import numpy as np
import pandas as pd
from scipy.special import stdtr

from gebvkit.display import as_html
from gebvkit.evaluation.measures import correlation, weighted_correlations

_BOOTSTRAP_SAMPLES = 1000
_BOOTSTRAP_BATCH = 100
_SMALLEST_SCORED_FOLD = 5


class CrossValidation:
    """The result of `cross_validate`.

    Attributes:
        predictions: one row for each model, repeat and individual: `model`, `repeat`, `fold`, `id`,
            `observed`, `predicted`, `training_mean` and, if given, `true_value`.
        scheme: a description of the splits.
    """

    def __init__(
        self, predictions: pd.DataFrame, seconds: pd.Series, units: pd.Series, scheme: str
    ) -> None:
        self.predictions, self.scheme = predictions, scheme
        # A fold's training mean falls as its own records rise, which would bias pooled folds.
        deviations = predictions["predicted"] - predictions["training_mean"]
        constant = deviations.abs() <= 1e-12 * predictions["training_mean"].abs()
        self._scored = predictions.assign(predicted=deviations.mask(constant, 0))
        self._seconds = seconds
        self._units = units

    def summary(self) -> pd.DataFrame:
        """One row for each model.

        `predictive_ability` is the mean over folds of the correlation of predicted and observed.
        `standard_error` comes from a bootstrap over individuals, or families if whole ones are held
        out. `split_standard_error` is taken over the means of the repeats, and so measures only the
        reshuffling of folds. `accuracy` is the correlation with true values, `slope` the regression
        of observed on predicted within folds, and `rmse` the root mean squared error.
        `constant_folds` counts the folds, scored 0, in which all predictions were equal.
        """
        by_model = self.folds.groupby("model", sort=False)
        by_repeat = self.folds.groupby(["model", "repeat"])["predictive_ability"].mean()
        table = pd.DataFrame({"predictive_ability": by_model["predictive_ability"].mean()})
        table["standard_error"] = self._bootstrap.std()
        table["split_standard_error"] = by_repeat.groupby("model").sem()
        if "accuracy" in self.folds:
            table["accuracy"] = by_model["accuracy"].mean()
        scored = self._scored[["predicted", "observed"]]
        model = self.predictions["model"]
        x, y = (scored - scored.groupby(self._scored_together).transform("mean")).to_numpy().T
        sums = pd.DataFrame({"xy": x * y, "xx": x * x}).groupby(model).sum()
        table["slope"] = (sums["xy"] / sums["xx"]).where(~by_model["constant"].all())
        errors = self.predictions["observed"] - self.predictions["predicted"]
        table["rmse"] = np.sqrt((errors**2).groupby(model).mean())
        table["constant_folds"] = by_model["constant"].sum()
        table["seconds"] = self._seconds
        return table

    def comparisons(self) -> pd.DataFrame:
        """One row for each pair of models: the first's `difference` in predictive ability.

        Its `standard_error` and `p_value` come from the paired bootstrap. `different` holds at the
        5% level after Holm's correction for the number of pairs.
        """
        ability = self.folds.groupby("model", sort=False)["predictive_ability"].mean()
        table = pd.DataFrame(
            [
                (a, b, ability[a] - ability[b], (self._bootstrap[a] - self._bootstrap[b]).std())
                for a, b in combinations(ability.index, 2)
            ],
            columns=["first", "second", "difference", "standard_error"],
        ).astype({"difference": float, "standard_error": float})
        statistic = (table["difference"] / table["standard_error"]).abs().fillna(0)
        held_out_units = self._units[self.predictions["id"].unique()].nunique()
        table["p_value"] = 2 * stdtr(held_out_units - 1, -statistic)
        ordered = table["p_value"].sort_values()
        table["different"] = (ordered * np.arange(len(ordered), 0, -1)).cummax() < 0.05
        return table

    @cached_property
    def folds(self) -> pd.DataFrame:
        """One row for each model and fold. Folds of under 5 individuals are pooled by repeat."""
        rows = []
        for (model, repeat, fold), part in self._parts:
            row = {"model": model, "repeat": repeat, "fold": fold, "individuals": len(part)}
            row["predictive_ability"] = correlation(part["predicted"], part["observed"])
            if "true_value" in part:
                row["accuracy"] = correlation(part["predicted"], part["true_value"])
            rows.append(row | {"constant": part["predicted"].nunique() == 1})
        return pd.DataFrame(rows)

    @cached_property
    def _scored_together(self) -> list[pd.Series]:
        model, repeat, fold = (self.predictions[key] for key in ("model", "repeat", "fold"))
        too_small = fold.groupby([model, repeat, fold]).size().min() < _SMALLEST_SCORED_FOLD
        return [model, repeat, fold * 0 if too_small else fold]

    @cached_property
    def _parts(self) -> list[tuple[tuple[str, int, int], pd.DataFrame]]:
        return list(self._scored.groupby(self._scored_together, sort=False))

    @cached_property
    def _bootstrap(self) -> pd.DataFrame:
        """Each model's predictive ability in resamples of the units, the same for all models."""
        units = [self._units[part["id"]].to_numpy() for _, part in self._parts]
        held_out = np.unique(np.concatenate(units))
        columns = [np.searchsorted(held_out, of_part) for of_part in units]
        pairs = [part[["predicted", "observed"]].to_numpy().T for _, part in self._parts]
        rng = np.random.default_rng(0)  # the same predictions always give the same errors
        chance = np.full(len(held_out), 1 / len(held_out))
        scores, shares = np.empty((2, len(units), _BOOTSTRAP_SAMPLES))
        for start in range(0, _BOOTSTRAP_SAMPLES, _BOOTSTRAP_BATCH):
            batch = slice(start, start + _BOOTSTRAP_BATCH)
            draws = rng.multinomial(len(held_out), chance, _BOOTSTRAP_BATCH).astype(float)
            for k, (predicted, observed) in enumerate(pairs):
                counts = draws[:, columns[k]]
                scores[k, batch] = weighted_correlations(predicted, observed, counts)
                shares[k, batch] = counts.mean(axis=1)  # a fold counts as much as it was drawn
        models = self.folds["model"]
        totals = pd.DataFrame(scores * shares).groupby(models).sum()
        return (totals / pd.DataFrame(shares).groupby(models).sum()).T

    def __repr__(self) -> str:
        return f"{self.scheme}\n{self.summary().to_string(float_format='{:.3f}'.format)}"

    def _repr_html_(self) -> str:
        return as_html(self.scheme, self.summary())
