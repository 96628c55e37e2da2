"""Channels, which every signal reader returns, and their lookup by name or position."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from ..algorithms.arrays import Array, split_range
from ..algorithms.diagnostics import Diagnostic
from ..algorithms.errors import InputError, format_names
from ..algorithms.parallel import map_threaded

MAX_COLUMNS = 10_000  # VTK's time to fill a table grows with the square of its columns.
_COPY_BLOCK_VALUES = 1 << 19  # that one thread copies at a time
_MIN_COPY_BLOCK_SAMPLES = 256  # per channel. With fewer, the call overhead dominates.
_WORD = re.compile(r"[A-Z]?[a-zµμ]+|[A-Z]+(?![a-z])|[^\W\d_]+")


@dataclass(eq=False)
class Channel:
    """One series. Its time axis is the channel ``time`` or else ``rate`` and ``offset``."""

    name: str
    values: Array  # (samples,)
    unit: str = ""
    group: tuple[str, ...] = ()  # the sheet, struct or HDF5 group that holds it
    label: str = ""  # its name within that group
    position: int = 0  # in the file, from 1; 0 without a file
    time: Channel | None = None
    rate: float | None = None  # samples per second
    offset: float = 0.0  # seconds at the first sample, on its own time axis
    start_time: float | None = None  # the same, on a clock that all channels of the file share

    def __post_init__(self) -> None:
        self.label = self.label or self.name

    @property
    def is_numeric(self) -> bool:
        return self.values.ndim == 1 and self.values.dtype.kind in "fiu"


@dataclass
class SignalFile:
    """The channels of a file, at any rates, with unique names and their positions."""

    path: Path
    format: str
    channels: list[Channel]
    unreadable: Diagnostic | None = None  # about a variable that may hold the pressures

    def __post_init__(self) -> None:
        names = make_names_unique(channel.name for channel in self.channels)
        for position, (channel, name) in enumerate(zip(self.channels, names, strict=True), 1):
            channel.name = name
            channel.position = channel.position or position


@dataclass
class SignalTable:
    """Channels of one length. ``time`` is the one among them that holds the time, if any."""

    channels: list[Channel]
    time: Channel | None

    @property
    def columns(self) -> dict[str, Array]:
        return {channel.name: channel.values for channel in self.channels}

    def split_rows(self, row_count: int) -> Iterator[SignalTable]:
        """Yield consecutive tables of at most ``row_count`` rows."""
        for rows in split_range(len(self.channels[0].values), row_count):
            parts = {whole: replace(whole, values=whole.values[rows]) for whole in self.channels}
            yield SignalTable(list(parts.values()), self.time and parts[self.time])


def find_channels(channels: list[Channel], names: Iterable[str]) -> list[Channel]:
    """Return the numeric channels that ``names`` stand for, by name or by position from 1.

    ``p`` also stands for ``p_0``, ``p_1``, ..., for ``p (Pa)``, and for ``rig/p`` or ``p.inlet``.
    """
    selected = []
    for name in names:
        if not (matches := match_channels(channels, name)):
            raise InputError(
                f"There is no column of numbers named {name!r}: it is missing or holds text. "
                f"The columns are {format_names(channel.name for channel in channels)}."
            )
        if invalid := next((match.name for match in matches if not match.is_numeric), ""):
            raise InputError(f"The column {invalid!r} holds text or vectors, not single numbers.")
        selected += matches
    return list(dict.fromkeys(selected))


def match_channels(channels: list[Channel], name: str) -> list[Channel]:
    """Return the channels of any type that ``name`` stands for, which may be none."""
    literal = re.escape(name)
    member = literal + r"(_\d+| ?[\[(].*[\])])?"
    in_groups = [] if name.isdecimal() else [rf".*[/.]{member}", rf"{literal}[/.(].*"]
    for pattern in map(re.compile, (literal, member, *in_groups)):
        if matches := [channel for channel in channels if pattern.fullmatch(channel.name)]:
            return matches
    return _match_position(channels, int(name)) if name.isdecimal() else []


def _match_position(channels: list[Channel], position: int) -> list[Channel]:
    if any(channel.position for channel in channels):
        return [channel for channel in channels if channel.position == position]
    # A VTK table has no positions, but Signal Reader names the columns that it has moved.
    moved = [c for c in channels if c.name == add_position(c.name, position)]
    return moved or channels[position - 1 : position]


def add_position(name: str, position: int) -> str:
    """Return a column's name with its position in the file, such as ``p (column 3)``."""
    suffix = f" (column {position})"
    return name if name == f"Column{position}" else name.removesuffix(suffix) + suffix


def make_names_unique(names: Iterable[str]) -> list[str]:
    """Name unnamed columns by their position, and append it to a repeated name."""
    unique_names: dict[str, None] = {}
    for position, name in enumerate(names, 1):
        name = name or f"Column{position}"
        while name in unique_names:
            name = f"{name}_{position}"
        unique_names[name] = None
    return list(unique_names)


def split_words(name: str) -> list[str]:
    """Return the words of a name in any naming style, in lower case and without digits."""
    return [word.lower() for word in _WORD.findall(name)]


def normalize_key(name: str) -> str:
    """Return only the letters and digits of a name, in lower case."""
    return re.sub(r"[\W_]", "", name.lower())


def check_column_count(path: Path, column_count: int) -> None:
    if column_count > MAX_COLUMNS:
        raise InputError(f"{path} has more columns than the limit of {MAX_COLUMNS:,}.")


def split_matrix(path: Path, matrix: Array) -> list[Array]:
    """Return a contiguous float array per channel. The samples run along the longer axis."""
    rows = np.atleast_2d(matrix.T if len(matrix) >= matrix.shape[-1] else matrix)
    check_column_count(path, len(rows))
    native_type = np.result_type(np.float32, rows.dtype.newbyteorder("="))
    contiguous = list(rows) if rows.flags.c_contiguous else deinterleave_arrays(list(rows))
    return [np.asarray(row, native_type) for row in contiguous]


def deinterleave_arrays(arrays: list[Array]) -> list[Array]:
    """Return contiguous copies of strided views, in blocks so that memory is read only once."""
    copies = [np.empty(array.shape, array.dtype) for array in arrays]

    def copy_block(samples: slice) -> None:
        for copy, array in zip(copies, arrays, strict=True):
            copy[samples] = array[samples]

    block_size = max(_COPY_BLOCK_VALUES // len(copies), _MIN_COPY_BLOCK_SAMPLES)
    map_threaded(copy_block, split_range(len(copies[0]), block_size))
    return copies
