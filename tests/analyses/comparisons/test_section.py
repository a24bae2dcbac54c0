"""What the report says and draws of a comparison's genes."""

import numpy as np
import pytest

from reportgen.analyses.comparisons.methods import comparison_methods
from reportgen.analyses.comparisons.overview import design_record, overview_section
from reportgen.analyses.comparisons.section import genes_section
from reportgen.document import Figure, Rank, Table
from reportgen.plan import GenesOfInterest
from reportgen.remarks import Remarks, Skipped
from reportgen.report.comparisons import comparison_sections
from reportgen.report.genes_of_interest import genes_of_interest_section
from tests.analyses.comparisons import made
from tests.analyses.comparisons.made import BETWEEN, TWO_GROUPS, crossed, experiment, noise, run
from tests.made import make_prepared

COLUMNS = crossed(2, group="ab", cell="xy", hour=[0, 1, 5])
SAMPLES = experiment(**COLUMNS, factors=("group", "cell"))
# By its figure: a design's keys, and the samples in which its genes differ.
DESIGNS = {
    "volcano": (TWO_GROUPS, "group == 'b'"),
    "responses": (TWO_GROUPS | BETWEEN, "group == 'b' and cell == 'y'"),
    "trajectories": ({"time": "hour"}, "hour > 0"),
    "top-genes": (TWO_GROUPS | {"time": "hour"}, "group == 'b' and hour > 0"),
}


def planted(figure):
    values = noise(np.random.default_rng(0), 24, 500) / 2
    values[:50] += np.outer([3] * 30 + [-3] * 20, SAMPLES.table.eval(DESIGNS[figure][1]))
    return values


@pytest.fixture
def values():
    return planted("volcano")


def section_of(values, samples=SAMPLES, **keys):
    comparison = run(values, samples, **keys)
    return comparison, genes_section(comparison, make_prepared(values), samples, "c")


def key_blocks(section):
    return [
        block
        for block in section.blocks
        if block.rank == Rank.KEY and isinstance(block, Figure | Table)
    ]


def test_the_finding_gives_the_cuts_and_the_genes_that_top_the_table(values):
    comparison, section = section_of(values, **TWO_GROUPS, where={"hour": 0})
    table = key_blocks(section)[1].data
    up, down = (list(table["gene"][table["list"] == side]) for side in ("up", "down"))
    assert section.findings == [
        "Among the samples whose hour is 0, 30 genes are at least 1.5 times higher in b than in a "
        f"(4 against 4 samples; 5% false discovery rate, allowing for cell), led by {up[0]}, "
        f"{up[1]} and {up[2]}; 20 are lower, led by {down[0]}, {down[1]} and {down[2]}."
    ]
    np.testing.assert_allclose(table["fold_change"], 8, rtol=0.3)
    assert design_record([comparison], SAMPLES)["comparisons"][0]["covariates"] == ["cell"]


@pytest.mark.parametrize("figure", DESIGNS)
def test_each_design_opens_with_its_own_compact_figure_and_a_table(figure):
    drawn, table = key_blocks(section_of(planted(figure), **DESIGNS[figure][0])[1])
    assert drawn.id == f"c-{figure}" and isinstance(table, Table)
    assert int(drawn.graphic.svg.split('height="')[1].split('"')[0]) <= 260


@pytest.mark.parametrize(
    "keys", [*(keys for keys, _ in DESIGNS.values()), {"variable": "hour"}, {"variable": "cell"}]
)
def test_noise_has_no_key_block_and_says_so(keys):
    _, section = section_of(noise(np.random.default_rng(1), 24, 200), **keys)
    assert section.findings[0].startswith(
        ("No gene is clearly", "No gene clearly")
    ) and not key_blocks(section)


def is_linear(values, places, sign):
    return np.corrcoef(values, places)[0, 1] == pytest.approx(sign)


def test_the_volcano_has_each_gene_at_its_change_and_significance(values):
    comparison, section = section_of(values, **TWO_GROUPS)
    (dots,) = section.blocks[0].graphic.marks
    table = comparison.statistics.set_index("gene").loc[dots.names]
    assert is_linear(table["log2_fold_change"], dots.x, 1)
    assert is_linear(table["log10_p_value"], dots.y, 1)
    assert f">{table.index[0]}</text>" in section.blocks[0].graphic.svg


