"""A study as a grid of independent cells, each seeded by its own settings and kept once done."""

import hashlib
import json
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from itertools import product
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from gebvkit import __version__
from gebvkit.data.genotypes import Genotypes
from gebvkit.errors import InputError
from gebvkit.io.archive import read_archive, write_archive
from gebvkit.io.destinations import Output, check_outputs
from gebvkit.runtime import notes, parallel_map

Cell = dict[str, Any]
Outcome: TypeAlias = Mapping[str, Any] | pd.DataFrame


@dataclass(frozen=True, eq=False)
class DataSet:
    """A user's genotypes, and their records if a study needs them."""

    genotypes: Genotypes
    records: pd.DataFrame | None = None

    @cached_property
    def digest(self) -> str:
        digest = hashlib.sha256()
        self.genotypes.add_to(digest)
        for table in (self.genotypes.samples.to_frame(), self.genotypes.markers, self.records):
            digest.update(b"" if table is None else table.to_csv().encode())
        return digest.hexdigest()


def grid(**levels: Any) -> list[Cell]:
    """Every combination. A list, tuple or range gives several levels, and anything else one."""
    lists = (v if isinstance(v, list | tuple | range) else [v] for v in levels.values())
    return [dict(zip(levels, values, strict=True)) for values in product(*lists)]


@dataclass(frozen=True)
class Runner:
    """Runs cells, keeping those that are done in `folder` if there is one."""

    data: Mapping[str, DataSet] = field(default_factory=dict)
    folder: Path | None = None
    seed: int = 1
    n_jobs: int | None = None

    def __call__(self, function: Callable[..., Outcome], cells: Iterable[Cell]) -> pd.DataFrame:
        """The settings and the outcome of function(seed, **cell) for each cell.

        A cell's `data` names a data set, which the function gets in its place. Cells that differ
        only in their `method` get the same seed, and so the same simulated data and folds.
        """
        cells = list(cells)
        paths = [self._path(function, cell) for cell in cells]
        outcomes = {k: kept for k, path in enumerate(paths) if (kept := _kept(path)) is not None}
        if outcomes:
            notes.info(f"{len(outcomes):,} of {len(cells):,} cells are already done.")
        waiting = [k for k in range(len(cells)) if k not in outcomes]
        # A cell is named by a digest, so a file of that name can only be a damaged cell.
        files = {paths[k] for k in waiting}
        check_outputs(map(Output, filter(None, files)), folder=self.folder)

        def keep(position: int, outcome: pd.DataFrame) -> None:
            outcomes[waiting[position]] = outcome
            if path := paths[waiting[position]]:
                write_archive(path, "cell", {"outcome": outcome})

        used = {name: self.data[name] for name in {cell.get("data") for cell in cells} if name}
        worker = _Worker(function, used, self.seed)
        parallel_map(worker, [cells[k] for k in waiting], self.n_jobs, "Cells", on_result=keep)
        return pd.concat(
            [outcomes[k].assign(**cell) for k, cell in enumerate(cells)], ignore_index=True
        )

    def _path(self, function: Callable[..., Outcome], cell: Cell) -> Path | None:
        if self.folder is None:
            return None
        data = self.data[cell["data"]].digest if "data" in cell else None
        key = _digest(__version__, function.__module__, function.__name__, self.seed, data, cell)
        return self.folder / key[:32]


@dataclass(frozen=True, eq=False)
class _Worker:
    function: Callable[..., Outcome]
    data: Mapping[str, DataSet]
    seed: int

    def __call__(self, cell: Cell) -> pd.DataFrame:
        seed = int(_digest(self.seed, {k: v for k, v in cell.items() if k != "method"})[:8], 16)
        data = {"data": self.data[cell["data"]]} if "data" in cell else {}
        outcome = self.function(seed, **(cell | data))
        return outcome if isinstance(outcome, pd.DataFrame) else pd.DataFrame([outcome])


def _digest(*parts: Any) -> str:
    return hashlib.sha256(
        json.dumps(parts, sort_keys=True, default=np.generic.item).encode()
    ).hexdigest()


def _kept(path: Path | None) -> pd.DataFrame | None:
    try:
        return read_archive(path, "cell")["outcome"] if path and path.exists() else None
    except InputError:  # a damaged cell is computed again
        return None
