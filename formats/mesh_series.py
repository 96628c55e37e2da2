"""From the paths that a user names to a series of meshes: which files, at which times."""

import functools
import json
import os
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path
from typing import Any, NamedTuple
from xml.etree import ElementTree

import numpy as np

from ..algorithms.arrays import Array
from ..algorithms.diagnostics import collect_diagnostics
from ..algorithms.errors import InputError
from ..algorithms.parallel import get_thread_count
from ..algorithms.summary.reader_diagnostics import ReaderCode
from .file_access import get_natural_sort_key, get_suffix, list_series_entries, number_paths
from .mesh_files import XML_SUFFIXES, MeshFile, MeshSeries, check_final_newline, combine_blocks
from .mesh_formats import NekFiles, find_mesh_format, open_mesh_file, read_mesh
from .moments_file import is_saved_moments, verify_checksum
from .point_tables import TABLE_SUFFIXES, open_table_series
from .reader_settings import TextSettings
from .time_axis import resolve_restarts, spread_repeated_times
from .vtk_data import get_blocks, get_vtk_arrays

ENSIGHT_SUFFIXES = (".case", ".encas")
_LIST_SUFFIXES = (".pvd", ".series")
INDEX_SUFFIXES = (*_LIST_SUFFIXES, *ENSIGHT_SUFFIXES, NekFiles.index_suffix)
_MAX_RESTARTS_PER_STEP = 0.25  # A list whose times decrease more often is merely unsorted.
_MAX_PREFETCH_KILOBYTES = 256 << 10  # unless a single step is larger
_PREFETCH_STEPS_PER_THREAD = 2  # one in progress and one queued


class _Entry(NamedTuple):
    """One file's contribution to one step."""

    time: float
    path: Path
    part: Hashable = None  # distinguishes the files of one step
    stored_time: float | None = None  # selects the step within the file


def is_mesh_path(path: Path) -> bool:
    """Return whether ``path`` is a mesh or a series of them, rather than a table of signals."""
    has_mesh_suffix = get_suffix(path) in (*INDEX_SUFFIXES, ".foam", ".raw", ".xy")
    return path.is_dir() or has_mesh_suffix or find_mesh_format(path) is not None


def find_series_files(directory: Path) -> list[Path]:
    """Return the only index file, or else the steps without logs, heavy data or Fluent cases."""
    entries = list_series_entries(directory)
    if not (paths := [path for path in entries if path.is_file() or find_mesh_format(path)]):
        content = f"only directories such as {entries[0]}" if entries else "nothing"
        raise InputError(f"{directory} is no series of meshes: it holds {content}.")
    if len(index_paths := [path for path in paths if path.suffix in INDEX_SUFFIXES]) == 1:
        return index_paths
    groups = defaultdict(list)  # Detecting a format opens the file, so one per group is tested.
    for path in paths:
        groups["".join(re.findall(r"\.[a-z]+", path.name))].append(path)
    meshes = [path for group in groups.values() if find_mesh_format(group[0]) for path in group]
    return [path for path in meshes if path.name.endswith(".dat.h5")] or meshes or paths


def open_files(paths: Sequence[Path], settings: TextSettings, by_directory: bool) -> MeshSeries:
    """Open an index, or numbered meshes or tables. See `number_paths` for ``by_directory``."""
    path = min(paths)
    if len(paths) == 1 and path.suffix in _LIST_SUFFIXES:
        return open_index(path)
    if len(paths) == 1 and is_saved_moments(path):
        verify_checksum(path)
    if path.is_file() and get_suffix(path) in TABLE_SUFFIXES and not find_mesh_format(path):
        return open_table_series(paths, settings, by_directory)
    return open_numbered(paths, by_directory)


