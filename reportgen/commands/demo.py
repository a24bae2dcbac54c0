"""Copying a sample study out of the package."""

import re
from pathlib import Path

from reportgen.errors import input_error
from reportgen.resources import shipped
from reportgen.wording import listing

_STUDIES = {"cohort": ("leukaemia", "demo.toml"), "experiment": ("simulated", "experiment.toml")}


def copy_demo(folder: Path, study: str) -> Path:
    """Write a sample study, its credits and its spec into `folder`. Return the spec."""
    data, (source, config) = shipped("sample_data"), _STUDIES[study]
    files = {path.name: path.read_bytes() for path in sorted((data / source).iterdir())}
    files["CREDITS.md"] = (data / "README.md").read_bytes()
    spec = (shipped("configs") / config).read_bytes()
    files["spec.toml"] = re.sub(rb"\.\./sample_data/\w+/|\.\./(?=report)", b"", spec)
    different = [
        name
        for name, content in files.items()
        if (folder / name).exists() and (folder / name).read_bytes() != content
    ]
    if different:
        cause = f"The demo would overwrite {listing(different)}."
        raise input_error(str(folder), "", cause, "Choose an empty or a new folder.")
    folder.mkdir(parents=True, exist_ok=True)
    for name, content in files.items():
        (folder / name).write_bytes(content)
    return folder / "spec.toml"
