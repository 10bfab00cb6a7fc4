"""Joining records to genotypes, and further columns to records: by id wherever both have ids."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from gebvkit.data.genotypes import Genotypes
from gebvkit.data.ids import as_ids, as_text, ids_of, loosely, row_labels
from gebvkit.errors import InputError, examples

Rows = NDArray[np.intp]

_OTHER_IDS = (
    '\n  If the ids are in another column, set the option "id_column", or give read_phenotypes '
    'the genotypes as known_ids. If they look garbled, set the option "encoding".'
)


def align(genotypes: Any, y: Any) -> tuple[Any, Any]:
    """The genotypes and the records row for row, for tools that go by position.

    Records that are missing, or have no genotypes, are left out. `y` may be a whole table.
    """
    require_chosen_order(genotypes, y)
    rows = find_rows(_labels(y), _labels(genotypes), "the records", "the genotypes")
    missing = np.asarray(pd.isna(y)).reshape(len(rows), -1).all(axis=1)
    kept = np.flatnonzero((rows >= 0) & ~missing)
    return _take(genotypes, rows[kept]), _take(y, kept)


def find_rows(wanted: pd.Index, offered: pd.Index, wanted_name: str, offered_name: str) -> Rows:
    """For each wanted label, its row among those offered, or -1."""
    ids = _comparable_ids(wanted, offered, wanted_name, offered_name)
    if ids is None:
        if len(wanted) != len(offered):
            raise InputError(
                f"{wanted_name} have {len(wanted)} rows and {offered_name} {len(offered)}. Without "
                "ids on both sides they go by position, so the numbers must be equal."
            )
        return np.arange(len(wanted))
    wanted, offered = ids
    if wanted.equals(offered):
        return np.arange(len(wanted))
    if offered.has_duplicates:
        raise InputError(
            f"{offered_name} have several rows for {examples(offered[offered.duplicated()])}, so "
            f"{wanted_name} cannot be joined to them by id. Keep one row for each."
        )
    rows = offered.get_indexer(wanted)
    if (rows < 0).all():
        raise InputError(
            f"no id in {wanted_name} matches {offered_name}.\n  {wanted_name} have "
            f"{examples(wanted)}; {offered_name} have {examples(offered)}."
            + (spelling_hint(wanted, offered) or _OTHER_IDS)
        )
    return rows


def spelling_hint(unmatched: pd.Index, offered: pd.Index) -> str:
    """A line of a message, if ids that do not match would with another spelling."""
    if unmatched.str.lstrip("0").isin(offered.str.lstrip("0")).any():
        return "\n  A spreadsheet may have removed leading zeros."
    if loosely(unmatched).isin(loosely(offered)).any():
        return "\n  They differ in letter case, spaces or the coding of accents."
    return ""


def columns_for(labels: pd.Index, table: Any, name: str) -> pd.DataFrame:
    """`table` with one row for each label; NaN where it has none."""
    if not isinstance(table, pd.Series | pd.DataFrame | dict):
        table = np.asarray(table)
        if table.ndim == 0:
            raise InputError(f"{name} must be a column or a table, not {table.item()!r}.")
    frame = pd.DataFrame(table).infer_objects().rename(columns=str)
    if frame.columns.has_duplicates:
        raise InputError(f"{name} has two columns with one name: {examples(frame.columns, 9)}.")
    rows = find_rows(labels, frame.index, "the records", f"the values of {name}")
    if (rows < 0).any():
        absent = as_text(labels[rows < 0])
        if hint := spelling_hint(absent, as_text(frame.index).difference(as_text(labels))):
            raise InputError(f"{name} has no row for {examples(absent)}.{hint}")
    return frame.reset_index(drop=True).reindex(rows).reset_index(drop=True)


def require_same_order(X: Any, y: Any) -> None:
    """Stops a positional comparison of two things whose ids differ row by row."""
    require_chosen_order(X, y)
    ids = _comparable_ids(_labels(X), _labels(y), "the genotypes", "the records")
    if ids is not None and not ids[0].equals(ids[1]):
        raise InputError(
            "the ids of the genotypes and of the records differ row by row, and scikit-learn "
            "splits and scores by position. Pass it the result of gk.align(genotypes, y)."
        )


def require_chosen_order(X: Any, y: Any) -> None:
    """Stops records without ids from being joined by position to the rows of a file."""
    if not (isinstance(X, Genotypes) and X.in_file_order):
        return
    if _comparable_ids(_labels(y), X.samples, "the records", "the genotypes") is None:
        raise InputError(
            f"the records have no ids, and the rows of {X.source} are in an arbitrary order. "
            "Index the records by id, as gk.read_phenotypes does, and give scikit-learn's tools "
            "the result of gk.align(genotypes, y). If you know whose each record is, pass "
            "genotypes[ids] in that order."
        )


def refuse_parts_cut_by_position(X: Any, y: Any) -> None:
    """scikit-learn cuts X and y alike by position, and its scorers compare them so.

    A DataFrame cannot tell how it was cut, but such a part has as many ids as y, and other ones.
    """
    ids, others = ids_of(X), ids_of(y)
    if ids is None or others is None or len(ids) != len(others):
        return
    if X.picked == "by position" if isinstance(X, Genotypes) else _disjoint_in_part(ids, others):
        require_same_order(X, y)


def _disjoint_in_part(first: pd.Index, second: pd.Index) -> bool:
    return not (first.isin(second).all() or second.isin(first).all())


def _comparable_ids(
    first: pd.Index, second: pd.Index, first_name: str, second_name: str
) -> tuple[pd.Index, pd.Index] | None:
    """Both as ids, or None if the two go by position.

    Unnamed integers other than 0, 1, 2, ... may be ids or the row numbers left by a selection. They
    count as ids if they are exactly the other side's, and as row numbers if none of them is.
    """
    first_ids, second_ids = as_ids(first), as_ids(second)
    if first_ids is not None and second_ids is not None:
        return first_ids, second_ids
    if first.equals(second) or _counts_rows(first) or _counts_rows(second):
        return None
    first, second = as_text(first), as_text(second)
    shared = first.isin(second)
    if shared.all() and second.isin(first).all():
        return first, second
    if shared.any() or spelling_hint(first, second):
        raise InputError(
            f"{first_name if first_ids is None else second_name} are indexed by integers that may "
            "be ids or row numbers. Give the index a name if they are ids, or pass a plain array."
        )
    return None


def _counts_rows(labels: pd.Index) -> bool:
    return as_ids(labels) is None and labels.equals(pd.RangeIndex(len(labels)))


def _labels(data: Any) -> pd.Index:
    labels = row_labels(data)
    return (
        pd.RangeIndex(np.shape(data)[0] if hasattr(data, "shape") else len(np.asarray(data)))
        if labels is None
        else labels
    )


def _take(data: Any, rows: Rows) -> Any:
    if isinstance(data, pd.Series | pd.DataFrame):
        return data.iloc[rows]
    return data[rows] if isinstance(data, Genotypes) else np.asarray(data)[rows]
