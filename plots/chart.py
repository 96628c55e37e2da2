"""The description of a chart, which both back ends draw, and min/max decimation.

All text is literal, and all colours are ``#rrggbb``. A layer with a ``name`` is in the legend.
"""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass
from functools import partial
from typing import Any, Literal, get_args

import numpy as np

from ..algorithms.arrays import Array
from .colours import GREY, TEXT_COLOUR, get_line_colour

Dash = Literal["solid", "dash", "dot", "dashdot"]
Marker = Literal["circle", "square", "triangle-up", "diamond", "triangle-down", "x", "cross"]
Values = Array | Sequence[float]

PAGE_WIDTH = 11  # inches
_MAX_INTEGER_TICKS = 16
_MAX_ROW_TICKS = 25


@dataclass(frozen=True)
class Axis:
    title: str = ""
    _: KW_ONLY
    limits: tuple[float, float] | None = None  # in data units; descending limits reverse the axis
    is_log: bool = False
    is_percent: bool = False  # The value 1 reads 100 %.
    tick_labels: Mapping[float, str] | None = None  # by position

    @classmethod
    def from_integers(cls, title: str, values: Collection[int]) -> "Axis":
        """Return an axis with ticks at some of the consecutive ``values``."""
        ticks = list(values)[:: 1 if len(values) <= _MAX_INTEGER_TICKS else 1 + len(values) // 8]
        return cls(title, tick_labels={tick: str(tick) for tick in ticks})

    @classmethod
    def from_rows(cls, names: Sequence[str], title: str = "") -> "Axis":
        """Return a y axis that names the rows 0, 1, 2... from the top down."""
        ticks = list(enumerate(names))[:: 1 + len(names) // _MAX_ROW_TICKS]
        return cls(title, limits=(len(names) - 0.5, -0.5), tick_labels=dict(ticks))


@dataclass(frozen=True)
class Points:
    """A series of markers. NaN leaves a gap."""

    x: Values
    y: Values
    name: str = ""
    colour: str = TEXT_COLOUR
    marker: Marker | None = "circle"
    size: float = 6  # points
    _: KW_ONLY
    is_filled: bool = True
    opacity: float = 1
    x_error: Values | None = None
    y_error: Values | None = None
    tooltip: str = ""
    table_rows: Array | None = None  # of a report's table, whose names and links the points get


@dataclass(frozen=True)
class Line(Points):
    """A series whose points are joined."""

    marker: Marker | None = None
    size: float = 3.5
    _: KW_ONLY
    width: float = 1.2  # points
    dash: Dash = "solid"


@dataclass(frozen=True)
class Band:
    """The area between two curves."""

    x: Array
    low: Array
    high: Array
    colour: str
    opacity: float = 0.2


@dataclass(frozen=True)
class Bars:
    x: Values
    heights: Values
    colours: Sequence[str]


@dataclass(frozen=True)
class Heatmap:
    """``(rows, columns)`` of values, with a colour bar if it has a ``colour_bar_title``."""

    values: Array
    limits: tuple[float, float]
    colour_map: str
    cell_labels: Sequence[Sequence[str]] = ()
    extent: tuple[float, float, float, float] | None = None  # default: cells centred on indices
    colour_bar_title: str = ""


@dataclass(frozen=True)
class Rule:
    """A line across the chart at one value of ``axis``, with ``label`` at its top."""

    position: float
    label: str = ""
    colour: str = GREY
    dash: Dash = "dot"
    axis: Literal["x", "y"] = "x"


@dataclass(frozen=True)
class Spans:
    """Shaded ``(start, end)`` intervals of x, behind the other layers."""

    intervals: Array | Sequence[Sequence[float]]
    name: str = ""
    colour: str = "#e4e4e4"


@dataclass(frozen=True)
class Arrows:
    """A biplot's named arrows from the origin to ``(n, 2)`` tips. They make the chart square."""

    tips: Array
    names: Sequence[str]


Layer = Points | Band | Bars | Heatmap | Rule | Spans | Arrows


@dataclass(frozen=True)
class Chart:
    """Layers on two axes. A report replaces ``title`` with its template's caption."""

    x: Axis
    y: Axis
    layers: Sequence[Layer]
    title: str = ""
    legend: Literal["inside", "right", "above"] = "inside"  # in a figure
    pixel_height: int = 280  # in a report


@dataclass(frozen=True)
class ChartGrid:
    """The charts of one figure by name, row by row. A report embeds them singly."""

    charts: Mapping[str, Chart]
    size: tuple[float, float] = (PAGE_WIDTH, 3.3)  # inches
    row_heights: Sequence[float] = (1,)  # relative
    has_common_x: bool = False
    has_common_y: bool = False
    note: str = ""


# By figure name. Calling a function computes what only that figure needs.
Catalogue = dict[str, Callable[[], ChartGrid]]


def select_figures(result: Any, **candidates: tuple[Callable[[Any], ChartGrid], Any]) -> Catalogue:
    """Return those of the pairs ``(describe, data)`` whose data exist, bound to ``result``."""
    return {name: partial(call, result) for name, (call, data) in candidates.items() if data}


def get_marker(index: int) -> Marker:
    return get_args(Marker)[index % len(get_args(Marker))]


def create_line(x: Values, y: Values, name: str, index: int, marker: Marker | None = None) -> Line:
    """Return a line with the colour and the dashes of series number ``index``."""
    dash = get_args(Dash)[index % len(get_args(Dash))]
    return Line(x, y, name, get_line_colour(index), marker, dash=dash)


def _find_group_starts(length: int, max_groups: int) -> Array:
    """Return the first index of each of at most ``max_groups`` groups of nearly equal size."""
    group_count = min(length, max_groups)
    return np.arange(group_count) * length // group_count


def decimate(
    values: Array, groups: int | Array, extreme: np.ufunc = np.fmax, axis: int = -1
) -> Array:
    """Reduce each group along ``axis`` to its ``extreme``, ignoring NaN, so that no peak is lost.

    ``groups`` is the maximum number of groups, or the first index of each.
    """
    starts = _find_group_starts(values.shape[axis], groups) if isinstance(groups, int) else groups
    return extreme.reduceat(values, starts, axis)


def find_extreme_indices(values: Array, max_groups: int) -> Array:
    """Return the sorted indices of each group's minimum and maximum; if all NaN, of its start."""
    if len(values) <= 2 * max_groups:
        return np.arange(len(values))
    starts = _find_group_starts(len(values), max_groups)
    indices = np.array([starts, starts])
    for row, extreme in zip(indices, (np.fmin, np.fmax), strict=True):
        extremes = decimate(values, starts, extreme)
        matches = np.flatnonzero(values == extremes.repeat(np.diff(starts, append=len(values))))
        has_value = ~np.isnan(extremes)
        row[has_value] = matches[np.searchsorted(matches, starts[has_value])]
    return np.unique(indices)


def shorten_text(text: str, max_length: int = 24) -> str:
    """Replace the middle of a long name with an ellipsis: names often differ only at the end."""
    if len(text) <= max_length:
        return text
    return f"{text[: max_length // 2]}…{text[1 - max_length // 2 :]}"
