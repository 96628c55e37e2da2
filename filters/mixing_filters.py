"""The Mixing Clusters and Compare Designs filters, and the data on their output ports."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from enum import IntEnum
from functools import partial
from typing import Any

import numpy as np
import scipy
from vtkmodules.vtkCommonDataModel import vtkCompositeDataSet
from vtkmodules.vtkCommonTransforms import vtkTransform
from vtkmodules.vtkFiltersGeneral import vtkTransformFilter

from ..algorithms.arrays import Array
from ..algorithms.diagnostics import emit_diagnostics
from ..algorithms.errors import InputError, format_names
from ..algorithms.mixing.analysis import cluster_moments
from ..algorithms.mixing.biplot import Biplot, Point, PointFactory, parse_groups
from ..algorithms.mixing.comparison import compare_moments, prefix_errors, validate_comparison
from ..algorithms.mixing.comparison_result import Comparison
from ..algorithms.mixing.geometry import Association, compute_bounds
from ..algorithms.mixing.regions import find_thinnest_axis
from ..algorithms.mixing.result import MixingResult, build_tables, create_named_columns
from ..algorithms.mixing.settings import REMAINDER, ClusterSettings, SeriesSettings
from ..algorithms.mixing.similarity import ClusterModel, load_cluster_model
from ..formats import vtk_data
from ..formats.export import merge_blocks
from ..formats.mesh_locations import MeshLocations, create_missing_rows
from ..formats.moments_file import remove_stored_moments
from ..formats.vtk_data import add_arrays, copy_blocks, make_cells, read_arrays
from . import declarations
from .algorithm import Algorithm
from .declarations import SUBJECTS, DesignSettings, MeshSettings, ViewSettings
from .flat_maps import create_location_maps
from .mesh_geometry import CellsToPoints
from .mixing_moments import InputRequest, LoadedInput, MomentsCache
from .pipeline import TemporalReduction, Upstream, get_time_steps, request_time, set_time_steps

Interpolator = Callable[[Array], Array]  # from a row per location to a row per output element

_READING_PROGRESS = 0.7  # the fraction of the progress bar
_DESIGN_SPACING = 1.15  # between designs side by side, in their heights
_BIPLOT_RADIUS = 0.48  # on the Biplots port, whose grid has a spacing of 1

# The values of the arrays Subject and Part on the Biplots port.
BiplotSubject = IntEnum("BiplotSubject", "CLUSTER MEDIAN_POINT PICKED_POINT", start=0)
_BiplotPart = IntEnum("_BiplotPart", "ORIGIN ARROW_TIP OBSERVATION", start=0)


class _ClusteringFilter(Algorithm):
    """Caches the moments of each connection to input 0, and the result of clustering them."""

    def __init__(self, **settings: Any) -> None:
        super().__init__(**settings)
        self._caches: list[MomentsCache] = []
        self._inputs: list[LoadedInput] = []  # from which `_result` was computed
        self._result: Any = None
        self._key: Any = None

    def RequestUpdateExtent(self, request: Any, inputs: Any, outputs: Any) -> int:
        for connection, cache in enumerate(self._get_caches()):
            with self._catch_errors(report=False):
                time = cache.select_update_time(self._create_request(connection))
                request_time(inputs[0].GetInformationObject(connection), time)
        return 1

    def _get_caches(self) -> list[MomentsCache]:
        count = self.GetNumberOfInputConnections(0)
        self._caches += [MomentsCache(self._ranks) for _ in range(count - len(self._caches))]
        del self._caches[count:]
        return self._caches

    def _get_cluster_settings(self) -> ClusterSettings:
        settings = self._get_settings(ClusterSettings)
        return replace(settings, fuel=REMAINDER) if self._values["remainder_is_fuel"] else settings

    def _create_request(self, connection: int) -> InputRequest:
        settings = self._get_cluster_settings()
        fuel_array = "" if settings.fuel in parse_groups(settings.groups) else settings.fuel
        return InputRequest(
            Upstream(self, connection),
            self._get_settings(SeriesSettings),
            fuel_array,
            cache_tiles=bool(self._values.get("histories")),
            allow_missing_tracers=self.declaration.has_repeatable_input,
        )

    def _load_model(self, path: str) -> ClusterModel | None:
        with self._ranks.share_errors():
            self._get_input()  # Raise any upstream error before the first design is named in it.
            return load_cluster_model(path) if path else None

    def _load_input(self, connection: int) -> LoadedInput:
        request, cache = self._create_request(connection), self._get_caches()[connection]
        with self._ranks.share_errors():
            data = self._get_input(0, connection)
            if not cache.is_current(request):  # Free the old moments before reading new ones.
                self._result, self._inputs = None, []
        return cache.load(request, data, partial(self._report_reading, connection))

    def _cache_result(self, inputs: list[LoadedInput], key: Any, compute: Callable) -> None:
        """Call ``compute`` if ``inputs`` or ``key`` have changed, or a model file may have."""
        key = key, list(map(id, inputs))
        if self._ranks.sum(self._result is None or key != self._key) or self._values["model"]:
            self._result = None  # Free it first.
            self._result = compute()
            self._key, self._inputs = key, inputs

    def _report_reading(self, connection: int, fraction: float) -> None:
        progress = (connection + fraction) / len(self._caches)
        self._set_progress(progress * _READING_PROGRESS, "reading")

    def _report_clustering(self) -> None:
        self._advance_indeterminate_progress(_READING_PROGRESS, "clustering")

    def _fill_mesh(
        self, mesh: Any, result: MixingResult, loaded: LoadedInput, extra: dict[str, Array]
    ) -> None:
        """Add the result and ``extra`` arrays to a copy of the input, and to its cells' points."""
        _write_labels(mesh, loaded.locations, _build_location_arrays(result) | extra)
        is_on_cells = loaded.locations.association is Association.CELLS
        if is_on_cells and self._get_settings(SeriesSettings).association != "cells":
            to_points = CellsToPoints(loaded.locations, loaded.geometry.counts, self._ranks)
            extra = {name: to_points(values) for name, values in extra.items()}
            to_points.points.write_arrays(mesh, _build_location_arrays(result, to_points) | extra)

    def _fill_tables(self, outputs: list[Any], tables: Mapping[str, Mapping[str, Any]]) -> None:
        for output, port in zip(outputs, self.declaration.outputs, strict=False):
            # ParaView would concatenate the tables of all ranks.
            if port.table_key in tables and self._ranks.rank == 0:
                add_arrays(output.GetRowData(), tables[port.table_key])


