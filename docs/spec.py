"""Write docs/spec.md from the spec's types: python docs/spec.py"""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from reportgen.spec.schema import spec_schema

_OPENING = """\
# The spec

A spec is a TOML file. It needs only `expression.file`, or a comparison with `results`. Paths are
relative to the spec. An unknown key is an error that suggests the nearest one. Where a key takes a
list of names, one name may stand alone. Every stage that has what it needs runs; one that does not
says why in the report.

Examples: [`minimal.toml`](../configs/minimal.toml), [`demo.toml`](../configs/demo.toml),
[`experiment.toml`](../configs/experiment.toml), and [`full.toml`](../configs/full.toml) with every
key. `python docs/spec.py` writes this page.
"""


def page() -> str:
    schema = spec_schema()
    return _OPENING + "".join(_tables("Top level", "", schema, schema["$defs"]))


def _tables(title: str, path: str, table: dict[str, Any], known: dict[str, Any]) -> Iterator[str]:
    yield f"\n## {title}\n\n{_line(table['description'])}\n\n"
    yield "| Key | Default | Meaning |\n|---|---|---|\n"
    inner = {}
    for key, field in table["properties"].items():
        options = [field, *field.get("anyOf", ()), field.get("items", {})]
        if reference := next((option["$ref"] for option in options if "$ref" in option), None):
            inner[key] = ("items" in field, known[reference.rpartition("/")[2]])
            continue
        default = "required" if key in table.get("required", ()) else _value(field.get("default"))
        choices = [_value(choice) for option in options for choice in option.get("enum", ())]
        meaning = _line(field["description"]) + (
            f" Choices: {', '.join(choices)}." if choices else ""
        )
        yield f"| `{key}` | {default} | {meaning} |\n"
    for key, (repeats, nested) in inner.items():
        name = f"{path}{key}"
        yield from _tables(f"`[[{name}]]`" if repeats else f"`[{name}]`", f"{name}.", nested, known)


def _value(value: Any) -> str:
    return "" if value in (None, "", [], {}) else f"`{json.dumps(value)}`"


def _line(text: str) -> str:
    return " ".join(text.split()).replace("|", "\\|")


if __name__ == "__main__":
    Path(__file__).with_suffix(".md").write_text(page(), encoding="utf-8")
