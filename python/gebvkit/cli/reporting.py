"""The option `--report`."""

import shlex
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path
from typing import Annotated, Any

from typer import Option

import gebvkit as gk
from gebvkit.cli.console import note
from gebvkit.errors import InputError


def _web_page(path: Path | None) -> Path | None:
    if path and path.suffix.lower() not in (".html", ".htm"):  # so it can replace no model or table
        raise InputError(f"a report is a web page, so its name must end in .html: {path}.")
    return path


ReportFile = Annotated[
    Path | None,
    Option(
        metavar="FILE.html", callback=_web_page, help="Also write a page that can be forwarded."
    ),
]
command_line: ContextVar[list[str]] = ContextVar("command_line")


@contextmanager
def reporting(path: Path | None, seed: int, *inputs: Path | None) -> Iterator[Any]:
    """A report that hears the work inside and is saved after it; None without a path."""
    from gebvkit.io.destinations import files_of

    if path is None:
        yield None
        return
    files = [file for given in filter(None, inputs) for file in files_of(given)]
    report = gk.Report(files, seed, shlex.join(["gebvkit", *command_line.get([])]))
    with report.listening():
        yield report
    report.save(path)
    note(f"The report is {path}.")
