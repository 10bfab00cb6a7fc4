"""The numbers and seeds that users pass as options."""

from numbers import Integral, Real
from typing import Any

import numpy as np

from gebvkit.errors import InputError

Seed = int | np.random.RandomState | np.random.Generator | None


def generator(seed: Seed) -> np.random.Generator:
    """An integer starts the same stream each time; a generator of either kind moves on."""
    if isinstance(seed, np.random.RandomState):
        return np.random.default_rng(seed.randint(2**32, size=4, dtype=np.uint32))
    try:
        return np.random.default_rng(seed)
    except (TypeError, ValueError):
        raise InputError(
            f"random_state must be a whole number of at least 0, or a generator, not {seed!r}."
        ) from None


def checked_count(value: Any, name: str, least: int = 1) -> int:
    if not isinstance(value, Integral) or value < least:
        raise InputError(f"{name} must be a whole number of at least {least}, not {value!r}.")
    return int(value)


def checked_number(value: Any, name: str, interval: str = "(0, inf)") -> float:
    """`interval` is written as in mathematics: a square bracket includes its end."""
    low, high = map(float, interval[1:-1].split(","))
    if isinstance(value, Real):
        number = float(value)
        above = low <= number if interval[0] == "[" else low < number
        below = number <= high if interval[-1] == "]" else number < high
        if above and below:
            return number
    raise InputError(f"{name} must be a number in {interval}, not {value!r}.")


def core_seeds(random_state: Seed, count: int) -> list[list[int]]:
    """Starting states for the core's generator."""
    return generator(random_state).integers(1, 2**64, (count, 4), np.uint64).tolist()
