"""What a comparison's section takes from the weighted test."""

import numpy as np
import pytest

from reportgen.document import Table, walk
from reportgen.report.comparisons import comparison_sections
from tests.analyses.classes.made import classes_of, listed
from tests.analyses.coherence.made import planted
from tests.made import make_samples


@pytest.fixture(scope="module")
def study():
    study, labels = planted()
    return study, labels, study.score(random_sets=200)


def sections(study, comparison, **options):
    made, labels, coherence = study
    found = classes_of(comparison, made.prepared, made.annotation)
    own, together = comparison_sections(
        [comparison],
        [found],
        made.prepared,
        make_samples(x=labels),
        coherence=None,
        weighted=[made.weigh(comparison, coherence, **options)],
    )
    return own, together, {export.name: export.data for export in together.exports}


def test_it_marks_a_verdict_and_shares_fishers_test_with_the_lists(study):
    own, together, tables = sections(study, study[0].compare({"x": study[1]}))
    assert tables["ranked_enrichment"].query("weighted")["term_id"].tolist() == ["T0000"]
    shown = {block.id: block for block in walk(own.blocks) if isinstance(block, Table)}
    assert shown["comparison-1-classes"].data["verdict"].tolist() == ["changed †"]
    assert "weighted" not in " ".join(own.findings) and "permuting" in together.methods
    both = tables["weighted_enrichment"].merge(tables["enrichment"], on=["direction", "term_id"])
    assert len(both) == len(tables["enrichment"])
    assert both["fisher_adjusted_p_value"].equals(both["adjusted_p_value_y"])


def test_ready_made_lists_say_what_their_test_assumes(study):
    own, together, _ = sections(study, listed(study[0].prepared, range(30)), coherent_only=True)
    assert "assumes independent genes" in together.methods and "circular" in own.advice[0]


def test_with_no_listed_gene_there_is_only_a_header(study):
    _, together, tables = sections(study, study[0].compare({"x": np.repeat(["a", "b"], 12)}))
    assert tables["weighted_enrichment"].empty and "log_odds_ratio" in tables["weighted_enrichment"]
    assert "weighted" not in together.methods
