"""Clinical variables tested against what the expression data gave: clusters, position, modules."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import product
from typing import Any

import numpy as np
import pandas as pd
from scipy import special

from reportgen.analyses.clinic.units import Units
from reportgen.analyses.clinic.variable_tests import (
    Outcome,
    Targets,
    compare_survival,
    compare_values,
)
from reportgen.arrays import Floats
from reportgen.prepare.adjustment import nuisance_basis
from reportgen.samples import Samples
from reportgen.stats.corrections import ALPHA, adjust
from reportgen.stats.groups import group_means, indicators
from reportgen.variables import as_numbers, follow_up, kind_of, subject_codes
from reportgen.wording import p_clause

TOO_FEW = "too few samples to test"
TAKEN_OUT = "taken out by adjust_for"
CONSTANT = "nothing varies to test"

_BLANK_ROW = {
    "variable": "",
    "against": "",
    "test": "",
    "n": 0,
    "effect": np.nan,
    "effect_type": "",
    "p_value": np.nan,
    "adjusted_p_value": np.nan,
    "unit": "",  # what `n` counts: samples or subjects
    "kind": "",  # numeric, ordered, categorical or survival
    "strength": np.nan,  # the effect from 0 to 1, like a correlation without its sign
    "direction": 0.0,  # 1 if a numeric target rises with the variable, -1 if it falls, else 0
    "highest": "",  # the group whose ranks stand out most above the rest, or with most hazard
    "lowest": "",
    "note": "",  # why there is no verdict: TOO_FEW, TAKEN_OUT or CONSTANT
    "statistic": "",  # `test` without the source of its p-value
    "p_value_from": "",  # approximate, exact or simulated
    # Of survival alone:
    "adjusted_for": "",  # the covariates of this row's model
    "events": np.nan,
    "effect_low": np.nan,  # the 95% interval of the hazard ratio
    "effect_high": np.nan,
    "proportional_p_value": np.nan,  # small if the hazard ratio changes over time
}
_SUBSTANTIAL = 0.1  # of the variation: the square of `strength`
_TROUBLING_P, _TROUBLING_STRENGTH = 0.001, 0.5  # a caution fails a strict build
Row = dict[Any, Any]


def _table(rows: list[Row]) -> pd.DataFrame:
    """Return the rows with their p-values corrected, and their verdicts."""
    blank = _BLANK_ROW | {"smallest_p": np.nan}
    table = pd.DataFrame([blank | row for row in rows or [{}]]).iloc[: len(rows)]
    adjusted = adjust(table["p_value"].to_numpy())
    # A variable that many targets follow would otherwise lift a chance link with survival too.
    own = (table["kind"] == "survival").to_numpy(bool)
    adjusted[own] = np.maximum(adjusted[own], adjust(table["p_value"].to_numpy()[own]))
    # The best that a test could do is to come next after those that passed.
    at_best = table.pop("smallest_p") * table["p_value"].count() / (np.sum(adjusted <= ALPHA) + 1)
    too_few = (adjusted > ALPHA) & (at_best > ALPHA)
    return table.assign(
        adjusted_p_value=adjusted,
        note=table["note"].mask(too_few, TOO_FEW),
        significant=adjusted <= ALPHA,
        changes_over_time=table["proportional_p_value"] <= ALPHA,
    )


def _no_rows() -> pd.DataFrame:
    return _NO_ROWS.copy(deep=False)


_NO_ROWS = _table([])


@dataclass(frozen=True, eq=False)
class Associations:
    """Every variable against every target, under one correction. Empty if made with no tables."""

    table: pd.DataFrame = field(default_factory=_no_rows)  # by variable, then target
    diagnostics: pd.DataFrame = field(default_factory=_no_rows)  # the same, for the extra columns

    @property
    def tested(self) -> pd.DataFrame:
        """The rows with a verdict, significant or not."""
        return self.table[self.table["note"] == ""]

    @property
    def too_few(self) -> pd.DataFrame:
        """The rows where even a perfect match would not have been significant."""
        return self.table[self.table["note"] == TOO_FEW]

    def significant(self, *against: str) -> pd.DataFrame:
        """Return each variable's best significant row against these targets or any, best first."""
        return self._best(self.table["significant"], against)

    def substantial(self, *against: str) -> pd.DataFrame:
        """Return the `significant` rows, but for survival, that explain enough to be a headline."""
        rows = self.table
        large = (rows["kind"] != "survival") & (rows["strength"] ** 2 >= _SUBSTANTIAL)
        return self._best(rows["significant"] & large, against)

    def troubling(self, *against: str) -> pd.DataFrame:
        """Return the best rows of `diagnostics` that are sure and strong enough for a caution."""
        rows = Associations(self.diagnostics).significant(*against)
        sure = rows["adjusted_p_value"] <= _TROUBLING_P
        return rows[sure & (rows["strength"] >= _TROUBLING_STRENGTH)]

    def leading(self, *against: str, most: int = 3) -> list[str]:
        """Return the columns of the sample table that are most significant, if any are."""
        rows = self.significant(*against)
        return list(rows.loc[rows["kind"] != "survival", "variable"].head(most))

    def _best(self, chosen: pd.Series, against: tuple[str, ...]) -> pd.DataFrame:
        table = self.table
        order = np.lexsort((-table["strength"].to_numpy(), table["p_value"].to_numpy()))
        chosen = chosen & table["against"].isin(against) if against else chosen
        rows = order[chosen.to_numpy()[order]]
        return table.take(rows[~table["variable"].take(rows).duplicated()])


