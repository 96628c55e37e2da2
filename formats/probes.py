"""The probe files of OpenFOAM, Code_Saturne and Nek5000, merged across fields and restarts."""

import glob
import itertools
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from ..algorithms.arrays import MISSING_VALUE_THRESHOLD, Array
from ..algorithms.errors import InputError
from ..algorithms.summary.reader_diagnostics import ReaderCode
from .channels import check_column_count
from .file_access import list_time_directories, read_first_bytes, read_first_lines, resolve_encoding
from .text_table import Dialect, EmptyTableError, FieldKind, TextTable
from .time_axis import is_outside_run, resolve_restarts, spread_repeated_times

MAX_VALUE_COUNT = 2_000_000_000  # 16 GB
_MIN_COMPLETE_FRACTION = 0.9  # of a run's times. A shorter field was added or dropped mid-run.
_BLOCK_BYTES = 1 << 16  # read at once, to identify a file or to count its lines
_SIGNATURE_LINES = 8
_MAX_TESTED_DIRECTORIES = 20  # Any directory that a user names is tested for probes.
_MAX_TESTED_FILES = 50  # in each
_NEK_VALUES_PER_LINE = 20
_NEK_MAX_LINES_PER_ROW = 9  # that are tried if every line is full
_NEK_SAMPLE_LINES = 2000  # from which the length of a row is inferred
_COMPONENT_SUFFIXES = {
    1: [""],
    2: ["_X", "_Y"],
    3: ["_X", "_Y", "_Z"],
    6: ["_XX", "_XY", "_XZ", "_YY", "_YZ", "_ZZ"],
    9: [f"_{row}{column}" for row in "XYZ" for column in "XYZ"],
}


def name_components(name: str, count: int) -> list[str]:
    suffixes = _COMPONENT_SUFFIXES.get(count) or [f"_{index}" for index in range(count)]
    return [name + suffix for suffix in suffixes]


@dataclass
class Probes:
    format: str
    positions: Array  # (probes, 3)
    times: Array
    fields: dict[str, Array]  # (components, probes, times), with NaN for no value
    valid: Array  # (probes,) False outside the mesh
    time_name: str

    def get_histories(self) -> dict[str, Array]:
        """Return ``(probes, times)`` for each scalar and each component."""
        return {
            component: history
            for name, values in self.fields.items()
            for component, history in zip(name_components(name, len(values)), values, strict=True)
        }

    def get_columns(self) -> dict[str, Array]:
        """Return the time, and a column such as ``p_3`` for each history and probe."""
        histories = self.get_histories().items()
        columns = {f"{name}_{i}": row for name, rows in histories for i, row in enumerate(rows)}
        return {self.time_name: self.times, **columns}


@dataclass
class _ProbeFile:
    """The header of a file with a row for each time: the time, and each probe's components."""

    format: str
    table: TextTable
    positions: Array
    component_counts: dict[str, int]  # by field, in the order of the columns
    time_name: str = "Time"
    lines_per_time: int = 1

    def read_values(self) -> tuple[Array, Array]:
        """Return the times as written, and ``(probes, components, times)``."""
        columns = self.table.read_columns()
        return columns[0].copy(), columns[1:].reshape(len(self.positions), -1, columns.shape[1])


@dataclass
class _Segment:
    """One file's contribution to one field."""

    file: _ProbeFile
    name: str
    times: Array
    values: Array  # (probes, components, times)
    probe_indices: list[int] = field(default_factory=list)  # among the merged probes
    is_kept: Array = field(init=False)  # (times,) False where a later run replaces the segment


def is_probe_path(path: Path, encoding: str = "") -> bool:
    """Return whether ``path`` is a probe file, or a directory or time directories of them."""
    if not path.is_dir():
        return bool(_find_opener(path, encoding))
    return any(
        _find_opener(file_path, encoding)
        for directory in [path, *list_time_directories(path)[:_MAX_TESTED_DIRECTORIES]]
        for file_path in itertools.islice(directory.iterdir(), _MAX_TESTED_FILES)
    )


