"""The order of the stages."""

from dataclasses import dataclass
from functools import partial

import pandas as pd

from reportgen.analyses.classes.analysis import Classes, find_classes
from reportgen.analyses.classes.list_tests import enrich_lists, terms_for
from reportgen.analyses.classes.term_scores import TermScores, score_terms
from reportgen.analyses.clinic.analysis import Associations, associate
from reportgen.analyses.clusters.analysis import SampleClusters, cluster_samples
from reportgen.analyses.coherence.analysis import Coherence, score_coherence
from reportgen.analyses.coherence.weighted_enrichment import WeightedEnrichment, weigh_enrichment
from reportgen.analyses.comparisons.analysis import Comparison, compare
from reportgen.analyses.modules.analysis import Modules, find_modules
from reportgen.analyses.quality.analysis import LIBRARY_SIZE, Quality, assess_quality
from reportgen.annotation import Annotation, Terms
from reportgen.parallel import SERIAL, Workers, random_stream
from reportgen.plan import Plan, ResultsPlan
from reportgen.prepare.adjustment import remove_nuisances
from reportgen.progress import Progress
from reportgen.remarks import Skipped
from reportgen.study import Prepared

_SWITCHED_OFF = Skipped("This stage is switched off in the spec.")
# Up to so many values, several comparisons fit in memory at once.
_SMALL = 3_000_000
_GENES_A_SAMPLE = 10  # a table of samples x samples costs as much as so many genes


@dataclass(frozen=True, eq=False)
class Results:
    adjusted: Prepared  # what modules, coherence and clusters saw: `adjust_for` is taken out
    quality: Quality
    clusters: SampleClusters | Skipped
    cluster_associations: Associations
    modules: Modules | Skipped
    module_associations: Associations
    comparisons: list[Comparison]
    classes: list[Classes] | Skipped
    term_scores: TermScores | Skipped
    coherence: Coherence | Skipped
    weighted: list[WeightedEnrichment]


def analyse(plan: Plan, workers: Workers, progress: Progress) -> Results:
    """Run every stage that has what it needs."""
    n_genes, n_samples = plan.prepared.values.shape
    is_small = max(n_genes, _GENES_A_SAMPLE * n_samples) * n_samples <= _SMALL
    stages = _Stages(plan, workers, workers if is_small else SERIAL)
    with workers.side_by_side() as start:
        finding = start(stages.modules)  # the longest, whose serial parts the others fill
        comparing, scoring = start(stages.comparisons), start(stages.coherence)
        clustering, assessing = start(stages.sample_clusters), start(stages.quality)
        with progress.step("Comparisons and classes"):
            comparisons, classes, term_scores = comparing()
        with progress.step("Coherence"):
            coherence = scoring()
            weighing = start(partial(stages.weighted, comparisons, classes, coherence))
        with progress.step("Sample clusters"):
            clusters, cluster_associations = clustering()
        with progress.step("Sample quality"):
            quality = assessing()
        with progress.step("Modules"):
            modules, module_associations = finding()
            weighted = weighing()
    return Results(
        stages.adjusted,
        quality,
        clusters,
        cluster_associations,
        modules,
        module_associations,
        comparisons,
        classes,
        term_scores,
        coherence,
        weighted,
    )


def analyse_results(
    plan: ResultsPlan, workers: Workers, progress: Progress
) -> tuple[list[Comparison], list[Classes] | Skipped]:
    """Run what needs no matrix."""
    options, annotation = plan.spec.classes, plan.annotation
    with progress.step("Comparisons and classes"):
        comparisons = [compare(lists, None) for lists in plan.comparisons]
        if not options.enabled:
            return comparisons, _SWITCHED_OFF
        if isinstance(annotation, Skipped):
            return comparisons, annotation
        return comparisons, [
            find_classes(
                c, None, annotation, annotation.terms_of(c.genes), options, workers=workers
            )
            for c in comparisons
        ]


