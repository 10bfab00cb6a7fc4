"""The options that say how to read genotypes, and which to keep."""

import sys
from collections.abc import Iterable
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Annotated, Any, Literal

from typer import Option

import gebvkit as gk

READING, QUALITY = "Reading the genotypes", "Quality control"


@dataclass
class Reading:
    coding: Annotated[
        Literal["0/1/2", "-1/0/1", "0/1"] | None,
        Option(help="In 0/1, 1 is a homozygote.", rich_help_panel=READING),
    ] = None
    ploidy: Annotated[
        int | None, Option(help="The largest possible dose.", rich_help_panel=READING)
    ] = None
    missing_calls: Annotated[
        list[str] | None, Option(help="A code for a missing call.", rich_help_panel=READING)
    ] = None
    rows: Annotated[
        Literal["samples", "markers"] | None,
        Option(help="What a table's rows are.", rich_help_panel=READING),
    ] = None
    field: Annotated[
        Literal["GT", "DS"] | None, Option(help="In VCF.", rich_help_panel=READING)
    ] = None
    alleles: Annotated[
        Literal["AB", "Top", "Forward", "Plus", "Design"] | None,
        Option(help="In a FinalReport.", rich_help_panel=READING),
    ] = None

    def read(self, path: Path | None, **known: Any) -> Any:
        """None for the name "none", which pedigree models take."""
        (whole,) = self.stream(path, part_bytes=sys.maxsize, **known)
        return whole

    def stream(self, path: Path | None, **options: Any) -> Iterable[Any]:
        if path is None or str(path).lower() == "none":
            return [None]
        given = {name: value for name, value in asdict(self).items() if value is not None}
        return gk.stream_genotypes(path, **given, **options)


@dataclass
class Quality:
    min_frequency: Annotated[
        float, Option(help="Of a marker's rarer allele.", rich_help_panel=QUALITY)
    ] = 0.0
    min_call_rate: Annotated[float, Option(help="Of a marker.", rich_help_panel=QUALITY)] = 0.0
    min_sample_call_rate: Annotated[
        float | None,
        Option(
            help="Of an individual; 0 keeps even those with far fewer calls than the rest.",
            rich_help_panel=QUALITY,
        ),
    ] = None

    def build(self) -> Any:
        return None if self == Quality() else gk.QualityControl(**asdict(self))
