"""LabVIEW measurement files: segments of rows, each below a header that states its start."""

import re
from contextlib import suppress
from dataclasses import dataclass, field, replace
from datetime import datetime
from pathlib import Path

import numpy as np

from ..algorithms.arrays import Array
from ..algorithms.diagnostics import collect_diagnostics
from ..algorithms.errors import InputError
from ..algorithms.summary.reader_diagnostics import ReaderCode
from .channels import Channel, SignalFile, check_column_count, make_names_unique
from .file_access import read_first_lines
from .text_table import Dialect, EmptyTableError, FieldKind, TextTable, parse_time_of_day
from .time_axis import SECONDS_PER_UNIT, TIMESTAMP_JITTER

SIGNATURE = "LabVIEW Measurement"
_X = "X_Value"
_HEADER_START = re.compile(rf"\*\*\*|{SIGNATURE}|(Channels|Notes|Test_\w+|UUT_\S+|{_X})\b")
_HEADER_CANDIDATE = re.compile(r"[A-Za-z*]|[\s,;]*$")
# Delta_X has six decimals, so that 3 kHz reads 0.000333, or else seven digits and an exponent.
_ABSOLUTE_STEP_ERROR, _RELATIVE_STEP_ERROR = 5e-7, 1e-6
_MAX_CLOCK_DRIFT = 1e-4  # relative, of the computer's clock against the sampling clock


@dataclass
class _Segment:
    tags: dict[str, list[str]] = field(default_factory=dict)  # each header line's fields
    row_count: int = 0

    @property
    def names(self) -> list[str]:
        names = list(self.tags.get(_X, []))
        while names and not names[-1]:
            names.pop()
        return names[:-1] if names[-1:] == ["Comment"] else names

    def get_text(self, tag: str, column: int = 1) -> str:
        fields = self.tags.get(tag, [])
        return fields[column] if column < len(fields) else ""

    def parse_number(self, tag: str, column: int) -> float:
        """Return a tag's value with either decimal mark, which old files do not state, or NaN."""
        value = Dialect().parse_number(self.get_text(tag, column).replace(",", "."))
        return np.nan if value is None else value

    def parse_timestamp(self, column: int) -> float:
        """Return Date and Time in seconds, or NaN."""
        with suppress(ValueError):
            day = datetime.strptime(self.get_text("Date", column), "%Y/%m/%d")
            if (seconds := parse_time_of_day(self.get_text("Time", column))) is not None:
                return (day - datetime(2000, 1, 1)).total_seconds() + seconds
        return np.nan


@dataclass
class _SegmentedTable(TextTable):
    """A table that extracts headers and special blocks, so that NumPy parses the rows between."""

    segments: list[_Segment] = field(default_factory=list)
    _is_in_header: bool = False
    _is_in_special_block: bool = False

    def parse_header_line(self, line: str) -> bool:
        """Store a header line in its segment. Return False if ``line`` is a row."""
        if self._is_in_special_block or line.startswith("***Start_Special***"):
            self._is_in_special_block = not line.startswith("***End_Special***")
        elif any(fields := self.dialect.split_line(line)):
            if not self._is_in_header:
                if not _HEADER_START.match(line):
                    return False
                self.segments.append(_Segment())
            self.segments[-1].tags[fields[0]] = fields
            self._is_in_header = fields[0] != _X
        return True

    def parse_lines(self, lines: list[str], first_line_number: int) -> Array:
        # In most chunks all lines start with a digit, which the minimum and maximum show quickly.
        are_all_rows = lines and min(lines)[:1].isdigit() and max(lines)[:1].isdigit()
        candidates = enumerate([] if are_all_rows else lines)
        stops = [index for index, line in candidates if _HEADER_CANDIDATE.match(line)]
        parts, start = [np.empty((0, len(self.kinds)))], 0
        for stop in [*stops, len(lines)]:
            if start < stop and not self._is_in_special_block:
                parts.append(super().parse_lines(lines[start:stop], first_line_number + start))
                self.segments[-1].row_count += len(parts[-1])
            is_header = stop < len(lines) and self.parse_header_line(lines[stop])
            start = stop + 1 if is_header else stop
        return np.concatenate(parts)


