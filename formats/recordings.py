"""From a file to a `Recording`: read its channels, select one time axis, and assign the roles.

Also reads the table of onsets that labels recordings for training.
"""

import csv
import pkgutil
import re
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext, suppress
from dataclasses import replace
from pathlib import Path

import numpy as np

from ..algorithms.arrays import Array
from ..algorithms.diagnostics import Diagnostic, collect_diagnostics, emit_diagnostics
from ..algorithms.errors import InputError, format_names
from ..algorithms.stall.recording import Recording, Units
from ..algorithms.summary.reader_diagnostics import ReaderCode
from . import time_axis
from .channels import (
    Channel,
    SignalFile,
    SignalTable,
    add_position,
    check_column_count,
    find_channels,
    match_channels,
    normalize_key,
    split_words,
)
from .file_access import check_size, open_text
from .reader_settings import SignalFileSettings, TableSettings
from .signal_formats import SIGNAL_SUFFIXES, TEXT_FORMAT
from .time_axis import COUNTER_WORDS, TIME, TIME_WORDS

_MIN_LENGTH_RATIO = 10  # of the pressures to other channels, which are then slow logs
_MAX_LISTED_AXES, _MAX_LISTED_NAMES = 8, 6  # in a message

_PRESSURE_WORDS = {"p", "pressure", "press", "pression", "druck", "kulite"}
_PRESSURE_WORDS |= {"pa", "kpa", "bar", "mbar"}
_TACH_WORDS = {"tach", "tacho", "tachometer", "keyphasor"}
_FLOW_WORDS = {"phi", "flow", "mdot", "massflow"}
_RISE_WORDS = {"rise", "ratio"}
_SHAFT_WORDS = _TACH_WORDS | {"rpm", "speed", "encoder", "trigger"}
# "Pressure before the valve" is a pressure, but "pressure rise" or "P residual" is not.
_DERIVED_WORDS = _RISE_WORDS | {"coefficient", "coeff", "residual", "residuals", "res"}
_OTHER_WORDS = _SHAFT_WORDS | _DERIVED_WORDS | _FLOW_WORDS | {
    "omega", "revolution", "throttle", "valve", "temperature", "temp", "torque", "power",
    "efficiency", "eta", "cl", "cd", "cfl", "vtk", "coordinates", "true", "regime",
}  # fmt: skip
# Plot Data Over Time's statistics, and solvers' residuals such as rms[P].
_STATISTIC = re.compile(r"(min|max|q1|q3|med|std|sum)\(.*|(rms|max|bgs|rel\w*)\[.*", re.IGNORECASE)
_PSI_UNIT = re.compile(r"\w[\W_]+psi[agd]?\W*$", re.IGNORECASE)  # Alone, psi is a coefficient.
# Brackets at the end that hold more than digits: p [kPa] has a unit, and p(3) has an index.
_UNIT_IN_NAME = re.compile(r"[\[(]([^\[(]*[^\d\s,\[(][^\[(]*)[\])]$")


class AmbiguousChannelsError(InputError):
    """The file was read, but only the user can select among its time axes."""


def read_recording(file_settings: SignalFileSettings, settings: TableSettings) -> Recording:
    """Read a file for the stall analysis. The reader's diagnostics are stored, not emitted."""
    with collect_diagnostics() as diagnostics:
        table = read_table(file_settings, settings)
    return create_recording(table, settings, diagnostics)


def read_table(file_settings: SignalFileSettings, settings: TableSettings) -> SignalTable:
    """Read the pressures at their rate, with the other columns that ``settings`` name."""
    channels = file_settings.channels or settings.pressure
    extra_channels = (*file_settings.extra_channels, *settings.other_columns)
    file_settings = replace(file_settings, channels=channels, extra_channels=extra_channels)
    return select_channels(read_channels(file_settings), file_settings)


def read_channels(settings: SignalFileSettings) -> SignalFile:
    """Read all channels that are not time, each with its time axis."""
    if not settings.file_name:
        raise InputError("File Name (file_name) is empty. Choose a file.")
    path = Path(settings.file_name)
    if path.suffix.startswith((".vt", ".pv", ".foam")):
        raise InputError(f"{path} holds a mesh or a model, and no table of signals.")
    signal_format = SIGNAL_SUFFIXES.get(path.suffix.lower(), TEXT_FORMAT)
    reader = pkgutil.resolve_name(f"{__package__}.{signal_format.reader}")
    guard = nullcontext() if signal_format is TEXT_FORMAT else _translate_library_errors(path)
    with collect_diagnostics() as diagnostics, guard:
        file: SignalFile = reader(path, settings)
    emit_diagnostics(diagnostics)
    channels = [channel for channel in file.channels if len(channel.values)]
    file.channels = time_axis.assign_time_axes(channels, settings.time_column)
    if not file.channels:
        problem = f"{path} has no series of numbers besides any time."
        raise InputError(str(file.unreadable or " ".join([problem, *map(str, diagnostics)])))
    return file


