"""Files that anndata itself wrote keep their values and their meaning."""

import math

import anndata
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse

from tests.readers.expression.made import COUNTS, GENES, SAMPLES
from tests.readers.made import read, read_matrix, refusal, write

X = COUNTS.to_numpy().T


def plain(names):
    """anndata 0.12 cannot write pandas' own type of text."""
    return pd.Index(names, dtype=object)


def saved(folder, obs=None, **parts):
    frames = {"obs": pd.DataFrame(obs, plain(SAMPLES)), "var": pd.DataFrame(index=plain(GENES))}
    anndata.AnnData(**frames, **parts).write_h5ad(folder / "m.h5ad")
    return folder / "m.h5ad"


@pytest.mark.parametrize("store", [np.float32, sparse.csr_matrix, sparse.csc_matrix])
def test_dense_and_sparse_values_and_layers_are_read(tmp_path, store):
    path = saved(tmp_path, X=store(X), layers={"doubled": store(2 * X)})
    matrix = read_matrix(path)
    assert (matrix.row_ids, matrix.sample_names) == (GENES.tolist(), SAMPLES)
    assert_array_equal(matrix.values, COUNTS)
    assert_array_equal(read_matrix(path, sheet="doubled").values, 2 * COUNTS)
    assert "It has doubled" in refusal(read_matrix, path, sheet="raw")
    assert "damaged" in refusal(read_matrix, write(tmp_path, "cut", path.read_bytes()[:999]))


def test_without_x_the_counts_are_read_or_the_layers_offered(tmp_path):
    for layers in ({"any": X}, {"logcounts": X / 7, "counts": X, "norm_counts": X / 2}):
        assert_array_equal(read_matrix(saved(tmp_path, layers=layers)).values, COUNTS)
    path = saved(tmp_path, layers={"a": X, "b": X})
    assert 'sheet = "a" or sheet = "b"' in refusal(read_matrix, path)


def test_categories_keep_their_order_even_as_numbers(tmp_path):
    obs = {
        "dose": pd.Categorical(
            ["low", "high", "null"] * 2, plain(["null", "low", "high"]), ordered=True
        ),
        "cluster": pd.Categorical([10, 20, 40, 10, 20, None]),
        "age": pd.array([30, None, 50, 60, 41, 52], "Int64"),
    }
    path = saved(tmp_path, obs, X=X)
    table = read(tmp_path, expression={"file": path}, variables=list(obs)).samples.table
    assert table["dose"].cat.categories.tolist() == ["null", "low", "high"]
    assert (table["dose"].cat.ordered, table["cluster"].cat.ordered) == (True, False)
    assert table["cluster"].cat.codes.tolist() == [0, 1, 2, 0, 1, -1]
    assert_array_equal(table["age"], [30, np.nan, 50, 60, 41, 52])


@pytest.mark.parametrize(
    ("record", "base"), [({"base": None}, math.e), ({}, math.e), ({"base": 2}, 2)]
)
def test_a_recorded_logarithm_becomes_log2(tmp_path, record, base):
    path = saved(
        tmp_path, X=np.log1p(X / 7) / np.log(base), layers={"counts": X}, uns={"log1p": record}
    )
    assert (read_matrix(path).log_base, read_matrix(path, sheet="counts").log_base) == (base, None)
    assert_allclose(read(tmp_path, expression={"file": path}).values, np.log2(COUNTS / 7 + 1))
