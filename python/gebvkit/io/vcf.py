"""VCF and BCF, through cyvcf2. All alleles but REF count; a partly missing call is missing."""

from contextlib import nullcontext
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

import gebvkit._core as _core
from gebvkit.data.genotypes import Genotypes
from gebvkit.errors import InputError
from gebvkit.io.builder import BLOCK_CALLS, CallsBuilder
from gebvkit.io.labels import allele_columns, named_markers, sample_ids
from gebvkit.io.letters import note_multiallelic
from gebvkit.io.options import ReadOptions
from gebvkit.io.text import open_bytes, uncompressed
from gebvkit.runtime import notes

# The empty block that ends every BGZF file (SAM specification, section 4.1.2).
_BGZF_END = bytes.fromhex("1f8b08040000000000ff0600424302001b0003000000000000000000")
_MISSING_ALLELE = -1


def read_vcf(path: Path, binary: bool, options: ReadOptions) -> Genotypes:
    try:
        import cyvcf2
    except ImportError:
        raise InputError(
            f"{path} needs the cyvcf2 package. Without it, convert it to .bed."
        ) from None
    with path.open("rb") as file:
        start = file.read(len(_BGZF_END))
        file.seek(max(0, path.stat().st_size - len(_BGZF_END)))
        if start[12:14] == b"BC" and start[:4] == _BGZF_END[:4] and file.read() != _BGZF_END:
            raise InputError(f"{path} lacks the block that ends a BGZF file. It may have been cut.")
    contigs = [] if binary else _check_lines(path)
    cyvcf2.cyvcf2.set_htslib_log_level(0)
    with nullcontext(path) if start[:2] == _BGZF_END[:2] else uncompressed(path) as readable:
        try:
            reader = cyvcf2.VCF(str(readable))
        except Exception as error:  # cyvcf2 raises the base class
            raise InputError(f"{path} has a damaged header, or a sample's name twice.") from error
        try:
            return _read(reader, path, contigs, options)
        finally:
            reader.close()


def _check_lines(path: Path) -> list[str]:
    """The contigs in use, after checking each line's length, which htslib does not."""
    contigs: dict[bytes, None] = {}
    tabs, number, line = None, 0, b""
    with open_bytes(path) as file:
        for number, line in enumerate(file, 1):
            if line.startswith(b"#CHROM"):
                tabs = line.count(b"\t")
            elif not line.startswith(b"##"):
                if line.count(b"\t") != tabs or b"\0" in line:
                    raise InputError(
                        f"{path}: line {number} does not have the fields that the #CHROM line "
                        "names. The file may have been cut or edited."
                    )
                contigs[line[: line.index(b"\t")]] = None
    calls = [field.partition(b":")[0].replace(b"|", b"/") for field in line.split(b"\t")[9:]]
    if (
        calls
        and not line.endswith(b"\n")
        and (calls[-1][-1:] in b"/" or calls[-1].count(b"/") < calls[0].count(b"/"))
    ):
        raise InputError(f"{path} ends inside line {number}. It may have been cut.")
    return [contig.decode(errors="replace") for contig in contigs]


def _read(reader: Any, path: Path, contigs: list[str], options: ReadOptions) -> Genotypes:
    sites: list[tuple[str, str, int, str, str]] = []
    try:
        for contig in contigs:  # a bad call at an undeclared contig would crash cyvcf2
            reader.add_to_header(f"##contig=<ID={contig}>")
        names = reader.samples
        if not names:
            raise InputError(f"{path} has no samples.")
        doses = _Doses(path, len(names), options)
        for record in reader:
            doses.add(record)
            sites.append(
                (
                    record.ID or ".",
                    record.CHROM,
                    record.POS,
                    ",".join(record.ALT) or ".",
                    record.REF,
                )
            )
    except InputError:
        raise
    except Exception as error:
        after = f", after {sites[-1][1]}:{sites[-1][2]}," if sites else ""
        raise InputError(f"{path}: record {len(sites) + 1}{after} is damaged.") from error
    calls = doses.finish()
    ids, chromosomes, positions, counted, other = np.array(sites, dtype=object).T
    columns = {"chromosome": chromosomes, "position": positions.astype(np.int64)}
    markers = named_markers(ids, columns | allele_columns(counted, other), path)
    note_multiallelic(markers["counted_allele"])
    return Genotypes(
        calls,
        sample_ids(names, path),
        markers,
        max(options.ploidy or 0, doses.ploidy) or 2,
        str(path),
    )


class _Doses:
    """GT, or DS if asked for or the first record has no GT. A record without it is missing."""

    def __init__(self, path: Path, n_samples: int, options: ReadOptions) -> None:
        self._path, self._options, self._field = path, options, options.field
        self._builder, self._n_samples = CallsBuilder(path), n_samples
        self._block: list[NDArray[Any]] = []
        self._found = self._partly_missing = 0
        self._largest = 0.0
        self.ploidy = 0

    def add(self, record: Any) -> None:
        fields = record.FORMAT
        if self._field is None:
            self._field = "GT" if "GT" in fields or "DS" not in fields else "DS"
            if self._field == "GT" and "DS" in fields:
                notes.info('Reading GT. For the dosages, set the option "field" to DS.')
        if self._field not in fields:
            values = np.full(self._n_samples, np.nan)
        elif self._field == "GT":
            values = record.genotype.array()
        else:
            values = _dosages(record.format("DS"))
            if "GT" in fields and not self.ploidy:
                self.ploidy = record.ploidy
        self._found += self._field in fields
        if self._block and (
            values.shape != self._block[0].shape
            or len(self._block) * len(values) > BLOCK_CALLS // 4
        ):
            self._flush()
        self._block.append(values)

    def _flush(self) -> None:
        block = np.array(self._block)
        self._block = []
        if block.ndim == 2:
            self._largest = max(self._largest, np.nan_to_num(block).max())
            self._builder.add_values(block)
            return
        alleles = list(np.moveaxis(block, 2, 0)[:-1])  # the last column is the phase
        self.ploidy = max(self.ploidy, len(alleles))
        copies, absent = np.zeros((2, *block.shape[:2]), np.uint8)
        for allele in alleles:
            copies += allele > 0
            absent += allele == _MISSING_ALLELE
        if absent.any():
            called = np.any([allele >= 0 for allele in alleles], axis=0)
            self._partly_missing += int(np.count_nonzero(called & (absent > 0)))
            copies[absent > 0] = len(alleles) + 1
        values = np.array([[*range(len(alleles) + 1), np.nan]], np.float32)
        self._builder.add(_core.calls_from_cells(copies.astype(np.uint32), values, True))

    def finish(self) -> _core.Calls:
        if not self._found:
            raise InputError(f"{self._path} has no records with {self._field or 'calls'}.")
        self._flush()
        if self._largest > 1.001 * (self._options.ploidy or self.ploidy or 2):
            raise InputError(
                f'{self._path} has a dosage of {self._largest:g}. Set the option "ploidy".'
            )
        if self._partly_missing:
            notes.info(f"{self._partly_missing:,} partly missing calls are taken as missing.")
        return self._builder.finish()


def _dosages(field: NDArray[Any]) -> NDArray[np.float32]:
    """The sum over the ALT alleles. If the header does not declare DS, it arrives as text."""
    if field.dtype.kind in "US":
        return np.array(
            [
                np.nan if "." in (parts := text.split(",")) else sum(map(float, parts))
                for text in field.astype(str)
            ],
            np.float32,
        )
    known = np.where(field >= 0, field, np.nan)
    return np.where(np.isnan(known[:, 0]), np.nan, np.nansum(known, axis=1)).astype(np.float32)
