"""Effects along a sequence of penalties, and the splits on which one of them is chosen."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse

import gebvkit._core as _core
from gebvkit.cv.splitter import as_splitter, record_splits
from gebvkit.data.centred import Floats
from gebvkit.data.problem import TrainingProblem


@dataclass(frozen=True)
class PenaltyPath:
    """`coefs` is markers x steps, per copy of the counted allele; `alphas` are the penalties."""

    alphas: Floats
    coefs: sparse.csc_array

    @classmethod
    def of(cls, path: _core.PenaltyPath, regression: _core.Regression) -> "PenaltyPath":
        by_step = path.effects(len(regression.variances))
        return cls(np.array(path.penalties), sparse.csc_array(by_step.T))

    def __repr__(self) -> str:
        return (
            f"<PenaltyPath: {len(self.alphas):,} penalties from {self.alphas[0]:.3g} to "
            f"{self.alphas[-1]:.3g}, ending with {self.coefs[:, [-1]].nnz:,} effects>"
        )


def core_splits(problem: TrainingProblem, cv: Any, random_state: Any) -> list[_core.Split]:
    splits = record_splits(problem, as_splitter(cv, random_state))
    return [_core.Split(split.training, split.validation) for split in splits]
