"""The gene tree beside SciPy and fastcluster, and the search of its branches beside GSEApy."""

import sys
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import joblib
import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from benchmarks.harness import Timing, best_time, run_command
from benchmarks.studies import annotation_of, sample_study
from reportgen.analyses.modules.analysis import gene_profiles, gene_tree
from reportgen.analyses.modules.branch_terms import Branches, find_branch_terms
from reportgen.annotation import Terms
from reportgen.arrays import Floats
from reportgen.parallel import Workers
from reportgen.spec.modules import ModuleOptions
from reportgen.stats.linkage import average_linkage
from reportgen.stats.rows import unit_rows
from reportgen.stats.tree import Tree
from reportgen.study import Prepared
from tests.analyses.modules.made import awkward_matrices
from tests.made import factor_values

GENES = 20_000
AWKWARD_GENES = 8_000
SAMPLED_BRANCHES = 12


def run(data: Path) -> Iterator[Timing]:
    path = data / "labelled-studies" / "chowdary.tsv.gz"
    real = pd.read_csv(path, sep="\t", index_col=0).to_numpy()[:, :60]
    yield from _beside_peers("real", real[np.ptp(real, axis=1) > 0][:GENES])
    yield from _beside_peers("simulated", factor_values(np.random.default_rng(0), GENES, 200))
    for case, values in awkward_matrices(AWKWARD_GENES, np.random.default_rng(0)).items():
        ours, scipy = (best_time(partial(tree, values), 1) for tree in (our_tree, scipy_tree))
        yield Timing(f"Tree of {AWKWARD_GENES:,} genes, {case}", ours, "SciPy", scipy)
    seconds, peak_mb = run_command([sys.executable, "-m", __name__])
    note = "simulated; includes starting Python and making the matrix"
    yield Timing("Tree of 60,000 genes x 200 samples", seconds, peak_mb=peak_mb, note=note)
    yield _beside_gseapy()


def our_tree(values: Floats) -> Floats:
    with threadpool_limits(1):
        return average_linkage(unit_rows(values), workers=Workers(joblib.cpu_count()))


def scipy_tree(values: Floats) -> Floats:
    from scipy.cluster.hierarchy import linkage

    return linkage(values, "average", "correlation")


def fastcluster_tree(values: Floats) -> Floats:
    import fastcluster
    from scipy.spatial.distance import squareform

    with threadpool_limits(joblib.cpu_count()):
        rows = unit_rows(values)
        distances = squareform(rows @ rows.T, checks=False)
    np.subtract(1, distances, out=distances)
    return fastcluster.linkage(distances, "average", preserve_input=False)


def _beside_peers(kind: str, values: Floats) -> Iterator[Timing]:
    task = f"Tree of {len(values):,} {kind} genes x {values.shape[1]} samples"
    seconds, heights = best_time(lambda: our_tree(values)), our_tree(values)[:, 2]
    for name, peer in (("SciPy", scipy_tree), ("BLAS + fastcluster", fastcluster_tree)):
        trees: list[Floats] = []
        peer_seconds = best_time(lambda peer=peer, trees=trees: trees.append(peer(values)), 1)
        note = f"heights differ by at most {np.abs(trees[0][:, 2] - heights).max():.0e}"
        yield Timing(task, seconds, name, peer_seconds, note=note)


def sample_tree() -> tuple[Prepared, Terms, Tree]:
    plan, options = sample_study(), ModuleOptions()
    rows = np.flatnonzero(~plan.prepared.often_missing)
    tree = gene_tree(gene_profiles(plan.prepared, options, rows), options)
    return plan.prepared, annotation_of(plan)[1], tree


def _beside_gseapy() -> Timing:
    import gseapy

    prepared, terms, tree = sample_tree()
    options, rng = ModuleOptions(), np.random.default_rng(0)
    workers = Workers(joblib.cpu_count())
    seconds = best_time(
        lambda: find_branch_terms(Branches(tree, terms, options), options, rng=rng, workers=workers)
    )
    branches, names = Branches(tree, terms, options), prepared.genes["gene"].to_numpy(object)
    sets = {f"term {term}": list(names[terms.members(term)]) for term in branches.tested}
    sampled = np.random.default_rng(0).choice(branches.nodes, SAMPLED_BRANCHES, replace=False)

    def per_branch() -> None:
        for node in sampled:
            genes, background = list(names[tree.leaves(node)]), list(names[terms.annotated])
            gseapy.enrich(genes, sets, background=background, no_plot=True)

    return Timing(
        f"{len(branches.nodes):,} branches x {len(sets):,} terms, and 200 shuffles",
        seconds,
        "GSEApy per branch, no shuffles",
        best_time(per_branch, 1) * len(branches.nodes) / SAMPLED_BRANCHES,
        note=f"the peer is timed on {SAMPLED_BRANCHES} random branches",
    )


if __name__ == "__main__":
    our_tree(factor_values(np.random.default_rng(0), 60_000, 200))
