"""What the columns say of a study's layout: its batches, subjects and factors."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from reportgen.arrays import Ints
from reportgen.readers.samples import vocabulary
from reportgen.readers.samples.columns import Cells
from reportgen.readers.samples.disclosure import FEWEST_PEOPLE
from reportgen.readers.samples.likeness import Likeness
from reportgen.readers.samples.names import natural_key
from reportgen.readers.samples.partitions import coincide, joint, n_groups, nests, varies_within
from reportgen.readers.samples.subjects import Subjects, find_subjects
from reportgen.readers.samples.vocabulary import words_of

_MOST_LEVELS = 12
_MOST_STEPS = 40  # of a time course or a series of doses
_MOST_GROUPINGS = 40
_FILLED = 0.75  # the share of a crossed design's cells that must hold samples
_MOST_REPLICATES = 15
_LARGEST_EXPERIMENT = 100  # of a single factor
_MOST_OTHER_COLUMNS = 2
_MOST_BESIDE_RARE = 4  # replicates in the other groups, where one group has only one or two
_MOVES_MOST_GENES = 0.15  # the median gene's correlation within levels


@dataclass(frozen=True, eq=False)
class Structure:
    technical: tuple[str, ...]
    batches: tuple[str, ...]  # the technical columns that comparisons allow for
    subjects: Subjects | None  # only where they were searched for
    factors: tuple[str, ...]  # the main one first; none in a cohort
    replicates: tuple[str, ...]  # columns that only number the samples of each group
    influential: tuple[str, ...]  # other columns that move most genes within the compared groups


def find_structure(
    columns: Mapping[str, Cells],
    likeness: Likeness,
    *,
    seek_subjects: bool,
    compared: Collection[str] = (),
    modelled: Collection[str] = (),
    roles: Collection[str] = (),
    has_follow_up: bool = False,
) -> Structure:
    """Recognise the layout.

    The spec compares by the `compared` columns, has put the `modelled` ones in some model, and has
    given `roles` to others, such as the subject and the follow-up.
    """
    free = {name: columns[name] for name in sorted(columns, key=natural_key) if name not in roles}
    asked = [columns[name] for name in compared]
    batches = [
        name for name, cells in free.items() if _is_batch(cells) or _dates_groups(cells, asked)
    ]
    technical = [name for name, cells in free.items() if name in batches or _is_technical(cells)]
    rest = {name: cells for name, cells in free.items() if name not in technical}
    ranked = sorted(
        (cells for cells in rest.values() if cells.name not in compared and _is_grouping(cells)),
        key=rank_as_design,
    )
    groupings = {name: columns[name] for name in compared}
    groupings |= {cells.name: cells for cells in ranked[:_MOST_GROUPINGS]}
    subjects = None
    if seek_subjects:
        subjects = find_subjects(rest.values(), groupings, compared, modelled, likeness)
    if subjects:
        rest = {name: cells for name, cells in rest.items() if name != subjects.column}
    design = _crossed([c for name, c in groupings.items() if name in rest and _is_grouping(c)])
    replicates = [
        name
        for name, cells in rest.items()
        if name not in modelled and not cells.why_unusable and _numbers_replicates(cells, design)
    ]
    others = [cells for name, cells in rest.items() if name not in replicates]
    if has_follow_up or not _is_experiment(design, others):
        design = []
    factors = tuple(cells.name for cells in design)
    known = [*asked, *design, *(columns[name] for name in batches)]
    # In a cohort, a subtype or a stage may be what the compared groups cause.
    unknown = [
        cells
        for cells in others
        if cells not in known and (design or not cells.is_headed(vocabulary.DESIGN))
    ]
    influential = _influential(unknown, asked, known, likeness)
    return Structure(
        tuple(technical), tuple(batches), subjects, factors, tuple(replicates), influential
    )


def rank_as_design(cells: Cells) -> tuple[bool, int, int]:
    """Put first a column with a control that is headed like a design, and sex and cages last."""
    signs, n_levels = _signs_of_design(cells), len(cells.levels)
    return is_incidental(cells), -signs, -n_levels if cells.control else n_levels


def is_incidental(cells: Cells) -> bool:
    """Tell a factor that an experiment allows for, but was not done to learn about."""
    return cells.is_sex or cells.is_headed(vocabulary.HOUSING)


def only_counts(cells: Cells) -> bool:
    """Tell a column of 1, 2, 3 or A, B, C with no sign of being a condition."""
    return cells.is_counter and not _signs_of_design(cells)


def _signs_of_design(cells: Cells) -> int:
    is_headed = cells.is_headed(vocabulary.DESIGN, vocabulary.GENOTYPE) or cells.is_series
    return 2 * bool(cells.control) + is_headed


def _is_batch(cells: Cells) -> bool:
    if cells.column.conflict or cells.column.names_samples:
        return False
    if not 2 <= len(cells.levels) <= (cells.sizes.sum() + 1) / 2:
        return False
    if cells.is_headed(vocabulary.BATCH):
        # Under a bare "date", many values are those of visits or diagnoses.
        is_many_dates = cells.why_unusable == "date" and " " not in cells.heading
        if is_many_dates and len(cells.levels) > _MOST_LEVELS:
            return False
        return cells.natural_type == "categorical" and not cells.control
    is_layout = {words_of(level) for level in cells.levels} in ({"single", "paired"}, {"se", "pe"})
    is_repeat = cells.heading in ("experiment", "exp", "block", "round") and cells.is_counter
    return is_layout or is_repeat or cells.is_labelled(vocabulary.BATCH_LABEL)


def _dates_groups(cells: Cells, asked: list[Cells]) -> bool:
    """Tell a column, whatever its heading, that gives each compared group a date of its own."""
    if cells.why_unusable != "date" or cells in asked or cells.sizes.min() < 2:
        return False
    return any(not other.is_series and coincide(cells.codes, other.codes) for other in asked)


def _influential(
    unknown: list[Cells], asked: list[Cells], known: list[Cells], likeness: Likeness
) -> tuple[str, ...]:
    """Find batches under any heading, and uneven factors, by what they do to the median gene.

    The `known` columns are in the model anyway, and the `asked` ones are among them.
    """
    groups = [cells for cells in asked if _is_grouping(cells)]
    if not groups:
        return ()
    crossing = [
        cells
        for cells in unknown
        if (_is_grouping(cells) or cells.why_unusable == "date")
        and len(cells.levels) <= min(_MOST_LEVELS, len(cells.codes) / 3)
        and cells.codes.min() >= 0
        and varies_within(cells.codes, _cells_of(groups))
    ]
    alike = _cells_of([cells for cells in known if cells in groups or cells not in asked])
    return tuple(
        cells.name
        for cells in crossing[:_MOST_GROUPINGS]
        if likeness.within_large(cells.codes, alike) >= _MOVES_MOST_GENES
    )


def _is_technical(cells: Cells) -> bool:
    return cells.is_headed(vocabulary.TECHNICAL) and not cells.why_unusable


def _is_grouping(cells: Cells) -> bool:
    if cells.why_unusable or cells.is_headed(vocabulary.REPLICATE):
        return False
    if cells.is_series:
        return len(cells.levels) <= min(_MOST_STEPS, cells.sizes.sum() / 2)
    if cells.is_coarse_scale and not cells.is_age:
        return False
    is_few = len(cells.levels) <= min(_MOST_LEVELS, (cells.sizes.sum() + 1) / 2)
    return is_few and cells.natural_type == "categorical"


def _cells_of(design: list[Cells]) -> Ints:
    return joint(*(cells.codes for cells in design))


def _crossed(groupings: list[Cells]) -> list[Cells]:
    """Return the first grouping, or the two that it pastes together, and all that cross these."""
    if not groupings:
        return []
    main = groupings[0]
    complete = [cells for cells in groupings[1:] if cells.codes.min() >= 0]
    parts = [cells for cells in complete if nests(main.codes, cells.codes)]
    pasted = (
        [one, other]
        for one, other in combinations(parts, 2)
        if coincide(joint(one.codes, other.codes), main.codes) and _crosses([one], other)
    )
    design = next(pasted, [main])
    for cells in complete:
        if _crosses(design, cells) and not _numbers_replicates(cells, design):
            design.append(cells)
    return design


def _crosses(design: list[Cells], other: Cells) -> bool:
    """Tell whether most combinations occur, each about as often.

    A start that the others share, such as "untreated" at time 0, has no part in the crossing.
    """
    cells, codes = _cells_of(design), other.codes
    if len(other.levels) > 2 and (other.is_series or any(each.is_series for each in design)):
        both = joint(cells, codes)
        size, *margins = (np.bincount(each)[each] for each in (both, cells, joint(codes)))
        is_apart = (size == margins[0]) & (size == margins[1])
        if len(np.unique(both[is_apart])) == 1 and n_groups(cells) > 2:
            cells, codes = cells[~is_apart], codes[~is_apart]
    sizes = np.bincount(joint(cells, codes))
    is_filled = len(sizes) >= _FILLED * n_groups(cells) * n_groups(codes)
    return bool(is_filled and sizes.max() <= 2 * sizes.min() + 1)


def _numbers_replicates(cells: Cells, design: list[Cells]) -> bool:
    if cells.is_headed(vocabulary.REPLICATE):
        return True
    if not design or cells in design or not only_counts(cells):
        return False
    return n_groups(_cells_of(design), cells.codes) == len(cells.codes)


def _is_experiment(design: list[Cells], columns: list[Cells]) -> bool:
    """Tell groups that were made from those that were found, which are large, uneven and known
    by much else."""
    if not design:
        return False
    cells = _cells_of(design)
    sizes = np.bincount(cells)
    is_even = sizes.max() <= 1.25 * sizes.min() + 1
    others = [
        column for column in columns if not column.why_unusable and not nests(cells, column.codes)
    ]
    has_ages = any(column.is_age and len(column.levels) > len(cells) / 4 for column in others)
    is_set = any(map(_is_set, design))
    n_factors = sum(not is_incidental(column) for column in design)
    if is_even and is_set and (n_factors > 1 or len(cells) <= _LARGEST_EXPERIMENT):
        return True
    rarest, commonest = design[0].sizes.min(), design[0].sizes.max()
    has_rare_group = not is_set and rarest < FEWEST_PEOPLE and commonest > _MOST_BESIDE_RARE
    if has_ages or has_rare_group or len(others) > _MOST_OTHER_COLUMNS:
        return False
    return bool(sizes.mean() <= _MOST_REPLICATES or (is_even and n_factors > 1))


def _is_set(factor: Cells) -> bool:
    """Tell levels that an experimenter gave the samples."""
    if factor.is_series or factor.has_untreated:
        return True
    words = (factor.heading, *map(words_of, factor.levels))
    return bool(factor.control) and any(map(vocabulary.INTERVENTION.fullmatch, words))
