"""The ports of Stall Charts: one sensor's pressure and spectrogram, the regimes, the inception."""

from typing import Any

import numpy as np

from ..algorithms.arrays import Array
from ..algorithms.stall.result import StallResult
from ..algorithms.stall.settings import Regime
from ..algorithms.stall.spectra import compute_spectrogram
from ..formats.vtk_data import add_arrays
from ..plots.chart import decimate, find_extreme_indices
from ..plots.colours import to_decibels
from ..plots.stall_charts import get_low_order_limit

_COLUMN_COUNT, _ROW_COUNT = 8192, 128  # fixed, as an image announces its extent before it is filled
SPECTROGRAM_EXTENT = (0, _COLUMN_COUNT - 1, 0, _ROW_COUNT - 1, 0, 0)
_PREVIEW_COLUMN_COUNT = 1500
_MAX_TRACE_SAMPLES = 600_000  # A chart of more no longer follows the mouse.
_ENVELOPE_GROUP_COUNT = 100_000  # of a longer trace; each group is drawn by its extremes
_ONSET_MARGIN = 40  # revolutions on either side of an onset in which every sample is kept
_MAX_ONSETS = 8
_MIN_EXCESS_POWER = 1e-3  # -30 dB, in place of 0


def fill_stall_chart_ports(outputs: list[Any], result: StallResult, sensor: int) -> None:
    trace, image, timeline, inception = outputs
    start_time, name = result.recording.start_time, result.record.names[sensor]
    samples = _select_trace_samples(result, sensor)
    times = start_time + result.record.get_time(samples)
    add_arrays(trace.GetRowData(), {"Time": times, name: result.record.pressure[sensor, samples]})
    orders, amplitudes = _fill_spectrogram(image, result, sensor)
    # ParaView 5.11 has no chart for an image, and its Python View accepts none.
    preview = np.column_stack([orders, decimate(amplitudes, _PREVIEW_COLUMN_COUNT)])
    add_arrays(timeline.GetFieldData(), {"Spectrogram": preview})
    # Each regime needs its own column, because a series has one colour.
    bands = {r.label: np.where(result.regime == r, r, np.nan) for r in Regime if r >= Regime.NORMAL}
    excess = 10 * np.log10(np.maximum(result.mean_features["ExcessPower"], _MIN_EXCESS_POWER))
    columns = {"Time": start_time + result.time, **bands, "ExcessDecibels": excess}
    add_arrays(timeline.GetRowData(), columns)
    add_arrays(inception.GetRowData(), _build_inception_columns(result))


def _select_trace_samples(result: StallResult, sensor: int) -> Array:
    """Return all sample indices, or for a long record the extremes and those around the onsets."""
    pressure = result.record.pressure[sensor]
    if len(pressure) <= _MAX_TRACE_SAMPLES:
        return np.arange(len(pressure))
    indices = [find_extreme_indices(pressure, _ENVELOPE_GROUP_COUNT)]
    for episode in result.episodes[:_MAX_ONSETS]:
        revolutions = result.revolution[episode.windows.start] + _ONSET_MARGIN * np.array([-1, 1])
        limits = (revolutions * result.record.per_revolution).clip(0, len(pressure))
        indices.append(np.arange(*limits.astype(int)))
    return np.unique(np.concatenate(indices))


def _fill_spectrogram(image: Any, result: StallResult, sensor: int) -> tuple[Array, Array]:
    """Fill ``image`` in decibels. Return the orders, and the amplitudes ``(orders, columns)``."""
    record, windows, time = result.record, result.windows, result.time
    highest_order = max(min(get_low_order_limit(result), result.settings.highest_order), 1)
    settings = result.settings.override({"highest_order": highest_order})[0]
    amplitudes = compute_spectrogram(windows.cut(record.pressure[sensor]), windows, settings)
    orders = np.arange(len(amplitudes)) * record.per_revolution / windows.length
    spacing = (np.ptp(time) or 1) / _COLUMN_COUNT
    column_times = time[0] + spacing * np.arange(_COLUMN_COUNT)
    first_windows = np.searchsorted((time[1:] + time[:-1]) / 2, column_times)
    first_orders = np.linspace(0, len(orders) - 1, _ROW_COUNT).round().astype(int)
    amplitudes = np.nan_to_num(decimate(amplitudes, first_windows))
    decibels = to_decibels(decimate(amplitudes, first_orders, axis=0), amplitudes.max() or 1)
    image.GetFieldData().Initialize()  # An input field named Origin breaks delivery to a client.
    image.SetExtent(*SPECTROGRAM_EXTENT)
    image.SetOrigin(result.recording.start_time + time[0], 0, 0)
    image.SetSpacing(spacing, orders[-1] / _ROW_COUNT, 1)
    add_arrays(image.GetPointData(), {"Decibels": decibels.ravel()})
    image.GetPointData().SetActiveScalars("Decibels")
    return orders, amplitudes


def _build_inception_columns(result: StallResult) -> dict[str, Array]:
    """Return the stacked traces and the disturbance's path. Charts hide a column named "X ..."."""
    if not (inception := result.inception):
        return {"X Revolution": np.arange(2.0), "No inception is in this record": np.zeros(2)}
    samples, _, traces = inception.stacked(result.settings.sensor_angles)
    revolutions = inception.traces.revolution[samples]
    names = [result.record.names[sensor] for sensor in inception.traces.sensors]
    columns = {"X Revolution": revolutions} | dict(zip(names, traces, strict=True))
    if len(path := inception.wrapped_path()):
        columns["Path"] = np.interp(revolutions, path[:, 0], path[:, 1], np.nan, np.nan)
    return columns
