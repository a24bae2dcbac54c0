"""Principal components of the samples."""

from dataclasses import dataclass

import numpy as np
from scipy import linalg

from reportgen.arrays import Floats, Ints
from reportgen.parallel import blocks
from reportgen.stats.rows import ROWS_AT_ONCE, by_rows, sums_of_squares

# A component with a smaller share of the variance is rounding error.
_NEGLIGIBLE = 1e-12


@dataclass(frozen=True, eq=False)
class Components:
    """The leading components, largest first."""

    scores: Floats  # samples x components, on the scale of the values
    shares: Floats  # of the total variance


def most_variable(matrix: Floats, n: int, *, standardised: bool = False) -> Ints:
    """Return, in row order, the `n` rows of largest variance. Ties go to the earlier row.

    The rows of a `standardised` matrix all vary alike. Of those, the ones that correlate most with
    all others are returned. That choice sharpens any pattern, so a test should take every row.
    """
    if standardised and len(matrix) < matrix.shape[1]:
        scores = sums_of_squares(matrix @ matrix.T)
    elif standardised:
        products = matrix.T @ matrix
        pieces = (matrix[block] for block in blocks(len(matrix), ROWS_AT_ONCE))
        scores = np.concatenate([np.vecdot(rows @ products, rows) for rows in pieces])
    else:
        scores = by_rows(matrix, lambda rows: rows.var(axis=1))
    return np.sort(np.argsort(-scores, kind="stable")[:n])


def principal_components(matrix: Floats, k: int) -> Components:
    """Return the first `k` components of a complete genes x samples matrix.

    Genes are centred and not scaled. Each component points the way of its largest loading, so the
    order of the samples changes no sign. There are always `k` columns: those beyond the rank of
    the matrix are zero.
    """
    centred = matrix - matrix.mean(axis=1, keepdims=True)
    n_genes, n_samples = centred.shape
    by_samples = n_samples <= n_genes
    products = centred.T @ centred if by_samples else centred @ centred.T
    size, total = len(products), np.trace(products)
    variances, vectors = linalg.eigh(products, subset_by_index=(max(size - k, 0), size - 1))
    real = np.flatnonzero(variances > _NEGLIGIBLE * total)[::-1]
    variances, vectors = variances[real], vectors[:, real]

    found = vectors * np.sqrt(variances) if by_samples else centred.T @ vectors
    loadings = centred @ vectors if by_samples else vectors
    signs = np.sign(loadings[np.abs(loadings).argmax(axis=0), np.arange(len(real))])
    scores, shares = np.zeros((n_samples, k)), np.zeros(k)
    scores[:, : len(real)] = found * signs
    shares[: len(real)] = variances / total
    return Components(scores, shares)
