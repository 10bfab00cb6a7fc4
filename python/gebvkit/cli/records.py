"""The options that say which records to use, and how."""

from collections.abc import Iterable
from dataclasses import asdict, dataclass
from functools import cached_property
from pathlib import Path
from typing import Annotated, Any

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
        bool, Option("--permanent-environment", help="For repeated records.", rich_help_panel=MODEL)
    ] = False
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
        terms = [*map(self.factor, self.fixed or ()), *map(self.number, self.covariate or ())]
        factors = [*map(self.factor, self.random or ())]
        for term in terms + factors:
            if term.name in self.traits:
                raise InputError(f'"{term.name}" is a trait, so it cannot also be an effect.')
        return {
            "fixed": _joined(terms) if terms else None,
            "random": _joined(factors) if factors else None,
            "sample_weight": self.number(self.weight) if self.weight else None,
            "permanent_environment": self.permanent_environment,
        }


def _joined(columns: Iterable[Any]) -> Any:
    import pandas as pd

    return pd.concat(columns, axis=1)
