"""What `reportgen check` says of a spec that has no fault."""

from collections.abc import Iterator
from pathlib import Path

import pandas as pd

from reportgen.analyses.comparisons.design import Design
from reportgen.analyses.comparisons.wording import describe_design
from reportgen.annotation import Annotation
from reportgen.gene_lists import GeneLists
from reportgen.plan import Plan, ResultsPlan, make_plan, plan_results
from reportgen.readers.samples.columns import MAX_LEVELS
from reportgen.remarks import Remarks, Skipped
from reportgen.samples import Samples
from reportgen.spec.loading import load_spec
from reportgen.variables import kind_of
from reportgen.wording import count, listing, significant_digits


def check_spec(path: Path) -> list[str]:
    """Read and validate everything, and return lines on what was understood."""
    spec = load_spec(path)
    plan: Plan | ResultsPlan
    if spec.expression:
        plan = make_plan(spec, path.name)
        genes, remarks = plan.prepared.genes, plan.study.remarks + plan.prepared.remarks
        facts = [("Matrix", _of_matrix(plan)), *_of_samples(plan.study.samples)]
        disclosed = list(_disclosed(plan.study.samples))
    else:
        plan = plan_results(spec, path.name)
        genes, remarks, facts, disclosed = plan.genes, Remarks(), [], []
    facts.append(("Terms", _of_terms(plan.annotation, genes)))
    facts += [("Comparison", _of_comparison(comparison)) for comparison in plan.comparisons]
    for part in (plan.genes_of_interest, plan.annotation, *plan.comparisons):
        remarks += Remarks() if isinstance(part, Skipped) else part.remarks
    return [
        *(f"{topic + ':':13}{text}" for topic, text in facts),
        *disclosed,
        *(f"Note: {note}" for note in remarks.notes),
        *(f"Caution: {caution}" for caution in remarks.cautions),
        *(f"Advice: {advice}" for advice in dict.fromkeys(remarks.advice)),
        f"{path.name} has no fault.",
    ]


def _of_matrix(plan: Plan) -> str:
    (rows, samples), genes = plan.study.values.shape, len(plan.prepared.genes)
    size = f"{count(rows, 'row')} x {count(samples, 'sample')}"
    return f"{size}, read as {plan.study.scale}; {count(genes, 'gene')} will be analysed"


def _of_terms(annotation: Annotation | Skipped, genes: pd.DataFrame) -> str:
    if isinstance(annotation, Skipped):
        return annotation.reason
    tables = annotation.terms_of(genes).table, annotation.drivers_of(genes).table
    sizes = pd.concat(tables)["source"].value_counts(sort=False).items()
    return listing((f"{source} ({n:,})" for source, n in sizes), most=20)


def _of_samples(samples: Samples) -> Iterator[tuple[str, str]]:
    kinds = [f"{name} ({kind_of(samples.table[name])})" for name in samples.variables]
    yield "Variables", listing(kinds, most=60) or "none"
    if samples.unused:
        yield "Not used", listing((f"{name} ({why})" for name, why in samples.unused.items()), 60)
    if samples.factors:
        yield "Factors", listing(samples.factors)
    if samples.batches:
        yield "Batches", listing(samples.batches)
    if samples.influential:
        yield "Allowed for", f"{listing(samples.influential)}, which most genes follow"
    if samples.subjects is not None:
        yield "Subjects", f"{samples.subjects.nunique():,}, by {samples.subjects.name}"
    if samples.survival:
        yield "Survival", f"{samples.survival.time_name} and {samples.survival.event_name}"
    if samples.adjust_for:
        yield "Taken out", listing(samples.adjust_for)


def _disclosed(samples: Samples) -> Iterator[str]:
    yield "The report will disclose every column's heading, and of the samples:"
    yield f"  their names: {listing(samples.names, most=4)}"
    for name, column in samples.table.items():
        if name not in samples.unused:
            change = f"; {samples.masked[str(name)]}" if name in samples.masked else ""
            yield f"  {name}: {_values_of(column)}{change}"
    if samples.survival:
        yield f"  {samples.survival.time_name} and {samples.survival.event_name}: as curves"


def _values_of(column: pd.Series) -> str:
    if not column.count():
        return "nothing"
    if kind_of(column) == "numeric":
        return f"from {significant_digits(column.min())} to {significant_digits(column.max())}"
    sizes = column.value_counts(sort=False).items()
    return listing((f"{level} ({n:,})" for level, n in sizes if n), most=MAX_LEVELS)


def _of_comparison(comparison: Design | GeneLists) -> str:
    if isinstance(comparison, GeneLists):
        return f"{comparison.name}: {comparison.summary}"
    return f"{comparison.options.name}: {describe_design(comparison)}"
