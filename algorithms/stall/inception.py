"""How a stall began: when, where, how fast, and as a spike or as a modal wave."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
import scipy

from ..arrays import Array
from .detect.criteria import FASTEST_CELL, FULL_SPAN_SPEED, JUMP, KEPT_SHARE, SLOWEST_CELL
from .recording import AngleGrid
from .ring.cells import Ring
from .settings import InceptionKind
from .spectra import detrend_rows

_TRACE_RATE = 64  # samples per revolution
_TRACE_BEFORE, _TRACE_AFTER = 24, 31  # revolutions around the onset
_REFERENCE_MARGIN = 4  # revolutions before the onset at which the undisturbed reference ends
_KERNEL_LENGTHS = (0.25, 0.35, 0.5, 0.7, 1.0)  # revolutions. The first suits a three-pitch spike.
_SIGMA_PER_MAD = 1.48  # Gaussian noise's standard deviation over its median absolute deviation
_MIN_PASSAGE_SIGMAS = 3.5  # standard deviations of the noise
_MIN_PASSAGE_FRACTION = 0.08  # of the grown cell's height, for simulations without noise
_MIN_CELL_SIGMAS = 2.5
_SPIKE_KURTOSIS = 3.3  # A sine has 1.5, and noise 3.
_PULSE_KURTOSIS = 2.5  # of a pulse over a quarter of the ring; enough for one cell with no wave
_WAVE_REVOLUTIONS = 8  # before the breakdown, that are searched for a modal wave
_SPIKE_REVOLUTIONS = 1.3  # from the first passage, in which a spike keeps its shape
_MAX_LOBES = 3
_SHAFT_TOLERANCE = 0.06  # engine orders from a whole one, within which a peak is the rotor's
_ORDERS = np.arange(0.05, _MAX_LOBES + 0.1, 0.01)


class Traces(NamedTuple):
    """The low-passed pressures around an onset."""

    revolution: Array  # (samples,)
    pressure: Array  # (sensors, samples), less each sensor's level before the onset
    sensors: list[int]  # their indices in the record


@dataclass(frozen=True)
class Inception:
    """The beginning of one stall.

    Attributes
    ----------
    kind : str
        ``spike``, ``modal`` or ``unknown``.
    time, revolution : float
        When a spike first passed a sensor, or else when the cell began to grow. The time is in
        seconds from the first sample.
    sensor : int
        The index, from 0, of the sensor that saw it first.
    speed : float or None
        Of the spike or the wave at first, as a fraction of the rotor's, seen from the casing.
    growth : float or None
        Revolutions until the cell had 90 % of its size. None if the record ends too soon.
    traces : Traces
        The low-passed pressures around it.
    path : (points, 2)
        Revolutions, and the degrees that the disturbance had reached. It is empty without angles.
    """

    kind: InceptionKind
    time: float
    revolution: float
    sensor: int
    speed: float | None
    growth: float | None
    traces: Traces = field(repr=False, compare=False)
    path: Array = field(repr=False, compare=False)

    def stacked(self, angles: Sequence[float]) -> tuple[Array, Array, Array]:
        """Return a mask of the samples to draw, each trace's level, and the traces at those levels.

        A level is the sensor's angle in degrees. Without ``angles`` the levels are evenly spaced.
        """
        elapsed, sensors = self.traces.revolution - self.revolution, self.traces.sensors
        margin = 3 if self.kind == InceptionKind.SPIKE else _WAVE_REVOLUTIONS + 2
        mask = (elapsed > -margin) & (elapsed < (self.growth or 4) + 3)
        levels = np.arange(len(sensors)) * 360 / len(sensors)
        levels = np.take(angles, sensors) % 360 if angles else levels
        pressure = self.traces.pressure[:, mask]
        # The traces' range is a little over the 360 / N degrees between two levels.
        return mask, levels, levels[:, None] + pressure * 400 / len(sensors) / np.ptp(pressure)

    def wrapped_path(self) -> Array:
        """Return the path from 0 to 360 degrees, with NaN where it wraps."""
        if len(self.path) < 2:
            return np.empty((0, 2))
        revolutions = np.arange(self.path[0, 0], self.path[-1, 0], 1 / _TRACE_RATE)
        angle = np.interp(revolutions, *self.path.T) % 360
        angle[np.abs(np.diff(angle, prepend=angle[0])) > 180] = np.nan
        return np.column_stack([revolutions, angle])


class _Growth(NamedTuple):
    """The samples at which a disturbance has a quarter, a half and 90 % of its full size."""

    quarter: int
    half: int
    grown: int

    @property
    def breakdown(self) -> int:
        """The growth from a quarter to a half, extrapolated back to zero."""
        return max(2 * self.quarter - self.half, 0)

    @property
    def precursor(self) -> slice:
        """The samples that are searched for a modal wave."""
        return slice(max(self.breakdown - _WAVE_REVOLUTIONS * _TRACE_RATE, 0), self.breakdown + 1)


class _Wave(NamedTuple):
    speed: float  # past the sensors, signed, as a fraction of the rotor's
    angle: float  # in degrees, of a crest at the sample ``start``
    start: int


def find_inception(
    grid: AngleGrid, ring: Ring, onset: float, end: float, order: float, is_reversed: bool
) -> Inception | None:
    """Analyse the stall from revolution ``onset`` to ``end``, whose cells pass at ``order``.

    Return None if it does not stand out from the preceding noise.
    """
    if (traces := _extract_traces(grid, onset, end, order)) is None:
        return None
    revolutions, pressure, sensors = traces
    ring = ring.subset(sensors)
    local = _remove_common_mode(pressure, ring)
    is_reference = revolutions < onset - _REFERENCE_MARGIN
    noise = _estimate_noise(local[:, is_reference])
    length = (1 if ring.surrounds else 2) * _TRACE_RATE  # One sensor must wait for the cell.
    envelope = np.sqrt(scipy.ndimage.uniform_filter1d((local**2).mean(0), length).clip(1e-300))
    if (growth := _find_growth(envelope, noise, is_reference)) is None:
        return None
    quarter, half, grown = growth

    # Some spikes raise the pressure and some lower it. Make them all positive.
    local *= np.sign((local[:, max(quarter - 2 * _TRACE_RATE, 0) : half] ** 3).sum()) or 1
    cell_height = np.abs(local[:, half : grown + 1]).max()
    threshold = max(_MIN_PASSAGE_SIGMAS * noise, _MIN_PASSAGE_FRACTION * cell_height)
    direction = -ring.direction if is_reversed else ring.direction
    passages = _find_passages(local, half, (threshold, threshold + noise), ring, direction)
    first, sensor = passages[0, :2].astype(int)
    path = passages[:, [0, 2]]

    shape = local / envelope
    may_show_wave = ring.surrounds or order < 1
    wave = None
    if _compute_kurtosis(shape[:, growth.precursor]) < _SPIKE_KURTOSIS and may_show_wave:
        wave = _find_modal_wave(pressure, growth.precursor, ring)
    early = slice(max(first - _TRACE_RATE // 8, 0), first + round(_SPIKE_REVOLUTIONS * _TRACE_RATE))
    min_kurtosis = _SPIKE_KURTOSIS if wave or order > 1 else _PULSE_KURTOSIS
    if _compute_kurtosis(shape[:, early]) > min_kurtosis:
        kind, speed = InceptionKind.SPIKE, _fit_initial_speed(path)
    else:
        kind = InceptionKind.MODAL if wave else InceptionKind.UNKNOWN
        first, sensor = growth.breakdown, int(local[:, quarter : half + 1].max(1).argmax())
        speed = None
        if wave and ring.surrounds:
            speed, path = _track_wave(wave, pressure, envelope, growth, ring)

    is_growth_complete = revolutions[-1] - revolutions[grown] > 1.5
    return Inception(
        kind=kind,
        time=float(grid.get_time(revolutions[first] * grid.per_revolution)),
        revolution=float(revolutions[first]),
        sensor=sensors[sensor],
        speed=speed and float(1 - speed if ring.is_on_rotor else speed),
        growth=float(revolutions[grown] - revolutions[first]) if is_growth_complete else None,
        traces=traces,
        path=path / [_TRACE_RATE, 1] + [revolutions[0], 0] if ring.surrounds else np.empty((0, 2)),
    )


def _extract_traces(grid: AngleGrid, onset: float, end: float, order: float) -> Traces | None:
    """Low-pass the pressures so that ``order`` passes. Return None without a usable reference."""
    rate = grid.per_revolution
    start = max(round((onset - _TRACE_BEFORE) * rate), 0)
    raw = grid.pressure[:, start : round((onset + _TRACE_AFTER) * rate)]
    revolutions = np.arange(start, start + raw.shape[1]) / rate
    count = np.count_nonzero(revolutions < onset - _REFERENCE_MARGIN)  # of reference samples
    sensors = np.flatnonzero(np.isfinite(raw[:, :count]).sum(1) > 0.8 * count).tolist()
    if count < 2 * rate or not sensors:
        return None
    raw = np.nan_to_num(raw[sensors] - np.nanmedian(raw[sensors, :count], 1)[:, None])
    # A strong tone of few blades needs a longer kernel, which lowers a spike.
    reference = raw[:, :count][:, -round(8 * rate) :]
    lengths = np.minimum(_KERNEL_LENGTHS, 0.9 / order)
    costs = [_estimate_noise(_smooth_rows(reference, length * rate)) * length for length in lengths]
    smooth = _smooth_rows(raw, lengths[np.argmin(costs)] * rate)
    axis = np.arange(revolutions[0] + 0.5, min(revolutions[-1] - 0.1, end), 1 / _TRACE_RATE)
    pressure = np.array([np.interp(axis, revolutions, row) for row in smooth])
    levels = np.median(pressure[:, axis < onset - _REFERENCE_MARGIN], 1)
    return Traces(axis, pressure - levels[:, None], sensors)


def _smooth_rows(rows: Array, length: float) -> Array:
    """Convolve with a non-negative kernel of ``length`` samples, which cannot ring."""
    kernel = np.blackman(max(round(length) | 1, 3))
    size = scipy.fft.next_fast_len(rows.shape[1] + len(kernel))
    spectra = scipy.fft.rfft(rows, size) * scipy.fft.rfft(kernel / kernel.sum(), size)
    return scipy.fft.irfft(spectra, size)[:, len(kernel) // 2 :][:, : rows.shape[1]]


def _estimate_noise(values: Array) -> float:
    """Return the standard deviation of the noise, robustly against short disturbances."""
    return _SIGMA_PER_MAD * float(np.median(np.abs(values - np.median(values, -1)[..., None])))


def _compute_kurtosis(values: Array) -> float:
    squares = (values - values.mean()) ** 2
    return float(np.mean(squares**2) / max(squares.mean() ** 2, 1e-300))


def _remove_common_mode(pressure: Array, ring: Ring) -> Array:
    """Subtract mains interference and the fall of the mean pressure, which all sensors have."""
    if ring.surrounds:
        return pressure - pressure.mean(0)
    return pressure - scipy.ndimage.uniform_filter1d(pressure, 3 * _TRACE_RATE)


def _find_growth(envelope: Array, noise: float, is_reference: Array) -> _Growth | None:
    """Return None if the grown cell does not stand out from ``noise``."""
    full_size = np.percentile(envelope[~is_reference], 85)
    if not full_size > _MIN_CELL_SIGMAS * noise:
        return None
    size = np.where(is_reference, 0, np.sqrt((envelope**2 - noise**2).clip(0)) / full_size)
    half, grown = int((size > 0.5).argmax()), int((size > 0.9).argmax())
    return _Growth(int(np.flatnonzero(size[:half] < 0.25)[-1]), half, grown)


def _track_wave(
    wave: _Wave, pressure: Array, envelope: Array, growth: _Growth, ring: Ring
) -> tuple[float, Array]:
    """Return the speed of a modal wave, and the ``(2, 2)`` samples and degrees of its crest."""
    # A wave that grows fast is far clearer at its end.
    midway = (growth.precursor.start + growth.breakdown) // 2
    if envelope[midway] < KEPT_SHARE * envelope[growth.breakdown]:
        late = slice(max(growth.breakdown - 2 * _TRACE_RATE, 0), growth.half + 1)
        wave = _find_modal_wave(pressure, late, ring) or wave
    ends = np.array([wave.start, growth.half])
    degrees = wave.angle + 360 * wave.speed * (ends - wave.start) / _TRACE_RATE
    return abs(wave.speed), np.column_stack([ends, degrees])


def _fit_initial_speed(path: Array) -> float | None:
    """Fit a spike's speed to its passages in about the first revolution, or to its first two."""
    early = path[: max((path[:, 0] < path[0, 0] + 1.2 * _TRACE_RATE).sum(), 2)]
    if len(early) < 2:
        return None
    return abs(np.polyfit(early[:, 0], early[:, 1], 1)[0]) * _TRACE_RATE / 360


