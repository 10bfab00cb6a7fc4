"""Tables of doses or letters, with individuals in the rows or in the columns."""

import re
from collections.abc import Collection
from dataclasses import replace

import numpy as np
import pandas as pd

from gebvkit.data.genotypes import Genotypes, marker_table
from gebvkit.errors import InputError, examples
from gebvkit.io.doses import as_number, read_doses
from gebvkit.io.labels import allele_columns, named_markers, sample_ids, whole_numbers
from gebvkit.io.letters import letter_call, read_letters
from gebvkit.io.options import ReadOptions
from gebvkit.io.tables import ID_NAMES, LIKELY_ID_NAMES, MISSING_WORDS
from gebvkit.io.text import FilePath
from gebvkit.io.wide import Body, Line

_CHROMOSOME = re.compile(r"#?(chr|chrom|chromosome|lg)", re.I)
_POSITION = re.compile(r"pos|position|bp|pos[._ ]?bp", re.I)
_OF_MARKERS = re.compile(
    rf"{_CHROMOSOME.pattern}|{_POSITION.pattern}|cm|ref|alt|alleles?|a1|a2|strand", re.I
)
_OF_SAMPLES = re.compile(
    r"fid|iid|id|pat|mat|sire|dam|sex|family|pop|population|group|breed|age|taxa|"
    r"generation|year|herd|trial|yield|weight|trait|phenotype",
    re.I,
)
_MARKER_HEADING = re.compile(
    r"(markers?|snps?|rs#?|locus|loci|variant|probeset)([._ ]?(id|name))?", re.I
)
_SAMPLE_HEADING = re.compile(
    rf"({'|'.join(ID_NAMES + LIKELY_ID_NAMES)}|ind|fid|<marker>)s?([._ ]?(id|name))?", re.I
)
_MARKER_NAME = re.compile(r"snp|^rs\d|^(marker|loc|loci|locus)[._-]?\d|^AX-\d", re.I)


