"""Write docs/spec.md from the spec's types: python docs/spec.py"""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from reportgen.spec.schema import spec_schema

_OPENING = """\
# The spec

A spec is a TOML file. It needs only `expression.file`, or a comparison made elsewhere. Paths are
relative to the spec, and where a key takes a list of names, one name may stand alone. Every stage
that has what it needs runs, unless its table sets `enabled` (default `true`) to false.
[`full.toml`](../configs/full.toml) shows every key in use.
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
        if key != "enabled":  # the opening has it, for all the stages
            yield _row(key, field, required=key in table.get("required", ()))
    for key, (repeats, nested) in inner.items():
        name = f"{path}{key}"
        yield from _tables(f"`[[{name}]]`" if repeats else f"`[{name}]`", f"{name}.", nested, known)


def _row(key: str, field: dict[str, Any], *, required: bool) -> str:
    """A docstring's closing "Default: ..." goes in that column. Choices that it lacks are added."""
    meaning, _, in_words = _line(field["description"]).partition(" Default: ")
    default = "required" if required else _value(field.get("default")) or in_words.rstrip(".")
    options = [field, *field.get("anyOf", ()), field.get("items")]
    options.append(field.get("additionalProperties"))
    choices = [f"`{choice}`" for option in options if option for choice in option.get("enum", ())]
    if not all(choice in meaning for choice in choices):
        meaning += f" Choices: {', '.join(choices)}."
    return f"| `{key}` | {default} | {meaning} |\n"


def _value(value: Any) -> str:
    return "" if value in (None, "", [], {}) else f"`{json.dumps(value)}`"


def _line(text: str) -> str:
    return " ".join(text.split()).replace("|", "\\|")


if __name__ == "__main__":
    Path(__file__).with_suffix(".md").write_text(page(), encoding="utf-8")
