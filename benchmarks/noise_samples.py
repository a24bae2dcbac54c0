"""How often a column under an unknown heading is taken for the subject, wrongly and rightly."""

from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.harness import Rate
from reportgen.parallel import Workers
from reportgen.readers.samples.subjects import UnclearSubjectError
from tests.readers.samples.made import alike_within, describe, each

GENES = 1_000
LAYOUTS = {  # the group and the label of each sample
    "3 numbered pairs": (each("ab", 3), [1, 2, 3] * 2),
    "6 numbered pairs": (each("ab", 6), [1, 2, 3, 4, 5, 6] * 2),
    "4 codes x 3, within groups": (each("ab", 6), each(["k7", "k12", "k31", "k40"], 3)),
    "8 codes x 3, within groups": (each("ab", 12), each([f"k{3 * i}" for i in range(8)], 3)),
    "numbers from 1 in each group, x 2": (each("ab", 8), each([1, 2, 3, 4], 2) * 2),
}
EFFECTS = {  # the correlation within labels, and the share of the genes that have it
    "no effect": (0, 1),
    "a subtype in a tenth of the genes": (0.8, 0.1),
    "Power: correlation 0.4": (0.4, 1),
    "Power: correlation 0.8": (0.8, 1),
}


def run(data: Path, runs: int, workers: Workers) -> Iterator[Rate]:
    arrays = pd.read_csv(data / "all-leukaemia" / "expression.tsv.gz", sep="\t", index_col=0)
    values = arrays.to_numpy()[np.argsort(-arrays.mean(axis=1).to_numpy())[:GENES]]
    for layout, (groups, labels) in LAYOUTS.items():
        is_restarted = layout.startswith("numbers from")
        units = list(map(str, zip(groups, labels, strict=True))) if is_restarted else labels
        for effect, (correlation, share) in EFFECTS.items():
            n = runs if effect == "no effect" else runs // 4
            outcomes: Counter[str] = Counter()
            for seed in range(n):
                chosen = np.random.default_rng([9, seed]).permutation(values.shape[1])
                made = alike_within(
                    units, correlation, seed, share, values[:, chosen[: len(units)]]
                )
                outcomes[_outcome({"group": groups, "xyz": labels}, made)] += 1
            note = f"asked in {outcomes['asked']}; noise from the leukaemia arrays"
            yield Rate(
                f"{effect}; subject found in {layout}", "default", outcomes["found"], n, note
            )


def _outcome(columns: dict[str, list[object]], values: np.ndarray) -> str:
    try:
        return "none" if describe(columns, values, "group")[0].subjects is None else "found"
    except UnclearSubjectError:
        return "asked"
