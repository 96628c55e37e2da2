"""The tracers as streams (groups, fuel and oxidisers), and the biplots of clusters and points."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from itertools import chain

import numpy as np

from ..arrays import Array
from ..errors import InputError, format_names
from ..parallel import Communicator
from . import packed
from .geometry import Geometry, compute_bounds
from .moments import Moments
from .settings import ClusterSettings, parse_assignments
from .similarity import compute_inverse_scales, compute_principal_components, scale_covariance

MAX_CLOUD_SIZE = 600  # observations in a biplot
_MAX_CURVE_SIZE = 400  # times in a running correlation
_MAX_PICK_DISTANCE = 0.1  # outside the mesh's bounds, as a fraction of their diagonal
# Such as CO2, Y_CH4 and "Mass fraction of h2o". O2, N2 or H2 alone may name a second hole.
_SPECIES = re.compile(r"(?<![a-z\d])y?(co2|h2o2?|ho2|c\d*h\d+(oh?)?|nh3|n2o|no2)(?![a-z\d])")
_STATE_VARIABLE = re.compile(r"T|p|(?i:temp|rho|density|.*temperature.*|.*pressure.*)")
_MAX_FRACTION = 1.5  # mean plus standard deviation, allowing for a solver's overshoot
_MAX_SCALE_RATIO = 10  # between the magnitudes, and the deviations, of variables in one unit
_MAX_SUM_DEVIATION = 0.1  # of a constant sum, relative to the deviation of its terms
_MIN_SIGN_RATIO = 0.5  # mean over mean magnitude, of a variable that is an amount
_FUEL_THRESHOLD_RATIO = 0.01  # of the domain's mean; less fuel is numerical noise
_FUEL_THRESHOLD_LIMITS = (1e-6, 1e-4)


def parse_groups(entries: Sequence[str]) -> dict[str, list[str]]:
    """Parse entries such as "PS=PS1+PS2" into each group's members."""
    sums = parse_assignments(entries, "PS=PS1+PS2")
    return {name: [member.strip() for member in terms.split("+")] for name, terms in sums.items()}


def resolve_groups(names: Sequence[str], entries: Sequence[str]) -> dict[str, list[str]]:
    """Return the members of each tracer after grouping. A group replaces its first member."""
    groups, parent = parse_groups(entries), {}
    for group, members in groups.items():
        for member in members:
            if member not in names:
                tracers = format_names(names)
                raise InputError(
                    f"The group {group} needs {member!r}, but the tracers are {tracers}."
                )
            if member in parent:
                raise InputError(f"{member} is in the groups twice, and would count twice.")
            parent[member] = group
    if conflicts := [name for name in groups if name in names and name not in parent]:
        raise InputError(f"{conflicts[0]} is a tracer already. Give the group another name.")
    return {parent.get(n, n): groups[parent[n]] if n in parent else [n] for n in names}


@dataclass(frozen=True)
class Variables:
    """The kind of quantity that each of the P tracers is."""

    is_stream: Array  # (P,): whether it tags an inlet, unlike a species or a temperature
    is_fraction: Array  # (P,): whether it lies between 0 and 1, apart from overshoots
    fuel_threshold: Array  # (P,): if it is the fuel, a lower mean is numerical noise
    has_common_unit: bool
    has_non_unit_sum: bool  # They sum to a constant other than 1, as percentages do.


def classify_variables(
    moments: Moments, counts: Array, kind: str, ranks: Communicator
) -> Variables:
    """Classify the tracers by name and magnitude, unless ``kind`` is "streams" or "other"."""
    signed_mean, absolute_mean, matrix = _average_over_domain(moments, counts, ranks)
    deviation = np.sqrt(np.maximum(matrix.diagonal(), 0))
    magnitude = absolute_mean + deviation
    is_fraction = magnitude < _MAX_FRACTION
    has_constant_sum = _has_constant_sum(matrix)
    scales = np.array([magnitude, deviation])[:, deviation > 0]
    are_similar = scales.size and (scales.max(1) < _MAX_SCALE_RATIO * scales.min(1)).all()
    is_state = np.array([bool(_STATE_VARIABLE.fullmatch(name)) for name in moments.names])
    is_state &= not has_constant_sum
    is_one_kind = (is_fraction.all() or has_constant_sum or are_similar) and not is_state.any()
    has_common_unit = bool(is_one_kind or kind == "streams")
    is_stream = (is_fraction | has_common_unit) & ~is_state
    if kind != "auto" or _are_species(moments.names):
        is_stream = np.full(len(moments.names), kind == "streams")

    is_amount = signed_mean >= _MIN_SIGN_RATIO * absolute_mean
    limits = np.multiply(_FUEL_THRESHOLD_LIMITS, min(magnitude.sum(), 1))
    threshold = np.clip(_FUEL_THRESHOLD_RATIO * absolute_mean, *limits)
    threshold[~is_amount] = -np.inf
    # Among percentages, a small variable only resembles a fraction.
    among_fractions = matrix[is_fraction][:, is_fraction]
    has_non_unit_sum = has_constant_sum and not _has_constant_sum(among_fractions)
    is_fraction &= is_amount & (not has_non_unit_sum)
    return Variables(is_stream, is_fraction, threshold, has_common_unit, has_non_unit_sum)


