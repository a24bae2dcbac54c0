"""How the modules were found, for a manuscript."""

from reportgen.analyses.expression_level import LEVEL_BINS
from reportgen.analyses.modules.analysis import Modules, TermSearch
from reportgen.analyses.modules.choice import STABLE, UNSTABLE, VERY_STABLE
from reportgen.analyses.modules.drivers import LEAST_FOLD
from reportgen.analyses.modules.growth import TIGHT_HEIGHT, TIGHT_SIZE
from reportgen.analyses.modules.stability import RESAMPLES
from reportgen.analyses.modules.traits import BROAD_SHARE, BROAD_SIZE
from reportgen.study import Prepared
from reportgen.wording import count, listing, number, p_text, percent

DISTANCES = {"direct": "1 − r", "inverse": "1 + r", "absolute": "1 − |r|"}
PER_BRANCH = {
    "scs": "corrected within each branch by g:SCS",
    "bonferroni": "corrected within each branch by Bonferroni's method",
    "BH": "corrected within each branch by Benjamini and Hochberg's method",
    "none": "not corrected",
}
_SCORES = {
    "best": "the −log10 p of their best term",
    "weighted": "the sum of −log10 p over their significant terms, divided by their size",
    "f1": "the best F1 score of their significant terms",
}


def methods(modules: Modules, prepared: Prepared) -> str:
    options, n_genes = modules.options, len(modules.tree_rows)
    missing = ""
    if prepared.filled is not prepared.values:
        missing = ", with missing values filled by the gene's mean"
        if options.correlation == "spearman":
            missing = ", each gene ranked on the samples it has"
    genes = f"All {count(n_genes, 'gene')}"
    if n_genes < len(prepared.genes):
        genes = f"The {count(n_genes, 'gene')} with enough values"
    sentences = [
        f"{genes} were clustered by exact average linkage on {DISTANCES[options.measure]}, r being "
        f"{options.correlation.title()}'s correlation{missing}.",
        "" if options.published else _growth(modules),
        _search(modules, modules.search) if modules.search else "",
        _description(modules) if len(modules.table) else "",
    ]
    return " ".join(filter(None, sentences))


def _growth(modules: Modules) -> str:
    return (
        "Branches tighter than chance seeded the modules: seeds with correlated centres were "
        "merged, and each gene joined the centre that it followed best, if its correlation was at "
        "least two thirds that of the centre's best five genes, and "
        f"r\u00a0≥\u00a0{number(modules.least_correlation)}. A module was kept if an upper bound "
        "on the chance that any group of independent genes is as tight was at most "
        f"{modules.options.significance:g}. Unless its seed had {TIGHT_SIZE} genes within a "
        f"distance of {TIGHT_HEIGHT}, it also needed a stability of {percent(STABLE)} "
        f"({percent(VERY_STABLE)} with fewer than {TIGHT_SIZE} genes)."
    )


def _search(modules: Modules, search: TermSearch) -> str:
    options, sizes = modules.options, search.background_sizes
    by_source = (f"{n:,} for {name}" for name, n in zip(search.sources, sizes, strict=False))
    background = {
        "annotated": f"the {sizes[0]:,} analysed genes in the annotation",
        "all": f"all {sizes[0]:,} analysed genes",
        "source": f"the analysed genes annotated in its source ({listing(by_source)})",
    }[options.background]
    if options.correction == "tree":
        correction = (
            f"P-values were adjusted for the whole search by the smallest p-value in each of "
            f"{options.shuffles:,} shuffles of the gene names on the fixed tree (Westfall and "
            f"Young 1993), with significance at {options.significance:g} (unadjusted p below "
            f"{p_text(search.threshold)})."
        )
    else:
        correction = (
            f"P-values were {PER_BRANCH[options.correction]}, with significance at "
            f"{options.significance:g}; this does not correct for searching the tree."
        )
    if options.max_p_value < 1:
        correction += f" Terms also needed an unadjusted p of at most {options.max_p_value:g}."
    accepted = "unless they overlapped a better one."
    if not options.published:
        accepted = (
            f"if they repeated no other and were as stable, or reached "
            f"{percent(UNSTABLE)} with a term far beyond the threshold. The terms of every module "
            "were held to that threshold."
        )
    return (
        f"Following VisHiC (Krushevskaya et al. 2009), branches of {options.min_size:,} to "
        f"{search.largest_branch:,} genes ({search.n_branches:,} in all) were tested for terms of "
        f"{options.min_term_size:,} to {options.max_term_size:,} genes ({search.n_terms:,} in "
        f"all) by the one-sided hypergeometric test, against {background}. {correction} Branches "
        f"with a significant term were ranked by {_SCORES[options.score]}, and accepted as modules "
        f"{accepted}"
    )


def _description(modules: Modules) -> str:
    levels = f"within {LEVEL_BINS} bins of mean expression"
    sentences = [
        "A module's eigengene is the first principal component of its standardised genes. Its "
        "stability is the mean share of its k genes that stayed among the k closest to its centre "
        f"in {RESAMPLES} bootstrap resamples of the samples."
    ]
    if modules.table["broad_trend"].any():
        sentences.append(
            f"Modules of over {modules.options.max_size:,} genes, or of over {BROAD_SIZE} of which "
            f"no strongly enriched term held {percent(BROAD_SHARE)}, are called broad trends."
        )
    if modules.has_levels and len(modules.terms):
        sentences.append(f"Each module's best term was tested again {levels}.")
    if tested := modules.tested_drivers:
        sentences.append(
            f"Modules were also tested for {count(sum(tested.values()), 'set')} from the sources "
            f"{listing(tested)}{f', {levels}' * modules.has_levels}; a set needed at least "
            f"{LEAST_FOLD} times the expected overlap. "
            "P-values were adjusted within each module and source by "
            "Bonferroni's method, and then over those families (Benjamini and Hochberg 1995)."
        )
    return " ".join(sentences)
