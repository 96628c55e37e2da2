"""The Region Of Interest filter: resampling, a box and planes, with VTK's own filters."""

from pathlib import Path
from typing import Any

import numpy as np
from vtkmodules.vtkCommonDataModel import vtkBox, vtkImageData, vtkPlane
from vtkmodules.vtkFiltersCore import vtkAppendFilter, vtkCutter, vtkResampleWithDataSet

from ..algorithms.arrays import Array
from ..algorithms.errors import InputError
from ..formats import vtk_data
from ..formats.export import merge_blocks
from ..formats.mesh_locations import is_volume
from ..formats.moments_file import HEADER
from ..formats.vtk_data import apply_filter, copy_structure
from .algorithm import Algorithm
from .declarations import REGION_OF_INTEREST, RegionSettings
from .mesh_readers import open_series
from .pipeline import Upstream

_BOX_TOLERANCE = 1e-6  # relative to the mesh's length, for points on a face of the box
_PLANE_TOLERANCE = 1e-3  # relative to the mesh's length, for a surface that lies in a plane
_MAX_RESAMPLED_POINTS = 50_000_000


class RegionOfInterest(Algorithm):
    """Goes between a reader and Mixing Clusters, as Clip, Slice or Resample do in ParaView."""

    declaration = REGION_OF_INTEREST
    _target: tuple[Any, Any] = None, None  # the settings, and their mesh to resample onto

    def _execute(self, outputs: list[Any]) -> None:
        settings = self._get_settings(RegionSettings)
        planes = list(map(_parse_plane, settings.planes))
        box = np.sort(np.reshape(settings.box, (3, 2))) if settings.box else None
        if settings.resample and self._target[0] != settings:
            self._target = settings, self._create_target(settings.resample, box)
        data = self._get_input()
        blocks = _list_nonempty_blocks(data)
        field_data = [holder.GetFieldData() for holder in (data, *blocks)]
        if (planes or settings.resample) and any(fields.HasArray(HEADER) for fields in field_data):
            raise InputError(
                "Saved moments cannot be interpolated: use box, not planes or resample."
            )
        if not blocks:  # The filter downstream reports the empty step, with its time.
            return
        blocks = [block for block in blocks if is_volume(block)] or blocks
        if settings.resample:
            blocks = [_resample_blocks(blocks, self._target[1])]
        if box is not None:
            blocks = [_extract_box(block, box) for block in blocks]
            _check_nonempty(blocks, "the box", data)
        if planes:
            volumes, blocks = [block for block in blocks if block.GetNumberOfPoints()], []
            for text, plane in zip(settings.planes, planes, strict=True):
                cuts = [_cut_block(volume, plane) for volume in volumes]
                _check_nonempty(cuts, f"the plane {text}", data)
                blocks += cuts
        for index, block in enumerate(blocks):
            outputs[0].SetBlock(index, block)
        for fields in field_data[:2]:  # They hold the times of histories, and saved moments.
            outputs[0].GetFieldData().PassData(fields)

    def _create_target(self, resample: str, box: Array | None) -> Any:
        """Read the mesh file ``resample``, or build a grid with that many points on one side."""
        if Path(resample).exists():
            source, port = open_series(resample)
            source.Update()
            if not (blocks := _list_nonempty_blocks(mesh := source.GetOutputDataObject(port))):
                raise InputError(f"{resample} holds no mesh to resample onto.")
            return copy_structure(blocks[0] if len(blocks) == 1 else merge_blocks(mesh))
        if not resample.isdigit() or int(resample) < 2:
            raise InputError(f"Resample needs a mesh file or a number of points, got {resample!r}.")
        upstream = Upstream(self)
        if len(upstream.times):
            requested_time = upstream.requested_time
            bounds = _compute_bounds(upstream.fetch(upstream.times[0]))
            upstream.fetch(requested_time)
        else:
            bounds = _compute_bounds(self._get_input())
        bounds = bounds if box is None else np.clip(box, bounds[:, :1], bounds[:, 1:])
        sides = np.ptp(bounds, axis=1)
        counts = np.round(sides / (sides.max() or 1) * (int(resample) - 1)).astype(int) + 1
        if counts.astype(float).prod() > _MAX_RESAMPLED_POINTS:
            raise InputError(
                f"resample={resample} gives {' x '.join(map(str, counts))} points, which is too "
                f"many: the limit is {_MAX_RESAMPLED_POINTS:,}."
            )
        # Stay just inside, or round-off would decide whether the outermost points are in the mesh.
        spacing = sides * (1 - 2 * _BOX_TOLERANCE) / np.maximum(counts - 1, 1)
        image = vtkImageData()
        image.SetDimensions(counts.tolist())
        image.SetOrigin(bounds.mean(1) - spacing * (counts - 1) / 2)
        image.SetSpacing(np.where(counts > 1, spacing, 1))
        return image


