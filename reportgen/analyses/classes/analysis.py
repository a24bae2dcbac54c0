"""From a comparison's lists to enriched terms, and from those to functional classes."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import sparse

from reportgen.analyses.classes.list_groups import GeneGroups, group_genes
from reportgen.analyses.classes.ranked_enrichment import rank_terms
from reportgen.analyses.classes.set_scores import unit_residuals
from reportgen.analyses.classes.term_links import (
    COEXPRESSED,
    LEAD,
    link_terms,
    link_terms_as_published,
)
from reportgen.analyses.classes.term_profiles import Profiles, correlation_df
from reportgen.analyses.comparisons.analysis import Comparison
from reportgen.analyses.comparisons.design import Direction
from reportgen.analyses.enrichment import (
    adjust_together,
    background_masks,
    enrich,
    join_genes,
    passes_by_source_only,
)
from reportgen.annotation import Annotation, Terms
from reportgen.arrays import Bools
from reportgen.parallel import SERIAL, Workers
from reportgen.spec.classes import ClassOptions
from reportgen.stats.hypergeometric import log_tail
from reportgen.stats.linear_model import Model
from reportgen.stats.rows import unit_rows
from reportgen.study import Prepared

MOST_TERMS = 3000  # of one source and list that enter classes: every pair of them is tested


@dataclass(frozen=True, eq=False)
class ListClasses:
    """What one list of genes is rich in."""

    direction: Direction
    enrichment: pd.DataFrame  # from `enrich`, with `enriched`: whether the term passed
    pooled: bool  # whether its adjusted p are those over all sources; see `passes_by_source_only`
    # A row for each enriched term, by class and then best first: its row of `enrichment` with its
    # genes in the list's order, `class`, and the evidence of `link_terms`.
    members: pd.DataFrame
    # A row for each class, by rank: `class` (the rank, over all sources); its lead's row of
    # `members`; n_terms; n_coexpressed; class_genes and n_genes (the listed genes of all its
    # terms); coverage; score (-log10 p of those genes, which is no p-value); and `main`: whether
    # its lead stays enriched without the genes of better main classes, of any source.
    classes: pd.DataFrame
    groups: GeneGroups
    link_df: int  # of the test for co-expression; below 1 there is none

    @property
    def main_classes(self) -> pd.DataFrame:
        return self.classes[self.classes["main"]]


@dataclass(frozen=True, eq=False)
class Classes:
    """The terms and classes of one comparison."""

    comparison: Comparison
    options: ClassOptions
    lists: tuple[ListClasses, ...]  # of the lists that hold any gene
    ranked: pd.DataFrame | None  # from `rank_terms`; None for ready-made lists

    def lead_terms(self, most: int) -> list[tuple[str, str]]:
        """Return the source and id of the best main classes' leads, from each list in turn."""
        leads = [
            (place, side, source, term_id)
            for side, found in enumerate(self.lists)
            for place, (source, term_id) in enumerate(
                found.main_classes[["source", "term_id"]].values
            )
        ]
        return list(dict.fromkeys(lead[2:] for lead in sorted(leads)))[:most]


def find_classes(
    comparison: Comparison,
    prepared: Prepared,
    annotation: Annotation,
    terms: Terms,
    options: ClassOptions,
    *,
    workers: Workers = SERIAL,
) -> Classes:
    """Test the terms of each list, and join the enriched ones into classes, source by source.

    `terms` are those of the prepared genes; a background from a file gets its own.
    """
    design = comparison.design
    ranked = rank_terms(design, prepared, terms, options, workers) if design else None
    if comparison.genes is not prepared.genes:
        terms = annotation.terms_of(comparison.genes)
    lists = tuple(
        _classes_of_list(comparison, direction, prepared, terms, options, workers)
        for direction, listed in comparison.lists.items()
        if len(listed)
    )
    return Classes(comparison, options, lists, ranked)


def _classes_of_list(
    comparison: Comparison,
    direction: Direction,
    prepared: Prepared,
    terms: Terms,
    options: ClassOptions,
    workers: Workers,
) -> ListClasses:
    listed, names = comparison.lists[direction], comparison.genes["gene"]
    enrichment, pooled = _enrich_list(comparison.members(direction), terms, names, options)
    members = enrichment[enrichment["enriched"]].groupby("source").head(MOST_TERMS)
    members = members.reset_index(drop=True)
    whole = terms.membership[members["term"].to_numpy()]
    hits = whole[:, listed].sorted_indices()
    groups = group_genes(comparison, direction, prepared, options, workers)
    profiles = _profiles(comparison, direction, prepared)

    published, pieces = options.method == "published", []
    for rows in members.groupby("source").indices.values():
        list_size, background_size = members.loc[rows[0], ["list_size", "background_size"]]
        if published:
            links = link_terms_as_published(hits[rows], groups.labels, list_size, options)
        else:
            links = link_terms(hits[rows], whole[rows], background_size, profiles, options, workers)
        pieces.append(links.assign(lead=rows[links["lead"]]).set_axis(rows))
    links = (
        pd.concat(pieces) if pieces else link_terms_as_published(hits, groups.labels, 0, options)
    )
    members = members.assign(genes=join_genes(hits, names.iloc[listed])).join(links)

    classes = _rank_classes(members, hits, whole, names.iloc[listed], by_union=published)
    classes["main"] = _are_main(classes, members, terms, comparison.members(direction), options)
    members["class"] = members["lead"].map(classes.set_index("lead")["class"])
    members = members.sort_values("class", kind="stable", ignore_index=True)
    return ListClasses(
        direction, enrichment, pooled, members, classes, groups, correlation_df(profiles)
    )