def _average_over_domain(
    moments: Moments, counts: Array, ranks: Communicator
) -> tuple[Array, Array, Array]:
    """Return the tracers' ``(P,)`` mean and absolute mean, and their ``(P, P)`` covariance."""
    p = len(moments.names)
    is_valid = np.isfinite(moments.mean[0]) & (counts > 0)
    weights = np.where(is_valid, counts, 0)
    rows = chain(moments.mean[:p], map(np.abs, moments.mean[:p]), moments.covariance)
    sums = ranks.sum(np.array([np.sum(row * weights, where=is_valid) for row in rows]))
    mean, absolute_mean, covariance = np.split(sums / (ranks.sum(weights.sum()) or 1), [p, 2 * p])
    return mean, absolute_mean, covariance[packed.get_packed_indices(p)]


def _has_constant_sum(covariance: Array) -> bool:
    return bool(covariance.sum() < _MAX_SUM_DEVIATION**2 * np.trace(covariance))


def _are_species(names: tuple[str, ...]) -> bool:
    lowercase = {name.lower() for name in names}
    is_air = {"o2", "n2"} <= lowercase and not {"o1", "n1"} & lowercase
    return is_air or any(map(_SPECIES.search, lowercase))


@dataclass(frozen=True)
class Biplot:
    """The first two principal components of the oxidisers' scaled covariance."""

    names: tuple[str, ...]
    arrows: Array  # (oxidisers, 2): eigenvectors times the square root of their eigenvalues
    explained: Array  # each component's fraction of the variance
    cloud: Array  # (observations, 2)
    fuel: Array  # (observations,): `split` plus the fuel's fluctuation; NaN without a fuel
    split: float  # the value of `fuel` that separates the cloud's two colours
    is_rich: Array | None = None  # (observations,), if there is a stoichiometric value
    split_is_mean: bool = True  # If False, `split` is rich_above and `fuel` the observed value.


