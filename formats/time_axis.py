"""Time axes: which channel is time, which are sampled together, and restarts and rounding."""

import itertools
import re
from collections import Counter, defaultdict
from collections.abc import Mapping
from dataclasses import replace
from enum import IntEnum
from pathlib import Path

import numpy as np

from ..algorithms.arrays import Array, split_range
from ..algorithms.errors import InputError
from ..algorithms.summary.reader_diagnostics import ReaderCode
from .channels import Channel, SignalTable, find_channels, normalize_key, split_words

TIME = "Time"  # the name of the time column that our readers output, in seconds
TIME_OF_DAY = "time of day"  # the unit of timestamps, which the readers convert to seconds
TIMESTAMP_JITTER = 0.02  # seconds, a little over one tick of the Windows clock
_MAX_SCAN_DELAY = 0.99  # steps. A scanning converter reads all its channels within one step.
_MAX_START_SHIFT = 0.1  # fraction of the duration of channels that are sampled together
_MAX_UNCOVERED_STEPS = 2  # by which a resampled channel may start later or end sooner
_MAX_STEP_JITTER = 0.002  # fraction of a simulation's time step, apart from a trend
_MIN_REPEAT_COUNT = 3  # A restart repeats one time, whereas rounding keeps repeating them.
_MIN_REPEAT_FRACTION = 0.02  # of the rows between the first repeat and the last
_POWER_OF_TEN_TOLERANCE = 0.01  # in the logarithm of a step
_FLOAT32_RELATIVE_STEP = 2.0**-22  # two units in the last place
_CACHE_BLOCK_VALUES = 1 << 15

_PREFIXES = {"": 1.0, "m": 1e-3, "milli": 1e-3, "n": 1e-9, "nano": 1e-9}
_PREFIXES |= dict.fromkeys(("u", "µ", "μ", "micro"), 1e-6)
SECONDS_PER_UNIT = {
    prefix + unit: factor
    for prefix, factor in _PREFIXES.items()
    for unit in ("s", "sec", "secs", "second", "seconds")
} | {"min": 60.0, "minutes": 60.0, "h": 3600.0, "hr": 3600.0, "hours": 3600.0, TIME_OF_DAY: 1.0}
_HERTZ_PER_UNIT = {
    prefix + unit: factor
    for prefix, factor in {"": 1.0, "k": 1e3, "m": 1e6, "g": 1e9}.items()
    for unit in ("hz", "ss", "sas", "sps", "sampless")  # normalized Hz, S/s, Sa/s, sps, samples/s
}
_RATE_KEY = re.compile(
    r"(?:fs|sr|fsample|(?:sampl(?:e|ing)|scan)(?:rate|freq(?:uency)?)|rate)(?:in)?(?P<unit>.*)"
)
_STEP_KEY = re.compile(
    r"(?:dt|delta[tx]|(?:wf|x)?increment|sampl(?:e|ing)(?:interval|period))(?:in)?(?P<unit>.*)"
)
_BRACKETED = re.compile(r"\s*[\[({]([^\[\](){}]*)[\])}]")
_DEFAULT_NAME = re.compile(r"(column|field) ?\d+|(arr_0|data)_\d+|x|x-axis|x_value", re.IGNORECASE)

TIME_WORDS = {"time", "times", "timestamp", "datetime", "elapsed"}
TIME_WORDS |= {"zeit", "temps", "tiempo", "tempo"}
_ITERATION_WORDS = {"iteration", "iterations", "iter"}
_STEP_WORDS = {"delta", "dt", "step", "timestep"}
COUNTER_WORDS = _ITERATION_WORDS | {"step", "steps", "timestep", "index", "sample", "samples"}
COUNTER_WORDS |= {"row", "counter", "scan", "frame", "id"}
_SIMULATION_WORDS = {"flow", "physical", "cur", "sim", "simulation", "solution"}
_WALL_CLOCK_WORDS = {"wall", "wallclock", "walltime", "clock", "cpu", "execution", "solver"}
_SENSOR_WORDS = {"ch", "chan", "channel", "channels", "sensor", "sensors", "probe", "kulite", "mic"}
_RUN_WORDS = {"run", "runs", "test", "tests", "trial", "trials", "segment", "segments", "record"}
_GENERIC_LABELS = {"data", "value", "values", "y", "signal", "samples"}


