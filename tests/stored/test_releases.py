"""What earlier releases wrote or shipped still builds."""

import shutil
from pathlib import Path

import numpy as np
import pandas as pd

import reportgen
from reportgen.resources import shipped

STORED = Path(__file__).parent / "0.1.0"


def test_the_full_example_of_0_1_0_builds(tmp_path):
    shutil.copytree(shipped("sample_data") / "leukaemia", tmp_path / "sample_data/leukaemia")
    (tmp_path / "configs").mkdir()
    spec = shutil.copy(STORED / "full.toml", tmp_path / "configs")
    tables = reportgen.build(spec, tmp_path / "report", formats=["html"]).tables
    assert len(tables["modules"]) >= 10
    assert set(tables["ranked_enrichment"]["source"]) == {"GO:BP", "GO:CC", "GO:MF", "Hallmark"}


def test_a_folder_that_0_1_0_fetched_builds(tmp_path):
    rng = np.random.default_rng(0)
    names, groups = [f"S{i}" for i in range(12)], ["control"] * 6 + ["treated"] * 6
    values = rng.normal(8, 1, (120, 1)) + rng.normal(0, 0.3, (120, 12))
    values[:15, 6:] += 2
    pd.DataFrame(values, [f"Mug{i:03}" for i in range(120)], names).to_csv(tmp_path / "x.csv")
    pd.DataFrame({"sample": names, "group": groups}).to_csv(tmp_path / "s.csv", index=False)
    (tmp_path / "spec.toml").write_text(
        '[expression]\nfile = "x.csv"\nnormalise = "none"\n[samples]\nfile = "s.csv"\n'
        f'[annotation]\ndirectory = "{(STORED / "mouse").as_posix()}"\n'
        '[[comparison]]\nname = "T"\nvariable = "group"\ncase = "treated"\ncontrol = "control"\n'
    )
    built = reportgen.build(tmp_path / "spec.toml", tmp_path / "report", formats=["html"])
    best = built.tables["ranked_enrichment"].nsmallest(2, "p_value")
    assert set(best["term_name"]) == {"made-up step 0", "Made-up pathway"}
