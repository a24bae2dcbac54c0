"""Reading a spec from its TOML file."""

import re
import tomllib
import unicodedata
from pathlib import Path
from typing import Any, get_args

from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

from reportgen.errors import SPEC, Fault, Faults, InputError, did_you_mean, input_error
from reportgen.spec.folders import MATRIX_KEYS, is_several, sample_files
from reportgen.spec.root import Spec
from reportgen.wording import listing


def load_spec(path: Path) -> Spec:
    """Read and validate a spec, and check that the files it names exist."""
    try:
        spec = Spec.model_validate(_read_toml(path), context={"folder": path.absolute().parent})
    except ValidationError as error:
        raise InputError(*map(_fault, error.errors())).in_spec(path.name) from None
    faults = Faults()
    for key, named in spec.input_paths().items():
        if key in MATRIX_KEYS and is_several(named):
            if not sample_files(named):
                cause = f"{named} stands for no files of one sample each."
                fix = 'Give a pattern that fits them, such as "counts/*.txt".'
                faults.add(path.name, key, cause, fix)
        elif not named.exists():
            neighbours = [other.name for other in named.parent.glob("*")]
            fix = did_you_mean(named.name, neighbours, "Paths are relative to the spec's folder.")
            faults.add(path.name, key, f"{named} does not exist.", fix)
    faults.raise_any()
    return spec


def _read_toml(path: Path) -> dict[str, Any]:
    try:
        text = path.read_text(encoding="utf-8-sig")
        return tomllib.loads(text)
    except OSError as error:
        fix = "Check the path; `reportgen init` writes a spec."
        raise input_error(str(path), "", f"{error.strerror}.", fix) from None
    except UnicodeDecodeError:
        raise input_error(path.name, "", "It is not UTF-8 text.", "Save it as UTF-8.") from None
    except tomllib.TOMLDecodeError as error:
        cause, place = re.split(r" \(at |\)$", str(error))[:2]
        fix = "Put text in straight quotes, write paths with /, and give each key and [table] once."
        if sign := _odd_sign(text, place):
            fix = f"Type the line again without its {unicodedata.name(sign, 'odd sign').lower()}."
        raise input_error(path.name, place, f"This is not valid TOML: {cause}.", fix) from None


def _odd_sign(text: str, place: str) -> str:
    """Return the sign at a place if a word processor put it there, such as a no-break space."""
    if not (numbers := re.findall(r"\d+", place)):
        return ""
    line, column = map(int, numbers)
    sign = text.split("\n")[line - 1][column - 1 : column]
    return "" if sign.isascii() else sign


def _fault(error: ErrorDetails) -> Fault:
    path = error["loc"]
    place = "".join(f"[{part}]" if isinstance(part, int) else f".{part}" for part in path)[1:]
    given = error["input"]
    match error["type"]:
        case "extra_forbidden":
            cause, fix = "This key is unknown.", _unknown_key_fix(path)
        case "missing":
            cause, fix = "This key is required.", "Add it."
        case "literal_error":
            expected = error["ctx"]["expected"].replace("'", '"')
            choices = re.findall(r'"(.*?)"', expected)
            cause = f'"{given}" is not one of {expected}.'
            fix = did_you_mean(str(given), choices, "Choose one of these.")
        case "value_error":  # our own validators give the cause and the fix
            cause, fix = str(error["ctx"]["error"]), ""
        case "tuple_type" if isinstance(given, dict):
            cause, fix = "There can be several of these.", f"Write its heading as [[{place}]]."
        case "tuple_type":
            cause, fix = f"{given!r} is not a list.", "Put it in square brackets."
        case "model_type":
            cause, fix = "This must be a table.", f"Put its keys under the heading [{place}]."
        case _:
            cause = f"{given!r} is not allowed."
            fix = error["msg"].replace("Input", "It").replace("Tuple", "The list") + "."
    return Fault(SPEC, place, cause, fix)


def _unknown_key_fix(path: tuple[int | str, ...]) -> str:
    *parents, key = map(str, path)
    model: type[BaseModel] = Spec
    for part in parents:
        if part in model.model_fields:
            model = _table_of(model.model_fields[part].annotation) or model
    if key in Spec.model_fields and not _table_of(Spec.model_fields[key].annotation):
        return "Move it to the top of the spec, above the first [table]."
    homes = [
        f"[{name}]"
        for name, field in Spec.model_fields.items()
        if (table := _table_of(field.annotation)) and key in table.model_fields
    ]
    if homes:
        return did_you_mean(key, model.model_fields, f"It belongs in {listing(homes, last='or')}.")
    known = listing(model.model_fields, most=30)
    return did_you_mean(key, model.model_fields, f"The keys here are {known}.")


def _table_of(annotation: Any) -> type[BaseModel] | None:
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        return annotation
    return next(filter(None, map(_table_of, get_args(annotation))), None)
