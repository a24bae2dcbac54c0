"""Studies for the tests of coherence."""

import numpy as np
import pandas as pd

from reportgen.analyses.classes.list_tests import enrich_lists, terms_for
from reportgen.analyses.coherence.analysis import score_coherence
from reportgen.analyses.coherence.weighted_enrichment import weigh_enrichment
from reportgen.analyses.comparisons.analysis import compare
from reportgen.analyses.comparisons.design import plan_comparison
from reportgen.parallel import SERIAL
from reportgen.samples import Samples
from reportgen.spec.classes import ClassOptions
from reportgen.spec.coherence import CoherenceOptions
from reportgen.spec.comparison import ComparisonOptions
from tests.made import Annotated, frame, random_sets


class Made(Annotated):
    """A study, with the stages of coherence to run on it."""

    def score(self, reference=None, workers=SERIAL, seed=0, **options):
        rng, options = np.random.default_rng(seed), CoherenceOptions(**options)
        return score_coherence(
            self.prepared, self.terms, options, reference=reference, rng=rng, workers=workers
        )

    def compare(self, columns, subjects=None, **options):
        """Compare by the column "x", which is two groups if it holds "a" and "b" alone."""
        table = frame(columns)
        if set(table["x"]) == {"a", "b"}:
            options = {"case": "b", "control": "a", **options}
        if subjects is not None:
            subjects = pd.Series(subjects, table.index, dtype="str", name="subject")
        options = ComparisonOptions(name="test", variable="x", **options)
        design = plan_comparison(options, 0, Samples(table, subjects=subjects))
        return compare(design, self.prepared)

    def weigh(self, comparison, coherence, workers=SERIAL, seed=0, **options):
        terms = terms_for(comparison, self.prepared, self.annotation, self.terms)
        options, rng = CoherenceOptions(**options), np.random.default_rng(seed)
        return weigh(comparison, coherence, self.prepared, terms, options, rng=rng, workers=workers)


def weigh(comparison, coherence, prepared, terms, options, **keys):
    """Run the weighted test on the lists as the classes stage tests them by default."""
    tests = enrich_lists(comparison, prepared, terms, ClassOptions())
    lists = {test.direction: test.enrichment for test in tests}
    return weigh_enrichment(comparison, lists, coherence, prepared, terms, options, **keys)


def planted(seed=0, samples=24, n_random=150):
    """Return a study and its labels. T0000 rises in "b"; T0001 is a core with five opposed."""
    rng = np.random.default_rng(seed)
    values = 8 + rng.normal(size=(1000, samples)) * rng.lognormal(-0.7, 0.2, (1000, 1))
    labels = np.tile(["a", "b"], samples // 2)
    values[:30] += 2.5 * (labels == "b")
    values[30:60] += np.repeat([1, -1], [25, 5])[:, None] * rng.normal(size=samples)
    sets = [np.arange(30), np.arange(30, 60), *random_sets(rng, 1000, n_random)]
    return Made(values, sets), labels
