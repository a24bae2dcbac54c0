"""The complete tables of terms and classes."""

from collections.abc import Iterable, Sequence, Set

import numpy as np
import pandas as pd

from reportgen.analyses.classes.analysis import Classes
from reportgen.analyses.classes.term_links import EVIDENCE
from reportgen.analyses.classes.verdicts import NO_EVIDENCE
from reportgen.analyses.columns import COUNT_KEYS, P_KEYS, TERM_KEYS
from reportgen.arrays import Bools
from reportgen.document import Export

_TERM = ["direction", "source", "term_id"]
_CLASS = ["source", "class", "term_id", "term_name"]

Marked = Set[tuple[str, str, str]]  # see `weighted_terms`


def is_marked(rows: pd.DataFrame, found: Classes, marked: Marked) -> Bools:
    """Tell which rows have the best verdict, and the weighted test's agreement."""
    keys = zip(*(rows[key].tolist() for key in _TERM), strict=True)
    agrees = np.array([key in marked for key in keys], bool)
    return agrees & (rows["verdict"] == found.best_verdict).to_numpy()


def _stack(parts: Iterable[tuple[Classes, pd.DataFrame]], *columns: str) -> pd.DataFrame:
    """Return some columns of the tables, after `comparison` and `direction`."""
    keys = ["comparison", "direction", *columns]
    tables = [
        rows.assign(comparison=found.comparison.name)[keys] for found, rows in parts if len(rows)
    ]
    return pd.concat(tables, ignore_index=True) if tables else pd.DataFrame(columns=keys)


def group_summaries(classes: Sequence[Classes]) -> pd.DataFrame:
    parts = (
        (found, groups.summary.assign(direction=direction))
        for found in classes
        for direction, groups in found.groups.items()
    )
    return _stack(parts, "threshold", "silhouette", "groups", "genes", "mean", "sd")


def class_exports(classes: Sequence[Classes], marked: Sequence[Marked]) -> list[Export]:
    """`marked` holds, for each comparison, the terms with which the weighted test agrees."""
    enrichment = _stack(
        (
            (found, test.enrichment.assign(direction=test.direction))
            for found in classes
            for test in found.lists
        ),
        *(*TERM_KEYS, *COUNT_KEYS, "expected_overlap", *P_KEYS, "genes", "enriched"),
    )
    ranked = _stack(
        (
            (found, _with_class(verdicts.table, found, marks))
            for found, marks in zip(classes, marked, strict=True)
            for verdicts in (found.terms, found.drivers)
        ),
        *(*TERM_KEYS, "verdict", "effect", *P_KEYS, "statistic", "group", "class", "weighted"),
        *("term_size", "n_leading", "correlation", "genes"),
    )
    ranked = ranked.round({"effect": 6, "log10_p_value": 4, "statistic": 3, "correlation": 3})
    members = _stack(
        ((found, found.members) for found in classes),
        *(*_CLASS, "link", "linked_to", "theme", "verdict", "overlap", *P_KEYS, *EVIDENCE, "genes"),
    )
    summary = _stack(
        ((found, found.classes.assign(genes=found.classes["class_genes"])) for found in classes),
        *(*_CLASS, "verdict", "effect", "group", "n_terms", "n_themes", "n_coexpressed", "n_genes"),
        *("coverage", "score", "main", "firm", "genes"),
    )
    groups = _stack(
        (
            (
                found,
                found.comparison.genes.take(found.comparison.lists[direction])
                .assign(direction=direction, group=groups.labels + 1)
                .sort_values("group", kind="stable"),
            )
            for found in classes
            for direction, groups in found.groups.items()
        ),
        *("group", "gene", "gene_id"),
    )
    return [
        Export("ranked_enrichment", ranked, (ranked["verdict"] != NO_EVIDENCE).to_numpy(bool)),
        Export("classes", members),
        Export("class_summary", summary),
        Export("enrichment", enrichment.iloc[:, :-1], enrichment["enriched"].to_numpy(bool)),
        Export("gene_groups", groups, sheet=False),
        Export("gene_group_summary", group_summaries(classes), sheet=False),
    ]


def _with_class(table: pd.DataFrame, found: Classes, marked: Marked) -> pd.DataFrame:
    classes = table[_TERM].merge(found.members[[*_TERM, "class"]], how="left")["class"]
    return table.assign(
        **{"class": classes.astype("Int64")}, weighted=is_marked(table, found, marked)
    )
