"""Modules: groups of genes that move together, found in the gene tree and named by their terms.

The search of the tree for terms is VisHiC's (Krushevskaya et al. 2009).
"""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import pandas as pd
from scipy import sparse

from reportgen.analyses.expression_level import level_bins, stratified_tail
from reportgen.analyses.modules.branch_terms import (
    Branches,
    BranchTerms,
    find_branch_terms,
    find_group_terms,
    score_hits,
    shuffles_needed,
    term_strengths,
)
from reportgen.analyses.modules.choice import UNSTABLE, Chooser
from reportgen.analyses.modules.drivers import driver_clauses, find_drivers
from reportgen.analyses.modules.names import choose_names, is_sharp
from reportgen.analyses.modules.shapes import Shape, correlations_at_like_level, find_shape
from reportgen.analyses.modules.stability import draw_resamples
from reportgen.analyses.modules.term_tables import describe_hits, find_parts, hits_of
from reportgen.annotation import Terms
from reportgen.arrays import Bools, Floats, Ints
from reportgen.errors import SPEC, Faults
from reportgen.parallel import SERIAL, Workers
from reportgen.remarks import Skipped
from reportgen.spec.modules import ModuleOptions
from reportgen.stats.linkage import absolute_linkage, average_linkage
from reportgen.stats.rows import unit_rows
from reportgen.stats.spearman import unit_ranks
from reportgen.stats.tree import Tree, lay_out
from reportgen.study import Prepared
from reportgen.wording import count

MOST_GENES_ABSOLUTE = 20_000
BROAD_SIZE = 300  # a larger module is a broad trend, unless one sharp term holds...
BROAD_SHARE = 1 / 3  # ...so much of it
LIKE_LEVEL = 0.15  # how much better genes of its level may follow a module than all genes do
ONE_SAMPLE = 0.6  # the share of an eigengene's variance that one sample may hold
_FEWEST_SAMPLES = 3
_FEWEST_FOR_ONE_SAMPLE = 5
_CENTRAL, _NEARLY_CENTRAL = 3, 10  # genes that describe a module, and that they are chosen from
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
    # broad_trend, one_sample (its name, or ""), headline (fit for the summary), drivers (a clause,
    # or ""), and the columns of its best row in `terms`, which are missing if it has none.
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
    profiles = gene_profiles(prepared, options)
    if len(rows) < len(profiles):
        profiles = profiles[rows]
    tree = gene_tree(profiles, options, workers)
    terms, drivers = _over(terms, rows), _over(drivers, rows)
    branches = Branches(tree, terms, options)
    searchable = bool(len(branches.tested) and len(branches.nodes))
    if options.published and not searchable:
        return Skipped(_why_no_search(branches, options))
    found = BranchTerms(pd.DataFrame(columns=_HIT_COLUMNS, dtype=int), np.full(1, -np.inf))
    if searchable:
        found = find_branch_terms(branches, options, rng=rng, workers=workers)

    picking = found.table if options.published else found.table[is_sharp(found.table, terms)]
    nodes = tree.first_disjoint(
        score_hits(picking, "node", tree.sizes, terms, options).index.to_numpy()
    )
    chooser = Chooser(profiles, draw_resamples(n_samples, rng), options, rng, workers)
    if options.published:
        choice = chooser.measure([*map(tree.leaves, nodes)])
        hits = hits_of(nodes, found.table, "node")
    else:
        strengths = partial(term_strengths, branches=branches, found=found)
        choice = chooser.choose(tree, [*map(tree.leaves, nodes)], strengths)
        hits = find_group_terms(choice.groups, branches, found, options)
    shapes = [find_shape(profiles, genes) for genes in choice.groups]
    table = _rank(shapes, hits, terms, options).assign(
        stability=pd.Series(choice.stability), tightness_p_value=pd.Series(np.exp(choice.log_p))
    )
    if options.published:
        table["node"] = nodes[table.index]
    hits, shapes = hits_of(table.index.to_numpy(), hits, "group"), [shapes[i] for i in table.index]
    groups = [shape.genes for shape in shapes]
    names = pd.array([f"M{i + 1}" for i in range(len(groups))], "str")

    genes, bins = prepared.genes.take(rows), level_bins(prepared, rows)
    central = [_central_genes(shape, genes) for shape in shapes]
    broad = table["broad_trend"].to_numpy()
    naming = hits if options.published else hits[is_sharp(hits, terms)]
    labels, label_rows = choose_names(naming, terms, central, broad)
    module_terms = describe_hits(hits, groups, terms, genes["gene"], label_rows)
    best = module_terms.drop_duplicates("group").set_index("group").reindex(range(len(groups)))
    level_p = _p_given_level(groups, best["term"], branches, bins)
    by_level = _fails(level_p, found.log_threshold, branches, options) & (label_rows >= 0)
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
        one_sample=pd.array(_lone_samples(axes, prepared.sample_names), "str"),
        drivers=pd.array(driver_clauses(module_drivers, len(groups)), "str"),
    )
    table["stable"] = table["stability"] >= UNSTABLE
    table["headline"] = table["stable"] & ~broad & ~by_level & (table["one_sample"] == "")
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