def test_an_interaction_draws_each_groups_response():
    values = planted("responses")
    (dots,) = section_of(values, **TWO_GROUPS | BETWEEN)[1].blocks[0].graphic.marks
    cells = values[[int(name[1:]) for name in dots.names]].reshape(-1, 2, 2, 6).mean(axis=3)
    in_x, in_y = (cells[:, 1] - cells[:, 0]).T
    assert is_linear(in_x, dots.x, 1) and is_linear(in_y, dots.y, -1)


def test_a_course_has_each_sample_at_its_time_and_value():
    values = planted("top-genes")
    comparison, section = section_of(values, **TWO_GROUPS, time="hour")
    dots = section.blocks[0].graphic.marks[0]
    assert is_linear(values[comparison.lists["changed"][0]], dots.y, -1)
    assert is_linear(COLUMNS["hour"][:12], dots.x[:12], 1)


def test_paired_samples_are_joined(values):
    samples = experiment(group=COLUMNS["group"], person=[*"pqrstuvwxyzA" * 2], subject="person")
    figures = [b for b in section_of(values, samples, **TWO_GROUPS)[1].blocks if type(b) is Figure]
    assert figures[1].rank == Rank.EVIDENCE
    assert "Grey lines join the samples of one subject" in figures[1].caption


def test_the_overview_says_what_comparisons_share(values):
    each = [run(values, SAMPLES, **TWO_GROUPS, name=cell, where={"cell": cell}) for cell in "xy"]
    assert overview_section(each).findings == [
        '"x" (50 changed genes) and "y" (50) share 50 genes, all in the same direction. '
        "Unrelated lists would share about 5."
    ]
    whole = run(values, SAMPLES, **TWO_GROUPS)
    first, second = overview_section([each[0], whole, each[1]]).findings
    assert "the same samples" in first and second.startswith("50 genes change in all 3")


@pytest.mark.parametrize(("figure", "warned"), [("responses", True), ("volcano", False)])
def test_an_average_over_a_factor_that_interacts_is_called_one(figure, warned):
    values = planted(figure)
    both = [run(values, SAMPLES, **keys) for keys in (TWO_GROUPS, TWO_GROUPS | BETWEEN)]
    sections = comparison_sections(
        both, Skipped("Off."), make_prepared(values), SAMPLES, coherence=None
    )
    warning = "an average: for some genes the change depends on cell."
    assert sections[0].findings[0].endswith(warning) == warned
    assert warning not in sections[1].findings[0]


def test_genes_of_interest_are_told_with_their_size_or_why_they_are_not_counted(values):
    values[60] = np.where(SAMPLES.table["group"] == "b", 0.5, 0) + values[60] / 10
    comparison = run(values, SAMPLES, **TWO_GROUPS)
    wanted = GenesOfInterest({f"G{row:05}": row for row in (0, 60, 100)}, Remarks())
    fold = 2 ** comparison.statistics["log2_fold_change"][0]
    assert genes_of_interest_section(wanted, [comparison]).findings == [
        f"test: G00000 ({fold:.1f}-fold) is higher in b than in a. G00060 (1.4-fold) is "
        "significant, but short of the cut-off. No clear change is seen in G00100."
    ]


def test_methods_name_only_what_ran(values):
    rng, six = np.random.default_rng(0), experiment(group=[*"aaabbb"])
    counts = made.draw_counts(rng, noise(rng, 6, 300), [1, 1, 1, 1, 1, 0.1])
    partly = experiment(group=[*"aaabbb"], person=[*"pqrpqs"], subject="person")
    ran = {
        "voom": run(made.from_counts(counts, six), six, **TWO_GROUPS),
        "restricted likelihood": run(values[:, :6], partly, **TWO_GROUPS),
        "natural spline": run(values[:, :9], experiment(hour=range(9)), time="hour"),
    }
    for word, comparison in ran.items():
        assert [other for other in ran if other in comparison_methods([comparison])] == [word]


def test_an_interaction_gives_both_responses_and_says_which_is_stronger():
    _, section = section_of(planted("responses"), **DESIGNS["responses"][0])
    table = key_blocks(section)[1]
    shown = {column.title: table.data[column.key] for column in table.columns}
    np.testing.assert_allclose(shown["Response in x, log2"], 0, atol=0.6)
    np.testing.assert_allclose(shown["Response in y, log2"].abs(), 3, atol=0.6)
    assert section.findings[0].endswith("of these genes, the response is stronger in y.")


def test_a_course_names_the_time_of_each_largest_change():
    values = noise(np.random.default_rng(0), 24, 500) / 2
    values[:20] += 3 * SAMPLES.table.eval("hour == 1").to_numpy()
    _, section = section_of(values, time="hour")
    assert set(key_blocks(section)[1].data["when"]) == {"hour 1"}
