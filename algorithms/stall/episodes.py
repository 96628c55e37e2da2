"""The episodes of transition, stall and surge in a run, and the operating points around them."""

import itertools
import math
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from ..arrays import Array, find_longest_run, find_runs
from .detect.criteria import DOMINANT_SHARE, DRIFT, KEPT_SHARE, LASTING
from .detect.judgement import Judgement
from .detect.lines import find_lines
from .inception import Inception, find_inception
from .recording import AngleGrid
from .ring.cells import AS_GOOD, MOST_CELLS, Cells, Ring, phase_pattern
from .settings import (
    NORMAL,
    STALL,
    TRANSITION,
    UNKNOWN,
    AlarmSettings,
    EpisodeKind,
    Regime,
    StallSettings,
    Verdict,
)
from .spectra import Windows, apply_hann_window, compute_spectra

_SURGE_LABEL = -1  # in place of a number of cells
_MIN_PATTERN_REVOLUTIONS = LASTING - 2  # for which a number of cells must last, to split a stall
_MAX_MEASURED_REVOLUTIONS = 300  # of a stall, that give its frequency and cells
_MIN_CELL_ORDER = 0.05  # A stall with a lower order is broadband.
_POINTS_PER_CYCLE = 24  # to which a surge is averaged, so that noise adds nothing to its amplitude
_AVERAGED_REVOLUTIONS = 2  # of an operating point


@dataclass(frozen=True)
class Episode:
    """An interval of transition, of stall with one pattern of cells, or of surge.

    Attributes
    ----------
    name : str
        ``transition``, ``stall`` or ``surge``. Its ``regime`` is 1, or 2 for the last two.
    windows : slice
    start, end : float
        In seconds from the first sample.
    lead_time : float or None
        Seconds since the start of the transition that led into this stall.
    frequency, order : float or None
        At which the cells pass a sensor or the surge repeats, in hertz and in engine orders.
    cells : Cells or None
        With sensor angles. `cell_count` and `cell_speed` are None if several counts fit.
    amplitude : float or None
        Half a surge's range, in the pressure's unit.
    cycles : int or None
        How many a surge has.
    inception : Inception or None
        How a stall began, if that lies in the record.
    """

    regime: Regime
    name: EpisodeKind
    windows: slice
    start: float
    end: float
    lead_time: float | None = None
    frequency: float | None = None
    order: float | None = None
    cells: Cells | None = None
    amplitude: float | None = None
    cycles: int | None = None
    inception: Inception | None = None

    @property
    def cell_count(self) -> int | None:
        return self.cells.count if self.cells else None

    @property
    def cell_speed(self) -> float | None:
        """As a fraction of the rotor's speed, seen from the casing."""
        return self.cells.speed if self.cells else None


@dataclass(frozen=True, repr=False)
class RegimeHistory:
    """A run's regimes in time: the part of `StallResult` that its findings describe."""

    record: AngleGrid
    windows: Windows
    settings: StallSettings
    time: Array
    revolution: Array
    regime: Array
    episodes: tuple[Episode, ...]
    has_ring: bool

    @property
    def verdict(self) -> Verdict:
        regimes = set(np.unique(self.regime).tolist()) - {UNKNOWN}
        if STALL in regimes:
            return Verdict.STALL if len(regimes) > 1 else Verdict.STALLED_THROUGHOUT
        if TRANSITION in regimes:
            return Verdict.TRANSITION
        return Verdict.HEALTHY if NORMAL in regimes else Verdict.UNDETERMINED

    @property
    def transition_onset(self) -> float | None:
        return find_onset(self.regime, self.time, TRANSITION)

    @property
    def stall_onset(self) -> float | None:
        return find_onset(self.regime, self.time, STALL)

    @property
    def stalls(self) -> list[Episode]:
        return [episode for episode in self.episodes if episode.regime == STALL]

    @property
    def first_stall(self) -> Episode | None:
        return next(iter(self.stalls), None)

    @property
    def longest_stall(self) -> Episode | None:
        return max(self.stalls, key=lambda episode: episode.end - episode.start, default=None)

    @property
    def has_reversed_cells(self) -> bool:
        return any(episode.cells and episode.cells.is_reversed for episode in self.episodes)

    @property
    def time_decimals(self) -> int:
        """The number of decimals of a second that the step between windows resolves."""
        return max(math.floor(0.1 - math.log10(self.windows.step / self.record.sample_rate)), 0)

    def format_seconds(self, seconds: float) -> str:
        return f"{seconds:.{self.time_decimals}f}"