def _list_nonempty_blocks(data: Any) -> list[Any]:
    blocks = vtk_data.get_blocks(data).values()
    return [block for block in blocks if block.IsA("vtkDataSet") and block.GetNumberOfPoints()]


def _compute_bounds(data: Any) -> Array:
    """Return the ``(3, 2)`` minimum and maximum along each axis."""
    if not (blocks := _list_nonempty_blocks(data)):
        raise InputError("The input is empty: its file may be missing or corrupt.")
    bounds = np.reshape([block.GetBounds() for block in blocks], (-1, 3, 2))
    return np.column_stack([bounds[..., 0].min(0), bounds[..., 1].max(0)])


def _check_nonempty(blocks: list[Any], region: str, data: Any) -> None:
    if not any(block.GetNumberOfPoints() for block in blocks):
        spans = ",".join(f"{low:.4g}:{high:.4g}" for low, high in _compute_bounds(data))
        raise InputError(f"No cell lies in {region}. The mesh spans {spans}.")


def _parse_plane(text: str) -> vtkPlane:
    axis, is_axis_aligned, offset = text.partition("=")
    try:
        if is_axis_aligned:
            normal = np.eye(3)[["x", "y", "z"].index(axis.strip().lower())]
            origin = normal * float(offset)
        else:
            origin, normal = np.array(text.split(":"), float).reshape(2, 3)
        if not (np.isfinite([origin, normal]).all() and normal.any()):
            raise ValueError
    except ValueError:
        raise InputError(f"Write a plane like y=0 or x:y:z:nx:ny:nz, got {text!r}.") from None
    plane = vtkPlane()
    plane.SetOrigin(origin)
    plane.SetNormal(normal / np.linalg.norm(normal))
    return plane


def _resample_blocks(blocks: list[Any], target: Any) -> Any:
    """Interpolate onto ``target``. Points outside get NaN, which a cut cannot blend away."""
    probe = vtkResampleWithDataSet()
    probe.SetSourceData(blocks[0] if len(blocks) == 1 else apply_filter(vtkAppendFilter(), *blocks))
    probe.MarkBlankPointsAndCellsOff()
    arrays = vtk_data.read_arrays(apply_filter(probe, target).GetPointData())
    is_outside = arrays.pop(vtk_data.VALID_MASK) == 0
    mesh = copy_structure(target)
    arrays = {name: values.copy() for name, values in arrays.items() if values.dtype.kind == "f"}
    for values in arrays.values():
        values[is_outside] = np.nan
    vtk_data.add_arrays(mesh.GetPointData(), arrays)
    return mesh


def _extract_box(block: Any, bounds: Array) -> Any:
    """Extract whole cells, so that no value is interpolated."""
    from vtkmodules.vtkFiltersExtraction import vtkExtractGeometry
    from vtkmodules.vtkFiltersPoints import vtkExtractPoints

    box, tolerance = vtkBox(), _BOX_TOLERANCE * block.GetLength()
    box.SetBounds((bounds + [-tolerance, tolerance]).ravel())
    extract = vtkExtractGeometry() if block.GetNumberOfCells() else vtkExtractPoints()
    extract.SetImplicitFunction(box)
    return apply_filter(extract, block)


def _cut_block(block: Any, plane: vtkPlane) -> Any:
    if not is_volume(block):  # One of several designs may have been saved as that plane.
        distances = (vtk_data.get_point_coordinates(block) - plane.GetOrigin()) @ plane.GetNormal()
        if (np.abs(distances) > _PLANE_TOLERANCE * block.GetLength()).any():
            raise InputError("Planes cut a volume, but the input is a surface or a point cloud.")
        return block
    cutter = vtkCutter()
    cutter.SetCutFunction(plane)
    cutter.GenerateTrianglesOff()
    return apply_filter(cutter, block)
