"""Results made elsewhere."""

import numpy as np
import pandas as pd
import pytest

from reportgen.analyses.comparisons.analysis import compare
from reportgen.analyses.comparisons.section import genes_section
from reportgen.errors import InputError
from reportgen.readers.gene_lists import read_gene_lists
from reportgen.readers.results import annotation_of_results
from reportgen.spec.annotation import AnnotationOptions
from reportgen.spec.comparison import ComparisonOptions
from reportgen.study import Study
from tests.made import make_prepared, make_samples

PREPARED = make_prepared(np.random.default_rng(0).normal(8, 1, (40, 4)))
STUDY = Study(PREPARED.values, PREPARED.genes.assign(annotation_row=-1), "log2", make_samples())
GENES = list(PREPARED.genes["gene"])
# Two raised genes, one lowered, one significant but slight, and one large but not significant.
CHANGE = np.array([1, 3, -2, 0.2, 4, *[0.1, -0.1] * 17, 0.1])
P = np.array([1e-5, 1e-9, 1e-7, 1e-6, *np.linspace(0.3, 1, 36)])
ADJUSTED = np.minimum(10 * P, 1)
TABLES = {
    "DESeq2": {"baseMean": 50, "log2FoldChange": CHANGE, "lfcSE": 1, "pvalue": P, "padj": ADJUSTED},
    "edgeR": {"logFC": CHANGE, "logCPM": -CHANGE, "F": CHANGE**2, "PValue": P, "FDR": ADJUSTED},
    "limma": {"logFC": CHANGE, "AveExpr": 5, "t": CHANGE, "P.Value": P, "adj.P.Val": ADJUSTED},
    "prefixed": {"KO vs WT log2FC": CHANGE, "KO vs WT p-value": P},
    "CLC": {"Log₂ fold change": CHANGE, "Fold change": 2**CHANGE, "FDR p-value": ADJUSTED},
    "Perseus": {
        "-Log Student's T-test p-value": -np.log10(P),
        "Student's T-test Difference": CHANGE,
    },
    "volcano": {"log2FC": CHANGE, "-log10(padj)": -np.log10(ADJUSTED), "padj": ADJUSTED},
    "shrunken": {"log2FoldChange": CHANGE, "lfcSE": 1, "svalue": ADJUSTED},
    "ratios": {"Fold Change": 2**CHANGE, "q-value": ADJUSTED},
    "signed ratios": {"FC": np.sign(CHANGE) * 2 ** np.abs(CHANGE), "FDR": ADJUSTED},
}


@pytest.fixture
def read(tmp_path):
    def read(columns, key="results", study=None, rows=slice(None), genes=GENES, keys=None, **csv):
        path = tmp_path / "results.csv"
        pd.DataFrame(columns, genes).iloc[rows].to_csv(path, **csv)
        options = ComparisonOptions(name="X", **{key: path}, **keys or {})
        return read_gene_lists(options, study, None)

    return read


def sides(lists):
    return [[GENES.index(g) for g in lists.genes["gene"][rows]] for rows in (lists.up, lists.down)]


@pytest.mark.parametrize("csv", [{}, {"sep": ";", "decimal": ","}])
@pytest.mark.parametrize("program", TABLES)
def test_each_programs_table_gives_the_same_lists(read, program, csv):
    lists = read(TABLES[program], **csv)
    assert (sides(lists), len(lists.genes)) == ([[1, 0], [2]], 40)
    np.testing.assert_allclose(lists.results.table["log2_fold_change"], CHANGE)


def test_the_files_own_statistics_are_shown_with_no_matrix(read):
    comparison = compare(read(TABLES["edgeR"], keys={"case": "KO", "control": "WT"}), None)
    np.testing.assert_allclose(comparison.statistics["adjusted_p_value"], ADJUSTED)
    np.testing.assert_allclose(comparison.statistics["statistic"], CHANGE)
    assert genes_section(comparison, None, None, "c").findings == [
        "2 genes are at least 1.5 times higher in KO than in WT (5% false discovery rate): G00001 "
        "and G00000; 1 is lower: G00002."
    ]


def test_untested_and_repeated_rows_are_no_part_of_the_background(read):
    columns = TABLES["DESeq2"] | {"baseMean": np.arange(40), "padj": [*ADJUSTED[:-1], np.nan]}
    lists = read(columns, genes=[*GENES[:10], GENES[0], *GENES[11:]])
    assert (sides(lists), len(lists.genes)) == ([[1], [2]], 38)


@pytest.mark.parametrize("rows", [slice(None), slice(4)])
def test_a_signed_table_given_as_up_is_not_all_up(read, rows):
    up, down = sides(read(TABLES["limma"], "up", STUDY, rows))
    assert set(up) - {3} == {0, 1} and down == [2]


def test_fold_changes_alone_are_split_by_sign_and_unknown_signs_are_refused(read):
    assert sides(read({"logFC": CHANGE}, "up", STUDY, slice(3))) == [[0, 1], [2]]
    with pytest.raises(InputError, match="Column 2 has both signs"):
        read({"score": CHANGE}, "up", STUDY, slice(3))


def test_a_table_of_the_best_genes_takes_its_background_from_the_matrix(read):
    comparison = compare(read(TABLES["limma"], study=STUDY, rows=slice(4)), PREPARED)
    assert len(comparison.genes) == 40 and comparison.statistics["p_value"].count() == 4
    with pytest.raises(InputError, match="only significant genes"):
        read(TABLES["limma"], rows=slice(4))


@pytest.mark.parametrize(
    ("columns", "message"),
    [
        ({"logFC": CHANGE}, "needs a column of fold changes and one of p-values"),
        ({"logFC.a": CHANGE, "logFC.b": CHANGE, "FDR": P}, "the same kind of statistic"),
        ({"logFC": CHANGE, "pvalue": -np.log10(P)}, "line 2, column 3.*no p-value"),
        ({"logFC": CHANGE, "pvalue": "NA"}, "No gene in it has both"),
    ],
)
def test_a_table_that_cannot_be_read_is_refused_with_its_cause(read, columns, message):
    with pytest.raises(InputError, match=message):
        read(columns)


def test_a_mouse_table_from_deseq2_is_annotated_and_keeps_its_counts(data):
    path = data / "experiments" / "deseq2-results" / "results.csv.gz"
    annotation = annotation_of_results(path, AnnotationOptions())
    lists = read_gene_lists(ComparisonOptions(name="X", results=path), None, annotation)
    theirs = pd.read_csv(path).query("padj <= 0.05")
    assert annotation.organism == "mouse"
    assert len(lists.up) == pytest.approx((theirs["log2FoldChange"] >= np.log2(1.5)).sum(), 0.005)


def test_a_mark_that_could_group_thousands_is_a_decimal_one(read):
    lists = read({"logFC": "1,234", "FDR": ADJUSTED}, sep="\t")
    assert set(lists.results.table["log2_fold_change"]) == {1.234}
