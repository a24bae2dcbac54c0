"""How the findings of the analyses tie up, for the summary."""

from reportgen.analyses.modules.analysis import Modules
from reportgen.pipeline import Results
from reportgen.remarks import Skipped
from reportgen.wording import count, listing, percent, quoted

_TIED_SHARE = 0.25  # of a module's variance or genes, before it is said to go with something


def ties(results: Results) -> list[str]:
    """Return sentences that join the modules to the clusters and the comparisons."""
    modules = results.modules
    if isinstance(modules, Skipped) or not _headlines(modules):
        return []
    return [*_cluster_tie(modules, results), *_comparison_tie(modules, results)]


def _headlines(modules: Modules) -> list[str]:
    return list(modules.table.loc[modules.table["headline"].astype(bool), "module"])


def _name(modules: Modules, module: str) -> str:
    return f"Module {module} ({modules.labels[module]})"


def _cluster_tie(modules: Modules, results: Results) -> list[str]:
    """Name the module that differs most between clusters: no test, as both come from one matrix."""
    if isinstance(results.clusters, Skipped):
        return []
    by_cluster = modules.eigengenes.groupby(results.clusters.cluster.to_numpy())
    explained = by_cluster.transform("mean").var() / modules.eigengenes.var()
    module = explained[_headlines(modules)].idxmax()
    followed = results.cluster_associations.significant("clusters")["variable"]
    if explained[module] < _TIED_SHARE or not (results.clusters.supported or len(followed)):
        return []
    means = by_cluster[module].mean()
    text = f"{_name(modules, module)} is highest in cluster {means.idxmax()}"
    text += f" and lowest in {means.idxmin()}" if len(means) > 2 else ""
    own = results.module_associations.significant(module)["variable"]
    if shared := list(followed[followed.isin(own)]):
        text += f"; both the module and the clusters follow {listing(shared[:2])}"
    return [f"{text}."]


def _comparison_tie(modules: Modules, results: Results) -> list[str]:
    """Name the module that lies most within a comparison's list, if one does."""
    genes = modules.genes[modules.genes["module"].isin(_headlines(modules))]
    best: tuple[float, str] | None = None
    for comparison in results.comparisons:
        for direction, rows in comparison.lists.items():
            listed = genes["gene"].isin(comparison.genes["gene"].iloc[rows])
            tally = listed.groupby(genes["module"], sort=False).agg(["sum", "size", "mean"])
            expected = len(rows) / len(comparison.genes)
            tally = tally[(tally["mean"] >= max(_TIED_SHARE, 3 * expected)) & (tally["sum"] >= 5)]
            for module, (hits, size, share) in zip(tally.index, tally.to_numpy(), strict=True):
                text = (
                    f"{_name(modules, module)} goes with {quoted(comparison.name)}: "
                    f"{hits:,.0f} of its {count(int(size), 'gene')} ({percent(share)}) are "
                    f"{comparison.describe(direction)}{comparison.qualifier}."
                )
                best = max(best or (0, ""), (hits * share, text))
    return [best[1]] if best else []
