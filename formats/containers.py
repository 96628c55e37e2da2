"""MATLAB, HDF5, NumPy and WAV files: each is read as a tree, whose arrays become channels."""

import io
import mmap
import re
import struct
import zlib
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import scipy

from ..algorithms.arrays import Array
from ..algorithms.errors import InputError, format_names
from ..algorithms.summary.reader_diagnostics import ReaderCode
from .channels import (
    MAX_COLUMNS,
    Channel,
    SignalFile,
    deinterleave_arrays,
    normalize_key,
    split_matrix,
    split_words,
)
from .file_access import check_unpacked_size, open_hdf5, report_decode_errors, resolve_encoding
from .reader_settings import TextSettings
from .time_axis import TIME_WORDS, parse_sample_rate

# The keys that lead to a node. An array with attributes is stored beside them, under the key "".
Keys = tuple[str, ...]
Metadata = dict[str, Any]  # the scalars and texts in one group, by their normalized key

_LENGTH_SUFFIX = "listlength"  # A list's length is metadata, under its name with this suffix.
_NAME_KEYS = ("name", "label", "channelname", "title")
_UNIT_KEYS = ("unit", "units", "unitstring")
_NAME_LIST_KEY = re.compile("name|label|column|channel|items|header")
_SETUP_WORDS = {"meta", "metadata", "info", "config", "settings", "setup", "header", "daq"}
_AMBIGUOUS_RATE_KEYS = ("rate", "dt")  # which may be a flow rate or a temperature difference

_VERSION_5, _VERSION_7_3 = 1, 2  # as SciPy numbers them. Versions 6 and 7 have the layout of 5.
_TABLE_CLASSES = {"table", "timetable", "timeseries", "tscollection", "Dataset"}
# From MathWorks' "MAT-File Format": sizes, types of elements, and classes of matrices.
_HEADER_BYTES, _TAG_BYTES = 128, 8
_MATRIX, _COMPRESSED, _NUMERIC_TYPES = 14, 15, {1, 2, 3, 4, 5, 6, 7, 9, 12, 13, 16, 17, 18}
_SPARSE, _OBJECT, _VALUE_CLASSES = 5, 17, range(4, 16)
_CLASS_MASK, _COMPLEX_FLAG = 0xFF, 0x800
_MAX_ZLIB_RATIO = 1032


def read_wav(path: Path, settings: TextSettings) -> SignalFile:
    rate, samples = scipy.io.wavfile.read(path)
    if samples.dtype.kind != "f":  # Full scale becomes 1.
        limits = np.iinfo(samples.dtype)
        half_range = (limits.max - limits.min + 1) / 2
        samples = (samples - (limits.min + half_range)) / half_range
    return _convert_tree(path, "WAV", {"Channel": samples, "fs": rate}, settings)


def read_npy(path: Path, settings: TextSettings) -> SignalFile:
    # The file is mapped, so that a corrupt header with a huge shape allocates nothing.
    array = np.load(path, mmap_mode="r", allow_pickle=False)
    if array.dtype.names:
        return _convert_tree(path, "NumPy", np.array(array), settings)
    is_usable = array.dtype.kind in "fiu" and array.ndim in (1, 2) and array.size
    rows = split_matrix(path, array) if is_usable else []
    # Rows that are still mapped are read-only. Copy them, since the file may be rewritten.
    rows = [np.require(row, requirements="W") for row in rows]
    return SignalFile(path, "NumPy", [Channel(f"Column{i}", row) for i, row in enumerate(rows, 1)])


def read_npz(path: Path, settings: TextSettings) -> SignalFile:
    arrays = {}
    with np.load(path, allow_pickle=False) as archive:
        check_unpacked_size(path, sum(member.file_size for member in archive.zip.infolist()))
        for name, member in zip(archive.files, archive.zip.infolist(), strict=True):
            with archive.zip.open(member) as file:
                is_plain = member.filename.endswith(".npy") and not _read_dtype(file).hasobject
            arrays[name] = archive[name] if is_plain else None
    if str(arrays.get("header", "")).startswith("{"):  # the JSON of our saved models
        raise InputError(f"{path} holds a mesh or a model, and no table of signals.")
    return _convert_tree(path, "NumPy", arrays, settings)


def _read_dtype(file: Any) -> np.dtype:
    npy = np.lib.format
    is_version_1 = npy.read_magic(file) == (1, 0)
    return (npy.read_array_header_1_0 if is_version_1 else npy.read_array_header_2_0)(file)[2]