@contextmanager
def _translate_library_errors(path: Path) -> Iterator[None]:
    """Convert a binary format's exceptions to `InputError`, and its warnings to diagnostics."""
    check_size(path)
    try:
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always", UserWarning)
            yield
    except (InputError, MemoryError):
        raise
    except Exception as error:  # The libraries raise all kinds on a corrupt file.
        detail = " ".join(str(error).split())
        raise InputError(f"{path} is damaged, or is no {path.suffix} file ({detail}).") from None
    for warning in caught:
        if issubclass(warning.category, UserWarning):
            ReaderCode.LIBRARY_WARNING.emit_for(path, message=str(warning.message))


def select_channels(file: SignalFile, settings: SignalFileSettings) -> SignalTable:
    """Return the channels that ``settings`` name, or else those sampled with the pressures."""
    if file.unreadable and not settings.channels:
        if not any({"p", "pressure"} & set(split_words(c.label)) for c in file.channels):
            raise InputError(str(file.unreadable))
        emit_diagnostics([file.unreadable])
    try:
        table = _build_table(file, settings)
    except InputError as error:
        hint = f" {file.unreadable}" if file.unreadable and settings.channels else ""
        raise type(error)(f"{file.path}: {error}{hint}") from None
    check_column_count(file.path, len(table.channels) - bool(table.time))
    return table


def _build_table(file: SignalFile, settings: SignalFileSettings) -> SignalTable:
    selected = _select_time_axis(file, settings.channels)
    times = _compute_table_times(file.path, selected[0], settings.sample_rate)
    by_name = {channel.name: channel for channel in selected}
    for name in settings.extra_channels:
        for channel in _find_extra_channels(file, name, selected[0].group):
            by_name.setdefault(channel.name, channel)
    channels = list(by_name.values())
    is_time_overridden = bool(settings.sample_rate or settings.time_column)
    aligned, rows = time_axis.align_channels(file.path, channels, is_time_overridden)

    time = None if times is None else Channel(TIME, times[rows])
    table = SignalTable([time] if time else [], time)
    requested = {*settings.channels, *settings.extra_channels} - by_name.keys()
    for channel, values in zip(channels, aligned, strict=True):
        name = f"{TIME}_" if channel.name == TIME else channel.name
        if str(channel.position) in requested and channel.position != len(table.channels) + 1:
            name = add_position(name, channel.position)
        table.channels.append(Channel(name, values, channel.unit, position=channel.position))
    if not settings.channels:
        joined = by_name.keys() - {channel.name for channel in file.channels}  # named by label
        names = [c.name for c in file.channels if c.name not in by_name and c.label not in joined]
        ReaderCode.OTHER_TIME_AXES.emit_for(file.path, names=names, total=len(file.channels))
    return table


def _compute_table_times(path: Path, channel: Channel, sample_rate: float) -> Array | None:
    """Return the channel's times from ``sample_rate`` or, if that is 0, from the file."""
    if sample_rate:
        if channel.time or channel.rate not in (None, sample_rate):
            ReaderCode.TIME_OVERRIDDEN.emit_for(path)
        channel = replace(channel, time=None, rate=sample_rate)
    return time_axis.compute_times(channel)


def _find_extra_channels(file: SignalFile, name: str, group: tuple[str, ...]) -> list[Channel]:
    """Return the channels ``name``. Of several runs, use that in the pressures' ``group``."""
    with collect_diagnostics():  # Those about joined runs would repeat the pressures'.
        axes = time_axis.find_time_axes(file.path, find_channels(file.channels, [name]))
    return next((axis for axis in axes if axis[0].group == group), axes[0])


def _select_time_axis(file: SignalFile, names: Sequence[str]) -> list[Channel]:
    """Return the channels ``names``, or those on the one time axis that clearly has pressures."""
    channels = find_channels(file.channels, names) if names else file.channels
    # Channels that are named one by one are sensors, even if their groups look like runs.
    axes = time_axis.find_time_axes(file.path, channels, separate_runs=len(channels) > len(names))
    if len(axes) == 1:
        return axes[0]
    if names:
        raise _create_ambiguity_error("the chosen channels are not sampled together", axes)
    axes.sort(key=lambda axis: -len(axis[0].values))
    described = {f"{c.name} {c.unit}": c for axis in axes for c in axis}
    guessed = _infer_pressures({name: channel.values for name, channel in described.items()})
    pressures = {described[name] for name in guessed or described}
    longest, *others = [axis for axis in axes if pressures.intersection(axis)]
    length = len(longest[0].values)
    has_similar = any(_MIN_LENGTH_RATIO * len(axis[0].values) > length for axis in others)
    # Only a tachometer is expected to have far more samples than the pressures.
    faster = (name for name, c in described.items() if len(c.values) > _MIN_LENGTH_RATIO * length)
    if has_similar or not all(_SHAFT_WORDS & set(split_words(name)) for name in faster):
        raise _create_ambiguity_error("it is not clear which channels are the pressures", axes)
    return longest


