"""The sections of the report, in order."""

from collections.abc import Sequence
from dataclasses import replace

import pandas as pd

from reportgen.analyses.classes.analysis import Classes
from reportgen.analyses.classes.scores_section import scores_section
from reportgen.analyses.clusters.section import sample_clusters_section
from reportgen.analyses.coherence.section import coherence_section
from reportgen.analyses.comparisons.analysis import Comparison
from reportgen.analyses.comparisons.overview import design_record
from reportgen.analyses.modules.analysis import Modules
from reportgen.analyses.modules.section import modules_section
from reportgen.analyses.quality.section import NO_ANNOTATION, annotation_remarks, data_section
from reportgen.charts.colors import with_palettes
from reportgen.document import (
    Block,
    Bullets,
    Export,
    Heading,
    Paragraph,
    Rank,
    Report,
    Section,
)
from reportgen.pipeline import Results
from reportgen.plan import Plan, ResultsPlan
from reportgen.remarks import Skipped
from reportgen.report.comparisons import comparison_sections
from reportgen.report.genes_of_interest import gene_plots, genes_of_interest_section
from reportgen.report.layout import SampleLayout, lay_out_samples
from reportgen.report.methods import Inputs, methods_section
from reportgen.report.profiles import groupings
from reportgen.report.summary import brief_figures, summary_section
from reportgen.report.ties import ties
from reportgen.study import Prepared
from reportgen.wording import count

_FEATURED = 3  # terms of the modules, and of each comparison, whose coherence is drawn
_MATRIX_DECIMALS = 4
_RULES = 1 / 3  # the share of the variation from which a design rules the genes' correlations


def compose(plan: Plan, results: Results, *, inputs: Inputs, date: str) -> Report:
    """Write the report on a study with a matrix."""
    samples = plan.study.samples
    layout = lay_out_samples(samples, results)
    compared = comparison_sections(
        results.comparisons,
        results.classes,
        plan.prepared,
        samples,
        coherence=_coherence_index(results),
        weighted=results.weighted,
    )
    # An experiment was done for its comparisons; what else its samples show comes second.
    explores = not (samples.is_experiment and compared)
    tied, modules = ties(results) if explores else [], _modules(plan, results, layout)
    explored = [
        replace(_clusters(plan, results, layout), leading=explores),
        replace(modules, findings=[*modules.findings, *tied], leading=explores),
        *(replace(section, leading=explores) for section in _term_scores(results, layout)),
        replace(_coherence(plan, results, layout), leading=False),
    ]
    if plan.spec.genes_of_interest:
        wanted = plan.genes_of_interest
        plots = gene_plots(wanted, plan.prepared, samples, groupings(samples, results))
        compared.append(genes_of_interest_section(wanted, results.comparisons, [*plots]))
    data = replace(_data(plan, results, layout), leading=explores)
    report = _report(
        plan,
        [*compared, *explored],
        data,
        plan.prepared.genes,
        inputs,
        date,
        ties=tied,
    )
    return replace(report, record={"design": design_record(results.comparisons, samples)})


def compose_results(
    plan: ResultsPlan,
    comparisons: Sequence[Comparison],
    classes: Sequence[Classes] | Skipped,
    *,
    inputs: Inputs,
    date: str,
) -> Report:
    """Write the report on results that were made elsewhere."""
    found = comparison_sections(comparisons, classes, None, None, coherence=None)
    if plan.spec.genes_of_interest:
        found.append(genes_of_interest_section(plan.genes_of_interest, comparisons))
    remarks = annotation_remarks(plan.annotation)
    finding = (
        f"This report starts from results made elsewhere, on {count(len(plan.genes), 'gene')}. "
        "Without the samples' own values, their quality, clusters and modules were not examined."
    )
    finding += f" {NO_ANNOTATION}" * isinstance(plan.annotation, Skipped)
    notes = [*map(Paragraph, remarks.notes)]
    data = Section(
        "data", "Data", [finding], notes, cautions=remarks.cautions, advice=remarks.advice
    )
    report = _report(plan, found, data, plan.genes, inputs, date)
    return replace(report, record={"design": design_record(comparisons, None)})


def _report(
    plan: Plan | ResultsPlan,
    found: Sequence[Section],
    data: Section,
    genes: pd.DataFrame,
    inputs: Inputs,
    date: str,
    *,
    ties: Sequence[str] = (),
) -> Report:
    """Put the findings between the summary, and the data and the methods."""
    spec, data = plan.spec, _with_advice(data, found)
    opening = replace(data, title="The study", leading=True)
    sections = [
        summary_section([opening, *found], ties=ties),
        *found,
        data,
        methods_section(spec, plan.annotation, genes, [data, *found], inputs),
    ]
    figures = brief_figures([*found, data])
    return Report(spec.title, sections, spec.description, spec.authors, plan.logo, date, figures)


