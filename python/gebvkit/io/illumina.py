"""Illumina FinalReports, with a line for each call or a matrix of markers by samples."""

import re
from collections.abc import Iterator

import numpy as np
import pandas as pd
from numpy.typing import NDArray

import gebvkit._core as _core
from gebvkit.data.genotypes import Genotypes
from gebvkit.errors import InputError, examples
from gebvkit.io.labels import named_markers, sample_ids
from gebvkit.io.letters import code_alleles, letter_call, note_multiallelic, read_letters
from gebvkit.io.options import ReadOptions
from gebvkit.io.text import FilePath
from gebvkit.io.wide import Body, Line
from gebvkit.runtime import notes

_CONVENTIONS = ("AB", "Top", "Forward", "Plus", "Design")
_ALLELES = "-ABCDGIT"  # the first is a no-call
_CALLS: list[tuple[str, ...]] = [
    (a, b) if "-" not in (a, b) else () for a in _ALLELES for b in _ALLELES
]
_BED_CODES = np.array([3, 2, 0, 1], np.uint8)  # of 0, 1 and 2 copies, and missing


def read_final_report(path: FilePath, lines: list[Line], options: ReadOptions) -> Genotypes:
    data = next(
        (k for k, line in enumerate(lines[:-1]) if line.text.lower().startswith("[data]")), None
    )
    if data is None:
        raise InputError(f"{path} has nothing under [Data]. It may have been cut.")
    header = lines[data + 1]
    if header.fields()[0] and "snp name" in header.text.lower():
        genotypes, by_sample = _read_long(path, header, options)
    else:
        genotypes, by_sample = _read_matrix(path, header, options), False

    # A cut between two lines shortens only the dimension that the file is sorted by.
    declared = {fields[0].lower(): fields[-1] for line in lines[:data] if (fields := line.names())}
    what, count = ("samples", len(genotypes)) if by_sample else ("snps", genotypes.shape[1])
    promised, one_of_several = (
        declared.get(f"num {what}", ""),
        re.search(r"of ([2-9]|\d\d)", declared.get("file", "")),
    )
    if promised.isdigit() and int(promised) > count and not one_of_several:
        raise InputError(
            f"{path} declares {promised} {what} and holds {count}. It may have been cut; if it is "
            "a selection, correct its header."
        )
    return genotypes


def _read_matrix(path: FilePath, header: Line, options: ReadOptions) -> Genotypes:
    separator = "\t" if "\t" in header.text else ","
    names = header.names(separator)[1:]
    body = Body(path, header.number, separator, 1, len(names), marker_per_line=True)
    table = read_letters(body, options, lambda word: letter_call(word.partition("|")[0]))
    markers = named_markers(table.leading[0], table.alleles, path)
    return Genotypes(table.calls, sample_ids(names, path), markers, table.ploidy, str(path))


def _read_long(path: FilePath, header: Line, options: ReadOptions) -> tuple[Genotypes, bool]:
    """Also says if the lines are sorted by sample. One pass finds the alleles, and one packs."""
    names = [name.lower() for name in header.names()]
    wanted = [options.alleles] if options.alleles else _CONVENTIONS
    convention = next((c for c in wanted if f"allele1 - {c.lower()}" in names), wanted[0])
    needed = ["SNP Name", "Sample ID", f"Allele1 - {convention}", f"Allele2 - {convention}"]
    if absent := [name for name in needed if name.lower() not in names]:
        raise InputError(f"{path} has no column {examples(absent)}.")
    notes.info(f"Reading the {convention} alleles.")
    body = Body(path, header.number, header.separator, 0, len(names), marker_per_line=False)
    columns = [names.index(name.lower()) for name in needed]
    markers: dict[str, int] = {}
    samples: dict[str, int] = {}

    counts, by_sample = np.zeros((0, len(_CALLS)), np.int32), None
    for marker, sample, call in _long_calls(body, columns, markers, samples):
        by_sample = len(sample) > 1 and sample[0] == sample[1] if by_sample is None else by_sample
        counts = (
            np.pad(counts, ((0, len(markers) - len(counts)), (0, 0)))
            if len(markers) > len(counts)
            else counts
        )
        np.add.at(counts, (marker, call), 1)
    if not markers:
        raise InputError(f"{path} holds no calls.")
    coded = code_alleles(counts, _CALLS)
    codes = _BED_CODES[np.nan_to_num(coded.copies, nan=3).astype(int)]
    _core.require_memory(len(markers) * len(samples), f"The genotypes of {path}")
    records, filled = np.zeros((2, len(markers), (len(samples) + 3) // 4), np.uint8)
    for marker, sample, call in _long_calls(body, columns, markers, samples):
        place, shift = (marker, sample // 4), (2 * (sample % 4)).astype(np.uint8)
        np.add.at(records, place, codes[marker, call] << shift)
        np.bitwise_or.at(filled, place, np.uint8(1) << shift)
    once_each = (counts.sum(axis=1) == len(samples)) & (
        np.bitwise_count(filled).sum(axis=1) == len(samples)
    )
    if not once_each.all():
        raise InputError(
            f'{path} does not have exactly one call of "{list(markers)[once_each.argmin()]}" for '
            f"each of its {len(samples):,} samples. It may have been cut, or hold a sample twice."
        )
    note_multiallelic(coded.alleles["counted_allele"])
    table = named_markers(list(markers), dict(coded.alleles.items()), path)
    calls = _core.Calls.from_bed(records, len(samples))
    return Genotypes(calls, sample_ids(list(samples), path), table, 2, str(path)), bool(by_sample)


def _long_calls(
    body: Body, columns: list[int], markers: dict[str, int], samples: dict[str, int]
) -> Iterator[tuple[NDArray[np.intp], NDArray[np.intp], NDArray[np.intp]]]:
    """The marker, sample and position in _CALLS of each line. New names join the mappings."""
    for chunk in body.chunks(numbering_for_each=True):
        numbered = []
        for column, known in zip(columns, (markers, samples, None, None), strict=True):
            codes, words = pd.factorize(chunk.cells[:, column])
            texts = [chunk.words[word] for word in words]
            if known is not None:
                numbers = [known.setdefault(text, len(known)) for text in texts]
            elif -1 in (
                numbers := [_ALLELES.find(text) if len(text) == 1 else -1 for text in texts]
            ):
                raise chunk.refusal(words[numbers.index(-1)], "which is not an allele")
            numbered.append(np.array(numbers)[codes])
        yield numbered[0], numbered[1], numbered[2] * len(_ALLELES) + numbered[3]
