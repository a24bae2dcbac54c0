"""Putting a finished report in its folder: whole or not at all, and harming nothing else.

Files are first written to a hidden folder inside the output folder. Publishing then writes a
journal of every name it may touch, removes `results.json`, moves the files into place and moves
the new `results.json` last. So a folder without `results.json` holds no finished report, and the
journal tells the next build which of its files to clear away.
"""

import hashlib
import json
import os
import re
import shutil
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock

from reportgen.checksums import checksum
from reportgen.errors import Faults, ReportgenError, input_error
from reportgen.wording import listing

RESULTS = "results.json"
SIGNATURE = "Made by reportgen"  # ends summary.md
_MAIN_FILES = ("report.html", "report.pdf", "summary.md", "tables.xlsx", RESULTS)
_STAGING, _JOURNAL, _LOCK = ".reportgen-staging", ".reportgen-journal", ".reportgen-lock"
_OUTPUT_NAME = re.compile(
    "|".join([r"tables/\w+\.tsv", r"figures/[\w-]+\.svg", *map(re.escape, _MAIN_FILES)])
)


class Folder:
    """An output folder, and the inputs that must never be overwritten."""

    def __init__(self, path: Path, inputs: Iterable[Path]) -> None:
        self.path = path
        self._inputs = {source.resolve() for source in inputs}

    def check(self, formats: Iterable[str]) -> None:
        """Refuse, before any computing, a folder that the report could not be published in."""
        nearest = next(p for p in (self.path, *self.path.absolute().parents) if p.exists())
        if not (nearest.is_dir() and os.access(nearest, os.W_OK | os.X_OK)):
            cause = f"{nearest} is not a folder that can be written to."
            raise input_error(str(self.path), "", cause, "Choose another with --out.")
        unwanted = {"report.html", "report.pdf"} - {f"report.{kind}" for kind in formats}
        self._refuse_to_harm({*_MAIN_FILES, *self._earlier()} - unwanted)

    @contextmanager
    def staging(self) -> Iterator["Staging"]:
        """Hold the folder for one build, while any other waits."""
        try:
            self.path.mkdir(parents=True, exist_ok=True)
            with FileLock(self.path / _LOCK):
                shutil.rmtree(self.path / _STAGING, ignore_errors=True)  # left by a killed build
                try:
                    yield Staging(self.path / _STAGING, self._publish)
                finally:
                    shutil.rmtree(self.path / _STAGING, ignore_errors=True)
                    with suppress(OSError):  # Windows removes it on release instead
                        (self.path / _LOCK).unlink()
        except OSError as error:
            cause = error.strerror or error
            raise ReportgenError(f"Could not write the report to {self.path}: {cause}.") from None

    def _publish(self, names: Collection[str]) -> None:
        staged, earlier = self.path / _STAGING, self._earlier()
        self._refuse_to_harm(names)
        stale = [name for name in earlier if name not in names and self._untouched(name, earlier)]
        _write(staged / _JOURNAL, [json.dumps([*names, *stale]).encode()])
        (staged / _JOURNAL).replace(self.path / _JOURNAL)
        (self.path / RESULTS).unlink(missing_ok=True)
        for name in stale:
            (self.path / name).unlink()
        for name in sorted(names, key=RESULTS.__eq__):
            (self.path / name).parent.mkdir(exist_ok=True)
            (staged / name).replace(self.path / name)
        (self.path / _JOURNAL).unlink()

    def _earlier(self) -> dict[str, str]:
        """Return the files of earlier builds, each with its checksum where one was recorded."""
        found: dict[str, str] = {}
        with suppress(OSError, ValueError, TypeError):
            found |= dict.fromkeys(json.loads((self.path / _JOURNAL).read_bytes()), "")
        with suppress(OSError, ValueError, TypeError, KeyError):
            outputs = json.loads((self.path / RESULTS).read_bytes())["outputs"]
            found |= {entry["name"]: entry["sha256"] for entry in outputs} | {RESULTS: ""}
        return {name: known for name, known in found.items() if _OUTPUT_NAME.fullmatch(str(name))}

    def _untouched(self, name: str, earlier: dict[str, str]) -> bool:
        """Whether an earlier output is still as it was built: one edited since is the user's."""
        path = self.path / name
        if not path.is_file() or path.resolve() in self._inputs:
            return False
        return earlier[name] in ("", checksum(path))

    def _refuse_to_harm(self, names: Collection[str]) -> None:
        faults, fix = Faults(), "Move it, or choose another folder with --out."
        present = sorted(name for name in names if (self.path / name).exists())
        for name in present:
            if (self.path / name).resolve() in self._inputs:
                faults.add(str(self.path), name, "The build would overwrite this input.", fix)
        faults.raise_any()
        earlier = self._earlier()
        foreign = [name for name in present if name not in earlier]
        if foreign and (earlier or not self._holds_our_summary()):
            cause = f"The build would overwrite {listing(foreign)}, which reportgen did not write."
            raise input_error(str(self.path), "", cause, fix)

    def _holds_our_summary(self) -> bool:
        """Recognise a report whose `results.json` was deleted or damaged."""
        summary = self.path / "summary.md"
        return summary.is_file() and SIGNATURE.encode() in summary.read_bytes()[-100:]


class Staging:
    """The files of one build, out of sight until they are published."""

    def __init__(self, path: Path, publish: Callable[[Collection[str]], None]) -> None:
        self._path, self._publish = path, publish
        self.checksums: dict[str, str] = {}

    def write(self, name: str, content: str | bytes | Iterable[bytes]) -> None:
        assert _OUTPUT_NAME.fullmatch(name) and name not in self.checksums, name
        content = content.encode() if isinstance(content, str) else content
        chunks = [content] if isinstance(content, bytes) else content
        self.checksums[name] = _write(self._path / name, chunks)

    def publish(self, results: str) -> None:
        self.write(RESULTS, results)
        self._publish(self.checksums)


def _write(path: Path, chunks: Iterable[bytes]) -> str:
    """Write a file and return its checksum."""
    path.parent.mkdir(parents=True, exist_ok=True)
    digest = hashlib.sha256()
    with path.open("wb") as file:
        for chunk in chunks:
            file.write(chunk)
            digest.update(chunk)
    return digest.hexdigest()
