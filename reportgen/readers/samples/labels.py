"""What a cell means: a level, one more spelling of a level, or a missing value."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Sequence

import numpy as np

from reportgen.arrays import Floats
from reportgen.levels import fold
from reportgen.readers.samples import vocabulary
from reportgen.readers.samples.vocabulary import words_of
from reportgen.readers.text.numbers import MISSING_WORDS

_CODE = re.compile(r"-?(9{2,5}|9{2,4}[678])|-(8{2,5}|7{2,5}|9|1)")
_FAR = 3  # a code is so many times the largest value
_MONTH = r"(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_DATE = re.compile(
    r"(?<![\d.])\d{1,4}([-/.])\d\d?\1\d{2,4}(?!\d)"
    r"|^\d\d?([-/. ]?)[^\W\d_]{3,9}\.?\2\d\d$"
    r"|(?<!\d)(19|20)\d\d(?!\d)(?=.*[^\W\d_]|[-/. ]\d)|(?:[^\W\d_].*|\d[-/. ])(?<!\d)(19|20)\d\d$"
    rf"|^{_MONTH}[- ]\d\d?$|^\d\d?[- ]{_MONTH}$|\d ?[月월]"
)
_CONTACT = re.compile(r"\d{5}|\d([ ()/-]{0,2}\d){6}|\w@\w")
_ALLELE_PAIRS = re.compile(r"(([^\W\di])\2)+")
_COMMON_GENOTYPE = re.compile(r"ko|ki|het|hom|mut|tg|cko|cre|pos|neg|yes|no|\D{5,}")


def is_date(label: str) -> bool:
    """Tell a day or a month of some year, in any language."""
    return bool(_DATE.search(fold(label)))


def is_contact(label: str) -> bool:
    """Tell a label that may hold a record or telephone number, or an email address."""
    return bool(_CONTACT.search(label))


def control_of(labels: Iterable[str]) -> str | None:
    """Return the label that most plainly stands for the controls, if one does."""
    ranks = {label: _control_rank(label) for label in labels}
    best = max(ranks.values(), default=0)
    found = [label for label, rank in ranks.items() if rank == best]
    return found[0] if best and len(found) == 1 else None


def _control_rank(label: str) -> float:
    """Count the signs, so that "WT vehicle" comes before "KO vehicle".

    A vehicle went through all but the treatment, so it comes before "untreated".
    """
    words = words_of(label)
    if label.strip() in ("-", "+/+") or vocabulary.WEAK_CONTROL.fullmatch(words):
        return 1
    plain = (vocabulary.UNTREATED, vocabulary.CONTROL)
    if any(pattern.fullmatch(words) for pattern in plain):
        signs = sum(any(pattern.fullmatch(word) for pattern in plain) for word in words.split())
        return 2 * max(signs, 1) + (0.5 if words.startswith(("un", "parental")) else 1)
    return 2.0 * bool(vocabulary.FIRST_STAGE.fullmatch(words))


def missing_labels(uses: Counter[str], heading: str) -> set[str]:
    """Return the labels that mean "unknown". Some that look so are levels: a null genotype."""
    missing = {label for label in uses if fold(label) in MISSING_WORDS and label != "Na"}
    rest = [label for label in uses if label not in missing]
    if not any(re.search(r"[^\d.,]", label) for label in rest):
        return missing
    if all(re.fullmatch(r"[-+/]+", label) for label in rest):
        missing -= {"--", "---"}
    nulls = {label for label in missing if fold(label) == "null"}
    if sum(uses[label] for label in nulls) > 1 and (
        len(rest) == 1
        or vocabulary.GENOTYPE.fullmatch(heading)
        or any(_control_rank(label) > 1 for label in rest)
    ):
        missing -= nulls
    return missing


def missing_codes(numbers: Floats) -> list[float]:
    """Return the codes such as -999 that lie where no measurement of the column does."""
    distinct, uses = np.unique(numbers, return_counts=True)
    is_code = np.array([bool(_CODE.fullmatch(f"{value:g}")) for value in distinct], bool)
    rest = distinct[~is_code]
    if len(rest) < 2:
        return []

    def is_out_of_place(code: float) -> bool:
        if code == -1:  # among equally replicated times, it is the day before
            is_laid_out = uses.min() > 1 and uses.max() <= uses.min() + 1
            return bool(rest[0] >= 2 and len(rest) > 3 and not is_laid_out)
        is_far = abs(code) > _FAR * np.abs(rest).max() and abs(code) > 9
        return bool(is_far or code < 0 <= rest[0])

    return [code for code in distinct[is_code].tolist() if is_out_of_place(code)]


def spellings(uses: Counter[str], heading: str, named: Collection[str]) -> dict[str, str]:
    """Return each label's level: the commonest of the spellings that mean the same."""
    alike: dict[str, list[str]] = {}
    for label in sorted(uses, key=lambda label: (-uses[label], label)):
        alike.setdefault(re.sub(r"(?<=\w)\.$", "", fold(label)), []).append(label)
    levels: dict[str, str] = {}
    for labels in alike.values():
        is_replicated = len(labels) > 1 and uses[labels[-1]] > 1
        is_allele = is_replicated and _is_allele(labels[0], heading, alone=len(alike) == 1)
        apart = [label for label in labels if label in named]
        if is_allele or _are_genotypes(labels):
            apart = labels
        levels |= {
            label: label if len(apart) > 1 and label in apart else labels[0] for label in labels
        }
    return levels


def _is_allele(label: str, heading: str, *, alone: bool) -> bool:
    if _control_rank(label) or _COMMON_GENOTYPE.fullmatch(fold(label)):
        return False
    return bool(vocabulary.GENOTYPE.fullmatch(heading)) or (alone and len(label) <= 3)


def _are_genotypes(labels: Sequence[str]) -> bool:
    """Tell spellings in which case marks the allele: "BB" and "Bb", or "Ob/ob" and "ob/ob"."""
    if len(labels) < 2:
        return False
    for words in zip(*(re.findall(r"[\w/]+", label) for label in labels), strict=False):
        halves = [word.split("/") for word in words if word.count("/") == 1]
        is_mixed = any(a != b and a.casefold() == b.casefold() for a, b in halves)
        if len(set(words)) > 1 and (is_mixed or _ALLELE_PAIRS.fullmatch(words[0].casefold())):
            return True
    return False
