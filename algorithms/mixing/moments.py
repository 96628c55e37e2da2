"""The time-weighted moments at each location, and their exact combination in time and space."""

from __future__ import annotations

import functools
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from ..arrays import MIN_GAP_STEPS, Array, match_times
from ..errors import InputError
from ..summary.moments_diagnostics import MomentsCode
from . import packed
from .batches import MIN_BATCH_COUNT, Batches, Observations, SpatialSums

LOCATION_FIELDS = ("mean", "covariance", "jumps", "head", "tail")
MAX_SEGMENTS = 6
_MAX_STEP_RATIO = 1.5  # An interval that exceeds its neighbour by more can hold a missing step.
_WEIGHT_TOLERANCE = 0.01  # relative


@dataclass(frozen=True)
class Moments:
    """Statistics of P tracers at M locations. Locations with invalid values hold NaN.

    The C channels are the tracers followed by the ``averaged`` arrays' components. Before its
    start a series is taken to hold its first snapshot.

    Attributes
    ----------
    names : tuple of str
        The tracers.
    averaged : tuple of (str, int)
        The name and the number of components of each other array.
    times, weights : (N,)
        The snapshots' increasing times and the interval that each represents, in the input's unit.
    mean : (C, M)
    covariance : (P (P + 1) / 2, M)
        The upper triangle, row by row.
    jumps : (2, M)
        The tracers' summed squared differences at the lags 1 and 2.
    head, tail : (2, C, M)
        The first two snapshots and the last two, so that series merge exactly.
    observations : Observations
        A bounded sample of single values, for the biplots' clouds.
    trace : SpatialSums
        Sums over space for each snapshot, including excluded ones, for screening.
    batches : Batches
        Moments of time intervals at a bounded sample of locations, for sampling errors.
    segments : tuple of Moments
        If these were merged, their parts in time, shorter towards the start, so that a transient
        can still be excluded.
    is_favre : bool
        Whether the last averaged array is the density, which weights all other channels.
    is_interpolated : bool
        Whether each point has the mean of its cells, in place of the reader's own point values.
    """

    names: tuple[str, ...]
    averaged: tuple[tuple[str, int], ...]
    times: Array
    weights: Array
    mean: Array
    covariance: Array
    jumps: Array
    head: Array
    tail: Array
    observations: Observations
    trace: SpatialSums
    batches: Batches
    segments: tuple[Moments, ...] = ()
    is_favre: bool = False
    is_interpolated: bool = False

    @property
    def density(self) -> Array:
        """The ``(M,)`` mean density, or 1 without Favre weighting."""
        return self.mean[-1] if self.is_favre else np.ones(self.n_locations)

    @property
    def density_name(self) -> str:
        return self.averaged[-1][0] if self.is_favre else ""

    @property
    def averages(self) -> dict[str, Array]:
        """The ``(components, M)`` mean of each averaged array."""
        ends = len(self.names) + np.cumsum([width for _, width in self.averaged], dtype=int)
        spans = zip(self.averaged, ends, strict=True)
        return {name: self.mean[end - width : end] for (name, width), end in spans}

    @property
    def all_times(self) -> Array:
        """The times of the included and the excluded snapshots."""
        return np.union1d(self.times, self.trace.times)

    @property
    def n_locations(self) -> int:
        return self.mean.shape[1]

    @property
    def has_batches(self) -> bool:
        """False if the run is too short, or was mostly saved in format version 1."""
        covered = self.batches.weights.sum()
        return bool(len(self.batches) >= MIN_BATCH_COUNT and covered >= 0.5 * self.weights.sum())

    @np.errstate(all="ignore")
    def find_fluctuating(self, columns: slice | Array = slice(None)) -> Array:
        """Return the ``(P, M)`` mask of the variances that exceed the input's round-off."""
        magnitude = np.abs(self.mean[: len(self.names), columns])
        magnitude = np.maximum(magnitude, np.minimum(magnitude.max(0), 1))
        round_off = np.maximum(np.finfo(self.head.dtype).eps * magnitude, 1e-18)
        return packed.extract_diagonal(self.covariance[:, columns]) > round_off**2

    @np.errstate(all="ignore")
    def compute_effective_samples(self, columns: slice | Array = slice(None)) -> Array:
        """Return the ``(M,)`` sample sizes N (1 - r) / (1 + r), for an autocorrelation r ** lag.

        That of a smooth signal decays like r ** (lag ** power) instead, with a power of up to 2.
        The lags 1 and 2 give the power, and the r that decays in the same time. Uneven weights
        allow no more than sum(w) ** 2 / sum(w ** 2).
        """
        count, variance = len(self.times), _sum_variances(self.covariance[:, columns])
        correlations = 1 - self.jumps[:, columns] / (2 * (count - 1) * variance)
        decay_1, decay_2 = -np.log(np.clip(correlations, 1e-9, 1 - 1e-15))
        power = np.clip(np.log2(decay_2 / decay_1), 1, 2)
        correlation = np.exp(-np.maximum(decay_1, decay_1 ** (1 / power)))
        maximum = self.weights.sum() ** 2 / (self.weights**2).sum()
        return np.maximum(np.minimum(count * (1 - correlation) / (1 + correlation), maximum), 1)

    @np.errstate(all="ignore")
    def append_remainder(self, name: str) -> Moments:
        """Append a tracer that is 1 minus the sum of the others, with their autocorrelation."""
        count, covariance = len(self.names), packed.append_remainder(self.covariance)
        growth = np.nan_to_num(covariance[-1] / _sum_variances(self.covariance))

        def insert_row(channels: Array) -> Array:
            return np.insert(channels, count, 1 - channels[:count].sum(0), axis=0)

        return replace(
            self,
            names=(*self.names, name),
            mean=insert_row(self.mean),
            covariance=covariance,
            jumps=self.jumps * (1 + growth),
            head=np.array([insert_row(snapshot) for snapshot in self.head]),
            tail=np.array([insert_row(snapshot) for snapshot in self.tail]),
            observations=replace(self.observations, values=insert_row(self.observations.values)),
            trace=self.trace.append_remainder(),
            batches=self.batches.append_remainder(),
            segments=tuple(segment.append_remainder(name) for segment in self.segments),
        )

    def select_tracers(self, names: Sequence[str]) -> Moments:
        """Keep the tracers ``names``, in that order."""
        return self.aggregate_tracers({name: [name] for name in names})

    @np.errstate(all="ignore")
    def aggregate_tracers(self, groups: Mapping[str, Sequence[str]]) -> Moments:
        """Replace the tracers by the sum of each group. An empty group gives 0."""
        members = [[self.names.index(name) for name in names] for names in groups.values()]
        channels = [*members, *([index] for index in range(len(self.names), len(self.mean)))]
        covariance = packed.aggregate_covariance(self.covariance, members)
        mean, is_invalid = packed.aggregate_variables(self.mean, channels), np.isnan(self.mean[0])
        mean[: len(groups), is_invalid] = covariance[:, is_invalid] = np.nan
        ratio = np.nan_to_num(_sum_variances(covariance) / _sum_variances(self.covariance), nan=1)
        values = packed.aggregate_variables(self.observations.values, members)
        return replace(
            self,
            names=tuple(groups),
            mean=mean,
            covariance=covariance,
            jumps=self.jumps * ratio,
            head=np.array([packed.aggregate_variables(rows, channels) for rows in self.head]),
            tail=np.array([packed.aggregate_variables(rows, channels) for rows in self.tail]),
            observations=replace(self.observations, values=values),
            trace=self.trace.aggregate_tracers(members),
            batches=self.batches.aggregate_tracers(members),
            segments=tuple(segment.aggregate_tracers(groups) for segment in self.segments),
        )

    def _select_averages(self, averaged: tuple[tuple[str, int], ...]) -> Moments:
        widths = {"": len(self.names), **dict(self.averaged)}  # The tracers' channels come first.
        owners = np.repeat(list(widths), list(widths.values()))
        rows = np.hstack([np.flatnonzero(owners == name) for name in ("", *dict(averaged))])
        fields = {key: getattr(self, key)[..., rows, :] for key in ("mean", "head", "tail")}
        segments = tuple(segment._select_averages(averaged) for segment in self.segments)
        return replace(self, averaged=averaged, segments=segments, **fields)

    def align(self, other: Moments) -> Moments:
        """Return ``other`` with these channels in this order, dropping additional averages."""
        is_compatible = set(self.averaged) <= set(other.averaged)
        is_compatible &= self.density_name == other.density_name
        if not is_compatible or sorted(self.names) != sorted(other.names):
            arrays = [", ".join([*part.names, *part.averages]) for part in (self, other)]
            raise InputError(
                f"Moments of {arrays[0]} cannot be merged with those of {arrays[1]}: "
                "choose the same tracers, averaged arrays and density."
            )
        if self.is_interpolated != other.is_interpolated:
            raise InputError(
                "Only one set of moments has points interpolated from the cells, so they cannot "
                "be merged. Add the steps with 'turboregimes accumulate', or start a new file."
            )
        if dropped := [name for name in other.averages if name not in self.averages]:
            MomentsCode.AVERAGES_IGNORED.emit(names=dropped)
        if other.averaged != self.averaged:
            other = other._select_averages(self.averaged)
        return other if other.names == self.names else other.select_tracers(self.names)

    def exclude_segments(self, times: Array) -> Moments:
        """Remove each segment that holds any of ``times``, unless under 2 snapshots remain."""
        kept = [part for part in self.segments if not match_times(part.times, times).any()]
        return self._rebuild_from(kept) if sum(len(part.times) for part in kept) >= 2 else self

    def _rebuild_from(self, segments: Sequence[Moments]) -> Moments:
        joined = functools.reduce(_join, segments)
        removed_times = np.setdiff1d(self.times, joined.times)
        return replace(
            joined,
            observations=self.observations[np.isin(self.observations.times, joined.times)],
            trace=self.trace,
            batches=self.batches[~self.batches.find_containing(removed_times)],
            segments=tuple(segments),
        )

    def to_segment(self) -> Moments:
        """Drop the samples, which only the whole series needs."""
        count = len(self.names)
        trace, batches = SpatialSums.create_empty(count), Batches.create_empty(count)
        return replace(self, observations=self.observations[:0], trace=trace, batches=batches)

    def merge(self, other: Moments) -> Moments:
        """Return the moments of both series together. No time is counted twice."""
        other = self.align(other)
        if self.n_locations != other.n_locations:
            raise InputError(
                f"Moments of {self.n_locations} and {other.n_locations} locations cannot be merged."
            )
        for whole, part in ((self, other), (other, self)):
            if match_times(part.times, whole.times).all() and _has_equal_ends(whole, part):
                return whole
        if (shared := other.times[match_times(other.times, self.times)]).size:
            raise InputError(
                f"Both sets of moments hold the times {shared[0]:g} to {shared[-1]:g}, which would "
                "count twice. Add the time steps to one of them instead."
            )
        merged = _join(*sorted((self, other), key=lambda part: part.times[0]))
        segments = [item for part in (self, other) for item in part.segments or [part.to_segment()]]
        segments.sort(key=lambda segment: segment.times[0])
        is_covered = np.append(self.find_covered(other.times), other.find_covered(self.times))
        if is_covered.any() and not _has_consistent_weights(merged):
            # The snapshot after a short gap starts a segment, whose head allows reweighting it.
            merged = merged._rebuild_from(segments)
            if not _has_consistent_weights(merged):
                raise InputError(
                    f"The times {other.times[0]:g} to {other.times[-1]:g} lie between accumulated "
                    "ones, whose weights cannot be changed now. Accumulate all the steps anew."
                )
        return replace(merged, segments=_coalesce_segments(segments, merged.weights))

    def find_covered(self, times: Array) -> Array:
        """Return the mask of the ``times`` that lie within an interval that a snapshot weights."""
        after = np.minimum(np.searchsorted(self.times, times), len(self.times) - 1)
        interval = self.times[after] - self.times[after - 1]
        is_inside = (self.times[0] < times) & (times < self.times[-1])
        return is_inside & (interval <= _MAX_STEP_RATIO * self.weights[after])


