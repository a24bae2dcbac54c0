"""Differential expression, and the gene lists that come of it."""

import re
from dataclasses import dataclass

import numpy as np
import pandas as pd

from reportgen.analyses.comparisons.design import Design, Direction
from reportgen.analyses.comparisons.shuffle_check import is_lopsided, shuffled_p
from reportgen.analyses.enrichment import p_columns
from reportgen.arrays import Bools, Floats, Ints
from reportgen.gene_lists import GeneLists
from reportgen.parallel import random_stream
from reportgen.remarks import Remarks
from reportgen.stats.corrections import ALPHA, adjust_log
from reportgen.stats.linear_model import fit_genes
from reportgen.stats.moderation import Moderated, moderate
from reportgen.stats.rows import mean_present
from reportgen.study import Prepared
from reportgen.wording import count, percent, quoted

_NEEDS_ITS_VARIABLE = re.compile(
    r"(?i)yes|no|none|true|false|low|high|neg(ative)?|[\W\d]+( or .*)?"
)


@dataclass(frozen=True, eq=False)
class Differential:
    """The test of every prepared gene."""

    design: Design
    # A row for each prepared gene, in their order: gene, gene_id, log2_fold_change,
    # mean_expression, statistic (t, or F for several groups), p_value, log10_p_value,
    # adjusted_p_value, log10_adjusted_p_value, and list (a direction, or empty).
    table: pd.DataFrame
    moderated: Moderated
    # For lopsided groups with genes to list, the p of `shuffle_check.shuffled_p`; else NaN.
    shuffled_p: float

    @property
    def withheld(self) -> bool:
        """Whether the lists were left empty because shuffled labels do as well."""
        return self.shuffled_p > ALPHA


@dataclass(frozen=True, eq=False)
class Comparison:
    """Lists of genes that differ, and the genes that they were drawn from."""

    name: str
    genes: pd.DataFrame  # a gene table: the prepared one, or a background from a file
    matrix_rows: Ints  # each gene's row in the prepared matrix, or -1
    lists: dict[Direction, Ints]  # rows of `genes`, most significant first; may be empty
    differential: Differential | None  # None for ready-made lists
    remarks: Remarks

    @property
    def design(self) -> Design | None:
        return self.differential.design if self.differential else None

    def members(self, direction: Direction) -> Bools:
        """Return a list as a mask over `genes`."""
        mask = np.zeros(len(self.genes), bool)
        mask[self.lists[direction]] = True
        return mask

    def describe(self, direction: Direction) -> str:
        """Return what the genes of a list are, such as "higher in T than in B"."""
        design = self.design
        if design is None:
            return f"in the {quoted(direction)} list"
        if design.kind == "several groups":
            return f"different between the groups of {design.variable}"
        word = "higher" if direction == "up" else "lower"
        if design.kind == "slope":
            return f"{word} as {design.variable} rises"
        control, case = design.groups
        if any(map(_NEEDS_ITS_VARIABLE.fullmatch, design.groups)):
            return f"{word} where {design.variable} is {case} than where it is {control}"
        return f"{word} in {case} than in {control}"


def compare(plan: Design | GeneLists, prepared: Prepared, *, seed: int = 0) -> Comparison:
    """Test every gene and draw up the lists, or take lists that were made elsewhere."""
    if isinstance(plan, GeneLists):
        return _take_lists(plan.among_analysed(prepared), prepared)
    response = plan.response(prepared.values)
    fit = fit_genes(response, plan.model)
    mean_expression = _mean_expression(response)
    moderated = moderate(fit, mean_expression)
    change = plan.log2_fold_change(fit.coefficients)
    signed_t = np.sign(change) * np.sqrt(moderated.f)
    table = prepared.genes[["gene", "gene_id"]].assign(
        log2_fold_change=change,
        mean_expression=mean_expression,
        statistic=moderated.f if plan.kind == "several groups" else signed_t,
        **p_columns(moderated.log_p, adjust_log(moderated.log_p)),
    )
    lists = {direction: _choose(table, plan, direction) for direction in plan.directions}
    chance = np.nan
    if any(map(len, lists.values())) and not plan.options.top and is_lopsided(plan.model):
        rng = random_stream(seed, f"labels of {plan.options.name}")
        chance = shuffled_p(plan.response(prepared.filled), plan.model, moderated, rng)
    differential = Differential(plan, table, moderated, chance)
    if differential.withheld:
        lists = {direction: rows[:0] for direction, rows in lists.items()}
    listed = np.full(len(table), "", object)
    for direction, rows in lists.items():
        listed[rows] = direction
    table["list"] = pd.Series(listed, dtype="str")
    remarks = plan.remarks + _remarks(differential)
    rows = np.arange(len(table))
    return Comparison(plan.options.name, prepared.genes, rows, lists, differential, remarks)


def _mean_expression(values: Floats) -> Floats:
    """Return the mean of the values present in each row; NaN if there are none."""
    means = values.mean(axis=1)
    with_gaps = np.isnan(means)
    means[with_gaps] = mean_present(values[with_gaps], axis=1)
    return means


def _take_lists(given: GeneLists, prepared: Prepared) -> Comparison:
    both: dict[Direction, Ints] = {"up": given.up, "down": given.down}
    lists = {direction: rows for direction, rows in both.items() if len(rows)}
    rows = given.matrix_rows(prepared)
    return Comparison(given.name, given.genes, rows, lists, None, given.remarks)


def _choose(table: pd.DataFrame, design: Design, direction: Direction) -> Ints:
    options = design.options
    change = table["log2_fold_change"].to_numpy() * (-1 if direction == "down" else 1)
    passes = (change > 0) & (change >= design.least_change)
    passes &= table["adjusted_p_value"].to_numpy() <= (1 if options.top else options.fdr)
    order = np.argsort(table["log10_p_value"].to_numpy(), kind="stable")
    return order[passes[order]][: options.top]


def _remarks(differential: Differential) -> Remarks:
    table, design = differential.table, differential.design
    name, remarks = design.options.name, Remarks()
    if untested := int(table["p_value"].isna().sum()):
        note = f"{quoted(name)} could not test {count(untested, 'gene')} with too many gaps."
        remarks += Remarks(notes=(note,))
    if differential.withheld:
        caution = (
            f"{quoted(name)} rests on a few samples among many, where outlying values pass for "
            f"changes: {percent(differential.shuffled_p)} of shuffles of the labels give genes as "
            "significant. No gene is listed. Pool the smallest groups, or leave them out with "
            "`where`."
        )
        remarks += Remarks(cautions=(caution,))
    listed = table.loc[table["list"] != "", "adjusted_p_value"]
    weak = int((listed > design.options.fdr).sum())
    if 2 * weak > len(listed):
        caution = (
            f"{quoted(name)} takes a fixed number of genes, and {weak:,} of these {len(listed):,} "
            "are not significant. Genes that vary together can make terms look enriched in such "
            "lists even where nothing differs."
        )
        remarks += Remarks(cautions=(caution,))
    return remarks
