"""Which files a folder or a pattern stands for, where each sample has a file of its own.

Only names are looked at, so that a workflow can list its inputs without reading them. Alignments
and logs, which pipelines leave in the same folders, are never among them.
"""

import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

MATRIX_KEYS = ("expression.file", "coherence.reference")
# What quantifiers call their output. Of several in one folder, the first is read.
QUANTIFIED = (
    r"quant\.sf",
    r"abundance\.tsv",
    r"genes\.results",
    r"quant\.genes\.sf",
    r"isoforms\.results",
    r"ReadsPerGene\.out\.tab",
    r"(rna_seq\.augmented_)?star_gene_counts\.tsv",
    r"gene[._]abund(ances?)?\.(tab|tsv|txt)",
    r"t_data\.ctab",
    r"genes\.fpkm_tracking",
)
_TABLE = re.compile(r"\.(txt|tsv|csv|tab|out|counts?|htseq\w*|featurecounts?|xlsx?)(\.gz)?$", re.I)
_NO_SAMPLE = re.compile(
    r"(^|[._-])(log|summary|readme|manifest|annotations|sj|md5(sums?)?)\.", re.I
)
_TRANSCRIPT_MAP = re.compile(r"(tx2gene|(^|[._])t2g)\b.*\.(tsv|csv|txt)(\.gz)?$|^t2g\.txt$", re.I)
_DEEPEST = 3  # folders below the one that is named


def is_several(path: Path) -> bool:
    """Tell a folder or a pattern from the path of one file."""
    return path.is_dir() or (_is_pattern(path) and not path.exists())


def sample_files(path: Path) -> list[Path]:
    """Return the files of a folder or a pattern that may each hold a sample, in order."""
    if path.is_dir():
        return _in_folders([path])
    base = _base(path)
    matches = sorted(base.glob(re.sub(r"\*{2,}(?!/)", "*", path.relative_to(base).as_posix())))
    matches = [match for match in matches if not match.name.startswith(".")]
    if in_folders := _in_folders([match for match in matches if match.is_dir()]):
        return in_folders
    files = [match for match in matches if match.is_file()]
    return _quantified(files) or [file for file in files if not _is_by_product(file)]


def transcript_map(path: Path) -> Path | None:
    """Return the table of transcripts and genes that lies beside the samples, as nf-core's does."""
    folder = path if path.is_dir() else _base(path)
    return min(
        (file for file in folder.glob("*") if _TRANSCRIPT_MAP.search(file.name)), default=None
    )


def files_read(path: Path) -> list[Path]:
    """Return every file that may be read for a matrix of this path."""
    if not is_several(path):
        return [path]
    return [*sample_files(path), *filter(None, [transcript_map(path)])]


def _is_pattern(path: Path) -> bool:
    return bool(re.search(r"[*?]", str(path)))


def _base(pattern: Path) -> Path:
    return next(folder for folder in pattern.parents if not _is_pattern(folder))


def _is_by_product(file: Path) -> bool:
    return bool(
        _NO_SAMPLE.search(f"{file.name}.") or _TRANSCRIPT_MAP.search(file.name)
    ) or file.suffix in (".bam", ".bai", ".sam", ".cram", ".toml")


def _quantified(files: list[Path]) -> list[Path]:
    named = ([f for f in files if re.search(rf"{name}(\.gz)?$", f.name)] for name in QUANTIFIED)
    return next(filter(None, named), [])


def _walk(folder: Path, depth: int = 0) -> Iterator[tuple[int, Path]]:
    for entry in sorted(folder.glob("[!.~]*")):
        if entry.is_file():
            yield depth, entry
        elif depth < _DEEPEST and not (entry / "results.json").exists():  # a report is no input
            yield from _walk(entry, depth + 1)


def _in_folders(folders: list[Path]) -> list[Path]:
    """Return a quantifier's files, or else the tables of the commonest kind nearest the top."""
    found = [entry for folder in folders for entry in _walk(folder)]
    if quantified := _quantified([file for _, file in found]):
        return quantified
    found = [(depth, file) for depth, file in found if not _is_by_product(file)]
    tables = [(depth, file) for depth, file in found if _TABLE.search(file.name)]
    kinds: dict[tuple[int, str], list[Path]] = defaultdict(list)
    for depth, file in tables or found:
        kinds[depth, Path(file.name.lower().removesuffix(".gz")).suffix].append(file)
    if not kinds:
        return []
    top = min((depth for (depth, _), files in kinds.items() if len(files) > 2), default=None)
    return max((files for (depth, _), files in kinds.items() if top in (depth, None)), key=len)
