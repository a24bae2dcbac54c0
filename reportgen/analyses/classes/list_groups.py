"""The co-expression groups of one gene list."""

import math
from dataclasses import asdict, dataclass

import numpy as np
import pandas as pd

from reportgen.analyses.classes.gene_groups import cut_by_silhouette, seed_groups, summarise_groups
from reportgen.analyses.comparisons.analysis import Comparison
from reportgen.analyses.comparisons.design import Direction
from reportgen.arrays import Ints
from reportgen.parallel import Workers
from reportgen.spec.classes import ClassOptions
from reportgen.stats.spearman import spearman_matrix, unit_ranks
from reportgen.study import Prepared

STRICT_CORRELATION = 0.95  # the paper's second threshold
_LEAST = 3  # genes, and samples


@dataclass(frozen=True, eq=False)
class GeneGroups:
    """Genes of a list that rise and fall together."""

    labels: Ints  # for each gene of the list, from 0 in the order of the seeds; some hold one gene
    n_correlated: int  # the first genes of the list that are in the matrix, up to a limit
    # The paper's Table 2, a row for each way of grouping: threshold (NaN for hierarchical
    # clustering), silhouette (NaN for the others), and the fields of `GroupSummary`.
    summary: pd.DataFrame


def group_genes(
    comparison: Comparison,
    direction: Direction,
    prepared: Prepared | None,
    options: ClassOptions,
    workers: Workers,
) -> GeneGroups:
    """Group a list's genes around seeds, on the samples of the comparison."""
    listed, design = comparison.lists[direction], comparison.design
    if prepared is None:
        return GeneGroups(np.arange(len(listed)), 0, pd.DataFrame())
    columns = design.columns if design else np.arange(len(prepared.sample_names))
    places = np.flatnonzero(comparison.matrix_rows[listed] >= 0)[: most_correlated(len(columns))]
    if min(len(places), len(columns)) < _LEAST:
        return GeneGroups(np.arange(len(listed)), 0, pd.DataFrame())
    if options.seed_order == "identifier":
        identifiers = comparison.genes["gene_id"].to_numpy(str)[listed[places]]
        places = places[np.argsort(identifiers, kind="stable")]
    values = prepared.values[np.ix_(comparison.matrix_rows[listed[places]], columns)]
    correlations = spearman_matrix(values, workers)
    present = ~np.isnan(values) if options.group_permutation_test else None

    by_threshold = {
        threshold: seed_groups(correlations, threshold, present)
        for threshold in (options.group_correlation, STRICT_CORRELATION)
    }
    rows = [
        {"threshold": threshold, **asdict(summarise_groups(correlations, groups))}
        for threshold, groups in by_threshold.items()
    ]
    clusters, silhouette = cut_by_silhouette(unit_ranks(values), correlations, workers)
    rows.append({"silhouette": silhouette, **asdict(summarise_groups(correlations, clusters))})

    labels = len(listed) + np.arange(len(listed))
    labels[places] = by_threshold[options.group_correlation]
    return GeneGroups(np.unique(labels, return_inverse=True)[1], len(places), pd.DataFrame(rows))


def most_correlated(n_samples: int) -> int:
    """Return how many genes of a list are grouped: the work grows as genes² x samples."""
    return min(5000, math.isqrt(2_000_000_000 // n_samples))
