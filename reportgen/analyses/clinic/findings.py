"""Associations with clinical variables, in words. Each takes a row of `Associations.table`."""

import math

import pandas as pd

from reportgen.wording import number, p_clause

_SYMBOLS = {"Cramér's V": "Cramér's V", "epsilon squared": "ε²", "Spearman's rho": "ρ"}


def effect_text(row: pd.Series) -> str:
    """Return "ρ = 0.41" or "hazard ratio 1.52 per SD", or nothing where there is no estimate."""
    if math.isnan(row["effect"]):
        return ""
    size = number(row["effect"])
    if row["kind"] == "survival":
        return f"hazard ratio {size}" + (" per SD" if row["direction"] else "")
    return f"{_SYMBOLS[row['effect_type']]}\u00a0=\u00a0{size}"


def evidence(row: pd.Series) -> str:
    """Return "ρ = 0.41, adjusted p = 0.003"."""
    adjusted = p_clause(row["adjusted_p_value"], "adjusted p")
    return ", ".join(filter(None, (effect_text(row), adjusted)))


def pattern(row: pd.Series) -> str:
    """Return which way the association goes: "high in T, low in B", or nothing for two factors."""
    if row["kind"] == "survival":
        if row["highest"]:
            return f"shortest in {row['highest']}, longest in {row['lowest']}"
        return f"{'longer' if row['direction'] > 0 else 'shorter'} at high values"
    if row["highest"]:
        return f"high in {row['highest']}, low in {row['lowest']}"
    return {1: "rising with it", -1: "falling with it", 0: ""}[row["direction"]]


def describe(row: pd.Series) -> str:
    """Return what can come after "follows": "age (rising with it; ρ = 0.41, adjusted p = 0.03)"."""
    return f"{row['variable']} ({'; '.join(filter(None, (pattern(row), evidence(row))))})"