class _Evidence(IntEnum):
    """What shows that a channel is time, from the weakest."""

    NONE = 0
    INCREASING_VALUES = 1
    UNIT = 2
    TIMESTAMPS = 3
    WORD_IN_NAME = 4
    WHOLE_NAME = 5
    SIMULATION_TIME = 6


def parse_sample_rate(name: str, value: float) -> float | None:
    """Return samples per second if ``name`` is a rate or a step, such as ``Fs`` or ``dt_ms``."""
    key = normalize_key(name)
    if (rate := _RATE_KEY.fullmatch(key)) and (unit := rate["unit"] or "hz") in _HERTZ_PER_UNIT:
        return value * _HERTZ_PER_UNIT[unit]
    if (step := _STEP_KEY.fullmatch(key)) and (unit := step["unit"] or "s") in SECONDS_PER_UNIT:
        return 1 / (value * SECONDS_PER_UNIT[unit]) if value else np.inf
    return None


def convert_to_seconds(time: Channel) -> Array:
    """Return the values of a time channel in seconds."""
    unit = _get_time_unit(time) or "s"
    if unit not in SECONDS_PER_UNIT:
        raise InputError(
            f"The time column {time.label!r} is in {unit!r}, which is no unit of time that we "
            "know. Give the sample rate."
        )
    values = time.values.astype(float, copy=False)
    return values if SECONDS_PER_UNIT[unit] == 1 else values * SECONDS_PER_UNIT[unit]


def _get_time_unit(channel: Channel) -> str:
    """Return the stated unit, or else one in brackets or anywhere in the name, or ""."""
    if stated := channel.unit.strip("[](){}- ").lower():
        return "" if stated == "none" else stated
    name = channel.label
    if match := re.fullmatch(r"(?:time|t)([mnuµμ]s|msec)", name.lower()):
        return match[1]
    bracketed = [text.strip().lower() for text in _BRACKETED.findall(name)]
    words = split_words(_BRACKETED.sub("", name))
    if not {"t", *TIME_WORDS} & set(words):
        words = words[-1:] if len(name) > 1 else []
    units = (word for word in (*bracketed, *reversed(words)) if word in SECONDS_PER_UNIT)
    return next(units, bracketed[-1] if bracketed else "")


def compute_times(channel: Channel) -> Array | None:
    """Return the time of each sample in seconds, or None if the channel has no time axis."""
    if channel.time:
        return convert_to_seconds(channel.time)
    if channel.rate is None:
        return None
    if not 0 < channel.rate < np.inf:
        raise InputError(f"The file states a sample rate of {channel.rate:g}.")
    times = np.empty(len(channel.values))
    for block in split_range(len(times), _CACHE_BLOCK_VALUES):  # writes the memory only once
        np.divide(np.arange(block.start, block.stop, dtype=float), channel.rate, out=times[block])
    return times + channel.offset if channel.offset else times


def create_table(columns: Mapping[str, Array], time_column: str = "") -> SignalTable:
    """Return plain ``(rows,)`` columns as a table, whose time is ``time_column`` or is detected."""
    channels = [Channel(name, values) for name, values in columns.items()]
    return SignalTable(channels, select_time_channel(channels, time_column))


def select_time_channel(channels: list[Channel], name: str = "") -> Channel | None:
    """Return the channel ``name`` or, without a name, the first that is detected as time."""
    return next(iter(find_channels(channels, [name]) if name else _detect_times(channels)), None)


def _detect_times(channels: list[Channel]) -> list[Channel]:
    """Return the channels of one table that have the strongest evidence of being time."""
    evidence = {channel: _classify_time(channel, channels) for channel in channels}
    strongest = max(evidence.values(), default=_Evidence.NONE)
    return [channel for channel in channels if evidence[channel] == strongest != _Evidence.NONE]