class _Stages:
    """Hands each stage its own inputs, options and random stream."""

    def __init__(self, plan: Plan, workers: Workers, outer: Workers) -> None:
        """`workers` are for the pieces of a stage, and `outer` for whole comparisons."""
        self._plan, self._spec, self._workers, self._outer = plan, plan.spec, workers, outer
        self._samples = plan.study.samples
        self._stream = partial(random_stream, plan.spec.seed)
        self.adjusted = remove_nuisances(plan.prepared, self._samples)
        known = plan.annotation
        self._known: tuple[Annotation, Terms] | Skipped = (
            known if isinstance(known, Skipped) else (known, known.terms_of(plan.prepared.genes))
        )

    def _terms_if(self, enabled: bool) -> tuple[Annotation, Terms] | Skipped:
        return self._known if enabled else _SWITCHED_OFF

    def quality(self) -> Quality:
        plan = self._plan
        rng = self._stream("quality")
        return assess_quality(
            plan.study, plan.prepared, self.adjusted, sex=plan.sex, rng=rng, workers=self._workers
        )

    def sample_clusters(self) -> tuple[SampleClusters | Skipped, Associations]:
        if not self._spec.sample_clusters.enabled:
            return _SWITCHED_OFF, Associations()
        clusters = cluster_samples(
            self.adjusted,
            None if isinstance(self._known, Skipped) else self._known[1],
            self._spec.sample_clusters,
            samples=self._samples,
            rng=self._stream("sample clusters"),
            workers=self._workers,
        )
        if isinstance(clusters, Skipped):
            return clusters, Associations()
        targets = clusters.targets
        sizes = self.adjusted.library_sizes
        extra = None if sizes is None else pd.DataFrame({LIBRARY_SIZE: sizes}, targets.index)
        return clusters, associate(targets, self._samples, rng=self._stream("clinic"), extra=extra)

    def modules(self) -> tuple[Modules | Skipped, Associations]:
        options = self._spec.modules
        if not options.enabled:
            return _SWITCHED_OFF, Associations()
        terms = drivers = None
        if not isinstance(self._known, Skipped):
            terms, drivers = self._known[1], self._known[0].drivers_of(self.adjusted.genes)
        rng = self._stream("modules")
        modules = find_modules(
            self.adjusted, terms, options, drivers=drivers, rng=rng, workers=self._workers
        )
        if isinstance(modules, Skipped):
            return modules, Associations()
        rng = self._stream("modules and the clinic")
        return modules, associate(modules.eigengenes, self._samples, rng=rng)

    def comparisons(self) -> tuple[list[Comparison], list[Classes] | Skipped, TermScores | Skipped]:
        plan, options = self._plan, self._spec.classes
        test = partial(compare, prepared=plan.prepared, seed=self._spec.seed)
        comparisons = self._outer.map(test, plan.comparisons)
        if isinstance(known := self._terms_if(options.enabled), Skipped):
            return comparisons, known, known
        classes = self._outer.map(
            lambda one: find_classes(one, plan.prepared, *known, options, workers=self._workers),
            comparisons,
        )
        rng = self._stream("term scores")
        scores = score_terms(self.adjusted, known[1], classes, self._samples, options, rng=rng)
        return comparisons, classes, scores

    def coherence(self) -> Coherence | Skipped:
        options, reference = self._spec.coherence, self._plan.reference
        if isinstance(known := self._terms_if(options.enabled), Skipped):
            return known
        rng = self._stream("coherence")
        return score_coherence(
            self.adjusted, known[1], options, reference=reference, rng=rng, workers=self._workers
        )

    def weighted(
        self,
        comparisons: list[Comparison],
        classes: list[Classes] | Skipped,
        coherence: Coherence | Skipped,
    ) -> list[WeightedEnrichment]:
        known, prepared = self._known, self._plan.prepared
        if isinstance(known, Skipped) or isinstance(coherence, Skipped):
            return []

        def weigh(position: int) -> WeightedEnrichment:
            comparison = comparisons[position]
            terms = terms_for(comparison, prepared, *known)
            if isinstance(classes, Skipped):
                tests = enrich_lists(comparison, prepared, terms, self._spec.classes)
            else:
                tests = classes[position].lists
            return weigh_enrichment(
                comparison,
                {test.direction: test.enrichment for test in tests},
                coherence,
                prepared,
                terms,
                self._spec.coherence,
                rng=self._stream(f"weighted enrichment of {comparison.name}"),
                workers=self._workers,
            )

        return self._outer.map(weigh, range(len(comparisons)))
