"""The manuscript's sentences on the comparisons."""

import math
from collections.abc import Sequence

from reportgen.analyses.comparisons.analysis import Comparison
from reportgen.analyses.comparisons.shuffle_check import SHUFFLES
from reportgen.analyses.comparisons.wording import describe_cuts, describe_design
from reportgen.wording import p_clause, quoted


def comparison_methods(comparisons: Sequence[Comparison]) -> str:
    modelled = any(comparison.design for comparison in comparisons)
    sentences = []
    if modelled:
        sentences.append(
            "A linear model was fitted to each gene, with empirical-Bayes variances (Smyth 2004) "
            "that follow a trend on mean expression (Law et al. 2014). P-values were adjusted "
            "over genes for the false discovery rate (Benjamini and Hochberg 1995)."
        )
    for comparison in comparisons:
        if design := comparison.design:
            sentences.append(
                f"{quoted(comparison.name)} compared {describe_design(design)}; genes were listed "
                f"by {describe_cuts(design)}{_shuffles(comparison)}."
            )
        else:
            sentences.append(
                f"{quoted(comparison.name)} took its gene lists as given, from a background "
                f"of {len(comparison.genes):,} genes."
            )
    return " ".join(sentences)


def _shuffles(comparison: Comparison) -> str:
    assert comparison.differential
    if math.isnan(p := comparison.differential.shuffled_p):
        return ""
    return (
        ", provided that, the design being unbalanced, the best genes outdid those of "
        f"{SHUFFLES} shuffles of the labels ({p_clause(p)})"
    )
