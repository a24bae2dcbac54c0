"""From a `[[comparison]]` and the sample table to a linear model."""

import math
from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd

from reportgen.analyses.comparisons.contrast import Contrast, Rotated
from reportgen.arrays import Bools, Floats, Ints
from reportgen.errors import SPEC, Faults, InputError, input_error
from reportgen.levels import (
    find_column,
    find_levels,
    labels_of,
    select_samples,
)
from reportgen.remarks import Remarks
from reportgen.samples import Samples
from reportgen.spec.comparison import ComparisonOptions
from reportgen.stats.groups import group_means, indicators
from reportgen.stats.linear_model import Model
from reportgen.wording import count, listing, quoted

Direction = Literal["up", "down", "changed"]
Kind = Literal["two groups", "several groups", "slope"]
MOST_GROUPS = 100


@dataclass(frozen=True, eq=False)
class Design:
    """Which samples a comparison uses, and the model that it fits to them.

    The model's observations are *units*: a sample, or the mean of those samples of one subject
    that have the same label.
    """

    options: ComparisonOptions
    kind: Kind
    columns: Ints  # the samples used, as columns of the matrix
    # By sample name, and named as the variable: the number for a slope, else the group. Two groups
    # are ordered control, case; the tested columns mark each group after the first.
    labels: pd.Series
    units: Ints  # the unit of each sample used
    model: Model
    covariates: tuple[str, ...]  # the columns allowed for
    subject: str  # the subject column, where it pairs or averages anything; else empty
    remarks: Remarks

    @property
    def variable(self) -> str:
        return str(self.labels.name)

    @property
    def groups(self) -> list[str]:
        return [] if self.kind == "slope" else list(self.labels.cat.categories)

    @property
    def paired(self) -> bool:
        return self.model.n_blocks > 1

    @property
    def directions(self) -> tuple[Direction, ...]:
        return ("changed",) if self.kind == "several groups" else ("up", "down")

    @property
    def least_change(self) -> float:
        """The smallest size of `log2_fold_change` in a list."""
        span = float(np.ptp(self.model.tested)) if self.kind == "slope" else 1.0
        return 0.0 if self.options.top else math.log2(self.options.min_fold_change) / span

    def response(self, values: Floats) -> Floats:
        """Return genes x units from genes x all samples."""
        chosen = values if len(self.columns) == values.shape[1] else values.take(self.columns, 1)
        return (
            chosen if len(self.model.blocks) == len(self.units) else group_means(chosen, self.units)
        )

    @property
    def signed(self) -> bool:
        """Whether there is one contrast, with lists "up" and "down"."""
        return self.kind != "several groups"

    @property
    def contrasts(self) -> tuple[Contrast, ...]:
        if self.kind == "slope":
            return (Contrast("", np.ones(1), f"as {self.variable} rises"),)
        if self.signed:
            return (Contrast("", np.ones(1), "in {1} than in {0}".format(*self.groups)),)
        tested = self.model.tested
        sizes = np.append(len(tested) - tested.sum(), tested.sum(axis=0))
        own = np.eye(len(sizes))[1:]
        weights = own - (1 - own) * sizes[1:, None] / (len(tested) - sizes)
        return tuple(
            Contrast(group, column, f"in {group} than in the other groups")
            for group, column in zip(self.groups, weights.T, strict=True)
        )

    def rotate(self, values: Floats) -> Rotated:
        """Rotate rows x all samples, which have no gaps."""
        effects, residuals = self.model.rotate(self.response(values))
        weights = np.column_stack([contrast.weights for contrast in self.contrasts])
        axes = self.model.to_coefficients.T @ weights
        changes = effects @ axes
        return Rotated(effects, residuals, changes / np.linalg.norm(axes, axis=0), changes)

    def log2_fold_change(self, coefficients: Floats) -> Floats:
        """Return case less control, the slope, or the highest group less the lowest.

        The last axis of `coefficients` holds the tested columns.
        """
        if self.kind != "several groups":
            return coefficients[..., 0]
        highest, lowest = np.fmax.reduce(coefficients, -1), np.fmin.reduce(coefficients, -1)
        return np.maximum(highest, 0) - np.minimum(lowest, 0)


