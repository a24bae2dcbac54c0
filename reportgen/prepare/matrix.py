"""From the matrix as read to log2 values, one row for each gene. No step looks at the groups."""

import math
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from reportgen.arrays import Bools, Floats, Ints
from reportgen.errors import SPEC, input_error
from reportgen.parallel import blocks
from reportgen.prepare.normalisation import equalise_quantiles, sample_offsets
from reportgen.prepare.tmm import log2_cpm, tmm_factors
from reportgen.remarks import Remarks
from reportgen.spec.expression import ExpressionOptions
from reportgen.stats.rows import ROWS_AT_ONCE, by_rows, mean_present
from reportgen.study import PRIOR_COUNT, Prepared, Study
from reportgen.wording import count, listing, number, percent

_CROWDED_FLOOR = 0.05  # the share of values at the minimum that marks it as "not detected"
_UNEVEN_LOG2 = 0.5  # a sample that lies this far from the others over most genes is not normalised


@dataclass
class _Matrix:
    """Our own copy of the values, changed in place, and the account of what was done to it."""

    values: Floats
    genes: pd.DataFrame
    samples: list[str]
    file: str
    notes: list[str] = field(default_factory=list)
    cautions: list[str] = field(default_factory=list)
    methods: list[str] = field(default_factory=list)

    def tell(self, sentence: str) -> None:
        self.notes.append(sentence)
        self.methods.append(sentence)

    def drop(self, unwanted: Bools, why: str, fix: str) -> None:
        """Drop genes, moving the others up in place; `why` follows "12 genes"."""
        if unwanted.all():
            raise input_error(self.file, "", f"No gene is left after dropping those {why}.", fix)
        if unwanted.any():
            kept = np.flatnonzero(~unwanted)
            for block in blocks(len(kept), ROWS_AT_ONCE):
                self.values[block] = self.values[kept[block]]
            self.values = self.values[: len(kept)]
            self.genes = self.genes.iloc[kept].reset_index(drop=True)
            self.tell(f"We dropped {count(int(unwanted.sum()), 'gene')} {why}.")

    def check_samples(self, amounts: Floats | Ints, what: str) -> None:
        """Refuse samples whose amount of something is zero."""
        if not amounts.all():
            names = listing(name for name, ok in zip(self.samples, amounts, strict=True) if not ok)
            fix = "Name such samples in `exclude` of [samples]."
            raise input_error(self.file, "", f"There are no {what} for {names}.", fix)


def prepare(study: Study, options: ExpressionOptions) -> Prepared:
    """Merge the rows of each gene, drop uninformative genes, and bring the rest to log2."""
    matrix = _one_row_a_gene(study, options)
    library_sizes = _totals(matrix.values) if study.scale == "counts" else None
    effective_sizes = None
    _drop_gappy(matrix, options.max_missing)
    is_zero = by_rows(matrix.values, lambda rows: ~(np.abs(rows) > 0).any(axis=1))
    matrix.drop(is_zero, "with only zeros", "Check the file.")
    _drop_constant(matrix)
    if study.scale == "counts":
        if options.normalise != "none":
            cause = "Counts are always normalised by TMM."
            raise input_error(SPEC, "expression.normalise", cause, "Remove this key.")
        effective_sizes = _from_counts(matrix, options.min_count)
    else:
        if study.scale == "linear":
            _from_linear(matrix, options.floor)
        else:
            matrix.methods.append("Values were supplied on a log2 scale.")
        _drop_undetected(matrix)
        _normalise(matrix, options.normalise)
    _drop_constant(matrix)
    filled = fill_gaps(matrix.values)
    if filled is not matrix.values:
        matrix.tell(
            f"Gaps make up {percent(np.isnan(matrix.values).mean())} of the values. Differential "
            "expression and Spearman correlations use the samples present; elsewhere a gap is "
            "filled with its gene's mean."
        )
    matrix.methods.append(
        f"The analysis covers {count(len(matrix.genes), 'gene')} in "
        f"{count(len(matrix.samples), 'sample')}."
    )
    return Prepared(
        values=matrix.values,
        filled=filled,
        genes=matrix.genes,
        sample_names=matrix.samples,
        scale=study.scale,
        library_sizes=library_sizes,
        remarks=Remarks(tuple(matrix.notes), tuple(matrix.cautions)),
        methods=" ".join(matrix.methods),
        effective_library_sizes=effective_sizes,
    )


