"""The sources that may explain why genes move together: TF, miRNA, CellType and Position."""

import re

import numpy as np
import pandas as pd

from sample_data.derive.cell_types import cell_type_sets
from sample_data.derive.gene_sets import MSIGDB_PAGE, RELEASE
from sample_data.derive.human import genes_of_term
from sample_data.derive.packages import write_parquet

# TRANSFAC's names of matrices, as patterns, by the factor's name of today. A motif cannot tell the
# members of a family apart. MSigDB's own gene symbols are not used: several are mistaken (GTF3A for
# AP-2). A name that is not listed stands.
FACTORS = """
    AHR=AHR.* ALX1=CART1 AP-1=AP1.* AP-2=AP2(ALPHA|GAMMA)? ATF=ATF[134]?|CREBP1.* BACH=BACH.
    BPTF=FAC1 C/EBP=CEBP.* CDC5L=CDC5 COUP-TF=COUP.*|ARP1|DR1 CREB=(TAX)?CREB CUX1=CDP.* DDIT3=CHOP
    E2F=E2F.* EBF=OLF1 EGR=EGR.?|NGFIC ELF2=NERF ESR1=ER ESRRA=ERR1 ETS=C?ETS.* ETV4=PEA3 ETV7=TEL2
    FOX=FOX|FOXD3|FOXJ2|FREAC.|HFH. FOXA=HNF3.* FOXN1=WHN FOXO=FOXO. FXR=FXR.* GATA=GATA.?
    HAND1=HAND1E47 HIF=HIF1 HMGA1=HMGIY HNF1=HNF1 HNF4=HNF4.* HOXA5=HOX13 HSF=HSF.?
    IKZF=IK[123]|LYF1 IRF=IRF.?|ICSBP IRF/STAT=ISRE KLF12=AP2REP LMO2=LMO2COM LXR=LXR.*|DR4
    MECOM=EVI1 MEF2=[AHM]?MEF2|RSRFC4 MEIS1=MEIS1.* MYB=C?MYB MYC=N?MYC.*|MAX MYOD1=MYOD
    MYOG=MYOGENIN NF-κB=NFK.*|CREL NF-Y=NFY|ALPHACP1 NFE2L1=TCF11.* NFI=NF1|MYOGNF1 NFIL3=E4BP4
    NHLH1=HEN1 NKX2-1=TI?TF1 NKX2-2=NKX22 NKX2-5=NKX25 NKX3-1=NKX3A NKX6=NKX6. NR3C1=GRE?
    NR5A1=SF1 NR6A1=GCNF|GNCF OCT=OCT1? ONECUT1=HNF6 PATZ1=MAZR PDX1=IPF1 PGR=PR POU1F1=PIT1
    POU3F1=TST1 POU3F2=BRN2 PPAR=PPAR.* PRRX2=S8 PTF1A=PTF1BETA REST=NRSF RFX=RFX1|EFC|MIF1
    RORA=RORA. RUNX=AML1?|OSF2|COREBINDINGFACTOR SMAD=SMAD.? SP1=SP[13] SPI1=PU1 SREBP=SREBP1?
    STAT=STAT.* TAL1=TAL1.* TCF/LEF=LEF1|TCF4|TCF1P TCF3=E12|E2A|E47 TCF12=HEB TEAD=TEF1 TFAP4=AP4
    TFCP2=CP2 THR=T3R TLX2=NCX TP53=P53.* UBP1=LBP1 USF=USF2? VDR=VDR|DR3 VSX2=CHX10 YY1=NFMUE1
    ZBTB6=ZID ZBTB14=ZF5 ZBTB18=RP58 ZEB1=AREB6 ZFHX3=AFP1 ZIC=ZIC. ZNF384=CIZ ZNF423=ROAZ
"""
# "NRF2" names GABP's matrix as well as that of NFE2L2.
MATRICES = {"NRF2_01": "GABP", "NRF2_Q4": "NFE2L2"}
# Core promoter elements, and sites whose factor is not known.
NO_FACTOR = "TATA|TBP|TFII.*|P300|CAC.*|AP3|COMP1|ETF|HP1SITEFACTOR|HTF|LFA1|SEF1"
# miRNAs were numbered as they were found. Later ones are mostly rare, or found in primates alone.
LAST_MIRNA = 499
# What any busy or dividing cell makes much of. ChIP-seq finds all manner of proteins at the
# promoters of these genes, and atlases list them among the markers of all manner of cells.
HOUSEKEEPING = ["REACTOME_TRANSLATION", "HALLMARK_OXIDATIVE_PHOSPHORYLATION", "MT"]
HISTONES = r"H(1-|2A|2B|3|4).*"
CELL_CYCLE = ["REACTOME_CELL_CYCLE", "HALLMARK_E2F_TARGETS", "HALLMARK_G2M_CHECKPOINT"]
PASSING_STATES = ["HALLMARK_INTERFERON_ALPHA_RESPONSE", "HALLMARK_TNFA_SIGNALING_VIA_NFKB"]
# Zinc fingers with no name of their own were mostly mapped as tagged proteins, made in excess.
UNSTUDIED = r"(ZNF|ZFP|ZSCAN|ZIM)\d.*"


def indiscriminate(sets: pd.DataFrame) -> np.ndarray:
    """Return the twentieth of the genes that are in the most sets: hot promoters, or long UTRs."""
    times = np.bincount(np.hstack(sets["genes"].tolist()))
    return np.flatnonzero(times > np.quantile(times[times > 0], 0.95))


