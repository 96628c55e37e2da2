"""Watching a stream with a trained classifier."""

import numpy as np

from ...arrays import Array
from ..classifier import Model, SensorStream, WindowResults
from ..detect.decision import Decision
from ..detect.quality import GLITCH, VALID
from ..detect.scores import network_scores
from ..settings import AlarmSettings
from .states import NO_STATES, States, for_all_windows


class ModelWatcher:
    """Each sensor is judged by itself, and the worst sets the alarm."""

    def __init__(self, model: Model, alarm: AlarmSettings) -> None:
        self.windows = model.windows
        self._model = model
        self._alarm = alarm
        self.n_sensors = 0  # until the first samples tell
        self.latest: list[WindowResults] = []  # per sensor, the windows that the last chunk ended
        self._is_checked = False

    def push(self, sensors: Array) -> States:
        if not self.n_sensors:
            self.n_sensors = len(sensors)
            self._streams = [SensorStream(self._model, needs_features=False) for _ in sensors]
            self._decisions = [Decision(self.windows, self._alarm) for _ in sensors]
        self.latest = list(map(SensorStream.push, self._streams, sensors))
        if not len(self.latest[0].faults):
            return NO_STATES
        if not self._is_checked:  # Too faint a signal is reported as a dead sensor instead.
            floors = np.concatenate([found.noise_floor[:1] for found in self.latest])
            self._model.check_unit(np.maximum(floors, self._model.noise_floor))
            self._is_checked = True
        states = np.array(list(map(self._states, self._decisions, self.latest)))
        probabilities = np.array([found.probabilities for found in self.latest])
        worst = probabilities[states.argmax(0), np.arange(states.shape[1])]
        return States(states.max(0), np.array([found.faults for found in self.latest]), worst.T)

    def flush(self) -> States:
        return NO_STATES

    def _states(self, decision: Decision, found: WindowResults) -> Array:
        before = decision.state
        is_valid = found.faults == VALID
        scores = network_scores(found.probabilities[is_valid], self._alarm.threshold, self.windows)
        states = decision.push(scores)
        return for_all_windows(before, states, is_valid, found.faults == GLITCH)
