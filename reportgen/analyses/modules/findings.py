"""What the modules section finds, and how to read it."""

import numpy as np
import pandas as pd

from reportgen.analyses.brevity import two_or_three
from reportgen.analyses.clinic.analysis import Associations
from reportgen.analyses.clinic.findings import plain_link
from reportgen.analyses.clinic.survival_findings import survival_findings
from reportgen.analyses.modules.analysis import Modules
from reportgen.analyses.modules.methods import PER_BRANCH
from reportgen.analyses.modules.traits import BROAD_SIZE
from reportgen.samples import Samples
from reportgen.wording import count, listing

FEW_SAMPLES = 12  # below this, unrelated genes often correlate at 0.8
_RETOLD = 0.6  # the share of an eigengene's variance between groups, adjusted for their number
_WORDS_FOR_NAMES = 22
_MOST_DRIVEN = 4

_BEHAVIOURS = {
    "direct": "move together",
    "inverse": "move against each other",
    "absolute": "move together or against each other",
}


def is_small(samples: Samples) -> bool:
    """Tell whether a study has so few samples, or so plain a design, that modules add little."""
    return samples.is_experiment or len(samples.names) < FEW_SAMPLES


def findings(modules: Modules, samples: Samples, grid: Associations) -> tuple[list[str], int]:
    """Return the findings, and how many of the first belong in the brief."""
    if modules.table.empty:
        return [_nothing_found(modules)], 1
    clear = _clearest(modules.table, small=is_small(samples))
    first = _what_was_found(modules, clear)
    survival = survival_findings(grid, _qualified_names(modules), noun="module")
    plain, other = _variable_findings(modules, grid)
    if is_small(samples):
        brief = [f"{first} {_design_finding(modules, samples)}".strip(), *survival]
        other = [] if samples.is_experiment else [*plain, *other]
    else:
        brief = [first, *plain, *survival]
    return [
        *brief,
        *other,
        *_driver_finding(modules, clear, 1 if is_small(samples) else _MOST_DRIVEN),
    ], len(brief)


def _criterion(modules: Modules) -> str:
    options = modules.options
    searched = "after correcting" if options.correction == "tree" else "not corrected"
    return f"p\u00a0≤\u00a0{options.significance:g}, {searched} for searching all the genes"


def _nothing_found(modules: Modules) -> str:
    options, n_samples = modules.options, len(modules.eigengenes)
    start = f"No module was found: among {count(len(modules.tree_rows), 'gene')}, no group"
    moves = _BEHAVIOURS[options.measure].replace("move", "moves")
    if options.published:
        return f"{start} that {moves} is significantly enriched for a term ({_criterion(modules)})."
    text = f"{start} {moves} more tightly than chance could explain."
    if n_samples < FEW_SAMPLES:
        text += f" With {n_samples} samples, only a large and tight group could show."
    if n := len(modules.parts):
        text += (
            f" {count(n, 'cluster of genes is', 'clusters of genes are')} rich in a term, most "
            f"clearly {modules.parts['term_name'].iloc[0]}, but too unstable to be a module."
        )
    return text


def _clearest(table: pd.DataFrame, *, small: bool) -> pd.DataFrame:
    """Return the modules that a finding may name, best first."""
    if table["headline"].any() and not small:
        return table[table["headline"]]
    # The response to a treatment is often broad, and two genes tell a reader nothing.
    named = table[table["sound"] & (table["label_row"] >= 0)]
    return named.sort_values("score", ascending=False, kind="stable")


def _what_was_found(modules: Modules, clear: pd.DataFrame) -> str:
    table, options = modules.table, modules.options
    what = (
        f"{'groups' if len(table) > 1 else 'a group'} of genes that {_BEHAVIOURS[options.measure]}"
    )
    what += (
        f" and share a term ({_criterion(modules)})"
        if options.published
        else " more than chance would give"
    )
    text = f"There {'are' if len(table) > 1 else 'is'} {count(len(table), 'module')}: {what}."
    if len(table) > 1 and (trends := int(table["broad_trend"].sum())):
        text += f" Of these, {count(trends, 'is a broad trend', 'are broad trends')} of many genes."
    rows = clear.to_dict("records")
    if names := [f"{row['module']} ({row['label']})" for row in rows]:
        start = (
            "It is"
            if len(table) == 1
            else "The clearest module" + ("s are" if names[1:] else " is")
        )
        return f"{text} {start} {two_or_three(names, _WORDS_FOR_NAMES)}.{_artefacts(table)}"
    if table["sound"].any():
        return text + _artefacts(table)
    doubts = {
        "may only reflect expression level": table["may_reflect_level"].any(),
        "rests on one sample": (table["one_sample"] != "").any(),
        "loses most of its genes on resampling": (~table["stable"]).any(),
    }
    each = "Each" if len(table) > 1 else "It"
    return f"{text} {each} {listing((doubt for doubt in doubts if doubts[doubt]), last='or')}."


def _artefacts(table: pd.DataFrame) -> str:
    text = ""
    if len(level := table.loc[table["may_reflect_level"], "module"]):
        noun, are = ("Modules", "artefacts") if len(level) > 1 else ("Module", "an artefact")
        text += f" {noun} {listing(level, 3)} may be {are} of grouping genes of like abundance."
    if len(lone := table[table["one_sample"] != ""]):
        verb = "each rest" if len(lone) > 1 else "rests"
        samples = listing(lone["one_sample"].unique(), 3)
        text += f" {listing(lone['module'], 3)} {verb} on one sample ({samples})."
    return text


