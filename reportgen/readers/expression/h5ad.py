"""AnnData's `.h5ad`, in the layout of anndata 0.8 and later."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from scipy import sparse

from reportgen.arrays import Floats
from reportgen.errors import did_you_mean, input_error
from reportgen.readers.expression.matrix import Matrix
from reportgen.readers.text.files import check_shape, read_signature
from reportgen.readers.text.table import tidy
from reportgen.wording import listing


def is_hdf5(path: Path) -> bool:
    return read_signature(path) == b"\x89HDF"


def read_h5ad(path: Path, layer: str | None) -> Matrix:
    """Read `X` or a layer, with `obs` as the samples and `var` as the genes."""
    try:
        import h5py
    except ImportError:
        fix = "Install it with: pip install 'reportgen-omics[h5ad]'"
        raise input_error(path.name, "", "Reading .h5ad needs h5py.", fix) from None
    try:
        with h5py.File(path, "r", locking=False) as store:
            layers = list(store.get("layers", ()))
            if layer is not None and layer not in layers:
                fix = did_you_mean(layer, layers, f"It has {listing(layers) or 'none'}.")
                raise input_error(path.name, "", f'It has no layer "{layer}".', fix)
            values = _values(store["X"] if layer is None else store["layers"][layer], path.name)
            names, about_samples = _frame(store["obs"])
            ids, about_rows = _frame(store["var"])
            if values.shape != (len(ids), len(names)):
                raise ValueError
    except (OSError, KeyError, ValueError, TypeError, IndexError):
        cause = "It is damaged, or is not an AnnData file with X, obs and var."
        fix = "Write it again with anndata 0.8 or later, and do not gzip it."
        raise input_error(path.name, "", cause, fix) from None
    return Matrix(path.name, values, ids, names, about_rows, about_samples)


def _values(element: Any, file: str) -> Floats:
    layout = {"csr_matrix": sparse.csr_array, "csc_matrix": sparse.csc_array}.get(
        element.attrs.get("encoding-type")
    )
    n_samples, n_genes = map(int, element.attrs["shape"] if layout else np.shape(element))
    check_shape(file, n_genes, n_samples)
    if layout:
        parts = tuple(element[name][()] for name in ("data", "indices", "indptr"))
        matrix = layout(parts, shape=(n_samples, n_genes), dtype=float)
        matrix.check_format()
        values = matrix.T.toarray()
    else:
        values = element[()].T.astype(float)
    values[np.isinf(values)] = np.nan
    return values


def _frame(group: Any) -> tuple[list[str], pd.DataFrame]:
    if "__categories" in group:  # older files would give codes in place of labels
        raise ValueError
    columns = {str(name): _text(group[name]) for name in group.attrs["column-order"]}
    return _text(group[group.attrs["_index"]]), pd.DataFrame(columns, dtype="str")


def _text(element: Any) -> list[str]:
    encoding = element.attrs.get("encoding-type", "")
    if encoding == "categorical":
        labels = [*_text(element["categories"]), ""]  # the code of a gap is -1
        return [labels[code] for code in element["codes"][()]]
    if encoding.startswith("nullable"):
        pairs = zip(_text(element["values"]), element["mask"][()], strict=True)
        return ["" if masked else text for text, masked in pairs]
    cells = [cell.decode() if isinstance(cell, bytes) else str(cell) for cell in element[()]]
    return tidy(pa.array(cells, pa.string())).to_pylist()
