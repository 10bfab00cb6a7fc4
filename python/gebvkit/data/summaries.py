"""Facts about genotypes, records and pedigrees, and about how they join."""

from collections.abc import Collection
from typing import Any

import numpy as np
import pandas as pd

from gebvkit.data.duplicates import duplicate_pairs
from gebvkit.data.genotypes import ALLELES, Genotypes
from gebvkit.data.join import spelling_hint
from gebvkit.data.matching import match_markers
from gebvkit.data.pedigree import Pedigree
from gebvkit.data.quality import marker_statistics, sample_call_rates
from gebvkit.errors import examples

Facts = dict[str, Any]


def of_genotypes(genotypes: Genotypes) -> Facts:
    markers, statistics = genotypes.markers, marker_statistics(genotypes)
    rarer = np.minimum(statistics["frequency"], 1 - statistics["frequency"])
    pairs = genotypes.samples.to_numpy()[duplicate_pairs(genotypes, np.arange(len(genotypes)))]
    return {
        "individuals": _counted(genotypes.samples),
        "markers": _counted(markers.index),
        "chromosomes": markers["chromosome"].nunique(),
        "ploidy": genotypes.ploidy,
        "markers that name their alleles": int(markers[ALLELES].notna().any(axis=1).sum()),
        "missing calls": f"{1 - statistics['call_rate'].mean():.2%}",
        "markers under 90% called": int((statistics["call_rate"] < 0.9).sum()),
        "individuals under 90% called": _counted(
            genotypes.samples[sample_call_rates(genotypes) < 0.9]
        ),
        "median minor allele frequency": float(rarer.median()),
        "markers under 5% in frequency": int((rarer < 0.05).sum()),
        "monomorphic markers": int((rarer == 0).sum()),
        "duplicated individuals": _counted([f"{a} = {b}" for a, b in pairs]),
    }


def of_ids(ids: pd.Index, genotypes: Genotypes | None) -> Facts:
    ids = ids.unique()
    if genotypes is None:
        return {"ids": _counted(ids)}
    unmatched, unused = ids.difference(genotypes.samples), genotypes.samples.difference(ids)
    return {
        "ids with genotypes": len(ids) - len(unmatched),
        "ids without genotypes": _counted(unmatched)
        + spelling_hint(unmatched, unused).replace("\n ", "."),
        "genotyped ids not listed": _counted(unused),
    }


def of_columns(records: pd.DataFrame) -> pd.DataFrame:
    numbers = records.select_dtypes("number")
    counts = {"values": records.count(), "distinct": records.nunique()}
    spread = {
        "mean": numbers.mean(),
        "sd": numbers.std(),
        "min": numbers.min(),
        "max": numbers.max(),
    }
    return pd.DataFrame(counts | spread, records.columns).rename_axis("column")


def of_pedigree(pedigree: Pedigree) -> Facts:
    return {
        "founders": int(pedigree.table.isna().all(axis=1).sum()),
        "generations": int(pedigree.generations.max() + 1),
        "mean inbreeding": float(pedigree.inbreeding.mean()),
    }


def of_matching(markers: pd.DataFrame, genotypes: Genotypes) -> Facts:
    match = match_markers(markers, genotypes.markers)
    if match is None:
        return {"markers found": f"0 of {len(markers):,}: no ids, and another number of markers"}
    return {
        "markers found": f"{match.found.sum():,} of {len(markers):,}",
        "counting the other allele": int(match.swapped.sum()),
        "on the other strand": int(match.flipped.sum()),
        "A/T or C/G": int(match.ambiguous.sum()),
        "with alleles that cannot be matched": _counted(markers.index[match.unusable]),
    }


def _counted(items: Collection[Any]) -> str:
    return f"{len(items):,} ({examples(items)})" if len(items) else "0"
