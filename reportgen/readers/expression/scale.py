"""Telling logs, linear values and counts apart, and checking a declared scale."""

from dataclasses import dataclass

import numpy as np

from reportgen.arrays import Floats
from reportgen.errors import input_error
from reportgen.remarks import Remarks
from reportgen.study import Scale
from reportgen.wording import count, number, percent

_HIGHEST_LOG = 40  # 2**40 is beyond any instrument
_VALUES_AT_ONCE = 2**17
_WORDS = {"log2": "log2 values", "linear": "linear values", "counts": "counts"}


@dataclass(frozen=True)
class Evidence:
    """What a matrix's values say of their scale. Shares are of the values present."""

    n_rows: int
    n_values: int
    lowest: float
    highest: float
    negative: float
    zero: float
    whole: float
    from_2: float  # the share that is at least 2
    from_3: float
    from_7: float
    extreme: float  # further from zero than a log can be
    per_million: bool  # every sample sums to a million

    @property
    def all_counts(self) -> bool:
        return self.whole == 1 and not self.negative

    def __str__(self) -> str:
        decimals = 0 if self.whole == 1 else 2
        span = f"from {number(self.lowest, decimals)} to {number(self.highest, decimals)}"
        facts = [f"whole numbers {span}" if self.whole == 1 else f"values {span}"]
        if self.negative:
            facts.append(f"{percent(self.negative)} negative")
        elif self.zero >= 0.01:
            facts.append(f"{percent(self.zero)} zero")
        elif self.highest <= _HIGHEST_LOG:
            facts.append(f"{percent(1 - self.from_3)} below 3")
        if self.zero + 0.2 < self.whole < 1:
            facts.append(f"{percent(self.whole)} whole")
        if self.per_million:
            facts.append("summing to a million in each sample")
        return ", ".join(facts)


def weigh_values(values: Floats) -> Evidence:
    """Gather the evidence from a matrix that holds at least one value."""
    tallies = np.zeros(8, int)
    totals = np.zeros(values.shape[1])
    step = max(1, _VALUES_AT_ONCE // values.shape[1])
    for start in range(0, len(values), step):
        part = values[start : start + step]
        present = ~np.isnan(part)
        tests = (present, part < 0, part == 0, part == np.rint(part))
        sizes = (part >= 2, part >= 3, part >= 7, np.abs(part) > _HIGHEST_LOG)
        tallies += list(map(np.count_nonzero, (*tests, *sizes)))
        with np.errstate(over="ignore", invalid="ignore"):
            totals += part.sum(axis=0, where=present)
    negative, zero, whole, from_2, from_3, from_7, extreme = (tallies[1:] / tallies[0]).tolist()
    return Evidence(
        n_rows=len(values),
        n_values=int(tallies[0]),
        lowest=float(np.nanmin(values)),
        highest=float(np.nanmax(values)),
        negative=negative,
        zero=zero,
        whole=whole,
        from_2=from_2,
        from_3=from_3,
        from_7=from_7,
        extreme=extreme,
        per_million=bool(np.allclose(totals, 1e6, rtol=1e-3)) and whole < 1,
    )


def plain_scale(evidence: Evidence, *, from_array: bool) -> Scale | None:
    """Return the scale, if the values leave no doubt. A microarray gives no counts."""
    e = evidence
    if e.all_counts and (e.highest > _HIGHEST_LOG or e.zero >= 0.3):
        return "linear" if from_array else "counts"
    if e.extreme >= 0.005 and e.highest > 100 and (e.negative < 0.4 or e.extreme >= 0.05):
        # Salmon and RSEM share out ambiguous reads, so that only some counts are fractions.
        estimated = e.zero > 0 and e.whole - e.zero > 0.3 * (1 - e.zero) and not e.negative
        return "counts" if estimated and not (from_array or e.per_million) else "linear"
    if e.extreme or e.whole == 1:
        return None
    if e.negative:
        return "log2"
    # What is left may be linear ratios, which gather near 1, are never 0 and have a long tail.
    intensities = e.from_3 >= 0.5 and (e.highest <= 22 or e.lowest >= 5)
    low_intensities = e.n_rows >= 5000 and e.from_2 >= 0.5 and e.from_7 >= 0.01
    shifted_logs = e.zero >= 0.02 and e.from_7 >= 0.001
    return (
        "log2" if intensities or ((low_intensities or shifted_logs) and e.highest <= 25) else None
    )


def settle_scale(
    values: Floats, declared: Scale | None, *, from_array: bool, file: str, key: str
) -> tuple[Scale, Remarks]:
    """Return the scale to use. `key` is the place in the spec where it is declared."""
    evidence = weigh_values(values)
    plain = plain_scale(evidence, from_array=from_array)
    if declared is None:
        if plain is None:
            cause = f"Its scale is not plain from its {evidence}."
            fix = f'Set {key} to "log2", "linear" (ratios too) or "counts".'
            raise input_error(file, "", cause, fix)
        return plain, Remarks((f"{file} was read as {_WORDS[plain]}: it holds {evidence}.",))
    if _contradicts(evidence, declared, plain):
        cause = f'{key} is "{declared}", but the file holds {evidence}.'
        fix = f'These look like {_WORDS[plain]}: set it to "{plain}".' if plain else "Correct it."
        if declared == "counts" and evidence.negative:
            fix = f"Counts are never negative. {fix}"
        raise input_error(file, "", cause, fix)
    note = f"{file} holds {_WORDS[declared]}, as the spec says: {evidence}."
    return declared, Remarks((note,), _doubts(evidence, declared, plain, file))


def _contradicts(evidence: Evidence, declared: Scale, plain: Scale | None) -> bool:
    if declared == "log2":
        return plain in ("counts", "linear") or evidence.extreme >= 0.005
    if declared == "counts":
        return bool(evidence.negative) or plain == "log2" or evidence.per_million
    # A short list of small linear values can pass for logs; a whole study cannot.
    if plain == "log2" and evidence.n_rows >= 200:
        return True
    return plain != "linear" and evidence.negative >= 0.4


def _doubts(evidence: Evidence, declared: Scale, plain: Scale | None, file: str) -> tuple[str, ...]:
    if declared == "log2" and evidence.extreme:
        n = count(round(evidence.extreme * evidence.n_values), "value")
        return (
            f"{file} has {n} beyond ±{_HIGHEST_LOG}, too far out for log2. If a number such as "
            "999 stands for a gap, replace it with NA.",
        )
    if declared == "linear" and plain == "log2":
        return (f"{file} is declared linear, but looks like log2 values: check its scale.",)
    if declared == "counts" and evidence.whole - evidence.zero < 0.05:
        return (
            f"{file} is declared as counts, but few of its values are whole. If they are FPKM or "
            'otherwise normalised, set the scale to "linear".',
        )
    return ()
