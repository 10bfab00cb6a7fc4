"""VCF and BCF: the header, and the rules that need the whole file. The core reads the records."""

import codecs
import io
import warnings
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

import gebvkit._core as _core
from gebvkit.errors import GebvkitWarning, InputError
from gebvkit.io import bcf, bgzf
from gebvkit.io.labels import allele_columns, named_markers, sample_ids
from gebvkit.io.letters import note_multiallelic
from gebvkit.io.options import ReadOptions
from gebvkit.io.store import CallsBuilder, GenotypeFile
from gebvkit.io.text import Source, open_bytes
from gebvkit.runtime import notes

# Threads wait for each other after every chunk, so small chunks are slow on a busy machine.
_CHUNK_BYTES = 1 << 24
_HEADER_CHUNK_BYTES = 1 << 16
_COLUMNS = ("#CHROM", "POS", "ID", "REF", "ALT", "QUAL", "FILTER", "INFO", "FORMAT")
_ROUNDING = 1.001  # a sum of rounded dosages may pass the ploidy by this factor


@dataclass(frozen=True)
class _Header:
    lines: int
    samples: pd.Index
    field: str


def read_vcf(source: Source, binary: bool, options: ReadOptions) -> GenotypeFile:
    """All alleles but REF count, and a haploid call counts twice in a diploid file."""
    encoding = source.encoding or "utf-8"
    given = options.ploidy or getattr(options.model, "ploidy_", None)
    given = None if given == 1 else given  # homozygous calls are halved afterwards
    header = _header(source, binary, options.field, encoding)
    reader, calls = _records(source, binary, header, given)
    if not reader.tally.records_with_field:
        raise InputError(f"{source} has no records with {header.field}.")
    ploidy = _ploidy(source, reader, given)
    _note_calls(reader.tally, ploidy)
    labels = np.array(_decoded(reader.labels(), encoding, source).split("\t")[:-1], dtype=object)
    chromosomes, ids, other, counted = labels.reshape(-1, 4).T
    columns = {"chromosome": chromosomes, "position": reader.positions}
    markers = named_markers(ids, columns | allele_columns(counted, other), source)
    note_multiallelic(markers["counted_allele"])
    return GenotypeFile(str(source), calls.finish(), header.samples, markers, ploidy)


def _chunks(source: Source, binary: bool, size: int) -> Iterator[bytes]:
    if binary:
        yield from bcf.as_vcf(source, size)
    elif bgzf.is_bgzf(source):
        yield from bgzf.inflated(source, size)
    else:
        with open_bytes(source) as file:
            while chunk := file.read(size):
                yield chunk


def _whole_lines(source: Source, binary: bool, size: int) -> Iterator[bytes | memoryview]:
    """Only a line that spans chunks is copied. A last line without a line feed comes alone."""
    rest = bytearray()
    for chunk in _chunks(source, binary, size):
        first, last = chunk.find(b"\n") + 1, chunk.rfind(b"\n") + 1
        if first:
            yield bytes(rest) + chunk[:first]
            rest.clear()
        if last > first:
            yield memoryview(chunk)[first:last]
        rest += chunk[last:]
    if rest:
        yield bytes(rest)


def _header(source: Source, binary: bool, field: str | None, encoding: str) -> _Header:
    texts = _whole_lines(source, binary, _HEADER_CHUNK_BYTES)
    lines = (line for text in texts for line in io.BytesIO(text))
    for number, raw in enumerate(lines, 1):
        line = raw.removeprefix(codecs.BOM_UTF8).rstrip()
        if number == 1 and (b"\0" in line or b"\r" in line):
            raise InputError(
                f"{source} is not plain lines of text. Save it as UTF-8, with LF or CRLF."
            )
        if line and not line.startswith(b"##"):
            break
    else:
        raise InputError(f"{source} ends before its #CHROM line. It may have been cut.")
    names = [name.strip() for name in _decoded(line, encoding, source).split("\t")]
    for column, (needed, name) in enumerate(zip(_COLUMNS, names, strict=False), 1):
        if name.upper() != needed:
            raise InputError(
                f"{source}: line {number} should name the columns, with tabs between them, but "
                f'has "{name[:40]}" in column {column} where VCF has {needed}.'
            )
    if len(names) <= len(_COLUMNS):
        raise InputError(f"{source} has no samples: line {number} names none.")
    return _Header(number, sample_ids(names[len(_COLUMNS) :], source), field or _field(lines))


def _field(records: Iterator[bytes]) -> str:
    """GT, unless the first record that has GT or DS has only DS."""
    for record in records:
        keys = b"".join(record.split(b"\t", len(_COLUMNS))[8:9]).split(b":")
        if b"DS" in keys:
            if b"GT" not in keys:
                return "DS"
            notes.info('Reading GT. For the dosages, set the option "field" to DS.')
        if b"GT" in keys:
            break
    return "GT"


