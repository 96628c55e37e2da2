"""A VTK input as a `SnapshotSource`: which steps and arrays to read, and reading them in tiles."""

from __future__ import annotations

import copy
import functools
import math
import re
import tempfile
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from ..algorithms.arrays import Array, compute_time_tolerance, match_times
from ..algorithms.errors import InputError, format_names
from ..algorithms.mixing.geometry import Association, Geometry
from ..algorithms.mixing.moments import Moments
from ..algorithms.mixing.settings import (
    MAX_TRACERS,
    REMAINDER,
    VELOCITY,
    VELOCITY_NAMES,
    SeriesSettings,
)
from ..algorithms.mixing.sums import SeriesSchema, compute_moments, split_into_tiles, to_slice
from ..algorithms.mixing.tracer_selection import detect_tracers, select_active_tracers
from ..algorithms.parallel import Communicator
from ..algorithms.summary.moments_diagnostics import MomentsCode
from ..formats import vtk_data
from ..formats.mesh_files import XML_SUFFIXES
from ..formats.mesh_formats import check_fluent_tracers
from ..formats.mesh_locations import MeshLocations, is_volume
from ..formats.mesh_series import open_index, open_numbered
from ..formats.vtk_data import VALID_MASK, get_blocks, to_numpy
from .mesh_geometry import CellsToPoints, MeshGeometry, compute_location_counts
from .pipeline import Upstream

ProgressCallback = Callable[[float], None]
Tiles = Iterator[Array]

_NUMBERED_NAME = re.compile(r"(.+?)[_.\-]?(\d+)")
_TIME_NAMES = ("time", "times", "timevalue", "timevalues", "timesteps", "t")
_GUESS_FRACTIONS = (1, 0.55, 0.8, 0.3)  # of the run; the later ones in case a snapshot is invalid
_MAX_CACHE_BYTES = 1 << 30


class _MissingTracersError(InputError):
    """The point data, or the cell data, lack the tracers; the other may have them."""


def ignore_progress(fraction: float) -> None:
    pass


def open_mesh_source(
    upstream: Upstream,
    data: Any,
    settings: SeriesSettings,
    ranks: Communicator,
    fuel: str = "",
    is_for_saving: bool = False,
    steps: Array | None = None,
    interpolate: bool = True,
) -> MeshSource:
    """Select the arrays from ``data``, the input at one step, and by default also the ``steps``.

    With ``interpolate``, the points of an OpenFOAM case take the mean of their cells.
    """
    min_steps, is_truncated = 1 if is_for_saving else 2, False
    if (is_temporal := len(upstream.times) >= min_steps) and steps is None:
        steps, replaced_count = select_latest_steps(upstream, settings)
        if replaced_count:
            MomentsCode.STEPS_REPLACED.emit(count=replaced_count)
        if not is_for_saving and len(steps) > 2 and max(ranks.gather(len(get_blocks(data)))) > 1:
            # A parallel solver that is killed while it writes leaves a step that lacks blocks.
            last, data = (fetch_copy(upstream, t, ranks) for t in upstream.times[steps[[-1, 0]]])
            if is_truncated := bool(ranks.sum(_count_blocks(last) - _count_blocks(data)) < 0):
                MomentsCode.INCOMPLETE_STEP_EXCLUDED.emit(time=upstream.times[steps[-1]])
                steps = steps[:-1]
    names, errors = [*settings.tracers, *([] if fuel in ("", REMAINDER) else [fuel])], []
    data, prefer_cells = _copy_data(data), settings.association != "points"
    sources = _create_sources(upstream, data, prefer_cells, is_temporal, interpolate, ranks)
    sources.sort(key=lambda source: source.count_matches(names), reverse=True)
    if fuel == REMAINDER and not settings.tracers:
        raise InputError(
            f"Choose the tracers, of which the fuel is the {REMAINDER}. The arrays are "
            f"{format_names(sources[0].components | sources[1].components)}."
        )
    for source in sources[: 1 if settings.tracers else None]:
        try:
            tracers, averaged = source.validate_names(names, settings)
            source.select_steps(tracers, settings, steps, min_steps)
            tracers = tracers if settings.tracers else source.detect_tracers(fuel, settings.density)
        except _MissingTracersError as error:
            errors.append(error)
            continue
        check_fluent_tracers(upstream.list_producers(), tracers, ranks)
        source.select_arrays(tracers, averaged, settings, is_for_saving)
        source.is_truncated = is_truncated
        return source
    raise errors[0]


