"""The moments file: moments with their mesh, in one VTK XML file that ParaView opens."""

from __future__ import annotations

import json
import re
import zlib
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from vtkmodules.vtkFiltersCore import vtkAppendFilter
from vtkmodules.vtkIOXML import vtkXMLPolyDataWriter, vtkXMLUnstructuredGridWriter

from ..algorithms.arrays import Array
from ..algorithms.errors import InputError
from ..algorithms.files import FilePath, write_atomically
from ..algorithms.mixing.batches import Batches, Observations, SpatialSums
from ..algorithms.mixing.geometry import Association
from ..algorithms.mixing.moments import LOCATION_FIELDS, Moments, select_locations
from ..algorithms.parallel import SERIAL, Communicator
from . import vtk_data
from .mesh_files import read_xml
from .mesh_locations import GHOST_ARRAY, MeshLocations, get_cell_ghosts
from .vtk_data import add_arrays, copy_structure, get_blocks

FORMAT_VERSION = 2
HEADER = "TurboRegimesMoments"
_LOCATION_IDS = "MomentsLocation"  # links the samples to their locations, even after a Clip
_ARRAY_PATTERN = re.compile(
    HEADER
    + r"|Moments(Mean|Covariance|Jumps|Head|Tail|Times|Location|Sample|Trace|Batch\w+)(_\d+)?"
)
_CHECKSUM_LINE = b"<!-- CRC-32 %08x -->\n"
POSITION_TOLERANCE = 1e-6  # relative to the mesh's longest side


@dataclass(frozen=True)
class MeshMoments:
    """Moments with the mesh that they belong to, which can be saved and merged.

    Attributes
    ----------
    mesh : vtkDataObject
    locations : MeshLocations
        Which of its points or cells the moments are of.
    moments : Moments
    """

    mesh: Any
    locations: MeshLocations
    moments: Moments

    @classmethod
    def on(cls, mesh: Any, moments: Moments) -> MeshMoments:
        """Attach moments to a mesh's points or, if their number matches those, to its cells."""
        for association in Association:
            if (locations := MeshLocations(mesh, association)).size == moments.n_locations:
                return cls(mesh, locations, moments)
        raise InputError(f"The mesh has neither {moments.n_locations} points nor that many cells.")

    def merge(self, other: MeshMoments) -> MeshMoments:
        """Return both series together; they must be of the same tracers on the same mesh."""
        self.check_mesh(other.locations)
        return replace(self, moments=self.moments.merge(other.moments))

    def check_mesh(self, other: MeshLocations) -> None:
        """Raise `InputError` unless ``other`` has the same positions in the same order."""
        expected, actual = self.locations.compute_positions(), other.compute_positions()
        tolerance = POSITION_TOLERANCE * np.ptp(expected, 0).max()
        if expected.shape != actual.shape or np.abs(expected - actual).max() > tolerance:
            sizes = [f"{part.size} {part.association.plural}" for part in (self.locations, other)]
            raise InputError(
                f"The moments belong to different meshes ({sizes[0]} and {sizes[1]}, or the same "
                "in other places). A case's points change with the box, planes or resampling, and "
                "when it is decomposed or reconstructed: keep to one form, or start anew."
            )

    def save(self, path: FilePath) -> None:
        """Write a ``.vtu`` file, or for a surface a ``.vtp``, replacing any existing one."""
        locations, suffix = self.locations, Path(path).suffix
        blocks = list(locations.blocks.values())
        if suffix == ".vtp" and len(blocks) == 1 and blocks[0].IsA("vtkPolyData"):
            mesh, writer = copy_structure(blocks[0]), vtkXMLPolyDataWriter()
        elif suffix != ".vtu" and suffix.startswith((".vt", ".pv")):
            raise InputError(f"These moments cannot be saved as {suffix}. Name the file .vtu.")
        else:
            mesh = copy_structure(vtk_data.apply_filter(vtkAppendFilter(), *blocks))
            writer = vtkXMLUnstructuredGridWriter()
        arrays, fields = _encode_moments(self.moments, locations.association)
        if (ghosts := locations.read_array(self.mesh, GHOST_ARRAY, 0)).any():
            arrays[GHOST_ARRAY] = ghosts.astype(np.uint8)
        add_arrays(locations.get_attributes(mesh), arrays)
        blocks = [get_blocks(self.mesh)[index] for index in locations.blocks]
        if (ghosts := np.concatenate([*map(get_cell_ghosts, blocks)])).any():
            add_arrays(mesh.GetCellData(), {GHOST_ARRAY: ghosts})  # They add to no point's size.
        add_arrays(mesh.GetFieldData(), fields)
        writer.SetInputData(mesh)
        writer.SetCompressorTypeToNone()  # Moments hardly compress, and it would dominate a save.
        writer.EncodeAppendedDataOff()
        writer.SetHeaderTypeToUInt64()
        with write_atomically(path) as temporary_path:
            writer.SetFileName(str(temporary_path))
            if not writer.Write() or writer.GetErrorCode():
                raise OSError(f"{path} could not be written. The disk may be full.")
            checksum = _compute_checksum(temporary_path, temporary_path.stat().st_size)
            with temporary_path.open("ab") as file:
                file.write(_CHECKSUM_LINE % checksum)