def find_onset(regimes: Array, time: Array, regime: Regime) -> float | None:
    """Return when ``regime`` first follows a milder one, unless a more severe one came earlier."""
    is_known = regimes != UNKNOWN
    regimes, time = regimes[is_known], time[is_known]
    starts = np.flatnonzero((regimes[1:] == regime) & (regimes[:-1] < regime)) + 1
    if not len(starts) or (regimes[: starts[0]] > regime).any():
        return None
    return float(time[starts[0]])


@dataclass
class EpisodeFinder:
    """Bursts within the monitor's hold are one transition. A stall splits when its pattern does."""

    detection: Judgement
    time: Array  # of each window
    grid: AngleGrid
    windows: Windows
    ring: Ring

    def __post_init__(self) -> None:
        self._hold = self.windows.count_steps(AlarmSettings().hold)
        evidence = self.detection.evidence
        is_in_phase = evidence["InPhase"] > evidence["Strength"]
        self._orders = np.where(is_in_phase, evidence["InPhaseOrder"], evidence["WaveOrder"])

    def find_episodes(self) -> tuple[Episode, ...]:
        regime = self.detection.regime
        episodes, previous_stop = [], 0
        for run in find_runs((regime == STALL) | (regime == UNKNOWN)):  # joined across gaps
            if not (indices := np.flatnonzero(regime[run] == STALL).tolist()):
                continue
            stall = slice(run.start + indices[0], run.start + indices[-1] + 1)
            transitions = self._find_transitions(previous_stop, stall.start)
            # None if the record begins in this stall, and 0 if no warning was still active.
            lead_time = None if (regime[: stall.start] == UNKNOWN).all() else 0.0
            if transitions and stall.start - transitions[-1].windows.stop <= self._hold:
                lead_time = float(self.time[stall.start]) - transitions[-1].start
            episodes += transitions
            for part, core in self._split_patterns(stall):
                episodes.append(self._create_stall(stall, part, core, lead_time))
                lead_time = None
            previous_stop = stall.stop
        return (*episodes, *self._find_transitions(previous_stop, len(self.time)))

    def _get_times(self, run: slice) -> tuple[float, float]:
        return float(self.time[run.start]), float(self.time[run.stop - 1])

    def _find_transitions(self, start: int, stop: int) -> list[Episode]:
        runs = find_runs(self.detection.regime[start:stop] == TRANSITION, self._hold)
        runs = [slice(start + run.start, start + run.stop) for run in runs]
        kind = EpisodeKind.TRANSITION
        return [Episode(TRANSITION, kind, run, *self._get_times(run)) for run in runs]

    def _split_patterns(self, stall: slice) -> list[tuple[slice, slice]]:
        """Return the parts of ``stall``, each with its longest run of windows with one pattern."""
        surge_orders = self.detection.evidence["SurgeOrder"][stall]
        cycle = 1 / surge_orders[surge_orders > 0].min(initial=np.inf)
        labels = np.where(surge_orders > 0, _SURGE_LABEL, self._count_cells(stall))
        # Before and between the cycles of a surge, cells come and go.
        min_length = self.windows.count_steps(max(_MIN_PATTERN_REVOLUTIONS, 1.5 * cycle))
        runs = sorted(
            (run.start, run.stop, label)
            for label in set(labels.tolist())
            for run in find_runs(labels == label, bridge=2)
            if run.stop - run.start >= min_length or label == _SURGE_LABEL
        )
        if not runs:
            run = find_longest_run(labels == np.bincount(labels).argmax())
            runs = [(run.start, run.stop, 0)]
        groups = [list(group) for _, group in itertools.groupby(runs, lambda run: run[2])]
        edges = [stall.start, *(stall.start + group[0][0] for group in groups[1:]), stall.stop]
        cores = [max(group, key=lambda run: run[1] - run[0]) for group in groups]
        return [
            (slice(*part), slice(stall.start + start, stall.start + stop))
            for part, (start, stop, _) in zip(itertools.pairwise(edges), cores, strict=True)
        ]

    def _count_cells(self, stall: slice) -> Array:
        """Return the number of cells that best fits each window; 0 without a ring."""
        windows, ring = self.windows, self.ring
        counts, candidates = np.zeros(stall.stop - stall.start, int), np.arange(1, MOST_CELLS + 1)
        for block in windows.split_blocks(len(counts), 1 << 20) if ring.surrounds else ():
            # From the first Fourier bin to just below Nyquist.
            orders = np.nan_to_num(self._orders[stall][block])
            orders = orders.clip(0.2, windows.per_revolution / 2.2)
            bins = np.rint(orders * windows.length / windows.per_revolution).astype(int)
            rows = (windows.cut(samples)[stall][block] for samples in self.grid.pressure)
            spectra = (apply_hann_window(compute_spectra(raw, bins.max() + 2)) for raw in rows)
            phasors = np.nan_to_num([values[np.arange(len(bins)), bins] for values in spectra])
            # Of about equal fits, the stated direction wins, and then the lowest count.
            forwards = ring.fits(phasors, ring.direction * candidates)
            backwards = ring.fits(phasors, -ring.direction * candidates)
            fits = np.maximum(forwards, backwards - AS_GOOD) - 1e-3 * candidates[:, None]
            is_possible = np.isfinite(ring.cell_speeds(orders, candidates[:, None]))
            counts[block] = candidates[(fits * is_possible).argmax(0)]
        return counts

    def _create_stall(
        self, stall: slice, part: slice, core: slice, lead_time: float | None
    ) -> Episode:
        """Return the episode of one ``part`` of a stall or surge, measured in its ``core``."""
        windows, evidence, rate = self.windows, self.detection.evidence, self.windows.per_revolution
        start, end = self._get_times(part)
        revolutions = (part.stop - 1 - part.start) * windows.step / rate
        rotor_frequency = revolutions / (end - start) if end > start else self.grid.rpm / 60
        pressure = self.grid.pressure[:, windows.get_sample_range(core)]
        values: dict[str, Any] = {}
        if order := float(np.nanmax(evidence["SurgeOrder"][core], initial=0)):
            values["amplitude"] = _measure_range(pressure, rate / order) / 2
            values["cycles"] = max(round(revolutions * order), 1)
            values |= {"frequency": order * rotor_frequency, "order": order}
            return Episode(STALL, EpisodeKind.SURGE, part, start, end, lead_time, **values)

        is_tonal = np.nanmax(evidence["TonalShare"][core], initial=0) > DOMINANT_SHARE
        is_short = revolutions < 2 * LASTING  # too short to be a broadband stall
        measured = core if np.isfinite(self._orders[core]).any() else part
        order = float(np.nanmedian(self._orders[measured]))
        if order > _MIN_CELL_ORDER and (is_tonal or is_short or self.ring.surrounds):
            pressure = pressure[:, : round(_MAX_MEASURED_REVOLUTIONS * rate)]
            order = _find_fundamental(pressure, order, rate)
            values |= {"frequency": order * rotor_frequency, "order": order}
            if len(self.ring.angles):
                values["cells"] = self.ring.cells(phase_pattern(pressure, order, rate), order)
        if lead_time is not None:
            span = windows.get_sample_range(stall)
            values["inception"] = find_inception(
                self.grid,
                self.ring,
                onset=(span.start + windows.length / 2) / rate,
                end=span.stop / rate,
                order=values.get("order", 1),
                is_reversed="cells" in values and values["cells"].is_reversed,
            )
        return Episode(STALL, EpisodeKind.STALL, part, start, end, lead_time, **values)


