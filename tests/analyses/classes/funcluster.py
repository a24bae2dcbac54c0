"""The data of Henegar et al. (2006), written as the ordinary inputs of a build."""

import numpy as np
import pandas as pd

NAMESPACES = {"BP": "biological_process", "MF": "molecular_function", "CC": "cellular_component"}

_SPEC = """\
[expression]
file = "expression.tsv"
scale = "log2"
max_missing = 0.5
[[comparison]]
name = "{study}"
up = "up.txt"
down = "down.txt"
background = "background.txt"
[modules]
enabled = false
[coherence]
enabled = false
[sample_clusters]
enabled = false
"""
ANNOTATION_OF_2006 = """\
[annotation]
ontology = "go.obo"
associations = "gene2go"
gene_sets = { KEGG = "kegg.gmt" }
sources = ["GO:BP", "KEGG"]
"""
PUBLISHED = f"""\
{ANNOTATION_OF_2006}propagation = "parents"
[classes]
method = "published"
background = "source"
min_term_size = 1
max_term_size = 100000
select_by = "raw"
correction = "hommel"
seed_order = "identifier"
"""


def read(data, name, **options):
    path = data / "funcluster-2006" / f"{name}.gz"
    return pd.read_csv(path, sep="\t", dtype=str, **options)


def write_study(data, study, folder, settings):
    """Write "insulin" or "adipose", and return a spec that ends with `settings`."""
    folder.mkdir(parents=True, exist_ok=True)
    lists = {
        side: read(data, f"reference/{study}_{side}_matrix.tsv").set_index("gene").astype(float)
        for side in ("up", "down")
    }
    matrix = pd.concat(lists.values())
    (np.log2(matrix) if study == "insulin" else matrix).to_csv(folder / "expression.tsv", sep="\t")
    for side, table in lists.items():
        (folder / f"{side}.txt").write_text("\n".join(table.index) + "\n")

    # The adipose lists hold 377 genes that their own background lacks. FunCluster groups those
    # genes but never counts them in a term, as it would treat genes with no annotation.
    reference = read(data, f"reference/{study}_background.txt", header=None)[0]
    (folder / "background.txt").write_text("\n".join(matrix.index.union(reference)) + "\n")
    _write_go(data, folder, reference)
    kegg = read(data, "kegg.tsv").merge(read(data, "kegg_names.tsv"))
    pathways = kegg[kegg["entrez"].isin(reference)].groupby(["kegg_id", "name"])["entrez"]
    lines = ["\t".join([*key, *genes]) for key, genes in pathways]
    (folder / "kegg.gmt").write_text("\n".join(lines) + "\n")
    (folder / "spec.toml").write_text(_SPEC.format(study=study) + settings)
    return folder / "spec.toml"


def _write_go(data, folder, genes):
    direct = read(data, "go_direct.tsv")
    rows = [
        f"9606\t{gene}\t{term}\tIEA\t-\t-\t-\t-"
        for gene, term, _ in direct[direct["entrez"].isin(genes)].values
    ]
    header = "#tax_id\tGeneID\tGO_ID\tEvidence\tQualifier\tGO_term\tPubMed\tCategory"
    (folder / "gene2go").write_text("\n".join([header, *rows]) + "\n")

    edges = read(data, "go_hierarchy.tsv")
    edges = edges[edges["parent"].str.startswith("GO:")]
    parents = edges.groupby("child")["parent"].agg(list).to_dict()
    names = dict(read(data, "go_names.tsv").values)
    aspects = dict(direct[["go_id", "aspect"]].values)
    waiting, stanzas = sorted(aspects), []
    while waiting:
        term = waiting.pop()
        above = parents.get(term, [])
        waiting += [parent for parent in above if parent not in aspects]
        aspects.update(dict.fromkeys(above, aspects[term]))
        stanzas.append(
            f"[Term]\nid: {term}\nname: {names.get(term, term)}\n"
            f"namespace: {NAMESPACES[aspects[term]]}\n" + "".join(f"is_a: {p}\n" for p in above)
        )
    (folder / "go.obo").write_text("format-version: 1.2\n\n" + "\n".join(stanzas))