def gene_profiles(prepared: Prepared, options: ModuleOptions) -> Floats:
    """Return rows whose dot products are the correlations between genes."""
    if options.correlation == "spearman":
        return unit_ranks(prepared.values)
    return unit_rows(prepared.filled)


def gene_tree(profiles: Floats, options: ModuleOptions, workers: Workers = SERIAL) -> Tree:
    if options.measure == "absolute":
        return lay_out(absolute_linkage(profiles))
    return lay_out(average_linkage(profiles, inverse=options.measure == "inverse", workers=workers))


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


def _rank(
    shapes: list[Shape], hits: pd.DataFrame, terms: Terms, options: ModuleOptions
) -> pd.DataFrame:
    """Return a row for each group, under its number, in the order of the modules."""
    sizes = np.array([len(shape.genes) for shape in shapes], np.int64)
    table = pd.DataFrame({"size": sizes}).assign(
        score=score_hits(hits, "group", sizes, terms, options).reindex(range(len(sizes))),
        mean_correlation=np.array([shape.mean_correlation for shape in shapes]),
        explained=np.array([shape.explained for shape in shapes]),
        broad_trend=False,
    )
    if options.published:
        return table
    sharp = hits[is_sharp(hits, terms)]
    held = (sharp["overlap"] / sharp["list_size"]).groupby(sharp["group"]).max()
    held = held.reindex(table.index, fill_value=0).to_numpy()
    broad = (sizes > options.max_size) | (sizes > BROAD_SIZE) & (held < BROAD_SHARE)
    weight = np.sqrt(sizes) * table["mean_correlation"]
    order = np.lexsort((-np.where(held > 0, table["score"], weight), held == 0, broad))
    return table.assign(broad_trend=broad).take(order)


def _central_genes(shape: Shape, genes: pd.DataFrame) -> list[str]:
    """Return the most central genes, passing over bare identifiers where known genes are near."""
    near = shape.genes[:_NEARLY_CENTRAL]
    unknown = genes["annotation_row"].to_numpy()[near] < 0
    return genes["gene"].array[near[np.argsort(unknown, kind="stable")[:_CENTRAL]]].tolist()


def _lone_samples(axes: Floats, names: list[str]) -> list[str]:
    """Return the sample that makes most of each axis, where one does."""
    shares = np.square(axes)
    lone = (shares.max(axis=1) > ONE_SAMPLE) & (len(names) >= _FEWEST_FOR_ONE_SAMPLE)
    return [names[i] if alone else "" for i, alone in zip(shares.argmax(axis=1), lone, strict=True)]


def _by_module(table: pd.DataFrame, names: pd.api.extensions.ExtensionArray) -> pd.DataFrame:
    return table.drop(columns="group").assign(module=names[table["group"].to_numpy()])


def _gene_table(
    shapes: list[Shape], names: pd.api.extensions.ExtensionArray, genes: pd.DataFrame
) -> pd.DataFrame:
    leaves = np.concatenate([np.empty(0, int), *(shape.genes for shape in shapes)])
    table = genes[["gene", "gene_id"]].take(leaves).reset_index(names="row")
    table.insert(0, "module", names.repeat([len(shape.genes) for shape in shapes]))
    return table.assign(centrality=np.concatenate([[], *(shape.centrality for shape in shapes)]))


def _p_given_level(groups: list[Ints], terms: pd.Series, branches: Branches, bins: Ints) -> Floats:
    """Return each term's p in its group, against genes of like mean expression."""
    p = np.full(len(groups), np.nan)
    for i in np.flatnonzero(terms.notna()):
        term = int(terms[i])
        in_term, in_group = np.zeros((2, len(bins)), bool)
        in_term[branches.terms.members(term)] = in_group[groups[i]] = True
        background = branches.background_of(term)
        p[i] = stratified_tail(in_term[background], in_group[background], bins[background])
    return p


def _fails(p: Floats, log_threshold: float, branches: Branches, options: ModuleOptions) -> Bools:
    """Hold p to the tree-wide threshold, or else to Bonferroni's for one branch."""
    if options.correction == "tree":
        return p >= np.exp(log_threshold)
    return p > options.significance / (1 if options.correction == "none" else len(branches.tested))
