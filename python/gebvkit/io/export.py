"""Marker effects as the files that `plink2 --score` and `--read-freq` take."""

import shlex

import pandas as pd

from gebvkit.data.genotypes import ALLELES
from gebvkit.errors import InputError, examples
from gebvkit.io.output import atomic_set
from gebvkit.io.text import FilePath

EFFECTS_HEADER = "marker,chromosome,position,.*,mean,effect(,sd,inclusion)?"
SCORE_HEADERS = {".score": "ID\tA1\tEFFECT", ".afreq": "#ID\tREF\tALT\tALT_FREQS"}

# PLINK assumes a human, whose "chromosomes" 23 to 26 are X, Y, XY and MT. With the most autosomes
# that it allows, it counts two copies on every numbered chromosome, as the model does.
_ANY_SPECIES = "--chr-set 95 --chr-override --allow-extra-chr"
_HAPLOID = "(chr)?(Y|MT?|97|99)"  # the numbers are those that follow 95 autosomes


def plink_command(prefix: str) -> str:
    """Scores the set CANDIDATES with the files of `write_score_files`."""
    frequencies, scores = (shlex.quote(prefix + suffix) for suffix in (".afreq", ".score"))
    return (
        f"plink2 --bfile CANDIDATES {_ANY_SPECIES} --read-freq {frequencies} --score {scores} "
        "header-read cols=+scoresums"
    )


def haploid_in_plink(effects: pd.DataFrame) -> pd.Index:
    """The markers with an effect of which PLINK counts fewer copies than the model does."""
    haploid = effects["chromosome"].astype("str").str.fullmatch(_HAPLOID, case=False)
    return effects.index[haploid & (effects["effect"] != 0)]


def check_scorable(effects: pd.DataFrame) -> None:
    used = effects[effects["effect"] != 0]
    unfit = used[ALLELES].isna().any(axis=1) | used.index.astype(str).str.contains(r"\s")
    if unfit.any():
        raise InputError(
            f"PLINK needs an id without spaces and both alleles of each marker, which the training "
            f"genotypes did not give for {examples(used.index[unfit])}."
        )


def write_score_files(effects: pd.DataFrame, prefix: FilePath) -> None:
    """Writes PREFIX.score and PREFIX.afreq from a diploid model's `marker_effects()`."""
    check_scorable(effects)
    used = effects[effects["effect"] != 0]
    counted, other = used["counted_allele"], used["other_allele"]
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
    with atomic_set(f"{prefix}.score", f"{prefix}.afreq") as (scores, afreq):
        score.to_csv(scores, sep="\t", index_label="ID", lineterminator="\n")
        table.to_csv(afreq, sep="\t", index_label="#ID", lineterminator="\n")
