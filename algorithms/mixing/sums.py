"""The single pass from a snapshot source, tile by tile, to its moments.

A tile is ``(C, T, M)``: C channels, of which the first P are tracers, T snapshots and M locations.
"""

from __future__ import annotations

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from itertools import chain, pairwise
from typing import Protocol

import numpy as np

from ..arrays import MAX_VARIANCE, MISSING_VALUE_THRESHOLD, Array, split_range_evenly
from ..errors import InputError
from ..parallel import SERIAL, Communicator, get_thread_count
from . import packed
from .batches import (
    BATCH_COUNT,
    MAX_OBSERVATIONS,
    Batches,
    Observations,
    SpatialSums,
    sample_by_values,
)
from .geometry import Geometry
from .moments import Moments, compute_weights
from .settings import MAX_TRACERS

_MAX_LAG = 2  # snapshots
# A tile has enough snapshots to amortise updating the sums, and is small relative to the result.
_TILE_VALUES = 1 << 21  # per channel
_TILE_SNAPSHOT_LIMITS = (16, 2048)
_BLOCK_VALUES = 600_000  # Larger blocks leave the cache; smaller ones contend for the GIL.


@dataclass(frozen=True)
class SeriesSchema:
    """What all snapshots of a series share. The fields are as in `Moments` and `SpatialSums`."""

    names: tuple[str, ...]
    geometry: Geometry
    averaged: tuple[tuple[str, int], ...] = ()
    is_favre: bool = False
    is_interpolated: bool = False
    has_explicit_start: bool = False

    @property
    def array_names(self) -> list[str]:
        return [*self.names, *dict(self.averaged)]

    @property
    def history_names(self) -> list[str]:
        """The tracers and any density."""
        return [*self.names, self.averaged[-1][0]] if self.is_favre else [*self.names]


class SnapshotSource(Protocol):
    """A time series that can be read repeatedly: arrays, a VTK pipeline, or a buffer."""

    schema: SeriesSchema

    @property
    def times(self) -> Array: ...

    def read_tiles(self, indices: Array) -> Iterator[Array]:
        """Yield the snapshots at ``times[indices]``. A tile may overwrite the previous one."""


