"""The readers against their libraries' plain reads of the same files, and against fluidfoam."""

import contextlib
import gzip
import io
import math
import sys
from functools import partial
from pathlib import Path

import h5py
import numpy as np
import scipy.io
from harness import (
    COMMAND,
    ROOT,
    Row,
    get_peak_megabytes,
    measure_command,
    measure_interleaved,
    measure_seconds,
)

from turboregimes.filters import ProbeReader, SignalReader, open_series
from turboregimes.filters.pipeline import get_time_steps
from turboregimes.formats.mesh_files import capture_native_output

sys.path.insert(0, str(ROOT / "tests" / "readers"))  # for the writers of each format


def write_repeated(path, header, rows, repeats, pattern):
    """Write a large file from one block of numbers, with times that keep rising."""
    lines = [pattern % tuple(row) for row in rows]
    with path.open("w") as file:
        file.write(header)
        for start in range(0, repeats * len(rows), len(rows)):
            file.writelines(f"{(start + i) / 1e4:.4f}{line}\n" for i, line in enumerate(lines))
    return path


def compute_float64_megabytes(*shape):
    return math.prod(shape) * 8 / 2**20


def write_large_csv(temporary_directory):
    """Write 2,800,000 rows of a time and seven pressures."""
    rows = np.random.default_rng(0).normal(1000, 100, (10_000, 7))
    return write_repeated(
        temporary_directory / "big.csv", "Time,p1,p2,p3,p4,p5,p6,p7\n", rows, 280, ",%.4f" * 7
    )


def compare_with_loadtxt(case, reader, size, read_reference):
    """Return rows for the time against ``read_reference``, and the memory against ``size`` MB."""
    before = get_peak_megabytes()
    reader().run()
    memory = Row("Its peak memory", "VTK", get_peak_megabytes() - before, "the numbers", size, "MB")
    duration, reference_duration = measure_interleaved(lambda: reader().run(), read_reference)
    return [Row(case, "VTK", duration, "`np.loadtxt`", reference_duration), memory]


def measure_csv(temporary_directory):
    path = write_large_csv(temporary_directory)
    yield from compare_with_loadtxt(
        "200 MB CSV",
        lambda: SignalReader(file_name=str(path)),
        compute_float64_megabytes(2_800_000, 8),
        lambda: np.loadtxt(path, delimiter=",", skiprows=1),
    )


def measure_probes(temporary_directory):
    """Measure 34,000 times of 61 probes, with five scalars and a vector."""
    random = np.random.default_rng(0)
    directory = temporary_directory / "postProcessing" / "probes" / "0"
    directory.mkdir(parents=True)
    header = "".join(f"# Probe {i} ({i} 0 0)\n" for i in range(61))
    header += f"# Probe {' '.join(map(str, range(61)))}\n# Time\n"
    scalars = [
        write_repeated(directory / name, header, random.random((1000, 61)), 34, " %13.6g" * 61)
        for name in ("p", "xi", "IS", "OS", "DS")
    ]
    vectors = random.normal(size=(1000, 183))
    write_repeated(directory / "U", header, vectors, 34, " (%.6g %.6g %.6g)" * 61)
    paths = [*scalars, write_repeated(temporary_directory / "U", "", vectors, 34, " %.6g" * 183)]
    rows = compare_with_loadtxt(
        "200 MB of probes",
        lambda: ProbeReader(file_name=str(directory.parent)),
        compute_float64_megabytes(34_000, 61, 5 + 3),
        lambda: [np.loadtxt(path) for path in paths],
    )
    yield from rows

    from fluidfoam import readprobes

    with contextlib.redirect_stdout(io.StringIO()):
        fluidfoam_duration = measure_seconds(
            lambda: [
                readprobes(str(temporary_directory), time_name="0", name=p.name) for p in paths
            ],
            1,
        )
    yield Row("The same", "VTK", rows[0].value, "fluidfoam", fluidfoam_duration)


