from pathlib import Path

import numpy as np
import pytest

from reportgen.analyses.coherence.analysis import score_coherence
from reportgen.analyses.comparisons.analysis import compare
from reportgen.plan import make_plan
from reportgen.spec.loading import load_spec
from tests.analyses.coherence.made import weigh

AIRWAY = """\
[expression]
file = '{folder}/counts.csv.gz'
scale = "counts"
[samples]
file = '{folder}/samples.csv'
subject = "celltype"
[[comparison]]
name = "dex"
variable = "dex"
case = "treated"
control = "control"
[coherence]
max_size = 60
random_sets = 1000
max_permutations = 1000
"""


def analyse(path):
    """Return the coherence of a spec's study, and the weighted test of its first comparison."""
    plan, rng = make_plan(load_spec(path), path.name), np.random.default_rng(0)
    prepared, annotation, options = plan.prepared, plan.annotation, plan.spec.coherence
    terms = annotation.terms_of(prepared.genes)
    coherence = score_coherence(prepared, terms, options, rng=rng)
    comparison = compare(plan.comparisons[0], prepared)
    return coherence, weigh(comparison, coherence, prepared, terms, options, rng=rng)


@pytest.fixture(scope="module")
def leukaemia():
    return analyse(Path(__file__).parents[3] / "configs" / "demo.toml")


def test_ribosomal_terms_are_among_the_most_coherent(leukaemia):
    table = leukaemia[0].table
    best = table[table["significant"]].nlargest(20, "median_correlation")
    assert best["term_name"].str.contains("ribosom").any()


def test_a_t_cell_term_withstands_resampling_in_t_lineage(leukaemia):
    table = leukaemia[1].table
    t_cell = table[(table["direction"] == "up") & table["term_name"].str.contains("T cell")]
    assert t_cell["p_value"].min() < 0.01


def test_four_pairs_are_rotated_and_reach_a_p_that_swapping_them_cannot(data, tmp_path):
    (tmp_path / "spec.toml").write_text(AIRWAY.format(folder=data / "airway"))
    _, weighted = analyse(tmp_path / "spec.toml")
    assert weighted.scheme == "rotation"
    assert weighted.table["p_value"].min() < 0.01 < 1 / 2**4
