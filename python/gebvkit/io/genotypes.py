"""Reading genotypes, whatever their format. The content decides, not the name."""

from collections.abc import Collection, Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from gebvkit.data.centred import Floats
from gebvkit.data.genotypes import Genotypes
from gebvkit.data.ids import as_text, loosely
from gebvkit.errors import InputError, examples
from gebvkit.io import blupf90
from gebvkit.io.dart import is_dart, read_dart
from gebvkit.io.hapmap import read_hapmap
from gebvkit.io.illumina import read_final_report
from gebvkit.io.lines import head
from gebvkit.io.long_table import read_long_table
from gebvkit.io.options import ReadOptions
from gebvkit.io.outline import Outline
from gebvkit.io.pgen import read_pgen
from gebvkit.io.plink import MAGIC, read_bed
from gebvkit.io.plink_text import read_ped, read_raw, read_traw
from gebvkit.io.store import GenotypeFile, recoded
from gebvkit.io.text import MAIN_FILES, FilePath, Source, companion, first_bytes, plain_name
from gebvkit.io.vcf import read_vcf
from gebvkit.io.wide_table import WideTable
from gebvkit.parameters import checked_count
from gebvkit.runtime import job, notes

_MOST_DISCORDANT = 0.1


def read_genotypes(
    path: FilePath, *, samples: Collection[Any] | None = None, **options: Any
) -> Genotypes:
    """Reads PLINK, VCF, BCF, HapMap, BLUPF90, FinalReport, DArT or a table, plain or compressed.

    A PLINK set may be named by any of its files, or by their prefix. The options are needed only
    where a file can mean two things, and the error then names the one to set.

    Args:
        samples: read only these individuals, as far as the file has them.
        model: the fitted model that will score them. It knows its markers, coding and ploidy.
        coding: "0/1" (1 is a homozygote), or the words for 0, 1 and 2 copies: "0/1/2", "-1/0/1",
            "A/H/B".
        ploidy: the largest possible dose.
        missing_calls: further codes for a missing call.
        rows: what the rows of a table are: "samples" or "markers".
        sample_column, marker_column: the columns of a table that hold those ids.
        call_columns, not_calls: columns or rows of a table that hold calls, and that do not.
        encoding, calls_sheet: that of the text, such as "gbk"; the sheet of a workbook.
        field: "GT" or "DS", in VCF.
        alleles: "AB", "Top", "Forward", "Plus" or "Design", in a FinalReport.
        known_samples, known_markers, known_columns: ids from elsewhere, and the names of the
            records' columns, which show what a table's rows and columns are.
    """
    if samples is not None:
        options.setdefault("known_samples", as_text(pd.Index(samples)))
    return take_samples(open_genotypes(path, **options), samples)


def stream_genotypes(
    path: FilePath, *, part_bytes: int = 1 << 28, **options: Any
) -> Iterator[Genotypes]:
    """The individuals of a file, about `part_bytes` of calls at a time, for candidates that do not
    fit in memory together. The options are those of `read_genotypes`."""
    parts = open_genotypes(path, **options).parts(checked_count(part_bytes, "part_bytes"))
    while True:
        with job():  # not held while the caller works
            part = next(parts, None)
        if part is None:
            return
        notes.info(f"Read {len(part):,} individuals x {part.shape[1]:,} markers from {path}.")
        yield part


def open_genotypes(path: FilePath, **options: Any) -> GenotypeFile:
    given = ReadOptions(**options)
    source = Source.of(_main_file(Path(path)), given.encoding, given.calls_sheet)
    with job():
        file = _one_of_each(_understood(source, given))
    ploidy = given.ploidy or getattr(given.model, "ploidy_", None)
    if ploidy == 1 and file.ploidy == 2:
        halved = partial(recoded, change=partial(_halved, source))
        return replace(file, ploidy=1, convert=lambda calls: halved(file.convert(calls)))
    if given.ploidy and file.ploidy != given.ploidy:
        raise InputError(f"{path} has ploidy {file.ploidy}, not {given.ploidy}.")
    return file


