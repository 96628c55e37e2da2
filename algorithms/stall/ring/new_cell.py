"""A cell in a window's last one and a half revolutions, long before the whole window shows it."""

from collections.abc import Sequence

import numpy as np

from ...arrays import Array
from ..detect.criteria import GROWN, UNMISTAKABLE
from ..detect.reference_spectrum import ReferenceSpectrum
from ..spectra import Windows
from .cells import Ring

_SPEEDS = np.linspace(0, 1.1, 12)  # from a standing pattern to beyond the rotor's own
_IS_CELL_SPEED = (_SPEEDS > 0.25) & (_SPEEDS < 0.85)
_HARMONICS = np.arange(0.25, 5.5, 0.5)  # engine orders: a spike's main ones, below any blade tone
_IS_NOISE = _HARMONICS > 2.5  # One wide lobe has little there, so these tell the noise.


class NewCell:
    """Fits one travelling lobe to the newest samples."""

    def __init__(
        self, ring: Ring, windows: Windows, spectrum: ReferenceSpectrum, noise: float
    ) -> None:
        length = round(GROWN / 2 * windows.per_revolution)
        orders = np.append(_SPEEDS, _HARMONICS)
        turns = np.arange(length)[:, None] / windows.per_revolution
        waves = 2 * _taper(length)[:, None] * np.exp(-2j * np.pi * orders * turns)
        self._waves = waves.astype("c8").view("f4")  # as real columns, for a real product
        self._window_taper = _taper(windows.length)
        self._lobe = ring.separating(0, 1, -1)[1:]  # forwards and backwards
        self._noise = noise
        floor, bins = spectrum.noise_floor, orders * windows.length / windows.per_revolution
        # A shorter window lets more noise into each order.
        healthy = np.interp(bins, range(len(floor)), floor) * windows.length / length
        self._healthy_lobe = healthy[: len(_SPEEDS)] * (np.abs(self._lobe[0]) ** 2).sum()
        self._healthy_noise = healthy[len(_SPEEDS) :][_IS_NOISE]

    def measure(self, raw: Sequence[Array], is_valid: Array) -> tuple[Array, Array]:
        """Per window, the lobe's size and its share of all that differs between the sensors.

        The share is small for a narrow spike. It is 0 unless the lobe travels as cells do and is
        clear of the noise.

        ``raw`` has each sensor's ``(windows, length)`` samples.
        """
        spectra = np.where(is_valid[..., None], list(map(self._spectrum, raw)), 0).swapaxes(0, 1)
        at_speeds, harmonics = np.split(spectra, [len(_SPEEDS)], 2)
        weaker, stronger = np.sort(np.abs(self._lobe @ at_speeds) ** 2, 1).swapaxes(0, 1)
        speed = stronger.argmax(1)
        lobe, opposite = stronger.max(1), weaker[np.arange(len(speed)), speed]
        power = harmonics.var(1)
        noise_rise = (power[:, _IS_NOISE] / self._healthy_noise).mean(1).clip(1)
        # A standing pattern is as strong both ways.
        travels = _IS_CELL_SPEED[speed] & (lobe > 2 * opposite)
        is_clear = travels & (lobe > UNMISTAKABLE * noise_rise * self._healthy_lobe[speed])
        # The harmonics are half an order apart and a whole one wide, so they count all twice.
        return lobe / (2 * self._noise), is_clear * lobe / (power.sum(1, float) / 2 + 1e-300)

    def _spectrum(self, raw: Array) -> Array:
        newest = (
            raw[:, -len(self._waves) :] - np.einsum("wn,n->w", raw, self._window_taper)[:, None]
        )
        return (newest.astype("f4") @ self._waves).view("c8")


def _taper(length: int) -> Array:
    return np.hanning(length) / np.hanning(length).sum()
