"""Fitting the clusters, choosing K, and validating both on the two halves of the run."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
import scipy

from ..arrays import Array
from ..errors import InputError
from ..parallel import SERIAL, Communicator
from . import kmeans
from .batches import Batches
from .kmeans import CentreSearch, Partition, find_nearest_centres, run_kmeans, select_search_sample
from .moments import Moments
from .settings import DEFAULT_SWEEP, MAX_CLUSTERS, MAX_GRADUAL_CLUSTERS, ClusterSettings
from .similarity import Centres, LocationModels, Metric, fit_location_models

# The minimum (overlap between the halves, mean margin) of a distinct cluster. Splitting one region
# by its noise gives an overlap of 1/3. A long run also reproduces cuts through a smooth gradient,
# so a cluster with a low margin must be reproduced almost exactly.
_MIN_SEPARATION = (0.7, 0.1)
_MIN_LOW_MARGIN_SEPARATION = (0.95, 0.05)
_MAX_CONSECUTIVE_FAILURES = 3  # values of K, after which no larger one is tested
_MAX_REFIT_ITERATIONS = 15  # of K-means on one half
_PAPER_ALPHA = 0.67  # the alpha that Fig. 17 compares with 1


@dataclass(frozen=True)
class SplitHalves:
    """The sampled locations of all ranks that are live in both halves; equal on every rank."""

    batches: Batches
    models: tuple[LocationModels, LocationModels]
    local_columns: Array  # those that this rank holds, as indices of its live locations

    def gather_labels(self, labels: Array, ranks: Communicator) -> Array:
        """Return the labels of these locations, given each rank's ``labels`` of its live ones."""
        return np.concatenate(ranks.gather(labels[self.local_columns]))


class Alternative(NamedTuple):
    """Another partition of all M locations, numbered to match the run's clusters."""

    alpha: float
    labels: Array
    start_labels: Array
    cost: float
    start_costs: Array  # J_i of each cluster under `start_labels`
    agreement: float  # the fraction of the weight that keeps its cluster


@dataclass(frozen=True)
class FitRecord:
    """The attributes of a `MixingResult` that record how the clusters were fitted."""

    search_costs: tuple[float, ...]
    sweep: dict[int, float]
    half_sweep: dict[int, float]
    suggested_clusters: int | None
    is_supported: bool
    components_needed: Array
    start_labels: Array | None
    start_costs: Array | None
    alternatives: dict[str, Alternative]