def compute_weights(times: Array, all_times: Array) -> Array:
    """Return the interval of ``all_times`` that ends at each time. A gap counts as one step."""
    if len(all_times) < 2:
        return np.zeros(len(times))
    steps = np.diff(all_times)
    medians = np.sort(sliding_window_view(np.pad(steps, 2, mode="reflect"), 5), axis=1)[:, 2]
    steps = np.where(steps > MIN_GAP_STEPS * medians, medians, steps)
    return np.concatenate([steps[:1], steps])[np.searchsorted(all_times, times)]


def _sum_variances(covariance: Array) -> Array:
    return packed.extract_diagonal(covariance).sum(0)


def _has_consistent_weights(moments: Moments) -> bool:
    actual, expected = moments.weights, compute_weights(moments.times, moments.all_times)
    return np.allclose(actual / actual.sum(), expected / expected.sum(), _WEIGHT_TOLERANCE, 0)


def pair_end_snapshots(first: Moments, second: Moments) -> list[tuple[float, Array, Array]]:
    """Return the time and both ``(C, M)`` snapshots where both series start or end together."""
    ends = ((0, first.head[0], second.head[0]), (-1, first.tail[1], second.tail[1]))
    return [
        (first.times[index], *snapshots)
        for index, *snapshots in ends
        if match_times(second.times[[index]], first.times[[index]])[0]
    ]


