"""Derive the sample study and the built-in annotation. README.md names the sources."""

import argparse
from pathlib import Path

from sample_data.derive.arrays import derive_arrays
from sample_data.derive.drivers import derive_drivers
from sample_data.derive.gene_sets import derive_gene_sets, read_msigdb
from sample_data.derive.human import derive_go, gene_catalogue
from sample_data.derive.orthologues import derive_organisms
from sample_data.derive.study import derive_study

parser = argparse.ArgumentParser("python -m sample_data.derive", description=__doc__)
parser.add_argument("library", type=Path, help="an R library with babelgene 22.9, msigdbr 7.5.1")
parser.add_argument("wheel", type=Path, help="the wheel of genedataset 0.6.2")
arguments = parser.parse_args()

human = gene_catalogue()
derive_go(human)
msigdb = read_msigdb(arguments.library, human)
derive_gene_sets(msigdb, human)
derive_drivers(msigdb, human)
catalogues = derive_organisms(arguments.library, arguments.wheel, human)
derive_arrays(arguments.wheel, derive_study(human), human, catalogues["mouse"])
