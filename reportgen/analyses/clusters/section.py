"""Sample clusters: do the samples fall into groups, and what do these follow?"""

from dataclasses import replace

from reportgen.analyses.clinic.analysis import Associations
from reportgen.analyses.clinic.figures import clinic_blocks
from reportgen.analyses.clinic.methods import clinic_methods
from reportgen.analyses.clusters.analysis import MOST_RESAMPLED_PUBLISHED, SampleClusters
from reportgen.analyses.clusters.clinic_findings import target_names, technical_remarks
from reportgen.analyses.clusters.figures import further_maps, key_figure, structure_figure
from reportgen.analyses.clusters.findings import are_arbitrary, findings
from reportgen.analyses.clusters.genes_section import gene_blocks, gene_exports
from reportgen.analyses.clusters.methods import cluster_methods
from reportgen.analyses.clusters.tables import ClusterTables
from reportgen.document import Block, Details, Paragraph, Rank, Section
from reportgen.samples import Samples
from reportgen.study import Prepared
from reportgen.wording import listing

_CIRCULAR = "If a subtype was defined by expression, its match with the clusters confirms nothing."


def sample_clusters_section(
    clusters: SampleClusters, prepared: Prepared, samples: Samples, *, associations: Associations
) -> Section:
    brief, others = findings(clusters, associations, samples)
    tables, remarks = ClusterTables(clusters), technical_remarks(associations, samples)
    names = target_names(clusters)
    tests = Associations(associations.table[associations.table["against"].isin(names)])
    clinic = clinic_blocks(tests, clusters.groupings, clusters.position, samples)
    details = [*further_maps(clusters, associations, samples), *tables.details()]
    shown = [*samples.factors, *associations.leading("clusters", most=1)]
    shown += [name for s in clusters.splits for name in associations.leading(s.target, most=1)]
    methods = cluster_methods(clusters, samples, standardised=prepared.standardised)
    published = (
        "Published FOREL recovers known groups poorly. For the default method, leave out `method` "
        "under `[sample_clusters]`.",
    )
    described: list[Block] = [
        tables.summary(),
        Details("cluster-details", "Fine clusters, gaps, and each sample's cluster", details),
        *clinic,
        *gene_blocks(clusters, prepared, samples.table[[*dict.fromkeys(shown)][:3]]),
    ]
    key = key_figure(clusters, associations, samples)
    if are_arbitrary(clusters) and tests.significant().empty:  # then any marker is chance
        key = key if clusters.sorting else replace(key, rank=Rank.EVIDENCE)
        described = [replace(block, rank=Rank.DETAIL) for block in described]
    return Section(
        id="clusters",
        title="Sample clusters",
        findings=[*brief, *others],
        in_brief=len(brief),
        blocks=[
            key,
            *_notes(clusters),
            *structure_figure(clusters, samples),
            *described,
        ],
        how_to_read=_how_to_read(clusters, tested=not tests.tested.empty),
        caveat=_CIRCULAR * (not (clusters.sorting or tests.substantial().empty)),
        cautions=remarks.cautions,
        advice=remarks.advice + published * (clusters.options.method == "published"),
        methods=f"{methods} {clinic_methods(tests, samples)}".strip(),
        exports=[*tables.exports(), *gene_exports(clusters)],
        headline=_headline(clusters, tests),
    )


def _headline(clusters: SampleClusters, tests: Associations) -> dict[str, object]:
    structure, sorting = clusters.structure, clusters.sorting
    figures: dict[str, object] = {
        "method": clusters.options.method,
        "clusters": clusters.cluster.nunique(),
        "subgroups": [name for split in clusters.splits for name in split.names],
        "fine_clusters": clusters.fine.nunique(),
        "outliers": int(clusters.space.outliers.sum()),
        "structure_tested": structure is not None,
        "structure_p_value": clusters.structure_p_value,
        "tightness_p_value": structure.tightness_p_value if structure else None,
        "gaps_p_value": structure.gaps_p_value if structure else None,
        "separate_groups": clusters.supported,
    }
    if sorting:
        figures["sorted_by"] = list(sorting.factors.loc[sorting.factors["significant"], "source"])
    if not tests.table.empty:
        figures["clinical_tests"] = int(tests.table["p_value"].count())
        figures["associated_variables"] = list(tests.significant()["variable"])
    return figures


def _how_to_read(clusters: SampleClusters, *, tested: bool) -> str:
    if clusters.sorting:
        return (
            "The map and the clusters were made without the samples' labels. Where replicates lie "
            "together, their groups differ broadly; a factor with a small share may still change "
            "some genes a lot."
        )
    text = (
        "Any method will cut samples into clusters, even if they only differ by degrees. Treat the "
        "clusters as subtypes only if the test finds separate groups and they are stable."
    )
    if tested:
        text += (
            " The variables played no part in making them, so a test is fair unless its variable "
            "was itself derived from expression, as some subtypes are. Each is tested on its own: "
            "two that go together will follow the same clusters, and a link shows no cause."
        )
    return text


def _notes(clusters: SampleClusters) -> list[Block]:
    notes, published = [], clusters.options.method == "published"
    if published:
        notes.append(
            "These clusters come from FOREL as published, which finds known groups poorly."
        )
    if published and len(clusters.cluster) > MOST_RESAMPLED_PUBLISHED:
        notes.append(f"Its stability is measured only up to {MOST_RESAMPLED_PUBLISHED} samples.")
    if len(outliers := clusters.cluster.index[clusters.space.outliers]):
        placed = "" if published else ", and then given to the nearest cluster"
        notes.append(
            f"Unusual in some of these genes: {listing(outliers)} (ringed in the figure). "
            f"Such samples are left out of the components and the test for groups{placed}."
        )
    return [Paragraph(" ".join(notes), "note")] if notes else []
