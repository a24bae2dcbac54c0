"""Whether columns of numbers behave like the samples of one study.

Every function takes a few hundred rows from all over the table, with NaN where a value is missing.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from reportgen.arrays import Bools, Floats, Ints

ROWS_TO_CORRELATE = 20

_ROWS_TO_TELL_WHOLE = 10
_ROWS_TO_MATCH = 10
_MOST_REFERENCES = 40


@dataclass(frozen=True, eq=False)
class Likeness:
    """How each column differs from the core: the largest set of columns that are alike."""

    core: Ints
    unlike: Bools  # by two of the signs below, or by its values lying far from the core's
    out_of_step: Bools  # it follows the core much less than the core's columns follow each other
    unrelated: Bools  # it hardly follows the core at all
    other_form: Bools  # fractions among whole numbers, or the reverse


def compare_columns(values: Floats, trusted: Bools) -> Likeness | None:
    """Find a core of at least three among the `trusted` columns, and measure all against it.

    Samples rank the genes alike, unless they are ratios or z-scores; those share a distribution.
    Lengths, positions, identifiers and statistics do neither.
    """
    n_rows = len(values)
    references = np.flatnonzero(trusted)
    references = references[:: 1 + len(references) // _MOST_REFERENCES]
    if len(references) < 3 or np.isnan(values[:, references]).all():
        return None
    correlation = rank_correlation(values, values[:, references])
    distance = _distribution_distance(values, references)
    alike = (correlation[references] > 0.5) | (distance[references] < 0.35)
    in_core = alike[alike.sum(axis=1).argmax()]
    if in_core.sum() < 3:
        return None
    core, own = references[in_core], (references, np.arange(len(references)))
    correlation[own], distance[own] = -1, 1
    closest, nearest = correlation[:, in_core].max(axis=1), distance[:, in_core].min(axis=1)

    whole = wholeness(values)
    other_form = whole * np.median(whole[core]) == -1
    usual = float(np.median(closest[core]))
    if n_rows >= ROWS_TO_CORRELATE and usual > 0.6:
        out_of_step = closest < usual - 0.3
        unlike = (out_of_step & other_form) | ((out_of_step | other_form) & (nearest > 0.35))
        unlike |= nearest > 0.95
    else:
        out_of_step = np.zeros(len(closest), bool)
        unlike = other_form | (nearest > 0.5 + 1.2 / np.sqrt(n_rows))
    if n_rows >= ROWS_TO_CORRELATE:
        shares = are_shares(values)
        unlike |= shares & (closest < 0.5) & ~shares[core].any()
    return Likeness(core, unlike, out_of_step, out_of_step & (closest < 0.3), other_form)


def rank_correlation(left: Floats, right: Floats) -> Floats:
    """Return Spearman's correlation of each column of `left` with each of `right`."""

    def scaled_ranks(values: Floats) -> Floats:
        ranks = pd.DataFrame(values).rank(pct=True).to_numpy()
        present = ~np.isnan(ranks)
        middle = np.nansum(ranks, axis=0) / np.maximum(present.sum(axis=0), 1)
        centred = np.where(present, ranks - middle, 0).round(12)
        return centred / np.maximum(np.linalg.norm(centred, axis=0), 1e-9)

    return scaled_ranks(left).T @ scaled_ranks(right)


def wholeness(values: Floats) -> Ints:
    """Return 1 for each column of whole numbers, -1 for one of fractions, and 0 where unsure."""
    n_given = np.count_nonzero(np.nan_to_num(values), axis=0)
    n_fractions = np.count_nonzero(np.nan_to_num(values) % 1, axis=0)
    verdict = (n_fractions == 0).astype(int) - (2 * n_fractions > n_given)
    return np.where(n_given >= _ROWS_TO_TELL_WHOLE, verdict, 0)


def are_shares(values: Floats) -> Bools:
    """Tell the columns that lie between 0 and 1, as p-values do."""
    inside = (values > 0) & (values < 1)
    return np.asarray(inside.any(axis=0) & ~((values < 0) | (values > 1)).any(axis=0))


