"""Step 3: a few named tracks of what each window holds beyond the healthy machine.

A track's value depends on its own window and on earlier ones only.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ...arrays import Array, concatenate_fields, slice_fields, split_range
from ...parallel import map_threaded
from ..ring.cells import Ring
from ..ring.modal import ModalWaves, are_clear_of_machine
from ..ring.new_cell import NewCell
from ..spectra import (
    apply_hann_window,
    compute_spectra,
    compute_trailing_min,
    estimate_bin_frequencies,
)
from . import criteria as c
from .quality import VALID
from .reference import Reference
from .run import Run, SensorGroup
from .shaft import MAINS, Rotor

_CHUNK = 1 << 19  # samples of windows that are worked on at once
_NOISE_PEAKS = 4  # times its mean, which a bin of noise passes one time in 50
_MEDIAN_OVER_MEAN = 0.7  # of one sensor's noise powers, which are distributed exponentially
_IN_PHASE = 0.6  # of a bin's power: above this, what all sensors share is taken out
_GAIN_ERROR = 0.1  # of the shared power: unequal sensors let this much pass for a wave
_TREND_ORDER = 0.75 * c.SLOWEST_CELL  # Anything slower is a trend or a surge.
_FULL_SPAN_BAND = 1.7  # engine orders: a full-span cell and its first harmonics
_LINE_WIDTH = 2.2  # bins on each side, over which a Hann window spreads a line
_HUMP_WIDTH = 0.3  # of the strongest line's order, on each side
_ORDER_ERROR = 0.015  # engine orders, of a line's place in one window
_SPEED_ERROR = 0.003  # of the rotor's true speed, as its tone or its column gives it


@dataclass(frozen=True)
class Evidence:
    """One value per window. A size is a power over the healthy noise, as in `criteria`."""

    disturbance: Array  # the size of all at orders 0.4 to 8 that is not the machine's
    noise: Array  # the broadband power, over the healthy one
    lines: Array  # the size of the lines that stand out of that noise, at any order
    strength: Array  # their unweighted power, so a weak line where the noise is low counts little
    tonal_share: Array  # of the strength, what has stayed at its order
    travelling_share: Array  # what travels round the ring at one speed
    slow_share: Array  # what lies at a full-span cell's orders
    hump_share: Array  # what lies close beside the strongest line
    harmonic_share: Array  # of the size up to that line's fourth harmonic, what lies above it
    wave_order: Array  # of the strongest line
    wave_speed: Array  # as a share of the rotor's
    is_whole_order: Array  # whether that order is a multiple of the rotor's true speed
    whole_orders: Array  # on one sensor, the size of all that was taken for the rotor's
    load: Array  # the power of the rotor's own tone, over the healthy one
    modal: Array  # (windows, 2, waves): on a ring, each modal wave's power over its healthy one
    new_cell: Array  # on a ring, the size of one travelling lobe at the window's very end
    lobe_share: Array  # its share of all that differs between the sensors there


@dataclass(frozen=True)
class Measurements(Rotor):
    """All that the evidence needs of the samples, with a row per window."""

    spectra: Array  # (windows, sensors, bins)
    is_valid: Array  # (windows, sensors)
    new_cell: Array
    lobe_share: Array


class _AboveHealthy(NamedTuple):
    rise: Array  # (windows, bins): the power over the healthy one, less 1
    beyond_tones: Array  # (windows, bins): the power that no healthy tone explains
    noise: Array  # (windows,): the broadband power over the healthy one
    speed_gain: Array  # (windows,): what a higher speed explains, taken out of the rise and noise


class EvidenceExtractor:
    """Turns the windows of one ring or sensor into evidence, for records and streams alike."""

    def __init__(self, run: Run, group: SensorGroup, reference: Reference) -> None:
        self.windows = run.windows
        self.ring = group.ring
        self.reference = reference
        self.has_tone = run.shaft.tone is not None
        self.overlap = run.windows.count_steps(c.STEADY)  # earlier windows that a value depends on
        self._n_bins = run.survey.bin_count
        self._foreign_hertz = _foreign_hertz(run)
        if group.ring:
            self._modal = ModalWaves(group.ring)
            self.new_cell = NewCell(group.ring, run.windows, reference.spectrum, reference.noise)

    def spectra(self, raw: Sequence[Array]) -> Array:
        """``(sensors, windows, bins)``, untapered, from each sensor's windows."""
        return np.array([compute_spectra(one, self._n_bins + 1) for one in raw])

    def measure(self, raw: Sequence[Array], is_valid: Array, rotor: Rotor) -> Measurements:
        """From each sensor's ``(windows, length)`` samples."""
        new_cell = np.zeros((2, is_valid.shape[1]))
        if self.ring:
            new_cell[:] = self.new_cell.measure(raw, is_valid)
        spectra = self.spectra(raw).swapaxes(0, 1)
        return Measurements(rotor.rpm, rotor.speed, rotor.tone, spectra, is_valid.T, *new_cell)

    def evidence(self, measured: Measurements) -> list[Evidence]:
        """That of one sensor; or that of a ring, and then that of its sensors' mean."""
        spectra = measured.spectra.swapaxes(0, 1)
        if not self.ring:
            return [self._tracks(spectra, measured)]
        # A sensor that is out for a moment is given the mean of the others.
        is_valid = measured.is_valid.T[..., None]
        mean = spectra.mean(0, where=is_valid, keepdims=True)
        own = self._tracks(np.where(is_valid, spectra, mean), measured, self.ring)
        return [own, self._tracks(mean, measured, n_averaged=len(spectra))]

    def _tracks(
        self, spectra: Array, measured: Measurements, ring: Ring | None = None, n_averaged: int = 1
    ) -> Evidence:
        """Each of the ``spectra`` is the mean of ``n_averaged`` sensors'."""
        count, per_bin = spectra.shape[1], self.windows.orders_per_bin
        tapered = apply_hann_window(spectra)
        power = unshared = (np.abs(tapered) ** 2).mean(0)
        orders = estimate_bin_frequencies(spectra, tapered, power) * np.float32(per_bin)
        modal = np.empty((count, 0))
        if ring:
            modal = self._modal.power(tapered) / self.reference.modal
            tapered, power, unshared = _without_in_phase(tapered, power)
        rise, beyond_tones, noise, speed_gain = self._above_healthy(unshared, measured, bool(ring))

        # Take out what is the machine's.
        is_shaft, is_foreign = self._machine_bins(orders, measured, n_averaged)
        rise[is_foreign] = 0
        band = self.windows.excess_bins
        whole_orders = np.zeros(count)
        if ring:
            is_clear = are_clear_of_machine(power, is_foreign)
            modal *= (is_clear / (noise * speed_gain)[:, None])[:, None]
            (loud,) = np.nonzero(rise.max(1) > _NOISE_PEAKS * noise)  # No other has a line.
            links = ring.links(tapered[:, loud]) / (power[loud] + np.float32(1e-36))
            # Cells may pass at a whole order too, but only the rotor's own pattern turns with it.
            true_orders = orders[loud] / measured.speed[loud, None].astype("f4")
            rise[loud] *= ~(is_shaft[loud] & ring.turns_with_shaft(links, true_orders))
        else:
            whole_orders = (rise[:, band] * is_shaft[:, band]).mean(1)
            rise[is_shaft] = 0

        # Describe the lines that are left.
        lines = np.maximum(rise + 1 - _NOISE_PEAKS * noise[:, None], 0)
        strengths = lines * beyond_tones / (rise.clip(0) + 1) / np.float32(2 * self.reference.noise)
        strength = strengths.sum(1)
        shares = strengths / (strength[:, None] + np.float32(1e-30))
        strongest = np.arange(count), strengths.argmax(1)
        travelling_share, wave_speed = np.zeros((2, count))
        if ring:
            travelling_share[loud], wave_speed[loud] = ring.travelling(
                links * shares[loud], per_bin
            )
        # Bins are taken in pairs, so that a line on the border of two counts as staying.
        stayed = compute_trailing_min(shares[:, 1:] + shares[:, :-1], self.overlap) / 2
        hump_share, harmonic_share = _around_line(orders[strongest], lines, shares, per_bin)
        return Evidence(
            disturbance=rise[:, band].mean(1),
            noise=noise,
            lines=lines.sum(1) / (band.stop - band.start),
            strength=strength,
            tonal_share=stayed.sum(1),
            travelling_share=travelling_share,
            slow_share=shares[:, : round(_FULL_SPAN_BAND / per_bin)].sum(1),
            hump_share=hump_share,
            harmonic_share=harmonic_share,
            wave_order=orders[strongest],
            wave_speed=wave_speed,
            is_whole_order=is_shaft[strongest],
            whole_orders=whole_orders,
            load=measured.tone / self.reference.tone,
            modal=modal,
            new_cell=measured.new_cell,
            lobe_share=measured.lobe_share,
        )

    def _above_healthy(self, power: Array, rotor: Rotor, is_averaged: bool) -> _AboveHealthy:
        """``is_averaged`` says that ``power`` is the mean of a ring's."""
        healthy = self.reference
        rise = healthy.spectrum.rise(power, slice(None))
        by_speed = np.maximum(rotor.rpm / healthy.rpm, 1) ** 4  # Pressures go as speed squared.
        load = np.maximum(rotor.tone / healthy.tone, by_speed)

        # Near a healthy tone, count the amplitude beyond what that tone has at this load.
        (near,) = np.nonzero(healthy.beyond_tone_weights)
        tones = np.sqrt(healthy.spectrum.scale[near] * load[:, None])
        beyond_tones = power.copy()
        beyond_tones[:, near] = np.maximum(np.sqrt(power[:, near]) - tones, 0) ** 2
        rise[:, near] += beyond_tones[:, near] * healthy.beyond_tone_weights[near]
        rise[:, 0] = 1  # The mean pressure is no disturbance.

        middle = rise.shape[1] // 2
        median = np.partition(rise, middle)[:, middle]
        noise = np.maximum(median if is_averaged else median / _MEDIAN_OVER_MEAN, 1)
        gain = np.minimum(noise, by_speed.astype(np.float32))
        return _AboveHealthy(rise / gain[:, None] - 1, beyond_tones, noise / gain, gain)

    def _machine_bins(self, orders: Array, rotor: Rotor, n_averaged: int) -> tuple[Array, Array]:
        """Which bins hold whole orders of the shaft; and which a trend, hum or a second rotor."""

        def are_multiples(base: Array, tolerance: float = _SPEED_ERROR) -> Array:
            base = base[:, None].astype(np.float32)
            nearest = np.maximum(np.rint(orders / base), 1) * base
            return np.abs(orders - nearest) < _ORDER_ERROR + tolerance * nearest

        is_foreign = orders < _TREND_ORDER
        for hertz in self._foreign_hertz:
            is_foreign |= are_multiples(hertz * 60 / rotor.rpm, 2 * _SPEED_ERROR)
        # The mean of N evenly spaced sensors keeps only every Nth of the rotor's orders.
        return are_multiples(n_averaged * rotor.speed), is_foreign


