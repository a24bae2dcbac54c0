"""Whether samples differ in overall level, and whether that is technical or may be real."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import special

from reportgen.arrays import Floats
from reportgen.errors import InputError, input_error
from reportgen.prepare.normalisation import Offsets
from reportgen.stats.groups import group_means, indicators
from reportgen.stats.rows import row_means, variance_present
from reportgen.study import Study
from reportgen.variables import as_numbers, kind_of
from reportgen.wording import number, percent, quoted

FEWEST_GENES = 10  # fewer cannot show the level of a sample
_LARGEST_PANEL = 1_000
# Arrays that were normalised together still differ by up to about this, in log2 units.
_USUAL_SPREAD, _USUAL_EXTREME = 0.08, 0.22
_DOMINANT, _HARMFUL = 0.5, 0.25  # shares of the variance
_LEAST_SHIFT = 0.2
_LARGEST_RATIO = 2
_LEVEL = 0.05  # of the test whether the levels follow a column


@dataclass(frozen=True)
class _Shift:
    """How the samples' levels follow a column of the sample table."""

    size: float  # from the lowest to the highest fitted level, in log2 units
    differences: Floats  # of each gene, between the samples at those two ends, less the shift
    leaves_few_unchanged: bool  # once it is taken out, under about half of the genes are


def are_uneven(offsets: Offsets) -> bool:
    """Tell whether samples differ in level by more than chance, and than normalised ones do.

    A small difference counts only if the plain medians show it too.
    """

    def exceed(levels: Floats, times: float) -> bool:
        spread = max(times * _USUAL_SPREAD, 3.5 * np.median(offsets.errors))
        extremes = np.maximum(times * _USUAL_EXTREME, 7 * offsets.errors)
        return bool(levels.std() > spread or (np.abs(levels) > extremes).any())

    return exceed(offsets.values, 2) or (exceed(offsets.values, 1) and exceed(offsets.medians, 1))


def are_beyond_tmm(offsets: Offsets, n_genes: int) -> bool:
    """Tell whether the offsets of normalised counts are too large to stay, in a study this size."""
    usual = _USUAL_SPREAD * (1 if n_genes < _LARGEST_PANEL else 2)
    return bool(offsets.values.std() > max(usual, 1.5 * float(np.median(offsets.errors))))


def is_technical(offsets: Offsets, values: Floats, study: Study, *, file: str, key: str) -> bool:
    """Tell whether uneven levels should be taken out; raise an InputError where only the user can.

    Among thousands of genes, most do not change, so what they all share is technical. That need
    not hold for a panel, or for genes that were chosen because they change. There a shift is a
    question if it follows a comparison. In a study without comparisons it must also dominate the
    variance, and follow some variable or move some genes more than others. `key` names the answer.
    """
    if _are_chosen_ratios(offsets.rows, study):
        return False
    n_genes, samples = len(values), study.samples
    is_panel = n_genes < _LARGEST_PANEL
    before, after = (np.nansum(variance_present(offsets.rows - o)) for o in (0, offsets.values))
    share = float(1 - after / before)
    columns = study.compared
    if is_panel and share >= _DOMINANT and not columns:
        technical = (*samples.technical, *samples.adjust_for)
        columns = tuple(name for name in samples.variables if name not in technical)
    for name in columns:
        shift = _follow(offsets, samples.table[name], level=_LEVEL / len(columns))
        if shift is None:
            continue
        if is_panel and _is_composition(shift, offsets, values):
            return True
        if is_panel or (study.scale != "intensity" and _look_selected(shift)):
            why = "The genes look chosen for their change, so"
            cause = (
                f"Most genes move together with {quoted(name)}, about "
                f"{number(2**shift.size, 1)}-fold. "
                f"{f'With only {n_genes} genes,' if is_panel else why} that may be real."
            )
            raise _question(file, cause, key)
    if not is_panel or _moves_all_alike(offsets):
        return True
    if share >= _DOMINANT and not study.compared:
        cause = (
            f"Most genes rise and fall together from sample to sample, which makes up "
            f"{percent(share)} of their variance. With only {n_genes} genes, that may be real."
        )
        raise _question(file, cause, key)
    return bool(study.compared) and share >= _HARMFUL


def _are_chosen_ratios(rows: Floats, study: Study) -> bool:
    """Tell whether these are log ratios that lists came from, or that nearly all go one way."""
    if study.compared or np.median(np.abs(row_means(rows))) >= _LARGEST_RATIO:
        return False
    fewer, more = sorted((np.count_nonzero(rows < 0), np.count_nonzero(rows > 0)))
    return study.lists_only or bool(0 < fewer < more / 10)


