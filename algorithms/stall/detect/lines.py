"""The spectral lines of a steady stretch, and whether any of them is a stall's."""

from dataclasses import dataclass

import numpy as np
import scipy

from ...arrays import Array
from ..ring.cells import Ring, phase_pattern
from ..spectra import compute_mean_spectrum
from .criteria import (
    DISTURBED,
    DRIFT,
    FASTEST_CELL,
    HARMONIC_SHARE,
    KEPT_SHARE,
    SLOWEST_CELL,
    STALLED,
)
from .run import HIGHEST_ORDER, Run, SensorGroup
from .shaft import MAINS, STEADY_TONE

_BAND = 7.8  # engine orders over which a size counts the noise
_BAND_TOP = 8  # engine orders
_HIGHEST_LINE = 64  # engine orders
_HANN_BANDWIDTH = 1.5  # bins
_HUM_HARMONICS = 7.5  # Higher ones are faint, and on a fast rotor lie close to any order.
_SHORTEST_SEGMENT = 8  # revolutions
_LONGEST_SEGMENT = 32  # revolutions; a cell wanders out of a finer bin
_MODAL_ORDERS = 1.5  # A faster wave is no modal one.


@dataclass(frozen=True)
class Lines:
    orders: Array  # rising
    power: Array
    size: Array  # against the noise beside each
    resolution: float  # engine orders

    def are_multiples(self, base: float, tolerance: float) -> Array:
        """Which lines lie within a share ``tolerance`` of a multiple of an order."""
        nearest = np.maximum(np.round(self.orders / (base or np.inf)), 1) * base
        return np.abs(self.orders - nearest) <= tolerance * nearest + self.resolution / 3


def find_lines(samples: Array, per_revolution: float) -> Lines:
    """The peaks that stand clear of the noise, from the slowest cell's order up."""
    revolutions = min(max(len(samples) / per_revolution / 3, _SHORTEST_SEGMENT), _LONGEST_SEGMENT)
    orders, power, n_segments = compute_mean_spectrum(samples, per_revolution, revolutions)
    resolution, kept = orders[1], orders < _HIGHEST_LINE
    power = power[kept] + 1e-11 * power.max() + 1e-300  # Round-off has peaks too.
    reach = max(round(0.75 / resolution), 10)  # bins on each side, that give the noise floor
    floor = scipy.ndimage.percentile_filter(power, 35, 2 * reach + 1, mode="reflect")
    prominence = 4 + 36 / max(n_segments, 1)  # in power. Fewer segments scatter more.

    peaks = 1 + np.flatnonzero((power[1:-1] > power[:-2]) & (power[1:-1] >= power[2:]))
    # Removing the mean turns low-frequency noise into a peak in the lowest bins.
    peaks = peaks[(peaks > 2) & (orders[peaks] > SLOWEST_CELL / 2)]
    peaks = peaks[power[peaks] > prominence * floor[peaks]]
    peaks = peaks[power[peaks] >= prominence * _saddles(power, peaks, reach)]

    # A parabola through three bins' logarithms places each peak between them.
    left, top, right = (np.log(power[peaks + shift]) for shift in (-1, 0, 1))
    between = 0.5 * (left - right) / np.minimum(left - 2 * top + right, -1e-12)
    size = _HANN_BANDWIDTH * power[peaks] / floor[peaks] * resolution / _BAND
    return Lines((peaks + between) * resolution, power[peaks], size, resolution)


def _saddles(power: Array, peaks: Array, reach: int) -> Array:
    """The lowest power on each side of a peak before a higher peak: the greater of the two."""
    places = peaks[:, None] + np.multiply.outer([-1, 1], np.arange(reach + 1))[:, None]
    sides = power[places.clip(0, len(power) - 1)]
    return np.where(np.maximum.accumulate(sides, 2) > sides[..., :1], np.inf, sides).min(2).max(0)


@dataclass(frozen=True)
class _Origins:
    """Per line, what other than a stall could explain it."""

    speed: float  # the rotor's true one, as a share of the given one
    is_whole: Array  # a whole order of that speed
    is_hum: Array  # a low harmonic of 50 or 60 Hz
    is_declared: Array  # a harmonic of the second rotor or of the mains, as the user gave them


def examine(
    run: Run, group: SensorGroup, span: slice, power: Array
) -> tuple[bool, tuple[float, ...]]:
    """Whether the quietest stretch is itself stalled, and its tones that could be a stall's.

    ``span`` holds its samples, and ``power`` its surveyed spectra.
    """
    pressure = run.record.pressure[group.sensors, span]
    lines = find_lines(pressure[0], run.record.per_revolution)
    origins = _origins(lines, run)
    if group.ring:
        return _examine_ring(lines, origins, run, group.ring, pressure, power)
    return _examine_sensor(lines, origins)


