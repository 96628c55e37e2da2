"""Rasterisation of a mesh into maps of location indices: its planes, or cuts through a volume."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from vtkmodules.vtkCommonDataModel import vtkImageData, vtkUnstructuredGrid
from vtkmodules.vtkFiltersCore import vtkAppendFilter, vtkExtractCells, vtkProbeFilter

from ..algorithms.arrays import Array
from ..algorithms.mixing import regions
from ..algorithms.mixing.geometry import Association
from ..algorithms.mixing.regions import FlatMap, create_axis_frame, find_thinnest_axis
from ..formats import vtk_data
from ..formats.mesh_locations import MeshLocations, get_connectivity
from ..formats.vtk_data import add_arrays, apply_filter, copy_structure, get_point_coordinates

_MAP_PIXELS, _CUT_PIXELS = 720, 240  # along the longest side
_CUTS_PER_AXIS = 5  # odd, so that one lies in the middle
_MAX_PLANES = 6
_PLANE_TOLERANCE = 1e-3  # of the mesh's diagonal
_MAX_STRAY_AREA = 0.005  # the fraction of the area that may lie in no plane
_MIN_CROSSING_SINE = 0.01  # Planes at a smaller angle are parallel.


@dataclass(frozen=True)
class MeshVolume:
    """A three-dimensional mesh that can be sampled on a regular grid."""

    locations: MeshLocations
    index: Array  # for each of ``locations``, the result's location that it shows
    grid: Any  # all blocks, with ``index`` as the scalars Location
    shows_probes: bool  # whether the result's locations are probes, not the mesh's own

    @cached_property
    def bounds(self) -> Array:
        return np.reshape(self.grid.GetBounds(), (3, 2)).T

    @cached_property
    def cuts(self) -> list[FlatMap]:
        """Maps of location indices across each axis, the thinnest first."""
        size, maps = np.ptp(self.bounds, axis=0), []
        for axis in sorted(range(3), key=lambda axis: axis != find_thinnest_axis(size)):
            frame, names = create_axis_frame(axis)
            shape = np.where(frame[2], _CUTS_PER_AXIS, _compute_grid_shape(size, _CUT_PIXELS))
            extent = tuple(np.delete(self.bounds, axis, 1).T.ravel())
            layers = np.moveaxis(_sample_grid(self.grid, self.bounds, shape)[0], 2 - axis, 0)
            for number, index in enumerate(layers):
                offset = self.bounds[0, axis] + size[axis] * (number + 0.5) / _CUTS_PER_AXIS
                cut = f"{names[2]} = {round(offset / size[axis], 6) * size[axis] + 0.0:.4g}"
                scaled_frame = frame * [[1], [1], [offset]]
                maps.append(FlatMap(index, index, extent, names[:2], scaled_frame, cut=cut))
        return [flat for flat in maps if (flat.index >= 0).any()]

    def create_voxels(self, resolution: int) -> tuple[MeshLocations, Array]:
        """Return the voxels whose centres lie in the mesh, and the location index of each."""
        size, image = np.ptp(self.bounds, axis=0), vtkImageData()
        shape = _compute_grid_shape(size, resolution)
        image.SetDimensions(*(shape + 1).tolist())
        image.SetOrigin(*self.bounds[0])
        image.SetSpacing(*(size / shape))
        index = _sample_grid(self.grid, self.bounds, shape)[0].ravel()
        voxels = extract_cells(image, np.flatnonzero(index >= 0))
        return MeshLocations(voxels, Association.CELLS), index[index >= 0]


def create_location_maps(
    locations: MeshLocations, velocity: Array | None, location_index: Array | None = None
) -> list[FlatMap]:
    """Return one map, or one per plane if the mesh consists of a few, the largest first.

    ``velocity`` is ``(3, M)``. For a mesh that shows probes' results, ``location_index`` gives the
    probe at each of its points.
    """
    shows_probes = location_index is not None
    index = np.arange(locations.size, dtype=np.int32) if location_index is None else location_index
    if (dimension := get_cell_dimension(locations)) < 2:
        flat = regions.project_points(locations.compute_positions()).apply_labels(index)
        return [replace(flat, index=flat.labels)]
    grid, component = merge_structure(locations), 0
    fields = grid.GetAttributes(locations.association)
    fields.SetScalars(vtk_data.to_vtk("Location", index))
    if velocity is not None and not shows_probes:
        component = int(np.abs(np.nansum(velocity, axis=1)).argmax())
        add_arrays(fields, {"Axial": np.nan_to_num(velocity[component])})
    if dimension == 3:
        volume = MeshVolume(locations, index, grid, shows_probes)
        return [replace(_rasterise(grid, dimension, component)[0], volume=volume)]
    planes = [_rasterise(piece, dimension, component) for piece in _split_planes(grid)]
    if len(planes) == 1:
        return [planes[0][0]]
    return [
        replace(
            flat,
            plane=_format_plane_name(flat, normal),
            crossings=(*_find_intersections(flat, planes),),
        )
        for flat, normal in planes
    ]


def merge_structure(locations: MeshLocations) -> Any:
    """Return the blocks as one unstructured grid without arrays, in the locations' order."""
    if not locations.blocks:
        return vtkUnstructuredGrid()
    return copy_structure(apply_filter(vtkAppendFilter(), *locations.blocks.values()))


def get_cell_dimension(locations: MeshLocations) -> int:
    """Return the highest dimension of any block's first or last cell: cells are sorted by type."""
    blocks = [block for block in locations.blocks.values() if block.GetNumberOfCells()]
    ends = [(block, index) for block in blocks for index in (0, block.GetNumberOfCells() - 1)]
    return max((block.GetCell(index).GetCellDimension() for block, index in ends), default=0)


