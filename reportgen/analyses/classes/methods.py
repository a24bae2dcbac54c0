"""The methods of the classes section, from the settings that were used."""

from collections.abc import Sequence

from reportgen.analyses.classes.analysis import Classes
from reportgen.analyses.classes.evidence import MOST_RESIDUALS
from reportgen.spec.base import Background, Correction

_BACKGROUNDS: dict[Background, str] = {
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
    """Describe what ran for these comparisons, and nothing else."""
    tested = [found for found in classes if len(found.ranked)]
    if not tested:
        return ""
    paragraphs = _of_terms(tested), [*_of_lists(tested), *_of_classes(tested)]
    return "\n".join(" ".join(sentences) for sentences in paragraphs if sentences)


def _of_terms(classes: Sequence[Classes]) -> list[str]:
    options = classes[0].options
    sentences = [
        f"Pathways and other gene sets (terms) of {options.min_term_size:,} to "
        f"{options.max_term_size:,} genes were tested."
    ]
    designs = [found.comparison.design for found in classes if found.evidence.basis == "samples"]
    scored = [found for found in classes if found.evidence.basis != "lists"]
    level = " of like expression level" * all(found.evidence.levels.size > 0 for found in scored)
    if designs:
        sentences.append(
            "Each gene's values were rotated into tested and residual effects (Langsrud 2005) and "
            "divided by a standard deviation that ignores the labels. A term's summed effect was "
            "tested against the variance of two causes together: the choice of genes, from a "
            f"saddlepoint approximation for random genes{level} (Daniels 1954), and the noise "
            "between samples, from the term's own sums on the residual effects, moderated across "
            "terms. This was done with two standard deviations, one favouring a few large changes "
            "and one many small ones, and the harmonic mean of the two p-values was taken (Wilson "
            "2019)."
        )
    if any(design and design.model.residual_df > MOST_RESIDUALS for design in designs):
        sentences.append(f"At most {MOST_RESIDUALS} residual effects were used.")
    if any(len(found.evidence.contrasts) > 1 for found in classes):
        sentences.append(
            "Where there were several contrasts, a term was tested on its strongest, and its "
            "p-value multiplied by their number."
        )
    if len(scored) > len(designs):
        sentences.append(
            "For results made elsewhere, a term's summed gene statistics were compared with those "
            f"of random genes{level}, by a saddlepoint approximation (Daniels 1954); this takes "
            "genes to be independent, so terms that passed were only called suggestive."
        )
    if scored:
        called = f", and terms were called changed at an adjusted p ≤ {options.alpha:g}"
        sentences.append(
            f"P-values were adjusted over all sources {_CORRECTIONS[options.correction]}"
            f"{called * bool(designs)}. Leading genes are those up to the peak of the running sum "
            "(Subramanian et al. 2005)."
        )
    if any(len(found.drivers.table) for found in classes):
        sentences.append(
            "Possible drivers were tested likewise, under a correction of their own, and named in "
            "the text only if they also passed Bonferroni's."
        )
    return sentences


def _of_lists(classes: Sequence[Classes]) -> list[str]:
    options, lists = classes[0].options, [test for found in classes for test in found.lists]
    if not lists:
        return []
    ease = " with one hit removed (EASE; Hosack et al. 2003)" * options.ease
    sentences = [
        f"Each gene list was tested by the one-sided hypergeometric test{ease}, against the "
        f"analysed {_BACKGROUNDS[options.background]}, and p-values were adjusted within each "
        f"source {_CORRECTIONS[options.correction]}."
    ]
    if any(test.matched for test in lists):
        sentences.append(
            "Where the chance of being listed depended on a gene's expression level or variance, "
            "the overlap expected of a term was raised to that of genes like its own."
        )
    if options.select_by == "adjusted":
        sentences.append(
            "A list counted only if some term passed that correction over all sources."
        )
    sentences.append(
        f"Terms with only this evidence, at {options.select_by} p ≤ {options.alpha:g}, were called "
        "suggestive."
    )
    return sentences


def _of_classes(classes: Sequence[Classes]) -> list[str]:
    options, sentences = classes[0].options, []
    if any(groups.n_correlated for found in classes for groups in found.groups.values()):
        seeds = "identifier" if options.seed_order == "identifier" else "significance"
        permuted = " and an adjusted permutation p ≤ 0.05" * options.group_permutation_test
        sentences.append(
            f"Listed genes were grouped around seeds, taken in order of {seeds}, at a Spearman "
            f"correlation of at least {options.group_correlation:g}{permuted} (Henegar et al. "
            "2006)."
        )
    joined = [found for found in classes if len(found.members) > 1]
    if joined and options.method == "published":
        sentences.append(
            "Enriched terms were joined into classes by FunCluster's published test on the "
            "co-expressed genes that they share."
        )
    elif joined:
        together = (
            ", or if the genes that the two did not share correlated at "
            f"{options.min_correlation:g} or more once the comparison's effect was removed"
        ) * any(found.link_df >= 1 for found in joined)
        sentences.append(
            "Terms with any evidence were gathered across sources. A term joined the theme of a "
            f"stronger one that held {options.min_shared:.0%} of its leading genes. A theme joined "
            f"the class of a stronger one if their best terms shared {options.min_shared / 2:.0%} "
            f"of the smaller set of leading genes{together}, at a Bonferroni-adjusted p ≤ "
            f"{options.alpha:g} over all pairs of themes. As the many terms of one signal ease the "
            "correction for all others, the text names a class only if it still passed with each "
            "other class counted as a single finding, or if its lead changed twofold and passed "
            "Bonferroni's correction against random genes. The best class was always named."
        )
    return sentences
