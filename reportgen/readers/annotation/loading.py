"""Putting together the annotation that a spec asks for."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from reportgen.annotation import Annotation, Release
from reportgen.arrays import Bools, Ints
from reportgen.errors import SPEC, Faults, did_you_mean, input_error
from reportgen.readers.annotation import builtin
from reportgen.readers.annotation.associations import (
    direct_annotation,
    layout_of,
    merge_genes,
    read_associations,
)
from reportgen.readers.annotation.gene_info import read_gene_info
from reportgen.readers.annotation.gene_sets import GeneSets, read_gene_sets, read_gene_terms
from reportgen.readers.annotation.genes import catalogue, extend
from reportgen.readers.annotation.identifiers import check_case, examples, through_probes
from reportgen.readers.annotation.manifest import Manifest, check_files, read_manifest
from reportgen.readers.annotation.matching import Route, clean_names, is_among, match_names
from reportgen.readers.annotation.obo import read_obo
from reportgen.readers.annotation.ontology import propagate
from reportgen.readers.annotation.sources import Sources, combine, incidence
from reportgen.remarks import Remarks, Skipped
from reportgen.spec.annotation import AnnotationOptions
from reportgen.wording import count, listing, percent

_HOW_TO_SUPPLY = (
    "To supply terms, run `reportgen fetch ORGANISM --out DIR` and name the folder as `directory` "
    "in [annotation], or give `gene_sets` there. If the rows are probes, name their table as "
    "`probes` in [expression]."
)
_SAME_GENES = (
    "Use this organism's file. If the two use different kinds of identifier, name NCBI's gene_info "
    "as `annotation.genes`, or a table of probes as `expression.probes`."
)


def read_annotation(
    options: AnnotationOptions, names: Sequence[str], *, gene_ids: Sequence[str] = ()
) -> Annotation | Skipped:
    """Return the terms that the spec names, or the built-in ones if the genes are plainly human.

    `names` are the matrix's genes, after any probe map. With `gene_ids`, the identifiers of the
    same rows before it, gene sets may name probes too.
    """
    manifest = None
    if options.directory:
        manifest = read_manifest(options.directory)
        check_files(options.directory, manifest)
        options = _with_files(options, options.directory, manifest)
    reader = _Reader(options, names, gene_ids)
    if options.ontology and options.associations:
        reader.add_ontology(options.ontology, options.associations)
    elif options.organism or (reader.organism and not options.gene_sets):
        reader.add_built_in()
    elif not options.gene_sets:
        return Skipped(
            f"The matrix's identifiers ({examples(reader.names)}) are not plainly human genes, so "
            f"the built-in annotation was not used. {_HOW_TO_SUPPLY}"
        )
    gene_sets_only = not reader.parts
    faults = Faults()
    for source, path in sorted(options.gene_sets.items()):
        with faults.gather():
            reader.add_gene_sets(source, path)
    faults.raise_any()
    annotation = combine(
        reader.parts, reader.genes, gene_sets_only=gene_sets_only, organism=reader.organism
    )
    annotation = replace(
        annotation,
        releases=annotation.releases + reader.releases,
        remarks=reader.remarks + annotation.remarks,
    )
    if manifest:
        annotation = _as_downloaded(annotation, manifest)
    return _with_sources(annotation, options.sources)


class _Reader:
    """The catalogue of genes, which each file may lengthen, and the sources read so far."""

    def __init__(
        self, options: AnnotationOptions, names: Sequence[str], gene_ids: Sequence[str]
    ) -> None:
        self.options = options
        self.probes = clean_names(gene_ids), clean_names(names)
        distinct = self.probes[1].drop_duplicates().sort_values(ignore_index=True)
        self.names = distinct[distinct != ""]
        self.parts: list[Sources] = []
        self.releases: tuple[Release, ...] = ()
        self.remarks = Remarks()
        self.genes, self.organism = catalogue(), ""
        if options.genes:
            records = read_gene_info(options.genes, options.taxon, self.names)
            self.genes, self.remarks = records.table, records.remarks
            self.releases = (Release(options.genes.name, ""),)
            self.organism = "human" if records.taxon == builtin.HUMAN_TAXON else ""
            return
        # The built-in catalogue also links a human matrix to files of another kind of identifier.
        human = builtin.human_genes()
        if options.organism or builtin.are_plainly_human(self.names, human):
            self.genes, self.organism = human, "human"

    def add_built_in(self) -> None:
        if builtin.are_row_numbers(self.names, self.genes):
            cause = (
                f"The matrix's identifiers ({examples(self.names)}) are numbers, but match human "
                "Entrez ids no better than chance."
            )
            raise input_error(SPEC, "annotation.organism", cause, _HOW_TO_SUPPLY)
        if not self.options.organism:
            self.remarks += Remarks(("The genes are human, so the built-in annotation is used.",))
        self.parts.append(builtin.human_go(len(self.genes), self.options))
        self.parts.append(builtin.human_gene_sets(len(self.genes)))

    def add_ontology(self, obo: Path, path: Path) -> None:
        ontology = read_obo(obo)
        n_known, version = len(self.genes), ""
        if layout := layout_of(path):
            rows = match_names(self.names, self.genes)["row"].to_numpy()
            measured = self.genes.iloc[rows[rows >= 0]]
            hints = pd.concat([self.names, measured["entrez"], measured["symbol"]])
            found = read_associations(path, layout, self.options.taxon, hints)
            if found.taxon != builtin.HUMAN_TAXON and not self.options.genes:
                self.genes, n_known = catalogue(), 0
            self.organism = "human" if found.taxon == builtin.HUMAN_TAXON else ""
            self.genes, rows = merge_genes(self.genes, found.genes)
            links = found.links.assign(gene=rows[found.links["gene"]])
            version, remarks = found.version, found.remarks
        else:
            if self.options.exclude_evidence:
                cause = f"{path.name} is a table of gene and term, with no evidence codes."
                fix = "Remove this key, or use a GAF."
                raise input_error(SPEC, "annotation.exclude_evidence", cause, fix)
            sets = read_gene_terms(path, self.recognise)
            members, remarks = self.place_members(sets, path.name)
            ids = sets.terms["term_id"].array[members["term"].to_numpy()]
            links = members.assign(term=ids, evidence="")
        remarks += self.check_overlap(links["gene"].unique(), n_known, path.name)
        direct, resolved = direct_annotation(
            links, len(self.genes), ontology, self.options.exclude_evidence, path.name
        )
        terms, membership, mode = propagate(ontology, direct, self.options.propagation)
        is_go = terms["term_id"].str.startswith("GO:").all()
        releases = (
            Release("Gene Ontology", ontology.version, "CC BY 4.0")
            if is_go
            else Release(obo.name, ontology.version),
            Release(path.name, version),
        )
        self.parts.append(Sources(terms, membership, releases, mode + remarks + resolved))

    def add_gene_sets(self, source: str, path: Path) -> None:

        if any((part.terms["source"] == source).any() for part in self.parts):
            self.parts = [part.without(source) for part in self.parts]
            self.remarks += Remarks((f"{path.name} replaces the annotation's own {source}.",))
        sets = read_gene_sets(path, self.recognise)
        n_known = int((self.genes["entrez"] + self.genes["ids"] != "").sum())
        members, remarks = self.place_members(sets, path.name)
        remarks += self.check_overlap(members["gene"].unique(), n_known, path.name)
        shape = len(sets.terms), len(self.genes)
        terms = sets.terms.assign(depth=-1)
        terms.insert(0, "source", source)
        membership = incidence(members["term"], members["gene"], shape)
        self.parts.append(Sources(terms, membership, (Release(path.name, ""),), remarks))

    def recognise(self, names: pd.Series) -> Bools:
        names = through_probes(clean_names(names), *self.probes)
        return is_among(names, self.names) | (match_names(names, self.genes)["row"].to_numpy() >= 0)

    def place_members(self, sets: GeneSets, file: str) -> tuple[pd.DataFrame, Remarks]:
        """Return the members with rows of the catalogue for names; unknown names join it."""
        codes, names = sets.members["gene"].factorize(sort=True)
        matches = match_names(through_probes(clean_names(names), *self.probes), self.genes)
        remarks = sets.remarks + check_case(matches, self.genes, file)
        is_date = matches["route"] == Route.DATE
        new = (matches["row"] < 0) & (matches["name"] != "") & ~is_date
        new_codes, new_names = matches["name"][new].factorize(sort=True)
        self.genes, places = extend(
            self.genes, catalogue(symbol=new_names), np.full(len(new_names), -1)
        )
        rows = matches["row"].to_numpy(copy=True)
        rows[new] = places[new_codes]
        if is_date.any():
            dates = matches["name"][is_date]
            note = f"{file}: left out {count(len(dates), 'name')} that a spreadsheet made a date"
            remarks += Remarks((f"{note} ({listing(dates, most=5)}).",))
        members = sets.members.assign(gene=rows[codes])
        return members[members["gene"] >= 0], remarks

    def check_overlap(self, rows: Ints, n_known: int, file: str) -> Remarks:
        """Refuse a file whose genes are neither in the matrix nor among the first `n_known`."""
        measured = np.isin(rows, match_names(self.names, self.genes)["row"]).sum()
        share = percent(measured / max(len(rows), 1))
        rate = f"{measured:,} of its {count(len(rows), 'gene')} ({share}) are in the matrix."
        if (
            measured > min(len(rows), len(self.names)) / 10
            or np.sum(rows < n_known) > len(rows) / 2
        ):
            return Remarks((f"{file}: {rate}",))
        cause = (
            f"Only {rate} It has {examples(self.genes['symbol'][rows])}; the matrix has "
            f"{examples(self.names)}."
        )
        raise input_error(file, "", cause, _SAME_GENES)


def _with_files(options: AnnotationOptions, folder: Path, manifest: Manifest) -> AnnotationOptions:
    paths: dict[str, Path] = {
        part: folder / download.file for part, download in manifest.files.items()
    }
    gene_sets = dict(options.gene_sets)
    if "reactome" in paths:
        gene_sets.setdefault("Reactome", paths.pop("reactome"))
    return options.model_copy(update={**paths, "gene_sets": gene_sets})


def _as_downloaded(annotation: Annotation, manifest: Manifest) -> Annotation:
    known = {d.file: Release(d.file, d.release, d.licence) for d in manifest.files.values()}
    releases = tuple(known.get(release.name, release) for release in annotation.releases)
    return replace(annotation, releases=releases, organism=manifest.organism)


def _names_source(choice: str, source: str) -> bool:
    return choice.casefold() in (source.casefold(), source.casefold().partition(":")[0])


def _with_sources(annotation: Annotation, choices: tuple[str, ...]) -> Annotation:
    if not choices:
        return annotation
    sources = list(annotation.terms["source"].unique())
    for choice in choices:
        if not any(_names_source(choice, source) for source in sources):
            cause = f'"{choice}" is not one of the sources, which are {listing(sources, most=20)}.'
            fix = did_you_mean(choice, sources, "Choose among these.")
            raise input_error(SPEC, "annotation.sources", cause, fix)
    chosen = [source for source in sources if any(_names_source(c, source) for c in choices)]
    rows = np.flatnonzero(annotation.terms["source"].isin(chosen))
    terms = annotation.terms.iloc[rows].reset_index(drop=True)
    return replace(
        annotation,
        terms=terms,
        membership=annotation.membership[rows],
        gene_sets_only=bool((terms["depth"] < 0).all()),
    )
