"""Series with a text table of points for each step, or one for each field and step."""

import functools
import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np

from ..algorithms.arrays import Array
from ..algorithms.diagnostics import Diagnostic, collect_diagnostics
from ..algorithms.errors import InputError, format_names
from ..algorithms.summary.reader_diagnostics import ReaderCode
from . import file_access as files
from .delimited import create_channels, infer_layout
from .mesh_files import MeshSeries, check_final_newline, create_point_cloud
from .reader_settings import TextSettings
from .text_table import TextTable
from .vtk_data import add_arrays, copy_structure

TABLE_SUFFIXES = ("", ".csv", ".tsv", ".txt", ".dat", ".raw", ".xy", ".asc", ".ascii")
# Points:0, Position[X], x-coordinate or X, each with an optional unit.
_AXIS = re.compile(
    r"(?i)(?:(?:position|centroid|coordinates?|points?)[\s_:\[]*([xyz012])\]?"
    r"|([xyz])(?:[\s_-]?coord(?:inate)?)?)\s*(?:[\[(].*[\])])?"
)
# U_x, U:0, U[i] or U_0, each with an optional unit. Only for U is _0 a component.
_COMPONENT = re.compile(r"(.+)(?:_([xyzXYZ])|:([012])|\[([ijk])\]|(?<=^U)_([012]))(?:\s*\(.*\))?")
_AXIS_INDICES = {name: index for names in ("xyz", "012", "ijk") for index, name in enumerate(names)}


def find_table_files(name: str) -> list[Path]:
    """Return the series that a pattern, a directory or any one of its files identifies."""
    path, *other_paths = files.expand_paths([name])
    if other_paths:
        return [path, *other_paths]
    if path.is_dir():
        paths = [entry for entry in files.list_series_entries(path) if entry.is_file()]
        if not (tables := [entry for entry in paths if files.get_suffix(entry) in TABLE_SUFFIXES]):
            raise InputError(f"{path} holds no tables.")
        return tables
    has_time = files.is_time_directory(path.parent)
    entries = files.list_series_entries(path.absolute().parent.parent) if has_time else []
    if sum(entry.name == path.name for entry in entries) < 2:
        return files.find_numbered_siblings(path)
    # OpenFOAM writes a file for each field, FIELD_SURFACE.raw.
    ending = f"_{path.name.rpartition('_')[2]}" if files.get_suffix(path) == ".raw" else ()
    return [entry for entry in entries if entry.name == path.name or entry.name.endswith(ending)]


def open_table_series(
    paths: Sequence[Path], settings: TextSettings, by_directory: bool = False
) -> MeshSeries:
    """Open time directories with a file for each field, or else a numbered file for each step."""
    directories = defaultdict(list)
    for path in sorted(paths):
        directories[path.parent].append(path)
    names = [{path.name for path in group} for group in islice(directories.values(), 2)]
    are_steps = by_directory if len(names) == 1 else names[0] & names[1]
    if are_steps and all(map(files.is_time_directory, directories)):
        steps = sorted((float(directory.name), group) for directory, group in directories.items())
    else:
        steps = [(time, [path]) for time, path in files.number_paths(paths, by_directory)]
    times, step_paths = zip(*steps, strict=True)
    loader = _StepLoader(step_paths, settings)
    return MeshSeries(np.array(times), functools.lru_cache(1)(loader.load_step), loader.diagnostics)


