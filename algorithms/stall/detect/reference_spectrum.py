"""The healthy machine's spectrum, and `ExcessPower`: how far a window rises above it."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import scipy

from ...arrays import Array
from ..spectra import Windows
from .criteria import DRIFT

TONE_OVER_NOISE = 6  # in power. A bin above this holds a tone.
_TONE_MARGIN = 4.0  # in power. A steady tone may double its amplitude, by beating or with the load.
_MASKING = 20  # times the noise floor: a tone this loud would hide a cell in its bins
_CELLS_BELOW = 0.8  # engine orders
_FLOOR_PERCENTILE = 35  # Below the median, so that a few tones do not lift the noise floor.
_FLOOR_BINS = 15  # three engine orders, with the default window
_WIDEST_SPEED_RANGE = 0.1  # of the mean speed, over which tones are spread


@dataclass(frozen=True)
class ReferenceSpectrum:
    """Both arrays have a value per Fourier bin."""

    power: Array  # the healthy mean
    scale: Array  # the added power that counts as a rise of 1: more where a tone could reach

    @classmethod
    def of(cls, power: Array, speed_range: float = 0.0) -> "ReferenceSpectrum":
        """From a mean healthy spectrum."""
        power = power.astype(float)
        least_tone = TONE_OVER_NOISE * _noise_floor(power)
        tones = np.where(power > least_tone, _TONE_MARGIN * power, 0)
        tones[:2] = 0  # These bins hold trends.
        spread = spread_by_drift(tones, speed_range)
        # The envelope of the Hann window's side lobes, which come and go as a tone drifts.
        bins: Array = np.arange(len(power))
        apart: Array = np.maximum(np.abs(bins - bins[:, None]), 2)
        leakage = (spread / (np.pi * apart * (apart**2 - 1)) ** 2).max(1)
        smooth = scipy.ndimage.uniform_filter1d(np.minimum(power, least_tone), 3)
        scale = np.maximum(np.maximum(power, smooth), spread) + leakage
        return cls(power, np.maximum(scale, 1e-12 * power.sum() + 1e-36))

    def rise(self, power: Array, bins: slice) -> Array:
        """``(windows, bins)``: 1 + (power - healthy power) / scale, so about 1 when healthy."""
        gain, offset = self._gain_and_offset
        return power[:, bins] * gain[bins] + offset[bins]

    def excess(self, power: Array, windows: Windows) -> Array:
        """ExcessPower. Stored models were trained on it, so it must not change."""
        bins = windows.excess_bins
        rise = self.rise(power, bins)
        # Hum on a fast rotor lies where cells do. What clearly exceeds it counts against the noise.
        low = slice(bins.start, max(windows.find_bin(_CELLS_BELOW), bins.start))
        beyond = np.maximum(power[:, low] - 2 * self.scale[low], 0)
        rise[:, : low.stop - low.start] += beyond * self._beyond_tone_weights[low]
        return rise.mean(1, dtype=float)

    @cached_property
    def noise_floor(self) -> Array:
        """The power without its tones."""
        return np.maximum(_noise_floor(self.power), self.scale.min())

    @cached_property
    def _gain_and_offset(self) -> tuple[Array, Array]:
        return (1 / self.scale).astype(np.float32), (1 - self.power / self.scale).astype(np.float32)

    @cached_property
    def _beyond_tone_weights(self) -> Array:
        """1 over the noise floor where a tone hides it, and 0 elsewhere."""
        return np.where(self.scale > _MASKING * self.noise_floor, 1 / self.noise_floor, 0)


def _noise_floor(power: Array) -> Array:
    return scipy.ndimage.percentile_filter(power, _FLOOR_PERCENTILE, _FLOOR_BINS, mode="mirror")


def spread_by_drift(power: Array, speed_range: float) -> Array:
    """Each bin's highest value among those from which a tone could drift into it."""
    drift = DRIFT + min(speed_range, _WIDEST_SPEED_RANGE)
    reach = np.ceil(drift * np.arange(power.shape[-1]) + 0.3)  # bins, and at least one
    spread = power.copy()
    for shift in range(1, int(reach.max()) + 1):
        reaches = reach[shift:] >= shift
        spread[..., shift:] = np.maximum(spread[..., shift:], power[..., :-shift] * reaches)
        spread[..., :-shift] = np.maximum(spread[..., :-shift], power[..., shift:] * reaches)
    return spread
