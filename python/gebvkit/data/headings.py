"""What a heading says of its row or column. This is the weakest evidence, and is used last."""

import re
from collections import Counter
from collections.abc import Iterable

MISSING_WORDS = frozenset(
    {"", ".", "?", "na", "n/a", "n.a.", "#n/a", "<na>", "nan", "null", "missing"}
)

_OF = r"( (ids?|names?|no|number|code|accessions?|s))*"
# Each pattern is for a heading in lower case, with a space between its words.
_ROLES = {
    "id": r"i?id|taxa|germplasm name|gid",
    "sample": r"(animal|genotype|gen|ind|individual|name|sample|subject|accession|clone|cultivar|"
    rf"hybrid|line|strain|variety|entry|progeny|tag)s?{_OF}",
    "marker": rf"(marker|snp|snpid|rs|locus|loci|variant|probe ?set|assay|allele id)s?{_OF}",
    "sire": rf"(\w+ )?(sire?|father|male|pat|paternal|pollen|(p|par|parent) ?1)( parent)?{_OF}",
    "dam": rf"(\w+ )?(dam|mother|mum|female|mat|maternal|seed|(p|par|parent) ?2)( parent)?{_OF}",
    "grandparent": r"[mp]g[sd]( id)?|"
    r"(\w+ )?grand ?(sire|dam|father|mother|parent)s?( id)?|(dam|sire) ?(s |of )?(dam|sire)",
    "family": r"fid",
    "chromosome": r"(chr|chrom|chromosome|lg|linkage group)( (?!pos).*)?",
    "position": r"(chrom )?(pos|position|bp|start)( (?!cm).*)?",
    "centimorgans": r"(.* )?c ?m",
    "reference": r"ref( allele)?",
    "alternative": r"alt( allele)?",
    "call": r"(.* )?(snp ?)?(call|genotype|gt|dose|dosage|result)s?",
    "trait": r"trait|variable",
    "value": r"value",
    "total": r"(grand )?(totals?|sum|mean|average)",
    "other": r"(.* )?(sex|gender|plate|well|batch|family|pop|population|group|breed|age|year|herd|"
    r"trial|generation|env|environ|environment|site|loc|location|plot|rep|block|row|index|no|"
    r"phenotype|yield|weight|alleles?|strand|sequence|total|sum|mean|average|avg|count|rate|"
    r"callrate|ratio|maf|freq|frequency|het|missing|pic|score|reproducibility|notes?|comments?)"
    r"( \D*)?",
}
_FROM_A_DIGIT = re.compile(r"\d.*")
_PATTERNS = {role: re.compile(pattern) for role, pattern in _ROLES.items()}


def role_of(heading: str) -> str | None:
    """The first role that it names: "Sample_ID" a sample, and "CallRate" something other."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", heading).lower()
    words = " ".join(re.findall(r"[^\W_]+", spaced))
    if heading.lower() == "<trait>":  # TASSEL's heading of the ids
        return "id"
    if _PATTERNS["grandparent"].fullmatch(words):
        return "grandparent"
    return next((role for role, pattern in _PATTERNS.items() if pattern.fullmatch(words)), None)


def is_heading(name: str, has_doses: bool) -> bool:
    """Whether a name among calls is of something else. "chrX_5512" and "Male" may have calls.

    So may one of several words, such as "yield_QTL", if it `has_doses`: just 0, 1 and 2.
    """
    if has_doses and not name.isalpha():
        return False
    return stem(name) == name and role_of(name) not in (None, "sire", "dam")


def stem(name: str) -> str:
    """What numbered names share: "snp" in "snp12", and "wPt." in "wPt.0538"."""
    return _FROM_A_DIGIT.sub("", name)


def stems(names: Iterable[str]) -> list[str]:
    """The same for many names at once."""
    return _FROM_A_DIGIT.sub("", "\n".join(names)).split("\n")


def common_stems(names: Iterable[str]) -> set[str]:
    """Those of three or more names."""
    return {start for start, count in Counter(stems(names)).items() if count >= 3}
