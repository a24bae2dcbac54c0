"""The organisms that have a built-in annotation or a download. Light enough for the help text."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Organism:
    """How the providers of annotation name an organism."""

    species: str  # as NCBI's files and Reactome spell it
    taxon: int
    ensembl: str = ""  # how its gene ids start; given for the built-in organisms alone
    gaf: str = ""  # the name of its GO annotation file; empty if there is no download
    group: str = "Mammalia"  # the folder of its gene_info at NCBI
    in_reactome: bool = True


_VERTEBRATES = "Non-mammalian_vertebrates"
ORGANISMS = {
    "human": Organism("Homo sapiens", 9606, "ENSG", "HUMAN-uniprot"),
    "mouse": Organism("Mus musculus", 10090, "ENSMUSG", "MOUSE-mod"),
    "rat": Organism("Rattus norvegicus", 10116, "ENSRNOG", "RAT-mod"),
    "zebrafish": Organism("Danio rerio", 7955, "ENSDARG", "DANRE-mod", _VERTEBRATES),
    "macaque": Organism("Macaca mulatta", 9544, "ENSMMUG", in_reactome=False),
    "pig": Organism("Sus scrofa", 9823, "ENSSSCG", "PIG-uniprot"),
    "cow": Organism("Bos taurus", 9913, "ENSBTAG", "BOVIN-uniprot"),
    "dog": Organism("Canis familiaris", 9615, "ENSCAFG", "CANLF-uniprot"),
    "chicken": Organism("Gallus gallus", 9031, "ENSGALG", "CHICK-uniprot", _VERTEBRATES),
    "fly": Organism("Drosophila melanogaster", 7227, gaf="DROME-mod", group="Invertebrates"),
    "worm": Organism("Caenorhabditis elegans", 6239, gaf="CAEEL-mod", group="Invertebrates"),
    "yeast": Organism("Saccharomyces cerevisiae", 559292, gaf="YEAST-mod", group="Fungi"),
    "arabidopsis": Organism(
        "Arabidopsis thaliana", 3702, gaf="ARATH-mod", group="Plants", in_reactome=False
    ),
}
BUILT_IN = tuple(name for name, organism in ORGANISMS.items() if organism.ensembl)
DOWNLOADABLE = tuple(name for name, organism in ORGANISMS.items() if organism.gaf)


def organism_named(text: str) -> str:
    """Return the key of an organism given its common name, species or taxon; "" if it has none."""
    wanted = text.strip().replace("_", " ").casefold()
    for name, organism in ORGANISMS.items():
        if wanted in (name, organism.species.casefold(), str(organism.taxon)):
            return name
    return ""