def load_moments(path: FilePath) -> MeshMoments:
    """Read a file written by `MeshMoments.save` or by ``turboregimes accumulate``.

    Parameters
    ----------
    path : path
        A ``.vtu`` or ``.vtp`` file, of this release or an earlier one.

    Returns
    -------
    MeshMoments
    """
    if not Path(path).is_file():
        raise InputError(f"{path} does not exist.")
    verify_checksum(Path(path))
    if (stored := extract_moments(read_xml(Path(path)))) is None:
        raise InputError(f"{path} holds no saved moments, or is damaged.")
    return stored


def is_saved_moments(path: Path) -> bool:
    """Return whether the start of a file names the `HEADER` array."""
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return HEADER.encode() in file.read(2048)


def verify_checksum(path: Path) -> None:
    """Reject a damaged file. A complete one without a checksum passes, as ParaView saves those."""
    length = max(path.stat().st_size - len(_CHECKSUM_LINE % 0), 0)
    with path.open("rb") as file:
        file.seek(length)
        tail = file.read()
    has_checksum = not re.search(rb"</VTKFile>\s*$", tail)
    if has_checksum and tail != _CHECKSUM_LINE % _compute_checksum(path, length):
        raise InputError(f"{path} is damaged or truncated.")


def _compute_checksum(path: Path, length: int) -> int:
    checksum = 0
    with path.open("rb") as file:
        while chunk := file.read(min(length - file.tell(), 1 << 20)):
            checksum = zlib.crc32(chunk, checksum)
    return checksum


def extract_moments(data: Any, ranks: Communicator = SERIAL) -> MeshMoments | None:
    """Return the moments that the VTK data object holds, or None if it holds none."""
    holders = (holder.GetFieldData() for holder in (data, *get_blocks(data).values()))
    local = next((vtk_data.read_arrays(item) for item in holders if item.HasArray(HEADER)), None)
    if (fields := next(filter(None, ranks.gather(local)), None)) is None:
        return None
    with ranks.share_errors():
        try:
            header = json.loads(fields[HEADER][0])
            if header["version"] > FORMAT_VERSION:
                raise ValueError(
                    f"their format version is {header['version']}, and this release reads up to "
                    f"{FORMAT_VERSION}. Upgrade turboregimes."
                )
            locations = MeshLocations(data, Association(header["association"]), [_LOCATION_IDS])
            moments = _decode_moments(header, fields, partial(locations.read_array, data))
        except (ValueError, KeyError, TypeError, IndexError, AttributeError) as error:
            raise InputError(f"The saved moments cannot be used: {error}") from None
    # Every rank has decoded the sums over all of space, which must count once.
    return MeshMoments(data, locations, select_locations(moments, slice(None), ranks.rank == 0))


def remove_stored_moments(block: Any) -> None:
    """Remove the arrays of saved moments from a copy of their mesh."""
    for attributes in (block.GetPointData(), block.GetCellData(), block.GetFieldData()):
        for name in filter(_ARRAY_PATTERN.fullmatch, vtk_data.get_vtk_arrays(attributes)):
            attributes.RemoveArray(name)


def _encode_moments(moments: Moments, association: int) -> tuple[dict[str, Array], dict[str, Any]]:
    """Return the arrays of the locations, and those of the field data."""
    sample, trace, batches = moments.observations, moments.trace, moments.batches
    header = {
        "version": FORMAT_VERSION,
        "tracers": moments.names,
        "averaged": moments.averaged,
        "association": association,
        "segments": len(moments.segments),
        "start_is_chosen": trace.has_explicit_start,
        "favre": moments.is_favre,
    } | ({"interpolated": True} if moments.is_interpolated else {})
    count = moments.n_locations
    arrays, fields = {_LOCATION_IDS: np.arange(count)}, {HEADER: np.array([json.dumps(header)])}
    for index, part in enumerate((moments, *moments.segments)):
        for field in LOCATION_FIELDS:
            arrays[_format_name(field, index)] = getattr(part, field).reshape(-1, count).T
        fields[_format_name("times", index)] = np.column_stack([part.times, part.weights])
    sample_rows = [sample.locations, sample.priorities, sample.values, sample.times]
    fields |= {
        "MomentsSample": np.vstack(sample_rows).T,
        "MomentsTrace": np.vstack([trace.times, trace.sums]).T,
        "MomentsBatchLocations": batches.locations,
        "MomentsBatchTimes": np.column_stack([batches.spans, batches.weights]),
        "MomentsBatchMean": batches.mean.ravel(),
        "MomentsBatchCovariance": batches.covariance.ravel(),
        "MomentsBatchDensity": batches.density.ravel() if moments.is_favre else np.empty(0),
        "MomentsBatchTotals": batches.totals.ravel(),
    }
    return arrays, {name: values for name, values in fields.items() if values.size}