def in_color(plan: Plan, results: Results) -> Plan:
    """Share the colours out among the variables, first to those that stand side by side."""
    samples = plan.study.samples
    first = [*lay_out_samples(samples, results).tracks, *samples.factors, *samples.batches]
    colored = replace(samples, table=with_palettes(samples.table, first))
    return replace(plan, study=replace(plan.study, samples=colored))


def _with_advice(data: Section, others: Sequence[Section]) -> Section:
    advice = list(dict.fromkeys(text for part in (data, *others) for text in part.advice))
    blocks: list[Block] = (
        [
            Heading("Settings that the analyst could change", rank=Rank.KEY),
            Bullets(advice, Rank.KEY),
        ]
        if advice
        else []
    )
    return replace(data, blocks=[*data.blocks, *blocks])


def _skipped(name: str, title: str, skipped: Skipped, plan: Plan) -> Section:
    # The data section says how to supply an annotation.
    why = "Not run, as the genes have no annotation." if skipped is plan.annotation else ""
    return Section(name, title, [why or skipped.reason], headline={"skipped": skipped.reason})


def _coherence_index(results: Results) -> pd.Series | None:
    return None if isinstance(results.coherence, Skipped) else results.coherence.index_by_term


def _data(plan: Plan, results: Results, layout: SampleLayout) -> Section:
    section = data_section(
        plan.study,
        plan.prepared,
        results.quality,
        plan.annotation,
        column_order=layout.order,
        tracks=layout.tracks,
        mapped=not isinstance(results.clusters, Skipped) and bool(results.clusters.sorting),
    )
    exports = [*section.exports, _matrix("prepared_matrix", plan.prepared)]
    exports.append(Export("dropped_genes", plan.prepared.dropped, sheet=False))
    if plan.study.samples.adjust_for:
        exports.append(_matrix("adjusted_matrix", results.adjusted))
    tables = []
    if not (isinstance(results.clusters, Skipped) and isinstance(results.modules, Skipped)):
        tables += [results.cluster_associations.table, results.module_associations.table]
    if not isinstance(scores := results.term_scores, Skipped) and len(scores.associations.table):
        tables.append(scores.associations.table)
    if tables:
        tests = pd.concat(tables, ignore_index=True)
        exports.append(Export("clinical", tests, tests["significant"].to_numpy(bool)))
    return replace(section, exports=exports)


def _matrix(name: str, prepared: Prepared) -> Export:
    values = prepared.values.round(_MATRIX_DECIMALS)
    matrix = pd.DataFrame(values, columns=prepared.sample_names, copy=False)
    return Export(name, pd.concat([prepared.genes[["gene", "gene_id"]], matrix], axis=1), False)


def _modules(plan: Plan, results: Results, layout: SampleLayout) -> Section:
    if isinstance(results.modules, Skipped):
        return _skipped("modules", "Modules", results.modules, plan)
    return modules_section(
        results.modules,
        results.adjusted,
        plan.study.samples,
        column_order=layout.order,
        tracks=layout.tracks,
        grid=results.module_associations,
        coherence=_coherence_index(results),
    )


def _term_scores(results: Results, layout: SampleLayout) -> list[Section]:
    if isinstance(results.term_scores, Skipped) or isinstance(results.classes, Skipped):
        return []
    names, order, tracks = results.adjusted.sample_names, layout.order, layout.tracks
    return [
        scores_section(
            results.term_scores, results.classes, names, column_order=order, tracks=tracks
        )
    ]


def _coherence(plan: Plan, results: Results, _: SampleLayout) -> Section:
    if isinstance(results.coherence, Skipped):
        return _skipped("coherence", "Coherence", results.coherence, plan)
    found: list[Modules | Classes] = [
        *([] if isinstance(results.modules, Skipped) else [results.modules]),
        *([] if isinstance(results.classes, Skipped) else results.classes),
    ]
    featured = list(dict.fromkeys(term for part in found for term in part.lead_terms(_FEATURED)))
    sorting = None if isinstance(results.clusters, Skipped) else results.clusters.sorting
    designed = sorting is not None and sorting.factors.query("significant")["share"].sum() >= _RULES
    return coherence_section(
        results.coherence, results.adjusted, featured=featured, designed=bool(designed)
    )


def _clusters(plan: Plan, results: Results, _: SampleLayout) -> Section:
    if isinstance(results.clusters, Skipped):
        return _skipped("clusters", "Sample clusters", results.clusters, plan)
    return sample_clusters_section(
        results.clusters,
        results.adjusted,
        plan.study.samples,
        associations=results.cluster_associations,
    )
