"""One clinical variable against targets: which test suits it, and the size of the effect."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import special

from reportgen.analyses.clinic.contingency import fisher_test
from reportgen.analyses.clinic.cox import fit_cox
from reportgen.analyses.clinic.survival import log_rank
from reportgen.analyses.clinic.units import Units
from reportgen.arrays import Bools, Floats, Ints
from reportgen.stats.corrections import ALPHA
from reportgen.stats.groups import indicators
from reportgen.stats.permutation import ScoreTest, Tails, strength

# Below these, the textbook approximations give p-values that are too small.
_FEWEST_SUBJECTS = 20
_FEWEST_EXPECTED = 5
FEWEST_EVENTS = 10
# Wald's statistic shrinks again as an effect grows very strong (Hauck and Donner 1977).
_WALD_COLLAPSED = 2 / 3  # of a likelihood ratio that is significant


@dataclass(frozen=True, eq=False)
class Targets:
    """Several numeric targets, or one categorical target as an indicator for each level."""

    names: list[str]
    scores: Floats  # samples x columns
    levels: list[str] | None = None
    outside: Bools | bool = False  # samples that have no level, and take no part


@dataclass(frozen=True, eq=False)
class Outcome:
    """The tests of one variable. Arrays have an entry for each target."""

    test: list[str] | str
    tails: Tails
    df: Ints  # 0 where the target does not vary
    effect: Floats
    effect_type: str
    strength: Floats
    direction: Floats | float = 0.0
    highest: list[str] | str = ""
    lowest: list[str] | str = ""
    effect_low: Floats | float = np.nan
    effect_high: Floats | float = np.nan
    proportional_p_value: Floats | float = np.nan


def compare_values(
    units: Units, levels: list[str] | None, targets: Targets, rng: np.random.Generator
) -> Outcome:
    """Test a variable that has two values or more: by its `levels` if given, else by its ranks."""
    means = units.means(targets.scores)
    x = indicators(units.values) if levels else _ranks(units.values[:, None])
    y = means if targets.levels else _ranks(means)
    split_x, split_y = units.split(x), units.split(y)
    stacked = split_y[None] if targets.levels else split_y.T[:, :, None]
    test = ScoreTest(split_x, stacked, units.blocks)
    size, products = strength(split_x, stacked), split_x.T @ split_y
    between_only = not units.vary_within_subjects
    plain = between_only and (not targets.levels or np.isin(y, (0, 1)).all())
    many = units.n_subjects >= _FEWEST_SUBJECTS

    def name(textbook: str) -> str:
        return textbook if plain else "score test by subject"

    if levels and targets.levels:
        if plain:
            tails = fisher_test((x.T @ y).astype(np.int64), rng)
        else:
            dense = _smallest(x) * _smallest(y) / len(x) >= _FEWEST_EXPECTED
            tails = test.approximate() if dense and between_only else test.permute(rng)
        return Outcome(name("Fisher"), tails, test.df, size, "Cramér's V", size)
    if targets.levels:
        smooth = many and between_only and _few_ties(units.values, y)
        tails = test.approximate() if smooth else test.permute(rng)
        ends = _ends(products.T, split_y, targets.levels)
        return Outcome(
            name("Kruskal-Wallis"), tails, test.df, size**2, "epsilon squared", size, 0.0, *ends
        )
    tails = test.approximate() if many else test.permute(rng)
    if levels:
        ends = _ends(products, split_x, [levels[int(code)] for code in np.unique(units.values)])
        return Outcome(
            name("Kruskal-Wallis"), tails, test.df, size**2, "epsilon squared", size, 0.0, *ends
        )
    if plain and many:
        # The t distribution on n - 2 degrees of freedom, as `cor.test` uses.
        p = special.betainc(units.n_subjects / 2 - 1, 0.5, 1 - size**2)
        tails = Tails(p, np.minimum(p, tails.smallest_p), "approximate")
    sign = np.sign(products[0])
    return Outcome(name("Spearman"), tails, test.df, sign * size, "Spearman's rho", size, sign)


def compare_survival(
    units: Units, event: Floats, covariates: Floats, targets: Targets, rng: np.random.Generator
) -> Outcome:
    """Test follow-up times, the values of `units`, of which a subject has one."""
    time, died, y = units.values, event > 0, units.means(targets.scores)
    null = fit_cox(time, died, covariates[None])
    enough = died.sum() >= max(FEWEST_EVENTS, _FEWEST_EXPECTED * (covariates.shape[1] + 1))
    fitted = np.column_stack([np.ones(len(time)), covariates])
    free = y - fitted @ np.linalg.lstsq(fitted, y)[0]
    free[np.abs(free) < 1e-9 * np.abs(y).max(axis=0)] = 0
    scores = ScoreTest(null.residuals.T, free[None] if targets.levels else free.T[:, :, None])

    direction: Floats | float
    if targets.levels:
        present = np.flatnonzero(y.any(axis=0))
        groups, n_others = y[:, present], len(present) - 1
        designs = np.column_stack([groups[:, 1:], covariates])[None]
        fit = fit_cox(time, died, designs, tested=n_others * enough)
        gain = 2 * (fit.log_likelihood - null.log_likelihood)
        names, df = "Cox likelihood ratio", scores.df
        if not enough or _smallest(groups) * died.mean() < _FEWEST_EXPECTED:
            names, tails = "log-rank scores", scores.permute(rng)
        elif covariates.shape[1] or not np.isin(groups, (0, 1)).all():
            tails = _approximate(special.chdtrc(df, np.maximum(gain, 0)))
        else:
            statistic, df = (np.array([x]) for x in log_rank(time, died, groups.argmax(axis=1)))
            names, tails = "log-rank", _approximate(special.chdtrc(df, statistic))
        hazards = np.append(0, fit.coefficients[0, :n_others])
        ends = hazards.argmax(), hazards.argmin()
        ratios = fit.hazard_ratios(np.subtract(*np.eye(len(present))[ends, 1:]))
        highest, lowest = (targets.levels[present[end]] for end in ends)
        effect_type, direction = "hazard ratio, highest to lowest", 0.0
    else:
        spread = y.std(axis=0, ddof=1)
        standard = (y - y.mean(axis=0)) / np.where(spread > 0, spread, 1)
        designs = np.stack([np.column_stack([column, covariates]) for column in standard.T])
        fit, df = fit_cox(time, died, designs, tested=int(enough)), scores.df
        slope, finite = fit.coefficients[:, 0], fit.finite[:, 0]
        gain = np.maximum(2 * (fit.log_likelihood - null.log_likelihood), 0)
        if enough and (finite | (df == 0)).all():
            wald = np.square(slope / np.where(finite, fit.standard_errors[:, 0], np.inf))
            collapsed = (wald < _WALD_COLLAPSED * gain) & (gain > special.chdtri(1, ALPHA))
            names = np.where(collapsed, "Cox likelihood ratio", "Cox").tolist()
            tails = _approximate(special.chdtrc(1, np.where(collapsed, gain, wald)))
        else:
            names, tails = "log-rank scores", scores.permute(rng)
        ratios, highest, lowest = fit.hazard_ratios(np.ones(1)), "", ""
        # A higher hazard is shorter survival.
        effect_type, direction = "hazard ratio per SD", -np.sign(slope)
    return Outcome(
        names,
        tails,
        df,
        effect=ratios[0],
        effect_type=effect_type,
        strength=_survival_strength(gain, died.sum()),
        direction=direction,
        highest=highest,
        lowest=lowest,
        effect_low=ratios[1],
        effect_high=ratios[2],
        proportional_p_value=fit.proportional_p_value,
    )


def _approximate(p: Floats) -> Tails:
    return Tails(p, np.zeros(len(p)), "approximate")


def _survival_strength(likelihood_ratio: Floats, events: int) -> Floats:
    """Return the root of O'Quigley, Xu and Stare's (2005) explained randomness."""
    return np.sqrt(-np.expm1(-np.maximum(likelihood_ratio, 0) / events))


def _ranks(columns: Floats) -> Floats:
    return pd.DataFrame(columns).rank().to_numpy()


def _few_ties(values: Floats, groups: Floats) -> bool:
    """Tell whether ranks by group are safe for chi-squared, or are a sparse table in disguise."""
    tied = np.unique(values, return_counts=True)[1].max() / len(values)
    return tied <= 0.25 or _smallest(groups) * (1 - tied) >= _FEWEST_EXPECTED


def _smallest(groups: Floats) -> float:
    """Return the size of the smallest group that has any member."""
    sizes = groups.sum(axis=0)
    return float(sizes[sizes > 0].min())


def _ends(products: Floats, groups: Floats, names: list[str]) -> tuple[list[str], list[str]]:
    """Return for each column of `products` the groups that stand out most, above and below."""
    lengths = np.linalg.norm(groups, axis=0)[:, None]
    z = products / np.where(lengths > 0, lengths, np.inf)
    return [names[i] for i in z.argmax(axis=0)], [names[i] for i in z.argmin(axis=0)]
