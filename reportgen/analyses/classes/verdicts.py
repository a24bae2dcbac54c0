"""One verdict on each term, with its effect and its leading genes."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from scipy import sparse, special

from reportgen.analyses.classes.evidence import Evidence
from reportgen.analyses.classes.leading_genes import first_genes, leading_genes
from reportgen.analyses.classes.list_tests import ListTest
from reportgen.analyses.classes.set_scores import (
    SampleScores,
    SetScores,
    score_sets,
    score_sets_alone,
)
from reportgen.analyses.comparisons.analysis import Comparison
from reportgen.analyses.enrichment import describe_terms, eligible_terms, join_genes, p_columns
from reportgen.annotation import Terms
from reportgen.arrays import Floats, Ints
from reportgen.spec.classes import ClassOptions
from reportgen.stats.corrections import adjust_log

CHANGED, SUGGESTIVE, NO_EVIDENCE = VERDICTS = ("changed", "suggestive", "no evidence")
NAMED_GENES = 10  # of a term's leading genes, in its row
_TYPICAL_SIZES = 30, 200  # of the terms for which it is said what the study could have seen


@dataclass(frozen=True, eq=False)
class Verdicts:
    """The terms of one correction. Genes are those of the `Evidence`."""

    # A row for each tested term, by verdict and then strongest first: the columns of
    # `describe_terms` and `p_columns`; verdict; direction; side (see `side_scores`); group (the
    # contrast's name); effect (the mean log2 change of its genes); statistic (its lean against
    # random genes, as a normal deviate); term_size; correlation; n_leading; and genes (the first).
    table: pd.DataFrame
    sets: sparse.csr_array  # those rows x genes
    leading: sparse.csr_array  # likewise, the furthest first: the leading edge, or the listed genes
    scores: SetScores | None = None  # not in the table's order; None for ready-made lists
    detectable: float = np.nan  # the log2 change with which a typical term would pass by itself

    def count(self, verdict: str) -> int:
        return int((self.table["verdict"] == verdict).sum())


def judge_terms(
    comparison: Comparison,
    evidence: Evidence,
    terms: Terms,
    lists: Sequence[ListTest],
    options: ClassOptions,
) -> Verdicts:
    """Test every term of eligible size, under one correction; see `set_scores`.

    A term that passes is changed if samples bear it out, and suggestive if there are none. One that
    is only enriched in one of `lists` is suggestive too.
    """
    largest = options.max_term_size
    if evidence.basis != "lists":
        largest = min(largest, len(evidence.genes) - 2)
    rows = eligible_terms(terms, (options.min_term_size, largest))
    if evidence.basis == "lists" and not lists:
        rows = rows[:0]
    sets = terms.membership[rows][:, evidence.genes]
    table = describe_terms(terms, rows).assign(term_size=np.diff(sets.indptr))
    by_list = {str(test.direction): test.enrichment.set_index("term").loc[rows] for test in lists}
    if evidence.basis == "lists" or not len(rows):
        found = _from_lists(table, sets, comparison, evidence, by_list)
    else:
        found = _from_scores(table, sets, comparison, evidence, by_list, options)

    table, names = found.table, comparison.genes["gene"].iloc[evidence.genes]
    table = table.assign(
        n_leading=np.diff(found.leading.indptr),
        genes=join_genes(first_genes(found.leading, NAMED_GENES), names),
    )
    verdict = pd.Index(VERDICTS).get_indexer(pd.Index(table["verdict"]))
    weakness = np.where(table["verdict"] == NO_EVIDENCE, table["log10_p_value"], -strength(table))
    order = np.lexsort([weakness, verdict])
    table = table.take(order).reset_index(drop=True)
    return replace(found, table=table, sets=sets[order], leading=found.leading[order])


def strength(table: pd.DataFrame) -> Floats:
    """Return how far terms lean to their side. Of those that pass, p says more of the noise."""
    return table["statistic"].to_numpy(float) * (1 - 2 * (table["side"].to_numpy(int) % 2))


def prominence(table: pd.DataFrame) -> Floats:
    """Return `strength`, less for terms that have it from many genes which hardly change."""
    size = table["effect"].abs()
    return strength(table) * (size / (size + size.median())).fillna(0.5).to_numpy(float)


def _from_scores(
    table: pd.DataFrame,
    sets: sparse.csr_array,
    comparison: Comparison,
    evidence: Evidence,
    by_list: Mapping[str, pd.DataFrame],
    options: ClassOptions,
) -> Verdicts:
    scores = _score(sets, evidence, options)
    log_adjusted = adjust_log(scores.log_p, options.correction)
    passes = log_adjusted <= np.log(options.alpha)
    effect = _mean_changes(sets, evidence.changes, scores.contrast)
    down = np.where(scores.deviate != 0, scores.deviate, effect) < 0
    enriched = {direction: rows["enriched"].to_numpy() for direction, rows in by_list.items()}
    never = np.zeros(len(table), bool)
    in_up, in_down = enriched.get("up", never), enriched.get("down", never)
    down = np.where(~passes & (in_up != in_down), in_down, down)
    sides = 2 * scores.contrast + down

    design, sampled = comparison.design, isinstance(scores, SampleScores)
    names = np.array([contrast.name for contrast in design.contrasts] if design else [""])
    table = table.assign(
        verdict=np.select(
            [passes & sampled, np.any([passes, *enriched.values()], axis=0)],
            [CHANGED, SUGGESTIVE],
            NO_EVIDENCE,
        ),
        direction="changed" if design and not design.signed else np.where(down, "down", "up"),
        side=sides,
        group=names[evidence.contrasts[scores.contrast]],
        effect=effect,
        statistic=scores.deviate,
        correlation=scores.correlation if isinstance(scores, SampleScores) else np.nan,
        **p_columns(scores.log_p, log_adjusted),
    )
    found = Verdicts(table, sets, leading_genes(sets, sides, scores.gene_scores), scores)
    if not isinstance(scores, SampleScores):
        return found
    typical = table["term_size"].between(*_TYPICAL_SIZES).to_numpy()
    return replace(found, detectable=float(np.median(scores.detectable[typical | ~typical.any()])))


def _score(sets: sparse.csr_array, evidence: Evidence, options: ClassOptions) -> SetScores:
    if evidence.rotated is not None:
        level = options.alpha / sets.shape[0]
        return score_sets(evidence.rotated, evidence.levels, sets, level=level)
    assert evidence.statistics is not None
    return score_sets_alone(evidence.statistics, evidence.levels, sets)


def _mean_changes(sets: sparse.csr_array, changes: Floats, contrast: Ints) -> Floats:
    known = np.isfinite(changes)
    own = np.arange(len(contrast)), contrast
    sums, counts = (sets @ np.where(known, changes, 0))[own], (sets @ (1.0 * known))[own]
    return sums / np.where(counts > 0, counts, np.nan)


def _from_lists(
    table: pd.DataFrame,
    sets: sparse.csr_array,
    comparison: Comparison,
    evidence: Evidence,
    by_list: Mapping[str, pd.DataFrame],
) -> Verdicts:
    """Give each term its row of the list in which it does best."""
    columns = ["enriched", "log10_p_value", "log10_adjusted_p_value"]
    found = np.reshape([rows[columns] for rows in by_list.values()], (len(by_list), len(table), 3))
    best = np.lexsort([found[..., 1], -found[..., 0]], axis=0)[:1].ravel()
    enriched, log10_p, log10_adjusted = found[best, np.arange(len(best))].astype(float).T
    direction = np.array(list(by_list), str)[best]
    down = direction == "down"
    deviate = np.maximum(-special.ndtri_exp(log10_p * np.log(10)), 0)
    table = table.assign(
        verdict=np.where(enriched, SUGGESTIVE, NO_EVIDENCE),
        direction=direction,
        side=down.astype(np.int64),
        group="",
        effect=np.nan,
        statistic=np.where(down, -deviate, deviate) + 0.0,
        correlation=np.nan,
        **p_columns(log10_p * np.log(10), log10_adjusted * np.log(10)),
    )
    return Verdicts(table, sets, listed_genes(sets, direction, comparison, evidence.genes))


def listed_genes(
    sets: sparse.csr_array, directions: np.ndarray, comparison: Comparison, genes: Ints
) -> sparse.csr_array:
    """Return each set's genes in the list of its direction, in the list's order."""
    rows = np.repeat(np.arange(sets.shape[0]), np.diff(sets.indptr))
    places = np.full(sets.nnz, -1)
    for direction, listed in comparison.lists.items():
        own = (directions == direction)[rows]
        places[own] = pd.Index(listed).get_indexer(pd.Index(genes))[sets.indices[own]]
    kept = np.flatnonzero(places >= 0)
    kept = kept[np.lexsort([places[kept], rows[kept]])]
    starts = np.searchsorted(rows[kept], np.arange(sets.shape[0] + 1))
    return sparse.csr_array((sets.data[kept], sets.indices[kept], starts), sets.shape)
