"""K-means under the similarity of Eq. 12, and the search for its initial centres.

`run_kmeans` iterates over the locations of all ranks. `CentreSearch` runs on a sample that
depends only on the locations' values, so that every rank finds the same centres.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from ..arrays import Array, split_range
from ..errors import InputError
from ..parallel import SERIAL, Communicator, map_threaded
from .similarity import CACHE_BLOCK_VALUES, Centres, LocationModels, Metric, Similarity

_MAX_CONVERGED_FRACTION = 1e-4  # of the weight that moves: a few border points oscillate forever
_MAX_ITERATIONS_WITHOUT_IMPROVEMENT = 6

_MIN_SAMPLE_SIZE = 2304
_MIN_SAMPLES_PER_CLUSTER = 24
_ROUND_COUNT = 10  # rounds of adding and removing centres
_RESTART_BUDGET = 100  # The number of independent restarts is this over K squared.
_MAX_PROMISING_COST_RATIO = 1.005  # A trial is converged only if its J over the best J is lower.
_ITERATIONS_AFTER_ADDING = 3
_ITERATIONS_AFTER_REMOVING = 2
_ITERATIONS_AFTER_LAST_REMOVAL = 5
_ITERATIONS_TO_CONVERGE = 15


@dataclass(frozen=True)
class Partition:
    """The label of each live location, with the centres and the cost that follow from them."""

    labels: Array
    centres: Centres
    cost: float  # J of Eq. 14
    assigned_by: Centres  # the centres of the previous iteration, which gave these labels
    costs: tuple[float, ...] = ()  # J at each iteration
    start_labels: Array | None = None  # None if the labels come from a saved model
    start_costs: Array | None = None  # J_i (Eq. 15) of each cluster under `start_labels`
    search_costs: tuple[float, ...] = ()  # J after each round of the search for the start

    @property
    def reference_centres(self) -> Centres:
        """Those from which dissimilarity is measured: a saved model's, if it gave the labels."""
        return self.assigned_by if self.start_labels is None else self.centres

    def reorder_clusters(self, order: Array) -> Partition:
        """Return the partition in which the cluster ``order[k]`` has the number k."""
        assert self.start_labels is not None and self.start_costs is not None
        numbers = np.argsort(order)
        return replace(
            self,
            labels=numbers[self.labels],
            centres=self.centres[order],
            assigned_by=self.assigned_by[order],
            start_labels=numbers.astype(np.int16)[self.start_labels],
            start_costs=self.start_costs[order],
        )


def run_kmeans(
    locations: LocationModels,
    labels: Array,
    n_clusters: int,
    metric: Metric,
    max_iterations: int,
    ranks: Communicator = SERIAL,
    assigned_by: Centres | None = None,
    on_progress: Callable[[], None] = lambda: None,
) -> Partition:
    """Iterate from ``labels``, and return the iterate with the lowest J: J can also rise."""
    sums, weights = sum_clusters(locations, labels, n_clusters), locations.weights
    start_labels = labels = labels.copy()
    costs: list[float] = []
    best: Partition | None = None
    for _ in range(max_iterations + 1):
        on_progress()
        totals = ranks.sum(sums)
        if not totals[0].all():
            _fill_empty_clusters(locations, labels, totals, metric, ranks)
            sums = sum_clusters(locations, labels, n_clusters)
            totals = ranks.sum(sums)
        centres = Centres.from_sums(totals, len(locations.mean))
        total_weight = totals[1].sum()
        next_labels, similarity = _assign_labels(locations, centres, metric, labels)
        moved = np.flatnonzero(next_labels != labels)
        weighted = weights * similarity
        total_similarity, moved_weight = ranks.sum(np.array([weighted.sum(), weights[moved].sum()]))
        if not costs:
            mean_similarity = ranks.sum_by_group(labels, weighted, n_clusters) / totals[1]
            start_costs = np.maximum(1 - mean_similarity, 0)
        cost = max(1 - float(total_similarity / total_weight), 0.0)
        has_converged = moved_weight <= _MAX_CONVERGED_FRACTION * total_weight or cost in costs
        costs.append(cost)
        # A saved model must reproduce the labels, so skip initial labels that no centres gave.
        if (assigned_by or has_converged) and (best is None or cost <= best.cost):
            best = Partition(labels, centres, cost, assigned_by or centres)
        recent_costs = costs[-_MAX_ITERATIONS_WITHOUT_IMPROVEMENT:]
        if has_converged or (best and min(recent_costs) > best.cost):
            break
        sums = sums + sum_clusters(locations, next_labels, n_clusters, moved)
        sums -= sum_clusters(locations, labels, n_clusters, moved)
        labels, assigned_by = next_labels, centres
    assert best is not None
    return replace(best, costs=tuple(costs), start_labels=start_labels, start_costs=start_costs)


