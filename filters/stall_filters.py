"""Signal Reader and Stall Regimes: VTK adapters of `formats.recordings` and the stall analysis."""

from typing import Any

import numpy as np
from vtkmodules.vtkCommonDataModel import vtkImageData
from vtkmodules.vtkCommonExecutionModel import vtkStreamingDemandDrivenPipeline as Pipeline

from ..algorithms.arrays import Array, split_range
from ..algorithms.diagnostics import emit_diagnostics
from ..algorithms.errors import InputError
from ..algorithms.stall.analysis import analyse_recording, compute_spectrogram_shape
from ..algorithms.stall.classifier import Model, load_model
from ..algorithms.stall.recording import Recording
from ..algorithms.stall.result import StallResult
from ..algorithms.stall.settings import StallSettings
from ..algorithms.stall.spectra import BandPass
from ..formats.channels import Channel, SignalTable
from ..formats.reader_settings import SIGNAL_READER, SignalFileSettings, TableSettings
from ..formats.recordings import create_baseline, create_recording, read_table
from ..formats.time_axis import TIME, create_table
from ..formats.vtk_data import VALID_MASK, add_arrays, get_blocks, read_arrays
from .algorithm import Algorithm
from .declarations import STALL_REGIMES, StallOutputSettings
from .pipeline import set_time_steps

_TIME_FIELD = "TimeColumn"  # field data: the time column's name, or "" if the file has no time
_BLOCK_ROWS = 1 << 18  # processed at once, to bound the memory


class SignalReader(Algorithm):
    """A pressure file as a table. Its time, if it has one, is the column Time, in seconds."""

    declaration = SIGNAL_READER

    def _execute(self, outputs: list[Any]) -> None:
        table = read_table(self._get_settings(SignalFileSettings), TableSettings())
        add_arrays(outputs[0].GetRowData(), table.columns)
        units = [channel.unit for channel in table.channels]
        fields = {_TIME_FIELD: [TIME if table.time else ""], "Units": units}
        add_arrays(outputs[0].GetFieldData(), fields)


class StallRegimes(Algorithm):
    """Names the regimes of the pressures in a table.

    Input 0 is the record, and the optional input 1 a healthy baseline. The outputs are Regimes,
    Spectrogram, Signal, Events, Inception, Spectra and Signature. Under MPI the first rank, which
    holds tables, does the work.
    """

    declaration = STALL_REGIMES

    def __init__(self, **settings: Any) -> None:
        super().__init__(**settings)
        self._cache: tuple[tuple[int, int], SignalTable, Recording, Model | None] | None = None
        self._result: StallResult | None = None

    @property
    def result(self) -> StallResult:
        """Everything that the ports hold, as NumPy arrays."""
        self.run()
        assert self._result is not None
        return self._result

    def _update_information(self, outputs: list[Any]) -> None:
        for info in outputs:
            set_time_steps(info, ())
        # An image must announce its true extent here, which depends on the input's rows.
        extent = (0, -1, 0, -1, 0, -1)
        self.GetInputAlgorithm(0, 0).GetExecutive().Update(self.GetInputConnection(0, 0).GetIndex())
        with self._catch_errors(report=False):
            if self._ranks.rank == 0:
                _, recording, model = self._load_input()
                settings = self._get_settings(StallSettings)
                window_count, bin_count = compute_spectrogram_shape(recording, settings, model)
                extent = (0, window_count - 1, 0, bin_count - 1, 0, 0)
        outputs[1].Set(Pipeline.WHOLE_EXTENT(), extent, 6)

    def _execute(self, outputs: list[Any]) -> None:
        self._result = None
        if self._ranks.rank:  # No rank may wait: VTK runs those with an empty image more often.
            return
        table, recording, model = self._load_input()
        settings, baseline = self._get_settings(TableSettings), None
        if (data := self._get_input(1)) is not None:
            healthy = _convert_table(data, settings.time_column, "baseline")
            baseline = create_baseline(healthy, settings, recording.names or ())
        result = analyse_recording(
            recording, self._get_settings(StallSettings), baseline, model, self._set_progress
        )
        tables = result.input_clock_tables | {"signal": table.columns | _compute_signal(result)}
        for port, output in zip(STALL_REGIMES.outputs, outputs, strict=True):
            if port.table_key in tables:
                add_arrays(output.GetRowData(), tables[port.table_key])
        regimes, image, _, events, *_ = outputs
        in_orders = self._get_settings(StallOutputSettings).axes == "orders"
        spectrogram = create_spectrogram_image(result, in_orders)
        spectrogram.GetFieldData().PassData(image.GetFieldData())  # which VTK took from the input
        image.ShallowCopy(spectrogram)
        fields = {
            "SampleRate": [recording.mean_sample_rate],
            "RPM": [result.record.rpm],
            "ShownSensor": [result.record.names[result.shown_sensor]],
            "Spectrum": np.column_stack(result.spectrum),
        }
        if result.settings.stability:
            fields["SilhouetteStability"] = np.column_stack(list(result.stability.values()))
        conclusions = {"Verdict": [str(result.verdict)], "Findings": result.findings}
        add_arrays(regimes.GetFieldData(), fields | conclusions)
        add_arrays(events.GetFieldData(), conclusions)
        emit_diagnostics([*result.diagnostics, *recording.diagnostics])
        self._result = result

    def _load_input(self) -> tuple[SignalTable, Recording, Model | None]:
        """Convert the input and load the model, once for both pipeline passes."""
        data = self._get_input()
        key = (self.GetMTime(), data.GetMTime())
        if self._cache is None or self._cache[0] != key:
            self._cache = None
            path = self._get_settings(StallOutputSettings).model
            model, settings = load_model(path) if path else None, self._get_settings(TableSettings)
            table = _convert_table(data, settings.time_column, "input")
            self._cache = key, table, create_recording(table, settings), model
        return self._cache[1:]


