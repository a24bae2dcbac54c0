"""A design in words."""

import pandas as pd

from reportgen.analyses.comparisons.design import Design
from reportgen.analyses.comparisons.trajectories import early_times
from reportgen.spec.comparison import ComparisonOptions
from reportgen.wording import count, listing, quoted


def describe_design(design: Design, *, with_coefficients: bool = True) -> str:
    """Return what is compared, such as "T (33 samples) with B (95 samples) by lineage"."""
    text = _question(design)
    if where := describe_where(design.options):
        text += f", where {where}"
    if len(matched := design.matched):
        noun = "pair" if (matched == 2).all() else "set"
        text += f", as {count(len(matched), noun)} matched on {design.subject}"
        if alone := len(design.model.blocks) - matched.sum():
            text += f" and {alone:,} unmatched"
    if design.covariates:
        text += f", allowing for {listing(design.covariates)}"
    if with_coefficients and (names := design.question.coefficients):
        text += f"; its coefficients are {listing(map(quoted, names), most=40)}"
    return text


def describe_where(options: ComparisonOptions) -> str:
    """Return "tissue is liver and sex is female", or nothing."""
    kept = (f"{name} is {listing(levels, last='or')}" for name, levels in options.where.items())
    return listing(kept)


def describe_cuts(options: ComparisonOptions, design: Design | None) -> str:
    """Return the rule that chose the lists."""
    if options.top:
        side = "" if design and not design.signed else " in each direction"
        return f"the {options.top:,} smallest p-values{side}"
    rule = f"a false discovery rate of {rate(options)}"
    if not has_fold_cut(options, design):
        return rule
    return f"{rule} and a change of at least {options.min_fold_change:g}-fold{span_of(design)}"


def rate(options: ComparisonOptions) -> str:
    return f"{100 * options.fdr:g}%"


def has_fold_cut(options: ComparisonOptions, design: Design | None) -> bool:
    return design.least_change > 0 if design else options.min_fold_change > 1


def is_slope(design: Design | None) -> bool:
    """Whether changes are per unit of a number."""
    return design is not None and (design.kind == "slope" or design.question.span != 1)


def span_of(design: Design | None) -> str:
    """Return over what a fold change is taken, where that is not plain."""
    if design is None:
        return ""
    if is_slope(design):
        return f" over the range of {design.variable}"
    if design.kind == "several groups":
        return " from the lowest group to the highest"
    return " at some time" if design.question.times is not None and not design.signed else ""


def what_is_early(design: Design) -> str:
    last = design.contrasts[early_times(len(design.contrasts)) - 1].name
    return f"A gene is early if it has made half of its largest change by {last}."


def change_title(design: Design | None) -> str:
    """Return the short name of what `log2_fold_change` holds."""
    if design and design.in_sds:
        return "Slope, SDs" if is_slope(design) else "Difference, SDs"
    return "Slope, log2" if is_slope(design) else "log2 fold change"


def _question(design: Design) -> str:
    labels, strata, options = design.labels, design.question.strata, design.options
    samples = count(len(labels), "sample")
    if design.kind == "slope":
        return f"{samples} along {design.variable}"
    if design.kind == "formula":
        contrasts = listing(map(quoted, options.contrast))
        return f"{samples} by {contrasts} in the model {quoted(options.formula)}"
    if design.kind in ("time course", "two courses"):
        times = design.groups
        text = f"{count(len(times), 'time point')} ({design.variable} {times[0]} to {times[-1]})"
        if strata is None:
            return f"{samples} at {text}"
        return f"the course of {' with that of '.join(_sized(strata)[::-1])} over {text}"
    if strata is not None:
        control, case = design.groups
        return (
            f"the change from {control} to {case} ({design.variable}) in "
            f"{' with that in '.join(_sized(strata)[::-1])} by {strata.name}"
        )
    groups = _sized(labels)
    text = " with ".join(groups[::-1]) if design.kind == "two groups" else listing(groups, 6)
    return f"{text} by {design.variable}"


def _sized(groups: pd.Series) -> list[str]:
    sizes = groups.value_counts(sort=False)
    return [f"{group} ({count(n, 'sample')})" for group, n in sizes.items()]
