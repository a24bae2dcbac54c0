"""The question of a `formula` and its `contrast`.

The user's text never reaches formulaic, which would run parts of it as Python. It is split into
columns and operators, the transforms are computed here, and formulaic sees names of our own.
"""

import math
import re
from dataclasses import dataclass
from itertools import permutations

import numpy as np
import pandas as pd

from reportgen.analyses.comparisons.contrast import Contrast
from reportgen.analyses.comparisons.question import Question, one_against, require_variation
from reportgen.arrays import Floats
from reportgen.errors import SPEC, InputError, input_error
from reportgen.levels import find_column, labels_of
from reportgen.spec.comparison import ComparisonOptions, Factor, split_formula
from reportgen.stats.moderation import natural_spline
from reportgen.wording import listing, quoted

_MOST_FACTORS = 12
_MOST_COEFFICIENTS = 2_000
_MOST_REORDERED = 3  # the parts of an interaction that may be named in any order
_ROUNDING = 1e-12
_CURVES = {"log": np.log, "log2": np.log2, "log10": np.log10, "sqrt": np.sqrt}


@dataclass(frozen=True, eq=False)
class _Input:
    """A column as the formula uses it."""

    name: str  # "genotype", "log2(dose)"
    column: pd.Series  # categorical, or the numbers before their transform
    numbers: Floats | None  # samples x columns; None for categories

    @property
    def width(self) -> int:
        return self.column.nunique() if self.numbers is None else self.numbers.shape[1]


@dataclass(frozen=True, eq=False)
class _Coefficient:
    """A product of inputs, each at one level or column."""

    parts: tuple[tuple[_Input, str], ...]  # none for the intercept
    against_first: bool  # its levels are measured against their first

    @property
    def name(self) -> str:
        return self._spelt("{}[T.{}]" if self.against_first else "{}[{}]")[0]

    @property
    def term_names(self) -> list[str]:
        return self._spelt("{}")

    @property
    def spellings(self) -> set[str]:
        """As formulaic, R and DESeq2 write it."""
        styles = ("{}[T.{}]", "{}[{}]", "{}{}")
        return {*self._spelt("{}{}", "."), *(name for way in styles for name in self._spelt(way))}

    def _spelt(self, style: str, joint: str = ":") -> list[str]:
        words = [style.format(x.name, level) if level else x.name for x, level in self.parts]
        orders = permutations(words) if len(words) <= _MOST_REORDERED else [words]
        return [joint.join(order) or "Intercept" for order in orders]


def pose_formula(table: pd.DataFrame, options: ComparisonOptions, place: str) -> Question:
    """Return the question, with the model turned so that each contrast is a tested column."""
    assert options.formula
    matrix, coefficients = _model_matrix(table, options.formula, f"{place}.formula")
    names = tuple(coefficient.name for coefficient in coefficients)
    place = f"{place}.contrast"
    if not options.contrast:
        raise _no_contrast("A formula needs a contrast to test.", coefficients, place)
    rows = {
        name: row
        for text in options.contrast
        for name, row in _read_contrast(text, coefficients, place).items()
    }
    weights = np.array(list(rows.values()))
    if np.linalg.matrix_rank(weights) < len(weights):
        cause = "One of the contrasts is zero, or follows from the others."
        raise input_error(SPEC, place, cause, "Take it out.")
    turn = np.hstack([np.linalg.pinv(weights), np.linalg.svd(weights)[2][len(weights) :].T])
    # Samples that are alike must stay exactly so, and a column of zeros must not become noise.
    distinct, which = np.unique(matrix, axis=0, return_inverse=True)
    turn[np.abs(turn) < _ROUNDING] = 0
    turned = distinct @ turn
    turned[np.abs(turned) < _ROUNDING * (np.abs(distinct) @ np.abs(turn))] = 0
    tested, alongside = np.hsplit(turned[which], [len(weights)])
    if not _spans_the_mean(alongside) and _spans_the_mean(matrix):
        cause = "The contrast measures a level of expression, and no difference."
        raise input_error(SPEC, place, cause, "Subtract one group's coefficient from another's.")

    used = [c for c, column in zip(coefficients, weights.T, strict=True) if column.any()]
    inputs = list(dict.fromkeys(x for coefficient in used for x, _ in coefficient.parts))
    contrasts = tuple(
        Contrast(name * (len(rows) > 1), unit, _phrase(name, row, coefficients))
        for (name, row), unit in zip(rows.items(), np.eye(len(rows)), strict=True)
    )
    strata = [x.column for x in inputs[1:] if x.numbers is None]
    is_slope = any(x.numbers is not None for x in inputs)
    return Question(
        "formula",
        inputs[0].column,
        tested,
        alongside,
        contrasts,
        changed=f"changed by {listing(options.contrast, 3, 'or')}" * (len(rows) > 1),
        strata=strata[0] if strata else None,
        span=float(np.ptp(tested, axis=0).max()) if is_slope else 1.0,
        coefficients=names,
    )


