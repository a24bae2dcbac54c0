"""Markers of cell types from single-cell atlases, under names that hold in any tissue."""

import re

import numpy as np
import pandas as pd

# The lung's macrophages share their markers with the brain's, so an atlas's own label would
# mislead in another tissue. The first pattern that a set's name holds decides; with none, or the
# first, the set is left out.
KINDS = {
    "": "unknown|unspecified|unassigned|stress|apoptotic|ribosomal|_unk$|proliferating|mki67",
    "plasma cells": "plasma_cell|pre_pc",
    "lymphocytes": "b_t_cell|lymphoid_cells",
    "T or NK cells": "_t_cell|_t_lymph|_nk_|natural_killer|thymocyte",
    "B cells": "_b_cell|_b_lymph|_pr[eo]_b$",
    "blood progenitors": "cd34_pos|cord_blood|hematopoietic",
    "mast cells": "mast_",
    "granulocytes": "neutrophil|eosinophil",
    "dendritic cells": "dendritic|antigen_presenting",
    "macrophages or monocytes": "macrophage|monocyte|kupffer|microglia|myeloid|_hmgl",
    "red blood cells": "erythroblast|red_blood|retina_blood",
    "platelets or megakaryocytes": "platelet|megakaryocyte",
    "immune cells": "immune",
    "endothelial cells": "endo(thel|card)|mvec|lsec|_hendo|capillary|vessel|artery|vein|lymphatic",
    "smooth muscle or pericytes": "smooth_muscle|pericyte|_hperic|mesangial|fibromyocyte",
    "heart muscle": "cardiomyocyte",
    "muscle satellite cells": "satellite",
    "skeletal muscle": "skeletal_muscle_cells",
    "fibroblasts": "fibroblast|stromal|stellate|_fap_|mesenchymal|interstitium|valvar",
    "mesothelial cells": "mesothel|epicardial",
    "astrocytes": "astrocyte",
    "oligodendrocyte precursors": "_h?opc",
    "oligodendrocytes": "_olig",
    "peripheral glia": "schwann|ens_glia|ensheathing",
    "neural progenitors": "_nsc_|_npc|_org_|_hrgl|_hprog|_hnprog|retinal_progenitor|_rpc|muller",
    "photoreceptors": "photoreceptor",
    "pigment cells": "melanocyte|retinal_pigment|_rpe",
    "lens cells": "lens_fibre",
    "neurons": (
        "neuron|amacrine|bipolar|ganglion|horizontal(_cells)?$|_rgc|retzius|inhibitory|brush"
        "|sympathoblast|_h(da|gaba|nb|omtn|rn|sert)"
    ),
    "endocrine cells": (
        "endocrine|chromaffin|pancreas_(alpha|beta|delta|epsilon|pancreatic)"
        "|(duodenal|gastric)_(ec|[dgikx]|mx)_cells|antral_ecs"
    ),
    "steroid-making cells": "adrenocortical|granulosa|thecal",
    "hepatocytes": "hepato",
    "acinar cells": "acinar",
    "duct cells": "bile_duct|ductal",
    "podocytes": "podocyte",
    "kidney tubule cells": "tubule|_limb$|collecting|henle|ureteric",
    "trophoblasts": "trophoblast",
    "ciliated cells": "ciliated",
    "alveolar cells": "alveolar",
    "secretory epithelium": "goblet|paneth|mucous|serous|club|secretory|bowmans|tuft",
    "stomach epithelium": "_pit_|chief|parietal|neck|isthmus|prezymogenic",
    "gut epithelium": "enterocyte|intestinal_epithelial",
    "basal or squamous epithelium": "basal_cell|squamous",
    "epithelial cells": "epithelial|conjunctival|sustentacular|columnar",
}
# Atlases list these among the markers of many cell types, as their share of a cell's RNA varies.
HOUSEKEEPING = r"RP[LS]\d+[AXY]?\d?|RPLP\d|RPSA|MT-.*|NDUF.*|COX\d.*|UQCR.*|ATP5.*|EEF1.*"
CELL_CYCLE = ["HALLMARK_E2F_TARGETS", "HALLMARK_G2M_CHECKPOINT"]
MOST_CYCLE_GENES = 0.08  # of a set; of all genes, they are under 2%
FEWEST_GENES = 10


def kind_of(name: str) -> str:
    return next((kind for kind, words in KINDS.items() if re.search(words, name.lower())), "")


def cell_type_sets(sets: pd.DataFrame, hallmark: pd.DataFrame, genes: pd.DataFrame) -> pd.DataFrame:
    """Leave out the sets that mark division more than a cell type."""
    common = np.flatnonzero(genes["symbol"].str.fullmatch(HOUSEKEEPING))
    cycle = np.hstack(hallmark["genes"][hallmark["gs_name"].isin(CELL_CYCLE)].tolist())
    members = sets["genes"].map(lambda rows: np.setdiff1d(rows, common))
    sets = sets.assign(genes=members, driver=sets["gs_name"].map(kind_of))
    sets = sets[(sets["driver"] != "") & (members.map(len) >= FEWEST_GENES)]
    sets = sets[sets["genes"].map(lambda rows: np.isin(rows, cycle).mean()) <= MOST_CYCLE_GENES]
    atlas, _, label = sets["gs_name"].str.partition("_").T.to_numpy()
    names = [
        f"Markers of {kind} ({author.capitalize()}: {words.lower().replace('_', ' ')})"
        for kind, author, words in zip(sets["driver"], atlas, label, strict=True)
    ]
    return sets.assign(term_name=names, url="https://pubmed.ncbi.nlm.nih.gov/" + sets["gs_pmid"])