def _classify_time(channel: Channel, table: list[Channel]) -> _Evidence:
    name, values, unit = channel.label, channel.values, _get_time_unit(channel)
    has_unit = unit in SECONDS_PER_UNIT
    words = set(split_words(_BRACKETED.sub("", name))) - {*SECONDS_PER_UNIT, "in"}
    if not channel.is_numeric:
        return _Evidence.NONE
    if unit == TIME_OF_DAY:
        is_time = words & TIME_WORDS or is_increasing(values)
        return _Evidence.TIMESTAMPS if is_time else _Evidence.NONE
    if words & (_WALL_CLOCK_WORDS | _STEP_WORDS) or (words & COUNTER_WORDS and not has_unit):
        return _Evidence.NONE
    if words & TIME_WORDS and words & _SIMULATION_WORDS and is_increasing(values):
        return _Evidence.SIMULATION_TIME
    if words == {"time"} or (words == {"t"} and (has_unit or name == "t")):
        evidence, is_time = _Evidence.WHOLE_NAME, True
    elif re.match(r"t[_\d]", name) and not has_unit:  # It may be a slowly rising temperature.
        evidence, is_time = _Evidence.WORD_IN_NAME, bool((np.diff(values) > 0).all())
    elif words & TIME_WORDS or name == "T" == table[0].label:
        evidence, is_time = _Evidence.WORD_IN_NAME, is_increasing(values)
    elif has_unit:
        evidence, is_time = _Evidence.UNIT, is_increasing(values)
    else:
        is_axis = _DEFAULT_NAME.fullmatch(name) and len(table) > 1 and not _is_counter(values)
        return _Evidence.INCREASING_VALUES if is_axis and is_increasing(values) else _Evidence.NONE
    return evidence if is_time and not _is_wall_clock(channel, unit, table) else _Evidence.NONE


def _is_wall_clock(channel: Channel, unit: str, table: list[Channel]) -> bool:
    """Return True for a time beside a solver's iterations that is in minutes or has jitter."""
    is_elapsed = "elapsed" in split_words(channel.label)
    counter_words = _ITERATION_WORDS | _STEP_WORDS if is_elapsed else _ITERATION_WORDS
    if not any(counter_words & set(split_words(other.label)) for other in table):
        return False
    if SECONDS_PER_UNIT.get(unit, 1) > 1:
        return True
    steps = np.diff(channel.values[:1000].astype(float))
    if len(steps) < 8 or not (median_step := np.median(steps)) > 0:
        return False
    is_only_rounded = len(np.unique(np.round(steps / median_step, 4))) <= 4
    reversal_fraction = np.mean(np.diff(np.sign(np.diff(steps))) != 0)  # 2/3 for white noise
    jitter = np.median(np.abs(np.diff(steps))) / median_step
    return bool(reversal_fraction > 0.5 and jitter > _MAX_STEP_JITTER and not is_only_rounded)


def _is_counter(values: Array) -> bool:
    head = values[:1000]
    return is_increasing(head) and np.array_equal(head, np.floor(head))


