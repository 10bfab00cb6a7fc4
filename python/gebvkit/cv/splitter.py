"""What a `cv` argument may be."""

from collections.abc import Iterable
from copy import copy
from numbers import Integral
from typing import Any

from gebvkit.cv.shuffled import KFold
from gebvkit.errors import InputError
from gebvkit.parameters import Seed


def as_splitter(cv: Any, random_state: Seed) -> Any:
    """A splitter, or a list of splits, from either of those or a number of folds.

    One that draws at random and has no seed of its own gets `random_state`.
    """
    splitter = KFold(int(cv)) if isinstance(cv, Integral) else cv
    if isinstance(cv, Iterable) and not isinstance(cv, str):
        return list(cv)
    if not hasattr(splitter, "get_n_splits"):
        raise InputError(f"cv must be a scheme, a splitter or a number of folds, not {cv!r}.")
    if getattr(splitter, "random_state", 0) is None and getattr(splitter, "shuffle", True):
        splitter = copy(splitter)
        splitter.random_state = random_state
    return splitter
