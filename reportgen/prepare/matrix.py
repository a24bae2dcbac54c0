"""From the matrix as read to log2 values, one row for each gene."""

import numpy as np
import pandas as pd

from reportgen.arrays import Floats
from reportgen.errors import SPEC, did_you_mean, input_error
from reportgen.prepare import filters
from reportgen.prepare.draft import Draft
from reportgen.prepare.duplicates import one_row_a_gene
from reportgen.prepare.levels import FEWEST_GENES, are_beyond_tmm, are_uneven, is_technical
from reportgen.prepare.normalisation import (
    equalise_quantiles,
    median_offsets,
    sample_floors,
    shift_samples,
    stable_offsets,
)
from reportgen.prepare.tmm import tmm_factors, to_log2_cpm
from reportgen.remarks import Remarks
from reportgen.spec.expression import ExpressionOptions
from reportgen.stats.rows import column_totals, row_means
from reportgen.study import DROPPED_COLUMNS, LAST_CYCLE, PRIOR_COUNT, Prepared, Study
from reportgen.wording import count, listing, number, percent, quoted

_MOST_VALUES = 4_000_000  # that a floor or a shift is estimated from
_LARGE_SHIFT = 1  # log2 units
_STABLE = (
    "each sample's mean difference over the half of the well-measured genes that varied least "
    "(least trimmed squares; Rousseeuw 1984)"
)


def prepare(
    study: Study, options: ExpressionOptions, *, key: str = "expression.normalise"
) -> Prepared:
    """Merge the rows of each gene, drop uninformative genes, and normalise the rest on log2.

    `key` is the place in the spec that sets `normalise`, for messages.
    """
    draft = one_row_a_gene(study, options)
    draft.methods.insert(0, study.methods)
    library_sizes = column_totals(draft.values) if study.scale == "counts" else None
    housekeeping = _housekeeping_levels(draft, study, options) if options.housekeeping else None
    unseen = _missing_is_unseen(study, draft.values)
    filters.drop_missing(draft, options.max_missing, unseen=unseen)
    filters.drop_constant(draft)
    effective_sizes = None
    if study.scale == "counts":
        effective_sizes = _from_counts(draft, options, housekeeping, key)
    else:
        _from_levels(draft, study, options, housekeeping, key)
    filters.drop_constant(draft)
    draft.tell_losses()
    filled = fill_missing(draft.values)
    if filled is not draft.values:
        what = "were not seen" if unseen else "are missing"
        draft.tell(
            f"Of the values, {percent(np.isnan(draft.values).mean())} {what}. Genes are compared "
            "on the samples that have a value; for patterns across genes, a missing one is filled "
            "with the gene's mean."
        )
    size = f"{count(len(draft.genes), 'gene')} in {count(len(draft.samples), 'sample')}"
    dropped = pd.concat(draft.dropped)[DROPPED_COLUMNS]
    return Prepared(
        values=draft.values,
        filled=filled,
        genes=draft.genes,
        sample_names=draft.samples,
        scale=study.scale,
        library_sizes=library_sizes,
        remarks=draft.remarks,
        methods=" ".join([*draft.methods, f"The analysis covers {size}."]).strip(),
        effective_library_sizes=effective_sizes,
        shift_removed=draft.shift_removed,
        missing_is_unseen=unseen and filled is not draft.values,
        dropped=dropped.sort_values(DROPPED_COLUMNS, ignore_index=True),
    )


def fill_missing(values: Floats) -> Floats:
    """Return the values with each missing one set to its gene's mean; the same array if none is.

    The mean borrows nothing from other genes or from the groups, so it cannot invent a pattern.
    """
    missing = np.isnan(values)
    return np.where(missing, row_means(values)[:, None], values) if missing.any() else values


def _missing_is_unseen(study: Study, values: Floats) -> bool:
    """Tell whether the values are amounts. A ratio or a z-score is missing for other reasons."""
    if study.scale in ("counts", "z") or not np.isnan(values).any():
        return False
    if study.scale in ("intensity", "ct"):
        return True
    means = row_means(values)
    if study.scale == "linear":
        means = np.log2(means[means > 0])
    return bool(np.sum(np.abs(means) > 1) > np.sum(np.abs(means) <= 1))


