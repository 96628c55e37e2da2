"""Opening binary, text and HDF5 files, and ordering paths by the numbers in their names."""

import codecs
import glob
import gzip
import io
import re
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

from ..algorithms.errors import InputError, import_library
from ..algorithms.files import FilePath

MAX_FILE_BYTES = 16 << 30
MAX_LINE_LENGTH = 16 << 20  # characters
MAX_HEADER_LINES = 200_000  # OpenFOAM's header has a line for each probe.
_BINARY_TEST_CHARACTERS = 4096  # A binary file has a NUL byte well before this many.
_TIME = re.compile(r"-?\d+\.?\d*(?:[eE][-+]?\d+)?")
# A dash is a minus sign only at the start of a name. With the group, `split` keeps the numbers.
_NUMBER = re.compile(r"((?:(?<=[/\\])-)?\d+(?:\.\d+)?(?:[eE][-+]?\d+)?)")


def check_size(path: Path) -> None:
    """Raise unless ``path`` is a file of 1 to `MAX_FILE_BYTES` bytes."""
    if not path.is_file():
        raise InputError(f"{path} does not exist, or is not a file.")
    if not (size := path.stat().st_size):
        raise InputError(f"{path} is empty.")
    if size > MAX_FILE_BYTES:
        raise InputError(f"{path} is over the limit of {MAX_FILE_BYTES >> 30} GB.")


def check_unpacked_size(path: Path, byte_count: int) -> None:
    if byte_count > MAX_FILE_BYTES:
        raise InputError(f"{path} unpacks to over {MAX_FILE_BYTES >> 30} GB.")


@contextmanager
def _open_bytes(path: Path) -> Iterator[Any]:
    """Yield a binary stream, which decompresses a ``.gz`` file."""
    check_size(path)
    try:
        with gzip.open(path) if path.suffix.lower() == ".gz" else path.open("rb") as file:
            yield file
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise InputError(f"{path} is truncated or corrupt ({error}).") from None


@contextmanager
def open_text(path: Path, encoding: str = "") -> Iterator[IO[str]]:
    """Yield a text stream that decodes strictly, as UTF-8 unless ``encoding`` is given."""
    with _open_bytes(path) as file, report_decode_errors(path, encoding):
        yield io.TextIOWrapper(file, resolve_encoding(encoding))


@contextmanager
def open_hdf5(path: Path) -> Iterator[Any]:
    """Yield an ``h5py.File``. A missing key in the block counts as corruption."""
    try:
        with import_library("h5py", f"Reading {path}").File(path) as file:
            yield file
    except (OSError, KeyError):
        raise InputError(f"{path} is missing, truncated or corrupt.") from None


def check_hdf5(path: Path) -> None:
    with open_hdf5(path):
        pass


@contextmanager
def report_decode_errors(source: object, encoding: str = "") -> Iterator[None]:
    """Convert a failure to decode the bytes of ``source`` into an `InputError`."""
    try:
        yield
    except UnicodeError:
        raise InputError(
            f"{source} is not valid {encoding or 'UTF-8'} text. "
            "Set --encoding to the encoding that it was saved in, such as cp1252 or utf-16."
        ) from None


def resolve_encoding(encoding: str) -> str:
    """Return the codec for ``encoding``. That for UTF-8, the default, skips a byte order mark."""
    try:
        "".encode(encoding or "utf-8")  # Unlike codecs.lookup, this rejects binary codecs.
    except (LookupError, ValueError):
        raise InputError(
            f"encoding={encoding!r} is not a text encoding. Use one such as utf-8 or cp1252."
        ) from None
    return "utf-8-sig" if codecs.lookup(encoding or "utf-8").name == "utf-8" else encoding


def read_first_lines(path: Path, encoding: str = "") -> Iterator[str]:
    """Yield the lines that may be a header, without their line ends."""
    with open_text(path, encoding) as file:
        for number in range(1, MAX_HEADER_LINES + 1):
            if not (line := file.readline(MAX_LINE_LENGTH)):
                return
            # Trailing NULs are tolerated, since a crash leaves them in a text file.
            is_binary = line[0] == "\0" or "\0" in line[:_BINARY_TEST_CHARACTERS].rstrip("\0")
            if is_binary or len(line) == MAX_LINE_LENGTH:
                raise InputError(
                    f"{path}, line {number}: this is no text table, or it needs an --encoding."
                )
            yield line.rstrip("\n")
        if file.read(1):
            raise InputError(f"{path} has a header over the limit of {MAX_HEADER_LINES:,} lines.")