def _find_fundamental(pressure: Array, order: float, per_revolution: float) -> float:
    """Return a half or a third of ``order`` if a strong peak lies there, and else ``order``."""
    peaks = find_lines(pressure[np.isfinite(pressure).sum(1).argmax()], per_revolution)
    is_at_order = np.abs(peaks.orders - order) < DRIFT * order + peaks.resolution
    if not is_at_order.any():
        return order
    is_strong = peaks.power > 2 * KEPT_SHARE * peaks.power[is_at_order].max()
    is_strong &= ~peaks.are_multiples(1, DRIFT / 2)
    for harmonic in (3, 2):
        if (is_strong & (np.abs(harmonic * peaks.orders / order - 1) < DRIFT)).any():
            return order / harmonic
    return order


def _measure_range(pressure: Array, cycle_samples: float) -> float:
    """Return the median range of the sensors' mean pressure within a cycle."""
    size = max(round(cycle_samples / _POINTS_PER_CYCLE), 1)
    means = pressure[:, : pressure.shape[1] // size * size].reshape(len(pressure), -1, size).mean(2)
    means = means[np.isfinite(means).any(1)]
    signal = np.nan_to_num(means - np.nanmean(means, axis=1, keepdims=True)).mean(0)
    # Each segment is a little over a cycle long, so that it holds both extremes.
    segments = np.array_split(signal, max(len(signal) // (_POINTS_PER_CYCLE + 2), 1))
    return float(np.median([np.ptp(segment) for segment in segments]))


class Point(NamedTuple):
    """An operating point in the input's units, with NaN for a missing channel."""

    flow: float
    pressure_rise: float


@dataclass(frozen=True)
class Characteristic:
    """The path of the operating point.

    Attributes
    ----------
    flow, pressure_rise : (windows,)
    starts : tuple of Point
        For each episode, just before it began.
    stall, recovery : Point or None
        Just before the first stall or surge, and just after the machine had come out of it.
    """

    flow: Array
    pressure_rise: Array
    starts: tuple[Point, ...]
    stall: Point | None
    recovery: Point | None

    @property
    def hysteresis(self) -> float | None:
        """How much more flow the recovery needed."""
        return self.recovery.flow - self.stall.flow if self.stall and self.recovery else None


def find_characteristic(run: RegimeHistory) -> Characteristic | None:
    """Return the path of the operating point, or None without a flow or a pressure rise."""
    if run.record.operating is None:
        return None
    seconds, *channels = run.record.operating
    period = 60 / run.record.rpm

    def average_before(end: float) -> Point:
        times = end - period * np.linspace(0.5, _AVERAGED_REVOLUTIONS, 4)
        return Point(*(float(np.interp(times, seconds, values).mean()) for values in channels))

    starts = [average_before(e.inception.time if e.inception else e.start) for e in run.episodes]
    stall = recovery = None
    if first := run.first_stall:
        stall = None if first.lead_time is None else starts[run.episodes.index(first)]
        recovered = run.time[np.isin(run.regime, (NORMAL, TRANSITION)) & (run.time > first.end)]
        if recovered.size:
            recovery = average_before(recovered[0] + (_AVERAGED_REVOLUTIONS + 0.5) * period)
    flow, pressure_rise = (np.interp(run.time, seconds, values) for values in channels)
    return Characteristic(flow, pressure_rise, tuple(starts), stall, recovery)
