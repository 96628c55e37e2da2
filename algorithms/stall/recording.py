"""The input of the stall analysis, and its conversion to an even grid of shaft angle."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
import scipy
from numpy.typing import ArrayLike

from ..arrays import (
    MIN_GAP_STEPS,
    MISSING_VALUE_THRESHOLD,
    Array,
    find_run_edges,
    find_runs,
    split_range,
)
from ..diagnostics import Diagnostic
from ..errors import InputError
from ..summary.stall_diagnostics import StallCode

_MAX_SENSORS = 256
MAX_FLAT_REVOLUTIONS = 1.5  # A sensor that holds one value for longer is dead.
_MAX_GAP_SAMPLES = 20_000_000
_MAX_PER_REVOLUTION = 1000  # samples of a resampled grid
_MAX_JITTER = 0.05  # time steps, of an even time axis
_FLAT_PROBABILITY = 1e-11  # per sample, that a working sensor repeats a value enough to seem dead
_CONTEXT_SAMPLES = 16  # beside a flat interval, which show how the signal entered it
_MIN_JUMP_COUNTS = 8  # quantisation steps into a short flat interval
_FILTER_MARGIN = 16  # output samples beside a block, for the decimation filter
_FILTER_WINDOW = ("kaiser", 9)
_RPM_TOLERANCE = 0.3  # relative. A miscounted tachometer is off by a half or more.
_MIN_PULSES = 6
_MIN_REGULAR_FRACTION = 0.8  # of the pulses
_PULSE_TOLERANCE = 0.12  # revolutions by which a pulse may be early or late
_MAX_PULSE_GAP = 8  # revolutions, after which counting resumes with any pulse
_SMOOTHED_PULSES = 9  # Each pulse is timed only to a sample, whereas the speed changes slowly.
_TRIGGER_HIGH, _TRIGGER_LOW = 0.6, 0.3  # Schmitt trigger levels, as fractions of a pulse's height


class Units(NamedTuple):
    """The units that the input states; empty where it states none."""

    pressure: str = ""
    flow: str = ""
    pressure_rise: str = ""


@dataclass(frozen=True, eq=False, repr=False)
class Recording:
    """One run as it was measured. The fields up to ``pressure_rise`` are `find_regimes`' input."""

    pressure: ArrayLike  # (samples,) or (samples, sensors)
    sample_rate: float | None = None  # in hertz; it overrides ``time``
    rpm: ArrayLike | None = None
    time: ArrayLike | None = None  # in seconds on the input's clock
    names: Sequence[str] | None = None  # of the sensors
    tach: ArrayLike | None = None
    flow: ArrayLike | None = None
    pressure_rise: ArrayLike | None = None
    start_time: float = 0.0  # of the first sample, in seconds on the input's clock
    units: Units = field(default_factory=Units)
    other_columns: Mapping[str, Array] = field(default_factory=dict)  # for the events table
    diagnostics: tuple[Diagnostic, ...] = ()  # of the reader

    @cached_property
    def grid(self) -> AngleGrid:
        """The pressures on an even grid of shaft angle. The first use validates the recording."""
        return _create_grid(self)

    @property
    def mean_sample_rate(self) -> float:
        """Of the input rows, in hertz."""
        if self.sample_rate or not self.grid.is_resampled:
            return self.sample_rate or self.grid.sample_rate
        time = np.asarray(self.time)
        return (len(time) - 1) / (time[-1] - time[0])

    def get_elapsed_time(self, rows: slice) -> Array:
        """Return the seconds from the first sample to each of the input ``rows``."""
        if self.sample_rate:
            return np.arange(rows.start, rows.stop) / self.sample_rate
        time = np.asarray(self.time)
        return time[rows] - time[0]

    def find_row(self, seconds: float) -> int:
        """Return the index of the input row that lies ``seconds`` after the first."""
        if self.sample_rate:
            return round(seconds * self.sample_rate)
        time = np.asarray(self.time)
        return min(int(np.searchsorted(time, time[0] + seconds)), len(time) - 1)


class DeadInterval(NamedTuple):
    """An interval in which a sensor held one value, in seconds from the first sample."""

    sensor: int
    start: float
    end: float
    is_clipped: bool


