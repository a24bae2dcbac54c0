"""Reading and propagating annotation, beside GOATOOLS."""

import gzip
import io
import tempfile
from contextlib import redirect_stdout
from functools import partial
from pathlib import Path

import pandas as pd
from goatools.anno.gaf_reader import GafReader
from goatools.obo_parser import GODag

from benchmarks.harness import Timing, best_time
from reportgen.organisms import BUILT_IN
from reportgen.readers.annotation.builtin import gene_column
from reportgen.readers.annotation.loading import read_annotation
from reportgen.resources import shipped
from reportgen.spec.annotation import AnnotationOptions


def goatools(obo: Path, gaf: Path) -> None:
    with redirect_stdout(io.StringIO()):
        ontology = GODag(str(obo), optional_attrs={"relationship"}, prt=None)
        reader = GafReader(str(gaf), godag=ontology, prt=None)
        reader.get_id2gos("all", propagate_counts=True, relationships={"part_of"}, prt=None)


def run(data: Path) -> list[Timing]:
    probes = pd.read_csv(shipped("sample_data") / "leukaemia/probes.tsv.gz", sep="\t")
    names = probes["gene"].tolist()
    with tempfile.TemporaryDirectory() as folder:
        obo, gaf = Path(folder, "go-basic.obo"), Path(folder, "human.gaf")
        # GOATOOLS reads no gzip, so both get the files unpacked.
        for path, packed in ((obo, "go-basic.obo.gz"), (gaf, "human.exported.gaf.gz")):
            path.write_bytes(gzip.decompress((data / "annotation-human" / packed).read_bytes()))
        options = AnnotationOptions(ontology=obo, associations=gaf)
        ours = best_time(lambda: read_annotation(options, names))
        theirs = best_time(lambda: goatools(obo, gaf), repeats=1)
    built_in = best_time(lambda: read_annotation(AnnotationOptions(), names))
    loads = []
    for organism in BUILT_IN[1:]:
        symbols = gene_column(organism, "symbol").tolist()
        seconds = best_time(partial(read_annotation, AnnotationOptions(), symbols))
        loads.append(Timing(f"Recognise {organism} and load its annotation", seconds))
    return [
        Timing("Read and propagate OBO and human GAF", ours, "GOATOOLS", theirs),
        Timing("Load and propagate the built-in annotation", built_in),
        *loads,
    ]
