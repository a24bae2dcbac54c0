"""The terms of the modules, and of the sharper branches in and between them."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np
import pandas as pd
from scipy import sparse

from reportgen.analyses.enrichment import count_columns, describe_terms, join_genes, p_columns
from reportgen.analyses.modules.branch_terms import Branches
from reportgen.analyses.modules.growth import as_rows, owners_of
from reportgen.analyses.modules.names import is_sharp, naming_order
from reportgen.annotation import Terms
from reportgen.arrays import Ints
from reportgen.stats.hypergeometric import log_tail
from reportgen.stats.redundancy import fold_sets

LARGE = 100  # genes in a module that is searched for parts
PART_SHARE = 0.25  # the most of a module that one part takes
PART_P = 1e-5  # of a part's term, with the module as background


def members_within(
    terms: Terms, rows: Ints, groups: Sequence[Ints], group_of_row: Ints
) -> sparse.csr_array:
    """Return `rows` of the terms, each with only the genes that lie in its group."""
    members = terms.membership[rows]
    owners = owners_of(groups, members.shape[1])
    members.data = owners[members.indices] == np.repeat(group_of_row, np.diff(members.indptr))
    members.eliminate_zeros()
    return members


def describe_hits(
    hits: pd.DataFrame, groups: Sequence[Ints], terms: Terms, names: pd.Series, naming: Ints
) -> pd.DataFrame:
    """Return hits, in the order of their `group`, with the columns of `enrich` and `lead`.

    The rows in `naming` give the groups their names, and are never folded into others.
    """
    rows, group = hits["term"].to_numpy(np.int64), hits["group"].to_numpy(np.int64)
    members = members_within(terms, rows, groups, group)
    leads = np.arange(len(rows))
    for start, stop in pairwise(np.searchsorted(group, np.arange(len(groups) + 1))):
        if stop - start > 1:
            own = start + np.argsort(~np.isin(np.arange(start, stop), naming), kind="stable")
            leads[own] = own[fold_sets(members[own])]
    overlap, list_size, total = (
        hits[column].to_numpy(np.int64) for column in ("overlap", "list_size", "background_size")
    )
    return describe_terms(terms, rows).assign(
        group=group,
        **count_columns(overlap, list_size, terms.sizes[rows].astype(np.int64), total),
        **p_columns(hits["log_p"].to_numpy(float), hits["log_adjusted"].to_numpy(float)),
        lead=leads,
        genes=join_genes(members, names),
    )


def hits_of(keys: Ints, hits: pd.DataFrame, by: str) -> pd.DataFrame:
    """Return the rows whose column `by` is among `keys`, which `group` numbers, in their order."""
    ranks = pd.Index(keys).get_indexer(hits[by])
    kept = hits.assign(group=ranks)[ranks >= 0]
    return kept.sort_values("group", kind="stable").reset_index(drop=True)


def find_parts(
    hits: pd.DataFrame, modules: Sequence[Ints], branches: Branches, *, between: bool
) -> pd.DataFrame:
    """Return the naming hit of each sharp branch that is no module, and its `owner`, or -1.

    A large module can bury such branches. Any piece of it inherits its terms, so a part's term must
    stand out within the module. With `between`, branches that lie apart from the modules count too.
    """
    tree, terms = branches.tree, branches.terms
    nodes, node = np.unique(hits["node"], return_inverse=True)
    genes = as_rows(modules, len(tree.order))
    held = (as_rows([*map(tree.leaves, nodes)], len(tree.order)) @ genes.T).toarray()
    # The last column, -1, is the owner of a branch unless a module holds most of it.
    owner = np.column_stack([held, tree.sizes[nodes] / 2 + 0.25]).argmax(axis=1)
    owner = np.where(owner < len(modules), owner, -1)[node]
    size, room = tree.sizes[hits["node"]], np.array([*map(len, modules), 0])[owner]
    holds_module = (2 * held >= np.diff(genes.indptr)).any(axis=1)
    apart = ~holds_module & (held.sum(axis=1) <= PART_SHARE * tree.sizes[nodes])
    kept = between & apart[node] & is_sharp(hits, terms)

    small = np.flatnonzero((room >= LARGE) & (size <= PART_SHARE * room))
    rows, term = np.unique(hits["term"].to_numpy()[small], return_inverse=True)
    in_module = (terms.membership[rows] @ genes.T).toarray()[term, owner[small]]
    overlap = np.minimum(hits["overlap"].to_numpy()[small], in_module)
    kept[small] = log_tail(overlap, room[small], in_module, size[small]) <= np.log(PART_P)
    hits = hits.assign(owner=owner)[kept]

    parts = tree.first_disjoint(hits.sort_values(["log_p", "node"])["node"].unique())
    hits = hits_of(parts, hits, "node")
    return hits.take(naming_order(hits, "node", terms)).drop_duplicates("node").sort_index()
