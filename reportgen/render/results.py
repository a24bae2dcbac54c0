"""`results.json`: the record of a build, for programs."""

import json
import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from reportgen import __version__
from reportgen.document import Report, Section

FORMAT_VERSION = 1
# The key of a section is that of its table in the spec.
_KEYS = {"clusters": "sample_clusters", "comparisons": "classes"}


def results_record(
    report: Report,
    *,
    spec: Mapping[str, Any],
    inputs: Sequence[tuple[str, str]],
    outputs: Mapping[str, str],
) -> dict[str, Any]:
    record = {
        "format_version": FORMAT_VERSION,
        "version": __version__,
        **({"date": report.date} if report.date else {}),
        "spec": spec,
        "inputs": [{"name": name, "sha256": known} for name, known in inputs],
        "outputs": [{"name": name, "sha256": known} for name, known in sorted(outputs.items())],
        "cautions": [caution for section in report.sections for caution in section.cautions],
        "advice": [*dict.fromkeys(advice for part in report.sections for advice in part.advice)],
    }
    return _plain(
        record
        | dict(report.record)
        | {_key(part): part.headline for part in report.sections if part.headline}
    )


def results_json(record: Mapping[str, Any]) -> str:
    return json.dumps(record, indent=2, ensure_ascii=False, allow_nan=False) + "\n"


def _key(section: Section) -> str:
    return _KEYS.get(section.id, section.id.replace("-", "_"))


def _plain(value: Any) -> Any:
    """Return `value` in JSON's own types, with null for what is not a finite number."""
    if isinstance(value, np.generic | np.ndarray):
        value = value.tolist()
    if isinstance(value, Mapping):
        return {str(key): _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value