class MixingClusters(_ClusteringFilter, TemporalReduction):
    """Clusters the points or cells of a mesh by how their tracers mix.

    Input 0 is the time series, and the optional input 1 a mesh to show probes' results on.
    The outputs are Mesh, Clusters, Biplots, Convergence, Headline, Streams, Axial and Exit Profile.
    """

    declaration = declarations.MIXING_CLUSTERS
    _output_locations: MeshLocations  # the elements of the Mesh port that have the labels

    @property
    def result(self) -> MixingResult:
        """Everything that the ports hold, as NumPy arrays."""
        return self.run()._result

    def pick_point(self, position: Array) -> Point:
        """Return the last result's nearest live point, with its history if that is cached."""
        result, (loaded,) = self._result, self._inputs
        is_cached = loaded.has_histories and loaded.are_histories_cached()
        names = loaded.screened.moments.names
        read = loaded.read_histories if is_cached else None
        points = PointFactory(
            result.moments, result.streams, result.geometry, names, read, self._ranks
        )
        nearest = points.find_nearest(position, np.flatnonzero(result.labels >= 0))
        return points.create_points([nearest])[0]

    def RequestUpdateExtent(self, request: Any, inputs: Any, outputs: Any) -> int:
        if (mesh := inputs[1].GetInformationObject(0)) and len(times := get_time_steps(mesh)):
            request_time(mesh, times[-1])
        return super().RequestUpdateExtent(request, inputs, outputs)

    def _update_information(self, outputs: list[Any]) -> None:
        super()._update_information(outputs)
        if self.GetNumberOfInputConnections(1):
            outputs[0].CopyEntry(self.GetInputInformation(1, 0), self.GetExecutive().WHOLE_EXTENT())

    def _execute(self, outputs: list[Any]) -> None:
        settings, options = self._get_cluster_settings(), self._get_settings(MeshSettings)
        view = self._get_settings(ViewSettings)
        if len(options.picked) % 3:
            raise InputError(f"picked needs x, y and z for each point, got {options.picked}.")
        model = self._load_model(options.model)
        loaded = self._load_input(0)
        self.UpdateProgress(_READING_PROGRESS)
        mesh, locations, probe_index = self._get_input(1), loaded.locations, None
        if mesh is not None:
            locations = MeshLocations(mesh, Association.POINTS)
            interpolate = self._create_probe_interpolator(loaded, locations, options.probe_distance)
            probe_index = interpolate(np.arange(loaded.locations.size, dtype=np.int32))

        def cluster_input() -> MixingResult:
            map_factory = partial(create_location_maps, locations, location_index=probe_index)
            read = partial(loaded.read_histories, progress=partial(self._report_reading, 0))
            return cluster_moments(
                loaded.screened,
                replace(settings, fuel=loaded.resolve_name(settings.fuel)),
                loaded.geometry.create_geometry(options.weighting, map_factory),
                self._ranks,
                self._report_clustering,
                initial_labels=self._read_initial_labels(loaded.locations, options.initial_labels),
                model=model,
                picked_positions=options.picked,
                read_histories=read if options.histories and loaded.has_histories else None,
            )

        key = settings, options, None if mesh is None else mesh.GetMTime()
        self._cache_result([loaded], key, cluster_input)
        result = self._result
        self._output_locations = locations
        emit_diagnostics(result.run_diagnostics)

        fields = {"TracerNames": result.names, "Findings": result.findings}
        if mesh is None:
            copy_blocks(self._get_input(), outputs[0])
            self._fill_mesh(outputs[0], result, loaded, {})
            if loaded.is_time_series:  # The input's arrays, unlike the results, are of one step.
                fields["SnapshotTime"] = [Upstream(self).requested_time]
        else:
            copy_blocks(mesh, outputs[0])
            _write_labels(outputs[0], locations, _build_location_arrays(result, interpolate))
        add_arrays(outputs[0].GetFieldData(), fields)
        self._fill_tables(outputs, build_tables(result))
        if self._ranks.rank == 0:
            subject = BiplotSubject(SUBJECTS.index(view.biplot_of))
            encode_biplots(outputs[2], result, result.picked, (subject, view.biplot_number))

    def _read_initial_labels(self, locations: MeshLocations, name: str) -> Array | None:
        with self._ranks.share_errors():
            labels = locations.read_array(self._get_input(), name) if name else None
            if labels is not None and labels.ndim > 1:
                raise InputError(
                    f"initial_labels={name!r} has {labels.shape[1]} components, not 1."
                )
        return labels

    def _create_probe_interpolator(
        self, probes: LoadedInput, points: MeshLocations, max_distance: float
    ) -> Interpolator:
        """Give each of ``points`` the row of the nearest valid probe within ``max_distance``."""
        is_valid, gather = np.isfinite(probes.screened.moments.mean[0]), self._ranks.gather
        tree = scipy.spatial.KDTree(np.concatenate(gather(probes.geometry.positions[is_valid])))
        max_distance = max_distance or 2 * float(np.median(tree.query(tree.data, k=2)[0][:, 1]))
        bound = np.nextafter(max_distance, np.inf)
        # A more distant point gets the index after the last probe.
        nearest = tree.query(points.compute_positions(), distance_upper_bound=bound)[1]

        def interpolate(rows: Array) -> Array:
            return np.concatenate([*gather(rows[is_valid]), create_missing_rows(rows, 1)])[nearest]

        return interpolate


