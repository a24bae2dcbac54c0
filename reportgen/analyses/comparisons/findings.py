"""What a comparison found among its genes, in sentences that stand alone."""

import re
from collections.abc import Sequence

import numpy as np
import pandas as pd

from reportgen.analyses.comparisons.analysis import Comparison
from reportgen.analyses.comparisons.design import Design, Direction
from reportgen.analyses.comparisons.presence import least_seen
from reportgen.analyses.comparisons.question import RESPONSES, one_against, side_names
from reportgen.analyses.comparisons.trajectories import typical_gene
from reportgen.analyses.comparisons.wording import (
    describe_where,
    has_fold_cut,
    rate,
    span_of,
    what_is_early,
)
from reportgen.study import Prepared
from reportgen.wording import count, listing, percent

_NAMED = 3
_FEW_DF = 10
_MANY_GENES = 200
_UNEVEN_MISSING = 0.05  # of the genes
_LITTLE_PRECISION = 0.5
_MOST_TRAJECTORIES = 3


def gene_findings(comparison: Comparison, prepared: Prepared | None = None) -> list[str]:
    """Return the main finding, then any on genes of one group only, or on trajectories."""
    table = comparison.statistics
    if table is None:
        sizes = [f"{count(len(rows), 'gene')} {side}" for side, rows in comparison.lists.items()]
        hold = "list holds" if len(sizes) == 1 else "lists hold"
        return [f"The {hold} {listing(sizes) or 'no analysed gene'}."]
    assert comparison.options
    where = describe_where(comparison.options)
    one_sided = _one_group_only(comparison, table)
    if one_sided and prepared and comparison.design:
        one_sided += _uneven_detection(comparison.design, prepared)
    findings = [_main(comparison, table), one_sided, _trajectories(comparison)]
    if findings[1] and all(table["only_in"][table["list"] != ""]):
        findings[:2] = findings[1], findings[0].replace("no gene", "no other gene", 1)
    first, *rest = (finding for finding in findings if finding)
    first = f"Among the samples whose {where}, {first}" if where else first
    return [text[0].upper() + text[1:] for text in (first + _lookalikes(comparison), *rest)]


def averaging(comparison: Comparison, comparisons: Sequence[Comparison]) -> str:
    """Warn where a change is an average over a factor that was found to modify it."""
    if (design := comparison.design) is None:
        return ""
    sizes = {
        name: sum(map(len, other.lists.values()))
        for other in sorted(comparisons, key=lambda other: sum(map(len, other.lists.values())))
        if other.design and other.design.question.strata is not None
        if other.differential and not other.differential.handful
        for name in design.covariates
        if {design.variable, name} == {other.design.variable, other.design.question.strata.name}
    }
    if not (modifiers := [name for name, size in sizes.items() if size]):
        return ""
    some = "many" if max(sizes.values()) >= _MANY_GENES else "some"
    return f"This is an average: for {some} genes the change depends on {listing(modifiers)}."


def _main(comparison: Comparison, table: pd.DataFrame) -> str:
    options, design = comparison.options, comparison.design
    assert options
    measured = table["only_in"] == ""
    significant = int((table["significant"] & measured).sum())
    listed = {side: table.iloc[rows] for side, rows in comparison.lists.items()}
    genes = {side: part["gene"][part["only_in"] == ""] for side, part in listed.items()}
    terms = f"{_sizes(design)}{rate(options)} false discovery rate"
    if design and design.covariates:
        terms += f", allowing for {listing(design.covariates, 3)}"
    end = f"{comparison.qualifier}."
    if options.top:
        passing = count(significant, "gene passes", "genes pass") if significant else ""
        best = count(sum(map(len, genes.values())), "best gene")
        return (
            f"{passing or 'no gene passes'} the test ({terms}){end} Listed are the {best}, "
            "significant or not."
        )
    if filled := [(side, names) for side, names in genes.items() if len(names)]:
        text = _opening(comparison, filled, terms)
        if comparison.differential and comparison.differential.handful:
            text += "; in groups this small a handful of genes can pass by chance, so confirm them"
        return text + end
    if comparison.differential and comparison.differential.withheld:
        return "the genes that pass the test are no stronger than with shuffled labels."
    if significant:
        return (
            f"{count(significant, 'gene passes', 'genes pass')} the test ({terms}), but none "
            f"changes {options.min_fold_change:g}-fold or more{span_of(design)}{end}"
        )
    return f"no gene {_nothing(comparison)} ({terms}).{_why_nothing(comparison)}"


def _sizes(design: Design | None) -> str:
    """Return "33 against 95 samples; " for two groups, whose sizes the brief gives nowhere else."""
    if design is None or design.kind != "two groups":
        return ""
    if 2 * len(design.matched) == len(design.labels):
        return f"{count(len(design.matched), 'pair')} of samples; "
    control, case = design.labels.value_counts(sort=False)
    return f"{case:,} against {count(control, 'sample')}; "


