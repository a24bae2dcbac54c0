"""Differential expression, and the gene lists that come of it."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from reportgen.analyses.comparisons.design import Design, Direction
from reportgen.analyses.comparisons.lookalikes import find_lookalikes
from reportgen.analyses.comparisons.precision import library_ratio, needs_weights, weigh_counts
from reportgen.analyses.comparisons.presence import find_one_sided
from reportgen.analyses.comparisons.shuffle_check import rests_on_few, shuffled_p
from reportgen.analyses.comparisons.trajectories import name_trajectories
from reportgen.analyses.comparisons.within_subjects import allow_for_doubt, correlate_within
from reportgen.analyses.enrichment import p_columns
from reportgen.arrays import Bools, Floats, Ints
from reportgen.gene_lists import GeneLists, choose_genes
from reportgen.parallel import random_stream
from reportgen.remarks import Remarks
from reportgen.spec.comparison import ComparisonOptions
from reportgen.stats.corrections import ALPHA, adjust_log
from reportgen.stats.linear_model import Fit, fit_genes
from reportgen.stats.moderation import Moderated, moderate, unmoderated
from reportgen.stats.rows import by_rows, mean_present
from reportgen.study import Prepared
from reportgen.wording import count, listing, percent, quoted

_GENES_FOR_WEIGHTS = 2_000
_HANDFUL = 10
_FEW_UNITS = 8  # for each tested column
_STRAYS_MATTER = 200  # units; among more, a few wrong labels change little


@dataclass(frozen=True, eq=False)
class Differential:
    """The test of every prepared gene."""

    design: Design  # with the weights and the correlation that were estimated
    # A row for each prepared gene, in their order: gene, gene_id, log2_fold_change,
    # mean_expression, statistic (t, or F for several contrasts), p_value, log10_p_value,
    # adjusted_p_value, log10_adjusted_p_value, significant, list (a direction, or empty),
    # only_in (the one group in which the gene is seen, or empty) and trajectory (or empty).
    table: pd.DataFrame
    moderated: Moderated
    # Where the test rests on few and lists genes, the p of `shuffle_check.shuffled_p`; else NaN.
    shuffled_p: float
    changes: Floats  # genes x contrasts
    lookalikes: tuple[str, ...]  # samples that look like the other group
    library_ratio: float  # the largest library over the smallest

    @property
    def withheld(self) -> bool:
        """Whether the lists were left empty because shuffled labels do as well."""
        return self.shuffled_p > ALPHA

    @property
    def handful(self) -> bool:
        """Whether so few samples list so few genes that chance could have sorted them.

        A gene that is either on or off, as by sex, splits 3 against 3 perfectly one time in ten
        when half the samples have it. No test can tell that from a real change.
        """
        listed = int((self.table["list"] != "").sum())
        n_units, n_tested = self.design.model.tested.shape
        return 0 < listed <= _HANDFUL and n_units <= _FEW_UNITS * n_tested


@dataclass(frozen=True, eq=False)
class Comparison:
    """Lists of genes that differ, and the genes that they were drawn from."""

    name: str
    genes: pd.DataFrame  # a gene table: the prepared one, or a background from a file
    matrix_rows: Ints  # each gene's row in the prepared matrix, or -1
    lists: dict[Direction, Ints]  # rows of `genes`, most significant first; may be empty
    differential: Differential | None  # None for what was made elsewhere
    remarks: Remarks
    # The columns of `Differential.table`, row for row with `genes`; None for ready-made lists.
    statistics: pd.DataFrame | None = None
    options: ComparisonOptions | None = None  # whose cuts were made on `statistics`
    program: str = ""  # what made results elsewhere, if its table tells

    @property
    def design(self) -> Design | None:
        return self.differential.design if self.differential else None

    @property
    def in_sds(self) -> bool:
        """Whether changes are in standard deviations, and so no fold changes."""
        return bool(self.design and self.design.in_sds)

    @property
    def inseparable(self) -> tuple[str, ...]:
        """The batches that the comparison cannot be told from."""
        return self.design.inseparable if self.design else ()

    @property
    def qualifier(self) -> str:
        """A clause that every finding needs, to stand before its full stop; or nothing."""
        if not self.inseparable:
            return ""
        return f"; but this cannot be told apart from an effect of {listing(self.inseparable)}"

    def members(self, direction: Direction) -> Bools:
        """Return a list as a mask over `genes`."""
        mask = np.zeros(len(self.genes), bool)
        mask[self.lists[direction]] = True
        return mask

    def describe(self, direction: Direction) -> str:
        """Return what the genes of a list are, such as "higher in T than in B"."""
        if design := self.design:
            return design.question.changed or design.contrasts[0].describe(direction == "up")
        if self.options is None:
            return f"in the {quoted(direction)} list"
        case, control = (" or ".join(side) for side in (self.options.case, self.options.control))
        word = "higher" if direction == "up" else "lower"
        return f"{word} in {case} than in {control}" if case else word


def compare(plan: Design | GeneLists, prepared: Prepared | None, *, seed: int = 0) -> Comparison:
    """Test every gene and draw up the lists, or take what was made elsewhere.

    Only that can do without a matrix.
    """
    if isinstance(plan, GeneLists):
        return _take_lists(plan, prepared)
    assert prepared
    design, fit, moderated, means = _test_genes(plan, prepared)
    options, change = design.options, design.log2_fold_change(fit.coefficients)
    table = prepared.genes[["gene", "gene_id"]].assign(
        log2_fold_change=change,
        mean_expression=means,
        statistic=np.sign(change) * np.sqrt(moderated.f) if design.signed else moderated.f,
        **p_columns(moderated.log_p, adjust_log(moderated.log_p)),
    )
    lists = {
        side: choose_genes(table, options, side, design.least_change) for side in design.directions
    }
    chance = np.nan
    if any(map(len, lists.values())) and not options.top and rests_on_few(design.model):
        rng = random_stream(seed, f"labels of {options.name}")
        chance = shuffled_p(design.response(prepared.filled), design.model, moderated, rng)
        lists = {side: rows[:0] if chance > ALPHA else rows for side, rows in lists.items()}
    lookalikes: tuple[str, ...] = ()
    if design.kind == "two groups":
        if len(design.model.blocks) <= _STRAYS_MATTER:
            strays = find_lookalikes(design.response(prepared.filled), design.model)
            lookalikes = tuple(design.labels.index[strays[design.units]])
        if prepared.missing_is_unseen:
            table, lists = _with_one_sided(table, lists, design, prepared)
    table = _marked(table, lists, options)
    changes = design.changes(np.nan_to_num(fit.coefficients))
    if design.kind == "time course" and not design.signed:
        table.loc[lists["changed"], "trajectory"] = name_trajectories(changes[lists["changed"]])
    ratio = library_ratio(design, prepared)
    differential = Differential(design, table, moderated, chance, changes, lookalikes, ratio)
    remarks, rows = design.remarks + _remarks(differential), np.arange(len(table))
    return Comparison(
        options.name, prepared.genes, rows, lists, differential, remarks, table, options
    )


def _test_genes(design: Design, prepared: Prepared) -> tuple[Design, Fit, Moderated, Floats]:
    """Estimate what the errors are like, then fit and test. Last comes each gene's mean."""
    model, weights, within = design.model, None, None
    means = by_rows(prepared.values, lambda rows: mean_present(design.response(rows), axis=1))
    if needs_weights(design, prepared):
        response, weights = weigh_counts(design, prepared)
        some = weights[:: len(weights) // _GENES_FOR_WEIGHTS + 1]
        by_unit = np.exp(np.log(some).mean(axis=0, dtype=float))
        model = replace(model, weights=by_unit / by_unit.mean())
    else:
        response = design.response(prepared.values)
    if model.subjects is not None:
        within = correlate_within(response, model)
        model = replace(model, correlation=within.typical)
    fit = fit_genes(response, model, weights=weights, correlations=within.each if within else None)
    if prepared.standardised:
        # The more a z-scored gene changes, the smaller its residuals: a prior would undo that.
        moderated = unmoderated(fit)
    else:  # weights hold the trend, if there are any
        moderated = moderate(fit, means if weights is None else np.zeros(len(means)))
    if within:
        moderated = allow_for_doubt(moderated, fit, within, model)
    if weights is not None:  # variances go back to the scale of the values
        scale = weights.mean(axis=1, dtype=float)
        moderated = replace(
            moderated,
            variance=moderated.variance / scale,
            prior_variance=moderated.prior_variance / scale,
        )
    return replace(design, model=model, in_sds=prepared.standardised), fit, moderated, means


def _take_lists(given: GeneLists, prepared: Prepared | None) -> Comparison:
    rows = np.full(len(given.genes), -1)
    if prepared:
        given = given.among_analysed(prepared)
        rows = given.matrix_rows(prepared)
    both: dict[Direction, Ints] = {"up": given.up, "down": given.down}
    if given.results is None:
        lists = {direction: listed for direction, listed in both.items() if len(listed)}
        return Comparison(given.name, given.genes, rows, lists, None, given.remarks)
    results = given.results
    theirs = results.table.reindex(given.genes["gene"]).reset_index(drop=True)
    table = _marked(given.genes[["gene", "gene_id"]].join(theirs), both, results.options)
    remarks = given.remarks + _weak_lists(table, given.name)
    return Comparison(
        given.name, given.genes, rows, both, None, remarks, table, results.options, results.program
    )


def _with_one_sided(
    table: pd.DataFrame, lists: dict[Direction, Ints], design: Design, prepared: Prepared
) -> tuple[pd.DataFrame, dict[Direction, Ints]]:
    """Give the genes of one group only their own p-values, and the ends of the lists."""
    found = find_one_sided(design.response(prepared.values), design.model.tested[:, 0] == 1)
    table = table.assign(only_in="")
    table.loc[found.rows, "only_in"] = np.array(design.groups)[found.in_case.astype(int)]
    for name, values in p_columns(np.log(found.p), np.log(found.false_discovery_rate)).items():
        table.loc[found.rows, name] = values
    sure = (found.false_discovery_rate <= design.options.fdr) & (design.options.top is None)
    return table, {
        side: np.append(rows, found.rows[sure & (found.in_case == (side == "up"))])
        for side, rows in lists.items()
    }


def _marked(
    table: pd.DataFrame, lists: dict[Direction, Ints], options: ComparisonOptions
) -> pd.DataFrame:
    listed = np.full(len(table), "", object)
    for direction, rows in lists.items():
        listed[rows] = direction
    return table.assign(
        significant=table["adjusted_p_value"] <= options.fdr,
        list=pd.Series(listed, dtype="str"),
        only_in=table.get("only_in", ""),
        trajectory="",
    )


def _remarks(differential: Differential) -> Remarks:
    table, design = differential.table, differential.design
    name, remarks = quoted(design.options.name), _weak_lists(table, design.options.name)
    if untested := int(table["p_value"].isna().sum()):
        note = f"{name} could not test {count(untested, 'gene')} seen in too few of its samples."
        remarks += Remarks(notes=(note,))
    if differential.withheld:
        caution = (
            f"{name} rests on a few samples among many, where outlying values pass for changes: "
            f"{percent(differential.shuffled_p)} of shuffles of the labels give genes as "
            "significant. No gene is listed."
        )
        advice = f"In {name}, pool the smallest groups, or leave them out with `where`."
        remarks += Remarks(cautions=(caution,), advice=(advice,))
    if strays := differential.lookalikes:
        labelled = listing(f"{sample} (labelled {design.labels[sample]})" for sample in strays)
        caution = (
            f"In {name}, {labelled} {'look' if strays[1:] else 'looks'} like the other group. A "
            "wrong label or the wrong tissue would hide real differences: check the records."
        )
        advice = (
            f"If the records of {listing(strays)} show a mistake, correct the sample table or use "
            "`samples.exclude`. Leaving out samples only because they disagree makes p-values "
            "too small."
        )
        remarks += Remarks(cautions=(caution,), advice=(advice,))
    return remarks


def _weak_lists(table: pd.DataFrame, name: str) -> Remarks:
    listed = table.loc[table["list"] != "", "significant"]
    weak = int((~listed).sum())
    caution = (
        f"{quoted(name)} takes a fixed number of genes, and {weak:,} of these {len(listed):,} "
        "are not significant. Genes that vary together can make terms look enriched in such "
        "lists even where nothing differs."
    )
    return Remarks(cautions=(caution,) if 2 * weak > len(listed) else ())
