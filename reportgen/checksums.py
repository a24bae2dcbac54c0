"""Telling whether a file is the one that was read or written."""

import hashlib
from pathlib import Path


def checksum(path: Path) -> str:
    """Return a file's SHA-256, in hexadecimal."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
