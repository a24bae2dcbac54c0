"""The test of terms that needs no gene list: do a term's genes lean to one side?"""

import numpy as np
import pandas as pd
from scipy import sparse

from reportgen.analyses.classes.set_scores import score_sets
from reportgen.analyses.comparisons.design import Design
from reportgen.analyses.comparisons.shuffle_check import is_lopsided
from reportgen.analyses.enrichment import (
    describe_terms,
    eligible_terms,
    join_genes,
    p_columns,
)
from reportgen.annotation import Terms
from reportgen.arrays import Floats, Ints
from reportgen.parallel import Workers
from reportgen.spec.classes import ClassOptions
from reportgen.stats.corrections import adjust_log
from reportgen.stats.redundancy import fold_sets
from reportgen.stats.tails import log_t_tails
from reportgen.study import Prepared

LEADING_GENES = 10
_MOST_FOLDED = 500
_LEAST_GROUP = 3


def rank_terms(
    design: Design, prepared: Prepared, terms: Terms, options: ClassOptions, workers: Workers
) -> pd.DataFrame:
    """Test every term of eligible size against all other genes; see `set_scores`.

    With several groups, each is set against all the others, and a term's smallest p is
    multiplied by the number of such tests. One correction covers all sources: with one for each,
    shuffled labels give a term in about one study in seven.

    Returns
    -------
    One row for each term, best first: the columns of `describe_terms` and `p_columns`; `direction`;
    `group` and `statistic` (t; with several groups, that of the group that stands out most);
    `term_size`; `correlation`; `genes` (those that lean furthest); `significant`; and `distinct`,
    true for those of the best terms that do not repeat the genes of a better one.
    """
    n_genes = len(prepared.genes)
    most = min(options.max_term_size, n_genes - 2)
    eligible = eligible_terms(terms, (options.min_term_size, most))
    sets = terms.membership[eligible]
    contrasts, groups = _contrasts(design)
    test = score_sets(design.response(prepared.filled), design.model, contrasts, sets, workers)
    strongest = np.abs(test.t).argmax(axis=1)
    t = test.t[np.arange(len(eligible)), strongest]
    log_p = np.minimum(log_t_tails(t, test.df) + np.log(contrasts.shape[1]), 0)
    log_adjusted = adjust_log(log_p, options.correction)
    several = design.kind == "several groups"
    sides = 2 * strongest + (t > 0)
    table = describe_terms(terms, eligible).assign(
        direction="changed" if several else np.where(t > 0, "up", "down"),
        group=groups[strongest] if several else "",
        statistic=t,
        term_size=np.diff(sets.indptr),
        correlation=test.correlation,
        **p_columns(log_p, log_adjusted),
        genes=_leading_genes(sets, sides, test.gene_scores, prepared.genes["gene"]),
        significant=log_adjusted <= np.log(options.alpha),
    )
    order = np.argsort(log_p, kind="stable")
    best = order[:_MOST_FOLDED]
    distinct = np.zeros(len(order), bool)
    for side in np.unique(sides[best]):
        rows = best[sides[best] == side]
        distinct[rows] = fold_sets(sets[rows], options.min_shared) == np.arange(len(rows))
    return table.assign(distinct=distinct).take(order).reset_index(drop=True)


def _contrasts(design: Design) -> tuple[Floats, np.ndarray]:
    """Return tested columns x contrasts, and the group that each sets against the others."""
    tested = design.model.tested
    if tested.shape[1] == 1:
        return np.ones((1, 1)), np.array(design.groups[1:])
    sizes = np.append(len(tested) - tested.sum(), tested.sum(axis=0))
    own = np.eye(len(sizes))[1:]
    contrasts = own - (1 - own) * sizes[1:, None] / (len(tested) - sizes)
    # The outliers of one or two samples among many would pass for a shift of whole terms.
    kept = sizes >= (min(_LEAST_GROUP, sizes.max()) if is_lopsided(design.model) else 1)
    return contrasts[:, kept], np.array(design.groups)[kept]


def _leading_genes(
    sets: sparse.csr_array, sides: Ints, scores: Floats, names: pd.Series
) -> pd.Series:
    """Return the genes of each set that lie furthest on its side: 2 x contrast, plus 1 for up."""
    sizes = np.diff(sets.indptr)
    orders = np.argsort(scores.T, axis=1, kind="stable")
    orders = np.stack([orders, orders[:, ::-1]], axis=1).reshape(-1, len(names))  # sides x genes
    rows = np.repeat(np.arange(len(sizes)), sizes)
    ranks = np.argsort(orders, axis=1)[sides[rows], sets.indices]
    taken = np.minimum(sizes, LEADING_GENES)
    starts = np.append(0, np.cumsum(taken))
    places = np.arange(starts[-1]) + np.repeat(sets.indptr[:-1] - starts[:-1], taken)
    row, rank = np.divmod(np.sort(rows * len(names) + ranks)[places], len(names))
    chosen = np.ones(len(row), bool), orders[sides[row], rank], starts
    return join_genes(sparse.csr_array(chosen, sets.shape), names)
