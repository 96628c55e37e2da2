"""The bounded samples that accompany the moments: observations, spatial sums and batches.

Shapes use P tracers, M locations, T snapshots, B batches and S sampled items.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ..arrays import Array, hash_rows, match_times, round_to_single_precision
from ..parallel import Communicator
from . import packed

MAX_OBSERVATIONS = 30_000
BATCH_COUNT = 16
MIN_BATCH_COUNT = 4  # Each half of a run needs two snapshots to have a variance.
_MAX_SAMPLED_LOCATIONS = 2304  # the size of the K-means search sample
_MAX_BATCH_VALUES = 1 << 18  # covariance entries, which reduces the sample from 15 tracers on
_HASHED_SNAPSHOTS = 6  # The first tile has at least this many, if the series does.
_SAMPLED_FIELDS = ("locations", "mean", "covariance", "density")


@dataclass(frozen=True)
class Observations:
    """A reservoir sample of single values: those with the lowest random priority."""

    locations: Array  # (S,)
    values: Array  # (P, S)
    priorities: Array  # (S,)
    times: Array  # (S,)

    def __getitem__(self, indices: slice | Array) -> Observations:
        return Observations(*(field[..., indices] for field in vars(self).values()))

    @classmethod
    def draw(cls, tile: Array, times: Array, fraction: float) -> Observations:
        """Sample a ``fraction`` of a ``(P, T, M)`` tile."""
        random = np.random.default_rng(np.float64(times[0]).view(np.uint64))
        size = tile[0].size
        indices = random.choice(size, random.binomial(size, fraction), replace=False, shuffle=False)
        snapshots, locations = np.divmod(indices, max(tile.shape[2], 1))
        values = tile[:, snapshots, locations].astype(float)
        return cls(locations, values, random.uniform(0, fraction, len(indices)), times[snapshots])

    def merge(self, *others: Observations) -> Observations:
        fields = zip(*(vars(part).values() for part in (self, *others)), strict=True)
        merged = Observations(*map(np.hstack, fields))
        return merged[np.argsort(merged.priorities)[:MAX_OBSERVATIONS]]


@dataclass(frozen=True)
class SpatialSums:
    """Sums over the locations for every snapshot that was read, including excluded ones."""

    times: Array  # (T,), increasing
    sums: Array  # (1 + 2 P, T): the valid locations, each tracer's sum, and its sum of squares
    has_explicit_start: bool = False  # A time range set the start, so no transient is excluded.

    @classmethod
    def create_empty(cls, tracer_count: int) -> SpatialSums:
        return cls(np.empty(0), np.empty((1 + 2 * tracer_count, 0)))

    def __getitem__(self, indices: Array) -> SpatialSums:
        return replace(self, times=self.times[indices], sums=self.sums[:, indices])

    @property
    def valid_counts(self) -> Array:
        return self.sums[0]

    def sum_over_ranks(self, ranks: Communicator) -> SpatialSums:
        return replace(self, sums=ranks.sum(self.sums))

    def compute_levels(self) -> tuple[Array, Array]:
        """Return the tracers' spatial means and root mean squares, each ``(P, T)``."""
        mean, square = np.split(self.sums[1:] / np.maximum(self.valid_counts, 1), 2)
        return mean, np.sqrt(square)

    def aggregate_tracers(self, members: list[list[int]]) -> SpatialSums:
        """Sum the ``members`` into new tracers, neglecting their cross products."""
        parts = (packed.aggregate_variables(part, members) for part in np.split(self.sums[1:], 2))
        return replace(self, sums=np.vstack([self.valid_counts, *parts]))

    def append_remainder(self) -> SpatialSums:
        """Append 1 minus the sum of the tracers, assuming that it is uniform in space."""
        linear, squares = np.split(self.sums[1:], 2)
        remainder = self.valid_counts - linear.sum(0)
        square = remainder**2 / np.maximum(self.valid_counts, 1)
        sums = np.vstack([self.valid_counts, linear, remainder, squares, square])
        return replace(self, sums=sums)

    def merge(self, other: SpatialSums, fixed_times: Array) -> SpatialSums:
        """Combine both. ``other`` overwrites a shared time unless that is in ``fixed_times``."""
        earliest = min(self, other, key=lambda part: part.times.min(initial=np.inf))
        new = other[~match_times(other.times, fixed_times)]
        old = self[~match_times(self.times, new.times)]
        times, sums = np.hstack([old.times, new.times]), np.hstack([old.sums, new.sums])
        return replace(earliest, times=times, sums=sums)[np.argsort(times)]


