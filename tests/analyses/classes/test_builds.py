"""Comparisons and classes, from a spec to the published tables."""

import numpy as np
import pandas as pd
import pytest

from reportgen.commands.build import build
from tests.analyses.classes import funcluster
from tests.studies import SPEC, write_study

ONLY_CLASSES = "".join(
    f"[{stage}]\nenabled = false\n" for stage in ("modules", "coherence", "sample_clusters")
)
# The paper's Table 2, at 0.85 and at 0.95: groups, and the mean and SD of Rs.
TABLE_2 = {
    ("insulin", "up"): [(18, 0.95, 0.07), (35, 0.99, 0.03)],
    ("insulin", "down"): [(7, 0.92, 0.08), (14, 0.99, 0.01)],
    ("adipose", "up"): [(57, 0.88, 0.11), (140, 0.96, 0.07)],
    ("adipose", "down"): [(57, 0.88, 0.10), (214, 0.98, 0.04)],
}


def built(spec):
    return build(spec, spec.parent / "report", formats=["html"], threads=1)


def page(report):
    return (report.directory / "report.html").read_text(encoding="utf-8")


@pytest.mark.parametrize("study", ["insulin", "adipose"])
def test_the_published_settings_reproduce_funcluster(data, tmp_path, study):
    report = built(funcluster.write_study(data, study, tmp_path, funcluster.PUBLISHED))
    assert any("published test" in caution for caution in report.cautions)
    for side in ("up", "down"):
        tables = {
            name: table[table["direction"] == side]
            for name, table in report.tables.items()
            if name in ("gene_groups", "gene_group_summary", "enrichment", "classes")
        }
        summary = tables["gene_group_summary"][["groups", "mean", "sd"]][:2]
        np.testing.assert_allclose(summary, TABLE_2[study, side], atol=0.006)  # two decimals
        theirs = funcluster.read(data, f"reference/{study}_{side}_gene_clusters_0.85.tsv")
        ours = tables["gene_groups"].set_index("gene_id")["group"]
        assert list(ours[theirs["gene"]]) == list(theirs["cluster"].astype(int))

        for source, tag in (("GO:BP", "BP"), ("KEGG", "KEGG")):
            theirs = funcluster.read(data, f"reference/{study}_{side}_{tag}_terms.tsv")
            ours = tables["enrichment"].query(f"source == '{source}' and overlap > 0")
            assert sorted(ours["term_id"]) == sorted(theirs["term"])
            np.testing.assert_allclose(
                ours.set_index("term_id").loc[
                    theirs["term"],
                    ["overlap", "list_size", "term_size", "background_size", "p_value"],
                ],
                theirs[["list_hits", "list_total", "pop_hits", "pop_total", "p"]].astype(float),
                rtol=1e-9,
            )
            theirs = funcluster.read(data, f"reference/{study}_{side}_{tag}_classes.tsv")
            ours = tables["classes"].query(f"source == '{source}'").groupby("class")["term_id"]
            assert [set(terms) for _, terms in ours] == [set(t.split(",")) for t in theirs["terms"]]


def test_a_geo_series_is_analysed_as_its_pairs(data, tmp_path):
    (tmp_path / "spec.toml").write_text(f"""\
[expression]
file = "{data.as_posix()}/formats/GSE14520-GPL571_series_matrix.txt.gz"
[samples]
derive = {{ patient = {{ from = "title", pattern = '(LCS-\\d+)[AB]$' }} }}
subject = "patient"
[[comparison]]
name = "tumour"
variable = "Tissue"
case = "Liver Tumor Tissue"
control = "Liver Non-Tumor Tissue"
{ONLY_CLASSES}""")
    report = built(tmp_path / "spec.toml")
    assert "as 19 pairs matched on patient and 3 unmatched" in page(report)
    listed = report.tables["differential"].set_index("gene")["list"]
    assert (listed["GPC3"], listed["CYP1A2"]) == ("up", "down")


def test_three_against_three_with_a_batch_finds_what_was_planted(tmp_path):
    spec = SPEC.replace("[annotation]", 'adjust_for = ["batch"]\n[annotation]') + ONLY_CLASSES
    write_study(tmp_path, samples=6, spec=spec)
    batch = np.array([0, 0, 0, 1, 1, 1])
    matrix = pd.read_csv(tmp_path / "expression.tsv", sep="\t", index_col=0)
    matrix += np.random.default_rng(0).normal(0, 1.5, (len(matrix), 1)) * batch
    matrix.to_csv(tmp_path / "expression.tsv", sep="\t")
    samples = pd.read_csv(tmp_path / "samples.tsv", sep="\t").assign(batch=batch)
    samples.to_csv(tmp_path / "samples.tsv", sep="\t", index=False)

    report = built(tmp_path / "spec.toml")
    raised = set(report.tables["differential"].query("list == 'up'")["gene"])
    planted = {f"G{i:04}" for i in range(30)}
    assert len(raised & planted) >= 27 and len(raised - planted) <= 5
    assert list(report.tables["classes"]["term_id"]) == ["planted 0"]
    assert "higher in treated than in control" in page(report)
    assert "allowing for batch" in page(report)


@pytest.mark.parametrize(
    "spec",
    [
        SPEC + "[classes]\nenabled = false\n",
        SPEC.replace('[annotation]\ngene_sets = { Sets = "sets.gmt" }\n', ""),
    ],
    ids=["switched off", "no annotation"],
)
def test_without_classes_a_comparison_still_gets_its_genes_and_figures(tmp_path, spec):
    report = built(write_study(tmp_path, spec=spec + ONLY_CLASSES))
    assert len(report.tables["differential"]) == 600 and "enrichment" not in report.tables
    figures = {path.stem for path in (report.directory / "figures").iterdir()}
    assert {"comparison-1-volcano", "comparison-1-heatmap"} <= figures