def _qualified_names(modules: Modules) -> dict[str, str]:
    level = "; may only reflect expression level"
    return {
        row["module"]: f"{row['module']} ({row['label']}{level * row['may_reflect_level']})"
        for row in modules.table.to_dict("records")
    }


def _design_finding(modules: Modules, samples: Samples) -> str:
    """Say how many modules only differ between groups, batches or subjects. That is no test."""
    table, n_samples = samples.table, len(samples.names)
    factors = list(samples.factors) or [n for n in samples.variables if table[n].dtype != float][:1]
    causes = {listing(factors, last="or"): [table[name] for name in factors]} if factors else {}
    causes |= {name: [table[name]] for name in samples.batches if name not in factors}
    if samples.subjects is not None:
        causes["subject"] = [samples.subjects]
    left, clauses = modules.eigengenes, []
    for name, columns in causes.items():
        cells = table.groupby(columns, observed=True, dropna=False).ngroup().to_numpy()
        if (spare := n_samples - len(np.unique(cells))) < 2:
            continue
        within = left - left.groupby(cells).transform("mean")
        retold = within.pow(2).sum() / spare <= 1 - _RETOLD
        if n := int(retold.sum()):
            clauses.append((n, name))
            left = left.loc[:, ~retold]
    sentences = []
    if clauses:
        (n, name), *others = clauses
        which = f"Of the {len(modules.table):,} modules, {n:,}"
        if n == len(modules.table):
            which = {1: "It", 2: "Both"}.get(n, f"All {n:,}")
        sentences.append(
            f"{which} mostly {'reflect' if n > 1 else 'reflects'} differences by {name}"
            + "".join(f", and {n:,} by {name}" for n, name in others)
            + "."
        )
    if n_samples < FEW_SAMPLES:
        sentences.append(f"With {n_samples} samples, a gene's place in a module is uncertain.")
    return " ".join(sentences)


def _variable_findings(modules: Modules, grid: Associations) -> tuple[list[str], list[str]]:
    """Return a finding on the variables of the samples: one for the brief, or one that is not."""
    tests = Associations(grid.table[grid.table["kind"] != "survival"])
    headline = modules.table.loc[modules.table["headline"], "module"]
    if len(best := tests.significant()):
        n = tests.table.loc[tests.table["significant"], "against"].nunique()
        text = f"{count(n, 'module follows', 'modules follow')} "
        text += listing(best["variable"], 5, "or") + " variables" * (len(best) > 6) + "."
        strong = tests.substantial(*headline) if len(headline) else pd.DataFrame()
        if strong.empty:
            return [], [text]
        top = strong.iloc[0]
        clearest = f"{top['against']} ({modules.labels[top['against']]})"
        clearest += f" {plain_link(top)}."
        return [
            f"Module {clearest}"
            if n == len(best) == 1
            else f"{text} One of the strongest links: {clearest}"
        ], []
    if len(tests.tested):
        tested = listing(tests.tested["variable"].unique(), 5, "or")
        return [], [f"No module is significantly associated with {tested}."]
    untested = listing(tests.too_few["variable"].unique(), 5, "or")
    return [], [f"There are too few samples to test the modules against {untested}."] * (
        not tests.too_few.empty
    )


def _driver_finding(modules: Modules, clear: pd.DataFrame, most: int) -> list[str]:
    table = clear[clear["drivers"] != ""]
    # The modules whose drivers are best supported, in their own order.
    support = modules.drivers.groupby("module")["log10_p_value"].min()
    table = table[table["module"].isin(support[table["module"]].nsmallest(most).index)]
    clauses = [
        f"{row.module} ({row.label}) {'in' if i else 'is rich in'} {row.drivers}"
        for i, row in enumerate(table.itertuples())
    ]
    return [f"Clues to what may lie behind the modules: {'; '.join(clauses)}."] * bool(clauses)


def cautions(modules: Modules) -> list[str]:
    if modules.options.correction == "tree" or modules.table.empty or not modules.search:
        return []
    branches = count(modules.search.n_branches, "branch", "branches")
    return [
        f"The modules' p-values are {PER_BRANCH[modules.options.correction]}. That does not "
        f"correct for searching {branches}, so weak modules may be due to chance."
    ]


def caveat(modules: Modules) -> str:
    text = "A module's name may fit few of its genes, and is no proof that a pathway is active."
    return text * bool((modules.table["label_row"] >= 0).any())


def how_to_read(modules: Modules) -> str:
    table = modules.table
    if table.empty:
        return ""
    sentences = ["Genes can move together because of a process, a cell type or a batch."]
    if (table["label_row"] >= 0).any():
        sentences.append(
            "A module is named after a pathway that holds some of its genes, often a minority; "
            "that does not show that the pathway is active."
        )
    if (table["label_row"] < 0).any():
        which = "A module that no pathway fits" if modules.search else "Each module"
        sentences.append(f"{which} is named by its most typical genes.")
    if table["broad_trend"].any():
        text = f"A broad trend has over {BROAD_SIZE} genes"
        if modules.search:
            text += f" and no pathway that holds many of them, or over {modules.options.max_size:,}"
        sentences.append(f"{text}.")
    return " ".join(sentences)
