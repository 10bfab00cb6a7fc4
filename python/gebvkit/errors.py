"""What gebvkit raises and warns with, and the wording that its messages share."""

from collections.abc import Iterable
from itertools import islice


class InputError(ValueError):
    """The data or options cannot be used. The message says what is wrong, where, and what to do."""


class GebvkitWarning(UserWarning):
    """The result stands, but with a limit that the user should know of."""


class ShortChainWarning(GebvkitWarning):
    """The Markov chains are too short for their results to be trusted."""


def examples(values: Iterable[object], count: int = 3) -> str:
    """The first few values, quoted, for a message."""
    first = list(islice(values, count + 1))
    return ", ".join(f'"{value}"' for value in first[:count]) + (", ..." if first[count:] else "")
