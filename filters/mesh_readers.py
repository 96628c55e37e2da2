"""The VTK sources of mesh series, point tables and probes, and `open_series`, which picks one."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from vtkmodules.vtkCommonDataModel import vtkDataObject, vtkMultiBlockDataSet, vtkTable

from ..algorithms.diagnostics import Diagnostic, collect_diagnostics, emit_diagnostics
from ..algorithms.errors import InputError
from ..algorithms.files import FilePath
from ..algorithms.parameters import Declaration, Port, accept_settings
from ..algorithms.summary.reader_diagnostics import ReaderCode
from ..formats import reader_settings
from ..formats.channels import MAX_COLUMNS
from ..formats.file_access import expand_paths, is_time_directory, list_time_directories
from ..formats.mesh_files import MeshSeries, create_point_cloud
from ..formats.mesh_formats import find_mesh_format, open_foam_case
from ..formats.mesh_series import ENSIGHT_SUFFIXES, find_series_files, open_files
from ..formats.point_tables import find_table_files, open_table_series
from ..formats.probes import Probes, is_probe_path, read_probes
from ..formats.vtk_data import VALID_MASK, add_arrays
from .algorithm import Algorithm
from .pipeline import get_requested_step, set_time_steps

_HISTORIES_PORT = 2


@accept_settings(reader_settings.TextSettings)
def open_series(
    *names: FilePath | Any, cell_to_point: bool = True, **settings: Any
) -> tuple[Any, int]:
    """Open a mesh in time with the reader that suits it.

    Parameters
    ----------
    *names : path
        A series file, a case or a directory; or numbered files, or a pattern of them; or a
        PyVista reader.
    cell_to_point : bool
        Whether an OpenFOAM case's cell data are interpolated to its points too.

    Returns
    -------
    source : vtkAlgorithm
        Keep a reference to it for as long as it is used.
    port : int
        Its output port that holds the mesh.
    """
    if len(names) == 1 and all(hasattr(names[0], name) for name in ("read", "path", "reader")):
        return _wrap_pyvista_reader(names[0]), 0
    paths = expand_paths(names)
    text_settings = reader_settings.TextSettings.from_options(settings)
    by_directory = False
    if len(paths) == 1:
        path, encoding = paths[0], text_settings.encoding
        if reader := open_foam_case(path, cell_to_point):
            return reader, 0
        if is_probe_path(path, encoding):
            return ProbeReader(file_name=str(path), encoding=encoding), _HISTORIES_PORT
        by_directory = Path(names[0]).parent.name != path.parent.name  # A pattern matched it.
        if path.is_dir() and not find_mesh_format(path):
            paths, by_directory = find_series_files(path), bool(list_time_directories(path))
    if len(paths) == 1 and paths[0].suffix in ENSIGHT_SUFFIXES:
        from vtkmodules.vtkIOEnSight import vtkEnSightGoldCombinedReader

        reader = vtkEnSightGoldCombinedReader()
        reader.SetCaseFileName(str(paths[0]))
        return reader, 0
    return FileSeries(*open_files(paths, text_settings, by_directory)), 0


def _wrap_pyvista_reader(reader: Any) -> "FileSeries":
    """Return a source of the arrays and blocks that ``reader`` has enabled."""
    times = np.unique(getattr(reader, "time_values", ()))

    def load_step(step: int) -> Any:
        if len(times):
            reader.set_active_time_value(float(times[step]))
        return reader.read()

    return FileSeries(times.tolist() or [0.0], load_step)


class _FileReader(Algorithm):
    """Base of the sources that open their files once per change of settings, even on failure."""

    _opened_mtime = -1

    def _open_files(self) -> Any:
        """Return a `MeshSeries` or, if `_execute` is overridden, any object with ``times``."""
        raise NotImplementedError

    def _get_content(self) -> Any:
        """Return the cached result of `_open_files`, and replay its diagnostics."""
        if self._opened_mtime != self.GetMTime():
            with collect_diagnostics() as self._content_diagnostics:
                try:
                    self._content = self._open_files()
                except InputError as error:
                    self._content = error
            self._opened_mtime = self.GetMTime()
        if isinstance(self._content, InputError):
            raise self._content
        emit_diagnostics(self._content_diagnostics)
        return self._content

    def _update_information(self, outputs: list[Any]) -> None:
        set_time_steps(outputs[0], ())  # The previous times must not outlive an error.
        set_time_steps(outputs[0], self._get_content().times)

    def _execute(self, outputs: list[Any]) -> None:
        times, load, diagnostics = self._get_content()
        step = get_requested_step(self.GetOutputInformation(0), times)
        try:
            mesh = load(step)
            if mesh.GetClassName() != outputs[0].GetClassName():
                raise InputError(f"The mesh changes its type to {mesh.GetClassName()}.")
        except InputError as error:
            raise InputError(f"At time step {step} (t = {times[step]:g}): {error}") from None
        outputs[0].ShallowCopy(mesh)
        emit_diagnostics(diagnostics)


class FileSeries(_FileReader):
    """Serves ``load(step)`` at each of the increasing ``times``."""

    declaration = Declaration("File Series", "", (), (Port("Mesh", "vtkDataObject"),))

    def __init__(
        self, times: Any, load: Callable[[int], Any], diagnostics: Sequence[Diagnostic] = ()
    ) -> None:
        super().__init__()
        self._series = MeshSeries(np.array(times, float), load, diagnostics)
        self._prototype: Any = None  # an empty mesh of the steps' type
        self._extent: Any = None

    def RequestDataObject(self, request: Any, inputs: Any, outputs: Any) -> int:
        # The first readable step sets the type. An error is reported when its step is requested.
        for step in range(len(self._series.times)):
            if self._prototype is not None:
                break
            with self._catch_errors(report=False), collect_diagnostics():
                mesh = self._series.load(step)
                self._prototype = mesh.NewInstance()
                self._extent = mesh.GetExtent() if hasattr(mesh, "GetExtent") else None
        if vtkDataObject.GetData(outputs, 0) is None:
            mesh = vtkMultiBlockDataSet() if self._prototype is None else self._prototype
            outputs.GetInformationObject(0).Set(vtkDataObject.DATA_OBJECT(), mesh.NewInstance())
        return 1

    def _update_information(self, outputs: list[Any]) -> None:
        super()._update_information(outputs)
        if self._extent:
            outputs[0].Set(self.GetExecutive().WHOLE_EXTENT(), self._extent, 6)

    def _open_files(self) -> MeshSeries:
        return self._series


class PointTableReader(_FileReader):
    """A table of points for each time step, as points in time."""

    declaration = reader_settings.POINT_TABLE_READER

    def _open_files(self) -> MeshSeries:
        settings = self._get_settings(reader_settings.PointTableSettings)
        if not settings.file_name:
            raise InputError("Set File Name to one of the tables, or to their directory.")
        return open_table_series(find_table_files(settings.file_name), settings)


class ProbeReader(_FileReader):
    """Probe files as points in time, as a table, and as points that carry their histories."""

    declaration = reader_settings.PROBE_READER

    def _open_files(self) -> Probes:
        settings = self._get_settings(reader_settings.ProbeFileSettings)
        if not settings.file_name:
            raise InputError("Set File Name to a probe file or directory.")
        path = Path(settings.file_name)
        if settings.whole_folder and path.is_file():
            path = path.resolve().parent
            path = path.parent if is_time_directory(path) else path
        probes = read_probes(path, encoding=settings.encoding)
        points, table = create_point_cloud(probes.positions), vtkTable()
        add_arrays(points.GetPointData(), {VALID_MASK: probes.valid.astype(np.int8)})
        histories = points.NewInstance()
        histories.ShallowCopy(points)
        add_arrays(histories.GetPointData(), probes.get_histories())
        add_arrays(histories.GetFieldData(), {"Time": probes.times})
        if len(probes.get_histories()) * len(probes.positions) <= MAX_COLUMNS:
            add_arrays(table.GetRowData(), probes.get_columns())
        else:
            ReaderCode.TABLE_TOO_WIDE.emit(limit=MAX_COLUMNS)
        self._static_outputs = points, table, histories
        return probes

    def _execute(self, outputs: list[Any]) -> None:
        probes = self._get_content()
        for output, data in zip(outputs, self._static_outputs, strict=True):
            output.ShallowCopy(data)
        step = get_requested_step(self.GetOutputInformation(0), probes.times)
        for name, values in probes.fields.items():
            padding = int(len(values) == 2)  # ParaView draws only vectors with three components.
            rows = np.pad(values[..., step].T, ((0, 0), (0, padding)))
            add_arrays(outputs[0].GetPointData(), {name: rows})
