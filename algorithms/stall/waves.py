"""Circumferential waves, each regime's spectrum, and the blades' shaft-locked signature."""

from dataclasses import dataclass

import numpy as np
import scipy

from ..arrays import Array, concatenate_fields
from ..parallel import map_threaded
from .detect.criteria import DRIFT, FASTEST_CELL, JUMP, KEPT_SHARE
from .episodes import RegimeHistory
from .ring.cells import Ring
from .settings import NORMAL, STALL, TRANSITION, UNKNOWN
from .spectra import Windows, apply_hann_window, compute_spectra, estimate_bin_frequencies

_MAX_LOBES = 12
_MAX_CONDITION = 20  # of the fit to uneven sensors. A higher one amplifies noise into modes.
_SEGMENT_REVOLUTIONS = 10  # of a regime's spectrum
_MAX_SEGMENTS = 48
_MAX_SPECTRUM_LOBES = 3
_REFERENCE_REVOLUTIONS = 100  # the first normal ones, which give the healthy signature
_MIN_SIGNATURE_REVOLUTIONS = 3
_MIN_PASSAGE_SAMPLES = 2.2  # per blade passage


@dataclass(frozen=True)
class Waves:
    """A row per window, and a column per number of lobes from 1.

    Attributes
    ----------
    amplitude
        Of the strongest wave of that many lobes that is slower than the rotor, in the pressure's
        unit.
    phase
        In radians, unwrapped. It grows in the direction of rotation, and is constant where the
        speed is NaN.
    speed
        As a fraction of the rotor's, seen from the casing, and negative against the rotation. NaN
        where the wave is lost in the noise.
    in_band
        From 0 lobes: the amplitude of all that the band holds of each mode that the ring resolves.
    """

    amplitude: Array
    phase: Array
    speed: Array
    in_band: Array


def find_waves(pressure: Array, ring: Ring, windows: Windows, cell_count: int) -> Waves:
    """Track the modes that the ring resolves, and up to ``cell_count`` lobes if that is more."""
    projection = _compute_mode_projection(ring.angles)
    resolved = len(projection) // 2
    lobe_count = min(max(resolved, cell_count), _MAX_LOBES) if ring.surrounds else 0
    wave_bins = windows.find_bin(lobe_count + 0.6) + 2

    def process_block(block: slice) -> Waves:
        bin_count = max(windows.excess_bins.stop + 1, wave_bins)
        spectra = np.array([compute_spectra(windows.cut(p)[block], bin_count) for p in pressure])
        in_band = apply_hann_window(spectra)[..., windows.excess_bins]
        power = (np.abs(np.tensordot(projection, in_band, 1)) ** 2).sum(2)
        # A Hann spectrum spreads a sine's power to 1.5 times, and a wave is in two coefficients.
        power[1 : resolved + 1] = (power[1 : resolved + 1] + power[resolved + 1 :]) / 2
        amplitude = phase = speed = np.empty((spectra.shape[1], 0))
        if lobe_count:
            spectra, per_bin = spectra[..., :wave_bins], windows.orders_per_bin
            amplitude, phase, speed = _find_strongest_waves(spectra, ring, lobe_count, per_bin)
        return Waves(amplitude, phase, speed, np.sqrt(power[: resolved + 1] / 1.5).T)

    blocks = windows.split_blocks(windows.count_windows(pressure.shape[1]), 1 << 19)
    wrapped = concatenate_fields(map_threaded(process_block, blocks))
    # The speed tells how many whole cycles the phase advances from window to window.
    per_step = 2 * np.pi * np.arange(1, lobe_count + 1) * windows.step / windows.per_revolution
    residual = np.diff(wrapped.phase, axis=0, prepend=wrapped.phase[:1]) - per_step * wrapped.speed
    speed = wrapped.speed + ring.is_on_rotor
    phase = np.nancumsum(per_step * speed + (residual + np.pi) % (2 * np.pi) - np.pi, 0)
    return Waves(wrapped.amplitude, phase, speed, wrapped.in_band)


