"""From a `[[comparison]]` and the sample table to a linear model."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd

from reportgen.analyses.comparisons.contrast import Contrast, Rotated
from reportgen.analyses.comparisons.formula import pose_formula
from reportgen.analyses.comparisons.nuisance import add_defaults, arrange, with_covariate
from reportgen.analyses.comparisons.question import Kind, Question, encode, pose_groups, two_sides
from reportgen.analyses.comparisons.time_course import pose_course
from reportgen.arrays import Floats, Ints
from reportgen.errors import SPEC, Faults, InputError, input_error
from reportgen.gene_lists import least_change
from reportgen.levels import find_column, select_samples
from reportgen.remarks import Remarks
from reportgen.samples import Samples
from reportgen.spec.comparison import ComparisonOptions
from reportgen.stats.groups import group_means
from reportgen.stats.linear_model import Model
from reportgen.wording import count, listing, quoted

Direction = Literal["up", "down", "changed"]


@dataclass(frozen=True, eq=False)
class Design:
    """Which samples a comparison uses, and the model that it fits to them.

    The model's observations are *units*: a sample, or the mean of those samples of one subject
    that the question does not tell apart.
    """

    options: ComparisonOptions
    question: Question
    columns: Ints  # the samples used, as columns of the matrix
    units: Ints  # the unit of each sample used
    model: Model  # its weights and correlation are known once the genes are compared
    variables: tuple[str, ...]  # the columns that the question is on
    covariates: tuple[str, ...]  # the columns allowed for
    subjects: pd.Series | None  # of the samples used, where any has several of them
    inseparable: tuple[str, ...]  # batches that cannot be told from what is tested
    precision_kept: float  # the share of the test's information that the covariates leave
    remarks: Remarks
    in_sds: bool = False  # the values are z-scores, so a change is no fold change

    @property
    def kind(self) -> Kind:
        return self.question.kind

    @property
    def labels(self) -> pd.Series:
        return self.question.labels

    @property
    def variable(self) -> str:
        return str(self.labels.name)

    @property
    def groups(self) -> list[str]:
        return list(self.labels.cat.categories) if self.labels.dtype == "category" else []

    @property
    def subject(self) -> str:
        """The subject column, where it pairs, correlates or averages anything; else empty."""
        return "" if self.subjects is None else str(self.subjects.name)

    @property
    def paired(self) -> bool:
        return self.model.n_blocks > 1

    @property
    def matched(self) -> Ints:
        """How many units each subject has, of those that have several."""
        model = self.model
        subjects = model.blocks if self.paired else model.subjects
        sizes = np.zeros(0, int) if subjects is None else np.bincount(subjects)
        return sizes[sizes > 1]

    @property
    def contrasts(self) -> tuple[Contrast, ...]:
        return self.question.contrasts

    @property
    def signed(self) -> bool:
        """Whether there is one contrast, with lists "up" and "down"."""
        return not self.question.changed

    @property
    def directions(self) -> tuple[Direction, ...]:
        return ("up", "down") if self.signed else ("changed",)

    @property
    def least_change(self) -> float:
        """The smallest size of `log2_fold_change` in a list."""
        return 0.0 if self.in_sds else least_change(self.options) / self.question.span

    def response(self, values: Floats) -> Floats:
        """Return genes x units from genes x all samples."""
        chosen = values if len(self.columns) == values.shape[1] else values.take(self.columns, 1)
        return (
            chosen if len(self.model.blocks) == len(self.units) else group_means(chosen, self.units)
        )

    def rotate(self, values: Floats) -> Rotated:
        """Rotate rows x all samples, which have no missing values."""
        effects, residuals = self.model.rotate(self.response(values))
        axes = self.changes(self.model.to_coefficients.T)
        changes = effects @ axes
        return Rotated(effects, residuals, changes / np.linalg.norm(axes, axis=0), changes)

    def changes(self, coefficients: Floats) -> Floats:
        """Return each contrast, from coefficients whose last axis holds the tested columns."""
        return coefficients @ np.column_stack([contrast.weights for contrast in self.contrasts])

    def log2_fold_change(self, coefficients: Floats) -> Floats:
        """Return the largest contrast with its sign; for several groups, highest less lowest."""
        if self.kind == "several groups":
            highest, lowest = np.fmax.reduce(coefficients, -1), np.fmin.reduce(coefficients, -1)
            return np.maximum(highest, 0) - np.minimum(lowest, 0)
        changes = self.changes(np.nan_to_num(coefficients))
        largest = np.take_along_axis(changes, np.abs(changes).argmax(-1, keepdims=True), -1)
        return np.where(np.isnan(coefficients).all(-1), np.nan, largest[..., 0])


def plan_comparison(options: ComparisonOptions, index: int, samples: Samples) -> Design:
    """Check a comparison against the sample table, and lay out its model."""
    place, notes = f"comparison[{index}]", _Notes(options.name)
    variables, named = _find_columns(options, place, samples)
    covariates = [n for n in dict.fromkeys((*named, *samples.adjust_for)) if n not in variables]
    table = _choose_samples(samples.table, variables, covariates, options, place, notes)
    if options.formula:
        question = pose_formula(table[variables], options, place)
    elif options.time:
        question = pose_course(table[variables], place)
    else:
        question = pose_groups(table[variables], options, place)

    subjects = _subjects_of(table.index, samples, variables, notes)
    bare, units = arrange(question, subjects)
    if len(bare.blocks) < len(units):
        assert subjects is not None
        notes.note(
            f"averages the samples of a subject ({subjects.name}) that share a group, since they "
            f"are not independent: {len(units):,} samples give {len(bare.blocks):,} values"
        )
    model, kept = _add_covariates(bare, table[covariates], units, variables, place, notes)
    if model.residual_df < 1:
        allowed = [*([] if subjects is None else [subjects.name]), *kept]
        raise _no_replicates(variables, allowed, notes.remarks, place)
    allow = options.covariates is None and not options.formula
    defaults = add_defaults(model, table.drop(columns=variables), units, samples, allow=allow)
    model = defaults.model
    notes.on_defaults(defaults.added, defaults.inseparable, defaults.too_fine)
    if question.kind == "two groups" and min(bare.tested.sum(), (1 - bare.tested).sum()) == 1:
        notes.caution("has a group of one, so it describes that one and may not hold for others")
    return Design(
        options,
        question,
        columns=samples.table.index.get_indexer(table.index),
        units=units,
        model=model,
        variables=tuple(variables),
        covariates=(*kept, *defaults.added),
        subjects=subjects,
        inseparable=defaults.inseparable,
        precision_kept=float(bare.unscaled_covariance.trace() / model.unscaled_covariance.trace()),
        remarks=notes.remarks,
    )


class _Notes:
    """Gathers sentences that open with the comparison's name."""

    def __init__(self, name: str) -> None:
        self.name = name
        self.remarks = Remarks()

    def note(self, clause: str) -> None:
        self.remarks += Remarks(notes=(f"{quoted(self.name)} {clause}.",))

    def caution(self, clause: str) -> None:
        self.remarks += Remarks(cautions=(f"{quoted(self.name)} {clause}.",))

    def leave_out(self, names: pd.Index, why: str, of: int | None = None) -> None:
        """Name the samples left out: as a caution where they are over a third `of` so many."""
        clause = f"leaves out {count(len(names), 'sample')} {why} ({listing(names, most=6)})"
        if of and 3 * len(names) > of:
            self.caution(clause)
        elif len(names):
            self.note(clause)

    def on_defaults(
        self, added: tuple[str, ...], inseparable: tuple[str, ...], too_fine: tuple[str, ...]
    ) -> None:
        if added:
            advice = (
                "By default, a comparison allows for batches and for the other factors of the "
                "design. To turn that off, write `covariates = []` in it."
            )
            self.remarks += Remarks(advice=(advice,))
        if inseparable:
            self.caution(
                f"cannot be told apart from {listing(inseparable)}: what it compares was "
                "processed separately, so any difference may be technical"
            )
        if too_fine:
            self.note(f"has too few replicates to allow for {listing(too_fine, last='or')}")