def _has_equal_ends(whole: Moments, part: Moments) -> bool:
    return all(np.allclose(a, b, equal_nan=True) for _, a, b in pair_end_snapshots(whole, part))


def _coalesce_segments(sorted_parts: list[Moments], weights: Array) -> tuple[Moments, ...]:
    """Join overlapping parts, then the neighbours that are shortest relative to their position."""
    segments: list[Moments] = []
    for part in sorted_parts:
        overlaps = segments and part.times[0] < segments[-1].times[-1]
        segments.append(_join(segments.pop(), part) if overlaps else part)
    follows_gap = weights > _MAX_STEP_RATIO * np.minimum(np.roll(weights, 1), np.roll(weights, -1))
    while len(segments) > MAX_SEGMENTS:
        edges = np.cumsum([0, *(len(part.times) for part in segments)])
        # A cut inside a segment loses all of it. That loss is relative to the snapshots before the
        # segment, plus a negligible part of the run. Gaps join last, so that they can be filled.
        losses = edges[2:] / (edges[:-2] + edges[-1] / 32)
        first = int(np.lexsort([losses, follows_gap[edges[1:-1]]])[0])
        segments[first : first + 2] = [_join(*segments[first : first + 2])]
    return tuple(segments)


@np.errstate(all="ignore")
def _join(early: Moments, late: Moments) -> Moments:
    """Combine two series with no time in common, of which ``early`` starts first."""
    times = np.concatenate([early.times, late.times])
    weights, order = np.concatenate([early.weights, late.weights]), np.argsort(times)
    trace = early.trace.merge(late.trace, fixed_times=early.times)
    true_weights = compute_weights(times, np.union1d(times, trace.times))
    is_consecutive = early.times[-1] < late.times[0]

    # The true intervals of a series' end snapshots are only known now, so those are reweighted.
    terms, batches = [], []
    for part, start in ((early, 0), (late, len(early.times))):
        terms.append((part.weights.sum(), part.mean))
        if is_consecutive or len(part.times) == 1:
            end = start + len(part.times) - 1
            for index, snapshot in ((start, part.head[0]), (end, part.tail[1])):
                terms.append((true_weights[index] - weights[index], snapshot))
                weights[index] = true_weights[index]
        is_single = len(part.times) == len(part.batches) == 1
        batch_weights = true_weights[[start]] if is_single else part.batches.weights
        batches.append(replace(part.batches, weights=batch_weights))

    mean, covariance = _pool_moments(early, late, terms, weights.sum())
    jumps = early.jumps + late.jumps + (_compute_joint_jumps(early, late) if is_consecutive else 0)
    if early.find_covered(late.times).any():  # Interleaving shortens the steps.
        jumps *= max(len(early.times), len(late.times)) / len(order)
    tail = max(early, late, key=lambda part: part.times[-1]).tail
    if is_consecutive and len(late.times) == 1:
        tail = np.array([early.tail[1], late.tail[1]])
    return replace(
        early,
        times=times[order],
        weights=weights[order],
        mean=mean,
        covariance=covariance,
        jumps=jumps,
        head=early.head if len(early.times) > 1 else np.array([early.head[0], late.head[0]]),
        tail=tail,
        observations=early.observations.merge(late.observations),
        trace=trace,
        batches=Batches.merge(*batches),
    )


