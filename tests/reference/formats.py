"""Plain writers of each genotype format, from the formats' descriptions."""

import numpy as np
import pandas as pd
import pgenlib

from reference.data import write_plink

IUPAC = {"AG": "R", "CT": "Y", "CG": "S", "AT": "W", "GT": "K", "AC": "M"}


def pairs(genotypes, missing):
    """Markers by individuals, as two letters."""
    return [
        [
            missing if np.isnan(x) else m.other_allele * int(2 - x) + m.counted_allele * int(x)
            for x in column
        ]
        for m, column in zip(genotypes.markers.itertuples(), genotypes.to_numpy().T, strict=True)
    ]


def doses(genotypes, missing="NA", codes="012"):
    return [
        [missing if np.isnan(x) else codes[int(x)] for x in column]
        for column in genotypes.to_numpy().T
    ]


def write(path, rows, separator="\t"):
    path.write_text("".join(separator.join(map(str, row)) + "\n" for row in rows))
    return path


def by_marker(genotypes, leading, calls):
    return [
        [*leading(m), *row] for m, row in zip(genotypes.markers.itertuples(), calls, strict=True)
    ]


def by_sample(genotypes, leading, calls):
    return [
        [*leading(id_), *row]
        for id_, row in zip(genotypes.samples, zip(*calls, strict=True), strict=True)
    ]


def family(id_):
    return [id_, id_, 0, 0, 0, -9]


def ped(g, stem):
    write(
        stem.with_suffix(".map"),
        [[m.chromosome, m.Index, 0, m.position] for m in g.markers.itertuples()],
    )
    return write(
        stem.with_suffix(".ped"),
        by_sample(g, family, [map(" ".join, row) for row in pairs(g, "00")]),
        " ",
    )


def raw(g, stem):
    header = [
        "FID",
        "IID",
        "PAT",
        "MAT",
        "SEX",
        "PHENOTYPE",
        *(g.markers.index + "_" + g.markers["counted_allele"]),
    ]
    return write(stem, [header, *by_sample(g, family, doses(g))], " ")


def traw(g, stem):
    header = ["CHR", "SNP", "(C)M", "POS", "COUNTED", "ALT", *("0_" + g.samples)]
    rows = by_marker(
        g,
        lambda m: [m.chromosome, m.Index, 0, m.position, m.counted_allele, m.other_allele],
        doses(g),
    )
    return write(stem, [header, *rows])


def site(m):
    return [m.chromosome, m.position, m.Index, m.other_allele, m.counted_allele]


def pgen(g, stem):
    write(stem.with_suffix(".psam"), [["#IID"], *zip(g.samples)])
    write(
        stem.with_suffix(".pvar"),
        [["#CHROM", "POS", "ID", "REF", "ALT"], *map(site, g.markers.itertuples())],
    )
    with pgenlib.PgenWriter(bytes(stem.with_suffix(".pgen")), *g.shape, False) as writer:
        writer.append_biallelic_batch(np.nan_to_num(g.to_numpy().T, nan=-9).astype(np.int8))
    return stem.with_suffix(".pgen")


def vcf(g, stem, field="GT"):
    declared = {"GT": "String", "DS": "Float"}[field]
    calls = doses(g, "./.", ["0/0", "0|1", "1/1"]) if field == "GT" else doses(g, ".")
    header = [
        ["##fileformat=VCFv4.2"],
        [f'##FORMAT=<ID={field},Number=1,Type={declared},Description="">'],
        ["#CHROM", "POS", "ID", "REF", "ALT", "QUAL", "FILTER", "INFO", "FORMAT", *g.samples],
    ]
    return write(stem, header + by_marker(g, lambda m: [*site(m), ".", ".", ".", field], calls))


def bcf(g, stem):
    import cyvcf2

    source = cyvcf2.VCF(str(vcf(g, stem)))
    source.add_to_header("##contig=<ID=1>")
    writer = cyvcf2.Writer(str(stem.with_suffix(".bcf")), source, mode="wb")
    for record in source:
        writer.write_record(record)
    writer.close()
    return stem.with_suffix(".bcf")


def hapmap(g, stem, letters=2):
    calls = pairs(g, "NN")
    if letters == 1:
        calls = [[IUPAC.get("".join(sorted(call)), call[0]) for call in row] for row in calls]
    header = [
        "rs#",
        "alleles",
        "chrom",
        "pos",
        "strand",
        *(f"unused{k}" for k in range(6)),
        *g.samples,
    ]
    return write(
        stem,
        [
            header,
            *by_marker(
                g, lambda m: [m.Index, "NA", m.chromosome, m.position, "+", *["NA"] * 6], calls
            ),
        ],
    )


def report_header(g):
    return [["[Header]"], ["Num SNPs", g.shape[1]], ["Num Samples", len(g)], ["[Data]"]]


def long_report(g, stem):
    calls = pairs(g, "--")
    rows = [
        [snp, id_, *calls[j][i], 0.9]
        for i, id_ in enumerate(g.samples)
        for j, snp in enumerate(g.markers.index)
    ]
    return write(
        stem,
        [
            *report_header(g),
            ["SNP Name", "Sample ID", "Allele1 - Top", "Allele2 - Top", "GC Score"],
            *rows,
        ],
    )


def matrix_report(g, stem):
    return write(
        stem,
        [*report_header(g), ["", *g.samples], *by_marker(g, lambda m: [m.Index], pairs(g, "--"))],
        ",",
    )


def dart(g, stem, rows=1):
    header = [["*", "*", *["plate"] * len(g)], ["AlleleID", "SNP", *g.samples]]
    snps = by_marker(
        g,
        lambda m: [m.Index, f"7:{m.other_allele}>{m.counted_allele}"],
        doses(g, "-", "021" if rows == 1 else "011"),
    )
    if rows == 2:
        references = by_marker(g, lambda m: [f"{m.Index}-ref", ""], doses(g, "-", "110"))
        snps = [row for pair in zip(references, snps, strict=True) for row in pair]
    return write(stem, header + snps, ",")


def table(g, stem, calls, markers_in_rows=False, separator=","):
    frame = pd.DataFrame(calls, g.markers.index, g.samples)
    (frame if markers_in_rows else frame.T).to_csv(stem, sep=separator)
    return stem


NAMING_ALLELES = {
    "bed": lambda g, stem: write_plink(g, stem.with_suffix(".bed")),
    "ped": ped,
    "raw": raw,
    "traw": traw,
    "pgen": pgen,
    "vcf": vcf,
    "vcf-ds": lambda g, stem: vcf(g, stem, "DS"),
    "bcf": bcf,
    "hapmap": hapmap,
    "hapmap-1": lambda g, stem: hapmap(g, stem, 1),
    "long-report": long_report,
    "matrix-report": matrix_report,
    "dart": dart,
    "dart-2": lambda g, stem: dart(g, stem, 2),
    "letters": lambda g, stem: table(g, stem, [map("/".join, row) for row in pairs(g, "--")]),
    "letters-by-marker": lambda g, stem: table(g, stem, pairs(g, "NA"), True, ";"),
}
UNNAMED = {
    "doses": lambda g, stem: table(g, stem, doses(g)),
    "doses-by-marker": lambda g, stem: table(g, stem, doses(g, "-9"), True, "\t"),
    "blupf90": lambda g, stem: write(
        stem, [[id_, "".join(row)] for id_, *row in by_sample(g, lambda i: [i], doses(g, "5"))], " "
    ),
}
FORMATS = NAMING_ALLELES | UNNAMED
