"""What cross-validation found: measures for each model, and paired comparisons."""

from functools import cached_property
from itertools import combinations

import numpy as np
import pandas as pd
from scipy.special import stdtr

from gebvkit.display import as_html
from gebvkit.evaluation.scores import SMALLEST_SCORED_FOLD, Scores
from gebvkit.evaluation.uncertainty import Overlap, Resampled


class CrossValidation:
    """The result of `cross_validate`.

    Attributes:
        predictions: one row for each model, fold and individual: `model`, `repeat`, `fold`, `id`,
            `observed`, `gebv`, `predicted` (the training mean plus `gebv`, corrected as the records
            are) and `training_mean`. Where they apply, also `predicted_total`, `tested`,
            `true_value` and `family`.
        scheme: a description of the splits.
    """

    def __init__(
        self,
        predictions: pd.DataFrame,
        seconds: pd.Series,
        units: pd.Series,
        overlap: Overlap,
        scheme: str,
    ) -> None:
        self.predictions, self.scheme = predictions, scheme
        self._seconds, self._units, self._overlap = seconds, units, overlap

    def summary(self) -> pd.DataFrame:
        """One row for each model. docs/validation.md defines the columns.

        `predictive_ability` is the mean over folds of the correlation of breeding values with
        held-out records. Where some individuals also have records in training, it is of the others.
        """
        scores = self._scores
        by_repeat = self.folds.groupby(["model", "repeat"])["predictive_ability"].mean()
        table = pd.DataFrame({"predictive_ability": scores.mean()})
        table["standard_error"] = [
            self._bootstrap.standard_error(self._overlap, m) for m in table.index
        ]
        table["split_standard_error"] = by_repeat.groupby("model").sem()
        for column in self.folds.columns.intersection(["total_ability", "accuracy"]):
            table[column] = scores.mean(column)
        if "family" in self.predictions:
            table["within_family_ability"] = scores.within_families()
        if "tested" in self.predictions:
            for name, part in self._new_and_tested.items():
                table[f"{name}_ability"] = np.nan if part is None else part.mean()
        table["slope"], table["rmse"] = scores.slopes(), scores.errors()
        table["constant_folds"] = self.folds.groupby("model")["constant"].sum()
        table["seconds"] = self._seconds
        return table

    def comparisons(self) -> pd.DataFrame:
        """One row for each pair of models: the first's `difference` in predictive ability.

        Its `standard_error` and `p_value` come from the paired bootstrap. `different` holds at the
        5% level after Holm's correction for the number of pairs. If any model has a total genetic
        value, the same four follow for the totals, as `total_difference` and so on.
        """
        ability = self._scores.mean()
        pairs = pd.DataFrame(combinations(ability.index, 2), columns=["first", "second"])
        tables = [pairs, self._differences(pairs, ability, self._bootstrap)]
        if "total_ability" in self.folds:
            totals = self._scores.mean("total_ability").fillna(ability)
            resampled = self._scores.bootstrap("predicted_total", self._units)
            tables.append(self._differences(pairs, totals, resampled).add_prefix("total_"))
        return pd.concat(tables, axis=1)

    @property
    def folds(self) -> pd.DataFrame:
        """One row for each model and fold. Folds of under 5 individuals are pooled by repeat."""
        return self._scores.folds

    def _differences(
        self, pairs: pd.DataFrame, ability: pd.Series, resampled: Resampled
    ) -> pd.DataFrame:
        first, second = pairs["first"], pairs["second"]
        table = pd.DataFrame({"difference": ability[first].to_numpy() - ability[second].to_numpy()})
        table["standard_error"] = np.array(
            [resampled.standard_error(self._overlap, *pair) for pair in pairs.to_numpy()]
        )
        statistic = (table["difference"] / table["standard_error"]).abs().fillna(0)
        table["p_value"] = 2 * stdtr(self._scores.count(self._units) - 1, -statistic)
        ordered = table["p_value"].sort_values()
        table["different"] = (ordered * np.arange(len(ordered), 0, -1)).cummax() < 0.05
        return table

    @cached_property
    def _new_and_tested(self) -> dict[str, Scores | None]:
        """None where they are too few to score."""
        tested, least = self.predictions["tested"], SMALLEST_SCORED_FOLD * len(self._seconds)
        return {
            name: Scores(self.predictions[rows]) if rows.sum() >= least else None
            for name, rows in {"new": ~tested, "tested": tested}.items()
        }

    @cached_property
    def _scores(self) -> Scores:
        new = self._new_and_tested["new"] if "tested" in self.predictions else None
        return new or Scores(self.predictions)

    @cached_property
    def _bootstrap(self) -> Resampled:
        return self._scores.bootstrap("predicted", self._units)

    def __repr__(self) -> str:
        return f"{self.scheme}\n{self.summary().to_string(float_format='{:.3f}'.format)}"

    def _repr_html_(self) -> str:
        return as_html(self.scheme, self.summary())
