"""Matching the sample names of two files, after R, a pipeline or a spreadsheet rewrote them."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from itertools import combinations, takewhile

from reportgen.levels import fold

_FILE_ENDING = re.compile(
    r"([._-]?aligned)?"
    r"([._/\\-](sorted|sort|sortedbycoord|aligned|out|dedup|markdup|rmdup|filtered|accepted_hits"
    r"|star|hisat2|readspergene|htseq|featurecounts|counts?|genes|quant|abundance))*"
    r"\.(bam|sam|cram|cel|txt|tsv|tab|sf|counts?|results|fastq|fq)(\.gz)?$",
    re.IGNORECASE,
)
_ROOTED = re.compile(r"[/~]|\.\.?/|[A-Za-z]:/|[a-z0-9]+://|.*\\")
_FOLDERS = re.compile(r"(?=.*[a-z]{3})[\w. -]+(/[\w. -]*){2,}")
# What R's `make.names` leaves of "/home/", "../" and "C:\\".
_DOTTED_PATH = re.compile(r"(X\.|\.\.|[A-Z]\.\.)\.*[^\W\d][^.]*(\.+[^.]+){2,}")
_SEQUENCER_SUFFIX = re.compile(r"\.(s\d+|[acgt]{6,}|l00\d)(\.l\d+)?(\.r?[12])?(\.001)?$")
_PROBED = 7  # names that are searched for what may surround them all
_LONGEST_PROBE = 200

# The forms that a matrix's name may take, and the form of a table's.
_Rule = tuple[Callable[[str], list[str]], Callable[[str], str]]


def match_samples(
    names: Sequence[str], others: Iterable[str], *, numbered: bool = False
) -> dict[str, str]:
    """Pair a matrix's names with those of a table, where each fits exactly one of the other side.

    Equal names pair first; then the rest are tried under ever looser rules. If that pairs few,
    one side may have a prefix or suffix throughout, or the matrix's names may each hold one of
    the table's among other words. "S1" is "1" only if the table is known to be
    `numbered` by sample: any table can have a column that counts its rows.
    """
    free = list(dict.fromkeys(other for other in others if other))
    pairs = _match_by_rules(names, free, _RULES)
    enough = max(2, min(len(names), len(free)) / 2)
    if len(pairs) < enough:
        affixed = _match_by_affixes(names, free, numbered)
        return affixed if len(affixed) >= enough else _match_by_words(names, free) or pairs
    return pairs


def _match_by_words(names: Sequence[str], others: Sequence[str]) -> dict[str, str]:
    """Pair "GSM123_ko_1" with "ko_1". As the rule is loose, every name must find its own."""
    if len(names) < 3 or set(_runs_of_words(names[0])).isdisjoint(map(_as_in_r, others)):
        return {}
    pairs = _match_by_rules(names, others, [(_runs_of_words, _as_in_r)])
    return pairs if len(pairs) == len(names) else {}


def _runs_of_words(name: str) -> list[str]:
    """Return each run of a name's words that is more than a number, longest first."""
    words = _as_submitted(name[-_LONGEST_PROBE:]).split(".")
    runs = (".".join(words[a:b]) for a, b in combinations(range(len(words) + 1), 2))
    return sorted((run for run in runs if re.search(r"[^\d.]", run)), key=len, reverse=True)


def _match_by_rules(
    names: Sequence[str], free: Sequence[str], rules: Sequence[_Rule]
) -> dict[str, str]:
    listed = set(free)
    pairs = {name: name for name in names if name in listed}
    for forms_of_name, form_of_other in rules:
        taken = set(pairs.values())
        left = [name for name in names if name not in pairs]
        if not left:
            break
        by_form: dict[str, list[str]] = {}
        for other in free:
            if other not in taken:
                by_form.setdefault(form_of_other(other), []).append(other)
        fits = {
            name: next((by_form[form] for form in forms_of_name(name) if form in by_form), [])
            for name in left
        }
        claims = Counter(other for found in fits.values() for other in found)
        pairs |= {
            name: found[0] for name, found in fits.items() if [claims[o] for o in found] == [1]
        }
    return pairs


def _match_by_affixes(
    names: Sequence[str], others: Sequence[str], numbered: bool
) -> dict[str, str]:
    """Return the pairing by one prefix and suffix that pairs most, unless another ties with it."""
    ours, theirs = _by_form(names), _by_form(others)
    ways = [*_within(ours, theirs, numbered), *_within(ours, _without_shared(theirs), False)]
    ways += [{b: a for a, b in way.items()} for way in _within(theirs, ours, numbered)]
    best = max(ways, key=len, default={})
    return {} if any(len(way) == len(best) and way != best for way in ways) else best


def _by_form(names: Sequence[str]) -> dict[str, str]:
    forms = [_as_in_r(name) for name in names]
    uses = Counter(forms)
    return {form: name for form, name in zip(forms, names, strict=True) if uses[form] == 1}


def _without_shared(by_form: dict[str, str]) -> dict[str, str]:
    """Cut off the words with which all the names begin or end."""
    words = [form.split(".") for form in by_form]
    first = _n_shared(words)
    last = _n_shared([each[::-1] for each in words])
    if not first + last:
        return {}
    cores = (".".join(each[first : len(each) - last]) for each in words)
    return dict(zip(cores, by_form.values(), strict=True))


def _n_shared(words: list[list[str]]) -> int:
    """Return how many words all the lists begin with."""
    places = zip(*words, strict=False)
    return len(list(takewhile(lambda place: len(set(place)) == 1, places)))


