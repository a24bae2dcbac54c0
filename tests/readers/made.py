"""Small files, and reading them as a build does."""

import numpy as np
import pytest

from reportgen.errors import InputError
from reportgen.readers.study import read_files, read_study
from reportgen.spec.expression import ExpressionOptions
from reportgen.spec.root import Spec
from reportgen.spec.samples import SampleOptions

NAMES = ["S1", "S2", "S3", "S4"]
VALUES = np.array([[7.5, 8.25, 6.0, 9.125], [3.5, 4.0, 5.75, 4.5], [10.0, 11.5, 12.25, 9.0]])
GENES = ["g1", "g2", "g3"]


def text_of(rows, separator="\t"):
    return "".join(separator.join(map(str, row)) + "\n" for row in rows)


def matrix_text(names=NAMES, genes=GENES, values=None, separator="\t"):
    """Return a log2 matrix; each sample's values depend on its position alone."""
    if values is None:
        values = np.resize(VALUES, (len(genes), 4))[:, np.arange(len(names)) % 4]
        values = values + np.arange(len(names)) // 4 / 8
    rows = ([gene, *row] for gene, row in zip(genes, np.asarray(values).tolist(), strict=True))
    return text_of([["gene", *names], *rows], separator)


def write(folder, name, content):
    (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return folder / name


def read(
    folder, matrix=None, table=None, probe_map=None, *, expression=None, comparison=(), **keys
):
    """Write the files given as text, and return the study; `keys` go in `[samples]`."""
    expression = {"file": "matrix.tsv", **(expression or {})}
    if expression["file"] == "matrix.tsv":
        write(folder, "matrix.tsv", matrix or matrix_text())
    if table is not None:
        keys["file"] = write(folder, "samples.tsv", table).name
    if probe_map is not None:
        expression["probes"] = write(folder, "probes.tsv", probe_map).name
    spec = {"expression": expression, "samples": keys, "comparison": comparison}
    return read_study(Spec.model_validate(spec, context={"folder": folder}))[0]


def read_matrix(path, **keys):
    """Return the matrix of a file or folder, with no sample table."""
    return read_files(ExpressionOptions(file=path, **keys), SampleOptions()).matrix


def read_columns(folder, columns, **keys):
    """Return the study of a sample table with these columns, for samples S1, S2, ..."""
    names = [f"S{i + 1}" for i in range(len(next(iter(columns.values()))))]
    table = text_of([["sample", *columns], *zip(names, *columns.values(), strict=True)])
    return read(folder, matrix_text(names), table, **keys)


def refusal(reader, *arguments, **keys):
    with pytest.raises(InputError) as caught:
        reader(*arguments, **keys)
    return str(caught.value)


def said(study):
    return " ".join(study.remarks.notes + study.remarks.cautions)