def _format_name(field: str, index: int) -> str:
    """Name the array of the whole series if ``index`` is 0, or else of segment ``index - 1``."""
    return f"Moments{field.title()}" + (f"_{index - 1}" if index else "")


def _decode_moments(
    header: dict[str, Any], fields: dict[str, Array], read_array: Callable[[str], Array]
) -> Moments:
    """Decode the locations that remain in the mesh. Format version 1 lacks the optional keys."""
    names, ids = tuple(map(str, header["tracers"])), read_array(_LOCATION_IDS)
    averaged = tuple((str(name), int(width)) for name, width in header["averaged"])
    count, is_favre, order = len(names), bool(header.get("favre")), np.argsort(ids)
    channels, pairs = count + sum(dict(averaged).values()), count * (count + 1) // 2
    shapes = [(channels,), (pairs,), (2,), (2, channels), (2, channels)]

    def read_table(name: str, width: int = 1) -> Array:
        return fields.get(name, np.empty(0)).reshape(-1, width).T.copy()

    def find_columns(saved_ids: Array) -> Array:
        return order[np.searchsorted(ids, saved_ids, sorter=order)]

    def decode_series(index: int) -> list[Any]:
        times, weights = read_table(_format_name("times", index), 2)
        if not (len(times) and (np.diff(times) > 0).all() and (weights >= 0).all()):
            raise ValueError(f"{_format_name('times', index)} is damaged.")
        arrays = [
            read_array(_format_name(field, index)).T.reshape(*shape, len(ids))
            for field, shape in zip(LOCATION_FIELDS, shapes, strict=True)
        ]
        return [names, averaged, times, weights, *arrays]

    sample = read_table("MomentsSample", count + (2 if header["version"] == 1 else 3))
    if header["version"] == 1:  # Its observations have no times.
        sample = np.insert(sample, len(sample), read_table("MomentsTimes", 2)[0, 0], axis=0)
    sample = sample[:, np.isin(sample[0], ids)]
    observations = Observations(find_columns(sample[0]), sample[2:-1], sample[1], sample[-1])

    sums = read_table("MomentsTrace", 2 + 2 * count)
    batch_times = read_table("MomentsBatchTimes", 3)
    if not (
        (np.diff(sums[0]) > 0).all() and np.isfinite(sums).all() and (batch_times[2] >= 0).all()
    ):
        raise ValueError("MomentsTrace or MomentsBatchTimes is damaged.")
    trace = SpatialSums(sums[0], sums[1:], bool(header.get("start_is_chosen")))

    sampled = read_table("MomentsBatchLocations")[0]
    shape = batch_times.shape[1], len(sampled)
    density = fields["MomentsBatchDensity"] if is_favre and all(shape) else np.ones(shape)
    totals = np.full((shape[0], 1 + count, 1 + count), np.nan)
    totals.ravel()[:] = fields.get("MomentsBatchTotals", np.nan)
    batches = Batches(
        sampled,
        batch_times[:2].T,
        batch_times[2],
        read_table("MomentsBatchMean").reshape(count, *shape),
        read_table("MomentsBatchCovariance").reshape(pairs, *shape),
        density.reshape(shape),
        totals,
    ).select_locations(np.flatnonzero(np.isin(sampled, ids)))
    batches = replace(batches, locations=find_columns(batches.locations))

    shared_fields: dict[str, Any] = {
        "observations": observations,
        "trace": trace,
        "batches": batches,
        "is_favre": is_favre,
        "is_interpolated": bool(header.get("interpolated")),
    }
    segments = tuple(
        Moments(*decode_series(1 + index), **shared_fields).to_segment()
        for index in range(header.get("segments", 0))
    )
    shared_fields["segments"] = segments
    return Moments(*decode_series(0), **shared_fields)
