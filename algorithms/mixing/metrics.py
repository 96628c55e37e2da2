"""The mixing metrics of the whole domain, of each cluster and stream, and along the flow.

A `MixingMetric` in `_DECLARATIONS` reaches the tables and summary.json; see its fields for more.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np
import scipy

from ..arrays import Array
from ..errors import InputError
from ..summary.mixing_diagnostics import UNMIXEDNESS_DEFINITION, AxisRange
from . import packed
from .biplot import Streams
from .geometry import (
    Flow,
    assign_stations,
    average_by_label,
    compute_bounds,
    compute_central_ranges,
    compute_relative_extents,
    sum_by_label,
)
from .uncertainty import Estimate, MassIntegrator

_MAX_BETA_SHAPE = 1e4  # Above it the beta distribution is slow to evaluate, and nearly normal.
_MAX_SLABS, _MAX_BANDS = 24, 12  # along the flow and across the exit, on a mesh without layers
_MIN_STATION_LOCATIONS = 6  # on average
_MIN_UNMIXEDNESS_RATIO = 2  # between the halves of the mesh, to show the flow's direction
_MIN_NET_FLOW = 0.05  # of the mean speed, to show the flow's direction


class FuelMeans(NamedTuple):
    """The stoichiometric value, and mass-weighted ``(groups, replicates)`` means of the fuel."""

    stoichiometric: float
    mean: Array
    mean_square: Array  # less mean**2, the total variance in space and time
    temporal_variance: Array
    rich_probability: Array | None = None


@dataclass(frozen=True)
class MixingMetric:
    """The declaration of a headline metric."""

    key: str  # in `MixingResult.headline`, and as a table's column
    title: str
    definition: str
    # Evaluated for the domain, each cluster, station and exit band. Exit metrics have none.
    compute: Callable[[FuelMeans], Any] | None = None
    phrase: str = ""  # its name in the sentences of a comparison; empty if it is not compared
    region_title: str = ""  # its column in a report's table of regions, if it has one
    is_ranked: bool = False  # whether designs are shown side by side by it
    is_percentage: bool = False
    needs_stoichiometric: bool = False

    @property
    def is_compared(self) -> bool:
        return bool(self.phrase)

    @property
    def summary_key(self) -> str:
        return re.sub("(?<=.)([A-Z])", r"_\1", self.key).lower()

    def format(self, estimate: Estimate) -> str:
        return format(estimate, "%" if self.is_percentage else "±")


@np.errstate(all="ignore")
def compute_unmixedness(mean: Array, variance: Array) -> Array:
    """Return the variance over its maximum, clipped to 0 (fully mixed) to 1."""
    max_variance = mean * (1 - mean)
    return np.where(max_variance <= 0, 0, np.clip(variance / max_variance, 0, 1))


@np.errstate(all="ignore")
def compute_equivalence_ratio(mean: Array, stoichiometric: float) -> Array:
    """Return the equivalence ratio of the fuel fraction ``mean``; NaN in pure fuel."""
    return np.where(mean < 1, mean * (1 - stoichiometric) / (stoichiometric * (1 - mean)), np.nan)


@np.errstate(all="ignore")
def compute_rich_probability(mean: Array, variance: Array, stoichiometric: float) -> Array:
    """Return the probability above ``stoichiometric`` of a beta distribution with these moments."""
    unmixedness = np.minimum(compute_unmixedness(mean, variance), 1 - 1e-9)
    probability = np.where(np.isnan(mean), np.nan, mean > stoichiometric)
    a, b = mean * (1 / unmixedness - 1), (1 - mean) * (1 / unmixedness - 1)
    normal = (unmixedness > 0) & (np.minimum(a, b) > _MAX_BETA_SHAPE)
    beta = (unmixedness > 1e-30) & ~normal
    probability[normal] = scipy.special.ndtr(((mean - stoichiometric) / np.sqrt(variance))[normal])
    probability[beta] = 1 - scipy.special.betainc(a[beta], b[beta], stoichiometric)
    return probability


_DECLARATIONS = (
    MixingMetric(
        "Unmixedness",
        "Unmixedness, whole region",
        UNMIXEDNESS_DEFINITION,
        lambda fuel: compute_unmixedness(fuel.mean, fuel.mean_square - fuel.mean**2),
        phrase="the unmixedness",
        region_title="Unmixedness",
        is_ranked=True,
    ),
    MixingMetric(
        "TemporalUnmixedness",
        "Unmixedness in time",
        "The part of the unmixedness that is fluctuation about each location's mean.",
        lambda fuel: compute_unmixedness(fuel.mean, fuel.temporal_variance),
        phrase="the unmixedness in time",
    ),
    MixingMetric("MeanFuel", "Mean fuel", "The mean fuel fraction.", lambda fuel: fuel.mean),
    MixingMetric(
        "EquivalenceRatio",
        "Equivalence ratio",
        "The ratio of fuel to air, over the ratio that burns completely.",
        lambda fuel: compute_equivalence_ratio(fuel.mean, fuel.stoichiometric),
        region_title="Equivalence ratio",
        needs_stoichiometric=True,
    ),
    MixingMetric(
        "RichShare",
        "Share that is rich",
        "Rich is more fuel than its air can burn.",
        lambda fuel: fuel.rich_probability,
        phrase="the rich share",
        region_title="Time rich",
        is_ranked=True,
        is_percentage=True,
        needs_stoichiometric=True,
    ),
    MixingMetric(
        "ExitUnmixedness",
        "Unmixedness at the exit",
        "The unmixedness of the last station along the flow.",
        phrase="the exit's unmixedness",
        is_ranked=True,
    ),
    MixingMetric(
        "ExitPeakOverMean",
        "Exit peak over mean",
        "The highest band of the fuel's exit profile, over the exit's mean.",
        phrase="the exit profile's peak over mean",
        is_ranked=True,
    ),
    MixingMetric(
        "ExitLocalPeakOverMean",
        "Local exit peak over mean",
        "The mean fuel of the exit's richest location, over the exit's mean.",
    ),
)
METRICS = {metric.key: metric for metric in _DECLARATIONS}


@dataclass(frozen=True)
class AlongFlow:
    """The metrics along the flow. Those weighted by the forward mass flux have the prefix Flux."""

    axial: dict[str, Any] = field(default_factory=dict)  # a row per station, from the inlet
    exit_profile: dict[str, Any] = field(default_factory=dict)  # a row per band of the last station
    headline: dict[str, Estimate] = field(default_factory=dict)
    across: str = ""  # the exit profile's coordinate
    exit_is_by_flux: bool = False

    def get_curve(self, key: str) -> Estimate:
        """Return a metric at each station, weighted as at the exit."""
        return self.axial[f"Flux{key}" if self.exit_is_by_flux else key]


@dataclass(frozen=True)
class Assessment:
    """All metrics of a run. A table maps column names to arrays or estimates."""

    headline: dict[str, Estimate]  # empty unless the fuel is a fraction
    regions: dict[str, Any]  # a row per cluster
    streams: dict[str, Estimate]  # a row per tracer: MeanFraction, and Centroid along the flow
    in_regions: dict[str, Estimate]  # (tracers, clusters) each
    flow: Flow | None
    along: AlongFlow
    axial_extents: Array | None  # (clusters, 2): the range of 90 % of each along the flow

    def locate_on_axis(self, *coordinates: float, precision: float = 1) -> AxisRange:
        """Return coordinates along the flow, to print at ``precision`` times the usual step."""
        assert self.flow
        span = np.ptp(self.along.axial["Position"])
        return AxisRange(self.flow.coordinate, coordinates, precision * span)


class MetricCalculator:
    """Computes the metrics of one run. Every method is collective."""

    def __init__(self, integrator: MassIntegrator, streams: Streams) -> None:
        self._integrator, self._streams, self._ranks = integrator, streams, integrator.ranks
        self._geometry, self._sizes = integrator.geometry, integrator.sizes
        self._settings = streams.settings
        self._fuel: list[list[Array]] = []  # the integrands of `FuelMeans`
        if streams.fuel_is_fraction:
            with np.errstate(all="ignore"):
                self._fuel = list(map(list, integrator.create_integrands(self._iterate_fuel_terms)))

    @np.errstate(all="ignore")
    def compute_assessment(self, labels: Array, count: int) -> Assessment:
        """Compute all metrics, for ``(M,)`` ``labels`` of ``count`` clusters."""
        sizes, positions, ranks = self._sizes, self._geometry.positions, self._ranks
        regions: dict[str, Any] = {"Volume": sum_by_label(labels, sizes, count, ranks)}
        headline, flow, along, extents = {}, None, AlongFlow(), None
        if positions is not None:
            regions |= self._locate_clusters(positions, labels, count)
            flow = self._geometry.flow or self._find_flow(positions)
            extents = compute_central_ranges(positions[:, flow.axis], sizes, labels, count, ranks)
            if self._fuel:
                along = self._compute_along_flow(positions, flow)
        if self._fuel and (fuel := self._streams.fuel) is not None:
            regions |= self._compute_by_label(labels, count)
            sums = self._integrator.integrate(self._fuel)
            self._integrator.apply_exact_totals(sums, {1: (0, 1 + fuel), 2: (1 + fuel, 1 + fuel)})
            headline = self._evaluate_metrics(sums[:, 0]) | along.headline
        streams, in_regions = self._compute_stream_metrics(labels, count, flow)
        return Assessment(headline, regions, streams, in_regions, flow, along, extents)

    def _locate_clusters(self, positions: Array, labels: Array, count: int) -> dict[str, Array]:
        """Return the ``(count, 3)`` centroids and bounds; NaN for a cluster without size."""
        sizes, ranks = self._sizes, self._ranks
        centroids = [average_by_label(labels, x, sizes, count, ranks) for x in positions.T]
        members = np.where(sizes > 0, labels, -1)
        bounds = np.stack([compute_bounds(positions, members == k, ranks) for k in range(count)], 1)
        low, high = np.where(np.isinf(bounds), np.nan, bounds)
        return {"Centroid": np.transpose(centroids), "ExtentMin": low, "ExtentMax": high}

    def _iterate_fuel_terms(self, means: Array, covariance: Array) -> Iterator[Array]:
        mean, variance = means[self._streams.fuel], self._streams.get_fuel_variance(covariance)
        yield from (mean, mean**2 + variance, variance)
        if self._settings.stoichiometric:
            yield compute_rich_probability(mean, variance, self._settings.stoichiometric)

    def _compute_by_label(
        self, labels: Array, count: int, flux: Array | int = 1
    ) -> dict[str, Estimate]:
        return self._evaluate_metrics(self._integrator.integrate(self._fuel, labels, count, flux))

    def _evaluate_metrics(self, sums: Array) -> dict[str, Estimate]:
        means = FuelMeans(self._settings.stoichiometric, *(sums[1:] / sums[0]))
        return {
            key: self._integrator.estimate(metric.compute(means))
            for key, metric in METRICS.items()
            if metric.compute and (means.stoichiometric or not metric.needs_stoichiometric)
        }

    def _assign_slabs(self, coordinate: Array) -> tuple[Array, int]:
        mask = self._sizes > 0
        return assign_stations(coordinate, mask, _MAX_SLABS, _MIN_STATION_LOCATIONS, self._ranks)

    def _find_flow(self, positions: Array) -> Flow:
        """Take the direction from the settings, the mean velocity or the fall in unmixedness."""
        if (setting := self._settings.axis) != "auto":
            return Flow("xyz".index(setting[-1]), -1 if setting[0] == "-" else 1)
        if self._geometry.velocity is not None:
            velocity, sizes = np.nan_to_num(self._geometry.velocity), self._sizes
            net, speed = self._ranks.sum(np.array([velocity @ sizes, np.abs(velocity) @ sizes]))
            axis = int(np.abs(net).argmax())
            if abs(net[axis]) > _MIN_NET_FLOW * speed.max():
                return Flow(axis, int(np.sign(net[axis])))
        extents = compute_relative_extents(positions, self._sizes > 0, self._ranks)
        axes = np.argsort(-extents, kind="stable")[: max(np.count_nonzero(extents), 1)].tolist()
        for axis in axes if self._fuel else ():
            slabs, count = self._assign_slabs(positions[:, axis])
            halves = np.where(slabs < 0, -1, 2 * slabs // count)
            first, second = self._compute_by_label(halves, 2)["Unmixedness"].value
            if max(first, second) > _MIN_UNMIXEDNESS_RATIO * min(first, second):
                return Flow(axis, 1 if first > second else -1, is_guessed=True)
        return Flow(axes[0], 1, is_guessed=True, is_arbitrary=True)

    def _compute_along_flow(self, positions: Array, flow: Flow) -> AlongFlow:
        sizes, ranks, axial_position = self._sizes, self._ranks, positions[:, flow.axis]
        has_length = compute_relative_extents(positions, sizes > 0, ranks)[flow.axis] > 0
        stations, count = self._assign_slabs(flow.sign * axial_position.astype(float) * has_length)
        axial: dict[str, Any] = {
            "Position": average_by_label(stations, axial_position, sizes, count, ranks),
            **self._compute_by_label(stations, count),
        }
        is_exit = stations == count - 1
        is_by_flux = False
        if (velocity := self._geometry.velocity) is not None:
            # Backflow would have a negative weight, and could make a variance negative.
            speed = np.maximum(np.nan_to_num(flow.sign * velocity[flow.axis]), 0)
            by_flux = self._compute_by_label(stations, count, speed)
            axial |= {f"Flux{key}": estimate for key, estimate in by_flux.items()}
            is_by_flux = bool(ranks.sum(speed[is_exit].sum()) > 0)
        across, coordinate = self._select_profile_coordinate(positions, is_exit, flow)
        exit_profile, peaks = self._compute_exit_profile(
            coordinate, is_exit, speed if is_by_flux else 1
        )
        at_exit = axial["FluxUnmixedness" if is_by_flux else "Unmixedness"][-1]
        return AlongFlow(
            axial, exit_profile, {"ExitUnmixedness": at_exit, **peaks}, across, is_by_flux
        )

    def _select_profile_coordinate(
        self, positions: Array, is_exit: Array, flow: Flow
    ) -> tuple[str, Array]:
        """Return the name and the ``(M,)`` values of the exit profile's coordinate."""
        profile = self._settings.profile
        if profile == flow.coordinate:
            raise InputError(
                f"Exit Profile (profile) cannot be {profile!r}, as the flow is along {flow}. "
                "Choose another coordinate."
            )
        axes = [axis for axis in range(3) if axis != flow.axis]
        if profile == "radius":
            return profile, np.hypot(*positions[:, axes].T.astype(float))
        widths = compute_relative_extents(positions, is_exit, self._ranks)
        axis = axes[widths[axes].argmax()] if profile == "auto" else "xyz".index(profile)
        return "xyz"[axis], positions[:, axis].astype(float) * (widths[axis] > 0)

    def _compute_exit_profile(
        self, coordinate: Array, is_exit: Array, flux: Array | int
    ) -> tuple[dict[str, Any], dict[str, Estimate]]:
        """Return the exit profile's table, and the headline metrics of its peak."""
        is_outflow = is_exit & (flux > 0)
        bands, count = assign_stations(coordinate, is_outflow, _MAX_BANDS, 1, self._ranks)
        sums = self._integrator.integrate(self._fuel, bands, count, flux)
        # A band without sampled locations is constant across the replicates of the exit's mean.
        mass, fuel = np.where(np.isnan(sums[:2]), sums[:2, :, :1], sums[:2]).sum(1)
        mean = fuel / mass
        relative = self._integrator.estimate(sums[1] / sums[0] / mean)
        peaks = {}
        if mean[0] > 0:
            peaks["ExitPeakOverMean"] = relative[int(relative.value.argmax())]
            peaks["ExitLocalPeakOverMean"] = self._estimate_local_peak(is_outflow, mean)
        middles = average_by_label(bands, coordinate, self._sizes, count, self._ranks)
        return {"Position": middles, "OverMean": relative, **self._evaluate_metrics(sums)}, peaks

    def _estimate_local_peak(self, mask: Array, mean: Array) -> Estimate:
        """Return the highest mean fuel in ``mask`` over ``mean``, with that location's error."""
        moments, fuel = self._integrator.moments, self._streams.fuel
        candidate = -np.inf, 0.0
        if len(columns := np.flatnonzero(mask)):
            column = columns[moments.mean[fuel, columns].argmax()]
            samples = moments.compute_effective_samples(np.array([column]))[0]
            variance = self._streams.get_fuel_variance(moments.covariance[:, column]) / samples
            candidate = moments.mean[fuel, column], variance
        peak, variance = max(self._ranks.gather(candidate))
        ratio = self._integrator.estimate(peak / mean)
        deviation = np.sqrt(variance / max(len(ratio.time_deviations), 1)) / mean[0]
        return replace(ratio, time_deviations=np.hypot(ratio.time_deviations, deviation))

    def _compute_stream_metrics(
        self, labels: Array, count: int, flow: Flow | None
    ) -> list[dict[str, Estimate]]:
        """Return each tracer's metrics over the whole domain, and in each cluster."""
        integrator, positions = self._integrator, self._geometry.positions
        p = len(self._streams.names)
        fractions = integrator.create_integrands(lambda mean, _: mean[:p])
        totals = integrator.integrate(fractions)
        sums = integrator.integrate(fractions, labels, count)
        by_cluster = {"ShareOfStream": sums[1:] / totals[1:], "MeanFraction": sums[1:] / sums[0]}
        overall = {}
        if flow and positions is not None:
            first_moments = integrator.scale_integrands(fractions, positions[:, flow.axis])
            overall["Centroid"] = integrator.integrate(first_moments)[1:, 0] / totals[1:, 0]
        integrator.apply_exact_totals(totals, {row: (0, row) for row in range(1, p + 1)})
        overall["MeanFraction"] = totals[1:, 0] / totals[0, 0]
        if self._streams.fuel is not None:
            explained = integrator.create_integrands(self._iterate_explained_variances)
            sums = integrator.integrate(explained, labels, count)[1:]
            by_cluster["ExplainedVariance"] = sums / sums[self._streams.fuel]
        return [
            {key: integrator.estimate(replicates) for key, replicates in table.items()}
            for table in (overall, by_cluster)
        ]

    def _iterate_explained_variances(self, _: Array, covariance: Array) -> Iterator[Array]:
        """Yield the fuel's variance that a local linear regression on each tracer explains."""
        entries, fuel = packed.get_packed_indices(len(self._streams.names)), self._streams.fuel
        fuel_variance = self._streams.get_fuel_variance(covariance)
        for diagonal, with_fuel in zip(entries.diagonal(), entries[fuel], strict=True):
            explained = np.minimum(covariance[with_fuel] ** 2 / covariance[diagonal], fuel_variance)
            yield np.where(covariance[diagonal] > 1e-30, explained, 0)
