"""The mapping between the M locations of the mixing analysis and the blocks of a VTK mesh."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from vtkmodules.vtkCommonDataModel import vtkDataSetAttributes
from vtkmodules.vtkFiltersCore import vtkAppendFilter, vtkCellCenters

from ..algorithms.arrays import Array
from ..algorithms.errors import InputError
from ..algorithms.mixing.geometry import Association
from . import vtk_data
from .vtk_data import apply_filter, get_blocks, get_point_coordinates, to_numpy

GHOST_ARRAY = vtkDataSetAttributes.GhostArrayName()
_POSITION_TOLERANCE = 1e-6  # relative to a block's diagonal


class MeshLocations:
    """The points or cells of a mesh's blocks, numbered consecutively from 0 to ``size``."""

    def __init__(
        self,
        data: Any,
        association: Association,
        array_names: Sequence[str] | None = None,
        only_volumes: bool = False,
    ) -> None:
        """Take the blocks that have any of ``array_names``; by default all blocks."""
        self._array_names, self._only_volumes = array_names, only_volumes
        self.association = association
        self.blocks: dict[int, Any] = {}  # without their arrays, by flat index
        self.spans: dict[int, slice] = {}  # each block's range of locations
        self.size = self.skipped_patch_count = 0  # Patches are the blocks that are not volumes.
        for index, block in get_blocks(data).items():
            if self.accepts_block(block):
                self._append_block(index, vtk_data.copy_structure(block))
            else:
                self.skipped_patch_count += self._has_arrays(block)

    def accepts_block(self, block: Any) -> bool:
        return self._has_arrays(block) and (not self._only_volumes or is_volume(block))

    def to_points(self) -> "MeshLocations":
        """Return the points of the same blocks."""
        points = MeshLocations(None, Association.POINTS)
        points.skipped_patch_count = self.skipped_patch_count
        for index, block in self.blocks.items():
            points._append_block(index, block)
        return points

    def get_attributes(self, block: Any) -> Any:
        """Return the block's point data or cell data."""
        return block.GetAttributes(self.association)

    def read_array(self, data: Any, name: str, default: float | None = None) -> Array:
        """Return an ``(M, ...)`` array of ``data``. A block without it needs a ``default``."""
        blocks, parts = get_blocks(data), []
        for index, span in self.spans.items():
            array = self.get_attributes(blocks[index]).GetArray(name)
            if array is None and default is None:
                raise InputError(f"There is no array {name!r} on the {self.association.plural}.")
            length = span.stop - span.start
            parts.append(np.full(length, default) if array is None else to_numpy(array))
        return parts[0] if len(parts) == 1 else np.concatenate(parts or [np.empty(0)])

    def write_arrays(self, data: Any, arrays: Mapping[str, Array]) -> None:
        """Add ``(M, ...)`` arrays to the blocks of ``data``. Its other blocks get -1 or NaN."""
        for index, block in get_blocks(data).items():
            if block.IsA("vtkDataSet"):
                span, count = self.spans.get(index), block.GetNumberOfElements(self.association)
                for name, values in arrays.items():
                    rows = values[span] if span else create_missing_rows(values, count)
                    self.get_attributes(block).AddArray(vtk_data.to_vtk(name, rows))

    def compute_positions(self) -> Array:
        """Return the ``(M, 3)`` coordinates of the points, or of the cell centres."""
        blocks = list(self.blocks.values())
        if self.association is Association.CELLS:
            blocks = [apply_filter(vtkCellCenters(), block) for block in blocks]
        return np.concatenate([*map(get_point_coordinates, blocks)] or [np.empty((0, 3))])

    def matches_block(self, index: int, block: Any) -> bool:
        """Return whether block ``index`` still has the same points and, for cell data, cells."""
        stored = self.blocks[index]
        are_point_sets = block.IsA("vtkPointSet") and stored.IsA("vtkPointSet")
        if are_point_sets and block.GetPoints() is stored.GetPoints():
            return True
        new, old = map(get_point_coordinates if are_point_sets else _get_grid_axes, (block, stored))
        if new.shape != old.shape or not (
            np.array_equal(new, old)
            or np.abs(new - old).max() <= _POSITION_TOLERANCE * stored.GetLength()
        ):
            return False
        is_on_points = self.association is Association.POINTS
        return is_on_points or np.array_equal(_get_cell_corners(block), _get_cell_corners(stored))

    def _has_arrays(self, block: Any) -> bool:
        if not (block.IsA("vtkDataSet") and block.GetNumberOfElements(self.association)):
            return False
        names = self._array_names
        return names is None or any(map(self.get_attributes(block).HasArray, names))

    def _append_block(self, index: int, block: Any) -> None:
        start, self.size = self.size, self.size + block.GetNumberOfElements(self.association)
        self.spans[index], self.blocks[index] = slice(start, self.size), block


def create_missing_rows(like: Array, count: int) -> Array:
    """Return ``count`` rows of -1 if ``like`` holds labels, or else of NaN."""
    return np.full((count, *like.shape[1:]), -1 if like.dtype.kind == "i" else np.nan, like.dtype)


def is_volume(block: Any) -> bool:
    """Return whether a block has 3D cells. Mixed meshes list them first or last."""
    if hasattr(block, "GetDataDimension"):  # A grid's blanked cells have no dimension.
        return bool(block.GetDataDimension() == 3)
    count = block.GetNumberOfCells()
    return bool(count) and any(block.GetCell(i).GetCellDimension() == 3 for i in (0, count - 1))


def get_cell_ghosts(block: Any) -> Array:
    """Return each cell's ghost flags."""
    flags = block.GetCellData().GetArray(GHOST_ARRAY)
    return np.zeros(block.GetNumberOfCells(), np.uint8) if flags is None else to_numpy(flags)


def get_connectivity(block: Any) -> tuple[Array, Array]:
    """Return the offset of each cell's first corner, and the point index of every corner."""
    if block.IsA("vtkPolyData") and block.GetNumberOfPolys() == block.GetNumberOfCells():
        cells = block.GetPolys()
        return to_numpy(cells.GetOffsetsArray()), to_numpy(cells.GetConnectivityArray())
    grid = block if block.IsA("vtkUnstructuredGrid") else apply_filter(vtkAppendFilter(), block)
    cells = grid.GetCells()
    return to_numpy(cells.GetOffsetsArray()).copy(), to_numpy(cells.GetConnectivityArray()).copy()


def _get_grid_axes(block: Any) -> Array:
    """Return the numbers that determine the points of an image or a rectilinear grid."""
    if block.IsA("vtkRectilinearGrid"):
        return np.hstack([to_numpy(getattr(block, f"Get{axis}Coordinates")()) for axis in "XYZ"])
    return np.array([*block.GetBounds(), *block.GetPoint(min(1, block.GetNumberOfPoints() - 1))])


def _get_cell_corners(block: Any) -> Array:
    if block.IsA("vtkUnstructuredGrid"):
        return to_numpy(block.GetCells().GetConnectivityArray())
    if block.IsA("vtkPolyData"):
        return to_numpy(block.GetPolys().GetConnectivityArray())
    return np.empty(0)