@dataclass(frozen=True)
class AngleGrid:
    """A recording's pressures at a constant number of samples per revolution."""

    pressure: Array  # (sensors, samples), with NaN in gaps and where a sensor is dead
    per_revolution: float  # samples
    rpm: float  # the mean, if the speed varies
    seconds: Array | None  # of each sample, if the speed varies
    speed_range: float  # as a fraction of the mean
    is_resampled: bool
    names: tuple[str, ...]  # of the sensors
    dead_intervals: tuple[DeadInterval, ...]
    first_pulse: float | None  # of the tachometer, in samples
    operating: Array | None  # (3, points): seconds, flow and pressure rise
    diagnostics: tuple[Diagnostic, ...]

    @property
    def sample_rate(self) -> float:
        return self.per_revolution * self.rpm / 60

    @property
    def has_varying_speed(self) -> bool:
        return self.seconds is not None

    @property
    def revolutions(self) -> float:
        return self.pressure.shape[1] / self.per_revolution

    def get_time(self, samples: Array) -> Array:
        """Return the seconds from the first sample to these fractional sample indices."""
        if self.seconds is None:
            return samples / self.sample_rate
        return np.interp(samples, np.arange(len(self.seconds)), self.seconds)

    def resample(self, per_revolution: float) -> AngleGrid:
        """Return the grid with another number of samples per revolution."""
        step = self.per_revolution / per_revolution
        indices = np.arange(float(self.pressure.shape[1]))
        pressure = np.array([_resample_series(indices, row, step, 5) for row in self.pressure])
        positions = np.arange(pressure.shape[1]) * step
        return replace(
            self,
            pressure=pressure,
            per_revolution=per_revolution,
            seconds=None if self.seconds is None else self.get_time(positions),
            is_resampled=True,
            first_pulse=self.first_pulse and self.first_pulse / step,
        )


class _TimeAxis(NamedTuple):
    row_count: int
    rate: float  # in hertz
    uneven_times: Array | None = None  # in seconds from the first sample

    def get_time(self, rows: Array | None = None) -> Array:
        """Return the seconds from the first sample to ``rows``, by default to every row."""
        rows = np.arange(self.row_count) if rows is None else rows
        return rows / self.rate if self.uneven_times is None else self.uneven_times[rows]


def _create_grid(recording: Recording) -> AngleGrid:
    pressure = _validate_pressure(recording.pressure)
    default_names = [f"column {index}" for index in range(len(pressure))]
    names = tuple(map(str, default_names if recording.names is None else recording.names))
    if len(names) != len(pressure):
        raise InputError(f"There are {len(names)} names for {len(pressure)} sensors.")
    axis = _create_time_axis(recording.sample_rate, recording.time, pressure.shape[1])
    if recording.tach is None:
        speed, pulse_phase = _validate_rpm(recording.rpm, axis.row_count), None
    else:
        speed, pulse_phase = _measure_speed(recording.tach, recording.rpm, axis.get_time())
    rpm = float(speed.mean())
    per_revolution = axis.rate * 60 / rpm
    pressure, dead_intervals = _mask_dead_sensors(pressure, per_revolution, axis)
    operating = _average_operating_point(recording, per_revolution, axis)

    # With a tachometer every revolution gets the same grid, even at a constant speed.
    is_variable = bool(pulse_phase is not None or np.ptp(speed) > 1e-6 * rpm)
    padded = None if is_variable else _pad_gaps(pressure, per_revolution, axis)
    seconds, diagnostics = None, []
    if padded is None:
        speed = speed if is_variable else np.array(rpm)
        pressure, per_revolution, seconds = _resample_by_angle(pressure, speed, axis)
        diagnostics = [StallCode.RESAMPLED.create(is_variable=is_variable, count=per_revolution)]
    return AngleGrid(
        pressure=pressure if padded is None else padded,
        per_revolution=per_revolution,
        rpm=rpm,
        seconds=seconds,
        speed_range=np.ptp(speed) / rpm if is_variable else 0.0,
        is_resampled=padded is None,
        names=names,
        dead_intervals=dead_intervals,
        first_pulse=None if pulse_phase is None else pulse_phase * per_revolution,
        operating=operating,
        diagnostics=tuple(diagnostics),
    )


def _validate_pressure(pressure: ArrayLike) -> Array:
    """Return ``(sensors, samples)`` floats, with NaN for masked values."""
    try:
        values: Array = np.ma.filled(np.ma.asarray(pressure, float), np.nan)
    except (TypeError, ValueError):
        raise InputError("The pressure holds text or ragged rows. It must be numbers.") from None
    if values.ndim not in (1, 2) or not values.size or values[0].size > _MAX_SENSORS:
        raise InputError(
            f"The pressure must have shape (samples,) or (samples, sensors) with up to "
            f"{_MAX_SENSORS} sensors, got {values.shape}."
        )
    return np.ascontiguousarray(values.reshape(len(values), -1).T)


