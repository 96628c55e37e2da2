"""The geometry of a run's locations, and spatial reductions over all ranks."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from enum import Enum, IntEnum

import numpy as np

from ..arrays import Array, find_run_edges
from ..diagnostics import Diagnostic
from ..parallel import Communicator
from .moments import Moments
from .regions import FlatMap, project_points
from .settings import VELOCITY_NAMES

_BIN_COUNT = 4096  # along a coordinate
_MAX_LAYERS = 100
_MIN_RELATIVE_EXTENT = 1e-3  # of the longest side; a shorter side counts as 0
_CENTRAL_QUANTILES = (0.05, 0.95)


class Association(IntEnum):
    """Whether the locations are a mesh's points or its cells. The values are VTK's."""

    POINTS = 0
    CELLS = 1

    @property
    def plural(self) -> str:
        return self.name.lower()

    @property
    def singular(self) -> str:
        return ("point", "cell")[self]


class Measure(Enum):
    """The quantity that `Geometry.sizes` holds."""

    COUNT = "count"
    WEIGHT = "weight"
    LENGTH = "length"
    AREA = "area"
    VOLUME = "volume"


@dataclass(frozen=True)
class Flow:
    """The direction from the inlets to the exit."""

    axis: int
    sign: int
    is_guessed: bool = False  # inferred without a velocity
    is_arbitrary: bool = False  # The unmixedness shows none either, so it is the longest side.

    @property
    def coordinate(self) -> str:
        return "xyz"[self.axis]

    def __str__(self) -> str:
        return f"{'+' if self.sign > 0 else '-'}{self.coordinate}"


@dataclass(frozen=True)
class Geometry:
    """The sizes, positions and mean velocity of this rank's M locations."""

    counts: Array  # (M,): 1; 1 / copies for a duplicated point; 0 for a ghost; -1 to exclude
    sizes: Array  # (M,): each location's part of the domain, which weights every metric
    measure: Measure = Measure.COUNT
    association: Association = Association.POINTS
    cluster_weights: Array | None = None  # (M,): weights in the clustering; None if all are equal
    positions: Array | None = None  # (M, 3)
    velocity: Array | None = None  # (3, M): the time mean
    map_factory: Callable[[Array | None], Sequence[FlatMap]] | None = None  # takes the velocity
    diagnostics: tuple[Diagnostic, ...] = ()  # how the weighting was chosen
    # A comparison sets these, so that it measures all designs alike:
    flow: Flow | None = None
    ignores_velocity: bool = False
    mesh_parts: Array | None = None  # (M,): each location's subsample, for a jackknife in space

    @classmethod
    def from_weights(
        cls,
        location_count: int,
        weights: Array | None = None,
        positions: Array | None = None,
        velocity: Array | None = None,
    ) -> Geometry:
        """Build the geometry of locations that have no mesh."""
        counts = np.ones(location_count)
        sizes, measure = (counts, Measure.COUNT) if weights is None else (weights, Measure.WEIGHT)
        return cls(counts, sizes, measure, Association.POINTS, weights, positions, velocity)

    @property
    def measure_name(self) -> str:
        """For example "area", or "points" if the sizes only count locations."""
        return self.association.plural if self.measure is Measure.COUNT else self.measure.value

    def compute_fit_weights(self) -> Array:
        """Return each location's ``(M,)`` weight in the clustering; -1 if it is excluded."""
        weights = 1 if self.cluster_weights is None else self.cluster_weights
        return np.where(self.counts < 0, -1, self.counts * weights)

    def resolve_velocity(self, moments: Moments) -> Geometry:
        """Default the velocity to the first averaged vector that is named like one."""
        if self.ignores_velocity:
            return replace(self, velocity=None)
        for name, mean in moments.averages.items():
            is_velocity = name.lower() in VELOCITY_NAMES or "vel" in name.lower()
            if self.velocity is None and is_velocity and len(mean) == 3:
                return replace(self, velocity=mean)
        return self

    def create_maps(self) -> Sequence[FlatMap]:
        """Return unlabelled maps of the locations; none if they have no positions."""
        if self.map_factory:
            return self.map_factory(self.velocity)
        return () if self.positions is None else (project_points(self.positions),)


