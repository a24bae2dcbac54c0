"""From a comparison to a verdict on each term, and from those to functional classes."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from reportgen.analyses.classes.evidence import Evidence, gather_evidence
from reportgen.analyses.classes.joining import (
    are_firm,
    link_as_published,
    link_by_default,
    rank_classes,
)
from reportgen.analyses.classes.list_groups import GeneGroups, group_genes
from reportgen.analyses.classes.list_tests import ListTest, background_of, enrich_lists, terms_for
from reportgen.analyses.classes.set_scores import SampleScores
from reportgen.analyses.classes.term_profiles import Profiles, profiles_without_model
from reportgen.analyses.classes.verdicts import CHANGED, SUGGESTIVE, Verdicts, judge_terms, strength
from reportgen.analyses.comparisons.analysis import Comparison
from reportgen.analyses.comparisons.design import Direction
from reportgen.annotation import Annotation, Terms
from reportgen.parallel import SERIAL, Workers
from reportgen.spec.classes import ClassOptions
from reportgen.study import Prepared

_LARGEST_DRIVER = 2000  # genes: a factor has more targets than a pathway has members
# So large a set can pass with next to no effect. To be named, it needs one of these.
_DRIVER_CHANGE = np.log2(1.25)
_DRIVER_ENRICHMENT = 2


@dataclass(frozen=True, eq=False)
class Classes:
    """The terms and classes of one comparison."""

    comparison: Comparison
    options: ClassOptions
    evidence: Evidence
    lists: tuple[ListTest, ...]  # of the lists that hold any gene
    groups: dict[Direction, GeneGroups]  # of the same lists
    terms: Verdicts  # the functional ones
    drivers: Verdicts  # under a correction of their own; they enter no class
    members: pd.DataFrame  # see `Joined`
    classes: pd.DataFrame  # likewise, with `firm`: see `are_firm`
    link_df: int  # of the test for co-expression; below 1 there is none
    span: float  # turns an effect into the whole change: the range of a slope's variable, else 1

    @property
    def ranked(self) -> pd.DataFrame:
        return self.terms.table

    @property
    def best_verdict(self) -> str:
        """The best that a term can get here."""
        return CHANGED if self.evidence.basis == "samples" else SUGGESTIVE

    @cached_property
    def main_classes(self) -> pd.DataFrame:
        """The main classes: firm, then changed, then suggestive, each direction in turn."""
        main = self.classes[self.classes["main"]]
        later = 2 - main["firm"].astype(int) - (main["verdict"] == CHANGED)
        turn = main.groupby([later, "direction"]).cumcount()
        return main.take(np.lexsort([-main["score"], turn, later]))

    @cached_property
    def firm_classes(self) -> pd.DataFrame:
        """The classes that findings and their figures name, best first."""
        return self.main_classes[self.main_classes["firm"]]

    @property
    def plain_drivers(self) -> pd.DataFrame:
        """The drivers that are beyond doubt and have a clear effect, the plainest first."""
        table = self.drivers.table
        if self.evidence.basis == "lists":
            listed = table["direction"].map({d: len(g) for d, g in self.comparison.lists.items()})
            expected = table["term_size"] * listed.astype(float) / len(self.evidence.genes)
            clear = table["n_leading"] >= _DRIVER_ENRICHMENT * expected
        else:
            clear = table["effect"].abs() * self.span >= _DRIVER_CHANGE
        # Dozens of sets for one true factor lift the false discovery rate's bar for all the rest.
        tried = table.groupby("source")["source"].transform("size") * table["source"].nunique()
        sure = table["p_value"] * tried <= self.options.alpha
        table = table[clear & sure & (table["verdict"] == self.best_verdict)]
        weight = table["effect"].abs().fillna(1) ** 0.5 * strength(table)
        table = table.assign(weight=weight).sort_values("weight", ascending=False, kind="stable")
        near_best = 2 * table["weight"] >= table["weight"].max()
        return table[near_best]

    def lead_terms(self, most: int) -> list[tuple[str, str]]:
        """Return the source and id of the best firm classes' leads."""
        leads = self.firm_classes
        return list(dict.fromkeys(zip(leads["source"], leads["term_id"], strict=True)))[:most]

    def describe(self, side: int) -> str:
        """Return what terms of one side are, such as "higher in T than in B"."""
        if design := self.comparison.design:
            return design.contrasts[self.evidence.contrasts[side // 2]].describe(not side % 2)
        return self.comparison.describe("down" if side % 2 else "up")


def find_classes(
    comparison: Comparison,
    prepared: Prepared | None,
    annotation: Annotation,
    terms: Terms | None,
    options: ClassOptions,
    *,
    workers: Workers = SERIAL,
) -> Classes:
    """Give each term a verdict, and join those with any evidence into classes.

    `terms` are those of the prepared genes; a background from a file gets its own.
    """
    terms = terms_for(comparison, prepared, annotation, terms)
    genes = np.flatnonzero(background_of(terms, options))
    evidence = gather_evidence(comparison, prepared, genes)
    lists = enrich_lists(comparison, prepared, terms, options)
    verdicts = judge_terms(comparison, evidence, terms, lists, options)
    groups = {
        test.direction: group_genes(comparison, test.direction, prepared, options, workers)
        for test in lists
    }
    if isinstance(verdicts.scores, SampleScores):
        profiles = Profiles(verdicts.scores.residuals)
    else:
        profiles = profiles_without_model(comparison, prepared, genes)
    if options.method == "default":
        linked = link_by_default(verdicts, profiles, options)
    elif lists:
        linked = link_as_published(verdicts, comparison, genes, lists, groups, options)
    else:  # the published classes come of lists alone
        linked = link_by_default(replace(verdicts, table=verdicts.table[:0]), profiles, options)
    joined = rank_classes(linked, verdicts, comparison, genes)
    span = comparison.design.question.span if comparison.design else 1.0
    drivers = _judge_drivers(comparison, prepared, annotation, evidence, options)
    return Classes(
        comparison,
        options,
        evidence,
        lists,
        groups,
        verdicts,
        drivers,
        joined.members,
        joined.classes.assign(firm=are_firm(joined, len(verdicts.table), span, options)),
        profiles.link_df,
        span,
    )


def _judge_drivers(
    comparison: Comparison,
    prepared: Prepared | None,
    annotation: Annotation,
    evidence: Evidence,
    options: ClassOptions,
) -> Verdicts:
    drivers = annotation.drivers_of(comparison.genes)
    largest = max(options.max_term_size, _LARGEST_DRIVER)
    options = options.model_copy(update={"max_term_size": largest, "select_by": "adjusted"})
    by_lists = evidence.basis == "lists" and len(drivers.table)
    lists = enrich_lists(comparison, prepared, drivers, options) if by_lists else ()
    verdicts = judge_terms(comparison, evidence, drivers, lists, options)
    names = drivers.table["driver"].to_numpy()[verdicts.table["term"].to_numpy(int)]
    return replace(verdicts, table=verdicts.table.assign(driver=names))