def _validate_rpm(rpm: ArrayLike | None, count: int) -> Array:
    """Return a positive scalar or ``(count,)`` array, with missing values interpolated."""
    try:
        speed = np.abs(np.asarray(0 if rpm is None else rpm, float))
    except (TypeError, ValueError):
        raise InputError(f"The rotor speed must be a number of rpm, got {rpm!r}.") from None
    is_finite = np.isfinite(speed)
    if not speed[is_finite].any() or (not speed.ndim and np.asarray(rpm, float) < 0):
        raise InputError("The rotor speed is missing. Give a positive RPM, or a column of them.")
    if speed.ndim and speed.shape != (count,):
        raise InputError(f"The rpm needs one value per sample ({count}), got {speed.shape}.")
    if speed.ndim and not is_finite.all():
        speed = np.interp(np.arange(count), np.flatnonzero(is_finite), speed[is_finite])
    if not speed.all():
        raise InputError(
            f"The rotor speed is 0 at row {speed.argmin()}. Cut the record to its running part."
        )
    return speed


def _average_operating_point(
    recording: Recording, per_revolution: float, axis: _TimeAxis
) -> Array | None:
    """Return seconds, flow and pressure rise per half revolution; NaN for a missing channel."""
    if recording.flow is None and recording.pressure_rise is None:
        return None
    count = axis.row_count
    starts = np.arange(0, count, max(round(per_revolution / 2), 1))
    seconds = axis.get_time((starts + np.append(starts[1:], count) - 1) // 2)
    means = np.full((2, len(seconds)), np.nan)
    channels = {"flow": recording.flow, "pressure rise": recording.pressure_rise}
    for mean, (name, channel) in zip(means, channels.items(), strict=True):
        values = np.full(count, np.nan) if channel is None else np.asarray(channel)
        if values.shape != (count,) or values.dtype.kind not in "fiu":
            raise InputError(f"The {name} needs one number per sample ({count}): {values.shape}.")
        # A slow channel may be blank between its samples.
        sums = np.add.reduceat(np.nan_to_num(values), starts, dtype=float)
        counts = np.add.reduceat(np.isfinite(values), starts, dtype=float)
        if (is_known := counts > 0).any():
            mean[:] = np.interp(seconds, seconds[is_known], sums[is_known] / counts[is_known])
    return np.vstack([seconds, means])


def compute_sample_rate(time: Array) -> float:
    """Return the samples per second of a time column."""
    return _create_time_axis(None, time, len(time)).rate


def _create_time_axis(sample_rate: float | None, time: ArrayLike | None, count: int) -> _TimeAxis:
    if sample_rate:
        if not (isinstance(sample_rate, int | float | np.number) and 0 < sample_rate < np.inf):
            raise InputError(f"The sample rate must be a positive number, got {sample_rate!r}.")
        return _TimeAxis(count, float(sample_rate))
    seconds = _validate_time(time, count)
    if _is_even(seconds):
        return _TimeAxis(count, (count - 1) / float(seconds[-1]))
    steps = np.diff(seconds)
    if median := np.percentile(steps, 50, method="lower"):
        steps = steps[np.abs(steps - median) <= 0.5 * median]
    return _TimeAxis(count, 1 / steps.mean(), seconds)


def _validate_time(time: ArrayLike | None, count: int) -> Array:
    """Return the seconds from the first of ``count`` samples."""
    if time is None:
        raise InputError(
            "There is no time column. Give the sample rate, or name the time column; a step "
            "counter is not time."
        )
    seconds = np.asarray(time, float)
    if seconds.shape != (count,):
        raise InputError(f"The time needs one value per sample ({count}), got {seconds.shape}.")
    if count < 2:
        raise InputError(f"The record is too short: it has {count} sample.")
    if not np.isfinite(seconds).all():
        raise InputError(f"The time is missing at row {np.isfinite(seconds).argmin()}.")
    if (is_backwards := seconds[1:] < seconds[:-1]).any():
        row = int(is_backwards.argmax()) + 1
        raise InputError(
            f"Time runs backwards at row {row}, from {seconds[row - 1]:.10g} to "
            f"{seconds[row]:.10g}. Remove the overlap, or give the sample rate."
        )
    if seconds[0] == seconds[-1]:
        raise InputError(
            f"Time stands still at {seconds[0]:g}: it may be saved with too few digits. "
            "Give the sample rate."
        )
    return seconds - seconds[0]


def _is_even(seconds: Array) -> bool:
    """Return whether the time steps are constant, to within jitter or rounding."""
    step = seconds[-1] / (len(seconds) - 1)
    blocks = split_range(len(seconds), 1 << 20)
    error = max(np.abs(seconds[b] - step * np.arange(b.start, b.stop)).max() for b in blocks)
    if error <= _MAX_JITTER * step:
        return True
    # Rounded times step by a few multiples of their last digit. The last ones are the coarsest.
    steps = np.diff(seconds[-100_000:])
    distinct_count = len(np.unique(np.round(steps / step, 2)))
    often_differs = np.mean(np.abs(steps - np.median(steps)) > 0.1 * step) > 0.01
    return bool(1 < distinct_count <= 4 and often_differs and error <= 1.01 * np.ptp(steps))


def _pad_gaps(pressure: Array, per_revolution: float, axis: _TimeAxis) -> Array | None:
    """Return ``pressure`` with NaN for missing rows, or None if time is uneven between gaps."""
    if axis.uneven_times is None:
        return pressure
    steps = np.diff(axis.uneven_times) * axis.rate  # in samples
    is_gap = steps > 1.5
    errors = np.where(is_gap, 0, steps - 1)
    max_gaps = max(axis.row_count / per_revolution / 20, 1)  # one in 20 revolutions
    if np.abs(errors).max() > 0.1 or np.abs(errors.cumsum()).max() >= 0.25:
        return None
    if is_gap.sum() > max_gaps:
        return None
    indices = np.append(0, np.cumsum(np.round(steps).astype(np.int64)))
    _check_grid_size(int(indices[-1]), axis.uneven_times)
    padded = np.full((len(pressure), indices[-1] + 1), np.nan)
    padded[:, indices] = pressure
    return padded


def _check_grid_size(size: int, seconds: Array) -> None:
    if size - len(seconds) > _MAX_GAP_SAMPLES:
        row = int(np.diff(seconds).argmax())
        raise InputError(
            f"Time jumps by {seconds[row + 1] - seconds[row]:g} s after row {row}. "
            "Analyse the parts before and after it separately."
        )


def _resample_by_angle(
    pressure: Array, rpm: Array, axis: _TimeAxis
) -> tuple[Array, float, Array | None]:
    """Return the pressure, its samples per revolution, and their times if ``rpm`` is an array."""
    seconds = axis.get_time()
    frequency = np.broadcast_to(rpm / 60, len(seconds))
    revolutions = scipy.integrate.cumulative_trapezoid(frequency, seconds, initial=0)
    is_used = np.append(np.diff(revolutions) > 0, True)  # Of rows with one time, the last counts.
    revolutions = revolutions[is_used]
    steps = np.diff(revolutions)
    # The grid is as coarse as the longest regular steps, so that it invents no detail.
    per_revolution = min(1 / np.percentile(steps[~_find_gaps(steps)], 98), _MAX_PER_REVOLUTION)
    per_revolution = float(max(round(per_revolution), 1))
    _check_grid_size(int(revolutions[-1] * per_revolution), seconds)
    degree = 5 if axis.uneven_times is None else 3  # A high degree would ring on uneven steps.
    rows = [_resample_series(revolutions, p[is_used], 1 / per_revolution, degree) for p in pressure]
    grid = np.arange(len(rows[0])) / per_revolution
    times = np.interp(grid, revolutions, seconds[is_used]) if rpm.ndim else None
    return np.array(rows), per_revolution, times


def _find_gaps(steps: Array) -> Array:
    """Return which steps are far longer than the upper quartile of the nine around them."""
    candidates = np.flatnonzero(steps > MIN_GAP_STEPS * steps.min())
    neighbours = steps[np.clip(candidates[:, None] + np.arange(-4, 5), 0, len(steps) - 1)]
    is_gap = np.zeros(len(steps), bool)
    is_gap[candidates] = steps[candidates] > MIN_GAP_STEPS * np.sort(neighbours, axis=1)[:, 6]
    return is_gap


def _resample_series(positions: Array, values: Array, step: float, degree: int) -> Array:
    """Return the values at 0, step, 2 step, ... without aliasing; NaN in gaps and across NaN."""
    resampled = np.full(int(positions[-1] / step + 1e-6) + 1, np.nan)
    steps, is_finite = np.diff(positions), np.isfinite(values)
    # A spline of ``degree`` fills a grid as fine as the input, and a low-pass filter decimates it.
    factor = int(np.clip(np.ceil(step / np.percentile(steps, 10) - 0.1), 1, 64))
    for run in find_runs(is_finite[1:] & is_finite[:-1] & ~_find_gaps(steps)):
        x, y = positions[run.start : run.stop + 1], values[run.start : run.stop + 1]
        if len(x) <= 2 * degree:
            continue
        first, last = int(np.ceil(x[0] / step - 1e-6)), int(x[-1] / step + 1e-6)
        for block in split_range(last + 1 - first, (1 << 17) // factor):
            start, stop = first + block.start, first + block.stop
            low, high = max(start - _FILTER_MARGIN, first), min(stop + _FILTER_MARGIN, last)
            fine_grid = np.arange(low * factor, high * factor + 1) * (step / factor)
            begin, end = np.searchsorted(x, fine_grid[[0, -1]])
            knots = slice(max(begin - 4 * _FILTER_MARGIN, 0), end + 4 * _FILTER_MARGIN)
            offset = y[knots][0]
            curve = scipy.interpolate.make_interp_spline(x[knots], y[knots] - offset, degree)
            series = curve(fine_grid)
            if factor > 1 and len(series) > 1:
                series = scipy.signal.resample_poly(series, 1, factor, 0, _FILTER_WINDOW, "line")
            resampled[start:stop] = series[start - low : stop - low] + offset
    return resampled


def _mask_dead_sensors(
    pressure: Array, per_revolution: float, axis: _TimeAxis
) -> tuple[Array, tuple[DeadInterval, ...]]:
    """Return the pressure with NaN where a sensor is dead. It is copied only if one is."""
    rows, runs = zip(*(mask_dead_samples(row, per_revolution) for row in pressure), strict=True)
    intervals = tuple(
        DeadInterval(sensor, float(axis.get_time(first)), float(axis.get_time(last)), is_clipped)
        for sensor, sensor_runs in enumerate(runs)
        for first, last, is_clipped in sensor_runs
    )
    is_unchanged = all(np.may_share_memory(row, pressure) for row in rows)
    return pressure if is_unchanged else np.array(rows), intervals


def mask_dead_samples(samples: Array, per_revolution: float) -> tuple[Array, list[tuple]]:
    """Return ``samples`` with NaN for solvers' missing-value marks and where the sensor is dead.

    Also return each dead interval's first and last index, and whether it is clipped.
    """
    starts, stops = find_run_edges(samples[1:] == samples[:-1])
    repeat_rate = (len(starts) + 1) / (len(samples) + 2)
    min_length = np.log(_FLAT_PROBABILITY) / np.log(repeat_rate)
    is_flat = stops - starts >= np.clip(min_length, 3, max(per_revolution / 4, 8))
    if not is_flat.any() and max(-samples.min(), samples.max()) < MISSING_VALUE_THRESHOLD:
        return samples, []
    masked = np.where(np.abs(samples) < MISSING_VALUE_THRESHOLD, samples, np.nan)
    low, high = np.fmin.reduce(masked), np.fmax.reduce(masked)
    steps = np.abs(np.diff(masked))
    quantisation_step = steps[steps > 0].min(initial=np.inf)
    intervals = []
    for start, stop in zip(starts[is_flat].tolist(), stops[is_flat].tolist(), strict=True):
        before = np.diff(samples[max(start - _CONTEXT_SAMPLES, 0) : start + 1])
        context = before if len(before) else np.diff(samples[stop : stop + _CONTEXT_SAMPLES + 1])
        # A converged solver's value settles digit by digit. A sensor dies from full noise.
        if len(context) and np.mean(context != 0) < 0.5:
            continue
        # A coarse converter also holds a value briefly, where the signal moves by a few counts.
        has_jump = np.abs(before[-1:]).sum() > _MIN_JUMP_COUNTS * quantisation_step
        if stop - start < per_revolution / 4 and not has_jump:
            continue
        # A saturated sensor reaches its limit smoothly, and still shows the stall.
        is_smooth = np.abs(before[-4:]).max(initial=0) < 0.5 * (high - low)
        is_clipped = bool(samples[start] in (low, high) and is_smooth)
        if not is_clipped or stop - start >= MAX_FLAT_REVOLUTIONS * per_revolution:
            masked[start : stop + 1] = np.nan
            intervals.append((start, stop, is_clipped))
    return masked, intervals


def _measure_speed(tach: ArrayLike, rpm: ArrayLike | None, seconds: Array) -> tuple[Array, float]:
    """Return the rpm at ``seconds``, and the revolutions before the first pulse is due.

    ``tach`` is the signal at those times, or the times of its pulses. Any ``rpm`` must agree.
    """
    try:
        pulses = np.asarray(tach, float).ravel()
    except (TypeError, ValueError):
        raise InputError("The tachometer's signal holds text. It must be numbers.") from None
    if len(pulses) == len(seconds):
        pulses = _find_pulse_times(pulses, seconds)
    elif not ((np.diff(pulses) > 0).all() and ((pulses >= 0) & (pulses <= seconds[-1])).all()):
        raise InputError(
            f"The tachometer needs one value per sample ({len(seconds)}), or its pulses' rising "
            f"times in seconds from the first sample. It has {len(pulses)} values."
        )
    counts, times = _count_revolutions(pulses)
    revolutions = np.arange(counts[-1] + 1)
    odd_length = min(_SMOOTHED_PULSES, len(revolutions) - 1 + len(revolutions) % 2)
    times = scipy.signal.savgol_filter(np.interp(revolutions, counts, times), odd_length, 2)
    frequency = scipy.interpolate.CubicSpline(times, revolutions).derivative()
    speed = 60 * frequency(seconds.clip(times[0], times[-1]))
    if rpm is not None and np.any(rpm):
        stated = _validate_rpm(rpm, len(speed)).mean()
        if not (1 - _RPM_TOLERANCE) * speed.min() < stated < (1 + _RPM_TOLERANCE) * speed.max():
            raise InputError(
                f"The tachometer gives {speed.mean():.0f} rpm, and the speed that was given is "
                f"{stated:g}. It must give one pulse per revolution."
            )
    return speed, float(times[0] * frequency(times[0]) % 1)


def _find_pulse_times(signal: Array, seconds: Array) -> Array:
    """Return when each pulse leaves the resting level, upwards or downwards."""
    if not np.isfinite(signal).any():
        return np.empty(0)
    height = np.nan_to_num(signal - np.nanmedian(signal))
    rank = min(_MIN_PULSES, len(height) - 1)  # The most extreme samples may be glitches.
    extremes = np.partition(height, [rank, -rank])[[rank, -rank]]
    height = height / (extremes[np.abs(extremes).argmax()] or 1)
    triggered = np.flatnonzero((height > _TRIGGER_HIGH) | (height < _TRIGGER_LOW))
    edges = triggered[1:][np.diff((height[triggered] > _TRIGGER_HIGH).astype(int)) > 0]
    delay = (height[edges] - _TRIGGER_HIGH) / (height[edges] - height[edges - 1])
    return seconds[edges] - delay * (seconds[edges] - seconds[edges - 1])


def _count_revolutions(pulses: Array) -> Array:
    """Return the ``(2, n)`` revolution and time of each true pulse, despite lost and false ones."""
    regular = []
    if len(pulses) >= _MIN_PULSES:
        intervals = np.diff(pulses)
        periods = scipy.ndimage.median_filter(intervals, _SMOOTHED_PULSES, mode="mirror")
        first = int((np.abs(intervals / periods - 1) < _PULSE_TOLERANCE).argmax())
        regular = [(0, pulses[first])]
        for time, period in zip(pulses[first + 1 :], periods[first:], strict=True):
            elapsed = float((time - regular[-1][1]) / period)
            if elapsed > _MAX_PULSE_GAP or abs(elapsed - max(round(elapsed), 1)) < _PULSE_TOLERANCE:
                regular.append((regular[-1][0] + round(elapsed), time))
    if len(regular) < max(_MIN_PULSES, _MIN_REGULAR_FRACTION * len(pulses)):
        raise InputError(
            f"The tachometer shows no regular train of pulses: {len(regular)} of {len(pulses)} "
            f"are a revolution apart, and {_MIN_PULSES} or more are needed. Choose its column, "
            "or give the rpm alone."
        )
    return np.transpose(regular)
