"""What the section says of the samples: their groups, their subgroups and their design."""

import pandas as pd

from reportgen.analyses.clinic.analysis import Associations
from reportgen.analyses.clusters.analysis import SampleClusters
from reportgen.analyses.clusters.clinic_findings import (
    followed,
    lesser_links,
    matched,
    survival,
    trend,
)
from reportgen.analyses.clusters.sample_space import SampleSpace
from reportgen.analyses.clusters.sorting import FACTOR, INTERACTION, SUBJECT, Sorting
from reportgen.analyses.clusters.stability import STABLE
from reportgen.analyses.clusters.subgroups import Split
from reportgen.samples import Samples
from reportgen.wording import count, listing, number, p_clause, percent

_MOST_IN_BRIEF = 3
_SORTED = 0.1  # the share of the variation from which samples are said to sort by a factor
_NOTABLE = 0.03  # a share whose absence from the sum would puzzle
_FINEST_P = 0.001  # of a factor: about as far as the rotations reach


def findings(
    clusters: SampleClusters, associations: Associations, samples: Samples
) -> tuple[list[str], list[str]]:
    """Return the findings for the brief, and the others."""
    splits = telling_splits(clusters, associations)
    nested = [_subgroups(split, clusters, associations, samples) for split in splits]
    linked, unlinked = survival(clusters, associations)
    if clusters.sorting:
        match = matched(clusters.cluster, samples, samples.factors)
        told = match or followed("clusters", clusters.cluster, associations, samples)
        told = told or _unmatched(clusters.cluster, samples)
        groups = f"{_groups(clusters, doubts=not match)} {told}".strip()
        design = _design(clusters.sorting, clusters.space)
        if len(odd := clusters.cluster.index[clusters.space.outliers]):
            who = f"{listing(odd, 3)} {'are' if odd[1:].size else 'is'}"
            design += f" {who} unusual in some genes, which alone does not make an outlier."
        # Groups that join several levels qualify the claim that the samples sort by them.
        joins = (
            clusters.supported
            and match
            and not matched(clusters.cluster, samples, samples.factors, exactly=True)
        )
        told_first = 2 if joins else 1
        all_found = [design, groups, *nested, *linked, *unlinked]
        return all_found[:told_first], all_found[told_first:]
    told = followed("clusters", clusters.cluster, associations, samples)
    along = trend(clusters, associations)
    first = [f"{_groups(clusters, doubts=True)} {told}".strip(), *nested[:1], *linked]
    first, later = (first, along) if clusters.supported else (first + along, [])
    later += [*nested[1:], *lesser_links(clusters, associations), *unlinked]
    if clusters.searched and not (nested or clusters.too_few):
        later.append("No subgroup stands out within any cluster.")
    return first[:_MOST_IN_BRIEF], first[_MOST_IN_BRIEF:] + later


def telling_splits(clusters: SampleClusters, associations: Associations) -> list[Split]:
    """Return the splits, with those that follow a variable first."""
    return sorted(clusters.splits, key=lambda split: associations.substantial(split.target).empty)


def are_arbitrary(clusters: SampleClusters) -> bool:
    """Tell whether the clusters are neither separate nor stable."""
    return not clusters.supported and bool((clusters.stability < STABLE).all())


def genes_used(space: SampleSpace) -> str:
    if space.all_genes:
        return f"all {count(space.n_genes, 'gene')}"
    return f"the {space.n_genes:,} most variable genes"


def drawn_p_clause(p: float, clusters: SampleClusters) -> str:
    """Write the smallest p-value that the clouds can give as a bound."""
    return f"p\u00a0≤\u00a0{p:.2g}" if p <= 1 / (clusters.options.null_clouds + 1) else p_clause(p)


def _groups(clusters: SampleClusters, *, doubts: bool) -> str:
    """Say whether there are separate groups; with `doubts`, also which of them are unsure."""
    sizes = clusters.cluster.value_counts(sort=False)
    everyone, found = f"{sizes.sum():,} samples", _clusters_of(sizes)
    if clusters.n_subjects < sizes.sum():
        everyone += f" from {count(clusters.n_subjects, 'subject')}"
    p = drawn_p_clause(clusters.structure_p_value, clusters)
    if clusters.supported and clusters.options.method == "published":
        return (
            f"The {everyone} fall into separate groups ({p}), by the default method's test. FOREL "
            f"as published gives {found}, which need not be those groups."
        )
    if clusters.supported:
        text = f"The {everyone} fall into separate groups ({p}), best described as {found}."
        return text + _doubts(clusters) * doubts
    cut = f"For description only, they are divided into {found}"
    if len(sizes) == 1:
        cut = "They are left as one cluster"
    elif sizes.max() == 1:
        cut = "With these settings, each is left in a cluster of its own"
    if clusters.too_few:
        return f"The {everyone} are too few to tell whether they fall into separate groups. {cut}."
    if not clusters.structure:
        return (
            f"Whether the {everyone} fall into separate groups cannot be tested, as the groups "
            f"that would stand apart are too small. {cut}."
        )
    if are_arbitrary(clusters):
        cut += ", which do not come back when the samples are resampled"
    elif 1 < len(sizes) < sizes.sum():
        cut += ", which may be stretches of a continuum or groups that overlap"
    return f"There is no evidence that the {everyone} fall into separate groups ({p}). {cut}."