def read_labview(path: Path, encoding: str) -> SignalFile:
    table = _open_table(path, encoding)
    values, names, header = table.read_columns(), table.names, table.segments[0]
    segments = [segment for segment in table.segments if segment.row_count]
    if any(segment.names not in (names, []) for segment in segments):
        raise InputError(f"{path}: the channels change between segments. Save them separately.")
    columns = [column for column, name in enumerate(names) if name != _X]
    labels = dict(zip(columns, make_names_unique(names[i] for i in columns), strict=True))
    lengths = {column: np.count_nonzero(~np.isnan(values[column])) for column in columns}
    if not (longest_first := sorted(filter(lengths.get, columns), key=lambda i: -lengths[i])):
        raise EmptyTableError(f"{path} has no rows of numbers.")
    if (dimension := header.get_text("X_Dimension", longest_first[0])) not in ("", "Time"):
        raise InputError(f"{path} holds values over {dimension!r}, not over time.")
    empty = [labels[column] for column in columns if not lengths[column]]
    ReaderCode.TEXT_COLUMNS.emit_for(path, names=empty, total=len(columns))

    def get_x_column(column: int) -> int:
        return column - 1 if names[column - 1] == _X else 0

    def has_same_times(column: int, other: int) -> bool:
        if names.count(_X) == 1:
            return header.get_text("Delta_X", column) in (header.get_text("Delta_X", other), "")
        rows = ~np.isnan(values[column])
        return np.array_equal(values[get_x_column(column), rows], values[get_x_column(other), rows])

    def create_time_axis(column: int) -> tuple[Channel, Array | slice]:
        x_column = get_x_column(column)
        if column == longest_first[0]:
            seconds = _compute_times(path, segments, column, values[x_column])
            return Channel(_X, seconds, "s", position=x_column + 1), slice(None)
        # A slower channel fills only the top of each segment, and a shared X is not its time.
        rows = np.flatnonzero(~np.isnan(values[column]))
        x = values[x_column, rows] if names.count(_X) > 1 else np.full(len(rows), np.nan)
        ends = np.searchsorted(rows, np.cumsum([segment.row_count for segment in segments]))
        counts = zip(segments, np.diff(ends, prepend=0), strict=True)
        filled = [replace(segment, row_count=count) for segment, count in counts if count]
        with collect_diagnostics():  # They would repeat those of the longest channel.
            seconds = _compute_times(path, filled, column, x)
        return Channel(_X, seconds, "s", position=x_column + 1), rows

    axes: dict[int, tuple[Channel, Array | slice]] = {}  # by the first column on each
    channels = []
    for column in longest_first:
        first = next((other for other in axes if has_same_times(column, other)), column)
        if first not in axes:
            axes[first] = create_time_axis(column)
        time, rows = axes[first]
        unit, samples = header.get_text("Y_Unit_Label", column), values[column, rows]
        channels.append(Channel(labels[column], samples, unit, position=column + 1, time=time))
    return SignalFile(path, "LabVIEW", sorted(channels, key=lambda channel: channel.position))


def _open_table(path: Path, encoding: str) -> _SegmentedTable:
    """Parse the file's first header, down to the columns' names."""
    table = _SegmentedTable(path, 0, [], Dialect("\t"), encoding=encoding, max_extra_fields=1)
    for line in read_first_lines(path, encoding):
        if separator := re.match(r"Separator(\W)", line):
            table.dialect = Dialect(separator[1])
        table.parse_header_line(line)
        table.header_line_count += 1
        if (header := table.segments[0]).names:
            break
    else:
        raise EmptyTableError(f"{path} has no rows of numbers below an {_X} line.")
    table.names = header.names
    check_column_count(path, len(table.names) - table.names.count(_X))
    decimal = header.get_text("Decimal_Separator") or header.get_text("Delta_X")
    table.dialect = replace(table.dialect, decimal="," if "," in decimal else ".")
    table.kinds = [FieldKind.NUMBER] * len(table.names)
    if header.get_text("X_Columns") == "No":
        table.kinds[0] = FieldKind.TEXT  # It is blank, and NumPy would reject every row.
    return table


