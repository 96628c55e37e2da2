"""Incremental moments: screen new snapshots, check that they continue the run, and merge them."""

from __future__ import annotations

import functools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike

from ..arrays import Array, match_times
from ..errors import InputError
from ..parallel import SERIAL, Communicator
from ..summary.moments_diagnostics import MomentsCode
from .batches import SpatialSums, sample_by_index, sample_by_position
from .geometry import Geometry
from .moments import Moments, pair_end_snapshots
from .screening import accept_leading_outliers, classify_snapshots, group_invalid
from .settings import DENSITY
from .sums import SeriesSchema, SnapshotSource, compute_moments, split_into_tiles

# Snapshot counts at which a new segment starts: each is 1.5 times the previous one.
_SEGMENT_EDGES = np.round(4 * 1.5 ** np.arange(60)).astype(int)
# These three are relative to the sum of the tracers.
_VALUE_TOLERANCE = 1e-4  # at one location; allows for export as text
_MEAN_TOLERANCE = 1e-5  # of a spatial mean
_MIN_JUMP = 0.005  # of a spatial mean
_MAX_JUMP_RANGES = 4  # times the peak-to-peak range of a spatial mean
_MIN_WINDOW_LENGTH = 10  # snapshots, to estimate that range
# A restart must not rewrite this fraction of the saved snapshots. The first one is not enough, as
# two designs can start from the same initial condition.
_INITIAL_FRACTION = 0.25


class RunMismatchError(InputError):
    """The snapshots belong to a different run than the saved moments."""

    def __init__(self, evidence: str) -> None:
        super().__init__(
            f"The input belongs to a different run than the saved moments: {evidence}. "
            "Accumulate each design into its own file."
        )


@dataclass
class MomentAccumulator:
    """Extends ``moments`` from snapshot sources. Every method is collective over the ``ranks``.

    Runs are told apart by values alone: a case can be moved, and designs can share their times.
    """

    moments: Moments | None = None
    keep_all: bool = False  # Accept invalid snapshots and jumps.
    ranks: Communicator = SERIAL
    is_same_run: bool = False  # New snapshots are known to continue the run, and need no check.

    @property
    def times(self) -> Array:
        return self.moments.times if self.moments else np.empty(0)

    def update(self, source: SnapshotSource) -> None:
        """Add the valid snapshots of ``source``, and emit a diagnostic for the others."""
        new, statuses = self.read_valid(source)
        emit_exclusions(statuses, source.times)
        if new:
            self.merge(new)

    def read_valid(self, source: SnapshotSource) -> tuple[Moments | None, Array]:
        """Return the unmerged moments of the valid snapshots, and each snapshot's status."""
        earlier, sampled = self.moments, self._sample_locations(source.schema)

        def read_part(indices: Array) -> Moments:
            part = compute_moments(source, indices, sampled)
            return earlier.align(part) if earlier else part

        edges, count = _SEGMENT_EDGES - len(self.times), len(source.times)
        segments = np.split(np.arange(count), edges[(edges > 0) & (edges < count)])
        parts = [read_part(indices) for indices in segments]
        trace = earlier.trace if earlier else SpatialSums.create_empty(len(source.schema.names))
        for part in parts:
            trace = trace.merge(part.trace, fixed_times=self.times)
        statuses = classify_new_snapshots(trace.sum_over_ranks(self.ranks))
        statuses = statuses[np.searchsorted(trace.times, source.times)] * (not self.keep_all)
        # With the whole trace, an excluded snapshot's neighbour does not inherit its weight.
        valid_parts = [
            replace(part if len(valid) == len(indices) else read_part(valid), trace=trace)
            for part, indices in zip(parts, segments, strict=True)
            if len(valid := indices[statuses[indices] == 0])
        ]
        if earlier and not valid_parts:  # The trace still grows, so a lasting change is accepted.
            self.moments = replace(earlier, trace=trace)
        return functools.reduce(Moments.merge, valid_parts) if valid_parts else None, statuses

    def merge(self, new: Moments) -> Moments:
        """Merge ``new``, unless it is from a different run, and return the result."""
        if not self.is_same_run:
            self.verify_run(new, new.times[0])
        self.moments, self.is_same_run = self.moments.merge(new) if self.moments else new, True
        return self.moments

    def _sample_locations(self, schema: SeriesSchema) -> Array:
        counts, positions = schema.geometry.counts, schema.geometry.positions
        if self.moments and len(self.moments.batches):
            return self.moments.batches.locations
        if positions is None:
            return sample_by_index(len(counts), len(schema.names))
        return sample_by_position(positions, counts, len(schema.names), self.ranks)

    def verify_run(self, new: Moments, input_start: float) -> None:
        """Raise `RunMismatchError` if ``new``, of a series from ``input_start``, is another run.

        If it reproduces the last saved snapshot, later steps are known to continue the run.
        """
        if not (saved := self.moments):
            return
        new = saved.align(new)
        saved_sums, new_sums = (_select_used_sums(part, self.ranks) for part in (saved, new))
        changed = _find_changed_means(saved_sums, new_sums).tolist()
        for time, *snapshots in pair_end_snapshots(saved, new):
            expected, actual = (snapshot[: len(saved.names)] for snapshot in snapshots)
            if self.ranks.sum(_find_differences(expected, actual, _VALUE_TOLERANCE).any()):
                changed.append(time)
        # A restart can rewrite the latest steps, but not the initial ones.
        changed, first, last = np.unique(changed), saved.times[:1], saved.times[-1:]
        initial = changed[match_times(changed, _get_initial_times(saved.times))]
        if len(initial) and (input_start <= first or match_times(np.array([input_start]), first)):
            raise RunMismatchError(f"its values at t = {initial[0]:g} differ from the saved ones")
        if not self.keep_all:
            _check_continuity(saved_sums, new_sums, saved.names)
        self.is_same_run = match_times(last, new.times)[0] and not match_times(last, changed)[0]