def _unmatched(cluster: pd.Series, samples: Samples) -> str:
    """Say what clusters that fit no factor of an experiment do fit."""
    if cluster.nunique() < 2:
        return ""
    if batch := matched(cluster, samples, samples.batches, exactly=True):
        return batch
    if (
        samples.subjects is not None
        and cluster.groupby(samples.subjects.array).nunique().max() == 1
    ):
        return "These keep the samples of each subject together."
    return "These do not match the groups of the design."


def _clusters_of(sizes: pd.Series) -> str:
    found = count(len(sizes), "cluster")
    if not 1 < len(sizes) <= 5:
        return found
    held = f"{listing(number(size, 0) for size in sizes)} samples"
    if sizes.nunique() == 1:
        held = f"{count(sizes.max(), 'sample')} each"
    return f"{found} of {held} (C1 {'and' if len(sizes) == 2 else 'to'} C{len(sizes)})"


def _doubts(clusters: SampleClusters) -> str:
    gaps, text = clusters.neighbours, ""
    unclear = gaps[~gaps["significant"]]
    if 1 < len(gaps) == len(unclear):
        text += " The evidence comes from the gaps together: no single one is clear."
    elif len(gaps) > 1 and len(unclear):
        pairs = listing("between " + unclear["first"] + " and " + unclear["second"], 3, "or")
        text += f" Not all may be distinct: there is no clear gap {pairs}."
    if len(unstable := clusters.stability.index[clusters.stability < STABLE]):
        text += f" Resampling does not reliably bring back {listing(unstable, 5, 'or')}."
    return text


def _subgroups(
    split: Split, clusters: SampleClusters, associations: Associations, samples: Samples
) -> str:
    group, markers = clusters.groupings[split.target], clusters.genes.subgroup_markers
    parts = []
    for name in split.names:
        # The largest subgroup is mostly what is left when the others are taken out.
        genes = markers.loc[markers["cluster"] == name, "gene"].head(3 * (name != split.names[0]))
        high = f", high in {listing(genes)}" if len(genes) else ""
        parts.append(f"{name} ({count((group == name).sum(), 'sample')}{high})")
    p = p_clause(split.adjusted_p_value, "adjusted p")
    text = f"Within {split.parent}, subgroups stand apart ({p}): {listing(parts, 4)}."
    return f"{text} {followed(split.target, group, associations, samples)}".strip()


def _design(sorting: Sorting, space: SampleSpace) -> str:
    """Say how far the samples sort by the factors, and what else they differ by."""
    table, factors = sorting.table, sorting.factors
    lead = factors.sort_values("significant", ascending=False, kind="stable").iloc[0]
    p = lead["adjusted_p_value"]
    chance = f"p\u00a0≤\u00a0{_FINEST_P}" if p <= _FINEST_P else p_clause(p)
    share = f"accounts for {percent(lead['share'])} of the variation in {genes_used(space)}"
    others = table[table["significant"] & (table.index != lead.name)]
    if not lead["significant"]:
        text = (
            f"The samples do not clearly sort by {lead['source']}: it {share}, which chance could "
            f"give ({chance})."
        )
    elif lead["share"] < _SORTED:
        text = (
            f"The samples differ a little by {lead['source']}: it {share}, which is more than "
            f"chance ({chance})."
        )
    else:
        partly = "partly " * bool(lead["share"] < max([1 - table["share"].sum(), *others["share"]]))
        text = f"The samples {partly}sort by {lead['source']}, which {share} ({chance})."
    rest = [f"{_source(row)} ({percent(row['share'])})" for _, row in others.iterrows()]
    left = percent(sorting.unexplained)
    if rest:
        text += f" They {'also ' * bool(lead['significant'])}differ by {listing(rest, 4)}."
    idle = table[~table["significant"] & (table["role"] != FACTOR) & (table["share"] >= _NOTABLE)]
    if lead["significant"] and len(idle):
        shares = (f"{_source(row)} ({percent(row['share'])})" for _, row in idle.iterrows())
        text += f" The share of {listing(shares, 3)} could be chance."
    paired = (others["role"] == SUBJECT).any()
    if paired and lead["significant"] and pd.notna(within := lead["share_within_subjects"]):
        text += f" Within subjects, {lead['source']} accounts for {percent(within)}."
    else:
        text += f" The design leaves {left} unexplained."
    if len(unclear := factors[~factors["significant"] & (factors.index != lead.name)]):
        text += f" They do not clearly sort by {listing(unclear['source'], 3, 'or')}."
    if not factors["significant"].all():
        text += " Single genes may still differ."
    for _, row in table[(table["role"] == FACTOR) & (table["confounded_with"] != "")].iterrows():
        text += (
            f" The effect of {row['source']} cannot be told from that of {row['confounded_with']}."
        )
    return text


def _source(row: pd.Series) -> str:
    words = {INTERACTION: f"the interaction {row['source']}", SUBJECT: "subject"}
    return words.get(row["role"], row["source"])
