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


def test_links_in_the_manual_lead_somewhere():
    for page in [ROOT / "README.md", *(ROOT / "docs").rglob("*.md")]:
        for target in re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text()):
            assert (page.parent / target).exists(), f"{page.name}: {target}"
