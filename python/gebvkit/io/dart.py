"""DArT reports: SNPs in one row or two, SilicoDArT, and DArTag doses."""

import re
from dataclasses import replace
from functools import partial

import numpy as np

from gebvkit.data.centred import Floats
from gebvkit.data.genotypes import ALLELES
from gebvkit.errors import InputError
from gebvkit.io.options import ReadOptions
from gebvkit.io.outline import Outline
from gebvkit.io.store import GenotypeFile, recoded
from gebvkit.io.text import Source
from gebvkit.io.wide_table import WideTable

_ALLELE_ID = re.compile(r"\d+\|F\|\d")
_SUBSTITUTION = re.compile(r"([ACGT])>([ACGT])$")


def is_dart(outline: Outline) -> bool:
    return _is_headed(outline) or any(map(_ALLELE_ID.match, outline.rows[0].cells[:3]))


def _is_headed(outline: Outline) -> bool:
    return any(row.cells[0].lower() in ("alleleid", "cloneid", "*") for row in outline.headers)


def read_dart(source: Source, outline: Outline, options: ReadOptions) -> GenotypeFile:
    """SNPs count the alternative allele, SilicoDArT presence as 2, and DArTag the reference."""
    names, first = [name.lower() for name in outline.names], outline.rows[0].cells
    changes = (
        names.index("snp")
        if "snp" in names
        else next((k for k in range(3) if _ALLELE_ID.match(first[k % len(first)])), None)
    )
    options = replace(
        options,
        marker_column=options.marker_column
        or outline.names[changes or 0 if "snp" not in names else 0],
    )
    stars = sum(row.cells[0] == "*" for row in outline.headers)
    if changes is None and names[0] == "markerid":  # the row of names holds DArT's own numbers
        options = replace(options, coding=options.coding or "0/1/2")
        return WideTable(source, outline, options).read(marker_per_line=True, header=stars - 1)
    paired = changes is not None and (not first[changes] or "|0--" in first[changes])
    bare = len(outline.text_fields) == 1 and not _is_headed(outline)
    if bare and not paired and not options.coding:
        raise InputError(
            f"{source} has DArT's marker names and nothing else of a DArT report. Set the option "
            '"coding" to 0/2/1 if 2 is the heterozygote, as DArT writes, or to 0/1/2 for doses.'
        )
    coding = "0/1" if paired or changes is None else "0/2/1"
    table = WideTable(source, outline, replace(options, coding=options.coding or coding, ploidy=2))
    file = table.read(marker_per_line=True, header=-1)
    if changes is None:
        return replace(
            file,
            markers=file.markers.assign(counted_allele="present", other_allele="absent"),
            coding=None,
        )
    texts = table.survey.texts[changes][table.survey.lines]
    found = [
        match.groups()[::-1] if (match := _SUBSTITUTION.search(t)) else (np.nan,) * 2 for t in texts
    ]
    markers = file.markers
    markers[ALLELES] = np.array(found, dtype=object)
    file = replace(file, markers=markers.astype(dict.fromkeys(ALLELES, "str")), coding=None)
    if not paired:
        return file
    reference = np.array([not text or "|0--" in text for text in texts])
    if len(texts) % 2 or not reference[::2].all() or reference[1::2].any():
        raise InputError(
            f"{source}: its rows do not pair up as reference and SNP. It may have been cut."
        )
    return replace(
        file, markers=file.markers[1::2], convert=partial(recoded, change=_from_presence)
    )


def _from_presence(pairs: Floats) -> Floats:
    """Columns say in turn, by 0 or 2, whether the reference and the other allele were seen."""
    reference, alternative = pairs[:, ::2] / 2, pairs[:, 1::2] / 2
    return np.where(reference + alternative > 0, 1 + alternative - reference, np.nan)
