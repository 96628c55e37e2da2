"""A synthetic contra-rotating fan. It imitates what casing sensors see, and solves no flow."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import scipy

from ..arrays import Array, split_range
from ..errors import InputError
from ..parameters import accept_settings
from .settings import NORMAL, STALL, TRANSITION, FanSettings

OPEN, UNSTEADY, STALLED = 0.3, 0.6, 0.9  # throttle closures: at the start, and where regimes begin
_MAX_VALUES = 200_000_000
_CELL_PASCALS = 400.0
_BURST_PERIOD = 10.0  # revolutions, each of which may hold one burst


class Fan:
    """Simulates the pressures that follow from a throttle, chunk after chunk."""

    def __init__(self, settings: FanSettings) -> None:
        self.settings = settings
        self.angles = np.arange(settings.n_sensors) * 360 / settings.n_sensors
        self._per_revolution = settings.sample_rate * 60 / settings.rpm
        self._random = np.random.default_rng(settings.seed)
        self._burst_draws = self._random.random((4, 4096))
        self._burst_draws[:2, 0] = 0  # The first burst comes as soon as the throttle allows.
        self._phases = self._random.uniform(0, 2 * np.pi, 4)
        self._sample_count = 0
        self._unsteady_since = np.inf
        self._cell_state = np.zeros(1)  # This and the next are of first-order filters.
        self._noise_state = np.zeros((1, settings.n_sensors))

    def advance(self, throttle: Array) -> tuple[Array, Array]:
        """Return ``(samples, sensors)`` pascals and the true regime, for each throttle closure."""
        fan = self.settings
        revolutions = (self._sample_count + np.arange(len(throttle))) / self._per_revolution
        stalled = throttle >= STALLED
        pressure = self._simulate_rotors(revolutions)
        cell = self._add_cells(pressure, revolutions, stalled)
        strength = self._add_precursor(pressure, revolutions, throttle)
        turbulence = 60 * cell + (0.35 * strength if fan.inception == "spike" else 0)
        self._add_noise(pressure, turbulence)
        self._sample_count += len(revolutions)
        return pressure, np.select([stalled, strength > 0], [STALL, TRANSITION], NORMAL)

    def _simulate_rotors(self, revolutions: Array) -> Array:
        """Return both rotors' blade passing, a little unbalance, and the mean pressure."""
        shaft, angles = 2 * np.pi * revolutions[:, None], np.radians(self.angles)
        first, second = self.settings.blades or (9, 7)
        pressure = self.settings.tone * (
            np.sin(first * (shaft - angles) + self._phases[0])
            + 0.5 * np.sin(second * (shaft + angles) + self._phases[1])
        )
        pressure += 6 * np.sin(shaft - angles + self._phases[2]) + 1000
        return pressure

    def _add_cells(self, pressure: Array, revolutions: Array, stalled: Array) -> Array:
        """Add the stall cells to ``pressure``, and return their growth from 0 to 1."""
        fan = self.settings
        pole = np.exp(-1 / self._per_revolution)  # A cell grows and decays within a revolution.
        if not self._sample_count:
            self._cell_state[:] = pole * stalled[0]
        cell, self._cell_state = scipy.signal.lfilter(
            [1 - pole], [1, -pole], stalled, zi=self._cell_state
        )
        if cell.max() > 1e-6:
            shaft, angles = 2 * np.pi * revolutions[:, None], np.radians(self.angles)
            drift = 0.3 * np.sin(revolutions / 23 + self._phases[3])[:, None]
            phase = fan.cell_count * (fan.cell_speed * shaft - angles + drift)
            below_nyquist = self._per_revolution / (2 * fan.cell_count * fan.cell_speed)
            orders = range(1, min(fan.harmonics, int(below_nyquist)) + 1)
            pressure += _CELL_PASCALS * cell[:, None] * sum(np.sin(h * phase) / h for h in orders)
        return cell

    def _add_precursor(self, pressure: Array, revolutions: Array, throttle: Array) -> Array:
        """Add a modal wave or bursts of spikes, and return their strength in pascals."""
        unsteady = (throttle >= UNSTEADY) & (throttle < STALLED)
        if not unsteady.any():
            return np.zeros(len(revolutions))
        self._unsteady_since = min(self._unsteady_since, revolutions[unsteady.argmax()])
        severity = np.clip((throttle - UNSTEADY) / (STALLED - UNSTEADY), 0, 1)
        shaft, angles = 2 * np.pi * revolutions[:, None], np.radians(self.angles)
        if self.settings.inception == "modal":
            strength = unsteady * (25 + 55 * severity)
            pressure += strength[:, None] * np.sin(0.45 * shaft - angles)
        else:
            strength, speed = self._simulate_bursts(revolutions, severity)
            strength *= unsteady
            spike = np.exp(12 * (np.cos(speed[:, None] * shaft - angles) - 1))
            pressure += strength[:, None] * (spike - 0.116)  # less its mean
        return strength

    def _add_noise(self, pressure: Array, turbulence: Array) -> None:
        """Add white noise, and noise below engine order 4 that grows with ``turbulence``."""
        white = self._random.standard_normal(pressure.shape)
        pole = np.exp(-2 * np.pi * 4 / self._per_revolution)
        coloured, self._noise_state = scipy.signal.lfilter(
            [1 - pole], [1, -pole], white, 0, self._noise_state
        )
        noise = self.settings.noise * (0.85 * white + 0.8 * coloured)
        pressure += noise + turbulence[:, None] * coloured

    def _simulate_bursts(self, revolutions: Array, severity: Array) -> tuple[Array, Array]:
        """Return the spikes' strength and speed. Their rate and strength rise with ``severity``."""
        age = np.maximum(revolutions - self._unsteady_since, 0)
        period, elapsed = np.divmod(age, _BURST_PERIOD)
        chance, delay, length, speed = self._burst_draws.take(period.astype(int), 1, mode="wrap")
        envelope = np.sin(np.pi * np.clip((elapsed - 3 * delay) / (3 + 2 * length), 0, 1))
        is_active = (chance < 0.25 + 0.5 * severity) & (envelope > 1e-9)
        return is_active * np.sqrt(envelope) * (110 + 110 * severity), 0.68 + 0.12 * speed


