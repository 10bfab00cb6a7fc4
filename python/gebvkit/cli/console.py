"""The standard streams. Notes go to standard error; tables do not."""

import io
import logging
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout
from typing import Any

from gebvkit.errors import InputError

_CLOSED = -1


def note(message: str) -> None:
    print(message, file=sys.stderr)


class NoteHandler(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        note(record.getMessage())


@contextmanager
def checked_standard_output() -> Iterator[None]:
    """All that is printed inside arrives, with escapes for what the encoding lacks, or raises.

    Python's own stream drops the rest of a short write when it is unbuffered, reports an error only
    as the interpreter exits when it is buffered, and discards everything when it is closed.
    """
    stream, is_redirected = sys.stdout, sys.stdout is not sys.__stdout__
    if stream is None:
        stream = io.TextIOWrapper(io.BufferedWriter(_Descriptor(_CLOSED)))
    elif not (is_redirected or stream.isatty()):
        stream.flush()
        stream = io.TextIOWrapper(io.BufferedWriter(_Descriptor(stream.fileno())), stream.encoding)
    if isinstance(stream, io.TextIOWrapper):
        stream.reconfigure(errors="backslashreplace", line_buffering=True)
    with redirect_stdout(stream):
        try:
            yield
        finally:
            stream.flush()


class _Descriptor(io.RawIOBase):
    name = "<stdout>"

    def __init__(self, number: int) -> None:
        self._number, self._failed = number, False

    def fileno(self) -> int:
        return self._number

    def writable(self) -> bool:
        return True

    def write(self, data: Any) -> int:
        if self._failed:  # the buffer offers its bytes again whenever it is flushed
            return len(data)
        try:
            return os.write(self._number, data)
        except OSError as error:
            self._failed = True
            if isinstance(error, BrokenPipeError):
                raise
            raise InputError(
                f"cannot write to standard output: {error.strerror}. The output is incomplete."
            ) from error