class ClusterFitter:
    """Partitions a run's live locations. Construction and every other member are collective."""

    def __init__(
        self,
        moments: Moments,
        weights: Array,
        settings: ClusterSettings,
        ranks: Communicator,
        on_progress: Callable[[], None],
        sizes: Array | None = None,
    ) -> None:
        """Take ``weights`` and ``sizes`` as `fit_location_models` does."""
        self._moments, self._settings = moments, settings
        self._ranks, self._on_progress = ranks, on_progress
        self.locations, self._histogram = fit_location_models(
            moments, weights, settings, ranks, sizes
        )
        q = len(self.locations.spectrum)
        self.metric = Metric(settings.scaling, q, settings.alpha, settings.sigma)

    @cached_property
    def halves(self) -> SplitHalves | None:
        return _split_run(self._moments, self.locations, self._settings, self._ranks)

    @cached_property
    def _sweep(self) -> dict[int, float]:
        """J by K, if the settings ask for a sweep or for K to be chosen."""
        is_requested = self._settings.sweep or self._settings.auto_clusters
        return self._compute_sweep(self.locations, self._settings.sweep) if is_requested else {}

    @cached_property
    def _supported_count(self) -> int | None:
        """The K that the run supports, under the same condition."""
        settings = self._settings
        if not (settings.sweep or settings.auto_clusters):
            return None
        if self.halves:
            return _count_supported_clusters(
                self.halves, self.metric, settings.seed, self._on_progress
            )
        is_default = settings.sweep in ((), DEFAULT_SWEEP)
        return _find_knee(self._sweep if is_default else self._compute_sweep(self.locations))

    def expand(self, values: Array) -> Array:
        return self.locations.expand(values, self._moments.n_locations)

    def fit_partition(self, initial_labels: Array | None = None) -> Partition:
        """Run K-means from ``(M,)`` ``initial_labels``, or else from a search for K centres."""
        if initial_labels is not None:
            labels, k = self._complete_labels(initial_labels[self.locations.index])
            return self._sort_by_size(self._run_kmeans(labels, k, self.metric))
        chosen_count = self._supported_count if self._settings.auto_clusters else None
        return self._search_partition(chosen_count or self._settings.n_clusters, self.metric)

    def apply_centres(self, saved: Centres) -> Partition:
        """Label the locations with ``saved`` centres. A cluster without members keeps its own."""
        labels = find_nearest_centres(self.locations, saved, self.metric)
        sums = self._ranks.sum(kmeans.sum_clusters(self.locations, labels, len(saved)))
        saved_sums = np.vstack([np.ones((2, len(saved))), *vars(saved).values()])
        centres = Centres.from_sums(np.where(sums[0] > 0, sums, saved_sums), len(saved.mean))
        return Partition(labels, centres, np.nan, saved)

    def validate_partition(self, partition: Partition) -> tuple[Array, bool]:
        """Return each cluster's stability, and whether the run shows that many distinct clusters.

        The stability is NaN for a cluster that has no member among the sampled locations.
        """
        k = len(partition.centres)
        if self.halves is None:
            return np.full(k, np.nan), True
        stability, is_supported = _compare_halves(self.halves, partition, self.metric)
        sample_labels = self.halves.gather_labels(partition.labels, self._ranks)
        stability[np.bincount(sample_labels, minlength=k) == 0] = np.nan
        if limit := self._supported_count:
            is_supported = k <= limit or (limit >= MAX_GRADUAL_CLUSTERS and is_supported)
        return stability, is_supported

    def record_fit(self, partition: Partition, is_supported: bool) -> FitRecord:
        """Return the record of ``partition``, with the paper's experiments if requested."""
        half_sweep, alternatives = {}, {}
        if self._settings.paper_figures:
            half = np.flatnonzero(self.locations.draw_random_bits() >> np.uint64(63))
            half_sweep = self._compute_sweep(self.locations[half], self._settings.sweep)
            alternatives = self._fit_alternatives(partition)
        start_labels = partition.start_labels
        return FitRecord(
            search_costs=partition.search_costs,
            sweep=self._sweep,
            half_sweep=half_sweep,
            suggested_clusters=self._supported_count,
            is_supported=is_supported,
            components_needed=self._histogram / self._histogram.sum(),
            start_labels=None if start_labels is None else self.expand(start_labels),
            start_costs=partition.start_costs,
            alternatives=alternatives,
        )

    def _search_partition(self, k: int, metric: Metric) -> Partition:
        sample = select_search_sample(self.locations, k, self._ranks)
        search = CentreSearch(sample, metric, self._settings.seed, self._on_progress)
        start = search.find_best(k).centres
        labels = find_nearest_centres(self.locations, start, metric)
        partition = self._sort_by_size(self._run_kmeans(labels, k, metric, start))
        return replace(partition, search_costs=tuple(search.costs))

    def _run_kmeans(
        self,
        labels: Array,
        k: int,
        metric: Metric,
        assigned_by: Centres | None = None,
        min_iterations: int = 1,
    ) -> Partition:
        limit = max(self._settings.max_iterations, min_iterations)
        return run_kmeans(
            self.locations, labels, k, metric, limit, self._ranks, assigned_by, self._on_progress
        )

    def _sort_by_size(self, partition: Partition) -> Partition:
        k, weights = len(partition.centres), self.locations.weights
        sizes = self._ranks.sum_by_group(partition.labels, weights, k).astype(np.float32)
        tie_breaker = (partition.centres.mean**2).sum(0)
        return partition.reorder_clusters(np.lexsort((tie_breaker, -sizes)))

    def _compute_sweep(
        self, locations: LocationModels, limits: tuple[int, ...] = ()
    ) -> dict[int, float]:
        low, high = sorted(limits or DEFAULT_SWEEP)
        sample = select_search_sample(locations, low, self._ranks)
        search = CentreSearch(sample, self.metric, self._settings.seed, self._on_progress)
        trials = search.iterate_cluster_counts(low)
        return {k: next(trials).cost for k in range(low, min(high, len(sample)) + 1)}

    def _fit_alternatives(self, partition: Partition) -> dict[str, Alternative]:
        """Cluster again from a "random_start" (Fig. 14), and with an "other_alpha" (Fig. 17)."""
        k, metric = len(partition.centres), self.metric

        def match_clusters(other: Partition, alpha: float) -> Alternative:
            pairs = partition.labels * k + other.labels
            confusion = self._ranks.sum_by_group(pairs, self.locations.weights, k * k).reshape(k, k)
            order = scipy.optimize.linear_sum_assignment(confusion, maximize=True)[1]
            other = other.reorder_clusters(order)
            assert other.start_labels is not None and other.start_costs is not None
            labels, start = self.expand(other.labels), self.expand(other.start_labels)
            agreement = float(confusion[range(k), order].sum() / confusion.sum())
            return Alternative(alpha, labels, start, other.cost, other.start_costs, agreement)

        random_bits = self.locations.draw_random_bits(self._settings.seed) >> np.uint64(32)
        restarted = self._run_kmeans(random_bits.astype(np.intp) % k, k, metric, min_iterations=2)
        alpha = _PAPER_ALPHA if metric.alpha == 1 else 1.0
        reweighted = self._search_partition(k, replace(metric, alpha=alpha))
        return {
            "random_start": match_clusters(restarted, metric.alpha),
            "other_alpha": match_clusters(reweighted, alpha),
        }

    def _complete_labels(self, initial_labels: Array) -> tuple[Array, int]:
        """Renumber labels from 0, and assign unlabelled locations. Return the labels and K."""
        locations, ranks = self.locations, self._ranks
        is_known = (initial_labels >= 0) & (locations.weights > 0)
        local_values = np.unique(initial_labels[is_known])[: MAX_CLUSTERS + 1]
        values = np.unique(np.concatenate(ranks.gather(local_values)))
        if not 1 <= len(values) <= MAX_CLUSTERS or (values % 1).any():
            raise InputError(
                f"initial_labels must hold 1 to {MAX_CLUSTERS} different whole numbers on the live "
                "points, and be negative where unknown; "
                f"got {np.array2string(values, threshold=6)}."
            )
        labels = np.searchsorted(values, initial_labels)
        sums = kmeans.sum_clusters(locations, labels, len(values), np.flatnonzero(is_known))
        centres = Centres.from_sums(ranks.sum(sums), len(locations.mean))
        labels[~is_known] = find_nearest_centres(locations[~is_known], centres, self.metric)
        return labels, len(values)


