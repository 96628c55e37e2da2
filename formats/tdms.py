"""LabVIEW's and DAQmx's TDMS files, through npTDMS."""

import logging
from collections import Counter, defaultdict
from pathlib import Path
from typing import Any

import numpy as np

from ..algorithms.errors import InputError, import_library
from ..algorithms.summary.reader_diagnostics import ReaderCode
from .channels import Channel, SignalFile, check_column_count
from .reader_settings import TextSettings
from .time_axis import SECONDS_PER_UNIT, TIME_OF_DAY

_SECOND = np.timedelta64(1, "s")
_MIN_TIMESTAMP = np.datetime64("1970-01-02")  # LabVIEW's empty timestamp is in 1904.


def read_tdms(path: Path, settings: TextSettings) -> SignalFile:
    def report_unscaled(record: logging.LogRecord) -> bool:
        if record.levelno >= logging.WARNING:
            ReaderCode.VALUES_UNSCALED.emit_for(path, message=record.getMessage())
        return False

    tdms = import_library("nptdms", f"Reading {path}").TdmsFile
    check_column_count(path, len(_list_channels(tdms.read_metadata(path))))
    logger = logging.getLogger("nptdms.scaling")  # npTDMS only logs an unknown scale.
    logger.addFilter(report_unscaled)
    try:
        file = tdms.read(path)
        stored = _list_channels(file)
        spectra = [source for source in stored if np.isnan(_get_axis(source)[0])]
        series = list(filter(_is_series, stored))
        if spectra and not series:
            unit = spectra[0].properties["wf_xunit_string"]
            raise InputError(f"{path} holds values over {unit!r}, not over time.")
        names = [source.name for source in stored if not _is_series(source)]
        ReaderCode.NON_TIME_CHANNELS.emit_for(path, names=names, total=len(stored))
        channels = _convert_channels(series)
    finally:
        logger.removeFilter(report_unscaled)
    if file.file_status.incomplete_final_segment:
        ReaderCode.SEGMENT_TRUNCATED.emit_for(path)
    return SignalFile(path, "TDMS", channels)


def _list_channels(file: Any) -> list[Any]:
    return [source for group in file.groups() for source in group.channels() if len(source)]


def _is_series(source: Any) -> bool:
    return source.dtype.kind in "fiuM" and not np.isnan(_get_axis(source)[0])


def _convert_channels(sources: list[Any]) -> list[Channel]:
    earliest = min(filter(None, map(_get_start_time, sources)), default=None)
    timestamped = {(s.group_name, len(s)) for s in sources if s.dtype.kind == "M"}
    has_offsets = any(_get_axis(source)[1] for source in sources)
    name_counts = Counter(source.name for source in sources)
    groups_by_axis = defaultdict(set)
    for source in sources:
        groups_by_axis[len(source), _get_axis(source)[0]].add(source.group_name)
    channels = []
    for source in sources:
        group, label, (step, offset) = source.group_name, source.name, _get_axis(source)
        needs_group = name_counts[label] > 1 or len(groups_by_axis[len(source), step]) > 1
        name = f"{group}/{label}" if needs_group else label
        unit = str(source.properties.get("unit_string", ""))
        channel = Channel(name, source[:], unit, (group,), label, offset=offset)
        if source.dtype.kind == "M":
            channel.values = (channel.values - channel.values[0]) / _SECOND
            channel.unit = TIME_OF_DAY
        # LabVIEW gives a plain array the step 1, so timestamps beside it override that.
        elif step and not (step == 1 and (group, len(source)) in timestamped):
            channel.rate = 1 / step
            if start_time := _get_start_time(source):
                channel.start_time = (start_time - earliest) / _SECOND + offset
            elif has_offsets:
                channel.start_time = offset
        channels.append(channel)
    return channels


def _get_axis(source: Any) -> tuple[float, float]:
    """Return the step and the offset in seconds: 0 if not stated, NaN if the axis is not time."""
    if not (step := source.properties.get("wf_increment", 0)):
        return 0, 0
    unit = str(source.properties.get("wf_xunit_string", "")).strip().lower()
    factor = SECONDS_PER_UNIT.get(unit or "s", np.nan)
    return factor * step, factor * source.properties.get("wf_start_offset", 0)


def _get_start_time(source: Any) -> Any:
    time = source.properties.get("wf_start_time")
    return time if isinstance(time, np.datetime64) and time > _MIN_TIMESTAMP else None
