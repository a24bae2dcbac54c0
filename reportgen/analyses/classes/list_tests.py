"""The test of a comparison's lists. Verdicts, classes and the weighted table all take this one."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import special

from reportgen.analyses.classes.random_genes import stratify
from reportgen.analyses.comparisons.analysis import Comparison
from reportgen.analyses.comparisons.design import Direction
from reportgen.analyses.enrichment import adjust_together, enrich, passes_by_source_only
from reportgen.annotation import Annotation, Terms
from reportgen.arrays import Bools, Floats
from reportgen.spec.classes import ClassOptions
from reportgen.study import Prepared

_UNEVEN = 0.01  # the p at which strata are taken to differ in how often their genes are listed
_NEAR_ZERO = 2  # means as small are of z-scores or log ratios: noise, or the change itself


@dataclass(frozen=True, eq=False)
class ListTest:
    """What one list of genes is rich in."""

    direction: Direction
    enrichment: pd.DataFrame  # from `enrich`, with `enriched`: whether the term passed
    pooled: bool  # whether its adjusted p are those over all sources; see `passes_by_source_only`
    matched: bool  # whether it allowed for how easily genes are detected


def enrich_lists(
    comparison: Comparison, prepared: Prepared | None, terms: Terms, options: ClassOptions
) -> tuple[ListTest, ...]:
    """Test each list that holds any gene. `terms` are those of the comparison's genes."""
    lists = [direction for direction, listed in comparison.lists.items() if len(listed)]
    background = background_of(terms, options)
    # Both lists count: a gene's level includes its change, so the highest genes lean upwards.
    listed = np.any([np.zeros_like(background), *map(comparison.members, lists)], axis=0)
    properties: Floats = np.empty((len(background), 0))
    if lists and options.allow_for_detection and options.method == "default":
        properties = gene_levels(comparison, prepared)
        if comparison.differential:
            moderated = comparison.differential.moderated
            noise = np.nan_to_num(np.log(moderated.variance / moderated.prior_variance))
            # Where the listed genes are the noisier ones, it is not for being easy to detect.
            if noise[listed].mean() < noise.mean():
                properties = np.column_stack([properties, noise])
    detectability, tests = _detectability(listed, properties, background), []
    for direction in lists:
        table = enrich(
            comparison.members(direction),
            terms,
            comparison.genes["gene"],
            sizes=options.sizes,
            background=options.background,
            ease=options.ease,
            correction=options.correction,
            detectability=detectability,
        )
        tests.append(
            ListTest(direction, *_settle(table, options), matched=detectability is not None)
        )
    return tuple(tests)


def terms_for(
    comparison: Comparison, prepared: Prepared | None, annotation: Annotation, terms: Terms | None
) -> Terms:
    """Return `terms`, which are those of the prepared genes, unless the comparison has others."""
    if terms is None or prepared is None or comparison.genes is not prepared.genes:
        return annotation.terms_of(comparison.genes)
    return terms


def background_of(terms: Terms, options: ClassOptions) -> Bools:
    """Return the genes that the terms of any source are compared with."""
    return terms.annotated | (options.background == "all")


def gene_levels(comparison: Comparison, prepared: Prepared | None) -> Floats:
    """Return genes x 1, their levels of expression; or genes x 0 where those are not known."""
    levels, rows = np.full(len(comparison.genes), np.nan), comparison.matrix_rows
    if comparison.statistics is not None:
        levels = comparison.statistics["mean_expression"].to_numpy(float)
    if np.isnan(levels).all() and prepared is not None:
        levels = np.where(rows >= 0, prepared.filled.mean(axis=1)[rows], np.nan)
    known = levels[~np.isnan(levels)]
    if 2 * len(known) <= len(levels) or np.quantile(abs(known), 0.9) < _NEAR_ZERO:
        return np.empty((len(levels), 0))
    return np.nan_to_num(levels, nan=known.min())[:, None]


def _detectability(listed: Bools, properties: Floats, background: Bools) -> Floats | None:
    """Return the listed share of each gene's stratum over that of all, if strata differ in it."""
    strata, listed = stratify(properties[background]), listed[background]
    sizes = np.bincount(strata)
    if len(sizes) < 2 or listed.all() or not listed.any():
        return None
    shares, overall = np.bincount(strata, listed) / sizes, listed.mean()
    chi_square = sizes @ (shares - overall) ** 2 / (overall * (1 - overall))
    if special.chdtrc(len(sizes) - 1, chi_square) > _UNEVEN:
        return None
    relative = np.zeros(len(background))
    relative[background] = shares[strata] / overall
    return relative


def _settle(table: pd.DataFrame, options: ClassOptions) -> tuple[pd.DataFrame, bool]:
    """Return the table of `enrich` with the column `enriched`, and whether it was pooled."""
    log_p, by_source = table[["log10_p_value", "log10_adjusted_p_value"]].to_numpy().T * np.log(10)
    pooled = options.select_by == "adjusted" and passes_by_source_only(
        log_p, by_source, options.correction, options.alpha
    )
    if pooled:
        table = adjust_together(table, options.correction)
    p = table["p_value" if options.select_by == "raw" else "adjusted_p_value"]
    return table.assign(enriched=(p <= options.alpha) & (table["overlap"] > 0)), pooled
