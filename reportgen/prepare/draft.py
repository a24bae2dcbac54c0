"""The matrix while it is being prepared, and the account of what was done to it."""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from reportgen.arrays import Bools, Floats
from reportgen.errors import input_error
from reportgen.remarks import Remarks
from reportgen.stats.rows import row_blocks
from reportgen.wording import count, listing


@dataclass
class Draft:
    """Our own copy of the values, changed in place."""

    values: Floats
    genes: pd.DataFrame
    samples: list[str]
    file: str
    shift_removed: float = 0
    remarks: Remarks = field(default_factory=Remarks)
    methods: list[str] = field(default_factory=list)
    dropped: list[pd.DataFrame] = field(default_factory=list)  # gene tables with a `reason`
    losses: dict[str, int] = field(default_factory=dict)  # why genes were dropped -> how many

    def tell(self, sentence: str, *, methods: str | None = None) -> None:
        """Note a step for the reader, and for Methods, in other words if these are given."""
        self.remarks += Remarks((sentence,))
        self.methods.append(methods or sentence)

    def warn(self, caution: str, advice: str = "") -> None:
        self.remarks += Remarks(cautions=(caution,), advice=(advice,) if advice else ())

    def drop(self, unwanted: Bools, *, reason: str, why: str, fix: str) -> None:
        """Drop genes. `reason` labels each of them, and `why` follows "12 genes"."""
        if unwanted.all():
            raise input_error(self.file, "", f"No gene is left after dropping those {why}.", fix)
        if unwanted.any():
            kept = np.flatnonzero(~unwanted)
            for block in row_blocks(self.values[: len(kept)]):
                self.values[block] = self.values[kept[block]]
            # Gives the memory back without a copy. No view of the array outlives a step.
            self.values.resize((len(kept), len(self.samples)), refcheck=False)
            self.dropped.append(self.genes[unwanted].assign(reason=reason))
            self.genes = self.genes.iloc[kept].reset_index(drop=True)
            self.losses[why] = self.losses.get(why, 0) + int(unwanted.sum())

    def tell_losses(self) -> None:
        if self.losses:
            parts = (f"{count(n, 'gene')} {why}" for why, n in self.losses.items())
            self.tell(f"We dropped {listing(parts)}.")
            self.losses = {}

    def check_samples(self, amounts: ArrayLike, what: str) -> None:
        """Refuse samples whose amount of something is zero."""
        if not np.all(amounts):
            names = listing(self.samples[i] for i in np.flatnonzero(np.logical_not(amounts)))
            fix = "Name such samples in `exclude` of [samples]."
            raise input_error(self.file, "", f"There are no {what} for {names}.", fix)