def plan_comparison(options: ComparisonOptions, index: int, samples: Samples) -> Design:
    """Check a comparison against the sample table, and lay out its model."""
    place = f"comparison[{index}]"
    variable, named = _find_columns(options, place, samples)
    table = samples.table
    chosen = select_samples(table, options.where, f"{place}.where")
    kind, labels = _label(table[variable], options, place)
    covariates = [n for n in dict.fromkeys((*named, *samples.adjust_for)) if n != variable]

    notes = _Notes(options.name)
    notes.leave_out(table.index[chosen & table[variable].isna()], f"with no {variable}")
    labels = labels[chosen].dropna()
    for name in covariates:
        lacking = table.loc[labels.index, name].isna()
        notes.leave_out(labels.index[lacking], f"with no {name}", of=len(labels))
        labels = labels[~lacking]
    _check_contrast(labels, kind, place)

    labels, units, blocks = _arrange(labels, samples.subjects, notes)
    if kind != "slope":
        labels = labels.cat.remove_unused_categories()
    columns = {
        name: group_means(_encode(table.loc[labels.index, name]).T, units).T for name in covariates
    }
    tested = group_means(_encode(labels).T, units).T
    model, kept = _model(tested, columns, blocks)
    subject = ""
    if samples.subjects is not None and (blocks.any() or len(blocks) < len(units)):
        subject = str(samples.subjects.name)
    _check_confounding(model, {name: columns[name] for name in kept}, variable, subject, place)
    if model.residual_df < 1:
        raise _no_replicates(variable, subject, kept, notes.remarks, place)

    if idle := [name for name in covariates if name not in kept]:
        where = "within a subject" if blocks.any() else "among its samples"
        notes.note(f"need not allow for what does not vary {where}: {listing(idle)}")
    if kind == "two groups" and min(tested.sum(), (1 - tested).sum()) == 1:
        notes.caution("has a group of one, so it describes that one and may not hold for others")
    rows = table.index.get_indexer(labels.index)
    return Design(options, kind, rows, labels, units, model, kept, subject, notes.remarks)


class _Notes:
    """Gathers sentences that open with the comparison's name."""

    def __init__(self, name: str) -> None:
        self.name = name
        self.remarks = Remarks()

    def note(self, clause: str) -> None:
        self.remarks += Remarks(notes=(f"{quoted(self.name)} {clause}.",))

    def caution(self, clause: str) -> None:
        self.remarks += Remarks(cautions=(f"{quoted(self.name)} {clause}.",))

    def leave_out(self, names: pd.Index, why: str, of: int | None = None, fix: str = "") -> None:
        """Name the samples left out: as a caution where they are over a third `of` so many."""
        clause = f"leaves out {count(len(names), 'sample')} {why} ({listing(names, most=6)})"
        if of and 3 * len(names) > of:
            self.caution(f"{clause}. {fix}" if fix else clause)
        elif len(names):
            self.note(clause)


def _find_columns(
    options: ComparisonOptions, place: str, samples: Samples
) -> tuple[str, list[str]]:
    """Return the variable and the covariates, as the sample table spells them."""
    assert options.variable is not None
    found, faults = [], Faults()
    for key, names in (("variable", [options.variable]), ("covariates", options.covariates)):
        for name in names:
            with faults.gather():
                found.append(find_column(name, samples.table.columns, f"{place}.{key}"))
    faults.raise_any()
    variable, *covariates = found
    if variable in covariates:
        cause = f'"{variable}" is the variable being compared.'
        raise input_error(SPEC, f"{place}.covariates", cause, "Remove it from the covariates.")
    return variable, covariates


def _label(column: pd.Series, options: ComparisonOptions, place: str) -> tuple[Kind, pd.Series]:
    """Return the kind of comparison, and each sample's label; NaN where it takes no part."""
    if not options.case:
        categorical = isinstance(column.dtype, pd.CategoricalDtype)
        return ("several groups" if categorical else "slope"), column
    column = labels_of(column)
    faults = Faults()
    sides: dict[str, list[str]] = {"control": [], "case": []}
    for key, levels in sides.items():
        with faults.gather():
            levels += find_levels(column, getattr(options, key), f"{place}.{key}")
    if both := [level for level in sides["case"] if level in sides["control"]]:
        cause = f'"{both[0]}" is both a case and a control.'
        faults.add(SPEC, f"{place}.control", cause, "Keep each level on one side.")
    faults.raise_any()
    codes = np.select([column.isin(levels) for levels in sides.values()], [0, 1], -1)
    groups = pd.Categorical.from_codes(codes, [" or ".join(levels) for levels in sides.values()])
    return "two groups", pd.Series(groups, column.index, name=column.name)


def _check_contrast(labels: pd.Series, kind: Kind, place: str) -> None:
    if kind == "several groups" and labels.nunique() > MOST_GROUPS:
        cause = f'"{labels.name}" has {labels.nunique():,} groups; the limit is {MOST_GROUPS}.'
        raise input_error(SPEC, place, cause, "Give `case` and `control`, or narrow it by `where`.")
    if labels.nunique() > 1:
        return
    if labels.empty:
        cause = "No sample is left to compare."
    elif kind == "two groups":
        (absent,) = labels.cat.categories.difference(labels.unique())
        cause = f'No sample is left in which "{labels.name}" is {absent}.'
    else:
        cause = f'"{labels.name}" has the same value in all the samples that are left.'
    fix = "Check `where` and `samples.exclude`, and look for gaps in the variable and covariates."
    raise input_error(SPEC, place, cause, fix)


