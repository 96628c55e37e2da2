"""The `Geometry` of a mesh's locations, and interpolation from its cells to its points.

Points that several blocks or ranks hold are identified by a hash of their coordinates.
"""

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any

import numpy as np
import scipy
from vtkmodules.vtkCommonDataModel import vtkDataSetAttributes as Attributes
from vtkmodules.vtkFiltersCore import vtkCellDataToPointData
from vtkmodules.vtkFiltersVerdict import vtkCellSizeFilter

from ..algorithms.arrays import Array, hash_rows
from ..algorithms.mixing.geometry import Association, Geometry, Measure
from ..algorithms.mixing.regions import FlatMap
from ..algorithms.parallel import Communicator
from ..algorithms.summary.mixing_diagnostics import MixingCode
from ..formats.mesh_locations import GHOST_ARRAY, MeshLocations, get_cell_ghosts, get_connectivity
from ..formats.vtk_data import add_arrays, apply_filter, copy_structure, get_blocks, to_numpy

_GHOST_CELL = Attributes.DUPLICATECELL | Attributes.HIDDENCELL | Attributes.REFINEDCELL
_MEASURES = (Measure.LENGTH, Measure.AREA, Measure.VOLUME)
# A mesh is graded if its small cells' fraction by count exceeds that by size by more than this.
_MAX_UNIFORM_GRADING = 0.25


class MeshGeometry:
    """The counts, sizes and positions of a mesh's M locations. Construction is collective."""

    def __init__(
        self,
        locations: MeshLocations,
        data: Any,
        ranks: Communicator,
        exclude_boundary_faces: bool = True,
    ) -> None:
        self._locations, self._measure = locations, Measure.COUNT
        self.counts = compute_location_counts(locations, data, ranks)
        self.sizes: Array | None = None  # (M,): they sum to the domain; None without cells
        with ranks.share_errors():
            measured = {index: _measure_cells(block) for index, block in locations.blocks.items()}
        is_present = ranks.sum(sum((sizes.any(1) for sizes in measured.values()), np.zeros(3)))
        if not is_present.any():
            return
        row = np.flatnonzero(is_present)[-1]  # the highest dimension
        blocks = get_blocks(data)
        is_on_cells = locations.association is Association.CELLS
        parts = [
            [sizes[row]] * 2 if is_on_cells else _compute_point_sizes(blocks[index], sizes[row])
            for index, sizes in measured.items()
        ]
        self._cell_sizes, sizes = np.hstack([np.empty((2, 0)), *parts])
        sizes[self.counts < 0] = 0
        self._measure, self.sizes = _MEASURES[row], sizes
        self._grading = _measure_grading(self._cell_sizes, self.counts, ranks)
        if exclude_boundary_faces and is_on_cells and self._measure is Measure.VOLUME:
            self.counts[self._cell_sizes == 0] = -1

    @cached_property
    def positions(self) -> Array:
        return self._locations.compute_positions()

    def create_geometry(
        self, weighting: str, map_factory: Callable[[Array | None], Sequence[FlatMap]]
    ) -> Geometry:
        """Return the geometry for the ``weighting`` "auto", "equal" or "size"."""
        weights, diagnostics = None, []
        if self.sizes is None:
            diagnostics = [MixingCode.NO_CELL_SIZES.create()] if weighting == "size" else []
        elif weighting == "size":
            weights = self._cell_sizes
        elif self._grading[0] - self._grading[1] > _MAX_UNIFORM_GRADING:
            code = MixingCode.GRADED_MESH_UNWEIGHTED
            if weighting == "auto":
                weights, code = self._cell_sizes, MixingCode.GRADED_MESH_WEIGHTED
            fractions = {"count_fraction": self._grading[0], "size_fraction": self._grading[1]}
            diagnostics = [code.create(**fractions, measure=self._measure.value)]
        return Geometry(
            counts=self.counts,
            sizes=np.maximum(self.counts, 0) if self.sizes is None else self.sizes,
            measure=self._measure,
            association=self._locations.association,
            cluster_weights=weights,
            positions=self.positions,
            map_factory=map_factory,
            diagnostics=tuple(diagnostics),
        )


def compute_location_counts(locations: MeshLocations, data: Any, ranks: Communicator) -> Array:
    """Return 1 / copies for each location, 0 for a ghost point, and -1 for an excluded one."""
    ghosts = locations.read_array(data, GHOST_ARRAY, 0).astype(np.uint8)
    if locations.association is Association.CELLS:
        return np.where(ghosts & _GHOST_CELL, -1.0, 1.0)
    positions = locations.compute_positions()
    keys, is_real = hash_rows(*positions.T), ghosts == 0
    real_keys = _exchange_keys(keys, positions, is_real, ranks)
    distinct, inverse = np.unique(np.concatenate([keys, *real_keys]), return_inverse=True)
    copies = np.bincount(inverse[len(keys) :], minlength=len(distinct))[inverse[: len(keys)]]
    is_hidden = (ghosts & Attributes.HIDDENPOINT) > 0
    return np.where((copies == 0) | is_hidden, -1, is_real / np.maximum(copies, 1))


def _exchange_keys(keys: Array, positions: Array, mask: Array, ranks: Communicator) -> list[Array]:
    """Return from each rank the keys of its ``mask`` points in this rank's bounding box."""
    if ranks.size == 1:
        return [keys[mask]]
    boxes = ranks.gather((positions.min(0, initial=np.inf), positions.max(0, initial=-np.inf)))
    masks = (mask & ((positions >= low) & (positions <= high)).all(1) for low, high in boxes)
    return ranks.exchange([keys[is_inside] for is_inside in masks])


