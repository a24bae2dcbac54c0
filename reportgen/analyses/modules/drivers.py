"""What may lie behind a module: a regulator, a cell type, or a stretch of a chromosome."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy import sparse, special

from reportgen.analyses.enrichment import (
    count_columns,
    describe_terms,
    join_genes,
    p_columns,
    source_codes,
)
from reportgen.analyses.modules.growth import as_rows
from reportgen.analyses.modules.term_tables import members_within
from reportgen.annotation import Terms, driver_clause
from reportgen.arrays import Floats, Ints
from reportgen.stats.corrections import adjust_log
from reportgen.stats.hypergeometric import log_tail

LEAST_FOLD = 2  # over what genes of like level would give
# What a significant driver needs before a sentence names it.
_TELLING_FOLD, _FEWEST_GENES, _FEWEST_SHARE = 4, 5, 0.05
_MOST_SHARE = 0.5  # of a module, before its place on a chromosome is told


def find_drivers(
    groups: Sequence[Ints], drivers: Terms, bins: Ints, names: pd.Series, significance: float
) -> pd.DataFrame:
    """Return the significant drivers of each `group`, best first, with the columns of `enrich`.

    Targets of a regulator and markers of a cell type lean to well-expressed genes, as many modules
    do. So p is the larger of the hypergeometric one and one within `bins` of expression level.
    """
    background = drivers.annotated
    listed = as_rows([genes[background[genes]] for genes in groups], len(bins))
    overlaps = (listed @ drivers.membership.T).tocoo()
    group, term, overlap = overlaps.row, overlaps.col, overlaps.data.astype(np.int64)
    list_size, term_size = np.diff(listed.indptr)[group], drivers.sizes[term]

    by_level = sparse.csr_array(np.eye(bins.max() + 1)[bins] * background[:, None])
    shares = (drivers.membership @ by_level).toarray() / np.maximum(by_level.sum(axis=0), 1)
    expected = ((listed @ by_level) @ shares.T)[group, term]
    kept = np.flatnonzero(overlap >= LEAST_FOLD * expected)
    group, term, overlap, list_size, term_size, expected = (
        column[kept] for column in (group, term, overlap, list_size, term_size, expected)
    )
    # The overlap within bins is a sum of so many unequal coin tosses, and the binomial with their
    # mean has the heavier tail (Hoeffding 1956).
    tosses = np.minimum(list_size, term_size)
    given_level = special.betainc(overlap, tosses - overlap + 1, expected / tosses)
    total = np.full(len(term), background.sum())
    log_p = np.maximum(
        log_tail(overlap, total, term_size, list_size), np.log(np.maximum(given_level, 1e-300))
    )
    sources = source_codes(drivers)
    log_adjusted = _adjust(log_p, group, sources[term], len(groups), np.bincount(sources))
    rows = np.flatnonzero(log_adjusted <= np.log(significance))
    rows = rows[np.lexsort((term[rows], log_p[rows], group[rows]))]
    return describe_terms(drivers, term[rows]).assign(
        group=group[rows],
        driver=drivers.table["driver"].array[term[rows]],
        **count_columns(overlap[rows], list_size[rows], term_size[rows], total[rows]),
        **p_columns(log_p[rows], log_adjusted[rows]),
        genes=join_genes(members_within(drivers, term[rows], groups, group[rows]), names),
    )


def driver_clauses(found: pd.DataFrame, n_groups: int) -> list[str]:
    """Return for each group "targets of E2F", or "" where no driver speaks for it."""
    share = found["overlap"] / found["list_size"]
    speaks = (share >= _FEWEST_SHARE) & (found["fold_enrichment"] >= _TELLING_FOLD)
    speaks &= (found["source"] != "Position") | (share > _MOST_SHARE)
    found = found[speaks & (found["overlap"] >= _FEWEST_GENES)]
    clauses = {group: driver_clause(rows, most=1) for group, rows in found.groupby("group")}
    return [clauses.get(group, "") for group in range(n_groups)]


def _adjust(log_p: Floats, group: Ints, source: Ints, n_groups: int, n_drivers: Ints) -> Floats:
    """Correct within each group and source by Bonferroni, and then over those families.

    Each family may make one claim, so the false discovery rate is held among them, by their best
    p. Pairs that are not given have a p of 1.
    """
    within = log_p + np.log(n_drivers[source])
    best = np.zeros((n_groups, len(n_drivers)))
    np.minimum.at(best, (group, source), within)
    return within + (adjust_log(best) - best)[group, source]
