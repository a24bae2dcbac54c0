"""Downloading an organism's current annotation into a folder that a spec can name."""

import gzip
import tempfile
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from email.utils import parsedate_to_datetime
from http.client import HTTPException
from pathlib import Path
from urllib.error import HTTPError
from urllib.parse import urlsplit
from urllib.request import Request, urlopen

import pandas as pd

from reportgen import __version__
from reportgen.checksums import checksum
from reportgen.errors import InputError, ReportgenError, did_you_mean, input_error
from reportgen.organisms import BUILT_IN, DOWNLOADABLE, ORGANISMS, Organism, organism_named
from reportgen.readers.annotation.associations import GAF, layout_of, read_associations
from reportgen.readers.annotation.gene_info import read_gene_info
from reportgen.readers.annotation.gene_sets import read_reactome_rows
from reportgen.readers.annotation.manifest import (
    MANIFEST,
    Download,
    Manifest,
    Part,
    is_intact,
    read_manifest,
)
from reportgen.readers.annotation.obo import read_obo
from reportgen.readers.text.files import read_bytes
from reportgen.wording import listing

Progress = Callable[[str, int, int | None], None]
"""Takes a file's name, the bytes received so far, and its size if the server gave one."""

MAX_DOWNLOAD_BYTES = 2 * 10**9
_CHUNK_BYTES = 2**18


ADDRESSES: dict[Part, str] = {
    "ontology": "https://current.geneontology.org/ontology/go-basic.obo",
    "associations": "https://current.geneontology.org/annotations/gaf/{gaf}.gaf.gz",
    "genes": "https://ftp.ncbi.nlm.nih.gov/gene/DATA/GENE_INFO/{group}/{species}.gene_info.gz",
    "reactome": "https://reactome.org/download/current/NCBI2Reactome_All_Levels.txt",
}
_FILES: dict[Part, tuple[str, str]] = {  # the name in the folder, and the licence
    "ontology": ("go-basic.obo", "CC BY 4.0"),
    "associations": ("associations.gaf.gz", "CC BY 4.0"),
    "genes": ("gene_info.gz", "public domain"),
    "reactome": ("NCBI2Reactome.txt.gz", "CC0"),
}


@dataclass(frozen=True)
class Retries:
    """How long to wait for a server, and how often to try."""

    timeout: float = 60  # seconds without an answer
    pauses: tuple[float, ...] = (2, 10)  # before each further attempt


def fetch(
    organism: str,
    out: Path,
    *,
    addresses: Mapping[str, str] | None = None,
    mirror: str | None = None,
    progress: Progress = lambda name, received, size: None,
    retries: Retries | None = None,
) -> list[str]:
    """Download and parse every file, and only then move them into `out`. Return lines to print.

    GO needs all three of its files, but does without Reactome's, which may fail alone.

    `addresses` replaces entries of `ADDRESSES`; the other files are taken from `mirror`, if given,
    under their usual names.
    """
    name = organism_named(organism)
    if name not in DOWNLOADABLE:
        choose = f"Choose {listing(DOWNLOADABLE, 20, 'or')}."
        fix = "It is built in." if name else did_you_mean(organism, DOWNLOADABLE, choose)
        raise input_error("ORGANISM", "", f'There is no download for "{organism}".', fix)
    urls = resolve_addresses(ORGANISMS[name], addresses or {}, mirror)
    earlier = _earlier_download(out)
    try:
        out.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=out, prefix=".fetching-") as scratch:
            staging = Path(scratch)
            files, told = _obtain_all(
                urls, staging, ORGANISMS[name], progress, retries or Retries()
            )
            new = [download.file for download in files.values()]
            if told:
                kept, instead = _in_place_of_reactome(name, earlier, out)
                files, told = files | kept, [*told, instead]
            manifest = Manifest(format_version=1, organism=name, files=files)
            (staging / MANIFEST).write_text(manifest.model_dump_json(indent=2) + "\n", "utf-8")
            # The manifest goes last: until then its checksums expose a half-moved folder.
            for file in [*new, MANIFEST]:
                (staging / file).replace(out / file)
    except OSError as error:
        raise ReportgenError(f"{out} cannot be written: {error.strerror}.") from None
    return [
        *(f"{d.file}: release {d.release or 'not stated'}, {d.licence}" for d in files.values()),
        *told,
        "To use it, add this to the spec (the path is relative to the spec):",
        "[annotation]",
        f'directory = "{out.as_posix()}"',
    ]


def _in_place_of_reactome(
    organism: str, earlier: Manifest | None, out: Path
) -> tuple[dict[Part, Download], str]:
    """Return the earlier download of Reactome if it can stay, and a sentence on what builds use."""
    last = earlier.files.get("reactome") if earlier and earlier.organism == organism else None
    if last and is_intact(out, last):
        return {"reactome": last}, "The folder keeps its earlier Reactome."
    if organism in BUILT_IN:
        return {}, "Builds will use the built-in Reactome."
    return {}, "The folder holds GO alone."


