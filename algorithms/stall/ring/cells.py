"""What travels round a ring of sensors: its speed, and the number of cells."""

from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np

from ...arrays import Array
from ..detect.criteria import CLEAR_SHARE, FASTEST_CELL, MANY_CELLS_SPEED, SLOWEST_CELL

MOST_CELLS = 32
AS_GOOD = 0.03  # A fit, from 0 to 1, that is within this of the best is as good.
_N_SPEEDS = 56  # that are tried each way round, 3 to 4 % apart
_MOST_LOPSIDED = 0.6  # radii from the axis to the sensors' centroid. Half a ring has 0.64.
_ALIASED_FIT = 0.7  # from which a mode looks in phase on the sensors
_UNUSUALLY_SLOW = 0.3  # of the rotor's speed
_SEGMENT_CYCLES = 8  # of a wave, in each segment that its phases are taken from
_MOST_SEGMENTS = 200


@dataclass(frozen=True)
class Cells:
    """``count`` and ``speed`` are None unless exactly one number of cells fits."""

    count: int | None
    speed: float | None  # as a share of the rotor's, seen from the casing
    candidates: tuple[int, ...]
    is_reversed: bool = False  # They fit only if the angles count the other way round.


@dataclass(frozen=True)
class Ring:
    """Sensors at ``angles``, in radians in the direction of rotation."""

    angles: Array
    is_on_rotor: bool

    @property
    def surrounds(self) -> bool:
        """Whether enough sensors lie far enough apart to tell a wave from a common swing."""
        return len(self.angles) > 2 and abs(np.exp(1j * self.angles).mean()) < _MOST_LOPSIDED

    def subset(self, sensors: list[int]) -> "Ring":
        """A ring without angles stays without."""
        return Ring(self.angles[sensors if len(self.angles) else []], self.is_on_rotor)

    def links(self, spectra: Array) -> Array:
        """``(sensors, ...)``: each one's cross-spectrum with the next sensor round the ring."""
        order = self._order
        return spectra[np.roll(order, -1)] * spectra[order].conj()

    def travelling(self, links: Array, per_bin: float) -> tuple[Array, Array]:
        """Per window, the most power that one speed explains, and that speed in the casing's frame.

        A wave the wrong way round counts too, with a negative speed.
        """
        speeds, steering = _steering(tuple(self._gaps), self.is_on_rotor, links.shape[2], per_bin)
        # With real and imaginary parts side by side, a real product gives the complex one's real
        # part at half the cost.
        rows = np.ascontiguousarray(links.swapaxes(0, 1), np.complex64).view("f4")
        fits = rows.reshape(len(rows), steering.shape[1]) @ steering.T / len(self.angles)
        moving, standing = fits[:, :-1], fits[:, -1]
        best, share = speeds[moving.argmax(1)], moving.max(1)
        # What fits about as well with no delay at all is a standing pattern.
        margin = (1 + np.cos(self._gaps).mean()) / 2
        share = share * (margin * share > standing)
        # The slower a wave, the less of it one window holds on both of two neighbouring sensors.
        # This is the Hann window's overlap with itself at that delay, as a Gaussian.
        overlap = np.maximum(np.exp(-((0.53 / (len(self.angles) * best)) ** 2)), 0.7)
        if self.is_on_rotor:
            best = np.where(best < 0, 1 + best, best - 1)
        return share / overlap, best

    def turns_with_shaft(self, links: Array, orders: Array) -> Array:
        """Per window and bin, whether the phases are those of a pattern on the rotor."""
        phases = np.rint(orders) * self._gaps[:, None, None].astype(np.float32)
        along = (links.real * np.cos(phases)).sum(0)
        across = (links.imag * np.sin(phases)).sum(0)
        return along - self.direction * across > CLEAR_SHARE * np.abs(links).sum(0)

    def fits(self, pattern: Array, modes: Array) -> Array:
        """How well each of some forward modes matches ``(sensors, ...)`` phasors, from 0 to 1."""
        waves = np.exp(1j * np.outer(modes, self.angles))
        return np.abs(waves @ pattern) / (np.abs(pattern).sum(0) + 1e-30)

    def separating(self, *modes: int) -> Array:
        """``(modes, sensors)`` rows that fit these modes to the sensors' phasors, together.

        Modes that the sensors can hardly tell apart share their amplitude.
        """
        return np.linalg.pinv(np.exp(-1j * np.outer(self.angles, modes)), 0.05)

    def is_in_phase(self, pattern: Array) -> bool:
        return bool(self.fits(pattern, np.zeros(1))[0] > 1 - 2 * AS_GOOD)

    def hides_cells(self, orders: Array) -> Array:
        """Whether cells that pass at each order could look in phase on these sensors."""
        counts = np.arange(1, MOST_CELLS + 1)
        counts = counts[self.fits(np.ones(len(self.angles)), counts) > _ALIASED_FIT]
        return np.isfinite(self.cell_speeds(orders, counts[:, None])).sum(0) > 0

    def could_be_rotor(self, pattern: Array, order: float) -> bool:
        return bool(self.fits(pattern, np.array([self.direction * round(order)]))[0] > CLEAR_SHARE)

    def could_be_second_rotor(self, pattern: Array, order: float) -> bool:
        """Whether the simplest fit is many cells that turn backwards, as a rotor's blades do."""
        forwards, backwards = self._fitting(pattern, order)
        return bool(3 < backwards.min(initial=MOST_CELLS) < forwards.min(initial=MOST_CELLS))

    def cell_speeds(self, order: float | Array, counts: Array) -> Array:
        """The speeds of these numbers of cells that pass at an order; NaN where none turn so."""
        speeds = 1 - order / counts if self.is_on_rotor else order / counts
        slowest = np.where(counts > 3, MANY_CELLS_SPEED, SLOWEST_CELL)
        return np.where((speeds > slowest) & (speeds < FASTEST_CELL), speeds, np.nan)

    def cells(self, pattern: Array, order: float) -> Cells:
        """The counts whose wave has these phases, at a speed that cells can have."""
        forwards, backwards = self._fitting(pattern, order)
        # The angles are trusted, unless that needs more cells at an unusually low speed.
        is_reversed = bool(
            len(backwards)
            and backwards[0] < forwards.min(initial=MOST_CELLS + 1)
            and (self.cell_speeds(order, forwards) < _UNUSUALLY_SLOW).all()
        )
        counts = backwards if is_reversed else forwards
        if len(counts) != 1 or np.count_nonzero(pattern) < 2:
            return Cells(None, None, tuple(counts.tolist()), is_reversed)
        speed = float(self.cell_speeds(order, counts)[0])
        return Cells(int(counts[0]), speed, (int(counts[0]),), is_reversed)

    def _fitting(self, pattern: Array, order: float) -> tuple[Array, Array]:
        """The counts that fit with the angles as they are, and the other way round."""
        counts = np.arange(1, MOST_CELLS + 1)
        counts = counts[np.isfinite(self.cell_speeds(order, counts))]
        fits = [self.fits(pattern, sign * counts) for sign in (self.direction, -self.direction)]
        least = max(np.max(fits, initial=0) - AS_GOOD, CLEAR_SHARE)
        return counts[fits[0] >= least], counts[fits[1] >= least]

    @property
    def direction(self) -> int:
        """In which cells pass the sensors: 1 with the rotation, or -1 as seen from the rotor."""
        return -1 if self.is_on_rotor else 1

    @cached_property
    def _order(self) -> Array:
        """The sensors in their order round the ring."""
        return np.argsort(self.angles % (2 * np.pi))

    @cached_property
    def _gaps(self) -> Array:
        """In that order, the angle from each sensor to the next."""
        around = self.angles[self._order] % (2 * np.pi)
        return np.diff(around, append=around[0] + 2 * np.pi)