def is_increasing(values: Array) -> bool:
    """Return True if the values almost never decrease, as time does and a signal does not."""
    subsample = values[:: 1 + len(values) // 5000].astype(float)
    steps = np.diff(subsample[np.isfinite(subsample)])
    return bool(len(steps) and (steps < 0).mean() < 0.02 and (steps > 0).mean() > 0.05)


def assign_time_axes(channels: list[Channel], time_column: str) -> list[Channel]:
    """Set each channel's ``time``, if the file has one for it. Return those that are not time."""
    if time_column:
        known_times = dict.fromkeys(channel.time for channel in channels if channel.time)
        time = find_channels([*known_times, *channels], [time_column])[0]
        for channel in channels:
            if len(channel.values) == len(time.values):
                channel.time = time
    tables: dict[tuple[tuple[str, ...], int], list[Channel]] = defaultdict(list)
    for channel in channels:
        if not channel.time:
            tables[channel.group, len(channel.values)].append(channel)
    times = {key: _find_time_axes(table) for key, table in tables.items()}
    for (group, length), table in tables.items():
        # A time serves its own group, and the subgroups that have none and state no rate.
        ancestors = (times.get((group[:depth], length)) for depth in reversed(range(len(group))))
        inherited = next(filter(None, ancestors), [])
        for channel in table:
            candidates = times[group, length] or (inherited if channel.rate is None else [])
            channel.time = _find_nearest_time(channel, candidates)
    all_times = {channel.time for channel in channels}.union(*times.values())
    signals = [channel for channel in channels if channel not in all_times]
    _merge_equal_times(signals)
    return signals


def _find_time_axes(table: list[Channel]) -> list[Channel]:
    """Return a table's time, and further ones that are named alike, as in t1, p1, t2, p2."""
    times = _detect_times(table)
    if times and times[0].unit == TIME_OF_DAY and times[0].rate:
        # A stated rate takes precedence over timestamps that are too coarse to differ.
        return times if np.diff(times[0].values).all() else []
    return times[:1] + [
        later
        for earlier, later in itertools.pairwise(times)
        if split_words(later.label)[:1] == split_words(earlier.label)[:1] != ["column"]
        and later.position > earlier.position + 1
    ]


def _find_nearest_time(channel: Channel, times: list[Channel]) -> Channel | None:
    """Return the time that is named after ``channel``, or else the last one before it."""
    if len(times) < 2:
        return next(iter(times), None)
    words = set(split_words(channel.label))
    named = [time for time in times if words.intersection(split_words(time.label)[1:])]
    preceding = [time for time in times if time.position < channel.position] or times[:1]
    return named[0] if len(named) == 1 else preceding[-1]


def _merge_equal_times(channels: list[Channel]) -> None:
    """Replace copies of a time by the first, and trim the NaN padding of shorter columns."""
    distinct: list[Channel] = []
    merged: dict[Channel, Channel] = {}
    for time in dict.fromkeys(channel.time for channel in channels if channel.time):
        merged[time] = next((other for other in distinct if _are_times_equal(other, time)), time)
        if merged[time] is time:
            distinct.append(time)
    if len(distinct) > 1:
        for time in distinct:
            time.values = time.values[: len(time.values) - np.isfinite(time.values)[::-1].argmax()]
    for channel in channels:
        if channel.time:
            channel.time = merged[channel.time]
            channel.values = channel.values[: len(channel.time.values)]


def _are_times_equal(first: Channel, second: Channel) -> bool:
    if first.unit != second.unit or len(first.values) != len(second.values):
        return False
    tolerance = _MAX_SCAN_DELAY * np.ptp(first.values[:2])
    return np.allclose(first.values, second.values, rtol=0, atol=tolerance, equal_nan=True)


def find_time_axes(
    path: Path, channels: list[Channel], separate_runs: bool = True
) -> list[list[Channel]]:
    """Return the lists of channels that are sampled together, with consecutive runs joined.

    With ``separate_runs``, groups that repeat a label are runs with separate time axes.
    """
    counts = Counter(channel.label for channel in channels)
    repeated = [channel for channel in channels if separate_runs and counts[channel.label] > 1]
    runs = {channel.group for channel in repeated if _is_in_run(channel)}
    axes: dict[object, list[list[Channel]]] = defaultdict(list)
    for channel in channels:
        # Start times, where they are known, distinguish the runs instead.
        run = channel.group if channel.start_time is None and channel.group in runs else None
        similar = axes[len(channel.values), channel.time or channel.rate, run]
        if axis := next((axis for axis in similar if _are_simultaneous(axis[0], channel)), None):
            axis.append(channel)
        else:
            similar.append([channel])
    series: dict[object, list[list[Channel]]] = defaultdict(list)  # runs of the same channels
    for axis in sorted(itertools.chain(*axes.values()), key=lambda axis: -len(axis[0].values)):
        first, labels = axis[0], tuple(channel.label for channel in axis)
        has_start = first.start_time is not None and not first.time
        series[(first.rate, labels) if has_start else first].append(axis)
    return [axis for runs in series.values() for axis in _join_runs(path, runs)]


def _is_in_run(channel: Channel) -> bool:
    """Return False if the names say that the channel's group is one sensor, and not one run."""
    words = set(split_words(channel.group[-1])) if channel.group else set()
    is_sensor = words & _SENSOR_WORDS or channel.label.lower() in _GENERIC_LABELS
    return bool(words & _RUN_WORDS or not is_sensor)


def _are_simultaneous(first: Channel, second: Channel) -> bool:
    length, axis = len(first.values), first.time or first.rate
    if length != len(second.values) or axis != (second.time or second.rate):
        return False
    if first.start_time is None or second.start_time is None or not first.rate:
        return True
    max_shift = max(TIMESTAMP_JITTER, _MAX_START_SHIFT * length / first.rate)
    return abs(first.start_time - second.start_time) <= max_shift


def _join_runs(path: Path, runs: list[list[Channel]]) -> list[list[Channel]]:
    """Return one run, or the same ``runs`` if they overlap or are shorter than their gaps."""
    if len(runs) == 1 or not (rate := runs[0][0].rate):
        return runs
    ordered = sorted(runs, key=lambda run: run[0].start_time or 0)
    lengths = np.array([len(run[0].values) for run in ordered])
    gaps = np.diff([run[0].start_time or 0 for run in ordered]) - lengths[:-1] / rate
    gaps[np.abs(gaps) <= max(TIMESTAMP_JITTER, 0.5 / rate)] = 0
    if (gaps < 0).any() or gaps.sum() > lengths.sum() / rate:
        return runs
    code = ReaderCode.RUN_GAPS if gaps.any() else ReaderCode.RUNS_JOINED
    code.emit_for(path, count=len(runs), duration=gaps.sum())
    seconds = np.arange(lengths.sum()) / rate + ordered[0][0].offset
    time = Channel(TIME, seconds + np.repeat(np.cumsum(np.r_[0, gaps]), lengths), "s")
    joined = []
    for parts in zip(*ordered, strict=True):
        values = np.concatenate([part.values for part in parts])
        joined.append(replace(parts[0], name=parts[0].label, values=values, time=time))
    return [joined]


def align_channels(
    path: Path, channels: list[Channel], is_time_overridden: bool
) -> tuple[list[Array], slice]:
    """Return each channel's values on the first one's time axis, and the part of that axis."""
    first = channels[0]
    resampled = {c: _resample(path, c, first) for c in channels if not _are_simultaneous(first, c)}
    rows = _align_starts(path, [c for c in channels if c not in resampled], is_time_overridden)
    values = [resampled[c][rows[first]] if c in resampled else c.values[rows[c]] for c in channels]
    return values, rows[first]


def _align_starts(path: Path, channels: list[Channel], is_overridden: bool) -> dict[Channel, slice]:
    """Return the samples of each channel, all of one rate, in the interval that all cover.

    Start times within `TIMESTAMP_JITTER` are one instant. The offsets from them are exact.
    """
    rate, length = channels[0].rate or 0, len(channels[0].values)
    starts = np.array([channel.start_time for channel in channels], float)  # NaN if unknown
    offsets = np.array([channel.offset for channel in channels])
    spread = np.fmax.reduce(starts) - np.fmin.reduce(starts)
    if np.ptp(starts - offsets) <= TIMESTAMP_JITTER:
        starts = offsets
    delays = (starts - starts.min()) * rate
    if is_overridden or not _MAX_SCAN_DELAY < delays.max() < np.inf:
        if rate and spread > 1 / rate:
            code = ReaderCode.STARTS_OVERRIDDEN if is_overridden else ReaderCode.STARTS_JITTER
            code.emit_for(path, spread=spread)
        return dict.fromkeys(channels, slice(None))
    delays = np.round(delays).astype(int)
    if (count := length - int(delays.max())) <= 0:
        raise InputError(
            f"the channels start at different times, up to {spread:g} s apart, and do not overlap. "
            "Choose among them (--pressure)."
        )
    ReaderCode.STARTS_ALIGNED.emit_for(path, spread=spread, count=count, total=length)
    return {c: slice(stop - count, stop) for c, stop in zip(channels, length - delays, strict=True)}


def _resample(path: Path, channel: Channel, reference: Channel) -> Array:
    """Return the values at the times of ``reference``: interpolated, or averaged if faster."""
    new_times, times = compute_times(reference), compute_times(channel)
    problem = f"{channel.name} is not sampled with {reference.name}"
    if new_times is None or times is None or min(len(new_times), len(times)) < 2:
        raise InputError(f"{problem}, and the file does not give the rates of both.")
    if reference.start_time is not None and channel.start_time is not None:
        times = times + (channel.start_time - channel.offset)
        times -= reference.start_time - reference.offset
    new_step, step = (np.ptp(axis) / (len(axis) - 1) for axis in (new_times, times))
    margin = _MAX_UNCOVERED_STEPS * max(new_step, step)
    if not (times[0] - margin <= new_times[0] and new_times[-1] <= times[-1] + margin):
        raise InputError(f"{problem}, and covers only {times[0]:g} to {times[-1]:g} s.")
    ReaderCode.CHANNEL_RESAMPLED.emit_for(
        path, name=channel.name, reference=reference.name, rate=1 / step
    )
    if step >= new_step:
        return np.interp(new_times, times, channel.values)
    # Average the samples within half a step of each new one, so that no pulse is lost.
    starts = np.searchsorted(times, new_times - new_step / 2).clip(max=len(times) - 1)
    stop = max(np.searchsorted(times, new_times[-1] + new_step / 2), starts[-1] + 1)
    counts = np.diff(starts, append=stop).clip(min=1)
    return np.add.reduceat(channel.values[:stop], starts, dtype=float) / counts


def resolve_restarts(
    times: Array, path: object, noun: str, *, truncate: bool
) -> tuple[Array | slice, Array]:
    """Return the rows that no restart replaces, and their strictly increasing times.

    ``times`` are in the order of writing. A later run replaces the rows that it spans or, with
    ``truncate``, all rows from its start on. Times that repeat through rounding are returned one
    floating-point step apart, so that files can be aligned before `spread_repeated_times`.
    """
    steps = np.diff(times)
    if (steps > 0).all():
        return slice(None), times
    is_restart = steps < 0 if _is_rounded(times, steps) else steps <= 0
    starts = np.flatnonzero(np.append(True, is_restart))
    if truncate:
        earliest_start_from = np.minimum.accumulate(times[starts][::-1])[::-1]
        limits = np.append(earliest_start_from[1:], np.inf)
        is_kept = times < np.repeat(limits, np.diff(starts, append=len(times)))
    else:
        is_kept = np.ones(len(times), bool)
        for start, stop in itertools.pairwise([*starts, len(times)]):
            is_kept[:start] &= is_outside_run(times[:start], times[start:stop])
    rows = np.flatnonzero(is_kept)[np.argsort(times[is_kept], kind="stable")]
    total, times = len(times), times[rows]
    ReaderCode.RESTART_OVERLAP.emit_for(path, count=total - len(rows), total=total, noun=noun)
    repeat_indices = np.arange(len(rows)) - np.searchsorted(times, times)
    return rows, times + repeat_indices * np.spacing(np.abs(times))


def is_outside_run(times: Array, run_times: Array) -> Array:
    return (times < run_times[0]) | (times > run_times[-1])


def spread_repeated_times(times: Array, path: object) -> Array:
    """Spread increasing ``times`` that were rounded to one value over its rounding interval."""
    is_repeat = np.diff(times) <= np.spacing(np.abs(times[:-1]))
    if not is_repeat.any():
        return times
    ReaderCode.TIMES_ROUNDED.emit_for(path, count=int(is_repeat.sum()), total=len(times))
    starts = np.flatnonzero(np.append(True, ~is_repeat))
    counts = np.diff(starts, append=len(times))
    # A rounding interval is as wide as the distance to the nearer distinct time.
    gaps = np.pad(np.diff(times[starts]), 1, constant_values=np.inf)
    widths = np.repeat(np.minimum(gaps[:-1], gaps[1:]), counts)
    rows = np.arange(len(times))
    linear_fit = np.polynomial.Polynomial.fit(rows, times - times[0], 1)(rows) + times[0]
    if not (np.abs(linear_fit - times) > widths[1:][is_repeat].max()).any():
        return linear_fit
    # The time step varies, so each interval is divided evenly.
    fractions = (rows - np.repeat(starts, counts) + 0.5) / np.repeat(counts, counts)
    return times + (fractions - 0.5) * widths


def _is_rounded(times: Array, steps: Array) -> bool:
    """Return whether times repeat often, and otherwise advance by one unit of their last digit."""
    repeats = np.flatnonzero(steps == 0)
    if len(repeats) < _MIN_REPEAT_COUNT or len(repeats) < _MIN_REPEAT_FRACTION * np.ptp(repeats):
        return False
    nearby_steps = steps[max(repeats[0] - 1, 0) : repeats[-1] + 2]
    if not (nearby_steps > 0).any():
        return False
    median_step = np.percentile(nearby_steps[nearby_steps > 0], 50, method="lower")
    exponent = np.log10(median_step)
    is_power_of_ten = abs(exponent - np.round(exponent)) < _POWER_OF_TEN_TOLERANCE
    return bool(is_power_of_ten or median_step <= _FLOAT32_RELATIVE_STEP * np.abs(times).max())
