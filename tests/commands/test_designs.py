"""Every kind of design, from a spec to the published files."""

import json

import numpy as np
import pandas as pd

from reportgen.commands.build import build
from tests.analyses.comparisons.made import crossed, noise

SIDES = 'variable = "genotype"\ncase = "KO"\ncontrol = "WT"\n'
COMPARISONS = {
    "main": SIDES,
    "interaction": SIDES + 'between = { variable = "diet", case = "fat", control = "chow" }',
    "time": 'time = "hour"',
    "courses": SIDES + 'time = "hour"',
    "formula": 'formula = "~ genotype * diet"\ncontrast = "genotype:diet"',
    "elsewhere": 'results = "limma.csv"',
}


def test_each_design_finds_its_own_genes_and_is_recorded(tmp_path):
    rng = np.random.default_rng(0)
    table = pd.DataFrame(crossed(2, genotype=["WT", "KO"], diet=["chow", "fat"], hour=[0, 2, 8]))
    table.index = pd.Index([f"S{i:02}" for i in table.index], name="sample")
    genes = pd.Index([f"G{i:03}" for i in range(600)], name="gene")
    knocked, fat, late = (table.eval(x) for x in ("genotype == 'KO'", "diet == 'fat'", "hour > 4"))
    values = noise(rng, 24, 600) / 2
    for i, pattern in enumerate([knocked, knocked == fat, late, knocked == late]):
        values[20 * i : 20 * i + 20] += 2 * pattern.to_numpy()
    pd.DataFrame(values, genes, table.index).to_csv(tmp_path / "x.csv")
    table.to_csv(tmp_path / "samples.csv")
    theirs = np.arange(600) // 20 == 4
    results = {"logFC": np.where(theirs, -2, 0.1), "adj.P.Val": np.where(theirs, 1e-4, 0.9)}
    pd.DataFrame(results, genes).to_csv(tmp_path / "limma.csv")
    sets = (["first", "", *genes[:20]], ["last", "", *genes[-30:]])
    (tmp_path / "sets.gmt").write_text("".join("\t".join(line) + "\n" for line in sets))
    (tmp_path / "spec.toml").write_text(
        '[expression]\nfile = "x.csv"\n[samples]\nfile = "samples.csv"\n'
        '[annotation]\ngene_sets = { Sets = "sets.gmt" }\n'
        "[modules]\nenabled = false\n[sample_clusters]\nenabled = false\n"
        + "".join(f'[[comparison]]\nname = "{n}"\n{keys}\n' for n, keys in COMPARISONS.items())
    )
    report = build(tmp_path / "spec.toml", tmp_path / "out", formats=["html"], threads=1)
    listed = report.tables["differential"].query("list in ['up', 'down', 'changed']")
    found = listed.groupby("comparison")["gene"].agg(set)
    planted = {"main": 0, "interaction": 1, "formula": 1, "time": 2, "courses": 3, "elsewhere": 4}
    for name, i in planted.items():
        assert found[name] >= set(genes[20 * i : 20 * i + 20]) and found[name] <= set(genes[:100])
    design = json.loads((report.directory / "results.json").read_text())["design"]
    assert design["subject"] is None
    assert design["comparisons"][0]["covariates"] == ["diet", "hour"]