def read_hdf5(path: Path, settings: TextSettings) -> SignalFile:
    with open_hdf5(path) as file:
        _check_hdf5_size(path, file)
        return _convert_tree(path, "HDF5", _read_hdf5_node(file, set()), settings, "/")


def _check_hdf5_size(path: Path, file: Any) -> None:
    """Raise if the file's vectors and matrices exceed the size limit once they are unpacked."""
    nodes: list[Any] = []
    file.visititems(lambda _, node: nodes.append(node))
    check_unpacked_size(path, sum(node.nbytes for node in nodes if getattr(node, "ndim", 3) <= 2))


def _is_series(dataset: Any) -> bool:
    """Return True if a dataset is at most a matrix. Fields on a grid are never loaded."""
    return dataset.shape is not None and sum(length > 1 for length in dataset.shape) <= 2


def _read_hdf5_node(node: Any, visited: set[Any]) -> Any:
    if node is None or node.id in visited:  # a broken link, or a second one
        return {}
    visited.add(node.id)
    attributes = {  # h5py escapes undecodable bytes. Restore them, for strict decoding.
        key: value.encode(errors="surrogateescape") if isinstance(value, str) else value
        for key, value in node.attrs.items()
        if np.size(value) == 1 or np.asarray(value).dtype.kind in "SUO"
    }
    if hasattr(node, "keys"):
        return attributes | {name: _read_hdf5_node(node.get(name), visited) for name in node}
    if not _is_series(node):
        return None
    values = node[()]
    return {**attributes, "": values} if np.size(values) > 1 and not node.dtype.names else values


def read_matlab(path: Path, settings: TextSettings) -> SignalFile:
    version, _ = scipy.io.matlab.matfile_version(path)
    tables: list[str] = []
    if version == _VERSION_7_3:
        with open_hdf5(path) as file:
            _check_hdf5_size(path, file)
            names = [name for name in file if not name.startswith("#")]  # not MATLAB's #refs#
            tree = {name: _read_matlab_node(file[name], name, tables) for name in names}
    else:
        source, objects = _validate_version_5(path, tables) if version == _VERSION_5 else (path, [])
        variables = _convert_matlab_value(scipy.io.loadmat(source, simplify_cells=True))
        tree = {name: value for name, value in variables.items() if not name.startswith("__")}
        tree |= dict.fromkeys(objects)
    signals = _convert_tree(path, "MATLAB", tree, settings)
    if tables:
        values = {"path": path, "names": format_names(tables, 4), "first_name": tables[0]}
        signals.unreadable = ReaderCode.MATLAB_TABLE.create(**values)
    return signals


def _validate_version_5(path: Path, tables: list[str]) -> tuple[Path | io.BytesIO, list[str]]:
    """Check the tags of a version 5 file, since SciPy segfaults on invalid ones.

    A subprocess is no alternative: ``sys.executable`` does not exist in some builds of ParaView.
    Returns the decompressed file without its objects, and their names. Appends the names of the
    variables that hold tables to ``tables``.
    """
    with path.open("rb") as file:
        content = memoryview(mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ))
    order = "<" if content[_HEADER_BYTES - 2 : _HEADER_BYTES] == b"IM" else ">"
    parts, objects, is_compressed = [content[:_HEADER_BYTES]], [], False
    for element_type, matrix in _split_elements(content[_HEADER_BYTES:], order):
        if element_type == _COMPRESSED:
            is_compressed = True
            # The first tag states the size, which saves growing the buffer.
            _, size = struct.unpack(order + "II", zlib.decompressobj().decompress(matrix[:4096], 8))
            size = min(_TAG_BYTES + size, _MAX_ZLIB_RATIO * len(matrix))
            decompressed = memoryview(zlib.decompress(matrix, bufsize=size))
            _, matrix = next(_split_elements(decompressed, order))
        is_object = struct.unpack_from(order + "I", matrix, _TAG_BYTES)[0] & _CLASS_MASK == _OBJECT
        elements = list(_split_elements(matrix, order))  # An object has no dimensions.
        if not (name := bytes(elements[1 if is_object else 2][1]).decode("ascii")):
            continue  # The unnamed variable holds the objects' data.
        if _validate_matrix(matrix, order) & _TABLE_CLASSES:
            tables.append(name)
        if is_object:
            objects.append(name)
        else:
            parts += [memoryview(struct.pack(order + "II", _MATRIX, len(matrix))), matrix]
    return io.BytesIO(b"".join(parts)) if objects or is_compressed else path, objects


