"""The solvers' mesh formats, and the registry of all formats: `MESH_FORMATS`, at the end."""

import glob
import os
import re
import shutil
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from vtkmodules.vtkCommonCore import vtkVersion

from ..algorithms.errors import InputError, format_names
from ..algorithms.parallel import Communicator
from ..algorithms.summary.reader_diagnostics import ReaderCode
from . import mesh_files
from .file_access import check_hdf5, get_natural_sort_key, list_time_directories, open_hdf5
from .mesh_files import MeshFile, capture_native_output, combine_blocks
from .tecplot import TecplotFile
from .vtk_data import add_arrays, get_blocks, get_vtk_arrays, read_arrays
from .xdmf import XdmfFile

# Before 9.7, VTK returns wrong values for every multi-component Fluent array, without an error.
_IS_FLUENT_DEFECTIVE = (vtkVersion.GetVTKMajorVersion(), vtkVersion.GetVTKMinorVersion()) < (9, 7)
_FLUENT_DEFECT = (
    f"VTK {vtkVersion.GetVTKVersion()} misreads Fluent's species and other multi-component arrays. "
    "Use the turboregimes command, or ParaView 6.2 or later."
)
_FLUENT_SUFFIX_LENGTH = len(".cas.h5")
_MAX_AMREX_BOX_HEADER_BYTES = 1000
_NEK_HEADER_BYTES = 132
_NEK_INTEGER_BYTES = 4  # of the byte order mark, and of each element's ID
_NEK_MESH_SAMPLE_COUNT = 200  # coordinates that are compared to detect a moving mesh


class CgnsFile(MeshFile):
    label = "CGNS"
    vtk_class = "vtkIOCGNSReader.vtkCGNSReader"
    suffix_pattern = "cgns"
    enable_methods = ("EnableAllBases", "EnableAllPointArrays", "EnableAllCellArrays")


class ExodusFiles(MeshFile):
    """Given one file, the reader finds its restarts and the other ranks' pieces."""

    label = "Exodus"
    vtk_class = "vtkIOIOSS.vtkIOSSReader"
    # The suffix may be followed by a restart's number, and then by the rank count and the rank.
    suffix_pattern = r"(e|exo|ex2|exii|exoii|g|gen)(-s\.?\d+)?(\.\d+\.\d+)?"
    reads_all_steps = True

    def _set_input(self, reader: Any) -> None:
        for path in self.paths:
            reader.AddFileName(str(path))
        reader.SetScanForRelatedFiles(len(self.paths) == 1)
        reader.ReadIdsOff()


class ConvergeFiles(MeshFile):
    """Given one file, the reader finds the other steps. Walls and parcels are dropped."""

    label = "CONVERGE"
    vtk_class = "vtkIOCONVERGECFD.vtkCONVERGECFDReader"
    hdf5_group = "BOUNDARIES"
    reads_all_steps = True

    def read_times(self) -> list[float]:
        prefix = glob.escape(re.split(r"\d", self.path.stem)[0])
        siblings = self.path.parent.glob(f"{prefix}[0-9]*.h5") if len(self.paths) == 1 else ()
        times = []
        for path in sorted(siblings, key=get_natural_sort_key) or self.paths:
            with open_hdf5(path) as file:  # The reader would skip a corrupt file silently.
                times.append(float(file.attrs["OUTPUT_TIME"].item()))
        return times

    def read_mesh(self, time: float | None = None) -> Any:
        blocks = get_blocks(super().read_mesh(time)).values()
        return combine_blocks([block for block in blocks if block.IsA("vtkUnstructuredGrid")])


