"""Telling what a matrix's numbers are, and checking a declared scale."""

import numpy as np

from reportgen.arrays import Floats
from reportgen.errors import InputError, input_error
from reportgen.readers.expression.scale_evidence import HIGHEST_LOG, Evidence
from reportgen.remarks import Remarks
from reportgen.study import LAST_CYCLE, Scale
from reportgen.wording import count

WORDS = {
    "log2": "log2 values",
    "linear": "linear values",
    "counts": "counts",
    "intensity": "intensities",
    "ct": "Ct values",
    "z": "z-scores",
}
_USUAL_PCR_PANEL, _LARGEST_PANEL = 1_000, 3_000


def weigh_values(values: Floats) -> Evidence:
    """Gather the evidence from a matrix that holds at least one finite value."""
    return Evidence(values)


def plain_scale(evidence: Evidence, *, from_array: bool, hint: Scale | None = None) -> Scale | None:
    """Return the scale, if the values leave no doubt. A microarray gives no counts.

    `hint` is what the file's format or headings say. It decides only what the values leave open.
    """
    e = evidence
    if e.are_z_scores:
        return "z"
    if e.has_log_of_zero and e.extreme < 0.005:
        return "log2"
    if hint == "ct" and e.reaching(60) < 0.4:
        return "ct"
    if _may_be_ct(e):
        return "log2" if from_array or hint in ("intensity", "log2") else None
    are_whole = e.whole == 1 and not e.negative and (e.highest > HIGHEST_LOG or e.zero >= 0.3)
    are_large = e.extreme >= 0.005 and e.highest > 100 and (e.negative < 0.4 or e.extreme >= 0.05)
    if are_whole or are_large:
        return "linear" if from_array else _unlogged_scale(e, hint)
    if not e.extreme and e.whole < 1 and _are_logs(e):
        return None if e.may_be_z_scores else "log2"
    if hint == "log2":
        return None if e.extreme else "log2"
    return hint if hint in ("counts", "linear") and not e.negative else None


def _unlogged_scale(e: Evidence, hint: Scale | None) -> Scale:
    if e.negative or e.per_million:
        return "linear"
    if hint in ("counts", "intensity"):
        return hint
    if are_intensities(e):
        return "intensity"
    if e.whole == 1:
        return "counts"
    if hint == "linear" or not e.zero:
        return "linear"
    # Salmon and RSEM share out ambiguous reads, so that some counts are fractions. Scaled for the
    # lengths of transcripts, all of them are.
    if e.whole - e.zero > 0.3 * (1 - e.zero):
        return "counts"
    return "counts" if e.has_counting_noise and not e.are_scaled_counts else "linear"


def are_intensities(e: Evidence) -> bool:
    """Tell whether unlogged values are too large for counts, or jump to zero as counts do not."""
    if np.isnan(e.step_from_zero):
        return e.level(0.5) >= 1e5 and e.least_above_zero >= 100
    jumps = e.step_from_zero >= max(20, e.level(0.75) / 100)
    # A few counted genes jump too, if they are off in one group.
    if not jumps or (e.partly_zero.mean() < 0.15 and e.has_counting_noise):
        return False
    return e.whole < 1 or (e.level(0.5) >= 1e4 and e.step_from_zero >= 1_000)


def _may_be_ct(e: Evidence) -> bool:
    """Tell whether values lie where cycles of PCR do. Logs of protein intensities lie there too."""
    if e.negative or e.least_above_zero < 2:
        return False
    # A failed reaction is written as 0, 999, or the number of cycles that were run.
    cycles = e.share(lambda rows: (rows >= 14) & (rows <= LAST_CYCLE + 10))
    failed = e.share(lambda rows: (rows == 0) | (rows == 999))
    if e.reaching(LAST_CYCLE + 11) + e.zero > failed + 1e-9 or cycles <= (1 - failed) / 2:
        return False
    at_the_end = e.highest.is_integer() and e.reaching(e.highest) >= 0.01
    # Both crowd towards the limit of detection, which for cycles is the upper end.
    lean_late = e.level(0.9) - e.level(0.5) < 0.75 * (e.level(0.5) - e.level(0.1))
    return e.n_rows <= _USUAL_PCR_PANEL or at_the_end or (e.n_rows <= _LARGEST_PANEL and lean_late)


def _are_logs(e: Evidence) -> bool:
    """Tell logs from linear ratios, which gather near 1, are never 0 and have a long tail."""
    if e.negative or e.least_above_zero >= 5:
        return True
    if e.reaching(3) >= 0.5 and e.highest <= 22:
        return True
    low_intensities = e.n_rows >= 5000 and e.reaching(2) >= 0.5 and e.reaching(7) >= 0.01
    shifted_logs = e.zero >= 0.02 and e.reaching(7) >= 0.001
    return (low_intensities or shifted_logs) and e.highest <= 25


