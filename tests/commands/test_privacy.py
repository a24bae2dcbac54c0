"""No output of the real command holds what points to a person."""

import io
import shutil
import subprocess
import zipfile

import numpy as np
import pytest

from tests.commands.commands import files_in, page_data, reportgen
from tests.readers.made import matrix_text, text_of, write
from tests.readers.samples.made import alike_within, each

PEOPLE = range(12)
PRIVATE = {  # by person; each gave two samples
    "Фамилия": [f"Иванов{letter}" for letter in "абвгдежзиклм"],
    "Vorname": [f"Zebedee{letter}" for letter in "abcdefghijkl"],
    "naissance": [f"{10 + i}MAR19{50 + i}" for i in PEOPLE],
    "geboren": [f"19{50 + i}03{10 + i}" for i in PEOPLE],
    "番号": [f"H77{1000 + 79 * i}" for i in PEOPLE],
    "tel": [str(4930123000 + 137 * i) for i in PEOPLE],
    "ordner": [f"/home/zebedee/run{i % 2}" for i in PEOPLE],
    "seq date": [f"2021-03-1{i % 3}" for i in PEOPLE],
}
RARE = ["Quuxitis", "Quuxosis"]
WEIGHTS = [137.9, 61.3, 72.4, 66.8, 80.6, 75.2, 69.1, 83.7, 78.5, 64.9, 71.6, 38.2]


def text_of_output(name, content):
    if name.endswith(".pdf"):
        # pypdf misreads a font that lacks some letters, as it may here.
        text = subprocess.check_output(["pdftotext", "-", "-"], input=content)
        assert b"genes were analysed" in text
        return text
    if name.endswith(".xlsx"):
        with zipfile.ZipFile(io.BytesIO(content)) as book:
            return b"".join(map(book.read, book.namelist()))
    return content + page_data(content.decode()) if name.endswith(".html") else content


def test_init_check_and_build_disclose_nothing_private(tmp_path):
    if not shutil.which("pdftotext"):
        pytest.skip("no pdftotext on the PATH")
    by_person = PRIVATE | {
        "group": each(["control", "treated"], 6),
        "illness": [RARE[0], *["asthma", "gout"] * 5, RARE[1]],
        "weight": WEIGHTS,
    }
    names = [f"S{i + 1}" for i in range(24)]
    columns = {"sample": names} | {name: each(cells, 2) for name, cells in by_person.items()}
    values = alike_within(each(PEOPLE, 2), 0.5)[:80]
    values[:30] += np.array(each(WEIGHTS, 2)) / 20  # so that figures are coloured by weight
    paths = [f"X.home.zebedee.star.{name}.bam" for name in names]
    write(tmp_path, "m.tsv", matrix_text(paths, [f"G{i}" for i in range(80)], values))
    write(tmp_path, "s.tsv", text_of([columns, *zip(*columns.values(), strict=True)]))

    runs = [("init", "m.tsv", "s.tsv"), ("check", "spec.toml"), ("build", "spec.toml")]
    said = [reportgen(*run, cwd=tmp_path) for run in runs]
    outputs = {
        name: text_of_output(name, content).decode(errors="replace")
        for name, content in files_in(tmp_path / "report").items()
    }
    assert "asthma" in outputs["report.html"]
    assert "By weight" in outputs["report.pdf"]
    outputs["terminal"] = "".join(done.stdout + done.stderr for done in said)
    outputs["spec"] = (tmp_path / "spec.toml").read_text(encoding="utf-8")
    secrets = ["zebedee", *RARE, *(cell for cells in PRIVATE.values() for cell in cells)]
    found = [(name, s) for name, text in outputs.items() for s in secrets if s in text]
    assert not found
    words = {
        word.strip(",;.()") for name in ("report.pdf", "terminal") for word in outputs[name].split()
    }
    assert not words & {"137.9", "138", "38.2"}
