"""Which inputs carry ids. Ids are opaque text; everything else goes by position."""

import pandas as pd


def row_labels(data: object) -> pd.Index | None:
    """The index of a pandas object, or the samples of genotypes."""
    labels = data.index if isinstance(data, pd.Series | pd.DataFrame) else None
    return getattr(data, "samples", None) if labels is None else labels


def as_ids(labels: pd.Index | None) -> pd.Index | None:
    """The labels as text, or None for unnamed integers, which is how pandas numbers rows."""
    if labels is None or (labels.name is None and pd.api.types.is_integer_dtype(labels.dtype)):
        return None
    return as_text(labels)


def ids_of(data: object) -> pd.Index | None:
    """The ids of the rows of `data`, or None if it has only positions."""
    return as_ids(row_labels(data))


def loosely(ids: pd.Index) -> pd.Index:
    """The same for ids that differ only in letter case, spaces, leading zeros or Unicode form."""
    return ids.str.normalize("NFC").str.strip().str.casefold().str.lstrip("0")


def as_text(labels: pd.Index) -> pd.Index:
    """Labels as text. A whole number is written the same whether it is an integer or a float."""
    if pd.api.types.is_float_dtype(labels.dtype):
        labels = labels.map(lambda value: f"{value:.15g}", na_action="ignore")
    return labels.to_flat_index().map(str) if labels.nlevels > 1 else labels.astype(str)