def sum_clusters(
    locations: LocationModels, labels: Array, n_clusters: int, subset: Array | None = None
) -> Array:
    """Sum `LocationModels.compute_summands` by cluster, over all locations or a ``subset``."""
    members = np.arange(len(labels)) if subset is None else subset

    def sum_block(block: slice) -> Array:
        columns = members[block][np.argsort(labels[members[block]], kind="stable")]
        present, starts = np.unique(labels[columns], return_index=True)
        summands = locations[columns].compute_summands()
        sums = np.zeros((len(summands), n_clusters))
        sums[:, present] = np.add.reduceat(summands, starts, axis=1)
        return sums

    return sum(map_threaded(sum_block, split_range(len(members), 4096)), sum_block(slice(0)))


def find_nearest_centres(locations: LocationModels, centres: Centres, metric: Metric) -> Array:
    """Return the index of each location's most similar centre."""
    return _assign_labels(locations, centres, metric, np.zeros(len(locations), np.intp))[0]


def compute_dissimilarity_and_margin(
    locations: LocationModels, centres: Centres, metric: Metric, labels: Array
) -> tuple[Array, Array]:
    """Return each location's dissimilarity (Eq. 13), and its margin over the next best cluster."""
    compute_similarity = Similarity(centres, metric)
    assigned, next_best = np.empty((2, len(labels)), np.float32)

    def process_block(block: slice) -> None:
        similarity = compute_similarity(locations[block])
        entries = labels[block], np.arange(similarity.shape[1])
        assigned[block] = similarity[entries]
        similarity[entries] = 0
        next_best[block] = similarity.max(0)

    map_threaded(process_block, split_locations(locations, len(centres)))
    return np.clip(1 - assigned, 0, 1), np.clip(assigned - next_best, 0, 1)