def _find_passages(
    pressure: Array, start: int, thresholds: tuple[float, float], ring: Ring, direction: int
) -> Array:
    """Return the sample, sensor and unwrapped degrees of each passage up to the growing cell.

    From the peak after ``start``, go back from sensor to sensor until two in a row show nothing
    at any cell's speed. The second is searched over a longer time, so it has a higher threshold.
    """
    if len(pressure) > 1 and not ring.surrounds:  # Each sensor is then a ring by itself.
        single = Ring(np.zeros(1), ring.is_on_rotor)
        chains = [_find_passages(row[None], start, thresholds, single, 1) for row in pressure]
        sensor = int(np.argmin([chain[0, 0] for chain in chains]))
        return chains[sensor] + [0, sensor, 0]
    degrees = np.degrees(ring.angles) if ring.surrounds else np.zeros(1)
    speeds = np.array([0.7, 0.15] if ring.is_on_rotor else [FASTEST_CELL, 0.3])  # past the sensors
    cell = pressure[:, start : start + 2 * _TRACE_RATE]
    sensor, offset = divmod(int(cell.argmax()), cell.shape[1])
    passages = [(start + offset, sensor, degrees[sensor])]
    while True:
        sample, sensor, angle = passages[-1]
        behind = 360 - (direction * (degrees - degrees[sensor])) % 360
        for other, threshold in zip(np.argsort(behind)[:2].tolist(), thresholds, strict=False):
            latest, earliest = sample - np.ceil(behind[other] / 360 / speeds * _TRACE_RATE)
            span = slice(int(max(earliest, 0)), int(max(latest + 1, 0)))
            if pressure[other, span].max(initial=0) > threshold:
                peak = span.start + int(pressure[other, span].argmax())
                passages.append((peak, other, angle - direction * behind[other]))
                break
        else:
            return np.array(passages[::-1])


