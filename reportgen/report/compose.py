"""The sections of the report, in order."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import pandas as pd

from reportgen.analyses.classes.analysis import Classes
from reportgen.analyses.clusters.section import sample_clusters_section
from reportgen.analyses.coherence.section import coherence_section
from reportgen.analyses.modules.analysis import Modules
from reportgen.analyses.modules.section import modules_section
from reportgen.analyses.quality.section import data_section
from reportgen.document import Export, Report, Section
from reportgen.pipeline import Results
from reportgen.plan import Plan
from reportgen.remarks import Skipped
from reportgen.report.comparisons import comparison_sections
from reportgen.report.genes_of_interest import genes_of_interest_section
from reportgen.report.layout import SampleLayout, lay_out_samples
from reportgen.report.methods import methods_section
from reportgen.report.summary import summary_section
from reportgen.stats.corrections import ALPHA
from reportgen.study import Prepared

_FEATURED = 3  # terms of the modules, and of each comparison, whose coherence is drawn
_MATRIX_DECIMALS = 4


def compose(
    plan: Plan,
    results: Results,
    *,
    inputs: Sequence[tuple[str, str]],
    date: str,
    on_section: Callable[[Section], Section],
) -> Report:
    """Write the report. Each section goes to `on_section` as soon as it is ready."""
    spec = plan.spec
    layout = lay_out_samples(plan.study.samples, results)
    compared = comparison_sections(
        results.comparisons,
        results.classes,
        plan.prepared,
        plan.study.samples,
        coherence=_coherence_index(results),
    )
    body = [on_section(section) for section in compared]
    writers = (_clusters, _modules, _coherence, _data)
    body += [on_section(write(plan, results, layout)) for write in writers]
    if spec.genes_of_interest:
        body.append(on_section(genes_of_interest_section(plan, results, body)))
    summary = on_section(summary_section(body, results, layout))
    sections = [summary, *body, methods_section(plan, body, inputs)]
    return Report(spec.title, sections, spec.description, spec.authors, plan.logo, date)


def _skipped(name: str, title: str, skipped: Skipped) -> Section:
    return Section(name, title, [skipped.reason], headline={"skipped": skipped.reason})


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
    )
    exports = [*section.exports, _matrix("prepared_matrix", plan.prepared)]
    if plan.study.samples.adjust_for:
        exports.append(_matrix("adjusted_matrix", results.adjusted))
    if not (isinstance(results.clusters, Skipped) and isinstance(results.modules, Skipped)):
        tables = [results.cluster_associations.table, results.module_associations.table]
        tests = pd.concat(tables, ignore_index=True)
        exports.append(Export("clinical", tests, (tests["adjusted_p_value"] <= ALPHA).to_numpy()))
    return replace(section, exports=exports)


def _matrix(name: str, prepared: Prepared) -> Export:
    values = prepared.values.round(_MATRIX_DECIMALS)
    matrix = pd.DataFrame(values, columns=prepared.sample_names, copy=False)
    return Export(name, pd.concat([prepared.genes[["gene", "gene_id"]], matrix], axis=1), False)


def _modules(plan: Plan, results: Results, layout: SampleLayout) -> Section:
    if isinstance(results.modules, Skipped):
        return _skipped("modules", "Modules", results.modules)
    return modules_section(
        results.modules,
        results.adjusted,
        plan.study.samples,
        column_order=layout.order,
        tracks=layout.tracks,
        grid=results.module_associations,
        coherence=_coherence_index(results),
    )


def _coherence(_: Plan, results: Results, __: SampleLayout) -> Section:
    if isinstance(results.coherence, Skipped):
        return _skipped("coherence", "Coherence", results.coherence)
    found: list[Modules | Classes] = [
        *([] if isinstance(results.modules, Skipped) else [results.modules]),
        *([] if isinstance(results.classes, Skipped) else results.classes),
    ]
    featured = list(dict.fromkeys(term for part in found for term in part.lead_terms(_FEATURED)))
    return coherence_section(
        results.coherence, results.weighted, results.adjusted, featured=featured
    )


def _clusters(plan: Plan, results: Results, _: SampleLayout) -> Section:
    if isinstance(results.clusters, Skipped):
        return _skipped("clusters", "Clusters and the clinic", results.clusters)
    return sample_clusters_section(
        results.clusters,
        results.adjusted,
        plan.study.samples,
        associations=results.cluster_associations,
    )
