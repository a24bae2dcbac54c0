"""The report's colours, all safe for colour-blind readers."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from itertools import cycle

import numpy as np
import pandas as pd

from reportgen.arrays import Floats, Ints

INK = "#1c2733"
MUTED = "#5b6875"
RULE = "#cfd6dd"
FAINT = "#eef1f4"
MISSING = "#d9d9d9"  # a missing value
ACCENT = "#17597f"
UP = "#b2382d"
DOWN = "#2166ac"

# Okabe and Ito's palette. Blue and red come last, since they mean low and high in the heatmaps
# that levels stand over. The clusters have Paul Tol's muted one.
_LEVELS = (
    *("#009e73", "#e69f00", "#6b4c9a", "#cc79a7", "#e0d52b", "#56b4e9", "#d55e00", "#0072b2"),
    # Then dark and pale in turn, which tells neighbours apart without their hues.
    *("#663300", "#b4e06a", "#004d4d", "#ffc2d1", "#111111", "#c9b8ff", "#a30000", "#a0ebe6"),
)
_CLUSTERS = ("#332288", "#999933", "#882255", "#7a7a7a", "#88ccee", "#cc6677", "#117733", "#ddaa33")
# From dark to pale, for the variables that find no colours of their own.
_SHADES = (
    ("#4d2600", "#e6c9a3"),
    ("#123d1c", "#b7e0a5"),
    ("#5c0a4f", "#f2c4ec"),
    ("#6e0d0d", "#fcc1b4"),
)


@dataclass(frozen=True)
class Ramp:
    """Colours spread evenly from `low` to `high`; values beyond take the end colours."""

    stops: tuple[str, ...]
    low: float
    high: float

    @cached_property
    def palette(self) -> Ints:
        """Return the steps as RGB rows, with that of a missing value last."""
        stops = np.array([_rgb(color) for color in self.stops])
        at = np.linspace(0, len(stops) - 1, _STEPS)
        steps = np.column_stack([np.interp(at, np.arange(len(stops)), c) for c in stops.T])
        return np.vstack([steps.round(), _rgb(MISSING)]).astype(np.uint8)

    def steps(self, values: Floats) -> Ints:
        """Return each value's row of `palette`."""
        share = np.clip((values - self.low) / (self.high - self.low or 1), 0, 1)
        return np.where(np.isnan(share), _STEPS, np.rint(share * (_STEPS - 1))).astype(np.uint8)

    def color(self, value: float) -> str:
        return "#" + self.palette[self.steps(np.array([value]))[0]].tobytes().hex()


_STEPS = 31  # as many as the eye tells apart; more only makes the pictures larger
DIVERGING = ("#16467f", "#4f93c6", "#b4d3e7", "#f9f9f7", "#f7c2a5", "#d7644c", "#8c1c24")
SEQUENTIAL = ("#fdfdb8", "#b5ddc8", "#54aeb4", "#256d9e", "#1b2a63")
Z_SCORES = Ramp(DIVERGING, -2.5, 2.5)
CORRELATIONS = Ramp(DIVERGING, -1, 1)


def _rgb(color: str) -> list[int]:
    return list(bytes.fromhex(color[1:]))


@cache
def _cycled(palette: tuple[str, ...], index: int) -> str:
    """Return a colour of the palette, paler each time round."""
    turn, position = divmod(index, len(palette))
    paler = [round(255 - (255 - part) * 0.55**turn) for part in _rgb(palette[position])]
    return "#" + bytes(paler).hex()


def with_palettes(table: pd.DataFrame, first: Sequence[str]) -> pd.DataFrame:
    """Return the table with a palette for each variable, so that two in a figure share no colour.

    The variables named `first` choose first. The palettes travel with the columns, in `attrs`.
    """
    palettes: dict[str, tuple[str, ...]] = {}
    free: tuple[str, ...] = _LEVELS
    shades = cycle(_SHADES)
    for name in dict.fromkeys((*first, *table)):
        if name in table and isinstance(table[name].dtype, pd.CategoricalDtype):
            n = len(table[name].cat.categories)
            if n <= len(free):
                palettes[name], free = free[:n], free[n:]
            else:
                ramp = Ramp(next(shades), 0, n - 1)
                palettes[name] = tuple(map(ramp.color, range(n)))
    table = table.copy(deep=False)
    table.attrs = {"palettes": {name: " ".join(colors) for name, colors in palettes.items()}}
    return table


def with_further_track(tracks: pd.DataFrame, column: pd.Series) -> pd.DataFrame:
    """Return the tracks with a column of a few levels, in the colours that are given out last."""
    more = tracks.assign(**{str(column.name): column})
    more.attrs = {
        "palettes": tracks.attrs.get("palettes", {}) | {column.name: " ".join(_LEVELS[8:])}
    }
    return more


def level_colors(column: pd.Series) -> dict[str, str]:
    """Return the colour of each level of a categorical column.

    Colours follow the categories, so a subset that keeps them keeps its colours. A column named
    `cluster` has a palette of its own, as has one that comes from `with_palettes`.
    """
    own = tuple(column.attrs.get("palettes", {}).get(column.name, "").split())
    palette = _CLUSTERS + _LEVELS if column.name == "cluster" else own or _LEVELS
    return {str(level): _cycled(palette, i) for i, level in enumerate(column.cat.categories)}


def present_colors(column: pd.Series) -> dict[str, str]:
    """Return `level_colors` of the levels that occur."""
    present = set(column.array.codes.tolist())
    return dict(pair for code, pair in enumerate(level_colors(column).items()) if code in present)


def numeric_ramp(column: pd.Series) -> Ramp:
    return Ramp(SEQUENTIAL, float(column.min()), float(column.max()))


def point_colors(column: pd.Series) -> np.ndarray:
    """Return the colour of each value of a numeric or categorical column."""
    if isinstance(column.dtype, pd.CategoricalDtype):
        return np.array([*level_colors(column).values(), MISSING])[column.cat.codes]
    ramp = numeric_ramp(column)
    palette = np.array(["#" + color.tobytes().hex() for color in ramp.palette])
    return palette[ramp.steps(column.to_numpy(float))]
