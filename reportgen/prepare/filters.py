"""Dropping the genes that can say nothing. No filter looks at the groups."""

import math

import numpy as np

from reportgen.arrays import Bools, Floats
from reportgen.prepare.draft import Draft
from reportgen.prepare.normalisation import sample_floors
from reportgen.stats.rows import by_rows, column_totals
from reportgen.study import MOST_MISSING
from reportgen.wording import count, listing, percent, significant_digits

_MIN_COUNT = 10


def _enough_samples(n_samples: int) -> int:
    """Return the number of samples in which a gene needs no more than a weak signal."""
    return max(min(3, math.ceil(n_samples / 2)), math.ceil(n_samples / 10))


def drop_missing(draft: Draft, max_missing: float | None, *, unseen: bool) -> None:
    """Drop genes with too few values. What is `unseen` in most samples may be on in one group."""
    n_samples = len(draft.samples)
    missing = np.isnan(draft.values)
    draft.check_samples(~missing.all(axis=0), "values")
    incomplete, shares = missing.any(axis=1), np.zeros(len(missing))
    shares[incomplete] = missing[incomplete].mean(axis=1)
    if max_missing is None and unseen:
        fewest = 2 if n_samples <= 6 else 3
        unwanted = np.rint((1 - shares) * n_samples) < fewest
        reason = why = f"seen in fewer than {fewest} samples"
        fix = "Check the file."
    else:
        most = MOST_MISSING if max_missing is None else max_missing
        unwanted = shares > most
        reason = why = f"missing in more than {percent(most)} of the samples"
        fix = "To keep genes that are often missing, raise max_missing under [expression]."
    draft.drop(unwanted, reason=reason, why=why, fix=fix)
    if unwanted.mean() > 0.5:
        advice = fix if max_missing is not None or not unseen else ""
        draft.warn(f"{percent(unwanted.mean())} of the genes were dropped as {why}.", advice)
    draft.check_samples(~missing[~unwanted].all(axis=0), "values in the genes kept")
    usual = ~unwanted & (shares <= 0.5)
    emptiest = np.flatnonzero(missing[usual & incomplete].sum(axis=0) > usual.sum() / 2)
    if len(emptiest):
        names = listing(draft.samples[i] for i in emptiest)
        draft.warn(f"Over half of the genes that most samples have are missing in {names}.")


def drop_constant(draft: Draft) -> None:
    fix = "Give at least two samples that differ."
    highest, lowest = np.fmax.reduce(draft.values, axis=1), np.fmin.reduce(draft.values, axis=1)
    is_zero = (highest == 0) & (lowest == 0)
    constant = (highest - lowest <= 1e-12 * np.abs(highest))[~is_zero]
    draft.drop(is_zero, reason="zero in every sample", why="with only zeros", fix=fix)
    reason = "the same value in every sample"
    draft.drop(constant, reason=reason, why=f"with {reason}", fix=fix)


def drop_low_counts(draft: Draft, min_count: float | None) -> None:
    """Keep genes that reach `min_count` in enough samples, or a higher count in fewer.

    Counts are scaled to the median library. In k samples, fewer than enough but at least two, the
    bar is `min_count * sqrt(enough / k)`. By default `min_count` is 10; in a study so shallow that
    most detected genes fall short of that, it is the count that half of them reach.
    """
    sizes = column_totals(draft.values)
    draft.check_samples(sizes, "counts")
    enough, median = _enough_samples(len(sizes)), float(np.median(sizes))
    ranks = np.arange(min(2, enough), enough + 1)

    def levels(rows: Floats) -> Floats:
        """Return the count reached in enough samples, and the best that any k samples are worth."""
        scaled = np.fmax(rows * (median / sizes), 0)
        scaled.sort(axis=1)
        highest = scaled[:, -ranks]
        return np.column_stack([highest[:, -1], (highest * np.sqrt(ranks / enough)).max(axis=1)])

    in_enough, at_best = by_rows(draft.values, levels).T + 1e-9
    if min_count is None:
        detected = in_enough[in_enough >= 0.5]
        typical = np.median(detected) if len(detected) else _MIN_COUNT
        min_count = min(_MIN_COUNT, max(math.floor(typical), 1))
    rule = (
        f"A gene was kept if it reached {significant_digits(min_count / median * 1e6)} counts per "
        f"million ({min_count:g} counts in the median library) in {count(enough, 'sample')}"
    )
    if enough > 2:
        rule += f", or a higher level in fewer (√({enough}/k) times as high in k samples, k ≥ 2)"
    draft.methods.append(f"{rule}.")
    fix = "Check that the values are raw counts, or lower min_count under [expression]."
    why = "with too few counts"
    draft.drop(at_best < min_count, reason="too few reads", why=why, fix=fix)


def drop_undetected(draft: Draft) -> None:
    """Drop genes that hardly ever leave the floor: their few spikes correlate by chance.

    A gene stays if it reaches the level of a typical detected gene in two samples.
    """
    if (floors := sample_floors(draft.values)) is None:
        return
    floor, enough = np.nanmin(floors), _enough_samples(len(draft.samples))
    highest = np.fmax.reduce(draft.values, axis=1)
    typical = np.median(highest[highest > floor]) if highest.max() > floor else np.inf

    def is_rare(rows: Floats) -> Bools:
        return ((rows > floor).sum(axis=1) < enough) & ((rows >= typical).sum(axis=1) < 2)

    why = f"that rose above the lowest value in fewer than {count(enough, 'sample')}"
    fix = "Check the file, and floor under [expression]."
    draft.drop(by_rows(draft.values, is_rare), reason="hardly ever detected", why=why, fix=fix)
