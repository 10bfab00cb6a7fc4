"""Words in a pedigree that stand for an unknown parent, or a group of them, and are no ancestor."""

import re

import pandas as pd

from gebvkit.errors import InputError, examples
from gebvkit.runtime import notes

USUAL_CODES = re.compile(
    r"0+|-\d*|\*|\?+|U+|X{2,}|9{3,}[89]|none|op|open([ _-]?poll.*)?|"
    r"(unk|unknown|upg|mf|phantom|group|grp|gg)([ _-]?\d.*|[ _-].*)?",
    re.I,
)
_NINES = re.compile(r"9{4,}")


def without_placeholders(parents: pd.DataFrame, real: pd.Index) -> pd.DataFrame:
    """Only a parent without a row of its own is taken for one, and none that is `real`."""
    selfed = parents["sire"][parents["sire"] == parents["dam"]].value_counts()
    selfed_often = selfed.index[selfed > 1].intersection(parents.index).difference(real)
    for name in filter(_NINES.fullmatch, selfed_often):  # some programs give their code a row
        _refuse([name], "is both a sire and a dam")
    uses = parents.stack().value_counts()
    unlisted = uses.index.difference(parents.index.append(real), sort=False)
    if unlisted.empty:
        return parents
    codes = list(filter(USUAL_CODES.fullmatch, unlisted))
    if groups := _numbered_groups(parents, unlisted):
        if not parents["sire"][parents["sire"].isin(groups)].isin(parents["dam"]).any():
            _refuse(groups, "has no row, and is numbered next after the animals, as groups are")
        codes += groups
    if codes:
        notes.info(f"These parents are taken as unknown: {examples(codes, 6)}.")
    parents = parents.mask(parents.isin(codes))
    if doubtful := _doubtful(parents, unlisted.difference(codes, sort=False), uses):
        _refuse([doubtful[0]], f"has no row of its own, and {doubtful[1]}")
    return parents


def _refuse(names: list[str], reason: str) -> None:
    raise InputError(
        f"the parent {examples(names, 20)} {reason}. If it stands for "
        'an unknown parent or a group, add it to the option "unknown_parent". If it is one '
        'individual, add it to the option "known_parent".'
    )


def _numbered_groups(parents: pd.DataFrame, unlisted: pd.Index) -> list[str]:
    """BLUPF90 numbers its animals from 1 to n, and then its groups. No parent is then unknown."""
    n = len(parents)
    if parents.isna().any(axis=None) or not parents.index.append(unlisted).str.isdecimal().all():
        return []
    numbered = set(map(int, parents.index)) == set(range(1, n + 1))
    above = min(map(int, unlisted)) == n + 1 and max(map(int, unlisted)) <= 2 * n
    return (
        list(unlisted) if numbered and above and parents.isin(parents.index).any(axis=None) else []
    )


def _doubtful(parents: pd.DataFrame, unlisted: pd.Index, uses: pd.Series) -> tuple[str, str] | None:
    sires, dams = parents["sire"], parents["dam"]
    for name in unlisted[unlisted.str.contains(r"\w[,;]\s*\w")][:1]:
        return name, "looks like a list of possible parents"
    # Where real individuals keep to one column, they have sexes, and a code has none.
    both = pd.Index(sires.dropna().unique()).intersection(dams.dropna().unique())
    selfed = sires[sires == dams].value_counts()
    for name in both.intersection(unlisted):
        if both.isin(unlisted).all() and (selfed.get(name, 0) > 1 or 20 * len(both) < len(uses)):
            return name, "is both a sire and a dam"
    if not parents.index.str.fullmatch("[a-z ]+").any():  # such as "wind", "bulk" or "self"
        for name in unlisted[unlisted.str.fullmatch("[a-z ]{3,}") & (uses[unlisted] > 4)][:1]:
            return name, "is a word unlike the ids"
    listed = uses.drop(unlisted)
    if len(listed) >= 10 * len(unlisted):
        for name in unlisted[uses[unlisted] > 3 * listed.max()][:1]:
            return name, "has far more progeny than any parent that has one"
    return None
