"""Modules: groups of genes that move together, found in the gene tree and named by their terms.

The search of the tree for terms is VisHiC's (Krushevskaya et al. 2009).
"""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import pandas as pd
from numpy.typing import DTypeLike
from scipy import sparse

from reportgen.analyses.expression_level import level_bins
from reportgen.analyses.modules.branch_terms import (
    Branches,
    BranchTerms,
    find_branch_terms,
    find_group_terms,
    score_hits,
    shuffles_needed,
    term_strengths,
)
from reportgen.analyses.modules.choice import UNSTABLE, Choice, Chooser
from reportgen.analyses.modules.drivers import driver_clauses, find_drivers
from reportgen.analyses.modules.names import choose_names, is_sharp
from reportgen.analyses.modules.shapes import Shape, correlations_at_like_level, find_shape
from reportgen.analyses.modules.stability import draw_resamples
from reportgen.analyses.modules.term_tables import describe_hits, find_parts, hits_of
from reportgen.analyses.modules.traits import (
    LIKE_LEVEL,
    central_genes,
    lone_samples,
    misses_threshold,
    p_given_level,
    rank_groups,
)
from reportgen.annotation import Terms
from reportgen.arrays import Floats, Ints
from reportgen.errors import SPEC, Faults
from reportgen.parallel import SERIAL, Workers
from reportgen.remarks import Skipped
from reportgen.spec.modules import ModuleOptions
from reportgen.stats.linkage import absolute_linkage, average_linkage
from reportgen.stats.rows import convert_rows, unit_rows
from reportgen.stats.spearman import unit_ranks
from reportgen.stats.tree import Tree, lay_out
from reportgen.study import Prepared
from reportgen.wording import count

MOST_GENES_ABSOLUTE = 20_000
_FEWEST_SAMPLES = 3
_HIT_COLUMNS = ["node", "term", "overlap", "list_size", "background_size", "log_p", "log_adjusted"]


@dataclass(frozen=True)
class TermSearch:
    """What the search of the tree for terms covered."""

    n_branches: int
    largest_branch: int
    n_terms: int
    background_sizes: tuple[int, ...]  # one, or one for each source
    sources: list[str]
    threshold: float  # the p-value that a term must beat under the tree-wide correction; else NaN


