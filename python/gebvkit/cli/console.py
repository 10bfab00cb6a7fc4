"""Notes for the person at the terminal. They go to standard error; tables do not."""

import logging
import sys
from collections.abc import Mapping
from typing import Any


def note(message: str) -> None:
    print(message, file=sys.stderr)


class NoteHandler(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        note(record.getMessage())


def as_facts(facts: Mapping[str, Any]) -> str:
    width = max(map(len, facts))
    shown = (
        f"{v:.4g}" if isinstance(v, float) else f"{v:,}" if isinstance(v, int) else v
        for v in facts.values()
    )
    return "\n".join(
        f"  {name:<{width}}  {value}" for name, value in zip(facts, shown, strict=True)
    )


def as_text(table: Any) -> str:
    """A small table, aligned for reading."""
    shown = table.reset_index() if table.index.name else table
    return shown.dropna(axis=1, how="all").to_string(index=False, float_format="{:.3f}".format)
