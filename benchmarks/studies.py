"""The studies that the benchmarks of single stages start from."""

from pathlib import Path
from string import ascii_lowercase

import numpy as np
import pandas as pd
import pyarrow as pa
from pyarrow import csv

from reportgen.annotation import Annotation, Terms
from reportgen.plan import Plan
from reportgen.resources import shipped
from tests.made import load


def sample_study() -> Plan:
    return load(shipped("configs") / "demo.toml")


def annotation_of(plan: Plan) -> tuple[Annotation, Terms]:
    """Return a study's annotation, and the terms of its prepared genes."""
    assert isinstance(plan.annotation, Annotation)
    return plan.annotation, plan.annotation.terms_of(plan.prepared.genes)


def simulate(data: Path, folder: Path, genes: int, samples: int, groups: int = 2) -> list[Path]:
    """Write groups of samples in which the genes of each Hallmark set move together."""
    rng = np.random.default_rng(0)
    known = pd.read_csv(data / "annotation-human/genes-2022.exported.tsv.gz", sep="\t", dtype=str)
    symbols = known["symbol"].drop_duplicates().head(genes).tolist()
    names = pd.Index(symbols + [f"NOVEL{i}" for i in range(genes - len(symbols))])
    group = np.arange(samples) % groups
    values = rng.normal(8, 2, (genes, 1)) + rng.normal(0, 0.6, (genes, samples))
    values += rng.normal(0, 0.15, (genes, 10)) @ rng.normal(size=(10, samples))
    sets = (data / "genesets-human/h.all.v7.5.1.symbols.gmt").read_text().splitlines()
    for i, line in enumerate(sets):
        values[names.isin(line.split("\t"))] += rng.normal(0, 0.5, samples) + (group == i // 4 + 1)
    folder.mkdir()
    columns = {f"S{i + 1}": column for i, column in enumerate(values.round(3).T)}
    csv.write_csv(pa.table({"gene": names.tolist(), **columns}), folder / "expression.csv")
    table = {
        "group": np.array([*ascii_lowercase])[group],
        "age": rng.uniform(20, 80, samples).round(),
    }
    pd.DataFrame(table, list(columns)).to_csv(folder / "samples.csv", index_label="sample")
    return [folder / "expression.csv", folder / "samples.csv"]


def comparison(variable: str, case: str, control: str) -> str:
    keys = {"name": f"{case} vs {control}", "variable": variable, "case": case, "control": control}
    return "[[comparison]]\n" + "".join(f'{key} = "{value}"\n' for key, value in keys.items())