def measure_signal_formats(temporary_directory):
    import signal_writers as writers
    from python_calamine import CalamineWorkbook

    def read_hdf5(path):
        with h5py.File(path) as file:
            datasets = []
            file.visititems(
                lambda _, node: datasets.append(node[()] if hasattr(node, "shape") else 0)
            )

    def read_hdf5_columns(path):
        with h5py.File(path) as file:
            records = file["log"][()]
        return [np.ascontiguousarray(records[name]) for name in records.dtype.names]

    def write_gzipped_csv(directory, channels, rate):
        rows = np.column_stack(list(channels.values()))[:10_000, 1:]
        text = write_repeated(
            directory / "a.csv", "Time,p1,p2,p3,p4,p5,p6,p7\n", rows, 70, ",%.4f" * 7
        )
        (directory / "a.csv.gz").write_bytes(gzip.compress(text.read_bytes(), 1))
        return directory / "a.csv.gz"

    random = np.random.default_rng(0)
    for name, write, n_samples, library, read_reference in (
        ("HDF5", writers.write_hdf5, 3_000_000, "h5py", read_hdf5),
        ("HDF5 records", writers.write_hdf5_records, 3_000_000, "h5py", read_hdf5),
        (
            "The same",
            writers.write_hdf5_records,
            3_000_000,
            "h5py, then columns",
            read_hdf5_columns,
        ),
        ("MATLAB 7.3", writers.write_matlab_73, 3_000_000, "h5py", read_hdf5),
        ("MATLAB structs", writers.write_struct_array, 3_000_000, "SciPy", scipy.io.loadmat),
        (
            "The same, compressed",
            writers.write_compressed_mat,
            1_000_000,
            "SciPy",
            scipy.io.loadmat,
        ),
        ("`.npz`", writers.write_npz, 3_000_000, "NumPy", lambda path: dict(np.load(path))),
        (
            "Excel",
            writers.write_xlsx,
            100_000,
            "calamine",
            lambda path: CalamineWorkbook.from_path(path).get_sheet_by_name("Data").to_python(),
        ),
        (
            "Gzipped CSV",
            write_gzipped_csv,
            10_000,
            "`np.loadtxt`",
            lambda path: np.loadtxt(path, delimiter=",", skiprows=1),
        ),
    ):
        path = write(
            temporary_directory, {f"p{i}": random.normal(size=n_samples) for i in range(1, 9)}, 1e4
        )
        duration, reference_duration = measure_interleaved(
            lambda path=path: SignalReader(file_name=str(path)).run(), partial(read_reference, path)
        )
        yield Row(
            f"{name}, {get_file_megabytes(path)} MB", "VTK", duration, library, reference_duration
        )


