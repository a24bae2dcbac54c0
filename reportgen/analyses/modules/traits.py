"""What kind of module each group is, and what should make a reader doubt it."""

import numpy as np
import pandas as pd

from reportgen.analyses.expression_level import stratified_tail
from reportgen.analyses.modules.branch_terms import Branches, score_hits
from reportgen.analyses.modules.names import is_sharp
from reportgen.analyses.modules.shapes import Shape
from reportgen.annotation import Terms
from reportgen.arrays import Bools, Floats, Ints
from reportgen.spec.modules import ModuleOptions

BROAD_SIZE = 300  # a larger module is a broad trend, unless one sharp term holds...
BROAD_SHARE = 1 / 3  # ...so much of it
LIKE_LEVEL = 0.15  # how much better genes of its level may follow a module than all genes do
ONE_SAMPLE = 0.6  # the share of an eigengene's variance that one sample may hold
_FEWEST_FOR_ONE_SAMPLE = 5
_CENTRAL, _NEARLY_CENTRAL = 3, 10  # genes that describe a module, and that they are chosen from


def rank_groups(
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


def central_genes(shape: Shape, genes: pd.DataFrame) -> list[str]:
    """Return the most central genes, passing over bare identifiers where known genes are near."""
    near = shape.genes[:_NEARLY_CENTRAL]
    unknown = genes["annotation_row"].to_numpy()[near] < 0
    return genes["gene"].array[near[np.argsort(unknown, kind="stable")[:_CENTRAL]]].tolist()


def lone_samples(axes: Floats, names: list[str]) -> list[str]:
    """Return the sample that makes most of each axis, where one does."""
    shares = np.square(axes)
    lone = (shares.max(axis=1) > ONE_SAMPLE) & (len(names) >= _FEWEST_FOR_ONE_SAMPLE)
    return [names[i] if alone else "" for i, alone in zip(shares.argmax(axis=1), lone, strict=True)]


def p_given_level(groups: list[Ints], terms: pd.Series, branches: Branches, bins: Ints) -> Floats:
    """Return each term's p in its group, against genes of like mean expression."""
    p = np.full(len(groups), np.nan)
    for i in np.flatnonzero(terms.notna()):
        term = int(terms[i])
        in_term, in_group = np.zeros((2, len(bins)), bool)
        in_term[branches.terms.members(term)] = in_group[groups[i]] = True
        background = branches.background_of(term)
        p[i] = stratified_tail(in_term[background], in_group[background], bins[background])
    return p


def misses_threshold(
    p: Floats, log_threshold: float, branches: Branches, options: ModuleOptions
) -> Bools:
    """Hold p to the tree-wide threshold, or else to Bonferroni's for one branch."""
    if options.correction == "tree":
        return p >= np.exp(log_threshold)
    return p > options.significance / (1 if options.correction == "none" else len(branches.tested))
