import re
from dataclasses import replace

import numpy as np
import pytest

from reportgen.analyses.comparisons.analysis import compare
from reportgen.charts.svg import WIDTH
from reportgen.document import Figure, Paragraph, Rank, Table, walk
from reportgen.report.comparisons import comparison_sections
from reportgen.report.references import cited_in
from tests.analyses.classes.made import (
    TWO_GROUPS,
    classes_of,
    listed,
    plan,
    planted_study,
    two_groups,
)
from tests.made import make_annotation, make_prepared, make_samples

REVERSED = {"name": "reversed", "variable": "group", "case": "a", "control": "b"}


def section_of(prepared, annotation, samples, *keys, given=(), **options):
    comparisons = [*(compare(plan(samples, **each), prepared) for each in keys), *given]
    classes = [classes_of(each, prepared, annotation, **options) for each in comparisons]
    *each, together = comparison_sections(comparisons, classes, prepared, samples, coherence=None)
    return replace(
        together,
        findings=[" ".join(section.findings) for section in each],
        blocks=[block for section in each for block in section.blocks],
        cautions=[caution for section in each for caution in section.cautions],
    )


def exports(section):
    return {export.name: export.data for export in section.exports}


def prose(section):
    return " ".join(block.text for block in walk(section.blocks) if isinstance(block, Paragraph))


def blocks(section):
    return {block.id: block for block in walk(section.blocks) if isinstance(block, Table | Figure)}


@pytest.fixture(scope="module")
def planted():
    prepared, annotation = planted_study(np.random.default_rng(0), 40, [0, 0, 1, 2, 3, 4])
    prepared.values[80:120, 1::2] -= np.repeat([4.5, 6], 20)[:, None]
    return section_of(prepared, annotation, two_groups(40), TWO_GROUPS)


def test_the_finding_gives_the_direction_in_words_and_each_link_its_evidence(planted):
    assert re.search(
        r"6 of 6 pathways and gene sets changed \(5% false discovery rate\). Those higher in b "
        r'than in a include "term 00[0-3]" and "term 00[0-3]"; those lower include "term 005" and',
        planted.findings[0],
    )
    (link,) = blocks(planted)["comparison-1-links"].data.to_dict("records")
    assert {link["linked_name"], link["term_name"]} == {"term 000", "term 001"}
    assert "1 theme joins its class by co-expression" in prose(planted)
    ranked, classes = (
        exports(planted)[name].set_index("term_id") for name in ("ranked_enrichment", "classes")
    )
    assert ranked["class"].to_dict() == classes["class"].to_dict()


def test_bars_are_as_long_as_the_changes(planted):
    svg = blocks(planted)["comparison-1-bars"].graphic.svg
    bars = re.findall(
        r'<title>Term (\d+)</title>.*?<rect [^>]*width="([\d.]+)".*?>([\d.]+)-fold', svg
    )
    effects = exports(planted)["ranked_enrichment"].set_index("term_id")["effect"].abs()
    effects = effects[[f"term {name}" for name, _, _ in bars]].to_numpy()
    widths, folds = np.array([bar[1:] for bar in bars], float).T
    assert len(bars) == 5
    np.testing.assert_allclose(widths / widths.max(), effects / effects.max(), atol=1e-3)
    np.testing.assert_allclose(folds, 2**effects, atol=0.05)


def test_the_map_has_a_dot_for_each_term_and_dashes_a_link_by_co_expression(planted):
    drawing = blocks(planted)["comparison-1-map"].graphic
    assert sorted(name for dots in drawing.marks for name in dots.names) == [
        f"term 00{i}" for i in range(6)
    ]
    assert drawing.svg.count("stroke-dasharray") == 1


def test_ticks_crowd_at_the_end_to_which_a_term_leans(planted):
    marks = blocks(planted)["comparison-1-running"].graphic.marks
    assert len(marks) == 4
    for panel, ticks in enumerate(marks):
        places = ticks.x / (WIDTH / 4) - panel
        assert (places < 0.25).all() if ticks.names[0] < "G00080" else (places > 0.85).all()


def test_noise_gives_headers_alone_and_claims_nothing():
    prepared = make_prepared(np.random.default_rng(1).normal(8, 1, (300, 6)))
    annotation = make_annotation(prepared, {"one": range(20), "two": range(20, 50)})
    section = section_of(prepared, annotation, two_groups(6), TWO_GROUPS)
    assert "No gene is clearly" in section.findings[0]
    assert re.search(
        r"No pathway stands out.* With these 6 samples.* \d\.\d-fold", section.findings[0]
    )
    assert "Leading genes" in section.methods and "gene list" not in section.methods
    assert "class" not in section.methods
    tables = exports(section)
    assert tables["classes"].empty and tables["enrichment"].empty
    assert {"comparison", "direction", "source", "class", "term_id", "link"} <= {*tables["classes"]}
    assert len(tables["ranked_enrichment"]) == 2
    printed = [b.id for b in walk(section.blocks) if isinstance(b, Figure) and b.rank < Rank.DETAIL]
    assert printed == ["comparison-1-volcano"]


def test_the_overlap_of_comparisons_counts_direction():
    prepared, annotation = planted_study(np.random.default_rng(2), 40, [0, 1])
    given = listed(prepared, range(10), range(35, 60))
    section = section_of(prepared, annotation, two_groups(40), TWO_GROUPS, REVERSED, given=[given])
    overlap = exports(section)["comparison_overlap"]
    counts = overlap[["in_both", "same_direction", "opposite"]].values.tolist()
    assert counts == [[40, 0, 40], [15, 10, 5], [15, 5, 10]]
    assert overlap["correlation"][0] == pytest.approx(-1)


def test_too_few_samples_for_links_are_said_to_be_so():
    prepared, annotation = planted_study(np.random.default_rng(3), 3, [0, 0, 1])
    section = section_of(prepared, annotation, make_samples(group=list("aba")), TWO_GROUPS)
    assert "too few samples to test whether terms are co-expressed" in prose(section)


@pytest.mark.parametrize("n_genes", [2, 5, 50])
@pytest.mark.parametrize("size", [1, 10])
def test_the_smallest_studies_get_a_section(n_genes, size):
    prepared = make_prepared(np.random.default_rng(4).normal(8, 1, (n_genes, 3)))
    annotation = make_annotation(prepared, {"first": [0], "all": range(n_genes)})
    samples = make_samples(group=list("aab"), age=[1.0, 5, 6])
    keys = (
        TWO_GROUPS | {"top": 3},
        {"name": "age", "variable": "age"},
        {"name": "any", "variable": "group"},
    )
    section = section_of(
        prepared, annotation, samples, *keys, given=[listed(prepared, [0])], min_term_size=size
    )
    assert len(section.findings) == 4
    assert len(exports(section)["differential"]) == 3 * n_genes
    assert any("group of one" in caution for caution in section.cautions)


def test_the_methods_follow_the_settings_and_cite_only_what_was_used():
    study = planted_study(np.random.default_rng(5), 12, [0, 1])
    given = [listed(study[0], range(40))]
    section = section_of(*study, two_groups(12), given=given, correction="hommel", ease=True)
    assert "EASE" in section.methods and "linear model" not in section.methods
    assert [reference.split()[0] for reference in cited_in(section.methods)] == [
        "Henegar",
        "Hommel",
        "Hosack",
    ]