def _find_columns(
    options: ComparisonOptions, place: str, samples: Samples
) -> tuple[list[str], list[str]]:
    """Return the columns of the question and the covariates, as the sample table spells them."""
    variables: list[str] = []
    covariates: list[str] = []
    faults = Faults()
    for key, name in options.named_columns():
        with faults.gather():
            column = find_column(name, samples.table.columns, f"{place}.{key}")
            if key != "where" and column not in variables:
                (covariates if key == "covariates" else variables).append(column)
            elif key not in ("where", "formula"):
                cause = f'"{column}" is the variable being compared.'
                faults.add(SPEC, f"{place}.{key}", cause, "Give each column one part.")
    faults.raise_any()
    return variables, covariates


def _choose_samples(
    table: pd.DataFrame,
    variables: list[str],
    covariates: list[str],
    options: ComparisonOptions,
    place: str,
    notes: _Notes,
) -> pd.DataFrame:
    """Return the rows that take part; a column with a case and a control holds those two sides."""
    chosen = select_samples(table, options.where, f"{place}.where")
    known, table = table.notna(), table.copy()
    sided = {place: options, f"{place}.between": options.between}
    for name, (key, sides) in zip(variables, sided.items(), strict=False):
        if sides and sides.case:
            table[name] = two_sides(table[name], sides, key)
    chosen = chosen & (table.notna() | ~known)[variables].all(axis=1).to_numpy()
    for name in (*variables, *covariates):
        of = None if name in variables else int(chosen.sum())
        notes.leave_out(table.index[chosen & ~known[name]], f"with no value for {name}", of)
        chosen = chosen & known[name].to_numpy()
    return table[chosen]


