"""Gathering what the page can say of any gene, term, sample, module or class."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd
from scipy import sparse

from reportgen.annotation import Annotation
from reportgen.document import Section
from reportgen.lookup import KEY_COLUMNS, Inventory, Kind, Lookup
from reportgen.pipeline import Results
from reportgen.plan import Plan, ResultsPlan
from reportgen.remarks import Skipped
from reportgen.report.facts import Tables, gather_facts
from reportgen.report.profiles import groupings, profiles

_GENE_COLUMNS = ["gene", "ids", "synonyms", "name", "status"]
_TERM_COLUMNS = ["source", "term_id", "term_name", "url"]


def take_inventory(plan: Plan, results: Results) -> Inventory:
    prepared, dropped, samples = plan.prepared, plan.prepared.dropped, plan.study.samples
    rows = plan.study.genes.drop_duplicates("gene").set_index("gene")["annotation_row"]
    dropped = dropped.assign(
        status="Measured, but left out of the analysis: " + dropped["reason"].astype("str") + ".",
        annotation_row=rows.reindex(dropped["gene"]).fillna(-1).to_numpy(int),
    )
    genes = [prepared.genes.assign(status="Measured, and analysed."), dropped]
    values = profiles(prepared, groupings(samples, results))
    return replace(_inventory(genes, plan.annotation), profiles=values)


def take_results_inventory(plan: ResultsPlan) -> Inventory:
    genes = plan.genes.assign(status="Among the genes of the results.")
    return _inventory([genes], plan.annotation)


def gather_lookup(plan: Plan, results: Results, sections: Sequence[Section]) -> Lookup:
    labels = {} if isinstance(results.modules, Skipped) else results.modules.labels
    return _lookup(sections, plan.study.samples.names, labels, plan.prepared.standardised)


def gather_results_lookup(sections: Sequence[Section]) -> Lookup:
    return _lookup(sections, [], {}, standardised=False)


def _inventory(genes: list[pd.DataFrame], known: Annotation | Skipped) -> Inventory:
    """`genes` starts with the table of the analysed ones."""
    annotation = None if isinstance(known, Skipped) else known
    return Inventory(_genes(genes, annotation), len(genes[0]), *_terms(genes[0], annotation))


def _lookup(
    sections: Sequence[Section],
    samples: Sequence[str],
    modules: Mapping[str, str],
    standardised: bool,
) -> Lookup:
    tables = {export.name: export.data for section in sections for export in section.exports}
    named: dict[Kind, pd.DataFrame] = {
        "sample": pd.DataFrame({"sample": samples, "title": samples}),
        "module": pd.DataFrame({"module": [*modules], "title": [*map(" ".join, modules.items())]}),
        "class": _classes(tables),
    }
    return Lookup(named, list(gather_facts(tables, standardised)))


def _genes(parts: list[pd.DataFrame], annotation: Annotation | None) -> pd.DataFrame:
    """Return the genes of the study, then the annotated genes that it lacks."""
    if annotation is None:
        genes = _merged(parts)
        return genes.assign(ids=genes["gene_id"], synonyms="", name="")[_GENE_COLUMNS]
    # The rest of a catalogue is mostly pseudogenes, which would double the size of the page.
    known = np.flatnonzero(np.bincount(annotation.membership.indices))
    symbols = annotation.genes["symbol"].iloc[known].to_numpy()
    status = "Not measured: the data have no row for this gene."
    absent = pd.DataFrame({"gene": symbols, "annotation_row": known, "status": status})
    genes = _merged([*parts, absent])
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


def _classes(tables: Tables) -> pd.DataFrame:
    classes = tables.get(
        "class_summary", pd.DataFrame(columns=[*KEY_COLUMNS["class"], "term_name"])
    )
    titles = [
        f"{row['term_name']} (class {row['class']}, {row['direction']} in {row['comparison']})"
        for row in classes.to_dict("records")
    ]
    return classes.assign(title=titles)