def _compute_mode_projection(angles: Array) -> Array:
    """Return the matrix from the sensors' values to the mean, the cosines and then the sines."""
    for lobe_count in range((len(angles) - 1) // 2, -1, -1):
        phases = np.outer(angles, np.arange(lobe_count + 1))
        design = np.hstack([np.cos(phases), np.sin(phases[:, 1:])])
        if np.linalg.cond(design) < _MAX_CONDITION:
            break
    return np.linalg.pinv(design)


def _find_strongest_waves(
    spectra: Array, ring: Ring, lobe_count: int, per_bin: float
) -> tuple[Array, Array, Array]:
    """Return ``(windows, lobes)`` amplitude, central phase, and signed speed past the sensors."""
    tapered = apply_hann_window(spectra)
    bins = np.arange(tapered.shape[2])
    orders = estimate_bin_frequencies(spectra, tapered, (np.abs(tapered) ** 2).mean(0)) * per_bin
    modes = np.append(np.outer(range(1, lobe_count + 1), [1, -1]), 0)
    patterns = np.exp(1j * np.outer(modes, ring.angles)).astype(np.complex64)
    fitted = np.tensordot(patterns / len(ring.angles), tapered, 1)
    # Each mode gets separate frequencies, as another mode's wave may lie in the next bin.
    modal = np.tensordot(patterns / len(ring.angles), spectra, 1).reshape(1, -1, spectra.shape[2])
    modal_tapered = apply_hann_window(modal)
    frequencies = estimate_bin_frequencies(modal, modal_tapered, np.abs(modal_tapered[0]) ** 2)
    mode_orders = per_bin * frequencies.reshape(fitted.shape)
    speeds = mode_orders / np.abs(modes).clip(0.1)[:, None, None]
    is_candidate = (speeds > 1 - FASTEST_CELL) & (speeds < FASTEST_CELL)
    is_candidate &= np.abs(mode_orders - per_bin * bins) < per_bin  # not on a peak's skirt
    is_whole_order = np.abs(orders - orders.round()) < DRIFT
    is_candidate &= ~(is_whole_order & ring.turns_with_shaft(ring.links(tapered), orders))
    if ring.is_on_rotor:  # No wave overtakes the rotor.
        is_candidate[modes > 0] = False
    # A wave leaks into other modes, so each bin's best mode is subtracted from the rest.
    # Of modes that alias on this ring, a candidate wins, and then the lowest lobe count.
    preference = 1 + 0.01 * is_candidate - 1e-4 * np.arange(len(modes))[:, None, None]
    best = np.nan_to_num(np.abs(fitted) * preference).argmax(0)
    leakage = patterns @ patterns.conj().T / len(ring.angles) - np.eye(len(modes))
    fitted -= leakage[:, best] * np.take_along_axis(fitted, best[None], 0)

    signs = np.sign(modes)[:, None, None]
    tracks = np.abs(fitted) * is_candidate, signs * np.angle(fitted * (-1) ** bins), signs * speeds
    # Regroup as (windows, lobes, the bins of both directions).
    grouped = [v[:-1].swapaxes(0, 1).reshape(v.shape[1], lobe_count, -1) for v in tracks]
    strongest = grouped[0].argmax(2)[..., None]
    amplitude, phase, speed = (np.take_along_axis(v, strongest, 2)[..., 0] for v in grouped)
    is_clear = amplitude**2 > JUMP * np.median(np.abs(fitted), (0, 2))[:, None] ** 2
    is_clear &= amplitude > KEPT_SHARE * amplitude.max(1, keepdims=True)  # or it may be an alias
    return amplitude, phase, np.where(is_clear, speed, np.nan)


@dataclass(frozen=True)
class RegimeSpectra:
    """RMS-averaged amplitudes in the pressure's unit, by the label of each regime that occurs."""

    orders: Array
    amplitude: dict[str, Array]  # (orders,), of one sensor
    travelling: dict[str, Array]  # (lobes from 1, 2, orders): forwards, and backwards


def compute_regime_spectra(
    pressure: Array, sensor: int, regimes: Array, ring: Ring, windows: Windows
) -> RegimeSpectra:
    """Average the spectra of row ``sensor`` and, if ``pressure`` is a ring's, of its modes."""
    sample_count, rate = pressure.shape[1], windows.per_revolution
    length = min(scipy.fft.next_fast_len(round(_SEGMENT_REVOLUTIONS * rate)), sample_count)
    starts = (windows.get_centres(len(regimes)) - length / 2).astype(int)
    starts = starts.clip(0, sample_count - length)
    resolved = len(_compute_mode_projection(ring.angles)) // 2 if ring.surrounds else 0
    lobes = range(1, min(resolved, _MAX_SPECTRUM_LOBES) + 1)
    projection = np.array([ring.separating(0, n, -n)[1:] for n in lobes], np.complex64)
    min_stride = windows.count_steps(_SEGMENT_REVOLUTIONS / 2)
    full_depth = windows.count_steps(_SEGMENT_REVOLUTIONS / 2 + 1)
    amplitude, travelling = {}, {}
    for regime in (NORMAL, TRANSITION, STALL) if regimes.max() >= NORMAL else (UNKNOWN,):
        # Segments are longer than windows, so prefer those far from the regime's edges.
        depth = scipy.ndimage.distance_transform_cdt(np.append(regimes == regime, False))[:-1]
        selected = starts[depth >= np.clip(depth.max(), 1, full_depth)]
        selected = selected[:: max(min_stride, len(selected) // _MAX_SEGMENTS)]
        segments = np.lib.stride_tricks.sliding_window_view(pressure, length, 1)[:, selected]
        if not (segments := segments[:, np.isfinite(segments.sum((0, 2)))]).size:
            continue
        spectra = apply_hann_window(np.array(list(map(compute_spectra, segments))))
        amplitude[regime.label] = np.sqrt((np.abs(spectra[sensor]) ** 2).mean(0))
        if lobes:
            modes = np.tensordot(projection, spectra, 1)
            travelling[regime.label] = np.sqrt((np.abs(modes) ** 2).mean(2))
    return RegimeSpectra(np.arange(length // 2) * rate / length, amplitude, travelling)


@dataclass(frozen=True)
class Signature:
    """One sensor's shaft-locked pressure. The dictionaries' keys are the regimes' labels."""

    angle: Array  # (samples of a revolution,): degrees since the tachometer's pulse
    mean: dict[str, Array]  # over the revolutions
    spread: dict[str, Array]  # the standard deviation over the revolutions
    per_blade: dict[str, Array]  # (blades,): each passage's irregularity, counted from the pulse
    # (windows,): the RMS departure from the healthy signature over that signature's RMS, both
    # high-passed at blade passing, and averaged over the sensors
    irregularity: Array


def find_signature(run: RegimeHistory, signature_sensor: int) -> Signature | None:
    """Return None without a tachometer, resolved blade passages and enough normal revolutions."""
    grid, blades = run.record, run.settings.blades
    if grid.first_pulse is None or not 0 < blades * _MIN_PASSAGE_SAMPLES < grid.per_revolution:
        return None
    length, first = int(grid.per_revolution), int(np.ceil(grid.first_pulse))
    count = (grid.pressure.shape[1] - first) // length
    centres = first / length + 0.5 + np.arange(count)
    regimes = run.regime[np.searchsorted(run.revolution, centres).clip(0, len(run.regime) - 1)]
    blade = np.arange(length) * blades // length
    mean, spread, per_blade, departures = {}, {}, {}, []
    for sensor, samples in enumerate(grid.pressure):
        rows = samples[first : first + count * length].reshape(count, length)
        is_complete = np.isfinite(rows.sum(1))
        healthy = np.flatnonzero(is_complete & (regimes == NORMAL))[:_REFERENCE_REVOLUTIONS]
        if len(healthy) < _MIN_SIGNATURE_REVOLUTIONS:
            continue
        rows, high_passed = _align_revolutions(rows, healthy, blades)
        reference = high_passed[healthy].mean(0)
        squares = (high_passed - reference) ** 2 / reference.var()
        departures.append(np.sqrt(squares.mean(1)))
        for regime in (NORMAL, TRANSITION, STALL) if sensor == signature_sensor else ():
            if (mask := is_complete & (regimes == regime)).sum() >= _MIN_SIGNATURE_REVOLUTIONS:
                centred = rows[mask] - rows[mask].mean(1, keepdims=True)
                mean[regime.label], spread[regime.label] = centred.mean(0), centred.std(0)
                sums = np.bincount(blade, squares[mask].mean(0))
                per_blade[regime.label] = np.sqrt(sums / np.bincount(blade))
    if not mean:
        return None
    departure = np.ma.masked_invalid(departures).mean(0).filled(np.nan)
    width = round(run.settings.window)
    smoothed = scipy.ndimage.correlate1d(departure, np.full(width, 1 / width))
    angle = (np.arange(length) + first - grid.first_pulse) * 360 / length
    return Signature(angle, mean, spread, per_blade, np.interp(run.revolution, centres, smoothed))


def _align_revolutions(rows: Array, healthy: Array, blades: int) -> Array:
    """Return the revolutions in ``rows``, and their high-passed copy, aligned at blade passing.

    A pulse is timed only to a sample. The rows at the indices ``healthy`` set the phase.
    """
    # Filter along the whole series: in stall a revolution does not end where it began.
    gapless = np.nan_to_num(rows.ravel(), nan=rows[healthy].mean())
    low_passed = scipy.ndimage.uniform_filter1d(gapless, round(rows.shape[1] / blades))
    spectra = scipy.fft.rfft([rows, rows - low_passed.reshape(rows.shape)])
    phasors = spectra[0, :, blades]
    delays = np.angle(phasors * phasors[healthy].mean().conj()) / blades
    shifts = np.exp(-1j * np.outer(delays, np.arange(spectra.shape[2])))
    return scipy.fft.irfft(spectra * shifts, rows.shape[1])