def _housekeeping_levels(draft: Draft, study: Study, options: ExpressionOptions) -> Floats:
    """Return how far the reference genes lie above their usual level in each sample, in log2."""
    place, rows = "expression.housekeeping", []
    if study.scale == "z":
        raise input_error(SPEC, place, "Z-scores cannot be normalised.", "Remove this key.")
    names = draft.genes[["gene", "gene_id"]].apply(lambda column: column.str.casefold())
    for name in options.housekeeping:
        found = np.flatnonzero(names.eq(name.casefold()).any(axis=1))
        if not len(found):
            fix = did_you_mean(name, draft.genes["gene"], "Name it as the matrix does.")
            raise input_error(SPEC, place, f"{draft.file} has no gene {quoted(name)}.", fix)
        rows.append(found[0])
    values = draft.values[sorted(set(rows))]
    if study.scale in ("log2", "ct"):
        values = -values if study.scale == "ct" else values
    else:
        values = np.log2(np.where(values > 0, values, np.nan))
    draft.check_samples(np.isfinite(values).prod(axis=0), "values of some housekeeping genes")
    levels = values.mean(axis=0)
    return levels - levels.mean()


def _from_counts(
    draft: Draft, options: ExpressionOptions, housekeeping: Floats | None, key: str
) -> Floats:
    """Filter and normalise counts, and return the effective library sizes."""
    if options.normalise not in ("auto", "none"):
        raise input_error(SPEC, key, "Counts are always normalised by TMM.", "Remove this key.")
    filters.drop_low_counts(draft, options.min_count)
    draft.tell_losses()
    sizes = column_totals(draft.values)
    draft.check_samples(sizes, "counts in the genes kept")
    if housekeeping is None:
        sizes *= tmm_factors(draft.values)
        how = "for sequencing depth and composition"
        exactly = "by the trimmed mean of M-values (TMM; Robinson and Oshlack 2010)"
        if options.normalise == "auto" and (left := _left_by_tmm(draft.values, sizes)) is not None:
            sizes *= np.exp2(left - left.mean())
            how += ", by the genes that vary least, as many others change in one direction"
            exactly += f", then by {_STABLE},"
    else:
        sizes = sizes.mean() * np.exp2(housekeeping)
        how = exactly = f"to the geometric mean of {listing(options.housekeeping, 20)}"
    to_log2_cpm(draft.values, sizes)
    draft.tell(
        f"Counts were normalised {how}, and converted to log2 counts per million.",
        methods=f"Counts were normalised {exactly} and converted to log2 counts per million, with "
        f"a prior count of {PRIOR_COUNT}.",
    )
    return sizes