def _enrich_list(
    listed: Bools, terms: Terms, names: pd.Series, options: ClassOptions
) -> tuple[pd.DataFrame, bool]:
    """Return the table of `enrich` with the column `enriched`, and whether it was pooled."""
    table = enrich(
        listed,
        terms,
        names,
        sizes=options.sizes,
        background=options.background,
        ease=options.ease,
        correction=options.correction,
    )
    log_p, by_source = table[["log10_p_value", "log10_adjusted_p_value"]].to_numpy().T * np.log(10)
    pooled = options.select_by == "adjusted" and passes_by_source_only(
        log_p, by_source, options.correction, options.alpha
    )
    if pooled:
        table = adjust_together(table, options.correction)
    p = table["p_value" if options.select_by == "raw" else "adjusted_p_value"]
    return table.assign(enriched=(p <= options.alpha) & (table["overlap"] > 0)), pooled


def _profiles(comparison: Comparison, direction: Direction, prepared: Prepared) -> Profiles:
    """Return the listed genes without the comparison's own effect, which they all share."""
    design = comparison.design
    if design:
        values = design.response(prepared.filled[comparison.lists[direction]])
        return Profiles(
            unit_residuals(values, design.model), design.model.residual_df, effect_removed=True
        )
    centred = {}
    for side, listed in comparison.lists.items():
        rows = comparison.matrix_rows[listed]
        centred[side] = unit_rows(prepared.filled[rows]) * (rows[:, None] >= 0)
    values, n = centred.pop(direction), len(prepared.sample_names)
    # The model is unknown, but the mean profile of the opposite list follows its effect.
    opposite = np.reshape([rows.sum(axis=0) for rows in centred.values()], (-1, n)).T
    model = Model.plain(opposite)
    return Profiles(unit_residuals(values, model), model.residual_df, effect_removed=False)


def _rank_classes(
    members: pd.DataFrame,
    hits: sparse.csr_array,
    whole: sparse.csr_array,
    names: pd.Series,
    *,
    by_union: bool,
) -> pd.DataFrame:
    """Return a row for each class, ranked by its lead or by the enrichment of its terms as one."""
    classes = members[members["link"] == LEAD].reset_index(drop=True)
    of_term = np.searchsorted(classes["lead"], members["lead"])
    joined = sparse.csr_array(
        (np.ones(len(members), bool), (of_term, np.arange(len(members)))),
        shape=(len(classes), len(members)),
    )
    genes = (joined @ hits).sorted_indices()
    n_genes, list_size = np.diff(genes.indptr), classes["list_size"]
    size = np.diff((joined @ whole).indptr)
    log_p = log_tail(n_genes, classes["background_size"], size, list_size)
    order = np.argsort(log_p, kind="stable") if by_union else np.arange(len(classes))
    classes = classes.assign(
        n_terms=np.bincount(of_term, minlength=len(classes)),
        n_coexpressed=np.bincount(of_term[members["link"] == COEXPRESSED], minlength=len(classes)),
        class_genes=join_genes(genes, names),
        n_genes=n_genes,
        coverage=n_genes / list_size,
        score=-log_p / np.log(10),
    ).take(order)
    return classes.assign(**{"class": np.arange(1, len(classes) + 1)}).reset_index(drop=True)


def _are_main(
    classes: pd.DataFrame, members: pd.DataFrame, terms: Terms, listed: Bools, options: ClassOptions
) -> Bools:
    """Tell which leads stay enriched once the genes of all better such leads are set aside.

    Enriched means as much so as the weakest term that passed in the same source.
    """
    backgrounds = dict(zip(terms.sources, background_masks(terms, options.background), strict=True))
    weakest = members.groupby("source")["log10_p_value"].max() * np.log(10)
    free = np.ones(len(listed), bool)
    main = np.zeros(len(classes), bool)
    for i, (term, source) in enumerate(classes[["term", "source"]].values):
        genes, background = terms.members(term), backgrounds[source] & free
        own = genes[free[genes]]
        hits = np.count_nonzero(listed[own])
        left = np.count_nonzero(background), len(own), np.count_nonzero(background & listed)
        main[i] = len(own) == len(genes) or log_tail(hits - options.ease, *left) <= weakest[source]
        free[genes] &= not main[i]
    return main