class FluentFile(MeshFile):
    """A ``.dat.h5`` file with the ``.cas.h5`` of the same name, or else the last one before it."""

    label = "Fluent HDF5"
    vtk_class = "vtkIOFLUENTCFF.vtkFLUENTCFFReader"
    suffix_pattern = r"(cas|dat)\.h5"
    enable_methods = ("EnableAllCellArrays",)

    def __init__(self, path: Path) -> None:
        self._stem = path.name[:-_FLUENT_SUFFIX_LENGTH]
        data_path = path.with_name(f"{self._stem}.dat.h5")
        super().__init__(data_path if data_path.is_file() else path)

    def read_times(self) -> list[float]:
        with open_hdf5(self.path) as file:
            settings = file.get("settings/Data Variables", [b""])[0]
        match = re.search(rb"\(flow-time ([-+]?[\d.]+(?:[eE][-+]?\d+)?)\)", settings)
        return [float(match[1])] if match else []

    def read_mesh(self, time: float | None = None) -> Any:
        mesh = super().read_mesh()
        for fields in (block.GetCellData() for block in get_blocks(mesh).values()):
            for name, values in read_arrays(fields).items():
                if values.ndim == 2 and _IS_FLUENT_DEFECTIVE:
                    ReaderCode.FLUENT_SPECIES_EXCLUDED.emit(defect=_FLUENT_DEFECT)
                    fields.RemoveArray(name)
                elif values.ndim == 2 and name in ("SV_Y", "SV_UDS_I"):  # species, user scalars
                    add_arrays(fields, {f"{name}_{i}": part for i, part in enumerate(values.T)})
                    fields.RemoveArray(name)
        return mesh

    def _set_input(self, reader: Any) -> None:
        # The reader needs the case and the data under one stem, and crashes on a corrupt file.
        directory = self._create_temporary_directory()
        for path in {self._find_case(), self.path}:
            check_hdf5(path)
            _link_or_copy(path, directory / f"step{path.name[-_FLUENT_SUFFIX_LENGTH:].lower()}")
        reader.SetFileName(str(directory / "step.cas.h5"))

    def _find_case(self) -> Path:
        paths = self.path.parent.glob("*.cas.h5")
        cases = {path.name[:-_FLUENT_SUFFIX_LENGTH]: path for path in paths}
        # Fluent appends counters to the name of the run.
        runs = {stem: re.sub(r"[-_]?\d.*", "", stem) for stem in [*cases, self._stem]}
        counters = {stem: get_natural_sort_key(stem)[1::2] for stem in runs}
        same_run = (stem for stem in cases if runs[stem] == runs[self._stem])
        if earlier := [stem for stem in same_run if counters[stem] <= counters[self._stem]]:
            return cases.get(self._stem, cases[max(earlier, key=counters.__getitem__)])
        if len(cases) != 1:
            raise InputError(f"{self.path} needs its case: put the .cas.h5 file beside it.")
        return cases.popitem()[1]

    def _validate_mesh(self, mesh: Any) -> Any:
        """Replace the multi-component arrays with several sections, which VTK scrambles."""
        zones = get_blocks(mesh).values()  # Each is the next contiguous range of cell IDs.
        offsets = np.cumsum([0, *(zone.GetNumberOfCells() for zone in zones)])
        with open_hdf5(self.path) as file:
            for name, group in file.get("results/1/phase-1/cells", {}).items():
                sections = list(group.values()) if hasattr(group, "values") else []
                if len(sections) < 2 or sections[0].ndim != 2 or self._failed.is_set():
                    continue
                values = np.full((offsets[-1], sections[0].shape[1]), np.nan)
                for section in sections:
                    rows = values[section.attrs["minId"].item() - 1 : section.attrs["maxId"].item()]
                    if rows.shape != section.shape:
                        raise self._create_corruption_error(f"{section.name} is not on the cells")
                    rows[:] = section
                for zone, zone_values in zip(zones, np.split(values, offsets[1:-1]), strict=True):
                    add_arrays(zone.GetCellData(), {name: zone_values})
        return super()._validate_mesh(mesh)


