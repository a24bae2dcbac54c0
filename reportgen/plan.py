"""Everything that is read and validated before the analysis starts."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import pandas as pd

from reportgen.analyses.clusters.analysis import plan_sample_clusters
from reportgen.analyses.comparisons.design import Design, plan_comparison
from reportgen.analyses.modules.analysis import plan_modules
from reportgen.analyses.quality.sex_markers import SexCheck, check_sex
from reportgen.annotation import Annotation
from reportgen.errors import Faults, InputError
from reportgen.gene_lists import GeneLists
from reportgen.prepare.adjustment import plan_adjustment
from reportgen.prepare.matrix import prepare
from reportgen.readers.annotation.identifiers import find_genes
from reportgen.readers.gene_lists import read_gene_lists
from reportgen.readers.logo import read_logo
from reportgen.readers.results import annotation_of_results
from reportgen.readers.study import read_matrix_alone, read_study
from reportgen.remarks import Remarks, Skipped
from reportgen.spec.expression import ExpressionOptions
from reportgen.spec.root import Spec
from reportgen.study import MOST_MISSING, Prepared, Study
from reportgen.wording import listing


@dataclass(frozen=True)
class GenesOfInterest:
    rows: dict[str, int]  # by gene: its row among the analysed genes
    remarks: Remarks  # on those that were not analysed


@dataclass(frozen=True, eq=False)
class Plan:
    """A study that can be analysed as its spec asks."""

    spec: Spec
    study: Study  # without its values
    prepared: Prepared
    sex: SexCheck | None  # from the values as read, before weak markers were dropped
    annotation: Annotation | Skipped
    comparisons: tuple[Design | GeneLists, ...]
    reference: Prepared | None  # for coherence
    genes_of_interest: GenesOfInterest
    logo: str


@dataclass(frozen=True, eq=False)
class ResultsPlan:
    """Results that were made elsewhere, with no matrix."""

    spec: Spec
    annotation: Annotation | Skipped
    comparisons: tuple[GeneLists, ...]
    genes: pd.DataFrame  # a gene table of all that they tested
    genes_of_interest: GenesOfInterest
    logo: str


def plan_results(spec: Spec, spec_name: str) -> ResultsPlan:
    """Read all that a spec with no matrix names."""
    first, faults, comparisons = spec.comparison[0], Faults(), []
    source = first.results or first.up or first.down
    assert source
    with faults.gather():
        logo = read_logo(spec.logo) if spec.logo else ""
    with faults.gather():
        annotation = annotation_of_results(source, spec.annotation)
        known = None if isinstance(annotation, Skipped) else annotation
        for options in spec.comparison:
            with faults.gather():
                comparisons.append(read_gene_lists(options, None, known))
    if faults.found:
        raise InputError(*faults.found).in_spec(spec_name)
    tables = pd.concat(lists.genes for lists in comparisons)
    genes = tables.drop_duplicates("gene").sort_values("gene", ignore_index=True)
    wanted = _find_genes_of_interest(spec, genes, genes, known, {})
    return ResultsPlan(spec, annotation, tuple(comparisons), genes, wanted, logo)


def make_plan(spec: Spec, spec_name: str) -> Plan:
    """Read all that a spec names. Raises `InputError` with every fault that can be told."""
    try:
        return _make_plan(spec)
    except InputError as error:
        raise error.in_spec(spec_name) from None


def _make_plan(spec: Spec) -> Plan:
    assert spec.expression
    faults = Faults()
    with faults.gather():
        logo = read_logo(spec.logo) if spec.logo else ""
    try:
        study, annotation = read_study(spec)
    except InputError as error:
        raise InputError(*error.faults, *faults.found) from None
    known = None if isinstance(annotation, Skipped) else annotation

    comparisons: list[Design | GeneLists] = []
    for index, options in enumerate(spec.comparison):
        with faults.gather():
            comparisons.append(
                read_gene_lists(options, study, known, each=spec.expression.shared_rows == "each")
                if options.ready_made
                else plan_comparison(options, index, study.samples)
            )
    with faults.gather():
        plan_adjustment(study.samples)
    with faults.gather():
        reference = _read_reference(spec, known)
    shape = study.values.shape
    with faults.gather():
        prepared = prepare(study, spec.expression)
        shape = prepared.values.shape
    if spec.modules.enabled:
        with faults.gather():
            plan_modules(spec.modules, *shape)
    if spec.sample_clusters.enabled:
        with faults.gather():
            plan_sample_clusters(spec.sample_clusters, *shape)
    faults.raise_any()
    if reference:
        study = replace(study, remarks=study.remarks + reference.remarks)
    reasons = (
        prepared.dropped.set_index("gene")["reason"].to_dict() if spec.genes_of_interest else {}
    )
    wanted = _find_genes_of_interest(spec, study.genes, prepared.genes, known, reasons)
    sex, study = check_sex(study), study.without_values()
    return Plan(spec, study, prepared, sex, annotation, tuple(comparisons), reference, wanted, logo)


def _read_reference(spec: Spec, annotation: Annotation | None) -> Prepared | None:
    given = spec.coherence
    if not (given.enabled and given.reference and annotation):
        return None
    options = ExpressionOptions(
        file=given.reference,
        scale=given.reference_scale,
        probes=given.reference_probes,
        normalise=given.reference_normalise,
        max_missing=MOST_MISSING,
    )
    study = read_matrix_alone(options, annotation, scale_key="coherence.reference_scale")
    prepared = prepare(study, options, key="coherence.reference_normalise")
    told = study.remarks + prepared.remarks
    about = f"On the reference matrix for coherence, {given.reference.name}:"
    remarks = Remarks(
        (f"{about} {' '.join(told.notes)}",),
        tuple(f"{about} {caution}" for caution in told.cautions),
        tuple(advice for advice in told.advice if "[expression]" not in advice),
    )
    return replace(prepared, remarks=remarks)


def _find_genes_of_interest(
    spec: Spec,
    measured: pd.DataFrame,
    analysed: pd.DataFrame,
    annotation: Annotation | None,
    reasons: Mapping[str, str],
) -> GenesOfInterest:
    """Find the named genes. `reasons` says why each gene that is not analysed was dropped."""
    names = spec.genes_of_interest
    rows, dropped, unknown = {}, [], []
    kept = pd.Index(analysed["gene"])
    for name, row in zip(
        names, find_genes(names, measured, annotation) if names else (), strict=True
    ):
        if row < 0:
            unknown.append(name)
        elif (gene := measured["gene"].iloc[row]) in kept:
            rows[gene] = kept.get_loc(gene)
        else:
            dropped.append(f"{name} ({reasons[gene]})" if gene in reasons else name)
    notes = (f"Measured, but left out of the analysis: {listing(dropped, 30)}.",)
    cautions = (f"Of the genes of interest, the data do not hold {listing(unknown, 30, 'or')}.",)
    return GenesOfInterest(rows, Remarks(notes if dropped else (), cautions if unknown else ()))
