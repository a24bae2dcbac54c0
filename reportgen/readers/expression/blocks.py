"""Tables that give several measures of each sample, such as counts beside FPKM."""

import json
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from reportgen.arrays import Floats
from reportgen.errors import SPEC, did_you_mean, input_error
from reportgen.readers.expression import headings as words
from reportgen.readers.expression.likeness import (
    are_shares,
    follow_each_other,
    rank_correlation,
    wholeness,
)
from reportgen.wording import listing

Headings = Mapping[int, str]  # by column

_BREAK = r"[\W_]+"
_CUT = re.compile(rf"(?i){_BREAK}|(?<=\d)(?=[a-z])|(?<=^(raw|tpm|cpm))|(?<=^([fr]pkm|norm))")
_MOST_FAMILIES = 30
_MOST_BLOCKS = 50
# Ranks beyond those of `preference`.
_LISTED, _UNKNOWN, _SHARES, _MEANS, _BESIDE = -1, 10, 11, 12, 13


@dataclass(frozen=True, eq=False)
class Block:
    """Columns whose headings are the samples' names with the same text before or after."""

    pattern: str  # * stands for the name
    names: dict[int, str]  # by column


@dataclass(frozen=True, eq=False)
class Choice:
    """The columns that may be samples, and the other blocks."""

    names: dict[int, str]  # by column
    pattern: str = ""  # if the names were cut out of the headings
    alternatives: tuple[str, ...] = ()  # lines of TOML that would read other measures


def match_patterns(headings: Headings, patterns: Sequence[str], file: str) -> dict[int, str]:
    """Return the columns that `expression.columns` names, each with what its * stands for."""
    found: dict[int, str] = {}
    for pattern in patterns:
        matches = _matches(headings, pattern, loosely=False) or _matches(headings, pattern, True)
        if not matches:
            cause = f'"{pattern}" fits no column of numbers in {file}.'
            fix = did_you_mean(pattern, headings.values(), f"It has {listing(headings.values())}.")
            raise input_error(SPEC, "expression.columns", cause, fix)
        found |= matches
    names = list(found.values())
    keep_whole = len(patterns) > 1 or len(set(names)) < len(names) or all(map(str.isdecimal, names))
    return {column: headings[column] if keep_whole else found[column] for column in sorted(found)}


def _matches(headings: Headings, pattern: str, loosely: bool) -> dict[int, str]:
    """`loosely` is whatever the case and punctuation, which R rewrites."""

    def literal(text: str) -> str:
        parts = re.split(_BREAK, text) if loosely else [text]
        return _BREAK.join(map(re.escape, parts))

    before, *between = pattern.split("*")
    regex = literal(before)
    if between:  # the name runs from the first * to the last
        inner = "".join(f".*?{literal(part)}" for part in between[:-1])
        regex += f"({inner}.+){literal(between[-1])}"
    fits = re.compile(regex, re.IGNORECASE if loosely else 0).fullmatch
    found = ((column, fits(heading)) for column, heading in headings.items())
    names = {column: match[match.re.groups].strip() for column, match in found if match}
    # "*_count" does not mean "S1_norm_count" where there is an "S1_count".
    for family in _families(names):
        if any(block.pattern == "*" for block in family):
            longer = (block for block in family if words.senses(block.pattern) - {"other"})
            unmeant = {column for block in longer for column in block.names}
            return {column: name for column, name in names.items() if column not in unmeant}
    return names


def choose_block(headings: Headings, values: Floats, listed: set[int], file: str) -> Choice:
    """Keep one measure, if the columns hold several. `values` has some rows of every column.

    "WT_1" and "KO_1" have the form of two blocks too, so the form alone settles nothing. Columns
    that the sample table has `listed` under their whole headings are kept, whatever they hold.
    """
    for family in _families(headings):
        measures = _by_measure(family, values)
        ranks = [
            _LISTED
            if any(listed & block.names.keys() for block in blocks)
            else _rank(blocks[0], values)
            for blocks in measures
        ]
        if len(measures) > 1 and ranks.count(_LISTED) < 2:
            ranked = sorted(zip(ranks, measures, strict=True), key=lambda pair: pair[0])
            return _choose(ranked, headings, listed, file)
    return Choice(dict(headings))


