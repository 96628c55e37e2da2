"""Modal waves: one or two lobes that travel round the ring, too faint for one sensor to show."""

import numpy as np

from ...arrays import Array
from ..detect.criteria import LASTING, STALLED
from ..spectra import Windows, compute_trailing_mean
from .cells import Ring

# A number of lobes and a Fourier bin each. The bins are 0.2 orders apart, so speeds are 0.2 to 0.8.
_LOBES, _BINS = np.array([(n, at) for n in (1, 2) for at in range(n, 4 * n + 1)]).T
_SHAFT_BIN = 5
_ABOVE_NOISE = 1.5  # in power, from which a healthy wave is real and no scatter of the noise


class ModalWaves:
    def __init__(self, ring: Ring) -> None:
        self._rows = np.array([ring.separating(0, n, -n)[1:] for n in _LOBES], np.complex64)

    def power(self, tapered: Array) -> Array:
        """``(windows, 2, waves)``, forwards and backwards, from ``(sensors, windows, bins)``."""
        return np.abs(self._rows @ tapered[..., _BINS].transpose(2, 0, 1)).T ** 2

    def healthy(self, tapered: Array, least: float) -> Array:
        """Each wave's mean power if it stands above the noise, as a damped wave does.

        Otherwise it is the noise's power, which scatters far less and is at least ``least``.
        """
        noise = np.maximum(tapered.var(0, ddof=1).mean(0)[_BINS], least)
        noise = (np.abs(self._rows) ** 2).sum(2).T * noise
        measured = self.power(tapered).mean(0)
        return np.where(measured > _ABOVE_NOISE * noise, measured, noise)


def are_clear_of_machine(power: Array, is_machines: Array) -> Array:
    """``(windows, waves)``: which lie neither in the machine's bins nor on the shaft's skirts."""
    is_skirt = (np.abs(_BINS - _SHAFT_BIN) <= 2) & (power[:, _BINS] <= power[:, [_SHAFT_BIN]])
    return ~(is_skirt | is_machines[:, _BINS])


def modal_rise(rises: Array, windows: Windows) -> Array:
    """The most that any wave has lately stood above its healthy power, and above the opposite wave.

    ``rises`` is ``(windows, 2, waves)``. What does not travel is as strong both ways.
    """
    count = windows.count_steps(2 * LASTING)
    # Clipped, so that no brief burst passes for a wave that lasts.
    lasting = compute_trailing_mean(np.minimum(rises, STALLED), count)
    lasting = np.minimum(lasting, 2 * rises)  # It must still be there.
    mean = compute_trailing_mean(np.minimum(rises, STALLED**2), count)
    opposite = np.maximum(mean, mean.mean(2, keepdims=True))[:, ::-1]
    return np.minimum(lasting, mean / np.maximum(opposite, 1)).max((1, 2), initial=0)
