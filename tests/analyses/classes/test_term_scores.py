"""Each sample's scores on terms, from a spec to the published tables."""

import numpy as np

from reportgen.commands.build import build
from tests.analyses.classes.test_builds import ONLY_CLASSES
from tests.studies import SPEC, write_study


def built(folder, spec):
    spec = write_study(folder, samples=40, spec=spec + ONLY_CLASSES)
    return build(spec, folder / "report", formats=["html"], threads=1)


def test_hallmark_terms_are_scored_and_tested_with_no_comparison(tmp_path):
    report = built(tmp_path, SPEC.split("[[comparison]]")[0].replace("Sets =", "Hallmark ="))
    scores = report.tables["term_scores"].set_index("term_id").drop(columns=["source", "term_name"])
    assert scores.shape == (44, 40)
    assert np.array_equal(scores.loc["planted 0"] > 0, np.arange(40) % 2)
    best = report.tables["clinical"].nsmallest(1, "p_value").iloc[0]
    assert best["variable"] == "group" and best["adjusted_p_value"] < 1e-4
    assert "planted 0" in set(report.tables["clinical"].query("significant")["against"])
    assert (report.directory / "figures" / "term-scores-heatmap.svg").exists()
    assert '"planted 0" follows group, being high in treated' in (
        report.directory / "summary.md"
    ).read_text("utf-8")


def test_a_lead_is_scored_but_not_tested_against_the_variable_that_chose_it(tmp_path):
    report = built(tmp_path, SPEC)
    assert report.tables["term_scores"]["term_id"].tolist() == ["planted 0"]
    assert "clinical" not in report.tables