def _families(headings: Headings) -> Iterator[list[Block]]:
    """Yield the sets of blocks that hold the same three or more names, those with most first."""
    columns: dict[str, dict[str, int]] = defaultdict(dict)  # by pattern and name
    patterns: dict[str, set[str]] = defaultdict(set)  # by name
    for column, heading in headings.items():
        cuts = [("*", heading)]
        if found := re.fullmatch(r"(.+[(\[])(.+)([)\]])", heading):
            cuts.append((f"{found[1]}*{found[3]}", found[2]))
        for start, end in (found.span() for found in _CUT.finditer(heading)):
            cuts += [(f"{heading[:end]}*", heading[end:]), (f"*{heading[start:]}", heading[:start])]
        for pattern, name in cuts:
            if name and name.count("(") >= name.count(")"):
                columns[pattern].setdefault(name, column)
                patterns[name].add(pattern)
    name_sets = dict.fromkeys(tuple(names) for names in columns.values() if len(names) >= 3)
    n_found = 0
    for names in sorted(name_sets, key=len, reverse=True):
        shared = set.intersection(*(patterns[name] for name in names))
        if not 1 < len(shared) <= _MOST_BLOCKS:
            continue
        if 2 * sum(bool(words.senses(name) & words.PLAIN) for name in names) > len(names):
            continue  # these are the measures, and the patterns the samples
        blocks = [Block(p, {columns[p][name]: name for name in names}) for p in sorted(shared)]
        yield sorted(blocks, key=lambda block: min(block.names))
        if (n_found := n_found + 1) == _MOST_FAMILIES:
            return


def _by_measure(family: list[Block], values: Floats) -> list[list[Block]]:
    """Gather the blocks that hold the same measure, and so are merely groups of samples."""
    is_worded = any(words.senses(block.pattern) & words.PLAIN for block in family)
    if any(block.pattern == "*" for block in family):  # "S1 SD" beside "S1"
        is_worded |= any("spread" in words.senses(block.pattern) for block in family)
    names = family[0].names.values()
    are_replicates = all(re.fullmatch(r"(?i)(r|rep\w*\W?)?\d+|[a-z]", name) for name in names)

    def differ(one: Block, other: Block) -> bool:
        labels = [words.known_words(block.pattern) for block in (one, other)]
        by_heading = is_worded and labels[0] != labels[1]
        if by_heading and (all(labels) or not are_replicates):
            return True
        left, right = (values[:, list(block.names)] for block in (one, other))
        shares = [are_shares(block).all() for block in (left, right)]
        by_form = wholeness(left).mean() * wholeness(right).mean() == -1 or shares[0] != shares[1]
        tops = sorted(np.nanmax(block, initial=0) for block in (left, right))
        by_size = tops[0] <= 40 and tops[1] > 400
        together, rescaled = follow_each_other(left, right)
        if rescaled or (by_heading and (by_form or by_size)):
            return True
        if together > 0.8:
            return bool(by_heading or by_form or by_size)
        return bool(by_form and np.diag(rank_correlation(left, right)).max() < 0.3)

    measures: list[list[Block]] = []
    for block in family:
        same = next((blocks for blocks in measures if not differ(blocks[0], block)), None)
        if same is None:
            measures.append([block])
        else:
            same.append(block)
    return measures


def _rank(block: Block, values: Floats) -> int:
    own = values[:, list(block.names)]
    if words.is_beside_expression(block.pattern):
        return _BESIDE
    if (rank := words.preference(block.pattern)) is not None:
        return rank
    if "mean" in words.senses(block.pattern):
        return _MEANS
    if are_shares(own).all():
        return _SHARES
    are_counts = wholeness(own).min() == 1 and not (own < 0).any() and (own > 400).any()
    return 0 if are_counts else _UNKNOWN


def _choose(
    ranked: list[tuple[int, list[Block]]], headings: Headings, listed: set[int], file: str
) -> Choice:
    def line(blocks: list[Block]) -> str:
        given = [block.pattern for block in blocks]
        columns = sorted(column for block in blocks for column in block.names)
        fitting = {c for pattern in given for c in _matches(headings, pattern, loosely=False)}
        if fitting != set(columns):
            given = [headings[column] for column in columns]
        return f"columns = {json.dumps(given[0] if len(given) == 1 else given, ensure_ascii=False)}"

    (best, chosen), rest = ranked[0], ranked[1:]
    if best == _BESIDE:  # no expression: the caller says what the table is
        return Choice(dict(headings))
    # A ratio of two labels is what such an experiment measures, if it is such an experiment.
    rivals = [
        blocks
        for rank, blocks in rest
        if rank == best
        or (best > 1 and rank < _BESIDE and "ratio" in words.senses(blocks[0].pattern))
    ]
    if rivals:
        cause = "It holds several measures of each sample, and does not say which to analyse."
        fix = f"Add to [expression] one of: {listing(map(line, [chosen, *rivals]), last='or')}"
        raise input_error(file, "", cause, fix)

    rejected = {column for _, blocks in rest for block in blocks for column in block.names}
    left = {column: name for column, name in headings.items() if column not in rejected}
    alternatives = tuple(line(blocks) for rank, blocks in rest if rank <= _UNKNOWN)
    pattern = chosen[0].pattern
    # The samples that these are the means of may be among the other columns.
    if (
        len(chosen) > 1
        or pattern == "*"
        or best == _MEANS
        or listed - _matches(left, pattern, False).keys()
    ):
        return Choice(left, alternatives=alternatives)
    return Choice(match_patterns(left, [pattern], file), pattern, alternatives)
