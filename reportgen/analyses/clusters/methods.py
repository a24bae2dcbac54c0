"""The manuscript's sentences on the sample clusters."""

from reportgen.analyses.clusters.analysis import SampleClusters
from reportgen.analyses.clusters.structure import RESAMPLED_SHARE
from reportgen.samples import Samples
from reportgen.wording import count, percent


def cluster_methods(clusters: SampleClusters, samples: Samples) -> str:
    return " ".join([*_clustering(clusters), *_testing(clusters, samples), *_genes(clusters)])


def _clustering(clusters: SampleClusters) -> list[str]:
    options, space = clusters.options, clusters.space
    coordinates = (
        f"{count(space.n_used, 'principal component')} of the {space.n_genes:,} most variable "
        "genes, after centring each sample"
    )
    if space.outliers.any():
        coordinates += f" and setting aside {count(space.outliers.sum(), 'outlier')}"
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
            f"from 2 to {options.max_clusters}, was chosen by silhouette (Rousseeuw 1987), taking "
            "the fewest within 5% of the best unless more were all parted by clear gaps."
        ]
    return [*sentences, "The main line of variation is a parabola through the FOREL centroids."]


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
