"""``turboregimes inspect``: how an input is understood."""

import functools
from argparse import Namespace
from contextlib import suppress
from pathlib import Path
from typing import Any

from ..algorithms.arrays import Array
from ..algorithms.diagnostics import collect_diagnostics, emit_diagnostics, format_diagnostics
from ..algorithms.errors import InputError, format_names
from ..algorithms.parallel import SERIAL
from ..algorithms.stall.recording import compute_sample_rate
from ..algorithms.summary.phrases import CommandCode
from ..filters.algorithm import Algorithm
from ..filters.mesh_readers import open_series
from ..filters.mesh_source import list_available_arrays
from ..filters.pipeline import get_time_steps
from ..formats.channels import Channel
from ..formats.file_access import expand_paths
from ..formats.mesh_series import is_mesh_path
from ..formats.moments_file import extract_moments
from ..formats.probes import is_probe_path, read_probes
from ..formats.reader_settings import SignalFileSettings, TextSettings
from ..formats.recordings import AmbiguousChannelsError, read_channels, select_channels
from ..formats.time_axis import TIME, convert_to_seconds
from ..formats.vtk_data import get_blocks
from .console import format_table, print_lines, to_json


def run_inspect(arguments: Namespace) -> None:
    path, *other_paths = expand_paths(arguments.input)
    with collect_diagnostics() as diagnostics:
        if not other_paths and is_probe_path(path, arguments.encoding):
            properties = _inspect_probes(path, arguments.encoding)
        elif other_paths or is_mesh_path(path):
            properties = _inspect_mesh(arguments.input, TextSettings.from_mapping(vars(arguments)))
        else:
            options = vars(arguments) | {"file_name": str(path)}
            properties = _inspect_signals(SignalFileSettings.from_mapping(options))
    if arguments.json:
        print(to_json(properties | {"notices": format_diagnostics(diagnostics)}, indent=2))
        return
    channels = properties.pop("all_channels", None)
    rows = [(key.replace("_", " "), _format_value(value)) for key, value in properties.items()]
    print_lines(*format_table(rows, "<<"))
    if channels:
        lines = format_table(map(_format_channel, channels), "><<")
        print_lines("all channels, by position", *(f"  {line}" for line in lines))
    print_lines(*diagnostics)


def _inspect_signals(settings: SignalFileSettings) -> dict[str, Any]:
    @functools.cache  # Most channels share their time channel.
    def get_rate(time: Channel) -> float | None:
        with suppress(InputError):
            return compute_sample_rate(convert_to_seconds(time))
        return None

    file = read_channels(settings)
    all_channels = [
        {
            "position": channel.position,
            "name": channel.name,
            "unit": channel.unit,
            "n_samples": len(channel.values),
            "sample_rate": (channel.time and get_rate(channel.time)) or channel.rate,
        }
        for channel in file.channels
    ]
    try:
        table = select_channels(file, settings)
    except AmbiguousChannelsError as error:
        if settings.channels:
            raise
        CommandCode.CHANNELS_NOT_SELECTED.emit(reason=str(error))
        return {"format": file.format, "all_channels": all_channels}
    channels = [channel for channel in table.channels if channel is not table.time]
    return {
        "format": file.format,
        "n_samples": len(channels[0].values),
        **_inspect_times(table.time.values if table.time else None),
        "channels": [channel.name for channel in channels],
        "first_values": [channel.values[0] for channel in channels],
        "last_values": [channel.values[-1] for channel in channels],
        "all_channels": all_channels,
    }


def _inspect_probes(path: Path, encoding: str) -> dict[str, Any]:
    probes = read_probes(path, encoding=encoding)
    return {
        "format": probes.format,
        "n_samples": len(probes.times),
        **_inspect_times(probes.times if probes.time_name == TIME else None),
        "n_probes": len(probes.positions),
        "n_live_probes": int(probes.valid.sum()),
        "channels": list(probes.fields),
        "first_values": [values[0, 0, 0] for values in probes.fields.values()],
        "last_values": [values[-1, -1, -1] for values in probes.fields.values()],
    }


def _inspect_mesh(names: list[str], settings: TextSettings) -> dict[str, Any]:
    source, port = open_series(*names, **vars(settings))
    if isinstance(source, Algorithm):
        emit_diagnostics(source.run().diagnostics)
    else:
        source.Update()
    data = source.GetOutputDataObject(port)
    if data is None or not data.GetNumberOfPoints():
        raise InputError(f"{names[0]} is empty or corrupt.")
    if stored := extract_moments(data):
        times, channels = stored.moments.times, list(stored.moments.names)
    else:
        times = get_time_steps(source.GetOutputInformation(port))
        points, cells = list_available_arrays(data, False, SERIAL)
        channels = list(points.components | cells.components)
    return {
        "format": "saved moments" if stored else "mesh",
        "n_samples": max(len(times), 1),
        **_inspect_times(times if len(times) > 1 else None),
        "n_blocks": len(get_blocks(data)),
        "n_points": data.GetNumberOfPoints(),
        "n_cells": data.GetNumberOfCells(),
        "channels": channels,
    }


def _inspect_times(times: Array | None) -> dict[str, Any]:
    """Return the sample rate in hertz and the range of ``times``; None where unknown."""
    if times is None:
        return {"sample_rate": None, "time_range": None}
    sample_rate = None
    with suppress(InputError):
        sample_rate = compute_sample_rate(times)
    if sample_rate is None and len(times) > 1:
        CommandCode.NO_SAMPLE_RATE.emit()
    return {"sample_rate": sample_rate, "time_range": times[[0, -1]].tolist()}


def _format_channel(channel: dict[str, Any]) -> tuple[int, str, str]:
    text = f"{channel['n_samples']} samples"
    if channel["sample_rate"]:
        text += f" at {channel['sample_rate']:g} Hz"
    if channel["unit"]:
        text += f", in {channel['unit']}"
    return channel["position"], channel["name"], text


def _format_value(value: Any) -> str:
    if isinstance(value, list):
        return format_names(map(_format_value, value))
    if value is None:
        return "none"
    return f"{value:.10g}" if isinstance(value, float) else str(value)