def _origins(lines: Lines, run: Run) -> _Origins:
    settings, orders_per_hertz = run.settings, 60 / run.record.rpm
    is_hum = np.any([lines.are_multiples(f * orders_per_hertz, STEADY_TONE) for f in MAINS], axis=0)
    is_hum &= lines.orders < _HUM_HARMONICS * max(MAINS) * orders_per_hertz

    # The true speed is the one near the given that makes whole orders of the most lines.
    speeds = 1 + np.linspace(-DRIFT, DRIFT, 71)
    fitting = np.array([lines.are_multiples(speed, DRIFT / 10) for speed in speeds])
    fitting &= ~is_hum | lines.are_multiples(1, STEADY_TONE)  # At 3000 rpm they look like hum.
    speed = speeds[(fitting @ np.tanh(1 + lines.size) - np.abs(speeds - 1)).argmax()]

    is_declared = lines.are_multiples(abs(settings.second_rpm) / run.record.rpm, DRIFT)
    is_declared |= lines.are_multiples(settings.mains * orders_per_hertz, STEADY_TONE)
    return _Origins(speed, lines.are_multiples(speed, DRIFT / 3), is_hum, is_declared)


def _examine_sensor(lines: Lines, origins: _Origins) -> tuple[bool, tuple[float, ...]]:
    """One sensor can be sure only of a single cell: a line below order 1, with harmonics."""
    may_be_cell = ~origins.is_declared & ~origins.is_hum & (lines.size > DISTURBED)
    may_be_cell &= (lines.orders > SLOWEST_CELL) & (lines.orders < FASTEST_CELL)
    for index in np.flatnonzero(may_be_cell).tolist():
        if _has_cell_harmonics(lines, index, origins.is_whole):
            return True, (float(lines.orders[index]),)
    is_unexplained = ~origins.is_whole & ~origins.is_declared & (lines.orders <= _BAND_TOP)
    return False, tuple(lines.orders[is_unexplained].tolist())


def _examine_ring(
    lines: Lines, origins: _Origins, run: Run, ring: Ring, pressure: Array, power: Array
) -> tuple[bool, tuple[float, ...]]:
    """A line is a stall's if its phases fit cells, and no rotor or modal wave explains it."""
    tone = run.shaft.tone
    half_blades = (run.settings.blades or (tone.order if tone else 2 * HIGHEST_ORDER)) / 2
    may_be_cells = ~origins.is_declared & (lines.size > DISTURBED)
    may_be_cells &= lines.orders < max(half_blades, _BAND_TOP)
    unexplained = []
    for index in np.flatnonzero(may_be_cells).tolist():
        order = float(lines.orders[index])
        pattern = phase_pattern(pressure, order, run.record.per_revolution)
        has_harmonics = _has_cell_harmonics(lines, index, origins.is_whole)
        if ring.is_in_phase(pattern):
            is_wave = has_harmonics and not origins.is_hum[index]
        else:
            in_time = power[:, min(run.windows.find_bin(order), power.shape[1] - 1)]
            is_wave = has_harmonics or _keeps_its_size(in_time)
        is_rotor = origins.is_whole[index] and (
            order > half_blades + 0.5 or ring.could_be_rotor(pattern, order / origins.speed)
        )
        if not is_wave or is_rotor or not ring.cells(pattern, order).candidates:
            continue
        is_cell = has_harmonics or order > _MODAL_ORDERS or lines.size[index] > STALLED / 2
        if is_cell and not ring.could_be_second_rotor(pattern, order):
            return True, (order,)
        unexplained.append(order)
    return False, tuple(unexplained)


def _keeps_its_size(power: Array) -> bool:
    """A cell does, but noise drives a damped modal wave up and down."""
    return bool(np.percentile(power, 10) > 2 * KEPT_SHARE * np.percentile(power, 90))


def _has_cell_harmonics(lines: Lines, index: int, is_whole: Array) -> bool:
    """Whether a line has a second or third harmonic, and no louder one from the fourth on.

    A second rotor's shaft has harmonics too, but that of its blades is louder.
    """
    ratio = lines.orders / lines.orders[index]
    is_harmonic = lines.are_multiples(lines.orders[index], DRIFT / 3)
    may_be_blades = is_harmonic & ~is_whole & (ratio > 3.5) & (ratio < 30)
    is_loudest = lines.power[index] >= lines.power[may_be_blades].max(initial=0)
    is_harmonic &= lines.power > HARMONIC_SHARE / 4 * lines.power[index]
    return bool(is_loudest and (is_harmonic & (ratio > 1.5) & (ratio < 3.5)).any())
