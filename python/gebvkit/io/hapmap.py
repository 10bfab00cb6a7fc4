"""HapMap files, in one letter or two, or as numbers."""

import numpy as np

from gebvkit.io.body import Body
from gebvkit.io.calls import pack
from gebvkit.io.labels import named_markers, sample_ids, whole_numbers
from gebvkit.io.letters import HETEROZYGOTE, Call
from gebvkit.io.lines import Row
from gebvkit.io.options import ReadOptions
from gebvkit.io.store import GenotypeFile
from gebvkit.io.survey import Survey
from gebvkit.io.text import Source

_LEADING = 11
# TASSEL's insertions and deletions. Other programs write the same for missing calls.
_INDELS: dict[str, Call] = {"+": ("+", "+"), "-": ("-", "-"), "0": HETEROZYGOTE} | {
    a + b: (a, b) for a in "ACGT+-" for b in "ACGT+-" if {a, b} & {"+", "-"}
}


def read_hapmap(source: Source, header: Row, separator: str, options: ReadOptions) -> GenotypeFile:
    """Alleles come from the calls, because the column that lists them is often wrong."""
    names = header.names[_LEADING:]
    survey = Survey(
        source, Body(source, header.line, separator, _LEADING, len(names)), options, range(4)
    )
    ids, listed, chromosomes, positions = survey.texts.values()
    indels = np.array(["+" in alleles or "-" in alleles for alleles in listed])
    packed = pack(survey, True, _INDELS, special_at=indels)
    columns = {"chromosome": chromosomes, "position": whole_numbers(positions, source)}
    markers = named_markers(ids, columns | packed.alleles, source)
    return packed.file(source, sample_ids(names, source), markers)
