"""Which of a list's enriched terms belong in one class, and the evidence for each link."""

import numpy as np
import pandas as pd
from scipy import sparse

from reportgen.analyses.classes.published import grow_classes
from reportgen.analyses.classes.term_profiles import (
    Profiles,
    correlation_df,
    log_correlation_tail,
    profile_correlations,
)
from reportgen.arrays import Bools, Floats, Ints
from reportgen.parallel import Workers
from reportgen.spec.classes import ClassOptions
from reportgen.stats.corrections import adjust_log
from reportgen.stats.hypergeometric import log_tail
from reportgen.stats.redundancy import assign_leads, likeness, overlap_shares, shared_counts

LEAD, SHARED, COEXPRESSED = "lead", "shared genes", "co-expressed"


def link_terms(
    hits: sparse.csr_array,
    whole: sparse.csr_array,
    background_size: int,
    profiles: Profiles,
    options: ClassOptions,
    workers: Workers,
) -> pd.DataFrame:
    """Give each term a lead that it shares genes with or, failing that, is co-expressed with.

    Parameters
    ----------
    hits
        The enriched terms of one source, best first, x the genes of the list.
    whole
        The same terms x all genes.

    Returns
    -------
    A row for each term: `lead` (the row of its class's lead), `link`, `shared_genes` (listed genes
    in common with the lead), `correlation`, and the link's `link_p_value` and
    `link_adjusted_p_value`.
    """
    shared, n_terms = shared_counts(hits), hits.shape[0]
    log_p, log_adjusted = np.full((2, n_terms, n_terms), np.nan)

    a, b = np.nonzero(np.triu(overlap_shares(shared) >= options.min_shared, 1))
    in_all = shared_counts(whole)
    log_p[a, b] = log_tail(in_all[a, b], background_size, in_all[a, a], in_all[b, b])
    log_adjusted[a, b] = _adjust_among(log_p[a, b], n_terms * (n_terms - 1) // 2)
    overlapping = log_adjusted <= np.log(options.alpha)

    correlations = np.full((n_terms, n_terms), np.nan)
    if (df := correlation_df(profiles)) >= 1:
        correlations = profile_correlations(hits, profiles, workers)
        tested = ~np.isnan(correlations) & ~overlapping
        a, b = np.nonzero(tested & (correlations >= options.min_correlation))
        log_p[a, b] = log_correlation_tail(correlations[a, b], df)
        log_adjusted[a, b] = _adjust_among(log_p[a, b], int(tested.sum()))

    strength = np.where(overlapping, 1 + likeness(shared), correlations)
    leads = assign_leads(np.where(log_adjusted <= np.log(options.alpha), strength, 0))
    pair = leads, np.arange(n_terms)
    return _links(leads, shared, overlapping[pair]).assign(
        correlation=correlations[pair],
        link_p_value=np.exp(log_p[pair]),
        link_adjusted_p_value=np.exp(log_adjusted[pair]),
    )


def link_terms_as_published(
    hits: sparse.csr_array, groups: Ints, list_size: int, options: ClassOptions
) -> pd.DataFrame:
    """Return the table of `link_terms` for the published test, which gives no valid evidence.

    That test does not tell the two kinds of link apart. A term counts as sharing genes if it
    overlaps enough with one that joined its class before it.
    """
    shared = shared_counts(hits)
    shares = overlap_shares(shared)
    leads, overlapping = np.empty(len(shared), int), np.zeros(len(shared), bool)
    for members in grow_classes(hits, groups, list_size, options.alpha):
        leads[members] = members[0]
        with_earlier = np.tril(shares[np.ix_(members, members)], -1)
        overlapping[members] = with_earlier.max(axis=1) >= options.min_shared
    return _links(leads, shared, overlapping).assign(
        correlation=np.nan, link_p_value=np.nan, link_adjusted_p_value=np.nan
    )


def _links(leads: Ints, shared: Ints, overlapping: Bools) -> pd.DataFrame:
    rows = np.arange(len(leads))
    link = np.select([leads == rows, overlapping], [LEAD, SHARED], COEXPRESSED)
    return pd.DataFrame({"lead": leads, "link": link, "shared_genes": shared[leads, rows]})


def _adjust_among(log_p: Floats, n_tests: int) -> Floats:
    """Adjust by Benjamini-Hochberg over `n_tests` pairs; those not given count as p = 1."""
    if not len(log_p):
        return log_p
    return np.minimum(adjust_log(log_p) + np.log(n_tests / len(log_p)), 0)