def _within(long: dict[str, str], short: dict[str, str], numbered: bool) -> list[dict[str, str]]:
    """Return a pairing for each prefix and suffix that turn some short name into a long one."""
    short = {form: name for form, name in short.items() if numbered or re.search(r"[^\d.]", form)}
    lengths = {len(form) for form in short}
    forms = sorted(form for form in long if len(form) <= _LONGEST_PROBE)
    affixes = {
        (form[:start], form[start + length :])
        for form in forms[:: max(1, len(forms) // _PROBED)]
        for length in lengths
        for start in range(len(form) - length + 1)
        if form[start : start + length] in short
        and not any(re.fullmatch(r"\d\d", form[at - 1 : at + 1]) for at in (start, start + length))
    }
    return [
        {long[whole]: name for form, name in short.items() if (whole := a + form + b) in long}
        for a, b in sorted(affixes)
    ]


def stems_of(names: Sequence[str]) -> list[str]:
    """Return names without their last part: "ko2" of "ko2_L001", "ko2_b" or "ko2b"."""
    stems = [_as_submitted(name) for name in names]
    if len(set(stems)) < len(stems):
        return stems
    shared = _n_shared([stem.split(".")[::-1] for stem in stems])
    cores = (stem.rsplit(".", shared)[0] for stem in stems)
    return [re.sub(r"\.+[^.]+$|(?<=\d)[a-z]$", "", core) for core in cores]


def natural_key(name: str) -> tuple[list[str | tuple[int, str]], str]:
    """Sort "S2" before "S10", whatever the locale."""
    parts = re.split(r"([0-9]+)", name.casefold())
    numbered = [
        (len(part.lstrip("0")), part.lstrip("0")) if i % 2 else part for i, part in enumerate(parts)
    ]
    return numbered, name


def is_path(text: str) -> bool:
    """Tell a file or a folder, even one that R has respelt, from a label such as "BCR/ABL"."""
    is_rooted = _ROOTED.match(text) or _DOTTED_PATH.fullmatch(text)
    return bool(is_rooted or _FOLDERS.fullmatch(text) or _FILE_ENDING.search(text))


def without_folders(names: Sequence[str]) -> list[str]:
    """Cut the folders off names that are paths, but for the nearest that tell them apart."""
    parts = [_parts(name) if is_path(name) else ([name], "", "") for name in names]

    def cut_to(depths: list[int]) -> list[str]:
        return [
            mark.join(steps[-depth] for depth in reversed(depths) if depth <= len(steps)) + ending
            for steps, mark, ending in parts
        ]

    depths = [1]
    for depth in range(2, 1 + max((len(steps) for steps, _, _ in parts), default=0)):
        if (distinct := len(set(cut_to(depths)))) == len(names):
            break
        if len(set(cut_to([*depths, depth]))) > distinct:
            depths.append(depth)
    short = cut_to(depths)
    uses = Counter(short)
    return [name if uses[name] == 1 else f"{name} ({i})" for i, name in enumerate(short, start=1)]


def _parts(path: str) -> tuple[list[str], str, str]:
    """Return a path's steps, the mark between them, and an ending that is none of them."""
    if re.search(r"[/\\]", path):
        return re.findall(r"[^/\\]+", path) or [path], "/", ""
    stem = _FILE_ENDING.sub("", path)
    if not _DOTTED_PATH.fullmatch(path) and stem.count(".") < 3:
        return [path], "", ""
    # R writes "ctrl-1" as "ctrl.1", so a number stays with the word before it.
    return re.findall(r"[^.]+(?:\.\d+(?![^.]))*", stem) or [stem], ".", path[len(stem) :]


def _as_in_r(name: str) -> str:
    """Undo what `make.names` does: it turns punctuation to dots and puts X before a digit."""
    return re.sub(r"^x(?=[\d.])", "", re.sub(r"[\W_]", ".", fold(name)))


def _file_stems(name: str) -> list[str]:
    """Return what "out/A-1.sorted.bam" may be named after, longest first."""
    stem = _FILE_ENDING.sub("", name)
    if stem == name and not re.search(r"[/\\]", name):
        return []
    # R has made dots of the slashes, if there are none.
    cuts = re.finditer(r"[/\\]" if re.search(r"[/\\]", stem) else r"\.", stem)
    return [_as_in_r(stem[start:]) for start in (0, *(cut.end() for cut in cuts))]


def _as_submitted(name: str) -> str:
    """Return the name without what the sequencer adds to it: "A-1_S7_L001_R1_001"."""
    stem = _FILE_ENDING.sub("", re.split(r"[/\\]", name)[-1])
    return _SEQUENCER_SUFFIX.sub("", _as_in_r(stem))


def _without_zeros(name: str) -> str:
    return re.sub(r"^[xX]?0*(\d+)(\.0)?$", r"\1", name)


def _accessions(name: str) -> list[str]:
    """Return the GEO accession, or the TCGA aliquot, sample and patient, that starts a name."""
    form = _as_in_r(name)
    if form.startswith("tcga."):
        return [form[:16], form[:15], form[:12]]
    return re.findall(r"^gsm\d+(?=\.)", form)


_RULES: list[_Rule] = [
    (lambda name: [fold(name)], fold),
    (lambda name: [_as_in_r(name)], _as_in_r),
    (_file_stems, _as_in_r),
    (lambda name: [_as_in_r(name)], lambda other: (_file_stems(other) or [""])[-1]),
    (lambda name: [_without_zeros(name)], _without_zeros),
    (_accessions, _as_in_r),
    (lambda name: [_as_submitted(name)], _as_in_r),
    (lambda name: [_as_in_r(name)], _as_submitted),
]
