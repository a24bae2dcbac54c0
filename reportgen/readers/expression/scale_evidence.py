"""What a matrix's values say of their scale."""

from collections.abc import Callable
from functools import cached_property

import numpy as np

from reportgen.arrays import Bools, Floats
from reportgen.stats.rows import by_rows, column_totals, mean_present, row_means, variance_present
from reportgen.wording import number, percent

HIGHEST_LOG = 40  # 2**40 is beyond any instrument


class Evidence:
    """Facts about a matrix that holds at least one finite value, each worked out when asked for.

    Shares are of the values present. The log of zero counts as missing, but see `has_log_of_zero`.
    """

    def __init__(self, values: Floats) -> None:
        self.has_log_of_zero = bool(np.nanmin(values) == -np.inf)
        self.values = np.where(np.isinf(values), np.nan, values) if self.has_log_of_zero else values
        self.n_rows, self.n_samples = values.shape
        self.n_values = self._tally(np.isfinite)
        self.lowest, self.highest = float(np.nanmin(self.values)), float(np.nanmax(self.values))
        self.negative = self.share(lambda rows: rows < 0)
        self.zero = self.share(lambda rows: rows == 0)
        self.whole = self.share(lambda rows: rows == np.rint(rows))
        self.extreme = self.share(lambda rows: np.abs(rows) > HIGHEST_LOG)  # too far out for a log

    def _tally(self, test: Callable[[Floats], Bools]) -> int:
        return int(by_rows(self.values, lambda rows: [np.count_nonzero(test(rows))]).sum())

    def share(self, test: Callable[[Floats], Bools]) -> float:
        return self._tally(test) / self.n_values

    def reaching(self, level: float) -> float:
        return self.share(lambda rows: rows >= level)

    @cached_property
    def totals(self) -> Floats:
        with np.errstate(over="ignore", invalid="ignore"):
            return column_totals(self.values)

    @cached_property
    def per_million(self) -> bool:
        """Whether every sample sums to a million."""
        return self.whole < 1 and bool(np.allclose(self.totals, 1e6, rtol=1e-3))

    @cached_property
    def _means(self) -> Floats:
        with np.errstate(over="ignore"):
            return row_means(self.values)

    @cached_property
    def _least_above_zero(self) -> Floats:
        """Each row's smallest positive value; inf where it has none."""
        return by_rows(self.values, lambda rows: rows.min(axis=1, where=rows > 0, initial=np.inf))

    @property
    def least_above_zero(self) -> float:
        return float(self._least_above_zero.min())

    def level(self, quantile: float) -> float:
        """Return a quantile of the means of the rows, among those above zero."""
        return _quantile(self._means[self._means > 0], quantile)

    @cached_property
    def partly_zero(self) -> Bools:
        """The rows that hold both a zero and a positive value."""
        has_zero = by_rows(self.values, lambda rows: (rows == 0).any(axis=1))
        return has_zero & np.isfinite(self._least_above_zero)

    @cached_property
    def step_from_zero(self) -> float:
        """The smallest positive value of a typical row that also holds a zero; NaN if none does.

        What is counted fades to zero through 2 and 1. What a spectrometer misses jumps there.
        """
        return _quantile(self._least_above_zero[self.partly_zero], 0.5)

    @cached_property
    def has_counting_noise(self) -> bool:
        """Whether the weakest tenth of the rows vary about as much as Poisson counts do.

        Their variance is then near their mean, in the unit of the file. That of TPM or FPKM is far
        below it, and that of an instrument's intensities far above.
        """
        if self.negative or not self.totals.all() or not 20 <= self.level(0.75) < 1e5:
            return False
        if self.lowest > 0 and self.share(lambda rows: rows == self.lowest) >= 0.02:
            return False  # values that were raised to a floor vary little for that reason
        present = self._means >= 0.1
        weak = np.flatnonzero(present & (self._means <= _quantile(self._means[present], 0.1)))
        depths = self.totals / self.totals.mean()

        def dispersion(rows: Floats) -> Floats:
            means = mean_present(rows / depths, axis=1)
            return variance_present((rows - means[:, None] * depths) / np.sqrt(depths)) / means

        with np.errstate(all="ignore"):
            return 0.5 <= _quantile(by_rows(self.values[weak], dispersion), 0.5) <= 4

    @property
    def are_scaled_counts(self) -> bool:
        """Whether each sample's small values are multiples of its smallest, as after DESeq2."""
        for sample in self.values.T[:3]:
            least = np.unique(sample[sample > 0])[:10]
            if len(least) < 10 or not are_whole(least / least[0]):
                return False
        return True

    @cached_property
    def _deviations(self) -> Floats:
        """The SDs of the rows that vary."""
        deviations = np.sqrt(by_rows(self.values, variance_present))
        return deviations[deviations > 0]

    @property
    def are_z_scores(self) -> bool:
        """Whether nine rows in ten have a mean of 0 and an SD of 1, by either divisor."""
        if not self._is_centred(0.02):
            return False
        divisors = (1, np.sqrt(1 - 1 / self.n_samples))
        return any(np.mean(np.abs(self._deviations * d - 1) < 0.03) >= 0.9 for d in divisors)

    @property
    def may_be_z_scores(self) -> bool:
        """Whether the rows look like z-scores that were taken against other samples."""
        chance = 1 / np.sqrt(self.n_samples)
        if not self._is_centred(0.3 + 2.5 * chance):
            return False
        low, median, high = np.quantile(np.log(self._deviations), [0.25, 0.5, 0.75])
        return bool(abs(median) < 0.1 + chance**2 and high - low < 0.2 + 1.2 * chance)

    def _is_centred(self, within: float) -> bool:
        if self.negative < 0.2 or self.extreme >= 0.005 or len(self._deviations) < 10:
            return False
        return _quantile(np.abs(self._means), 0.9) < within

    def __str__(self) -> str:
        decimals = 0 if self.whole == 1 else 2
        span = f"from {number(self.lowest, decimals)} to {number(self.highest, decimals)}"
        facts = [f"whole numbers {span}" if self.whole == 1 else f"values {span}"]
        if self.negative:
            facts.append(f"{percent(self.negative)} negative")
        elif self.zero >= 0.01:
            facts.append(f"{percent(self.zero)} zero")
        if self.zero + 0.2 < self.whole < 1:
            facts.append(f"{percent(self.whole)} whole")
        if self.per_million:
            facts.append("summing to a million in each sample")
        if self.are_z_scores:
            facts.append("with a mean of 0 and an SD of 1 in each row")
        return ", ".join(facts)


def are_whole(rising: Floats) -> bool:
    """Tell whether rising numbers are distinct whole ones, but for the rounding of a file."""
    nearest = np.rint(rising)
    return bool((np.abs(rising - nearest) < 0.15).all() and np.diff(nearest).all())


def _quantile(values: Floats, quantile: float) -> float:
    finite = values[np.isfinite(values)]
    return float(np.quantile(finite, quantile)) if len(finite) else np.nan
