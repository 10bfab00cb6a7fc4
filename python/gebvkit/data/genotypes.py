"""Marker genotypes with their ids, held at two bits a call wherever the values allow."""

from functools import cache, cached_property
from typing import Any, Literal

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

import gebvkit._core as _core
from gebvkit.data.doses import refuse_other_than_doses
from gebvkit.data.ids import as_ids, as_text
from gebvkit.display import as_html
from gebvkit.errors import InputError, examples
from gebvkit.runtime import job

ALLELES = ["counted_allele", "other_allele"]
Picked = Literal["by position", "by id or mask"] | None


class Genotypes:
    """Copies of the counted allele, individuals by markers. Immutable.

    `g[rows]` and `g[rows, columns]` select by position, slice or mask, or by ids given as text.
    """

    def __init__(
        self,
        calls: _core.Calls,
        samples: pd.Index,
        markers: pd.DataFrame,
        ploidy: int | None,
        source: str | None = None,
        picked: Picked = None,
        *,
        coding: str | None = None,
        family: pd.DataFrame | None = None,
    ) -> None:
        """For readers. Use `read_genotypes` or `from_array`."""
        if calls.shape != (len(samples), len(markers)):
            raise InputError(
                f"the genotypes have {calls.shape[0]} rows and {calls.shape[1]} columns, but there "
                f"are {len(samples)} samples and {len(markers)} markers. Individuals go in rows."
            )
        self._calls, self._samples, self._markers, self._ploidy = calls, samples, markers, ploidy
        self._source, self._picked = source, picked
        self._coding, self._family = coding, family

    @classmethod
    def from_array(
        cls,
        array: ArrayLike,
        samples: ArrayLike | None = None,
        markers: pd.DataFrame | ArrayLike | None = None,
        ploidy: int | None = None,
    ) -> "Genotypes":
        """Copies an array of individuals by markers, with NaN where a call is missing.

        `markers` is a list of ids, or a table indexed by id with any of the columns of
        `Genotypes.markers`. A DataFrame gives its own labels where these are left out. Values from
        0 to 2 are taken as diploid; other numbers have no ploidy unless it is given.
        """
        sample_ids = None if samples is None else as_text(pd.Index(samples))
        if isinstance(array, pd.DataFrame):
            sample_ids = array.index if sample_ids is None else sample_ids
            markers = pd.DataFrame(index=array.columns) if markers is None else markers
            array = array.to_numpy(na_value=np.nan) if array.isna().any(axis=None) else array
        values = _as_numbers(array)
        with job():
            calls = _core.Calls.from_array(values)
        if sample_ids is None:
            sample_ids = pd.RangeIndex(len(values))
        if markers is None:
            markers = pd.DataFrame(index=pd.RangeIndex(values.shape[1]))
        elif not isinstance(markers, pd.DataFrame):
            markers = pd.DataFrame(index=as_text(pd.Index(markers)))
        table = marker_table(markers)
        if not calls.packed:
            refuse_other_than_doses(values, sample_ids, table.index, ploidy)
        ploidy = (ploidy or 2) if calls.packed and ploidy != 1 else _checked_ploidy(values, ploidy)
        return cls(calls, _labels(sample_ids, "id"), table, ploidy)

    @classmethod
    def of_ids(cls, ids: pd.Index) -> "Genotypes":
        """Individuals without any markers."""
        calls = _core.Calls.from_array(np.empty((len(ids), 0), np.int8))
        return cls(calls, ids, _no_markers(), None)

    @property
    def calls(self) -> _core.Calls:
        """The core's view of the values."""
        return self._calls

    @property
    def shape(self) -> tuple[int, int]:
        return self._calls.shape

    @property
    def ploidy(self) -> int | None:
        """None for predictors that are not known to count alleles."""
        return self._ploidy

    @property
    def source(self) -> str | None:
        """The file that they were read from."""
        return self._source

    @property
    def coding(self) -> str | None:
        """How a table's numbers stood for copies, if they were read from one."""
        return self._coding

    @property
    def family(self) -> pd.DataFrame | None:
        """`family`, `sire`, `dam` and `sex` ("M" or "F"), if they were read from a PLINK file."""
        return None if self._family is None else self._family.copy(deep=False)

    @property
    def picked(self) -> Picked:
        """How the rows were last selected, if they were."""
        return self._picked

    @property
    def in_file_order(self) -> bool:
        """The order of a file is arbitrary, so nothing may be joined to such rows by position."""
        return bool(self._source) and not self._picked and as_ids(self._samples) is not None

    @cached_property
    def call_counts(self) -> NDArray[np.float64]:
        """How many calls each individual has."""
        with job():
            return self.shape[1] - self._calls.missing_by_row()

    @property
    def samples(self) -> pd.Index:
        """The individuals' ids, or row numbers if they have none."""
        return self._samples.view()

    @property
    def markers(self) -> pd.DataFrame:
        """`chromosome`, `position`, `counted_allele` and `other_allele`, indexed by marker id.

        There is also `centimorgans` if the file gave them."""
        return self._markers.copy(deep=False)

    def without_ids(self) -> "Genotypes":
        return Genotypes(self._calls, pd.RangeIndex(len(self)), self._markers, self._ploidy)

    def to_numpy(self) -> NDArray[np.float64]:
        """Copies of the counted allele, NaN where missing, at eight bytes a call."""
        with job():
            return self._calls.decode()

    def add_to(self, digest: Any) -> None:
        """Feeds the calls to a hash, a few thousand markers at a time."""
        for first in range(0, self.shape[1], 4096):
            digest.update(self[:, first : first + 4096].calls.state()[2])

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> NDArray[Any]:
        if self.in_file_order:  # a pipeline would pair the array with the records by position
            raise InputError(
                f"an array of {self._source} would lose the ids. For scikit-learn, use "
                "gk.align(genotypes, y). For the calls in the file's order, use to_numpy()."
            )
        return np.asarray(self.to_numpy(), dtype=dtype)

    def __len__(self) -> int:
        return self.shape[0]

    def __getitem__(self, key: Any) -> "Genotypes":
        row_key, column_key = (*key, ...)[:2] if isinstance(key, tuple) else (key, ...)
        calls, samples, markers, picked = self._calls, self._samples, self._markers, self._picked
        family = self._family
        with job():
            if (columns := _positions(column_key, markers.index)) is not None:
                calls, markers = calls.select_columns(columns), markers.iloc[columns]
            if (rows := _positions(row_key, samples)) is not None:
                calls, samples = calls.select_rows(rows), samples[rows]
                family = None if family is None else family.iloc[rows]
                numbered = isinstance(row_key, slice) or np.asarray(row_key).dtype.kind in "iu"
                picked = "by position" if numbered else "by id or mask"
        return Genotypes(
            calls,
            samples,
            markers,
            self._ploidy,
            self._source,
            picked,
            coding=self._coding,
            family=family,
        )

    def __repr__(self) -> str:
        form = "packed" if self._calls.packed else "dense"
        size = f"{self._calls.nbytes / 1e6:,.1f} MB {form}"
        return f"<Genotypes: {self.shape[0]:,} individuals x {self.shape[1]:,} markers, {size}>"

    def _repr_html_(self) -> str:
        corner = self[:, :8][:5]
        table = pd.DataFrame(corner.to_numpy(), corner.samples, corner.markers.index)
        return as_html(repr(self)[1:-1], table)


