"""Putting a finished report in its folder: whole or not at all, and harming nothing else.

Files are first written to a hidden folder inside the output folder. Publishing then writes a
journal of every name it may touch, removes `results.json`, moves the files into place and moves
the new `results.json` last. So a folder without `results.json` holds no finished report, and the
journal tells the next build which of its files to clear away. An output that is no longer as it
was built is somebody's work: it gets another name before its place is taken.
"""

import hashlib
import itertools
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
_MAIN_FILES = ("report.html", "report.pdf", "summary.pdf", "summary.md", "tables.xlsx", RESULTS)
_FOLDERS = ("tables", "figures")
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
        unwanted = tuple(f".{kind}" for kind in {"html", "pdf"}.difference(formats))
        self._refuse_to_harm([name for name in _MAIN_FILES if not name.endswith(unwanted)])
        self._refuse_to_harm([name for name in self._earlier() if not name.endswith(unwanted)])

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

    def _publish(self, built: dict[str, str]) -> dict[str, str]:
        staged, known = self.path / _STAGING, self._earlier()
        stale = [name for name in known if name not in built and self._is_as_built(name, known)]
        self._refuse_to_harm([*built, *stale])
        for name, new in built.items():
            known.setdefault(name, []).append(new)
        present = [name for name in built if name != RESULTS and (self.path / name).exists()]
        kept = {name: self._keep(name) for name in present if not self._is_as_built(name, known)}
        _write(staged / _JOURNAL, [json.dumps(known).encode()])
        (staged / _JOURNAL).replace(self.path / _JOURNAL)
        (self.path / RESULTS).unlink(missing_ok=True)
        for name in stale:
            (self.path / name).unlink()
        for name in sorted(built, key=RESULTS.__eq__):
            (self.path / name).parent.mkdir(exist_ok=True)
            (staged / name).replace(self.path / name)
        (self.path / _JOURNAL).unlink()
        return kept

    def _keep(self, name: str) -> str:
        """Give an edited file a name that is free: report.edited.pdf, report.edited-2.pdf..."""
        stem, _, ending = name.rpartition(".")
        names = (f"{stem}.edited{f'-{n}' * (n > 1)}.{ending}" for n in itertools.count(1))
        free = next(other for other in names if not os.path.lexists(self.path / other))
        (self.path / name).rename(self.path / free)
        return free

    def _earlier(self) -> dict[str, list[str]]:
        """Return the files of earlier builds, each with the checksums that it may have."""
        found: dict[str, list[str]] = {}
        with suppress(OSError, ValueError, TypeError, AttributeError):
            journal = json.loads((self.path / _JOURNAL).read_bytes())
            found |= {name: list(known) for name, known in journal.items()}
        with suppress(OSError, ValueError, TypeError, KeyError):
            for entry in json.loads((self.path / RESULTS).read_bytes())["outputs"]:
                found.setdefault(entry["name"], []).append(entry["sha256"])
            found.setdefault(RESULTS, [])
        return {name: known for name, known in found.items() if _OUTPUT_NAME.fullmatch(str(name))}

    def _is_as_built(self, name: str, known: dict[str, list[str]]) -> bool:
        path = self.path / name
        if not path.is_file() or path.resolve() in self._inputs:
            return False
        return checksum(path) in known[name]

    def _refuse_to_harm(self, names: Collection[str]) -> None:
        faults, fix = Faults(), "Move it, or choose another folder with --out."
        present = sorted(name for name in names if (self.path / name).exists())
        for name in (*_FOLDERS, *present):
            if (self.path / name).resolve() in self._inputs:
                faults.add(str(self.path), name, "The build would overwrite this input.", fix)
            elif obstacle := _obstacle(self.path / name, is_folder=name in _FOLDERS):
                faults.add(str(self.path), name, obstacle, fix)
            elif lock := _lock_of(self.path / name):
                remedy = f"Close it; if it is closed, delete {lock.name} beside it."
                faults.add(str(self.path), name, "It is open in another program.", remedy)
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

    def __init__(self, path: Path, publish: Callable[[dict[str, str]], dict[str, str]]) -> None:
        self._path, self._publish = path, publish
        self.checksums: dict[str, str] = {}

    def write(self, name: str, content: str | bytes | Iterable[bytes]) -> None:
        assert _OUTPUT_NAME.fullmatch(name) and name not in self.checksums, name
        content = content.encode() if isinstance(content, str) else content
        chunks = [content] if isinstance(content, bytes) else content
        self.checksums[name] = _write(self._path / name, chunks)

    def publish(self, results: str) -> dict[str, str]:
        """Return the new name of each edited file that had to make room, by its old one."""
        self.write(RESULTS, results)
        return self._publish(self.checksums)


def _obstacle(path: Path, *, is_folder: bool) -> str:
    """Return why an output, or a folder of them, could not be put at `path`; else nothing."""
    if not os.path.lexists(path):
        return ""
    if path.is_dir() != is_folder:
        return f"The report needs this name for a {'folder' if is_folder else 'file'}."
    if is_folder:
        if path.stat().st_dev != path.parent.stat().st_dev:
            return "It lies on another disk, so files cannot be moved into it in one step."
        return "" if os.access(path, os.W_OK | os.X_OK) else "It cannot be written to."
    try:
        path.open("r+b").close()  # Windows refuses this while a program holds the file
    except OSError:
        return "It is read-only, or open in another program."
    return ""


def _lock_of(path: Path) -> Path | None:
    """Return the file by which Excel or LibreOffice marks `path` as open."""
    locks = (path.with_name(f"~${path.name}"), path.with_name(f".~lock.{path.name}#"))
    return next(filter(Path.exists, locks), None)


def _write(path: Path, chunks: Iterable[bytes]) -> str:
    """Write a file and return its checksum."""
    path.parent.mkdir(parents=True, exist_ok=True)
    digest = hashlib.sha256()
    with path.open("wb") as file:
        for chunk in chunks:
            file.write(chunk)
            digest.update(chunk)
    return digest.hexdigest()
