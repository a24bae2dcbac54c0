"""What the coherence section says in words."""

from reportgen.analyses.brevity import two_or_three
from reportgen.analyses.coherence.analysis import STRONG, Coherence, Shortfall
from reportgen.analyses.coherence.level_matching import LARGEST_DRAWN
from reportgen.spec.coherence import MOST_RANDOM_SETS
from reportgen.stats.corrections import CORRECTION_NAMES
from reportgen.wording import count, listing, number, quoted

FEW_SAMPLES = 12  # below this, correlations mostly retell the largest differences
_WORDS_FOR_NAMES = 18


def origin(coherence: Coherence) -> str:
    """Return the samples that the correlations come from."""
    samples = count(coherence.profiles.shape[1], "sample")
    return (
        f"the {samples} of the reference matrix"
        if coherence.from_reference
        else f"this study's {samples}"
    )


def random_genes(coherence: Coherence) -> str:
    return "random genes" + " of like expression level" * (coherence.n_levels > 1)


def findings(coherence: Coherence, leading: list[int], *, designed: bool) -> list[str]:
    """Return the findings, with `leading` the distinct significant terms, strongest first.

    The samples of a `designed` experiment differ above all by what was done to them.
    """
    table = coherence.table
    passed = table[table["significant"]]
    if passed.empty:
        if coherence.shortfall and coherence.shortfall.decisive:
            return [_undecided(coherence, coherence.shortfall)]
        return [f"Of {_sets(coherence)}, none has genes that clearly rise and fall together."]

    best = table.loc[leading[:3], ["term_name", "median_correlation"]].itertuples(index=False)
    names = [f"{quoted(name)} (r\u00a0=\u00a0{number(r)})" for name, r in best]
    n_strong, n_samples = int(passed["strong"].sum()), coherence.profiles.shape[1]
    text = (
        f"In {len(passed):,} of {_sets(coherence)}, the genes rise and fall together "
        f"({_cut_off(coherence)})"
    )
    closest = f"The correlation is highest in {names[0]}."
    if names[1:]:
        named = two_or_three(names, _WORDS_FOR_NAMES)
        closest = f"Counting overlapping sets once, the correlation is highest in {named}."
    text += ", mostly only weakly" * (len(passed) > 1 and 2 * n_strong < len(passed))
    typical = passed[["median_correlation", "random_median_correlation"]].median()
    if n_samples < FEW_SAMPLES or designed:  # the summary then names no pathway, and so no r
        text += f", typically at r\u00a0=\u00a0{number(typical.iloc[0])}"
    if n_samples < FEW_SAMPLES:
        why = f"With only {n_samples} samples, this may just reflect how those samples differ."
        return [f"{text}. {why}", closest]
    if designed:
        return [f"{text}. Much of this may only repeat the differences between groups.", closest]
    return [
        f"{text}. {closest}",
        f"Across {origin(coherence)}, the genes of a pathway that passes typically correlate at "
        f"r\u00a0=\u00a0{number(typical.iloc[0])}, against {number(typical.iloc[1])} for "
        f"{random_genes(coherence)}. In {count(n_strong, 'pathway') if n_strong else 'none'} the "
        f"correlation is strong: at least {STRONG} above chance.",
    ]


def _sets(coherence: Coherence) -> str:
    return count(len(coherence.table), "pathway or gene set", "pathways and gene sets")


def _cut_off(coherence: Coherence) -> str:
    options = coherence.options
    if options.correction in ("bonferroni", "hommel"):
        return f"adjusted p\u00a0≤\u00a0{options.fdr:g}"
    return f"{100 * options.fdr:g}% false discovery rate"


def cautions(coherence: Coherence) -> list[str]:
    shortfall, options = coherence.shortfall, coherence.options
    if not (shortfall and shortfall.decisive):
        return []
    return [
        f"{options.random_sets:,} random sets are too few for even the most coherent term to pass "
        f"the {CORRECTION_NAMES[options.correction]} correction for "
        f"{count(len(coherence.table), 'term')}."
    ]


def advice(coherence: Coherence) -> list[str]:
    shortfall, options = coherence.shortfall, coherence.options
    if not (shortfall and shortfall.decisive):
        return []
    start = "To let a coherent term pass the correction"
    if shortfall.needed <= MOST_RANDOM_SETS:
        return [f"{start}, set `random_sets = {shortfall.needed}` under `[coherence]`."]
    milder = "" if options.correction in ("BH", "storey") else 'use `correction = "BH"`, or '
    return [
        f"{start} takes {shortfall.needed:,} random sets, and `random_sets` stops at "
        f"{MOST_RANDOM_SETS:,}: under `[coherence]`, {milder}score fewer terms by `min_size` and "
        "`max_size`."
    ]


def methods(coherence: Coherence) -> str:
    options, table = coherence.options, coherence.table
    correction = CORRECTION_NAMES[options.correction]
    if options.correction == "BH":
        correction = "Benjamini and Hochberg 1995"
    differences = [f"each term's mix of {coherence.n_levels} bins of mean expression"] * (
        coherence.n_levels > 1
    ) + [f"sizes above {LARGEST_DRAWN} genes, the largest drawn"] * bool(
        options.method == "default" and table["size"].max() > LARGEST_DRAWN
    )
    moved = (
        f" To allow for {listing(differences)}, the distribution of the random medians was "
        "shifted and scaled by calculated moments, so the p-values are approximate."
    ) * bool(differences)
    return (
        f"The coherence of each term of {options.min_size:,} to {options.max_size:,} genes was "
        "measured as the median Pearson correlation between its genes across "
        f"{origin(coherence)}. Its index is the percentile of that median among "
        f"{options.random_sets:,} random sets of its size, drawn from "
        f"{count(coherence.background_size, 'background gene')} (Montaner et al. 2009).{moved} "
        f"The p-values were adjusted over all terms together ({correction})."
    )


def _undecided(coherence: Coherence, shortfall: Shortfall) -> str:
    table, drawn, n = coherence.table, coherence.options.random_sets, len(shortfall.rows)
    sets, names = _sets(coherence), listing(table["term_name"].iloc[shortfall.rows], most=2)
    best = f" The strongest candidates, which beat them all: {names}." if n else ""
    return (
        f"Among {sets}, it is undecided which have genes that move together: {drawn:,} random "
        f"sets are too few to pass the correction.{best}"
    )