def measure_mesh_formats(temporary_directory):
    import solver_writers as writers
    from vtkmodules.vtkIOAMR import vtkAMReXGridReader
    from vtkmodules.vtkIOCGNSReader import vtkCGNSReader
    from vtkmodules.vtkIOCONVERGECFD import vtkCONVERGECFDReader
    from vtkmodules.vtkIOFLUENTCFF import vtkFLUENTCFFReader
    from vtkmodules.vtkIOGeometry import vtkTecplotReader
    from vtkmodules.vtkIOIOSS import vtkIOSSReader
    from vtkmodules.vtkIOParallel import vtkNek5000Reader
    from vtkmodules.vtkIOXdmf2 import vtkXdmfReader

    def read_every_step(reader):
        reader.UpdateInformation()
        for time in get_time_steps(reader.GetOutputInformation(0)).tolist() or [0]:
            reader.UpdateTimeStep(time)
            assert reader.GetOutputDataObject(0).GetNumberOfCells()

    def create_vtk_reference(reader_type, pattern, prepare=lambda reader: None):
        def read_reference(directory):
            for path in sorted(directory.glob(pattern)):
                reader = reader_type()
                reader.SetFileName(str(path))
                reader.UpdateInformation()
                prepare(reader)
                read_every_step(reader)

        return f"`{reader_type.__name__}`", read_reference

    def create_loadtxt_reference(pattern, **options):
        return "`np.loadtxt`", lambda directory: [
            np.loadtxt(p, **options) for p in directory.glob(pattern)
        ]

    def write_fluent(directory, times, values):  # VTK requires a case beside each data file.
        for path in writers.write_fluent(directory, times, values).glob("*.dat.h5"):
            Path(str(path).replace(".dat.", ".cas.")).hardlink_to(directory / "run-1.cas.h5")
        return directory

    def write_nek5000(directory, times, values):
        index = writers.write_nek5000(directory, times, values) / "run.nek5000"
        index.write_text(
            f"filetemplate: run%01d.f%05d\nfirsttimestep: 1\nnumtimesteps: {len(times)}\n"
        )
        return index

    def write_ordered_planes(directory, times, values):
        return writers.write_star_ccm(directory, times, values, shuffled=False)

    def enable_cell_arrays(reader):
        reader.GetCellDataArraySelection().EnableAllArrays()

    for name, write, n_cells, (library, read_reference) in (
        (
            "CGNS",
            writers.write_cgns,
            500_000,
            create_vtk_reference(vtkCGNSReader, "*", enable_cell_arrays),
        ),
        (
            "Fluent HDF5",
            write_fluent,
            50_000,
            create_vtk_reference(vtkFLUENTCFFReader, "run-1-*.cas.h5"),
        ),
        (
            "Exodus",
            writers.write_exodus,
            500_000,
            create_vtk_reference(vtkIOSSReader, "*", vtkIOSSReader.ReadIdsOff),
        ),
        ("Tecplot", writers.write_tecplot, 50_000, create_vtk_reference(vtkTecplotReader, "*")),
        ("Nek5000", write_nek5000, 200_000, create_vtk_reference(vtkNek5000Reader, "*.nek5000")),
        ("XDMF", writers.write_xmf_per_step, 500_000, create_vtk_reference(vtkXdmfReader, "*.xmf")),
        (
            "CONVERGE",
            writers.write_converge,
            20_000,
            create_vtk_reference(vtkCONVERGECFDReader, "post000000*"),
        ),
        (
            "AMReX",
            writers.write_amrex,
            1_000_000,
            create_vtk_reference(vtkAMReXGridReader, "*", enable_cell_arrays),
        ),
        (
            "CSV planes",
            write_ordered_planes,
            200_000,
            create_loadtxt_reference("*", delimiter=",", skiprows=1),
        ),
        ("OpenFOAM raw", writers.write_openfoam_raw, 200_000, create_loadtxt_reference("*/*")),
    ):
        directory = temporary_directory / name
        directory.mkdir()
        values = np.random.default_rng(0).random((8, n_cells, 3))
        with capture_native_output():
            path = write(directory, [step / 8 for step in range(1, 9)], values)
            duration, reference_duration = measure_interleaved(
                lambda path=path: read_every_step(open_series(path)[0]),
                partial(read_reference, directory),
            )
        yield Row(
            f"{name}, 8 steps, {get_file_megabytes(directory)} MB",
            "VTK",
            duration,
            library,
            reference_duration,
        )


def get_file_megabytes(path):
    return sum(file.stat().st_size for file in [path, *path.rglob("*")]) >> 20


def measure_startup(temporary_directory):
    yield Row(
        "`turboregimes --help`",
        "command",
        measure_command(*COMMAND, "--help"),
        "`import numpy`",
        measure_command(sys.executable, "-c", "import numpy"),
    )
    yield Row(
        "`turboregimes demo`",
        "command",
        measure_command(*COMMAND, "demo", "--out", temporary_directory),
        "the limit",
        20,
    )


CASES = [measure_csv, measure_probes, measure_signal_formats, measure_mesh_formats, measure_startup]