class CompareDesigns(_ClusteringFilter):
    """Compares the inputs that are added to port 0, series or saved moments, with the first.

    The outputs are Meshes, with a block for each design, and the tables Designs, Differences,
    Clusters, Streams, Axial and Exit Profile.
    """

    declaration = declarations.COMPARE_DESIGNS
    _offset: Array  # (3,): from one design to the next on the Meshes port

    @property
    def result(self) -> Comparison:
        """Everything that the ports hold, as NumPy arrays."""
        return self.run()._result

    def _update_information(self, outputs: list[Any]) -> None:
        for info in outputs:
            set_time_steps(info, ())

    def _execute(self, outputs: list[Any]) -> None:
        settings = self._get_cluster_settings()
        count = self.GetNumberOfInputConnections(0)
        options = self._get_settings(DesignSettings)
        validate_comparison(count, settings)
        names = options.design_names or ("baseline", *(f"variant {n}" for n in range(1, count)))
        if not len(set(names)) == len(names) == count:
            raise InputError(
                f"{count} designs need {count} different names, got {format_names(names)}."
            )
        model = self._load_model(options.model)
        inputs = []
        for connection, name in enumerate(names):
            with prefix_errors(name):
                inputs.append(self._load_input(connection))
        available = {name for loaded in inputs for name in loaded.screened.moments.names}
        for tracer in self._get_settings(SeriesSettings).tracers:
            if not {tracer, inputs[0].resolve_name(tracer)} & available:
                raise InputError(f"No design has the tracer {tracer!r}.")
        settings = replace(settings, fuel=inputs[0].resolve_name(settings.fuel))

        def compare_inputs() -> Comparison:
            runs = {}
            for name, loaded in zip(names, inputs, strict=True):
                map_factory = partial(create_location_maps, loaded.locations)
                geometry = loaded.geometry.create_geometry(options.weighting, map_factory)
                runs[name] = loaded.screened, geometry
            return compare_moments(runs, settings, model, self._ranks, self._report_clustering)

        self._cache_result(inputs, (settings, options.weighting, names), compare_inputs)
        emit_diagnostics(self._result.diagnostics)
        self._offset = self._compute_offset() if options.side_by_side else np.zeros(3)
        self._fill_meshes(outputs[0], self._result)
        self._fill_tables(outputs, self._result.tables)

    def _compute_offset(self) -> Array:
        """Return a step down the shorter side of the view onto the meshes."""
        positions = np.concatenate([loaded.geometry.positions for loaded in self._inputs])
        low, high = compute_bounds(positions, np.ones(len(positions), bool), self._ranks)
        sides = high - low
        axis = min({0, 1, 2} - {find_thinnest_axis(sides)}, key=sides.item)
        return -_DESIGN_SPACING * (sides[axis] or 0.1 * sides.max()) * np.eye(3)[axis]

    def _fill_meshes(self, output: Any, comparison: Comparison) -> None:
        changes = comparison.designs[1].arrays or {}
        for index, design in enumerate(comparison.designs):
            loaded, data = self._inputs[index], self._get_input(0, index)
            mesh = data.NewInstance()
            copy_blocks(data, mesh)
            zeros = {name: np.zeros(loaded.locations.size, a.dtype) for name, a in changes.items()}
            self._fill_mesh(mesh, design.result, loaded, design.arrays or zeros)
            if mesh.IsA("vtkCompositeDataSet") or self._offset.any():
                mesh = merge_blocks(mesh)
            if self._offset.any() and mesh.GetNumberOfPoints():
                translation, transform_filter = vtkTransform(), vtkTransformFilter()
                translation.Translate(index * self._offset)
                transform_filter.SetTransform(translation)
                mesh = vtk_data.apply_filter(transform_filter, mesh)
            output.SetBlock(index, mesh)
            output.GetMetaData(index).Set(vtkCompositeDataSet.NAME(), design.name)
        fields = {"TracerNames": comparison.model.names, "Findings": comparison.findings}
        add_arrays(output.GetFieldData(), fields)


