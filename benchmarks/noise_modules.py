"""How often modules are reported when the gene names of the sample study are shuffled."""

from pathlib import Path

import numpy as np

from benchmarks.harness import Rate
from benchmarks.speed_modules import sample_tree
from reportgen.analyses.modules.analysis import score_branches
from reportgen.analyses.modules.branch_terms import Branches, find_branch_terms
from reportgen.parallel import SERIAL, Workers
from reportgen.spec.modules import ModuleOptions
from tests.analyses.modules.made import with_names_shuffled

_SEED = 2009
_PUBLISHED = {"scs": "g:SCS", "bonferroni": "Bonferroni", "BH": "Benjamini-Hochberg"}


def run(data: Path, runs: int, workers: Workers) -> list[Rate]:
    # The tree does not depend on the names, so one serves every run.
    _, terms, tree = sample_tree()

    def rate(method: str, options: ModuleOptions, runs: int) -> Rate:
        def count_modules(run: int) -> int:
            rng = np.random.default_rng([_SEED, run])
            branches = Branches(tree, with_names_shuffled(terms, rng), options)
            hits = find_branch_terms(branches, options, rng=rng, workers=SERIAL).table
            return len(tree.first_disjoint(score_branches(hits, branches, options).index))

        counts = np.array(workers.map(count_modules, range(runs)))
        note = f"{counts.mean():.2f} modules a run"
        return Rate("Modules, gene names shuffled", method, int(np.sum(counts > 0)), runs, note)

    published = [
        rate(f"{name} per branch", ModuleOptions(correction=correction), max(1, runs // 10))
        for correction, name in _PUBLISHED.items()
    ]
    return [rate("default", ModuleOptions(), runs), *published]