def settle_scale(
    values: Floats,
    declared: Scale | None,
    *,
    from_array: bool,
    file: str,
    key: str,
    hint: Scale | None = None,
) -> tuple[Scale, Remarks]:
    """Return the scale of the file. `key` is the place in the spec where it is declared."""
    if not np.isfinite(values).any():
        raise input_error(file, "", "It holds no values.", "Check that it is the matrix.")
    evidence = weigh_values(values)
    plain = plain_scale(evidence, from_array=from_array, hint=hint)
    if declared is None:
        if plain is None:
            raise _question(evidence, file, key)
        return plain, Remarks((f"{file} was read as {WORDS[plain]}: it holds {evidence}.",))
    if _contradicts(evidence, declared, plain):
        cause = f'{key} is "{declared}", but the file holds {evidence}.'
        fix = f'These look like {WORDS[plain]}: set it to "{plain}".' if plain else "Correct it."
        if declared == "counts" and evidence.negative:
            fix = f"Counts are never negative. {fix}"
        raise input_error(file, "", cause, fix)
    note = Remarks((f"{file} holds {WORDS[declared]}, as declared: {evidence}.",))
    return declared, note + _doubts(evidence, declared, plain, file, key)


def _question(evidence: Evidence, file: str, key: str) -> InputError:
    table, _, name = key.rpartition(".")
    cause = f"Its scale is not plain from its {evidence}."
    if _may_be_ct(evidence):
        cause += " Are these Ct values of qPCR? That would reverse every direction."
        readings = {"ct": "if lower means more", "log2": "if higher means more"}
    elif evidence.may_be_z_scores:
        cause += " Are these z-scores? Their differences would be no fold changes."
        readings = {"z": "if each gene was divided by its SD", "log2": "for log ratios"}
    else:
        choices = '"log2", "linear" (ratios too), "counts", "intensity", "ct" or "z"'
        return input_error(file, "", cause, f"Set {key} to {choices}.")
    lines = ", or ".join(f'{name} = "{scale}" {when}' for scale, when in readings.items())
    return input_error(file, "", cause, f"Under [{table}], write {lines}.")


def _contradicts(evidence: Evidence, declared: Scale, plain: Scale | None) -> bool:
    unlogged = plain in ("counts", "linear", "intensity")
    if declared in ("log2", "z"):
        return unlogged or evidence.extreme >= 0.005
    if declared == "ct":
        return plain == "z" or evidence.share(lambda rows: (rows > 60) & (rows != 999)) >= 0.005
    if declared == "counts":
        is_other = plain in ("log2", "intensity") or evidence.per_million
        return is_other or bool(evidence.negative)
    # A short list of small linear values can pass for logs; a whole study cannot.
    if plain == "log2" and (evidence.n_rows >= 200 or evidence.has_log_of_zero):
        return True
    return plain != "linear" and evidence.negative >= 0.4


def _doubts(
    evidence: Evidence, declared: Scale, plain: Scale | None, file: str, key: str
) -> Remarks:
    def doubt(caution: str, advice: str) -> Remarks:
        return Remarks(cautions=(f"{file} {caution}.",), advice=(advice,))

    def other_scale(consequence: str) -> Remarks:
        assert plain
        caution = f"was analysed as {WORDS[declared]}, but looks like {WORDS[plain]}: {consequence}"
        return doubt(caution, f'If {file} holds {WORDS[plain]}, set {key} to "{plain}".')

    if declared == "log2" and evidence.extreme:
        n = count(round(evidence.extreme * evidence.n_values), "value")
        advice = f"If a number such as 999 stands for a missing value in {file}, write NA for it."
        return doubt(f"has {n} beyond ±{HIGHEST_LOG}, too far out for log2", advice)
    if declared == "log2" and plain == "z":
        return other_scale("its fold changes would then be standard deviations")
    if declared == "log2" and plain == "ct":
        return other_scale("every direction would then be reversed")
    if declared in ("linear", "intensity") and plain == "log2":
        return other_scale("its fold changes would then be far too small")
    if declared == "linear" and plain == "intensity" and evidence.zero:
        return other_scale("a zero would then mean not seen, and inflate fold changes")
    if declared == "counts" and plain != "counts" and evidence.whole - evidence.zero < 0.05:
        advice = f'If {file} holds FPKM or other normalised values, set {key} to "linear".'
        return doubt("was analysed as counts, but few of its values are whole", advice)
    return Remarks()
