"""Matching two designs' meshes, and testing their metrics against the sampling noise."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import scipy

from ..arrays import (
    SIGNIFICANCE_LEVEL,
    Array,
    compute_student_quantile,
    hash_rows,
    round_to_single_precision,
)
from ..parallel import Communicator
from ..summary.mixing_diagnostics import format_change
from .geometry import Geometry, Measure
from .metrics import METRICS
from .result import MixingResult
from .uncertainty import MESH_PART_COUNT, Estimate

RANKING_METRIC = "Unmixedness"
AXIAL_KEYS = ("Unmixedness", "MeanFuel")  # the curves that are compared along the flow
# A false-positive rate of 0.01 is split between three families of tests: the ranking metric, the
# other headline metrics, and the rest.
FAMILY_SIGNIFICANCE = 0.01 / 3
RANKING_TOLERANCE = 1e-5  # relative; a smaller change is round-off
_MIN_RELEVANT_CHANGE = 0.01  # of the scale of any other metric
_PERCENTAGE_SCALE = 0.1  # so that a change counts from 0.1 percentage points
_MIN_STREAM_FRACTION = 1e-4  # below which a stream is absent
_INTERVAL_COUNT = 6  # along the flow, over which the curves are compared
_POSITION_TOLERANCE = 1e-5  # of the mesh's length
_NEIGHBOUR_COUNT = 7  # A counterpart must be as near as this many of its neighbours are.


@dataclass(frozen=True)
class Counterparts:
    """For each of a variant's locations, the baseline's nearest among those of all ranks, or -1."""

    index: Array
    is_same_mesh: bool

    def map_values(self, values: Array) -> Array:
        """Return the baseline's ``values`` of all ranks at the variant's locations, or NaN."""
        return np.concatenate([values, [np.nan]], axis=None, dtype=float)[self.index]


def find_counterparts(baseline: Geometry, variant: Geometry, ranks: Communicator) -> Counterparts:
    """Match locations by position or, without positions, by index if their counts are equal."""
    count = len(variant.sizes)
    start = sum(ranks.gather(len(baseline.sizes))[: ranks.rank])
    is_same = count == len(baseline.sizes)
    if variant.positions is None or baseline.positions is None:
        return Counterparts(np.arange(count) if is_same else np.full(count, -1), is_same)
    if not ranks.sum(not (is_same and np.array_equal(variant.positions, baseline.positions))):
        return Counterparts(start + np.arange(count), True)
    points = np.concatenate(ranks.gather(baseline.positions))
    tree = scipy.spatial.KDTree(points, balanced_tree=False)
    distance, index = tree.query(variant.positions)
    max_distance = tree.query(tree.data[index], [min(_NEIGHBOUR_COUNT, tree.n)])[0][:, 0]
    is_apart = distance > _POSITION_TOLERANCE * (tree.maxes - tree.mins).max()
    totals = ranks.sum(np.array([baseline.sizes.sum(), variant.sizes.sum(), is_apart.sum()]))
    is_same = bool(not totals[2] and np.isclose(totals[0], totals[1], 1e-4, 0))
    if is_same:  # A coarser mesh may consist of a subset of the finer one's points.
        matched = np.unique(np.concatenate(ranks.gather(index)))
        is_same = len(matched) >= len(np.unique(hash_rows(*tree.data.T)))
    return Counterparts(np.where(distance <= max_distance, index, -1), is_same)


def assign_mesh_parts(geometry: Geometry, mean: Array) -> Array:
    """Split the locations into subsamples, whose scatter measures the spatial sampling error.

    Cells cover the domain evenly, so neighbours go to different parts. Bare points go at random.
    """
    keys = hash_rows(round_to_single_precision(np.nan_to_num(mean)), np.arange(len(mean)))
    keys >>= np.uint64(32)
    if geometry.positions is None or geometry.measure is Measure.COUNT or not len(mean):
        return (keys % np.uint64(MESH_PART_COUNT)).astype(np.intp)
    order = scipy.spatial.KDTree(geometry.positions, leafsize=MESH_PART_COUNT).indices
    leaves, slots = np.divmod(np.arange(len(order)), MESH_PART_COUNT)
    parts = np.empty(len(order), np.intp)
    parts[order[np.lexsort((keys[order], leaves))]] = slots
    return parts


@dataclass(frozen=True)
class MetricPair:
    """One metric in the baseline and in a variant."""

    figure: str  # a headline key, Axial<key>, MeanFraction, Centroid or RegionShare
    of: str  # the stream, the cluster's index, or empty
    title: str  # its name in sentences
    baseline: Estimate
    variant: Estimate
    scale: float = 0.0  # against which a change is small; by default the metric's magnitude
    is_percentage: bool = False
    interval: tuple[float, float] = (np.nan, np.nan)  # along the flow, of an axial metric

    @property
    def change(self) -> float:
        return float(self.variant.value - self.baseline.value)


@dataclass(frozen=True)
class Difference(MetricPair):
    """A metric's change from the baseline, and the result of its test."""

    error: float = np.nan  # the half-width of the change's 95 % interval
    differs: bool = False

    def format_change(self) -> str:
        return format_change(self)