def _validate_matrix(matrix: memoryview, order: str) -> set[str]:
    """Raise ValueError for invalid elements, at any depth. Return the classes of the objects."""
    if not (elements := list(_split_elements(matrix, order))):
        return set()
    types, contents = zip(*elements, strict=True)
    (flags,) = struct.unpack_from(order + "I", matrix, _TAG_BYTES)
    classes = set()
    if flags & _CLASS_MASK == _OBJECT:
        classes.add(bytes(contents[3]).decode("ascii").rpartition(".")[2])
    elif flags & _CLASS_MASK in _VALUE_CLASSES:
        # Flags, dimensions, name and values; a sparse matrix's indices; the imaginary part.
        count = 4 + 2 * (flags & _CLASS_MASK == _SPARSE) + bool(flags & _COMPLEX_FLAG)
        if len(types) != count or not _NUMERIC_TYPES.issuperset(types):
            raise ValueError("an array's elements have invalid types")
        if not len(contents[0]) == struct.calcsize("=II") <= len(contents[1]):
            raise ValueError("an array's flags or dimensions are invalid")
    members = (content for element_type, content in elements if element_type == _MATRIX)
    return classes.union(*(_validate_matrix(member, order) for member in members))


def _split_elements(data: memoryview, order: str) -> Iterator[tuple[int, memoryview]]:
    """Yield the type and the content of each element."""
    offset = 0
    while offset + _TAG_BYTES <= len(data):
        element_type, size = struct.unpack_from(order + "II", data, offset)
        offset += _TAG_BYTES
        if small_size := element_type >> 16:  # Up to four bytes are stored within the tag.
            yield element_type & 0xFFFF, data[offset - 4 : offset - 4 + small_size]
        elif offset + size > len(data):
            raise ValueError("it is truncated")
        else:
            yield element_type, data[offset : offset + size]
            offset += size if element_type == _COMPRESSED else size + -size % _TAG_BYTES


def _convert_matlab_value(value: Any) -> Any:
    """Convert all structs and cells to dicts and lists. SciPy converts only vectors of them."""
    if isinstance(value, scipy.io.matlab.MatlabOpaque | scipy.io.matlab.MatlabFunction):
        return None
    if isinstance(value, scipy.io.matlab.mat_struct):
        value = {name: getattr(value, name) for name in value._fieldnames}
    if isinstance(value, dict):
        return {name: _convert_matlab_value(member) for name, member in value.items()}
    if isinstance(value, np.ndarray) and value.dtype == object:
        value = list(value.ravel("F"))
    return list(map(_convert_matlab_value, value)) if isinstance(value, list) else value


def _read_matlab_node(node: Any, name: str, tables: list[str]) -> Any:
    """Return the tree below ``node``, and append the names of the tables in it to ``tables``."""
    matlab_class = np.bytes_(node.attrs.get("MATLAB_class", b"")).decode("ascii")
    if "MATLAB_object_decode" in node.attrs or "MATLAB_sparse" in node.attrs:
        if matlab_class.rpartition(".")[2] in _TABLE_CLASSES:
            tables.append(name)
        return None
    if node.attrs.get("MATLAB_empty", 0):
        return {}
    if hasattr(node, "keys"):
        fields = {key: _read_matlab_node(node[key], f"{name}.{key}", tables) for key in node}
        # Each field of a struct array is a list, without a class, of the elements' values.
        if fields and not any("MATLAB_class" in node[key].attrs for key in node):
            elements = zip(*fields.values(), strict=True)
            return [dict(zip(fields, element, strict=True)) for element in elements]
        return fields
    if not _is_series(node) or node.dtype.names:  # Complex numbers have two fields.
        return None
    values = node[()]
    if values.dtype == object:  # a cell
        return [_read_matlab_node(node.file[reference], name, tables) for reference in values.flat]
    if matlab_class == "char":
        # MATLAB's characters are any 16-bit values, unpaired surrogates among them.
        code_units = np.atleast_2d(values.T).astype("<u2")
        rows = [row.tobytes().decode("utf-16le", "surrogatepass") for row in code_units]
        return rows[0] if len(rows) == 1 else rows
    return values.T


