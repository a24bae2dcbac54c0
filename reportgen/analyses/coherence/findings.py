"""The findings and cautions on the coherence index."""

from reportgen.analyses.brevity import two_or_three
from reportgen.analyses.coherence.analysis import Coherence, Shortfall
from reportgen.spec.coherence import MOST_RANDOM_SETS
from reportgen.stats.corrections import CORRECTION_NAMES
from reportgen.wording import count, listing, number, percent

_WORDS_FOR_NAMES = 17


def origin(coherence: Coherence) -> str:
    """Return the samples that the correlations come from."""
    samples = count(coherence.profiles.shape[1], "sample")
    return (
        f"the {samples} of the reference matrix"
        if coherence.from_reference
        else f"this study's {samples}"
    )


def findings(coherence: Coherence, leading: list[int]) -> list[str]:
    """Return the findings. The first stands alone in the summary."""
    table = coherence.table
    coherent, significant = int(table["coherent"].sum()), int(table["significant"].sum())
    sets, share = _gene_sets(coherence), percent(coherent / len(table))
    if not significant:
        before = (
            f"Before correction, across {origin(coherence)}, {coherent:,} ({share}) had a "
            "coherence index above 95, where chance gives about 5%."
        )
        if coherence.shortfall:
            return [_undecided(coherence, coherence.shortfall), before]
        return [
            f"Among {sets}, none is shown to have genes that move together more than random "
            f"genes do, after correction for many tests. {before}"
        ]
    best = table.loc[leading[:3]]
    names = list(best["term_name"])
    meaning = "genes move together more than random genes do"
    first = f"The one gene set scored, {names[0]}, is coherent: its {meaning}."
    if len(table) > 1:
        first = (
            f"Of {sets}, {coherent:,} ({share}; chance gives 5%) "
            f"{'is coherent: its' if coherent == 1 else 'are coherent: their'} {meaning}. The most "
            f"coherent {'is' if len(best) == 1 else 'are'} {two_or_three(names, _WORDS_FOR_NAMES)}."
        )
    medians = (
        f"{number(r)} in {n}" for n, r in zip(names, best["median_correlation"], strict=True)
    )
    return [
        first,
        f"Across {origin(coherence)}, {count(significant, 'term passes', 'terms pass')} correction "
        f"for many tests. The median correlation between genes is {listing(medians)}.",
    ]


def cautions(coherence: Coherence) -> list[str]:
    shortfall, options = coherence.shortfall, coherence.options
    if not (shortfall and shortfall.decisive):
        return []
    fix = f"Set `random_sets = {shortfall.needed}` under `[coherence]`."
    if shortfall.needed > MOST_RANDOM_SETS:
        milder = "" if options.correction in ("BH", "storey") else 'use `correction = "BH"`, or '
        fix = (
            f"That takes {shortfall.needed:,}, and `random_sets` stops at {MOST_RANDOM_SETS:,}: "
            f"under `[coherence]`, {milder}score fewer terms by `min_size` and `max_size`."
        )
    return [
        f"{options.random_sets:,} random sets are too few for even the most coherent term to pass "
        f"the {CORRECTION_NAMES[options.correction]} correction for "
        f"{count(len(coherence.table), 'term')}. {fix}"
    ]


def _gene_sets(coherence: Coherence) -> str:
    in_go = coherence.table["depth"] >= 0
    kinds = " (GO terms)" if in_go.all() else " (GO terms and pathways)" * bool(in_go.any())
    return count(len(in_go), "gene set") + kinds


def _undecided(coherence: Coherence, shortfall: Shortfall) -> str:
    table, drawn, n = coherence.table, coherence.options.random_sets, len(shortfall.rows)
    sets, names = _gene_sets(coherence), listing(table["term_name"].iloc[shortfall.rows], most=2)
    if not shortfall.decisive:
        return (
            f"Of {sets}, none passes correction for having genes that move together. {n:,} beat "
            f"all {drawn:,} random sets, which chance can explain."
        )
    best = f" The strongest candidates, which beat them all: {names}." if n else ""
    return (
        f"Among {sets}, it is undecided which have genes that move together: {drawn:,} random "
        f"sets are too few to pass the correction.{best}"
    )
