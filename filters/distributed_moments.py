"""Gathering moments from MPI ranks onto the first, and scattering saved ones back."""

from __future__ import annotations

from typing import Any

import numpy as np
import scipy
from vtkmodules.vtkCommonCore import vtkCharArray
from vtkmodules.vtkCommonDataModel import vtkMultiBlockDataSet, vtkUnstructuredGrid
from vtkmodules.vtkFiltersCore import vtkAppendFilter
from vtkmodules.vtkParallelCore import vtkCommunicator

from ..algorithms.arrays import Array
from ..algorithms.errors import InputError
from ..algorithms.mixing.geometry import Association
from ..algorithms.mixing.moments import Moments, assemble_pieces, select_locations
from ..algorithms.parallel import Communicator
from ..formats import vtk_data
from ..formats.mesh_locations import GHOST_ARRAY, MeshLocations
from ..formats.moments_file import POSITION_TOLERANCE, MeshMoments


def gather_moments(local: MeshMoments, ranks: Communicator) -> MeshMoments | None:
    """Return the assembled pieces of all ranks on the first, and None on the others."""
    if ranks.size == 1:
        return local
    with ranks.share_errors():
        blocks = vtk_data.get_blocks(local.mesh)
        meshes = [_serialize_block(blocks[index]) for index in local.locations.blocks]
    pieces = ranks.gather_on_root((meshes, local.moments))
    with ranks.share_errors():  # The first rank can run out of memory.
        if ranks.rank:
            return None
        mesh = vtkMultiBlockDataSet()
        for index, content in enumerate(content for meshes, _ in pieces for content in meshes):
            mesh.SetBlock(index, _deserialize_block(content))
        moments = assemble_pieces([moments for _, moments in pieces])
        return MeshMoments(mesh, MeshLocations(mesh, local.locations.association), moments)


def scatter_moments(saved: MeshMoments | None, positions: Array, ranks: Communicator) -> Moments:
    """Return the first rank's ``saved`` moments at this rank's ``positions``."""
    by_rank = ranks.gather_on_root(positions)
    pieces: list[Any] = [None] * ranks.size
    with ranks.share_errors():
        if saved:
            expected, actual = saved.locations.compute_positions(), np.concatenate(by_rank)
            distances, nearest = scipy.spatial.KDTree(expected).query(actual)
            distance = max(distances.max(), scipy.spatial.KDTree(actual).query(expected)[0].max())
            if distance > POSITION_TOLERANCE * np.ptp(expected, axis=0).max():
                raise InputError(
                    "The saved moments belong to another mesh than the run's: locations are up to "
                    f"{distance:g} apart. Name another file."
                )
            # Any copy of a duplicated point may be the nearest, and all copies are sampled.
            columns = np.split(nearest, np.cumsum([*map(len, by_rank)])[:-1])
            pieces = [
                select_locations(saved.moments, part, not i) for i, part in enumerate(columns)
            ]
    return ranks.exchange(pieces)[0]


def _serialize_block(block: Any) -> bytes:
    """Serialize the points, cells and ghost flags."""
    structure, buffer = vtk_data.copy_structure(block), vtkCharArray()
    for association in Association:
        if (flags := block.GetAttributes(association).GetArray(GHOST_ARRAY)) is not None:
            structure.GetAttributes(association).AddArray(flags)
    vtkCommunicator.MarshalDataObject(vtk_data.apply_filter(vtkAppendFilter(), structure), buffer)
    return vtk_data.to_numpy(buffer).tobytes()


def _deserialize_block(content: bytes) -> Any:
    buffer, grid = vtkCharArray(), vtkUnstructuredGrid()
    buffer.SetNumberOfValues(len(content))
    vtk_data.to_numpy(buffer).view(np.uint8)[:] = np.frombuffer(content, np.uint8)
    vtkCommunicator.UnMarshalDataObject(buffer, grid)
    return grid
