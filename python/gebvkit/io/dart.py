"""DArT reports: SNPs in one row or two, SilicoDArT, and DArTag doses."""

import re
from dataclasses import replace

import numpy as np

import gebvkit._core as _core
from gebvkit.data.centred import blocks
from gebvkit.data.genotypes import Genotypes
from gebvkit.errors import InputError
from gebvkit.io.builder import BLOCK_CALLS, CallsBuilder
from gebvkit.io.doses import read_doses
from gebvkit.io.labels import allele_columns, named_markers, sample_ids, whole_numbers
from gebvkit.io.options import ReadOptions
from gebvkit.io.text import FilePath
from gebvkit.io.wide import Body, Line

_SUBSTITUTION = re.compile(r"([ACGT])>([ACGT])$")


def read_dart(path: FilePath, lines: list[Line], options: ReadOptions) -> Genotypes:
    """SNPs count the alternative allele, SilicoDArT presence as 2, and DArTag the reference."""
    header, *rows = [line for line in lines if line.fields()[0] != "*"] or [lines[-1]]
    leading = 1 + max(k for k, cell in enumerate(lines[0].fields()) if cell == "*")
    names = header.names()
    described = [name.lower() for name in names[:leading]]
    body = Body(
        path, header.number, header.separator, leading, len(names) - leading, marker_per_line=True
    )
    columns: dict[str, object] = {}
    if "snp" in described and rows:
        two_rows = not "".join(rows[0].fields()[described.index("snp") :][:1])
        table = read_doses(
            body, options, {"0": 0, "1": 1} if two_rows else {"0": 0, "1": 2, "2": 1}
        )
        changes = table.leading[described.index("snp")]
        if two_rows:
            if len(changes) % 2 or changes[::2].any() or not changes[1::2].all():
                raise InputError(
                    f"{path}: its rows do not pair up as reference and SNP. It may have been cut."
                )
            table, changes = (
                table._replace(
                    calls=_from_presence(table.calls, path), leading=table.leading[:, 1::2]
                ),
                changes[1::2],
            )
        other, counted = np.array(
            [
                found.groups() if (found := _SUBSTITUTION.search(change)) else (".", ".")
                for change in changes
            ],
            dtype=object,
        ).T
        columns = allele_columns(counted, other)
    elif described[0] == "markerid":
        table = read_doses(body, replace(options, coding="0/1/2"))
    else:
        table = read_doses(body, options, {"0": 0, "1": 2})
        columns = {"counted_allele": "present", "other_allele": "absent"}
    for name, values in reversed(list(zip(described, table.leading, strict=True))):
        if name.startswith("chrompos"):
            columns["position"] = whole_numbers(values, path)
        elif name.startswith("chrom"):
            columns["chromosome"] = values
    markers = named_markers(table.leading[0], columns, path)
    return Genotypes(
        table.calls, sample_ids(names[leading:], path), markers, table.ploidy, str(path)
    )


def _from_presence(pairs: _core.Calls, path: FilePath) -> _core.Calls:
    """Columns say in turn whether the reference and the alternative allele were seen."""
    builder, order = CallsBuilder(path), np.arange(pairs.shape[1])
    for block in blocks(len(order), 2 * (1 + BLOCK_CALLS // pairs.shape[0])):
        presence = pairs.select_columns(order[block]).decode().T
        reference, alternative = presence[::2], presence[1::2]
        builder.add_values(
            np.where(reference + alternative > 0, 1 + alternative - reference, np.nan)
        )
    return builder.finish()
