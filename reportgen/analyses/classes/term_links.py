"""Which terms are one theme, which themes are one class, and the evidence for each link."""

from collections.abc import Callable
from functools import cache

import numpy as np
import pandas as pd
from scipy import sparse

from reportgen.analyses.classes.term_profiles import Profiles, log_correlation_tail
from reportgen.arrays import Floats, Ints
from reportgen.spec.classes import ClassOptions
from reportgen.stats.hypergeometric import log_tail
from reportgen.stats.redundancy import Overlaps, assign_leads

LEAD, SHARED, COEXPRESSED = "lead", "shared genes", "co-expressed"
EVIDENCE = ["shared_genes", "correlation", "link_p_value", "link_adjusted_p_value"]
_RIVALS = 3  # for the lead of a class
_NEARLY_AS_GOOD = 0.85  # of the best score


def link_terms(
    terms: pd.DataFrame,
    leading: sparse.csr_array,
    sets: sparse.csr_array,
    profiles: Profiles,
    options: ClassOptions,
) -> pd.DataFrame:
    """Fold terms into themes by their leading genes, and join the themes into classes.

    A theme joins a class if its best term and the class's lead share more leading genes
    than chance gives, or if the genes that the two do not share rise and fall together. Both tests
    are corrected by Bonferroni's method over all pairs of themes.

    Parameters
    ----------
    terms
        Best first, with `score`; `later`, true for those that must not lead the others; and
        `side`: only terms of one side are joined by co-expression.
    leading, sets
        Their leading genes, and all their genes.

    Returns
    -------
    A row for each term: the rows of its `theme` (its best term), of the term that it is
    `linked_to`, and of its class's `lead`; the `link`; and the columns of `EVIDENCE`.
    """
    themes = _fold_themes(leading, options.min_shared)
    heads, n_terms = np.unique(themes, return_counts=True)
    sides = terms["side"].to_numpy()
    pairs = _ThemePairs(leading[heads], sets[heads], sides[heads], profiles, options)
    of_head = _choose_leads(terms.take(heads), n_terms, cache(pairs.strengths))
    joined = np.flatnonzero(of_head != np.arange(len(heads)))
    leads = heads[of_head][np.searchsorted(heads, themes)]
    links = link_table(
        leading, themes, leads, np.where(themes == np.arange(len(themes)), leads, themes)
    )
    found = np.reshape([pairs.found[of_head[head]][:, head] for head in joined], (-1, 4))
    links.loc[heads[joined], EVIDENCE[1:]] = found[:, 1:]
    links.loc[heads[joined], "link"] = np.where(found[:, 0], SHARED, COEXPRESSED)
    return links


def _fold_themes(leading: sparse.csr_array, min_shared: float) -> Ints:
    """A wider term is not folded under a narrow one that it holds: it says more than that does."""
    overlaps = Overlaps(leading)

    def links(row: int) -> Floats:
        shared = overlaps.shared(row)
        return overlaps.likeness(row, shared) * (shared >= min_shared * overlaps.sizes)

    return assign_leads(leading.shape[0], links)


def _choose_leads(themes: pd.DataFrame, n_terms: Ints, links: Callable[[int], Floats]) -> Ints:
    """Return the lead of each theme, as `assign_leads` does, but for near ties.

    The best free theme may lie at the edge of its signal, and would split it. So of those that it
    links to and that are nearly as good, the one with the closest links to the most terms leads.
    """
    scores, later = themes["score"].to_numpy(), themes["later"].to_numpy()
    leads, strongest = np.arange(len(themes)), np.zeros(len(themes))
    for best in range(len(themes)):
        if strongest[best]:
            continue
        free = strongest == 0
        near = free & (later == later[best]) & (scores >= _NEARLY_AS_GOOD * scores[best])
        rivals = [best, *np.flatnonzero(near & (links(best) > 0))[:_RIVALS]]
        held = [n_terms[row] + np.minimum(links(row), 1) @ (n_terms * free) for row in rivals]
        lead = rivals[np.argmax(held)]
        closer = best + np.flatnonzero(links(lead)[best:] > strongest[best:])
        leads[closer], strongest[closer], strongest[lead] = lead, links(lead)[closer], np.inf
    return leads


def link_table(genes: sparse.csr_array, themes: Ints, leads: Ints, linked_to: Ints) -> pd.DataFrame:
    """Return the table of `link_terms`, with every link one of shared genes and none tested."""
    links = {
        "theme": themes,
        "linked_to": linked_to,
        "lead": leads,
        "link": pd.Series(np.where(leads == np.arange(len(leads)), LEAD, SHARED), dtype="str"),
        "shared_genes": np.diff(genes.multiply(genes[linked_to]).tocsr().indptr),
    }
    return pd.DataFrame(links | dict.fromkeys(EVIDENCE[1:], np.nan))


class _ThemePairs:
    """Tests a theme against all others, and keeps what it found."""

    def __init__(
        self,
        leading: sparse.csr_array,
        sets: sparse.csr_array,
        sides: Ints,
        profiles: Profiles,
        options: ClassOptions,
    ) -> None:
        self._overlaps, self._sides, self._options = Overlaps(leading), sides, options
        self._correlations, self._df = profiles.correlator(sets), profiles.link_df
        self._n_genes = len(np.unique(leading.indices))
        self._log_pairs = np.log(max(len(sides) * (len(sides) - 1) / 2, 1))
        # By lead, for each theme: whether they share genes, their correlation, p and adjusted p.
        self.found: dict[int, Floats] = {}

    def strengths(self, row: int) -> Floats:
        options, overlaps, n_themes = self._options, self._overlaps, len(self._sides)
        most = np.log(options.alpha) - self._log_pairs
        others, shared = np.arange(n_themes) != row, overlaps.shared(row)
        log_p, correlations = np.zeros(n_themes), np.full(n_themes, np.nan)

        tried = others & (overlaps.shares(row, shared) >= options.min_shared / 2)
        if tried.any():
            sizes = overlaps.sizes[tried], overlaps.sizes[row]
            log_p[tried] = log_tail(shared[tried], self._n_genes, *sizes)
        sharing = tried & (log_p <= most)

        together = np.zeros(n_themes, bool)
        if self._df >= 1:
            correlations = self._correlations(row)
            tried = others & (self._sides == self._sides[row]) & ~sharing
            tried &= correlations >= options.min_correlation
            log_p[tried] = log_correlation_tail(correlations[tried], self._df)
            together = tried & (log_p <= most)
        adjusted = np.exp(np.minimum(log_p + self._log_pairs, 0))
        self.found[row] = np.stack([sharing, correlations, np.exp(log_p), adjusted])
        return np.select([sharing, together], [1 + overlaps.likeness(row, shared), correlations])
