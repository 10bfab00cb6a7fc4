"""The command line. It parses, calls the Python API and prints.

Commands reach the API through `gebvkit` at call time, so that `--help` imports nothing numerical.
"""

import gc
import logging
import re
import sys
import warnings
from dataclasses import fields
from functools import cache
from typing import Annotated

import typer

from gebvkit import __version__
from gebvkit.cli import (
    advise,
    convert,
    cv,
    demo,
    export,
    fit,
    inspect,
    panel,
    predict,
    reproduce,
    simulate,
)
from gebvkit.cli.console import NoteHandler, checked_standard_output, note
from gebvkit.cli.genotypes import Reading
from gebvkit.cli.records import Effects
from gebvkit.cli.reporting import command_line
from gebvkit.errors import InputError
from gebvkit.signals import orderly_termination

app = typer.Typer(add_completion=False, no_args_is_help=True, pretty_exceptions_enable=False)
for command in (
    demo.demo,
    fit.fit,
    predict.predict,
    cv.cv,
    inspect.inspect,
    convert.convert,
    export.export,
    advise.advise,
    panel.panel,
    simulate.simulate,
    reproduce.reproduce,
):
    app.command()(command)


def _print_version(asked: bool) -> None:
    if asked:
        print(f"gebvkit {__version__}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Show the version.")
    ] = False,
) -> None:
    """Genomic prediction: from marker genotypes and records to breeding values."""


def main(arguments: list[str] | None = None) -> None:
    notes, handler = logging.getLogger("gebvkit"), NoteHandler()
    command_line.set(sys.argv[1:] if arguments is None else arguments)
    gc.set_threshold(100_000)  # at the default, collections take a fifth of the imports' time
    warn_once = cache(note)
    notes.setLevel(logging.INFO)
    notes.addHandler(handler)
    try:
        with orderly_termination(), checked_standard_output(), warnings.catch_warnings():
            warnings.showwarning = lambda message, *_, **__: warn_once(f"warning: {message}")
            app(arguments, prog_name="gebvkit")
    except InputError as error:
        _fail(re.sub(r'(options?|set|and|or|,) "(\w+)"', _as_flag, str(error)))
    except MemoryError as error:
        _fail(_out_of_memory(error))
    except BrokenPipeError:  # as after `| head`, which needs no message
        sys.exit(1)
    except OSError as error:
        _fail(f"{error.filename}: {error.strerror}." if error.filename else str(error))
    finally:
        notes.removeHandler(handler)


def _as_flag(named: re.Match[str]) -> str:
    """Messages name options as Python spells them."""
    flags = {f.name for group in (Reading, Effects) for f in fields(group)} | {"trust_coding"}
    is_option = named[2] in flags and "option" in named.string[: named.end()]
    return f"{named[1]} --{named[2].replace('_', '-')}" if is_option else named[0]


def _out_of_memory(error: MemoryError) -> str:
    """For an allocation that was not foreseen. NumPy says how large it was; C++ does not."""
    core = sys.modules.get("gebvkit._core")  # there may be no room to load it now
    size = re.search(r"allocate ([\d.]+ \w+)", str(error))
    return (
        f"there is not enough memory{f' for a further {size[1]}' if size else ''}"
        f"{f', as {core.describe_memory_limit()}' if core else ''}. Run it with more memory."
    )


def _fail(message: str) -> None:
    note(f"error: {message}")
    sys.exit(1)
