"""`init` writes a spec that builds, as it is and with its suggestions taken up."""

import re

import pytest

from reportgen.commands.init import write_spec
from reportgen.readers.study import read_study
from reportgen.spec.loading import load_spec
from tests.readers.made import VALUES, matrix_text, refusal, text_of, write

NAMES = [f"S{i}" for i in range(8)]
COLUMNS = {
    "sample": NAMES,
    'the "arm"': ["placebo", "drug\\x"] * 4,
    "line": list("aabbccdd"),
    "batch": [1, 1, 1, 2, 2, 2, 2, 1],
    "os_months": [3.5, 9, 12, 20, 7, 30, 2, 5],
    "os_status": ["dead", "dead", "alive", "dead"] * 2,
    "seen": ["2020-01-02", "2020-01-03"] * 4,
}


@pytest.fixture
def spec(tmp_path):
    matrix = write(tmp_path, "my matrix é.tsv", matrix_text(NAMES))
    table = write(tmp_path, "s.tsv", text_of([COLUMNS, *zip(*COLUMNS.values(), strict=True)]))
    write_spec(matrix, table, tmp_path / "specs" / "spec.toml")
    return tmp_path / "specs" / "spec.toml"


def test_the_spec_is_short_relative_and_states_its_evidence(spec):
    text = spec.read_text(encoding="utf-8")
    assert 'file = "../my matrix é.tsv"' in text
    assert 'scale = "log2"  # values from 3.50 to 12.38' in text
    assert "seen (date)" in text
    assert len(text.splitlines()) < 35
    loaded = load_spec(spec)
    assert read_study(loaded)[0].samples.variables == ("batch", "line", 'the "arm"')
    assert not loaded.comparison


def test_the_suggestions_work_once_uncommented(spec):
    keys = r"(?m)^# (?=\[\[|(subject|adjust_for|survival|name|variable|case|control) =)"
    spec.write_text(re.sub(keys, "", spec.read_text(encoding="utf-8")), encoding="utf-8")
    loaded = load_spec(spec)
    samples = read_study(loaded)[0].samples
    assert (loaded.comparison[0].case, loaded.comparison[0].control) == (("drug\\x",), ("placebo",))
    assert (samples.subjects.name, samples.adjust_for) == ("line", ("batch",))
    assert samples.survival.event.sum() == 6


def test_it_never_overwrites_a_file(tmp_path):
    matrix = write(tmp_path, "m.tsv", matrix_text())
    assert "exists already" in refusal(write_spec, matrix, None, matrix)
    assert matrix.read_text() == matrix_text()


def test_an_unclear_scale_is_left_for_the_user(tmp_path):
    matrix = write(tmp_path, "m.tsv", matrix_text(values=VALUES / 8))
    assert "set `scale`" in write_spec(matrix, None, tmp_path / "spec.toml")[-1]
    assert load_spec(tmp_path / "spec.toml").expression.scale is None


def test_samples_in_rows_are_declared(tmp_path):
    matrix = write(tmp_path, "m.tsv", matrix_text(["TP53", "ACTB", "CD3D", "ABL1"], "abc"))
    write_spec(matrix, None, tmp_path / "spec.toml")
    assert read_study(load_spec(tmp_path / "spec.toml"))[0].samples.names == list("abc")
