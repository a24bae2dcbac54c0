"""The comparisons that an experiment was laid out for, the main ones first."""

from collections.abc import Iterator, Sequence
from itertools import combinations, pairwise
from typing import Any

import numpy as np

from reportgen.readers.samples import vocabulary
from reportgen.readers.samples.columns import Cells
from reportgen.readers.samples.names import natural_key
from reportgen.readers.samples.partitions import joint
from reportgen.readers.samples.vocabulary import words_of

Keys = dict[str, Any]  # a table of the spec
Sides = tuple[str, str]  # case and control

_MOST_STRATA = 4
_ENOUGH_REPLICATES = 3  # to compare within one level of the other factor


def comparisons_of(factors: Sequence[Cells]) -> list[Keys]:
    """Return the comparisons by the two leading factors; each allows for the others by default."""
    times = [factor for factor in factors if factor.is_time and len(factor.levels) > 2]
    rest = sorted((factor for factor in factors if factor not in times[:1]), key=_rank)
    if times:
        return list(_over_time(times[0], rest[0] if rest else None))
    if len(rest) > 1:
        return list(_factorial(*rest[:2]))
    return list(_effects(rest[0])) if rest else []


def compare(factor: Cells, sides: Sides, *, among_many: bool = False) -> Keys:
    """Return the comparison of two levels. One `among_many` variables is named with its own."""
    case, control = sides
    name = f"{factor.name}: {case} against {control}" if among_many else _name(factor, sides)
    return {"name": name, "variable": factor.name, "case": case, "control": control}


def any_difference(variable: str) -> Keys:
    return {"name": f"Differences by {variable}", "variable": variable}


def is_wild_type(label: str | None) -> bool:
    return words_of(label or "") in ("wt", "wild type", "wildtype") or label == "+/+"


def _rank(factor: Cells) -> tuple[bool, bool, bool, int]:
    """Put what was done before what it was done to."""
    is_background = factor.is_headed(vocabulary.GENOTYPE) or is_wild_type(factor.control)
    return not _baseline(factor), is_background, not factor.has_untreated, len(factor.levels)


def _in_order(factor: Cells) -> list[str]:
    if factor.all_numbers:
        return sorted(factor.levels, key=float)
    lines = factor.column.lines
    if _has_stages(factor) and lines is not None:
        return list(lines.groupby(factor.labels).min().sort_values().index)
    return sorted(factor.levels, key=natural_key)


def _has_stages(factor: Cells) -> bool:
    return bool(vocabulary.FIRST_STAGE.fullmatch(words_of(factor.control or "")))


def _baseline(factor: Cells) -> str | None:
    return factor.control or (_in_order(factor)[0] if factor.is_series else None)


def _arms(factor: Cells) -> list[Sides]:
    """Return each level against the control; where there is none, each pair of a few levels."""
    levels = _in_order(factor)
    if (control := _baseline(factor)) is not None:
        return [(level, control) for level in levels if level != control]
    return [(b, a) for a, b in combinations(levels, 2)] if len(levels) <= 3 else []


def _steps(factor: Cells) -> list[Sides]:
    """Return the changes whose size may depend on another factor: stages follow one another."""
    if _has_stages(factor) and _in_order(factor)[0] == factor.control:
        return [(b, a) for a, b in pairwise(_in_order(factor))]
    return _arms(factor)


def _name(factor: Cells, sides: Sides) -> str:
    text = " against ".join(sides)
    return text if _speak_for_themselves(sides) else f"{factor.name} {text}"


def _speak_for_themselves(labels: Sequence[str]) -> bool:
    words = [words_of(label) for label in labels]
    return all(len(w) > 1 and w.strip("0123456789 ") and w not in ("no", "false") for w in words)


def _effects(factor: Cells) -> Iterator[Keys]:
    if len(factor.levels) > 2 and not _baseline(factor):
        yield any_difference(factor.name)
    for sides in dict.fromkeys((*_arms(factor), *_steps(factor))):
        yield compare(factor, sides)


def _within(keys: Keys, factor: Cells, level: str) -> Keys:
    place = level if _speak_for_themselves([level]) else f"{factor.name} {level}"
    return keys | {"name": f"{keys['name']} in {place}", "where": {factor.name: level}}


def _factorial(main: Cells, other: Cells) -> Iterator[Keys]:
    """One treatment is compared within each background; several, across the backgrounds."""
    is_replicated = np.median(np.bincount(joint(main.codes, other.codes))) >= _ENOUGH_REPLICATES
    by_stratum = is_replicated and len(main.levels) == 2 and len(other.levels) <= _MOST_STRATA
    if by_stratum:
        for level in sorted(_in_order(other), key=lambda level: level != _baseline(other)):
            yield from (_within(keys, other, level) for keys in _effects(main))
    else:
        yield from _effects(main)
    for backgrounds in _arms(other):
        for sides in _steps(main):
            between = {"variable": other.name, "case": backgrounds[0], "control": backgrounds[1]}
            name = f"Interaction: {_name(main, sides)}, {_name(other, backgrounds)}"
            yield compare(main, sides) | {"name": name, "between": between}
    control = _baseline(main) if by_stratum else None
    for keys in _effects(other):
        yield _within(keys, main, control) if control else keys


def _over_time(time: Cells, other: Cells | None) -> Iterator[Keys]:
    if other:
        for sides in _arms(other):
            name = f"Time course, {_name(other, sides)}"
            yield compare(other, sides) | {"name": name, "time": time.name}
    yield {"name": "Change over time", "time": time.name}
    if other:
        # A group of one time only, such as the start that all share, differs by that time too.
        n_times = {
            level: len(set(time.codes[other.codes == code]))
            for code, level in enumerate(other.levels)
        }
        yield from (keys for keys in _effects(other) if n_times.get(keys.get("case", "")) != 1)
