"""From `init` to the gene table, beside limma run on the same files."""

import subprocess
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from reportgen.analyses.comparisons.analysis import compare
from reportgen.commands.init import write_spec
from tests.made import load


@pytest.mark.parametrize(
    ("name", "matrix", "table"),
    [
        ("ubilength", "proteinGroups.txt.gz", "design.txt"),
        ("pasilla", "counts.tsv.gz", "samples.tsv"),
    ],
)
def test_init_and_build_agree_with_limma(data, rscript, tmp_path, name, matrix, table):
    folder = data / "experiments" / name
    write_spec(folder / matrix, folder / table, tmp_path / "spec.toml")
    plan = load(tmp_path / "spec.toml")
    ours = compare(plan.comparisons[-1], plan.prepared).differential.table.set_index("gene_id")
    script = Path(__file__).parents[1] / "reference/prepare_limma.R"
    subprocess.run([rscript, script, name, folder, tmp_path / "limma.csv"], check=True)
    limma = pd.read_csv(tmp_path / "limma.csv", index_col=0).dropna()

    both = limma.join(ours, how="inner")
    theirs = (both["adj.P.Val"] <= 0.05) & (both["logFC"].abs() >= np.log2(1.5))
    listed = (both["adjusted_p_value"] <= 0.05) & (both["log2_fold_change"].abs() >= np.log2(1.5))
    # The filters differ by a few genes, which moves the normalisation and the prior a little.
    assert len(both) > 0.97 * len(limma)
    assert both["log2_fold_change"].to_numpy() == pytest.approx(both["logFC"], abs=0.01)
    assert theirs.sum() > 100
    assert (theirs & listed).sum() > 0.95 * (theirs | listed).sum()
