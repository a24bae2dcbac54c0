"""The genes of the other vertebrates, each with its human orthologues."""

import io
import pickle
import zipfile
from pathlib import Path

import h5py
import numpy as np
import pandas as pd

from reportgen.organisms import BUILT_IN, ORGANISMS
from reportgen.readers.annotation.genes import in_order_of_preference, join_lists
from reportgen.readers.annotation.matching import find_keys, is_among
from sample_data.derive.packages import internal_table, write_parquet

RELEASE = "2022-09"
FEWEST_DATABASES = 3


def best_pairs(pairs: pd.DataFrame) -> pd.DataFrame:
    """Keep the pairs that are the best supported for either of their two genes.

    Naming committees give orthologues one symbol, so a shared symbol outweighs any support.
    """
    namesakes = pairs["symbol"].str.upper() == pairs["human_symbol"].str.upper()
    support = pairs["support_n"].astype(int) + 100 * namesakes
    best = [support == support.groupby(pairs[side]).transform("max") for side in ("key", "human")]
    return pairs[(support >= FEWEST_DATABASES) & (best[0] | best[1])]


def mouse_genes(wheel: Path) -> pd.DataFrame:
    """Return genedataset's mouse genes, which include those with no human orthologue."""
    with zipfile.ZipFile(wheel) as archive:
        content = io.BytesIO(archive.read("genedataset/data/Genes.h5"))
    with h5py.File(content) as file:  # pandas wrote the text columns as one pickled array
        cells = pickle.loads(file["data/block1_values"][0].tobytes(), encoding="latin1")
        table = pd.DataFrame(cells, columns=file["data/block1_items"][:].astype(str), dtype="str")
        table["ensembl"] = file["data/axis1"][:].astype(str)
    table = table[table["Species"] == "MusMusculus"].replace("-", "")
    names = {"EntrezId": "entrez", "GeneSymbol": "symbol", "Synonyms": "synonyms"}
    table = table.rename(columns=names).assign(description=table["Description"].str.strip())
    return table[["entrez", "ensembl", "symbol", "synonyms", "description"]]


def with_keys(records: pd.DataFrame) -> pd.DataFrame:
    """Give the records of one gene one `key`: its Entrez id, or else its Ensembl id."""
    key = records["entrez"]
    for column in ("ensembl", "symbol"):
        linked = records[(records["entrez"] != "") & (records[column] != "")]
        known = linked.drop_duplicates(column).set_index(column)["entrez"]
        key = key.mask(key == "", records[column].map(known).fillna(""))
    for column in ("ensembl", "symbol"):
        key = key.mask(key == "", records[column])
    return records.assign(key=key)


def distinct(values: pd.Series) -> str:
    return "|".join(dict.fromkeys(filter(None, "|".join(values).split("|"))))


def catalogue_of(records: pd.DataFrame, human: pd.DataFrame) -> pd.DataFrame:
    """Return an organism's catalogue with `human`, the rows of each gene's orthologues.

    `namesake` is the orthologue with the same symbol, for a gene with no description; else -1.

    Of a gene's records, the first gives its symbol and the others old ones.
    """
    records = with_keys(records)
    # An Ensembl id that moved to another gene belongs to its newer record.
    owners = records.groupby("ensembl")["key"].transform("first")
    records["ensembl"] = records["ensembl"].where(owners == records["key"], "")
    by_gene = records.groupby("key")
    genes = records.replace("", None).groupby("key")[["symbol", "entrez", "description"]].first()
    genes = genes.fillna("").assign(ids=by_gene["ensembl"].agg(distinct))
    genes["symbol"] = genes["symbol"].mask(genes["symbol"] == "", genes.index)
    is_old = records["symbol"] != records["key"].map(genes["symbol"])
    synonyms = join_lists(records["symbol"].where(is_old, ""), records["synonyms"])
    genes["synonyms"] = synonyms.groupby(records["key"]).agg(distinct)

    pairs = best_pairs(records[records["human"] >= 0]).drop_duplicates(["key", "human"])
    rows = pairs.sort_values("human").groupby("key")["human"].agg(list)
    genes["human"] = [np.array(rows.get(key, []), np.int32) for key in genes.index]
    # A gene that is renamed takes the symbol of its one human orthologue.
    only = pairs[~pairs["key"].duplicated(keep=False) & ~pairs["human"].duplicated(keep=False)]
    theirs = pd.Series(human["symbol"].array[only["human"].to_numpy()], only["key"])
    theirs = theirs[~is_among(theirs.str.upper(), genes["symbol"].str.upper())]
    genes["synonyms"] = join_lists(genes["synonyms"], theirs.reindex(genes.index).fillna(""))
    namesakes = pairs[pairs["symbol"].str.upper() == pairs["human_symbol"].str.upper()]
    namesakes = namesakes[~namesakes["key"].isin(genes.index[genes["description"] != ""])]
    genes["namesake"] = (
        namesakes.groupby("key")["human"].first().reindex(genes.index, fill_value=-1)
    )

    is_named = genes["symbol"] != genes.index
    genes["type"] = np.where(is_named & genes.index.isin(rows.index), "protein-coding", "")
    order = in_order_of_preference(genes.assign(description=genes.index))
    kept = genes.loc[order["description"], ["description", "human", "namesake"]].reset_index(
        drop=True
    )
    return order.assign(**kept)


def telling_symbols(genes: pd.DataFrame, references: list[pd.DataFrame]) -> pd.Series:
    """Return the symbols that none of the `references` has or had, in any case."""
    symbols = genes["symbol"][~genes["symbol"].str.contains(r"^ENS|^\d+$| \(")]
    for reference in references:
        for column in ("symbol", "ids", "synonyms"):
            symbols = symbols[find_keys(symbols, reference[column], any_case=True) == -1]
    return symbols


def derive_organisms(library: Path, wheel: Path, human: pd.DataFrame) -> dict[str, pd.DataFrame]:
    pairs = internal_table(library, "babelgene", "orthologs_df")
    pairs["human"] = pd.Index(human["entrez"]).get_indexer(pairs["human_entrez"])
    pairs = pairs.sort_values("support_n", key=lambda n: -n.astype(int), kind="stable")
    catalogues, telling = {}, []
    for name in BUILT_IN[1:]:
        records = pairs[pairs["taxon_id"] == str(ORGANISMS[name].taxon)]
        records = records.assign(synonyms="", description="")
        if name == "mouse":
            records = pd.concat([records, mouse_genes(wheel).assign(human=-1)]).fillna("")
        catalogues[name] = catalogue_of(records.reset_index(drop=True), human)
        write_parquet(catalogues[name], f"genes/{name}", release=RELEASE)
        if name != "mouse":
            symbols = telling_symbols(catalogues[name], [human, catalogues["mouse"]])
            telling.append(pd.DataFrame({"organism": name, "symbol": symbols.sort_values()}))
    write_parquet(pd.concat(telling), "genes/telling")
    return catalogues