def extract_cells(grid: Any, cell_ids: Array) -> Any:
    if not len(cell_ids):
        return vtkUnstructuredGrid()
    extractor = vtkExtractCells()
    extractor.SetCellIds(cell_ids.tolist(), len(cell_ids))
    return apply_filter(extractor, grid)


def _compute_grid_shape(size: Array, resolution: int) -> Array:
    """Return the counts of roughly cubic voxels, with ``resolution`` along the longest side."""
    return np.maximum(np.round(resolution * size / size.max()), 2).astype(int)


def _sample_grid(grid: Any, bounds: Array, shape: Array) -> tuple[Array, Array | None]:
    """Return the arrays Location and Axial as ``(z, y, x)``, at the centres of a box's voxels."""
    spacing = np.ptp(bounds, axis=0) / shape
    image, probe = vtkImageData(), vtkProbeFilter()
    image.SetDimensions(*shape.tolist())
    image.SetSpacing(*spacing)
    image.SetOrigin(*(bounds[0] + spacing / 2))
    probe.SetCategoricalData(grid.GetPointData().HasArray("Location"))
    probe.SetSourceData(grid)
    probed = vtk_data.read_arrays(apply_filter(probe, image).GetPointData())
    arrays = {name: values.reshape(shape[::-1]) for name, values in probed.items()}
    is_inside = arrays[vtk_data.VALID_MASK] > 0
    axial = np.where(is_inside, arrays["Axial"], np.nan) if "Axial" in arrays else None
    return np.where(is_inside, arrays["Location"], regions.OUTSIDE), axial


def _rasterise(grid: Any, dimension: int, component: int) -> tuple[FlatMap, Array]:
    """Return the map of a surface, or of a volume's mid-plane, and its normal."""
    points = get_point_coordinates(grid).astype(float)
    spans = np.ptp(points, axis=0)
    frame, names = create_axis_frame(find_thinnest_axis(spans))
    if dimension == 2 and spans.min() > regions.FLATNESS * spans.max():  # an oblique surface
        frame, names = np.linalg.eigh(np.cov(points.T))[1].T[::-1], ("along", "across", "normal")
        frame *= np.sign(frame[range(3), np.abs(frame).argmax(1)])[:, None]  # Avoid mirroring.
    points = points @ frame.T
    (left, bottom, back), (right, top, front) = points.min(0), points.max(0)
    offset = (back + front) / 2
    points[:, 2] = points[:, 2] - offset if dimension == 3 else 0
    (flattened := grid.NewInstance()).ShallowCopy(grid)
    flattened.SetPoints(vtk_data.make_points(points))
    shape = np.append(_compute_grid_shape(np.array([right - left, top - bottom]), _MAP_PIXELS), 1)
    index, axial = _sample_grid(flattened, np.array([[left, bottom, -1], [right, top, 1]]), shape)
    flat = FlatMap(
        labels=index[0],
        index=index[0],
        extent=(left, right, bottom, top),
        axis_names=names[:2],
        frame=frame * [[1], [1], [offset]],
        axial=None if axial is None else axial[0],
        axial_component=component,
        cut=f"{names[2]} = {offset:.3g}" if dimension == 3 else "",
    )
    return flat, frame[2]


def _split_planes(grid: Any) -> list[Any]:
    """Return a surface plane by plane, or whole if it is curved or has too many planes."""
    points = get_point_coordinates(grid).astype(float)
    offsets, corners = get_connectivity(grid)
    starts, tolerance = offsets[:-1], _PLANE_TOLERANCE * grid.GetLength()
    first, second, third = points[corners[np.minimum(starts + np.c_[:3], offsets[1:] - 1)]]
    normals = np.cross(second - first, third - first)
    areas = np.linalg.norm(normals, axis=1)
    planes: list[Array] = []
    is_unassigned = areas > 0
    while areas[is_unassigned].sum() > _MAX_STRAY_AREA * areas.sum():
        if len(planes) == _MAX_PLANES:
            return [grid]
        seed = (areas * is_unassigned).argmax()
        distance = np.abs((points - first[seed]) @ normals[seed] / areas[seed])
        is_coplanar = np.maximum.reduceat(distance[corners], starts) < tolerance
        is_coplanar[seed] = True
        planes.append(np.flatnonzero(is_coplanar & (is_unassigned | (areas == 0))))
        is_unassigned &= ~is_coplanar
    planes.sort(key=lambda cell_ids: -areas[cell_ids].sum())
    return [extract_cells(grid, cell_ids) for cell_ids in planes] if len(planes) > 1 else [grid]


def _format_plane_name(flat: FlatMap, normal: Array) -> str:
    if flat.axis_names[0] not in "xyz":
        return f"normal ({', '.join(f'{x:.2f}' for x in normal)})"
    axis, size = int(np.abs(normal).argmax()), max(map(abs, flat.extent))
    return f"{'xyz'[axis]} = {round(flat.frame[2, axis] / size, 5) * size + 0.0:.3g}"


def _find_intersections(flat: FlatMap, planes: list[tuple[FlatMap, Array]]) -> Iterator[Array]:
    """Yield the lines where other planes cut ``flat``, as ``(2, 2)`` ends beyond its extent."""
    extent = np.reshape(flat.extent, (2, 2))
    centre, half_length = extent.mean(1), np.ptp(extent, axis=1).sum()
    for other, normal in planes:
        gradient = flat.frame[:2] @ normal
        if (sine := np.linalg.norm(gradient)) > _MIN_CROSSING_SINE:
            distance = (other.frame[2] - flat.to_mesh_coordinates(*centre)) @ normal
            direction = np.array([-gradient[1], gradient[0]]) / sine
            yield (
                centre + gradient * distance / sine**2 + np.outer([-1, 1], half_length * direction)
            )
