"""The algorithms behind ParaView's proxies. Saved states name this module and its classes.

Everything that a view shows is an output of one of them, so views follow every update.
"""

import json
import textwrap
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
from vtkmodules.vtkCommonCore import vtkOutputWindow
from vtkmodules.vtkCommonDataModel import vtkCompositeDataSet
from vtkmodules.vtkFiltersCore import vtkPointDataToCellData

from .. import filters
from ..algorithms.arrays import Array
from ..algorithms.diagnostics import Diagnostic
from ..algorithms.errors import InputError, format_names
from ..algorithms.files import stage_directory
from ..algorithms.mixing.geometry import Association
from ..algorithms.mixing.settings import VELOCITY
from ..algorithms.summary.mixing_diagnostics import MixingCode
from ..filters.algorithm import AbortedError, Algorithm, iterate_upstream
from ..filters.distributed_moments import gather_moments
from ..filters.mixing_filters import BiplotSubject, encode_biplots
from ..filters.mixing_moments import InputRequest
from ..filters.pipeline import get_time_steps
from ..filters.region_geometry import LabelledMesh
from ..formats import vtk_data
from ..formats.export import write_tables
from ..formats.moments_file import MeshMoments
from ..formats.vtk_data import add_arrays, get_blocks, read_arrays
from . import map_geometry, session
from . import proxy_declarations as declarations
from .proxy_declarations import ChartKind
from .stall_chart_ports import SPECTROGRAM_EXTENT, fill_stall_chart_ports

A = TypeVar("A", bound=Algorithm)

_HEADLINE_WIDTH, _MAX_HEADLINE_LINES = 78, 11  # what fits a full view that is 1,600 pixels wide
_ZERO_VECTOR = (0, 0, 0)  # which a setting reads as no value
_INTERPOLATED_PREFIXES = (
    "Mean_", "RMS_", "FuelCorrelation_", "Unmixedness", "EquivalenceRatio", "RichProbability",
    "Dissimilarity", "Margin", "EffectiveSamples",
)  # fmt: skip


def __getattr__(name: str) -> Any:
    """Return the plain filter for any proxy that has no class here."""
    return getattr(filters, name)


class _ProxyAlgorithm(Algorithm):
    def __del__(self) -> None:
        # ParaView drops the Python object before the VTK one. VTK would then keep the attributes,
        # which are large, and can crash when it later frees the VTK objects among them.
        self.__dict__.clear()

    def configure(self, **settings: Any) -> Any:
        """Keep the default of Averaged Arrays, the velocity: the check list has no entry for it."""
        if "averaged" in settings:
            settings["averaged"] = tuple(dict.fromkeys((VELOCITY, *settings["averaged"])))
        return super().configure(**settings)

    def GetTimestepValues(self) -> list[float]:
        """Return the inputs' time steps: ParaView asks any filter with a property TimeRange."""
        connections = range(self.GetNumberOfInputConnections(0))
        steps = (get_time_steps(self.GetInputInformation(0, index)) for index in connections)
        return sorted({float(time) for times in steps for time in times})

    def _get_output(self, name: str) -> Any:
        return self.GetOutputDataObject([p.name for p in self.declaration.outputs].index(name))

    def _set_chart_kind(self, port_name: str, kind: ChartKind) -> None:
        add_arrays(self._get_output(port_name).GetFieldData(), {"ChartKind": [kind.value]})

    def _get_analysis(self, filter_type: type[A]) -> A:
        """Return the filter upstream, whose result a view filter shows without reading a file."""
        self._get_input()
        # ParaView inserts a pass-through post filter after every source.
        source = next(a for a in iterate_upstream(self) if not a.IsA("vtkPVPostFilter"))
        if not isinstance(source, filter_type):
            raise InputError(f"Its Input must be a {filter_type.declaration.label} filter.")
        return source


class ProbeReader(_ProxyAlgorithm, filters.ProbeReader):
    pass


class SaveMixingMoments(_ProxyAlgorithm, filters.SaveMixingMoments):
    pass


