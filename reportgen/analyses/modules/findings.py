"""What the modules section says in words."""

from reportgen.analyses.brevity import two_or_three
from reportgen.analyses.clinic.analysis import TOO_FEW, Associations
from reportgen.analyses.clinic.findings import describe
from reportgen.analyses.modules.analysis import EXPRESSION_BINS, Modules
from reportgen.stats.corrections import ALPHA
from reportgen.study import Prepared
from reportgen.wording import count, listing, p_text

_FEW_SAMPLES = 8  # below this, unrelated genes often correlate at 0.8
_WORDS_FOR_NAMES = 22

_DISTANCES = {"direct": "1 − r", "inverse": "1 + r", "absolute": "1 − |r|"}
_BEHAVIOURS = {
    "direct": "move together",
    "inverse": "move against each other",
    "absolute": "move together or against each other",
}
_SCORES = {
    "best": "the −log10 p of their best term",
    "weighted": "the sum of −log10 p over their significant terms, divided by their size",
    "f1": "the best F1 score of their significant terms",
}
_PER_BRANCH = {
    "scs": "corrected within each branch by g:SCS",
    "bonferroni": "corrected within each branch by Bonferroni's method",
    "BH": "corrected within each branch by Benjamini and Hochberg's method",
    "none": "not corrected",
}


def distance(modules: Modules) -> str:
    return _DISTANCES[modules.options.measure]


def _criterion(modules: Modules) -> str:
    options = modules.options
    if options.correction == "tree":
        return f"p\u00a0≤\u00a0{options.significance:g} after correcting for the whole search"
    return f"p\u00a0≤\u00a0{options.significance:g}, not corrected for searching the tree"


def findings(modules: Modules, grid: Associations) -> list[str]:
    table, genes = modules.table, count(len(modules.tree.order), "gene")
    behave = _BEHAVIOURS[modules.options.measure]
    if table.empty:
        return [
            f"No module was found: among {genes}, no group that "
            f"{behave.replace('move', 'moves')} is significantly enriched for a term "
            f"({_criterion(modules)})."
        ]
    names = [f"{row.label} ({row.module})" for row in table.head(3).itertuples()]
    many = len(table) > 1
    return [
        f"Among {genes}, {count(len(table), 'module')} ({'groups' if many else 'a group'} of genes "
        f"that {behave}) {'are' if many else 'is'} enriched for a known function or gene set "
        f"({_criterion(modules)}).",
        f"{'The strongest are' if many else 'It is'} {two_or_three(names, _WORDS_FOR_NAMES)}.",
        *_clinical_finding(modules, grid),
    ]


def _clinical_finding(modules: Modules, grid: Associations) -> list[str]:
    best = grid.significant()
    if len(best):
        n = grid.table.loc[grid.table["adjusted_p_value"] <= ALPHA, "against"].nunique()
        top = best.iloc[0]
        clearest = f"{top['against']} ({modules.labels[top['against']]}) follows {describe(top)}"
        if n == 1 and len(best) == 1:
            return [f"Module {clearest}."]
        return [
            f"{count(n, 'module')} {'follows' if n == 1 else 'follow'} at least one clinical "
            f"variable ({listing(best['variable'], 5)}). Most clearly, {clearest}."
        ]
    notes = grid.table["note"]
    if (notes == "").any():
        tested = grid.table.loc[notes == "", "variable"].unique()
        return [f"No module is significantly associated with {listing(tested, 5, 'or')}."]
    if (notes == TOO_FEW).any():
        return ["There are too few samples to test the modules against the clinical variables."]
    return []


def cautions(modules: Modules) -> list[str]:
    if modules.options.correction == "tree" or modules.table.empty:
        return []
    return [
        f"The modules' p-values are {_PER_BRANCH[modules.options.correction]}, as the spec asks. "
        f"That does not correct for searching {count(modules.n_branches, 'branch', 'branches')}, "
        "so weak modules may be due to chance."
    ]


def threshold(modules: Modules) -> str:
    """Return a sentence on what a term must reach."""
    if modules.options.correction != "tree":
        return f"A term counts at {_criterion(modules)}."
    return (
        f"To count, it must be below {p_text(min(modules.threshold, modules.options.max_p_value))}."
    )


def how_to_read(modules: Modules) -> str:
    options, n_samples = modules.options, len(modules.eigengenes)
    sentences = [
        "Genes are joined into a tree by how they vary over the samples, and a module is a branch "
        "that holds more genes of some term than chance would give. Its name describes some of its "
        "genes, often a minority, and does not show that the process is active. Genes outside the "
        "modules may still move together, with no term to show for it."
    ]
    if options.correction == "tree":
        sentences.append(
            f"The search was repeated {options.shuffles:,} times with the gene names shuffled, so "
            f"the smallest possible adjusted p is {p_text(1 / (options.shuffles + 1))}."
        )
    if n_samples < _FEW_SAMPLES:
        sentences.append(
            f"With only {n_samples} samples, unrelated genes often correlate strongly by chance, "
            "so do not rely on any one gene's place in a module."
        )
    return " ".join(sentences)


def methods(modules: Modules, prepared: Prepared) -> str:
    options = modules.options
    sizes = modules.background_sizes
    by_source = (f"{n:,} for {name}" for name, n in zip(modules.sources, sizes, strict=False))
    background = {
        "annotated": f"the {sizes[0]:,} analysed genes in the annotation",
        "all": f"all {sizes[0]:,} analysed genes",
        "source": f"the analysed genes annotated in its source ({listing(by_source)})",
    }[options.background]
    gaps = ""
    if prepared.filled is not prepared.values:
        ranked = options.correlation == "spearman"
        gaps = ", each gene ranked on the samples it has" if ranked else ", with gaps filled"
    if options.correction == "tree":
        correction = (
            f"P-values were adjusted for the whole search by the smallest p-value in each of "
            f"{options.shuffles:,} shuffles of the gene names on the fixed tree (Westfall and "
            f"Young 1993), with significance at {options.significance:g} (unadjusted p below "
            f"{p_text(modules.threshold)})."
        )
    else:
        correction = (
            f"P-values were {_PER_BRANCH[options.correction]}, with significance at "
            f"{options.significance:g}; this does not correct for searching the tree."
        )
    if options.max_p_value < 1:
        correction += f" Terms also needed an unadjusted p of at most {options.max_p_value:g}."
    return (
        f"All {count(len(prepared.genes), 'gene')} were clustered by exact average linkage on "
        f"{distance(modules)}, r being {options.correlation.title()}'s correlation{gaps}. "
        f"Following VisHiC (Krushevskaya et al. 2009), branches of {options.min_size:,} to "
        f"{options.max_size:,} genes ({modules.n_branches:,} in all) were tested for terms of "
        f"{options.min_term_size:,} to {options.max_term_size:,} genes ({modules.n_terms:,} in "
        f"all) by the one-sided hypergeometric test, against {background}. {correction} Branches "
        f"with a significant term were ranked by {_SCORES[options.score]}, and accepted as modules "
        "unless they overlapped a better one. Each module's best term was tested again within "
        f"{EXPRESSION_BINS} bins of mean expression. A module's eigengene is the first principal "
        "component of its standardised genes."
    )