def _pool_moments(
    early: Moments, late: Moments, terms: list[tuple[float, Array]], duration: float
) -> tuple[Array, Array]:
    """Return the mean and covariance. ``terms`` are weights with ``(C, M)`` means or snapshots."""

    def compute_mass(weight: float, values: Array) -> Array:
        return weight * values[-1].astype(float) if early.is_favre else np.array(weight)

    masses = [(compute_mass(weight, values), values) for weight, values in terms if weight]
    total, tracers = sum(mass for mass, _ in masses), slice(len(early.names))
    mean = early.mean + sum(mass / total * (values - early.mean) for mass, values in masses)
    if early.is_favre:
        mean[-1] = total / duration
    covariance = compute_mass(early.weights.sum(), early.mean) / total * early.covariance
    covariance += compute_mass(late.weights.sum(), late.mean) / total * late.covariance
    for mass, values in masses:
        covariance += mass / total * packed.compute_outer_products(values[tracers] - mean[tracers])
    return mean, covariance


def _compute_joint_jumps(early: Moments, late: Moments) -> Array:
    """Return the ``(2, M)`` contribution to `Moments.jumps` where ``late`` follows ``early``."""
    tracers = slice(len(early.names))
    (penultimate, last), (first, second) = early.tail[:, tracers], late.head[:, tracers]

    def compute_jump(before: Array, after: Array) -> Array:
        return ((after.astype(float) - before) ** 2).sum(0)

    lag_2 = compute_jump(penultimate, first)
    if len(late.times) > 1:
        lag_2 += compute_jump(last, second) - compute_jump(first, second)
    return np.array([compute_jump(last, first), lag_2])


