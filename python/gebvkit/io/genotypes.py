"""Reading genotypes, whatever their format. The content decides, not the name."""

from collections.abc import Collection, Iterator
from math import inf
from pathlib import Path
from typing import Any

from gebvkit.data.genotypes import Genotypes
from gebvkit.errors import InputError
from gebvkit.io import blupf90
from gebvkit.io.dart import read_dart
from gebvkit.io.genotype_table import read_genotype_table
from gebvkit.io.hapmap import read_hapmap
from gebvkit.io.illumina import read_final_report
from gebvkit.io.options import ReadOptions
from gebvkit.io.pgen import read_pgen
from gebvkit.io.plink import MAGIC, read_bed
from gebvkit.io.plink_text import read_ped, read_raw, read_traw
from gebvkit.io.text import FilePath, companion, first_bytes, plain_name
from gebvkit.io.vcf import read_vcf
from gebvkit.io.wide import head
from gebvkit.parameters import checked_count
from gebvkit.runtime import job, notes

# The file of a set that holds the calls, by the suffix of each other member.
_MAIN_FILES = {".bim": ".bed", ".fam": ".bed", ".pvar": ".pgen", ".psam": ".pgen", ".map": ".ped"}


def read_genotypes(
    path: FilePath,
    *,
    coding: str | None = None,
    ploidy: int | None = None,
    missing_calls: Collection[str | float] = (),
    rows: str | None = None,
    field: str | None = None,
    alleles: str | None = None,
    known_samples: Collection[str] = (),
    known_markers: Collection[str] = (),
) -> Genotypes:
    """Reads PLINK, VCF, BCF, HapMap, BLUPF90, FinalReport, DArT or a table, plain or compressed.

    A PLINK set may be named by any of its files, or by their prefix. The options are needed only
    where a file can mean two things, and the error then names the one to set.

    Args:
        coding: "0/1/2" (copies of an allele), "-1/0/1", or "0/1" (1 is a homozygote).
        ploidy: the largest possible dose.
        missing_calls: further codes for a missing call.
        rows: what the rows of a table are: "samples" or "markers".
        field: "GT" or "DS", in VCF.
        alleles: "AB", "Top", "Forward", "Plus" or "Design", in a FinalReport.
        known_samples, known_markers: ids from elsewhere, which show which way round a table is.
    """
    options = ReadOptions(
        coding, ploidy, missing_calls, rows, field, alleles, known_samples, known_markers
    )
    (genotypes,) = _read_parts(path, options, inf)
    return genotypes


def stream_genotypes(
    path: FilePath, *, part_bytes: int = 1 << 28, **options: Any
) -> Iterator[Genotypes]:
    """The individuals of a file in parts, for candidates that do not fit in memory together.

    An uncompressed .bed file is read about `part_bytes` at a time. Any other comes as one part. The
    options are those of `read_genotypes`.
    """
    return _read_parts(path, ReadOptions(**options), checked_count(part_bytes, "part_bytes"))


def _read_parts(path: FilePath, options: ReadOptions, most_bytes: float) -> Iterator[Genotypes]:
    parts = _parts_of(_main_file(Path(path)), options, most_bytes)
    while True:
        with job():  # not held while the caller works
            part = next(parts, None)
        if part is None:
            return
        if options.ploidy and part.ploidy != options.ploidy:
            raise InputError(f"{path} has ploidy {part.ploidy}, not {options.ploidy}.")
        notes.info(f"Read {len(part):,} individuals x {part.shape[1]:,} markers from {path}.")
        yield part


def _main_file(path: Path) -> Path:
    name = plain_name(path)
    if path.is_file():
        main = _MAIN_FILES.get(name.suffix.lower())
        of_set = companion(name.with_suffix(""), main) if main else path
        return of_set if of_set.is_file() or main != ".ped" else path
    return next(
        filter(Path.is_file, (companion(path, suffix) for suffix in _MAIN_FILES.values())), path
    )


def _parts_of(path: Path, options: ReadOptions, most_bytes: float) -> Iterator[Genotypes]:
    start, prefix = first_bytes(path, 16), plain_name(path).with_suffix("")
    suffix = plain_name(path).suffix.lower()
    if start.startswith(MAGIC) and (start[2:3] > b"\1" or suffix == ".pgen") and suffix != ".bed":
        yield read_pgen(path, prefix)
    elif start.startswith(MAGIC) or suffix == ".bed":
        yield from read_bed(path, prefix, most_bytes)
    elif start.startswith((b"BCF\2", b"##fileformat=VCF")):
        yield read_vcf(path, start.startswith(b"BCF"), options)
    else:
        yield _read_text(path, prefix, suffix, options)


def _read_text(path: Path, prefix: Path, suffix: str, options: ReadOptions) -> Genotypes:
    lines = head(path)
    if lines[0].text.lower().startswith("[header]"):
        return read_final_report(path, lines, options)
    if lines[0].fields()[:1] == ["*"]:
        return read_dart(path, lines, options)
    if lines[0].text.startswith("##fileformat=VCF"):
        raise InputError(
            f"{path} has something before ##fileformat, such as a byte-order mark. Save it as "
            "plain UTF-8."
        )
    for line in lines[:3] + [line for line in lines if not line.text.startswith("##")][:1]:
        names = [name.lower() for name in line.fields()[:6]]
        if names == ["fid", "iid", "pat", "mat", "sex", "phenotype"]:
            return read_raw(path, line, options)
        if names == ["chr", "snp", "(c)m", "pos", "counted", "alt"]:
            return read_traw(path, line, options)
        if names[1:2] == ["alleles"] and names[4:5] == ["strand"]:
            return read_hapmap(path, line, options)
    if blupf90.LINE.fullmatch(lines[0].text):
        return blupf90.read_blupf90(path)
    if suffix == ".ped" and len(lines[0].fields(" ")) > 6:
        return read_ped(path, companion(prefix, ".map"), lines[0], options)
    return read_genotype_table(path, lines, options)
