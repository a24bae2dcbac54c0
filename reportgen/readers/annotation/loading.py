"""Putting together the annotation that a spec asks for."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from reportgen.annotation import Annotation, Orthology, Release
from reportgen.arrays import Bools, Ints
from reportgen.errors import SPEC, Faults, did_you_mean, input_error
from reportgen.organisms import BUILT_IN, organism_named
from reportgen.readers.annotation.associations import (
    direct_annotation,
    layout_of,
    merge_genes,
    read_associations,
)
from reportgen.readers.annotation.builtin import BuiltIn, built_in
from reportgen.readers.annotation.gene_info import read_gene_info
from reportgen.readers.annotation.gene_sets import GeneSets, read_gene_sets, read_gene_terms
from reportgen.readers.annotation.genes import catalogue, extend
from reportgen.readers.annotation.identifiers import check_case, examples, through_probes
from reportgen.readers.annotation.manifest import Manifest, check_files, read_manifest
from reportgen.readers.annotation.matching import (
    Route,
    clean_names,
    distinct_names,
    is_among,
    match_names,
)
from reportgen.readers.annotation.obo import read_obo
from reportgen.readers.annotation.ontology import GO_SOURCES, go_release, propagate
from reportgen.readers.annotation.other_names import other_columns
from reportgen.readers.annotation.recognition import are_row_numbers, recognise_organism
from reportgen.readers.annotation.sources import Sources, combine, incidence
from reportgen.remarks import Remarks, Skipped
from reportgen.spec.annotation import AnnotationOptions
from reportgen.wording import count, listing, percent

_HOW_TO_SUPPLY = (
    "To supply terms, run `reportgen fetch ORGANISM --out DIR` and name the folder as `directory` "
    "in [annotation], give `gene_sets` there, or name a close relative as `organism`. If the rows "
    "are probes, name their table as `probes` in [expression]."
)
_CREDITS = {"genes": "NCBI Gene", "reactome": "Reactome; Gillespie et al. 2022"}
_SAME_GENES = (
    "Use this organism's file. If the two use different kinds of identifier, name NCBI's gene_info "
    "as `annotation.genes`, or a table of probes as `expression.probes`."
)


def read_annotation(
    options: AnnotationOptions,
    names: Sequence[str],
    *,
    gene_ids: Sequence[str] = (),
    others: pd.DataFrame | None = None,
) -> Annotation | Skipped:
    """Return the terms that the spec names, or else the built-in ones of the genes' organism.

    `names` are the matrix's genes, after any probe map. With `gene_ids`, the identifiers of the
    same rows before it, gene sets may name probes too. These and the `others`, any further columns
    that describe the rows, help to tell the organism.
    """
    manifest = None
    if options.directory:
        manifest = read_manifest(options.directory)
        check_files(options.directory, manifest)
        options = _with_files(options, options.directory, manifest)
    reader = _Reader(options, names, gene_ids, others)
    if options.ontology and options.associations:
        reader.add_ontology(options.ontology, options.associations)
        if manifest and manifest.organism in BUILT_IN:
            reader.add_built_in(built_in(manifest.organism).over(reader.genes))
    elif reader.built_in and (options.organism or not options.gene_sets):
        reader.check_numbers()
        reader.add_built_in(reader.built_in)
    elif not options.gene_sets:
        return Skipped(
            f"The matrix's identifiers ({examples(reader.names)}) are not plainly the genes of one "
            f"of the built-in organisms ({listing(BUILT_IN, 9, 'or')}). {_HOW_TO_SUPPLY}"
        )
    faults = Faults()
    for source, path in sorted(options.gene_sets.items()):
        with faults.gather():
            reader.add_gene_sets(source, path)
    faults.raise_any()
    return _as_downloaded(reader.finish(), manifest) if manifest else reader.finish()


class _Reader:
    """The catalogue of genes, which each file may lengthen, and the sources read so far."""

    def __init__(
        self,
        options: AnnotationOptions,
        names: Sequence[str],
        gene_ids: Sequence[str],
        others: pd.DataFrame | None,
    ) -> None:
        self.options = options
        self.probes = gene_ids, names
        self.names = distinct_names(names)
        self.parts: list[Sources] = []
        self.offered: list[str] = []  # built-in sources, whether they are read or not
        self.from_human: list[str] = []  # sources that came through the orthologues of `built_in`
        self.built_in: BuiltIn | None = None
        self.releases: tuple[Release, ...] = ()
        self.remarks = Remarks()
        self.genes, self.organism = catalogue(), ""
        if options.genes:
            records = read_gene_info(options.genes, options.taxon, self.names)
            self.genes, self.remarks = records.table, records.remarks
            self.releases = (Release(options.genes.name, ""),)
            self.organism = organism_named(records.taxon)
            return
        # The built-in catalogue also links a matrix to files of another kind of identifier.
        columns = other_columns(names, gene_ids, others)
        self.organism = options.organism or recognise_organism(self.names, columns)
        if self.organism:
            self.built_in = built_in(self.organism)
            self.genes = self.built_in.genes

    def check_numbers(self) -> None:
        if self.options.organism and are_row_numbers(self.names, self.genes["entrez"]):
            cause = (
                f"The matrix's identifiers ({examples(self.names)}) are numbers, but match "
                f"{self.organism} Entrez ids no better than chance."
            )
            raise input_error(SPEC, "annotation.organism", cause, _HOW_TO_SUPPLY)

    def add_built_in(self, known: BuiltIn) -> None:
        """Add the built-in sources that the spec chooses, and that no file gives instead."""
        if not (self.options.organism or self.parts):
            note = f"The genes are recognised as {self.organism}, whose annotation is built in."
            self.remarks += Remarks((note,))
        self.built_in = known
        self.offered = [s for s in known.sources if not (self.parts and s in GO_SOURCES)]
        wanted = [s for s in self.chosen(self.offered) if s not in self.options.gene_sets]
        if set(wanted) & set(GO_SOURCES):
            self.parts.append(known.go(self.options).only(wanted))
        self.parts += known.gene_sets(wanted)
        if known.organism != "human":
            self.from_human += wanted

    def chosen(self, sources: list[str]) -> list[str]:
        choices = self.options.sources
        return [s for s in sources if not choices or any(_names_source(c, s) for c in choices)]

    def finish(self) -> Annotation:
        sources = sorted({*self.offered, *(name for part in self.parts for name in part.names)})
        for choice in self.options.sources:
            if not any(_names_source(choice, source) for source in sources):
                cause = f'"{choice}" is not one of the sources, which are {listing(sources, 20)}.'
                fix = did_you_mean(choice, sources, "Choose among these.")
                raise input_error(SPEC, "annotation.sources", cause, fix)
        sources = self.chosen(sources)
        parts = [part.only(sources) for part in self.parts]
        if not (parts := [part for part in parts if len(part.terms)]):
            cause = f"No gene is left in any term of {listing(sources, 20)}."
            raise input_error(SPEC, "annotation.sources", cause, "Choose other sources.")
        annotation = combine(parts, self.genes, self.organism)
        releases, orthology = annotation.releases + self.releases, None
        borrowed = tuple(source for source in sources if source in self.from_human)
        if borrowed and self.built_in and self.built_in.orthologues is not None:
            releases += self.built_in.releases
            linked = np.flatnonzero(np.bincount(self.built_in.orthologues.indices))
            orthology = Orthology(borrowed if len(borrowed) < len(sources) else (), linked)
        remarks = self.remarks + annotation.remarks
        return replace(annotation, releases=releases, remarks=remarks, orthology=orthology)

    def add_ontology(self, obo: Path, path: Path) -> None:
        ontology = read_obo(obo)
        n_known, version = len(self.genes), ""
        if layout := layout_of(path):
            rows = match_names(self.names, self.genes)["row"].to_numpy()
            measured = self.genes.iloc[rows[rows >= 0]]
            hints = pd.concat([self.names, measured["entrez"], measured["symbol"]])
            found = read_associations(path, layout, self.options.taxon, hints)
            if organism_named(found.taxon) != self.organism and not self.options.genes:
                self.genes, self.built_in, n_known = catalogue(), None, 0
            self.organism = organism_named(found.taxon)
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
            go_release(ontology.version) if is_go else Release(obo.name, ontology.version),
            Release(path.name, version),
        )
        self.parts.append(Sources(terms, membership, releases, mode + remarks + resolved))

    def add_gene_sets(self, source: str, path: Path) -> None:
        if source in self.offered or any(source in part.names for part in self.parts):
            self.parts = [part.only(set(part.names) - {source}) for part in self.parts]
            self.remarks += Remarks((f"{path.name} replaces the annotation's own {source}.",))
        sets = self.translate(source, read_gene_sets(path, self.recognise))
        n_known = int((self.genes["entrez"] + self.genes["ids"] != "").sum())
        members, remarks = self.place_members(sets, path.name)
        remarks += self.check_overlap(members["gene"].unique(), n_known, path.name)
        shape = len(sets.terms), len(self.genes)
        terms = sets.terms.assign(depth=-1)
        terms.insert(0, "source", source)
        membership = incidence(members["term"], members["gene"], shape)
        self.parts.append(Sources(terms, membership, (Release(path.name, ""),), remarks))

    def translate(self, source: str, sets: GeneSets) -> GeneSets:
        """Put the organism's own genes in place of their orthologues, if the sets are human."""
        if not self.built_in or self.organism == "human":
            return sets
        names = pd.Series(sets.members["gene"].unique(), dtype="str")
        if recognise_organism(distinct_names(names)) != "human":
            return sets
        is_own = match_names(names, self.genes, exact=True)["row"].to_numpy() >= 0
        foreign = names[~is_own & ~is_among(names, self.names)]
        pairs = self.built_in.orthologues_of(foreign)
        if len(pairs):
            self.from_human.append(source)
        carried = sets.members.merge(pairs, on="gene")
        kept = sets.members[~is_among(sets.members["gene"], foreign)]
        members = [kept, carried.assign(gene=carried["own"])[kept.columns]]
        return replace(sets, members=pd.concat(members, ignore_index=True))

    def without_probes(self, names: pd.Series) -> pd.Series:
        return through_probes(*map(clean_names, (names, *self.probes)))

    def recognise(self, names: pd.Series) -> Bools:
        names = self.without_probes(names)
        return is_among(names, self.names) | (match_names(names, self.genes)["row"].to_numpy() >= 0)

    def place_members(self, sets: GeneSets, file: str) -> tuple[pd.DataFrame, Remarks]:
        """Return the members with rows of the catalogue for names; unknown names join it."""
        codes, names = sets.members["gene"].factorize(sort=True)
        matches = match_names(self.without_probes(names), self.genes)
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
    known = {
        file.file: Release(file.file, file.release, file.licence, _CREDITS.get(part, ""))
        for part, file in manifest.files.items()
    }
    releases = tuple(known.get(release.name, release) for release in annotation.releases)
    return replace(annotation, releases=releases, organism=manifest.organism)


def _names_source(choice: str, source: str) -> bool:
    return choice.casefold() in (source.casefold(), source.casefold().partition(":")[0])
