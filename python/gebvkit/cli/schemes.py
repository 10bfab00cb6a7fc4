"""The options that choose a validation scheme."""

from dataclasses import dataclass, fields
from typing import Annotated, Any, Literal

from typer import Option

import gebvkit as gk
from gebvkit.cli.records import Records
from gebvkit.errors import InputError

PANEL = "Validation"
SchemeName = Literal["kfold", "random", "within-family", "across-families", "forward"]

# Each scheme's class, the option that holds its labels, and its other options.
_SCHEMES = {
    "kfold": ("KFold", None, {"folds", "repeats"}),
    "random": ("RandomSplit", None, {"validation_fraction", "repeats"}),
    "within-family": ("WithinFamily", "family", {"validation_fraction", "repeats"}),
    "across-families": ("AcrossFamilies", "family", {"validation_fraction", "repeats"}),
    "forward": ("Forward", "generation", {"cutoff"}),
}


@dataclass
class Validation:
    scheme: Annotated[
        SchemeName | None, Option(help="How individuals are held out.", rich_help_panel=PANEL)
    ] = None
    folds: Annotated[int | None, Option(help="For kfold; 5.", rich_help_panel=PANEL)] = None
    repeats: Annotated[
        int | None,
        Option(
            help="How often the scheme is drawn; for kfold, more with few individuals.",
            rich_help_panel=PANEL,
        ),
    ] = None
    validation_fraction: Annotated[
        float | None, Option(help="The share held out; 0.5.", rich_help_panel=PANEL)
    ] = None
    family: Annotated[str | None, Option(help="The column of families.", rich_help_panel=PANEL)] = (
        None
    )
    generation: Annotated[
        str | None, Option(help="The column of generations or years.", rich_help_panel=PANEL)
    ] = None

    cutoff: Annotated[
        str | None,
        Option(help="For forward: the last generation that trains.", rich_help_panel=PANEL),
    ] = None

    def families(self, records: Records) -> Any:
        """None if neither a column nor a pedigree gives them."""
        return _labels(records, "family", self.family) if self.family or records.ancestry else None

    def build(self, records: Records, default: SchemeName, scores_families: bool = False) -> Any:
        """The scheme or a number of folds, or None if no option asks for either."""
        given = {f.name: v for f in fields(self) if (v := getattr(self, f.name)) is not None}
        if not given:
            return None
        name = given.pop("scheme", "forward" if self.cutoff else default)
        scheme, labels, options = _SCHEMES[name]
        arguments = [_labels(records, labels, given.pop(labels, None))] if labels else []
        if scores_families:
            given.pop("family", None)
        if unused := sorted(given.keys() - options):
            option = unused[0].replace("_", "-")
            raise InputError(f"--{option} does not apply to --scheme {name}. Change either.")
        if name == "kfold":
            arguments.append(given.pop("folds", 5))
            if not given:
                return arguments[0]
        return getattr(gk.cv, scheme)(*arguments, **given)


def _labels(records: Records, option: str, column: str | None) -> Any:
    if column:
        return records.factor(column)
    if records.ancestry is None:
        raise InputError(f"this scheme needs --{option} COLUMN, or --pedigree.")
    pedigree = records.ancestry.with_founders(records.table.index)
    if option == "family":
        return pedigree.families()
    return records.ancestry.generations.reindex(pedigree.ids)
