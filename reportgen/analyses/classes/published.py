"""Step 3 of FunCluster as published (Henegar et al. 2006). Its test is not valid."""

import numpy as np
import pandas as pd
from scipy import sparse

from reportgen.analyses.classes.term_links import COEXPRESSED, link_table
from reportgen.arrays import Ints
from reportgen.spec.classes import ClassOptions
from reportgen.stats.corrections import adjust_log
from reportgen.stats.hypergeometric import log_tail
from reportgen.stats.redundancy import Overlaps

_TIE = 1e-9  # log p-values this close differ by rounding alone


def grow_classes(sets: sparse.csr_array, groups: Ints, n_genes: int, alpha: float) -> list[Ints]:
    """Return the rows of `sets` in each class, in the order in which they joined.

    For a class with the genes A and a term with the genes B, s is the sum over co-expression
    groups of the smaller of their counts in that group. It is tested as if it were an overlap:
    P(X >= s) for X hypergeometric(`n_genes`, |A|, |B|). The best free term opens a class, which
    takes in the term of smallest p for as long as that passes Benjamini-Hochberg.

    Parameters
    ----------
    sets
        Terms, best first, x the genes of the list.
    groups
        The co-expression group of each gene of the list.
    """
    n_terms, n_groups = sets.shape[0], groups.max(initial=0) + 1
    in_group = sparse.csr_array((np.ones(len(groups), int), (np.arange(len(groups)), groups)))
    counts = (sets.astype(int) @ in_group).tocsr()
    sizes = np.diff(sets.indptr)
    free = np.ones(n_terms, bool)
    classes = []
    while free.any():
        joining, members = int(free.argmax()), []
        union = np.zeros(len(groups), bool)
        while True:
            members.append(joining)
            free[joining] = False
            union[sets.indices[sets.indptr[joining] : sets.indptr[joining + 1]]] = True
            held = np.bincount(groups[union], minlength=n_groups)
            running = np.append(0, np.cumsum(np.minimum(counts.data, held[counts.indices])))
            shared = np.diff(running[counts.indptr])
            tested = np.flatnonzero(free & (shared > 0))
            log_p = log_tail(shared[tested], n_genes, union.sum(), sizes[tested])
            if not len(tested) or adjust_log(log_p).min() > np.log(alpha):
                break
            joining = int(tested[np.argmax(log_p <= log_p.min() + _TIE)])
        classes.append(np.array(members))
    return classes


def link_terms_as_published(
    hits: sparse.csr_array, terms: pd.DataFrame, groups: Ints, options: ClassOptions
) -> pd.DataFrame:
    """Return the table of `link_terms` for the published test, which gives no valid evidence.

    `terms` are the rows of one list's enrichment, and `hits` their genes in it. Each source has
    classes of its own, with one theme each. The test does not tell the two kinds of link apart: a
    term counts as sharing genes if it overlaps enough with one that joined its class before it.
    """
    overlaps = Overlaps(hits)
    leads, apart = np.arange(len(terms)), np.zeros(len(terms), bool)
    for rows in terms.groupby("source").indices.values():
        list_size = terms["list_size"].iloc[rows[0]]
        for members in grow_classes(hits[rows], groups, list_size, options.alpha):
            joined = rows[members]
            leads[joined] = joined[0]
            for place, term in enumerate(joined[1:], 1):
                shares = overlaps.shares(term, overlaps.shared(term))
                apart[term] = shares[joined[:place]].max() < options.min_shared
    links = link_table(hits, leads, leads, leads)
    return links.assign(link=links["link"].mask(apart, COEXPRESSED))