def _moves_all_alike(offsets: Offsets) -> bool:
    """Tell whether the genes' slopes on the levels differ by little more than chance."""
    levels = offsets.values - offsets.values.mean()
    residuals = offsets.rows - levels
    residuals = np.nan_to_num(residuals - row_means(residuals)[:, None])
    slopes = residuals @ levels / (levels @ levels)
    error = np.sqrt(np.median(residuals.var(axis=1, ddof=1)) / (levels @ levels))
    low, high = np.quantile(slopes, [0.25, 0.75])
    return bool(0.74 * (high - low) < min(max(1.3 * error, 0.1), 0.5))


def _question(file: str, cause: str, key: str) -> InputError:
    table, _, name = key.rpartition(".")
    fix = (
        f'Under [{table}], write {name} = "none" if the values are normalised and the shift is '
        f'real, or {name} = "stable" if it is technical.'
    )
    if table == "expression":
        fix += ' Reference genes settle it too: housekeeping = ["ACTB", "GAPDH"].'
    return input_error(file, "", cause, fix)


def _follow(offsets: Offsets, column: pd.Series, *, level: float) -> _Shift | None:
    """Return the shift along a column, if it is large and beyond the scatter of the levels."""
    known = column.notna().to_numpy()
    x, levels = as_numbers(column)[known], offsets.values[known]
    is_numeric = kind_of(column) == "numeric"
    design = np.column_stack([np.ones(len(x)), x]) if is_numeric else indicators(x)
    used, spare = design.shape[1] - 1, len(x) - design.shape[1]
    if min(used, spare) < 1:
        return None
    fitted = design @ np.linalg.lstsq(design, levels, rcond=None)[0]
    if np.ptp(fitted) < _LEAST_SHIFT:
        return None
    unexplained = min((levels - fitted).var() / levels.var(), 1)
    if special.betainc(spare / 2, used / 2, unexplained) > level:  # the F test
        return None
    low, high = np.quantile(fitted, [1 / 3, 2 / 3]) if is_numeric else (fitted.min(), fitted.max())
    ends = (fitted <= low + 1e-9) | (fitted >= high - 1e-9)
    side = (fitted[ends] > low + 1e-9).astype(int)
    if not side.any():
        return None
    rows = (offsets.rows - offsets.values)[:, known][:, ends]
    means = group_means(rows, side)
    df = max(len(side) - 2, 1)
    variances = variance_present(rows - means[:, side]) * (len(side) - 1) / df
    chance = special.stdtrit(df, 0.75) * np.sqrt(variances * np.sum(1 / np.bincount(side)))
    differences = (means[:, 1] - means[:, 0])[np.isfinite(means.sum(axis=1))]
    # Half of the genes with no effect differ by less than `chance`.
    unchanged = np.sum(np.abs(means[:, 1] - means[:, 0]) < np.fmax(chance, 0.1))
    return _Shift(float(np.ptp(fitted)), differences, bool(unchanged < 0.27 * len(differences)))


def _is_composition(shift: _Shift, offsets: Offsets, values: Floats) -> bool:
    """Tell whether samples were scaled to one total, so that a few genes pushed the rest down."""
    totals = np.log2(np.nansum(np.exp2(values - np.nanmax(values)), axis=0) + 1e-300)
    return bool(totals.std() < offsets.values.std() / 2) and not shift.leaves_few_unchanged


def _look_selected(shift: _Shift) -> bool:
    """Tell whether the genes' differences look as if all had passed a cut.

    They then end abruptly before zero, where noise would leave a tail. Or few are unchanged once
    the shift is taken out, and the rest lie far to one side, or on both sides of a hole at zero.
    """
    if len(shift.differences) < _LARGEST_PANEL / 5:
        return False
    supplied = shift.differences / shift.size + 1  # 1 for a gene that only moves with the shift
    end, low, tenth, quarter, high = np.quantile(supplied, [0.005, 0.05, 0.1, 0.25, 0.95])
    if end > 0 and tenth - end < 1.5 * (quarter - tenth):  # a normal tail: 2.1; real noise: more
        return True
    is_one_sided = low > 0 and high + low - 2 > 0.4 * (high - low)
    has_hole = np.mean(np.abs(supplied) < 0.4) < np.mean(supplied < -0.4) / 4
    return bool(shift.leaves_few_unchanged and (is_one_sided or has_hole))