def _compute_times(path: Path, segments: list[_Segment], column: int, x: Array) -> Array:
    """Return the seconds of each row. Segments are contiguous unless the file shows a gap."""
    unit = SECONDS_PER_UNIT.get(segments[0].get_text("X_Unit_Label", column).lower(), 1)
    counts = np.array([segment.row_count for segment in segments])
    first_rows = np.cumsum(counts) - counts
    starts = unit * np.nan_to_num([segment.parse_number("X0", column) for segment in segments])
    steps = unit * np.array([segment.parse_number("Delta_X", column) for segment in segments])
    has_exponent = ["E" in segment.get_text("Delta_X", column).upper() for segment in segments]
    step_errors = np.where(has_exponent, _RELATIVE_STEP_ERROR * steps, unit * _ABSOLUTE_STEP_ERROR)
    timestamps = np.array([segment.parse_timestamp(column) for segment in segments])

    if has_x := not np.isnan(x).all():
        times = _unwrap_restarts(path, unit * x, first_rows)
    else:
        # X0 has more digits than Delta_X, so it gives the step wherever the two agree.
        implied_steps = np.diff(starts) / counts[:-1]
        agrees = np.abs(implied_steps - steps[:-1]) <= step_errors[:-1]
        if agrees.any() and not np.ptp(steps):
            steps = np.full_like(steps, np.median(implied_steps[agrees]))
        if not ((steps > 0) & np.isfinite(steps)).all():
            raise InputError(f"{path} has no X values, and Delta_X is missing or not positive.")
        row_in_segment = np.arange(counts.sum()) - np.repeat(first_rows, counts)
        times = np.repeat(starts, counts) + row_in_segment * np.repeat(steps, counts)
        if counts[0] > segments[0].parse_number("Samples", column):
            ReaderCode.SEGMENTS_UNTIMED.emit_for(path)
    if len(segments) == 1:
        return times
    if counts.max() == 1:  # Single readings have no step.
        for readings in (times, timestamps - timestamps[0]):
            if (np.diff(readings) > 0).all():
                return readings

    steps = np.nan_to_num(steps[:-1])
    tolerance = steps / 2 + counts[:-1] * step_errors[:-1]
    jumps = times[first_rows[1:]] - times[first_rows[1:] - 1] - steps
    # A stored X is kept wherever it increases, but X0 only where it jumps by more than rounding.
    discarded_jumps = np.where(jumps > (-steps if has_x else tolerance), 0, jumps)
    times = times - np.repeat(np.r_[0, np.cumsum(discarded_jumps)], counts)
    gaps = np.where(jumps > tolerance, jumps, 0)
    if np.isfinite(timestamps).all():
        delays = _find_persistent_delays(timestamps, times[first_rows], tolerance)
        times += np.repeat(np.r_[0, np.cumsum(delays)], counts)
        gaps += delays
    code = ReaderCode.SEGMENT_GAPS if gaps.any() else ReaderCode.SEGMENTS_JOINED
    code.emit_for(path, count=len(segments), duration=gaps.sum(), gap_count=np.count_nonzero(gaps))
    return times


def _unwrap_restarts(path: Path, times: Array, first_rows: Array) -> Array:
    """Keep X increasing where it restarts without a header, as below one header for all rows."""
    steps = np.diff(times)
    restarts = np.setdiff1d(np.flatnonzero(steps < 0), first_rows - 1)
    if not len(restarts) or not (steps > 0).any():
        return times
    ReaderCode.X_RESTARTED.emit_for(path, count=len(restarts))
    shifts = np.zeros(len(times))
    shifts[restarts + 1] = steps[steps > 0].mean() - steps[restarts]
    return times + np.cumsum(shifts)


def _find_persistent_delays(timestamps: Array, starts: Array, tolerance: Array) -> Array:
    """Return the seconds that ``timestamps`` add between segments that begin at ``starts``."""
    jitter = TIMESTAMP_JITTER if (timestamps % 1).any() else 1.0  # They may be whole seconds.
    tolerance = tolerance + _MAX_CLOCK_DRIFT * np.diff(starts)
    # A late timestamp is followed by punctual ones, but a gap delays all: take a minimum of three.
    lags = np.pad(timestamps - timestamps[0] - starts, (0, 2), "edge")
    delays = np.diff(np.minimum.reduce([lags[:-2], lags[1:-1], lags[2:]]))
    is_gap = delays > jitter + tolerance
    if (delays - tolerance)[~is_gap].sum() > jitter:  # Short gaps accumulate, and jitter does not.
        is_gap = delays > tolerance
    return np.where(is_gap, delays, 0)
