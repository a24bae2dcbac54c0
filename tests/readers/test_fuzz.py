"""Damaged files give a result or an `InputError`, and never another exception."""

import os
import random
from contextlib import suppress

import pytest

from reportgen.errors import InputError
from reportgen.readers.expression.probes import gene_names
from reportgen.readers.expression.scale import settle_scale
from reportgen.readers.samples.loading import describe_samples
from reportgen.readers.study import read_files
from reportgen.spec.expression import ExpressionOptions
from reportgen.spec.samples import SampleOptions
from tests.readers.expression.test_matrix import FAMILY, GCT, SERIES
from tests.readers.made import matrix_text, write

RUNS = int(os.environ.get("REPORTGEN_FUZZ_RUNS", "40"))
SPLINTERS = [
    *(text.encode() for text in '\t\t\n\n\r ",;#!^=:-.[(\\\0é٣'),
    *(b"", b"", b"\xff", b"NA", b"1e999", b"9" * 30, b"1,234", b"S1", b"\n\n", b'""', b"-666"),
]
GCT_13 = "#1.3\n1\t3\t1\t1\nid\tsymbol\tS1\tS2\tS3\narm\t\ta\tb\ta\ng1\tAa\t4.5\t5\t6\n"
DATASET = (
    "^SUBSET = 1\n!subset_description = ill\n!subset_sample_id = GSM1,GSM2\n!subset_type = state\n"
    "^DATASET = GDS1\n!dataset_table_begin\nID_REF\tIDENTIFIER\tGSM1\tGSM2\tGSM3\n"
    "p1\tAa\t4.5\t5\t6\n!dataset_table_end\n"
)
SEEDS = [
    *(("matrix", text) for text in (matrix_text(), GCT, GCT_13, SERIES, FAMILY, DATASET)),
    ("matrix", '"S1";"S2";"S3"\n"g1";4,5;5;6\n"g2";7;NA;8,25\n'),
    ("samples", 'id,arm,age\nS1,a,3.5\nS2,"b, c",4\nS3,a,5\nS4,,6\n'),
    ("samples", "4 2 1\n# a b\n0 0 1 1\n"),
    ("samples", "#numeric\n#dose\n1 2.5 3 4\n"),
    ("samples", SERIES.replace("GSM", "S")),
    ("probes", "probe\tsymbol\ng1\tAa /// Bb\ng2\tCc\n"),
    ("probes", FAMILY),
]


def damage(content, rng):
    for _ in range(rng.randint(1, 4)):
        start = rng.randint(0, len(content))
        stop = start + rng.choice([0, 0, 1, 1, 3, 12, 40, 999])
        content = content[:start] + rng.choice(SPLINTERS) + content[stop:]
    return content


@pytest.mark.parametrize("seed", range(len(SEEDS)))
def test_damaged_files_give_only_clear_errors(tmp_path, seed):
    role, text = SEEDS[seed]
    rng = random.Random(seed)
    paths = {"matrix": write(tmp_path, "matrix", matrix_text())}
    for run in range(RUNS):
        paths[role] = write(tmp_path, role, damage(text.encode(), rng) if run else text)
        expression = ExpressionOptions(file=paths["matrix"], probes=paths.get("probes"))
        options = SampleOptions(file=paths.get("samples", ()))
        with suppress(InputError if run else ()):
            files = read_files(expression, options)
            matrix = files.matrix
            assert matrix.values.shape == (len(matrix.row_ids), len(matrix.sample_names))
            describe_samples(files.joined, options, ())
            assert len(gene_names(matrix, files.probes, None)[0].names) == len(matrix.row_ids)
            settle_scale(matrix.values, None, from_array=False, file="", key="")