def find_summaries(values: Floats, suspects: Ints, groups: Sequence[Ints]) -> Bools:
    """Tell which `suspects` are a mean, median, extreme, sum or spread of one of the `groups`."""
    found = np.zeros(len(suspects), bool)
    members = np.zeros((values.shape[1], len(groups)))
    for index, group in enumerate(groups):
        members[group, index] = 1
    filled = np.nan_to_num(values)
    chosen = np.argsort(-np.median(abs(filled[:, members.any(axis=1)]), axis=1))[:40]
    rows, missing = filled[chosen], np.isnan(values[chosen])  # rounding tells least on large values
    is_complete = missing @ members == 0
    sizes, sums = members.sum(axis=0), rows @ members
    squares = np.maximum(rows**2 @ members - sums**2 / sizes, 0)
    sd = np.sqrt(squares / (sizes - 1))
    statistics = [sums / sizes, sums, sd, sd**2, sd / np.sqrt(sizes), np.sqrt(squares / sizes)]
    statistics.append(np.exp(np.log(np.maximum(rows, 1e-300)) @ members / sizes))
    ordered = np.sort(np.where(members > 0, rows[:, :, None], np.inf), axis=1)
    last = sizes.astype(int) - 1
    at = [
        ordered[:, place, np.arange(len(groups))] for place in (0, last, last // 2, -(-last // 2))
    ]
    picks = [at[0], at[1], (at[2] + at[3]) / 2]
    steps = _rounding_steps(rows)
    # Whole numbers are exact; fractions were probably rounded after the summary was taken.
    carried = (members * np.where(steps < 1, steps, 0)[:, None]).max(axis=0) * np.sqrt(sizes)
    for index, column in enumerate(suspects):
        own = rows[:, [column]]
        tolerance = 0.6 * steps[column] + carried + 1e-4 * np.abs(own)
        telling = (sd > 5 * tolerance) & is_complete  # where chance could not match
        telling &= (members[column] == 0) & ~missing[:, [column]] & (own != 0)
        n_telling = telling.sum(axis=0)
        # A sample that is there twice may be the largest of a group in every row.
        is_copy = np.count_nonzero((rows == own).mean(axis=0) > 0.9) > 1
        tried = statistics if is_copy else statistics + picks
        hits = np.max([((abs(s - own) <= tolerance) & telling).sum(axis=0) for s in tried], 0)
        found[index] = ((n_telling >= _ROWS_TO_MATCH) & (hits >= 0.95 * n_telling)).any()
    return found


def follow_each_other(left: Floats, right: Floats) -> tuple[float, bool]:
    """Compare two blocks, column for column, once genes' and samples' levels are taken out.

    Return their correlation, which is high if they measure the same samples, and whether one is
    merely the other rescaled.
    """
    logs = []
    for block in (left, right):
        is_linear = np.nanmax(block, initial=0) > 40
        logs.append(np.log2(np.where(block > 0, block, np.nan)) if is_linear else block)
    both = np.stack(logs)
    both = both[:, (np.abs(both) < 1e3).all(axis=(0, 2))]
    if both.shape[1] < ROWS_TO_CORRELATE:
        return 0, False
    levels = both.mean(axis=(0, 2))
    both = both[:, levels >= np.median(levels)]  # rounding tells least on these
    both = both - both.mean(axis=1, keepdims=True)
    one, other = both - both.mean(axis=2, keepdims=True)
    if min(one.std(), other.std()) < 0.01:
        return 0, False
    correlation = float((one * other).mean() / (one.std() * other.std()))
    return correlation, bool(np.median(abs(one - other)) < 0.003 and correlation > 0.99)


def _distribution_distance(values: Floats, references: Ints) -> Floats:
    """Return the Kolmogorov-Smirnov distance of each column from each reference, on a grid."""
    pooled = np.sort(values[:, references], axis=None)
    pooled = pooled[~np.isnan(pooled)]
    grid = pooled[np.linspace(0, len(pooled) - 1, 64).astype(int)]
    present = np.maximum(np.count_nonzero(~np.isnan(values), axis=0), 1)
    shares = np.stack([(values <= point).sum(axis=0) / present for point in grid], axis=1)
    return np.stack([abs(shares - shares[column]).max(axis=1) for column in references], axis=1)


def _rounding_steps(values: Floats) -> Floats:
    """Return 1 for each column of whole numbers, 0.01 for one with two decimals, and so on."""
    steps = np.zeros(values.shape[1])
    for decimals in range(6, -1, -1):
        steps[(abs(values.round(decimals) - values) < 1e-9).all(axis=0)] = 10.0**-decimals
    return steps
