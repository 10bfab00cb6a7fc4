"""Facts and small tables, as text for a terminal and as HTML for a notebook."""

from collections.abc import Mapping
from html import escape
from typing import Any


def as_number(value: Any) -> str:
    if isinstance(value, float):
        return f"{value:,.0f}" if 1e4 <= abs(value) < 1e9 else f"{value:.4g}"
    return f"{value:,}" if isinstance(value, int) else str(value)


def as_facts(facts: Mapping[str, Any]) -> str:
    width = max(map(len, facts))
    return "\n".join(f"  {name:<{width}}  {as_number(value)}" for name, value in facts.items())


def as_text(table: Any) -> str:
    """A small table, aligned for reading."""
    shown = table.reset_index() if table.index.name else table
    return shown.dropna(axis=1, how="all").to_string(index=False, float_format="{:.3f}".format)


def as_html(caption: str, table: Any) -> str:
    return f"<p>{escape(caption)}</p>{table.to_html(float_format=as_number, border=0)}"
