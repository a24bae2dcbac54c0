"""AnnData's `.h5ad`, in the layout of anndata 0.8 and later."""

import math
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from scipy import sparse

from reportgen.arrays import Floats
from reportgen.errors import did_you_mean, input_error
from reportgen.readers.expression.headings import measure_of, preference
from reportgen.readers.expression.matrix import Matrix
from reportgen.readers.text.files import check_shape, read_signature
from reportgen.readers.text.numbers import settle_infinities
from reportgen.readers.text.table import tidy
from reportgen.remarks import Remarks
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
            has_x = "X" in store and not _is_null(store["X"])
            layer = _choose_layer(layer, layers, has_x, path.name)
            values = _values(store["X"] if layer is None else store["layers"][layer], path.name)
            log_base = _log_base(store) if layer is None else None
            names, about_samples = _frame(store["obs"])
            ids, about_rows = _frame(store["var"])
            if values.shape != (len(ids), len(names)):
                raise ValueError
    except (OSError, KeyError, ValueError, TypeError, IndexError, AttributeError, RuntimeError):
        cause = "It is damaged, or is not an AnnData file with X, obs and var."
        fix = "Write it again with anndata 0.8 or later, and do not gzip it."
        raise input_error(path.name, "", cause, fix) from None
    return Matrix(
        file=path.name,
        values=values,
        row_ids=ids,
        sample_names=names,
        about_rows=about_rows.astype(object).fillna("").astype("str"),
        about_samples=about_samples,
        remarks=Remarks((f'The matrix is the layer "{layer}" of {path.name}.',) if layer else ()),
        measure=measure_of([layer]) if layer else None,
        log_base=log_base,
    )


def _is_null(element: Any) -> bool:
    return bool(element.attrs.get("encoding-type") == "null")


def _choose_layer(wanted: str | None, layers: list[str], has_x: bool, file: str) -> str | None:
    """Without `X`, take the only layer, or the only one of raw counts."""
    if wanted is not None and wanted not in layers:
        fix = did_you_mean(wanted, layers, f"It has {listing(layers) or 'none'}.")
        raise input_error(file, "", f'It has no layer "{wanted}".', fix)
    if wanted is not None or has_x or not layers:
        return wanted
    likely = [layer for layer in layers if preference(layer) == 0] or layers
    if len(likely) > 1:
        lines = listing((f'sheet = "{layer}"' for layer in likely), last="or")
        fix = f"Add to [expression] one of: {lines}"
        raise input_error(file, "", "It has no X, and several layers.", fix)
    return likely[0]


def _log_base(store: Any) -> float | None:
    """scanpy's `log1p` leaves a record, with no base for the natural logarithm."""
    if (record := store.get("uns/log1p")) is None:
        return None
    base = record.get("base")
    return math.e if base is None or _is_null(base) else float(base[()])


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
    settle_infinities(values)
    return values


def _frame(group: Any) -> tuple[list[str], pd.DataFrame]:
    if "__categories" in group:  # older files would give codes in place of labels
        raise ValueError
    columns = {str(name): _column(group[name]) for name in group.attrs["column-order"]}
    return _text(group[group.attrs["_index"]]), pd.DataFrame(columns)


def _column(element: Any) -> pd.Series:
    """Return text, or categories that keep their order even if they are numbers."""
    cells = pd.Series(_text(element), dtype="str")
    if element.attrs.get("encoding-type") != "categorical":
        return cells
    labels = [label for label in dict.fromkeys(_text(element["categories"])) if label]
    kind = pd.CategoricalDtype(pd.Index(labels, dtype="str"), bool(element.attrs.get("ordered")))
    return cells.mask(cells == "").astype(kind)


def _text(element: Any) -> list[str]:
    encoding = element.attrs.get("encoding-type", "")
    if encoding == "categorical":
        labels = [*_text(element["categories"]), ""]  # the code of a missing value is -1
        return [labels[code] for code in element["codes"][()]]
    if encoding.startswith("nullable"):
        pairs = zip(_text(element["values"]), element["mask"][()], strict=True)
        return ["" if masked else text for text, masked in pairs]
    cells = [cell.decode() if isinstance(cell, bytes) else str(cell) for cell in element[()]]
    return tidy(pa.array(cells, pa.string())).to_pylist()
