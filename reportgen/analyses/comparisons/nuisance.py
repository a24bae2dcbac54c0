"""What a comparison allows for: its subjects, its covariates and the study's batches."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from reportgen.analyses.comparisons.question import Question, encode
from reportgen.arrays import Floats, Ints
from reportgen.samples import Samples
from reportgen.stats.groups import group_means
from reportgen.stats.linear_model import Model

_LEAST_DF_LEFT = 1 / 3  # of the residual degrees of freedom, after all default covariates


@dataclass(frozen=True, eq=False)
class Defaults:
    """A model with the study's batches and other factors in it, as far as they can be."""

    model: Model
    added: tuple[str, ...]
    inseparable: tuple[str, ...]  # batches that cannot be told from what is tested
    too_fine: tuple[str, ...]  # columns that would leave too few replicates


def arrange(question: Question, subjects: pd.Series | None) -> tuple[Model, Ints]:
    """Return the question's model, and each sample's unit: its observation in that model.

    A subject's samples that the question does not tell apart are averaged into one unit. Where
    every subject then has several units, and they answer the question, each subject is a block.
    Where only some have, or the question is between subjects, a subject's units are correlated.
    """
    n_samples = len(question.labels)
    people = np.arange(n_samples) if subjects is None else pd.factorize(subjects)[0]
    cells = np.column_stack([people, question.tested, question.alongside])
    units = pd.factorize(np.unique(cells, axis=0, return_inverse=True)[1])[0]
    firsts = np.unique(units, return_index=True)[1]
    people = people[firsts]
    model = Model(question.tested[firsts], question.alongside[firsts], np.zeros(len(firsts), int))
    sizes = np.bincount(people)
    if sizes.max() == 1:
        return model, units
    paired = replace(model, blocks=people)
    if sizes.min() > 1 and paired.estimable:
        return paired, units
    return replace(model, subjects=people), units


def with_covariate(model: Model, columns: Floats, units: Ints) -> Model:
    """Return the model with samples x columns among its covariates; itself if they add nothing."""
    means = group_means(columns.T, units).T
    wider = replace(model, covariates=np.hstack([model.covariates, means]))
    return wider if wider.covariate_basis.size > model.covariate_basis.size else model


def add_defaults(
    model: Model, table: pd.DataFrame, units: Ints, samples: Samples, *, allow: bool
) -> Defaults:
    """Allow, if asked to, for the batches and factors among the columns of `table`.

    No sample is lost for their sake: those with no value form a level of their own. Batches that
    cannot be told from what is tested are found either way.
    """
    least_df = max(1, _LEAST_DF_LEFT * model.residual_df)
    added, inseparable, too_fine = [], [], []
    for name in dict.fromkeys((*samples.batches, *samples.factors, *samples.influential)):
        if name not in table or table[name].nunique() == len(model.blocks):
            continue
        wider = with_covariate(model, encode(table[name]), units)
        if not wider.estimable:
            inseparable += [name] * (name in samples.batches)
        elif wider is not model and allow:
            if wider.residual_df < least_df:
                too_fine.append(name)
            else:
                added.append(name)
                model = wider
    return Defaults(model, tuple(added), tuple(inseparable), tuple(too_fine))