def fill_gaps(values: Floats) -> Floats:
    """Return the values with each gap set to its gene's mean; the same array if there is none.

    The mean borrows nothing from other genes or from the groups, so it cannot invent a pattern.
    """
    gaps = np.isnan(values)
    return np.where(gaps, _row_means(values)[:, None], values) if gaps.any() else values


def _totals(values: Floats) -> Floats:
    return np.sum(values, axis=0, where=~np.isnan(values))


def _row_means(values: Floats) -> Floats:
    return by_rows(values, lambda rows: mean_present(rows, axis=1))


def _gap_shares(values: Floats) -> Floats:
    return by_rows(values, lambda rows: np.isnan(rows).mean(axis=1))


def _one_row_a_gene(study: Study, options: ExpressionOptions) -> _Matrix:
    named = np.flatnonzero(study.genes["gene"] != "")
    gene_codes = study.genes["gene"].factorize(sort=True)[0]
    repeated = named[np.bincount(gene_codes)[gene_codes[named]] > 1]
    order = _best_rows_first(study, named, repeated, gene_codes, options.max_missing)
    starts = np.flatnonzero(np.diff(gene_codes[order], prepend=-1))
    values = np.ascontiguousarray(study.values[order[starts]], np.float64)
    genes = study.genes.iloc[order[starts]].reset_index(drop=True)
    matrix = _Matrix(values, genes, study.samples.names, options.file.name)
    stops = np.append(starts[1:], len(order))
    merged = np.flatnonzero(stops - starts > 1)
    rule = "we kept the row with the highest mean"
    if options.duplicates == "average":
        rule = "we averaged the rows"
        for gene in merged:
            values[gene] = mean_present(study.values[order[starts[gene] : stops[gene]]], axis=0)
    if len(merged):
        matrix.tell(
            f"For {count(len(merged), 'gene')} with several rows ({len(repeated):,} in all), "
            f"{rule}."
        )
    if len(named) < len(study.genes):
        unnamed = count(len(study.genes) - len(named), "row")
        matrix.methods.append(f"We dropped {unnamed} with no gene of their own.")
    return matrix


def _best_rows_first(
    study: Study, named: Ints, repeated: Ints, gene_codes: Ints, max_missing: float
) -> Ints:
    """Order rows by gene, then usable before gappy, by falling mean, identifier and values."""
    gappy, means, ties = np.zeros((3, len(study.genes)))
    if len(repeated):
        rows = np.ascontiguousarray(study.values[repeated])
        gappy[repeated] = _gap_shares(rows) > max_missing
        means[repeated] = np.nan_to_num(_row_means(rows), nan=-np.inf)
        as_bytes = rows.view(f"V{rows.strides[0]}").ravel()
        by_values = np.argsort(as_bytes, kind="stable")
        ids = study.genes["gene_id"].iloc[repeated[by_values]]
        ties[repeated[by_values[ids.argsort(kind="stable")]]] = np.arange(len(repeated))
    return named[np.lexsort((ties[named], -means[named], gappy[named], gene_codes[named]))]


def _drop_gappy(matrix: _Matrix, max_missing: float) -> None:
    matrix.check_samples(np.sum(~np.isnan(matrix.values), axis=0), "values")
    why = f"missing in more than {percent(max_missing)} of the samples"
    gappy = _gap_shares(matrix.values) > max_missing
    matrix.drop(gappy, why, "Raise `expression.max_missing`, or exclude the emptiest samples.")
    if gappy.mean() > 0.5:
        matrix.cautions.append(
            f"{percent(gappy.mean())} of the genes were dropped as {why}; "
            "`max_missing` in [expression] sets that share."
        )
    shares = np.isnan(matrix.values).mean(axis=0)
    matrix.check_samples(1 - shares, "values in the genes kept")
    if emptiest := [
        name for name, share in zip(matrix.samples, shares, strict=True) if share > 0.5
    ]:
        matrix.cautions.append(f"Over half of the values are missing for {listing(emptiest)}.")


def _drop_constant(matrix: _Matrix) -> None:
    highest, lowest = np.fmax.reduce(matrix.values, axis=1), np.fmin.reduce(matrix.values, axis=1)
    constant = highest - lowest <= 1e-12 * np.abs(highest)
    fix = "Give at least two samples that differ."
    matrix.drop(constant, "with the same value in every sample", fix)


