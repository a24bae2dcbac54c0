"""The example specs, the schema and the manual agree with the code."""

import re
import runpy
import tomllib

import jsonschema
import pytest

import reportgen
from reportgen.spec.schema import spec_schema
from tests.commands.commands import ROOT


@pytest.mark.parametrize("name", ["minimal", "full"])
def test_the_example_builds_and_the_manual_names_its_tables(name, tmp_path):
    built = reportgen.build(ROOT / f"configs/{name}.toml", tmp_path, formats=["html"])
    assert len(built.tables["modules"]) >= 10
    manual = (ROOT / "docs/outputs.md").read_text()
    assert [table for table in built.tables if f"`{table}`" not in manual] == []


def test_the_full_example_shows_every_key():
    text = re.sub(r"(?m)^# (?=\w+ =|\[)", "", (ROOT / "configs/full.toml").read_text())
    schema = spec_schema()
    jsonschema.validate(tomllib.loads(text), schema)
    keys = [key for table in schema["$defs"].values() for key in table["properties"]]
    keys += schema["properties"]
    for key in keys:
        assert len(re.findall(rf"\b{key} =|\[{key}\]", text)) >= keys.count(key), key


def test_the_schema_takes_the_examples_and_refuses_an_unknown_key():
    for path in (ROOT / "configs").glob("*.toml"):
        spec = tomllib.loads(path.read_text())
        jsonschema.validate(spec, spec_schema())
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate(spec | {"titel": "x"}, spec_schema())


def test_the_manual_of_the_spec_is_current():
    page = runpy.run_path(str(ROOT / "docs/spec.py"))["page"]()
    assert (ROOT / "docs/spec.md").read_text() == page, "run: python docs/spec.py"


def test_the_manual_names_the_tables_that_the_examples_lack():
    source = "".join(path.read_text() for path in (ROOT / "reportgen").rglob("*.py"))
    tables = set(re.findall(r'\bExport\(\s*"(\w+)"', source))
    manual = (ROOT / "docs/outputs.md").read_text()
    assert "gene_clusters" in tables
    assert [table for table in sorted(tables) if f"`{table}`" not in manual] == []


def test_links_in_the_manual_lead_somewhere():
    for page in [ROOT / "README.md", *(ROOT / "docs").rglob("*.md")]:
        for file, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)", page.read_text()):
            target = page.parent / file if file else page
            assert target.exists(), f"{page.name}: {file}"
            if anchor:
                headings = re.findall(r"(?m)^#+ (.+)", target.read_text().lower())
                anchors = [re.sub(r"[^\w -]", "", text).replace(" ", "-") for text in headings]
                assert anchor in anchors, f"{page.name}: {file}#{anchor}"
