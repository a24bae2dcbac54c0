"""A design in words."""

from reportgen.analyses.comparisons.design import Design
from reportgen.wording import count, listing


def describe_design(design: Design) -> str:
    """Return what is compared, such as "T (33 samples) with B (95 samples) by lineage"."""
    if design.kind == "slope":
        text = f"{count(len(design.columns), 'sample')} along {design.variable}"
    else:
        sizes = design.labels.value_counts(sort=False)
        groups = [f"{group} ({count(n, 'sample')})" for group, n in sizes.items()]
        text = " with ".join(groups[::-1]) if design.kind == "two groups" else listing(groups, 6)
        text += f" by {design.variable}"
    if where := design.options.where:
        kept = (f"{name} is {listing(levels, last='or')}" for name, levels in where.items())
        text += f", where {listing(kept)}"
    if design.paired:
        n_blocks = design.model.n_blocks
        noun = "pair" if len(design.model.blocks) == 2 * n_blocks else "set"
        text += f", as {count(n_blocks, noun)} matched on {design.subject}"
    return text + (f", allowing for {listing(design.covariates)}" if design.covariates else "")


def describe_cuts(design: Design) -> str:
    """Return the rule that chose the lists."""
    options = design.options
    if options.top:
        side = "" if design.kind == "several groups" else " in each direction"
        return f"the {options.top:,} smallest p-values{side}"
    rule = f"adjusted p ≤ {options.fdr:g}"
    if options.min_fold_change == 1:
        return rule
    span = {
        "two groups": "",
        "several groups": " from the lowest group to the highest",
        "slope": f" over the range of {design.variable}",
    }[design.kind]
    return f"{rule} and a change of at least {options.min_fold_change:g}-fold{span}"
