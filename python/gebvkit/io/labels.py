"""The ids of individuals and markers, under the rules that all formats share."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from gebvkit.data.genotypes import ALLELES, marker_table
from gebvkit.errors import InputError, examples
from gebvkit.io.text import FilePath


def sample_ids(
    ids: Sequence[str], path: FilePath, families: Sequence[str] | None = None
) -> pd.Index:
    """Where an id recurs in several families, every id becomes family_id."""
    samples = pd.Index(ids, dtype="str", name="id")
    if samples.has_duplicates and families is not None:
        samples = (pd.Index(families, dtype="str") + "_" + samples).rename("id")
    if samples.has_duplicates:
        raise InputError(
            f"{path} has more than one individual with the id "
            f"{examples(samples[samples.duplicated()].unique())}. Give each its own."
        )
    return samples


def named_markers(ids: Sequence[str], columns: dict[str, object], path: FilePath) -> pd.DataFrame:
    """The marker table. A marker without an id of its own is named by its place and alleles."""
    names = pd.Index(ids, dtype="str")
    table = marker_table(pd.DataFrame(columns, index=pd.RangeIndex(len(names))))
    unnamed = names.isin(["", "."]) | names.duplicated(keep=False)
    if unnamed.any():
        part = table[unnamed]
        if (unplaced := part["position"] == 0).any():
            raise InputError(
                f"{path}: marker {part.index[unplaced][0] + 1} has neither an id of its own "
                f'("{names[part.index[unplaced][0]]}") nor a position. Give it one or the other.'
            )
        first, second = np.sort(part[ALLELES].fillna(".").to_numpy(object), axis=1).T
        place = part["chromosome"].fillna("0") + ":" + part["position"].astype(str)
        site = place + ":" + first + ":" + second
        recurrence = site.groupby(site).cumcount()
        renamed = names.to_numpy(object, copy=True)
        renamed[unnamed] = site.where(recurrence == 0, site + "#" + (recurrence + 1).astype(str))
        names = pd.Index(renamed, dtype="str")
    return marker_table(table.set_axis(names))
