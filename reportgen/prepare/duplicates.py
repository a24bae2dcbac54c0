"""One row for each gene."""

import numpy as np

from reportgen.arrays import Ints
from reportgen.prepare.draft import Draft
from reportgen.spec.expression import ExpressionOptions
from reportgen.stats.rows import mean_present, missing_shares, row_means
from reportgen.study import MOST_MISSING, Study
from reportgen.wording import count


def one_row_a_gene(study: Study, options: ExpressionOptions) -> Draft:
    """Copy the rows that have a gene, in the order of the genes, merging those of one gene."""
    is_named = (study.genes["gene"] != "").to_numpy()
    named = np.flatnonzero(is_named)
    gene_codes = study.genes["gene"].factorize(sort=True)[0]
    repeated = named[np.bincount(gene_codes)[gene_codes[named]] > 1]
    most_missing = MOST_MISSING if options.max_missing is None else options.max_missing
    order = _best_rows_first(study, named, repeated, gene_codes, most_missing)
    starts = np.flatnonzero(np.diff(gene_codes[order], prepend=-1))
    values = np.require(study.values[order[starts]], np.float64, ["C_CONTIGUOUS", "OWNDATA"])
    genes = study.genes.iloc[order[starts]].reset_index(drop=True)
    draft = Draft(values, genes, study.samples.names, options.file.name)
    stops = np.append(starts[1:], len(order))
    merged = np.flatnonzero(stops - starts > 1)
    rule, reason = "we kept the row with the strongest signal", "another row stands for its gene"
    if options.duplicates == "average":
        rule, reason = "we averaged the rows", "averaged with the other rows of its gene"
        for gene in merged:
            values[gene] = mean_present(study.values[order[starts[gene] : stops[gene]]], axis=0)
    draft.dropped.append(study.genes.iloc[np.delete(order, starts)].assign(reason=reason))
    draft.dropped.append(study.genes[~is_named].assign(reason="no gene of its own"))
    if len(merged):
        rows = f"{count(len(merged), 'gene')} with several rows ({len(repeated):,} in all)"
        draft.tell(f"For {rows}, {rule}.")
    if not is_named.all():
        unnamed = count(len(study.genes) - len(named), "row")
        draft.methods.append(f"We dropped {unnamed} with no gene of their own.")
    return draft


def _best_rows_first(
    study: Study, named: Ints, repeated: Ints, gene_codes: Ints, most_missing: float
) -> Ints:
    """Order rows by gene, then usable before often missing, by signal, identifier and values."""
    often_missing, signal, ties = np.zeros((3, len(study.genes)))
    if len(repeated):
        rows = np.ascontiguousarray(study.values[repeated])
        often_missing[repeated] = missing_shares(rows) > most_missing
        sign = -1 if study.scale == "ct" else 1
        signal[repeated] = np.nan_to_num(sign * row_means(rows), nan=-np.inf)
        as_bytes = rows.view(f"V{rows.strides[0]}").ravel()
        by_values = np.argsort(as_bytes, kind="stable")
        ids = study.genes["gene_id"].iloc[repeated[by_values]]
        ties[repeated[by_values[ids.argsort(kind="stable")]]] = np.arange(len(repeated))
    return named[np.lexsort((ties[named], -signal[named], often_missing[named], gene_codes[named]))]
