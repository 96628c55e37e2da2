"""Screening: detect invalid snapshots, a start-up transient and drift, and exclude them.

The tests work on ``levels``: ``(series, T)`` spatial means and root mean squares of the tracers.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ..arrays import MAX_VARIANCE, Array, compute_student_quantile, find_runs, match_times
from ..diagnostics import Diagnostic, collect_diagnostics
from ..errors import InputError
from ..parallel import SERIAL, Communicator
from ..summary.moments_diagnostics import MomentsCode, format_snapshots
from ..summary.moments_diagnostics import SnapshotStatus as Status
from . import packed
from .batches import SpatialSums
from .moments import Moments
from .sums import SnapshotSource, compute_moments

_MAX_SERIES_LENGTH = 4000  # snapshots; longer series are decimated
# Invalid snapshots
_MAX_MISSING_FRACTION = 0.05  # of the locations; a smaller loss masks them and keeps the snapshot
_FREQUENT_FRACTION = 0.1  # of the snapshots
_MIN_QUARTILE_SNAPSHOTS = 5
_OUTLIER_RANGES = 6  # interquartile ranges beyond the quartiles: 9 standard deviations if normal
_MIN_OUTLIER_SHIFT = 0.02  # of a tracer's magnitude
_MIN_SUM_SHIFT = 0.005  # the same for the tracers' sum, which the flow hardly changes
_DIVERGENCE_RATIO = 3  # to the typical root mean square
_MAX_GLITCH_LENGTH = 3  # snapshots
_MAX_GLITCHES = 4  # More frequent events are physical, such as a pulsed jet.
# Stationarity
_MIN_STATIONARITY_SNAPSHOTS = 8
_NEGLIGIBLE_CHANGE = 0.05  # of the local fluctuation
_MIN_DRIFT = 0.3  # of the local fluctuation, over the whole run
_EVIDENT_DRIFT = 1.0  # the same; this needs no test if a ramp or a step explains the series
_MIN_RAMP_FRACTION, _MIN_STEP_FRACTION = 0.7, 0.85  # of a series' variance
_FALSE_ALARM_RATE = 2e-4  # per series and test
_MIN_BATCH_EXCESS = 0.75  # of the stationary variance, in one batch: 5 % of the whole run's
_BATCH_EXCESS_RANGES = 3  # times the range of the later half's batches
_ABSENT_VARIANCE = 0.01  # of the median tracer's variance


@dataclass(frozen=True)
class ScreenedMoments:
    """Moments ready for clustering, with the diagnostics of reading and screening them."""

    moments: Moments
    left_out: Array  # indices among all the snapshots
    diagnostics: tuple[Diagnostic, ...] = ()


def screen_moments(
    moments: Moments,
    source: SnapshotSource | None = None,
    keep_all: bool = False,
    ranks: Communicator = SERIAL,
    input_diagnostics: Sequence[Diagnostic] = (),
) -> ScreenedMoments:
    """Exclude invalid snapshots and, unless a time range set the start, the start-up transient.

    If any must go, the others are read again from ``source``; without one, whole segments go.
    """
    local_trace, all_times = moments.trace, moments.all_times
    trace = local_trace.sum_over_ranks(ranks)
    if not trace.valid_counts.any():
        left_out = np.flatnonzero(~match_times(all_times, moments.times))
        return ScreenedMoments(moments, left_out, tuple(input_diagnostics))
    times, statuses = trace.times, classify_snapshots(trace)
    levels, start = np.vstack(trace.compute_levels()), 0
    noise, departures = _measure_local_fluctuations(moments, times[statuses != Status.VALID], ranks)
    if times[0] == all_times[0]:  # Format version 1 has no spatial sums of the start.
        start = accept_leading_outliers(statuses)
        valid = start + np.flatnonzero(statuses[start:] == Status.VALID)
        if length := _find_transient_length(levels[:, valid], noise):
            start = int(valid[length])
        if count := _count_transient_batches(departures):
            first, last = np.searchsorted(times, moments.batches.spans[count - 1])
            start = start if start > first else int(last) + 1

    is_transient, is_valid = np.arange(len(times)) < start, statuses == Status.VALID
    is_cut = is_transient & (not trace.has_explicit_start)
    was_used = match_times(times, moments.times)
    is_excluded = was_used & (~is_valid | is_cut) & (not keep_all)
    if is_excluded.any():
        if len(moments.times) - np.count_nonzero(is_excluded) < 2:
            invalid = describe_invalid(statuses, times)
            raise InputError(f"Fewer than two snapshots are fit to use, without {invalid}.")
        if source is None:
            moments = moments.exclude_segments(times[is_excluded])
        else:
            del moments  # A large mesh has no memory for two.
            indices = np.flatnonzero(~is_excluded)
            moments = replace(compute_moments(source, indices, ranks=ranks), trace=local_trace)
        if not noise.any():  # An invalid first snapshot had corrupted every batch.
            noise = _measure_local_fluctuations(moments, times[:0], ranks)[0]

    is_used, indices = match_times(times, moments.times), np.searchsorted(all_times, times)
    with collect_diagnostics() as diagnostics:
        first_used = is_used.argmax() if is_cut.any() else 0
        if first_used:
            count = indices[first_used]
            MomentsCode.TRANSIENT_EXCLUDED.emit(
                count=count, total=len(all_times), end=all_times[count]
            )
        for values in group_invalid(statuses * ~is_used, times, indices):
            MomentsCode.SNAPSHOTS_EXCLUDED.emit(**values)
        if count := np.count_nonzero((was_used & ~is_used & is_valid)[first_used:]):
            MomentsCode.SEGMENT_EXCLUDED.emit(count=count)
        for values in group_invalid(statuses * is_used, times, indices):
            MomentsCode.INVALID_SNAPSHOTS_INCLUDED.emit(**values)
        stationary = levels[:, is_used & ~is_transient & is_valid]
        if (row := _find_drifting_series(stationary, noise)) is not None:
            early, late = (part.mean() for part in np.array_split(stationary[row], 4)[::3])
            is_rms, tracer = divmod(row, len(moments.names))
            MomentsCode.DRIFT.emit(
                name=moments.names[tracer], is_rms=is_rms, early=early, late=late
            )
        elif (is_used & is_transient).any():
            MomentsCode.TRANSIENT_INCLUDED.emit(start=moments.times[0], end=times[start])
    left_out = np.flatnonzero(~match_times(all_times, moments.times))
    return ScreenedMoments(moments, left_out, (*diagnostics, *input_diagnostics))


def classify_snapshots(trace: SpatialSums, max_missing: float = _MAX_MISSING_FRACTION) -> Array:
    """Return each snapshot's `SnapshotStatus`; ``max_missing`` is a fraction of the locations."""
    counts = trace.valid_counts
    if not counts.any():
        return np.full(len(counts), Status.NOT_FINITE)
    missing = 1 - counts / np.quantile(counts[counts > 0], 0.75, method="higher")
    is_incomplete = missing > max_missing + 1e-9
    # Masking locations that are often missing loses less than excluding all those snapshots.
    if np.count_nonzero(is_incomplete) > max(_MAX_GLITCHES, _FREQUENT_FRACTION * len(missing)):
        is_incomplete &= missing > is_incomplete.mean()
    statuses = np.where(is_incomplete, Status.NOT_FINITE, Status.VALID)
    mean, rms = trace.compute_levels()
    if rms.any():  # All-zero snapshots are outliers, however many there are.
        statuses[~is_incomplete & ~rms.any(0)] = Status.OUTLIER
    # A divergence masks its own onset, so the remaining snapshots are classified again.
    while len(valid := np.flatnonzero(statuses == Status.VALID)) >= _MIN_QUARTILE_SNAPSHOTS:
        columns = valid if statuses.any() else slice(None)
        statuses[valid] = _classify_outliers(mean[:, columns], rms[:, columns])
        if not statuses[valid].any():
            break
    return statuses