@dataclass(frozen=True)
class Batches:
    """The moments of B consecutive time intervals at S sampled locations."""

    locations: Array  # (S,), increasing
    spans: Array  # (B, 2): first and last time
    weights: Array  # (B,)
    mean: Array  # (P, B, S)
    covariance: Array  # (pairs, B, S), in single precision
    density: Array  # (B, S): its mean, or 1 without Favre weighting
    # (B, 1 + P, 1 + P): the products of 1 and the tracers, averaged in time and summed by mass over
    # all locations. They give domain-wide metrics an error that is independent of the sample.
    totals: Array

    @classmethod
    def create_empty(cls, tracer_count: int) -> Batches:
        mean, totals = np.empty((tracer_count, 0, 0)), np.empty((0, *[1 + tracer_count] * 2))
        covariance, density = packed.compute_outer_products(mean), np.empty((0, 0))
        return cls(
            np.empty(0, int), np.empty((0, 2)), np.empty(0), mean, covariance, density, totals
        )

    def __len__(self) -> int:
        return len(self.weights)

    def __getitem__(self, indices: slice | Array) -> Batches:
        return Batches(
            self.locations,
            self.spans[indices],
            self.weights[indices],
            self.mean[:, indices],
            self.covariance[:, indices],
            self.density[indices],
            self.totals[indices],
        )

    def select_locations(self, columns: Array) -> Batches:
        return replace(self, **{key: getattr(self, key)[..., columns] for key in _SAMPLED_FIELDS})

    @staticmethod
    def concatenate_locations(parts: Sequence[Batches]) -> Batches:
        """Combine batches of the same time intervals at different locations."""
        fields = {
            key: np.concatenate([getattr(part, key) for part in parts], -1)
            for key in _SAMPLED_FIELDS
        }
        return replace(parts[0], **fields, totals=np.sum([part.totals for part in parts], 0))

    def find_containing(self, sorted_times: Array) -> Array:
        """Return the ``(B,)`` mask of the batches whose interval contains any of the times."""
        first, last = self.spans.T
        return np.searchsorted(sorted_times, first) < np.searchsorted(sorted_times, last, "right")

    @np.errstate(all="ignore")
    def _pool(self, starts: Array) -> Batches:
        """Pool the batches from each index in ``starts`` up to the next."""
        pooled = self[starts]
        for index, (start, stop) in enumerate(zip(starts, [*starts[1:], len(self)], strict=True)):
            if stop == start + 1:
                continue
            part = self[start:stop]
            masses = part.weights[:, None] * part.density
            fractions = masses / masses.sum(0)
            pooled.mean[:, index] = mean = np.einsum("bs,pbs->ps", fractions, part.mean)
            about_mean = packed.compute_outer_products(part.mean - mean[:, None])
            about_mean += part.covariance
            pooled.covariance[:, index] = np.einsum("bs,pbs->ps", fractions, about_mean)
            pooled.density[index] = np.average(part.density, 0, part.weights)
            pooled.totals[index] = np.average(part.totals, 0, part.weights)
        pooled.spans[:, 1] = np.maximum.reduceat(self.spans[:, 1], starts)
        return replace(pooled, weights=np.add.reduceat(self.weights, starts))

    def regroup(self, count: int) -> Batches:
        """Pool into about ``count`` batches of similar weight."""
        edges = np.cumsum(self.weights)[:-1] / self.weights.sum()
        cuts = [np.abs(edges - part / count).argmin() + 1 for part in range(1, count)]
        return self._pool(np.unique([0, *cuts]))

    @np.errstate(all="ignore")
    def compute_jackknife_replicates(self) -> Batches:
        """Return 1 + B batches: all pooled, then all but the first, all but the second, ..."""
        whole = self.regroup(1)
        masses = self.weights[:, None] * self.density
        other_masses, other_weights = masses.sum(0) - masses, whole.weights - self.weights
        odds, offset = masses / other_masses, self.mean - whole.mean
        covariance = np.hstack([whole.covariance, self.covariance], dtype=float)
        # In place, to save memory: whole - odds * (batch - whole + (1 + odds) * offset * offset)
        replicates = covariance[:, 1:]
        replicates -= whole.covariance
        replicates += packed.compute_outer_products(offset * np.sqrt(1 + odds))
        replicates *= -odds
        replicates += whole.covariance
        changes = (self.weights / other_weights)[:, None, None] * (whole.totals - self.totals)
        return Batches(
            self.locations,
            whole.spans.repeat(1 + len(self), 0),
            np.r_[whole.weights, other_weights],
            np.hstack([whole.mean, whole.mean - odds * offset]),
            covariance,
            np.vstack([whole.density, other_masses / other_weights[:, None]]),
            np.vstack([whole.totals, whole.totals + changes]),
        )

    def merge(self, other: Batches) -> Batches:
        """Combine both at their shared locations, pooling neighbours down to `BATCH_COUNT`."""
        if not (len(self) and len(other)):
            return self if len(self) else other
        shared, *columns = np.intersect1d(self.locations, other.locations, return_indices=True)
        parts = self.select_locations(columns[0]), other.select_locations(columns[1])
        merged = Batches(
            shared,
            np.vstack([part.spans for part in parts]),
            np.hstack([part.weights for part in parts]),
            np.hstack([part.mean for part in parts]),
            np.hstack([part.covariance for part in parts]),
            np.vstack([part.density for part in parts]),
            np.vstack([part.totals for part in parts]),
        )
        merged = merged[np.argsort(merged.spans[:, 0])]
        starts = np.arange(len(merged))
        while len(starts) > BATCH_COUNT:
            weights = np.add.reduceat(merged.weights, starts)
            starts = np.delete(starts, (weights[1:] + weights[:-1]).argmin() + 1)
        return merged._pool(starts)

    def aggregate_tracers(self, members: list[list[int]]) -> Batches:
        """Sum the ``members`` into new tracers."""
        rows = [[0], *([1 + index for index in indices] for indices in members)]
        transform = packed.aggregate_variables(np.eye(1 + len(self.mean)), rows)
        return replace(
            self,
            mean=packed.aggregate_variables(self.mean, members),
            covariance=packed.aggregate_covariance(self.covariance, members),
            totals=transform @ self.totals @ transform.T,
        )

    def append_remainder(self) -> Batches:
        """Append 1 minus the sum of the tracers."""
        transform = np.vstack([np.eye(1 + len(self.mean)), np.r_[1, -np.ones(len(self.mean))]])
        return replace(
            self,
            mean=np.vstack([self.mean, 1 - self.mean.sum(0, keepdims=True)]),
            covariance=packed.append_remainder(self.covariance),
            totals=transform @ self.totals @ transform.T,
        )