def _foreign_hertz(run: Run) -> list[float]:
    """The frequencies of hum and of a second rotor, whose multiples are no disturbance."""
    settings = run.settings
    found: list[float] = []
    if settings.mains:
        found.append(settings.mains)
    elif run.record.has_varying_speed:  # Hum then moves away from its orders in the reference.
        found.extend(MAINS)
    if settings.second_rpm:
        found.append(abs(settings.second_rpm) / 60)
    return found


def _without_in_phase(tapered: Array, power: Array) -> tuple[Array, Array, Array]:
    """A ring's spectra less what is in phase; their power; and that less what gain errors leave."""
    common = tapered.mean(0)
    common *= np.abs(common) ** 2 > _IN_PHASE * power
    tapered = tapered - common
    power = (np.abs(tapered) ** 2).mean(0)
    return tapered, power, np.maximum(power - _GAIN_ERROR * np.abs(common) ** 2, 0)


def _around_line(order: Array, lines: Array, shares: Array, per_bin: float) -> tuple[Array, Array]:
    """The hump's share and the harmonics' share, for each window's line at an ``order``."""
    order = order[:, None]
    above = np.arange(lines.shape[1], dtype=np.float32) * per_bin - order
    apart, line_width = np.abs(above), _LINE_WIDTH * per_bin
    hump = shares * ((apart > line_width) & (apart < _HUMP_WIDTH * order))
    family = lines * (above < 3 * order + per_bin)
    return hump.sum(1), (family * (above > line_width)).sum(1) / (family.sum(1) + 1e-9)


