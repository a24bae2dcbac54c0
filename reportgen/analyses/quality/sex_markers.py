"""Do XIST and the genes of the Y chromosome agree with the sex in the sample table?"""

import re
from dataclasses import dataclass

import numpy as np
import pandas as pd

from reportgen.arrays import Bools, Floats
from reportgen.samples import Samples
from reportgen.stats.rows import column_totals
from reportgen.study import Study

# In capitals: mouse and rat spell them Ddx3y and Xist. Eif2s3y is theirs alone.
_Y_GENES = ("RPS4Y1", "DDX3Y", "KDM5D", "EIF1AY", "UTY", "USP9Y", "EIF2S3Y")
_XIST = "XIST"
_COLUMN = re.compile(r"(?<![a-z])(sex|gender)(?![a-z])", re.IGNORECASE)
_IS_MALE = dict.fromkeys(("m", "male", "man", "men", "boy"), True) | dict.fromkeys(
    ("f", "female", "woman", "women", "girl"), False
)
_FEWEST_SAMPLES = 4


@dataclass(frozen=True, eq=False)
class SexCheck:
    """The markers of a study in which they tell two sexes apart."""

    recorded: pd.Series  # the column of the sample table
    y_genes: list[str]
    y_level: Floats  # their mean log2 value in each sample
    xist: Floats | None  # log2; None if it is not measured, or does not differ between the sexes
    contradicted: Bools
    mixed: Bools  # high in both XIST and the Y genes
    xist_symbol: str = _XIST

    @property
    def markers(self) -> list[str]:
        return self.y_genes if self.xist is None else [self.xist_symbol, *self.y_genes]


def check_sex(study: Study) -> SexCheck | None:
    """Compare the markers with the table, or return None where either cannot tell.

    The samples are split by their Y genes without regard to the table. The split counts if it is
    wide and a second gene confirms it. Tumours often lose the Y chromosome or silence XIST, so a
    sample is contradicted only if no marker speaks for the table.
    """
    recorded = _sex_column(study.samples)
    if recorded is None or len(recorded) < _FEWEST_SAMPLES:
        return None
    markers = _markers(study)
    symbol = next((gene for gene in markers if gene.upper() == _XIST), _XIST)
    xist = markers.pop(symbol, None)
    y_genes = sorted(markers, key=lambda gene: -markers[gene].var())[:3]
    if not y_genes:
        return None
    y_level = np.mean([markers[gene] for gene in y_genes], axis=0)
    high = _upper_group(y_level)
    y_genes = [gene for gene in y_genes if _separates(markers[gene], high, by=1, spreads=3)]
    xist = xist if xist is not None and _separates(-xist, high, by=1, spreads=2) else None
    if len(y_genes) + (xist is not None) < 2:
        return None
    y_level = np.mean([markers[gene] for gene in y_genes], axis=0)
    if not _separates(y_level, high, by=2, spreads=5):
        return None

    is_male = recorded.astype(str).str.casefold().map(_IS_MALE)
    male, female = is_male.eq(True).to_numpy(), is_male.eq(False).to_numpy()
    by_y = _maleness(y_level, high)
    looks_male, looks_female = by_y > 0.75, by_y < 0.25
    mixed = np.zeros(len(by_y), bool)
    if xist is not None:
        by_xist = _maleness(xist, high)
        mixed = (by_y > 0.5) & (by_xist <= 0.5)
        looks_male, looks_female = looks_male & (by_xist > 0.5), looks_female & (by_xist < 0.5)
    elif not (female & ~high).any():
        looks_female[:] = False  # these may all be males, some of whom lost the Y
    contradicted = male & looks_female | female & looks_male
    return SexCheck(recorded, y_genes, y_level, xist, contradicted, mixed, symbol)


def _sex_column(samples: Samples) -> pd.Series | None:
    """Look among the analysed columns only: the values of others must stay out of the report."""
    analysed = samples.table[list(dict.fromkeys((*samples.variables, *samples.adjust_for)))]
    for name, column in analysed.select_dtypes("category").items():
        if _COLUMN.search(str(name)) and column.astype(str).str.casefold().isin(_IS_MALE).any():
            return column
    return None


def _markers(study: Study) -> dict[str, Floats]:
    """Return the log2 values of each complete marker; of several rows, the most variable."""
    genes = study.genes[study.genes["gene"].str.upper().isin((*_Y_GENES, _XIST))]
    genes = genes.sort_values(["gene", "gene_id"])
    values = study.values[genes.index].astype(float)
    if study.scale == "counts":
        values = np.log2(1e6 * values / np.maximum(column_totals(study.values), 1) + 1)
    elif study.scale == "ct":
        values = -values
    elif study.scale == "log2":  # the log of zero counts as the least that was measured
        least = np.min(study.values[:, 0], where=np.isfinite(study.values[:, 0]), initial=np.inf)
        values[np.isneginf(values)] = least
    elif study.scale in ("linear", "intensity"):
        values = np.nan_to_num(values) if study.scale == "intensity" else values
        # The offset follows the unit of the values, and keeps noise near zero from looking wide.
        some = study.values[:, 0]
        values = np.log2(np.maximum(values, 0) + np.median(np.append(some[some > 0], 1)) / 10)
    rising = np.argsort(values.var(axis=1), kind="stable")
    return {genes["gene"].iloc[i]: values[i] for i in rising if np.isfinite(values[i]).all()}


def _upper_group(values: Floats) -> Bools:
    """Cut the values in two where that leaves the least variance within the parts."""
    rising = np.sort(values)
    below = np.arange(1, len(values))
    between = np.cumsum(rising - rising.mean())[:-1] ** 2 / (below * below[::-1])
    return values > rising[between.argmax()]


def _separates(values: Floats, high: Bools, *, by: float, spreads: float) -> bool:
    """Tell whether the `high` samples lie `by` log2 units and `spreads` robust SDs higher."""
    if not high.any():
        return False
    upper, lower = np.median(values[high]), np.median(values[~high])
    spread = 1.25 * np.abs(values - np.where(high, upper, lower)).sum() / (len(values) - 2)
    spread *= 1 + 4 / (len(values) - 2)  # that of a few samples can be small by chance
    return bool(upper - lower >= max(by, spreads * spread))


def _maleness(values: Floats, high: Bools) -> Floats:
    """Scale values so that the median is 1 in the samples with Y genes, and 0 in the others."""
    male, female = np.median(values[high]), np.median(values[~high])
    return (values - female) / (male - female)
