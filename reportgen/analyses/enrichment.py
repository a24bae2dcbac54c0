"""Over-representation of terms in a list of genes: the one engine that every stage uses."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from scipy import sparse

from reportgen.annotation import Terms
from reportgen.arrays import Bools, Floats, Ints
from reportgen.spec.base import Background, Correction
from reportgen.stats.corrections import adjust_log
from reportgen.stats.hypergeometric import log_tail


def enrich(
    members: Bools,
    terms: Terms,
    gene_names: Sequence[str] | pd.Series,
    *,
    sizes: tuple[int, int] = (10, 500),
    background: Background = "annotated",
    ease: bool = False,
    correction: Correction = "BH",
    detectability: Floats | None = None,
) -> pd.DataFrame:
    """Test every term of eligible size for holding more of `members` than chance would give.

    The test is the one-sided hypergeometric; `ease` takes one hit away first. Each source is
    corrected by itself, over all its eligible terms, those with no hit too.

    `detectability` gives each gene's chance of being listed, as a multiple of the average. A term
    whose genes are easier to detect than that is tested as if the list were longer by as much.
    No p falls below that of the plain test.

    Returns
    -------
    One row for each term, best first, ties in the order of `terms`: `term` (its row in `terms`),
    `source`, `term_id`, `term_name`, `url`, `overlap`, `list_size`, `term_size`,
    `background_size`, `fold_enrichment`, `expected_overlap`, `p_value`, `log10_p_value`,
    `adjusted_p_value`, `log10_adjusted_p_value` and `genes` (the hits, joined by commas).
    """
    eligible = eligible_terms(terms, sizes)
    sources = source_codes(terms)[eligible]
    backgrounds = background_masks(terms, background)
    background_size = backgrounds.sum(axis=1)[sources]
    list_size = backgrounds[:, members].sum(axis=1)[sources]
    term_size = terms.sizes[eligible].astype(np.int64)
    sets = terms.membership[eligible]
    hits = sets[:, np.flatnonzero(members)]
    hits.sort_indices()
    overlap = np.diff(hits.indptr).astype(np.int64)

    counted = np.maximum(overlap - 1, 0) if ease else overlap
    drawn = list_size
    if detectability is not None:
        as_if = np.rint(sets @ detectability / term_size * list_size).astype(np.int64)
        drawn = np.clip(as_if, list_size, background_size)
    log_p = log_tail(counted, background_size, term_size, drawn)
    table = describe_terms(terms, eligible).assign(
        **count_columns(overlap, list_size, term_size, background_size),
        expected_overlap=term_size * drawn / background_size,
        **p_columns(log_p, adjust_by_source(log_p, sources, correction)),
        genes=join_genes(hits, pd.Series(gene_names)[members]),
    )
    return table.take(np.argsort(log_p, kind="stable")).reset_index(drop=True)


def eligible_terms(terms: Terms, sizes: tuple[int, int]) -> Ints:
    """Return the rows of the terms whose size lies within `sizes`, both ends included."""
    return np.flatnonzero((terms.sizes >= sizes[0]) & (terms.sizes <= sizes[1]))


def describe_terms(terms: Terms, rows: Ints) -> pd.DataFrame:
    """Return the columns that open a table of the terms in `rows`."""
    table = terms.table[["source", "term_id", "term_name", "url"]].take(rows).reset_index(drop=True)
    table.insert(0, "term", rows)
    return table


def source_codes(terms: Terms) -> Ints:
    """Return each term's source, as its position in `terms.sources`."""
    return pd.factorize(terms.table["source"])[0]


def background_masks(terms: Terms, background: Background) -> Bools:
    """Return the genes that each source is tested against, as sources x genes."""
    masks = np.zeros((len(terms.sources), len(terms.annotated)), bool)
    if background == "source":
        masks[np.repeat(source_codes(terms), terms.sizes), terms.membership.indices] = True
    else:
        masks[:] = True if background == "all" else terms.annotated
    return masks


def adjust_by_source(log_p: Floats, sources: Ints, correction: Correction) -> Floats:
    """Correct the log p-values of each source by themselves."""
    adjusted = np.empty_like(log_p)
    for source in np.unique(sources):
        adjusted[sources == source] = adjust_log(log_p[sources == source], correction)
    return adjusted


def passes_by_source_only(
    log_p: Floats, by_source: Floats, correction: Correction, alpha: float
) -> bool:
    """Tell whether terms pass within their source, and none passes one correction over all.

    Correcting each source by itself gives a random list as many chances as there are sources. So
    where this holds, the correction over all sources is the one to report.
    """
    limit = np.log(alpha)
    return bool((by_source <= limit).any() and adjust_log(log_p, correction).min() > limit)


def count_columns(
    overlap: Ints, list_size: Ints, term_size: Ints, background_size: Ints
) -> dict[str, Ints | Floats]:
    """Return a table's columns of counts, and the overlap as a multiple of that expected."""
    return {
        "overlap": overlap,
        "list_size": list_size,
        "term_size": term_size,
        "background_size": background_size,
        "fold_enrichment": overlap * background_size / (np.maximum(list_size, 1) * term_size),
    }


def p_columns(log_p: Floats, log_adjusted: Floats) -> dict[str, Floats]:
    """Return a table's p-value columns, from natural logarithms."""
    return {
        "p_value": np.exp(log_p),
        "log10_p_value": log_p / np.log(10),
        "adjusted_p_value": np.exp(log_adjusted),
        "log10_adjusted_p_value": log_adjusted / np.log(10),
    }


def adjust_together(table: pd.DataFrame, correction: Correction) -> pd.DataFrame:
    """Return a table with `p_columns` under one correction over all its rows."""
    log_p = table["log10_p_value"].to_numpy() * np.log(10)
    return table.assign(**p_columns(log_p, adjust_log(log_p, correction)))


def join_genes(sets: sparse.csr_array, names: pd.Series) -> pd.Series:
    """Return the genes in each row of `sets` as one text, in the order of the row's indices."""
    words = pa.array(names.to_numpy(object), pa.string()).take(sets.indices)
    rows = pa.ListArray.from_arrays(sets.indptr.astype(np.int32), words)
    return pd.Series(pc.binary_join(rows, ", "), dtype="str")
