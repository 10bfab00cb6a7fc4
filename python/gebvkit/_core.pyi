from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

_Floats = NDArray[np.float64]
_Indices = NDArray[np.intp]

instruction_set: str
instruction_sets: list[str]

def default_threads() -> int: ...
def set_job_memory(size: float, /) -> None: ...
def describe_memory_limit() -> str: ...
def require_memory(size: float, what: str, /) -> None: ...

class Job:
    def __init__(self, threads: int, poll: Callable[[int], None], /) -> None: ...
    def __enter__(self) -> None: ...
    def __exit__(self, *exception: object) -> None: ...

class Calls:
    @staticmethod
    def from_array(array: NDArray[Any], /) -> Calls: ...
    @staticmethod
    def from_bed(records: NDArray[np.uint8], rows: int, /) -> Calls: ...
    @staticmethod
    def join_columns(parts: Sequence[Calls], /) -> Calls: ...
    @property
    def shape(self) -> tuple[int, int]: ...
    @property
    def packed(self) -> bool: ...
    @property
    def nbytes(self) -> int: ...
    def decode(self) -> _Floats: ...
    def decode_about(self, means: _Floats, /) -> _Floats: ...
    def state(self) -> tuple[int, int, NDArray[np.uint8]]: ...
    @staticmethod
    def from_state(state: tuple[int, int, NDArray[np.uint8]], /) -> Calls: ...
    def missing_by_row(self) -> _Floats: ...
    def transposed(self) -> Calls: ...
    def select_rows(self, rows: _Indices, /) -> Calls: ...
    def select_columns(self, columns: _Indices, /) -> Calls: ...
    def moments(self, weights: _Floats, /) -> tuple[_Floats, _Floats, _Floats]: ...
    def times(self, means: _Floats, effects: _Floats, /) -> _Floats: ...

class MarkerMatrix:
    def __init__(self, calls: Calls, weights: _Floats, /) -> None: ...
    def dot32(self, j: int, vector: _Floats, /) -> float: ...
    def dot64(self, j: int, vector: _Floats, /) -> float: ...
    def add_weighted32(self, j: int, factor: float, vector: _Floats, /) -> NDArray[np.float32]: ...
    def add_weighted64(self, j: int, factor: float, vector: _Floats, /) -> _Floats: ...
    def transpose_times(self, vector: _Floats, /) -> _Floats: ...
    def products_with(self, columns: sparse.csc_array, /) -> _Floats: ...
    def cross_products(self, j: int, others: _Indices, /) -> _Floats: ...
    def row_gram_times(self, vectors: _Floats, /) -> _Floats: ...
    def column_gram(self) -> _Floats: ...
    def row_gram(self) -> _Floats: ...

class Problem:
    def __init__(
        self,
        calls: Calls,
        individuals: _Indices,
        values: _Floats,
        weights: _Floats,
        fixed: sparse.csr_array,
        levels: sparse.csr_array,
        /,
    ) -> None: ...

class Split:
    def __init__(self, training: _Indices, validation: _Indices, /) -> None: ...

class PenaltyPath:
    penalties: list[float]
    def effects(self, predictors: int, /) -> sparse.csr_matrix: ...

class Regression:
    means: _Floats
    variances: _Floats
    residual_variance: float
    estimable: _Indices
    def __init__(self, problem: Problem, most_copy_bytes: float = ...) -> None: ...
    def fixed_effects(self, effects: _Floats, /) -> _Floats: ...

class SubsetReplicate:
    sizes: _Indices
    correlations: list[float]
    best_step: int

def lars_path(regression: Regression, max_steps: int, /) -> PenaltyPath: ...
def lars_at_size(regression: Regression, size: int, counted: int, /) -> PenaltyPath: ...
def choose_subsets(
    problem: Problem, splits: Sequence[Split], patience: int, /
) -> list[SubsetReplicate]: ...

class BlupFit:
    ratios: _Floats
    residual_variance: float
    covariance: _Floats
    monte_carlo_covariance: _Floats
    at_boundary: _Indices
    effects: _Floats
    individual_weights: _Floats

