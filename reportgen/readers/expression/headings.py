"""What the words of a column's heading suggest. Where they could mislead, the values decide."""

import math
import re
from collections import Counter
from collections.abc import Sequence
from functools import lru_cache
from typing import Literal

from reportgen.readers.text.table import name_key

Measure = Literal["counts", "intensity", "linear", "ct"]

# Whole headings, as `name_key` gives them.
NAMES_GENE = re.compile(
    r"(ncbi)?entrez(gene)?(id)?|locuslink|geneid|(gene|hugo|hgnc)?symbol|genename|hgncid"
)
DESCRIBES_GENE = re.compile(
    r"(gene|transcript|feature|exon|effective)?(length|start|end|stop|width|strand|(bio)?type)"
    r"|chr|chrom|chromosome(name)?|seqnames|(start|end)position|description|gccontent"
    r"|gweight|gorder|total|aveexpr"
)
_HEADS_IDENTIFIERS = re.compile(
    r"|x|id|idref|yorf|orf|uid|index|unnamed0|time|sample.*|hybridizationref|tx"
    r"|.*(gene|probe|symbol|name|feature|entrez|ensembl|transcript|protein|locus|identifier).*"
)

# The words of headings, by their sense. The first sense that fits a word is its own.
_SENSES = {
    "counts": r"(raw|read|norm)?counts?|(num)?reads|(un)?stranded",
    "tpm": r"tpms?",
    "cpm": r"cpms?|rpm",
    "fpkm": r"[fr]pkms?",
    "lfq": r"(max)?lfq",
    "ibaq": r"r?ibaq",
    "intensity": r"intensit(y|ies)|abundances?|quantity",
    "signal": r"signal",
    "log": r"log|log(cpm|tpm|fpkm)|vst|vsd|rlog|voom",
    "ratio": r"ratios?",
    "mean": r"(base)?means?|avg|average|median",
    "p": r"(adj)?pval(ue)?s?|padj|fdr|qval(ue)?s?",
    "change": r"logfc|lfc|(log)?foldchange",
    "aside": r"stdev|stddev|stderr|conf(lo|hi)|nbeads|narrays|peptides|psms?|spectral|spectra"
    r"|coverage|variability|detection",
    # These are also the names of samples: Sprague-Dawley, frontal cortex, total RNA, T cells.
    "spread": r"ave|iqr|mad|sd|std|se|sem|var|variance|cv|min|max|sum|total",
    "other": r"ids?|len|length|size|start|end|stop|pos|position|chr|chrom|chromosome|strand|gc|kda"
    r"|mw|weight|score|rank|stat|statistic|ci|coef|fc|diff|[bfpqtz]|lr",
    "normalised": r"norm|normali[sz]ed|corrected",
    "qualifier": r"raw|scaled|unique|razor|expected|est|uq|first|second|ms|reporter|sequence",
}
_SENSE = re.compile("|".join(f"(?P<{sense}>{words})" for sense, words in _SENSES.items()))
_SPLIT_TERM = r"(?<![a-z])(p[\W_]+adj|[pq][\W_]+val|fold[\W_]+change|log[\W_]+fc|conf_(lo|hi))"
# "dCt" is a difference of cycles; "DCT" is a part of the kidney, and "CT12" a circadian time.
_CYCLES = re.compile(r"(?i)(?<![a-z])((?-i:d){0,2}|(delta){1,2})c[tq](?![a-z]|[\W_]?\d)")
_MEASURES = frozenset({"counts", "tpm", "cpm", "fpkm", "lfq", "ibaq", "intensity", "signal"})
STATISTICS = frozenset({"p", "change", "aside"})
PLAIN = _MEASURES | STATISTICS | {"log", "ratio", "mean"}  # senses that no sample is named after
DOUBTFUL = frozenset({"spread", "other"})


