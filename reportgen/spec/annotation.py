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
    """The built-in organism to use. Default: recognised from the genes."""
    directory: SpecPath | None = None
    """A folder written by `reportgen fetch`."""
    ontology: SpecPath | None = None
    """An OBO file, such as `go-basic.obo`."""
    associations: SpecPath | None = None
    """The genes of the ontology's terms: a GAF 2.x, NCBI's gene2go, or a table of gene and term."""
    genes: SpecPath | None = None
    """NCBI's gene_info, which links symbols, synonyms, Entrez and Ensembl identifiers."""
    gene_sets: dict[Annotated[str, StringConstraints(min_length=1)], SpecPath] = Field(default={})
    """Sources by name, each a GMT, a `.gmx`, NCBI2Reactome or a table of gene and term. Without
    `organism`, `directory` or `associations`, they are the only sources."""
    sources: Labels = ()
    """The sources to use, such as `["GO:BP", "Reactome"]`; `"GO"` is all three of GO's. Default:
    all."""
    propagation: Propagation = "ancestors"
    """A GO term's genes also count for all its `ancestors`, for its `parents` only (as in
    FunCluster), or for no other term (`direct`)."""
    exclude_evidence: Labels = ()
    """GO evidence codes to leave out, such as `["IEA"]`."""
    taxon: int | None = Field(default=None, ge=1, lt=10**9)
    """The NCBI taxon to read from files that hold several. Default: that of the matrix's genes."""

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
