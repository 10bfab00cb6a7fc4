"""Threads, progress and interruption, for the core and for loops over folds."""

import logging
import time
import uuid
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from contextvars import Context, ContextVar
from functools import cache, cached_property
from numbers import Integral
from threading import Lock
from typing import TYPE_CHECKING, Any, TypeVar

from threadpoolctl import ThreadpoolController

import gebvkit._core as _core
from gebvkit.errors import InputError
from gebvkit.limits import control_group_memory

if TYPE_CHECKING:
    from rich.progress import Progress

Item = TypeVar("Item")
Result = TypeVar("Result")

notes = logging.getLogger("gebvkit")
"""What was read, joined and dropped, at level INFO. The command line prints it."""

_display: ContextVar["Progress | None"] = ContextVar("display", default=None)
_thread_limit: ContextVar[int | None] = ContextVar("thread_limit", default=None)
_loop: ContextVar[str | None] = ContextVar("loop", default=None)
_on_cluster = ContextVar("on_cluster", default=False)
_quiet = ContextVar("quiet", default=False)
notes.addFilter(lambda record: not _quiet.get())
_abandoned_loops: set[str] = set()
_running: Counter[str] = Counter()
_running_lock = Lock()
_core.set_job_memory(control_group_memory())


def thread_count(n_jobs: int | None) -> int:
    """As in scikit-learn, except that None takes all that are available."""
    if n_jobs is not None and (not isinstance(n_jobs, Integral) or n_jobs == 0):
        raise InputError(f"n_jobs must be a number of threads, or None for all, not {n_jobs!r}.")
    limit = _thread_limit.get()
    available = limit or min(_core.default_threads(), _processors())
    if n_jobs is None or n_jobs < 0:
        return max(1, available + 1 + (n_jobs or -1))
    return min(n_jobs, limit or n_jobs)


@contextmanager
def show_progress() -> Iterator[None]:
    """Draws progress bars for the work done inside, if standard error is a terminal or notebook."""
    from rich.console import Console
    from rich.progress import Progress

    console = Console(stderr=True)
    visible = console.is_terminal or console.is_jupyter
    display = Progress(console=console, transient=True, redirect_stdout=False)
    with _setting(_display, display if visible else None):
        yield


@contextmanager
def progress(description: str, total: int | None) -> Iterator[Callable[[int], None]]:
    """Gives a function to call with the amount done so far."""
    display = _display.get()
    if display is None or not description:
        yield lambda done: None
        return
    task = display.add_task(description, total=total)
    display.start()
    try:
        yield lambda done: display.update(task, completed=done)
    finally:
        display.remove_task(task)
        if not display.tasks:
            display.stop()


@contextmanager
def job(
    n_jobs: int | None = None, description: str = "", total: int | None = None
) -> Iterator[None]:
    """Gives the core its threads, and lets Ctrl-C stop it. Jobs inside take no more threads."""
    threads, loop = thread_count(n_jobs), _loop.get()
    with progress(description, total) as update:

        def poll(done: int) -> None:  # entering Python is what delivers a pending Ctrl-C
            if loop in _abandoned_loops:
                raise KeyboardInterrupt
            update(done)

        with _setting(_thread_limit, threads), _core.Job(threads, poll):
            yield


def blas_threads(n_jobs: int | None = None) -> AbstractContextManager[None]:
    """A context in which BLAS and LAPACK take no more threads than the job may."""
    return _blas.limited_to(thread_count(n_jobs))


@contextmanager
def quiet() -> Iterator[None]:
    """No notes from the work inside, which is one of many alike."""
    with _setting(_quiet, True):
        yield


@contextmanager
def cluster(scheduler: str | None) -> Iterator[None]:
    """Runs the cells and folds inside on the Dask cluster with this address, if there is one."""
    if scheduler is None:
        yield
        return
    try:
        from distributed import Client
    except ImportError:
        raise InputError('a cluster needs Dask: pip install "dask[distributed]"') from None
    with Client(scheduler), _setting(_on_cluster, True):
        yield


def parallel_map(
    function: Callable[[Item], Result],
    items: Sequence[Item],
    n_jobs: int | None,
    description: str,
    on_result: Callable[[int, Result], None] = lambda position, result: None,
) -> list[Result]:
    """function(item) for each item, on threads, a cluster, or the joblib backend that is active.

    The threads are shared out over the items first, and what is left goes to the work inside each.
    On a cluster, `function` and the genotypes that it holds reach each worker once.
    """
    from joblib import Parallel, delayed, parallel_config
    from joblib.parallel import get_active_backend

    threads, outer = thread_count(n_jobs), _loop.get()
    workers, loop = max(1, min(threads, len(items))), outer or uuid.uuid4().hex
    each, backend = threads // workers, nullcontext()
    if _on_cluster.get() and items:
        workers, each, backend = -1, 1, parallel_config("dask", scatter=[function])
    tasks = (delayed(_run_item)(function, k, item, each, loop) for k, item in enumerate(items))
    results: dict[int, Result] = {}
    with backend, progress(description, len(items)) as update, blas_threads(each):
        # The multiprocessing backend cannot hand over results as they come, so threads stand in.
        streams = get_active_backend()[0].supports_return_generator
        parallel = Parallel(
            workers,
            prefer="threads",
            require="sharedmem" if outer or not streams else None,
            batch_size=1,
            return_as="generator_unordered",
        )
        try:
            for position, result in parallel(tasks):
                results[position] = result
                on_result(position, result)
                update(len(results))
        except BaseException:
            if outer is None:
                _abandoned_loops.add(loop)
                while _running[loop] > 0:  # the interpreter must not exit under running threads
                    time.sleep(0.01)
            raise
    return [results[position] for position in range(len(items))]


def _run_item(
    function: Callable[[Item], Result], position: int, item: Item, threads: int, loop: str
) -> tuple[int, Result]:
    def run() -> tuple[int, Result]:
        _thread_limit.set(threads)
        _loop.set(loop)
        _quiet.set(True)
        return position, function(item)

    with _running_lock:
        _running[loop] += 1
    try:
        return Context().run(run)
    finally:
        with _running_lock:
            _running.subtract([loop])
            if _running[loop] == 0:
                del _running[loop]


@cache
def _processors() -> int:
    """Unlike OpenMP, joblib knows a container's quota."""
    from joblib import cpu_count

    return cpu_count()


class _Blas:
    """Its number of threads belongs to the whole process, and jobs in several Python threads end in
    any order. So the lowest limit holds, and the last job to end restores what the first found."""

    def __init__(self) -> None:
        self._lock = Lock()
        self._limits: list[int] = []
        self._found: list[int] = []

    @cached_property
    def _libraries(self) -> list[Any]:
        return ThreadpoolController().select(user_api="blas").lib_controllers

    @contextmanager
    def limited_to(self, threads: int) -> Iterator[None]:
        with self._lock:
            if not self._limits:
                self._found = [library.num_threads for library in self._libraries]
            self._limits.append(threads)
            self._apply()
        try:
            yield
        finally:
            with self._lock:
                self._limits.remove(threads)
                self._apply()

    def _apply(self) -> None:
        for library, found in zip(self._libraries, self._found, strict=True):
            library.set_num_threads(min([found, *self._limits]))


_blas = _Blas()


@contextmanager
def _setting(variable: ContextVar[Item], value: Item) -> Iterator[None]:
    token = variable.set(value)
    try:
        yield
    finally:
        variable.reset(token)
