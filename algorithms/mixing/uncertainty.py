"""Jackknife estimates, and the mass-weighted sums over locations from which they are computed."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Any

import numpy as np

from ..arrays import SIGNIFICANCE_LEVEL, Array, compute_student_quantile
from ..parallel import Communicator
from ..summary.mixing_diagnostics import format_estimate, format_percentage
from .batches import BATCH_COUNT, MIN_BATCH_COUNT
from .geometry import Geometry
from .moments import Moments
from .screening import estimate_effective_sample_size

MESH_PART_COUNT = 8
_MIN_SAMPLES_BY_BATCH_COUNT = {16: 32, 8: 8}  # independent samples
_TOTALS_TOLERANCE = 0.01  # relative; within it, two totals are of the same locations

# Quantities per unit mass, each (replicates, n): for all locations, then for the sampled ones.
Integrands = Sequence[Iterable[Array]]


@dataclass(frozen=True, repr=False)
class Estimate:
    """A metric, or an array of them. The format "±" prints its interval, and "%" a percentage.

    The squares of the jackknife deviations sum to its variance. They are kept so that any linear
    combination of metrics has an error too.
    """

    value: Any  # a number or an array
    bias: Any  # expected from the finite length of the run
    time_deviations: Array  # (..., batches)
    space_deviations: Array  # (..., mesh parts); empty unless different meshes are compared

    def __repr__(self) -> str:
        return f"{np.round(self.value, 6)} ± {np.round(self.error, 6)}"

    def __format__(self, spec: str) -> str:
        return {"": repr, "±": format_estimate, "%": format_percentage}[spec](self)

    def __getitem__(self, index: Any) -> Estimate:
        return Estimate(*(field[index] for field in vars(self).values()))

    @property
    def error(self) -> Array:
        """The half-width of the 95 % interval; NaN with fewer than two batches."""
        if (batch_count := self.time_deviations.shape[-1]) < 2:
            return np.full(np.shape(self.value), np.nan)[()]
        quantile = compute_student_quantile(batch_count - 1, SIGNIFICANCE_LEVEL)
        return quantile * np.sqrt((self.time_deviations**2).sum(-1))

    def combine_linearly(self, weights: Array) -> Estimate:
        """Return the sums with ``(sums, n)`` weights. A NaN affects only those that use it."""

        def combine(field: Array) -> Array:
            uses_nan = (weights != 0) @ np.isnan(field)
            return np.where(uses_nan, np.nan, weights @ np.nan_to_num(field))

        return Estimate(*map(combine, vars(self).values()))

    def find_largest(self) -> list[int]:
        """Return the index of the largest value, then of those that tie with it within error."""
        order = np.argsort(-np.nan_to_num(self.value, nan=-np.inf), kind="stable")
        deficit = self.combine_linearly(np.eye(len(order))[order[0]] - np.eye(len(order)))
        is_tied = deficit.value <= np.nan_to_num(deficit.error)
        return [int(order[0]), *(int(index) for index in order[1:] if is_tied[index])]


@np.errstate(all="ignore")
def compute_jackknife(replicates: Array, fractions: Array, inflation: float = 1) -> Estimate:
    """Estimate from ``(..., replicates)``: the whole, without each batch, without each mesh part.

    ``fractions`` are the batches' parts of the time; ``inflation`` multiplies their variance.
    """
    batch_count = len(fractions)
    in_time, in_space = np.split(replicates[..., 1:] - replicates[..., :1], [batch_count], axis=-1)
    bias = (in_time * (1 - fractions)).sum(-1)
    in_time = in_time - bias[..., None] / (1 - fractions).sum()
    in_time *= np.sqrt(inflation * (1 - fractions) / fractions / batch_count)
    if part_count := in_space.shape[-1]:
        in_space = np.nan_to_num(in_space)  # A group may lie entirely in one part.
        in_space = (in_space - in_space.mean(-1, keepdims=True)) * np.sqrt(1 - 1 / part_count)
    return Estimate(replicates[..., 0][()], inflation * bias, in_time, in_space)


def add_error_columns(columns: Mapping[str, Any]) -> dict[str, Any]:
    """Return ``columns`` with each estimate X replaced by X and XError."""
    table: dict[str, Any] = {}
    for name, column in columns.items():
        if isinstance(column, Estimate):
            table |= {name: column.value, f"{name}Error": column.error}
        else:
            table[name] = column
    return table


class MassIntegrator:
    """Computes ``(1 + integrands, groups, replicates)`` sums, whose first row is the mass.

    In a replicate without a batch, a group's exact sums change as its sampled locations' do.
    """

    def __init__(
        self, moments: Moments, geometry: Geometry, sample_size: float, ranks: Communicator
    ) -> None:
        """``sample_size`` is the run's number of independent snapshots."""
        self.moments, self.geometry, self.ranks = moments, geometry, ranks
        self.sizes = np.where(np.isfinite(moments.mean[0]), geometry.sizes, 0)
        self._replicates, self._fractions, self._inflation = None, np.empty(0), 1.0
        if not moments.has_batches:
            return
        count = BATCH_COUNT
        while count > MIN_BATCH_COUNT and sample_size < _MIN_SAMPLES_BY_BATCH_COUNT[count]:
            count //= 2
        batches = moments.batches.regroup(min(count, len(moments.batches)))
        self._fractions = batches.weights / batches.weights.sum()
        self._inflation = _compute_variance_inflation(sample_size, len(batches))
        replicates = batches.compute_jackknife_replicates()
        is_finite = np.isfinite(replicates.covariance).all((0, 1))
        is_valid = is_finite & (self.sizes[replicates.locations] > 0)
        self._replicates = replicates.select_locations(np.flatnonzero(is_valid))

    def create_integrands(self, function: Callable[[Array, Array], Iterable[Array]]) -> Integrands:
        """Apply ``function`` to means ``(P, replicates, n)`` and packed covariances.

        A generator function saves memory, since each integrand is as large as the mesh.
        """
        integrands = [function(self.moments.mean[:, None], self.moments.covariance[:, None])]
        if self._replicates:
            integrands.append(function(self._replicates.mean, self._replicates.covariance))
        return integrands

    def scale_integrands(self, integrands: Integrands, factors: Array) -> Integrands:
        """Multiply the integrands lazily by ``(M,)`` factors."""
        sampled = [factors[self._replicates.locations]] if self._replicates else []
        pairs = zip([factors, *sampled], integrands, strict=True)
        return [map(factor.__mul__, rows) for factor, rows in pairs]

    @np.errstate(all="ignore")
    def integrate(
        self, integrands: Integrands, labels: Array | int = 0, count: int = 1, flux: Array | int = 1
    ) -> Array:
        """Sum over ``count`` groups, ignoring the label -1. ``flux`` multiplies the masses."""
        weights, parts = self.sizes * flux, self.geometry.mesh_parts
        groups = np.where(np.abs(weights) > 0, labels, -1) + 1

        def sum_bins(masses: Array, rows: Iterable[Array], bins: Array, width: int) -> Array:
            terms = chain([masses], (masses * row for row in rows))
            sums = [np.bincount(bins.ravel(), term.ravel(), (count + 1) * width) for term in terms]
            return self.ranks.sum(np.reshape(sums, (-1, count + 1, width))[:, 1:].astype(float))

        bins = groups if parts is None else groups * MESH_PART_COUNT + parts
        part_count = 1 if parts is None else MESH_PART_COUNT
        by_part = sum_bins(weights * self.moments.density, integrands[0], bins, part_count)
        exact = by_part.sum(2, keepdims=True)
        sums = [exact]
        if replicates := self._replicates:
            columns, width = replicates.locations, len(replicates)
            bins = groups[columns] * width + np.arange(width)[:, None]
            sampled = sum_bins(weights[columns] * replicates.density, integrands[1], bins, width)
            scale = np.where(exact[0] == 0, 0, exact[0] / sampled[0, :, :1])
            sums.append(exact + scale * (sampled[..., 1:] - sampled[..., :1]))
        if parts is not None:
            sums.append(exact - by_part)
        return np.concatenate(sums, axis=2)

    @np.errstate(all="ignore")
    def apply_exact_totals(self, sums: Array, entries: dict[int, tuple[int, int]]) -> None:
        """Correct rows of the whole domain's ``sums`` in place by ``entries`` of `Batches.totals`.

        Totals of other locations or weights, as after a cut through saved moments, are ignored.
        """
        if not self._replicates:
            return
        totals = self.ranks.sum(self._replicates.totals)
        means = np.array([totals[:, i, j] / totals[:, 0, 0] for i, j in entries.values()])
        rows, batches = list(entries), slice(1, len(totals))
        exact = sums[rows, 0, :1] / sums[0, 0, 0]
        if np.allclose(means[:, :1], exact, _TOTALS_TOLERANCE, 1e-12):
            sums[rows, 0, batches] = (exact + means[:, 1:] - means[:, :1]) * sums[0, 0, batches]

    def estimate(self, replicates: Array) -> Estimate:
        """Return the estimate from a metric's ``(..., replicates)`` values."""
        return compute_jackknife(replicates, self._fractions, self._inflation)


def estimate_run_sample_size(
    moments: Moments, local_size: float, fuel: int | None, ranks: Communicator
) -> float:
    """Return the smaller of ``local_size`` and the effective sample size of the spatial means."""
    is_used = np.isin(moments.trace.times, moments.times)
    if np.count_nonzero(is_used) < 2 * MIN_BATCH_COUNT:
        return local_size
    sums = moments.trace[is_used].sum_over_ranks(ranks)
    sizes = estimate_effective_sample_size(np.vstack(sums.compute_levels())).reshape(2, -1)
    return min(local_size, np.median(sizes), np.inf if fuel is None else sizes[:, fuel].mean())


def _compute_variance_inflation(sample_size: float, batch_count: int) -> float:
    """Return the factor that corrects the batch variance for exponential autocorrelation."""
    sizes = np.array([sample_size, sample_size / batch_count])
    of_run, of_batch = (1 + np.expm1(-2 * sizes) / (2 * sizes)) / sizes  # variances of the mean
    return of_run * (batch_count - 1) / (of_batch - of_run)