def _build_location_arrays(
    result: MixingResult, interpolate: Interpolator = lambda rows: rows
) -> dict[str, Array]:
    """Return the arrays of the Mesh port."""
    moments, names = result.moments, result.names
    arrays = {
        "Cluster": result.labels,
        "Dissimilarity": result.dissimilarity,
        "Margin": result.margin,
        "EffectiveSamples": result.effective_samples,
    }
    arrays |= create_named_columns("Mean_", names, moments.mean[: len(names)])
    for name, mean in moments.averages.items():
        arrays[f"Mean_{name}"] = mean[0] if len(mean) == 1 else mean.T
    arrays |= create_named_columns("RMS_", names, result.rms.astype(np.float32))
    optional = {
        "Unmixedness": result.unmixedness,
        "EquivalenceRatio": result.equivalence_ratio,
        "RichProbability": result.rich_probability,
    }
    arrays |= {name: rows.astype(np.float32) for name, rows in optional.items() if rows is not None}
    if result.fuel_correlation is not None:
        arrays |= create_named_columns("FuelCorrelation_", names, result.fuel_correlation)
        arrays |= {"FuelCarrier": result.carrier, "LeaningStream": result.leaning}
    arrays = {name: interpolate(rows) for name, rows in arrays.items()}

    def expand_by_cluster(pairs: list[Array]) -> Array:
        return np.array([*pairs, (np.nan, np.nan)], np.float32)[arrays["Cluster"]]

    biplots = [cluster.biplot for cluster in result.clusters]
    for index, name in enumerate(biplots[0].names):
        arrays[f"BiplotLoading_{name}"] = expand_by_cluster([b.arrows[index] for b in biplots])
    arrays["BiplotVariance"] = expand_by_cluster([biplot.explained[:2] for biplot in biplots])
    return arrays | {"BiplotScore": interpolate(result.biplot_score)}