def read_probes(path: Path, as_table: bool = False, encoding: str = "") -> Probes:
    """Read a probe file, a directory of them, or time directories of them.

    With ``as_table``, raise before parsing any row if there are too many columns for a table.
    """
    if not path.exists():
        raise InputError(f"{path} does not exist.")
    if path.is_file():
        file = _open_file(path, encoding)
        _check_limits(path, [file], as_table)
        return _merge_segments(path, _read_segments(file))
    errors: list[EmptyTableError] = []
    runs: dict[Path, list[_ProbeFile]] = defaultdict(list)
    for directory in list_time_directories(path) or [path]:
        for file_path in sorted(filter(Path.is_file, directory.iterdir())):
            if not re.search(r"^\.|~$|coords|^hpts\.in$", file_path.name):
                with _skip_empty_table(errors):
                    runs[directory].append(_open_file(file_path, encoding))
    _check_limits(path, [file for files in runs.values() for file in files], as_table)
    segments: list[_Segment] = []
    for directory, files in runs.items():
        start = len(segments)
        for file in files:
            with _skip_empty_table(errors):
                segments += _read_segments(file)
        _truncate_to_common_end(segments[start:], directory)
    if not segments:
        cause = f" {errors[0]}" if errors else ""
        raise InputError(f"{path} holds no probe files with rows.{cause}")
    return _merge_segments(path, segments)


@contextmanager
def _skip_empty_table(errors: list[EmptyTableError]) -> Iterator[None]:
    try:
        yield
    except EmptyTableError as error:
        errors.append(error)
        ReaderCode.FILE_SKIPPED.emit(error=str(error))