def resolve_addresses(
    organism: Organism, addresses: Mapping[str, str], mirror: str | None
) -> dict[Part, str]:
    """Return the address of each of an organism's files."""
    for key in sorted(addresses.keys() - ADDRESSES.keys()):
        fix = did_you_mean(key, ADDRESSES, f"Choose {listing(ADDRESSES, last='or')}.")
        raise input_error("--address", "", f'"{key}" is not a part of the annotation.', fix)
    urls = {}
    for part, template in ADDRESSES.items():
        url = template.format_map(vars(organism)).replace(" ", "_")
        if mirror:
            folder = urlsplit(mirror)
            path = f"{folder.path.rstrip('/')}/{url.rpartition('/')[2]}"
            url = folder._replace(path=path).geturl()
        url = addresses.get(part, url)
        if not url.startswith(("http://", "https://")):
            cause = f'"{_public(url)}" is not a web address.'
            raise input_error("--address", part, cause, "Start it with https:// or http://.")
        if part != "reactome" or organism.in_reactome:
            urls[part] = url
    return urls


def _earlier_download(out: Path) -> Manifest | None:
    """Return the folder's manifest, and refuse to replace files that a download did not write."""
    if (out / MANIFEST).exists():
        with suppress(InputError):
            return read_manifest(out)
    names = [MANIFEST, *(file for file, _ in _FILES.values())]
    if taken := [name for name in names if (out / name).exists()]:
        cause = f"It holds {listing(taken)}, which `reportgen fetch` did not write."
        raise input_error(str(out), "", cause, "Choose another folder.")
    return None


def _obtain_all(
    urls: dict[Part, str], folder: Path, organism: Organism, progress: Progress, retries: Retries
) -> tuple[dict[Part, Download], list[str]]:
    """Return the files that arrived, and what went wrong with Reactome's if that did not."""
    files, faults = {}, []
    for part, url in urls.items():
        try:
            files[part] = _obtain(part, url, folder, organism, progress, retries)
        except ReportgenError as error:
            fix = f"Try again later, or give another address with --address {part}=URL."
            faults.append(f"{_public(url)}: {error} {fix}")
            if part != "reactome":
                raise ReportgenError(f"{faults[0]} Nothing in the folder has changed.") from None
    return files, faults


def _obtain(
    part: Part, url: str, folder: Path, organism: Organism, progress: Progress, retries: Retries
) -> Download:
    file, licence = _FILES[part]
    path = folder / file
    for pause in (*retries.pauses, None):
        try:
            modified = _download(url, path, progress, retries.timeout)
            downloaded = checksum(path)
            release = _parse(part, path, organism) or modified
            return Download(
                file=file,
                url=_public(url),
                sha256=checksum(path),
                downloaded_sha256=downloaded,
                release=release,
                licence=licence,
            )
        except HTTPError as error:
            error.close()
            cause = f"The server answered {error.code} {error.reason}."
            if error.code < 500 and error.code not in (408, 429):
                break
        except (OSError, HTTPException, ValueError) as error:
            cause = f"The download failed: {getattr(error, 'reason', error)}."
        except InputError as error:
            cause = f"What the server sent is not the expected file. {error.faults[0].cause}"
        if pause is not None:
            time.sleep(pause)
    raise ReportgenError(cause)


def _public(url: str) -> str:
    """Return an address without its query, which may hold a mirror's access token."""
    return url.partition("?")[0]


def _download(url: str, path: Path, progress: Progress, timeout: float) -> str:
    """Save one file, and return the server's date for it, if any."""
    request = Request(url, headers={"User-Agent": f"reportgen/{__version__}"})
    with urlopen(request, timeout=timeout) as response, path.open("wb") as target:
        size, received, last = response.length, 0, b""
        while chunk := response.read1(_CHUNK_BYTES):
            received, last = received + target.write(chunk), chunk
            if max(received, size or 0) > MAX_DOWNLOAD_BYTES:
                raise ReportgenError(f"It is larger than {MAX_DOWNLOAD_BYTES:,} bytes, the limit.")
            progress(path.name, received, size)
        modified = response.headers.get("Last-Modified", "")
    # Without a stated size, only its last line can show that plain text was cut short.
    is_plain = not urlsplit(url).path.endswith(".gz")
    if received < (size or 0) or (size is None and is_plain and not last.endswith(b"\n")):
        raise HTTPException(f"it was cut short after {received:,} bytes")
    with suppress(ValueError):
        return parsedate_to_datetime(modified).date().isoformat()
    return ""


def _parse(part: Part, path: Path, organism: Organism) -> str:
    """Read a file as a build would, and return the release that it states."""
    no_names = pd.Series([], dtype="str")
    match part:
        case "ontology":
            return read_obo(path).version
        case "associations":
            return read_associations(path, layout_of(path) or GAF, organism.taxon, no_names).version
        case "genes":
            read_gene_info(path, organism.taxon, no_names)
        case "reactome":
            _keep_species(path, organism.species)
    return ""


def _keep_species(path: Path, species: str) -> None:
    """Cut Reactome's file down to one species, so that builds need not read the others."""
    if not (read_reactome_rows(path)["species"] == species).any():
        raise input_error(path.name, "", f"It has no pathways of {species}.", "")
    lines = read_bytes(path).splitlines(keepends=True)
    kept = b"".join(line for line in lines if line.rstrip().endswith(f"\t{species}".encode()))
    path.write_bytes(gzip.compress(kept, compresslevel=6, mtime=0))
