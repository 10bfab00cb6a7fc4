"""The ids of individuals and markers, under the rules that all formats share."""

import re
from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from gebvkit.data.genotypes import ALLELES, marker_table
from gebvkit.data.headings import role_of
from gebvkit.data.join import Rows
from gebvkit.errors import InputError, examples
from gebvkit.io.roles import qualified_ids
from gebvkit.io.text import FilePath

_IN_THOUSANDS = r"\d{1,3}([.,\s]\d{3})*"


def sample_ids(
    ids: Any, path: FilePath, families: Any = None, replicates: bool = False
) -> pd.Index:
    samples = qualified_ids(ids, families).str.normalize("NFC").rename("id")
    if "" in samples:
        raise InputError(f"{path}: individual {samples.get_indexer_for(['']).min() + 1} has no id.")
    if samples.has_duplicates and not replicates:
        raise InputError(
            f"{path} has more than one individual with the id "
            f"{examples(samples[samples.duplicated()].unique())}. Give each its own."
        )
    return samples


def plink_samples(*fields: Any, source: FilePath) -> tuple[pd.Index, pd.DataFrame]:
    """The ids, and `Genotypes.family`, from the family, id, sire, dam and sex of a PLINK file."""
    families, ids, *others = fields
    samples = sample_ids(ids, source, families)
    family = pd.DataFrame(
        dict(zip(["family", "sire", "dam", "sex"], [families, *others], strict=True)),
        samples,
        dtype="str",
    )
    parents = family[["sire", "dam"]].mask(lambda known: known.isin(["0", "NA"]))
    if families is not None and len(samples[0]) > len(ids[0]):
        parents = parents.radd(family["family"] + "_", axis=0)
    sexes = family["sex"].str.upper().map({"1": "M", "M": "M", "2": "F", "F": "F"}).astype("str")
    return samples, family.assign(**parents, sex=sexes)


def plink_markers(
    ids: Any,
    chromosomes: Any,
    positions: Any,
    centimorgans: Any,
    alleles: dict[str, Any],
    source: FilePath,
) -> tuple[pd.DataFrame, Rows | None]:
    """The markers, and their columns if PLINK leaves any out for a negative position."""
    places = whole_numbers(positions, source)
    columns = {"chromosome": chromosomes, "position": places, **alleles}
    if centimorgans is not None and (centimorgans != "0").any():
        columns["centimorgans"] = pd.to_numeric(centimorgans, errors="coerce")
    markers = named_markers(ids, columns, source)
    return (
        (markers, None)
        if places.min() >= 0
        else (markers[places >= 0], np.flatnonzero(places >= 0))
    )


def described_markers(
    ids: Any, about: dict[str, Any], alleles: dict[str, Any], source: FilePath
) -> pd.DataFrame:
    """With what a table's other columns give of the map and, unless the calls do, the alleles."""
    by_role = {role_of(name): values for name, values in reversed(about.items())}
    columns = {"chromosome": by_role["chromosome"]} if "chromosome" in by_role else {}
    for role in by_role.keys() & {"position", "centimorgans"}:
        numbers = pd.to_numeric(pd.Series(by_role[role]).str.replace(",", "."), errors="coerce")
        in_thousands = all(re.fullmatch(rf"{_IN_THOUSANDS}|\D*", text) for text in by_role[role])
        if role == "centimorgans" or ((numbers % 1 > 0).any() and not in_thousands):
            columns["centimorgans"] = numbers.to_numpy()
        else:
            columns["position"] = whole_numbers(by_role[role], source)
    if not alleles and by_role.keys() >= {"reference", "alternative"}:
        alleles = allele_columns(by_role["alternative"], by_role["reference"])
    return named_markers(ids, columns | alleles, source)


def allele_columns(counted: Any, other: Any) -> dict[str, object]:
    """PLINK writes an unknown allele as 0, and others as a full stop."""
    named = (
        np.where((a == "0") | (a == "."), np.nan, a) for a in map(np.asarray, (counted, other))
    )
    return dict(zip(ALLELES, named, strict=True))


def whole_numbers(positions: NDArray[np.object_], path: FilePath) -> NDArray[np.int64]:
    """R writes 100000 as 1e+05, so these are read as floats. An unknown position is 0."""
    with suppress(ValueError, OverflowError):
        return np.fromiter(map(int, positions), np.int64, len(positions))
    texts = pd.Index(positions, dtype="str")
    unknown = texts.isin(["", ".", "-", "NA", "NaN"])
    if texts[~unknown].str.fullmatch(_IN_THOUSANDS).all():  # with thousands set off
        positions = texts.str.replace(r"\D", "", regex=True).to_numpy(object)
    try:
        with np.errstate(invalid="raise"):
            return np.where(unknown, "0", positions).astype(float).astype(np.int64)
    except (ValueError, FloatingPointError) as cause:
        raise InputError(f"{path}: a marker's position is not a number ({cause}).") from None


def named_markers(ids: Any, columns: dict[str, object], path: FilePath) -> pd.DataFrame:
    """The marker table. A marker without an id of its own is named by its place and alleles."""
    names = pd.Index(ids, dtype="str")
    table = marker_table(pd.DataFrame(columns, index=pd.RangeIndex(len(names))))
    if names.has_duplicates or "" in names or "." in names:
        unnamed = names.isin(["", "."]) | names.duplicated(keep=False)
        part = table[unnamed]
        first, second = np.sort(part[ALLELES].fillna(".").to_numpy(object), axis=1).T
        place = part["chromosome"].fillna("0") + ":" + part["position"].astype(str)
        site = place + ":" + first + ":" + second
        recurrence = site.groupby(site).cumcount()
        if len(unplaced := part.index[(part["position"] == 0) & site.duplicated(keep=False)]):
            raise InputError(
                f"{path}: marker {unplaced[0] + 1} has neither an id of its own "
                f'("{names[unplaced[0]]}") nor a position. Give it one or the other.'
            )
        renamed = names.to_numpy(object, copy=True)
        renamed[unnamed] = site.where(recurrence == 0, site + "#" + (recurrence + 1).astype(str))
        names = pd.Index(renamed, dtype="str")
    return (
        table.set_axis(names.rename("marker"))
        if names.is_unique
        else marker_table(table.set_axis(names))
    )
