"""Held-out predictions, scored fold by fold, and the bootstrap of those scores."""

from functools import cached_property

import numpy as np
import pandas as pd

from gebvkit.evaluation.measures import correlation, weighted_correlations
from gebvkit.evaluation.uncertainty import Resampled

SMALLEST_SCORED_FOLD = 5
_BOOTSTRAP_SAMPLES = 1000
_BOOTSTRAP_BATCH = 100


class Scores:
    """Rows of `CrossValidation.predictions`. If any fold is small, folds are pooled by repeat."""

    def __init__(self, rows: pd.DataFrame) -> None:
        # A fold's training mean falls as its own records rise, which would bias pooled folds.
        mean = rows["training_mean"]
        self._rows = rows = rows.reset_index(drop=True)
        keys = ["model", "repeat", "fold"]
        # A model without genetic variance still predicts tiny differences, which mean nothing.
        least = np.maximum(1e-12 * mean.abs().to_numpy(), 1e-4 * rows["observed"].std(ddof=0))
        for column in rows.columns.intersection(["predicted", "predicted_total", "gebv"]):
            deviations = rows[column] - (0 if column == "gebv" else mean.to_numpy())
            largest = deviations.abs().groupby([rows[key] for key in keys]).transform("max")
            rows[column] = deviations.mask(largest <= least, 0)
        if rows.groupby(keys).size().min() < SMALLEST_SCORED_FOLD:
            rows["fold"] = 0
        self._folds = rows.groupby(keys, sort=False)
        self._fold = self._folds.ngroup().to_numpy()
        self._parts = [np.flatnonzero(self._fold == k) for k in range(self._folds.ngroups)]

    @cached_property
    def folds(self) -> pd.DataFrame:
        table = self._folds.size().reset_index(name="individuals")
        table["predictive_ability"] = self._correlations("predicted", "observed")
        if "predicted_total" in self._rows:
            table["total_ability"] = self._correlations("predicted_total", "observed")
        if "true_value" in self._rows:
            table["accuracy"] = self._correlations("gebv", "true_value")
        return table.assign(constant=self._folds["predicted"].nunique().to_numpy() == 1)

    def mean(self, column: str = "predictive_ability") -> pd.Series:
        return self.folds.groupby("model", sort=False)[column].mean()

    def slopes(self) -> pd.Series:
        """The regression of observed on predicted within folds."""
        sums = self._sums_within([self._fold])
        return (sums["xy"] / sums["xx"]).where(self.mean("constant") < 1)

    def within_families(self) -> pd.Series:
        """The correlation of deviations from the means of each family in each fold."""
        sums = self._sums_within([self._fold, self._rows["family"]])
        return (sums["xy"] / np.sqrt(sums["xx"] * sums["yy"])).fillna(0).where(sums["yy"] > 0)

    def errors(self) -> pd.Series:
        """The root mean squared error."""
        rows = self._rows
        errors = rows["observed"] - rows["training_mean"] - rows["predicted"]
        return np.sqrt((errors**2).groupby(rows["model"]).mean())

    def bootstrap(self, column: str, units: pd.Series) -> Resampled:
        """Each model's ability in resamples of the units, the same for all models.

        A model without a total stands in with its breeding values.
        """
        predicted = self._rows[column].fillna(self._rows["predicted"]).to_numpy()
        observed = self._rows["observed"].to_numpy()
        held_out, unit = np.unique(units[self._rows["id"]], return_inverse=True)
        rng = np.random.default_rng(0)  # the same predictions always give the same errors
        chance = np.full(len(held_out), 1 / len(held_out))
        scores, shares = np.empty((2, len(self._parts), _BOOTSTRAP_SAMPLES))
        for start in range(0, _BOOTSTRAP_SAMPLES, _BOOTSTRAP_BATCH):
            batch = slice(start, start + _BOOTSTRAP_BATCH)
            draws = rng.multinomial(len(held_out), chance, _BOOTSTRAP_BATCH).astype(float)
            for k, part in enumerate(self._parts):
                counts = draws[:, unit[part]]
                scores[k, batch] = weighted_correlations(predicted[part], observed[part], counts)
                shares[k, batch] = counts.mean(axis=1)  # a fold counts as much as it was drawn
        model, repeat = self.folds["model"], self.folds["repeat"]
        totals, weights = pd.DataFrame(scores * shares), pd.DataFrame(shares)
        return Resampled(
            *(
                (totals.groupby(k).sum() / weights.groupby(k).sum()).T
                for k in (model, [model, repeat])
            )
        )

    def count(self, units: pd.Series) -> int:
        return units[self._rows["id"].unique()].nunique()

    def _correlations(self, first: str, second: str) -> list[float]:
        x, y = self._rows[[first, second]].to_numpy(float).T
        return [np.nan if np.isnan(x[k[0]]) else correlation(x[k], y[k]) for k in self._parts]

    def _sums_within(self, keys: list[object]) -> pd.DataFrame:
        values = self._rows[["predicted", "observed"]]
        x, y = (values - values.groupby(keys).transform("mean")).to_numpy().T
        products = pd.DataFrame({"xy": x * y, "xx": x * x, "yy": y * y})
        return products.groupby(self._rows["model"]).sum()