def gather(
    run: Run, group: SensorGroup, extractor: EvidenceExtractor, index: Array
) -> tuple[list[Evidence], Array]:
    """A whole record's evidence in the windows at ``index``, and each sensor's ExcessPower."""
    windows = run.windows
    excess = np.empty((len(group.sensors), len(index)))
    is_valid = run.faults[group.sensors] == VALID
    rotor = run.rotor(np.arange(index[-1] + 1))

    def work(block: slice) -> list[Evidence]:
        chosen = index[max(block.start - extractor.overlap, 0) : block.stop]
        is_contiguous = np.ptp(chosen) < len(chosen)
        rows = slice(chosen[0], chosen[-1] + 1) if is_contiguous else chosen  # A slice copies none.
        raw = [windows.cut(run.record.pressure[sensor])[rows] for sensor in group.sensors]
        measured = extractor.measure(raw, is_valid[:, rows], slice_fields(rotor, rows))
        new = slice(block.start - block.stop, None)  # without the overlap
        spectra = measured.spectra[new, :, : windows.excess_bins.stop + 1]
        powers = np.abs(apply_hann_window(spectra.swapaxes(0, 1))) ** 2
        for row, healthy, power in zip(excess, extractor.reference.per_sensor, powers, strict=True):
            row[block] = healthy.excess(power, windows)
        return [slice_fields(one, new) for one in extractor.evidence(measured)]

    spans = split_range(len(index), max(_CHUNK // windows.length, 4 * extractor.overlap))
    return list(map(concatenate_fields, zip(*map_threaded(work, spans), strict=True))), excess