def open_index(path: Path) -> MeshSeries:
    """Open a ``.pvd`` or ``.series`` file."""
    try:
        entries = [
            _Entry(float(time), path.parent / name.replace("\\", "/"), part)
            for time, name, part in _parse_index(path)
        ]
    except (ElementTree.ParseError, ValueError, KeyError, TypeError, AttributeError) as error:
        raise InputError(f"{path} is not a readable list of time steps ({error}).") from None
    if not entries or not np.isfinite([entry.time for entry in entries]).all():
        raise InputError(f"{path} lists no time steps, or one whose time is not finite.")
    names = [str(entry.path) for entry in entries]
    if names == sorted(names):  # A script listed a directory, in which 10 precedes 2.
        entries.sort(key=lambda entry: get_natural_sort_key(entry.path))
    with collect_diagnostics() as diagnostics:
        times, load = _build_steps(path, list(_assign_parts(entries)), _create_file_opener())
    return MeshSeries(times, load, diagnostics)


def open_numbered(paths: Sequence[Path], by_directory: bool = False) -> MeshSeries:
    """Open one file or numbered files. Stored times override numbers that are only counters."""
    first_path = min(paths, key=get_natural_sort_key)
    source = os.path.commonpath([path.absolute() for path in paths])
    file, open_file = open_mesh_file(first_path), _create_file_opener()
    with collect_diagnostics() as diagnostics:
        if file.reads_all_steps:
            file = type(file)(*paths)
            entries = [_Entry(time, first_path, stored_time=time) for time in file.read_times()]
            times, load = _build_steps(source, entries or [_Entry(0.0, first_path)], lambda _: file)
        else:
            entries = [_Entry(*numbered) for numbered in number_paths(paths, by_directory)]
            entries = _apply_stored_times(source, entries, open_file) or entries
            times, load = _build_steps(source, entries, open_file)
    return MeshSeries(times, load, diagnostics)


def _create_file_opener() -> Callable[[Path], MeshFile]:
    """Cache the last file, which may hold many steps. XML files hold one, and load in threads."""
    open_cached = functools.lru_cache(1)(open_mesh_file)
    return lambda path: open_mesh_file(path) if path.suffix in XML_SUFFIXES else open_cached(path)


def _parse_index(path: Path) -> list[tuple[Any, str, Hashable]]:
    """Return each entry's time, file name and part."""
    if path.suffix != ".pvd":
        items = json.loads(path.read_bytes())["files"]
        return [(item["time"], item["name"], None) for item in items]
    items = [element.attrib for element in ElementTree.parse(path).iter("DataSet")]
    # A name identifies a part only if it recurs.
    do_names_recur = min(Counter(item.get("name") for item in items).values(), default=0) > 1
    keys = ("group", "part", "name") if do_names_recur else ("group", "part")
    return [(item.get("timestep", 0), item["file"], tuple(map(item.get, keys))) for item in items]


def _apply_stored_times(
    source: str, entries: list[_Entry], open_file: Callable[[Path], MeshFile]
) -> list[_Entry]:
    """Return the entries at their files' stored times, or none if the names' numbers apply."""

    def read_times(entry: _Entry) -> list[float] | None:
        try:
            return open_file(entry.path).read_times()
        except InputError:
            return None

    are_counters = all(entry.time.is_integer() for entry in entries)
    if not are_counters and len(read_times(entries[0]) or ()) < 2:
        return []
    if not any(map(read_times, entries[:2])):  # The first file may be corrupt.
        return []
    stored = [(entry.path, read_times(entry)) for entry in entries]
    while stored[-1][1] is None:  # The newest files may still be being written.
        stored.pop()
    if timeless := [path for path, times in stored if not times]:
        read_mesh(timeless[0])  # This raises if the cause is corruption.
        ReaderCode.TIME_NOT_STORED.emit_for(timeless[0])
        return []
    timed = [_Entry(time, path, stored_time=time) for path, times in stored for time in times or ()]
    if len(timed) > 1 and len({entry.time for entry in timed}) == 1:
        return []
    incomplete = [entry.path.name for entry in entries[len(stored) :]]
    ReaderCode.FILES_INCOMPLETE.emit_for(source, names=incomplete, total=len(entries))
    return timed


