from xml.etree import ElementTree

import numpy as np
import pytest

from reportgen.analyses.coherence.section import coherence_section
from reportgen.document import Details, Figure, Rank, Table, walk
from tests.analyses.coherence.made import Made, planted
from tests.made import random_sets

SVG = "{http://www.w3.org/2000/svg}"


def block(section, name):
    return next(b for b in walk(section.blocks) if getattr(b, "id", "") == name)


def export(section, name):
    return next(e.data for e in section.exports if e.name == name)


@pytest.fixture(scope="module")
def section():
    study, _ = planted()
    coherence = study.score()
    featured = [("Sets", "T0009"), ("Sets", "T0000"), ("Sets", "not scored")]
    return coherence_section(coherence, study.prepared, featured=featured)


def test_the_finding_counts_after_correction_and_gives_the_strength(section):
    assert section.findings[0].startswith(
        "In 2 of 152 pathways and gene sets, the genes rise and fall together (5% false discovery "
        "rate)."
    )
    r = export(section, "coherence").set_index("term_id").loc["T0000", "median_correlation"]
    assert f'highest in "T0000" (r\u00a0=\u00a0{r:.2f}) and "T0001"' in section.findings[0]
    assert "this study's 24 samples" in section.findings[1]
    assert "5 bins of mean expression" in section.methods
    assert "sizes above" not in section.methods


def test_bars_run_from_chance_to_each_terms_correlation(section):
    (figure,) = [b for b in section.blocks if b.rank is Rank.KEY]
    drawn = ElementTree.fromstring(figure.graphic.svg)
    ticks = {t.text: float(t.get("x")) for t in drawn.iter(f"{SVG}text")}
    bars = [(float(r.get("x")), float(r.get("width"))) for r in drawn.iter(f"{SVG}rect")]
    ends = (np.cumsum(bars, axis=1) - ticks["0"]) / (ticks["1"] - ticks["0"])
    terms = export(section, "coherence")[["random_median_correlation", "median_correlation"]]
    np.testing.assert_allclose(ends, terms[:2], atol=0.001)


def test_histogram_bars_stand_in_proportion_to_their_terms(section):
    drawn = ElementTree.fromstring(block(section, "coherence-by-source").graphic.svg)
    heights = np.array([float(bar.get("height")) for bar in drawn.iter(f"{SVG}rect")])
    index = export(section, "coherence")["coherence_index"]
    counts = np.histogram(index - 1e-9, np.r_[-1, 5:101:5])[0]
    np.testing.assert_allclose(heights / heights.sum(), counts / 152, atol=0.001)


def test_the_table_of_genes_holds_the_coherent_terms_or_on_request_all(section):
    assert set(export(section, "coherence_genes")["term_id"]) == {"T0000", "T0001"}
    study, _ = planted()
    whole = coherence_section(study.score(gene_table="all", random_sets=100), study.prepared)
    assert len(export(whole, "coherence_genes")) == sum(map(len, study.sets))


def test_coherent_and_featured_terms_are_pictured_once_each(section):
    titles = [b.title[:5] for b in section.blocks if isinstance(b, Details)][:-1]
    assert sorted(titles) == ["T0000", "T0001", "T0009"]
    assert "Anticorrelated genes (5)" in block(section, "coherence-term-2-heatmap").caption


def test_exports_have_the_promised_columns_and_each_genes_weight(section):
    promised = {
        "coherence": "source term_id term_name size median_correlation coherence_index",
    }
    for name, columns in promised.items():
        assert {*columns.split(), "p_value", "adjusted_p_value"} <= set(export(section, name))
    genes = export(section, "coherence_genes").query("term_id == 'T0001'")
    assert genes["gene"].tolist() == [f"G{i:05}" for i in range(30, 60)]
    assert genes["weight"].tolist() == [2] * 25 + [0.5] * 5


def test_noise_claims_nothing():
    rng = np.random.default_rng(0)
    study = Made(rng.normal(size=(500, 6)), random_sets(rng, 500, 60))
    coherence = study.score()
    section = coherence_section(coherence, study.prepared)
    (finding,) = section.findings
    assert finding.startswith("Of 60 pathways and gene sets, none ")
    assert not section.cautions
    assert not [b for b in section.blocks if b.rank is Rank.KEY]


def test_go_sources_get_the_papers_shares_and_a_depth_panel():
    study, _ = planted()
    study.terms.table["source"] = np.where(np.arange(152) < 100, "GO:BP", "Other")
    study.terms.table["depth"] = np.where(np.arange(152) < 100, np.arange(152) % 4, -1)
    section = coherence_section(study.score(random_sets=1000), study.prepared)
    table, figure = block(section, "coherence-sources"), block(section, "coherence-trends")
    assert isinstance(table, Table)
    assert table.data["paper"].tolist() == pytest.approx([0.3, np.nan], nan_ok=True)
    assert isinstance(figure, Figure)
    assert "Depth in GO" in figure.graphic.svg


@pytest.mark.parametrize(("correction", "needed"), [("bonferroni", 3100), ("BH", 1600)])
def test_too_few_random_sets_are_a_caution_and_the_number_it_gives_suffices(correction, needed):
    study, _ = planted()
    section = coherence_section(study.score(random_sets=200, correction=correction), study.prepared)
    assert "undecided" in section.findings[0]
    assert "T0000" in section.findings[0]
    assert f"`random_sets = {needed}`" in section.advice[0]
    assert "too few" in section.cautions[0]
    assert study.score(random_sets=needed, correction=correction).table["significant"][0]


def test_a_term_that_beats_the_random_sets_by_chance_raises_no_caution():
    rng = np.random.default_rng(0)
    study = Made(rng.normal(size=(500, 12)), random_sets(rng, 500, 400))
    section = coherence_section(study.score(random_sets=100), study.prepared)
    assert section.findings[0].startswith("Of 400 pathways and gene sets, none ")
    assert not section.cautions
