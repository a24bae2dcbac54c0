"""Matching the sample names of two files, after R, a pipeline or a spreadsheet rewrote them."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Sequence

from reportgen.levels import fold

_FILE_ENDING = re.compile(
    r"([._-]?aligned)?"
    r"([._/\\-](sorted|sort|sortedbycoord|aligned|out|dedup|markdup|rmdup|filtered|accepted_hits"
    r"|star|hisat2|readspergene|htseq|featurecounts|counts?|genes|quant|abundance))*"
    r"\.(bam|sam|cram|cel|txt|tsv|tab|sf|counts?|results|fastq|fq)(\.gz)?$",
    re.IGNORECASE,
)


def match_samples(names: Sequence[str], others: Iterable[str]) -> dict[str, str]:
    """Pair a matrix's names with those of a table, where each fits exactly one of the other side.

    Equal names pair first; then the rest are tried under ever looser rules.
    """
    free = dict.fromkeys(other for other in others if other)
    pairs = {name: name for name in names if name in free}
    for forms_of_name, form_of_other in _RULES:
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


def natural_key(name: str) -> tuple[list[str | tuple[int, str]], str]:
    """Sort "S2" before "S10", whatever the locale."""
    parts = re.split(r"([0-9]+)", name.casefold())
    numbered = [
        (len(part.lstrip("0")), part.lstrip("0")) if i % 2 else part for i, part in enumerate(parts)
    ]
    return numbered, name


def without_folders(names: Sequence[str]) -> list[str]:
    """Cut the folders off names that are paths, as far as the names stay distinct."""
    paths = {
        name: re.split(r"[/\\]+", name)
        for name in names
        if re.match(r"[/\\~]|[A-Za-z]:[/\\]", name) or _FILE_ENDING.search(name)
    }
    for depth in range(1, 1 + max(map(len, paths.values()), default=0)):
        short = [
            "/".join(paths[name][-depth:]).lstrip("/") if name in paths else name for name in names
        ]
        if all(short) and len(set(short)) == len(short):
            return short
    return list(names)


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


def _without_zeros(name: str) -> str:
    return re.sub(r"^[xX]?0*(\d+)(\.0)?$", r"\1", name)


def _accessions(name: str) -> list[str]:
    """Return the GEO accession, or the TCGA aliquot, sample and patient, that starts a name."""
    form = _as_in_r(name)
    if form.startswith("tcga."):
        return [form[:16], form[:15], form[:12]]
    return re.findall(r"^gsm\d+(?=\.)", form)


_RULES: list[tuple[Callable[[str], list[str]], Callable[[str], str]]] = [
    (lambda name: [fold(name)], fold),
    (lambda name: [_as_in_r(name)], _as_in_r),
    (_file_stems, _as_in_r),
    (lambda name: [_as_in_r(name)], lambda other: (_file_stems(other) or [""])[-1]),
    (lambda name: [_without_zeros(name)], _without_zeros),
    (_accessions, _as_in_r),
]