@dataclass(frozen=True)
class Streams:
    """The tracers' names and kinds, and the run's resolved settings."""

    names: tuple[str, ...]
    fuel: int | None  # an index of `names`
    settings: ClusterSettings
    variables: Variables

    @property
    def oxidisers(self) -> list[int]:
        return [index for index in range(len(self.names)) if index != self.fuel]

    @property
    def inlets(self) -> list[int]:
        """The oxidisers that tag an inlet stream, and so can carry the fuel."""
        return [index for index in self.oxidisers if self.variables.is_stream[index]]

    @property
    def are_all_streams(self) -> bool:
        return bool(self.variables.is_stream.all())

    @property
    def fuel_is_fraction(self) -> bool:
        return self.fuel is not None and bool(self.variables.is_fraction[self.fuel])

    def get_names(self, indices: Iterable[int]) -> list[str]:
        return [self.names[index] for index in indices]

    def has_fuel(self, mean: Array) -> Array:
        """Return where the fuel in a ``(P, ...)`` mean exceeds numerical noise."""
        return mean[self.fuel] > self.variables.fuel_threshold[self.fuel]

    def get_fuel_covariance(self, covariance: Array) -> Array:
        """Return each tracer's ``(P, ...)`` covariance with the fuel."""
        return covariance[packed.get_packed_indices(len(self.names))[self.fuel]]

    def get_fuel_variance(self, covariance: Array) -> Array:
        """Return the fuel's variance, with negative round-off clipped to 0."""
        entry = packed.get_packed_indices(len(self.names))[self.fuel, self.fuel]
        return np.maximum(covariance[entry], 0)

    def compute_fuel_correlation(self, covariance: Array) -> Array:
        """Return each tracer's correlation with the fuel (Eq. 4); 0 where either is constant."""
        inverse = compute_inverse_scales(covariance, "auto")
        return np.clip(self.get_fuel_covariance(covariance) * inverse * inverse[self.fuel], -1, 1)

    def compute_axes(self, scaled: Array) -> tuple[Array, Array]:
        """Return the eigenvalues and the ``(n, oxidisers, 2)`` axes of n scaled covariances.

        Each axis is oriented so that its largest entry is positive.
        """
        of_oxidisers = packed.reorder_variables(scaled, self.oxidisers)
        values, vectors = compute_principal_components(of_oxidisers.astype(float))
        padding = (0, max(2 - len(self.oxidisers), 0))
        axes = np.pad(vectors[:, :, :2], ((0, 0), (0, 0), padding))
        axes *= np.where(np.take_along_axis(axes, np.abs(axes).argmax(1)[:, None], 1) < 0, -1, 1)
        return np.pad(values, ((0, 0), padding)), axes

    def compute_arrows(self, covariance: Array) -> tuple[Array, Array]:
        """Return n locations' ``(n, oxidisers, 2)`` arrows and ``(n, 2)`` explained fractions."""
        values, axes = self.compute_axes(scale_covariance(covariance, self.settings.scaling))
        total = values.sum(1, keepdims=True)
        return axes * np.sqrt(values[:, None, :2]), values[:, :2] / np.where(total, total, 1)

    def standardise(self, values: Array, mean: Array, covariance: Array) -> Array:
        """Apply Eq. 8 to ``(P, n)`` values, with one mean and covariance or one for each."""
        return (values - mean) * compute_inverse_scales(covariance, self.settings.scaling)

    def stack_cloud(self, values: Array, mean: Array, covariance: Array) -> Array:
        """Return ``(3, P, n)``: the ``values`` standardised, centred, and unchanged."""
        return np.array([self.standardise(values, mean, covariance), values - mean, values])

    def create_biplot(self, scaled: Array, mean: Array, observations: Array) -> Biplot:
        """Build a biplot from a ``(pairs, 1)`` scaled covariance, a ``(P,)`` mean and a cloud.

        ``observations`` is what `stack_cloud` returns.
        """
        (eigenvalues,), (axes,) = self.compute_axes(scaled)
        standardised, fluctuations, values = observations
        rich_above = self.settings.rich_above
        fuel, split, is_rich = np.full(values.shape[1], np.nan), np.nan, None
        if self.fuel is not None:
            split = rich_above or float(mean[self.fuel])
            fuel = values[self.fuel] if rich_above else split + fluctuations[self.fuel]
            if limit := rich_above or self.settings.stoichiometric:
                is_rich = values[self.fuel] > limit
        names = tuple(self.get_names(self.oxidisers))
        arrows = axes * np.sqrt(eigenvalues[:2])
        explained = eigenvalues / (eigenvalues.sum() or 1)
        cloud = standardised[self.oxidisers].T @ axes
        return Biplot(names, arrows, explained, cloud, fuel, split, is_rich, not rich_above)


@dataclass(frozen=True)
class Point:
    """One location in detail: a cluster's median point, or a picked point."""

    rank: int  # the rank that holds it
    location: int  # its index on that rank
    mean: Array  # (P, 1)
    covariance: Array  # (pairs, 1)
    biplot: Biplot  # The cloud is empty unless the location's history was read.
    position: tuple[float, ...]  # NaN if unknown
    times: Array | None = None
    running_correlation: Array | None = None  # (P, times): Fig. 12; needs a history and a fuel

    def compute_explained_variance(self, streams: Streams) -> dict[str, Array]:
        """Return by scaling the fraction of the variance in 1, 2, ... components (Fig. 6)."""
        fractions = {}
        for scaling in ("none", "pareto", "auto"):
            values = np.cumsum(streams.compute_axes(scale_covariance(self.covariance, scaling))[0])
            fractions[scaling] = values / (values[-1] or 1)
        return fractions


