"""`MeshFile`, the base of every mesh format, and the formats of VTK and meshio."""

import html
import importlib
import io
import os
import re
import shutil
import tempfile
import weakref
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, redirect_stderr, redirect_stdout
from pathlib import Path
from threading import Event
from typing import IO, Any, ClassVar, NamedTuple

import numpy as np
from vtkmodules import vtkIOXML
from vtkmodules.vtkCommonCore import vtkOutputWindow
from vtkmodules.vtkCommonDataModel import vtkMultiBlockDataSet, vtkPolyData
from vtkmodules.vtkCommonExecutionModel import vtkStreamingDemandDrivenPipeline as Pipeline

from ..algorithms.arrays import Array
from ..algorithms.diagnostics import Diagnostic
from ..algorithms.errors import InputError, describe_missing_library, import_library
from .file_access import get_natural_sort_key, get_suffix, open_hdf5, read_last_bytes
from .vtk_data import add_arrays, get_blocks, get_vtk_arrays, make_cells, make_points

XML_SUFFIXES = {".vtm", *(f".{prefix}vt{letter}" for prefix in ("", "p") for letter in "puirs")}
_XML_TYPE = re.compile(rb"""(?s)<VTKFile.*?type=["'](?:vtk)?(\w+)["']""")
_XML_MESH_TYPES = re.compile(
    r"P?(PolyData|ImageData|UnstructuredGrid|StructuredGrid|RectilinearGrid)"
    r"|MultiBlockData|PartitionedDataSet(Collection)?"
)
_XML_TAG_BYTES = 2048  # searched at each end of a file, to allow for comments and padding
_PLY_HEADER_BYTES = 1 << 16
_TEXT_END_BYTES = 64  # A binary file hardly ever ends in this many printable characters.
# Tables and signals use these suffixes too, so meshio is not tried on them.
_AMBIGUOUS_SUFFIXES = ("", ".csv", ".txt", ".raw", ".xy", ".post", ".dat", ".plt", ".h5", ".hdf5")


class MeshSeries(NamedTuple):
    times: Array  # strictly increasing
    load: Callable[[int], Any]  # returns the mesh of a step index
    diagnostics: Sequence[Diagnostic]  # may grow when the first step is loaded


class MeshFile:
    """A mesh file that VTK reads. A format sets the attributes, and joins ``MESH_FORMATS``."""

    label: ClassVar[str]
    vtk_class: ClassVar[str]  # "module.class" of the reader
    suffix_pattern: ClassVar[str] = ""  # a regular expression, without the first dot
    hdf5_group: ClassVar[str] = ""  # the top-level group that identifies an .h5 file
    enable_methods: ClassVar[tuple[str, ...]] = ()  # the reader's, which select all data
    is_directory: ClassVar[bool] = False
    reads_all_steps: ClassVar[bool] = False  # True if one reader takes all the files of a run

    def __init__(self, *paths: Path) -> None:
        self.paths = sorted(paths, key=get_natural_sort_key)
        self.path = self.paths[0]
        self._reader: Any = None
        self._failed = Event()  # The reader's observer holds only this, which avoids a cycle.

    @classmethod
    def can_read(cls, path: Path) -> bool:
        if cls.hdf5_group and get_suffix(path) in (".h5", ".hdf5"):
            with open_hdf5(path) as file:
                return cls.hdf5_group in file
        return bool(cls.suffix_pattern and re.search(rf"(?i)\.({cls.suffix_pattern})$", path.name))

    def read_times(self) -> list[float]:
        """Return the sorted times that the file stores."""
        information = self._open_reader().GetOutputInformation(0)
        return sorted(set(information.Get(Pipeline.TIME_STEPS()) or ()))

    def read_mesh(self, time: float | None = None) -> Any:
        """Return the data object at one of the stored times; by default at the first."""
        reader = self._open_reader()
        self._run_request(reader.Update if time is None else lambda: reader.UpdateTimeStep(time))
        return self._validate_mesh(reader.GetOutputDataObject(0))

    def _open_reader(self) -> Any:
        if self._reader is None or self._failed.is_set():
            self._reader = None
            reader, failed = self._create_reader(), self._failed
            failed.clear()
            # Readers report success on a corrupt file. Only their error events say otherwise.
            reader.AddObserver("ErrorEvent", lambda *_: failed.set())
            self._set_input(reader)
            self._run_request(reader.UpdateInformation)
            if failed.is_set():
                raise self._create_corruption_error()
            self._select_data(reader)
            self._reader = reader
        return self._reader

    def _create_reader(self) -> Any:
        module, name = self.vtk_class.split(".")
        try:
            return getattr(importlib.import_module(f"vtkmodules.{module}"), name)()
        except (ImportError, AttributeError):
            raise InputError(f"{self.path} needs {name}, which this VTK lacks.") from None

    def _set_input(self, reader: Any) -> None:
        """Validate what the reader does not, and pass it the file."""
        reader.SetFileName(str(self.path))

    def _select_data(self, reader: Any) -> None:
        for method in self.enable_methods:
            getattr(reader, method)()

    def _run_request(self, request: Callable[[], Any]) -> None:
        """Call a pipeline request. An override can detect further errors, and set `_failed`."""
        request()

    def _validate_mesh(self, mesh: Any) -> Any:
        blocks = get_blocks(mesh).values()
        if self._failed.is_set() or not blocks or any(map(_has_short_array, blocks)):
            raise self._create_corruption_error()
        return mesh

    def _create_corruption_error(self, cause: object = "") -> InputError:
        detail = f" ({' '.join(str(cause).split())})" if cause else ""
        return InputError(f"{self.path} is empty, truncated or corrupt{detail}.")

    def _create_temporary_directory(self) -> Path:
        """Return a directory that lives as long as this object, as readers open files lazily."""
        directory = tempfile.mkdtemp()
        weakref.finalize(self, shutil.rmtree, directory, ignore_errors=True)
        return Path(directory)


