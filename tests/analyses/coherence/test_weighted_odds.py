import numpy as np
import pytest
import statsmodels.api as sm
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from reportgen.analyses.coherence.weighted_odds import WEIGHTS, log_weighted_tail, weighted_odds
from tests.naive import coherence as naive


def counts(classes, listed):
    """Return the hits and members of one term, from each gene's weight class; -1 is no member."""
    return [np.bincount(c[c >= 0], minlength=3)[:, None] for c in (classes[listed], classes)]


@pytest.mark.parametrize("seed", range(4))
def test_odds_ratio_and_its_error_equal_the_weighted_glm(seed):
    rng = np.random.default_rng(seed)
    classes = rng.choice([-1, 0, 1, 2], 600, p=[0.85, 0.04, 0.01, 0.1])
    member = classes >= 0
    listed = rng.random(600) < 0.1 + 0.2 * member
    weights = np.where(member, WEIGHTS[classes], 1)
    model = sm.GLM(
        1.0 * listed, sm.add_constant(1.0 * member), sm.families.Binomial(), var_weights=weights
    )
    fit = model.fit(cov_type="HC0", tol=1e-12)
    odds = weighted_odds(*counts(classes, listed), 600, listed.sum())
    assert odds.log_ratio[0] == pytest.approx(fit.params[1], rel=1e-8)
    assert odds.standard_error[0] == pytest.approx(fit.bse[1], rel=1e-6)


def test_empty_cells_give_finite_odds_on_the_right_side_of_one():
    members = np.array([[0, 0], [0, 0], [10, 10]])
    odds = weighted_odds(members * [0, 1], members, 10_000, 10)
    assert np.isfinite([odds.log_ratio, odds.standard_error]).all()
    assert np.sign(odds.log_ratio).tolist() == [-1, 1]


@given(st.lists(st.tuples(st.integers(-1, 2), st.booleans()), min_size=1, max_size=13))
def test_the_exact_tail_equals_a_count_over_every_list(genes):
    classes, listed = map(np.array, zip(*genes, strict=True))
    expected = naive.every_list_tail(np.where(classes >= 0, WEIGHTS[classes], 0), listed)
    log_p = log_weighted_tail(*counts(classes, listed), len(genes), listed.sum())
    assert np.exp(log_p[0]) == pytest.approx(expected)


def test_equal_weights_give_fishers_test_even_far_in_the_tail():
    hits, members = np.diag([3, 40, 300]), np.diag([20, 50, 300])
    expected = stats.hypergeom.logsf([2, 39, 299], 20_000, [20, 50, 300], 400)
    assert log_weighted_tail(hits, members, 20_000, 400) == pytest.approx(expected)