def _write_labels(mesh: Any, locations: MeshLocations, arrays: dict[str, Array]) -> None:
    """Add ``arrays`` with Cluster as the active scalars, and remove any saved moments."""
    locations.write_arrays(mesh, arrays)
    for block in vtk_data.get_blocks(mesh).values():
        if block.IsA("vtkDataSet"):
            remove_stored_moments(block)
            locations.get_attributes(block).SetActiveScalars("Cluster")


def encode_biplots(
    output: Any, result: MixingResult, picked: Sequence[Point], selection: tuple[BiplotSubject, int]
) -> None:
    """Fill polydata with all biplots as lines and vertices, each in one square of a grid.

    ``selection`` is the subject and the number that `decode_biplot` returns by default.
    """
    medians, tracers = [cluster.median for cluster in result.clusters], result.streams.oxidisers
    column_count = math.ceil(math.sqrt(result.n_clusters))
    parts, positions = [], []
    groups: list[Sequence[Any]] = [result.clusters, medians, picked]
    for subject, owners in zip(BiplotSubject, groups, strict=True):
        for number, owner in enumerate(owners):
            if owner:
                parts.append(_encode_biplot(owner.biplot, subject, number, tracers))
                scores = parts[-1]["Score"]
                row, column = divmod(number, column_count)
                centre = (column + subject * (column_count + 0.5), -row)
                positions.append(_BIPLOT_RADIUS * scores / (np.abs(scores).max() or 1) + centre)
    arrays = {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}
    origins, tips, observations = (np.flatnonzero(arrays["Part"] == part) for part in _BiplotPart)
    output.SetPoints(vtk_data.make_points(np.pad(np.vstack(positions), ((0, 0), (0, 1)))))
    output.SetVerts(make_cells(observations[:, None]))
    output.SetLines(make_cells(np.column_stack([origins.repeat(len(tips) // len(origins)), tips])))
    add_arrays(output.GetPointData(), arrays)
    output.GetPointData().SetActiveScalars("Cluster")
    fields = {
        "TracerNames": result.names,
        "Shown": selection,
        "NumberOfClusters": [result.n_clusters],
        "SuggestedClusters": [result.suggested_clusters or 0],
        "RichAbove": [result.settings.rich_above],
    }
    add_arrays(output.GetFieldData(), fields)


def _encode_biplot(
    biplot: Biplot, subject: int, number: int, tracers: list[int]
) -> dict[str, Array]:
    scores = np.vstack([[0, 0], biplot.arrows, biplot.cloud])
    sizes = [1, len(biplot.arrows), len(biplot.cloud)]
    fuel = np.r_[biplot.split, np.full(sizes[1], np.nan), biplot.fuel]
    arrays = {
        "Cluster": np.full(len(scores), number, np.int32),
        "Subject": np.full(len(scores), subject, np.int32),
        "Part": np.repeat(np.array(list(_BiplotPart), np.int32), sizes),
        "Tracer": np.r_[-1, tracers, np.full(sizes[2], -1)].astype(np.int32),
        "Score": scores,
        "Fuel": fuel,
        "MoreFuel": (fuel > biplot.split).astype(np.int32),
        "BiplotVariance": np.tile(biplot.explained[:2], (len(scores), 1)),
    }
    if biplot.is_rich is not None:
        arrays["Rich"] = np.r_[np.zeros(1 + sizes[1]), biplot.is_rich].astype(np.int32)
    return arrays


def decode_biplot(
    data: Any, selection: tuple[BiplotSubject, int] | None = None
) -> tuple[Biplot | None, str]:
    """Return one biplot that `encode_biplots` wrote and its title, or None and the reason."""
    arrays, fields = read_arrays(data.GetPointData()), read_arrays(data.GetFieldData())
    subject, number = selection or fields["Shown"]
    title = f"{('Cluster', 'Median point of cluster', 'Picked point')[subject]} {number}"
    is_selected = (arrays["Subject"] == subject) & (arrays["Cluster"] == number)
    if not is_selected.any():
        return None, f"There is no {title.lower()}"
    origin, tips, cloud = (is_selected & (arrays["Part"] == part) for part in _BiplotPart)
    biplot = Biplot(
        names=tuple(fields["TracerNames"][arrays["Tracer"][tips]].tolist()),
        arrows=arrays["Score"][tips],
        explained=arrays["BiplotVariance"][origin][0],
        cloud=arrays["Score"][cloud],
        fuel=arrays["Fuel"][cloud],
        split=float(arrays["Fuel"][origin][0]),
        is_rich=arrays["Rich"][cloud] > 0 if "Rich" in arrays else None,
        split_is_mean=not fields["RichAbove"][0],
    )
    return biplot, title