@lru_cache(4)
def _steering(
    gaps: tuple[float, ...], is_on_rotor: bool, n_bins: int, per_bin: float
) -> tuple[Array, Array]:
    """Cells' speeds past the sensors, both ways; and the links' phases at each, and at no delay."""
    if is_on_rotor:
        seen = np.geomspace(1 - SLOWEST_CELL, 1 - FASTEST_CELL, _N_SPEEDS)
    else:
        seen = np.geomspace(SLOWEST_CELL, FASTEST_CELL, _N_SPEEDS)
    seen = np.concatenate([seen, -seen, [np.inf]])
    phases = np.outer(gaps, np.arange(n_bins) * per_bin) / seen[:, None, None]
    return seen, np.exp(-1j * phases).astype(np.complex64).view("f4").reshape(len(seen), -1)


def phase_pattern(pressure: Array, order: float, per_revolution: float) -> Array:
    """Each sensor's phase at one frequency as a unit phasor, or 0 for a dead sensor."""
    length = min(round(_SEGMENT_CYCLES / order * per_revolution), pressure.shape[1])
    count = min(pressure.shape[1] // length, _MOST_SEGMENTS)
    pieces = pressure[:, : count * length].reshape(len(pressure), count, length)
    wave = np.hanning(length) * np.exp(-2j * np.pi * order * np.arange(length) / per_revolution)
    phasors = np.nan_to_num((pieces - pieces.mean(2, keepdims=True)) @ wave)
    # The first singular vector is the pattern that the segments share, whatever their own phases.
    pattern = np.linalg.svd(phasors, full_matrices=False)[0][:, 0]
    return np.where(np.abs(pattern) > 1e-6, np.exp(1j * np.angle(pattern)), 0)
