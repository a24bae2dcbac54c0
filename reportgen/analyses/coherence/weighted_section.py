"""What a comparison's section takes from the weighted test: a mark, a table and the methods."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from reportgen.analyses.coherence.weighted_enrichment import WeightedEnrichment
from reportgen.analyses.columns import SOURCE, TERM
from reportgen.document import Block, Column, Details, Export, Section, Table
from reportgen.stats.corrections import CORRECTION_NAMES
from reportgen.wording import listing, quoted

_EXPORTED = [
    *("comparison", "direction", "source", "term_id", "term_name", "coherence_index", "overlap"),
    *("weighted_overlap", "list_size", "term_size", "background_size", "log_odds_ratio"),
    *("standard_error", "p_value", "adjusted_p_value", "unweighted_log_odds_ratio"),
    *("unweighted_p_value", "unweighted_adjusted_p_value", "fisher_p_value"),
    *("fisher_adjusted_p_value", "found_by", "test", "draws"),
]
_ROUNDED = "log_odds_ratio", "standard_error", "unweighted_log_odds_ratio"


def weighted_terms(result: WeightedEnrichment | None) -> set[tuple[str, str, str]]:
    """Return the direction, source and id of each term with which the weighted test agrees."""
    if result is None or result.table.empty:
        return set()
    passed = result.table[result.table["agrees"]]
    return set(zip(passed["direction"], passed["source"], passed["term_id"], strict=True))


def weighted_export(results: Sequence[WeightedEnrichment]) -> Export:
    tables = [
        result.table.assign(comparison=result.comparison.name, test=result.scheme)[_EXPORTED]
        for result in results
        if len(result.table)
    ]
    table = pd.concat(tables, ignore_index=True) if tables else pd.DataFrame(columns=_EXPORTED)
    table = table.round(dict.fromkeys(_ROUNDED, 4))
    return Export("weighted_enrichment", table, sheet=(table["found_by"] != "").to_numpy())


def weighted_part(result: WeightedEnrichment, anchor: str) -> Section:
    """Return what a comparison's section takes in, none of which is printed."""
    return Section(anchor, "", [], _blocks(result, anchor), advice=_advice(result))


def _advice(result: WeightedEnrichment) -> list[str]:
    if not (result.options.coherent_only and result.circular and len(result.table)):
        return []
    return [
        f"The weighted test of {quoted(result.comparison.name)} keeps its incoherent terms despite "
        "`coherent_only`. Its lists may come from this matrix, so choosing terms by it would be "
        "circular. Give `coherence.reference` to leave them out."
    ]


def _blocks(result: WeightedEnrichment, anchor: str) -> list[Block]:
    """Return the fold with the terms that pass, with weights or without, if any do."""
    if result.table.empty or not (found := result.table["found_by"] != "").any():
        return []
    data = result.table[found].sort_values(["p_value", "fisher_p_value"], kind="stable")
    chance = (
        "Genes are taken to be independent, as there are no samples to resample."
        if result.scheme == "exact"
        else "Chance is a list rebuilt from resampled samples, which allows for genes that move "
        f"together; {data['draws'].max():,} draws set a floor under p."
    )
    table = Table(
        f"{anchor}-weighted-terms",
        "Weighted beside unweighted enrichment.",
        data.assign(odds=np.exp(data["log_odds_ratio"])),
        (
            TERM,
            SOURCE,
            Column("direction", "List"),
            Column("odds", "Odds ratio", "number", decimals=1),
            Column("adjusted_p_value", "Adjusted p", "p"),
            Column("unweighted_adjusted_p_value", "Without weights", "p"),
            Column("found_by", "Found by"),
        ),
        "A second view of the lists, which changes no verdict: genes that move with their term "
        f"count double, and those that move against it half. {chance}",
    )
    return [Details(f"{anchor}-weighted", "The weighted test", [table])]


def weighted_methods(results: Sequence[WeightedEnrichment]) -> str:
    results = [result for result in results if len(result.table)]
    if not results:
        return ""
    options = results[0].options
    sentences = [
        "For weighted enrichment (Montaner et al. 2009), a term's genes weighed 2 or 0.5 as their "
        "median correlation with its other genes was positive or negative, and all other genes 1; "
        "odds ratios come from weighted logistic regression."
    ]
    how = {
        "permutation": "permuting the sample labels",
        "rotation": "rotating the residuals (Langsrud 2005)",
    }
    for scheme, words in how.items():
        if chosen := [result for result in results if result.scheme == scheme]:
            most = max(result.table["draws"].max() for result in chosen)
            further = f" (up to {most:,} for the smallest p-values)" * int(
                most > options.permutations
            )
            paired = [r for r in chosen if r.comparison.design and r.comparison.design.paired]
            within = " within subjects" if paired else ""
            within += f" for {_names(paired)}" if 0 < len(paired) < len(chosen) else ""
            sentences.append(
                f"For {_names(chosen)}, the weighted overlap was tested, one-sided, against "
                f"{options.permutations:,} lists of the same length{further}, rebuilt (Goeman and "
                f"Bühlmann 2007) after {words}{within}."
            )
    if chosen := [result for result in results if result.scheme == "exact"]:
        sentences.append(
            f"For {_names(chosen)}, the weighted overlap was tested against its exact distribution "
            "in random lists, which assumes independent genes"
            + ("; the larger of this p and Fisher's was kept." if chosen[0].circular else ".")
        )
    if chosen := [result for result in results if result.coherent_only]:
        sentences.append(f"For {_names(chosen)}, only terms with an index above 95 were tested.")
    correction = CORRECTION_NAMES[options.correction]
    return " ".join([*sentences, f"Each list and source was adjusted by itself ({correction})."])


def _names(results: Sequence[WeightedEnrichment]) -> str:
    return listing((quoted(result.comparison.name) for result in results), most=len(results))
