"""Files as others published them are read right, or refused with the cause."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from reportgen.commands.build import build
from reportgen.commands.init import write_spec
from reportgen.readers.expression.gct import read_cls
from reportgen.readers.study import read_study
from reportgen.spec.loading import load_spec
from tests.readers.made import read, read_matrix, refusal

# Each file's shape, scale, and how pandas reads the same values.
TAB = {"sep": "\t", "index_col": 0}
MATRICES = {
    "ALL_subset.write_csv2.csv": ((300, 20), "log2", {"sep": ";", "decimal": ",", "index_col": 0}),
    "ALL_subset.write_table_default.txt": ((300, 20), "log2", {"sep": " "}),
    "ALL_subset.write_table_tab.txt": ((300, 20), "log2", TAB),
    "ALL_subset.xlsx": ((300, 20), "log2", None),
    "GDS507.soft.gz": ((22645, 17), "linear", {**TAB, "skiprows": 104, "comment": "!"}),
    "GSE14520-GPL571_series_matrix.txt.gz": ((22268, 43), "log2", {**TAB, "comment": "!"}),
    "GSE42872_series_matrix.txt.gz": ((33297, 6), "log2", {**TAB, "comment": "!"}),
    "GSE1623_family.soft.gz": ((12488, 8), "log2", None),
    "GSE2388_family.soft.gz": ((100, 9), "log2", None),
    "soft_ex_family.txt": ((20, 3), "log2", None),
    "Leukemia_hgu95av2.gct.gz": ((12564, 48), "linear", {**TAB, "skiprows": 2}),
    "test_v1point2_n5x10.gct": ((10, 5), "log2", {**TAB, "skiprows": 2}),
    "test_p100.gct": ((96, 96), "log2", {**TAB, "skiprows": [0, 1, *range(3, 22)]}),
    "mini_gctoo_for_testing.gct": ((6, 6), "log2", {**TAB, "skiprows": [0, 1, *range(3, 8)]}),
    "cyano.txt": ((90, 5), "log2", TAB),
    "data_expression_median.txt": ((6, 526), "log2", TAB),
    "featureCounts_counts.txt.gz": ((24, 1456), "counts", {**TAB, "skiprows": 1}),
    "salmon.merged.gene_counts.head2000.tsv.gz": ((2000, 48), "counts", TAB),
}
REFUSED = {
    "GSE99709_series_matrix.txt.gz": "no data rows",
    "GPL97.annot.gz": "describes a platform",
    "*.chip.gz": "no columns of expression values",
    "*.cls": "sample classes",
    "*.htseq.counts.gz": "where sample names belong",
    "nbt.3102-S4.xlsx": "where sample names belong",
    "data_clinical_samples.txt": "no columns of expression values",
    "data_clinical_patients.txt": "at least 3 samples",
}


@pytest.mark.parametrize("name", MATRICES)
def test_matrices_have_their_shape_scale_and_values(data, tmp_path, name):
    shape, scale, by_pandas = MATRICES[name]
    path = data / "formats" / name
    study = read(tmp_path, expression={"file": path})
    assert (study.values.shape, study.scale) == (shape, scale)
    if by_pandas:
        matrix = read_matrix(path)
        expected = pd.read_csv(path, **by_pandas)
        # pandas may miss the last bit of a long number.
        assert_allclose(matrix.values, expected.iloc[:, -shape[1] :].to_numpy(float), rtol=1e-12)
        assert matrix.row_ids == expected.index.astype(str).tolist()
        assert matrix.sample_names == expected.columns[-shape[1] :].tolist()


def test_the_workbook_holds_what_the_text_does(data):
    names = ("ALL_subset.xlsx", "ALL_subset.write_csv2.csv")
    workbook, text = (read_matrix(data / "formats" / name) for name in names)
    assert_array_equal(workbook.values, text.values)
    assert workbook.sample_names == text.sample_names


@pytest.mark.parametrize("pattern", REFUSED)
def test_what_is_no_matrix_is_refused_with_the_cause(data, tmp_path, pattern):
    messages = [
        refusal(read, tmp_path, expression={"file": p}) for p in data.glob(f"formats/{pattern}")
    ]
    assert messages
    assert all(REFUSED[pattern] in message for message in messages)


def test_cls_files_give_their_labels(data):
    classes = read_cls(data / "formats/GSE76137.cls").cells["class"]
    assert classes.tolist() == ["Proliferating", "Arrested"] * 3
    profile = read_cls(data / "formats/CCLE_mRNA_20Q2_no_haem_phen.cls").cells
    assert np.isfinite(profile["HER2"].astype(float)).all()


@pytest.mark.parametrize(
    ("matrix", "samples", "probes", "variable", "sizes"),
    [
        ("GDS507.soft.gz", None, "GPL97.annot.gz", "disease state", [9, 8]),
        ("Leukemia_hgu95av2.gct.gz", "Leukemia.cls", "*.chip.gz", "class", [24, 24]),
        ("ALL_subset.xlsx", None, "*.chip.gz", "sex", None),
        ("data_expression_median.txt", "data_clinical_samples.txt", None, "SUBTYPE", None),
    ],
)
def test_companion_files_give_groups_and_genes(
    data, tmp_path, matrix, samples, probes, variable, sizes
):
    folder = data / "formats"
    spec = start(
        tmp_path,
        folder / matrix,
        samples and folder / samples,
        probes and next(folder.glob(probes)),
    )
    study, _ = read_study(load_spec(spec))
    found = study.samples.table[variable].value_counts().tolist()
    assert found == sizes if sizes else sum(found) > 0.9 * len(study.samples.names)
    assert (study.genes["annotation_row"] >= 0).mean() > 0.5


def start(folder, matrix, samples, probes=None, more=""):
    """Run `init`, and add only the lines for probes and annotation."""
    write_spec(matrix, samples, spec := folder / "spec.toml")
    text = spec.read_text(encoding="utf-8")
    if probes:
        text = text.replace("[expression]\n", f"[expression]\nprobes = '{probes}'\n")
    spec.write_text(text + more, encoding="utf-8")
    return spec


LABELLED = ["alon", "borovecki", "chowdary", "golub", "khan", "sorlie", "su"]
STUDIES = {
    "airway": ("counts.csv.gz", "samples.csv"),
    "all-leukaemia": ("expression.tsv.gz", "clinical.tsv", "probe_to_gene.tsv.gz"),
    "hulver-gse474": ("expression.tsv.gz", "samples.tsv", "GPL96_probe_to_symbol.tsv.gz"),
    "tcga-gbm": ("counts.tsv.gz", "clinical.tsv"),
    "yeast-spellman": ("combined.txt.gz", "samples.tsv"),
    **{f"labelled-studies/{name}": (f"{name}.tsv.gz", f"{name}.samples.tsv") for name in LABELLED},
}


@pytest.mark.parametrize("name", STUDIES)
def test_every_study_builds_by_init_and_build(data, tmp_path, name):
    folder = data / name.split("/")[0]
    annotation = ""
    if name == "yeast-spellman":
        annotation = (
            f"[annotation]\nontology = '{data / 'annotation-human/go-basic.obo.gz'}'\n"
            f"associations = '{folder / 'gene_association.sgd.gz'}'\n"
        )
    spec = start(tmp_path, *(folder / file for file in STUDIES[name]), more=annotation)
    build(spec, tmp_path / "report", formats=["html"])
    tables = tmp_path / "report" / "tables"
    clusters = pd.read_csv(tables / "sample_clusters.tsv", sep="\t", dtype=str)
    listed = pd.read_csv(folder / STUDIES[name][1], sep=None, engine="python", dtype=str)
    assert sorted(clusters["sample"]) == sorted(listed.iloc[:, 0])
    if "labelled" not in name:
        assert len(pd.read_csv(tables / "modules.tsv", sep="\t")) > 0
