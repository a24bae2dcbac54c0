"""Damaged files give a result or a clear refusal. `benchmarks.fuzz_readers` tries many more."""

import pytest

from benchmarks.fuzz_readers import read_case, run_case
from benchmarks.fuzz_seeds import SEEDS


@pytest.mark.parametrize("index", range(len(SEEDS)))
def test_sound_files_are_read_and_damaged_ones_give_only_clear_errors(tmp_path, index):
    read_case(SEEDS[index], SEEDS[index].text.encode(), tmp_path)
    outcomes = {run_case(index + run * len(SEEDS), tmp_path)[0] for run in range(6)}
    assert outcomes <= {"read", "refused", "slow"}