def factor_of(matrix: str) -> str:
    """Return the factor that binds a TRANSFAC matrix such as `E2F_Q6`, or "" if none is known."""
    stem = matrix.partition("_")[0]
    if re.fullmatch(NO_FACTOR, stem):
        return ""
    pairs = (entry.split("=") for entry in FACTORS.split())
    named = next((name for name, pattern in pairs if re.fullmatch(pattern, stem)), stem)
    return MATRICES.get(matrix, named)


def motif_sets(sets: pd.DataFrame) -> pd.DataFrame:
    matrices = sets["gs_description"].str.extract(r"V\$(\w+)")[0].dropna()
    factors = matrices.map(factor_of).loc[lambda names: names != ""]
    sets = sets.loc[factors.index]
    names = factors + " targets (motif " + sets["gs_name"] + ")"
    return sets.assign(driver=factors, term_name=names, url=MSIGDB_PAGE + sets["gs_name"])


def measured_sets(
    sets: pd.DataFrame, housekeeping: np.ndarray, cycle: np.ndarray, symbols: pd.Series
) -> pd.DataFrame:
    """Keep the ChIP-seq sets of proteins that GO knows as DNA-binding transcription factors.

    A cofactor lies on whatever was active in the cells that were assayed. The sets lose the
    promoters at which binding says little. Those of the `cycle` stay only with factors that are
    part of it.
    """
    busy = np.union1d(housekeeping, indiscriminate(sets))
    factors = sets["gs_name"].str.removesuffix("_TARGET_GENES").str.replace("_", "-")
    sets = sets.assign(
        genes=[
            np.setdiff1d(rows, busy if is_part else np.union1d(busy, cycle))
            for rows, is_part in zip(sets["genes"], factors.isin(symbols[cycle]), strict=True)
        ],
        driver=factors.str.replace(r"^(E2F|IRF)\d$", r"\1", regex=True),
        term_name=factors + " targets (ChIP-seq)",
        url="https://www.uniprot.org/uniprotkb/" + sets["gs_exact_source"],
    )
    return sets[factors.isin(genes_of_term("mf", "GO:0003700")) & ~factors.str.fullmatch(UNSTUDIED)]


def mirna_sets(sets: pd.DataFrame) -> pd.DataFrame:
    """Name each set by its miRNAs, and its driver by the family of the first."""
    mirnas = sets["gs_description"].str.findall(r"hsa-((?:miR|let)-\d[\w*-]*)")
    families = mirnas.str[0].str.extract(r"^(\w+-(\d+))")
    is_seed = sets["collection"] == "MIR:MIR_Legacy"
    first = mirnas.map(lambda names: "/".join(names[:2]) + "/…" * (len(names) > 2))
    names = first + np.where(is_seed, " targets (conserved seed)", " targets (predicted)")
    urls = sets["gs_url"].str.replace("http:", "https:").str.partition("|")[0]
    urls = urls.mask(is_seed, MSIGDB_PAGE + sets["gs_name"])
    common = indiscriminate(sets)
    members = [np.setdiff1d(rows, common) for rows in sets["genes"]]
    sets = sets.assign(driver=families[0], term_name=names, url=urls, genes=members)
    return sets[families[1].astype(int) <= LAST_MIRNA]


def position_sets(bands: pd.DataFrame) -> pd.DataFrame:
    """Return the bands, the arms that they make up, the Y chromosome and the mitochondrion."""
    places = bands["gs_name"].str.extract(r"chr(\w+?[pq])\d")[0].replace("Y.", "Y", regex=True)
    wholes = bands["genes"].groupby(places).agg(lambda genes: list(np.unique(np.hstack(genes))))
    wholes = pd.DataFrame({"gs_name": "chr" + wholes.index, "genes": wholes.to_numpy()})
    sets = pd.concat([bands[places != "Y"], wholes], ignore_index=True)
    place = sets["gs_name"].str.removeprefix("chr")
    return sets.assign(
        driver=place.replace({"Y": "the Y chromosome", "MT": "the mitochondrial genome"}),
        term_name=("Chromosome " + place).mask(place == "MT", "Mitochondrial genome"),
        url="",
    )


def derive_drivers(msigdb: pd.DataFrame, genes: pd.DataFrame) -> None:
    def collection(prefix: str) -> pd.DataFrame:
        return msigdb[msigdb["collection"].str.startswith(prefix)]

    def members(names: list[str]) -> np.ndarray:
        return np.unique(np.hstack(msigdb.set_index("gs_name")["genes"][names].tolist()))

    symbols = genes["symbol"]
    housekeeping = np.union1d(
        members(HOUSEKEEPING), np.flatnonzero(symbols.str.fullmatch(HISTONES))
    )
    cycle = members(CELL_CYCLE)
    common = np.hstack([housekeeping, cycle, members(PASSING_STATES)])
    measured = measured_sets(collection("TFT:GTRD"), housekeeping, cycle, symbols)
    sources = {
        "CellType": cell_type_sets(collection("C8"), common, len(genes)),
        "Position": position_sets(collection("C1")),
        "TF": pd.concat([motif_sets(collection("TFT:TFT")), measured]),
        "miRNA": mirna_sets(collection("MIR")),
    }
    table = pd.concat(sources, names=["source", "row"]).reset_index()
    table = table.rename(columns={"gs_name": "term_id"}).sort_values(["source", "term_id"])
    table["genes"] = [np.asarray(rows, np.int32) for rows in table["genes"]]
    table = table[table["genes"].map(len) > 0]
    columns = ["source", "term_id", "term_name", "url", "driver", "genes"]
    write_parquet(table[columns], "human/drivers", release=RELEASE)
