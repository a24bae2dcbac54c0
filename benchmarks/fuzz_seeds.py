"""Small, sound files of every kind that the readers take, for the fuzzer to damage."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

GENES = [f"{family}{n}" for family in ("CDK", "MCM", "CASP", "STAT", "IRF", "E2F") for n in "2345"]
NAMES = [f"{group}_{n}" for group in ("ctl", "trt") for n in "123"]
_rng = np.random.default_rng(0)
COUNTS = _rng.poisson(np.exp(_rng.normal(6, 1.5, (len(GENES), 1)) + _rng.normal(0, 0.3, (24, 6))))
LOGS = np.log2(COUNTS + 1).round(2)


@dataclass(frozen=True)
class Seed:
    role: str  # matrix, member (of a folder), samples, probes, up or results
    text: str


def lines(rows: Iterable[Iterable[object]], separator: str = "\t") -> str:
    return "".join(separator.join(map(str, row)) + "\n" for row in rows)


def table(headings: Iterable[str], *parts: object, separator: str = "\t") -> str:
    """Return a row for each gene. A part is one cell for all, a column or a block of them."""
    blocks = [np.resize(p, (len(GENES), np.shape(p)[1] if np.ndim(p) > 1 else 1)) for p in parts]
    rows = np.hstack([block.astype(str) for block in blocks]).tolist()
    return lines([headings, *rows] if headings else rows, separator)


def _each(pattern: str) -> list[str]:
    return [pattern.replace("*", name) for name in NAMES]


MATRIX = table(["gene", *NAMES], GENES, LOGS)
_ONE, _P = COUNTS[:, 0], _rng.random(len(GENES)).round(4)
_TRANSCRIPTS = [f"ENST{n:011}.1" for n in range(len(GENES))]
_ARMS = [name[:3] for name in NAMES]
_SERIES = (
    lines(
        [
            ["!Series_title", '"A study"'],
            ["!Sample_title", *NAMES],
            ["!Sample_geo_accession", *NAMES],
            ["!Sample_description", *NAMES],
            ["!Sample_characteristics_ch1", *(f'"arm: {arm}; age: 30"' for arm in _ARMS)],
        ]
    )
    + f"!series_matrix_table_begin\n{MATRIX}!series_matrix_table_end\n"
)
_FAMILY = (
    "^PLATFORM = GPL1\n!platform_table_begin\n"
    + table(["ID", "Gene Symbol"], GENES, GENES)
    + "!platform_table_end\n"
) + "".join(
    f"^SAMPLE = {name}\n!Sample_platform_id = GPL1\n!sample_table_begin\n"
    + table(["ID_REF", "CALL", "VALUE"], GENES, "P", column)
    + "!sample_table_end\n"
    for name, column in zip(NAMES[:3], LOGS.T, strict=False)
)
_MATRICES = [
    MATRIX,
    table([f'"{name}"' for name in NAMES], GENES, LOGS, separator=";").replace(".", ","),
    lines(zip(*(line.split("\t") for line in MATRIX.splitlines()), strict=True)),
    lines([["gene", "ctl", "", "", "trt", "", ""], ["", *"123123"]]) + table([], GENES, COUNTS),
    table(
        ["id", "chr", *_each("*_count"), *_each("*_fpkm"), "mean", "sd", "padj"],
        *(GENES, ["1", "2", "X"], COUNTS, (COUNTS / 7).round(2)),
        *(COUNTS.mean(axis=1).round(2), COUNTS.std(axis=1).round(2), _P),
        separator=",",
    ),
    table(
        ["Protein IDs", "Gene names", *_each("Intensity *"), *_each("LFQ intensity *"), "Reverse"],
        *([f"Q{n}" for n in range(24)], GENES, COUNTS * 9000, COUNTS * 10**4, ["", "", "", "+"]),
    ),
    table(
        ["Geneid", "Chr", "Start", "End", "Strand", "Length", *_each("/a/*.bam")],
        *(GENES[:8], "chr1", _ONE, _ONE + 99, "+", 100, COUNTS),
    ),
    table(["tx", "gene_id", *NAMES], _TRANSCRIPTS, GENES[:8], COUNTS),
    "#1.2\n24\t6\n" + table(["Name", "Description", *NAMES], GENES, "na", LOGS),
    "#1.3\n24\t6\t1\t1\n"
    + lines([["id", "symbol", *NAMES], ["arm", "-666", *_ARMS]])
    + table([], GENES, GENES, LOGS),
    _SERIES,
    _FAMILY,
    "^SUBSET = 1\n!subset_description = ill\n!subset_sample_id = GSM1,GSM2\n!subset_type = state\n"
    "^DATASET = GDS1\n!dataset_table_begin\n"
    + table(["ID_REF", "IDENTIFIER", "GSM1", "GSM2", "GSM3"], GENES, GENES, LOGS[:, :3])
    + "!dataset_table_end\n",
]
_MEMBERS = [
    table([], GENES, _ONE) + "__no_feature\t99\n",
    "N_unmapped\t9\t9\t9\n" + table([], GENES, _ONE, _ONE // 50, _ONE),
    table(["Name", "Length", "EffectiveLength", "TPM", "NumReads"], GENES, 900, 750.5, _P, _ONE),
    table(["t_name", "gene_id", "length", "cov", "FPKM"], _TRANSCRIPTS, GENES[:8], 900, _ONE, _P),
    table(["Gene ID", "Start", "Coverage", "FPKM", "TPM"], GENES, 5, _P, _P * 300, _P * 900),
]
_DESIGN = [
    ["id", "arm", "age", "mouse", "date", "note"],
    *([n, n[:3], 30.5 + i, i % 3, f"2020-01-0{i + 1}", '"a, b"'] for i, n in enumerate(NAMES)),
]
_SAMPLES = [
    lines(_DESIGN, ","),
    lines(zip(*_DESIGN, strict=True)),
    lines(
        [
            ["Source Name", "Characteristics[arm]", "Protocol REF", "Protocol REF", "Comment[RUN]"],
            *([name, name[:3], "P1", "P2", f"ERR{run}"] for name in NAMES for run in "12"),
        ]
    ),
    "6 2 1\n# a b\n0 0 0 1 1 1\n",
    "#numeric\n#dose\n1 2.5 3 4 5 6\n",
    _SERIES,
]
_GTF = [f'gene_id "{gene}"; transcript_id "{gene}"; gene_name "{gene}";' for gene in GENES]
_PROBES = [
    table(["probe", "symbol"], GENES, ["CDK2 /// CDK4", *GENES[1:]]),
    _FAMILY,
    table([], 1, "x", "exon", 1, 9, ".", "+", ".", _GTF),
]
_CHANGES = _rng.normal(0, 2, len(GENES)).round(2)
_RESULTS = table(
    ["gene", "baseMean", "log2FoldChange", "stat", "pvalue", "padj"],
    *(GENES, _ONE, _CHANGES, _CHANGES * 3, _P**8, _P**4),
)
_LISTS = ["\n".join(GENES[:8]), "Up genes\n" + ", ".join(GENES[:8]), _RESULTS]

SEEDS = [
    Seed(role, text)
    for role, texts in {
        "matrix": _MATRICES,
        "member": _MEMBERS,
        "samples": _SAMPLES,
        "probes": _PROBES,
        "up": _LISTS,
        "results": [_RESULTS],
    }.items()
    for text in texts
]
