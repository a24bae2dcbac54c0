import math

import numpy as np
import pytest
from scipy.stats import hypergeom

from reportgen.stats.hypergeometric import log_tail


def exact_log_tail(overlap, background, term_size, list_size):
    ways = sum(
        math.comb(term_size, k) * math.comb(background - term_size, list_size - k)
        for k in range(max(overlap, 0), list_size + 1)
    )
    return math.log(ways) - math.log(math.comb(background, list_size)) if ways else -math.inf


def test_every_small_table_agrees_with_whole_number_arithmetic():
    cases = [
        (k, n, a, b)
        for n in range(11)
        for a in range(n + 1)
        for b in range(n + 1)
        for k in range(-1, n + 2)
    ]
    expected = [exact_log_tail(*case) for case in cases]
    np.testing.assert_allclose(log_tail(*np.transpose(cases)), expected, atol=1e-13)


@pytest.mark.parametrize("background", [300, 8_000, 60_000])
def test_log_p_equals_scipy_in_both_tails(background):
    rng = np.random.default_rng(background)
    term, drawn = rng.integers(1, min(background, 2_000), (2, 300))
    near_mean = rng.hypergeometric(term, background - term, drawn)
    overlap = np.where(rng.random(300) < 0.5, near_mean, rng.integers(0, np.minimum(term, drawn)))
    expected = hypergeom.logsf(overlap - 1, background, term, drawn)
    found = log_tail(overlap, background, term, drawn)
    np.testing.assert_allclose(found, expected, rtol=1e-9, atol=1e-300)


def test_p_below_the_smallest_float_still_has_its_log():
    found = log_tail(400, 20_000, 400, 500)
    assert found < -1_000
    assert found == pytest.approx(exact_log_tail(400, 20_000, 400, 500), rel=1e-12)


def test_arguments_broadcast_and_may_be_empty():
    assert log_tail([[1], [2]], 50, [5, 6, 7], 10).shape == (2, 3)
    assert log_tail([], 50, [], 10).shape == (0,)


def test_a_term_larger_than_its_background_is_refused():
    with pytest.raises(ValueError, match="does not fit"):
        log_tail(1, 10, 11, 3)