def associate(
    targets: pd.DataFrame,
    samples: Samples,
    *,
    rng: np.random.Generator,
    extra: pd.DataFrame | None = None,
) -> Associations:
    """Test each variable, and survival, against each column of `targets`.

    The rows of `targets` and `extra` are the samples, in order. Targets come from the matrix with
    `samples.adjust_for` taken out. Numeric ones are complete; a categorical one is tested among
    the samples that have a level. The columns of `extra` are tested as the variables are, but
    corrected apart from them.
    """
    groups = _group_targets(targets)
    tester = _Tester(samples, groups)
    of_variables, of_survival, of_extra = rng.spawn(3)
    rows = [*tester.variables(samples.table[list(samples.variables)], of_variables)]
    rows += tester.survival(of_survival)
    diagnostics = [] if extra is None else [*tester.variables(extra, of_extra)]
    return Associations(_table(rows), _table(diagnostics))


def verdict_of(row: Row | pd.Series) -> str:
    """Return a test's adjusted p in words, or why it has none."""
    return row["note"] or p_clause(row["adjusted_p_value"], "adjusted p")


def _group_targets(targets: pd.DataFrame) -> list[Targets]:
    groups = []
    for name, column in targets.select_dtypes("category").items():
        levels = [str(level) for level in column.cat.remove_unused_categories().cat.categories]
        outside = column.isna().to_numpy()
        members = indicators(as_numbers(column))[:, : len(levels)]
        groups.append(Targets([str(name)], members, levels, outside))
    numeric = targets.select_dtypes(exclude="category")
    if numeric.shape[1]:
        groups.append(Targets([str(name) for name in numeric], numeric.to_numpy(float)))
    return groups


