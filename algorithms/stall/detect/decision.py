"""Step 5: the state machine, with dwell and hysteresis, that turns scores into regimes."""

from dataclasses import replace

import numpy as np

from ...arrays import Array, find_runs
from ..settings import NORMAL, STALL, TRANSITION, AlarmSettings
from ..spectra import Windows
from .criteria import LASTING, STEADY
from .scores import Scores


class Latch:
    """Switches on after enough strong windows in a row, and off after ``hold`` quiet ones.

    A window is strong if it can switch the latch on, weak if it can only keep it on, and otherwise
    quiet.
    """

    def __init__(self, hold: int) -> None:
        self.is_on = False
        self.strong_streak = 0  # windows in a row, up to the newest
        self._quiet_streak = 0
        self._hold = hold

    def push(self, dwell: Array, is_weak: Array) -> Array:
        """Whether it is on after each window.

        ``dwell`` is the streak that each window needs, and is infinite if it is not strong.
        """
        position = np.arange(len(dwell))
        is_strong = dwell < np.inf

        def latest(happens: Array, at_first: int) -> Array:
            """Per window, the position at which it last happened. Earlier chunks lie below 0."""
            return np.maximum.accumulate(np.where(happens, position, at_first))

        strong_streak = position - latest(~is_strong, -1 - self.strong_streak)
        quiet_streak = position - latest(is_weak | is_strong, -1 - self._quiet_streak)
        # Until either happens in this chunk, their order gives the state that it started in.
        switched_on = latest(strong_streak >= dwell, -1 if self.is_on else -3)
        switched_off = latest(quiet_streak >= self._hold, -2)
        is_on = switched_on > switched_off
        if len(dwell):
            self.is_on = bool(is_on[-1])
            self.strong_streak = int(strong_streak[-1])
            self._quiet_streak = int(quiet_streak[-1])
        return is_on


class Decision:
    """One sensor's or one ring's alarm state. It takes the scores in chunks of any size."""

    def __init__(self, windows: Windows, alarm: AlarmSettings) -> None:
        self._confirm = windows.count_steps(alarm.confirm)
        self._warning = Latch(windows.count_steps(alarm.hold))
        self._stall = Latch(windows.count_steps(LASTING))

    @property
    def state(self) -> int:
        if self._stall.is_on:
            return STALL
        return TRANSITION if self._warning.is_on else NORMAL

    @property
    def is_dwelling(self) -> bool:
        """Whether the newest window is evidence of a stall."""
        return self._stall.strong_streak > 0

    def push(self, scores: Scores) -> Array:
        """The state after each window, from that window and earlier ones."""
        warning_dwell = np.where(scores.warns, self._confirm, np.inf)
        stall_dwell = np.where(scores.is_new_cell, 1, scores.dwell)
        is_warning = self._warning.push(warning_dwell, scores.keeps_warning)
        is_stall = self._stall.push(stall_dwell, scores.keeps_stall)
        return np.where(is_stall, STALL, np.where(is_warning, TRANSITION, NORMAL))


def dated_regimes(
    scores: Scores, windows: Windows, surge_order: Array, reaches_end: bool
) -> tuple[Array, Array]:
    """A whole record's regimes, each dated back to where it began, and which windows are blips.

    ``reaches_end`` says that the last score is that of the record's last window.
    """
    alarm = AlarmSettings()
    regime = np.full(len(scores.dwell), NORMAL, np.int32)
    for run in find_runs(scores.warns):
        if run.stop - run.start >= windows.count_steps(alarm.confirm):
            regime[run] = TRANSITION
    _mark_stalls(regime, scores, windows, reaches_end)
    _mark_new_cells(regime, scores, windows)
    _mark_surges(regime, surge_order, windows)
    _clear_edges(regime, windows)
    is_blip = _blips(regime, windows, windows.count_steps(alarm.hold))
    regime[is_blip & (regime == TRANSITION)] = NORMAL
    return regime, is_blip


def _mark_stalls(regime: Array, scores: Scores, windows: Windows, reaches_end: bool) -> None:
    """Mark each stall alarm, from where its wave appeared to its last window with evidence."""
    is_strong = scores.dwell < np.inf
    without_new_cells = replace(scores, is_new_cell=np.zeros_like(is_strong))
    state = Decision(windows, AlarmSettings()).push(without_new_cells)
    alarms = find_runs(state == STALL)
    if reaches_end and is_strong[-1] and state[-1] != STALL:  # The end has cut the dwell short.
        alarms.append(slice(len(state) - 1, None))
    streak_start = np.maximum.accumulate(np.where(is_strong, 0, np.arange(len(state)) + 1))
    for alarm in alarms:
        first = streak_start[alarm.start]
        last = alarm.start + np.flatnonzero((scores.keeps_stall | is_strong)[alarm])[-1]
        regime[first - scores.age[first] : last + 1] = STALL


def _mark_new_cells(regime: Array, scores: Scores, windows: Windows) -> None:
    """Mark new cells that no stall follows. Where one does, it has dated the onset better."""
    for run in find_runs(scores.is_new_cell):
        # One window alone may hold just a wide spike.
        persists = run.stop - run.start > 1 or run.stop == len(regime)
        if persists and STALL not in regime[run.start : run.stop + windows.count_steps(STEADY)]:
            n_kept = np.append(scores.keeps_stall[run.stop :], False).argmin()
            regime[run.start : run.stop + n_kept] = STALL


def _mark_surges(regime: Array, surge_order: Array, windows: Windows) -> None:
    """Mark each surge, and join it to the stalls within a cycle, as its first cycles have cells."""
    is_surge = surge_order > 0
    if not is_surge.any():
        return
    cycle = windows.count_steps(max(LASTING, 1 / surge_order[is_surge].min()))
    for run in find_runs((regime == STALL) | is_surge, bridge=cycle):
        if is_surge[run].any():
            regime[run] = STALL


def _clear_edges(regime: Array, windows: Windows) -> None:
    """Clear the transitions that are only a stall's first or last windows, or a start-up."""
    is_stall = np.append(regime == STALL, False)
    for run in find_runs(regime == TRANSITION):
        length = run.stop - run.start
        overlaps_stall = is_stall[run.stop] and length <= windows.overlap_count
        is_settling = run.start == 0 or is_stall[run.start - 1]
        if overlaps_stall or (is_settling and length <= 2 * windows.count_steps(LASTING)):
            regime[run] = NORMAL


def _blips(regime: Array, windows: Windows, hold: int) -> Array:
    """Brief transitions with no other within ``hold`` windows, that normal running follows."""
    is_blip = np.zeros(len(regime), bool)
    for run in find_runs(regime == TRANSITION, bridge=hold):
        is_brief = run.stop - run.start < windows.count_steps(LASTING)
        is_blip[run] = is_brief and run.stop < len(regime) and regime[run.stop] != STALL
    return is_blip