@dataclass(frozen=True)
class PointFactory:
    """Builds a `Point` on the rank that holds its location, and sends it to all ranks."""

    moments: Moments  # with the groups summed and any remainder appended
    streams: Streams
    geometry: Geometry
    tracer_names: Sequence[str]  # before grouping
    read_histories: Callable[[list[int]], Array] | None  # (tracers and any density, locations, N)
    ranks: Communicator

    def find_nearest(self, position: Array, live_index: Array) -> tuple[float, int]:
        """Return the distance and index of this rank's live location nearest to ``position``."""
        positions = self.geometry.positions
        assert positions is not None
        low, high = compute_bounds(positions, np.ones(len(positions), bool), self.ranks)
        distance = np.linalg.norm(position - np.clip(position, low, high))
        if not distance <= _MAX_PICK_DISTANCE * np.linalg.norm(high - low):
            texts = (", ".join(f"{x:.4g}" for x in point) for point in (position, low, high))
            raise InputError(
                "The picked point ({}) is far outside the mesh, which reaches from ({}) to ({}). "
                "Pick one on the mesh, in its unit.".format(*texts)
            )
        return find_minimum(np.linalg.norm(positions[live_index] - position, axis=1), live_index)

    def create_points(self, candidates: list[tuple[float, int]]) -> dict[int, Point]:
        """Build a point for each (score, location) whose lowest score on any rank is finite."""
        scores = np.array(self.ranks.gather([score for score, _ in candidates]))
        is_local = (scores.argmin(0) == self.ranks.rank) & np.isfinite(scores.min(0))
        local = {slot: candidates[slot][1] for slot in np.flatnonzero(is_local)}
        histories = self.read_histories([*local.values()]) if self.read_histories else None
        points = {
            slot: self._create_point(location, None if histories is None else histories[:, row])
            for row, (slot, location) in enumerate(local.items())
        }
        return {slot: p for of_rank in self.ranks.gather(points) for slot, p in of_rank.items()}

    def _create_point(self, location: int, history: Array | None) -> Point:
        moments, streams, column = self.moments, self.streams, np.array([location])
        mean = moments.mean[: len(moments.names), column]
        fluctuates = moments.find_fluctuating(column)
        covariance = moments.covariance[:, column] * packed.compute_outer_products(fluctuates)
        values, times, correlation = mean[:, :0], None, None
        if history is not None:
            weights = moments.weights * (history[-1] if moments.is_favre else 1)
            history = self._aggregate_tracers(history.astype(float))
            values = history[:, _sample_evenly(len(weights), MAX_CLOUD_SIZE)]
            if streams.fuel is not None:
                ends = _sample_evenly(len(weights), _MAX_CURVE_SIZE)[1:]
                running = _compute_running_covariance(history * fluctuates, weights, ends)
                times, correlation = moments.times[ends], streams.compute_fuel_correlation(running)
        scaled = scale_covariance(covariance, streams.settings.scaling)
        cloud = streams.stack_cloud(values, mean, covariance)
        biplot = streams.create_biplot(scaled, mean[:, 0], cloud)
        positions = self.geometry.positions
        position = (np.nan,) * 3 if positions is None else tuple(positions[location].tolist())
        return Point(
            self.ranks.rank, location, mean, covariance, biplot, position, times, correlation
        )

    def _aggregate_tracers(self, history: Array) -> Array:
        groups = resolve_groups(self.tracer_names, self.streams.settings.groups).values()
        members = [list(map(self.tracer_names.index, group)) for group in groups]
        history = packed.aggregate_variables(history, members)
        has_remainder = len(history) < len(self.moments.names)
        return np.vstack([history, 1 - history.sum(0)]) if has_remainder else history


def find_minimum(scores: Array, index: Array) -> tuple[float, int]:
    """Return the lowest score and its entry of ``index``: a candidate for `create_points`."""
    return (float(scores.min()), int(index[scores.argmin()])) if len(index) else (np.inf, -1)


def _sample_evenly(length: int, max_count: int) -> Array:
    return np.linspace(0, length - 1, min(length, max_count)).round().astype(int)


def _compute_running_covariance(history: Array, weights: Array, ends: Array) -> Array:
    """Return the ``(pairs, ends)`` covariance of a ``(P, N)`` history up to each of ``ends``."""
    deviations = history - history[:, :1]
    rows = np.vstack([deviations, packed.compute_outer_products(deviations)]) * weights
    sums = np.cumsum(np.add.reduceat(rows, np.r_[0, ends[:-1] + 1], axis=1), axis=1)
    mean, products = np.split(sums / np.cumsum(weights)[ends], [len(history)])
    return products - packed.compute_outer_products(mean)