def _decoded(text: bytes, encoding: str, source: Source) -> str:
    try:
        return text.decode(encoding)
    except UnicodeDecodeError as error:
        name = text[text.rfind(b"\t", 0, error.start) + 1 :].partition(b"\t")[0]
        raise InputError(
            f'{source}: the name "{name[:40].decode(errors="replace")}" is not in {encoding}. Set '
            'the option "encoding" to that of the file, such as cp1252.'
        ) from None


def _records(
    source: Source, binary: bool, header: _Header, given_ploidy: int | None
) -> tuple[_core.VcfReader, CallsBuilder]:
    """Takes the file for diploid, and starts again if that has given a haploid call wrongly.

    What is known only grows, so it starts again twice at most, and seldom after the first lines.
    """
    doubled, ploidy, haploid_dosage = True, given_ploidy or 0, 0.0
    while True:
        layout = (len(header.samples), header.field == "DS", doubled, header.lines, binary)
        reader, calls = _core.VcfReader(_core.VcfLayout(*layout)), CallsBuilder(source)
        for text in _whole_lines(source, binary, _CHUNK_BYTES):
            calls.add(_read(source, reader, text, header.field))
            ploidy = max(ploidy, reader.tally.most_alleles)
            haploid_dosage = max(haploid_dosage, reader.tally.largest_haploid_dosage)
            if reader.tally.fewest_alleles == 1 and doubled != _doubles(ploidy, haploid_dosage):
                doubled = not doubled
                break
        else:
            return reader, calls


def _doubles(ploidy: int, largest_haploid_dosage: float) -> bool:
    """Some programs write haploid dosages from 0 to 2 already."""
    return ploidy == 2 and largest_haploid_dosage <= _ROUNDING


def _read(
    source: Source, reader: _core.VcfReader, text: bytes | memoryview, field: str
) -> _core.Calls:
    if text[-1:] != b"\n":
        if _looks_cut(bytes(text), field, reader.tally.most_alleles):
            raise InputError(
                f"{source} ends inside line {reader.lines + 1}. It may have been cut. If that line "
                "is whole, end it with a line break."
            )
        text = bytes(text) + b"\n"
    try:
        return reader.read(text)
    except InputError as error:
        raise InputError(f"{source}: {error}") from None


def _looks_cut(line: bytes, field: str, ploidy: int) -> bool:
    """Whether the last sample of a line without an end stops before its call is whole."""
    fields = line.replace(b"|", b"/").split(b"\t")
    if len(fields) <= len(_COLUMNS) or line.startswith(b"#") or line.endswith(b"\r"):
        return False
    keys, *samples = (sample.split(b":") for sample in fields[8:])
    if field.encode() not in keys or len(samples[-1]) > keys.index(field.encode()) + 1:
        return False
    calls = [b"".join(sample[keys.index(field.encode()) :][:1]).lstrip(b"/") for sample in samples]
    alleles = [call.count(b"/") + 1 for call in calls]
    return calls[-1][-1:] in b"/," or (field == "GT" and alleles[-1] < max(ploidy, *alleles))


def _ploidy(source: Source, reader: _core.VcfReader, given: int | None) -> int:
    tally = reader.tally
    written, largest = tally.most_alleles, tally.largest_dosage
    ploidy = given or written or max(2, tally.most_missing_alleles)
    # A caller that knows only diploid GT can still give a polyploid's dosages.
    raised = ploidy > written and (ploidy == 2 or largest > _ROUNDING * written)
    if written not in (0, ploidy) and not raised:
        raise InputError(
            f"{source} has calls of ploidy {written}, not {ploidy}. Use calls made at ploidy "
            f"{ploidy}, or work at ploidy {written} throughout."
        )
    if largest > _ROUNDING * ploidy:
        raise InputError(
            f"{source}: {reader.place(tally.line_of_largest)} has a dosage of {largest:g}, "
            f'above the ploidy of {ploidy}. Correct it, or set the option "ploidy".'
        )
    return ploidy


def _note_calls(tally: _core.VcfTally, ploidy: int) -> None:
    if tally.partly_missing:
        notes.info(f"{tally.partly_missing:,} partly missing calls are taken as missing.")
    if tally.fewest_alleles == 1 and _doubles(ploidy, tally.largest_haploid_dosage):
        notes.info("Haploid calls count as two copies of their allele, as in PLINK.")
    elif tally.fewest_alleles < tally.most_alleles:
        message = (
            "Some haploid calls have a dosage above 1, so no haploid dosage is doubled."
            if ploidy == 2
            else f"Calls have from {tally.fewest_alleles} to {tally.most_alleles} alleles. Each is "
            "taken as written, and is not scaled to the highest ploidy."
        )
        warnings.warn(message, GebvkitWarning, stacklevel=2)
