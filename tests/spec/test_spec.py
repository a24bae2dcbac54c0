import codecs

import pytest

from reportgen.errors import InputError
from reportgen.spec.loading import load_spec

MINIMAL = '[expression]\nfile = "matrix.tsv"\n'


@pytest.fixture
def load(tmp_path):
    (tmp_path / "matrix.tsv").touch()

    def load(text):
        (tmp_path / "spec.toml").write_bytes(text if isinstance(text, bytes) else text.encode())
        return load_spec(tmp_path / "spec.toml")

    return load


def test_paths_are_relative_to_the_spec(load, tmp_path):
    spec = load(MINIMAL)
    assert spec.expression.file == tmp_path / "matrix.tsv"
    assert spec.output.directory == tmp_path / "report"


def test_a_spec_saved_by_windows_reads_the_same(load):
    assert load(codecs.BOM_UTF8 + MINIMAL.replace("\n", "\r\n").encode()) == load(MINIMAL)


def test_choices_and_keys_may_be_in_any_case(load):
    assert load('[Expression]\nFile = "matrix.tsv"\nscale = "Log2"') == load(
        MINIMAL + 'scale="log2"'
    )


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (MINIMAL + 'scal = "log2"', 'expression.scal: This key is unknown. Did you mean "scale"'),
        (MINIMAL + "seed = 1", "Move it to the top of the spec"),
        (MINIMAL + 'subject = "x"', r"It belongs in \[samples\]"),
        (MINIMAL + 'scale = "count"', 'Did you mean "counts"'),
        ("seed = -1\n" + MINIMAL, "seed: -1 is not allowed"),
        (MINIMAL + '[comparison]\nname = "a"', r"Write its heading as \[\[comparison\]\]"),
        (MINIMAL + '[[comparison]]\nname = "a"\nvariable = "x"\n' * 2, "Two comparisons are named"),
        (MINIMAL.replace("matrix", "matrx"), 'does not exist. Did you mean "matrix.tsv"'),
        ("title = “Mine”\n" + MINIMAL, "spec.toml, line 1, column 9: This is not valid TOML"),
        ('title =\u00a0"Mine"\n' + MINIMAL, "without its no-break space"),
        ("", "There is no \\[expression\\]"),
    ],
)
def test_a_fault_names_its_place_and_fix(load, text, message):
    with pytest.raises(InputError, match=message):
        load(text)


def test_all_faults_come_at_once(load):
    with pytest.raises(InputError) as raised:
        load("titel = 1\n" + MINIMAL + 'scale = "ln"\n[output]\npaper = "A0"')
    places = {fault.place for fault in raised.value.faults}
    assert places == {"titel", "expression.scale", "output.paper"}
