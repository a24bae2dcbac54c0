"""The manuscript's sentences on the sample clusters."""

from reportgen.analyses.clusters.analysis import SampleClusters
from reportgen.analyses.clusters.findings import genes_used
from reportgen.analyses.clusters.sorting import ROTATIONS
from reportgen.analyses.clusters.stability import RESAMPLED_SHARE, STABLE
from reportgen.analyses.clusters.subgroups import FEWEST_SEARCHED
from reportgen.analyses.clusters.valleys import DISTINCT
from reportgen.samples import Samples
from reportgen.stats.corrections import ALPHA
from reportgen.wording import count, listing, percent


def cluster_methods(clusters: SampleClusters, samples: Samples, *, standardised: bool) -> str:
    tests = [*_testing(clusters, samples), *_subgroups(clusters), *_design(clusters)]
    return " ".join([*_clustering(clusters, standardised), *tests, *_genes(clusters)])


def _clustering(clusters: SampleClusters, standardised: bool) -> list[str]:
    options, space = clusters.options, clusters.space
    coordinates = (
        f"{count(space.n_used, 'principal component')} of {genes_used(space)}, after centring each "
        "sample"
    )
    if standardised:
        coordinates += " and scaling each gene by its residual standard deviation"
    if space.outliers.any():
        coordinates += f", without {count(space.outliers.sum(), 'sample')} unusual in those genes"
    if options.method == "published":
        distance = "Euclidean" if options.distance == "euclidean" else "correlation"
        objects = "the remaining" if options.recompute_range else "all"
        stop = f", down to a fitness of {options.min_fitness:g}" if options.min_fitness else ""
        sentences = [
            f"Samples were clustered by FOREL as published (Ptitsyn et al. 2006), on {distance} "
            f"distances over all genes, with {count(options.radius_steps, 'radius', 'radii')} "
            f"spanning the distances between {objects} samples less "
            f"{percent(options.radius_margin)} at each end{stop}.",
            f"All further steps used {coordinates}.",
        ]
    else:
        sentences = [
            f"Samples were clustered on {coordinates}. FOREL spheres (Ptitsyn et al. 2006) were "
            "merged by Ward's criterion with reassignment of samples, and the number of clusters, "
            f"at most {options.max_clusters}, was chosen by silhouette (Rousseeuw 1987), taking "
            "the fewest within 5% of the best unless more were all parted by clear gaps."
        ]
        if clusters.too_few:
            sentences.append(
                "Clusters too small to test gave way to fewer with a silhouette of "
                f"{DISTINCT} or more, if there were such."
            )
    return [*sentences, "The main trend, a curve, was fitted through the FOREL centroids."]


def _testing(clusters: SampleClusters, samples: Samples) -> list[str]:
    if not clusters.structure:
        return []
    options, repeated = clusters.options, samples.subjects is not None
    sentences = [
        "Separate groups were claimed only if both the tightness of the clusters, against "
        f"{options.null_clouds:,} Gaussian clouds (after Liu et al. 2008), and the gaps between "
        "them, against as many uniform clouds, were significant; each cloud had the variances of "
        f"the samples{' and their correlation within subjects' * repeated}, and was clustered as "
        f"they were{' by the default method' * (options.method == 'published')}."
    ]
    if clusters.stability.notna().any():
        sentences.append(
            f"Stability is the mean Jaccard index over {options.resamples:,} resamples of "
            f"{percent(RESAMPLED_SHARE)} of the {'subjects' if repeated else 'samples'} "
            "(Hennig 2007)."
        )
    return sentences


def _subgroups(clusters: SampleClusters) -> list[str]:
    if not clusters.searched:
        return []
    return [
        f"Each cluster of {FEWEST_SEARCHED} samples or more, and each subgroup in turn, was "
        "clustered again on its own genes. A gap had to be significant against uniform clouds at "
        f"{ALPHA} times the group's share of the samples (Meinshausen 2008), and to part subgroups "
        f"with a stability of {STABLE} or more."
    ]


def _design(clusters: SampleClusters) -> list[str]:
    if not clusters.sorting:
        return []
    return [
        f"The sum of squares of {genes_used(clusters.space)} was shared out by what "
        f"{listing(clusters.sorting.table['source'])} added to a linear model. Each share was "
        f"tested against {ROTATIONS:,} random rotations (Langsrud 2005), with Benjamini-Hochberg "
        "correction."
    ]


def _genes(clusters: SampleClusters) -> list[str]:
    options, genes, sentences = clusters.options, clusters.genes, []
    if genes.ends:
        sentences.append(
            "Discriminant genes differ between the end clusters by at least "
            f"{options.min_j5:g} times the mean absolute difference of all genes (J5)."
        )
    if options.gene_clusters:
        sentences.append(
            f"The {len(genes.gene_clusters):,} most variable genes were clustered by FOREL on "
            "correlation distances."
        )
    if genes.terms_tested:
        sentences.append(
            "Gene lists were tested for terms by EASE (Hosack et al. 2003), with one "
            "Benjamini-Hochberg correction over all lists."
        )
    return sentences