class _Analysis(_ProxyAlgorithm):
    """An analysis with its findings in the first cell of its Headline port, and Save Results."""

    _result: Any
    _save_error = ""

    def RequestData(self, request: Any, inputs: Any, outputs: Any) -> int:
        super().RequestData(request, inputs, outputs)
        if self._ranks.rank == 0:
            text = _format_headline([self.GetLastError()] if self._error else self._get_headline())
            columns = self._get_output("Headline").GetRowData()
            existing = vtk_data.get_vtk_arrays(columns)
            columns.Initialize()
            for column in (vtk_data.to_vtk("Findings", [text]), *existing.values()):
                columns.AddArray(column)
            if (proxy := session.find_proxy(self)) is not None:
                self._update_session(proxy, text)
        return 1

    def SaveResults(self) -> None:
        """Handle the panel's button. A property would write again whenever a state is loaded."""
        directory, self._save_error = self._values["results_folder"], ""
        try:
            with self._ranks.share_errors():
                if not directory:
                    raise InputError("Choose the Results Folder and press Apply before saving.")
                if self._error or not self.GetOutputDataObject(0).GetUpdateTime():
                    raise InputError("There is no result to save. Apply the filter first.")
            files = self._gather_files()
            with self._ranks.share_errors():
                if self._ranks.rank == 0:
                    self._write_results(Path(directory), files)
        except (InputError, OSError) as error:
            self._save_error = str(error)
        if self._ranks.rank == 0:
            window = vtkOutputWindow.GetInstance()
            display = window.DisplayErrorText if self._save_error else window.DisplayText
            message = self._save_error or f"Saved the results in {directory}."
            display(f"{self.declaration.label}: {message}\n")

    def GetSaveError(self) -> str:
        return self._save_error

    def _write_results(self, directory: Path, files: dict[str, Any]) -> None:
        findings = dict.fromkeys([*self._result.diagnostics, *self._diagnostics])
        with stage_directory(directory) as staging:
            write_tables(self._get_tables(), staging)
            (staging / "findings.txt").write_text("".join(f"{d}\n" for d in findings), "utf-8")
            for name, content in files.items():
                content.save(staging / name)
            for path in sorted(staging.iterdir()):
                if (directory / path.name).exists():
                    cure = "Choose another Results Folder."
                    raise InputError(f"{directory} already holds {path.name}. {cure}")

    def _get_headline(self) -> Sequence[Diagnostic]:
        return self._diagnostics

    def _get_tables(self) -> Any:
        return self._result.tables

    def _gather_files(self) -> dict[str, Any]:
        """Return further objects with a ``save`` method, by file name. Collective under MPI."""
        return {}

    def _update_session(self, proxy: Any, headline: str) -> None:
        """Adjust the views after an update, successful or not, in a built-in serial session."""


class _ClusterAnalysis(_Analysis):
    _is_first_result = True

    def GetLegend(self) -> str:
        """Return the regions' and the tracers' names as JSON, for a client's colour maps."""
        if self._error or self._result is None:
            return ""
        model = self._result.model
        return json.dumps([model.rename_regions({}).region_names, model.names])

    def _gather_files(self) -> dict[str, Any]:
        return {"clusters.npz": self._result.model}

    def _update_session(self, proxy: Any, headline: str) -> None:
        session.set_mixing_colours(proxy, self.GetLegend())
        if self._is_first_result and not self._error:
            self._is_first_result = False
            bounds = self._get_output("Map").GetBounds()
            session.prepare_first_view(proxy, bounds, self.declaration.has_repeatable_input)


