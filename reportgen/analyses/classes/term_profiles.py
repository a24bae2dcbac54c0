"""Whether two terms move together, judged by the genes that they do not share."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from reportgen.analyses.classes.evidence import MOST_RESIDUALS
from reportgen.analyses.comparisons.analysis import Comparison
from reportgen.arrays import Floats, Ints
from reportgen.stats.linear_model import Model
from reportgen.stats.rows import sums_of_squares, unit_rows
from reportgen.stats.tails import log_correlation_tails
from reportgen.study import Prepared

_LEAST_OWN_GENES = 3  # that each term must have apart from the other
_NOTHING = 1e-6  # a squared length that is only rounding


@dataclass(frozen=True, eq=False)
class Profiles:
    """Genes without the comparison's own effect, which all its terms share."""

    residuals: Floats  # genes x residual effects; all 0 for a gene with no values

    @property
    def link_df(self) -> int:
        """The degrees of freedom of a correlation; below 1 there is no test."""
        return self.residuals.shape[1] - 1

    def correlator(self, sets: sparse.csr_array) -> Callable[[int], Floats]:
        """Return what correlates one set with each: their summed profiles, less the shared genes'.

        It gives NaN for a pair with too few genes of their own.
        """
        # The last column counts the genes that have values.
        measured = np.column_stack([self.residuals, self.residuals.any(axis=1)]).astype(float)
        sums, by_gene = sets @ measured, sets.T.tocsr().astype(float)

        def correlations(row: int) -> Floats:
            genes = sets.indices[sets.indptr[row] : sets.indptr[row + 1]]
            shared = by_gene[genes].T @ measured[genes]
            own, others = sums[row] - shared, sums - shared
            enough = np.minimum(own[:, -1], others[:, -1]) >= _LEAST_OWN_GENES
            own, others = own[:, :-1], others[:, :-1]
            squares = sums_of_squares(own), sums_of_squares(others)
            spread = np.where(
                enough & (np.minimum(*squares) > _NOTHING), np.multiply(*squares), np.nan
            )
            return np.clip(np.vecdot(own, others) / np.sqrt(spread), -1, 1)

        return correlations


def profiles_without_model(
    comparison: Comparison, prepared: Prepared | None, genes: Ints
) -> Profiles:
    """Return the profiles of `genes`, where lists or results were made elsewhere.

    Their model is unknown, but the mean profile of each list follows its effect.
    """
    lists = [comparison.matrix_rows[listed] for listed in comparison.lists.values()]
    lists = [rows[rows >= 0] for rows in lists if (rows >= 0).any()]
    if prepared is None or not lists:
        return Profiles(np.empty((len(genes), 0)))
    n_samples = len(prepared.sample_names)
    kept = min(n_samples, MOST_RESIDUALS)
    values = unit_rows(prepared.filled[:, np.arange(kept) * n_samples // kept])
    model = Model.plain(np.column_stack([values[rows].mean(axis=0) for rows in lists]))
    rows = comparison.matrix_rows[genes]
    return Profiles(model.rotate(values[rows])[1] * (rows[:, None] >= 0))


def log_correlation_tail(correlations: Floats, df: int) -> Floats:
    """Return the natural log of the chance of a correlation this high between unrelated terms."""
    one_tail = log_correlation_tails(correlations, df) - np.log(2)
    return np.where(correlations > 0, one_tail, np.log1p(-np.exp(one_tail)))
