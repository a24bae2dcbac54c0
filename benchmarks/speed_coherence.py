"""The coherence index beside plain NumPy, and the weighted test beside statsmodels."""

import sys
import time
from pathlib import Path

import numpy as np

from benchmarks.harness import Timing, best_time, run_command
from benchmarks.studies import annotation_of, sample_study
from reportgen.analyses.coherence.analysis import Coherence, score_coherence
from reportgen.analyses.coherence.weighted_enrichment import WeightedEnrichment
from reportgen.analyses.coherence.weighted_odds import WEIGHTS, weight_classes
from reportgen.analyses.comparisons.analysis import Comparison, compare
from reportgen.parallel import Workers
from tests.analyses.coherence import made
from tests.made import factor_values

SAMPLED_DRAWS = 5  # of each size, for plain NumPy
SAMPLED_TERMS = 30  # for statsmodels


def run(data: Path) -> list[Timing]:
    plan, rng = sample_study(), np.random.default_rng(0)
    prepared, options = plan.prepared, plan.spec.coherence
    _, terms = annotation_of(plan)
    comparison = compare(plan.comparisons[0], prepared)

    def score() -> Coherence:
        scored = score_coherence(prepared, terms, options, rng=rng)
        assert isinstance(scored, Coherence)
        return scored

    coherence = score()

    def weigh() -> WeightedEnrichment:
        stream = np.random.default_rng(0)
        return made.weigh(comparison, coherence, prepared, terms, options, rng=stream)

    fits = int(weigh().table["draws"].sum())
    seconds, peak_mb = run_command([sys.executable, "-m", __name__])
    return [
        Timing(
            f"Coherence index of {len(coherence.table):,} terms, one thread",
            best_time(score),
            "NumPy, one null per size",
            plain_index_seconds(prepared.filled, coherence, rng),
            note=f"the peer is timed on {SAMPLED_DRAWS} of the 10,000 sets of each size",
        ),
        Timing(
            "Weighted test of one comparison, one thread",
            best_time(weigh),
            "statsmodels GLM per term and draw",
            fits * glm_seconds(comparison, coherence, rng),
            note=f"the peer is timed on {SAMPLED_TERMS} of {fits:,} fits, without making lists",
        ),
        Timing(
            "Index and weighted test, 60,000 genes x 200 samples, two threads",
            seconds,
            peak_mb=peak_mb,
            note="simulated, with every gene in the background; includes making the study",
        ),
    ]


def plain_index_seconds(
    values: np.ndarray, coherence: Coherence, rng: np.random.Generator
) -> float:
    """Return the time for the random sets alone, extrapolated from a few of each size."""
    start = time.perf_counter()
    for size in coherence.table["size"].unique():
        upper = np.triu_indices(size, 1)
        for _ in range(SAMPLED_DRAWS):
            np.median(np.corrcoef(values[rng.choice(len(values), size, replace=False)])[upper])
    return (time.perf_counter() - start) * coherence.options.random_sets / SAMPLED_DRAWS


def glm_seconds(comparison: Comparison, coherence: Coherence, rng: np.random.Generator) -> float:
    """Return the mean time of one weighted logistic fit over the genes."""
    import statsmodels.api as sm  # here, so that the memory of `largest_study` leaves it out

    listed = 1.0 * comparison.members("up")
    start = time.perf_counter()
    for row in rng.choice(len(coherence.table), SAMPLED_TERMS, replace=False):
        correlations = coherence.members[[row]].toarray()[0]
        design = sm.add_constant(1.0 * (correlations != 0))
        weights = WEIGHTS[weight_classes(correlations)]
        sm.GLM(listed, design, sm.families.Binomial(), var_weights=weights).fit()
    return (time.perf_counter() - start) / SAMPLED_TERMS


def largest_study() -> None:
    rng, workers = np.random.default_rng(0), Workers(2)
    sizes = np.geomspace(10, 500, 7000).astype(int)
    sets = [np.sort(rng.choice(60_000, size, replace=False)) for size in sizes]
    study = made.Made(factor_values(rng, 60_000, 200), sets)
    comparison = study.compare({"x": np.tile(["a", "b"], 100)}, top=500)
    study.weigh(comparison, study.score(workers=workers), workers)


if __name__ == "__main__":
    largest_study()
