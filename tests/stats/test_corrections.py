import io
import subprocess
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from reportgen.stats.corrections import CORRECTION_NAMES, adjust, adjust_log
from tests.naive import classes as naive

P_VALUES = st.lists(st.floats(1e-12, 1) | st.sampled_from([0.0, 0.05, 1.0]), min_size=1, max_size=8)


def test_all_five_corrections_agree_with_r(rscript):
    rng = np.random.default_rng(0)
    p = np.concatenate([rng.uniform(size=1500), rng.beta(0.1, 8, 500), [0.001] * 5, [1.0] * 5])
    script = Path(__file__).parents[1] / "reference" / "corrections.R"
    text = "\n".join(map(repr, p.tolist()))
    done = subprocess.run([rscript, script], input=text, capture_output=True, text=True, check=True)
    expected = pd.read_csv(io.StringIO(done.stdout))
    # Our share of true nulls counts one p-value more than qvalue's; all else is rounding.
    above = np.sum(p >= 0.5)
    expected["storey"] *= (above + 1) / above
    for method in CORRECTION_NAMES:
        np.testing.assert_allclose(adjust(p, method), expected[method], rtol=1e-10)


@given(P_VALUES)
def test_hommel_equals_closed_testing(p):
    np.testing.assert_allclose(adjust(np.array(p), "hommel"), naive.hommel(np.array(p)), rtol=1e-10)


@pytest.mark.parametrize("method", CORRECTION_NAMES)
def test_gaps_stay_and_are_not_counted(method):
    p = np.array([0.01, np.nan, 0.2, 0.7])
    adjusted = adjust(p, method)
    assert np.isnan(adjusted[1])
    np.testing.assert_array_equal(adjusted[[0, 2, 3]], adjust(p[[0, 2, 3]], method))
    assert adjust(np.empty(0), method).shape == (0,)


@pytest.mark.parametrize("method", CORRECTION_NAMES)
def test_p_values_too_small_for_a_float_keep_their_order(method):
    adjusted = adjust_log(np.array([-1000.0, -2000.0, -0.1]), method)
    assert -2000 <= adjusted[1] < -1990 and -1000 <= adjusted[0] < -990
