"""The two responses that an interaction compares."""

import numpy as np

from reportgen.analyses.comparisons.analysis import Differential
from reportgen.analyses.comparisons.question import side_names
from reportgen.arrays import Floats
from reportgen.stats.groups import group_means
from reportgen.study import Prepared
from reportgen.wording import percent

_MOST = 0.8  # of the listed genes


def responses(differential: Differential, prepared: Prepared) -> dict[str, Floats]:
    """Return each gene's change in either group of `between`, the control first."""
    design = differential.design
    strata = design.question.strata
    assert strata is not None
    cells = 2 * strata.cat.codes.to_numpy() + design.labels.cat.codes.to_numpy()
    means = group_means(prepared.values[:, design.columns], cells)
    # About their mean, the two responses lie as far apart as the model found them.
    shared = means @ [-0.5, 0.5, -0.5, 0.5]
    half = differential.table["log2_fold_change"].to_numpy() / 2
    return dict(zip(side_names(strata), (shared - half, shared + half), strict=True))


def common_pattern(differential: Differential, changes: dict[str, Floats]) -> str:
    """Say that the response is weaker or stronger in the case, where that holds for most genes."""
    listed = (differential.table["list"] != "").to_numpy()
    (_, first), (case, second) = changes.items()
    if listed.sum() < 2:
        return ""
    for word, holds in (("weaker", np.less), ("stronger", np.greater)):
        if (share := holds(np.abs(second), np.abs(first))[listed].mean()) >= _MOST:
            which = "all" if share == 1 else percent(share)
            return f" For {which} of these genes, the response is {word} in {case}."
    return ""