def _convert_tree(
    path: Path, format_name: str, root: Any, settings: TextSettings, separator: str = "."
) -> SignalFile:
    """Return a channel for each vector and each matrix row in nested dicts, lists and records."""
    metadata: dict[Keys, Metadata] = defaultdict(dict)
    groups: dict[Keys, dict[Keys, Array]] = defaultdict(dict)
    arrays, excluded = {}, []
    with report_decode_errors(path, settings.encoding):
        for keys, value in _flatten_tree((), root, resolve_encoding(settings.encoding)):
            if isinstance(value, str | float | tuple):
                metadata[keys[:-1]][normalize_key(keys[-1])] = value
            elif value is None or value.ndim > 2 or value.size > MAX_COLUMNS * max(value.shape):
                excluded.append(separator.join(filter(None, keys)))
            else:
                arrays[keys] = groups[_get_name_parts(keys)[:-1]][keys] = value
    ReaderCode.NON_SERIES_ARRAYS.emit_for(path, names=excluded, total=len(arrays) + len(excluded))

    rates = _find_rates(list(groups.values()), metadata)
    descriptions = _find_descriptions(list(groups.values()), metadata)
    channels = []
    for keys, array in arrays.items():
        rows, group = split_matrix(path, array), _get_name_parts(keys)[:-1]
        description = descriptions.get(keys, {})
        unit = _get_text(description, _UNIT_KEYS)
        names = _build_channel_names(keys, len(rows), _get_text(description, _NAME_KEYS), metadata)
        for parts, row in zip(names, rows, strict=True):
            name = separator.join(parts)
            channels.append(Channel(name, row, unit, group, parts[-1], rate=rates[keys]))
    return SignalFile(path, format_name, channels)


def _flatten_tree(keys: Keys, node: Any, encoding: str) -> Iterator[tuple[Keys, Any]]:
    """Yield the leaves: floats, text, tuples of text, real arrays, and None for anything else."""

    def decode_text(text: str | bytes) -> str:
        return (text.decode(encoding) if isinstance(text, bytes) else text).strip()

    if isinstance(node, np.ndarray | np.generic):
        node = _simplify_array(node)
    if isinstance(node, dict):
        for name, member in node.items():
            yield from _flatten_tree((*keys, name), member, encoding)
    elif isinstance(node, list) and all(isinstance(member, str | bytes) for member in node):
        yield keys, tuple(map(decode_text, node))
    elif isinstance(node, list):
        *group, name = _get_name_parts(keys)
        yield (*group, name + _LENGTH_SUFFIX), float(len(node))
        for number, member in enumerate(node, 1):
            yield from _flatten_tree((*group, f"{name}({number})"), member, encoding)
    elif isinstance(node, str | bytes):
        yield keys, decode_text(node)
    elif isinstance(node, int | float):
        yield keys, float(node)
    elif not isinstance(node, np.ndarray):
        yield keys, None
    elif node.size:
        yield keys, node if node.dtype.kind in "fiub" else None


def _simplify_array(array: Any) -> Any:
    """Convert records to a dict, dates to seconds, and text or a scalar to Python's types."""
    if names := array.dtype.names:
        fields = deinterleave_arrays([np.atleast_1d(array)[name] for name in names])
        return dict(zip(names, fields, strict=True))
    array = np.squeeze(array)
    if array.dtype.kind == "M" and array.size > 1:
        return (array - array.flat[0]) / np.timedelta64(1, "s")
    is_scalar = array.size == 1 and array.dtype.kind != "V"  # Opaque bytes are not text.
    return array.tolist() if array.dtype.kind in "SUO" or is_scalar else array


def _get_name_parts(keys: Keys) -> Keys:
    return tuple(filter(None, keys)) or ("data",)  # An array may be the whole file.


def _get_text(metadata: Metadata, keys: Keys) -> str:
    texts = (value for value in map(metadata.get, keys) if value and isinstance(value, str))
    return next(texts, "")


def _find_descriptions(
    groups: list[dict[Keys, Array]], metadata: dict[Keys, Metadata]
) -> dict[Keys, Metadata]:
    """Return each array's attributes or, for the only signal in a group, the group's metadata."""
    descriptions = {}
    for group in groups:
        signals = [keys for keys in group if not _is_time_name(keys[-1])]
        for keys in group:
            if keys[-1] == "" or signals == [keys]:
                descriptions[keys] = metadata[keys[:-1]]
    return descriptions


def _is_time_name(name: str) -> bool:
    return name == "t" or bool(TIME_WORDS & set(split_words(name)))


