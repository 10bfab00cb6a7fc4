"""Which of a table's two sets of names are the markers. Its shape is no evidence."""

import re
from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from gebvkit.data.headings import role_of
from gebvkit.io.options import ReadOptions
from gebvkit.io.roles import UNNAMED, Columns, Values, are_names, is_run, overlap

_MARKER_NAME = re.compile(r"snp|^rs\d|^(m|marker|loc|loci|locus)[._-]?\d|^AX-\d", re.I)
_MAP = ("chromosome", "position", "centimorgans", "reference")


def first_are_markers(
    first: Columns, second: Columns, options: ReadOptions, further: Iterable[tuple[bool, bool]] = ()
) -> bool | None:
    """Each side may have several candidates for its names, under their headings. The first kind
    of evidence that points one way only decides."""

    def evidence() -> Iterator[tuple[bool, bool]]:
        for weak in (False, True):
            a, b = (
                max(_best(own, options.markers, weak), _best(other, options.samples, weak))
                for own, other in ((first, second), (second, first))
            )
            yield a > 2 * b, b > 2 * a
        yield _has_role(first, _MAP), _has_role(second, _MAP)
        yield from further
        yield any(map(_like_markers, first.values())), any(map(_like_markers, second.values()))
        yield _has_role(first, ["marker"]), _has_role(second, ["marker"])
        yield _has_role(second, ["id", "sample"]), _has_role(first, ["id", "sample"])

    return next((a for a, b in evidence() if a != b), None)


def _best(columns: Columns, known: set[str], weak: bool) -> float:
    """Runs, and numbers that match poorly, count only if nothing else does."""
    scores, named = [0.0], any(map(are_names, columns.values()))
    for name, values in columns.items() if known else ():
        if named and is_run(values) and role_of(name) is None:
            continue
        if name == UNNAMED or role_of(name) in (None, "id", "sample", "marker"):
            score = overlap(values, known)
            numbers = all(value.isdecimal() for value in values if value in known)
            scores.append(score * (weak or not (numbers and (score < 0.5 or is_run(values)))))
    return max(scores)


def _has_role(columns: Columns, roles: Sequence[str]) -> bool:
    return any(role_of(name) in roles for name in columns)


def _like_markers(labels: Values) -> bool:
    return bool(np.mean([bool(_MARKER_NAME.search(label)) for label in labels[-1000:]]) > 0.5)
