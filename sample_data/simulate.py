"""Write the simulated experiment in `simulated/`: python -m sample_data.simulate

No cell was measured. The genes are real mouse genes, and the effects are planted:

- interferon raises the genes of Hallmark's two interferon responses, hardly at all in the knock-out
- it lowers the E2F targets, in both genotypes
- the knock-out lacks Stat1
- each day of library preparation moves every gene a little
"""

from pathlib import Path

import numpy as np
import pandas as pd

from reportgen.readers.annotation.loading import read_annotation
from reportgen.spec.annotation import AnnotationOptions

FOLDER = Path(__file__).with_name("simulated")
GENES = 12_000


def main() -> None:
    rng = np.random.default_rng(0)
    mouse = read_annotation(AnnotationOptions(organism="mouse"), ["Stat1"], gene_ids=[])
    symbols = mouse.genes["symbol"].to_numpy()

    def hallmark(name: str) -> np.ndarray:
        rows = np.flatnonzero(mouse.terms["term_id"].str.match(f"HALLMARK_{name}"))
        return np.unique(mouse.membership[rows].indices)

    planted = hallmark("")
    others = np.setdiff1d(mouse.membership.indices, planted)
    genes = np.union1d(planted, rng.choice(others, GENES - len(planted), replace=False))
    samples = pd.MultiIndex.from_product(
        [["WT", "KO"], ["mock", "IFN"], ["day1", "day2", "day3"]],
        names=["genotype", "treatment", "batch"],
    ).to_frame(index=False)
    knockout, treated = (samples["genotype"] == "KO"), (samples["treatment"] == "IFN")

    def effect(of: np.ndarray, mean: float) -> np.ndarray:
        return np.isin(genes, of) * rng.gamma(2, mean / 2, GENES)

    level = rng.normal(4, 2, GENES).clip(max=12)
    level[symbols[genes] == "Stat1"] = 7
    log2 = level[:, None] + np.repeat(rng.normal(0, 0.15, (GENES, 1, 3)), 4, 1).reshape(GENES, -1)
    log2 += np.outer(effect(hallmark("INTERFERON"), 2.2), treated * np.where(knockout, 0.1, 1))
    log2 -= np.outer(effect(hallmark("E2F_TARGETS"), 0.8), treated)
    log2 -= np.outer(6 * (symbols[genes] == "Stat1"), knockout)
    log2 += rng.normal(size=log2.shape) * rng.lognormal(np.log(0.15), 0.35, (GENES, 1))
    reads = rng.uniform(12e6, 25e6, len(samples))
    counts = rng.poisson(2**log2 / (2**log2).sum(axis=0) * reads)

    names = samples["genotype"] + "_" + samples["treatment"] + "_" + samples["batch"].str[-1]
    FOLDER.mkdir(exist_ok=True)
    matrix = pd.DataFrame(counts, pd.Index(symbols[genes], name="gene"), names).sort_index()
    matrix.to_csv(FOLDER / "counts.csv.gz", compression={"method": "gzip", "mtime": 0})
    samples.set_axis(names).to_csv(FOLDER / "samples.csv", index_label="sample")


if __name__ == "__main__":
    main()