class MixingClusters(_ClusterAnalysis, filters.MixingClusters):
    declaration = declarations.MIXING_CLUSTERS
    labelled_mesh: LabelledMesh
    _aborted_state: Any = None  # the settings and input times with which the user aborted
    _guessed_tracers: frozenset[str] = frozenset()  # as ticked in the panel

    def get_volume(self) -> LabelledMesh:
        if self.labelled_mesh.dimension < 3:
            raise InputError("The Input is not a volume. The Map port already shows all of it.")
        return self.labelled_mesh

    def read_point_results(self) -> dict[str, Array]:
        """Return the result arrays that can be interpolated, at the labelled mesh's points."""
        mesh, points = self._get_output("Mesh"), self.labelled_mesh.locations.to_points()
        blocks = [get_blocks(mesh)[index] for index in points.blocks]
        names = vtk_data.get_vtk_arrays(blocks[0].GetPointData()) if blocks else ()
        return {
            n: points.read_array(mesh, n) for n in names if n.startswith(_INTERPOLATED_PREFIXES)
        }

    def _create_request(self, connection: int) -> InputRequest:
        """Cache the tiles, so that picking a point does not read the series again."""
        request = super()._create_request(connection)
        if set(request.settings.tracers) == self._guessed_tracers:  # Ticking them is no change.
            request = replace(request, settings=replace(request.settings, tracers=()))
        return replace(request, cache_tiles=True)

    def _execute(self, outputs: list[Any]) -> None:
        # One Apply updates each port in turn, which would restart an aborted filter.
        if self._aborted_state == self._get_state():
            raise AbortedError("It was stopped. Change a setting or the input to run it again.")
        self._aborted_state = None
        self.__dict__.pop("labelled_mesh", None)  # Free the last result.
        try:
            super()._execute(outputs[:-2])
        except AbortedError:
            self._aborted_state = self._get_state()
            raise
        result, locations = self._result, self._output_locations
        index = np.arange(locations.size) if self._get_input(1) is None else None
        labels = locations.read_array(outputs[0], "Cluster").astype(int)  # float on an empty rank
        mesh = self.labelled_mesh = LabelledMesh(result, locations, labels, index, self._ranks)
        diagonal, surface = mesh.diagonal, mesh.extract_map(self.read_point_results())  # collective
        if self._ranks.rank == 0:
            map_geometry.fill_map_ports(outputs, [surface], diagonal)
            fields = self._get_output("Biplots").GetFieldData()
            add_arrays(fields, {"IsVolume": [int(mesh.dimension == 3)]})
            self._get_output("Convergence").GetFieldData().PassData(fields)
            self._set_chart_kind("Convergence", ChartKind.SWEEP)
        if locations.association is Association.POINTS:
            for block in get_blocks(outputs[0]).values():
                _add_cell_labels(block)
        for time in read_arrays(outputs[0].GetFieldData()).get("SnapshotTime", ()):
            MixingCode.SNAPSHOT_ARRAYS.emit(name=result.names[-1], time=time)

    def _get_state(self) -> Any:
        return dict(self._values), [algorithm.GetMTime() for algorithm in iterate_upstream(self)]

    def _get_headline(self) -> Sequence[Diagnostic]:
        snapshot = [d for d in self._diagnostics if d.code is MixingCode.SNAPSHOT_ARRAYS]
        return [*self._result.brief_diagnostics, *snapshot]

    def _gather_files(self) -> dict[str, Any]:
        (loaded,) = self._inputs
        local = MeshMoments(self._get_input(), loaded.locations, loaded.screened.moments)
        return super()._gather_files() | {"moments.vtu": gather_moments(local, self._ranks)}

    def _update_session(self, proxy: Any, headline: str) -> None:
        super()._update_session(proxy, headline)
        if not self._error and self._inputs[0].are_tracers_guessed:
            self._guessed_tracers = frozenset(self._inputs[0].screened.moments.names)
            if set(session.get_elements(proxy, "Tracers")) != self._guessed_tracers:
                session.set_elements(proxy, "Tracers", sorted(self._guessed_tracers))


class CompareDesigns(_ClusterAnalysis, filters.CompareDesigns):
    declaration = declarations.COMPARE_DESIGNS

    def _execute(self, outputs: list[Any]) -> None:
        super()._execute(outputs[:-3])  # without Headline, Map and Marks
        self._set_chart_kind("Designs", ChartKind.DESIGNS)
        for block in get_blocks(outputs[0]).values():
            if block.GetCellData().SetActiveScalars("Cluster") < 0:
                _add_cell_labels(block)
        surfaces, captions = [], []
        # Without an offset the variants' maps would lie on the baseline's.
        for index, design in enumerate(self._result.designs[: None if self._offset.any() else 1]):
            locations, offset = self._inputs[index].locations, index * self._offset
            mesh = LabelledMesh.from_result(design.result, locations, self._ranks)
            surface = mesh.extract_map({})
            surfaces.append(replace(surface, points=surface.points + offset))
            captions.append(
                map_geometry.create_caption(design.name, mesh.bounds + offset, mesh.diagonal)
            )
        if self._ranks.rank == 0:
            map_geometry.fill_map_ports(outputs, surfaces, mesh.diagonal, captions)


class PickPlace(_ProxyAlgorithm):
    declaration = declarations.PICK_PLACE

    def _execute(self, outputs: list[Any]) -> None:
        clusters = self._get_analysis(MixingClusters)
        mesh, result = clusters.labelled_mesh, clusters.labelled_mesh.result
        position = np.array(self.settings["place"] or _ZERO_VECTOR)
        point = clusters.pick_point(position)
        local_label = result.labels[point.location] if point.rank == self._ranks.rank else 0
        cluster = int(self._ranks.sum(np.array([local_label]))[0])
        if self._ranks.rank != 0:
            return
        # In a volume the nearest location may lie behind the cut, which would hide its marker.
        centre = position if mesh.dimension == 3 else np.array(point.position)
        rings = map_geometry.create_marker(centre, mesh.bounds, mesh.diagonal)
        map_geometry.append_polydata(outputs[0], rings)
        encode_biplots(outputs[1], result, [point], (BiplotSubject.CLUSTER, cluster))
        fields = {
            "Place": point.position,
            "Region": [result.model.format_titles("Cluster")[cluster]],
            "Finding": [str(result.get_cluster_diagnostic(cluster))],
        }
        add_arrays(outputs[1].GetFieldData(), fields)
        self._set_chart_kind("Biplots", ChartKind.PICKED_POINT)


