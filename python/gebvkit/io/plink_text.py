"""PLINK's text formats: .ped with .map, .raw and .traw."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd

from gebvkit.data.genotypes import Genotypes
from gebvkit.errors import InputError
from gebvkit.io.doses import read_doses
from gebvkit.io.labels import allele_columns, named_markers, sample_ids, whole_numbers
from gebvkit.io.letters import Call, read_letters
from gebvkit.io.options import ReadOptions
from gebvkit.io.plink import read_fields
from gebvkit.io.text import FilePath
from gebvkit.io.wide import Body, Line

_RAW_NAME = re.compile(r"(.*)_([^_(]*)(?:\(/(.*)\))?")


def read_ped(path: FilePath, map_path: FilePath, first: Line, options: ReadOptions) -> Genotypes:
    """A marker with a negative position is left out, as PLINK does."""
    chromosomes, ids, *_, positions = read_fields(map_path, 4, 3)
    joined = len(first.fields(" ")) == 6 + len(ids)
    body = Body(path, 0, " ", 6, len(ids), marker_per_line=False, fields_per_call=2 - joined)
    table = read_letters(body, options, _ped_call)
    if set(pd.concat(map(pd.Series, table.alleles.values())).dropna()) == {"1"}:
        raise InputError(
            f"{path} has only the alleles 0 and 1, but in a .ped file 0 means missing."
        )
    places = whole_numbers(positions, map_path)
    columns = {"chromosome": chromosomes, "position": places} | table.alleles
    samples = sample_ids(table.leading[1], path, table.leading[0])
    genotypes = Genotypes(table.calls, samples, named_markers(ids, columns, map_path), 2, str(path))
    return genotypes[:, places >= 0]


def _ped_call(word: str) -> Call | None:
    alleles = word.split() if len(word) > 2 else list(word)
    if len(alleles) != 2 or not all(re.fullmatch(r"[\w.*<>:+-]+", allele) for allele in alleles):
        return None
    return () if {"0", ".", "N", "-"}.intersection(alleles) else tuple(alleles)


def read_raw(path: FilePath, header: Line, options: ReadOptions) -> Genotypes:
    names = header.names()[6:]
    body = Body(path, header.number, " ", 6, len(names), marker_per_line=False)
    table = read_doses(body, replace(options, coding="0/1/2", ploidy=2))
    additive = np.flatnonzero([not name.endswith("_HET") for name in names])
    parts = [_RAW_NAME.fullmatch(names[k]) for k in additive]
    if None in parts:
        raise InputError(f'{path}: "{names[additive[parts.index(None)]]}" is not marker_allele.')
    ids, counted, other = np.array([part.groups(".") for part in parts if part], dtype=object).T
    samples = sample_ids(table.leading[1], path, table.leading[0])
    markers = named_markers(ids, allele_columns(counted, other), path)
    return Genotypes(table.calls.select_columns(additive), samples, markers, 2, str(path))


def read_traw(path: FilePath, header: Line, options: ReadOptions) -> Genotypes:
    names = header.names()[6:]
    body = Body(path, header.number, " ", 6, len(names), marker_per_line=True)
    table = read_doses(body, replace(options, coding="0/1/2", ploidy=2))
    chromosomes, ids, _, positions, counted, other = table.leading
    columns = {"chromosome": chromosomes, "position": whole_numbers(positions, path)}
    markers = named_markers(ids, columns | allele_columns(counted, other), path)
    return Genotypes(
        table.calls, sample_ids(_individual_ids(names, options), path), markers, 2, str(path)
    )


def _individual_ids(names: list[str], options: ReadOptions) -> list[str]:
    """The IID of each FID_IID where that is certain and unique, and otherwise the names whole."""
    known = set(options.known_samples)
    ids = []
    for name in names:
        splits = [(name[:k], name[k + 1 :]) for k, mark in enumerate(name) if mark == "_"]
        certain = [own for family, own in splits if len(splits) == 1 or family in ("0", own)]
        ids.append(certain[:1] or [own for _, own in splits if own in known])
    if all(len(found) == 1 for found in ids) and not known.intersection(names):
        own_ids = [found[0] for found in ids]
        return own_ids if pd.Index(own_ids).is_unique else names
    return names
