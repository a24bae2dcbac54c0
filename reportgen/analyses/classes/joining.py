"""From terms with a verdict to ranked classes."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import sparse, special

from reportgen.analyses.classes.list_groups import GeneGroups
from reportgen.analyses.classes.list_tests import ListTest
from reportgen.analyses.classes.published import link_terms_as_published
from reportgen.analyses.classes.term_links import COEXPRESSED, LEAD, link_terms
from reportgen.analyses.classes.term_profiles import Profiles
from reportgen.analyses.classes.verdicts import (
    CHANGED,
    NO_EVIDENCE,
    Verdicts,
    listed_genes,
    prominence,
    strength,
)
from reportgen.analyses.comparisons.analysis import Comparison
from reportgen.analyses.comparisons.design import Direction
from reportgen.analyses.enrichment import join_genes
from reportgen.arrays import Bools, Floats, Ints
from reportgen.spec.classes import ClassOptions
from reportgen.stats.hypergeometric import log_tail

MOST_PUBLISHED = 3000  # terms of one source and list that enter the published test
# A term's prominence is multiplied by these when leads are chosen, so that of terms that say much
# the same, one that a biologist knows gives the name.
_BY_SOURCE = {"Hallmark": 1.5, "GO:CC": 0.85, "GO:MF": 0.8, "WikiPathways": 0.8}
_ROUNDABOUT = re.compile(r"(?i)\b(regulation of|involved in)\b|.{50}")
_IF_ROUNDABOUT = 0.8
_LARGE_CHANGE = 1  # log2
_MOST_REPEATED = 0.5  # of a main lead's genes, in the leads of better main classes


@dataclass(frozen=True, eq=False)
class Joined:
    """The classes of a comparison, by direction and then by rank."""

    # A row for each term in a class, by class, theme and then best first: its row of
    # `Verdicts.table`, whose position is `row`; `class`; `theme` (from 1 in a class, its lead's
    # first); `heads_theme`; `linked_to` and `linked_name` (a term); `link` and its evidence;
    # `genes` (all its leading genes) and `overlap` (how many of its genes are listed).
    members: pd.DataFrame
    # A row for each class: its lead's row of `members`; n_terms, n_themes and n_coexpressed;
    # n_genes and class_genes (the leading genes of all its terms); coverage (the share of the list
    # in its terms); score (by which it is ranked); and `main`: whether its lead is more than the
    # genes of better main leads over again.
    classes: pd.DataFrame


@dataclass(frozen=True, eq=False)
class Linked:
    """Terms with the columns of `link_terms`. Leads rank by `later`, then by `score`."""

    table: pd.DataFrame
    genes: sparse.csr_array  # by which they were linked


def link_by_default(verdicts: Verdicts, profiles: Profiles, options: ClassOptions) -> Linked:
    """Link all terms with a verdict, across sources. A changed term leads before any other."""
    table = verdicts.table[verdicts.table["verdict"] != NO_EVIDENCE]
    score = prominence(table) * _familiarity(table)
    table = table.assign(score=score, later=table["verdict"] != CHANGED, row=table.index)
    table = table.take(np.lexsort([-score, table["later"]])).reset_index(drop=True)
    rows = table["row"].to_numpy()
    leading, down = verdicts.leading[rows], (table["direction"] == "down").to_numpy()
    # A gene near the middle of the ranking could lead on both sides: give each its own columns.
    n_genes, offsets = leading.shape[1], np.repeat(down, np.diff(leading.indptr))
    apart = leading.data, leading.indices + n_genes * offsets, leading.indptr
    by_side = sparse.csr_array(apart, (len(rows), 2 * n_genes), copy=True)
    links = link_terms(table, by_side, verdicts.sets[rows], profiles, options)
    return Linked(table.assign(**links), leading)


def _familiarity(table: pd.DataFrame) -> Floats:
    roundabout = [bool(_ROUNDABOUT.search(name)) for name in table["term_name"]]
    by_source = table["source"].map(_BY_SOURCE).astype(float).fillna(1).to_numpy()
    return by_source * np.where(roundabout, _IF_ROUNDABOUT, 1)


def link_as_published(
    verdicts: Verdicts,
    comparison: Comparison,
    genes: Ints,
    lists: Sequence[ListTest],
    groups: Mapping[Direction, GeneGroups],
    options: ClassOptions,
) -> Linked:
    """Link the enriched terms of each list, and score a class by their enrichment as one term."""
    row_of_term = pd.Series(verdicts.table.index, verdicts.table["term"])
    tables: list[pd.DataFrame] = []
    for test in lists:
        table = test.enrichment[test.enrichment["enriched"]].groupby("source").head(MOST_PUBLISHED)
        table = table[table["term"].isin(row_of_term.index)].reset_index(drop=True)
        rows = row_of_term[table["term"]].to_numpy()
        places = pd.Index(comparison.lists[test.direction]).get_indexer(pd.Index(genes))
        whole, listed = verdicts.sets[rows], np.flatnonzero(places >= 0)
        hits, labels = whole[:, listed], groups[test.direction].labels[places[listed]]
        links = link_terms_as_published(hits, table, labels, options)
        of_class = _membership(links["lead"].to_numpy(), len(table))
        overlap, size = (np.diff((of_class @ sets).indptr) for sets in (hits, whole))
        log_p = log_tail(overlap, table["background_size"], size, table["list_size"])
        links[["theme", "linked_to", "lead"]] += sum(map(len, tables))
        own = verdicts.table.take(rows).reset_index(drop=True).assign(**table, **links, row=rows)
        if test.direction != "changed":
            own["side"] = int(test.direction == "down")
        tables.append(own.assign(direction=test.direction, score=-log_p / np.log(10), later=False))
    table = pd.concat(tables, ignore_index=True)
    sets = verdicts.sets[table["row"].to_numpy()]
    return Linked(table, listed_genes(sets, table["direction"].to_numpy(), comparison, genes))


def _membership(labels: Ints, n_labels: int) -> sparse.csr_array:
    """Return labels x terms."""
    entries = np.ones(len(labels), bool), (labels, np.arange(len(labels)))
    return sparse.csr_array(entries, (n_labels, len(labels)))


def rank_classes(linked: Linked, verdicts: Verdicts, comparison: Comparison, genes: Ints) -> Joined:
    """Number the classes of each direction, best first, and the themes of each class."""
    table, names = linked.table, comparison.genes["gene"].iloc[genes]
    directions = pd.Index(list(comparison.lists)).get_indexer(pd.Index(table["direction"]))
    leads = np.flatnonzero(table["link"] == LEAD)
    keys = [-table["score"].to_numpy(), table["later"].to_numpy(), directions]
    leads = leads[np.lexsort([key[leads] for key in keys])]
    place = pd.Index(leads).get_indexer(pd.Index(table["lead"]))  # of each term's class
    rank = np.arange(len(leads)) - np.searchsorted(directions[leads], directions[leads]) + 1

    whole = verdicts.sets[table["row"].to_numpy(int)]
    hits = listed_genes(whole, table["direction"].to_numpy(), comparison, genes)
    partners = table.take(table["linked_to"].to_numpy(int)).set_axis(table.index)
    members = table.assign(
        **{"class": rank[place]},
        heads_theme=table["theme"] == table.index,
        theme=table["theme"]
        .mask(table["theme"] == table["lead"], -1)
        .groupby(place)
        .rank(method="dense")
        .astype(int),
        linked_to=partners["term_id"].where(table["link"] != LEAD, ""),
        linked_name=partners["term_name"],
        overlap=np.diff(hits.indptr),
        genes=join_genes(linked.genes, names),
    )
    of_class = _membership(place, len(leads))
    union = _most_often_first(of_class, linked.genes)
    list_sizes = np.array([np.isin(listed, genes).sum() for listed in comparison.lists.values()])
    list_size = (
        members["list_size"].take(leads)
        if "list_size" in members
        else list_sizes[directions[leads]]
    )
    classes = members.take(leads).reset_index(drop=True)
    classes = classes.assign(
        n_terms=np.diff(of_class.indptr),
        n_themes=of_class @ members["heads_theme"].to_numpy(int),
        n_coexpressed=of_class @ (members["link"] == COEXPRESSED).to_numpy(int),
        n_genes=np.diff(union.indptr),
        class_genes=join_genes(union, names),
        coverage=np.diff((of_class @ hits).indptr) / np.maximum(np.asarray(list_size), 1),
        main=_are_main(linked.genes[leads], directions[leads]),
    )
    order = np.lexsort([members["theme"], place])
    return Joined(members.take(order).reset_index(drop=True), classes)


def _most_often_first(of_class: sparse.csr_array, genes: sparse.csr_array) -> sparse.csr_array:
    """Return classes x genes, with those first that lead the most terms of a class."""
    times = of_class.astype(np.int64) @ genes.copy().astype(np.int64)
    rows = np.repeat(np.arange(times.shape[0]), np.diff(times.indptr))
    order = np.lexsort([times.indices, -times.data, rows])
    return sparse.csr_array((times.data[order], times.indices[order], times.indptr), times.shape)


def _are_main(genes: sparse.csr_array, directions: Ints) -> Bools:
    taken = np.zeros((directions.max(initial=0) + 1, genes.shape[1]), bool)
    main = np.zeros(len(directions), bool)
    for row, own in enumerate(np.split(genes.indices, genes.indptr[1:-1])[: len(directions)]):
        main[row] = taken[directions[row], own].sum() < _MOST_REPEATED * len(own)
        taken[directions[row], own] |= main[row]
    return main


def are_firm(joined: Joined, n_tested: int, span: float, options: ClassOptions) -> Bools:
    """Tell which main classes of the best verdict would pass without the other classes' terms.

    Hundreds of terms of one true signal ease the correction for all others. The few false ones that
    it then tolerates are unlike the rest, and would each lead a class. So Benjamini-Hochberg is put
    to each class by itself, among all tested terms, with each other firm class counting as one
    finding. The class that comes nearest is always firm. So is one whose lead changes twofold
    (its effect times `span`) and passes Bonferroni's correction against random genes. Where none
    is more than suggestive, nearness says little, and the most prominent class is firm too.
    """
    classes, members = joined.classes, joined.members
    firm = classes["main"].to_numpy(bool, copy=True)
    if options.method == "published" or options.select_by == "raw" or not firm.any():
        return firm
    firm &= (classes["later"] == classes["later"][firm].min()).to_numpy()
    within = members.groupby("lead")["p_value"].rank(method="max")
    wanting = members["p_value"] * n_tested / options.alpha - within  # findings, for a term to pass
    wanting = wanting.groupby(members["lead"]).min()[classes["lead"][firm]].to_numpy()
    ordered = np.sort(wanting)
    passes = wanting <= ordered[ordered <= np.arange(len(ordered))].max(initial=ordered[0])
    far = strength(classes[firm]) >= -special.ndtri(options.alpha / 2 / n_tested)
    scores = classes["score"][firm].to_numpy()
    passes |= classes["later"][firm].to_numpy() & (scores == scores.max())
    firm[firm] = passes | (far & (classes["effect"][firm].abs() * span >= _LARGE_CHANGE))
    return firm
