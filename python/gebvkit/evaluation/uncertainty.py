"""The standard error of a validated ability, or of a difference between two.

A bootstrap of fixed predictions counts each record as a test alone. But where individuals take
turns, a record also trains the predictions of those who test it, and that adds variance: as much
again for a linear model without signal, and more for one that selects markers.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from gebvkit.cv.splitter import Split
from gebvkit.data.join import Rows


@dataclass(frozen=True)
class Overlap:
    """How the splits of a validation share their individuals."""

    reciprocity: float
    """With M[i, j] the number of splits in which j trains and i is held out, the sum of
    M[i, j] M[j, i] over that of M[i, j] squared: 1 for k folds, and 0 for a single split."""
    training_odds: float
    """The size of a training part over that of a validation part."""
    scored_share: float
    """Of those who are ever held out, the share that one repeat holds out."""

    @classmethod
    def of(cls, splits: list[Split], individual: Rows) -> "Overlap":
        training, validation = np.zeros((2, len(splits), individual.max() + 1), np.float32)
        for k, split in enumerate(splits):
            training[k, individual[split.training]] = validation[
                k, individual[split.validation]
            ] = 1
        across = (validation @ training.T).astype(float)
        squares = (validation @ validation.T).astype(float) * (training @ training.T)
        repeats, held_out = len({split.repeat for split in splits}), validation.any(axis=0)
        return cls(
            float(np.sum(across * across.T) / squares.sum()),
            float(training[:, held_out].sum() / validation.sum()),
            float(validation.sum() / repeats / held_out.sum()),
        )


@dataclass(frozen=True)
class Resampled:
    """A row for each resample. `means` has a column for each model, and `repeats` one for each
    model and repeat."""

    means: pd.DataFrame
    repeats: pd.DataFrame

    def standard_error(self, overlap: Overlap, model: str, rival: str | None = None) -> float:
        """Of the model's ability, or of its lead over a rival."""
        means, repeats = self.means[model], self.repeats[model]
        if rival is not None:
            means, repeats = means - self.means[rival], repeats - self.repeats[rival]
        as_tests, count = means.var(), repeats.shape[1]
        as_trainers = as_tests
        if count > 1:
            # What predictions owe to single records shows in how they change between repeats:
            # a jackknife, in which each split deletes a share of the training records.
            in_one = repeats.var().mean()
            lasting = (count * as_tests - in_one) / (count - 1)
            as_trainers = overlap.training_odds * max(0, overlap.scored_share * in_one - lasting)
        return float(np.sqrt(as_tests + overlap.reciprocity * as_trainers))