class XmlFile(MeshFile):
    label = "VTK"
    suffix_pattern = r"p?vt(?!k$)[a-z]{1,2}"

    @classmethod
    def can_read(cls, path: Path) -> bool:
        return bool(_find_xml_reader(path)) or super().can_read(path)

    def read_times(self) -> list[float]:
        return super().read_times()[:1]

    def read_mesh(self, time: float | None = None) -> Any:
        return super().read_mesh()

    def _create_reader(self) -> Any:
        if not _is_complete_xml(self.path) or not (reader_class := _find_xml_reader(self.path)):
            raise self._create_corruption_error()
        return reader_class()


class VtkHdfFile(MeshFile):
    label = "VTK"
    vtk_class = "vtkIOHDF.vtkHDFReader"
    suffix_pattern = "(vtk)?hdf"
    hdf5_group = "VTKHDF"


class LegacyFile(MeshFile):
    label = "VTK"
    vtk_class = "vtkIOLegacy.vtkGenericDataObjectReader"
    suffix_pattern = "vtk"
    enable_methods = ("ReadAllScalarsOn", "ReadAllVectorsOn", "ReadAllTensorsOn", "ReadAllFieldsOn")

    def read_times(self) -> list[float]:
        return []

    def _run_request(self, request: Callable[[], Any]) -> None:
        # This reader delegates to another, whose short read is only a warning to the window.
        def check_message(caller: Any, event: str, text: str) -> None:
            if event == "ErrorEvent" or re.search("Error reading|Cannot read", text):
                self._failed.set()

        check_message.CallDataType = "string0"  # type: ignore[attr-defined]
        window = vtkOutputWindow.GetInstance()
        with ExitStack() as stack:
            for event in ("ErrorEvent", "WarningEvent"):
                stack.callback(window.RemoveObserver, window.AddObserver(event, check_message))
            request()


class ParsedMeshFile(MeshFile):
    """A format with one step per file that Python parses. It implements `_parse_mesh`."""

    def read_times(self) -> list[float]:
        return []

    def read_mesh(self, time: float | None = None) -> Any:
        try:
            mesh = self._parse_mesh()
        except InputError:
            raise
        except ModuleNotFoundError as error:
            message = describe_missing_library(str(error.name), f"Reading {self.path}")
            raise InputError(message) from None
        except (Exception, SystemExit) as error:  # meshio exits if no reader accepts the file.
            cause = "" if isinstance(error, SystemExit) else error
            raise self._create_corruption_error(cause) from None
        return self._validate_mesh(mesh)

    def _parse_mesh(self) -> Any:
        """Return the VTK data set. Any exception is reported as damage to the file."""
        raise NotImplementedError


