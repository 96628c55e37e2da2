"""What each cluster does: its statistics with their errors, and its streams' roles."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..arrays import SIGNIFICANCE_LEVEL, Array, compute_student_quantile, split_range
from . import packed
from .batches import BATCH_COUNT, MIN_BATCH_COUNT, Batches
from .biplot import MAX_CLOUD_SIZE, Biplot, Point, PointFactory, Streams, find_minimum
from .kmeans import Partition, compute_dissimilarity_and_margin, find_nearest_centres
from .model_selection import ClusterFitter, SplitHalves
from .similarity import Centres, LocationModels, Metric, scale_covariance
from .uncertainty import compute_jackknife

# Maps the mean (P, R, K) and covariance (pairs, R, K) of R replicates of K clusters to (..., R, K).
Statistic = Callable[[Array, Array], Array]

_MIN_SAMPLES_PER_BATCH = 5  # effective ones, so that adjacent batches are nearly independent
_PERTURBATION_COUNT = 200
_PERTURBATION_WEIGHT = 1e-3  # small enough for any statistic to respond linearly
_MIN_CORRELATION = 0.1  # A weaker one explains under 1 % of the fuel's variance.
_TIE_TOLERANCE = 0.1  # relative to the largest value; a smaller lead is a tie even if significant
_MIN_AGREEMENT = 2 / 3  # the fraction of a cluster's weight that must show its correlation
_NORMAL_QUANTILE = 1.96  # two-sided, at 95 %
_BLOCK_LOCATIONS = 1 << 14


class Roles(NamedTuple):
    """The tracers that have each role in one cluster, by index, the strongest first."""

    has_fuel: bool = False
    carriers: tuple[int, ...] = ()
    leaning: tuple[int, ...] = ()
    is_disputed: bool = False  # The members disagree on the carrier.
    is_off_stoichiometric: bool = False  # The mean fuel differs significantly from that value.
    rising: tuple[int, ...] = ()  # with the fuel, among the variables that are not streams
    falling: tuple[int, ...] = ()
    max_variance: tuple[int, ...] = ()  # without a fuel: the streams with the largest variance
    correlated_pair: tuple[int, int, float, float] | None = None  # or two variables, r, its error


class LocalRoles(NamedTuple):
    """The relation of the streams to the fuel at each of M live locations."""

    fuel_correlation: Array  # (P, M)
    strongest_streams: Array  # (2, M): those with the largest and the most negative covariance
    significant_streams: Array  # (2, M): the same, or -1 where the correlation could be chance


@dataclass(frozen=True)
class Cluster:
    """One mixing region of a run with P tracers.

    Attributes
    ----------
    size : int
        The number of locations.
    share : float
        Its fraction of all live locations by weight, from 0 to 1.
    cost : float
        J_i of Eq. 15: its members' mean dissimilarity, from 0 to 1.
    stability : float
        The Jaccard index, from 0 to 1, of its members in the two halves of the run; NaN if unknown.
    mean, mean_error : (P,)
        Its mean composition in the tracers' unit, and the half-width of the 95 % interval.
    fuel_correlation, fuel_correlation_error : (P,) or None
        Each tracer's correlation with the fuel, if there is one, and the same half-width.
    carriers, leaning_streams : tuple of str
        The streams with the largest and with the most negative covariance with the fuel: several
        if they tie, none if none is significant. ``carrier`` and ``leaning`` are the index of the
        first of each, or -1.
    roles : Roles
        The facts in its sentence, by tracer index.
    biplot : Biplot
    median : Point or None
        Its most typical member. None if a saved model's cluster has no member in this run.
    name : str
        The user's name for it, if any.
    """

    size: int
    share: float
    cost: float
    stability: float
    mean: Array
    mean_error: Array
    fuel_correlation: Array | None
    fuel_correlation_error: Array | None
    carriers: tuple[str, ...]
    leaning_streams: tuple[str, ...]
    roles: Roles
    biplot: Biplot
    median: Point | None
    name: str = ""

    @property
    def carrier(self) -> int:
        return self.roles.carriers[0] if self.roles.carriers else -1

    @property
    def leaning(self) -> int:
        return self.roles.leaning[0] if self.roles.leaning else -1


@dataclass(frozen=True)
class LocationArrays:
    """The attributes of a `MixingResult` that have a value for each location."""

    labels: Array
    dissimilarity: Array
    margin: Array
    biplot_score: Array
    fuel_correlation: Array | None
    carrier: Array
    leaning: Array
    effective_samples: Array


class ClusterDescriber:
    """Describes a partition by cluster and by location. Every method is collective."""

    def __init__(self, fitter: ClusterFitter, partition: Partition, points: PointFactory) -> None:
        self._fitter, self._locations = fitter, fitter.locations
        self._labels, self._centres = partition.labels, partition.centres
        self._points, self._streams, self._ranks = points, points.streams, points.ranks
        samples = points.moments.compute_effective_samples()
        self._samples = samples[self._locations.index].astype(np.float32)
        self._dissimilarity, self._margin = compute_dissimilarity_and_margin(
            self._locations, partition.reference_centres, fitter.metric, self._labels
        )
        self._local_roles = None
        if self._streams.fuel is not None:
            self._local_roles = _assign_local_roles(self._locations, self._streams, self._samples)

    def describe_clusters(
        self, stability: Array, names: Sequence[str], medians: dict[int, Point]
    ) -> tuple[Cluster, ...]:
        """Return the clusters, given the ``stability``, name and any median point of each."""
        locations, centres, streams = self._locations, self._centres, self._streams
        uncertainty = self._estimate_uncertainty()
        mean_error = uncertainty.compute_error(lambda mean, _: mean)
        correlation = error = None
        if self._local_roles:
            statistic = _get_correlation_statistic(streams)
            correlation = uncertainty.evaluate(statistic)
            error = uncertainty.compute_error(statistic)
            roles = self._assign_fuel_roles(self._local_roles, uncertainty)
        else:
            roles = _assign_roles_without_fuel(uncertainty, streams)
        sizes = self._sum_by_cluster(self._points.geometry.counts[locations.index])
        weights = self._sum_by_cluster(locations.weights)
        costs = self._sum_by_cluster(locations.weights * self._dissimilarity)
        clouds = self._sample_clouds()
        return tuple(
            Cluster(
                size=round(sizes[k]),
                share=float(weights[k] / weights.sum()),
                cost=float(costs[k] / weights[k]) if weights[k] else np.nan,
                stability=float(stability[k]),
                mean=centres.mean[:, k],
                mean_error=mean_error[:, k],
                fuel_correlation=None if correlation is None else correlation[:, k],
                fuel_correlation_error=None if error is None else error[:, k],
                carriers=tuple(streams.get_names(roles[k].carriers)),
                leaning_streams=tuple(streams.get_names(roles[k].leaning)),
                roles=roles[k],
                biplot=streams.create_biplot(centres.scaled[:, [k]], centres.mean[:, k], clouds[k]),
                median=medians.get(k),
                name=names[k],
            )
            for k in range(len(centres))
        )

    def create_points(self, picked_positions: Array) -> tuple[dict[int, Point], tuple[Point, ...]]:
        """Return each cluster's median point, and the live point nearest to each position.

        They are created together, so that their histories are read in one pass.
        """
        locations, count = self._locations, len(self._centres)
        masks = ((self._labels == k) & (locations.weights > 0) for k in range(count))
        candidates = [find_minimum(self._dissimilarity[m], locations.index[m]) for m in masks]
        candidates += [self._points.find_nearest(x, locations.index) for x in picked_positions]
        points = self._points.create_points(candidates)
        picked = tuple(points.pop(slot) for slot in range(count, len(candidates)))
        return points, picked

    def create_location_arrays(self) -> LocationArrays:
        expand, local = self._fitter.expand, self._local_roles
        significant = local.significant_streams if local else np.full((2, len(self._labels)), -1)
        carrier, leaning = expand(significant)
        return LocationArrays(
            labels=expand(self._labels),
            dissimilarity=expand(self._dissimilarity),
            margin=expand(self._margin),
            biplot_score=expand(self._compute_biplot_scores()).T,
            fuel_correlation=expand(local.fuel_correlation) if local else None,
            carrier=carrier,
            leaning=leaning,
            effective_samples=expand(self._samples),
        )

    def average_effective_samples(self, labels: Array, count: int) -> Array:
        """Return the harmonic mean by label, since a squared error varies with the inverse."""
        weights = self._locations.weights
        totals = self._ranks.sum_by_group(labels, weights, count)
        inverses = self._ranks.sum_by_group(labels, weights / self._samples, count)
        return np.divide(totals, inverses, out=np.ones(count), where=inverses > 0)

    def _sum_by_cluster(self, values: Array) -> Array:
        return self._ranks.sum_by_group(self._labels, values, len(self._centres))

    def _estimate_uncertainty(self) -> ClusterUncertainty:
        halves = self._fitter.halves
        samples = self.average_effective_samples(self._labels, len(self._centres))
        labels = halves.gather_labels(self._labels, self._ranks) if halves else self._labels[:0]
        return ClusterUncertainty(self._centres, samples, halves, labels, self._fitter.metric)

    def _compute_biplot_scores(self) -> Array:
        """Return the ``(2, M)`` coordinates of each location's mean in its cluster's biplot."""
        streams, means = self._streams, self._locations.mean
        scores = np.empty((2, len(self._labels)), np.float32)
        for k, axes in enumerate(streams.compute_axes(self._centres.scaled)[1]):
            members, centre = np.flatnonzero(self._labels == k), self._centres[np.array([k])]
            standardised = streams.standardise(means[:, members], centre.mean, centre.covariance)
            scores[:, members] = axes.T @ standardised[streams.oxidisers]
        return scores

    def _sample_clouds(self) -> list[Array]:
        """Return some observations of each cluster, each centred on its location's mean."""
        locations, observations = self._locations, self._points.moments.observations
        is_live = np.isin(observations.locations, locations.index[locations.weights > 0])
        columns = np.searchsorted(locations.index, observations.locations[is_live])
        values = observations.values[:, is_live]
        max_count = max(MAX_CLOUD_SIZE // self._ranks.size, 20)
        clouds = []
        for k in range(len(self._centres)):
            drawn = np.flatnonzero(self._labels[columns] == k)[:max_count]
            models = locations[columns[drawn]]
            cloud = self._streams.stack_cloud(values[:, drawn], models.mean, models.covariance)
            clouds.append(np.concatenate(self._ranks.gather(cloud), axis=2))
        return clouds

    def _assign_fuel_roles(self, local: LocalRoles, uncertainty: ClusterUncertainty) -> list[Roles]:
        """Give a stream a role if its error, both halves of the run and most members agree."""
        streams, labels, weights = self._streams, self._labels, self._locations.weights
        statistic = _get_correlation_statistic(streams)
        correlation = uncertainty.evaluate(statistic)
        p, k = correlation.shape
        cluster_weights = np.maximum(self._sum_by_cluster(weights), 1e-300)

        def compute_member_fraction(mask: Array) -> Array:
            return self._sum_by_cluster(weights * mask) / cluster_weights

        member_has_fuel = streams.has_fuel(self._locations.mean)
        has_fuel = compute_member_fraction(member_has_fuel) > 0.5
        has_fuel &= streams.has_fuel(self._centres.mean)
        # A member agrees if it has at least a third of the cluster's correlation.
        agreement = [
            compute_member_fraction(member_has_fuel & (member_r * r[labels] > r[labels] ** 2 / 3))
            for member_r, r in zip(local.fuel_correlation, correlation, strict=True)
        ]
        is_significant = uncertainty.is_significant(statistic) & has_fuel
        is_supported = is_significant & (np.array(agreement) >= _MIN_AGREEMENT)

        def select_streams(sign: int, member_streams: Array) -> tuple[list[tuple[int, ...]], Array]:
            """Return by cluster the streams with the most covariance of a sign, and if disputed."""
            if not streams.inlets:
                return [()] * k, np.zeros(k, bool)
            value, is_tied, is_best = uncertainty.find_maxima(
                lambda _, covariance: sign * streams.get_fuel_covariance(covariance), streams.inlets
            )
            is_candidate = is_tied & (sign * correlation > 0)
            selected = is_candidate & is_supported
            selected &= ~(is_best & ~selected).any(0)  # If the best is unsupported, select none.
            votes = np.array([compute_member_fraction(member_streams == row) for row in range(p)])
            selected &= (votes * is_tied).sum(0) > 0.5
            is_disputed = ~selected.any(0) & (is_candidate & is_significant).any(0)
            return _rank_rows(selected, value), is_disputed

        carriers, is_disputed = select_streams(1, local.strongest_streams[0])
        leaning, _ = select_streams(-1, local.strongest_streams[1])
        is_other = is_supported.copy()
        is_other[[streams.fuel, *streams.inlets]] = False
        rising = _rank_rows(is_other & (correlation > 0), correlation)
        falling = _rank_rows(is_other & (correlation < 0), -correlation)
        (is_off_stoichiometric,) = uncertainty.is_significant(
            lambda mean, _: mean[streams.fuel][None] - streams.settings.stoichiometric, minimum=0
        )
        flags = is_disputed.tolist(), is_off_stoichiometric.tolist()
        return list(map(Roles, has_fuel.tolist(), carriers, leaning, *flags, rising, falling))


class ClusterUncertainty:
    """Evaluates any `Statistic` of the clusters, with its error and its value in each half."""

    def __init__(
        self,
        centres: Centres,
        effective_samples: Array,
        halves: SplitHalves | None,
        labels: Array,
        metric: Metric,
    ) -> None:
        """Take ``effective_samples`` by cluster, and ``labels`` at the locations of ``halves``."""
        self._centres, self._effective_samples = centres, effective_samples
        self._is_sampled = np.bincount(labels, minlength=len(centres)) > 0
        self._perturbed = None if self._is_sampled.all() else _perturb_centres(centres)
        self._has_halves = halves is not None
        if halves is None:
            return
        weights = halves.models[0].weights

        @np.errstate(invalid="ignore")
        def average_members(batches: Batches, labels: Array) -> tuple[Array, Array]:
            members = (labels[:, None] == np.arange(len(centres))) * weights[:, None]
            members /= members.sum(0)  # NaN for a cluster without sampled members
            return batches.mean @ members, batches.covariance @ members

        count = BATCH_COUNT
        samples = np.average(effective_samples[labels], weights=weights)
        while count > max(samples / _MIN_SAMPLES_PER_BATCH, MIN_BATCH_COUNT):
            count //= 2
        batches, pair = halves.batches.regroup(count), halves.batches.regroup(2)
        self._batch_fractions = batches.weights / batches.weights.sum()
        self._replicates = average_members(batches.compute_jackknife_replicates(), labels)
        self._halves = average_members(pair, labels)
        # Each half once more, with the members that the other half selects.
        first, second = (find_nearest_centres(half, centres, metric) for half in halves.models)
        crossed = average_members(pair[:1], second), average_members(pair[1:], first)
        self._crossed = tuple(map(np.hstack, zip(*crossed, strict=True)))

    def evaluate(self, statistic: Statistic) -> Array:
        """Return the ``(..., K)`` values over the whole run."""
        return statistic(self._centres.mean[:, None], self._centres.covariance[:, None])[..., 0, :]

    @np.errstate(all="ignore")
    def evaluate_halves(self, statistic: Statistic) -> Array:
        """Return the ``(..., 2, K)`` values in each half; the whole run's where unknown."""
        value = self.evaluate(statistic)[..., None, :]
        if not self._has_halves:
            return value.repeat(2, axis=-2)
        whole = statistic(*self._replicates)[..., :1, :]  # Replicate 0 has all batches.
        return value + np.nan_to_num(statistic(*self._halves) - whole)

    @np.errstate(all="ignore")
    def compute_error(self, statistic: Statistic) -> Array:
        """Return the ``(..., K)`` half-widths of the 95 % intervals."""
        error = np.asarray(np.nan)
        if self._perturbed:  # A cluster without batches gets the error of a single location.
            deviation = statistic(*self._perturbed).std(-2) / _PERTURBATION_WEIGHT
            degrees = np.maximum(self._effective_samples - 1, 1)
            quantile = compute_student_quantile(degrees, SIGNIFICANCE_LEVEL)
            error = quantile * deviation / np.sqrt(degrees)
        if not self._has_halves:
            return error
        replicates = statistic(*self._replicates).swapaxes(-1, -2)
        jackknife = compute_jackknife(replicates, self._batch_fractions)
        # Members are selected partly by their noise, which biases the statistic.
        bias = np.nan_to_num(statistic(*self._halves) - statistic(*self._crossed)).mean(-2)
        return np.where(self._is_sampled, jackknife.error + np.abs(bias), error)

    def is_significant(self, statistic: Statistic, minimum: float = _MIN_CORRELATION) -> Array:
        """Return where it exceeds its error and ``minimum``, and has one sign in both halves."""
        value = self.evaluate(statistic)
        is_large = np.abs(value) > np.maximum(self.compute_error(statistic), minimum)
        return is_large & (self.evaluate_halves(statistic) * value[:, None] > 0).all(1)

    def find_maxima(self, statistic: Statistic, rows: list[int]) -> tuple[Array, Array, Array]:
        """Return ``(P, K)`` values, which ``rows`` tie for their maximum, and which attain it.

        A row attains the maximum if it does so in the whole run or in either half.
        """
        value = self.evaluate(statistic)
        indices = np.arange(len(value))[:, None]
        penalty = np.where(np.isin(indices, rows), 0, -np.inf)
        best_row, maximum = (value + penalty).argmax(0), (value + penalty).max(0)

        def compute_deficit(mean: Array, covariance: Array) -> Array:
            values = statistic(mean, covariance)
            return np.take_along_axis(values, best_row[None, None], 0) - values

        best_in_halves = (self.evaluate_halves(statistic) + penalty[..., None]).argmax(0)
        is_best = (indices == best_row) | (indices[:, None] == best_in_halves).any(1)
        tolerance = np.maximum(self.compute_error(compute_deficit), _TIE_TOLERANCE * abs(maximum))
        return value, is_best | (self.evaluate(compute_deficit) - penalty <= tolerance), is_best


def _perturb_centres(centres: Centres) -> tuple[Array, Array]:
    """Return replicates of the centres, each moved slightly towards one normal observation."""
    values, vectors = np.linalg.eigh(packed.unpack(centres.covariance))
    normal = np.random.default_rng(0).standard_normal((_PERTURBATION_COUNT, values.shape[1]))
    draws = np.einsum("kpq,rq->prk", vectors * np.sqrt(np.maximum(values, 0))[:, None], normal)
    mean, covariance = centres.mean[:, None], centres.covariance[:, None]
    change = packed.compute_outer_products(draws) - covariance
    return mean + _PERTURBATION_WEIGHT * draws, covariance + _PERTURBATION_WEIGHT * change


def _assign_local_roles(
    locations: LocationModels, streams: Streams, effective_samples: Array
) -> LocalRoles:
    inlets = np.array(streams.inlets, int)
    correlation = np.empty((len(streams.names), len(locations)), np.float32)
    strongest, significant = np.full((2, 2, len(locations)), -1, np.int32)
    with np.errstate(divide="ignore"):  # Fisher's transformation
        critical = np.tanh(_NORMAL_QUANTILE / np.sqrt(np.maximum(effective_samples - 3, 0)))
    threshold = np.maximum(critical, _MIN_CORRELATION)
    threshold[~streams.has_fuel(locations.mean)] = np.inf
    for block in split_range(len(locations), _BLOCK_LOCATIONS):
        covariance = locations.covariance[:, block]
        correlation[:, block] = streams.compute_fuel_correlation(covariance)
        for role, sign in enumerate((1, -1) if len(inlets) else ()):
            rows = inlets[(sign * streams.get_fuel_covariance(covariance)[inlets]).argmax(0)]
            r = np.take_along_axis(correlation[:, block], rows[None], 0)[0]
            strongest[role, block] = rows
            significant[role, block] = np.where(sign * r > threshold[block], rows, -1)
    return LocalRoles(correlation, strongest, significant)


def _assign_roles_without_fuel(uncertainty: ClusterUncertainty, streams: Streams) -> list[Roles]:
    """Select the streams with the most variance or, of other variables, the strongest pair."""
    if streams.are_all_streams:
        variance, is_tied, _ = uncertainty.find_maxima(
            lambda _, covariance: packed.extract_diagonal(covariance), streams.inlets
        )
        return [Roles(max_variance=row) for row in _rank_rows(is_tied & ~is_tied.all(0), variance)]

    def correlate_pairs(_: Array, covariance: Array) -> Array:
        return scale_covariance(covariance, "auto")

    rows, columns = packed.get_index_pairs(len(streams.names))
    r, error = uncertainty.evaluate(correlate_pairs), uncertainty.compute_error(correlate_pairs)
    strength = np.abs(r) * uncertainty.is_significant(correlate_pairs) * (rows != columns)[:, None]
    roles = []
    for k, entry in enumerate(strength.argmax(0)):
        pair = rows[entry], columns[entry], r[entry, k], error[entry, k]
        roles.append(Roles(correlated_pair=pair if strength[entry, k] else None))
    return roles


def _get_correlation_statistic(streams: Streams) -> Statistic:
    return lambda _, covariance: streams.compute_fuel_correlation(covariance)


def _rank_rows(selected: Array, value: Array) -> list[tuple[int, ...]]:
    """Return for each cluster the ``selected`` rows, by descending ``value``; both ``(P, K)``."""
    orders = np.argsort(-value, axis=0, kind="stable").T
    return [tuple(order[selected[order, k]].tolist()) for k, order in enumerate(orders)]