def check_fluent_tracers(
    producers: Iterable[Any], tracers: Sequence[str], ranks: Communicator
) -> None:
    """Raise if one of ``tracers`` may derive from an array that one of ``producers`` misread.

    Calculator can give a component any name, so only the reader's own scalars are accepted.
    """
    if not _IS_FLUENT_DEFECTIVE:
        return
    local_counts = {
        name: array.GetNumberOfComponents()
        for producer in filter(_is_fluent_reader, producers)
        for block in get_blocks(producer.GetOutputDataObject(0)).values()
        for name, array in get_vtk_arrays(block.GetCellData()).items()
    }
    component_counts = {name: n for part in ranks.gather(local_counts) for name, n in part.items()}
    misread = [name for name, count in component_counts.items() if count > 1]
    derived = [name for name in tracers if component_counts.get(name) != 1]
    if misread and derived:
        raise InputError(
            f"{_FLUENT_DEFECT} If the tracers {format_names(derived)} do not derive from "
            f"{format_names(misread)}, deselect the latter in the reader's Cell Arrays."
        )


def _is_fluent_reader(producer: Any) -> bool:
    reader = producer.GetReader() if producer.IsA("vtkFileSeriesReader") else producer
    return bool(reader.IsA("vtkFLUENTCFFReader"))


class AmrexPlotfile(MeshFile):
    """Each box of each level is a block. Cells that finer ones cover are ghosts."""

    label = "AMReX"
    vtk_class = "vtkIOAMR.vtkAMReXGridReader"
    is_directory = True

    @classmethod
    def can_read(cls, path: Path) -> bool:
        return (path / "Header").is_file() and (path / "Level_0").is_dir()

    def read_times(self) -> list[float]:
        try:
            # The header has the version, the field count, each field, the dimension and the time.
            lines = (self.path / "Header").read_bytes().splitlines()
            return [float(lines[int(lines[1]) + 3])]
        except (ValueError, IndexError):
            raise self._create_corruption_error() from None

    def read_mesh(self, time: float | None = None) -> Any:
        return combine_blocks(list(get_blocks(super().read_mesh()).values()))

    def _set_input(self, reader: Any) -> None:
        # The reader detects neither an invalid header nor a truncated level.
        if not self.read_times() or not all(map(_is_complete_level, self.path.glob("Level_*"))):
            raise self._create_corruption_error()
        super()._set_input(reader)

    def _select_data(self, reader: Any) -> None:
        reader.SetMaxLevel(reader.GetNumberOfLevels())
        reader.GetCellDataArraySelection().EnableAllArrays()
        reader.GetPointDataArraySelection().EnableAllArrays()


def _is_complete_level(directory: Path) -> bool:
    """Return whether the last box in each data file of an AMReX level is complete."""
    with suppress(OSError, ValueError):
        boxes = re.findall(rb"FabOnDisk: (\S+) (\d+)", (directory / "Cell_H").read_bytes())
        for name, offset in dict(sorted((name, int(offset)) for name, offset in boxes)).items():
            with (directory / name.decode()).open("rb") as file:
                file.seek(offset)
                header = file.readline(_MAX_AMREX_BOX_HEADER_BYTES)
                data_bytes = file.seek(0, os.SEEK_END) - offset - len(header)
            # The header ends in the low corner, the high corner, the centring and the field count.
            low, high, _ = (text.split(b",") for text in re.findall(rb"\(([-\d,]+)\)", header)[-3:])
            cell_count = np.prod(np.array(high, int) - np.array(low, int) + 1)
            if data_bytes < cell_count * int(header.split()[-1]) * (4 if b"(32 " in header else 8):
                return False
        return bool(boxes)
    return False


