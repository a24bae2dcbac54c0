"""The record of what `reportgen fetch` put in a folder."""

from pathlib import Path
from typing import Literal, Self

from pydantic import BaseModel, Field, ValidationError, model_validator

from reportgen.checksums import checksum
from reportgen.errors import input_error
from reportgen.readers.text.files import read_text

MANIFEST = "manifest.json"
Part = Literal["ontology", "associations", "genes", "reactome"]
_FIX = "Run `reportgen fetch` again, or name the files one by one in [annotation]."


class Download(BaseModel):
    """One file of the folder."""

    file: str = Field(pattern=r"^\w[\w.-]*$")
    url: str
    sha256: str  # of the file as kept
    downloaded_sha256: str  # differs where only this organism's rows were kept
    release: str  # as the file states it, else the server's date for it; may be empty
    licence: str


class Manifest(BaseModel):
    """The folder's organism and files."""

    format_version: Literal[1]
    organism: str
    files: dict[Part, Download]

    @model_validator(mode="after")
    def _is_whole(self) -> Self:
        if not self.files.keys() >= {"ontology", "associations", "genes"}:
            raise ValueError("A file is missing.")
        return self


def read_manifest(folder: Path) -> Manifest:
    """Read a folder's manifest."""
    if not (folder / MANIFEST).is_file():
        raise input_error(folder.name, "", f"This is not a folder with a {MANIFEST}.", _FIX)
    try:
        return Manifest.model_validate_json(read_text(folder / MANIFEST))
    except ValidationError as error:
        first = error.errors()[0]
        cause = "It is damaged, or was written by a later version of reportgen."
        raise input_error(MANIFEST, ".".join(map(str, first["loc"])), cause, _FIX) from None


def is_intact(folder: Path, download: Download) -> bool:
    path = folder / download.file
    return path.is_file() and checksum(path) == download.sha256


def check_files(folder: Path, manifest: Manifest) -> None:
    """Refuse a folder whose files are not those that the manifest describes."""
    for download in manifest.files.values():
        if not is_intact(folder, download):
            cause = f"It is missing, or has changed since it was downloaded into {folder.name}."
            raise input_error(download.file, "", cause, _FIX)
