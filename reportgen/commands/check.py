"""What `reportgen check` says of a spec that has no fault."""

from collections.abc import Iterator
from pathlib import Path

from reportgen.analyses.comparisons.design import Design
from reportgen.analyses.comparisons.wording import describe_design
from reportgen.gene_lists import GeneLists
from reportgen.plan import Plan, make_plan
from reportgen.remarks import Remarks, Skipped
from reportgen.samples import Samples
from reportgen.spec.loading import load_spec
from reportgen.variables import kind_of
from reportgen.wording import count, listing


def check_spec(path: Path) -> list[str]:
    """Read and validate everything, and return lines on what was understood."""
    plan = make_plan(load_spec(path), path.name)
    remarks = plan.study.remarks + plan.prepared.remarks + plan.genes_of_interest.remarks
    for part in (plan.annotation, *plan.comparisons):
        remarks += Remarks() if isinstance(part, Skipped) else part.remarks
    return [
        *(f"{topic + ':':13}{text}" for topic, text in _understood(plan)),
        *(f"Note: {note}" for note in remarks.notes),
        *(f"Caution: {caution}" for caution in remarks.cautions),
        *(f"Advice: {advice}" for advice in remarks.advice),
        f"{path.name} has no fault.",
    ]


def _understood(plan: Plan) -> Iterator[tuple[str, str]]:
    (rows, samples), genes = plan.study.values.shape, len(plan.prepared.genes)
    size = f"{count(rows, 'row')} x {count(samples, 'sample')}"
    yield "Matrix", f"{size}, read as {plan.study.scale}; {count(genes, 'gene')} will be analysed"
    yield from _of_samples(plan.study.samples)
    if isinstance(plan.annotation, Skipped):
        yield "Terms", plan.annotation.reason
    else:
        sources = plan.annotation.terms_of(plan.prepared.genes).table["source"]
        sizes = sources.value_counts(sort=False).items()
        yield "Terms", listing((f"{source} ({n:,})" for source, n in sizes), most=20)
    for comparison in plan.comparisons:
        yield "Comparison", _of_comparison(comparison)


def _of_samples(samples: Samples) -> Iterator[tuple[str, str]]:
    kinds = [f"{name} ({kind_of(samples.table[name])})" for name in samples.variables]
    yield "Variables", listing(kinds, most=60) or "none"
    if samples.unused:
        yield "Not used", listing((f"{name} ({why})" for name, why in samples.unused.items()), 60)
    if samples.subjects is not None:
        yield "Subjects", f"{samples.subjects.nunique():,}, by {samples.subjects.name}"
    if samples.survival:
        yield "Survival", f"{samples.survival.time_name} and {samples.survival.event_name}"
    if samples.adjust_for:
        yield "Taken out", listing(samples.adjust_for)


def _of_comparison(comparison: Design | GeneLists) -> str:
    if isinstance(comparison, GeneLists):
        lists = f"{len(comparison.up):,} up and {len(comparison.down):,} down"
        return f"{comparison.name}: {lists}, of {count(len(comparison.genes), 'gene')}"
    return f"{comparison.options.name}: {describe_design(comparison)}"
