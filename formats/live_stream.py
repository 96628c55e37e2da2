"""Delimited text that is still being written, such as standard input, as uniform samples."""

import codecs
import itertools
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from queue import Empty, Queue
from threading import Thread
from typing import Any

import numpy as np

from ..algorithms.arrays import MIN_GAP_STEPS, Array
from ..algorithms.errors import InputError
from ..algorithms.stall.recording import compute_sample_rate
from ..algorithms.summary.reader_diagnostics import ReaderCode
from .channels import Channel, SignalTable, make_names_unique
from .delimited import infer_layout
from .file_access import MAX_LINE_LENGTH, report_decode_errors, resolve_encoding
from .reader_settings import SignalFileSettings, TableSettings
from .recordings import select_pressures
from .text_table import FieldKind
from .time_axis import convert_to_seconds, select_time_channel

_SOURCE = Path("standard input")
_LAYOUT_LINES = 200  # from which the dialect, the header and the sample rate are inferred
_MAX_CHUNK_BYTES = 1 << 18  # A read returns as soon as any have arrived.
_MAX_QUEUED_CHUNKS = 64  # bounds the memory if the writer is faster than the analysis
_MAX_GAP_SAMPLES = 1e6  # that are padded. A longer gap is a reset of the clock.
_STEP_ESTIMATE_ROWS = 9  # Times with few digits may repeat in consecutive rows.


def read_chunks(stream: Any, timeout: float, on_timeout: Callable[[], None]) -> Iterator[bytes]:
    """Yield a binary stream's bytes. Call ``on_timeout`` once per pause of ``timeout`` seconds."""
    chunks: Queue[bytes] = Queue(_MAX_QUEUED_CHUNKS)
    raw = getattr(stream, "raw", stream)  # A buffer's lock would block the interpreter's exit.

    def fill_queue() -> None:
        try:
            while chunk := raw.read(_MAX_CHUNK_BYTES):
                chunks.put(chunk)
        finally:
            chunks.put(b"")

    Thread(target=fill_queue, daemon=True).start()
    chunk = chunks.get()
    while chunk:
        yield chunk
        try:
            chunk = chunks.get(timeout=timeout)
        except Empty:
            on_timeout()
            chunk = chunks.get()


def parse_stream(chunks: Iterable[bytes], settings: SignalFileSettings) -> Iterator[SignalTable]:
    """Yield the rows of each chunk as soon as it arrives, skipping invalid lines."""
    batches = _decode_lines(chunks, settings.encoding)
    lines: list[str] = []
    while len(lines) < settings.skip_rows + _LAYOUT_LINES and (batch := next(batches, None)):
        lines += batch
    layout = infer_layout(_SOURCE, lines, settings)
    layout.skip_invalid_lines = True
    names = make_names_unique(layout.names)
    columns = [column for column, kind in enumerate(layout.kinds) if kind is not FieldKind.TEXT]
    line_number = layout.header_line_count + 1
    for index, batch in enumerate(itertools.chain([lines[line_number - 1 :]], batches)):
        rows = layout.parse_lines(list(map(layout.replace_blanks, batch)), line_number)
        line_number += len(batch)
        channels = [Channel(names[i], rows[:, i], layout.units[i], position=i + 1) for i in columns]
        if index == 0:
            time = select_time_channel(channels, settings.time_column)
        if rows.size:
            yield SignalTable(channels, time and channels[columns.index(time.position - 1)])


def _decode_lines(chunks: Iterable[bytes], encoding: str) -> Iterator[list[str]]:
    """Yield the lines that each chunk completes."""
    remainder, line_count = "", 0
    with report_decode_errors(_SOURCE, encoding):
        for text in codecs.iterdecode(chunks, resolve_encoding(encoding)):
            *lines, remainder = (remainder + text).replace("\r", "").split("\n")
            if len(remainder) > MAX_LINE_LENGTH:
                raise InputError(f"{_SOURCE} has a line of over {MAX_LINE_LENGTH:,} characters.")
            if lines:
                line_count += len(lines)
                yield lines
    if remainder.strip():
        ReaderCode.LAST_LINE_TRUNCATED.emit_for(_SOURCE, count=1, total=line_count + 1)


def extract_samples(
    tables: Iterable[SignalTable], settings: TableSettings, baseline_names: Sequence[str] = ()
) -> Iterator[tuple[float, Array]]:
    """Yield the sample rate and the ``(samples, sensors)`` of each table, with NaN in gaps.

    The first table fixes the rate and the sensors: ``baseline_names``, if it has them all.
    """
    names: list[str] = []
    rate, last_time = settings.sample_rate, np.nan
    for table in tables:
        columns = table.columns
        if not names:
            if baseline_names and columns.keys() >= set(baseline_names):
                settings = replace(settings, pressure=tuple(baseline_names))
            names = [channel.name for channel in select_pressures(table, settings)]
        samples = np.column_stack([columns[name] for name in names])
        if table.time and not settings.sample_rate:
            times = convert_to_seconds(table.time)
            rate = rate or _estimate_rate(times)
            is_valid = _find_valid_times(times, 1 / rate, last_time)
            for time in times[~is_valid]:
                ReaderCode.ROW_SKIPPED.emit(time=time)
            samples, times = samples[is_valid], times[is_valid]
            if len(times):
                samples, last_time = _pad_gaps(samples, times, rate, last_time), times[-1]
        yield rate, samples


def _estimate_rate(times: Array) -> float:
    spans = np.abs(times[_STEP_ESTIMATE_ROWS:] - times[:-_STEP_ESTIMATE_ROWS])
    step = np.median(spans) / _STEP_ESTIMATE_ROWS if len(spans) else np.inf
    return compute_sample_rate(times[_find_valid_times(times, step, np.nan)])


def _find_valid_times(times: Array, step: float, last_time: float) -> Array:
    """Return a mask of the times that follow the previous one, or precede the next, closely."""
    steps = np.diff(times, prepend=last_time, append=np.nan)
    is_consecutive = (steps >= 0) & (steps <= 2 * MIN_GAP_STEPS * step)
    return is_consecutive[:-1] | is_consecutive[1:]


def _pad_gaps(samples: Array, times: Array, rate: float, last_time: float) -> Array:
    """Insert rows of NaN for lost samples, and one where the clock is reset."""
    steps = np.diff(times, prepend=np.nan_to_num(last_time, nan=times[0])) * rate
    is_reset = (steps < 0) | (steps > _MAX_GAP_SAMPLES)
    for time in times[is_reset]:
        ReaderCode.TIME_RESET.emit(time=time)
    strides = np.where(is_reset, 2, np.where(steps > MIN_GAP_STEPS, steps.round(), 1))
    rows = np.cumsum(strides.astype(int)) - 1
    padded = np.full((rows[-1] + 1, samples.shape[1]), np.nan)
    padded[rows] = samples
    return padded