@dataclass(frozen=True)
class SamplingNoise:
    """The noise in the difference between two runs' metrics."""

    first: MixingResult
    second: MixingResult
    is_same_mesh: bool

    def compute_threshold(self, first: Estimate, second: Estimate, significance: float) -> float:
        """Return the critical difference of Welch's test, plus the difference of the biases."""
        deviations = [first.time_deviations, second.time_deviations]
        if min(map(len, deviations)) < 2:
            return np.nan
        deviations += [] if self.is_same_mesh else [first.space_deviations, second.space_deviations]
        variances = np.array([(row**2).sum() for row in deviations])
        # A short run that missed the large oscillations underestimates its variance.
        a, b = self.first.moments.weights, self.second.moments.weights
        length_ratio = float(np.median([1, len(a) / len(b), a.sum() / b.sum()]))
        short = int(length_ratio > 1)
        factor = max(length_ratio, 1 / length_ratio) - 1
        variances[short] = max(variances[short], factor * variances[1 - short])
        if not self.is_same_mesh:  # So does a coarse mesh that missed the peaks.
            size_ratio = self.first.n_live / self.second.n_live
            coarse = int(size_ratio > 1)
            factor = max(size_ratio, 1 / size_ratio)
            variances[2 + coarse] = max(variances[2 + coarse], factor * variances[3 - coarse])
        bias = float(abs(first.bias - second.bias))
        if not (total := variances.sum()):
            return bias
        degrees = 1 / ((variances / total) ** 2 / [len(row) - 1 for row in deviations]).sum()
        return float(compute_student_quantile(degrees, significance) * np.sqrt(total)) + bias


def compute_differences(
    noise: SamplingNoise, baseline_fractions: Estimate, variant_fractions: Estimate
) -> Iterator[Difference]:
    """Test each metric of ``noise``'s runs, and the ``(K,)`` fractions of their clusters."""
    pairs = list(_iterate_metric_pairs(noise.first, noise.second))
    for k, title in enumerate(noise.first.model.format_titles()):
        fractions = baseline_fractions[k], variant_fractions[k]
        pairs.append(MetricPair("RegionShare", str(k), title, *fractions, 1, is_percentage=True))
    pairs = [pair for pair in pairs if np.isfinite(pair.change)]
    families = [(pair.figure == RANKING_METRIC, pair.figure in METRICS) for pair in pairs]
    for pair, family in zip(pairs, families, strict=True):
        ends = pair.baseline, pair.variant
        threshold = noise.compute_threshold(*ends, FAMILY_SIGNIFICANCE / families.count(family))
        scale = pair.scale or max(abs(float(end.value)) for end in ends)
        tolerance = scale * (RANKING_TOLERANCE if family[0] else _MIN_RELEVANT_CHANGE)
        differs = abs(pair.change) > threshold and abs(pair.change) > tolerance
        error = noise.compute_threshold(*ends, SIGNIFICANCE_LEVEL)
        yield Difference(**vars(pair), error=error, differs=bool(differs))


def _iterate_metric_pairs(baseline: MixingResult, variant: MixingResult) -> Iterator[MetricPair]:
    for key, metric in METRICS.items():
        if metric.is_compared and key in baseline.headline and key in variant.headline:
            scale = _PERCENTAGE_SCALE if metric.is_percentage else 0
            ends = baseline.headline[key], variant.headline[key]
            yield MetricPair(key, "", metric.phrase, *ends, scale, metric.is_percentage)
    both = baseline.assessment, variant.assessment
    stations = [assessment.along.axial.get("Position", np.zeros(1)) for assessment in both]
    start, stop = max(map(np.min, stations)), min(map(np.max, stations))
    edges = np.linspace(start, stop, _INTERVAL_COUNT + 1)
    for key in AXIAL_KEYS if stop > start else ():
        before, after = (
            assessment.along.get_curve(key).combine_linearly(_compute_interval_weights(x, edges))
            for assessment, x in zip(both, stations, strict=True)
        )
        for i, interval in enumerate(pairwise(edges)):
            yield MetricPair(f"Axial{key}", "", key, before[i], after[i], interval=interval)
    for i, name in enumerate(baseline.names):
        before, after = (assessment.streams["MeanFraction"][i] for assessment in both)
        if max(abs(before.value), abs(after.value)) > _MIN_STREAM_FRACTION:
            yield MetricPair("MeanFraction", name, name, before, after, is_percentage=True)
        if stop > start and min(before.value, after.value) > _MIN_STREAM_FRACTION:
            before, after = (assessment.streams["Centroid"][i] for assessment in both)
            yield MetricPair("Centroid", name, name, before, after, float(stop - start) / 2)


def _compute_interval_weights(stations: Array, edges: Array) -> Array:
    """Return the ``(intervals, stations)`` weights that average a piecewise linear curve."""
    count, order = len(edges) - 1, np.argsort(stations)
    x = edges[0] + np.ptp(edges) * (np.arange(40 * count) + 0.5) / (40 * count)
    basis = np.array([np.interp(x, stations[order], row[order]) for row in np.eye(len(stations))])
    return basis.reshape(len(stations), count, -1).mean(2).T