@dataclass(frozen=True, eq=False)
class Modules:
    """The gene tree and the modules M1, M2, ...

    Those that a term names come first, from the best score down; then those named by their central
    genes; then the broad trends.
    """

    options: ModuleOptions
    tree: Tree
    tree_rows: Ints  # each leaf's row in the prepared matrix
    # One row for each module: module, size, score, label (unique), label_row (in `terms`, or -1),
    # central_genes, node (if published), mean_correlation, explained (the eigengene's share of
    # variance), stability, stable, tightness_p_value, level_p_value, may_reflect_level,
    # broad_trend, one_sample (its name, or ""), sound (none of those doubts), headline (sound and
    # no trend), drivers (a clause, or ""), and the columns
    # of its best row in `terms`, which are missing if it has none.
    table: pd.DataFrame
    # The significant terms of each module, best first: module, the columns of `enrich`, and
    # lead (the row of the term that it is folded into; its own for a lead).
    terms: pd.DataFrame
    # module, row (in the prepared matrix), gene, gene_id and centrality (the correlation with the
    # eigengene); within a module, the most central first.
    genes: pd.DataFrame
    # Sharp branches that are no modules: module (that holds it, or ""), size, and the naming term.
    parts: pd.DataFrame
    drivers: pd.DataFrame  # the significant ones, best first: module, driver, and as `terms`
    eigengenes: pd.DataFrame  # samples x modules, each with mean 0 and SD 1
    search: TermSearch | None  # None where no term could be tested
    tested_drivers: dict[str, int]  # by source
    least_correlation: float  # of a grown module's genes with its centre
    has_levels: bool  # the genes differ in expression level

    @property
    def labels(self) -> dict[str, str]:
        """Return what each module is about: {"M1": "cytosolic ribosome", ...}."""
        return dict(zip(self.table["module"], self.table["label"], strict=True))

    @property
    def naming_terms(self) -> pd.DataFrame:
        """Return the row of `terms` that gives each module its label; missing for one with none."""
        return self.terms.reindex(self.table["label_row"]).reset_index(drop=True)

    def lead_terms(self, most: int | None = None) -> list[tuple[str, str]]:
        """Return the source and id of the first `most` terms that name a module."""
        first = self.naming_terms.dropna(subset="term_id").iloc[:most]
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
    terms: Terms | None,
    options: ModuleOptions,
    *,
    drivers: Terms | None = None,
    rng: np.random.Generator,
    workers: Workers = SERIAL,
) -> Modules | Skipped:
    """Cluster all genes, find the modules in their tree, and describe them."""
    rows = np.flatnonzero(~prepared.often_missing)
    n_samples = len(prepared.sample_names)
    if n_samples < _FEWEST_SAMPLES:
        return Skipped(f"Correlating genes takes at least {_FEWEST_SAMPLES} samples.")
    if len(rows) <= options.min_size:
        return Skipped(f"With {count(len(rows), 'gene')}, there are too few to look for modules.")
    # The tree uses its profiles up. Later, only those of the modules' genes must be as exact.
    profiles_of = partial(gene_profiles, prepared, options)
    tree = gene_tree(profiles_of(rows, workers=workers), options, workers)
    profiles = profiles_of(rows, np.float32, workers)
    terms, drivers = _over(terms, rows), _over(drivers, rows)
    branches = Branches(tree, terms, options)
    searchable = bool(len(branches.tested) and len(branches.nodes))
    if options.published and not searchable:
        return Skipped(_why_no_search(branches, options))
    found = BranchTerms(pd.DataFrame(columns=_HIT_COLUMNS, dtype=int), np.full(1, -np.inf))
    if searchable:
        found = find_branch_terms(branches, options, rng=rng, workers=workers)

    chooser = Chooser(profiles, draw_resamples(n_samples, rng), options, rng, workers)
    choice, nodes, hits = _choose(chooser, branches, found, options)
    shapes = workers.map(
        lambda genes: find_shape(profiles_of(rows[genes]), genes), map(np.sort, choice.groups)
    )
    table = rank_groups(shapes, hits, terms, options).assign(
        stability=pd.Series(choice.stability), tightness_p_value=pd.Series(np.exp(choice.log_p))
    )
    if options.published:
        table["node"] = nodes[table.index]
    hits, shapes = hits_of(table.index.to_numpy(), hits, "group"), [shapes[i] for i in table.index]
    groups = [shape.genes for shape in shapes]
    names = pd.array([f"M{i + 1}" for i in range(len(groups))], "str")

    genes, bins = prepared.genes.take(rows), level_bins(prepared, rows)
    central = [central_genes(shape, genes) for shape in shapes]
    broad = table["broad_trend"].to_numpy()
    naming = hits if options.published else hits[is_sharp(hits, terms)]
    labels, label_rows = choose_names(naming, terms, central, broad)
    module_terms = describe_hits(hits, groups, terms, genes["gene"], label_rows)
    best = module_terms.drop_duplicates("group").set_index("group").reindex(range(len(groups)))
    level_p = p_given_level(groups, best["term"], branches, bins)
    by_level = misses_threshold(level_p, found.log_threshold, branches, options) & (label_rows >= 0)
    by_level |= (broad | (label_rows < 0)) & (
        correlations_at_like_level(profiles, shapes, bins) >= LIKE_LEVEL
    )
    axes = np.reshape([shape.axis for shape in shapes], (len(shapes), n_samples))
    module_drivers = find_drivers(groups, drivers, bins, genes["gene"], options.significance)
    table = table.reset_index(drop=True).assign(
        module=names,
        label=pd.array(labels, "str"),
        label_row=label_rows,
        central_genes=pd.array([", ".join(symbols) for symbols in central], "str"),
        level_p_value=level_p,
        may_reflect_level=by_level,
        one_sample=pd.array(lone_samples(axes, prepared.sample_names), "str"),
        drivers=pd.array(driver_clauses(module_drivers, len(groups)), "str"),
    )
    table["stable"] = table["stability"] >= UNSTABLE
    table["sound"] = table["stable"] & ~by_level & (table["one_sample"] == "")
    table["headline"] = table["sound"] & ~broad
    parts = find_parts(found.table, groups, branches, between=not options.published)
    part_genes = [*map(tree.leaves, parts["node"])]
    return Modules(
        options=options,
        tree=tree,
        tree_rows=rows,
        table=table.join(best.drop(columns="lead")),
        terms=_by_module(module_terms, names),
        genes=_gene_table(shapes, names, genes),
        parts=describe_hits(parts, part_genes, terms, genes["gene"], np.empty(0, int))
        .drop(columns=["group", "lead"])
        .assign(
            module=pd.array([*names, ""], "str")[parts["owner"].to_numpy()],
            size=tree.sizes[parts["node"]],
        ),
        drivers=_by_module(module_drivers, names),
        eigengenes=pd.DataFrame(
            axes.T * np.sqrt(n_samples - 1), index=prepared.sample_names, columns=list(names)
        ),
        search=_search(branches, found) if searchable else None,
        tested_drivers=dict(drivers.table.groupby("source", sort=False).size().items()),
        least_correlation=chooser.grower.least_correlation,
        has_levels=bool(bins.any()),
    )


