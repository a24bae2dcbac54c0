"""Small simulated studies, written as the files that a user would have."""

import numpy as np
import pandas as pd

SPEC = """\
title = "Simulated study"
genes_of_interest = ["G0001"]
[expression]
file = "expression.tsv"
scale = "log2"
[samples]
file = "samples.tsv"
[annotation]
gene_sets = { Sets = "sets.gmt" }
[[comparison]]
name = "treated vs control"
variable = "group"
case = "treated"
control = "control"
"""
SURVIVAL_SPEC = SPEC.replace(
    "[annotation]", 'survival = { time = "months", event = "dead" }\n[annotation]'
)


def write_study(folder, *, genes=600, samples=24, signal=True, seed=0, spec=SPEC, follow_up=False):
    """Write a study and return its spec.

    With `signal`, the first 30 genes (the term "planted 0") rise in the treated half of the
    samples, and each of the next three runs of 30 moves together. All other terms are random.
    """
    rng = np.random.default_rng(seed)
    names = [f"G{i:04}" for i in range(genes)]
    columns = [f"S{i + 1:02}" for i in range(samples)]
    treated = np.arange(samples) % 2 == 1
    values = rng.normal(8, 1.5, (genes, 1)) + rng.normal(0, 0.5, (genes, samples))
    sets = {f"planted {i}": names[30 * i : 30 * i + 30] for i in range(min(4, genes // 30))}
    if signal:
        values[:30] += 3 * treated
        for i in range(1, len(sets)):
            values[30 * i : 30 * i + 30] += rng.normal(0, 0.7, samples)
    for i in range(40):
        sets[f"random {i}"] = rng.choice(
            names, min(genes // 2, rng.integers(10, 60)), replace=False
        )

    folder.mkdir(parents=True, exist_ok=True)
    matrix = pd.DataFrame(values.round(3), pd.Index(names, name="gene"), columns)
    matrix.to_csv(folder / "expression.tsv", sep="\t")
    table = {
        "sample": columns,
        "group": np.where(treated, "treated", "control"),
        "age": rng.uniform(20, 80, samples).round(1),
    }
    if follow_up:
        table["months"] = (1 + rng.exponential(np.where(treated, 5, 40))).round(1)
        table["dead"] = (rng.random(samples) < 0.8).astype(int)
    pd.DataFrame(table).to_csv(folder / "samples.tsv", sep="\t", index=False)
    lines = ["\t".join([name, "", *members]) for name, members in sets.items()]
    (folder / "sets.gmt").write_text("\n".join(lines) + "\n")
    (folder / "spec.toml").write_text(spec, encoding="utf-8")
    return folder / "spec.toml"
