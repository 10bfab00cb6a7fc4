"""Marker effects as the files that `plink2 --score` and `--read-freq` take."""

import pandas as pd

from gebvkit.errors import InputError, examples
from gebvkit.io.output import atomic_write
from gebvkit.io.text import FilePath


def write_score_files(effects: pd.DataFrame, prefix: FilePath) -> None:
    """Writes PREFIX.score and PREFIX.afreq from a diploid model's `marker_effects()`."""
    used = effects[effects["effect"] != 0]
    counted, other = used["counted_allele"], used["other_allele"]
    unfit = counted.isna() | other.isna() | used.index.astype(str).str.contains(r"\s")
    if unfit.any():
        raise InputError(
            f"PLINK needs an id without spaces and both alleles of each marker, which the training "
            f"genotypes did not give for {examples(used.index[unfit])}."
        )
    # Several counted alleles are scored through the one other allele, which shifts only the mean.
    several = counted.str.contains(",")
    score = pd.DataFrame(
        {
            "A1": other.where(several, counted),
            "EFFECT": used["effect"].where(~several, -used["effect"]),
        }
    )
    shares = counted.str.count(",") + 1
    frequencies = [
        ",".join([f"{mean / 2 / k:.12g}"] * k) for mean, k in zip(used["mean"], shares, strict=True)
    ]
    table = pd.DataFrame({"REF": other, "ALT": counted, "ALT_FREQS": frequencies})
    with atomic_write(f"{prefix}.score") as scores, atomic_write(f"{prefix}.afreq") as afreq:
        score.to_csv(scores, sep="\t", index_label="ID", lineterminator="\n")
        table.to_csv(afreq, sep="\t", index_label="#ID", lineterminator="\n")