def _measure_cells(block: Any) -> Array:
    """Return the ``(3, cells)`` length, area and volume; only one of them is nonzero."""
    count = block.GetNumberOfCells()
    if not count or (block.IsA("vtkPolyData") and block.GetNumberOfVerts() == count):
        return np.zeros((len(_MEASURES), count))
    sizes = apply_filter(vtkCellSizeFilter(), block).GetCellData()
    return np.abs([to_numpy(sizes.GetArray(measure.value.title())) for measure in _MEASURES])


def _compute_point_sizes(block: Any, sizes: Array) -> Array:
    """Return ``(2, points)``: the mean size of the adjacent cells, and an equal part of each."""
    if not sizes.any():
        return np.zeros((2, block.GetNumberOfPoints()))
    cells = copy_structure(block)
    add_arrays(cells.GetCellData(), {"Size": sizes})
    means = apply_filter(vtkCellDataToPointData(), cells).GetPointData().GetArray("Size")
    offsets, corners = get_connectivity(cells)
    corner_counts = np.diff(offsets)
    is_real = (get_cell_ghosts(block) & _GHOST_CELL) == 0
    parts = np.repeat(sizes * is_real / np.maximum(corner_counts, 1), corner_counts)
    return np.array([to_numpy(means), np.bincount(corners, parts, block.GetNumberOfPoints())])


def _measure_grading(sizes: Array, counts: Array, ranks: Communicator) -> Array:
    """Return the fraction, by count and by size, of the locations below the mean size."""
    counts = np.maximum(counts, 0) * (sizes > 0)
    amounts = np.array([counts, counts * sizes])
    count, size = totals = ranks.sum(amounts.sum(1))
    return ranks.sum(amounts[:, sizes * count < size].sum(1)) / np.maximum(totals, 1e-300)


class CellsToPoints:
    """Interpolates to each point from the cells that are adjacent to any copy of it."""

    def __init__(self, cells: MeshLocations, counts: Array, ranks: Communicator) -> None:
        """Use only the cells with positive ``counts``."""
        self.points, self._ranks = cells.to_points(), ranks
        positions = self.points.compute_positions()
        keys = hash_rows(*positions.T)
        distinct, self._row_of_point = np.unique(keys, return_inverse=True)
        corners, starts = [np.empty(0, int)], [np.zeros(1, int)]
        for index, block in cells.blocks.items():
            offsets, point_ids = get_connectivity(block)
            starts.append(offsets[1:] + starts[-1][-1])
            corners.append(self._row_of_point[self.points.spans[index]][point_ids])
        rows, offsets = np.concatenate(corners), np.concatenate(starts)
        entries = np.repeat(counts > 0, np.diff(offsets)).astype(np.float32), rows, offsets
        self._incidence = scipy.sparse.csc_matrix(entries, (len(distinct), cells.size))

        nearby_keys = _exchange_keys(keys, positions, np.ones(len(keys), bool), ranks)
        nearby_keys[ranks.rank] = keys[:0]
        self._border = np.flatnonzero(np.isin(distinct, np.concatenate(nearby_keys)))
        self._all_border_keys = np.unique(np.concatenate(ranks.gather(distinct[self._border])))
        self._slots = np.searchsorted(self._all_border_keys, distinct[self._border])

    def __call__(self, values: Array) -> Array:
        """Map a row per cell to a row per point: the mode of labels, or the mean of numbers."""
        return self._compute_mode(values) if values.dtype.kind == "i" else self._average(values)

    def find_adjacent_cells(self, points: Array) -> Array:
        """Return the sorted indices of the cells that contribute to ``points``."""
        indicator = np.zeros(self._incidence.shape[0], np.float32)
        indicator[self._row_of_point[points]] = 1
        return np.flatnonzero(self._incidence.T @ indicator)

    def average_at_points(self, points: Array, cells: Array, values: Array) -> Array:
        """Return at ``points`` the mean of ``values``, which are known only at ``cells``."""
        all_values = np.full(self._incidence.shape[1], np.nan, np.float32)
        all_values[cells] = values
        return self._average(all_values)[points]

    @np.errstate(all="ignore")
    def _average(self, values: Array) -> Array:
        is_finite = np.isfinite(values)
        sums = self._sum_cells(np.where(is_finite, values, 0).astype(float))
        return (sums / self._sum_cells(is_finite)).astype(values.dtype)[self._row_of_point]

    def _compute_mode(self, labels: Array) -> Array:
        mode, max_votes = np.full(self._incidence.shape[0], -1, labels.dtype), np.zeros(1)
        for label in [*range(max(self._ranks.gather(labels.max(initial=-1))) + 1), -1]:
            votes = self._sum_cells(labels == label)
            mode[votes > max_votes] = label
            max_votes = np.maximum(votes, max_votes)
        return mode[self._row_of_point]

    def _sum_cells(self, values: Array) -> Array:
        sums = self._incidence @ values
        if len(self._all_border_keys):
            border_sums = np.zeros((len(self._all_border_keys), *sums.shape[1:]))
            border_sums[self._slots] = sums[self._border]
            sums[self._border] = self._ranks.sum(border_sums)[self._slots]
        return sums