def _check_limits(path: Path, files: list[_ProbeFile], as_table: bool) -> None:
    """Check the sizes from the headers and the line counts, without parsing a row."""
    widths = [sum(file.component_counts.values()) * len(file.positions) for file in files]
    if as_table:
        fields = [tuple(file.component_counts) for file in files]
        check_column_count(path, 1 + sum(dict(zip(fields, widths, strict=True)).values()))
    # A value takes at least a digit and a space.
    if sum(file.table.path.stat().st_size for file in files) > 2 * MAX_VALUE_COUNT:
        value_count = 0
        for file, width in zip(files, widths, strict=True):
            line_count = _count_lines(file.table.path) - file.table.header_line_count
            value_count += width * (line_count // file.lines_per_time)
            _check_value_count(value_count)


def _count_lines(path: Path) -> int:
    """Count the line ends before the first block of NULs, which a crash may leave."""
    count = 0
    with path.open("rb") as file:
        while (block := np.frombuffer(file.read(_BLOCK_BYTES), np.uint8)).any():
            count += int(np.count_nonzero(block == ord("\n")))
    return count


def _check_value_count(count: int) -> None:
    if count > MAX_VALUE_COUNT:
        raise InputError(
            f"The probes hold more than the limit of {MAX_VALUE_COUNT:,} values. "
            "Read fewer fields or time directories at once."
        )


def _read_segments(file: _ProbeFile) -> list[_Segment]:
    """Return each field at increasing times, without the rows that a restart replaces."""
    path, (times, values) = file.table.path, file.read_values()
    if not len(times) or not file.component_counts:
        raise EmptyTableError(f"{path} has no complete time.")
    if not (is_finite := np.isfinite(times)).all():
        raise InputError(f"{path}: the time of row {is_finite.argmin() + 1} is not a number.")
    rows, times = resolve_restarts(times, path, "rows", truncate=True)
    offsets = np.cumsum(list(file.component_counts.values()))[:-1]
    fields = zip(file.component_counts, np.split(values[..., rows], offsets, axis=1), strict=True)
    return [_Segment(file, name, times, field_values) for name, field_values in fields]


def _truncate_to_common_end(run: list[_Segment], directory: Path) -> None:
    """Truncate a run's fields to one end. A running or killed solver leaves some a little ahead."""
    has_reruns = len({segment.name for segment in run}) < len(run)
    if not run or has_reruns:
        return
    total = max(len(segment.times) for segment in run)
    min_length = min(_MIN_COMPLETE_FRACTION * total, total - 1)
    complete = [segment for segment in run if len(segment.times) >= min_length]
    end = min(segment.times[-1] for segment in complete)
    excess = 0
    for segment in complete:
        if count := int(np.searchsorted(segment.times, end, "right")):
            excess = max(excess, len(segment.times) - count)
            segment.times, segment.values = segment.times[:count], segment.values[..., :count]
    ReaderCode.TIMES_AFTER_COMMON_END.emit_for(directory, count=excess, total=total, end=end)


def _merge_segments(path: Path, segments: list[_Segment]) -> Probes:
    """Let each run replace what it spans, and join the rest. Empties ``segments``."""
    first_file, positions = segments[0].file, _match_probes(segments)
    by_field: dict[str, list[_Segment]] = defaultdict(list)
    for segment in segments:
        segment.is_kept = np.ones(len(segment.times), bool)
        for earlier in by_field[segment.name]:
            earlier.is_kept &= is_outside_run(earlier.times, segment.times)
        by_field[segment.name].append(segment)
    masks = [~np.concatenate([part.is_kept for part in parts]) for parts in by_field.values()]
    is_replaced = max(masks, key=np.count_nonzero)
    count, total = int(is_replaced.sum()), len(is_replaced)
    ReaderCode.RESTART_OVERLAP.emit_for(path, count=count, total=total, noun="rows")

    times = np.unique(np.concatenate([segment.times[segment.is_kept] for segment in segments]))
    segments.clear()  # Each field is freed once merged, so that memory holds the data about once.
    # Runs with different probes and times can fill far more than their files hold.
    component_count = sum(parts[0].values.shape[1] for parts in by_field.values())
    _check_value_count(component_count * len(positions) * len(times))
    valid = np.zeros(len(positions), bool)
    fields = {name: _merge_field(by_field.pop(name), times, valid) for name in list(by_field)}
    times = spread_repeated_times(times, path)
    return Probes(first_file.format, positions, times, fields, valid, first_file.time_name)


def _match_probes(segments: list[_Segment]) -> Array:
    """Return the positions of all distinct probes, and set each segment's indices among them."""
    indices: dict[tuple[tuple[float, ...], int], int] = {}
    for segment in segments:
        occurrences: Counter[Any] = Counter()  # Coincident probes are matched in their order.
        for position in map(tuple, segment.file.positions.tolist()):
            occurrences[position] += 1
            key = position, occurrences[position]
            segment.probe_indices.append(indices.setdefault(key, len(indices)))
    return np.array([position for position, _ in indices])


def _merge_field(segments: list[_Segment], times: Array, valid: Array) -> Array:
    """Return ``(components, probes, times)``, and mark in ``valid`` the probes with any value."""
    name = segments[0].name
    if len({segment.values.shape[1] for segment in segments}) > 1:
        raise InputError(f"The field {name!r} is a scalar in one run and a vector in another.")
    if (time_count := sum(int(segment.is_kept.sum()) for segment in segments)) < len(times):
        ReaderCode.FIELD_INCOMPLETE.emit(field=name, count=time_count, total=len(times))
    merged = np.full((segments[0].values.shape[1], len(valid), len(times)), np.nan)
    for segment in segments:
        columns = _convert_to_slice(np.searchsorted(times, segment.times[segment.is_kept]))
        histories = segment.values[..., _convert_to_slice(np.flatnonzero(segment.is_kept))]
        for probe, history in zip(segment.probe_indices, histories, strict=True):
            inside = np.abs(history) < MISSING_VALUE_THRESHOLD  # False outside the mesh
            masked = history if inside.all() else np.where(inside, history, np.nan)
            merged[:, probe, columns] = masked
            valid[probe] |= inside.any()
    return merged


def _convert_to_slice(indices: Array) -> Array | slice:
    """Return consecutive ``indices`` as a slice, which selects without a copy."""
    are_consecutive = len(indices) and indices[-1] - indices[0] == len(indices) - 1
    return slice(indices[0], indices[-1] + 1) if are_consecutive else indices


def _find_opener(path: Path, encoding: str) -> Callable[[Path, str], _ProbeFile] | None:
    """Return the function that parses the header of ``path``, if it is a probe file."""
    if path.suffix.lower() == ".his" or path.name == "hpts.out":
        return _open_nek
    codec = resolve_encoding(encoding)
    with suppress(InputError):
        # The signatures are ASCII. The opener decodes strictly, and reports a wrong encoding.
        start = read_first_bytes(path, _BLOCK_BYTES).decode(codec, "ignore")
        lines = [line.strip() for line in start.splitlines()[:_SIGNATURE_LINES]]
        if any(re.match(r"#\s*(Probe\s+\d+\s*\(|x\s+[-+.\d])", line) for line in lines):
            return _open_openfoam
        if _is_saturne(path, lines):
            return _open_saturne
    return None


def _open_file(path: Path, encoding: str) -> _ProbeFile:
    if not (open_file := _find_opener(path, encoding)):
        raise EmptyTableError(f"{path} is no OpenFOAM, Nek5000 or Code_Saturne probe file.")
    return open_file(path, encoding)


def _read_header(path: Path, encoding: str) -> tuple[list[str], str]:
    """Return the stripped lines above the first row, and that row."""
    header: list[str] = []
    for line in read_first_lines(path, encoding):
        if re.match(r"\s*[-+.\d]", line):
            return header, line
        header.append(line.strip())
    raise EmptyTableError(f"{path} has no rows of numbers.")


def _parse_positions(path: Path, coordinates: list[Any]) -> Array:
    """Return ``(probes, 3)`` from each probe's two or three coordinates."""
    with suppress(ValueError):
        positions = np.array(coordinates, float)
        if positions.shape[1:] in ((2,), (3,)) and np.isfinite(positions).all():
            return np.pad(positions, ((0, 0), (0, 3 - positions.shape[1])))
    raise InputError(f"{path}: the probes' coordinates in the header cannot be read.")


def _open_openfoam(path: Path, encoding: str) -> _ProbeFile:
    header, first_row = _read_header(path, encoding)
    text = "\n".join(header)
    # The header has a line for each probe or, in old versions, a line for each axis.
    probes = [line.split() for line in re.findall(r"(?m)^#\s*Probe\s+\d+\s*\(([^)]*)\)", text)]
    axes = [line.split() for line in re.findall(r"(?m)^#\s*[xyz][ \t](.*)", text)]
    positions = _parse_positions(path, probes or list(zip(*axes, strict=False)))
    # With includeOutOfBounds off, the rows hold only the probes that head the columns.
    heading = re.search(r"(?m)^#\s*(?:Probe|Time)((?:[ \t]+[0-9]+)+)$", text)
    indices = list(map(int, heading[1].split())) if heading else []
    if indices and len(indices) < len(positions) and max(indices) < len(positions):
        positions = positions[indices]
    vector = re.search(r"\(([^()]*)\)", first_row)
    if (count := len(vector[1].split()) if vector else 1) not in _COMPONENT_SUFFIXES:
        raise InputError(f"{path}, line {len(header) + 1}: a value has {count} components.")
    kinds = [FieldKind.NUMBER] * (1 + count * len(positions))
    table = TextTable(path, len(header), kinds, is_solver_output=True, encoding=encoding)
    table.blank_characters = "()" if vector else ""
    # A rerun of a time directory appends the time to the name.
    name = path.name.removesuffix(".gz").removesuffix(f"_{path.parent.name}")
    return _ProbeFile("OpenFOAM probes", table, positions, {name: count})


def _is_saturne(path: Path, lines: list[str]) -> bool:
    start = r'# Time varying values for|"?(t|iteration|nt)"?\s*[,;]'
    if not any(re.match(start, line) for line in lines):
        return False
    if re.search(r"^#|\[.*;.*;.*\]", lines[0]):  # a comment, or coordinates
        return True
    # A heading such as "t,p" could be any table's, so two more signs are required.
    has_numbered_columns = bool(re.fullmatch(r'"?\w+"?\s*[,;][\s",;\d]+', lines[0]))
    has_coordinates_file = bool(_find_saturne_coordinates(path))
    return path.name.startswith("probes_") + has_numbered_columns + has_coordinates_file >= 2


def _open_saturne(path: Path, encoding: str) -> _ProbeFile:
    header, first_row = _read_header(path, encoding)
    if header and header[-1] and not header[-1].startswith("#"):
        dialect = Dialect(";", ",") if ";" in first_row else Dialect(",")
        coordinates = [text.split(";") for text in re.findall(r"\[([^\]]*)\]", header[-1])]
    else:
        dialect = Dialect()
        matches = (re.fullmatch(r"#[^:[]*\[([^\]]*)\]", line) for line in header)
        coordinates = [match[1].split(",") for match in matches if match]
    prefix = "probes_"
    if not coordinates and (coordinates_path := _find_saturne_coordinates(path)):
        prefix = coordinates_path.name.rpartition("coords")[0]
        coordinates = _read_saturne_coordinates(coordinates_path, encoding)
    if not coordinates:
        coordinates = [[index, 0] for index in range(len(dialect.split_line(first_row)) - 1)]
        ReaderCode.COORDINATES_ASSUMED.emit_for(path)
    kinds = [FieldKind.NUMBER] * (1 + len(coordinates))
    table = TextTable(path, len(header), kinds, dialect, is_solver_output=True, encoding=encoding)
    is_steady = any(re.match(r"(#COLUMN_TITLES:\s*)?(iteration|nt)\b", line) for line in header)
    positions, fields = _parse_positions(path, coordinates), {path.stem.removeprefix(prefix): 1}
    time_name = "Iteration" if is_steady else "Time"
    return _ProbeFile("Code_Saturne probes", table, positions, fields, time_name)


def _find_saturne_coordinates(path: Path) -> Path | None:
    """Return ``SET_coords`` for ``SET_FIELD``. Moving probes have one per step: the first."""
    for underscore in reversed(list(re.finditer("_", path.name))):
        pattern = f"{glob.escape(path.name[: underscore.end()])}coords*{glob.escape(path.suffix)}"
        if matches := list(path.parent.glob(pattern)):
            return min(matches, key=lambda match: (len(match.name), match.name))
    return None


def _read_saturne_coordinates(path: Path, encoding: str) -> list[list[str]]:
    lines = [line for line in read_first_lines(path, encoding) if line.strip("# ")]
    if path.suffix == ".csv":
        return [line.split(",") for line in lines[1:]]
    # The coordinates are the last titled list, below any list of names.
    title_index = max((i for i, line in enumerate(lines) if line.endswith(":")), default=-1)
    return [line[1:].split()[1:] for line in lines[title_index + 1 :]]


@dataclass
class _WrappedTable(TextTable):
    """A table whose rows each take ``lines_per_row`` lines."""

    lines_per_row: int = 1
    pending_lines: list[str] = field(default_factory=list)  # of the last chunk's incomplete row

    def parse_lines(self, lines: list[str], first_line_number: int) -> Array:
        if (size := self.lines_per_row) > 1:
            first_line_number -= len(self.pending_lines)
            lines = self.pending_lines + lines
            count = len(lines) - len(lines) % size
            rows = [" ".join(lines[start : start + size]) for start in range(0, count, size)]
            self.pending_lines, lines = lines[count:], [""] * count
            lines[::size] = rows  # The blank lines between them preserve the line numbers.
        return super().parse_lines(lines, first_line_number)


class _NekFile(_ProbeFile):
    """The header of a file with a row for each time and probe."""

    table: _WrappedTable

    def read_values(self) -> tuple[Array, Array]:
        path, columns = self.table.path, self.table.read_columns()
        time_count, remainder = divmod(columns.shape[1], len(self.positions))
        if remainder or any(map(str.strip, self.table.pending_lines)):
            ReaderCode.LAST_TIME_INCOMPLETE.emit_for(path, count=1, total=time_count + 1)
        shape = len(columns), time_count, len(self.positions)
        values = columns[:, : columns.shape[1] - remainder].reshape(shape).transpose(2, 0, 1)
        if (is_misaligned := (values[:, 0] != values[0, 0]).any(0)).any():
            line = self.table.header_line_count + 1 + is_misaligned.argmax() * self.lines_per_time
            raise InputError(f"{path}, line {line}: a time has not one row per point.")
        return values[0, 0], values[:, 1:]


def _open_nek(path: Path, encoding: str) -> _ProbeFile:
    """Parse the point count and a line for each point, which ``hpts.out`` has in ``hpts.in``."""
    points_path = path.with_name("hpts.in") if path.name == "hpts.out" else path
    numbered_lines = enumerate(read_first_lines(points_path, encoding), 1)
    lines = ((number, line) for number, line in numbered_lines if line.strip())
    match = re.match(r"\s*([0-9]{1,9})(?![\w.])", next(lines, (0, ""))[1])
    if not match or not (point_count := int(match[1])):
        raise InputError(f"{points_path}, line 1: the number of points is missing.")
    point_lines = dict(itertools.islice(lines, point_count))
    coordinates = [_parse_fortran_numbers(line)[:3] for line in point_lines.values()]
    positions = _parse_positions(points_path, coordinates)
    header_line_count, rows = max(point_lines), (line for _, line in lines)
    if points_path != path:
        header_line_count = 1
        rows = (line for line in read_first_lines(path, encoding) if not line.startswith("#"))
    sample = [line.split() for line in itertools.islice(rows, 1)]
    if len(positions) < point_count or not sample:
        raise EmptyTableError(
            f"{path} lists {len(positions)} points but has no rows: the run wrote no history."
        )
    if len(sample[0]) == _NEK_VALUES_PER_LINE:
        sample += map(str.split, itertools.islice(rows, _NEK_SAMPLE_LINES))
    lines_per_row = _infer_lines_per_row(sample, point_count)
    kinds = [FieldKind.NUMBER] * sum(map(len, sample[:lines_per_row]))
    table = _WrappedTable(path, header_line_count, kinds, is_solver_output=True, encoding=encoding)
    table.lines_per_row = lines_per_row
    fields = _infer_nek_fields(path, np.array(coordinates), len(kinds) - 1)
    lines_per_time = point_count * lines_per_row
    return _NekFile("Nek5000 history", table, positions, fields, lines_per_time=lines_per_time)


def _parse_fortran_numbers(line: str) -> list[float | None]:
    """Return the numbers that start a line. Fortran ignores the rest, so comments go there."""
    numbers = map(Dialect().parse_number, re.split("[!#/]", line)[0].replace(",", " ").split())
    return list(itertools.takewhile(lambda number: number is not None, numbers))


def _infer_lines_per_row(lines: list[list[str]], point_count: int) -> int:
    """Find where a row ends: at a short line or, if all are full, before the next time."""
    for count, words in enumerate(lines[:-1], 1):
        if len(words) < _NEK_VALUES_PER_LINE:
            return count
    first_values = np.array([Dialect().parse_number("".join(words[:1])) for words in lines], float)
    for count in range(1, _NEK_MAX_LINES_PER_ROW + 1):
        steps = np.diff(first_values[::count])
        is_next_time = np.arange(1, len(steps) + 1) % point_count == 0
        if len(steps) > 1 and np.where(is_next_time, steps > 0, steps == 0).all():
            return count
    return 1


def _infer_nek_fields(path: Path, coordinates: Array, value_count: int) -> dict[str, int]:
    """Return the component counts in Nek5000's order: velocity, pressure, temperature, scalars."""
    size_path = path.with_name("SIZE")
    size_text = size_path.read_bytes() if size_path.is_file() else b""
    stated = re.search(rb"(?im)^\s+parameter\s*\(\s*ldim\s*=\s*([23])", size_text)
    # A 2-D run ignores a third coordinate, which many files give as 0.
    may_be_2d = not stated and coordinates.shape[1] == 3 and not coordinates[:, 2].any()
    inferred = 2 if may_be_2d and value_count == 3 else coordinates.shape[1]
    dimension = int(stated[1]) if stated else inferred
    fields = {"U": dimension} if value_count >= dimension else {}
    scalars = ["p", "T", *(f"S{index}" for index in range(1, value_count))]
    fields |= dict.fromkeys(scalars[: value_count - sum(fields.values())], 1)
    if may_be_2d or value_count != dimension + 1:
        names = [component for item in fields.items() for component in name_components(*item)]
        ReaderCode.COLUMN_NAMES_ASSUMED.emit_for(path, names=names)
    return fields
