"""The regions as geometry: a labelled cut or surface, and a closed surface around each region."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import scipy
from vtkmodules import vtkFiltersCore as core
from vtkmodules.vtkCommonDataModel import vtkPlane, vtkPolyData
from vtkmodules.vtkFiltersGeneral import vtkTableBasedClipDataSet
from vtkmodules.vtkFiltersGeometry import vtkDataSetSurfaceFilter

from ..algorithms.arrays import Array
from ..algorithms.mixing.geometry import Association, compute_bounds
from ..algorithms.mixing.kmeans import split_locations
from ..algorithms.mixing.region_borders import LabelledSurface, assign_point_labels
from ..algorithms.mixing.regions import find_thinnest_axis
from ..algorithms.mixing.result import MixingResult
from ..algorithms.mixing.similarity import Similarity, fit_location_models
from ..algorithms.parallel import SERIAL, Communicator
from ..formats import vtk_data
from ..formats.mesh_locations import MeshLocations, get_connectivity
from ..formats.vtk_data import add_arrays, apply_filter, copy_structure, get_point_coordinates
from . import flat_maps
from .mesh_geometry import CellsToPoints

_CUT_OFFSET = 1e-6  # of the diagonal; a cut exactly along faces would appear twice or not at all
_MIN_CLIP_MARGIN = 1e-6  # of similarity, so that no surface passes exactly through a point
_MAX_REPORT_TRIANGLES = 150_000
_MAX_REPORT_LOCATIONS = 100_000  # The report's surfaces of a larger mesh are those of voxels.
_VOXEL_RESOLUTIONS = (48, 32, 20, 12)  # along the longest side
_SMOOTHING_PASS_BAND = 0.02  # of 2, the highest spatial frequency of a mesh


@dataclass
class LabelledMesh:
    """One rank's piece of a mesh with its regions. Point IDs run through all of its blocks.

    Under MPI every rank must use the same properties and methods, in the same order.
    """

    result: MixingResult
    locations: MeshLocations
    labels: Array  # one for each of ``locations``
    location_index: Array | None  # each one's index in ``result``; None if they show probes' labels
    ranks: Communicator = SERIAL

    @classmethod
    def from_result(
        cls, result: MixingResult, locations: MeshLocations, ranks: Communicator = SERIAL
    ) -> LabelledMesh:
        """Label the ``locations`` that were clustered."""
        return cls(result, locations, result.labels, np.arange(len(result.labels)), ranks)

    @cached_property
    def points(self) -> Array:
        return get_point_coordinates(self._grid)

    @cached_property
    def bounds(self) -> Array:
        """The ``(2, 3)`` corners of the bounding box of all ranks' pieces."""
        return compute_bounds(self.points, np.ones(len(self.points), bool), self.ranks)

    @cached_property
    def diagonal(self) -> float:
        return float(np.linalg.norm(np.ptp(self.bounds, axis=0))) or 1.0

    @cached_property
    def dimension(self) -> int:
        return max(self.ranks.gather(flat_maps.get_cell_dimension(self.locations)))

    def extract_map(self, arrays: Mapping[str, Array]) -> LabelledSurface:
        """Return the whole mesh, or a volume's mid-plane across its thinnest side."""
        if self.dimension < 3:
            return self._create_surface(self._grid, vtkDataSetSurfaceFilter(), arrays)
        normal = np.eye(3)[find_thinnest_axis(np.ptp(self.bounds, axis=0))]
        return self.extract_cut(self.bounds.mean(0), normal, arrays)

    def extract_cut(
        self, origin: Array, normal: Array, arrays: Mapping[str, Array]
    ) -> LabelledSurface:
        """Return the whole cut on every rank, with the point ``arrays`` interpolated onto it."""
        normal = normal / np.linalg.norm(normal)
        inwards = np.sign((self.bounds.mean(0) - origin) @ normal) or 1
        origin = origin + inwards * _CUT_OFFSET * self.diagonal * normal
        plane, cutter = vtkPlane(), core.vtkCutter()
        plane.SetOrigin(*origin)
        plane.SetNormal(*normal)
        cutter.SetCutFunction(plane)
        distance = (self.points - origin) @ normal
        is_cut = (self._incidence @ (distance >= 0)) & (self._incidence @ (distance <= 0))
        piece = flat_maps.extract_cells(self._grid, np.flatnonzero(is_cut))
        return self._create_surface(piece, cutter, arrays)

    def extract_region_surfaces(self, clusters: Iterable[int]) -> Iterator[Any]:
        """Yield this rank's part of each cluster's boundary, where its similarity margin is 0."""
        scores = self._compute_scores(np.arange(len(self.points)))
        labels, similarity = assign_point_labels(*scores, self.ranks)
        for cluster in clusters:
            cell_ids = np.flatnonzero(self._incidence @ (labels == cluster))
            piece = flat_maps.extract_cells(self._grid, cell_ids)
            if not len(ids := _get_point_ids(piece)):
                yield vtkPolyData()
                continue
            runner_up = np.delete(similarity[ids], cluster, 1).max(1, initial=0)
            margin = np.maximum(np.abs(similarity[ids, cluster] - runner_up), _MIN_CLIP_MARGIN)
            margin[labels[ids] != cluster] *= -1
            piece = copy_structure(piece)
            piece.GetPointData().SetScalars(vtk_data.to_vtk("Margin", margin))
            clipped = apply_filter(vtkTableBasedClipDataSet(), piece)
            surface = copy_structure(apply_filter(vtkDataSetSurfaceFilter(), clipped))
            surface = apply_filter(core.vtkPolyDataNormals(), surface)  # Orient all faces alike.
            cell_labels = np.full(surface.GetNumberOfCells(), cluster, np.int32)
            surface.GetCellData().SetScalars(vtk_data.to_vtk("Cluster", cell_labels))
            yield surface

    def _create_surface(
        self, piece: Any, surface_filter: Any, arrays: Mapping[str, Array]
    ) -> LabelledSurface:
        ids = _get_point_ids(piece)
        values = {name: rows[ids] for name, rows in arrays.items()}
        values["Similarity"], values["Presence"] = self._compute_scores(ids)
        values["Axial"] = self._compute_axial_velocity()[ids]
        points, triangles = self.points[ids], np.empty((0, 3), int)
        if self.dimension > 1 and len(ids):
            add_arrays((piece := copy_structure(piece)).GetPointData(), values)
            points, triangles, interpolated = triangulate(apply_filter(surface_filter, piece))
            values = {name: interpolated.get(name, rows[:0]) for name, rows in values.items()}
        shape = (-1, self.result.n_clusters)  # VTK flattens a single column.
        similarity, presence = (
            values.pop(key).reshape(shape) for key in ("Similarity", "Presence")
        )
        labels, similarity = assign_point_labels(similarity, presence, self.ranks)
        local = LabelledSurface(points, triangles, labels, similarity, values.pop("Axial"), values)
        return LabelledSurface.merge(self.ranks.gather(local))

    def _compute_scores(self, ids: Array) -> tuple[Array, Array]:
        """Return, as ``(ids, K)``, the points' similarities, and 1 where a cluster is present."""
        clusters = np.arange(self.result.n_clusters)
        if self.locations.association is Association.CELLS:
            cells = self._to_points.find_adjacent_cells(ids)
            columns = [
                *self._compute_similarity(cells).T,
                *(self.labels[cells] == clusters[:, None]),
            ]
            means = np.column_stack(
                [self._to_points.average_at_points(ids, cells, c) for c in columns]
            )
            similarity, fractions = np.hsplit(np.nan_to_num(means), 2)
            return similarity, np.sign(fractions)
        presence = (self.labels[ids, None] == clusters).astype(np.float32)
        similarity, is_border = presence.copy(), self._is_border_point[ids]
        similarity[is_border] = np.nan_to_num(self._compute_similarity(ids[is_border]))
        return similarity, presence

    def _compute_similarity(self, indices: Array) -> Array:
        """Return Eq. 12 at some of ``locations``, as ``(indices, K)``; NaN if unlabelled."""
        result, labels = self.result, self.labels[indices]
        similarity = np.eye(result.n_clusters, dtype=np.float32)[labels]
        similarity[labels < 0] = np.nan
        if self.location_index is None or (labels < 0).all():
            return similarity
        required = self.location_index[indices[labels >= 0]]
        weights = np.full(len(result.labels), -1.0)
        weights[required] = 1
        settings = replace(result.settings, n_components=result.n_components)
        models = fit_location_models(result.moments, weights, settings, SERIAL, None)[0]
        compare = Similarity(result.model.centres, result.model.metric)
        blocks = [compare(models[block]).T for block in split_locations(models, result.n_clusters)]
        similarity[labels >= 0] = np.concatenate(blocks)[np.searchsorted(models.index, required)]
        return similarity

    def _compute_axial_velocity(self) -> Array:
        """Return each point's mean velocity along the dominant flow axis; zeros if unknown."""
        velocity = self.result.geometry.velocity
        if velocity is None or self.location_index is None:
            return np.zeros(len(self.points))
        flow = self.ranks.sum(np.nansum(velocity, axis=1))
        axis = np.abs(flow).argmax()
        axial = np.nan_to_num(velocity[axis, self.location_index]) * np.sign(flow[axis])
        return self._to_points(axial) if self.locations.association is Association.CELLS else axial

    @cached_property
    def _grid(self) -> Any:
        grid = flat_maps.merge_structure(self.locations)
        add_arrays(grid.GetPointData(), {"PointId": np.arange(grid.GetNumberOfPoints())})
        return grid

    @cached_property
    def _to_points(self) -> CellsToPoints:
        index = self.location_index
        counts = self.labels >= 0 if index is None else self.result.geometry.counts[index]
        return CellsToPoints(self.locations, counts, self.ranks)

    @cached_property
    def _incidence(self) -> scipy.sparse.csr_matrix:
        """Boolean ``(cells, points)``. Times a mask of points, it selects the cells they touch."""
        shape = self._grid.GetNumberOfCells(), len(self.points)
        if not shape[0]:
            return scipy.sparse.csr_matrix(shape, dtype=bool)
        offsets, corners = get_connectivity(self._grid)
        return scipy.sparse.csr_matrix((np.ones(len(corners), bool), corners, offsets), shape)

    @cached_property
    def _is_border_point(self) -> Array:
        """For point labels, the corners of the cells with several. Only they need similarities."""
        labels = range(-1, self.result.n_clusters)
        label_counts = sum(self._incidence @ (self.labels == label) for label in labels)
        return self._incidence.T @ (label_counts > 1)