def _subjects_of(
    names: pd.Index, samples: Samples, variables: list[str], notes: _Notes
) -> pd.Series | None:
    """Return the subject of each sample, unless subjects make no difference to the model."""
    if samples.subjects is None or samples.subjects.name in variables:
        return None
    subjects = samples.subjects.loc[names]
    if subjects.nunique() == 1:
        notes.caution(
            f"has samples of only one subject in {quoted(subjects.name)}, so it may not hold for "
            "another"
        )
    return subjects if 1 < subjects.nunique() < len(subjects) else None


def _add_covariates(
    bare: Model, table: pd.DataFrame, units: Ints, variables: list[str], place: str, notes: _Notes
) -> tuple[Model, list[str]]:
    """Return the model with the columns of `table`, and those of them that add anything."""
    if not bare.estimable:
        cause = "The samples cannot answer this: a group that it needs is empty, or is the same as "
        fix = "Look for an empty combination of the columns, and for two that always go together."
        raise input_error(SPEC, place, f"{cause}another term of the model.", fix)
    model, kept = bare, []
    for name, column in table.items():
        wider = with_covariate(model, encode(column), units)
        if wider is not model:
            kept.append(str(name))
        model = wider
    if not model.estimable:
        alone = [n for n in kept if not with_covariate(bare, encode(table[n]), units).estimable]
        cause = (
            f"{_names(variables)} is confounded with {_names(alone or kept)}: in the samples "
            "compared, their effects cannot be told apart."
        )
        fix = (
            "Compare groups that overlap in it; or take it out of `covariates` or "
            "`samples.adjust_for`, and read the result as the effect of either."
        )
        raise input_error(SPEC, place, cause, fix)
    if idle := [name for name in table if name not in kept]:
        where = "within a subject" if bare.n_blocks > 1 else "among its samples"
        notes.note(f"need not allow for what does not vary {where}: {listing(idle)}")
    return model, kept


def _names(columns: list[str]) -> str:
    return listing(map(quoted, columns))


def _no_replicates(
    variables: list[str], allowed: list[str], said: Remarks, place: str
) -> InputError:
    cause = (
        f"Comparing by {_names(variables)}"
        + (f", allowing for {_names(allowed)}," if allowed else "")
        + " leaves no replicates from which to estimate the noise."
    )
    fix = "A test needs more than one sample in a group, or more than one complete pair."
    if allowed:
        fix += " Check `covariates` and `samples.subject`."
    return input_error(SPEC, place, " ".join([cause, *said.notes, *said.cautions]), fix)