def _find_modal_wave(pressure: Array, span: slice, ring: Ring) -> _Wave | None:
    """Return the strongest wave at a cell's speed in ``span``, if it stands out from the noise."""
    pressure = pressure[:, span]
    revolutions = np.arange(pressure.shape[1]) / _TRACE_RATE
    tapered = detrend_rows(pressure) * np.hanning(len(revolutions))
    spectra = tapered @ np.exp(-2j * np.pi * np.outer(revolutions, _ORDERS))
    if ring.surrounds:
        lobes, max_speed = np.outer(range(1, _MAX_LOBES + 1), [1, -1]).ravel(), FASTEST_CELL
        spectra = np.exp(1j * np.outer(lobes, ring.angles)) @ (spectra - spectra.mean(0))
        power = np.abs(spectra) ** 2
    else:
        lobes, max_speed = np.array([1]), FULL_SPAN_SPEED
        power = (np.abs(spectra) ** 2).mean(0)[None]
    speeds = _ORDERS / np.abs(lobes)[:, None]
    speeds = 1 - speeds if ring.is_on_rotor else speeds
    is_peak = power == scipy.ndimage.maximum_filter1d(power, 21)  # within 0.1 orders
    is_peak &= np.abs(_ORDERS - _ORDERS.round()) > _SHAFT_TOLERANCE
    peaks = power * (is_peak & (speeds > SLOWEST_CELL) & (speeds < max_speed))
    preference = 1 - 0.01 * np.abs(lobes)  # Of modes that alias on this ring, the lowest wins.
    row, column = np.unravel_index((peaks * preference[:, None]).argmax(), peaks.shape)
    if not peaks[row, column] > JUMP * np.median(power):
        return None
    angle = np.degrees(np.angle(spectra[row, column])) / lobes[row]
    return _Wave(float(_ORDERS[column] / lobes[row]), angle, span.start)