class CutRegions(_ProxyAlgorithm):
    declaration = declarations.CUT_REGIONS

    def _execute(self, outputs: list[Any]) -> None:
        clusters = self._get_analysis(MixingClusters)
        mesh, origin = clusters.get_volume(), np.array(self.settings["origin"] or _ZERO_VECTOR)
        if not (normal := self.settings["normal"]):
            raise InputError("Normal must not be (0, 0, 0).")
        surface = mesh.extract_cut(origin, np.array(normal), clusters.read_point_results())
        if self._ranks.rank == 0:
            map_geometry.fill_map_ports(outputs, [surface], mesh.diagonal)


class RegionSurfaces(_ProxyAlgorithm):
    declaration = declarations.REGION_SURFACES

    def _execute(self, outputs: list[Any]) -> None:
        mesh, text = self._get_analysis(MixingClusters).get_volume(), self.settings["regions"]
        titles, items = mesh.result.model.format_titles("Cluster"), text.replace(",", " ").split()
        if not all(map(str.isdecimal, items)):
            raise InputError(f"Regions must be numbers, such as 3 or 0, 4; got {text!r}.")
        requested = sorted(set(map(int, items))) or range(len(titles))
        if invalid := [number for number in requested if number >= len(titles)]:
            MixingCode.REGIONS_OUT_OF_RANGE.emit(numbers=invalid, last=len(titles) - 1)
        numbers = [number for number in requested if number < len(titles)]
        for index, surface in enumerate(mesh.extract_region_surfaces(numbers)):
            outputs[0].SetBlock(index, surface)
            outputs[0].GetMetaData(index).Set(vtkCompositeDataSet.NAME(), titles[numbers[index]])


class StallRegimes(_Analysis, filters.StallRegimes):
    declaration = declarations.STALL_REGIMES

    def _execute(self, outputs: list[Any]) -> None:
        super()._execute(outputs[:-1])  # without Headline
        self._set_chart_kind("Regimes", ChartKind.REGIMES)

    def _get_tables(self) -> Any:
        return self._result.input_clock_tables

    def _update_session(self, proxy: Any, headline: str) -> None:
        session.set_regime_chart_titles(proxy, headline)


class StallCharts(_ProxyAlgorithm):
    declaration = declarations.STALL_CHARTS

    def _update_information(self, outputs: list[Any]) -> None:
        extent_key = self.GetExecutive().WHOLE_EXTENT()
        for info in outputs:  # They would inherit the input's.
            info.Remove(extent_key)
        outputs[1].Set(extent_key, SPECTROGRAM_EXTENT, 6)

    def _execute(self, outputs: list[Any]) -> None:
        if (result := self._get_analysis(StallRegimes)._result) is None:  # Only rank 0 has one.
            return
        name, names = self.settings["sensor"], result.record.names
        if name and name not in names:
            raise InputError(f"Sensor must be one of {format_names(names)}, got {name!r}.")
        if session.find_proxy(self) is not None:
            session.link_time_axes()
            session.reset_fitted_axes()
        fill_stall_chart_ports(outputs, result, names.index(name) if name else result.shown_sensor)
        self._set_chart_kind("Timeline", ChartKind.SPECTROGRAM)


def _format_headline(findings: Iterable[object]) -> str:
    """Wrap as many whole findings as fit on screen."""
    lines: list[str] = []
    for finding in findings:
        wrapped = textwrap.wrap(str(finding), _HEADLINE_WIDTH, subsequent_indent="   ")
        if lines and len(lines) + len(wrapped) > _MAX_HEADLINE_LINES:
            lines.append("View > Output Messages has the rest.")
            break
        lines += wrapped
    # VTK would read $ as the start of a formula, and | as a table's column separator.
    return "\n".join(lines).replace("$", r"\$").replace("|", "¦")


def _add_cell_labels(block: Any) -> None:
    """Make each cell's most frequent point label the active scalars: point colours would blend."""
    if not (block.IsA("vtkDataSet") and block.GetNumberOfCells()):
        return
    if (labels := block.GetPointData().GetArray("Cluster")) is None:
        return
    structure, converter = vtk_data.copy_structure(block), vtkPointDataToCellData()
    structure.GetPointData().SetScalars(labels)
    converter.CategoricalDataOn()
    cell_data = vtk_data.apply_filter(converter, structure).GetCellData()
    block.GetCellData().AddArray(cell_data.GetArray("Cluster"))
    block.GetCellData().SetActiveScalars("Cluster")
    block.GetPointData().SetActiveScalars(None)
