"""``turboregimes monitor``: samples in, one line of JSON for each alarm event out."""

import logging
import sys
from argparse import Namespace
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict
from typing import Any

import numpy as np

from ..algorithms.diagnostics import emit_diagnostics
from ..algorithms.errors import InputError
from ..algorithms.stall.classifier import load_model
from ..algorithms.stall.live.monitor import AlarmEvent, StallMonitor
from ..algorithms.stall.settings import AlarmSettings, MachineSettings, Regime
from ..formats.live_stream import extract_samples, parse_stream, read_chunks
from ..formats.recordings import read_recording, read_table
from .console import to_json
from .stall_commands import get_reader_settings

_ROWS_PER_PUSH = 65_536  # of a file, so that a long file's alarms appear during its analysis


def run_monitor(arguments: Namespace) -> None:
    if bool(arguments.model) == bool(arguments.baseline):
        raise InputError("The monitor needs either --baseline with a healthy record, or --model.")
    if not arguments.silence > 0:
        raise InputError(f"--silence must be a positive time in seconds, got {arguments.silence}.")
    with _log_diagnostics_to_stderr():
        _MonitorSession(arguments).run()


class _MonitorSession:
    """Feeds a `StallMonitor`, which is created once the first rows have shown the sample rate."""

    def __init__(self, arguments: Namespace) -> None:
        self._arguments = arguments
        self._monitor: StallMonitor | None = None
        self._sample_rate = np.inf
        self._sample_count = 0
        self._is_silent = False

    def run(self) -> None:
        arguments = self._arguments
        file_settings, table_settings = get_reader_settings(arguments.file, arguments)
        options, sensor_names = self._load_reference()
        options = {"rpm": table_settings.rpm, "on_event": _print_event, **options}
        for group in (AlarmSettings, MachineSettings):
            options |= asdict(group.from_mapping(vars(arguments)))
        if arguments.file == "-":
            chunks = read_chunks(sys.stdin.buffer, arguments.silence, self._report_silence)
            tables = parse_stream(chunks, file_settings)
        else:
            tables = read_table(file_settings, table_settings).split_rows(_ROWS_PER_PUSH)
        for self._sample_rate, samples in extract_samples(tables, table_settings, sensor_names):
            self._monitor = self._monitor or StallMonitor(sample_rate=self._sample_rate, **options)
            if self._is_silent:
                self._is_silent = False
                self._print_stream_event(self._monitor.regime, "stream resumed")
            self._monitor.push(samples)
            self._sample_count += len(samples)
        if self._monitor:
            self._monitor.flush()
        if not (self._monitor and self._monitor.n_windows):
            raise InputError(
                f"The input ended after {self._sample_count} samples, short of one window."
            )

    def _load_reference(self) -> tuple[dict[str, Any], Sequence[str]]:
        """Return the monitor's keywords for the model or the baseline, and the latter's sensors."""
        if self._arguments.model:
            return {"model": load_model(self._arguments.model)}, ()
        try:
            baseline = read_recording(
                *get_reader_settings(self._arguments.baseline, self._arguments)
            )
            grid = baseline.grid
        except InputError as error:
            raise InputError(f"In the baseline: {error}") from None
        emit_diagnostics(baseline.diagnostics)
        options = {"baseline": grid.pressure.T, "baseline_rate": grid.sample_rate, "rpm": grid.rpm}
        return options, grid.names

    def _report_silence(self) -> None:
        if self._monitor:
            self._monitor.flush()
        self._is_silent = True
        self._print_stream_event(Regime.UNKNOWN, "silent stream")

    def _print_stream_event(self, regime: int, name: str) -> None:
        _print_event(AlarmEvent(self._sample_count / self._sample_rate, regime, (), ()), name)


def _print_event(event: AlarmEvent, name: str = "") -> None:
    print(to_json({**asdict(event), "name": name or event.name}), flush=True)


@contextmanager
def _log_diagnostics_to_stderr() -> Iterator[None]:
    """Print diagnostics as they are emitted: a stream has no end at which to collect them."""
    logger, handler = logging.getLogger("turboregimes"), logging.StreamHandler(sys.stderr)
    logger.setLevel(logging.INFO)
    logger.addHandler(handler)
    try:
        yield
    finally:
        logger.removeHandler(handler)
        logger.setLevel(logging.NOTSET)