def _spans_the_mean(columns: Floats) -> bool:
    ones = np.ones(len(columns))
    return np.allclose(columns @ np.linalg.lstsq(columns, ones)[0], ones, atol=1e-6)


def _model_matrix(
    table: pd.DataFrame, formula: str, place: str
) -> tuple[Floats, list[_Coefficient]]:
    from formulaic import Formula
    from formulaic.errors import FormulaicError

    pieces = split_formula(formula)
    factors = list(dict.fromkeys(piece for piece in pieces if isinstance(piece, Factor)))
    inputs = {f"x{i}": _input(table, factor, place) for i, factor in enumerate(factors)}
    too_large = input_error(
        SPEC,
        place,
        f"A formula may have {_MOST_FACTORS} columns and {_MOST_COEFFICIENTS:,} coefficients.",
        "Use fewer interactions, and name a column of subjects as `samples.subject`.",
    )
    if len(inputs) > _MOST_FACTORS:
        raise too_large
    text = " ".join(p if isinstance(p, str) else f"x{factors.index(p)}" for p in pieces)
    levels = {key: x.column.cat.codes for key, x in inputs.items() if x.numbers is None}
    numbers = {key: x.numbers for key, x in inputs.items() if x.numbers is not None}
    try:
        terms = Formula(text)
        widths = (
            [inputs[f.expr].width for f in term.factors if f.expr in inputs] for term in terms
        )
        if sum(map(math.prod, widths)) > _MOST_COEFFICIENTS:
            raise too_large
        data = pd.DataFrame(levels, table.index).astype("category")
        matrix = terms.get_model_matrix(data, context=numbers, na_action="ignore")
    except FormulaicError:
        fix = 'Check its brackets, and put an operator between every two columns: "~ a * b + c".'
        raise input_error(SPEC, place, f"{quoted(formula)} is no formula.", fix) from None
    return matrix.to_numpy(float), [_coefficient(name, inputs) for name in matrix.columns]


def _input(table: pd.DataFrame, factor: Factor, place: str) -> _Input:
    column = table[find_column(factor.column, table.columns, place)]
    require_variation(column, place)
    transform, is_numeric = factor.transform, column.dtype != "category"
    if transform in ("factor", "C") or not (transform or is_numeric):
        return _Input(str(column.name), labels_of(column).cat.remove_unused_categories(), None)
    name = f"{transform}({column.name})" if transform else str(column.name)
    column = pd.to_numeric(column.astype(object), errors="coerce").astype(float)
    with np.errstate(all="ignore"):
        x = _CURVES.get(transform, np.asarray)(column.to_numpy())
    if not np.isfinite(x).all():
        cause = f"{name} has no value for {listing(column.index[~np.isfinite(x)], 3)}."
        raise input_error(SPEC, place, cause, "It needs numbers, and a logarithm positive ones.")
    if factor.df >= column.nunique():
        cause = f"{name} with {factor.df} degrees of freedom needs more distinct values."
        raise input_error(SPEC, place, cause, "Ask for fewer.")
    if not factor.df:
        return _Input(name, column, x[:, None])
    powers = np.vander((x - x.mean()) / x.std(), factor.df + 1, increasing=True)
    curves = natural_spline(x, x, factor.df + 1) if transform == "ns" else powers
    basis, lengths = np.linalg.qr(curves)
    return _Input(name, column, (basis * np.sign(np.diagonal(lengths)))[:, 1:])