def sum_by_label(labels: Array, values: Array, count: int, ranks: Communicator) -> Array:
    """Return the ``(count,)`` sums of ``values`` over all ranks, ignoring the label -1."""
    return ranks.sum_by_group(labels + 1, values, count + 1)[1:]


@np.errstate(invalid="ignore")
def average_by_label(
    labels: Array, values: Array, weights: Array, count: int, ranks: Communicator
) -> Array:
    """Return the ``(count,)`` weighted means of ``values``; NaN for a label with no weight."""
    totals = sum_by_label(labels, weights, count, ranks)
    return sum_by_label(labels, weights * values, count, ranks) / totals


def compute_bounds(values: Array, mask: Array, ranks: Communicator) -> Array:
    """Return the ``(2, ...)`` minimum and maximum of the rows in ``mask``, over all ranks."""
    rows = values if mask.all() else values[mask]
    bounds = np.array(ranks.gather([rows.min(0, initial=np.inf), rows.max(0, initial=-np.inf)]))
    return np.array([bounds[:, 0].min(0), bounds[:, 1].max(0)], float)


def compute_relative_extents(positions: Array, mask: Array, ranks: Communicator) -> Array:
    """Return the bounding box's sides over the longest, rounded so that equal sides tie."""
    extents = np.ptp(compute_bounds(positions, mask, ranks), axis=0)
    relative = extents / (extents.max() or 1)
    return np.where(relative < _MIN_RELATIVE_EXTENT, 0, relative.round(3))


def assign_stations(
    coordinate: Array, mask: Array, max_slabs: int, min_locations: int, ranks: Communicator
) -> tuple[Array, int]:
    """Return each location's station along ``coordinate`` (-1 outside ``mask``), and their count.

    Stations are the mesh's layers if it has few, of ``min_locations`` or more on average.
    Otherwise they are the non-empty ones among equal slabs.
    """
    bins = _bin_coordinate(coordinate, mask, ranks)[0]
    histogram = ranks.sum_by_group(bins, mask, _BIN_COUNT)
    starts, stops = find_run_edges(histogram > 0)
    max_stations = int(histogram.sum() // min_locations)
    all_bins = np.arange(_BIN_COUNT)
    if (stops - starts).max() <= 2 and len(starts) <= min(_MAX_LAYERS, max_stations):
        slabs = np.searchsorted(starts, all_bins, "right")
    else:
        slabs = all_bins * int(np.clip(max_stations, 1, max_slabs)) // _BIN_COUNT
    occupied = np.unique(slabs[histogram > 0])
    return np.where(mask, np.searchsorted(occupied, slabs)[bins], -1), len(occupied)


def compute_central_ranges(
    coordinate: Array, weights: Array, labels: Array, count: int, ranks: Communicator
) -> Array:
    """Return the ``(count, 2)`` coordinates between which 90 % of each label's weight lies."""
    bins, origin, step = _bin_coordinate(coordinate, weights > 0, ranks)
    sums = ranks.sum_by_group((labels + 1) * _BIN_COUNT + bins, weights, (count + 1) * _BIN_COUNT)
    cumulative = np.cumsum(sums.reshape(count + 1, -1)[1:], axis=1)
    totals = cumulative[:, -1:]
    ends = np.column_stack([(cumulative < level * totals).sum(1) for level in _CENTRAL_QUANTILES])
    return np.where(totals > 0, origin + step * ends, np.nan)


def _bin_coordinate(
    coordinate: Array, mask: Array, ranks: Communicator
) -> tuple[Array, float, float]:
    """Return each location's bin, the first bin's coordinate, and the bin width."""
    minimum, maximum = compute_bounds(coordinate, mask, ranks)
    step = (maximum - minimum) / (_BIN_COUNT - 1)
    bins = np.nan_to_num((coordinate - minimum) / (step or 1))
    return np.clip(bins, 0, _BIN_COUNT - 1).round().astype(np.intp), minimum, step