class MeshioFile(ParsedMeshFile):
    label = "meshio's formats"

    @classmethod
    def can_read(cls, path: Path) -> bool:
        return get_suffix(path) not in _AMBIGUOUS_SUFFIXES and path.name.lower().endswith(
            tuple(import_library("meshio", f"Reading {path}").extension_to_filetypes)
        )

    def _parse_mesh(self) -> Any:
        meshio = import_library("meshio", f"Reading {self.path}")
        with self.path.open("rb") as file:  # meshio never returns from a truncated PLY header.
            if self.path.suffix == ".ply" and b"end_header" not in file.read(_PLY_HEADER_BYTES):
                raise self._create_corruption_error()
        with redirect_stdout(io.StringIO()), redirect_stderr(io.StringIO()):
            mesh = meshio.read(self.path)
        # The structure passes through a file, which leaves each cell's node order to meshio.
        points = np.pad(mesh.points, ((0, 0), (0, 3 - mesh.points.shape[1])))
        cells = mesh.cells or [("vertex", np.arange(len(points))[:, None])]
        with tempfile.TemporaryDirectory() as directory:
            meshio.write_points_cells(f"{directory}/mesh.vtu", points, cells, compression=None)
            try:
                grid = read_xml(Path(directory, "mesh.vtu"))
            except InputError:  # It would name the temporary file.
                raise self._create_corruption_error() from None
        cell_data = {name: np.concatenate(parts) for name, parts in mesh.cell_data.items()}
        add_arrays(grid.GetPointData(), _convert_to_native_rows(mesh.point_data))
        add_arrays(grid.GetCellData(), _convert_to_native_rows(cell_data))
        return grid


def read_xml(path: Path) -> Any:
    if not _find_xml_reader(path):
        raise InputError(f"{path} is not a VTK XML file.")
    return XmlFile(path).read_mesh()


def combine_blocks(parts: Sequence[Any]) -> Any:
    """Return a single part unchanged, and several as the blocks of one data set."""
    if len(parts) == 1:
        return parts[0]
    blocks = vtkMultiBlockDataSet()
    for index, part in enumerate(parts):
        blocks.SetBlock(index, part)
    return blocks


def create_point_cloud(positions: Array) -> vtkPolyData:
    mesh = vtkPolyData()
    mesh.SetPoints(make_points(positions))
    mesh.SetVerts(make_cells(np.arange(len(positions))[:, None]))
    return mesh


def check_final_newline(path: Path, reference: Path) -> None:
    """Raise if only ``reference`` ends in a newline: readers miss a truncated last number."""
    are_comparable = path.suffix == reference.suffix and path.suffix not in XML_SUFFIXES
    if are_comparable and path.is_file() and reference.is_file():
        is_expected = re.fullmatch(rb"[\s -~]*\n", read_last_bytes(reference, _TEXT_END_BYTES))
        if is_expected and not read_last_bytes(path, 1).isspace():
            raise InputError(f"{path} is truncated: its last line has no line end.")


@contextmanager
def capture_native_output() -> Iterator[IO[bytes]]:
    """Redirect the process's descriptors 1 and 2, to which some C++ readers print, to a file."""
    with tempfile.TemporaryFile() as file, ExitStack() as stack:
        for descriptor in (1, 2):
            stack.callback(os.close, original := os.dup(descriptor))
            stack.callback(os.dup2, original, descriptor)
            os.dup2(file.fileno(), descriptor)
        yield file


def _find_xml_reader(path: Path) -> Any:
    """Return the reader class for the mesh type that a VTK XML file states, or None."""
    with path.open("rb") as file:
        match = _XML_TYPE.search(file.read(_XML_TAG_BYTES))
    data_type = match[1].decode().replace("MultiBlockDataSet", "MultiBlockData") if match else ""
    is_mesh = _XML_MESH_TYPES.fullmatch(data_type)
    return getattr(vtkIOXML, f"vtkXML{data_type}Reader", None) if is_mesh else None


def _is_complete_xml(path: Path) -> bool:
    """Return whether the file, and each piece that it lists, ends in the closing tag."""
    if not path.is_file() or b"</VTKFile>" not in read_last_bytes(path, _XML_TAG_BYTES):
        return False
    if not path.suffix.startswith((".pvt", ".vtm", ".vtpd", ".vtpc")):
        return True
    names = re.findall(rb'\s(?:file|Source)="([^"]+)"', path.read_bytes())
    pieces = (path.parent / html.unescape(os.fsdecode(name)) for name in names)
    return all(_is_complete_xml(piece) for piece in pieces if piece.suffix != path.suffix)


def _has_short_array(block: Any) -> bool:
    return block.IsA("vtkDataSet") and any(
        array.GetNumberOfTuples() < block.GetNumberOfElements(association)
        for association in (block.POINT, block.CELL)
        for array in get_vtk_arrays(block.GetAttributes(association)).values()
    )


def _convert_to_native_rows(arrays: dict[str, Array]) -> dict[str, Array]:
    """Return ``(locations, components)`` arrays in native byte order, as VTK needs them."""
    return {
        name: values.astype(values.dtype.newbyteorder("="), copy=False).reshape(len(values), -1)
        for name, values in arrays.items()
    }