def _create_ambiguity_error(problem: str, axes: list[list[Channel]]) -> AmbiguousChannelsError:
    options = []
    for axis in axes[:_MAX_LISTED_AXES]:
        first, listed = axis[0], format_names((c.name for c in axis), _MAX_LISTED_NAMES)
        rate = f" at {first.rate:g} Hz" if first.rate and not first.time else ""
        options.append(f"{listed} ({len(first.values)} samples{rate})")
    return AmbiguousChannelsError(
        f"{problem}. Choose from one of these (--pressure, or Channels): {'; '.join(options)}"
        + ("; ..." if len(axes) > _MAX_LISTED_AXES else ".")
    )


def create_recording(
    table: SignalTable, settings: TableSettings, diagnostics: Sequence[Diagnostic] = ()
) -> Recording:
    """Assign the table's columns their roles. ``diagnostics`` are those of reading it."""
    pressures = select_pressures(table, settings)
    names = [channel.name for channel in pressures]
    speed = find_channels(table.channels, [settings.rpm_column])[0] if settings.rpm_column else None
    assigned = {table.time, *pressures}
    others = [channel for channel in table.channels if channel not in assigned]

    def select_role(name: str, role: str, words: set[str]) -> Channel | None:
        """Return the channel ``name``, or else the only one whose name has one of ``words``."""
        if name:
            return find_channels(table.channels, [name])[0]
        matches = [c for c in others if c is not speed and _is_named_like(c, words)]
        if len(matches) == 1:
            ReaderCode.ROLE_GUESSED.emit(names=matches[0].name, role=role)
        return matches[0] if len(matches) == 1 else None

    with collect_diagnostics() as guesses:
        if not settings.pressure and len(table.channels) > 1 + bool(table.time):
            ReaderCode.ROLE_GUESSED.emit(names=format_names(names), role="pressure")
        tach_words = set() if speed or settings.rpm else _TACH_WORDS  # only for lack of a speed
        tach = select_role(settings.tach, "tachometer", tach_words)
        flow = select_role(settings.flow, "flow", _FLOW_WORDS)
        rise = select_role(settings.pressure_rise, "pressure rise", _RISE_WORDS)
    # A given sample rate also replaces a time in an unknown unit.
    times = None
    with suppress(InputError) if settings.sample_rate else nullcontext():
        times = time_axis.convert_to_seconds(table.time) if table.time else None
    sensors = [channel.values for channel in pressures]
    return Recording(
        sensors[0][:, None] if len(sensors) == 1 else np.array(sensors, float).T,
        sample_rate=settings.sample_rate,
        rpm=speed.values if speed else settings.rpm,
        time=None if settings.sample_rate else times,
        names=names,
        tach=tach.values if tach else None,
        flow=flow.values if flow else None,
        pressure_rise=rise.values if rise else None,
        start_time=0.0 if times is None else float(np.nan_to_num(times[0])),
        units=Units(_format_units(*pressures), _format_units(flow), _format_units(rise)),
        other_columns={c.name: c.values for c in others if c is not tach},
        diagnostics=(*guesses, *diagnostics),
    )


def read_baseline(
    file_settings: SignalFileSettings, settings: TableSettings, pressure_names: Sequence[str]
) -> Recording:
    """Read a healthy file, like `create_baseline`."""
    with collect_diagnostics():
        table = read_table(file_settings, replace(settings, flow="", pressure_rise=""))
    return create_baseline(table, settings, pressure_names)


def create_baseline(
    table: SignalTable, settings: TableSettings, pressure_names: Sequence[str]
) -> Recording:
    """Return a healthy recording of the sensors ``pressure_names``, if it has them all."""
    names = tuple(pressure_names) if table.columns.keys() >= set(pressure_names) else ()
    settings = replace(settings, pressure=names, flow="", pressure_rise="")
    try:
        baseline = create_recording(table, settings)
        _ = baseline.grid  # Validate it here, so that an error names the baseline.
    except InputError as error:
        raise InputError(f"In the baseline: {error}") from None
    return baseline