class _StepLoader:
    """Loads steps in the point order of the first, as parallel solvers write rows in any order."""

    def __init__(self, step_paths: Sequence[list[Path]], settings: TextSettings) -> None:
        self.diagnostics: list[Diagnostic] = []  # of the first step, which later ones would repeat
        self._step_paths, self._settings = step_paths, settings
        self._layouts: dict[tuple[str, ...], TextTable] = {}
        self._mesh: Any = None

    def load_step(self, step: int) -> Any:
        paths = self._step_paths[step]
        with collect_diagnostics() as diagnostics:
            tables = [self._read_table(path) for path in paths]
        points = tables[0][0]
        if self._mesh is None:
            self._points, self._mesh = points, create_point_cloud(points)
            self.diagnostics += diagnostics
        orders = [self._match_rows(table_points) for table_points, _ in tables]
        if all(rows is not None for rows in orders):
            mesh = copy_structure(self._mesh)
        elif all(np.array_equal(table_points, points) for table_points, _ in tables):
            mesh, orders = create_point_cloud(points), [slice(None)] * len(tables)
        else:
            raise InputError(
                f"{format_names(map(str, paths), 4)} are not at the same points. Give a pattern "
                "that matches one plane or line, such as '*/*_plane1.raw'."
            )
        for (_, columns), rows in zip(tables, orders, strict=True):
            add_arrays(mesh.GetPointData(), {name: columns[name][rows] for name in columns})
        return mesh

    @functools.cached_property
    def _sort_order(self) -> Array:
        return np.lexsort(self._points.T)

    def _match_rows(self, points: Array) -> Array | slice | None:
        """Return the order that matches ``points`` to the first step's, or None if none does."""
        if np.array_equal(points, self._points):
            return slice(None)
        if points.shape != self._points.shape:
            return None
        rows = np.empty_like(self._sort_order)
        rows[self._sort_order] = np.lexsort(points.T)
        return rows if np.array_equal(points[rows], self._points) else None

    def _read_table(self, path: Path) -> tuple[Array, dict[str, Array]]:
        """Return the ``(points, 3)`` coordinates, and the other arrays."""
        check_final_newline(path, self._step_paths[0][0])
        table = self._get_layout(path)
        channels = create_channels(table, table.read_interleaved_columns())
        columns = {channel.name: channel.values for channel in channels}
        if table.is_truncated:
            raise InputError(f"{path} is truncated.")
        if empty := [name for name in table.names if _AXIS.fullmatch(name) and name not in columns]:
            raise InputError(f"{path}: the column {empty[0]!r} holds no numbers.")
        axes = {name: match[1] or match[2] for name in columns if (match := _AXIS.fullmatch(name))}
        if not axes and "distance" not in columns:
            raise InputError(
                f"{path} is no table of points: it has no coordinates such as X, Y and Z. Its "
                f"columns are {format_names(columns)}."
            )
        points = np.zeros((len(channels[0].values), 3))
        # Fluent may repeat a coordinate among the values. Its first column wins.
        for name, axis in reversed((axes or {"distance": "x"}).items()):
            points[:, _AXIS_INDICES[axis.lower()]] = columns.pop(name)
        return points, _group_vectors(columns)

    def _get_layout(self, path: Path) -> TextTable:
        """Infer the layout once for each distinct header or, without a header, each file name."""
        read_lines = functools.partial(files.read_first_lines, path, self._settings.encoding)
        for count in {table.header_line_count for table in self._layouts.values()}:
            if table := self._layouts.get(tuple(islice(read_lines(), count)) or (path.name,)):
                return replace(table, path=path)
        table = infer_layout(path, read_lines(), self._settings)
        if not any(table.names) and files.get_suffix(path) == ".xy":
            table.names = _parse_set_name(path, len(table.kinds))
            ReaderCode.COLUMN_NAMES_ASSUMED.emit_for(path, names=table.names)
        self._layouts[tuple(islice(read_lines(), table.header_line_count)) or (path.name,)] = table
        return table


def _group_vectors(columns: dict[str, Array]) -> dict[str, Array]:
    """Replace columns such as ``U_x``, ``U_y`` and ``U_z`` with one array ``U``, in place."""
    components: dict[str, dict[int, str]] = defaultdict(dict)
    for match in filter(None, map(_COMPONENT.fullmatch, columns)):
        stem, axis = filter(None, match.groups())
        components[stem][_AXIS_INDICES[axis.lower()]] = match[0]
    for stem, names in components.items():
        if len(names) == 3 and stem not in columns:
            columns[stem] = np.column_stack([columns.pop(names[axis]) for axis in range(3)])
    return columns


def _parse_set_name(path: Path, column_count: int) -> list[str]:
    """Return the columns of OpenFOAM's ``line_FC_xi_U.xy``: coordinates, then the named fields."""
    fields = []
    for word in re.findall(r"p_rgh|[^_]+", path.name.removesuffix(".gz").removesuffix(".xy"))[1:]:
        fields += [f"{word}_{axis}" for axis in "xyz"] if word in ("U", "UMean") else [word]
    if not (axes := {1: ["distance"], 3: list("xyz")}.get(column_count - len(fields))):
        raise InputError(f"Neither {path} nor its name identifies its columns. Use setFormat csv.")
    return axes + fields