def _create_sources(
    upstream: Upstream,
    data: Any,
    prefer_cells: bool,
    is_temporal: bool,
    interpolate: bool,
    ranks: Communicator,
) -> list[MeshSource]:
    """Return a source for the cell data and one for the point data, the preferred one first."""
    available = list_available_arrays(data, prefer_cells, ranks)
    if not any(arrays.components for arrays in available):
        if ranks.sum(any(block.IsA("vtkTable") for block in get_blocks(data).values())):
            raise InputError("The input is a table. Mixing needs points or cells with the tracers.")
        where = f" at {upstream.describe_step(upstream.requested_time)}" if is_temporal else ""
        raise InputError(f"The input is empty{where}: its file may be missing or corrupt.")
    source_type = MeshSource if is_temporal else _HistorySource
    sources = [source_type(upstream, data, arrays, ranks) for arrays in available]
    # ParaView puts a pass-through post filter behind every source.
    reader = next(item for item in upstream.list_producers() if not item.IsA("vtkPVPostFilter"))
    if is_temporal and interpolate and not prefer_cells and reader.IsA("vtkOpenFOAMReader"):
        sources[0] = _InterpolatedSource(upstream, data, available[1], ranks)
        MomentsCode.POINTS_INTERPOLATED.emit()
    return sources


def select_steps(times: Array, settings: SeriesSettings) -> Array:
    """Return the indices of the ``times`` within the time range, at the stride."""
    low, high = settings.time_range or (-np.inf, np.inf)
    tolerance = compute_time_tolerance(times, times)
    is_inside = (times + tolerance >= low) & (times - tolerance <= high)
    return np.flatnonzero(is_inside)[:: settings.stride]


def select_latest_steps(upstream: Upstream, settings: SeriesSettings) -> tuple[Array, int]:
    """Return `select_steps` of the latest run, and the number of steps that a restart replaces.

    ParaView's readers sort the times of a list of files, which interleaves a restart with the
    steps that it replaces. Our own reader of the same files separates them.
    """
    times, intervals = upstream.times, np.diff(upstream.times)
    latest = np.arange(len(times))
    if len(times) > 2 and np.ptp(intervals) >= 0.01 * intervals.mean():
        for names in filter(None, map(_list_series_files, upstream.list_producers())):
            kept = _read_latest_times(names, times.tobytes())
            if len(kept) and match_times(kept, times).all():  # Otherwise a filter changed them.
                latest = np.flatnonzero(match_times(times, kept))
    return latest[select_steps(times[latest], settings)], len(times) - len(latest)


def _list_series_files(producer: Any) -> tuple[str, ...]:
    """Return the index file of one of ParaView's readers, or else its numbered XML files."""
    if producer.IsA("vtkXMLCollectionReader"):
        return (producer.GetFileName(),)
    if not producer.IsA("vtkFileSeriesReader"):
        return ()
    if (index := producer.GetMetaFileName()) and index.endswith(".series"):
        return (index,)
    names = tuple(map(producer.GetFileName, range(producer.GetNumberOfFileNames())))
    return names if all(Path(name).suffix in XML_SUFFIXES for name in names) else ()


@functools.lru_cache(4)
def _read_latest_times(names: tuple[str, ...], cache_key: bytes) -> Array:
    paths = list(map(Path, names))
    with suppress(InputError, OSError):  # ParaView's reader reports a fault in the files.
        return (open_numbered(paths) if len(paths) > 1 else open_index(paths[0])).times
    return np.empty(0)


def fetch_copy(upstream: Upstream, time: float, ranks: Communicator) -> Any:
    with ranks.share_errors():
        return _copy_data(upstream.fetch(time))


def _copy_data(data: Any) -> Any:
    vtk_data.copy_blocks(data, duplicate := data.NewInstance())
    return duplicate