@lru_cache(maxsize=2**16)
def _words(heading: str) -> tuple[tuple[str, str], ...]:
    """Return each word with its sense; "" for a word or number that may name a sample."""
    text = re.sub(r"(?<=[a-z]{2})(?=[A-Z])", " ", heading).casefold()
    text = re.sub(r"(?<![a-z])log[\W_]?(2|10)", "log ", text)
    text = re.sub(_SPLIT_TERM, lambda found: name_key(found[0]), text)
    found = ((word, _SENSE.fullmatch(word)) for word in re.findall(r"[^\W\d_]+|\d+", text))
    return tuple((word, str(match.lastgroup) if match else "") for word, match in found)


@lru_cache(maxsize=2**16)
def senses(heading: str) -> frozenset[str]:
    """Return the senses of a heading's words: "counts" and "normalised" for "S1_norm_count"."""
    found = {sense for _, sense in _words(heading) if sense}
    if any(word.startswith("normcount") for word, _ in _words(heading)):
        found.add("normalised")
    return frozenset(found)


def known_words(heading: str) -> frozenset[str]:
    return frozenset(word for word, sense in _words(heading) if sense)


def names_a_measure_only(heading: str) -> bool:
    """Tell "FPKM" or "Total intensity", which say what is measured but not in which sample."""
    return bool(senses(heading) & PLAIN) and not name_in(heading)


def name_in(heading: str) -> tuple[str, ...]:
    """Return the words of a heading that may name a sample."""
    return tuple(word for word, sense in _words(heading) if sense in ("", "other"))


def is_measure(heading: str) -> bool:
    return bool(senses(heading) & _MEASURES)


def is_beside_expression(heading: str) -> bool:
    """Tell the p-values, errors and tallies that programs write beside their measurements."""
    found = senses(heading)
    is_tally = "counts" in found and bool(
        found & {"intensity", "ratio"} or "ms" in known_words(heading)
    )
    is_spread = "spread" in found and not found & {"lfq", "counts"}
    return is_tally or is_spread or bool(found & STATISTICS)


def preference(heading: str) -> int | None:
    """Rank measures, from 0 for the one that the analysis makes most of; None for no measure."""
    found = senses(heading)
    if "log" in found or not found & _MEASURES:
        return None
    if "counts" in found:
        return 3 if found & {"normalised", "cpm"} else 0
    if "intensity" in found and "normalised" in found:
        return 1
    order = ("lfq", "tpm", "cpm", "fpkm", "ibaq", "intensity", "signal")
    return next(
        rank for rank, sense in zip((1, 2, 3, 4, 6, 5, 5), order, strict=True) if sense in found
    )


def measure_of(headings: Sequence[str]) -> Measure | None:
    """Return what all these headings say of their values, if they agree."""
    shared = frozenset.intersection(*map(senses, headings))
    if shared & {"log", "ratio"}:
        return None
    if shared & {"tpm", "cpm", "fpkm"} or {"counts", "normalised"} <= shared:
        return "linear"
    if "counts" in shared:
        return "counts"
    if shared & {"lfq", "ibaq"} or all("intensity" in known_words(name) for name in headings):
        return "intensity"
    return "ct" if all(map(_CYCLES.search, headings)) else None


def log_base_of(headings: Sequence[str]) -> float | None:
    """Return the base, if all these headings name one that is not 2. "LN" is a lymph node."""
    bases = {10.0: r"(?i)(?<![a-z])log[\W_]?10(?!\d)", math.e: r"(?<![A-Za-z])(ln|log1p)(?![a-z])"}
    named = (base for base, form in bases.items() if all(re.search(form, h) for h in headings))
    return next(named, None)


def heads_identifiers(heading: str) -> bool:
    return bool(_HEADS_IDENTIFIERS.fullmatch(name_key(heading)))


def are_numbered(headings: Sequence[str]) -> list[bool]:
    """Tell the headings of a series: replicates that differ only in their numbers, or barcodes."""
    forms = [re.sub(r"\d+", "0", heading) for heading in headings]
    shapes = [re.sub(r"[^\W_]", "0", heading) for heading in headings]
    n_of_form, n_of_shape = Counter(forms), Counter(shapes)
    return [
        "0" in form and (n_of_form[form] > 1 or n_of_shape[shape] > 4)
        for form, shape in zip(forms, shapes, strict=True)
    ]