def _find_knee(costs: dict[int, float]) -> int:
    """Return the K at which J lies furthest below the chord from the first K to the last."""
    counts, curve = np.array(list(costs)), np.array(list(costs.values()))
    return int(counts[(np.interp(counts, counts[[0, -1]], curve[[0, -1]]) - curve).argmax()])


def _split_run(
    moments: Moments, locations: LocationModels, settings: ClusterSettings, ranks: Communicator
) -> SplitHalves | None:
    """Model the sampled locations in each half of the run; return None if none is live in both."""
    if not moments.has_batches:
        return None

    def iterate_halves(halves: Batches) -> Iterator[Moments]:
        for half in range(2):
            covariance = halves.covariance[:, half].astype(float)
            yield replace(moments, mean=halves.mean[:, half], covariance=covariance)

    def gather_live(batches: Batches) -> Batches:
        local = batches.select_locations(np.flatnonzero(is_live))
        gathered = Batches.concatenate_locations(ranks.gather(local))
        return replace(gathered, locations=np.arange(len(gathered.locations)))

    halves = moments.batches.regroup(2)
    is_live = np.isin(halves.locations, locations.index[locations.weights > 0])
    for half in iterate_halves(halves):
        is_live &= half.find_fluctuating().any(0) & np.isfinite(half.covariance).all(0)
    local_columns = np.searchsorted(locations.index, halves.locations[is_live])
    weights = np.concatenate(ranks.gather(locations.weights[local_columns]))
    if not len(weights):
        return None
    settings = replace(settings, n_components=len(locations.spectrum))
    first, second = (
        fit_location_models(half, weights, settings, SERIAL)[0]
        for half in iterate_halves(gather_live(halves))
    )
    return SplitHalves(gather_live(moments.batches), (first, second), local_columns)