def list_data_sets(data: Any) -> list[Any]:
    """Return the blocks of ``data`` that have points."""
    blocks = get_blocks(data).values()
    return [block for block in blocks if block.IsA("vtkDataSet") and block.GetNumberOfPoints()]


def _count_blocks(data: Any) -> int:
    return sum(
        any(block.GetAttributes(association).GetNumberOfArrays() for association in Association)
        for block in list_data_sets(data)
    )


@dataclass(frozen=True)
class AvailableArrays:
    """The numeric arrays on the points, or on the cells, with their numbers of components."""

    association: Association
    components: dict[str, int]

    @property
    def scalars(self) -> list[str]:
        return [name for name, count in self.components.items() if count == 1]

    def find_histories(self) -> dict[str, list[str]]:
        """Return the arrays of each history on a static mesh: one wide, or many numbered."""
        numbered: dict[str, dict[int, str]] = defaultdict(dict)
        for match in filter(None, map(_NUMBERED_NAME.fullmatch, self.scalars)):
            numbered[match[1]][int(match[2])] = match[0]
        histories = {name: [name] for name, count in self.components.items() if count > 1}
        for stem, members in numbered.items():
            # PS1 and PS2 are two tracers, and not a history of PS.
            if len(members) > 2 or not members[min(members)].removeprefix(stem).isdigit():
                histories[stem] = [members[number] for number in sorted(members)]
        return histories


def list_available_arrays(
    data: Any, prefer_cells: bool, ranks: Communicator
) -> list[AvailableArrays]:
    """Return the arrays of the points and of the cells on any rank, the preferred ones first."""
    available = []
    for association in sorted(Association, reverse=prefer_cells):
        local = {
            name: array.GetNumberOfComponents()
            for block in list_data_sets(data)
            if block.GetNumberOfElements(association)
            for name, array in vtk_data.get_vtk_arrays(block.GetAttributes(association)).items()
            if array.IsA("vtkDataArray") and not (array.IsA("vtkBitArray") or name[:3] == "vtk")
        }
        components = {name: count for part in ranks.gather(local) for name, count in part.items()}
        available.append(AvailableArrays(association, components))
    return available


