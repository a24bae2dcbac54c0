"""Markers of cell types from single-cell atlases, under names that hold in any tissue."""

import re

import numpy as np
import pandas as pd

# The first pattern that the name of an atlas's set holds gives its kind; with none, or the first,
# the set is left out.
KINDS = {
    "": "unk|unspecified|unassigned|stress|apoptotic|ribosomal|prolif|mki67|b_t_cell|lymphoid_cell",
    "plasma cells": "plasma_cell|pre_pc",
    "T/NK cells": "_t_cell|_t_lymph|_nk_|natural_killer|thymocyte",
    "B cells": "_b_cell|_b_lymph|_pr[eo]_b$",
    "blood progenitors": "cd34_pos|cord_blood|hematopoietic",
    "mast cells": "mast_",
    "granulocytes": "neutrophil|eosinophil",
    "dendritic cells": "dendritic|antigen_presenting",
    "macrophages/monocytes": "macrophage|monocyte|kupffer|microglia|myeloid|_hmgl",
    "red blood cells": "erythroblast|red_blood|retina_blood",
    "platelets/megakaryocytes": "platelet|megakaryocyte",
    "endothelial cells": "endo(thel|card)|mvec|lsec|_hendo|capillary|vessel|artery|vein|lymphatic",
    "smooth muscle/pericytes": "smooth_muscle|pericyte|_hperic|mesangial|fibromyocyte",
    "heart/skeletal muscle": "cardiomyocytes|c2_cardiomyocyte|skeletal_muscle_cells",
    "fibroblasts": "fibroblast|stromal|stellate|_fap_|mesenchymal|interstitium|valvar",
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
    "hepatocytes": "hepato",
    "acinar cells": "acinar",
    "duct-like epithelium": "bile_duct|ductal",
    "podocytes": "podocyte",
    "kidney tubule cells": "tubule|_limb$|collecting|henle|ureteric",
    "trophoblasts": "trophoblast",
    "ciliated cells": "ciliated",
    "alveolar cells": "alveolar",
    "mucus-making cells": "goblet_cell|mucous",
    "stomach epithelium": "_pit_|chief|parietal|neck|isthmus|prezymogenic",
    "gut epithelium": "enterocyte|intestinal_epithelial",
    "basal/squamous epithelium": "basal_cell|squamous",
}
MOST_KINDS = 2  # that a marker may stand for
FEWEST_GENES = 15
ENOUGH_GENES = 50


def kind_of(name: str) -> str:
    return next((kind for kind, words in KINDS.items() if re.search(words, name.lower())), "")


def replicated(sets: pd.DataFrame, n_genes: int) -> np.ndarray:
    """Return the share of a kind's atlases that list each gene, or 0 unless two do.

    Where that leaves few genes, as it does with one atlas alone, sets count in place of atlases.
    """
    for units in (sets["gs_pmid"], sets["gs_name"]):
        listed = [np.unique(np.hstack(rows.tolist())) for _, rows in sets["genes"].groupby(units)]
        times = np.bincount(np.hstack(listed), minlength=n_genes)
        shares = np.where(times >= max(2, len(listed) / 4), times / len(listed), 0)
        if np.count_nonzero(shares) >= ENOUGH_GENES:
            break
    return shares


def cell_type_sets(sets: pd.DataFrame, common: np.ndarray, n_genes: int) -> pd.DataFrame:
    """Return one set for each kind of cell: the markers that atlases agree on, and few kinds share.

    One atlas's set also holds what marks its tissue, the state of its cells and their neighbours in
    the droplet. Its label would mislead too: a brain's macrophages are no Kupffer cells.
    """
    kinds = sets.groupby(sets["gs_name"].map(kind_of))
    shares = pd.DataFrame({kind: replicated(rows, n_genes) for kind, rows in kinds if kind})
    is_marker = shares.gt(shares.max(axis=1) / 2, axis=0)
    is_marker[is_marker.sum(axis=1) > MOST_KINDS] = False
    is_marker.iloc[common] = False
    is_marker = is_marker.loc[:, is_marker.sum() >= FEWEST_GENES]
    names = is_marker.columns
    return pd.DataFrame(
        {
            "gs_name": "MARKERS_" + names.str.upper().str.replace(r"\W", "_", regex=True),
            "term_name": "Markers of " + names,
            "url": "",
            "driver": names,
            "genes": [np.flatnonzero(is_marker[kind]) for kind in names],
        }
    )