def select_pressures(table: SignalTable, settings: TableSettings) -> list[Channel]:
    """Return the channels that ``settings.pressure`` names, or else those that look like it."""
    if settings.pressure:
        return find_channels(table.channels, settings.pressure)
    assigned = {c for name in settings.other_columns for c in match_channels(table.channels, name)}
    others = [c for c in table.channels if c is not table.time and c not in assigned]
    numeric = {channel.name: channel.values for channel in others if channel.is_numeric}
    if not numeric:
        texts = [channel.name for channel in others if channel.values.dtype.kind == "U"]
        reason = f": {format_names(texts)} holds text" if texts else ""
        raise InputError(f"The table has no column of numbers that could be a pressure{reason}.")
    if not (names := set(_infer_pressures(numeric))):
        raise InputError(
            f"None of the columns {format_names(numeric)} could be a pressure, by its name and its "
            "values. Choose the pressure."
        )
    return [channel for channel in others if channel.name in names]


def _infer_pressures(columns: dict[str, Array]) -> list[str]:
    """Return the columns that are named like pressures, or else all that could be pressures."""
    candidates = [name for name, values in columns.items() if _can_be_pressure(name, values)]
    named = [n for n in candidates if _PRESSURE_WORDS & set(split_words(n)) or _PSI_UNIT.search(n)]
    non_counters = [n for n in candidates if not (COUNTER_WORDS | TIME_WORDS) & set(split_words(n))]
    return named or non_counters or candidates


def _can_be_pressure(name: str, values: Array) -> bool:
    words = set(split_words(name))
    # N is a speed and psi a coefficient, but N1 or psi2 may be a sensor.
    is_symbol = words in ({"n"}, {"psi"}) and not name[-1].isdigit()
    if is_symbol or _STATISTIC.fullmatch(name) or time_axis.is_increasing(values):
        return False
    if words & _PRESSURE_WORDS:
        return not words & _DERIVED_WORDS
    return not (words & _OTHER_WORDS or _is_pulse_train(values))


def _is_pulse_train(values: Array) -> bool:
    """Return True if the values switch repeatedly between two levels, as a tachometer's do."""
    head = values[:200_000].astype(float)
    head = head[np.isfinite(head)]
    if len(head) < 100 or not np.ptp(head):
        return False
    level = (head - head.min()) / np.ptp(head)
    is_intermediate = np.abs(level - 0.5) < 0.35
    return bool(is_intermediate.mean() < 0.01 and np.count_nonzero(np.diff(level > 0.5)) > 8)


def _is_named_like(channel: Channel, role_words: set[str]) -> bool:
    words = {"rise"} if channel.name.lower() == "psi" else set(split_words(channel.name))
    is_time = words & TIME_WORDS  # such as Fluent's flow-time
    return bool(channel.is_numeric and words & role_words and not is_time)


def _format_units(*channels: Channel | None) -> str:
    """Return the channels' distinct units: as stated, or from names such as ``p [kPa]``."""
    units = (
        channel.unit.strip("[]() ") or "".join(_UNIT_IN_NAME.findall(channel.name))
        for channel in filter(None, channels)
    )
    return ", ".join(dict.fromkeys(filter(None, units)))


def read_onsets(table: str, files: Sequence[str], encoding: str) -> list[tuple[float, float]]:
    """Return the transition and stall onsets of each of ``files``, in seconds or NaN.

    ``table`` has a row per run, as ``campaign.csv`` has. A file's name identifies its row.
    """
    with open_text(Path(table), encoding) as file:
        lines = file.read().lstrip().splitlines()
    runs = []
    try:
        delimiter = csv.Sniffer().sniff(lines[0], ",;\t").delimiter
        reader = csv.DictReader(lines, delimiter=delimiter, skipinitialspace=True)
        reader.fieldnames = list(map(normalize_key, reader.fieldnames or ()))
        for row in (row for row in reader if any(row.values())):
            texts = row.get("transitiononset") or "", row["stallonset"]
            transition, stall = (float(text.strip().replace(",", ".") or "nan") for text in texts)
            stall = 0 if row.get("verdict") == "stalled_throughout" else stall
            runs.append((Path(row["file"].strip()), (transition, stall)))
    except (LookupError, ValueError, AttributeError, csv.Error) as error:
        raise InputError(
            f"{table} must begin with the columns File and StallOnset, and give seconds or a blank "
            f"for each run ({error})."
        ) from None
    onsets = []
    for path in map(Path, files):
        matches = [times for name, times in runs if name == path]
        matches = matches or [times for name, times in runs if name.name == path.name]
        if len(matches) != 1:
            raise InputError(f"{table} has {len(matches)} rows for {path}, and needs one.")
        onsets += matches
    return onsets
