"""A small organism in each annotation format, and plain views of what the readers return."""

import numpy as np
import pandas as pd

from reportgen.readers.annotation.identifiers import identify
from reportgen.readers.annotation.loading import read_annotation
from reportgen.samples import Samples
from reportgen.spec.annotation import AnnotationOptions
from reportgen.study import Study

OBO = """\
format-version: 1.2
data-version: releases/2024-01-17

[Term]
id: GO:0000001
name: process
namespace: biological_process

[Term]
id: GO:0000002
name: cycle
namespace: biological_process
alt_id: GO:0000020
is_a: GO:0000001 ! process

[Term]
id: GO:0000003
name: 5'\\, then 3' phase
namespace: biological_process
def: "is_a: GO:0000004" []
relationship: part_of GO:0000002 {source="x"} ! cycle

[Term]
id: GO:0000004
name: regulation of cycle
namespace: biological_process
is_a: GO:0000001
relationship: regulates GO:0000002 ! cycle

[Term]
id: GO:0000005
name: nucleus
namespace: cellular_component
relationship: part_of GO:0000001

[Term]
id: GO:0000006
name: obsolete phase
is_obsolete: true
replaced_by: GO:0000020

[Term]
id: GO:0000007
name: obsolete thing
is_obsolete: true
consider: GO:0000002

[Typedef]
id: part_of
name: part of
is_a: overlaps
"""
GENES = {
    "Aa1": "13101",
    "Bb2": "13102",
    "Cc3": "13103",
    "Dd4": "13104",
    "Ee5": "13105",
    "Ff6": "13106",
}
LINKS = [  # gene, qualifier, term, evidence
    ("Aa1", "involved_in", "GO:0000003", "IDA"),
    ("Bb2", "", "GO:0000020", "IEA"),
    ("Cc3", "involved_in", "GO:0000004", "IMP"),
    ("Cc3", "NOT|involved_in", "GO:0000003", "IMP"),
    ("Dd4", "located_in", "GO:0000005", "IDA"),
    ("Ee5", "", "GO:0000006", "TAS"),
    ("Ff6", "", "GO:0000007", "TAS"),
    ("Ff6", "", "GO:0000099", "TAS"),
]
PROPAGATED = {
    "GO:0000001": {"Aa1", "Bb2", "Cc3", "Ee5"},
    "GO:0000002": {"Aa1", "Bb2", "Ee5"},
    "GO:0000003": {"Aa1"},
    "GO:0000004": {"Cc3"},
    "GO:0000005": {"Dd4"},
}


def lines(rows, separator="\t"):
    return "".join(separator.join(map(str, row)) + "\n" for row in rows)


GAF = "!gaf-version: 2.2\n!date-generated: 2024-01-18T10:00\n" + lines(
    [
        *("MGI", f"MGI:{GENES[gene]}0", gene, qualifier, term, "PMID:1", evidence, "", "P"),
        *('a 5" name', f"old{gene}|shared", "gene", "taxon:10090", "20240101", "MGI"),
    ]
    for gene, qualifier, term, evidence in LINKS
)
GENE2GO = "#tax_id\tGeneID\tGO_ID\tEvidence\tQualifier\tGO_term\tPubMed\tCategory\n" + lines(
    [10090, GENES[gene], term, evidence, qualifier.replace("|", " ") or "-", "x", "-", "Process"]
    for gene, qualifier, term, evidence in LINKS
)
GENE_INFO = "#tax_id\tGeneID\tSymbol\n" + lines(
    [
        *(10090, entrez, gene, f"LOCUS{entrez}", f"syn{gene}"),
        f"MGI:MGI:{entrez}0|Ensembl:ENSMUSG000000{entrez}|RGD:{int(entrez) + 1}",
        *("1", "-", f"the gene {gene}", "protein-coding", gene, "-", "O", "-", "20240101", "-"),
    ]
    for gene, entrez in GENES.items()
)
REACTOME = lines(
    [gene, term, f"https://reactome.org/PathwayBrowser/#/{term}", name, "IEA", species]
    for gene, term, name, species in [
        (7157, "R-HSA-1", "Cell Cycle", "Homo sapiens"),
        (13101, "R-MMU-1", " Cell Cycle", "Mus musculus"),
        (13102, "R-MMU-1", " Cell Cycle", "Mus musculus"),
    ]
)


def write(folder, name, text):
    path = folder / name
    path.write_bytes(text if isinstance(text, bytes) else text.encode())
    return path


def read(names=tuple(GENES), gene_ids=(), **options):
    return read_annotation(AnnotationOptions(**options), list(names), gene_ids=list(gene_ids))


def read_go(folder, associations=GAF, names=tuple(GENES), obo=OBO, **options):
    ontology, path = write(folder, "go.obo", obo), write(folder, "go.txt", associations)
    return read(names, ontology=ontology, associations=path, **options)


def members(annotation, only=None):
    """Return the symbols of each term, or of one, by its id."""
    symbols, matrix = annotation.genes["symbol"].to_numpy(), annotation.membership
    return {
        term: set(symbols[matrix.indices[start:stop]])
        for term, start, stop in zip(
            annotation.terms["term_id"], matrix.indptr, matrix.indptr[1:], strict=False
        )
        if only in (None, term)
    }


def make_study(names, values=None, *, scale="log2", ids=None, annotation=None):
    names = list(names)
    if values is None:
        values = np.random.default_rng(0).normal(8, 1, (len(names), 4))
    values = np.array(values, float)
    genes, _ = identify(ids or names, names, annotation, file="matrix.tsv")
    samples = pd.DataFrame(index=[f"S{i + 1}" for i in range(values.shape[1])])
    return Study(values, genes, scale, Samples(samples))