def _find_rates(
    groups: list[dict[Keys, Array]], metadata: dict[Keys, Metadata]
) -> dict[Keys, float | None]:
    """Return each array's own rate, or else that of the nearest group around it, or the file's."""
    rates = {keys: _find_array_rate(keys, metadata) for group in groups for keys in group}
    file_rate = _find_file_rate(list(rates), metadata)
    for group in groups:
        # A group's rate is that of its longest arrays: one rate cannot fit several lengths.
        lengths = {keys: max(array.shape) for keys, array in group.items() if rates[keys] is None}
        max_length = max(lengths.values(), default=0)
        for keys, length in lengths.items():
            if length == max_length:
                ancestors = _list_ancestors(keys, metadata)
                inherited = (rate for ancestor in ancestors for rate in _parse_rates(ancestor))
                rates[keys] = next(inherited, file_rate)
    return rates


def _list_ancestors(keys: Keys, metadata: dict[Keys, Metadata]) -> list[Metadata]:
    """Return the metadata of each group that contains ``keys``, from the nearest outwards."""
    return [metadata.get(keys[:depth], {}) for depth in reversed(range(len(keys)))]


def _parse_rates(metadata: Metadata, name: str = "") -> Iterator[float]:
    """Yield the rates that a group states, or states for ``name``, the least ambiguous first."""
    rates = {}
    for key, value in metadata.items():
        stem = key.removeprefix(name) if key.startswith(name) else key.removesuffix(name)
        if isinstance(value, float) and (stem != key or not name):
            rates[stem] = parse_sample_rate(stem, value)
    stems = sorted(rates, key=lambda stem: stem in (*_AMBIGUOUS_RATE_KEYS, "sr"))
    return (rate for rate in map(rates.get, stems) if rate is not None)


def _find_array_rate(keys: Keys, metadata: dict[Keys, Metadata]) -> float | None:
    """Return a rate named after an array or its group, as ``fs_p`` is, or else its attribute."""
    names = {normalize_key(name) for name in _get_name_parts(keys)[-2:]}
    names |= {name.rstrip("0123456789") for name in names}  # fs_p is also the rate of p1.
    ancestors = _list_ancestors(keys, metadata)
    queries = [(group, name) for group in ancestors for name in sorted(names, reverse=True)]
    queries += [(ancestors[0], "")] if keys[-1] == "" else []
    return next((rate for query in queries for rate in _parse_rates(*query)), None)


def _find_file_rate(array_keys: list[Keys], metadata: dict[Keys, Metadata]) -> float | None:
    """Return the rate that the groups without arrays state, if they agree."""
    with_arrays = {keys[:depth] for keys in array_keys for depth in range(len(keys))}
    rates = {
        parse_sample_rate(key, value)
        for group in metadata.keys() - with_arrays
        for key, value in metadata[group].items()
        if isinstance(value, float)
        if key not in _AMBIGUOUS_RATE_KEYS or _SETUP_WORDS & set(split_words(" ".join(group)))
    } - {None}
    return rates.pop() if len(rates) == 1 else None


def _build_channel_names(
    keys: Keys, count: int, name: str, metadata: dict[Keys, Metadata]
) -> list[Keys]:
    """Return the name parts of an array's ``count`` channels. ``name`` is its ``name`` field."""
    *group, key = _get_name_parts(keys)
    siblings = metadata[tuple(group)]
    # A label replaces an element's number: ch(2).data becomes ch.p2.
    parents = [re.sub(r"\(\d+\)$", "", part) for part in group]
    if count > 1:
        labels = _find_name_list(key, count, metadata[keys[:-1]] | siblings)
        numbered = [(*group, f"{key}_{number}") for number in range(1, count + 1)]
        return [(*parents, key, label) for label in labels] or numbered
    if element := re.fullmatch(r"(.*)\((\d+)\)", key):  # of a cell, such as p(2)
        length = int(siblings.get(normalize_key(element[1]) + _LENGTH_SUFFIX, 0))
        labels = _find_name_list(element[1], length, siblings)[int(element[2]) - 1 :][:1]
    else:
        labels = [name] if name and group and group[-1].endswith(")") else []  # in a struct array
    return [(*parents, label) for label in labels] or [(*group, key)]


def _find_name_list(array_name: str, count: int, metadata: Metadata) -> list[str]:
    """Return a list of ``count`` distinct names, by preference one named after the array."""
    keys = [
        key
        for key, value in metadata.items()
        if isinstance(value, tuple) and len(set(value)) == len(value) == count
        if _NAME_LIST_KEY.search(key)
    ]
    stem = normalize_key(array_name).removesuffix("values")  # pandas: block0_values, block0_items
    keys = [key for key in keys if key.startswith(stem)] or keys
    return list(metadata[keys[0]]) if keys else []