def extract_report_surfaces(result: MixingResult) -> dict[int, tuple[Array, Array]]:
    """Return the points ``(n, 3)`` and triangles ``(m, 3)`` of each region of a volume.

    They are ParaView's Region Surfaces. Where those would make the report large or slow, the same
    algorithm runs on ever coarser voxels.
    """
    if not result.maps or not isinstance(volume := result.maps[0].volume, flat_maps.MeshVolume):
        return {}
    is_small = volume.locations.size <= _MAX_REPORT_LOCATIONS
    for resolution in (None, *_VOXEL_RESOLUTIONS) if is_small else _VOXEL_RESOLUTIONS:
        locations, index = (
            volume.create_voxels(resolution) if resolution else (volume.locations, volume.index)
        )
        labels = np.where(index >= 0, result.labels[index], -1)
        mesh = LabelledMesh(result, locations, labels, None if volume.shows_probes else index)
        surfaces, triangle_count = {}, 0
        for cluster, polygons in enumerate(mesh.extract_region_surfaces(range(result.n_clusters))):
            if polygons.GetNumberOfCells():
                surface = _smooth_surface(polygons) if resolution else polygons
                surfaces[cluster] = triangulate(surface)[:2]
                triangle_count += len(surfaces[cluster][1])
            if triangle_count > _MAX_REPORT_TRIANGLES and resolution != _VOXEL_RESOLUTIONS[-1]:
                break
        else:
            break
    return surfaces


def _smooth_surface(polygons: Any) -> Any:
    """Low-pass filter a surface of voxels, in which an oblique wall is a staircase."""
    smoother = core.vtkWindowedSincPolyDataFilter()
    smoother.NormalizeCoordinatesOn()
    smoother.SetPassBand(_SMOOTHING_PASS_BAND)
    return apply_filter(smoother, apply_filter(core.vtkCleanPolyData(), polygons))


def _get_point_ids(piece: Any) -> Array:
    return vtk_data.read_arrays(piece.GetPointData()).get("PointId", np.empty(0, int))


def triangulate(polygons: Any) -> tuple[Array, Array, dict[str, Array]]:
    """Return the points, triangles and point arrays of polygonal data."""
    surface = apply_filter(core.vtkTriangleFilter(), polygons)
    triangles = vtk_data.to_numpy(surface.GetPolys().GetConnectivityArray()).reshape(-1, 3).copy()
    return get_point_coordinates(surface), triangles, vtk_data.read_arrays(surface.GetPointData())