def read_first_bytes(path: Path, count: int) -> bytes:
    with _open_bytes(path) as file:
        return bytes(file.read(count))


def read_last_bytes(path: Path, count: int) -> bytes:
    with path.open("rb") as file:
        file.seek(max(path.stat().st_size - count, 0))
        return file.read()


def expand_paths(names: Sequence[FilePath]) -> list[Path]:
    """Return the paths that literal names and glob patterns match. Each must match one."""
    paths: list[Path] = []
    for name in map(str, names):
        if not (matches := [name] if Path(name).exists() else glob.glob(name)):
            raise InputError(f"{name} does not exist.")
        paths += map(Path, matches)
    return paths


def is_time_directory(path: Path) -> bool:
    return bool(_TIME.fullmatch(path.name)) and path.is_dir()


def list_time_directories(parent: Path) -> list[Path]:
    """Return the subdirectories whose names are times, in increasing order."""
    return sorted(filter(is_time_directory, parent.iterdir()), key=lambda path: float(path.name))


def list_series_entries(parent: Path) -> list[Path]:
    """Return the entries, not hidden, of the time directories in ``parent``, or else its own."""
    entries = (
        path for step in list_time_directories(parent) or [parent] for path in step.iterdir()
    )
    return sorted(path for path in entries if not path.name.startswith("."))


def get_suffix(path: Path) -> str:
    """Return the lower-case suffix before any ``.gz``. The decimals of a time are not one."""
    suffix = Path(path.name.lower().removesuffix(".gz")).suffix
    return "" if suffix[1:2].isdigit() else suffix


def get_natural_sort_key(path: FilePath) -> list[Any]:
    """Return alternating text and numbers, by which ``s2`` sorts before ``s10``."""
    parts = _NUMBER.split(str(path))
    return [float(part) if index % 2 else part for index, part in enumerate(parts)]


def number_paths(paths: Sequence[Path], by_directory: bool = False) -> list[tuple[float, Path]]:
    """Return each path with the last number that differs between all of them, in its order.

    ``by_directory`` states that they came from time directories, which a single path cannot show.
    """
    if len(paths) == 1:
        return [(_infer_step_number(paths[0], by_directory), paths[0])]
    keys = list(map(get_natural_sort_key, paths))
    for path, key in zip(paths, keys, strict=True):
        if key[::2] != keys[0][::2]:
            raise InputError(
                f"{paths[0]} and {path} are not of one numbered series. Give a pattern that "
                "matches one series, such as 'plane_*.vtp' or '*/plane.vtp'."
            )
    for numbers in reversed(list(zip(*(key[1::2] for key in keys), strict=True))):
        if len(set(numbers)) == len(paths):
            return sorted(zip(numbers, paths, strict=True))
    raise InputError(f"No number in the names of {paths[0]} and the other files gives their order.")


def find_numbered_siblings(path: Path) -> list[Path]:
    """Return the files beside ``path`` whose names differ from it only in the step number."""
    if not (step := _find_step_number(path.name)):
        return [path]
    prefix, suffix = re.escape(path.name[: step.start()]), re.escape(path.name[step.end() :])
    pattern = re.compile(prefix + _NUMBER.pattern + suffix)
    return [sibling for sibling in path.parent.iterdir() if pattern.fullmatch(sibling.name)]


def _find_step_number(name: str) -> re.Match[str] | None:
    """Return the last number that is not a label, as 5 in ``plane_5_y0``, or else the last."""
    numbers = reversed(list(_NUMBER.finditer(name)))
    return min(numbers, key=_is_label, default=None)


def _is_label(number: re.Match[str]) -> bool:
    return number.string[: number.start()][-1:].isalpha()


def _infer_step_number(path: Path, by_directory: bool) -> float:
    """Return the number that a series' only file will keep when more are written."""
    step, parent = _find_step_number(path.stem), path.absolute().parent
    # A directory with an integer name may be a year or a run, but 0.06 is a time.
    is_parent_preferred = by_directory or not step or _is_label(step) or "." in parent.name
    if is_parent_preferred and is_time_directory(parent):
        return float(parent.name)
    return float(step[0]) if step else 0.0
