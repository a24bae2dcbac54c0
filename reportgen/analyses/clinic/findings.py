"""Associations with clinical variables, in words. Each takes a row of `Associations.table`."""

import math

import pandas as pd

from reportgen.wording import count, number, p_clause

_SYMBOLS = {"Cramér's V": "Cramér's V", "epsilon squared": "ε²", "Spearman's rho": "ρ"}


def ratio_text(ratio: float, low: float, high: float) -> str:
    """Return "1.52 (1.21 to 1.90)"."""
    return f"{number(ratio)} ({number(low)} to {number(high)})"


def effect_text(row: pd.Series) -> str:
    """Return "ρ = 0.41" or a hazard ratio with its interval; nothing where there is no estimate."""
    if math.isnan(row["effect"]):
        return ""
    size = number(row["effect"])
    if row["kind"] == "survival" and row["p_value_from"] != "approximate":
        return ""  # with so few events, Wald's interval may contradict the test
    if row["kind"] == "survival":
        interval = f"95% interval {number(row['effect_low'])} to {number(row['effect_high'])}"
        per = " per standard deviation" if row["direction"] else ""
        return f"hazard ratio {size}{per}, {interval}"
    return f"{_SYMBOLS[row['effect_type']]}\u00a0=\u00a0{size}"


def size_text(row: pd.Series) -> str:
    """Return "158 subjects", and for survival ", 107 events"."""
    size = count(row["n"], row["unit"].removesuffix("s"))
    return f"{size}, {count(int(row['events']), 'event')}" if row["kind"] == "survival" else size


def evidence(row: pd.Series) -> str:
    """Return "ρ = 0.41, adjusted p = 0.003". A survival model gives its own size too."""
    adjusted = p_clause(row["adjusted_p_value"], "adjusted p")
    if row["kind"] == "survival":
        return "; ".join(filter(None, (effect_text(row), size_text(row), adjusted)))
    return ", ".join(filter(None, (effect_text(row), adjusted)))


def pattern(row: pd.Series) -> str:
    """Return which way the association goes: "high in T, low in B", or nothing."""
    if row["kind"] == "survival":
        if row["highest"]:
            return f"shortest in {row['highest']}, longest in {row['lowest']}"
        return f"{'longer' if row['direction'] > 0 else 'shorter'} at high values"
    if row["highest"]:
        return f"high in {row['highest']}, low in {row['lowest']}"
    return {1: "the two rise together", -1: "one falls as the other rises", 0: ""}[row["direction"]]


def describe(row: pd.Series) -> str:
    """Return the object of "follows": "age (the two rise together; ρ = 0.4, adjusted p = 0.03)"."""
    return f"{row['variable']} ({'; '.join(filter(None, (pattern(row), evidence(row))))})"


def plain_link(row: pd.Series) -> str:
    """Return "falls as age rises (...)" of a numeric target, for the brief. Not for survival."""
    name, adjusted = row["variable"], p_clause(row["adjusted_p_value"], "adjusted p")
    if row["highest"]:
        ends = f"high in {row['highest']} and low in {row['lowest']}"
        return f"follows {name}, being {ends} ({adjusted})"
    rho = number(row["direction"] * row["strength"])
    way = "rises with {}" if row["direction"] > 0 else "falls as {} rises"
    return f"{way.format(name)} (correlation {rho}; {adjusted})"
