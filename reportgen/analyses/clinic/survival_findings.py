"""What survival has to do with some targets, in words."""

from collections.abc import Mapping

import pandas as pd

from reportgen.analyses.clinic.analysis import Associations, verdict_of
from reportgen.analyses.clinic.findings import evidence, pattern, size_text
from reportgen.analyses.clinic.variable_tests import FEWEST_EVENTS
from reportgen.wording import count, listing


def survival_rows(associations: Associations, labels: Mapping[str, str]) -> Associations:
    """Return the tests of survival against the targets in `labels`."""
    table = associations.table
    return Associations(table[(table["kind"] == "survival") & table["against"].isin(labels)])


def survival_findings(
    associations: Associations, labels: Mapping[str, str], *, noun: str = ""
) -> list[str]:
    """Return one finding that stands alone, or none if survival was not given.

    `labels` names the targets. With `noun`, as in "module", they are many of a kind, and counted.
    """
    found = survival_rows(associations, labels)
    tested, passed = found.tested, found.table[found.table["significant"]]
    if found.table.empty:
        return []
    if not found.table["events"].any():
        return ["No event was recorded, so survival cannot be tested."]
    if tested.empty:
        what = f"the {noun}s" if noun else listing(labels.values(), last="or")
        return [f"There are too few samples to test survival against {what}."] * (
            not found.too_few.empty
        )
    targets = tested["against"].unique()
    if passed.empty:
        what = listing((labels[target] for target in targets), last="or")
        what = f"any of the {count(len(targets), noun)}" if noun and len(targets) > 1 else what
        row = tested.iloc[0]
        text = f"Survival shows no significant link with {what} ({size_text(row)})."
        few = bool(row["events"] < FEWEST_EVENTS)
        return [text + " With so few events, only a very strong link could show." * few]

    # The plain model leads. Among targets of different kinds, the first given does.
    plain = passed[passed["adjusted_for"] == passed["adjusted_for"].iloc[0]]
    plain = plain.sort_values("p_value", kind="stable") if noun else plain
    lead, start = plain.iloc[0], "Survival"
    when = f"after allowing for {lead['adjusted_for']}"
    if lead["adjusted_for"]:
        start = f"Only {when}, survival"
    if noun and len(targets) > 1:
        start += f" is linked to {len(plain):,} of the {count(len(targets), noun)}"
        start += ". Most clearly, it" if len(plain) > 1 else ": it"
    name = labels[lead["against"]]
    how = f"is {'longer' if lead['direction'] > 0 else 'shorter'} where {name} is high"
    if lead["highest"]:
        how = f"differs between {name}: it is {pattern(lead)}"
    text = f"{start} {how} ({evidence(lead)}).{_with_covariates(lead, found, noun)}"
    if lead["changes_over_time"]:
        text += " The link changes over time, so the hazard ratio is only an average."
    return [text]


def _with_covariates(lead: pd.Series, found: Associations, noun: str) -> str:
    """Say what becomes of a link in the model with covariates, if there is one more to tell of."""
    adjusted = found.table[found.table["adjusted_for"] != ""]
    if lead["adjusted_for"]:
        return ""
    if adjusted.empty:
        return " Other variables, which could explain it, were not allowed for."
    row = adjusted[adjusted["against"] == lead["against"]].iloc[0]
    when = f"after allowing for {row['adjusted_for']}"
    if row.name in found.too_few.index:
        return f" There are too few samples to tell whether this holds {when}."
    if row.name not in found.tested.index:
        return f" This cannot be told apart from the effect of {row['adjusted_for']}."
    text = f" This {'holds' if row['significant'] else 'is not significant'} {when}"
    text += f" ({size_text(row)}; {verdict_of(row)})"
    if others := int(adjusted["significant"].sum() - row["significant"]) * bool(noun):
        text += (
            f"; {count(others, f'other {noun}')} then {'shows' if others == 1 else 'show'} a link"
        )
    return f"{text}."
