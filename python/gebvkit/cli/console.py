"""Notes for the person at the terminal. They go to standard error; tables do not."""

import logging
import sys


def note(message: str) -> None:
    print(message, file=sys.stderr)


class NoteHandler(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        note(record.getMessage())
