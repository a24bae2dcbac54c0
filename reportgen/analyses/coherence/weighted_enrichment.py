"""Enrichment weighted by each gene's part in its term, tested by resampling the samples."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from typing import Literal

import numpy as np
import pandas as pd
from scipy import sparse

from reportgen.analyses.coherence.analysis import COHERENT_ABOVE, Coherence
from reportgen.analyses.coherence.resampled_lists import Scheme, plan_lists
from reportgen.analyses.coherence.resampled_overlaps import Members, Tally, tally_overlaps
from reportgen.analyses.coherence.weighted_odds import (
    WEIGHTS,
    log_weighted_tail,
    weight_classes,
    weighted_odds,
)
from reportgen.analyses.comparisons.analysis import Comparison
from reportgen.analyses.comparisons.design import Direction
from reportgen.analyses.enrichment import (
    adjust_by_source,
    describe_terms,
    eligible_terms,
    passes_by_source_only,
    source_codes,
)
from reportgen.annotation import Terms
from reportgen.arrays import Bools, Ints
from reportgen.parallel import SERIAL, Workers
from reportgen.spec.coherence import CoherenceOptions
from reportgen.stats.corrections import adjust_log
from reportgen.study import Prepared

_FOUND_BY = np.array(["", "unweighted", "weighted", "both"])


@dataclass(frozen=True, eq=False)
class WeightedEnrichment:
    """The weighted test of one comparison's lists, beside the same test without weights."""

    comparison: Comparison
    # A row for each list with genes and each tested term, best first within a list: direction,
    # term, source, term_id, term_name, url, coherence_index, overlap, weighted_overlap, list_size,
    # term_size, background_size, log_odds_ratio, standard_error, unweighted_log_odds_ratio, draws;
    # p_value and adjusted_p_value, also with "unweighted_" and "fisher_" before them; significant
    # (the weighted test); agrees (the same, or uncorrected where it was resampled: enough to bear
    # out a term that passed a correction elsewhere); and found_by: which of the weighted and
    # unweighted tests is significant ("both", either's name, or empty).
    table: pd.DataFrame
    scheme: Scheme | Literal["exact"]  # "exact" takes genes to be independent
    # The lists are ready-made, and may come from the matrix that gave the weights and the index.
    circular: bool
    coherent_only: bool  # whether incoherent terms were left out
    options: CoherenceOptions


def weigh_enrichment(
    comparison: Comparison,
    enrichments: Mapping[Direction, pd.DataFrame],
    coherence: Coherence,
    prepared: Prepared,
    terms: Terms,
    options: CoherenceOptions,
    *,
    rng: np.random.Generator,
    workers: Workers = SERIAL,
) -> WeightedEnrichment:
    """Test each term for a weighted overlap with each list that is larger than chance gives.

    Chance is a list of the same length, rebuilt after resampling the samples. That keeps the
    correlation between genes, and leaves the weights and the index as they are, since neither
    looks at the labels. Ready-made lists have no samples, and are compared with random genes.
    Each source is corrected by itself.

    Genes that are listed for the same change correlate with each other, and so earn their own
    weights. Where no resampling or reference guards against that, the weighted p is kept from
    falling below the unweighted one, and incoherent terms stay in.

    `enrichments` holds the table of `enrich` for each list that has genes. Fisher's test is taken
    from it, and only its terms are tested. `terms` are those of the comparison's genes.
    """
    differential = comparison.differential
    background = terms.annotated | (options.background == "all")
    rows = eligible_terms(terms, (options.min_size, options.max_size))
    for enrichment in enrichments.values():
        rows = np.intersect1d(rows, enrichment["term"])
    keys = pd.MultiIndex.from_frame(terms.table[["source", "term_id"]].take(rows))
    scored = coherence.index_by_term.index.get_indexer(keys)
    index = np.where(scored >= 0, coherence.index_by_term.to_numpy()[scored], np.nan)
    circular = differential is None and not coherence.from_reference
    coherent_only = options.coherent_only and not circular
    if coherent_only:
        kept = index > COHERENT_ABOVE
        rows, scored, index = rows[kept], scored[kept], index[kept]

    genes = np.flatnonzero(background)
    members = _weigh(
        terms.membership[rows][:, genes], scored, comparison.matrix_rows[genes], coherence
    )
    sources = source_codes(terms)[rows]
    lists = {direction: comparison.members(direction)[genes] for direction in enrichments}
    lists = {direction: listed for direction, listed in lists.items() if listed.any()}
    scheme: Scheme | Literal["exact"] = "exact"
    tallies: dict[Direction, Tally] = {}
    if differential is not None:
        maker = plan_lists(differential, prepared.filled, genes, options.permutations)
        lengths = {direction: int(listed.sum()) for direction, listed in lists.items()}
        scheme = maker.scheme
        tallies = tally_overlaps(
            maker, lengths, members, sources, options, rng=rng, workers=workers
        )

    described = describe_terms(terms, rows).assign(coherence_index=index)
    tabulate = partial(_tabulate, described, members, sources, options, circular)
    tables = [
        tabulate(side, listed, enrichments[side].set_index("term").loc[rows], tallies.get(side))
        for side, listed in lists.items()
    ]
    table = pd.concat(tables, ignore_index=True) if tables else pd.DataFrame()
    return WeightedEnrichment(comparison, table, scheme, circular, coherent_only, options)


