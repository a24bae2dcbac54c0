"""Groups that only the samples' names give, and factors that one label pastes together."""

import re
from collections.abc import Sequence
from itertools import takewhile

from reportgen.commands.init_designs import Keys, is_wild_type
from reportgen.readers.samples import vocabulary
from reportgen.readers.samples.labels import control_of
from reportgen.readers.samples.vocabulary import words_of

_ENDING = r"(?:_S\d+.*|_L00\d.*|\.\D+)?"  # what a sequencer or an aligner adds
_ACCESSION = r"GSM\d+_"  # what GEO puts before the names of files
# Each takes the group from before a replicate's number or letter. The plainest that fits is used.
_PATTERNS = [
    rf"(.+?){mark}{ending}$"
    for ending in ("", _ENDING)
    for mark in (
        r"[ _.-]+(?:[Rr](?:ep|eplicate)?[ _]?)?(\d+)",
        r"[ _.-]*(\d+)",
        r"[ _.-]([A-Fa-f])",
    )
]
_MOST_GROUPS = 24
SET = "set"  # the heading of codes such as "P1", which may or may not pair the samples


def group_pattern(names: Sequence[str]) -> tuple[str, list[str]] | None:
    """Return a pattern that cuts replicated groups out of the names, and the groups."""
    words = zip(*(re.findall(r"[^ _.-]*[ _.-]", name) for name in names), strict=False)
    shared = "".join(each[0] for each in takewhile(lambda each: len(set(each)) == 1, words))
    start = re.escape(shared).replace("\\ ", " ")
    if all(re.match(_ACCESSION, name) for name in names):
        start = _ACCESSION
    for ending in _PATTERNS:
        pattern = f"^{start}{ending}"
        marks: dict[str, list[str]] = {}
        for name in names:
            if not (found := re.search(pattern, name)):
                break
            marks.setdefault(found[1], []).append(found[2])
        else:
            if 1 < len(marks) <= _MOST_GROUPS and all(
                _are_replicates(group, each, len(names)) for group, each in marks.items()
            ):
                return pattern, list(marks)
    return None


def _are_replicates(group: str, marks: list[str], n_samples: int) -> bool:
    """Times, doses and lanes are none: they start at 0, run high, or follow a word like "day"."""
    last_word = (words_of(group).split() or [""])[-1]
    if last_word in ("t", "d", "l") or vocabulary.TIME.fullmatch(last_word):
        return False
    return len(marks) > 1 and all(mark.isalpha() or 0 < int(mark) <= n_samples for mark in marks)


def split_factors(source: str, groups: Sequence[str], taken: Sequence[str]) -> dict[str, Keys]:
    """Return the `derive` keys that cut two crossed factors out of labels such as "KO_drug"."""
    for mark in "_. -":
        parts = [group.split(mark) for group in groups]
        if len({len(words) for words in parts}) > 1:
            continue
        places = {i: set(words) for i, words in enumerate(zip(*parts, strict=True))}
        varying = {i: words for i, words in places.items() if len(words) > 1}
        sizes = [len(words) for words in varying.values()]
        if len(sizes) != 2 or sizes[0] * sizes[1] != len(groups):
            continue
        names = [_heading(words) for words in varying.values()]
        if names[0] == names[1] or set(names) & set(map(words_of, taken)):
            names = [f"{source} part 1", f"{source} part 2"]
        if any(map(control_of, varying.values())):
            return {
                name: {"from": source, "pattern": "^" + f"[^{mark}]*[{mark}]" * i + f"([^{mark}]+)"}
                for name, i in zip(names, varying, strict=True)
            }
    return {}


def _heading(labels: set[str]) -> str:
    if all(vocabulary.TIME_LABEL.fullmatch(words_of(label)) for label in labels):
        return "time"
    control = control_of(labels)
    if not control and all(re.fullmatch(r"[^\W\d]+\d+", label) for label in labels):
        return SET
    return "genotype" if is_wild_type(control) else "treatment" if control else "type"
