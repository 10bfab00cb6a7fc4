"""PLINK's text formats: .ped with .map, .raw and .traw."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd

from gebvkit.errors import InputError
from gebvkit.io.body import Body
from gebvkit.io.calls import pack
from gebvkit.io.labels import (
    allele_columns,
    named_markers,
    plink_markers,
    plink_samples,
    sample_ids,
)
from gebvkit.io.lines import Row, head
from gebvkit.io.options import ReadOptions
from gebvkit.io.plink import read_fields
from gebvkit.io.store import GenotypeFile
from gebvkit.io.survey import Survey
from gebvkit.io.text import Source

_RAW_NAME = re.compile(r"(.*)_([^_(]*)(?:\(/(.*)\))?")


def read_ped(source: Source, options: ReadOptions) -> GenotypeFile:
    map_file = source.companion(".map")
    chromosomes, ids, *centimorgans, positions = read_fields(map_file, 4, 3)
    joined = len(head(source, " ").rows[0].cells) == 6 + len(ids)
    body = Body(source, 0, " ", 6, len(ids), fields_per_cell=2 - joined)
    survey = Survey(source, body, replace(options, long_alleles=True), range(5))
    packed = pack(survey, marker_per_line=False)
    samples, family = plink_samples(*survey.texts.values(), source=source)
    markers, columns = plink_markers(
        ids, chromosomes, positions, next(iter(centimorgans), None), packed.alleles, map_file
    )
    return packed.file(source, samples, markers, family=family, columns=columns)


def read_raw(source: Source, header: Row, options: ReadOptions) -> GenotypeFile:
    names, options = header.names[6:], replace(options, coding="0/1/2", ploidy=2)
    survey = Survey(source, Body(source, header.line, " ", 6, len(names)), options, range(5))
    survey.leave_out(places=np.array([name.endswith("_HET") for name in names]))
    additive = [name for name in names if not name.endswith("_HET")]
    parts = list(map(_RAW_NAME.fullmatch, additive))
    if None in parts:
        raise InputError(f'{source}: "{additive[parts.index(None)]}" is not marker_allele.')
    ids, counted, other = np.array([part.groups(".") for part in parts if part], dtype=object).T
    samples, family = plink_samples(*survey.texts.values(), source=source)
    markers = named_markers(ids, allele_columns(counted, other), source)
    return pack(survey, marker_per_line=False).file(source, samples, markers, family=family)


def read_traw(source: Source, header: Row, options: ReadOptions) -> GenotypeFile:
    names, options = header.names[6:], replace(options, coding="0/1/2", ploidy=2)
    survey = Survey(source, Body(source, header.line, " ", 6, len(names)), options, range(6))
    chromosomes, ids, centimorgans, positions, counted, other = survey.texts.values()
    alleles = allele_columns(counted, other)
    markers, columns = plink_markers(ids, chromosomes, positions, centimorgans, alleles, source)
    samples = sample_ids(_individual_ids(names, options.samples), source)
    return pack(survey, marker_per_line=True).file(source, samples, markers, columns=columns)


def _individual_ids(names: list[str], known: set[str]) -> list[str]:
    """The IID of each FID_IID where that is certain and unique, and otherwise the names whole."""
    ids = []
    for name in names:
        splits = [(name[:k], name[k + 1 :]) for k, mark in enumerate(name) if mark == "_"]
        certain = [own for family, own in splits if len(splits) == 1 or family in ("0", own)]
        ids.append(certain[:1] or [own for _, own in splits if own in known])
    if all(len(found) == 1 for found in ids) and not known.intersection(names):
        own_ids = [found[0] for found in ids]
        return own_ids if pd.Index(own_ids).is_unique else names
    return names
