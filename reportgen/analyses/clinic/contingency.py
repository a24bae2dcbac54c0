"""Fisher's test for tables of any size.

With the margins fixed, a table's probability is proportional to exp(-S), where S is the sum of
log(n!) over its cells. The p-value is the probability of an S at least as large as the one seen.
"""

import numpy as np
import pandas as pd
from scipy import special

from reportgen.arrays import Floats, Ints
from reportgen.stats.kernel import kernel
from reportgen.stats.permutation import DRAWS, Tails

_MOST_HALVES = 100_000
_PILOT_DRAWS = 2_000
_TIE = 1e-7  # as in R's fisher.test


def fisher_test(table: Ints, rng: np.random.Generator) -> Tails:
    """Return the two-sided p-value: exact where the tables can be listed, and else simulated."""
    table = table[table.any(axis=1)][:, table.any(axis=0)]
    table = table.T if table.shape[0] > table.shape[1] else table
    return exact_fisher(table) or simulated_fisher(table, rng)


def exact_fisher(table: Ints) -> Tails | None:
    """Return the exact p-value of a table without empty margins, or None if that takes too long.

    The columns are cut into two halves, and the ways to fill each are listed. Two halves make a
    table if their row sums add up, so some ten thousand of each stand for billions of tables.
    """
    rows, columns = table.sum(axis=1), np.sort(table.sum(axis=0))[::-1]
    if np.log2(rows + 1).sum() > 52:  # row sums are keyed by one float
        return None
    log_factorials = special.gammaln(np.arange(rows.sum() + 1) + 1)
    left = _halves(rows, columns[0::2], log_factorials)
    right = left and _halves(rows, columns[1::2], log_factorials)
    if not left or not right:
        return None
    (left_sums, left_s), (right_sums, right_s) = left, right
    places = np.cumprod([1, *rows[:-1] + 1])
    # Complex numbers sort by real part, then by imaginary part: by row sums, then by falling S.
    ends = np.sort((rows - right_sums) @ places - 1j * right_s)
    lowest = pd.Series(-ends.imag).groupby(ends.real).transform("min").to_numpy()
    tails = pd.Series(np.exp(lowest + ends.imag)).groupby(ends.real).cumsum().to_numpy()
    keys = left_sums @ places
    constant = log_factorials[rows].sum() + log_factorials[columns].sum() - log_factorials[-1]

    def tail(s: float) -> float:
        last = np.searchsorted(ends, keys - 1j * (s - _TIE - left_s), side="right") - 1
        found = (last >= 0) & (ends.real[last] == keys)
        last = last[found]
        return min(1.0, np.exp(constant - left_s[found] - lowest[last]) @ tails[last])

    largest = np.max(left_s - ends.imag[np.searchsorted(ends.real, keys)])
    return Tails(np.array([tail(log_factorials[table].sum())]), np.array([tail(largest)]), "exact")


def _halves(rows: Ints, columns: Ints, log_factorials: Floats) -> tuple[Ints, Floats] | None:
    """Return the row sums and S of every way to fill `columns`, or None if there are too many."""
    free, s = rows[None, :], np.zeros(1)
    for total in columns:
        wanted = np.full(len(s), total)
        for row in range(len(rows)):
            least = np.maximum(wanted - free[:, row + 1 :].sum(axis=1), 0)
            ways = np.minimum(wanted, free[:, row]) - least + 1
            if ways.sum() > _MOST_HALVES:
                return None
            parent = np.repeat(np.arange(len(s)), ways)
            cell = np.arange(len(parent)) - (np.cumsum(ways) - ways - least)[parent]
            free, s, wanted = free[parent], s[parent] + log_factorials[cell], wanted[parent] - cell
            free[:, row] -= cell
    return rows - free, s


