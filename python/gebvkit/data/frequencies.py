"""Where no alleles are named, allele frequencies are the only sign of a reversed coding."""

import numpy as np
from scipy.special import ndtr

from gebvkit.data.centred import Floats
from gebvkit.data.genotypes import Genotypes
from gebvkit.data.matching import MarkerMatch
from gebvkit.errors import InputError

_FEWEST_MARKERS = 10
_FEWEST_INDIVIDUALS = 20
_FEWEST_CROSSINGS = 3


def check_frequencies(
    means: Floats, variances: Floats, n_reference: int, genotypes: Genotypes, match: MarkerMatch
) -> None:
    """Stops if the frequencies in `genotypes` are far from those of a reference population.

    Where alleles are named, only a reversal of the whole file is evidence enough against them.
    """
    if genotypes.ploidy is None:
        return
    their_means, _, observed = (
        part[match.columns] for part in genotypes.calls.moments(np.ones(len(genotypes)))
    )
    their_means = np.where(match.swapped, genotypes.ploidy - their_means, their_means)
    digits = genotypes.markers["other_allele"].dropna().isin(["0", "1", "2"])
    if genotypes.source and digits.all():
        both = np.array([means, their_means])[:, match.found & (observed > 0)] / genotypes.ploidy
        _refuse_own_minor_alleles(both[0], both[1], n_reference, genotypes)
    doubtful = match.unnamed.sum() >= _FEWEST_MARKERS
    compared = (match.unnamed if doubtful else match.found) & (observed > 0) & (variances > 0)
    if compared.sum() < _FEWEST_MARKERS:
        return
    ours, theirs = (values[compared] / genotypes.ploidy - 0.5 for values in (means, their_means))
    noise = variances[compared].mean() / genotypes.ploidy**2

    # Both are taken about 1/2, so their slope is 1 under the same coding and -1 under the reverse.
    signal = np.mean(ours**2) - noise / n_reference
    products = ours * theirs
    too_low = products.mean() + 3 * products.std() / np.sqrt(len(ours)) < (
        signal / 2 if doubtful else -signal / 4
    )
    telling = np.abs(ours) > 0.25
    mirrored = np.sum(telling & (np.abs(ours + theirs) < 0.1))
    some_reversed = (
        doubtful
        and len(genotypes) >= _FEWEST_INDIVIDUALS
        and mirrored > max(2, 0.05 * telling.sum())
    )
    if (too_low and signal > 2 * noise / n_reference) or some_reversed:
        raise InputError(
            f"the allele frequencies in {genotypes.source or 'the genotypes'} are far from the "
            f"reference's: {np.mean(products < 0):.0%} of the markers have the other major allele. "
            "The files may count opposite ones, or list "
            "the markers in another order. Export both alike or, if the populations really differ "
            'so much, set the option "trust_coding".'
        )


def _refuse_own_minor_alleles(
    ours: Floats, theirs: Floats, n_reference: int, genotypes: Genotypes
) -> None:
    """Counting the minor allele of each file turns some markers round unseen. It shows in that no
    frequency has crossed one half, where sampling alone would have taken several over."""
    ours, theirs = ours[ours != 0.5], theirs[ours != 0.5]
    sides = np.sign(np.append(ours, theirs) - 0.5)
    if {-1, 1} <= set(sides) or np.allclose(ours, theirs):
        return
    spread = np.sqrt(0.25 / (genotypes.ploidy or 2) * (1 / n_reference + 1 / len(genotypes)))
    if ndtr(-np.abs(ours - 0.5) / spread).sum() > _FEWEST_CROSSINGS:
        raise InputError(
            f"{genotypes.source} and the training file each seem to count their own minor allele, "
            "as plink --recode 12 does, so markers near a frequency of one half may be reversed. "
            "Export both with the alleles' names, or from one file. If they do count the same "
            'alleles, set the option "trust_coding".'
        )