class _Tester:
    """Turns the variables of one study into rows of the table."""

    def __init__(self, samples: Samples, groups: list[Targets]) -> None:
        self._samples, self._groups = samples, groups
        self._subjects = subject_codes(samples)
        self._nuisance = nuisance_basis(samples)
        self._unit = "samples" if samples.subjects is None else "subjects"

    def variables(self, table: pd.DataFrame, rng: np.random.Generator) -> Iterator[Row]:
        for (name, column), stream in zip(table.items(), rng.spawn(table.shape[1]), strict=True):
            kind, values = kind_of(column), as_numbers(column)
            levels = [*map(str, column.cat.categories)] if kind == "categorical" else None
            if levels and self._names_the_subjects(values):
                continue
            for targets in self._groups:
                own = np.where(targets.outside, np.nan, values)
                units = Units(own, self._subjects)
                shared = {"variable": name, "kind": kind, "n": units.n_subjects, "unit": self._unit}
                if len(np.unique(units.values)) < 2:
                    yield from _untested(
                        shared, targets, CONSTANT if len(units.values) > 2 else TOO_FEW
                    )
                    continue
                inflation = self._inflation(own, as_levels=bool(levels))
                if name in self._samples.adjust_for or inflation < 1e-6:
                    yield from _untested(shared, targets, TAKEN_OUT)
                    continue
                outcome = compare_values(units, levels, targets, stream)
                yield from _rows(shared, targets, outcome, inflation)

    def survival(self, rng: np.random.Generator) -> Iterator[Row]:
        survival, table = self._samples.survival, self._samples.table
        if survival is None:
            return
        time, event = follow_up(self._samples).to_numpy().T
        name = "survival time" if "survival" in self._samples.variables else "survival"
        models: dict[str, Floats] = {"": np.zeros((len(table), 0))}
        if survival.covariates:
            columns = np.hstack([_covariate(table[column]) for column in survival.covariates])
            by_subject = group_means(columns.T, self._subjects).T
            models[", ".join(survival.covariates)] = by_subject[self._subjects]
        for (adjusted_for, covariates), targets in product(models.items(), self._groups):
            unknown = np.isnan(covariates).any(axis=1) | targets.outside
            units = Units(np.where(unknown, np.nan, time), self._subjects)
            known = units.means(np.column_stack([event, covariates]))
            shared = {
                "variable": f"{name}, adjusted for {adjusted_for}" if adjusted_for else name,
                "kind": "survival",
                "n": units.n_subjects,
                "unit": self._unit,
                "adjusted_for": adjusted_for,
                "events": known[:, 0].sum(),
            }
            if units.n_subjects < covariates.shape[1] + 3:
                yield from _untested(shared, targets, TOO_FEW)
            elif not shared["events"]:
                yield from _untested(shared, targets, CONSTANT)
            else:
                outcome = compare_survival(units, known[:, 0], known[:, 1:], targets, rng)
                yield from _rows(shared, targets, outcome)

    def _names_the_subjects(self, codes: Floats) -> bool:
        """Say whether each subject has a level to itself, and so matches any target perfectly."""
        if self._samples.subjects is None:
            return False
        units = Units(codes, self._subjects)
        return len(np.unique(units.values)) == len(units.values) == units.n_subjects

    def _inflation(self, values: Floats, *, as_levels: bool) -> float:
        """Return the factor by which `adjust_for` multiplies a test statistic on noise.

        Adjusted targets have fewer dimensions to vary in. A variable that is balanced over the
        batches lies wholly in these, and so correlates with them by chance more than its number of
        samples suggests. One that follows the batches lies outside them, and gives 0.
        """
        if not self._nuisance.shape[1]:
            return 1.0
        known = ~np.isnan(values)
        subjects = np.unique(self._subjects[known], return_inverse=True)[1]
        scores = indicators(values[known]) if as_levels else values[known, None]
        width = scores.shape[1]
        both = np.hstack([scores, self._nuisance[known]]).T
        both -= both.mean(axis=1, keepdims=True)
        between = group_means(both, subjects)[:, subjects]
        parts = (between, subjects.max()), (both - between, len(subjects) - subjects.max() - 1)
        part, dimensions = max(parts, key=lambda pair: np.square(pair[0][:width]).sum())
        variable, nuisance = part[:width], part[width:]
        of_variable = 1 - np.square(variable @ nuisance.T).sum() / np.square(variable).sum()
        of_noise = 1 - np.square(nuisance).sum() / dimensions
        return of_variable / max(of_noise, 1e-6)


def _covariate(column: pd.Series) -> Floats:
    values = as_numbers(column)[:, None]
    if kind_of(column) == "numeric":
        return values
    return np.where(np.isnan(values), np.nan, values == np.unique(values[values >= 0])[1:])


def _untested(shared: Row, targets: Targets, note: str) -> list[Row]:
    return [shared | {"against": name, "note": note} for name in targets.names]


def _rows(shared: Row, targets: Targets, outcome: Outcome, inflation: float = 1) -> Iterator[Row]:
    p, method = outcome.tails.p, outcome.tails.method
    if inflation > 1:
        p = special.chdtrc(outcome.df, special.chdtri(outcome.df, p) / inflation)
    columns = {
        "test": outcome.test,
        "effect": outcome.effect,
        "p_value": p,
        "smallest_p": outcome.tails.smallest_p,
        "strength": outcome.strength,
        "direction": outcome.direction,
        "highest": outcome.highest,
        "lowest": outcome.lowest,
        "statistic": outcome.test,
        "p_value_from": method,
        "effect_low": outcome.effect_low,
        "effect_high": outcome.effect_high,
        "proportional_p_value": outcome.proportional_p_value,
    }
    lists = {key: np.broadcast_to(column, p.shape).tolist() for key, column in columns.items()}
    if method != "approximate":
        lists["test"] = [f"{test}, {method}" for test in lists["test"]]
    for i, name in enumerate(targets.names):
        row = shared | {"against": name}
        if outcome.df[i]:
            results = {key: column[i] for key, column in lists.items()}
            yield row | results | {"effect_type": outcome.effect_type}
        else:
            yield row | {"note": CONSTANT}