def _enough_samples(n_samples: int) -> int:
    """Return the size of the smallest group in which a gene's expression is worth keeping."""
    return max(min(3, math.ceil(n_samples / 2)), math.ceil(n_samples / 10))


def _from_counts(matrix: _Matrix, min_count: float) -> Floats:
    sizes = _totals(matrix.values)
    matrix.check_samples(sizes, "counts")
    enough, median = _enough_samples(len(sizes)), float(np.median(sizes))
    needed = min_count * sizes / median
    weak = by_rows(matrix.values, lambda rows: (rows >= needed).sum(axis=1) < enough)
    why = (
        f"that did not reach {number(min_count / median * 1e6)} counts per million ({min_count:g} "
        f"counts in the median library) in at least {count(enough, 'sample')}"
    )
    matrix.drop(weak, why, "Check that the values are raw counts, or lower `expression.min_count`.")
    sizes = _totals(matrix.values)
    matrix.check_samples(sizes, "counts in the genes kept")
    sizes *= tmm_factors(matrix.values)
    matrix.values = log2_cpm(matrix.values, sizes)
    matrix.tell(
        "Counts were normalised by the trimmed mean of M-values (TMM; Robinson and Oshlack 2010) "
        f"and converted to log2 counts per million, with a prior count of {PRIOR_COUNT}."
    )
    return sizes


def _from_linear(matrix: _Matrix, floor: float | None) -> None:
    values = matrix.values
    matrix.check_samples(np.sum(values > 0, axis=0), "values above zero")
    floor = floor or _choose_floor(values)
    raised = np.count_nonzero(values < floor) / np.count_nonzero(~np.isnan(values))
    np.log2(np.maximum(values, floor, out=values), out=values)
    effect = f"raised {percent(raised)} of them" if raised else "raised none of them"
    matrix.tell(f"Linear values were converted to log2 with a floor of {floor:g}, which {effect}.")


def _choose_floor(values: Floats) -> float:
    """Choose a floor that suits any unit, rounded down to one digit.

    The more values are zero or negative, the more of the weakest positive ones are noise: as large
    a share of them is floored, up to a quarter. The floor is at least a thousandth of the median.
    """
    positive = values[values > 0]
    undetected = np.count_nonzero(values <= 0)
    share = min(undetected / (undetected + len(positive)), 0.25)
    low, median = np.quantile(positive, [share, 0.5], overwrite_input=True)
    digit, exponent = f"{max(low, median / 1000):e}".split("e")
    return float(f"{digit[0]}e{exponent}")


def _drop_undetected(matrix: _Matrix) -> None:
    """Drop genes that hardly ever leave the floor: their few spikes correlate by chance."""
    lowest, enough = np.nanmin(matrix.values), _enough_samples(len(matrix.samples))
    if np.mean(matrix.values == lowest) >= _CROWDED_FLOOR:
        rare = by_rows(matrix.values, lambda rows: (rows > lowest).sum(axis=1) < enough)
        why = f"that rose above the lowest value in fewer than {count(enough, 'sample')}"
        matrix.drop(rare, why, "Check the file, and `expression.floor`.")


def _normalise(matrix: _Matrix, method: str) -> None:
    if method == "quantile":
        equalise_quantiles(matrix.values)
        matrix.tell("Samples were normalised to the same quantiles.")
    elif method == "median":
        matrix.values -= sample_offsets(matrix.values)[0]
        matrix.tell("Each sample was shifted by its median difference from the genes' medians.")
    else:
        offsets, errors = sample_offsets(matrix.values[:: len(matrix.values) // 2000 + 1])
        uneven = np.abs(offsets) > np.maximum(_UNEVEN_LOG2, 5 * errors)
        if uneven.any():
            worst = np.flatnonzero(uneven)[np.argsort(-np.abs(offsets[uneven]), kind="stable")]
            matrix.cautions.append(
                f"The samples do not look normalised: in {count(len(worst), 'sample')} "
                f"({listing((matrix.samples[i] for i in worst), most=4)}) most genes lie above, "
                f"or most below, their usual level, by up to "
                f"{number(abs(offsets[worst[0]]), 1)} log2 units. "
                'If that is technical, set `normalise = "quantile"` in [expression].'
            )