def _assign_parts(entries: list[_Entry]) -> Iterator[_Entry]:
    """Treat unmarked files at one time as parts if they are different meshes.

    The first time determines the number of parts. Any further files at one time are a restart.
    """
    first_times: dict[Hashable, float] = {}
    first_paths: dict[Hashable, set[Path]] = defaultdict(set)
    for entry in entries:
        if entry.time == first_times.setdefault(entry.part, entry.time):
            first_paths[entry.part].add(entry.path)
    mesh_counts = {
        part: len(set(map(_compute_fingerprint, paths)) if len(paths) > 1 else paths)
        for part, paths in first_paths.items()
    }
    occurrences: Counter[Hashable] = Counter()
    for time, path, part, _ in entries:
        yield _Entry(time, path, (part, occurrences[time, part] % mesh_counts[part]))
        occurrences[time, part] += 1


def _compute_fingerprint(path: Path) -> Hashable:
    """Return properties of a mesh that distinguish it from others, and are constant in time."""
    return tuple(
        (
            block.GetBounds(),
            block.GetNumberOfCells(),
            block.GetPoint(0) if block.GetNumberOfPoints() else None,
            tuple(get_vtk_arrays(block.GetPointData())),
            tuple(get_vtk_arrays(block.GetCellData())),
        )
        for block in get_blocks(read_mesh(path)).values()
    )


def _build_steps(
    source: object, entries: list[_Entry], open_file: Callable[[Path], MeshFile]
) -> tuple[Array, Callable[[int], Any]]:
    """Return the times and the loader for entries in the order of writing. Parts become blocks."""
    parts: dict[Hashable, list[_Entry]] = defaultdict(list)
    for entry in entries:
        parts[entry.part].append(entry)
    by_time: dict[float, list[_Entry]] = defaultdict(list)
    for part in parts.values():
        decrease_count = np.count_nonzero(np.diff([entry.time for entry in part]) < 0)
        if decrease_count > max(_MAX_RESTARTS_PER_STEP * len(part), 1):
            part.sort(key=lambda entry: entry.time)
        times = np.array([entry.time for entry in part])
        rows, times = resolve_restarts(times, source, "steps", truncate=False)
        for row, time in zip(np.arange(len(part))[rows], times.tolist(), strict=True):
            by_time[time].append(part[row])
    steps = [by_time[time] for time in sorted(by_time)]

    def load_step(step: int) -> Any:
        for entry in steps[step]:
            check_final_newline(entry.path, entries[0].path)
        return combine_blocks([open_file(e.path).read_mesh(e.stored_time) for e in steps[step]])

    times = spread_repeated_times(np.array(sorted(by_time)), source)
    # Only VTK's XML readers are thread-safe.
    if get_thread_count() > 1 and all(entry.path.suffix in XML_SUFFIXES for entry in entries):
        return times, Prefetcher(load_step, len(steps))
    return times, load_step


class Prefetcher:
    """Wraps ``load(step)``. While the requested steps increase, it loads the next in threads."""

    def __init__(self, load: Callable[[int], Any], step_count: int) -> None:
        self._load, self._step_count = load, step_count
        self._pool = ThreadPoolExecutor(get_thread_count())
        self._futures: dict[int, Future[Any]] = {}
        self._previous_step = step_count  # so that the first request is not an increase
        self._depth = 0

    def __call__(self, step: int) -> Any:
        future = self._futures.pop(step, None)
        self._schedule_steps_after(step)
        mesh = future.result() if future else self._load(step)
        capacity = _MAX_PREFETCH_KILOBYTES // max(mesh.GetActualMemorySize(), 1)
        self._depth = min(_PREFETCH_STEPS_PER_THREAD * get_thread_count(), max(capacity, 1))
        return mesh

    def _schedule_steps_after(self, step: int) -> None:
        """Submit the steps that follow at the last stride, and cancel any others."""
        stride = step - self._previous_step
        self._previous_step = step
        next_steps = range(step + stride, self._step_count, stride) if stride > 0 else range(0)
        next_steps = next_steps[: self._depth]
        for obsolete_step in self._futures.keys() - next_steps:
            self._futures.pop(obsolete_step).cancel()
        for next_step in next_steps:
            if next_step not in self._futures:
                self._futures[next_step] = self._pool.submit(self._load, next_step)
