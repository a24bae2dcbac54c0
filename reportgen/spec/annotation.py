"""The `[annotation]` table."""

from typing import Annotated, Literal, Self

from pydantic import Field, StringConstraints, field_validator, model_validator

from reportgen.organisms import BUILT_IN, organism_named
from reportgen.spec.base import Labels, Options, SpecPath
from reportgen.wording import listing

Propagation = Literal["ancestors", "parents", "direct"]


class AnnotationOptions(Options):
    """Where the terms come from. Without this table, from the built-in annotation."""

    organism: str | None = Field(default=None, json_schema_extra={"examples": list(BUILT_IN)})
    """Use the built-in annotation of human, mouse, rat, zebrafish, macaque, pig, cow, dog or
    chicken. Default: the one whose genes the matrix has."""
    directory: SpecPath | None = None
    """Use a folder written by `reportgen fetch`."""
    ontology: SpecPath | None = None
    """An OBO file, such as `go-basic.obo`. Goes with `associations`."""
    associations: SpecPath | None = None
    """The genes of the ontology's terms: a GAF, NCBI's gene2go, or a table of gene and term."""
    genes: SpecPath | None = None
    """NCBI's gene_info, which links symbols, synonyms, Entrez and Ensembl identifiers."""
    gene_sets: dict[Annotated[str, StringConstraints(min_length=1)], SpecPath] = Field(default={})
    """Sources by name: each a GMT, a GMX, NCBI2Reactome or a table of gene and term. They add to
    `organism`, `directory` or `associations`; without these they are the only sources."""
    sources: Labels = ()
    """The sources to use, such as `["GO:BP", "Reactome"]`; "GO" is all three. Built in besides:
    `Hallmark`, `WikiPathways`, `TF`, `miRNA`, `CellType` and, for human, `Position`. Default:
    all."""
    propagation: Propagation = "ancestors"
    """A GO term's genes also count for all its ancestors, for its parents only (as in FunCluster),
    or for the term alone."""
    exclude_evidence: Labels = ()
    """GO evidence codes to leave out, such as `["IEA"]`."""
    taxon: int | None = Field(default=None, ge=1, lt=10**9)
    """The NCBI taxon to take from files that hold several. Default: the one of the matrix's
    genes."""

    @field_validator("organism")
    @classmethod
    def _is_built_in(cls, organism: str | None) -> str | None:
        if organism is not None and organism_named(organism) not in BUILT_IN:
            raise ValueError(
                f'"{organism}" is not built in; {listing(BUILT_IN, most=9)} are. Download '
                "annotation with `reportgen fetch`, and name its folder as `directory`."
            )
        return organism and organism_named(organism)

    @model_validator(mode="after")
    def _one_origin(self) -> Self:
        files = [key for key in ("ontology", "associations", "genes") if getattr(self, key)]
        origins = [key for key in ("organism", "directory") if getattr(self, key)] + files[:1]
        if len(origins) > 1:
            raise ValueError(f"`{origins[0]}` and `{origins[1]}` exclude each other. Keep one.")
        if bool(self.ontology) != bool(self.associations):
            raise ValueError("`ontology` and `associations` go together. Give both.")
        if self.genes and not (self.associations or self.gene_sets):
            raise ValueError(
                "`genes` holds no terms. Add `ontology` and `associations`, or `gene_sets`."
            )
        return self
