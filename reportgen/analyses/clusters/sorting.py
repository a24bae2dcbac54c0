"""Do an experiment's samples sort by its design? Each part's share of their variation."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import linalg

from reportgen.arrays import Floats, Ints
from reportgen.prepare.adjustment import nuisance_basis
from reportgen.samples import Samples
from reportgen.stats.components import principal_components
from reportgen.stats.corrections import ALPHA, adjust
from reportgen.stats.groups import group_means, indicators
from reportgen.stats.tails import drawn_p
from reportgen.variables import subject_codes

FACTOR, INTERACTION, BATCH, SUBJECT = "factor", "interaction", "batch", "subject"
MOST_SORTED = 500  # samples: the models grow with their square, and a cohort's tests then suffice
ROTATIONS = 4_999
_ROUNDING = 1e-9


@dataclass(frozen=True, eq=False)
class Sorting:
    """What the differences between the samples go with."""

    # source, role, share, share_within_subjects, p_value, confounded_with, adjusted_p_value and
    # significant; the largest share first
    table: pd.DataFrame
    unexplained: float  # the share that is left, as between replicates

    @property
    def factors(self) -> pd.DataFrame:
        return self.table[self.table["role"] == FACTOR]


@dataclass(frozen=True, eq=False)
class _Source:
    name: str
    role: str
    members: Floats  # samples x levels


def sort_by_design(profiles: Floats, samples: Samples, rng: np.random.Generator) -> Sorting | None:
    """Share out the sum of squares of genes x samples; None if no factor has replicates.

    A source's share is what it adds to all the others, so in an unbalanced design the shares need
    not add up. A factor that is the same in all samples of a subject is tested on their means.
    """
    scores = principal_components(profiles, min(profiles.shape)).scores
    scores /= np.linalg.norm(scores)
    base = np.column_stack([np.ones(len(scores)), nuisance_basis(samples)])
    sources, subjects = _sources(samples, base), subject_codes(samples)
    rows = [
        row for source in sources if (row := _test(source, sources, base, scores, subjects, rng))
    ]
    if not any(row["role"] == FACTOR for row in rows):
        return None
    table = pd.DataFrame(rows).sort_values("share", ascending=False, kind="stable")
    adjusted = adjust(table["p_value"].to_numpy())
    left = scores - _fit(scores, base, *(source.members for source in sources))[0]
    table = table.assign(adjusted_p_value=adjusted, significant=adjusted <= ALPHA)
    return Sorting(table.reset_index(drop=True), float(np.square(left).sum()))


def _sources(samples: Samples, base: Floats) -> list[_Source]:
    codes = {name: samples.table[name].array.codes for name in (*samples.factors, *samples.batches)}
    sources = [
        _Source(name, FACTOR if name in samples.factors else BATCH, indicators(own))
        for name, own in codes.items()
    ]
    if samples.subjects is not None:
        name = str(samples.subjects.name)
        sources.append(_Source(name, SUBJECT, indicators(subject_codes(samples))))
    if len(samples.factors) > 1:
        crossed = np.column_stack([codes[name] for name in samples.factors])
        cells = indicators(np.unique(crossed, axis=0, return_inverse=True)[1])
        if _rank(base, cells, *(source.members for source in sources)) < len(base):
            sources.append(_Source(" × ".join(samples.factors), INTERACTION, cells))
    return sources


def _test(
    source: _Source,
    sources: list[_Source],
    base: Floats,
    scores: Floats,
    subjects: Ints,
    rng: np.random.Generator,
) -> dict[str, object] | None:
    """Return a source's row, unless it adds nothing or leaves nothing to compare it with."""
    others = [other for other in sources if other is not source]
    holding = [
        other
        for other in others
        if other.role != INTERACTION
        and _rank(other.members, source.members) == _rank(other.members)
    ]
    if source.role != FACTOR and any(other.role != SUBJECT for other in holding):
        return None
    others = [other for other in others if other not in holding]
    before = np.hstack([base, *(other.members for other in others if other.role != INTERACTION)])
    parts = [
        scores,
        before,
        source.members,
        np.hstack([base, *(other.members for other in others)]),
    ]
    share = np.square(_fit(scores, before, source.members)[0] - _fit(scores, before)[0]).sum()
    of_subjects = any(other.role == SUBJECT for other in holding)
    within = np.square(scores - group_means(scores.T, subjects).T[subjects]).sum()
    if of_subjects:
        parts = [group_means(part.T, subjects).T for part in parts]
    values, *designs = parts
    (without, rank), (with_it, rank_with), (full, rank_full) = (
        _fit(values, *designs[:n]) for n in (1, 2, 3)
    )
    df, residual_df = rank_with - rank, len(values) - rank_full
    if not (df and residual_df):
        return None
    effect = with_it - without
    variances = linalg.svdvals(effect + values - full)[: df + residual_df] ** 2
    variances = np.pad(variances, (0, df + residual_df - len(variances)))
    return {
        "source": source.name,
        "role": source.role,
        "share": share,
        "share_within_subjects": (
            share / within
            if within > _ROUNDING and not of_subjects and source.role != SUBJECT
            else np.nan
        ),
        "p_value": rotation_p_value(np.square(effect).sum(), variances, df, rng),
        "confounded_with": ", ".join(other.name for other in holding if other.role != SUBJECT),
    }


def rotation_p_value(held: float, variances: Floats, df: int, rng: np.random.Generator) -> float:
    """Return the chance that `df` random directions hold as much of `variances`.

    Without an effect, and with Gaussian noise however correlated the genes, the directions of a
    source are random ones (Langsrud 2005). Unlike permutation, this can tell something from three
    against three. Any `df` axes of a random rotation are such directions, so each gives many draws.
    """
    n = len(variances)
    rotations = np.linalg.qr(rng.standard_normal((ROTATIONS // n + 1, n, n)))[0]
    by_axis = np.repeat(variances @ rotations**2, n, axis=0)[:ROTATIONS]
    null = rng.permuted(by_axis, axis=1)[:, :df].sum(axis=1)
    return float(drawn_p(int(np.sum(null >= held - _ROUNDING)), ROTATIONS))


def _rank(*designs: Floats) -> int:
    return int(np.linalg.matrix_rank(np.hstack(designs), rtol=_ROUNDING))


def _fit(values: Floats, *designs: Floats) -> tuple[Floats, int]:
    """Return the least-squares fit of each column, and the rank of the designs together."""
    basis = linalg.orth(np.hstack(designs), _ROUNDING)
    return basis @ (basis.T @ values), basis.shape[1]