def _convert_table(data: Any, time_column: str, role: str) -> SignalTable:
    """Convert a vtkTable. The columns of several, one per probe, are numbered like ``p_0``."""
    tables = [block for block in get_blocks(data).values() if block.IsA("vtkTable")]
    if get_blocks(data) and not tables:
        raise InputError(
            f"The {role} is no table. For a mesh, apply Plot Data Over Time to a probe first."
        )
    if not (parts := [read_arrays(t.GetRowData()) for t in tables if t.GetNumberOfRows()]):
        raise InputError(f"The {role} table is empty.")
    if len(lengths := {len(values) for part in parts for values in part.values()}) > 1:
        raise InputError(f"The {role} table's columns differ in length: {sorted(lengths)}.")
    for part in parts:
        if VALID_MASK in part and not (is_valid := part.pop(VALID_MASK) > 0).all():
            for name, values in part.items():
                if name != TIME and values.dtype.kind == "f" and values.ndim == 1:
                    part[name] = np.where(is_valid, values, np.nan)
    columns = parts[0]
    if len(parts) > 1:
        columns = {TIME: columns[TIME]} if TIME in columns else {}
        for index, part in enumerate(parts):
            columns |= {f"{name}_{index}": part[name] for name in part if name not in (TIME, "N")}
    stated = read_arrays(data.GetFieldData()).get(_TIME_FIELD, [None])[0]
    if stated == "" and not time_column:
        return SignalTable([Channel(*column) for column in columns.items()], None)
    return create_table(columns, time_column or (stated if stated in columns else ""))


def create_spectrogram_image(result: StallResult, in_orders: bool) -> vtkImageData:
    """Return the spectrogram with windows along x and frequencies along y."""
    grid, (orders, amplitudes) = result.record, result.spectrogram
    start, step, height = result.revolution[0], result.windows.step / grid.per_revolution, orders[1]
    axes = ["revolutions", "engine orders"]
    if not (in_orders or grid.has_varying_speed):
        axes, shaft_frequency = ["seconds", "hertz"], grid.rpm / 60
        start = result.recording.start_time + result.time[0]
        step, height = step / shaft_frequency, height * shaft_frequency
    image = vtkImageData()
    image.SetExtent(0, len(result.time) - 1, 0, len(orders) - 1, 0, 0)
    image.SetOrigin(start, 0, 0)
    image.SetSpacing(step, height, 1)
    regimes = np.tile(result.regime.astype(np.int8), len(orders))
    add_arrays(image.GetPointData(), {"Amplitude": amplitudes.ravel(), "Regime": regimes})
    image.GetPointData().SetActiveScalars("Amplitude")
    add_arrays(image.GetFieldData(), {"Axes": axes})
    return image


def _compute_signal(result: StallResult) -> dict[str, Array]:
    """Return the nearest window's regime and the filtered pressures, for each input row."""
    recording, grid = result.recording, result.record
    row_count, sample_count = np.shape(recording.pressure)[0], grid.pressure.shape[1]
    columns: dict[str, Array] = {"Regime": np.empty(row_count, np.int16)}
    boundaries = (result.time[1:] + result.time[:-1]) / 2
    for rows in split_range(row_count, _BLOCK_ROWS):
        windows = np.searchsorted(boundaries, recording.get_elapsed_time(rows))
        columns["Regime"][rows] = result.regime[windows]
    for name, samples in zip(grid.names, grid.pressure, strict=True):
        band_pass, filtered = BandPass(result.windows), np.empty(sample_count, np.float32)
        for block in split_range(sample_count, _BLOCK_ROWS):
            filtered[block] = band_pass(samples[block])
        if sample_count != row_count or grid.is_resampled:
            times = recording.get_elapsed_time(slice(0, row_count))
            grid_times = grid.get_time(np.arange(sample_count))
            filtered = np.interp(times, grid_times, filtered).astype(np.float32)
        columns["FilteredPressure" + (f"_{name}" if len(grid.names) > 1 else "")] = filtered
    return columns
