import re
from dataclasses import replace
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from reportgen.analyses.clinic.analysis import Associations, associate
from reportgen.analyses.modules.findings import findings
from reportgen.analyses.modules.map_chart import row_heights
from reportgen.analyses.modules.section import MOST_MARKS, modules_section
from reportgen.document import Details, Figure, Rank, Table, walk
from reportgen.samples import Samples, Survival
from tests.analyses.modules.made import awkward_matrices, find, planted
from tests.made import Annotated, random_sets

SVG = "{http://www.w3.org/2000/svg}"


def section_of(study, variables=None, survival=None, **options):
    modules = find(study, **options)
    table = pd.DataFrame(variables, study.prepared.sample_names)
    samples = Samples(table, tuple(table.columns), survival=survival)
    grid = associate(modules.eigengenes, samples, rng=np.random.default_rng(0))
    order = np.arange(len(table))[::-1]
    return modules_section(
        modules,
        study.prepared,
        samples,
        column_order=order,
        tracks=table,
        grid=grid,
        coherence=None,
    )


def figures(section):
    """Return every figure, parsed: one that is not well-formed fails here."""
    found = [block for block in walk(section.blocks) if isinstance(block, Figure)]
    assert not any(
        re.search(r"\b(nan|inf)\b", re.sub('href="[^"]*"', "", f.graphic.svg)) for f in found
    )
    return {figure.id: ElementTree.fromstring(figure.graphic.svg) for figure in found}


def exports(section):
    return {export.name: export.data for export in section.exports}


def test_each_band_links_to_its_details_and_lists_its_terms():
    section = section_of(planted())
    links = list(figures(section)["compact-heatmap"].iter(f"{SVG}a"))
    details = {block.id for block in walk(section.blocks) if isinstance(block, Details)}
    assert {link.get("href") for link in links} == {"#module-M1", "#module-M2", "#module-M3"}
    assert {link.get("href")[1:] for link in links} == details - {"whole-tree"}
    assert all("(Sets): 20 genes, p" in link.find(f"{SVG}title").text for link in links)


def test_hidden_and_shown_genes_add_up_to_all():
    drawn = figures(section_of(planted(), method="published"))["compact-heatmap"]
    tips = [tip.text for tip in drawn.iter(f"{SVG}title")]
    assert sum(int(tip.split()[0]) for tip in tips if "hidden here" in tip) == 400 - 60


def test_the_tables_agree_and_have_their_public_columns():
    tables = exports(section_of(planted()))
    best = ["source", "term_id", "term_name", "p_value", "adjusted_p_value"]
    assert list(tables["modules"])[:8] == ["module", "size", "score", *best]
    first_terms = tables["module_terms"].drop_duplicates("module")
    assert first_terms[best].to_numpy().tolist() == tables["modules"][best].to_numpy().tolist()
    by_gene = tables["gene_order"].set_index("gene")["module"]
    assert by_gene[tables["module_genes"]["gene"]].tolist() == list(
        tables["module_genes"]["module"]
    )


def test_noise_gives_no_module_and_tables_with_the_same_headers():
    section = section_of(planted(groups=0), {"age": np.arange(30.0)})
    assert section.findings[0].startswith("No module was found")
    assert list(figures(section)) == ["gene-tree"]
    assert exports(section)["modules"].empty
    full = exports(section_of(planted()))
    assert {k: list(v) for k, v in exports(section).items() if k != "module_eigengenes"} == {
        k: list(v) for k, v in full.items() if k != "module_eigengenes"
    }


def test_a_variable_that_drives_a_module_is_named_and_one_that_does_not_is_not():
    study = planted()
    age = np.random.default_rng(1).normal(size=30)
    driven = section_of(study, {"dose": study.values[:20].mean(axis=0), "age": age})
    assert "(T0000) rises with dose" in driven.findings[-1]
    assert "age" not in driven.findings[-1]
    assert "module-grid" in figures(driven)
    assert section_of(study, {"age": age}).findings[-1] == (
        "No module is significantly associated with age."
    )


def test_three_against_three_is_too_few_to_test():
    section = section_of(planted(samples=6), {"group": pd.Categorical(list("aaabbb"))})
    assert "too few samples to test" in section.findings[-1]


def test_a_small_experiment_gets_one_finding_which_says_what_retells_the_design():
    study = planted(genes=2000, samples=6, groups=1, size=150)
    study.values[:150] += np.repeat([0, 40], 3)
    section = section_of(replace(study), {"arm": pd.Categorical(list("aaabbb"))})
    assert section.in_brief == 1
    assert "It mostly reflects differences by arm" in section.findings[0]
    assert [block.id for block in section.blocks if block.rank is Rank.KEY] == ["compact-heatmap"]


def test_a_module_that_follows_a_batch_is_said_to():
    study = planted(genes=2000, samples=8, groups=1, size=150)
    study.values[:150] += np.tile([0, 40], 4)
    table = pd.DataFrame({"arm": list("aaaabbbb"), "day": list("xy") * 4}, dtype="category")
    samples = Samples(table.set_axis(study.prepared.sample_names), ("arm",), batches=("day",))
    (finding, *_), _ = findings(find(study), samples, Associations())
    assert "It mostly reflects differences by day." in finding


