"""What the coherence section says of the weighted test."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from reportgen.analyses.coherence.analysis import Coherence
from reportgen.analyses.coherence.weighted_enrichment import WeightedEnrichment, found_by
from reportgen.analyses.columns import (
    TERM,
)
from reportgen.document import Block, Column, Export, Heading, Paragraph, Rank, Section, Table
from reportgen.spec.coherence import CoherenceOptions
from reportgen.stats.corrections import ALPHA, CORRECTION_NAMES
from reportgen.wording import count, listing, p_clause, quoted

_IN_FULL = 2  # comparisons that get a finding, and a table in the PDF
_VERDICTS = {"both": "Both", "weighted": "Weighted only", "unweighted": "Unweighted only"}
_EXPORTED = [
    *("comparison", "direction", "source", "term_id", "term_name", "coherence_index", "overlap"),
    *("weighted_overlap", "list_size", "term_size", "background_size", "log_odds_ratio"),
    *("standard_error", "p_value", "adjusted_p_value", "unweighted_log_odds_ratio"),
    *("unweighted_p_value", "unweighted_adjusted_p_value", "fisher_p_value"),
    *("fisher_adjusted_p_value", "found_by", "test", "draws"),
]
_HOW_TO_READ = (
    "The usual test of enrichment treats genes as independent, which flatters coherent terms: when "
    "one of their genes enters a list by chance, the others follow. Resampling the samples allows "
    "for that. It is strict, above all when one difference dominates the study, so a term that "
    "passes is well supported and one that does not is not refuted. Weighting is a second view of "
    "the same list, not a more powerful test."
)


def weighted_part(results: Sequence[WeightedEnrichment], coherence: Coherence) -> Section:
    """Return the findings, blocks, methods and export for the coherence section to take in."""
    options = coherence.options
    tables = [
        r.table.assign(comparison=r.comparison.name, test=r.scheme)[_EXPORTED] for r in results
    ]
    table = pd.concat(tables, ignore_index=True) if tables else pd.DataFrame(columns=_EXPORTED)
    export = Export("weighted_enrichment", table, sheet=(table["found_by"] != "").to_numpy())
    tested = [result for result in results if len(result.table)]
    blocks: list[Block] = []
    if results:
        blocks.append(Heading("How far to trust the enrichment", "weighted-enrichment"))
    if tested:
        blocks.append(_summary(tested, options))
        blocks += [_terms(result, options, position) for position, result in enumerate(tested)]
    blocks += [Paragraph(_why_untested(r), "note") for r in results if not len(r.table)]
    return Section(
        id="weighted-enrichment",
        title="Weighted enrichment",
        findings=_findings(tested, options),
        blocks=blocks,
        how_to_read=_HOW_TO_READ if tested else "",
        cautions=[
            f"{quoted(result.comparison.name)} keeps its incoherent terms despite "
            "`coherent_only`. Its ready-made lists may come from this matrix, so choosing terms by "
            "it would be circular. Give `coherence.reference` to leave them out."
            for result in tested
            if options.coherent_only and result.circular
        ],
        methods=_methods(tested, options) if tested else "",
        exports=[export],
        headline={
            "weighted_significant": {
                result.comparison.name: int((result.table["adjusted_p_value"] <= options.fdr).sum())
                for result in results
            }
        },
    )


def _why_untested(result: WeightedEnrichment) -> str:
    name = result.comparison.name
    if not any(len(genes) for genes in result.comparison.lists.values()):
        return f"{quoted(name)} has no genes in its lists, so there is nothing to weigh."
    terms = "coherent term" if result.coherent_only else "term of the chosen sizes"
    return f"{quoted(name)} has no annotated gene in its lists, or no {terms} to test them against."


def _findings(results: Sequence[WeightedEnrichment], options: CoherenceOptions) -> list[str]:
    """Give the comparisons with a passing term a sentence each, and the others one together."""
    findings, unconfirmed, usual = [], [], 0
    for result in results:
        table = result.table
        passing = table[table["adjusted_p_value"] <= options.fdr]
        if len(passing):
            findings.append(_passing_sentence(result, passing))
        elif enriched := int((table["fisher_adjusted_p_value"] <= options.fdr).sum()):
            unconfirmed.append(quoted(result.comparison.name))
            usual += enriched
    if unconfirmed:
        findings.append(
            f"In {listing(unconfirmed, most=4)}, no term passes correction in the stricter "
            f"weighted test, which leaves {count(usual, 'result')} of the usual enrichment test "
            "unconfirmed, not refuted."
        )
    return findings[:_IN_FULL]


def _passing_sentence(result: WeightedEnrichment, passing: pd.DataFrame) -> str:
    comparison = result.comparison
    if result.scheme == "exact":
        test = "the weighted test, which takes the genes of ready-made lists to be independent"
    else:
        test = "the stricter weighted test, which allows for genes that move together"
    best = passing.sort_values(["adjusted_p_value", "fisher_p_value"], kind="stable").iloc[0]
    which = "It is" if len(passing) == 1 else "The best supported is"
    return (
        f"In {quoted(comparison.name)}, {count(len(passing), 'term')} "
        f"{'passes' if len(passing) == 1 else 'pass'} correction in {test}. {which} "
        f"{best['term_name']}, among the genes {comparison.describe(best['direction'])} "
        f"({p_clause(best['adjusted_p_value'], 'adjusted p')})."
    )


def _found_uncorrected(table: pd.DataFrame) -> pd.Series:
    return found_by(table["p_value"] <= ALPHA, table["unweighted_p_value"] <= ALPHA)


def _summary(results: Sequence[WeightedEnrichment], options: CoherenceOptions) -> Table:
    rows = []
    for result in results:
        for direction, terms in result.table.groupby("direction", sort=False):
            found = _found_uncorrected(terms[terms["fisher_adjusted_p_value"] <= options.fdr])
            rows.append(
                {
                    "list": f"{result.comparison.name}, {direction}",
                    "usual": len(found),
                    **{name: (found == name).sum() for name in _VERDICTS},
                    "pass_weighted": (terms["adjusted_p_value"] <= options.fdr).sum(),
                    "pass_unweighted": (terms["unweighted_adjusted_p_value"] <= options.fdr).sum(),
                }
            )
    notes = {
        "permutation": "For {} the sample labels were shuffled.",
        "rotation": "For {}, with covariates or too few samples to shuffle, the samples were mixed "
        "by random rotation, which takes the noise to be normal.",
        "exact": "For {} there are no samples to shuffle, so genes are taken to be independent.",
    }
    sentences = [
        f"The terms enriched by the usual (Fisher's) test at an adjusted p of {options.fdr:g}; how "
        f"many of these keep an uncorrected p of at most {ALPHA:g} with weights, without them, "
        "or both ways; and how many terms pass correction in each test.",
        *(
            note.format(_names(chosen))
            for scheme, note in notes.items()
            if (chosen := [result for result in results if result.scheme == scheme])
        ),
    ]
    if any(result.circular for result in results):
        sentences.append(
            "Such lists may come from the matrix that gave the weights, so weighting can only "
            "raise their p-values."
        )
    if any(result.coherent_only for result in results):
        sentences.append("Terms that are not coherent were left out.")
    columns = [
        Column("list", "List"),
        Column("usual", "Enriched", "integer"),
        *(Column(name, title, "integer") for name, title in _VERDICTS.items()),
        Column("pass_weighted", "Pass, weighted", "integer"),
        Column("pass_unweighted", "Pass, unweighted", "integer"),
    ]
    title, data = "Enriched terms under the weighted test.", pd.DataFrame(rows)
    return Table("weighted-summary", title, data, columns, " ".join(sentences))


def _terms(result: WeightedEnrichment, options: CoherenceOptions, position: int) -> Table:
    table = result.table
    data = table[(table["fisher_adjusted_p_value"] <= options.fdr) | (table["found_by"] != "")]
    uncorrected = {name: f"{title} (uncorrected)" for name, title in _VERDICTS.items()}
    verdict = _found_uncorrected(data).map({"": "Neither", **uncorrected})
    data = data.assign(
        odds=np.exp(data["log_odds_ratio"]),
        failed=data["found_by"] == "",
        verdict=verdict.where(data["found_by"] == "", data["found_by"].map(_VERDICTS)),
    ).sort_values(["failed", "p_value", "fisher_p_value"], kind="stable")
    columns = [
        TERM,
        Column("source", "Source", rank=Rank.DETAIL),
        Column("direction", "List"),
        Column("coherence_index", "Index", "number", decimals=1),
        Column("odds", "Odds ratio", "number", decimals=1),
        Column("p_value", "Weighted p", "p"),
        Column("adjusted_p_value", "Adjusted", "p", rank=Rank.DETAIL),
        Column("unweighted_p_value", "Unweighted p", "p"),
        Column("verdict", "Found by"),
    ]
    caption = (
        "In the odds ratio and the weighted p, a term's core genes count double and its "
        "anticorrelated genes half. Both p-values are uncorrected"
    )
    if result.scheme != "exact":
        caption += f", and {table['draws'].max():,} draws set a floor under them"
    return Table(
        f"weighted-terms-{position + 1}",
        f"{result.comparison.name}: weighted beside unweighted enrichment.",
        data,
        columns,
        f"{caption}.",
        "weighted_enrichment",
        rank=Rank.EVIDENCE if position < _IN_FULL else Rank.DETAIL,
    )


def _methods(results: Sequence[WeightedEnrichment], options: CoherenceOptions) -> str:
    sentences = [
        "For weighted enrichment, a term's genes weighed 2 or 0.5 as their median correlation with "
        "its other genes was positive or negative, and all other genes 1; odds ratios come from "
        "weighted logistic regression."
    ]
    how = {
        "permutation": "permuting the sample labels, within subjects if paired",
        "rotation": "rotating the residuals (Langsrud 2005)",
    }
    for scheme, words in how.items():
        if chosen := [result for result in results if result.scheme == scheme]:
            most = max(result.table["draws"].max() for result in chosen)
            further = f" (up to {most:,} for the smallest p-values)" * int(
                most > options.permutations
            )
            sentences.append(
                f"For {_names(chosen)}, the weighted overlap was tested, one-sided, against "
                f"{options.permutations:,} lists of the same length{further}, rebuilt after "
                f"{words} (Goeman and Bühlmann 2007)."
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