def select_locations(moments: Moments, columns: slice | Array, is_first: bool) -> Moments:
    """Return the piece at the locations ``columns``. Only the first keeps the sums over space."""
    indices, slots = np.full((2, moments.n_locations), -1)
    indices[columns] = np.arange(len(indices[columns]))
    slots[moments.batches.locations] = np.arange(len(moments.batches.locations))
    observations = moments.observations[indices[moments.observations.locations] >= 0]
    sampled = np.flatnonzero(slots[columns] >= 0)
    trace, batches = moments.trace, moments.batches.select_locations(slots[columns][sampled])
    if not is_first:
        trace = replace(trace, sums=np.zeros_like(trace.sums))
        batches = replace(batches, totals=np.zeros_like(batches.totals))
    return replace(
        moments,
        **{key: getattr(moments, key)[..., columns] for key in LOCATION_FIELDS},
        observations=replace(observations, locations=indices[observations.locations]),
        trace=trace,
        batches=replace(batches, locations=sampled),
        segments=tuple(select_locations(part, columns, is_first) for part in moments.segments),
    )


def concatenate_locations(pieces: Sequence[Moments]) -> dict[str, Any]:
    """Return the concatenated `LOCATION_FIELDS` of ``pieces``."""
    return {
        key: np.concatenate([getattr(part, key) for part in pieces], -1) for key in LOCATION_FIELDS
    }


def assemble_pieces(pieces: Sequence[Moments]) -> Moments:
    """Combine the moments of the same snapshots at different locations."""
    observations, batches, start = [], [], 0
    for part in pieces:
        sample = part.observations
        observations.append(replace(sample, locations=sample.locations + start))
        batches.append(replace(part.batches, locations=part.batches.locations + start))
        start += part.n_locations
    segments = zip(*(part.segments for part in pieces), strict=True)
    return replace(
        pieces[0],
        **concatenate_locations(pieces),
        observations=Observations.merge(*observations),
        trace=replace(pieces[0].trace, sums=np.sum([part.trace.sums for part in pieces], 0)),
        batches=Batches.concatenate_locations(batches),
        segments=tuple(map(assemble_pieces, segments)),
    )
