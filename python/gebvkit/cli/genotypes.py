"""The options that say how to read genotypes, and which to keep."""

from collections.abc import Iterable
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Annotated, Any, Literal, TypeGuard

from typer import Option

import gebvkit as gk

READING, QUALITY = "Reading the genotypes", "Quality control"

Encoding = Annotated[
    str | None, Option(help="Of all text files, such as gbk.", rich_help_panel=READING)
]


@dataclass
class Reading:
    coding: Annotated[
        str | None,
        Option(
            help="0/1 where 1 is a homozygote, or the words for 0, 1 and 2 copies, as in A/H/B.",
            rich_help_panel=READING,
        ),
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
    sample_column: Annotated[
        str | None, Option(help="A table's column of individuals.", rich_help_panel=READING)
    ] = None
    marker_column: Annotated[
        str | None, Option(help="A table's column of markers.", rich_help_panel=READING)
    ] = None
    call_columns: Annotated[
        list[str] | None, Option(help="A column or row that holds calls.", rich_help_panel=READING)
    ] = None
    not_calls: Annotated[
        list[str] | None, Option(help="A column or row that holds none.", rich_help_panel=READING)
    ] = None
    calls_sheet: Annotated[
        str | None, Option(help="A workbook's sheet.", rich_help_panel=READING)
    ] = None
    encoding: Encoding = None
    field: Annotated[
        Literal["GT", "DS"] | None, Option(help="In VCF.", rich_help_panel=READING)
    ] = None
    alleles: Annotated[
        Literal["AB", "Top", "Forward", "Plus", "Design"] | None,
        Option(help="In a FinalReport.", rich_help_panel=READING),
    ] = None

    def read(self, path: Path | None, **known: Any) -> Any:
        return gk.read_genotypes(path, **self.options(**known)) if is_given(path) else None

    def stream(self, path: Path | None, **known: Any) -> Iterable[Any]:
        return gk.stream_genotypes(path, **self.options(**known)) if is_given(path) else [None]

    def options(self, **known: Any) -> dict[str, Any]:
        return {name: value for name, value in asdict(self).items() if value is not None} | known


def is_given(path: Path | None) -> TypeGuard[Path]:
    """Pedigree models take the name "none" for the genotypes."""
    return path is not None and str(path).lower() != "none"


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