def test_a_broad_response_with_a_sharp_term_leads_a_small_experiment():
    study = planted(genes=3000, samples=6, groups=1, size=400)
    study.values[:400] += np.repeat([-20, 20], 3)
    section = section_of(replace(study, sets=[np.arange(60), *study.sets[1:]]))
    assert "M1 (broad trend with T0000)" in section.findings[0]


def test_a_module_that_predicts_survival_is_in_the_brief():
    study = planted(samples=80)
    risk = study.values[:20].mean(axis=0)
    time = np.random.default_rng(2).exponential(np.exp(risk.mean() - risk))
    section = section_of(study, survival=Survival("months", "dead", time, np.ones(80)))
    assert re.search(r"shorter where M\d \(T0000\) is high", section.findings[section.in_brief - 1])
    assert "module-survival" in figures(section)


def test_modules_without_terms_are_drawn_and_their_methods_name_no_test_of_terms():
    study = planted()
    study.terms = None
    section = section_of(study)
    assert "genes moving with G000" in section.findings[0]
    assert len(list(figures(section)["compact-heatmap"].iter(f"{SVG}a"))) == 3
    assert exports(section)["modules"][["term_id", "p_value"]].isna().all(axis=None)
    assert not re.search("hypergeometric|VisHiC|term|sources", section.methods)
    assert "bootstrap" in section.methods


def test_a_module_that_may_only_reflect_level_is_not_named_in_the_brief():
    study = planted(genes=1000, groups=2, size=100)
    study.values[:100] += 30
    section = section_of(replace(study))
    assert "The clearest module is M2 (T0001)" in section.findings[0]
    assert "T0000" not in section.findings[0]
    assert "M1 may be an artefact of grouping genes of like abundance." in section.findings[0]


def test_the_term_in_a_name_leads_the_table_of_terms():
    study = planted(groups=1)
    study = replace(study, sets=[np.arange(20), np.arange(19), *study.sets[1:]])
    study.terms.table.loc[1, "depth"] = 4
    tables = {b.id: b.data for b in walk(section_of(study).blocks) if isinstance(b, Table)}
    assert tables["module-m1-terms"][["term_id", "folded"]].to_numpy().tolist() == [["T0001", 1]]


@pytest.mark.parametrize("correction", ["scs", "bonferroni", "BH", "none"])
def test_published_corrections_are_labelled_as_ignoring_the_search(correction):
    section = section_of(planted(), correction=correction)
    assert "does not correct for searching" in section.cautions[0]
    assert "not corrected for searching" in section.findings[0]
    assert "does not correct for searching" in section.methods


def test_without_compression_the_main_figure_hides_nothing():
    drawn = figures(section_of(planted(), compress=False))["compact-heatmap"]
    assert len(list(drawn.iter(f"{SVG}a"))) == 3
    assert "hidden" not in "".join(drawn.itertext())


def test_seventy_modules_still_fit_a_page_and_all_are_exported():
    section = section_of(planted(genes=900, samples=100, groups=70, size=10))
    drawn = figures(section)["compact-heatmap"]
    assert len(exports(section)["modules"]) == 70
    assert len(list(drawn.iter(f"{SVG}a"))) == 12
    assert int(drawn.get("height")) <= 260
    assert len(list(figures(section)["all-modules"].iter(f"{SVG}a"))) == MOST_MARKS


def test_a_small_module_keeps_room_for_its_name_beside_large_ones():
    heights = row_heights(np.array([5, *[1000] * 25]), 560)
    assert heights[0] >= 11
    assert heights[1] > heights[0]
    assert heights.sum() < 560


@pytest.mark.parametrize(
    ("shape", "options"),
    [
        ({"samples": 3, "genes": 50, "groups": 1}, {"correction": "none"}),
        ({"samples": 4}, {"correlation": "spearman", "method": "published"}),
        ({"samples": 700, "groups": 1}, {}),
        ({}, {"measure": "inverse", "correction": "none", "min_size": 2, "background": "source"}),
    ],
)
def test_unusual_studies_are_drawn(shape, options):
    assert "compact-heatmap" in figures(section_of(planted(**shape), **options))


@settings(max_examples=24, deadline=None, derandomize=True)
@given(st.integers(0, 5), st.sampled_from([7, 40, 200]), st.sampled_from([3, 4, 9, 60]))
def test_awkward_matrices_give_disjoint_modules_and_a_section(kind, genes, samples):
    rng = np.random.default_rng(genes)
    values = [*awkward_matrices(genes, rng).values()][kind][:, :samples]
    study = Annotated(values, random_sets(rng, genes, 8, (3, min(genes, 30))))
    section = section_of(study, shuffles=19)
    assert exports(section)["module_genes"]["gene"].is_unique
    assert exports(section)["modules"]["stability"].between(0, 1).all()
    assert section.findings[0].endswith(".")
    assert figures(section)


def test_missing_values_and_markup_in_names_survive_drawing():
    study = planted()
    study.values[::3, :4] = np.nan
    study = replace(study)
    study.terms.table.loc[0, "term_name"] = '<b>"R&D"</b>'
    assert '<b>"R&D"</b>' in list(figures(section_of(study))["compact-heatmap"].itertext())
