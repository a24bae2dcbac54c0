import numpy as np
import pandas as pd
from scipy import sparse

from reportgen.annotation import Annotation


def test_the_terms_of_a_gene_table_are_those_found_gene_by_gene():
    rng = np.random.default_rng(0)
    holds = rng.random((30, 40)) < 0.05
    rows = rng.permutation([*range(5, 40), -1, -1])
    table = pd.DataFrame({"term_id": range(30)})
    annotation = Annotation(pd.DataFrame(index=range(40)), table, sparse.csr_array(holds), False)
    terms = annotation.terms_of(pd.DataFrame({"annotation_row": rows}))
    members = [[i for i, row in enumerate(rows) if row >= 0 and term[row]] for term in holds]
    found = {name: list(terms.members(i)) for i, name in enumerate(terms.table["term_id"])}
    assert found == {name: genes for name, genes in enumerate(members) if genes}
    assert annotation.membership.shape == holds.shape
