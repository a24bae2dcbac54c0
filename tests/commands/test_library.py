"""Whole builds through the Python entry point."""

import base64
import io
import re
import zipfile
from xml.etree import ElementTree

import pandas as pd
import pytest
from PIL import Image, PngImagePlugin
from pypdf import PdfReader

import reportgen
from tests.commands.commands import files_in, page_data
from tests.studies import SPEC, write_study

TABLES_OF = {
    "modules": {"modules", "module_genes", "module_terms"},
    "classes": {"enrichment", "ranked_enrichment", "classes"},
    "coherence": {"coherence", "weighted_enrichment"},
    "sample_clusters": {"sample_clusters"},
}


def build(folder, formats=("html",), **study):
    return reportgen.build(write_study(folder, **study), formats=formats)


@pytest.fixture(scope="module")
def whole(tmp_path_factory):
    return build(tmp_path_factory.mktemp("whole"))


def test_the_tables_are_those_on_disk(whole):
    assert set(whole.tables) == {path.stem for path in (whole.directory / "tables").iterdir()}
    on_disk = pd.read_csv(whole.directory / "tables/differential.tsv", sep="\t")
    pd.testing.assert_series_equal(on_disk["p_value"], whole.tables["differential"]["p_value"])


def test_a_fault_is_raised_with_its_place(tmp_path):
    with pytest.raises(reportgen.InputError) as raised:
        build(tmp_path, spec=SPEC.replace('variable = "group"', 'variable = "grp"'))
    assert raised.value.faults[0].file == "spec.toml"


@pytest.mark.parametrize("stage", TABLES_OF)
def test_switching_a_stage_off_changes_no_other_numbers(whole, tmp_path, stage):
    rest = build(tmp_path, spec=f"{SPEC}[{stage}]\nenabled = false\n").tables
    assert rest.keys() >= set().union(*(TABLES_OF[other] for other in TABLES_OF if other != stage))
    assert not rest.keys() & TABLES_OF[stage]
    for name, table in rest.items():
        expected = whole.tables[name]
        if name == "clinical":
            expected = expected[expected["against"].isin(table["against"])].reset_index(drop=True)
        own = "coherence|^weighted$" if stage == "coherence" else "^$"
        shared = [column for column in table if not re.search(own, column)]
        pd.testing.assert_frame_equal(
            table[shared], expected[shared], check_exact=True, check_dtype=False
        )


def findings(built):
    tables = built.tables
    coherent = tables["coherence"].query("adjusted_p_value <= 0.01")
    return {
        "modules": sorted(tables["modules"]["term_id"]),
        "classes": list(tables["classes"]["term_id"]),
        "coherent": sorted(coherent["term_id"][coherent["term_id"].str.startswith("planted")]),
        "clusters": list(tables["sample_clusters"]["cluster"]),
        "groups": built.results["sample_clusters"]["structure_p_value"] <= 0.05,
    }


def test_another_seed_changes_no_clear_finding(whole, tmp_path):
    found = findings(whole)
    assert found["modules"] == found["coherent"] == [f"planted {i}" for i in range(4)]
    assert found["groups"]
    assert findings(build(tmp_path, spec="seed = 7\n" + SPEC)) == found


def test_noise_gives_headers_alone_and_no_claim(tmp_path):
    built = build(tmp_path, signal=False)
    assert [name for name in ("modules", "classes") if len(built.tables[name])] == []
    assert (built.directory / "tables/modules.tsv").read_text().startswith("module\tsize\tscore")
    assert built.results["sample_clusters"]["structure_p_value"] > 0.05
    assert built.cautions == []


@pytest.mark.parametrize("samples", [3, 4])
def test_a_tiny_study_gets_a_report(tmp_path, samples):
    spec = SPEC.replace("[samples]", 'normalise = "none"\n[samples]')  # most of its genes rise
    built = build(tmp_path, genes=50, samples=samples, spec=spec)
    assert built.results["data"]["samples"] == samples
    assert not re.search(r"\b(nan|inf)\b", (built.directory / "summary.md").read_text())


HOSTILE = "=<script>alert(1)</script>&\"'{{7*7}}"


def test_users_text_stays_text_and_nothing_private_leaks(tmp_path):
    folder = tmp_path / "private-folder"
    spec = SPEC.replace('"Simulated study"', f"'''{HOSTILE}'''\nlogo = 'logo.png'")
    spec = write_study(folder, spec=spec.replace('case = "treated"', f"case = '''{HOSTILE}'''"))
    samples = pd.read_csv(folder / "samples.tsv", sep="\t").replace("treated", HOSTILE)
    samples["name"] = [f"Secret Person {i}" for i in range(len(samples))]
    samples.rename(columns={"age": "a.b[0] <i>"}).to_csv(
        folder / "samples.tsv", sep="\t", index=False
    )
    sets = (folder / "sets.gmt").read_text()
    (folder / "sets.gmt").write_text(sets.replace("planted 0\t", f"{HOSTILE}\tjavascript:alert(1)"))
    (note := PngImagePlugin.PngInfo()).add_text("Author", "Secret Person")
    Image.new("RGB", (90, 30), "navy").save(folder / "logo.png", pnginfo=note)

    files = files_in(reportgen.build(spec).directory)
    pages = PdfReader(io.BytesIO(files["report.pdf"])).pages
    files["PDF text"] = "".join(page.extract_text() for page in pages).encode()
    book = zipfile.ZipFile(io.BytesIO(files["tables.xlsx"]))
    files["workbook text"] = b"".join(map(book.read, book.namelist()))
    html = files["report.html"].decode()
    files["logo"] = base64.b64decode(re.search(r'class="logo" src="[^,]*,([^"]*)', html)[1])
    files["page data"] = page_data(html)
    for name, content in files.items():
        assert b"Secret Person" not in content, name
        assert b"private-folder" not in content, name
        if name.endswith(".svg"):
            assert not ElementTree.fromstring(content).findall(".//{*}script"), name
        if name.endswith(".tsv"):
            assert not re.search(rb'(^|\t)"?=', content, re.MULTILINE), name
    assert html.count("<script") == 2
    assert 'href="javascript' not in html
    assert b"<f>" not in files["workbook text"]
    assert "<script>alert(1)</script>" in files["PDF text"].decode()


def test_one_format_may_be_given_as_a_word_and_a_wrong_one_is_a_fault(tmp_path):
    built = build(tmp_path, formats="html", genes=100, samples=6)
    assert built.results["spec"]["output"]["formats"] == ["html"]
    with pytest.raises(reportgen.InputError, match='"html", "pdf" or both'):
        build(tmp_path, formats="docx")


def test_backticks_stay_as_typed(tmp_path):
    built = build(tmp_path, genes=100, samples=6, spec=SPEC.replace("treated vs", "a `b` vs"))
    assert "a `b` vs control" in (built.directory / "report.html").read_text()
    assert "<code>" not in (built.directory / "report.html").read_text()
    assert r"a \`b\` vs control" in (built.directory / "summary.md").read_text()