def _compare_halves(
    halves: SplitHalves, partition: Partition, metric: Metric
) -> tuple[Array, bool]:
    """Return each cluster's Jaccard index between the halves, and whether all are distinct.

    The clusters are refitted to each half, unless they are a saved model's.
    """
    centres, k = partition.reference_centres, len(partition.centres)
    weights = halves.models[0].weights
    half_labels, cross_overlap, separations = [], np.zeros((2, k)), []
    for train, test in (halves.models, halves.models[::-1]):
        present, fitted = np.arange(k), centres
        labels = find_nearest_centres(train, centres, metric)
        if partition.start_labels is not None:
            present, labels = np.unique(labels, return_inverse=True)
            refit = run_kmeans(
                train, labels, len(present), metric, _MAX_REFIT_ITERATIONS, assigned_by=centres
            )
            labels, fitted = refit.labels, refit.centres
            separations.append(_measure_separation(train, test, fitted, metric))
        half_labels.append(present[labels])
        # A tiny cluster keeps its members by being their mean, so test it on the other half too.
        test_labels = present[find_nearest_centres(test, fitted, metric)]
        cross_overlap += _sum_overlap(half_labels[-1], test_labels, weights, k)
    overlap = _sum_overlap(half_labels[0], half_labels[1], weights, k)
    with np.errstate(invalid="ignore"):
        stability = np.nan_to_num(np.fmin(np.divide(*overlap), np.divide(*cross_overlap)))
    return stability, k == 1 or not separations or _are_distinct(separations)


def _count_supported_clusters(
    halves: SplitHalves, metric: Metric, seed: int, on_progress: Callable[[], None]
) -> int:
    """Return the largest K for which each half's clusters are distinct in the other half."""
    samples = [select_search_sample(half, 1, SERIAL) for half in halves.models]
    searches = [CentreSearch(sample, metric, seed, on_progress) for sample in samples]
    sweeps = [search.iterate_cluster_counts(1) for search in searches]
    supported_count = 1
    for k in range(1, min(MAX_CLUSTERS, *map(len, samples)) + 1):
        separations = [
            _measure_separation(train, test, next(sweep).centres, metric)
            for sweep, train, test in zip(sweeps, halves.models, halves.models[::-1], strict=True)
        ]
        if _are_distinct(separations, allow_low_margin=k <= MAX_GRADUAL_CLUSTERS):
            supported_count = k
        elif k >= supported_count + _MAX_CONSECUTIVE_FAILURES:
            break
    return supported_count


def _are_distinct(separations: list[tuple[float, float]], allow_low_margin: bool = True) -> bool:
    separation = np.mean(separations, axis=0)
    is_reproduced = allow_low_margin and (separation >= _MIN_LOW_MARGIN_SEPARATION).all()
    return bool(is_reproduced or (separation >= _MIN_SEPARATION).all())


def _measure_separation(
    train: LocationModels, test: LocationModels, centres: Centres, metric: Metric
) -> tuple[float, float]:
    """Return the clusters' minimum overlap between the halves, and minimum margin in ``test``."""
    k, weights = len(centres), train.weights
    labels, test_labels = (find_nearest_centres(half, centres, metric) for half in (train, test))
    sizes = np.bincount(labels, weights, k)
    if not sizes.all():
        return 0, 0
    intersection, union = _sum_overlap(labels, test_labels, weights, k)
    margins = kmeans.compute_dissimilarity_and_margin(test, centres, metric, labels)[1]
    return (intersection / union).min(), (np.bincount(labels, weights * margins, k) / sizes).min()


def _sum_overlap(first: Array, second: Array, weights: Array, n_clusters: int) -> Array:
    """Return ``(2, K)``: the weight of each cluster's intersection and union in two labellings."""
    intersection = np.bincount(first, weights * (first == second), n_clusters)
    sizes = (np.bincount(labels, weights, n_clusters) for labels in (first, second))
    return np.array([intersection, sum(sizes) - intersection])
