"""The options that say which records to use, and how."""

from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass
from functools import cached_property
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

from typer import Argument, Option

import gebvkit as gk
from gebvkit.cli.genotypes import Encoding, Reading, is_given
from gebvkit.errors import InputError

if TYPE_CHECKING:
    from gebvkit.io.inputs import Inputs

MODEL, TABLE, PEDIGREE = "Model", "Reading the records", "Reading the pedigree"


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

    encoding: Encoding = None
    pedigree: Annotated[
        Path | None,
        Option(
            help="For pedigree models, and for families and generations.", rich_help_panel=PEDIGREE
        ),
    ] = None
    pedigree_columns: Annotated[
        str | None,
        Option(help="Those of the id, sire and dam, as in id,sire,dam.", rich_help_panel=PEDIGREE),
    ] = None
    unknown_parent: Annotated[
        list[str] | None, Option(help="A code for an unknown parent.", rich_help_panel=PEDIGREE)
    ] = None
    known_parent: Annotated[
        list[str] | None,
        Option(help="A parent that only looks like such a code.", rich_help_panel=PEDIGREE),
    ] = None
    pedigree_header_line: Annotated[
        int | None, Option(help="The line of column names; 0 for none.", rich_help_panel=PEDIGREE)
    ] = None
    pedigree_sheet: Annotated[
        str | None, Option(help="A workbook's sheet.", rich_help_panel=PEDIGREE)
    ] = None

    def read(
        self,
        reading: Reading,
        genotypes: Path | None,
        phenotypes: Path | None,
        traits: Sequence[str] = (),
        effects: Sequence[str] = (),
        everyone: bool = True,
        model: Any = None,
    ) -> "Inputs":
        """Unless `everyone` is wanted, only the individuals that have records are read."""
        from gebvkit.io.inputs import Columns, read_inputs

        layout = ("separator", "header_line", "sheet", "encoding")
        return read_inputs(
            (genotypes, reading.options(model=model)) if is_given(genotypes) else None,
            (phenotypes, {name: getattr(self, name) for name in layout}) if phenotypes else None,
            (self.pedigree, self._pedigree_options()) if self.pedigree else None,
            Columns(self.id_column, traits, effects, self.missing or (), self.decimal),
            everyone,
        )

    def _pedigree_options(self) -> dict[str, Any]:
        return {
            "pedigree_columns": self.pedigree_columns,
            "unknown_parent": self.unknown_parent or (),
            "known_parent": self.known_parent or (),
            "header_line": self.pedigree_header_line,
            "sheet": self.pedigree_sheet,
            "encoding": self.encoding,
        }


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
    letter_case: Annotated[
        Literal["keep", "ignore"] | None,
        Option(help="Whether a and A are different levels of a factor.", rich_help_panel=MODEL),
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

    def read_with(self, reading: Reading, genotypes: Path, everyone: bool = False) -> Any:
        """Reads all inputs, each of which shows what the others hold, and gives the genotypes."""
        effects = [*(self.fixed or ()), *(self.random or ()), *(self.covariate or ())]
        effects += [self.weight] if self.weight else []
        everyone = everyone or self.pedigree is not None
        calls, self.table, self.ancestry = self.read(
            reading, genotypes, self.phenotypes, self.trait, effects, everyone
        )
        return calls

    def number(self, name: str) -> Any:
        return gk.numeric_column(self.table, name, real=self.real or ())

    def factor(self, name: str) -> Any:
        return gk.factor_column(self.table, name, letter_case=self.letter_case)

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