def marker_table(given: pd.DataFrame) -> pd.DataFrame:
    """The columns of `Genotypes.markers`. What is unknown is NaN, and an unknown position 0."""
    table = given.reindex(columns=["chromosome", "position", *ALLELES])
    table = table.astype(dict.fromkeys(["chromosome", *ALLELES], "str"))
    table["position"] = table["position"].fillna(0).astype(np.int64)
    if "centimorgans" in given and given["centimorgans"].fillna(0).any():
        table["centimorgans"] = given["centimorgans"].astype(float)
    table.index = _labels(table.index, "marker")
    if table.index.has_duplicates:
        repeated = table.index[table.index.duplicated()].unique()
        raise InputError(f"marker ids must differ, but {examples(repeated)} come more than once.")
    return table


@cache
def _no_markers() -> pd.DataFrame:
    return marker_table(pd.DataFrame())


def _labels(labels: pd.Index, name: str) -> pd.Index:
    ids = as_ids(labels)
    return labels if ids is None else ids.rename(name)


def _as_numbers(array: ArrayLike) -> NDArray[Any]:
    values = np.ma.asarray(array, float).filled(np.nan) if np.ma.isMA(array) else np.asarray(array)
    if values.ndim != 2:
        raise InputError(f"genotypes need two dimensions, individuals by markers: {values.shape}.")
    if values.dtype.kind in "biu" and values.size and values.min() >= 0 and values.max() <= 127:
        return values.astype(np.int8, copy=False)
    return np.require(values, values.dtype if values.dtype == np.float32 else np.float64, "A")


def _checked_ploidy(values: NDArray[Any], ploidy: int | None) -> int | None:
    low, high = np.fmin.reduce(values, axis=None), np.fmax.reduce(values, axis=None)
    if low >= 0 and high <= (ploidy or 2):
        return ploidy or 2
    if ploidy is not None:
        raise InputError(
            f"with ploidy {ploidy} values must lie from 0 to {ploidy}, but they run from {low:g} "
            f"to {high:g}. Write missing calls as NaN."
        )
    return None


def _positions(key: Any, labels: pd.Index) -> NDArray[np.intp] | None:
    """None stands for all, in order."""
    if key is ... or (isinstance(key, slice) and key == slice(None)):
        return None
    if isinstance(key, slice):
        return np.arange(len(labels))[key]
    if isinstance(key, pd.Series) and key.dtype == bool and as_ids(key.index) is not None:
        key = key if key.index.equals(labels) else labels.isin(as_text(key.index[key]))
    chosen = np.atleast_1d(key)
    if chosen.dtype.kind not in "OUT":
        return np.arange(len(labels))[chosen if chosen.size else []]
    positions = labels.get_indexer_for(chosen)
    if (positions < 0).any():
        raise InputError(f"the genotypes have no {examples(pd.Index(chosen).difference(labels))}.")
    return positions


def as_genotypes(X: Any) -> Genotypes:
    """`X` itself, or its numbers under scikit-learn's checks, with the labels of a DataFrame."""
    from sklearn.utils import check_array

    if isinstance(X, Genotypes):
        return X
    values = X if np.ma.isMA(X) else check_array(X, dtype="numeric", ensure_all_finite=False)
    if isinstance(X, pd.DataFrame):
        values = pd.DataFrame(values, X.index, X.columns, copy=False)
    return Genotypes.from_array(values)