def simulated_fisher(table: Ints, rng: np.random.Generator) -> Tails:
    """Estimate the p-value from random tables with the same margins, none of them empty.

    Plain draws cannot show a p below 1 / draws. So for an unusual table, each cell is drawn from
    its hypergeometric distribution raised to a power below 1, chosen so that tables as extreme as
    this one are common, and the draws are weighted back. The observed table counts as one of them
    (Harrison 2012); at a power of 1 that is (b + 1) / (B + 1). Far in the tail, the estimate gives
    the order of magnitude only.
    """
    table = table[np.argsort(table.sum(axis=1), kind="stable")]
    table = np.ascontiguousarray(table[:, np.argsort(table.sum(axis=0), kind="stable")], np.int64)
    s, log_weights = _random_tables(table, 1.0, _PILOT_DRAWS, rng)
    share = np.mean(s >= s[0] - _TIE)
    if share < 0.2:
        # S is close to a gamma variable, whose distance from its minimum grows as 1 / power.
        spread = max(s[1:].var(), 0.5)
        power = spread / (spread + s[0] - s[1:].mean()) if share < 0.02 else 1.0
        s, log_weights = _random_tables(table, power, DRAWS, rng)
    p, smallest = (np.exp(log_weights[s >= at - _TIE]).sum() / len(s) for at in (s[0], s.max()))
    return Tails(np.array([min(p, 1.0)]), np.array([min(smallest, 1.0)]), "simulated")


def _random_tables(
    table: Ints, power: float, draws: int, rng: np.random.Generator
) -> tuple[Floats, Floats]:
    """Return S and the log weight of `table` itself, then of `draws` random tables."""
    rows, columns = table.sum(axis=1), table.sum(axis=0)
    counts = np.arange(rows.sum() + 2.0)
    log_factorials = special.gammaln(counts + 1)
    s, log_chances = np.zeros((2, draws + 1))
    uniforms = rng.random((draws + 1, len(rows) - 1, len(columns) - 1))
    scratch = np.empty_like(columns), np.empty_like(counts)
    _fill_tables(
        table, rows, columns, counts**power, log_factorials, uniforms, *scratch, s, log_chances
    )
    margins = log_factorials[rows].sum() + log_factorials[columns].sum()
    return s, margins - log_factorials[rows.sum()] - s - log_chances


@kernel
def _fill_tables(
    observed: Ints,
    rows: Ints,
    columns: Ints,
    powers: Floats,
    log_factorials: Floats,
    uniforms: Floats,
    free: Ints,
    weights: Floats,
    s: Floats,
    log_chances: Floats,
) -> None:
    """Draw tables cell by cell, adding up S and the log chance of each. Draw 0 is `observed`."""
    for draw in range(len(s)):
        for j in range(len(columns)):
            free[j] = columns[j]
        left = len(powers) - 2
        for i in range(len(rows) - 1):
            wanted, others = rows[i], left
            left -= wanted
            for j in range(len(columns) - 1):
                own = free[j]
                others -= own
                low, high = max(0, wanted - others), min(wanted, own)
                # Going outwards from the mode, no weight can overflow.
                mode = (wanted + 1) * (own + 1) // (own + others + 2)
                weights[mode] = total = 1.0
                for k in range(mode, high):
                    ratio = powers[wanted - k] * powers[own - k]
                    ratio /= powers[k + 1] * powers[others - wanted + k + 1]
                    weights[k + 1] = weights[k] * ratio
                    total += weights[k + 1]
                for k in range(mode, low, -1):
                    ratio = powers[k] * powers[others - wanted + k]
                    ratio /= powers[wanted - k + 1] * powers[own - k + 1]
                    weights[k - 1] = weights[k] * ratio
                    total += weights[k - 1]
                cell, rest = low, uniforms[draw, i, j] * total
                while cell < high and rest >= weights[cell]:
                    rest -= weights[cell]
                    cell += 1
                if draw == 0:
                    cell = observed[i, j]
                log_chances[draw] += np.log(weights[cell] / total)
                s[draw] += log_factorials[cell]
                free[j] -= cell
                wanted -= cell
            free[len(columns) - 1] -= wanted
            s[draw] += log_factorials[wanted]
        for j in range(len(columns)):
            s[draw] += log_factorials[free[j]]
