"""What a user can say about a genotype file, where the file itself does not."""

from collections.abc import Collection
from dataclasses import dataclass

from gebvkit.errors import InputError, examples
from gebvkit.parameters import checked_count

_CHOICES = {
    "coding": ("0/1/2", "-1/0/1", "0/1"),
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
    known_samples: Collection[str] = ()
    known_markers: Collection[str] = ()

    def __post_init__(self) -> None:
        for name, choices in _CHOICES.items():
            if (value := getattr(self, name)) not in (None, *choices):
                raise InputError(
                    f'the option "{name}" is one of {examples(choices, 5)}, not "{value}".'
                )
        if self.ploidy is not None:
            checked_count(self.ploidy, "ploidy")

    @property
    def missing_words(self) -> set[str]:
        given = self.missing_calls
        listed = [given] if isinstance(given, str | int | float) else given
        return {str(word).strip().lower() for word in listed}