def _arrange(
    labels: pd.Series, subjects: pd.Series | None, notes: _Notes
) -> tuple[pd.Series, Ints, Ints]:
    """Return the labels of the samples that count, each one's unit, and each unit's block."""
    independent = labels, np.arange(len(labels)), np.zeros(len(labels), int)
    if subjects is None:
        return independent
    name, subjects = subjects.name, subjects.loc[labels.index]
    if subjects.nunique() == 1:
        notes.caution(
            f"has samples of only one subject in {quoted(name)}, so it may not hold for another"
        )
        return independent
    varies = labels.groupby(subjects.to_numpy()).transform("nunique").to_numpy() > 1
    paired = bool(varies.any()) and not _is_stray_pair(labels, subjects, varies)
    if paired:
        why = f"with nothing to pair them with in {quoted(name)}"
        fix = (
            "To compare between subjects instead, exclude all but one sample of each and remove "
            "`subject`"
        )
        notes.leave_out(labels.index[~varies], why, of=len(labels), fix=fix)
    elif varies.any():
        notes.caution(
            f"is not paired, since only 1 of the {subjects.nunique():,} subjects in "
            f"{quoted(name)} can be. It leaves out that subject's samples "
            f"({listing(labels.index[varies], most=6)}); to keep one, exclude the others"
        )
    labels, subjects = labels[varies == paired], subjects[varies == paired]
    people = pd.factorize(subjects)[0]
    units = pd.factorize(people * len(labels) + pd.factorize(labels)[0])[0]
    first_samples = np.unique(units, return_index=True)[1]
    if len(first_samples) < len(units):
        alike = f" with the same {labels.name}" if paired else ""
        notes.note(
            f"averages the samples of each {name}{alike}, since they are not independent: "
            f"{len(units):,} samples give {len(first_samples):,} values"
        )
    return labels, units, people[first_samples] * paired


def _is_stray_pair(labels: pd.Series, subjects: pd.Series, varies: Bools) -> bool:
    """Tell whether a single pair stands among many subjects that make the comparison alone."""
    lone = subjects[~varies]
    if isinstance(labels.dtype, pd.CategoricalDtype):
        sizes = lone.groupby(labels[~varies], observed=True).nunique()
        replicated = (sizes > 1).sum() == labels.nunique()
    else:
        replicated = labels[~varies].nunique() > 1
    is_single = subjects[varies].nunique() == 1
    return bool(is_single and replicated and lone.nunique() > 2 * varies.sum())


def _encode(column: pd.Series) -> Floats:
    """Return a numeric column as it is, or a column of 0 and 1 for each level after the first."""
    if not isinstance(column.dtype, pd.CategoricalDtype):
        return column.to_numpy(float)[:, None]
    return indicators(column.cat.codes.to_numpy())[:, 1:]


def _model(
    tested: Floats, covariates: dict[str, Floats], blocks: Ints
) -> tuple[Model, tuple[str, ...]]:
    """Return the model, and the covariates that add anything to its blocks."""
    kept = tuple(
        name
        for name, part in covariates.items()
        if Model(tested, part, blocks).covariate_basis.size
    )
    columns = np.hstack([np.empty((len(blocks), 0)), *(covariates[name] for name in kept)])
    return Model(tested, columns, blocks), kept


def _check_confounding(
    model: Model, covariates: dict[str, Floats], variable: str, subject: str, place: str
) -> None:
    def confounded(columns: Floats) -> bool:
        return Model(model.tested, columns, model.blocks).tested_basis.shape != model.tested.shape

    if confounded(model.covariates):
        if confounded(model.covariates[:, :0]):
            raise _confounding(variable, [subject], place)
        alone = [name for name, part in covariates.items() if confounded(part)]
        raise _confounding(variable, alone or list(covariates), place)


def _no_replicates(
    variable: str, subject: str, covariates: tuple[str, ...], said: Remarks, place: str
) -> InputError:
    allowed = [quoted(name) for name in (subject, *covariates) if name]
    cause = (
        f'Comparing by "{variable}"'
        + (f", allowing for {listing(allowed)}," if allowed else "")
        + " leaves no replicates from which to estimate the noise."
    )
    fix = "A test needs more than one sample in a group, or more than one complete pair."
    if covariates:
        fix += " Try fewer covariates."
    return input_error(SPEC, place, " ".join([cause, *said.notes, *said.cautions]), fix)


def _confounding(variable: str, culprits: list[str], place: str) -> InputError:
    names = listing(quoted(name) for name in culprits)
    cause = (
        f'"{variable}" is confounded with {names}: in the samples compared, '
        "their effects cannot be told apart."
    )
    fix = (
        "Compare groups that overlap in it; or take it out of `covariates`, `samples.adjust_for` "
        "or `samples.subject`, and read the result as the effect of either."
    )
    return input_error(SPEC, place, cause, fix)