class NekFiles(MeshFile):
    """A ``.nek5000`` index, or the field files ``case0.f00001``, ..., for which one is written."""

    label = "Nek5000"
    vtk_class = "vtkIOParallel.vtkNek5000Reader"
    suffix_pattern = r"nek5000|f\d{5}"
    enable_methods = ("EnableAllPointArrays",)
    reads_all_steps = True
    index_suffix = ".nek5000"
    _mesh_only_count = 0  # of leading files that are listed only for their mesh

    def read_times(self) -> list[float]:
        return super().read_times()[self._mesh_only_count :]

    def _run_request(self, request: Callable[[], Any]) -> None:
        with capture_native_output():
            request()

    def _set_input(self, reader: Any) -> None:
        index = self.path if self.path.suffix == self.index_suffix else self._write_index()
        first_path, *other_paths = (path.resolve() for path in _read_nek_index(index))
        first = _read_nek_layout(first_path)
        if not first.mesh_sample or not first.fields.startswith(b"U"):
            raise InputError(f"{first_path}: VTK needs the mesh and the velocity in it.")
        for path in other_paths:
            fields, element_ids, mesh_sample = _read_nek_layout(path)
            if fields != first.fields:
                raise InputError(f"{path} holds other fields than {first_path.name}.")
            if element_ids != first.element_ids or mesh_sample not in (b"", first.mesh_sample):
                raise InputError(f"The mesh changes in {path}: it moves or is renumbered.")
        reader.SetFileName(str(index))

    def _write_index(self) -> Path:
        """Write a temporary index of the files, and of the last one before them with a mesh."""
        if len({path.with_suffix("") for path in self.paths}) > 1:
            raise InputError(f"{self.path}: give the fields of one run, one file for each step.")
        siblings = (path for path in self.path.parent.iterdir() if path.stem == self.path.stem)
        earlier = sorted((path for path in siblings if path <= self.path), reverse=True)
        mesh_path = next((p for p in earlier if _read_nek_layout(p).mesh_sample), self.path)
        paths = sorted({*self.paths, mesh_path})
        self._mesh_only_count = len(paths) - len(self.paths)
        index = self._create_temporary_directory() / "run.nek5000"
        for step, path in enumerate(paths, 1):
            _link_or_copy(path, index.with_name(f"run0.f{step:05}"))
        index.write_text(f"filetemplate: run%01d.f%05d\nfirsttimestep: 1\nnumtimesteps: {step}\n")
        return index


class _NekLayout(NamedTuple):
    fields: bytes  # such as UPTS02
    element_ids: bytes
    mesh_sample: bytes  # of the coordinates; empty if the file holds none


def _read_nek_index(index: Path) -> list[Path]:
    pairs = re.findall(rb"(\w+):\s*(\S+)", index.read_bytes())
    entries = {key.decode().lower(): os.fsdecode(value) for key, value in pairs}
    try:
        template, first = entries["filetemplate"], int(entries["firsttimestep"])
        ranks = (0,) * (template.count("%") - 1)  # Any number before the step's is a rank.
        steps = range(first, first + max(int(entries["numtimesteps"]), 1))
        return [index.parent / (template % (*ranks, step)) for step in steps]
    except (KeyError, ValueError, TypeError):
        raise InputError(f"{index} lacks filetemplate, firsttimestep or numtimesteps.") from None


