"""Step 2: the healthy machine, from the record's own quiet part or from a baseline."""

from dataclasses import dataclass

import numpy as np
import scipy

from ...arrays import Array, find_longest_run
from ..ring.modal import ModalWaves
from ..spectra import apply_hann_window, compute_spectra
from . import criteria as c
from .lines import examine
from .quality import VALID
from .reference_spectrum import TONE_OVER_NOISE, ReferenceSpectrum, spread_by_drift
from .run import Run, SensorGroup

_LENGTH = 40  # revolutions that a reference is taken from
_LONGEST_STEADY = 200  # revolutions that are searched for lines
_MOST_WINDOWS = 400  # of a baseline, for its modal waves
_AS_QUIET = 2.5  # times the quietest window's power
_STEADY_SCATTER = 0.3  # of its mean, below which the power of a peak is that of a steady tone
_MASKING = 10  # times the noise floor: a tone this loud would hide a disturbance in its bins


@dataclass(frozen=True)
class Reference:
    """Of one sensor, or of a ring's on average."""

    spectrum: ReferenceSpectrum
    per_sensor: list[ReferenceSpectrum]
    beyond_tone_weights: Array  # per bin near a tone, the size of a unit of power beyond that tone
    noise: float  # the variance that has a size of 1
    modal: Array  # on a ring, the power of each modal wave
    tone: float  # the power of the rotor's own
    rpm: float
    is_stalled: bool  # whether even the quietest part is
    unexplained: tuple[float, ...]  # orders of its tones that could be a stall's


def find_reference(run: Run, group: SensorGroup, is_baseline: bool = False) -> Reference | None:
    """From all of a baseline, or the first quiet windows, so that later ones change nothing.

    None if the group's sensors are never all valid at once.
    """
    survey, band, speed_range = run.survey, run.windows.excess_bins, run.record.speed_range
    usable = (run.faults[group.sensors][:, survey.index] == VALID).all(0)
    if not usable.any():
        return None
    loudest = survey.totals[group.sensors].mean(0).max()
    least_noise = c.DYNAMIC_RANGE * loudest / (band.stop - band.start)
    powers = survey.power[group.sensors] + np.float32(max(least_noise, 1e-36))
    power = powers.mean(0)

    chosen = np.flatnonzero(usable)
    is_stalled = False
    unexplained: tuple[float, ...] = ()
    if not is_baseline:
        is_quiet = _quiet_windows(power, usable, band, speed_range)
        chosen = np.flatnonzero(is_quiet)[: survey.count_steps(_LENGTH)]
        longest = find_longest_run(is_quiet)
        stop = min(longest.stop, longest.start + survey.count_steps(_LONGEST_STEADY))
        steady = slice(longest.start, stop)
        is_stalled, unexplained = examine(
            run, group, survey.get_sample_range(steady), power[steady]
        )

    healthy = powers[:, chosen].mean(1)
    if is_stalled:  # Even its noise is the stall's, so assume a flat spectrum far below that.
        healthy[:] = np.percentile(healthy, 35) / c.STALLED
    per_sensor = [ReferenceSpectrum.of(one, speed_range) for one in healthy]
    spectrum = ReferenceSpectrum.of(healthy.mean(0), speed_range) if group.ring else per_sensor[0]
    return Reference(
        spectrum=spectrum,
        per_sensor=per_sensor,
        beyond_tone_weights=_beyond_tone_weights(spectrum, power[chosen], band),
        noise=spectrum.noise_floor[band].sum() / 3,  # A Hann spectrum counts a variance 3 times.
        modal=_healthy_modal_waves(run, group, survey.index[chosen], spectrum),
        tone=run.shaft.power[chosen].mean(),
        rpm=run.rpm(survey.index[chosen]).mean(),
        is_stalled=is_stalled,
        unexplained=unexplained,
    )


def _quiet_windows(power: Array, usable: Array, band: slice, speed_range: float) -> Array:
    """Those near the quietest, as measured against each bin's least power in the record."""
    kept = power[usable]
    length = int(np.clip(len(kept) // 8, 1, 4))  # windows that are averaged, so less is chance
    stretches = kept[: len(kept) // length * length].reshape(-1, length, kept.shape[1]).mean(1)
    # Spread first, or a drifting tone would be missing from every bin's least value.
    least = ReferenceSpectrum.of(spread_by_drift(stretches, speed_range).min(0), speed_range)
    in_band = least.rise(power, band).mean(1)
    overall = least.rise(power, slice(band.start, None)).mean(1)
    levels = np.where(usable, np.maximum(in_band, overall), np.inf)
    return levels <= _AS_QUIET * max(levels.min(), 0.5)


def _beyond_tone_weights(spectrum: ReferenceSpectrum, power: Array, band: slice) -> Array:
    """Power beyond a steady tone is measured against the noise floor.

    A peak that swells and fades is noise itself, so power beyond it is measured against that peak.
    """
    smooth = scipy.ndimage.uniform_filter1d(power.astype(float), 5)
    is_steady = smooth.std(0) < _STEADY_SCATTER * smooth.mean(0)
    is_steady &= spectrum.power > TONE_OVER_NOISE * spectrum.noise_floor
    is_near_steady = scipy.ndimage.maximum_filter1d(is_steady, 11)  # within an engine order
    floor = np.minimum(spectrum.noise_floor, np.median(spectrum.noise_floor[band]))
    weights = np.where(is_near_steady, 1 / floor, 4 / spectrum.scale)
    return weights * (spectrum.scale > _MASKING * floor) * (np.arange(len(floor)) < band.stop)


def _healthy_modal_waves(
    run: Run, group: SensorGroup, index: Array, spectrum: ReferenceSpectrum
) -> Array:
    if not group.ring:
        return np.empty((2, 0))
    band, some = run.windows.excess_bins, index[:: 1 + len(index) // _MOST_WINDOWS]
    raw = (run.windows.cut(run.record.pressure[sensor])[some] for sensor in group.sensors)
    tapered = apply_hann_window(np.array([compute_spectra(one, band.stop + 1) for one in raw]))
    return ModalWaves(group.ring).healthy(tapered, spectrum.noise_floor[band].min())