def classify_new_snapshots(trace: SpatialSums) -> Array:
    """Return the statuses for accumulating: no location may be lost, and the start-up is kept."""
    statuses = classify_snapshots(trace, max_missing=0)
    accept_leading_outliers(statuses)
    return statuses


def emit_exclusions(statuses: Array, times: Array) -> None:
    for values in group_invalid(statuses, times):
        MomentsCode.SNAPSHOTS_EXCLUDED.emit(**values)


def select_probe_times(saved_times: Array, input_times: Array) -> Array:
    """Return the times to verify: the first shared one, the last initial one and the last."""
    shared = input_times[match_times(input_times, saved_times)]
    initial = shared[match_times(shared, _get_initial_times(saved_times))]
    return np.unique([*shared[:1], *initial[-1:], *shared[-1:]])


def _get_initial_times(times: Array) -> Array:
    return times[: 1 + int(_INITIAL_FRACTION * len(times))]


def _select_used_sums(moments: Moments, ranks: Communicator) -> SpatialSums:
    trace = moments.trace.sum_over_ranks(ranks)
    return trace[match_times(trace.times, moments.times) & (trace.valid_counts > 0)]


@np.errstate(all="ignore")
def _find_differences(expected: Array, actual: Array, tolerance: float) -> Array:
    return (np.abs(actual - expected) > tolerance * np.abs(expected).sum(0)).any(0)


def _find_changed_means(saved: SpatialSums, new: SpatialSums) -> Array:
    """Return the shared times at which the spatial means over the same locations differ."""
    new = new[match_times(new.times, saved.times)]
    saved = saved[_find_nearest(saved.times, new.times)]
    differs = _find_differences(saved.compute_levels()[0], new.compute_levels()[0], _MEAN_TOLERANCE)
    return saved.times[differs & np.isclose(saved.valid_counts, new.valid_counts, rtol=1e-9)]