def _read_nek_layout(path: Path) -> _NekLayout:
    corruption_error = InputError(f"{path} is missing, truncated or corrupt.")
    try:
        content = np.memmap(path, np.uint8, "r")
        words = content[:_NEK_HEADER_BYTES].tobytes().split()
        value_bytes, nx, ny, nz, element_count, total_element_count = map(int, words[1:7])
        fields = words[11]
    except (OSError, ValueError, IndexError):
        raise corruption_error from None
    dimension = 3 if nz > 1 else 2
    # X and U are vectors, P and T are scalars, and S02 stands for two more scalars.
    array_count = dimension * len(re.findall(b"[XU]", fields)) + len(re.findall(b"[PT]", fields))
    array_count += sum(map(int, re.findall(rb"S(\d+)", fields)))
    array_bytes = element_count * nx * ny * nz * value_bytes
    body = content[_NEK_HEADER_BYTES + _NEK_INTEGER_BYTES :]
    element_ids, data = np.split(body, [_NEK_INTEGER_BYTES * element_count])
    if len(data) < array_count * array_bytes:
        raise corruption_error
    if element_count != total_element_count:
        raise InputError(f"{path} is one of several files of a step. VTK reads only one.")
    mesh = data[: dimension * array_bytes if b"X" in fields else 0].reshape(-1, value_bytes)
    mesh_sample = mesh[:: 1 + len(mesh) // _NEK_MESH_SAMPLE_COUNT]
    return _NekLayout(fields.lstrip(b"X"), element_ids.tobytes(), mesh_sample.tobytes())


def _link_or_copy(source: Path, destination: Path) -> None:
    """Link if possible: Windows restricts symbolic links, and hard links cannot span drives."""
    for create_link in (os.symlink, os.link):
        with suppress(OSError):
            create_link(source.resolve(), destination)
            return
    shutil.copyfile(source, destination)


def open_foam_case(path: Path, cell_to_point: bool) -> Any:
    """Return VTK's reader of the form that has every time, or None if ``path`` is not a case."""
    is_decomposed = re.fullmatch(r"processor0|processors\d+", path.name)
    is_inside = is_decomposed or path.suffix in (".foam", ".OpenFOAM")
    case = path.absolute().parent if is_inside else path
    if not is_inside and not (case / "system" / "controlDict").is_file():
        return None
    reconstructed = set() if is_decomposed else _list_foam_times(case)
    decomposed = _list_foam_times(case / "processor0")
    readable = reconstructed | decomposed
    if collated := set().union(*map(_list_foam_times, case.glob("processors*"))) - readable:
        raise InputError(
            f"{case} has {len(collated)} of its {len(collated | readable)} times only collated, "
            "which VTK cannot read. Run reconstructPar -newTimes."
        )
    if readable not in (reconstructed, decomposed):
        raise InputError(
            f"{case} has {len(readable - decomposed)} times only as a whole and "
            f"{len(readable - reconstructed)} only decomposed. Run reconstructPar -newTimes, or "
            f"name {case / 'processor0'} for the decomposed ones."
        )
    if not readable:
        raise InputError(f"The OpenFOAM case {case} has no results after time 0.")
    from vtkmodules.vtkIOParallel import vtkPOpenFOAMReader

    reader = vtkPOpenFOAMReader()
    reader.SetFileName(str(case / "case.foam"))  # Only its directory matters.
    is_complete = reconstructed == readable
    reader.SetCaseType(reader.RECONSTRUCTED_CASE if is_complete else reader.DECOMPOSED_CASE)
    reader.SetSkipZeroTime(True)
    reader.SetCreateCellToPoint(cell_to_point)
    return reader


def _list_foam_times(directory: Path) -> set[float]:
    paths = list_time_directories(directory) if directory.is_dir() else []
    return {float(path.name) for path in paths} - {0}


# The first format that can read a path wins, so those that only test the name come early.
MESH_FORMATS: tuple[type[MeshFile], ...] = (
    mesh_files.XmlFile,
    mesh_files.LegacyFile,
    XdmfFile,
    CgnsFile,
    ExodusFiles,
    FluentFile,
    NekFiles,
    TecplotFile,
    mesh_files.VtkHdfFile,
    ConvergeFiles,
    AmrexPlotfile,
    mesh_files.MeshioFile,
)


def find_mesh_format(path: Path) -> type[MeshFile] | None:
    is_directory = path.is_dir()
    candidates = (entry for entry in MESH_FORMATS if entry.is_directory == is_directory)
    return next((entry for entry in candidates if entry.can_read(path)), None)


def open_mesh_file(path: Path) -> MeshFile:
    if not path.exists():
        raise InputError(f"{path} does not exist.")
    if mesh_format := find_mesh_format(path):
        return mesh_format(path)
    if path.suffix.lower() in (".plt", ".szplt"):
        raise InputError(f"{path} is binary Tecplot, which VTK cannot read. Save it as ASCII.")
    labels = ", ".join(dict.fromkeys(entry.label for entry in MESH_FORMATS))
    raise InputError(
        f"{path} is in an unknown format. We read EnSight, OpenFOAM, tables of points, {labels}."
    )


def read_mesh(path: Path) -> Any:
    """Return the first step of a file in any format."""
    return open_mesh_file(path).read_mesh()
