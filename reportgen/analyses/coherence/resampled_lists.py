"""The gene lists that a comparison would give if its variable made no difference."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal

import numpy as np

from reportgen.analyses.comparisons.analysis import Differential
from reportgen.analyses.comparisons.design import Design, Direction
from reportgen.arrays import Floats, Ints
from reportgen.parallel import blocks
from reportgen.stats.permutation import log_arrangements
from reportgen.stats.rows import ROWS_AT_ONCE

Scheme = Literal["permutation", "rotation"]
_CELLS_AT_ONCE = 200_000  # so that the statistics of a few draws stay in the processor's cache
_FEWEST_FRAMES = 32  # at once: fewer leave the matrix product waiting for memory


@dataclass(frozen=True, eq=False)
class ListMaker:
    """Rebuilds a comparison's lists for other arrangements of the samples.

    Rearranging the samples is the same as rearranging the tested columns, so the matrix stays as
    it is and one product gives every gene's effect for many draws. A *frame* is such an
    arrangement: tested columns x axes, orthonormal. The axes are the units for a permutation, and
    the tested and residual effects for a rotation.
    """

    design: Design
    scheme: Scheme
    # Axes x genes, without blocks and covariates, and scaled so that a gene's *strength*, the
    # length of its effects in a frame, rises with its moderated F alike for all genes.
    scaled: Floats
    # Turns a scaled change into the strength that it is worth: one that just reaches the lists'
    # fold change is worth that of their weakest gene. None where no fold change is asked for.
    change_worth: Floats | None

    @property
    def observed(self) -> Floats:
        """The real arrangement, as a stack of one frame."""
        basis = self.design.model.tested_basis.T
        return (basis if self.scheme == "permutation" else np.eye(len(basis), len(self.scaled)))[
            None
        ]

    def draw(self, n: int, rng: np.random.Generator) -> Floats:
        """Return a stack of `n` random frames."""
        model = self.design.model
        n_units, n_tested = model.tested_basis.shape
        if self.scheme == "permutation":
            orders = np.empty((n, n_units), np.int64)
            shuffled = np.argsort(model.blocks + rng.random((n, n_units)), axis=1)
            orders[:, np.argsort(model.blocks, kind="stable")] = shuffled
            return model.tested_basis[orders].transpose(0, 2, 1)
        q, r = np.linalg.qr(rng.standard_normal((n, len(self.scaled), n_tested)))
        # LAPACK chooses the signs by the data, which would favour one direction.
        return q.transpose(0, 2, 1) * np.sign(np.diagonal(r, axis1=1, axis2=2))[..., None]

    def lists(
        self,
        frames: Floats,
        lengths: dict[Direction, int],
        genes: Mapping[Direction, Ints] | None = None,
    ) -> dict[Direction, Floats]:
        """Return each direction's list as genes x frames: a listed gene's score, and else 0.

        The cuts on F and on fold change are eased together until a list has its length. With
        `genes`, only those rows are returned.
        """
        n_genes = self.scaled.shape[1]
        genes = genes or dict.fromkeys(lengths, np.arange(n_genes))
        found = {side: np.empty((len(genes[side]), len(frames)), np.float32) for side in lengths}
        at_once = max(_FEWEST_FRAMES, _CELLS_AT_ONCE // (n_genes * frames.shape[1]))
        for batch in blocks(len(frames), at_once):
            signed = self._scores(frames[batch].astype(np.float32))
            taken = {side: signed.take(genes[side], axis=1) for side in lengths}
            for side, scores in taken.items():
                last = lengths[side] - 1 if side == "down" else -lengths[side]
                signed.partition(last)
                cut = signed[:, [last]]
                if side == "down":
                    scores, cut = np.negative(scores, out=scores), -cut
                scores *= scores >= cut
                found[side][:, batch] = scores.T
        return found

    def _scores(self, frames: Floats) -> Floats:
        """Return the lesser of each gene's strength and its change's worth, with its sign."""
        design, worth, (n_frames, n_tested, n_axes) = self.design, self.change_worth, frames.shape
        effects = frames.reshape(-1, n_axes) @ self.scaled
        if design.signed:
            effects *= self._signed_worth
            return effects
        effects = effects.reshape(n_frames, n_tested, -1)
        strength = np.sqrt(np.einsum("ftg,ftg->fg", effects, effects))
        if worth is None:
            return strength
        coefficients = design.model.to_coefficients.astype(np.float32) @ effects
        change = design.log2_fold_change(coefficients.transpose(0, 2, 1))
        return np.minimum(strength, abs(change) * worth)

    @cached_property
    def _signed_worth(self) -> Floats:
        slope = self.design.log2_fold_change(self.design.model.to_coefficients.T)
        worth = np.inf if self.change_worth is None else self.change_worth
        return (np.sign(slope) * np.minimum(abs(slope) * worth, 1)).astype(np.float32)


def plan_lists(differential: Differential, filled: Floats, genes: Ints, draws: int) -> ListMaker:
    """Prepare to rebuild lists from `genes`, which are rows of `filled`.

    Samples are permuted, within blocks, where that is exact and allows at least `draws` different
    arrangements. Otherwise they are rotated (Langsrud 2005). The variance prior is kept as fitted.
    """
    design, moderated = differential.design, differential.moderated
    model = design.model
    enough = log_arrangements(model.blocks, model.tested) >= np.log(draws)
    permute = enough and model.errors_alike and not model.covariate_basis.size
    n_axes = len(model.blocks) if permute else model.tested_basis.shape[1] + model.residual_df
    scaled = np.empty((n_axes, len(genes)), np.float32)
    spread = np.empty(len(genes))
    for block in blocks(len(genes), ROWS_AT_ONCE):
        values = design.response(filled[genes[block]])
        free = model.without_nuisance(values) if permute else np.hstack(model.rotate(values))
        # F is in proportion to explained / (prior + total - explained), and only the explained
        # sum of squares changes with the frame.
        squares = moderated.prior_variance[genes[block]]
        if np.isfinite(moderated.prior_df):
            squares = moderated.prior_df * squares + np.vecdot(free, free)
        spread[block] = np.where(squares > 0, np.sqrt(squares), 1)
        scaled[:, block] = free.T / spread[block]
    table = differential.table
    listed = ((table["list"] != "") & (table["only_in"] == "")).to_numpy()[genes]
    maker = ListMaker(design, "permutation" if permute else "rotation", scaled, None)
    if not (design.least_change and listed.any()):
        return maker
    weakest = np.linalg.norm(maker.observed[0] @ scaled[:, listed], axis=0).min()
    return replace(maker, change_worth=(spread * weakest / design.least_change).astype(np.float32))