def _check_continuity(saved: SpatialSums, new: SpatialSums, names: Sequence[str]) -> None:
    """Compare the spatial means at the closest pair of times with their variation around it."""
    counts = len(saved.times), len(new.times)
    if not min(counts) or max(counts) < _MIN_WINDOW_LENGTH:
        return
    nearest = _find_nearest(saved.times, new.times)
    gaps = np.abs(saved.times[nearest] - new.times)
    index = len(gaps) - 1 - int(gaps[::-1].argmin())  # the latest, if times are shared
    expected = saved.compute_levels()[0][:, nearest[index]]
    actual = new.compute_levels()[0][:, index]
    min_jump = _MIN_JUMP * np.abs(expected).sum()
    if ((np.abs(expected) < min_jump) != (np.abs(actual) < min_jump)).any() and gaps[index]:
        return  # A stream opens, closes or first reaches the mesh.
    ranges, durations = [], []
    for sums in (saved, new):
        length = max(len(sums.times) // 2, _MIN_WINDOW_LENGTH)
        window = sums[np.argsort(np.abs(sums.times - new.times[index]))[:length]]
        ranges.append(np.ptp(window.compute_levels()[0], axis=1))
        durations.append(np.ptp(window.times))
    # The means can keep drifting during a gap in time that is longer than the windows.
    extrapolation = max(gaps[index] / max(durations), 1)
    limit = np.maximum(_MAX_JUMP_RANGES * extrapolation * np.maximum(*ranges), min_jump)
    if (excess := np.abs(actual - expected) - limit).max() > 0:
        tracer = excess.argmax()
        raise RunMismatchError(
            f"the spatial mean of {names[tracer]} is {actual[tracer]:.4g} at "
            f"t = {new.times[index]:g}, against a saved {expected[tracer]:.4g} at "
            f"t = {saved.times[nearest[index]]:g} (Keep All Snapshots accepts such a jump)"
        )


def _find_nearest(sorted_times: Array, times: Array) -> Array:
    return np.searchsorted((sorted_times[:-1] + sorted_times[1:]) / 2, times)


class SnapshotBuffer:
    """A `SnapshotSource` of ``(channels, locations)`` snapshots that wait to be accumulated."""

    def __init__(self, schema: SeriesSchema, location_count: int) -> None:
        """Set the capacity, which amortises a merge and bounds the memory."""
        self.schema, self.snapshots, count = schema, dict[float, Array](), max(location_count, 1)
        self.capacity = int(np.clip(max(min(32, 8_000_000 // count), 65_536 // count), 6, 2048))

    @property
    def times(self) -> Array:
        return np.array(sorted(self.snapshots))

    def read_tiles(self, indices: Array) -> Iterator[Array]:
        times = self.times
        for part in split_into_tiles(indices, len(self.schema.geometry.counts)):
            yield np.array([self.snapshots[time] for time in times[part]]).swapaxes(0, 1)

    def flush_into(self, accumulator: MomentAccumulator) -> None:
        """Empty the buffer even on an error, which would otherwise block all later snapshots."""
        try:
            if self.snapshots:
                accumulator.update(self)
        finally:
            self.snapshots.clear()


class Accumulator:
    """Takes snapshots one at a time, for instance from a running solver.

    An invalid snapshot is kept out of the moments, and a start-up transient can be left out later.

    Parameters
    ----------
    names : sequence of str
        The tracers, in the order of each snapshot's columns.
    resume : Moments, optional
        Earlier moments of the same locations, to continue.

    Examples
    --------
    >>> accumulator = Accumulator(["air", "fuel"])
    >>> for time, fuel in enumerate([0.1, 0.3]):
    ...     accumulator.add(time, [[1 - fuel, fuel]])
    >>> accumulator.moments().mean.round(3).tolist()
    [[0.8], [0.2]]
    """

    def __init__(self, names: Sequence[str], resume: Moments | None = None) -> None:
        self._names, self._accumulator = tuple(names), MomentAccumulator(resume, is_same_run=True)
        self._buffer = resume and self._create_buffer(resume.n_locations, resume.density_name)

    def add(self, time: float, snapshot: ArrayLike, density: ArrayLike | None = None) -> None:
        """Take a copy of one snapshot, unless its time was already added.

        Parameters
        ----------
        time : float
            In any unit, the same for all snapshots.
        snapshot : (locations, tracers)
        density : (locations,), optional
            For Favre moments. Give it with every snapshot, or with none.
        """
        values, is_favre = np.array(snapshot, ndmin=2), density is not None
        buffer = self._buffer or self._create_buffer(len(values), DENSITY if is_favre else "")
        if values.shape != (shape := (len(buffer.schema.geometry.counts), len(self._names))):
            raise InputError(
                f"The snapshot at time {time:g} has shape {values.shape}, not {shape}."
            )
        if is_favre != buffer.schema.is_favre:
            raise InputError(f"Give the density with every snapshot, or with none (time={time:g}).")
        if is_favre:
            if np.shape(density) != shape[:1]:
                raise InputError(
                    f"The density needs the shape {shape[:1]}, got {np.shape(density)}."
                )
            values = np.column_stack([values, np.asarray(density, np.result_type("f4", values))])
        self._buffer, times = buffer, np.array([time])
        if earlier := self._accumulator.moments:
            # A later time can only repeat the last one, which avoids a search of all the others.
            if match_times(times, earlier.times[-3 if time > earlier.times[-1] else 0 :])[0]:
                return
            if earlier.find_covered(times)[0]:
                raise InputError(f"The time {time:g} lies between earlier ones. Add them in order.")
        buffer.snapshots.setdefault(float(time), values.T)
        if len(buffer.snapshots) >= buffer.capacity:
            buffer.flush_into(self._accumulator)

    def moments(self) -> Moments:
        """Return the moments so far, for `cluster_mixing` or to save with `MeshMoments`."""
        if self._buffer:
            self._buffer.flush_into(self._accumulator)
        if self._accumulator.moments is None:
            raise InputError("No usable snapshot has been added yet.")
        return self._accumulator.moments

    def _create_buffer(self, location_count: int, density_name: str) -> SnapshotBuffer:
        averaged = ((density_name, 1),) if density_name else ()
        geometry = Geometry.from_weights(location_count)
        schema = SeriesSchema(self._names, geometry, averaged, is_favre=bool(averaged))
        return SnapshotBuffer(schema, location_count)