def take_samples(file: GenotypeFile, samples: Collection[Any] | None) -> Genotypes:
    """Ids that are only spelt otherwise come too, so that a join can name them."""
    rows = None
    if samples is not None:
        rows = np.flatnonzero(loosely(file.samples).isin(loosely(as_text(pd.Index(samples)))))
    with job():
        genotypes = file.take(
            rows if rows is None or len(rows) else np.arange(len(file.samples))[:4]
        )
    count = f"{len(genotypes):,}" + f" of {len(file.samples):,}" * (
        len(genotypes) < len(file.samples)
    )
    notes.info(f"Read {count} individuals x {genotypes.shape[1]:,} markers from {file.source}.")
    return genotypes


def _main_file(path: Path) -> Path:
    name = plain_name(path)
    prefix, suffixes = path, list(MAIN_FILES.values())
    if path.is_file():
        main = MAIN_FILES.get(name.suffix.lower())
        prefix, suffixes = name.with_suffix(""), [main, ".pgen"] if main else []
    return next(filter(Path.is_file, (companion(prefix, suffix) for suffix in suffixes)), path)


def _understood(source: Source, options: ReadOptions) -> GenotypeFile:
    start, suffix = first_bytes(source, 32), plain_name(source).suffix.lower()
    if start.startswith(MAGIC) and (start[2:3] > b"\1" or suffix == ".pgen") and suffix != ".bed":
        return read_pgen(source)
    if start.startswith(MAGIC) or MAIN_FILES.get(suffix, suffix) == ".bed":
        return read_bed(source if start.startswith(MAGIC) else source.companion(".bed"))
    if start.startswith(b"BCF\2") or b"##fileformat=VCF" in start:
        return read_vcf(source, start.startswith(b"BCF"), options)
    first = head(source)
    if first.rows[0].cells[0].lower().startswith("[header]"):
        return read_final_report(source, first, options)
    for row in first.rows[:3]:
        names = [name.lower() for name in row.cells[:6]]
        if names == ["fid", "iid", "pat", "mat", "sex", "phenotype"] and first.separator in " \t":
            return read_raw(source, row, options)
        if names == ["chr", "snp", "(c)m", "pos", "counted", "alt"]:
            return read_traw(source, row, options)
        if names[1:2] == ["alleles"] and names[4:5] == ["strand"]:
            return read_hapmap(source, row, first.separator, options)
    if (row_of_calls := blupf90.first_string(first)) is not None:
        return blupf90.read_strings(source, first, row_of_calls)
    if suffix == ".ped" and (
        source.companion(".map").path.exists() or len(first.rows[0].cells) > 6
    ):
        return read_ped(source, options)
    if first.rows[0].cells[0].lower() == "<numeric>":  # TASSEL's scale
        options = replace(options, coding=options.coding or "0/1", rows="samples")
    outline = Outline.of(source, first, options)
    if is_dart(outline):
        return read_dart(source, outline, options)
    return read_long_table(source, outline, options) or WideTable(source, outline, options).read()


def _one_of_each(file: GenotypeFile) -> GenotypeFile:
    """Of a sample that was genotyped several times, the replicate with the most calls."""
    if not len(rows := np.flatnonzero(file.samples.duplicated(keep=False))):
        return file
    if 3 * file.samples.nunique() < len(file.samples):
        raise InputError(
            f"{file.source} has {examples(file.samples.unique())} as the ids of many rows. "
            "If it has a line for each call, it needs a header. Name its columns with the options "
            '"sample_column", "marker_column" and "call_columns".'
        )
    replicates, kept = file.take(rows), ~file.samples.duplicated(keep=False)
    for id_, own in pd.Series(rows).groupby(file.samples[rows]).indices.items():
        calls = replicates[own].to_numpy()
        best = np.isnan(calls).sum(axis=1).argmin()
        if np.mean(np.abs(calls - calls[best]) > 0.5, axis=1).max() > _MOST_DISCORDANT:
            raise InputError(
                f'{file.source} has more than one individual with the id "{id_}", and their calls '
                "differ. Give each its own."
            )
        kept[rows[own[best]]] = True
    repeated = examples(file.samples[rows].unique())
    notes.info(f"Of the replicates of {repeated}, those with the most calls are used.")
    return file.only(np.flatnonzero(kept))


def _halved(source: Source, copies: Floats) -> Floats:
    if (copies == 1).any():
        raise InputError(f"{source} has heterozygous calls, so it has ploidy 2, not 1.")
    return copies / 2