def sample_by_index(location_count: int, tracer_count: int) -> Array:
    """Sample the same locations for every series of one size, so that their batches merge."""
    keys = hash_rows(np.arange(location_count))
    return np.sort(_find_lowest(keys, _compute_sample_size(tracer_count)))


def sample_by_position(
    positions: Array, counts: Array, tracer_count: int, ranks: Communicator
) -> Array:
    """Sample the same locations for every series on one mesh, in any order and on any ranks."""
    keys = hash_rows(*round_to_single_precision(positions.T))
    return _sample_by_keys(keys, counts, tracer_count, ranks)


@np.errstate(all="ignore")
def sample_by_values(tile: Array, counts: Array, ranks: Communicator) -> Array:
    """Sample by a hash of the first ``(P, T, M)`` tile, in any order and on any ranks."""
    snapshots = tile.swapaxes(0, 1)[:_HASHED_SNAPSHOTS]
    norms = [np.einsum("pm,pm->m", snapshot, snapshot, dtype=float) for snapshot in snapshots]
    # Constant locations can have equal values, so their index breaks the tie.
    tie_breakers = ~(np.ptp(norms, axis=0) > 0) * np.arange(len(counts))
    keys = hash_rows(round_to_single_precision(np.sum(norms, axis=0)), tie_breakers)
    return _sample_by_keys(keys, counts, len(tile), ranks)


def _sample_by_keys(keys: Array, counts: Array, tracer_count: int, ranks: Communicator) -> Array:
    """Return this rank's indices among the locations with the globally lowest ``keys``."""
    size, counted = _compute_sample_size(tracer_count), np.flatnonzero(counts > 0)
    local = counted[_find_lowest(keys[counted], 2 * size)]  # A duplicated point counts below 1.
    all_keys, all_counts = (np.hstack(ranks.gather(field[local])) for field in (keys, counts))
    order = np.argsort(all_keys)
    beyond = all_keys[order][np.cumsum(all_counts[order]) > size - 1e-6]
    return np.sort(local[keys[local] <= beyond[0]] if len(beyond) else local)


def _compute_sample_size(tracer_count: int) -> int:
    pair_count = tracer_count * (tracer_count + 1) // 2
    return min(_MAX_SAMPLED_LOCATIONS, _MAX_BATCH_VALUES // pair_count)


def _find_lowest(keys: Array, count: int) -> Array:
    return np.argpartition(keys, count)[:count] if len(keys) > count else np.arange(len(keys))
