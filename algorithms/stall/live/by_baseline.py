"""Watching a stream against a healthy baseline, by the rule."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from ...arrays import Array, split_range
from ...errors import InputError
from ..detect.criteria import UNMISTAKABLE
from ..detect.judgement import check_baseline_length, check_same_unit, judge
from ..detect.quality import (
    GAP,
    OFF_SPEED,
    SILENT,
    VALID,
    negligible_step,
    silent_windows,
    window_faults,
)
from ..detect.run import Run
from ..detect.shaft import LOUDER, Rotor, find_tone
from ..recording import AngleGrid, mask_dead_samples
from ..settings import STALL, AlarmSettings, MachineSettings
from ..spectra import CoarseSpectrogram
from .running import RunningJudge
from .states import NO_STATES, States

_PATIENCE = 0.1  # seconds that windows wait to be judged together, for each judge
_LONGEST_WAIT = 20  # revolutions
_BLOCK = 1 << 22  # samples of windows, over all sensors, that are judged at once
_FAINT = 1e-3  # of the baseline's power: no machine is that quiet


class BaselineWatcher:
    """Judging ten windows costs little more than judging one, so quiet ones wait for others.

    A window that ends in a disturbance is judged at once, so that no sudden alarm waits.
    """

    def __init__(self, baseline: AngleGrid, machine: MachineSettings, alarm: AlarmSettings) -> None:
        check_baseline_length(baseline.revolutions)
        self._baseline = run = Run(baseline, machine)
        self.windows = run.windows
        self.n_sensors = len(baseline.pressure)
        self._judges = [RunningJudge(run, group, alarm) for group in run.groups()]
        if not self._judges:
            raise InputError("No window of the baseline is usable: it is flat or full of gaps.")
        if (judge(run).regime == STALL).any():
            raise InputError("The baseline holds a stall or a surge. Choose a healthy one.")
        self._least_glitches = list(map(negligible_step, baseline.pressure))
        self._total = float(np.median(run.survey.total[run.survey.total > 0]))
        wait = _PATIENCE * len(self._judges) * baseline.rpm / 60
        self._batch = self.windows.count_steps(min(wait, _LONGEST_WAIT))
        self._samples = np.empty((self.n_sensors, 0))  # from the first window that is not judged
        self._n_waiting = 0  # windows
        self._is_unit_checked = False

    def push(self, sensors: Array) -> States:
        self._samples = np.hstack([self._samples, sensors])
        before = self._n_waiting
        count = self._n_waiting = self.windows.count_windows(self._samples.shape[1])
        # Each judge takes its time, so even an urgent batch has a window for each.
        may_hurry = count > before and count >= len(self._judges)
        is_due = count >= self._batch or (may_hurry and self._is_urgent(before, count))
        return self.flush() if is_due else NO_STATES

    def flush(self) -> States:
        """Judge every window that waits."""
        windows, samples, count = self.windows, self._samples, self._n_waiting
        self._samples = samples[:, count * windows.step :].copy()
        self._n_waiting = 0
        spans = split_range(count, _BLOCK // (windows.length * self.n_sensors))
        parts = [
            vars(self._judge(samples[:, windows.get_sample_range(span)])).values() for span in spans
        ]
        return States(*map(np.hstack, zip(*parts, strict=True))) if parts else NO_STATES

    def _is_urgent(self, first: int, count: int) -> bool:
        """Whether the newest samples might raise a stall alarm."""
        samples = self._samples[:, self.windows.get_sample_range(slice(first, count))]
        raw = sliding_window_view(samples, self.windows.length, 1)[:, :: self.windows.step]
        return any(one.state != STALL and one.is_urgent(raw) for one in self._judges)

    def _judge(self, samples: Array) -> States:
        windows, baseline = self.windows, self._baseline
        pressure = np.array([mask_dead_samples(p, windows.per_revolution)[0] for p in samples])
        rows = zip(pressure, self._least_glitches, strict=True)
        faults = np.array([window_faults(row, windows, least) for row, least in rows])
        faults[baseline.usual_shares == 0] = GAP  # Dead in the baseline, it has no reference.
        survey = CoarseSpectrogram(
            pressure, faults == VALID, windows, baseline.highest_order, stride=1
        )
        if not self._is_unit_checked and survey.total.any():
            # The stream may begin in a stall, and a faint one is reported as a dead sensor.
            check_same_unit(max(survey.total.max() / self._total / UNMISTAKABLE, 1), "the baseline")
            self._is_unit_checked = True
        is_silent = silent_windows(survey.totals, baseline.usual_shares)
        is_silent |= survey.total < _FAINT * self._total
        speed = tone = np.ones(len(survey.total))
        if usual := baseline.shaft.tone:
            speed, tone, is_there = find_tone(survey, usual)
            is_off_speed = ~is_there & (survey.total < LOUDER * usual.total)
            faults[(faults == VALID) & is_off_speed] = OFF_SPEED
        faults[(faults == VALID) & is_silent] = SILENT
        rotor = Rotor(np.full(len(speed), baseline.record.rpm), speed, tone)
        raw = [windows.cut(row) for row in pressure]
        alarm = np.max([one.push(raw, faults, rotor) for one in self._judges], 0)
        return States(alarm, faults, np.empty((0, len(alarm))))
