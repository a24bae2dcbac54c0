"""The manuscript's sentences on the comparisons."""

import math
from collections.abc import Iterator, Sequence

from reportgen.analyses.comparisons.analysis import Comparison, Differential
from reportgen.analyses.comparisons.precision import UNEVEN_LIBRARIES
from reportgen.analyses.comparisons.shuffle_check import SHUFFLES
from reportgen.analyses.comparisons.wording import describe_cuts, describe_design
from reportgen.wording import count, listing, number, p_clause, quoted


def comparison_methods(comparisons: Sequence[Comparison]) -> str:
    tested = [comparison.differential for comparison in comparisons if comparison.differential]
    sentences = [*_of_all(tested)] if tested else []
    cuts = {describe_cuts(each.design.options, each.design) for each in tested}
    if shared := len(cuts) == 1 < len(tested):
        sentences.append(f"Genes were listed by {cuts.pop()}.")
    for comparison in comparisons:
        name, genes = quoted(comparison.name), count(len(comparison.genes), "gene")
        if comparison.differential:
            sentences += _of_one(comparison.differential, name, cuts_told=shared)
        elif comparison.options:
            sentences.append(
                f"{name} took its statistics from a table made with "
                f"{comparison.program or 'another program'}; of {genes}, those were listed that "
                f"met {describe_cuts(comparison.options, None)}."
            )
        else:
            sentences.append(f"{name} took its gene lists as given, from a background of {genes}.")
    return " ".join(sentences)


def _of_all(tested: Sequence[Differential]) -> Iterator[str]:
    weighted = [quoted(d.design.options.name) for d in tested if d.design.model.weights is not None]
    trend = " that follow a trend on mean expression (Law et al. 2014)"
    if tested[0].design.in_sds:
        yield "A linear model was fitted to each gene's z-scores, with the gene's own variance."
    else:
        yield (
            "A linear model was fitted to each gene, with empirical-Bayes variances (Smyth 2004)"
            f"{trend * (len(weighted) < len(tested))}."
        )
    if weighted:
        which = f"in {listing(weighted)} " * (len(weighted) < len(tested))
        yield (
            f"As the libraries {which}differ more than {UNEVEN_LIBRARIES}-fold in size, each count "
            f"was given a precision weight{' in place of that trend' * bool(which)} (voom; Law et "
            "al. 2014)."
        )
    yield (
        "P-values were adjusted over genes for the false discovery rate (Benjamini and Hochberg "
        "1995)."
    )
    if any((d.table["only_in"] != "").any() for d in tested):
        yield (
            "For genes seen in one group only, the false discovery rate was estimated from the "
            "genes seen as often but in both groups (Barber and Candès 2015)."
        )


def _of_one(differential: Differential, name: str, *, cuts_told: bool) -> Iterator[str]:
    design = differential.design
    kind = "an ordinary" if design.in_sds else "a moderated"
    what = describe_design(design, with_coefficients=False)
    shuffles, test = "", "t" if design.model.tested.shape[1] == 1 else "F"
    if not math.isnan(differential.shuffled_p):
        shuffles = (
            ", provided that, the design being unbalanced, the best genes outdid those of "
            f"{SHUFFLES} shuffles of the labels ({p_clause(differential.shuffled_p)})"
        )
    cuts = f"; genes were listed by {describe_cuts(design.options, design)}{shuffles}"
    yield f"{name} compared {what}, by {kind} {test} test{cuts * bool(shuffles or not cuts_told)}."
    if df := design.question.curve_df:
        curve = f"a natural spline with {df} degrees of freedom" if df > 1 else "a straight line"
        yield f"Time was modelled as {curve}."
    if len(design.model.blocks) < len(design.units):
        yield "Like samples of one subject were averaged first."
    if design.model.subjects is not None:
        yield (
            "The correlation within subjects was estimated for each gene by restricted "
            "likelihood and shrunk towards the consensus of all genes, "
            f"{number(design.model.correlation)} (after Smyth et al. 2005)."
        )