def _coefficient(name: str, inputs: dict[str, _Input]) -> _Coefficient:
    parts = []
    for key, index in re.findall(r"(x\d+)(?:\[(?:T\.)?(\d+)\])?", name):
        x = inputs[key]
        if x.numbers is None:
            parts.append((x, x.column.cat.categories[int(index)]))
        else:
            parts.append((x, str(int(index) + 1) if x.width > 1 else ""))
    return _Coefficient(tuple(parts), "[T." in name)


def _read_contrast(text: str, coefficients: list[_Coefficient], place: str) -> dict[str, Floats]:
    """Return the weights of a sum of coefficients, or of each coefficient of a whole term."""
    from formulaic.errors import FormulaicError
    from formulaic.utils.constraints import LinearConstraints

    plain = text.replace("`", "")
    units = np.eye(len(coefficients))
    whole = re.sub(r"\s*:\s*", ":", re.sub(r",[^)]*", "", plain))
    if term := {c.name: units[i] for i, c in enumerate(coefficients) if whole in c.term_names}:
        return term
    # A level alone stands for its coefficient, as in limma's `makeContrasts`.
    bare = [(c.parts[0][1], i) for i, c in enumerate(coefficients) if _is_group_mean(c)]
    spelt = [*bare, *((name, i) for i, c in enumerate(coefficients) for name in c.spellings)]
    known = dict(spelt)
    names = "|".join(map(re.escape, sorted(known, key=len, reverse=True)))
    coefficient = re.compile(rf"(?<![\w.:])(?:{names})(?![\w.:\[])")
    if stray := re.search(r"[^-+*/()\s]*[^-+*/()\s\d.][^-+*/()\s]*", coefficient.sub(" ", plain)):
        cause = f"{quoted(stray[0])} is not a coefficient of the formula."
        raise _no_contrast(cause, coefficients, place)
    safe = coefficient.sub(lambda found: f" c{known[found[0]]} ", plain)
    try:
        sums = LinearConstraints.from_spec(safe, [f"c{i}" for i in range(len(units))])
        if not sums.constraint_values.any() and np.isfinite(sums.constraint_matrix).all():
            return {text: sums.constraint_matrix[0]}
    except (FormulaicError, ArithmeticError, LookupError, RuntimeError, SyntaxError, ValueError):
        pass
    raise _no_contrast(f"{quoted(text)} is not a sum of coefficients.", coefficients, place)


def _is_group_mean(coefficient: _Coefficient) -> bool:
    parts = coefficient.parts
    return len(parts) == 1 and not coefficient.against_first and parts[0][1][:1].isalpha()


def _no_contrast(cause: str, coefficients: list[_Coefficient], place: str) -> InputError:
    names = listing((quoted(c.name) for c in coefficients if c.parts), most=40)
    fix = f"Name one of its coefficients, or add and subtract several: {names}."
    return input_error(SPEC, place, cause, fix)


def _phrase(text: str, weights: Floats, coefficients: list[_Coefficient]) -> str:
    """Put a contrast in words where it is a plain one; else quote it."""
    used = {weights[i]: coefficients[i] for i in np.flatnonzero(weights)}
    plain = len(used) == np.count_nonzero(weights) and set(used) in ({1}, {1, -1})
    inputs = {x for coefficient in used.values() for x, _ in coefficient.parts}
    if not plain or len(inputs) != 1:
        return f"by the contrast {text}"
    (x,) = inputs
    if x.numbers is None:
        control = used[-1].parts[0][1] if -1 in used else x.column.cat.categories[0]
        phrase = one_against(x.column.cat.set_categories([control, used[1].parts[0][1]]))
    else:
        phrase = f"as {x.name} rises" if x.width == 1 else f"by the contrast {text}"
    # A main effect holds only where all that interacts with it is at its first level.
    crossed = (c.parts for c in coefficients if any(other is x for other, _ in c.parts))
    held = dict.fromkeys(other for parts in crossed for other, _ in parts if other is not x)
    bases = [f"{y.name} is {y.column.cat.categories[0] if y.numbers is None else 0}" for y in held]
    return f"{phrase} where {listing(bases)}" if bases else phrase