@dataclass(frozen=True)
class FanRecord:
    """A synthetic record with its true answer. Transition is true only during a disturbance."""

    time: Array
    pressure: Array  # (samples, sensors), in pascals
    throttle: Array
    regime: Array
    angles: Array
    settings: FanSettings


def simulate_fan(settings: FanSettings) -> FanRecord:
    count = round(settings.revolutions * settings.sample_rate * 60 / settings.rpm)
    if not 1 <= count * settings.n_sensors <= _MAX_VALUES:
        raise InputError(
            f"The demo fan gives 1 to {_MAX_VALUES:,} values, and revolutions="
            f"{settings.revolutions:g} needs {count * settings.n_sensors:,}."
        )
    time = np.arange(count) / settings.sample_rate
    revolutions = time * settings.rpm / 60
    stall = settings.stall_at if settings.stall_at >= 0 else np.inf
    end = min(stall, settings.revolutions)
    transition = settings.transition_at if 0 <= settings.transition_at < end else end
    ramp = np.interp(revolutions, [0, max(transition, 1), max(end, 1)], [OPEN, UNSTEADY, STALLED])
    unsteady = np.clip(ramp, UNSTEADY, STALLED - 1e-9)
    throttle = np.where(revolutions < transition, np.minimum(ramp, UNSTEADY - 1e-9), unsteady)
    throttle[revolutions >= stall] = STALLED
    if settings.recovery_at >= 0:
        throttle[revolutions >= settings.recovery_at] = OPEN
    fan = Fan(settings)
    pressure = np.empty((count, settings.n_sensors))
    regime = np.empty(count, np.int32)
    for span in split_range(count, 1 << 14):
        pressure[span], regime[span] = fan.advance(throttle[span])
    return FanRecord(time, pressure, throttle, regime, fan.angles, settings)


@accept_settings(FanSettings)
def demo_fan(**settings: Any) -> FanRecord:
    """Simulate the synthetic casing pressures of a fan that is throttled into stall.

    Returns
    -------
    FanRecord
        Its ``pressure`` is in pascals, its ``time`` in seconds and its ``angles`` in degrees.
    """
    return simulate_fan(FanSettings.from_options(settings))
