"""Step 3 of FunCluster as published (Henegar et al. 2006). Its test is not valid."""

import numpy as np
from scipy import sparse

from reportgen.arrays import Ints
from reportgen.stats.corrections import adjust_log
from reportgen.stats.hypergeometric import log_tail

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