def accept_leading_outliers(statuses: Array) -> int:
    """Mark the outliers at the start, which are the start-up itself, as valid, and count them."""
    count = int(np.cumprod(statuses == Status.OUTLIER).sum())
    statuses[:count] = Status.VALID
    return count


def group_invalid(
    statuses: Array, times: Array, indices: Array | None = None
) -> Iterator[dict[str, Any]]:
    """Yield the arguments of `format_snapshots` for each invalid status that occurs."""
    for status in map(Status, np.unique(statuses[statuses != Status.VALID])):
        ends = np.array([(run.start, run.stop - 1) for run in find_runs(statuses == status)])
        yield {
            "status": status,
            "count": int(np.count_nonzero(statuses == status)),
            "times": times[ends].tolist(),
            "indices": [] if indices is None else indices[ends].tolist(),
        }


def describe_invalid(statuses: Array, times: Array) -> str:
    """List the invalid snapshots for an error message."""
    return "; ".join(format_snapshots(**values) for values in group_invalid(statuses, times))


def _classify_outliers(mean: Array, rms: Array) -> Array:
    count = mean.shape[1]
    decimated = slice(None, None, 1 + count // _MAX_SERIES_LENGTH)
    scale = np.quantile(rms[:, decimated], 0.5, axis=1, method="lower")
    scale = np.maximum(scale, min(scale.sum(), 1))  # A fraction is measured against the whole.
    levels = np.vstack([mean.sum(0), mean, rms])
    min_shift = np.r_[_MIN_SUM_SHIFT * scale.max(), _MIN_OUTLIER_SHIFT * np.tile(scale, 2)]
    low = np.quantile(levels[:, decimated], 0.25, axis=1, method="lower")[:, None]
    high = np.quantile(levels[:, decimated], 0.75, axis=1, method="higher")[:, None]
    # Few snapshots give uncertain quartiles, and among many a single outlier matters less.
    ranges = max(_OUTLIER_RANGES * (1 + max(20 / count, (15 / count) ** 2)), np.sqrt(count) / 4)
    margin = np.maximum(ranges * (high - low), min_shift[:, None])
    is_outside = (levels < low - margin) | (levels > high + margin)
    statuses, events = np.full(count, Status.VALID), []
    if not is_outside.any():
        return statuses
    is_jump = (np.abs(np.diff(levels)) > margin).any(0)
    limit = _DIVERGENCE_RATIO * np.maximum(scale[:, None], high[-len(rms) :])
    for run in find_runs(is_outside.any(0)):
        if not is_jump[max(run.start - 1, 0) : run.stop].any():
            continue  # Physical excursions are gradual.
        if (rms[:, run] > limit).any():
            statuses[run] = Status.DIVERGED
        elif is_outside[0, run].any():
            statuses[run] = Status.OUTLIER
        else:
            events.append(run)
    # The remaining events could be physical. A single long one that ends is a cold restart.
    is_single = sum(run.start > 0 for run in events) == 1
    for run in events if len(events) <= _MAX_GLITCHES else ():
        if run.stop - run.start <= _MAX_GLITCH_LENGTH or (is_single and run.stop < count):
            statuses[run] = Status.OUTLIER
    return statuses


@np.errstate(all="ignore")
def _measure_local_fluctuations(
    moments: Moments, invalid_times: Array, ranks: Communicator
) -> tuple[Array, Array]:
    """Compare the batches without invalid snapshots with the later half of the run.

    Returns the local standard deviation for each of the ``(2 P,)`` levels, and the ``(B,)``
    squared departures of the batches' means relative to the variance, NaN for an invalid batch.
    """
    batches = moments.batches
    is_clean = ~batches.find_containing(invalid_times)
    is_late = is_clean & (np.arange(len(batches)) >= len(batches) // 2)
    if not batches.weights[is_late].sum():
        return np.zeros(2 * len(moments.names)), np.full(len(batches), np.nan)
    weights = batches.weights * is_late / batches.weights[is_late].sum()
    late_mean = np.einsum("b,pbs->ps", weights[is_late], batches.mean[:, is_late])
    # A late batch contributes to that mean, so it is measured against the other late ones.
    departure = (batches.mean - late_mean[:, None]) / np.maximum(1 - weights, 0.5)[:, None]
    squares = np.array([packed.extract_diagonal(batches.covariance), departure**2])
    squares[:, :, ~is_clean] = 0
    is_valid = (squares < MAX_VARIANCE).all((0, 1, 2))
    within, between = ranks.sum(squares[..., is_valid].sum(3)) / max(ranks.sum(is_valid.sum()), 1)
    variance = np.maximum((within + between) @ weights, 0)
    scale = np.maximum(variance, _ABSENT_VARIANCE * np.median(variance))
    departures = np.nan_to_num(between / scale[:, None], posinf=0).mean(0)
    return np.tile(np.sqrt(variance), 2), np.where(is_clean, departures, np.nan)


def _count_transient_batches(departures: Array) -> int:
    """Count the leading batches that depart from the later half, as in a slowly filling corner."""
    early, late = np.split(departures, [len(departures) // 2])
    if len(late := late[np.isfinite(late)]) < _MIN_STATIONARITY_SNAPSHOTS // 2:
        return 0
    excess, limit = early - late.mean(), max(_MIN_BATCH_EXCESS, _BATCH_EXCESS_RANGES * np.ptp(late))
    is_leading = np.cumprod(~(excess <= limit)) & (excess > limit)
    return int(np.flatnonzero(is_leading).max(initial=-1)) + 1


def _find_transient_length(levels: Array, noise: Array) -> int:
    """Apply the marginal standard error rule to the first half; return 0 if not significant."""
    levels, stride = _decimate_levels(levels)
    if (count := levels.shape[1]) < _MIN_STATIONARITY_SNAPSHOTS:
        return 0
    late, floor = levels[:, count // 2 :], _compute_noise_floor(levels, noise)
    scale = np.sqrt(late.var(1) + floor**2)
    scores, floor = (levels - late.mean(1)[:, None]) / scale[:, None], floor / scale
    remaining = np.arange(count, 0, -1)
    mean, square = (np.cumsum(x[:, ::-1], 1)[:, ::-1] / remaining for x in (scores, scores**2))
    errors = (square - mean**2 + floor[:, None] ** 2).mean(0) / remaining
    if not (cut := int(errors[: count // 2 + 1].argmin())):
        return 0

    residuals = scores[:, cut:] - mean[:, [cut]]
    correlation = _estimate_autocorrelation(residuals, floor)[:, None]
    lengths = np.unique(np.minimum(2 ** np.arange(cut.bit_length() + 1), cut))
    offsets = np.cumsum(scores, 1)[:, lengths - 1] / lengths - mean[:, [cut]]
    factors = sum(1 / _count_independent(size, correlation) for size in (lengths, count - cut))
    error = np.sqrt(residuals.var(1)[:, None] * factors + floor[:, None] ** 2)
    limit = _compute_critical_value(count - cut, correlation) * error
    return stride * cut if (np.abs(offsets) > limit).any() else 0


def _find_drifting_series(levels: Array, noise: Array) -> int | None:
    """Return the row of ``levels`` with the clearest significant trend, if there is one."""
    levels = _decimate_levels(levels)[0]
    if (count := levels.shape[1]) < _MIN_STATIONARITY_SNAPSHOTS:
        return None
    ramp, floor = np.linspace(-0.5, 0.5, count), _compute_noise_floor(levels, noise)
    centred = levels - levels.mean(1)[:, None]
    change = centred @ ramp / (ramp @ ramp)
    residuals = centred - change[:, None] * ramp
    correlation = _estimate_autocorrelation(residuals, floor)
    variance = (residuals.var(1) + floor**2) / ramp.var() / _count_independent(count, correlation)
    limit = _compute_critical_value(count, correlation) * np.sqrt(variance)
    is_drifting = np.abs(change) > np.maximum(limit, _MIN_DRIFT * noise)
    # A curved or stepped trend inflates the autocorrelation, and so escapes that test.
    ramp_fraction = change**2 * ramp.var() / (centred.var(1) + floor**2)
    before = np.arange(1, count)
    step_variance = (np.cumsum(centred, 1)[:, :-1] ** 2 / (before * (count - before))).max(1)
    is_step = step_variance > _MIN_STEP_FRACTION * centred.var(1)
    is_evident = np.abs(change) > np.maximum(_EVIDENT_DRIFT * noise, floor)
    is_drifting |= is_evident & (is_step | (ramp_fraction > _MIN_RAMP_FRACTION))
    return int((ramp_fraction * is_drifting).argmax()) if is_drifting.any() else None


def estimate_effective_sample_size(levels: Array) -> Array:
    """Return the number of independent snapshots in each row of ``levels``."""
    levels = _decimate_levels(levels)[0]
    centred, floor = levels - levels.mean(1)[:, None], _compute_noise_floor(levels, 0)
    return _count_independent(levels.shape[1], _estimate_autocorrelation(centred, floor))


def _decimate_levels(levels: Array) -> tuple[Array, int]:
    """Return the means of groups of snapshots, and the size of a group."""
    stride = 1 + levels.shape[1] // _MAX_SERIES_LENGTH
    complete = levels[:, : levels.shape[1] // stride * stride]
    return complete.reshape(len(levels), -1, stride).mean(2), stride


def _compute_noise_floor(levels: Array, noise: Array | float) -> Array:
    """Stay above single-precision round-off, or a constant tracer would appear to drift."""
    magnitude = np.abs(levels[:, -1])
    round_off = 1e-6 * np.maximum(magnitude, min(magnitude.max(), 1)) + 1e-30
    return np.maximum(_NEGLIGIBLE_CHANGE * noise, round_off)


def _estimate_autocorrelation(centred: Array, floor: Array) -> Array:
    """Return each row's lag-1 autocorrelation, corrected for the bias of a short series."""
    lagged = (centred[:, 1:] * centred[:, :-1]).mean(1) / (centred.var(1) + floor**2)
    return np.clip(lagged + (1 + 3 * lagged) / centred.shape[1], 0, 1)


def _count_independent(count: int | Array, correlation: Array) -> Array:
    return np.maximum(count * (1 - correlation) / (1 + correlation), 1)


def _compute_critical_value(count: int, correlation: Array) -> Array:
    degrees = np.maximum(_count_independent(count, correlation**2), 5)
    return compute_student_quantile(degrees, _FALSE_ALARM_RATE)