class MeshArrays:
    """Reads snapshots of the point data or cell data of a fixed mesh, ``data`` at ``time``."""

    # Set by `select_arrays`
    schema: SeriesSchema
    locations: MeshLocations
    geometry: MeshGeometry

    def __init__(self, data: Any, time: float, arrays: AvailableArrays, ranks: Communicator):
        self.data, self._time, self._ranks = data, time, ranks
        self._arrays, self.components = arrays, arrays.components

    def resolve_name(self, name: str) -> str:
        return name

    def _describe_step(self, time: float) -> str:
        return f"t = {time:g}"

    def _create_missing_error(self, message: str) -> InputError:
        where, names = self._describe_step(self._time), format_names(self.components)
        return _MissingTracersError(f"{message} at {where}. The arrays are {names}.")

    def count_matches(self, names: Sequence[str]) -> tuple[int, bool]:
        """Return how many of ``names`` exist, and whether there are any arrays."""
        count = sum(self.resolve_name(name) in self.components for name in names)
        return count, bool(self.components)

    def validate_names(self, names: Sequence[str], settings: SeriesSettings) -> list[list[str]]:
        """Return the tracers ``names``, and the averaged arrays with any density last."""
        averaged = [name for name in settings.averaged if name not in (VELOCITY, settings.density)]
        if VELOCITY in settings.averaged:
            vectors = [name for name, count in self.components.items() if count == 3]
            averaged += [name for name in vectors if name.lower() in VELOCITY_NAMES][:1]
        density = [self.resolve_name(settings.density)] if settings.density else []
        tracers = list(dict.fromkeys(map(self.resolve_name, names)))
        averaged = list(dict.fromkeys([*map(self.resolve_name, averaged), *density]))
        for name in (*tracers, *averaged):
            if name not in self.components:
                raise self._create_missing_error(f"There is no array {name!r} beside the tracers")
            if name in density and (self.components[name] > 1 or name in tracers):
                raise InputError(f"The density {name!r} must be a scalar, and none of the tracers.")
            if name in tracers and (count := self.components[name]) > 1:
                raise InputError(f"{name!r} has {count} components, and a tracer must be a scalar.")
        return [tracers, averaged]

    def select_arrays(
        self, tracers: list[str], averaged: list[str], settings: SeriesSettings, is_for_saving: bool
    ) -> None:
        self.locations = self._find_locations(tracers)
        if self._ranks.sum(self.locations.skipped_patch_count):
            MomentsCode.PATCHES_EXCLUDED.emit()
        # The spatial sums of saved moments include boundary faces, and new ones must match them.
        mesh = MeshGeometry(self.locations, self.data, self._ranks, not is_for_saving)
        sizes = np.maximum(mesh.counts, 0) if mesh.sizes is None else mesh.sizes
        self.geometry = mesh
        self.schema = SeriesSchema(
            tuple(tracers),
            Geometry(mesh.counts, sizes, positions=mesh.positions if is_for_saving else None),
            tuple((name, self.components[name]) for name in averaged if name not in tracers),
            is_favre=bool(settings.density),
            is_interpolated=self.locations.association != self._arrays.association,
            has_explicit_start=bool(settings.time_range),
        )

    def _find_locations(self, names: Sequence[str]) -> MeshLocations:
        """Skip the other blocks beside a volume: they are its boundary patches or cuts."""
        locations = MeshLocations(self.data, self._arrays.association, names)
        if not self._ranks.sum(any(map(is_volume, locations.blocks.values()))):
            return locations
        return MeshLocations(self.data, self._arrays.association, names, only_volumes=True)

    def allocate_tile(self, locations: MeshLocations, names: Sequence[str], length: int) -> Array:
        """Return an uninitialised tile of ``length`` snapshots in the precision of the arrays."""
        attributes = map(locations.get_attributes, list_data_sets(self.data))
        arrays = [item.GetArray(name) for item in attributes for name in names]
        dtypes = {to_numpy(array).dtype for array in arrays if array is not None}
        shape = sum(self.components[name] for name in names), length, locations.size
        return np.empty(shape, np.result_type("f4", *dtypes))

    def read_snapshot(
        self, locations: MeshLocations, names: Sequence[str], data: Any, time: float, out: Array
    ) -> None:
        """Copy the arrays ``names`` of ``data`` to ``(channels, locations)``."""
        for attributes, span in self._check_blocks(locations, data, time):
            start = 0
            # One array at a time: keeping many alive triggers the garbage collector.
            for name in names:
                width = self.components[name]
                target = out[start, span] if width == 1 else out[start : start + width, span].T
                values = np.asarray(attributes.GetArray(name))  # faster than vtk_to_numpy
                if values.shape != target.shape:
                    raise InputError(
                        f"The array {name!r} is missing or truncated at "
                        f"{self._describe_step(time)}: its file may be corrupt, or a block may "
                        "lack it. Repair that, or exclude the step or the block."
                    )
                target[...], start = values, start + width
            if attributes.HasArray(VALID_MASK):
                out[:, span][:, to_numpy(attributes.GetArray(VALID_MASK)) == 0] = np.nan

    def _check_blocks(self, locations: MeshLocations, data: Any, time: float) -> list[Any]:
        """Verify that the mesh is unchanged, and return each block's attributes and span."""
        blocks, describe = get_blocks(data), self._describe_step
        if any(locations.accepts_block(blocks[index]) for index in blocks.keys() - locations.spans):
            raise InputError(
                f"A block is missing, empty or without the tracers at {describe(self._time)}, "
                f"though not at {describe(time)}: its file may be corrupt. Repair it, or exclude "
                "that step with the time range."
            )
        for index, span in locations.spans.items():
            block, expected = blocks.get(index), span.stop - span.start
            if block is None or not (count := block.GetNumberOfElements(locations.association)):
                raise InputError(
                    f"The mesh is empty at {describe(time)}: its file may be corrupt. "
                    "Repair it, or exclude it with the time range."
                )
            if count != expected or not locations.matches_block(index, block):
                change = f"{count} {locations.association.plural}, not {expected}"
                raise InputError(
                    f"The mesh changes at {describe(time)}, against {describe(self._time)}: "
                    f"{change if count != expected else 'it moves or is renumbered'}. "
                    "Resample the series onto one fixed mesh first."
                )
        return [(locations.get_attributes(blocks[i]), span) for i, span in locations.spans.items()]


