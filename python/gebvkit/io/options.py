"""What the user and the other inputs say about a genotype file, where the file itself does not."""

from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import pandas as pd

from gebvkit.errors import InputError, examples
from gebvkit.parameters import checked_count

NUMERIC_CODINGS = ("0/1/2", "-1/0/1", "0/1")
_CHOICES = {
    "rows": ("samples", "markers"),
    "field": ("GT", "DS"),
    "alleles": ("AB", "Top", "Forward", "Plus", "Design"),
}


@dataclass(frozen=True)
class ReadOptions:
    """See `read_genotypes`."""

    coding: str | None = None
    ploidy: int | None = None
    missing_calls: Collection[str | float] = ()
    rows: str | None = None
    field: str | None = None
    alleles: str | None = None
    encoding: str | None = None
    calls_sheet: str | None = None
    sample_column: str | None = None
    marker_column: str | None = None
    call_columns: Collection[str] = ()
    not_calls: Collection[str] = ()
    known_samples: Collection[str] = ()
    known_markers: Collection[str] = ()
    known_columns: Collection[str] = ()
    model: Any = None
    long_alleles: bool = False

    def __post_init__(self) -> None:
        for name, choices in _CHOICES.items():
            if (value := getattr(self, name)) not in (None, *choices):
                raise InputError(
                    f'the option "{name}" is one of {examples(choices, 5)}, not "{value}".'
                )
        if self.coding not in (None, *NUMERIC_CODINGS) and len(self.spelt) < 3:
            raise InputError(
                'the option "coding" is 0/1, or the words for 0, 1 and 2 copies, as in 0/1/2, '
                f'-1/0/1 or A/H/B; not "{self.coding}".'
            )
        if self.ploidy is not None:
            checked_count(self.ploidy, "ploidy")

    @cached_property
    def spelt(self) -> dict[str, str]:
        """The number of copies for each word of a coding such as A/H/B."""
        words = [] if self.coding in NUMERIC_CODINGS else (self.coding or "").lower().split("/")
        return {word: str(copies) for copies, word in enumerate(words) if word}

    @cached_property
    def missing_words(self) -> set[str]:
        return {word.lower() for word in listed(self.missing_calls)}

    @cached_property
    def missing_numbers(self) -> list[float]:
        return pd.to_numeric(list(self.missing_words), errors="coerce").tolist()

    @cached_property
    def declared_calls(self) -> set[str]:
        return _with_parts(self.call_columns)

    @cached_property
    def declared_not_calls(self) -> set[str]:
        return {name.casefold() for name in _with_parts(self.not_calls)}

    @cached_property
    def samples(self) -> set[str]:
        return set(self.known_samples)

    @cached_property
    def markers(self) -> set[str]:
        return {*self.known_markers, *(() if self.model is None else self.model.markers_.index)}


def _with_parts(names: Collection[str]) -> set[str]:
    """A text with commas may be one name or a list of them."""
    return {part.strip() for name in listed(names) for part in (name, *name.split(","))}


def listed(given: Any) -> list[str]:
    """One word or number, or several, as words."""
    return [str(word).strip() for word in ([given] if pd.api.types.is_scalar(given) else given)]