def _weigh(
    membership: sparse.csr_array, scored: Ints, matrix_rows: Ints, coherence: Coherence
) -> Members:
    """Sort members by weight. `scored` and `matrix_rows` find terms and genes in `coherence`."""
    terms, genes = membership.nonzero()
    known = (scored[terms] >= 0) & (matrix_rows[genes] >= 0)
    correlations = np.zeros(len(terms))
    if known.any():
        correlations[known] = coherence.members[scored[terms[known]], matrix_rows[genes[known]]]
    n_terms, n_genes = membership.shape
    rows = weight_classes(correlations).astype(np.int64) * n_terms + terms
    ones = np.ones(len(rows), np.int16)
    return Members(sparse.csr_array((ones, (rows, genes)), (len(WEIGHTS) * n_terms, n_genes)))


def _tabulate(
    described: pd.DataFrame,
    members: Members,
    sources: Ints,
    options: CoherenceOptions,
    circular: bool,
    direction: Direction,
    listed: Bools,
    enrichment: pd.DataFrame,
    tally: Tally | None,
) -> pd.DataFrame:
    hits, sizes = members.totals(listed[:, None].astype(np.int64))[..., 0], members.sizes
    totals = len(listed), int(listed.sum())
    overlap, term_size = hits.sum(axis=0), sizes.sum(axis=0)
    odds = weighted_odds(hits, sizes, *totals)
    all_once = (WEIGHTS == 1)[:, None]
    plain = weighted_odds(all_once * overlap, all_once * term_size, *totals)
    fisher = enrichment["log10_p_value"].to_numpy() * np.log(10)
    weighted, unweighted = (
        tally.log_p if tally else (log_weighted_tail(hits, sizes, *totals), fisher)
    )
    if circular:
        weighted = np.maximum(weighted, unweighted)
    table = described.assign(
        overlap=overlap,
        weighted_overlap=WEIGHTS @ hits,
        list_size=totals[1],
        term_size=term_size,
        background_size=totals[0],
        log_odds_ratio=odds.log_ratio,
        standard_error=odds.standard_error,
        unweighted_log_odds_ratio=plain.log_ratio,
        draws=tally.draws if tally else 0,
    )
    for prefix, log_p in (("", weighted), ("unweighted_", unweighted)):
        table[f"{prefix}p_value"] = np.exp(log_p)
        adjusted = adjust_by_source(log_p, sources, options.correction)
        if not tally and passes_by_source_only(log_p, adjusted, options.correction, options.fdr):
            adjusted = adjust_log(log_p, options.correction)
        table[f"{prefix}adjusted_p_value"] = np.exp(adjusted)
    for column in ("p_value", "adjusted_p_value"):
        table[f"fisher_{column}"] = enrichment[column].to_numpy()
        if not tally:
            table[f"unweighted_{column}"] = table[f"fisher_{column}"]
    table["significant"] = table["adjusted_p_value"] <= options.fdr
    table["agrees"] = table["p_value" if tally else "adjusted_p_value"] <= options.fdr
    found = 2 * table["significant"] + (table["unweighted_adjusted_p_value"] <= options.fdr)
    table["found_by"] = pd.Series(_FOUND_BY[found], table.index, dtype="str")
    table.insert(0, "direction", direction)
    return table.take(np.lexsort([fisher, weighted]))