class Blup:
    def __init__(
        self,
        regression: Regression,
        kernels: Sequence[_Floats],
        factor_sizes: _Indices,
        given: _Floats,
        /,
        seed: Sequence[int] | None = None,
    ) -> None: ...
    @staticmethod
    def works_on_rows(regression: Regression, /) -> bool: ...
    def fit(self, regression: Regression, /) -> BlupFit: ...
    def explained_variance(self, regression: Regression, /) -> _Floats: ...

class Pedigree:
    inbreeding: _Floats
    def __init__(self, sires: _Indices, dams: _Indices, /) -> None: ...
    def relationships(self, rows: _Indices, columns: _Indices, /) -> _Floats: ...

class SparseEffects:
    def __len__(self) -> int: ...

class Penalty:
    def __init__(self, l1_ratio: float, weights: _Floats, standardize: bool, /) -> None: ...

class ErrorCurve:
    errors: list[float]
    standard_errors: list[float]
    effects: list[SparseEffects]

def largest_alpha(regression: Regression, penalty: Penalty, /) -> float: ...
def elastic_net_path(
    regression: Regression, penalty: Penalty, alphas: _Floats, tolerance: float, /
) -> PenaltyPath: ...
def solve_elastic_net(
    regression: Regression,
    penalty: Penalty,
    alpha: float,
    tolerance: float,
    start: SparseEffects | None,
    /,
) -> _Floats: ...
def cross_validate_path(
    regression: Regression, splits: Sequence[Split], penalty: Penalty, alphas: _Floats, /
) -> ErrorCurve: ...

class Slab:
    OWN_VARIANCES: Slab
    SHARED_VARIANCE: Slab
    VARIANCE_CLASSES: Slab
    EXPONENTIAL: Slab

class PriorSettings:
    def __init__(
        self,
        slab: Slab,
        df: float,
        pi: float | None,
        scale: float | None,
        mean_square_effect: float,
        /,
    ) -> None: ...

class ChainSettings:
    def __init__(
        self,
        priors: Sequence[tuple[PriorSettings, int]],
        residual_df: float,
        residual_scale: float,
        iterations: int,
        burn_in: int,
        stored_draws: int,
        /,
    ) -> None: ...

class Chain:
    finished: bool
    def __init__(
        self, regression: Regression, settings: ChainSettings, seed: Sequence[int], /
    ) -> None: ...
    def state(self) -> dict[str, Any]: ...
    def restore(self, state: dict[str, Any], /) -> None: ...

def advance_chains(chains: Sequence[Chain], seconds: float, /) -> None: ...

class Vocabulary:
    def words(self) -> list[str]: ...

class Layout:
    def __init__(
        self, separator: str, leading: int, width: int, fields_per_cell: int, /
    ) -> None: ...

class Lines:
    numbers: _Indices
    leading: list[str]
    cells: NDArray[np.uint32]
    next_number: int

def split_lines(text: bytes, first: int, layout: Layout, vocabulary: Vocabulary, /) -> Lines: ...
def count_kinds(
    cells: NDArray[np.uint32], kind_of: NDArray[np.uint32], kinds: int, /
) -> tuple[NDArray[np.int32], NDArray[np.int32]]: ...
def calls_from_cells(
    cells: NDArray[np.uint32], values: NDArray[np.float32], marker_per_line: bool, /
) -> Calls: ...

class VcfLayout:
    def __init__(
        self,
        samples: int,
        dosages: bool,
        doubles_haploid: bool,
        header_lines: int,
        numbers_records: bool,
        /,
    ) -> None: ...

class VcfTally:
    records_with_field: int
    partly_missing: int
    most_alleles: int
    fewest_alleles: int
    most_missing_alleles: int
    largest_dosage: float
    largest_haploid_dosage: float
    line_of_largest: int

class VcfReader:
    lines: int
    tally: VcfTally
    positions: _Indices
    def __init__(self, layout: VcfLayout, /) -> None: ...
    def read(self, text: bytes | memoryview, /) -> Calls: ...
    def place(self, line: int, /) -> str: ...
    def labels(self) -> bytes: ...
