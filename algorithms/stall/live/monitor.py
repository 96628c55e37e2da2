"""A live stall warning. It is an analysis aid, and no certified protection."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ...arrays import Array
from ...errors import InputError
from ...parameters import accept_settings
from ..classifier import Model, WindowResults, check_compatibility
from ..detect.decision import Latch
from ..detect.quality import GLITCH, OFF_SPEED, VALID
from ..recording import Recording
from ..settings import NORMAL, UNKNOWN, AlarmSettings, MachineSettings, Regime
from .by_baseline import BaselineWatcher
from .by_model import ModelWatcher
from .resampler import Resampler
from .states import States

# Shares by which the samples per revolution may differ, before the stream is resampled.
_MODEL_TOLERANCE = 0.025  # A model is trained on runs that are 2 % off speed.
_BASELINE_TOLERANCE = 1e-3


@dataclass(frozen=True)
class AlarmEvent:
    """A change of the alarm state.

    Attributes
    ----------
    time : float
        Of the newest sample that it rests on, in seconds from the first.
    regime : int
        0 normal, 1 transition, 2 stall or surge, -1 a dead sensor or a rotor off its speed.
    probabilities : tuple of float
        Of normal, transition and stall, with a model.
    dead_sensors : tuple of int
        Their indices, from 0.
    """

    time: float
    regime: int
    probabilities: tuple[float, ...]
    dead_sensors: tuple[int, ...]

    @property
    def name(self) -> str:
        if self.regime != UNKNOWN:
            return Regime(self.regime).label
        return "dead sensor" if self.dead_sensors else "off speed"


class StallMonitor:
    """Takes chunks of any size, and gives an event for each change of alarm state.

    It runs the same decision as `find_regimes` with that baseline or model, forwards: from past
    samples only, in constant memory. It starts in the normal state.

    Parameters
    ----------
    model : Model, optional
        A trained classifier. Give this or ``baseline``.
    on_event : callable, optional
        Is given each `AlarmEvent`. This is the hook for a controller.
    baseline : (samples,) or (samples, sensors), optional
        Healthy pressures from the same sensors, at the same speed: 15 revolutions or more.
    sample_rate, rpm : float
        In hertz and in revolutions per minute. A model has its own, and is given another rate
        resampled.
    baseline_rate : float, optional
        The baseline's sample rate, if it is another.

    Examples
    --------
    >>> from turboregimes.algorithms import demo_fan
    >>> fan = demo_fan()
    >>> rig = {"sample_rate": 10_000, "rpm": 3000, "sensor_angles": fan.angles}
    >>> monitor = StallMonitor(baseline=fan.pressure[:20_000], **rig)
    >>> [(event.name, round(event.time)) for event in monitor.push(fan.pressure)]
    [('transition', 10), ('stall', 19)]
    """

    @accept_settings(AlarmSettings, MachineSettings)
    def __init__(
        self,
        model: Model | None = None,
        on_event: Callable[[AlarmEvent], None] | None = None,
        *,
        baseline: ArrayLike | None = None,
        sample_rate: float | None = None,
        rpm: float | None = None,
        baseline_rate: float | None = None,
        **settings: Any,
    ) -> None:
        machine = MachineSettings.pop_from(settings)
        alarm = AlarmSettings.from_options(settings)
        if (model is None) == (baseline is None):
            raise InputError("The monitor needs either a healthy baseline or a model.")
        self._watcher: ModelWatcher | BaselineWatcher
        if model:
            if machine != MachineSettings():
                raise InputError(
                    "A model judges each sensor by itself, so the machine's settings, such as the "
                    "sensor angles, would have no effect. Leave them out, or give a baseline."
                )
            rate, rpm = sample_rate or model.sample_rate, rpm or model.rpm
            check_compatibility(rate, rpm, model.sample_rate, model.rpm)
            ratio = model.windows.per_revolution * rpm / 60 / rate
            self._watcher = ModelWatcher(model, alarm)
        else:
            assert baseline is not None
            if not sample_rate or not np.isscalar(rpm):
                raise InputError("With a baseline, the monitor needs the sample rate and one rpm.")
            rate = sample_rate
            healthy = Recording(baseline, baseline_rate or rate, rpm).grid
            machine.check_sensors(len(healthy.pressure))
            # Whichever is sampled faster is thinned to the other's rate.
            ratio = min(healthy.sample_rate / rate, 1)
            if healthy.sample_rate > (1 + _BASELINE_TOLERANCE) * rate:
                healthy = healthy.resample(rate * 60 / healthy.rpm)
            self._watcher = BaselineWatcher(healthy, machine, alarm)
        tolerance = _MODEL_TOLERANCE if model else _BASELINE_TOLERANCE
        self._resampler = Resampler(ratio) if abs(ratio - 1) > tolerance else None
        self._rate = rate * (self._resampler.ratio if self._resampler else 1)
        self._on_event = on_event
        windows = self._watcher.windows
        self._dead = Latch(windows.count_steps(windows.settings.window))
        self._n_sensors = self._watcher.n_sensors
        self.n_windows = 0  # that have been judged
        self.regime: int = NORMAL

    @property
    def latest(self) -> list[WindowResults]:
        """With a model: per sensor, the windows that the last chunk ended."""
        return getattr(self._watcher, "latest", [])

    def push(self, samples: ArrayLike) -> list[AlarmEvent]:
        """Take the next ``(samples,)`` or ``(samples, sensors)`` pressures.

        Returns
        -------
        list of AlarmEvent
            The changes of state that they bring, usually none. With a baseline, any but a sudden
            stall may be held back, on a ring for 0.1 s of signal: see `flush`.
        """
        sensors = self._as_sensors(samples)
        if self._resampler and sensors.size:
            sensors = self._resampler(sensors)
        return self._events(self._watcher.push(sensors)) if len(sensors) else []

    def flush(self) -> list[AlarmEvent]:
        """The events that are held back. Call it when the stream ends or pauses."""
        return self._events(self._watcher.flush())

    def _events(self, states: States) -> list[AlarmEvent]:
        if not len(states.alarm):
            return []
        is_out = (states.faults != VALID) & (states.faults != GLITCH)
        stays_out = self._dead.push(np.where(is_out.any(0), 1, np.inf), is_out.any(0))
        regimes = np.where(stays_out & (states.alarm <= NORMAL), UNKNOWN, states.alarm)
        windows = self._watcher.windows
        events = []
        for index in np.flatnonzero(np.diff(regimes, prepend=self.regime)).tolist():
            end = ((self.n_windows + index) * windows.step + windows.length - 1) / self._rate
            dead = np.flatnonzero(is_out[:, index] & (states.faults[:, index] != OFF_SPEED))
            chances = tuple(states.probabilities[:, index].tolist())
            events.append(
                AlarmEvent(float(end), int(regimes[index]), chances, tuple(dead.tolist()))
            )
        self.regime = int(regimes[-1])
        self.n_windows += len(regimes)
        if self._on_event:
            for event in events:
                self._on_event(event)
        return events

    def _as_sensors(self, samples: ArrayLike) -> Array:
        try:
            values = np.atleast_1d(np.asarray(samples, float))
        except (TypeError, ValueError):
            raise InputError(
                "The samples hold text or ragged rows. They must be numbers."
            ) from None
        if not len(values):
            return np.empty((self._n_sensors, 0))
        self._n_sensors = self._n_sensors or values[0].size
        if values.ndim > 2 or values[0].size != self._n_sensors:
            raise InputError(
                f"A chunk has shape {values.shape}, but there are {self._n_sensors} sensors."
            )
        return values.reshape(len(values), -1).T