def _left_by_tmm(counts: Floats, sizes: Floats) -> Floats | None:
    """Return the shifts that TMM leaves when too many genes change one way for it to trim them."""
    logs = counts[:: counts.size // _MOST_VALUES + 1].copy()
    to_log2_cpm(logs, sizes)
    if len(logs) < FEWEST_GENES or sample_floors(logs) is not None:  # too sparse to tell
        return None
    offsets = stable_offsets(logs)
    return offsets.values if are_beyond_tmm(offsets, len(counts)) else None


def _from_levels(
    draft: Draft, study: Study, options: ExpressionOptions, housekeeping: Floats | None, key: str
) -> None:
    """Bring values that are not counts to log2, and their samples into line."""
    floor = _to_log2(draft, study, options.floor)
    if housekeeping is not None:
        draft.tell(f"Samples were normalised to the mean of {listing(options.housekeeping, 20)}.")
    is_settled = housekeeping is not None or options.normalise not in ("auto", "stable")
    offsets = housekeeping if is_settled else _choose_offsets(draft, study, options, key)
    if floor:
        _apply_floor(draft, floor, offsets)
    elif offsets is not None:
        shift_samples(draft.values, offsets)
    if study.scale in ("log2", "linear"):
        filters.drop_undetected(draft)
    if options.normalise == "quantile":
        equalise_quantiles(draft.values)
        draft.tell("Samples were normalised to the same quantiles.")
    elif options.normalise == "median":
        shift_samples(draft.values, median_offsets(draft.values))
        draft.tell("Each sample was shifted by its median difference from the genes' medians.")


def _to_log2(draft: Draft, study: Study, floor: float | None) -> float | None:
    """Take logs in place. For linear values, return the floor that is still to be applied."""
    values = draft.values
    if study.scale == "linear":
        draft.check_samples(np.sum(values > 0, axis=0), "values above zero")
        floor = floor or _choose_floor(values[:: values.size // _MOST_VALUES + 1])
        # Until the samples are in line, it is not known which values the floor will raise.
        np.log2(np.maximum(values, floor / 1024, out=values), out=values)
        return floor
    if study.scale == "intensity":
        np.log2(values, out=values)
        draft.methods.append("Intensities were converted to log2, with 0 taken as not seen.")
    elif study.scale == "ct":
        np.subtract(LAST_CYCLE, values, out=values)
        draft.tell(
            f"Ct values were subtracted from {LAST_CYCLE}, so that higher means more and one cycle "
            "is a doubling. Reactions that never crossed the threshold count as not seen."
        )
    elif study.scale == "z":
        draft.tell(
            "The values are z-scores, so differences are in standard deviations, and fold changes "
            "cannot be known."
        )
    elif not study.methods:
        draft.methods.append("Values were supplied on a log2 scale.")
    return None


def _choose_floor(values: Floats) -> float:
    """Choose a floor that suits any unit, rounded down to one digit.

    The more values are zero or negative, the more of the weakest positive ones are noise: as large
    a share of them is floored, up to a quarter. The floor is at least a thousandth of the median.
    """
    positive = values[values > 0]
    undetected = np.count_nonzero(values <= 0)
    share = min(undetected / (undetected + len(positive)), 0.25)
    low, median = np.quantile(positive, [share, 0.5], overwrite_input=True)
    if not undetected:
        low /= 2  # so that shifting a sample down does not floor its lowest values
    digit, exponent = f"{max(low, median / 1000):e}".split("e")
    return float(f"{digit[0]}e{exponent}")


def _apply_floor(draft: Draft, floor: float, offsets: Floats | None) -> None:
    values, lowest = draft.values, np.log2(floor)
    if offsets is not None:
        values -= offsets
    raised = np.count_nonzero(values < lowest) / np.count_nonzero(~np.isnan(values))
    np.maximum(values, lowest, out=values)
    effect = f"raised {percent(raised)} of them" if raised else "raised none of them"
    draft.tell(f"Linear values were converted to log2 with a floor of {floor:g}, which {effect}.")


def _choose_offsets(
    draft: Draft, study: Study, options: ExpressionOptions, key: str
) -> Floats | None:
    """Return what to subtract from each sample, or None to leave the samples as they are."""
    n_genes, is_auto = len(draft.values), options.normalise == "auto"
    if is_auto and (study.scale == "z" or n_genes < FEWEST_GENES):
        if study.scale == "ct":
            draft.warn(
                "The Ct values were taken as normalised: a sample with more RNA would look higher "
                "in every gene.",
                "Name the reference genes as housekeeping under [expression], or set normalise = "
                '"none" if the values are already relative to them.',
            )
        return None
    offsets = stable_offsets(draft.values)
    shift = float(np.ptp(offsets.values))
    span = f"up to {number(2**shift, 1)}-fold"
    if is_auto:
        if not are_uneven(offsets):
            draft.tell("The samples were alike in overall level, and were not normalised further.")
            return None
        if not is_technical(offsets, draft.values, study, file=draft.file, key=key):
            draft.tell(
                f"The samples differ {span} in overall level. Among chosen genes that may be "
                "real, so it was left in."
            )
            advice = f'If the samples were never normalised, set {key} to "stable".'
            draft.remarks += Remarks(advice=(advice,))
            if shift > _LARGE_SHIFT:
                draft.warn(
                    f"The samples differ {span} in overall level, which was left in. If that is "
                    "technical, genes correlate more than they should."
                )
            return None
    draft.shift_removed = shift
    draft.tell(
        "The samples were brought into line by the genes that vary least.",
        methods=f"Values were normalised by {_STABLE}.",
    )
    return offsets.values