def split_locations(locations: LocationModels, n_clusters: int) -> list[slice]:
    """Return blocks of locations whose similarities fit the CPU cache."""
    return split_range(len(locations), CACHE_BLOCK_VALUES // max(n_clusters, 16))


def _assign_labels(
    locations: LocationModels, centres: Centres, metric: Metric, labels: Array
) -> tuple[Array, Array]:
    """Return each location's most similar centre, and its similarity to the one in ``labels``."""
    compute_similarity = Similarity(centres, metric)
    next_labels, assigned = labels.copy(), np.empty(len(labels), np.float32)

    def process_block(block: slice) -> None:
        similarity = compute_similarity(locations[block])
        assigned[block] = similarity[labels[block], np.arange(similarity.shape[1])]
        moved = np.flatnonzero(assigned[block] < similarity.max(0))
        next_labels[block][moved] = similarity[:, moved].argmax(0)

    map_threaded(process_block, split_locations(locations, len(centres)))
    return next_labels, assigned


def _fill_empty_clusters(
    locations: LocationModels, labels: Array, totals: Array, metric: Metric, ranks: Communicator
) -> None:
    """Move into each empty cluster the least similar location that is not alone in its cluster."""
    sizes = totals[0].copy()
    substitutes = np.where(sizes > 0, np.arange(len(sizes)), sizes.argmax())
    centres = Centres.from_sums(totals[:, substitutes], len(locations.mean))
    similarity = _assign_labels(locations, centres, metric, labels)[1]
    for cluster in np.flatnonzero(sizes == 0):
        scores = np.where((sizes[labels] > 1) & (locations.weights > 0), similarity, np.inf)
        worst = int(scores.argmin()) if len(scores) else 0
        candidates = ranks.gather((scores[worst], labels[worst]) if len(scores) else (np.inf, 0))
        owner = candidates.index(min(candidates))
        sizes[candidates[owner][1]] -= 1
        sizes[cluster] = 1
        if owner == ranks.rank:
            labels[worst] = cluster


def select_search_sample(
    locations: LocationModels, n_clusters: int, ranks: Communicator
) -> LocationModels:
    """Return the locations of all ranks with the lowest keys, in key order; weights sum to 1."""
    size = max(_MIN_SAMPLE_SIZE, _MIN_SAMPLES_PER_CLUSTER * n_clusters)
    has_weight = locations.weights > 0
    local_keys = _sort_distinct(locations.keys[has_weight])[:size]
    keys = _sort_distinct(np.concatenate(ranks.gather(local_keys)))[:size]
    if len(keys) < n_clusters:
        raise InputError(
            f"n_clusters={n_clusters}, but there are only {len(keys)} distinct live points. "
            "Ask for fewer clusters."
        )
    local = _merge_duplicates(locations[np.flatnonzero(has_weight & (locations.keys <= keys[-1]))])
    sample = _merge_duplicates(LocationModels.concatenate(ranks.gather(local)))
    # Weight each location by the inverse of its probability of being sampled.
    max_key = float(keys[-1]) if len(keys) == size else 2.0**64
    probabilities = np.minimum(max_key * 2.0 ** (sample.key_shifts - 64.0), 1)
    weights = sample.weights * (probabilities.max() / probabilities)
    return replace(sample, weights=weights / weights.sum())


def _sort_distinct(keys: Array) -> Array:
    """Return ``np.unique(keys)``, whose hash table takes 30 times as long on random keys."""
    keys = np.sort(keys)
    return np.delete(keys, np.flatnonzero(keys[1:] == keys[:-1]))


def _merge_duplicates(locations: LocationModels) -> LocationModels:
    _, first, inverse = np.unique(locations.keys, return_index=True, return_inverse=True)
    merged = replace(locations[first], weights=np.bincount(inverse, locations.weights))
    return LocationModels.concatenate([merged])


class Trial(NamedTuple):
    """A candidate solution of the search."""

    centres: Centres
    similarity: Array  # (K, sample size)
    cost: float  # J on the sample


class CentreSearch:
    """A seeded local search: add centres where the fit is poor, then remove the least useful.

    Between steps, a set of centres is represented by its ``(K, sample size)`` similarities.
    """

    def __init__(
        self, sample: LocationModels, metric: Metric, seed: int, on_progress: Callable[[], None]
    ) -> None:
        self.costs: list[float] = []  # the best J after each round of the last `find_best`
        self._sample, self._metric, self._on_progress = sample, metric, on_progress
        self._summands = np.asfortranarray(sample.compute_summands())
        self._weights = sample.weights.astype(np.float32)
        self._random = np.random.default_rng(seed)

    def find_best(
        self, n_clusters: int, start: Trial | None = None, round_count: int = _ROUND_COUNT
    ) -> Trial:
        """Return the trial with the lowest J, optionally from a ``start`` with fewer centres."""
        no_centres = np.empty((0, len(self._sample)), np.float32)
        similarity = start.similarity if start else no_centres
        similarity = self._add_centres(similarity, n_clusters - len(similarity))
        self.costs = [1 - float(similarity.max(0) @ self._weights)]
        best = self._refine(self._swap_centres(similarity, 2 if start else n_clusters).similarity)
        for round_index in range(round_count if n_clusters > 1 else 0):
            self._on_progress()
            self.costs.append(best.cost)
            # Swap a quarter of the centres, and half of them in every third round.
            swap_count = max(n_clusters // (4 if round_index % 3 else 2), 2)
            trial = self._swap_centres(best.similarity, swap_count)
            if trial.cost < _MAX_PROMISING_COST_RATIO * best.cost:
                # J can rise as a trial converges, so compare only converged trials.
                best = _select_better(best, self._refine(trial.similarity))
        # For K up to 10, swapping returns to the same local optimum, so also restart.
        for _ in range(_RESTART_BUDGET // n_clusters**2 if n_clusters > 1 else 0):
            best = _select_better(best, self._refine(self._add_centres(no_centres, n_clusters)))
        self.costs.append(best.cost)
        return best

    def iterate_cluster_counts(self, min_clusters: int) -> Iterator[Trial]:
        """Yield the best trial for each K from ``min_clusters`` on, starting from that of K - 1."""
        trial = self.find_best(min_clusters, round_count=1)
        while True:
            yield trial
            # The search can end above the last J. The last centres plus one more cannot.
            searched = self.find_best(len(trial.centres) + 1, trial, round_count=1)
            trial = _select_better(searched, self._add_worst_location(trial))

    def _swap_centres(self, similarity: Array, count: int) -> Trial:
        """Add ``count`` centres, then remove as many, half of the surplus at a time."""
        trial = self._refine(self._add_centres(similarity, count), _ITERATIONS_AFTER_ADDING)
        while (surplus := len(trial.centres) - len(similarity)) > 0:
            remaining = self._remove_centres(trial.similarity, (surplus + 1) // 2)
            limit = _ITERATIONS_AFTER_REMOVING if surplus > 1 else _ITERATIONS_AFTER_LAST_REMOVAL
            trial = self._refine(remaining, limit)
        return trial

    def _add_centres(self, similarity: Array, count: int) -> Array:
        """Run greedy k-means++: draw poorly fitted locations, and add those that lower J most."""
        best = similarity.max(0, initial=0)
        costs = np.maximum(1 - best, 1e-9) * self._sample.weights
        draw_count = min(4 * count + 8, len(best))
        drawn = self._random.choice(len(best), draw_count, replace=False, p=costs / costs.sum())
        candidates = self._compute_similarity(self._summands[:, drawn])
        selected = []
        for _ in range(count):
            selected.append((np.maximum(candidates, best) @ self._weights).argmax())
            best = np.maximum(best, candidates[selected[-1]])
        return np.vstack([similarity, candidates[selected]])

    def _add_worst_location(self, trial: Trial) -> Trial:
        """Add the location that contributes most to J as a centre, without iterating."""
        sums = self._summands[:, [((1 - trial.similarity.max(0)) * self._weights).argmax()]]
        added = vars(Centres.from_sums(sums, len(self._sample.mean))).values()
        centres = Centres(*map(np.hstack, zip(vars(trial.centres).values(), added, strict=True)))
        similarity = np.vstack([trial.similarity, self._compute_similarity(sums)])
        return Trial(centres, similarity, max(1 - float(similarity.max(0) @ self._weights), 0))

    def _remove_centres(self, similarity: Array, count: int) -> Array:
        """Remove, one at a time, the centre whose members lose least by reassignment."""
        for _ in range(count):
            best = similarity.max(0)
            members = similarity == best
            next_best = np.where(members.sum(0) > 1, best, (similarity * ~members).max(0))
            losses = members.astype(np.float32) @ ((best - next_best) * self._weights)
            similarity = np.delete(similarity, losses.argmin(), 0)
        return similarity

    def _refine(self, similarity: Array, max_iterations: int = _ITERATIONS_TO_CONVERGE) -> Trial:
        """Run K-means on the sample, refitting only the clusters whose members have changed."""
        similarity, best = similarity.copy(), similarity.max(0)
        members, sums = np.zeros(similarity.shape, bool), np.empty(0)
        for _ in range(max_iterations):
            members, previous = similarity == best, members
            # A centre without members takes its most similar location.
            for empty in np.flatnonzero(~members.any(1)):
                members[empty, similarity[empty].argmax()] = True
            differs = members != previous
            if not (changed := np.flatnonzero(differs.any(1))).size:
                break
            if previous.any():
                moved = np.flatnonzero(differs.any(0))
                signs = members[:, moved].T - 1.0 * previous[:, moved].T
                sums += self._summands[:, moved] @ signs
            else:
                sums = self._summands @ members.T.astype(float)
            similarity[changed] = self._compute_similarity(sums[:, changed])
            best = similarity.max(0)
        centres = Centres.from_sums(sums, len(self._sample.mean))
        return Trial(centres, similarity, max(1 - float(best @ self._weights), 0))

    def _compute_similarity(self, sums: Array) -> Array:
        centres = Centres.from_sums(sums, len(self._sample.mean))
        return Similarity(centres, self._metric)(self._sample)


def _select_better(first: Trial, second: Trial) -> Trial:
    return second if second.cost < first.cost else first
