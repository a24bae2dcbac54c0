"""Running enrichment plots: where a term's genes stand among all (Subramanian et al. 2005)."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from reportgen.analyses.classes.leading_genes import running_sums
from reportgen.arrays import Floats, Ints
from reportgen.charts.axes import draw_y_grid, linear_scale, tile
from reportgen.charts.colors import INK, MUTED
from reportgen.charts.svg import WIDTH, Canvas, path_of, two_lines
from reportgen.document import Drawing

_ACROSS = 4
_HEIGHT = 54.0
_AXIS = 24.0


@dataclass(frozen=True, eq=False)
class Walk:
    """One term."""

    title: str
    color: str
    scores: Floats  # of all genes
    members: Ints
    names: Sequence[str]  # of the members


def running_plots(walks: Sequence[Walk]) -> Drawing:
    step = WIDTH / max(min(len(walks), _ACROSS), 2)
    return tile(walks, partial(_draw_walk, width=step - _AXIS - 10), across=_ACROSS, step=step)


def _draw_walk(canvas: Canvas, walk: Walk, left: float, top: float, *, width: float) -> float:
    n_genes, size = len(walk.scores), len(walk.members)
    ranks = np.argsort(np.argsort(-walk.scores, kind="stable"))[walk.members]
    order = np.argsort(ranks)
    ranks, weights = ranks[order], abs(walk.scores[walk.members[order]])
    after = running_sums(ranks, weights, np.array([0, size]), n_genes)
    before = after - weights / max(weights.sum(), 1e-12)

    for i, line in enumerate(two_lines(walk.title, width + _AXIS, 10, bold=True)[::-1]):
        canvas.text(left + 4, top + 17 - 11 * i, line, size=10, bold=True)
    left, top = left + _AXIS, top + 30
    bottom, rising = top + _HEIGHT, after.max() >= -before.min()
    low, high = (min(before.min(), 0), 1) if rising else (-1, max(after.max(), 0))
    x, y = linear_scale(0, n_genes - 1, left, left + width), linear_scale(low, high, bottom, top)
    ticks = np.array([0, 0.5, 1]) - (not rising)
    draw_y_grid(canvas, ticks, y(ticks), left, left + width, bottom)
    xs, zero = x(ranks.astype(float)), y(np.zeros(1))[0]
    steps = path_of("L{:.1f} {:.1f}V{:.1f}", xs, y(before), y(after))
    canvas.path(
        f"M{left:.1f} {zero:.1f}{steps}L{left + width:.1f} {zero:.1f}", walk.color, stroke_width=1.4
    )
    canvas.path(path_of(f"M{{:.1f}} {bottom + 3:.1f}v10", xs), INK, stroke_width=0.5)
    canvas.name_dots(np.asarray(walk.names)[order], xs, np.full(size, bottom + 8))
    canvas.text(left, bottom + 20, "highest", size=9, fill=MUTED)
    canvas.text(left + width, bottom + 20, "lowest", size=9, fill=MUTED, anchor="end")
    return bottom + 26