class MeshSource(MeshArrays):
    """The `SnapshotSource` of an input with time steps. Its methods are collective."""

    # Set by `select_steps`
    _input_times: Array
    _steps: Array  # indices into the input's times
    _last_steps: Array  # those of the last pass

    def __init__(self, upstream: Upstream, data: Any, arrays: AvailableArrays, ranks: Communicator):
        super().__init__(data, upstream.requested_time, arrays, ranks)
        self._upstream, self.is_time_series = upstream, True
        self.is_truncated = False  # The last step lacks blocks, and is not selected.
        self.inactive_names: Sequence[str] = ()  # guessed tracers that were zero in the examples
        self.on_progress: ProgressCallback = ignore_progress
        self.cache_tiles = False  # so that `read_histories` needs no second pass
        self._cache: _TileCache | None = None

    @property
    def times(self) -> Array:
        return self._input_times[self._steps]

    def _describe_step(self, time: float) -> str:
        return self._upstream.describe_step(time)

    def _get_input_times(self, tracers: list[str]) -> Array:
        return self._upstream.times

    def select_steps(
        self, tracers: list[str], settings: SeriesSettings, steps: Array | None, min_count: int
    ) -> None:
        self._input_times = times = self._get_input_times(tracers)
        self._steps = select_steps(times, settings) if steps is None else steps
        if len(self._steps) < min_count:
            raise InputError(
                f"time_range={settings.time_range} and stride={settings.stride} leave "
                f"{'only one time step' if len(self._steps) else 'none'} of the {len(times)} from "
                f"{times[0]:g} to {times[-1]:g}. Widen them."
            )

    def detect_tracers(self, fuel: str, density: str) -> list[str]:
        """Return the tracers in the input's order, including `inactive_names`."""
        fuel, density, count = self.resolve_name(fuel), self.resolve_name(density), len(self._steps)
        for end in dict.fromkeys(math.ceil(fraction * count) for fraction in _GUESS_FRACTIONS):
            examples = self._read_examples(self._steps[:end])
            if detected := detect_tracers(*examples, fuel, self._ranks, density):
                active, inactive = detected
                self.inactive_names = inactive = inactive[: max(MAX_TRACERS - len(active), 0)]
                if not inactive:
                    MomentsCode.TRACERS_GUESSED.emit(names=tuple(active))
                return [name for name in self.components if name in active + inactive]
        scalars = f"scalars with {fuel!r}" if fuel else "scalars"
        raise self._create_missing_error(
            f"Choose the tracers: no one set of {scalars} clearly sums to 1"
        )

    def _read_examples(self, steps: Array) -> tuple[list[str], Array]:
        """Return the candidate tracers, and ``(names, observations)`` from the last ``steps``."""
        locations = MeshArrays._find_locations(self, names := self._arrays.scalars)
        count = min(1 + 100 // int(max(self._ranks.sum(locations.size), 1)), len(steps))
        sample, parts = slice(None, None, 1 + locations.size // 20_000), []
        for time in self._input_times[steps[:: -(len(steps) // count)][:count]]:
            with self._ranks.share_errors():
                self._check_blocks(locations, data := self._upstream.fetch(time), time)
                is_valid = locations.read_array(data, VALID_MASK, 1)[sample] > 0
                rows = [locations.read_array(data, name, np.nan)[sample] for name in names]
                parts.append(np.reshape(rows, (len(names), len(is_valid)))[:, is_valid])
        return names, np.hstack(parts)

    def read_first_pass(self, extra_steps: Sequence[int] = ()) -> Moments:
        """Read the steps and any ``extra_steps``, and drop the tracers that stay inactive."""
        source = copy.copy(self) if len(extra_steps) else self
        source._steps = np.append(self._steps, np.array(extra_steps, int))
        moments = compute_moments(source, ranks=self._ranks)
        if self.inactive_names:
            names = select_active_tracers(moments, self.inactive_names, self._ranks)
            self.schema, self.inactive_names = replace(self.schema, names=names), ()
            MomentsCode.TRACERS_GUESSED.emit(names=names)
            return moments.select_tracers(names)
        return moments

    def read_tiles(self, indices: Array) -> Tiles:
        self._last_steps = self._steps[indices]
        return self._read_cached(self.schema.array_names, self.cache_tiles)

    def are_histories_cached(self) -> bool:
        is_cached = self._cache.is_complete if self._cache else not self.is_time_series
        return not self._ranks.sum(not is_cached)

    def read_histories(self, locations: list[int]) -> Array:
        """Return ``(tracers and any density, locations, snapshots)`` of the last pass."""
        names = self.schema.history_names
        if self._cache and self.are_histories_cached():
            tiles, rows = self._cache.read_tiles(), [*map(self._cache.names.index, names)]
        else:
            tiles, rows = self._read_cached(names, True), [*range(len(names))]
        return np.hstack([tile[..., locations] for tile in tiles])[rows].swapaxes(1, 2)

    def _read_cached(self, names: list[str], use_cache: bool) -> Tiles:
        steps, count, self._cache = self._last_steps, len(self.schema.names), None
        tiles = self._read_steps(self.locations, names, steps)
        byte_count = 4 * self.locations.size * len(steps) * count
        if use_cache and self.is_time_series and self._ranks.sum(byte_count) <= _MAX_CACHE_BYTES:
            self._cache = _TileCache(self.schema.history_names)
            return self._cache.write_through(tiles, [*range(count), -1][: len(self._cache.names)])
        return tiles

    def _split_steps(self, locations: MeshLocations, steps: Array) -> list[Array]:
        """Split alike on all ranks, as they communicate between tiles."""
        return split_into_tiles(steps, max(self._ranks.gather(locations.size)))

    def _read_steps(self, locations: MeshLocations, names: list[str], steps: Array) -> Tiles:
        """Yield tiles in one reused array, as fresh memory is slow to fill."""
        parts = self._split_steps(locations, steps)
        tile, start = self.allocate_tile(locations, names, max(map(len, parts))), 0
        with self._upstream.restore_progress_range():
            for part in parts:
                self._upstream.set_progress_range(start / len(steps), 0)
                for row, time in enumerate(self._input_times[part].tolist()):
                    # Synchronise every step, as readers and filters upstream may be collective.
                    with self._ranks.share_errors():
                        self.on_progress((start + row) / len(steps))
                        data = self._upstream.fetch(time)
                        self.read_snapshot(locations, names, data, time, tile[:, row])
                start += len(part)
                yield tile[:, : len(part)]


class _InterpolatedSource(MeshSource):
    """Cell data at the points. OpenFOAM's reader would interpolate each subdomain separately."""

    def _find_locations(self, names: Sequence[str]) -> MeshLocations:
        return super()._find_locations(names).to_points()

    def _read_steps(self, locations: MeshLocations, names: list[str], steps: Array) -> Tiles:
        cells = super()._find_locations(names)
        counts = compute_location_counts(cells, self.data, self._ranks)
        interpolate = CellsToPoints(cells, counts, self._ranks)
        for tile in super()._read_steps(cells, names, steps):
            yield np.array([interpolate(channel.T).T for channel in tile])


class _HistorySource(MeshSource):
    """A static mesh whose arrays each hold a whole history."""

    def __init__(self, upstream: Upstream, data: Any, arrays: AvailableArrays, ranks: Communicator):
        super().__init__(upstream, data, arrays, ranks)
        self._members, widths = arrays.find_histories(), arrays.components
        self._lengths = {key: sum(widths[n] for n in names) for key, names in self._members.items()}
        self.components, self.is_time_series = dict.fromkeys(self._members, 1), False

    def resolve_name(self, name: str) -> str:
        """Take any one of a history's numbered arrays for the history."""
        return next((stem for stem, members in self._members.items() if name in members), name)

    def _create_missing_error(self, message: str) -> InputError:
        return _MissingTracersError(
            f"The input has only one time step, so its arrays must hold histories. {message}. "
            f"The histories are {format_names(self.components)}."
        )

    def _get_input_times(self, tracers: list[str]) -> Array:
        """Return the times in the field data, or else the indices of the steps."""
        if not self._members:
            raise self._create_missing_error("Mixing needs a time series")
        length = self._lengths[tracers[0]] if tracers else max(self._lengths.values())
        local = [
            times.ravel().astype(float)
            for holder in (self.data, *get_blocks(self.data).values())
            for name, times in vtk_data.read_arrays(holder.GetFieldData()).items()
            if name.lower() in _TIME_NAMES and times.size == length and times.dtype.kind in "fiu"
        ]
        stored = [times for part in self._ranks.gather(local[:1]) for times in part]
        return stored[0] if stored else np.arange(float(length))

    def _find_locations(self, names: Sequence[str]) -> MeshLocations:
        return super()._find_locations([self._members[name][0] for name in names])

    def _read_examples(self, steps: Array) -> tuple[list[str], Array]:
        longest = max(self._lengths.values())
        names = [name for name, length in self._lengths.items() if length == longest]
        locations = self._find_locations(names)
        with self._ranks.share_errors():
            tile = self._read_tile(locations, names, steps[:: -max(len(steps) // 6, 1)][:6])
        return names, tile.reshape(len(names), -1)[:, :: 1 + locations.size // 4000]

    def _read_steps(self, locations: MeshLocations, names: list[str], steps: Array) -> Tiles:
        if len({self._lengths[name] for name in names}) > 1:
            lengths = ", ".join(f"{name} has {self._lengths[name]}" for name in names)
            raise InputError(f"The histories differ in their numbers of steps: {lengths}.")
        for part in self._split_steps(locations, steps):
            with self._ranks.share_errors():
                self.on_progress(np.searchsorted(steps, part[0]) / len(steps))
                tile = self._read_tile(locations, names, part)
            yield tile

    def _read_tile(self, locations: MeshLocations, names: list[str], steps: Array) -> Array:
        def read_rows(attributes: Any, name: str) -> Array:
            members = self._members[name]
            used = [members[step] for step in steps] if len(members) > 1 else members
            if missing := [member for member in used if not attributes.HasArray(member)]:
                raise InputError(f"The array {missing[0]!r} is missing from one of the blocks.")
            arrays = [to_numpy(attributes.GetArray(member)) for member in used]
            return np.array(arrays) if len(members) > 1 else arrays[0][:, to_slice(steps)].T

        blocks = get_blocks(self.data)
        attributes = [locations.get_attributes(blocks[index]) for index in locations.spans]
        parts = [np.array([read_rows(item, name) for name in names]) for item in attributes]
        parts = parts or [np.empty((len(names), len(steps), 0))]
        tile = parts[0] if len(parts) == 1 else np.concatenate(parts, axis=2)
        is_valid = locations.read_array(self.data, VALID_MASK, 1) > 0
        return tile if is_valid.all() else np.where(is_valid, tile, np.nan)


class _TileCache:
    """Tiles in an anonymous temporary file, so that memory does not grow with the steps."""

    def __init__(self, names: list[str]) -> None:
        self._file = tempfile.TemporaryFile(buffering=0)  # noqa: SIM115
        self._tiles: list[tuple[int, tuple[int, ...], np.dtype]] = []  # offset, shape and type
        self.names, self.is_complete = names, True  # It is incomplete once its disk is full.

    def __del__(self) -> None:
        self._file.close()

    def write_through(self, tiles: Tiles, channels: list[int]) -> Tiles:
        for tile in tiles:
            if self.is_complete:
                try:
                    np.save(self._file, part := np.ascontiguousarray(tile[channels]))
                    self._tiles.append((self._file.tell() - part.nbytes, part.shape, part.dtype))
                except OSError:
                    self.is_complete = False
                    self._file.close()
            yield tile

    def read_tiles(self) -> Tiles:
        """Map the file, so that only the pages that are indexed are read."""
        memory = np.memmap(self._file, np.uint8, "r")
        return (np.ndarray(shape, dtype, memory, offset) for offset, shape, dtype in self._tiles)