def _opening(comparison: Comparison, filled: list[tuple[Direction, pd.Series]], terms: str) -> str:
    options, design = comparison.options, comparison.design
    assert options
    (side, names), *other = filled
    cut, fold = has_fold_cut(options, design), f"{options.min_fold_change:g}"
    by = f", by at least {fold}-fold{span_of(design)}" if cut else ""
    if design and design.kind == "interaction":
        strata = design.question.strata
        assert strata is not None
        (control, case), total = side_names(design.labels), sum(len(n) for _, n in filled)
        parts = [
            f"{len(names):,} {_agreeing(RESPONSES[side != 'up'], len(names))}{led_by(names)}"
            for side, names in sorted(filled, key=lambda pair: -len(pair[1]))
        ]
        return (
            f"going from {control} to {case}, {count(total, 'gene responds', 'genes respond')} "
            f"differently {one_against(strata)}{by} ({terms}). In {side_names(strata)[1]}, "
            + "; ".join(parts)
        )
    what = comparison.describe(side)
    if cut and side != "changed" and not span_of(design):
        what, by = f"at least {fold} times {what}", ""
    text = f"{count(len(names), 'gene is', 'genes are')} {what}{by} ({terms}){led_by(names)}"
    if design and design.kind == "time course":
        text = text.replace("are changing", "change", 1).replace("is changing", "changes", 1)
    for _, lower in other:
        text += f"; {count(len(lower), 'is', 'are')} lower{led_by(lower)}"
    return text


def _agreeing(verbs: str, n: int) -> str:
    return re.sub(r"rise|fall", r"\g<0>s", verbs) if n == 1 else verbs


def led_by(names: pd.Series | pd.Index) -> str:
    return f"{', led by' if len(names) > _NAMED else ':'} {listing(names[:_NAMED])}"


def _nothing(comparison: Comparison) -> str:
    design = comparison.design
    if design is None:
        return "passes the test"
    if not design.signed:
        return f"is clearly {design.question.changed}"
    if design.kind == "interaction":
        return f"clearly responds differently {design.contrasts[0].phrase}"
    return f"is clearly higher or lower {design.contrasts[0].phrase}"


def _why_nothing(comparison: Comparison) -> str:
    design = comparison.design
    if design and design.precision_kept < _LITTLE_PRECISION:
        return (
            f" What is compared largely coincides with {listing(design.covariates, 3)}, so only "
            "large changes could show."
        )
    few = design and design.model.residual_df < _FEW_DF
    return " With so few samples, a gene needs a large change to show." if few else ""


def _lookalikes(comparison: Comparison) -> str:
    strays = comparison.differential.lookalikes if comparison.differential else ()
    if not strays:
        return ""
    return (
        f" {listing(strays, 4)} {'look' if strays[1:] else 'looks'} like the other group, which "
        "may hide differences."
    )


def _one_group_only(comparison: Comparison, table: pd.DataFrame) -> str:
    assert comparison.options
    clauses = []
    for side, rows in comparison.lists.items():
        part = table.iloc[rows]
        if len(names := part["gene"][part["only_in"] != ""]) and comparison.design:
            absent, present = side_names(comparison.design.labels)[:: 1 if side == "up" else -1]
            size = comparison.design.labels.value_counts(sort=False).iloc[int(side == "up")]
            most = "all" if least_seen(size) == size else "most"
            clauses.append(
                f"{count(len(names), 'gene is', 'genes are')} seen in {most} samples of {present} "
                f"and none of {absent}{led_by(names)}"
            )
    if not clauses:
        return ""
    terms = f"{rate(comparison.options)} false discovery rate; no fold change can be given"
    return f"{'; '.join(clauses)} ({terms}){comparison.qualifier}."


def _uneven_detection(design: Design, prepared: Prepared) -> str:
    missing = pd.Series(np.isnan(prepared.values[:, design.columns]).mean(axis=0))
    shares = missing.groupby(design.labels.cat.codes.to_numpy()).mean()
    if np.ptp(shares) < _UNEVEN_MISSING:
        return ""
    return (
        f" More values are missing in {side_names(design.labels)[shares.argmax()]} overall "
        f"({percent(shares.max())} against {percent(shares.min())}), so absence there may be "
        "technical."
    )


def _trajectories(comparison: Comparison) -> str:
    if not (differential := comparison.differential):
        return ""
    table = differential.table
    named = table[table["trajectory"] != ""].sort_values("log10_p_value", kind="stable")
    sizes = named["trajectory"].value_counts()
    if len(sizes) < 2:
        return ""
    parts = []
    for name, size in sizes[:_MOST_TRAJECTORIES].items():
        words = re.sub(r"s\b", "", name) if size > 1 else name
        rows = named.index[named["trajectory"] == name].to_numpy()
        best = table["gene"][typical_gene(differential.changes, rows)]
        parts.append(f"{size:,} {words} ({'such as ' * (size > 1)}{best})")
    return f"Of the changing genes, {'; '.join(parts)}. {what_is_early(differential.design)}"
