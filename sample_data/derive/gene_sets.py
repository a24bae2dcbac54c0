"""MSigDB's gene sets over the human genes, and the functional ones among them."""

import re
from collections import Counter
from pathlib import Path

import numpy as np
import pandas as pd

from reportgen.readers.annotation.term_names import (
    default_spelling,
    readable_name,
    spelling_key,
    term_page,
)
from sample_data.derive.packages import GO_DATABASE, internal_table, query, r_table, write_parquet

RELEASE = "7.5.1"
MSIGDB_PAGE = "https://www.gsea-msigdb.org/gsea/msigdb/cards/"
SOURCES = {"H": "Hallmark", "CP:REACTOME": "Reactome", "CP:WIKIPATHWAYS": "WikiPathways"}
# Words of pathway names that GO's text lacks, or mostly uses in another sense.
SPELLINGS = """
    A I AS ALK CAS DS GAG HH KIT MET RET SMO SRC CBL FYN FOS RAF SOS BCL LA NANOG DROSHA NOSTRIN
    autism burn causal epilepsy fibre fibrosis hijack retinoblastoma sepsis taxes eoxins dectin
    Alzheimer's Huntington's Parkinson's Bloch Ebola Lafora Lange Rett Tregs Rev Vif Vpr CoV
    B-cell T-cell beta-oxidation one-carbon nucleotide-binding Kawasaki-like TGF-beta
    eIFs eNOS CLRs DUBs ERKs HATs HSCs IGFBPs IQGAPs NMDARs NTRKs PAKs PIPs PKMTs RMTs TKIs miRs
    22q11.2 Kandutsch-Russell Hutchinson-Gilford metaphase-anaphase epithelial-mesenchymal
    host-pathogen leptin-insulin Parkin-ubiquitin renin-angiotensin-aldosterone Wnt-beta-catenin
    PI3K-Akt PI3K-Akt-mTOR PI3K-Akt-mTOR-signaling AMP-activated angiopoietin-like
    brain-derived corticotropin-releasing cell-specific
"""


def read_msigdb(library: Path, genes: pd.DataFrame) -> pd.DataFrame:
    """Return each set's record, with its `collection` and its `genes` as rows of the catalogue."""
    sets = internal_table(library, "msigdbr", "msigdbr_genesets")
    sets["collection"] = sets["gs_subcat"].mask(sets["gs_subcat"] == "", sets["gs_cat"])
    sets = sets[sets["gs_cat"].isin(["H", "C1", "C3", "C8"]) | sets["collection"].isin(SOURCES)]
    members = r_table(
        f'''invisible(lazyLoad("{(library / "msigdbr/R/sysdata").as_posix()}"))
            entrez <- with(msigdbr_genes,
                human_entrez_gene[match(msigdbr_geneset_genes$gene_id, gene_id)])''',
        'sapply(split(entrez, msigdbr_geneset_genes$gs_id), paste, collapse = " ")',
    )["x"]
    rows = dict(zip(genes["entrez"], range(len(genes)), strict=True))
    sets["genes"] = [
        np.array(sorted({rows[gene] for gene in listed.split() if gene in rows}), np.int32)
        for listed in members[sets["gs_id"]]
    ]
    return sets.sort_values("gs_name", ignore_index=True)


def word_spellings(genes: pd.DataFrame) -> dict[str, str]:
    """Return the commonest form of each word in the names and definitions of terms and genes."""
    texts = query(GO_DATABASE, "SELECT term, definition FROM go_term").fillna("")
    # The first word of a sentence has a capital whatever it is.
    definitions = texts["definition"].str.replace(r"(^|\. )\w+", " ", regex=True)
    text = " ".join([*texts["term"], *definitions, *genes["description"]])
    forms: dict[str, str] = {}
    for word, _ in Counter(re.findall(r"\b[A-Za-z]+\b|\bp\d\d\b", text)).most_common():
        forms.setdefault(word.upper(), word)
    forms |= {spelling_key(word): word for word in SPELLINGS.split()}
    return {word: form for word, form in sorted(forms.items()) if form != default_spelling(word)}


def in_sentence_case(title: str, spellings: dict[str, str]) -> str:
    """Lower the capitals that some of a database's titles give to common words."""

    def lowered(found: re.Match[str]) -> str:
        usual = spellings.get(found[0].upper(), "") or default_spelling(found[0].upper())
        return usual if usual == found[0].lower() else found[0]

    return re.sub(r"(?<=[ /(-])[A-Z][a-z]+\b", lowered, " ".join(title.split()))


def derive_gene_sets(msigdb: pd.DataFrame, genes: pd.DataFrame) -> None:
    spellings = word_spellings(genes)
    sets = msigdb[msigdb["collection"].isin(SOURCES)]
    is_hallmark = sets["collection"] == "H"
    titles = sets["gs_description"].map(lambda title: in_sentence_case(title, spellings))
    recased = sets["gs_name"].map(lambda name: readable_name(name, spellings))
    table = pd.DataFrame(
        {
            "source": sets["collection"].map(SOURCES),
            "term_id": sets["gs_name"],
            "term_name": titles.mask(is_hallmark, recased),
            # MSigDB renames a pathway whenever its database does, and retires the old page.
            "url": term_page(sets["gs_exact_source"]).mask(
                is_hallmark, MSIGDB_PAGE + sets["gs_name"]
            ),
            "genes": sets["genes"],
        }
    )
    assert (table["url"] != "").all()
    write_parquet(table, "human/gene_sets", release=RELEASE)
    write_parquet(pd.DataFrame({"word": spellings.values()}), "human/spellings")
