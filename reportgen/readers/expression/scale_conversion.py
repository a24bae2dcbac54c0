"""Undoing what a file did to its numbers: other logs, logs of counts, codes for "not seen"."""

import math
from dataclasses import dataclass
from itertools import product

import numpy as np

from reportgen.arrays import Floats
from reportgen.readers.expression.scale import are_intensities
from reportgen.readers.expression.scale_evidence import Evidence, are_whole
from reportgen.study import LAST_CYCLE, Scale

_LOGS = {2.0: "log2", math.e: "natural logs", 10.0: "log10"}
_VALUES_TRIED = 25  # so many would not all come out whole by chance
_LEAST_LOG_INTENSITY = 8


@dataclass(frozen=True, eq=False)
class Converted:
    values: Floats
    scale: Scale
    account: str = ""  # a sentence on what was done, if anything


def convert(values: Floats, scale: Scale, *, log_base: float | None, raw: bool) -> Converted:
    """Return the values as a `Study` holds them. They may be changed in place.

    `log_base` is what the file records. `raw` allows logs of counts to be turned back into counts.
    """
    if scale == "log2":
        return (raw and _as_counts(values)) or _from_logs(values, log_base or 2)
    values[np.isinf(values)] = np.nan
    if scale == "intensity":
        values[values <= 0] = np.nan
    elif scale == "ct":
        _mark_failed_reactions(values)
    return Converted(values, scale)


def _mark_failed_reactions(cycles: Floats) -> None:
    failed = cycles >= LAST_CYCLE
    if np.nanmedian(cycles) > 10:  # these are not differences from a reference gene
        last = np.max(cycles, where=cycles < LAST_CYCLE, initial=0)
        is_code = last >= 30 and last.is_integer() and np.mean(cycles == last) >= 0.01
        failed |= (cycles <= 0) | ((cycles == last) & is_code)
    cycles[failed] = np.nan


def _as_counts(logs: Floats) -> Converted | None:
    """Return the raw counts that these are the logs of, if they are.

    Shifting such logs cannot undo a difference in depth, as a zero is zero at any depth.
    """
    some = logs[:, :3]
    least = np.unique(some[np.isfinite(some)])[:_VALUES_TRIED]
    if len(least) < _VALUES_TRIED or least[0] < -1:
        return None
    for base, added in product(_LOGS, (1, 0.5, 0)):
        if np.nanmax(logs) * math.log10(base) < 9 and are_whole(base**least - added):
            counts = np.maximum(np.rint(base**logs - added), 0)
            if Evidence(counts).has_counting_noise:
                account = (
                    f"The values were supplied as {_LOGS[base]} of raw counts, and were turned "
                    "back into counts."
                )
                return Converted(counts, "counts", account)
    return None


def _from_logs(logs: Floats, base: float) -> Converted:
    said = []
    if base != 2:
        logs *= math.log2(base)
        words = _LOGS.get(base, f"logs to base {base:g}")
        said.append(f"The values were supplied as {words}, and were converted to log2.")
    lowest = np.nanmin(logs)
    if lowest == -np.inf:
        linear = np.exp2(np.minimum(logs, 1000))
        if not are_intensities(Evidence(linear)):
            said.append("The logs held -Inf, the log of zero, and were turned into linear values.")
            return Converted(linear, "linear", " ".join(said))
        logs[np.isinf(logs)] = np.nan
        said.append("Among the logs, -Inf was taken to mean not seen.")
    elif lowest == 0 and np.min(logs, where=logs > 0, initial=np.inf) >= _LEAST_LOG_INTENSITY:
        logs[logs == 0] = np.nan
        said.append("Among the logs, 0 lay far below all others and was taken to mean not seen.")
    return Converted(logs, "log2", " ".join(said))
