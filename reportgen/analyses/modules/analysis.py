"""Modules: the branches of the gene tree that terms pick out (Krushevskaya et al. 2009)."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import pandas as pd
from scipy import sparse

from reportgen.analyses.enrichment import count_columns, describe_terms, join_genes, p_columns
from reportgen.analyses.modules.branch_terms import Branches, find_branch_terms, shuffles_needed
from reportgen.analyses.modules.names import choose_names, naming_order
from reportgen.analyses.modules.stratified import quantile_bins, stratified_tail
from reportgen.annotation import Terms
from reportgen.arrays import Bools, Floats, Ints
from reportgen.errors import SPEC, Faults
from reportgen.parallel import SERIAL, Workers
from reportgen.remarks import Skipped
from reportgen.spec.modules import ModuleOptions
from reportgen.stats.components import principal_components
from reportgen.stats.hypergeometric import log_tail
from reportgen.stats.linkage import absolute_linkage, average_linkage
from reportgen.stats.redundancy import fold_sets
from reportgen.stats.rows import unit_rows
from reportgen.stats.spearman import unit_ranks
from reportgen.stats.tree import Tree, lay_out
from reportgen.study import Prepared
from reportgen.wording import count

MOST_GENES_ABSOLUTE = 20_000
EXPRESSION_BINS = 10
LARGE = 100  # genes in a module that is searched for parts
PART_SHARE = 0.25  # the most of a module that one part takes
PART_P = 1e-5  # of a part's term, with the module as background
_FEWEST_SAMPLES = 3


@dataclass(frozen=True, eq=False)
class Modules:
    """The gene tree and its modules, which are called M1, M2, ... from the best score down."""

    options: ModuleOptions
    tree: Tree  # its leaves are the rows of the prepared matrix
    # One row for each module: module, node, size, score, label (unique), label_row (in `terms`),
    # mean_correlation, explained (the eigengene's share of variance), level_p_value,
    # may_reflect_level, and the columns of its best row in `terms`.
    table: pd.DataFrame
    # The significant terms of each module, best first: module, the columns of `enrich`, and
    # lead (the row of the better term that it is folded into; its own for a lead).
    terms: pd.DataFrame
    # module, row (in the prepared matrix), gene, gene_id and centrality (the correlation with the
    # eigengene); within a module, the most central first.
    genes: pd.DataFrame
    # Sharper branches inside large modules: module, node, size, and the term that names each.
    parts: pd.DataFrame
    eigengenes: pd.DataFrame  # samples x modules, each with mean 0 and SD 1
    n_branches: int  # tested
    n_terms: int  # tested
    background_sizes: tuple[int, ...]  # one, or one for each source
    sources: list[str]
    threshold: float  # the p-value that a term must beat under the tree-wide correction; else NaN

    @property
    def labels(self) -> dict[str, str]:
        """Return what each module is about: {"M1": "cytosolic ribosome", ...}."""
        return dict(zip(self.table["module"], self.table["label"], strict=True))

    @property
    def naming_terms(self) -> pd.DataFrame:
        """Return the row of `terms` that gives each module its label."""
        return self.terms.take(self.table["label_row"]).reset_index(drop=True)

    def lead_terms(self, most: int | None = None) -> list[tuple[str, str]]:
        """Return the source and id of the terms that name the first `most` modules."""
        first = self.naming_terms.iloc[:most]
        return list(zip(first["source"], first["term_id"], strict=True))


def plan_modules(options: ModuleOptions, n_genes: int, n_samples: int) -> None:
    """Refuse options that cannot work, before anything is computed."""
    faults = Faults()
    for low, high in (("min_size", "max_size"), ("min_term_size", "max_term_size")):
        if getattr(options, low) > getattr(options, high):
            cause = f"It is larger than {high}, which is {getattr(options, high):,}."
            faults.add(SPEC, f"modules.{low}", cause, f"Lower it, or raise {high}.")
    needed = shuffles_needed(options.significance)
    if options.correction in ("tree", "scs") and options.shuffles < needed:
        faults.add(
            SPEC,
            "modules.significance",
            f"{options.shuffles:,} shuffles cannot give an adjusted p of {options.significance:g}; "
            f"that takes {needed:,}.",
            "Raise shuffles, or ask for stronger terms with max_p_value instead.",
        )
    builds_tree = n_samples >= _FEWEST_SAMPLES
    if builds_tree and options.measure == "absolute" and n_genes > MOST_GENES_ABSOLUTE:
        faults.add(
            SPEC,
            "modules.measure",
            f'"absolute" holds the distance of every pair of genes, so it takes at most '
            f"{MOST_GENES_ABSOLUTE:,} genes, and this study has {n_genes:,}.",
            'Use "direct", which has no such limit, or a matrix with fewer genes.',
        )
    faults.raise_any()


def find_modules(
    prepared: Prepared,
    terms: Terms,
    options: ModuleOptions,
    *,
    rng: np.random.Generator,
    workers: Workers = SERIAL,
) -> Modules | Skipped:
    """Cluster all genes, test every branch for every term, and keep the best disjoint branches."""
    n_genes, n_samples = prepared.values.shape
    if n_samples < _FEWEST_SAMPLES:
        return Skipped(f"Correlating genes takes at least {_FEWEST_SAMPLES} samples.")
    if n_genes <= options.min_size:
        return Skipped(f"With {count(n_genes, 'gene')}, there are too few to look for modules.")
    profiles = gene_profiles(prepared, options)
    branches = Branches(gene_tree(profiles, options, workers), terms, options)
    if not len(branches.tested):
        return Skipped(
            f"No term holds {options.min_term_size:,} to {options.max_term_size:,} of the analysed "
            "genes. Change min_term_size or max_term_size under [modules], or add gene sets."
        )
    if not len(branches.nodes):
        return Skipped(
            f"The gene tree has no branch of {options.min_size:,} to {options.max_size:,} genes "
            "with annotated genes in it. Change min_size or max_size under [modules]."
        )
    significant = find_branch_terms(branches, options, rng=rng, workers=workers)
    scores = score_branches(significant.table, branches, options)
    nodes = branches.tree.first_disjoint(scores.index.to_numpy())
    names = pd.Series([f"M{i + 1}" for i in range(len(nodes))], index=nodes, dtype="str")

    hits = _hits_of(nodes, significant.table)
    module_terms = _describe_terms(hits, names, branches, prepared)
    best = module_terms.drop_duplicates("module").reset_index(drop=True)
    eigengenes, genes, likeness = _summarise(names, branches.tree, profiles, prepared)
    level_p = _p_given_level(nodes, best["term"].to_numpy(), branches, prepared)
    labels, label_rows = choose_names(hits, terms, list(genes.drop_duplicates("module")["gene"]))
    table = best.drop(columns="lead").assign(
        node=nodes,
        size=branches.tree.sizes[nodes],
        score=scores[nodes].to_numpy(),
        label=pd.array(labels, "str"),
        label_row=label_rows,
        **likeness,
        level_p_value=level_p,
        may_reflect_level=_fails(level_p, significant.log_threshold, branches, options),
    )
    return Modules(
        options=options,
        tree=branches.tree,
        table=table,
        terms=module_terms,
        genes=genes,
        parts=_find_parts(significant.table, names, branches, prepared),
        eigengenes=eigengenes,
        n_branches=len(branches.nodes),
        n_terms=len(branches.tested),
        background_sizes=tuple(branches.background_sizes.tolist()),
        sources=terms.sources,
        threshold=float(np.exp(significant.log_threshold)),
    )


def gene_profiles(prepared: Prepared, options: ModuleOptions) -> Floats:
    """Return rows whose dot products are the correlations between genes."""
    if options.correlation == "spearman":
        return unit_ranks(prepared.values)
    return unit_rows(prepared.filled)


def gene_tree(profiles: Floats, options: ModuleOptions, workers: Workers = SERIAL) -> Tree:
    if options.measure == "absolute":
        return lay_out(absolute_linkage(profiles))
    return lay_out(average_linkage(profiles, inverse=options.measure == "inverse", workers=workers))


def score_branches(hits: pd.DataFrame, branches: Branches, options: ModuleOptions) -> pd.Series:
    """Return the score of each node with a significant term, best first.

    Ties go to the better p-value, then to the lower node.
    """
    nodes, terms = hits["node"].to_numpy(), hits["term"].to_numpy()
    strength = -hits["log_p"] / np.log(10)
    scores = best = strength.groupby(nodes).max()
    if options.score == "weighted":
        scores = strength.groupby(nodes).sum() / branches.tree.sizes[best.index]
    elif options.score == "f1":
        together = branches.sizes(nodes, terms)[0] + branches.terms.sizes[terms]
        scores = (2 * hits["overlap"] / together).groupby(nodes).max()
    return scores.take(np.lexsort((-best, -scores)))


def _hits_of(nodes: Ints, hits: pd.DataFrame) -> pd.DataFrame:
    """Return the rows of `nodes`, in their order."""
    ranks = pd.Index(nodes).get_indexer(hits["node"])
    kept = np.flatnonzero(ranks >= 0)
    return hits.take(kept[np.argsort(ranks[kept], kind="stable")]).reset_index(drop=True)


def _describe_terms(
    hits: pd.DataFrame, names: pd.Series, branches: Branches, prepared: Prepared
) -> pd.DataFrame:
    """Return `Modules.terms`, for hits in the order of `names`: the module of each node."""
    ranks = names.index.get_indexer(hits["node"])
    rows, overlap = hits["term"].to_numpy(), hits["overlap"].to_numpy(np.int64)

    rank_of_gene = branches.tree.owners(names.index.to_numpy())
    members = branches.terms.membership[rows]
    members.data = rank_of_gene[members.indices] == np.repeat(ranks, np.diff(members.indptr))
    members.eliminate_zeros()
    ends = np.searchsorted(ranks, np.arange(len(names) + 1))
    leads = np.arange(len(rows))
    for start, stop in pairwise(ends):
        if stop - start > 1:
            leads[start:stop] = start + fold_sets(members[start:stop])

    list_size, background_size = branches.sizes(hits["node"].to_numpy(), rows)
    term_size = branches.terms.sizes[rows].astype(np.int64)
    table = describe_terms(branches.terms, rows)
    table.insert(0, "module", names.array[ranks])
    return table.assign(
        **count_columns(overlap, list_size, term_size, background_size),
        **p_columns(hits["log_p"].to_numpy(), hits["log_adjusted"].to_numpy()),
        lead=leads,
        genes=join_genes(members, prepared.genes["gene"]),
    )


def _find_parts(
    hits: pd.DataFrame, names: pd.Series, branches: Branches, prepared: Prepared
) -> pd.DataFrame:
    """Return `Modules.parts`: a large module's p-value can bury sharper branches inside it.

    Any piece of a module inherits its terms, so a part's term must stand out within the module.
    """
    tree, owners = branches.tree, branches.tree.owners(names.index.to_numpy())
    nodes = hits["node"].to_numpy()
    owner = owners[tree.order[tree.starts[nodes]]]
    room = np.r_[tree.sizes[names.index], 0][owner]
    small = (room >= LARGE) & (tree.sizes[nodes] <= PART_SHARE * room)
    hits, nodes, owner, room = hits[small], nodes[small], owner[small], room[small]

    inside = np.flatnonzero(owners >= 0)
    genes = sparse.csr_array(
        (np.ones(len(inside), int), (inside, owners[inside])), shape=(len(owners), len(names))
    )
    terms, term = np.unique(hits["term"], return_inverse=True)
    in_module = (branches.terms.membership[terms] @ genes).toarray()[term, owner]
    sharp = log_tail(hits["overlap"], room, in_module, tree.sizes[nodes]) <= np.log(PART_P)
    hits = hits[sharp].assign(owner=owner[sharp])

    parts = tree.first_disjoint(hits.sort_values(["owner", "log_p", "node"])["node"].unique())
    hits = _hits_of(parts, hits)
    naming = hits.take(naming_order(hits, branches.terms)).drop_duplicates("node").sort_index()
    table = _describe_terms(naming, names.take(naming["owner"]).set_axis(parts), branches, prepared)
    return table.drop(columns="lead").assign(node=parts, size=tree.sizes[parts])


def _summarise(
    names: pd.Series, tree: Tree, profiles: Floats, prepared: Prepared
) -> tuple[pd.DataFrame, pd.DataFrame, dict[str, Floats]]:
    """Return the eigengenes, the genes by their centrality, and how alike each module's are."""
    eigengenes = np.empty((len(names), profiles.shape[1]))
    mean_correlation, explained = np.empty((2, len(names)))
    rows, centrality = [np.empty(0, int)], [np.empty(0)]
    for i, node in enumerate(names.index):
        leaves = np.sort(tree.leaves(node))
        members, total = profiles[leaves], profiles[leaves].sum(axis=0)
        component = principal_components(members, 1)
        axis = unit_rows(component.scores.T)[0]
        axis *= -1 if axis @ total < 0 else 1
        eigengenes[i], explained[i] = axis * np.sqrt(len(axis) - 1), component.shares[0]
        n = len(leaves)
        mean_correlation[i] = (total @ total - np.square(members).sum()) / (n * (n - 1))
        correlations = members @ axis
        order = np.argsort(-np.abs(correlations), kind="stable")
        rows.append(leaves[order])
        centrality.append(correlations[order])
    genes = prepared.genes[["gene", "gene_id"]].take(np.concatenate(rows)).reset_index(names="row")
    genes.insert(0, "module", names.array.repeat(tree.sizes[names.index]))
    return (
        pd.DataFrame(eigengenes.T, index=prepared.sample_names, columns=list(names)),
        genes.assign(centrality=np.concatenate(centrality)),
        {"mean_correlation": mean_correlation, "explained": explained},
    )


def _p_given_level(nodes: Ints, terms: Ints, branches: Branches, prepared: Prepared) -> Floats:
    """Return each term's p in its node, against genes of like mean expression."""
    levels = prepared.filled.mean(axis=1)
    bins = quantile_bins(levels, EXPRESSION_BINS)
    p = np.empty(len(nodes))
    for i, (node, term) in enumerate(zip(nodes, terms, strict=True)):
        in_term, in_node = np.zeros((2, len(levels)), bool)
        in_term[branches.terms.members(term)] = in_node[branches.tree.leaves(node)] = True
        background = branches.background_of(term)
        p[i] = stratified_tail(in_term[background], in_node[background], bins[background])
    return p


def _fails(p: Floats, log_threshold: float, branches: Branches, options: ModuleOptions) -> Bools:
    """Hold p to the tree-wide threshold, or else to Bonferroni's for one branch."""
    if options.correction == "tree":
        return p >= np.exp(log_threshold)
    return p > options.significance / (1 if options.correction == "none" else len(branches.tested))
