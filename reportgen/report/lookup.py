"""Gathering what the page can say of any gene, term, sample, module or class."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd
from scipy import sparse

from reportgen.analyses.columns import ADJUSTED_P, P_VALUE, SOURCE, TERM
from reportgen.annotation import Annotation
from reportgen.document import Column, Section
from reportgen.lookup import KEY_COLUMNS, Facts, Kind, Lookup
from reportgen.pipeline import Results
from reportgen.plan import Plan
from reportgen.remarks import Skipped
from reportgen.report.profiles import groupings, profiles

_GENE_COLUMNS = ["gene", "ids", "synonyms", "name", "status"]
_TERM_COLUMNS = ["source", "term_id", "term_name", "url"]
_MODULE = Column("module", "Module")
_QUALITY = (
    Column("library_size", "Reads", "integer"),
    Column("missing", "Missing", "percent"),
    Column("nearest_sample", "Most like"),
    Column("nearest_correlation", "r with it", "number", 3),
    Column("outlier", "Outlier"),
    Column("near_duplicate", "Near-duplicate"),
    Column("sex_mismatch", "Sex markers disagree"),
)

Tables = Mapping[str, pd.DataFrame]


def gather_lookup(plan: Plan, results: Results, sections: Sequence[Section]) -> Lookup:
    tables = {export.name: export.data for section in sections for export in section.exports}
    annotation = None if isinstance(plan.annotation, Skipped) else plan.annotation
    genes = plan.prepared.genes
    terms, membership = _terms(genes, annotation)
    return Lookup(
        genes=_genes(plan, annotation),
        analysed=len(genes),
        terms=terms,
        membership=membership,
        named=_named(plan, results, tables),
        facts=[*_facts(tables, plan.prepared.standardised), _places(sections)],
        profiles=profiles(plan.prepared, groupings(plan.study.samples, results)),
    )


def _genes(plan: Plan, annotation: Annotation | None) -> pd.DataFrame:
    """Return the analysed genes, those that were dropped, and those that were not measured."""
    prepared, dropped = plan.prepared, plan.prepared.dropped
    rows = plan.study.genes.drop_duplicates("gene").set_index("gene")["annotation_row"]
    parts = [
        prepared.genes.assign(status="Measured, and analysed."),
        dropped.assign(
            status="Measured, but left out of the analysis: "
            + dropped["reason"].astype("str")
            + ".",
            annotation_row=rows.reindex(dropped["gene"]).fillna(-1).to_numpy(int),
        ),
    ]
    if annotation is None:
        genes = _merged(parts)
        return genes.assign(ids=genes["gene_id"], synonyms="", name="")[_GENE_COLUMNS]
    # The rest of a catalogue is mostly pseudogenes, which would double the size of the page.
    known = np.flatnonzero(np.bincount(annotation.membership.indices))
    symbols = annotation.genes["symbol"].iloc[known].to_numpy()
    status = "Not measured: the matrix has no row for this gene."
    parts.append(pd.DataFrame({"gene": symbols, "annotation_row": known, "status": status}))
    genes = _merged(parts)
    about = annotation.genes.reindex(
        genes["annotation_row"], columns=["entrez", "ids", "synonyms", "description"]
    )
    about = about.astype("str").fillna("").set_axis(genes.index)
    return genes.assign(
        ids=genes["gene_id"] + "|" + about["entrez"] + "|" + about["ids"],
        synonyms=about["synonyms"],
        name=about["description"].where(genes["status"] != status, ""),
    )[_GENE_COLUMNS]


def _merged(parts: list[pd.DataFrame]) -> pd.DataFrame:
    """Keep the first row of each gene, with the identifiers of all its rows."""
    genes = pd.concat(parts, ignore_index=True).astype({"gene": "str", "gene_id": "str"})
    genes["gene_id"] = genes["gene_id"].where(genes["gene_id"] != genes["gene"]).fillna("")
    spare = genes[genes["gene"].duplicated() & (genes["gene_id"] != "")]
    genes = genes.drop_duplicates("gene", ignore_index=True)
    more = ("|" + spare["gene_id"]).astype(object).groupby(spare["gene"]).sum()
    return genes.assign(gene_id=genes["gene_id"] + genes["gene"].map(more).astype("str").fillna(""))


def _terms(
    genes: pd.DataFrame, annotation: Annotation | None
) -> tuple[pd.DataFrame, sparse.csr_array]:
    if annotation is None:
        return pd.DataFrame(columns=_TERM_COLUMNS), sparse.csr_array((0, len(genes)), dtype=bool)
    both = annotation.terms_of(genes), annotation.drivers_of(genes)
    table = pd.concat([terms.table[_TERM_COLUMNS] for terms in both], ignore_index=True)
    return table, sparse.vstack([terms.membership for terms in both], "csr")


def _named(plan: Plan, results: Results, tables: Tables) -> dict[Kind, pd.DataFrame]:
    names = plan.study.samples.names
    labels = {} if isinstance(results.modules, Skipped) else results.modules.labels
    classes = tables.get(
        "class_summary", pd.DataFrame(columns=[*KEY_COLUMNS["class"], "term_name"])
    )
    titles = [
        f"{row['term_name']} (class {row['class']}, {row['direction']} in {row['comparison']})"
        for row in classes.to_dict("records")
    ]
    return {
        "sample": pd.DataFrame({"sample": names, "title": names}),
        "module": pd.DataFrame(
            [(module, f"{module} {label}") for module, label in labels.items()],
            columns=["module", "title"],
        ),
        "class": classes.assign(title=titles),
    }


def _facts(tables: Tables, standardised: bool) -> Iterator[Facts]:
    def facts(
        name: str, title: str, about: Sequence[Kind], *columns: Column, absent: str = ""
    ) -> Iterator[Facts]:
        """Yield a table with those of the columns that it has, if its stage ran."""
        if (table := tables.get(name)) is not None and len(table):
            flags = [column.key for column in columns if table.dtypes.get(column.key) == "bool"]
            table = table.assign(**{key: np.where(table[key], "yes", "no") for key in flags})
            parts = {"": table}
            if "comparison" in table and "class" not in about:
                parts = dict(iter(table.groupby("comparison", sort=False)))
            shown = [
                replace(c, link="", log10=c.log10 * (c.log10 in table))
                for c in columns
                if c.key in table
            ]
            yield Facts(title, about, parts, shown, absent)

    change = "Difference, in SD" if standardised else "log2 fold change"
    yield from facts(
        "differential",
        "In each comparison",
        ["gene"],
        Column("log2_fold_change", change, "number"),
        P_VALUE,
        ADJUSTED_P,
        Column("list", "Listed as"),
        absent="not tested",
    )
    yield from facts(
        "ranked_enrichment",
        "In each comparison",
        ["term"],
        Column("verdict", "Verdict"),
        Column("direction", "Direction"),
        Column("effect", f"Mean {change[0].lower()}{change[1:]}", "number"),
        ADJUSTED_P,
        absent="not tested",
    )
    yield from facts("module_genes", "Its module", ["gene"], _MODULE, absent="It is in no module.")
    yield from facts(
        "coherence",
        "Do its genes move together?",
        ["term"],
        Column("median_correlation", "Median correlation", "number"),
        Column("coherence_index", "Coherence index", "number", 0),
        ADJUSTED_P,
        absent="Not tested, as it has too few or too many genes.",
    )
    yield from facts(
        "classes",
        "Terms and classes, and the reason for each link",
        ["term", "class"],
        Column("comparison", "Comparison"),
        Column("class", "Class", "integer"),
        TERM,
        SOURCE,
        Column("link", "Link"),
        Column("correlation", "r", "number"),
        Column("shared_genes", "Shared genes", "integer"),
        ADJUSTED_P,
    )
    if (classes := tables.get("class_summary")) is not None and len(classes):
        members = classes.assign(gene=classes["genes"].str.split(", ")).explode("gene")
        members = members[[*KEY_COLUMNS["class"], "gene", "term_name"]]
        shown = [Column("comparison", "Comparison"), Column("class", "Class", "integer")]
        yield Facts("Its classes", ["gene"], {"": members}, [*shown, Column("term_name", "Lead")])
    overlap = Column("overlap", "Genes in both", "integer")
    for name, title in (("module_terms", "Terms and modules"), ("module_drivers", "Drivers")):
        yield from facts(
            name, title, ["module", "term"], _MODULE, TERM, SOURCE, overlap, ADJUSTED_P
        )
    yield from facts(
        "sample_clusters",
        "Its cluster",
        ["sample"],
        Column("cluster", "Cluster"),
        Column("subgroup", "Subgroup"),
        Column("position", "Place along the main trend, 0 to 1", "number"),
    )
    yield from facts("sample_quality", "Its quality", ["sample"], *_QUALITY)


def _places(sections: Sequence[Section]) -> Facts:
    rows = [
        (gene, place.text, f"#{place.anchor}")
        for section in sections
        for place in section.places
        for gene in place.genes
    ]
    places = pd.DataFrame(rows, columns=["gene", "place", "link"])
    return Facts("In the report", ["gene"], {"": places}, [Column("place", "Place", link="link")])
