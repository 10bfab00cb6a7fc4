"""Illumina FinalReports, with a line for each call or a matrix of markers by samples."""

import re

from gebvkit.errors import InputError, examples
from gebvkit.io.body import Body
from gebvkit.io.calls import pack
from gebvkit.io.labels import named_markers, sample_ids
from gebvkit.io.lines import Head
from gebvkit.io.long_table import Pivot
from gebvkit.io.options import ReadOptions
from gebvkit.io.store import GenotypeFile
from gebvkit.io.survey import Survey
from gebvkit.io.text import Source
from gebvkit.runtime import notes

_CONVENTIONS = ("AB", "Top", "Forward", "Plus", "Design")


def read_final_report(source: Source, head: Head, options: ReadOptions) -> GenotypeFile:
    rows = head.rows
    data = next((k for k, row in enumerate(rows[:-2]) if row.cells[0].lower() == "[data]"), None)
    if data is None:
        raise InputError(f"{source} has nothing under [Data]. It may have been cut.")
    (line, _), names = rows[data + 1], rows[data + 1].names
    if "snp name" in map(str.lower, names[1:] if not names[0] else names):
        file = _read_long(Body(source, line, head.separator, 0, len(names)), names, options)
        first = [
            row.cells[list(map(str.lower, names)).index("snp name")] for row in rows[data + 2 :][:2]
        ]
        by_sample = len(set(first)) > 1
    else:
        body = Body(source, line, head.separator, 1, len(names) - 1)
        # A call may carry its score, as in AB|0.93.
        chunks = (
            [c._replace(words=[w.partition("|")[0] for w in c.words]) for c in body]
            if "|" in "".join(rows[-1].cells[1:])
            else body
        )
        survey = Survey(source, chunks, options, [0])
        packed, by_sample = pack(survey, marker_per_line=True), False
        markers = named_markers(survey.texts[0], packed.alleles, source)
        file = packed.file(source, sample_ids(names[1:], source), markers)

    # A cut between two lines shortens only the dimension that the file is sorted by.
    declared = {row.cells[0].lower(): row.names[-1] for row in rows[:data]}
    what, count = ("samples", len(file.samples)) if by_sample else ("snps", len(file.markers))
    promised = declared.get(f"num {what}", "")
    one_of_several = re.search(r"of ([2-9]|\d\d)", declared.get("file", ""))
    if promised.isdigit() and int(promised) > count and not one_of_several:
        raise InputError(
            f"{source} declares {promised} {what} and holds {count}. It may have been cut; "
            "if it is a selection, correct its header."
        )
    return file


def _read_long(body: Body, headings: list[str], options: ReadOptions) -> GenotypeFile:
    names = [name.lower() for name in headings]
    wanted = [options.alleles] if options.alleles else _CONVENTIONS
    convention = next((c for c in wanted if f"allele1 - {c.lower()}" in names), wanted[0])
    needed = [options.sample_column or "Sample ID", "SNP Name"]
    needed += [f"Allele1 - {convention}", f"Allele2 - {convention}"]
    if absent := [name for name in needed if name.lower() not in names]:
        raise InputError(f"{body.source} has no column {examples(absent)}.")
    notes.info(f"Reading the {convention} alleles.")
    sample, marker, *call = (names.index(name.lower()) for name in needed)
    pivot = Pivot.of(body, sample, marker, call)
    if pivot.lines != pivot.cells.size or not pivot.cells.all():
        raise InputError(
            f"{body.source} does not have exactly one call of each marker for each of its "
            f"{len(pivot.samples):,} samples. It may have been cut, or hold a sample twice."
        )
    return pivot.read(options)
