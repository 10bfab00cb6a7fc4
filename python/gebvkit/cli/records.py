"""The options that say which records to use, and how."""

from collections.abc import Iterable
from dataclasses import asdict, dataclass
from functools import cached_property
from itertools import chain
from pathlib import Path
from typing import Annotated, Any, Literal

from typer import Argument, Option

import gebvkit as gk
from gebvkit.errors import InputError

MODEL, TABLE = "Model", "Reading the records"


@dataclass(kw_only=True)
class TableReading:
    id_column: Annotated[str | None, Option(help="The column of ids.", rich_help_panel=TABLE)] = (
        None
    )
    missing: Annotated[
        list[str] | None, Option(help="A code for no record, such as -9.", rich_help_panel=TABLE)
    ] = None
    real: Annotated[
        list[float] | None,
        Option(help="A value that only looks like such a code.", rich_help_panel=TABLE),
    ] = None
    decimal: Annotated[str | None, Option(help='"." or ","', rich_help_panel=TABLE)] = None
    separator: Annotated[str | None, Option(help="One character.", rich_help_panel=TABLE)] = None
    header_line: Annotated[
        int | None, Option(help="The line of column names; 0 for none.", rich_help_panel=TABLE)
    ] = None

    sheet: Annotated[str | None, Option(help="A workbook's sheet.", rich_help_panel=TABLE)] = None

    def read(self, path: Path) -> Any:
        return gk.read_phenotypes(
            path,
            id_column=self.id_column,
            missing=self.missing or (),
            decimal=self.decimal,
            separator=self.separator,
            header_line=self.header_line,
            sheet=self.sheet,
        )


@dataclass(kw_only=True)
class Effects(TableReading):
    fixed: Annotated[
        list[str] | None, Option(help="A factor, such as sex or year.", rich_help_panel=MODEL)
    ] = None
    covariate: Annotated[
        list[str] | None, Option(help="A number with a slope, such as age.", rich_help_panel=MODEL)
    ] = None
    random: Annotated[
        list[str] | None, Option(help="A random factor, such as cage.", rich_help_panel=MODEL)
    ] = None
    permanent_environment: Annotated[
        bool | None,
        Option(
            "--permanent-environment/--no-permanent-environment",
            help="The individual's own effect. By default it is fitted where ids repeat.",
            rich_help_panel=MODEL,
        ),
    ] = None
    outliers: Annotated[
        Literal["stop", "drop", "keep"],
        Option(help="For records that are far from all others.", rich_help_panel=MODEL),
    ] = "stop"
    pedigree: Annotated[
        Path | None,
        Option(
            help="For pedigree models, and for families and generations.", rich_help_panel=MODEL
        ),
    ] = None
    weight: Annotated[str | None, Option(help="A column of precisions.", rich_help_panel=MODEL)] = (
        None
    )

    def of(self, phenotypes: Path, traits: list[str]) -> "Records":
        return Records(phenotypes, traits, **asdict(self))


@dataclass
class Records(Effects):
    phenotypes: Annotated[Path, Argument(help="A table of records, with a column of ids.")]
    trait: Annotated[list[str], Option(help="The column of a trait. Repeat it for several.")]

    @cached_property
    def table(self) -> Any:
        return self.read(self.phenotypes)

    def number(self, name: str) -> Any:
        return gk.numeric_column(self.table, name, real=self.real or ())

    def factor(self, name: str) -> Any:
        return gk.factor_column(self.table, name)

    @cached_property
    def ancestry(self) -> Any:
        return gk.read_pedigree(self.pedigree) if self.pedigree else None

    @cached_property
    def traits(self) -> Any:
        traits = _joined(map(self.number, self.trait))
        if traits.columns.has_duplicates:
            raise InputError("give each --trait once.")
        traits.attrs = self.table.attrs | {"real": self.real or []}
        return traits

    def single_trait(self) -> Any:
        if len(self.trait) > 1:
            raise InputError("this command takes one --trait.")
        return self.number(self.trait[0])

    def arguments(self) -> dict[str, Any]:
        """What `fit` and `cross_validate` take from the table, besides the trait."""
        effects = {
            "fixed": [*map(self.factor, self.fixed or ())],
            "covariates": [*map(self.number, self.covariate or ())],
            "random": [*map(self.factor, self.random or ())],
        }
        for term in chain.from_iterable(effects.values()):
            if term.name in self.traits:
                raise InputError(f'"{term.name}" is a trait, so it cannot also be an effect.')
        return {name: _joined(terms) for name, terms in effects.items() if terms} | {
            "sample_weight": self.number(self.weight) if self.weight else None,
            "permanent_environment": self.permanent_environment,
            "outliers": self.outliers,
        }


def _joined(columns: Iterable[Any]) -> Any:
    import pandas as pd

    return pd.concat(columns, axis=1)