def compute_moments(
    source: SnapshotSource,
    indices: Array | None = None,
    sampled: Array | None = None,
    ranks: Communicator = SERIAL,
) -> Moments:
    """Read the snapshots ``indices``, by default all, once and return their moments.

    The batches are kept at the locations ``sampled``, by default those of `sample_by_values`.
    Reading and summing alternate: run concurrently, they would be slower because of the GIL.
    """
    schema, tracer_count = source.schema, len(source.schema.names)
    if not 1 <= tracer_count <= MAX_TRACERS:
        raise InputError(f"Mixing needs 2 to {MAX_TRACERS} tracers, got {tracer_count}.")
    if not (np.isfinite(source.times).all() and (np.diff(source.times) > 0).all()):
        raise InputError(f"The snapshots' times must be finite and rise, got {source.times}.")
    indices = np.arange(len(source.times)) if indices is None else indices
    times, tiles = source.times[indices], source.read_tiles(indices)
    spatial_sums, samples, start = np.zeros((1 + 2 * tracer_count, len(times))), [], 0
    with ThreadPoolExecutor(get_thread_count()) as pool, np.errstate(over="ignore"):
        tile = next(tiles)
        if sampled is None:
            sampled = sample_by_values(tile[:tracer_count], schema.geometry.counts, ranks)
        sums = _RunningSums(schema, tile, compute_weights(times, source.times), sampled)
        # Draw slightly more observations than are kept, as the number drawn varies.
        fraction = min(1.05 * MAX_OBSERVATIONS / max(len(times) * tile.shape[2], 1), 1)
        for tile in chain([tile], tiles):  # noqa: B020
            channel_count, length, location_count = tile.shape
            blocks = split_range_evenly(location_count, _BLOCK_VALUES // (channel_count * length))
            add_block = partial(sums.add_block, tile, start)
            for block_sums in (pool.map if len(blocks) > 1 else map)(add_block, blocks):
                spatial_sums[:, start : start + length] += block_sums
            samples.append(Observations.draw(tile[:tracer_count], times[start:], fraction))
            start += length
    mean, covariance, jumps = sums.finalize_moments()
    return Moments(
        schema.names,
        schema.averaged,
        times,
        sums.weights,
        mean,
        covariance,
        jumps,
        sums.head,
        sums.tail,
        Observations.merge(*samples),
        SpatialSums(times, spatial_sums, schema.has_explicit_start),
        sums.finalize_batches(times),
        is_favre=schema.is_favre,
        is_interpolated=schema.is_interpolated,
    )


def split_into_tiles(indices: Array, location_count: int) -> list[Array]:
    """Split snapshot ``indices`` into whole batches, or into even parts of a long batch."""
    max_length = int(np.clip(_TILE_VALUES // max(location_count, 1), *_TILE_SNAPSHOT_LIMITS))
    edges = _compute_batch_edges(len(indices))
    batch_length = np.diff(edges).max()
    if batch_length <= max_length:
        return np.split(indices, edges[: -1 : max_length // batch_length][1:])
    count = -(-batch_length // max_length)
    starts = [a + (b - a) * part // count for a, b in pairwise(edges) for part in range(count)]
    return np.split(indices, starts[1:])


def to_slice(indices: Array) -> slice | Array:
    """Convert consecutive ``indices`` to a slice, which indexes without copying."""
    return slice(indices[0], indices[-1] + 1) if (np.diff(indices) == 1).all() else indices


def _compute_batch_edges(snapshot_count: int) -> Array:
    return np.linspace(0, snapshot_count, min(BATCH_COUNT, snapshot_count) + 1).round().astype(int)


class _RunningSums:
    """Sums in float64 about the first snapshot, so that small fluctuations keep their precision.

    Favre sums are weighted by the last channel, the density, except for that channel itself.
    Threads add disjoint blocks of locations.
    """

    def __init__(self, schema: SeriesSchema, tile: Array, weights: Array, sampled: Array) -> None:
        self._geometry, self._is_favre, self._sampled = schema.geometry, schema.is_favre, sampled
        self._tracer_count = count = len(schema.names)
        self.weights, self._edges = weights, _compute_batch_edges(len(weights))
        self._fractions = weights / weights.sum() if len(weights) > 1 else np.zeros(1)
        first_two = tile[:, [0, min(1, tile.shape[1] - 1)]].swapaxes(0, 1)
        self.head = first_two.astype(np.result_type(np.float32, tile), order="C")
        self.tail, location_count = self.head[[0, 0]], tile.shape[2]
        self._linear = np.zeros((len(tile), location_count))
        self._products = np.zeros((count * (count + 1) // 2, location_count))
        self._jumps = np.zeros((_MAX_LAG, location_count))
        # Each tracer's sum and the sum of all their squares, without density weighting.
        self._unweighted = np.zeros((count + 1, location_count if self._is_favre else 0))
        self._batch_linear = np.zeros((len(tile), len(self._edges) - 1, len(sampled)))
        self._batch_products = packed.compute_outer_products(self._batch_linear[:count])
        # Cumulative totals by batch edge and block start, as threads finish in any order.
        self._totals: list[dict[int, Array]] = [{} for _ in self._edges]

    @np.errstate(all="ignore")
    def add_block(self, tile: Array, start: int, block: slice) -> Array:
        """Add locations of a tile that starts at snapshot ``start``; return their spatial sums."""
        cuts = np.clip(self._edges, start, start + tile.shape[1])
        slots = slice(*np.searchsorted(self._sampled, [block.start, block.stop]))
        columns, spatial_sums = self._sampled[slots] - block.start, []
        for batch in np.flatnonzero(np.diff(cuts)).tolist():
            first, stop = cuts[batch : batch + 2]
            values = tile[:, first - start : stop - start, block]
            sums, linear, products = self._add_values(values, self._fractions[first:stop], block)
            spatial_sums.append(sums)
            self._batch_linear[:, batch, slots] += linear[:, columns]
            self._batch_products[:, batch, slots] += products[:, columns]
            if stop == self._edges[batch + 1]:
                elapsed = self._fractions[:stop].sum() if len(self.weights) > 1 else 1.0
                self._totals[batch + 1][block.start] = self._compute_totals(elapsed, block)
        return np.hstack(spatial_sums)

    def _add_values(self, values: Array, weights: Array, block: slice) -> tuple[Array, ...]:
        """Return the spatial sums, and the increments of the linear sums and of the products."""
        count = self._tracer_count
        rows = np.empty((len(values), _MAX_LAG + values.shape[1], values.shape[2]))
        rows[:, :_MAX_LAG] = self.tail[..., block].swapaxes(0, 1)
        rows[:, _MAX_LAG:] = values
        self.tail[..., block] = rows[:, -_MAX_LAG:].swapaxes(0, 1)
        current, tracers = rows[:, _MAX_LAG:], rows[:count, _MAX_LAG:]
        if self._is_favre:
            density = current[-1].copy()
            tracers[:, ~((density > 0) & (density < MISSING_VALUE_THRESHOLD))] = np.nan
        spatial_sums = _sum_over_space(tracers, self._geometry.counts[block])
        rows -= self.head[0, :, None, block].astype(float)

        # Even weights are applied once, to the sums.
        is_even = np.ptp(weights) <= 1e-12 * weights[0] and not self._is_favre
        factor, weighted = (weights[0], current) if is_even else (1.0, current * weights[:, None])
        if self._is_favre:
            self._unweighted[:count, block] += weighted[:count].sum(1)
            self._unweighted[count, block] += _compute_dots(weighted[:count], tracers)
            weighted[:-1] *= density
        products = packed.sum_products(weighted, tracers)
        # Expanding (a - b)² avoids a pass of subtractions; `finalize_moments` completes it.
        squares = (
            packed.extract_diagonal(products).sum(0) if is_even else _compute_dots(tracers, tracers)
        )
        lagged = [_compute_dots(tracers, rows[:count, _MAX_LAG - lag : -lag]) for lag in (1, 2)]
        products *= factor
        linear = factor * weighted.sum(1)
        self._jumps[:, block] += squares - lagged
        self._products[:, block] += products
        self._linear[:, block] += linear
        return spatial_sums, linear, products

    def _compute_totals(self, elapsed: float, block: slice) -> Array:
        """Return a block's `Batches.totals`, summed over the ``elapsed`` fraction of the time."""
        count, sizes = self._tracer_count, self._geometry.sizes[block]
        shift, linear = self.head[0, :, block].astype(float), self._linear[:, block]
        products = self._products[:, block]
        valid = np.abs(shift[:count].sum(0) + linear[:count].sum(0)) < MISSING_VALUE_THRESHOLD
        if not valid.all():
            shift, linear, products = shift[:, valid], linear[:, valid], products[:, valid]
            sizes = sizes[valid]
        mass = (elapsed * shift[-1] + linear[-1] if self._is_favre else elapsed) * sizes
        shift, totals = shift[:count], np.empty((1 + count, 1 + count))
        totals[0, 0] = mass.sum()
        # The products about 0 are those about the shift, plus halfway @ shift.T and its transpose.
        halfway = linear[:count] * sizes + shift * (mass / 2)
        totals[0, 1:] = totals[1:, 0] = halfway.sum(1) + np.einsum("pm,m->p", shift, mass / 2)
        about_shift, cross = np.einsum("pm,m->p", products, sizes), halfway @ shift.T
        totals[1:, 1:] = about_shift[packed.get_packed_indices(count)] + cross + cross.T
        return totals

    @np.errstate(all="ignore")
    def finalize_moments(self) -> tuple[Array, Array, Array]:
        """Convert the sums, in place, to the mean, covariance and jumps of `Moments`."""
        count, mean, covariance = self._tracer_count, self._linear, self._products
        self._jumps *= 2
        for lags, snapshot in ((slice(1, 2), self.tail[0]), (slice(0, 2), self.tail[1])):
            for last, first in zip(snapshot[:count], self.head[0], strict=False):
                self._jumps[lags] -= (last.astype(float) - first) ** 2
        if self._is_favre:
            density = mean[-1] + self.head[0, -1]
            mean[:-1] /= density
            covariance /= density
        for product, row, column in zip(covariance, *packed.get_index_pairs(count), strict=True):
            product -= mean[row] * mean[column]
        variances = packed.extract_diagonal(covariance)
        if self._is_favre:  # The jumps are compared with the variance, so they are scaled like it.
            unweighted = self._unweighted[count] - (self._unweighted[:count] ** 2).sum(0)
            self._jumps *= np.where(unweighted > 0, variances.sum(0) / unweighted, 1)
        mean += self.head[0]
        mean[~(np.abs(mean) < MISSING_VALUE_THRESHOLD)] = np.nan
        is_invalid = np.isnan(mean[:count]).any(0) | ~(variances < MAX_VARIANCE).all(0)
        mean[:count, is_invalid] = covariance[:, is_invalid] = np.nan
        return mean, covariance, self._jumps

    @np.errstate(all="ignore")
    def finalize_batches(self, times: Array) -> Batches:
        starts, count = self._edges[:-1], self._tracer_count
        spans = np.column_stack([times[starts], times[self._edges[1:] - 1]])
        weights = np.add.reduceat(self.weights, starts)
        factors = (self.weights.sum() / weights if len(times) > 1 else np.ones(1))[:, None]
        shift, offset = self.head[0][:, None, self._sampled], self._batch_linear * factors
        density = shift[-1] + offset[-1] if self._is_favre else np.ones(offset.shape[1:])
        offset = offset[:count] / density
        products = self._batch_products * (factors / density)
        covariance = (products - packed.compute_outer_products(offset)).astype(np.float32)
        zeros = np.zeros((1 + count, 1 + count))
        cumulative = [
            sum((blocks[key] for key in sorted(blocks)), zeros) for blocks in self._totals
        ]
        mean, totals = shift[:count] + offset, np.diff(cumulative, axis=0) * factors[:, None]
        return Batches(self._sampled, spans, weights, mean, covariance, density, totals)


def _compute_dots(first: Array, second: Array) -> Array:
    return np.einsum("pnm,pnm->m", first, second)


def _sum_over_space(values: Array, counts: Array) -> Array:
    """Return `SpatialSums.sums` of ``(P, T, M)``, with each location weighted by ``counts``."""
    # The few duplicated or missing locations are summed separately, so that the rest need no mask.
    is_missing = ~(np.abs(values[:, 0]) < MISSING_VALUE_THRESHOLD).all(0)
    irregular = np.flatnonzero((counts != 1) | is_missing)
    irregular_values = values[..., irregular]
    values[..., irregular] = 0
    linear, squares = np.einsum("pnm->pn", values), np.einsum("pnm,pnm->pn", values, values)
    values[..., irregular] = irregular_values
    if not (squares < MISSING_VALUE_THRESHOLD**2).all():
        return _sum_valid_values(values, counts)
    sums = np.vstack([np.full(values.shape[1], len(counts) - len(irregular)), linear, squares])
    return sums + _sum_valid_values(irregular_values, counts[irregular]) if len(irregular) else sums


def _sum_valid_values(values: Array, counts: Array) -> Array:
    is_valid = (np.abs(values) < MISSING_VALUE_THRESHOLD).all(0) & (counts > 0)
    values = np.where(is_valid, values, 0)
    weighted = values * counts
    squares = np.einsum("pnm,pnm->pn", weighted, values)
    return np.vstack([(is_valid * counts).sum(1), weighted.sum(2), squares])