def read_genotype_table(path: FilePath, lines: list[Line], options: ReadOptions) -> Genotypes:
    if lines[0].text.lower().startswith("<numeric>") and options.coding is None:
        options = replace(options, coding="0/1")  # TASSEL's scale
    separator = lines[-1].separator
    first, *rest = _without_titles(lines, separator)
    if not rest:
        raise InputError(f"{path} is not in a genotype format that gebvkit knows, or has been cut.")
    rows = [line.fields(separator) for line in rest]
    names = first.names(separator)
    # R leaves out the name of its row names.
    if min(map(len, rows)) == len(names) + 1 and any(row[-1] for row in rows):
        names = ["", *names]
    headed = (
        not all(map(_is_call, names[1:]))
        or (len(set(names)) == len(names) > 4)
        or _SAMPLE_HEADING.fullmatch(names[0])
        or not names[0]
    )
    if not headed:
        names = [""] * len(names)
    row_names = [row[0] for row in rows]
    if len(names) < 2 or not any(
        _is_call(row[len(names) - 1]) for row in rows if len(row) >= len(names)
    ):
        raise InputError(
            f"{path} is not in a genotype format that gebvkit knows. It starts with "
            f"{examples(first.fields())}."
        )
    if not headed and all(map(_is_call, row_names)) and len(set(row_names)) < len(row_names):
        raise InputError(
            f"{path} has no ids, so no record can be joined to it. Add a row and a column of them."
        )

    marker_per_line = _has_marker_rows(path, names, row_names, options)
    if marker_per_line and not headed:
        raise InputError(
            f"{path} has markers in its rows, and no header with the individuals' ids."
        )
    letters = _are_letters(
        [cell for row in rows for cell in row[len(names) // 2 : len(names)][-50:]]
    )
    leading = _leading_columns(names, rows, marker_per_line, letters)
    body = Body(
        path, first.number - (not headed), separator, leading, len(names) - leading, marker_per_line
    )
    table = (read_letters if letters else read_doses)(body, options)
    described = dict(zip(names, table.leading, strict=False))
    if marker_per_line:
        columns = dict(table.alleles)
        by_name = {name.lower(): values for name, values in described.items()}
        if not letters and {"ref", "alt"} <= by_name.keys():
            columns = allele_columns(by_name["alt"], by_name["ref"])
        for name, values in described.items():
            if _CHROMOSOME.fullmatch(name):
                columns["chromosome"] = values
            elif _POSITION.fullmatch(name):
                columns["position"] = whole_numbers(values, path)
        samples, markers = (
            sample_ids(names[leading:], path),
            named_markers(table.leading[0], columns, path),
        )
    else:
        by_name = {name.lower(): values for name, values in described.items()}
        samples = sample_ids(
            next(
                (by_name[name] for name in ID_NAMES + LIKELY_ID_NAMES if name in by_name),
                table.leading[0],
            ),
            path,
            by_name.get("fid"),
        )
        markers = (
            named_markers(names[leading:], table.alleles, path)
            if headed
            else marker_table(pd.DataFrame(table.alleles, pd.RangeIndex(body.width)))
        )
    return Genotypes(table.calls, samples, markers, table.ploidy, str(path))


def _without_titles(lines: list[Line], separator: str) -> list[Line]:
    """A title or a comment has far fewer fields than the table below it."""
    width = len(lines[-1].names(separator))
    is_title = [
        line.text.startswith("##") or len(line.names(separator)) < max(2, width // 2)
        for line in lines[:-1]
    ]
    return lines[[*is_title, False].index(False) :]


def _is_call(word: str) -> bool:
    number = as_number(word)
    return (
        abs(number) < 10 or number in (-99, -999)
        if number is not None
        else letter_call(word) is not None
    )


def _are_letters(cells: list[str]) -> bool:
    return any(letter_call(cell) for cell in cells) and not any(as_number(cell) for cell in cells)


def _leading_columns(
    names: list[str], rows: list[list[str]], marker_per_line: bool, letters: bool
) -> int:
    """The ids, and the columns after them that have a known name or, among letters, no calls."""
    known = _OF_MARKERS if marker_per_line else _OF_SAMPLES
    for place, name in enumerate(names[1:], 1):
        cells = [
            row[place]
            for row in rows
            if len(row) > place and row[place].lower() not in MISSING_WORDS
        ]
        spelt = [letter_call(cell) for cell in cells]
        described = known.fullmatch(name) and not (
            name.lower() in ("a1", "a2") and all(map(as_number, filter("0".__ne__, cells)))
        )
        if not described and not (letters and 2 * spelt.count(None) > len(spelt)):
            return place
    return len(names)


def _has_marker_rows(
    path: FilePath, names: list[str], row_names: list[str], options: ReadOptions
) -> bool:
    """By the first kind of evidence that points one way only. The table's shape is none."""
    if options.rows:
        return options.rows == "markers"
    samples, markers = set(options.known_samples), set(options.known_markers)

    def among(known: Collection[str], labels: list[str]) -> bool:
        return any(label in known for label in labels)

    def like_markers(labels: list[str]) -> bool:
        return bool(np.mean([bool(_MARKER_NAME.search(label)) for label in labels[-1000:]]) > 0.5)

    for markers_in_rows, samples_in_rows in (
        (
            among(samples, names[1:]) or among(markers, row_names),
            among(samples, row_names) or among(markers, names[1:]),
        ),
        (
            any(_CHROMOSOME.fullmatch(name) or _POSITION.fullmatch(name) for name in names[:4]),
            False,
        ),
        (like_markers(row_names), like_markers(names[1:])),
        (bool(_MARKER_HEADING.fullmatch(names[0])), bool(_SAMPLE_HEADING.fullmatch(names[0]))),
        (False, not any(names)),  # without a header, only the rows have ids
    ):
        if markers_in_rows != samples_in_rows:
            return markers_in_rows
    raise InputError(
        f"{path} has {examples(row_names)} down its side and {examples(names[1:])} along its top. "
        'Say which are the individuals: set the option "rows" to samples or markers.'
    )
