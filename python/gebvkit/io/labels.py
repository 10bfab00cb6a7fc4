"""The ids of individuals and markers, under the rules that all formats share."""

from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from gebvkit.data.genotypes import ALLELES, marker_table
from gebvkit.errors import InputError, examples
from gebvkit.io.text import FilePath


def sample_ids(ids: Any, path: FilePath, families: Any = None) -> pd.Index:
    """Where an id recurs in several families, every id becomes family_id."""
    samples = pd.Index(ids, dtype="str", name="id")
    if "" in samples:
        raise InputError(f"{path}: individual {samples.get_indexer_for(['']).min() + 1} has no id.")
    if samples.has_duplicates and families is not None:
        samples = (pd.Index(families, dtype="str") + "_" + samples).rename("id")
    if samples.has_duplicates:
        raise InputError(
            f"{path} has more than one individual with the id "
            f"{examples(samples[samples.duplicated()].unique())}. Give each its own."
        )
    return samples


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
    unknown = texts.isin(["", ".", "NA", "NaN"])
    if texts[~unknown].str.fullmatch(r"\d{1,3}([., ]\d{3})*").all():  # with thousands set off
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