def gene_profiles(
    prepared: Prepared,
    options: ModuleOptions,
    rows: Ints,
    dtype: DTypeLike = np.float64,
    workers: Workers = SERIAL,
) -> Floats:
    """Return for some prepared genes rows whose dot products are their correlations."""
    if options.correlation == "spearman":
        return convert_rows(prepared.values, rows, unit_ranks, dtype, workers)
    return convert_rows(prepared.filled, rows, unit_rows, dtype, workers)


def gene_tree(profiles: Floats, options: ModuleOptions, workers: Workers = SERIAL) -> Tree:
    """Return the tree of `profiles`, which are overwritten."""
    if options.measure == "absolute":
        return lay_out(absolute_linkage(profiles))
    return lay_out(
        average_linkage(
            profiles, inverse=options.measure == "inverse", overwrite=True, workers=workers
        )
    )


def _choose(
    chooser: Chooser, branches: Branches, found: BranchTerms, options: ModuleOptions
) -> tuple[Choice, Ints, pd.DataFrame]:
    """Return the groups, the nodes that terms pick out, and the significant terms of each group."""
    tree, terms = branches.tree, branches.terms
    picking = found.table if options.published else found.table[is_sharp(found.table, terms)]
    scores = score_hits(picking, "node", tree.sizes, terms, options)
    nodes = tree.first_disjoint(scores.index.to_numpy())
    picked = [*map(tree.leaves, nodes)]
    if options.published:
        return chooser.measure(picked), nodes, hits_of(nodes, found.table, "node")
    choice = chooser.choose(tree, picked, partial(term_strengths, branches=branches, found=found))
    return choice, nodes, find_group_terms(choice.groups, branches, found, options)


def _over(terms: Terms | None, rows: Ints) -> Terms:
    """Return the terms over some rows of their genes; for None, a collection with no term."""
    if terms is None:
        words = ["source", "term_id", "term_name", "url", "driver"]
        table = pd.DataFrame(columns=words, dtype="str").assign(depth=np.empty(0, int))
        return Terms(table, sparse.csr_array((0, len(rows)), dtype=bool), np.ones(len(rows), bool))
    if len(rows) == len(terms.annotated):
        return terms
    membership = terms.membership[:, rows].sorted_indices()
    return replace(terms, membership=membership, annotated=terms.annotated[rows])


def _why_no_search(branches: Branches, options: ModuleOptions) -> str:
    if not len(branches.terms.table):
        return "The published method finds modules by their terms, and the genes have none."
    if not len(branches.tested):
        return (
            f"No term holds {options.min_term_size:,} to {options.max_term_size:,} of the analysed "
            "genes. Change min_term_size or max_term_size under [modules], or add gene sets."
        )
    return (
        f"The gene tree has no branch of {options.min_size:,} to {options.max_size:,} genes "
        "with annotated genes in it. Change min_size or max_size under [modules]."
    )


def _search(branches: Branches, found: BranchTerms) -> TermSearch:
    return TermSearch(
        n_branches=len(branches.nodes),
        largest_branch=int(branches.largest),
        n_terms=len(branches.tested),
        background_sizes=tuple(branches.background_sizes.tolist()),
        sources=branches.terms.sources,
        threshold=float(np.exp(found.log_threshold)),
    )


def _by_module(table: pd.DataFrame, names: pd.api.extensions.ExtensionArray) -> pd.DataFrame:
    return table.drop(columns="group").assign(module=names[table["group"].to_numpy()])


def _gene_table(
    shapes: list[Shape], names: pd.api.extensions.ExtensionArray, genes: pd.DataFrame
) -> pd.DataFrame:
    leaves = np.concatenate([np.empty(0, int), *(shape.genes for shape in shapes)])
    table = genes[["gene", "gene_id"]].take(leaves).reset_index(names="row")
    table.insert(0, "module", names.repeat([len(shape.genes) for shape in shapes]))
    return table.assign(centrality=np.concatenate([[], *(shape.centrality for shape in shapes)]))
