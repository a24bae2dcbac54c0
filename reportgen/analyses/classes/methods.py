"""The methods of the classes section, from the settings that were used."""

from collections.abc import Sequence

from reportgen.analyses.classes.analysis import Classes
from reportgen.spec.base import Background, Correction
from reportgen.spec.classes import ClassOptions

BACKGROUNDS: dict[Background, str] = {
    "annotated": "genes with any annotation",
    "all": "genes",
    "source": "genes annotated in the source under test",
}
_CORRECTIONS: dict[Correction, str] = {
    "BH": "for the false discovery rate (Benjamini and Hochberg 1995)",
    "BY": "for the false discovery rate (Benjamini and Yekutieli 2001)",
    "storey": "to q-values (Storey et al. 2004)",
    "hommel": "for the family-wise error rate (Hommel 1988)",
    "bonferroni": "by Bonferroni's method",
}


def class_methods(classes: Sequence[Classes]) -> str:
    modelled = any(found.comparison.design for found in classes)
    return " ".join(_term_methods(classes[0].options, modelled))


def _term_methods(options: ClassOptions, modelled: bool) -> list[str]:
    sentences = [
        f"Terms of {options.min_term_size:,} to {options.max_term_size:,} genes were tested in "
        "each list by the one-sided hypergeometric test"
        f"{' with one hit removed (EASE)' if options.ease else ''}, against the analysed "
        f"{BACKGROUNDS[options.background]}, and p-values were adjusted within each source "
        f"{_CORRECTIONS[options.correction]}."
    ]
    if options.select_by == "adjusted":
        sentences.append(
            "A list counted only if some term passed that correction over all sources."
        )
    if modelled:
        sentences.append(
            "Terms were also tested on the statistics of all genes by a competitive test that "
            "estimates the correlation between a term's genes (Wu and Smyth 2012), with one "
            "correction over all sources."
        )
    seeds = "identifier" if options.seed_order == "identifier" else "significance"
    permuted = " and an adjusted permutation p ≤ 0.05" if options.group_permutation_test else ""
    sentences.append(
        f"Listed genes were grouped around seeds, taken in order of {seeds}, at a Spearman "
        f"correlation of at least {options.group_correlation:g}{permuted} (Henegar et al. 2006)."
    )
    chosen = f"Terms with {options.select_by} p ≤ {options.alpha:g} were joined into classes"
    if options.method == "published":
        sentences.append(
            f"{chosen} by FunCluster's published test on the co-expressed genes that they share."
        )
    else:
        sentences.append(
            f"{chosen} within each source. A term joined a more significant lead term if the two "
            f"overlapped beyond chance and shared {options.min_shared:.0%} of the smaller one's "
            "listed genes; or if, with the comparison's effect and the mean profile of the rest "
            "of the list removed, the mean profiles of the listed genes that they did not share "
            f"correlated at {options.min_correlation:g} or more. Both "
            f"tests were held to a false discovery rate of {options.alpha:g} over pairs of terms."
        )
    sentences.append(
        "A class was called main if its lead term stayed enriched without the genes of the lead "
        "terms of better main classes."
    )
    return sentences
