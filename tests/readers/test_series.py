"""Solvers' formats, and the times and parts of a series' files. The values are synthetic."""

import meshio
import numpy as np
import pytest
from pipelines import connect, make_clusters_filter, make_point_cloud
from series_reading import FIXED_NAMES, TIMES, VALUES, read_series, read_source
from solver_writers import NAMES, WRITERS, create_cubes, write_xdmf_2, write_xdmf_file
from vtkmodules import vtkCommonDataModel as model
from vtkmodules.vtkCommonCore import vtkIdList
from vtkmodules.vtkIOLegacy import vtkDataSetWriter

from turboregimes.algorithms import InputError
from turboregimes.algorithms.summary.reader_diagnostics import ReaderCode
from turboregimes.filters import PointTableReader, open_series
from turboregimes.formats.export import write_vtk, write_with_meshio
from turboregimes.formats.vtk_data import add_arrays, make_points


def write_marker(path, marker, x=0, time=None):
    """Write a mesh whose array identifies the file."""
    mesh = make_point_cloud(np.array([[x, 0.0, 0.0]]), {"marker": [float(marker)]})
    if time is not None:
        add_arrays(mesh.GetFieldData(), {"TimeValue": [float(time)]})
    path.parent.mkdir(exist_ok=True)
    write_vtk(mesh, path)


def read_markers(path):
    return {time: arrays["marker"].tolist() for time, arrays in read_series(path).steps.items()}


def write_pvd(directory, times, x_positions=None, names=None, attribute=""):
    entries = ""
    for index, time in enumerate(times):
        name = names[index] if names else f"s{index}"
        write_marker(directory / f"{name}.vtp", index, x_positions[index] if x_positions else 0)
        entries += f'<DataSet timestep="{time}" {attribute.format(index % 2)} file="{name}.vtp"/>'
    (directory / "a.pvd").write_text(f"<VTKFile><Collection>{entries}</Collection></VTKFile>")
    return directory / "a.pvd"


@pytest.mark.parametrize("file_format", WRITERS)
def test_solver_format_returns_stored_times_and_values(tmp_path, capfd, file_format):
    series = read_series(WRITERS[file_format](tmp_path, TIMES, VALUES))
    assert list(series.steps) == TIMES
    actual = series.stack_arrays(FIXED_NAMES.get(file_format, NAMES))
    assert actual == pytest.approx(VALUES, abs=1e-6)
    assert not capfd.readouterr().out


@pytest.mark.parametrize("fraction", [0, 0.07, 0.6, 0.95])
@pytest.mark.parametrize(
    "file_format", [file_format for file_format in WRITERS if file_format != "exodus"]
)
def test_truncated_last_file_is_rejected_or_excluded(tmp_path, file_format, fraction):
    name = WRITERS[file_format](tmp_path, TIMES, VALUES)
    last = max(
        path
        for path in tmp_path.rglob("*")
        if path.is_file() and path.name != "Cell_H" and "cas" not in path.name
    )
    content = last.read_bytes()
    last.write_bytes(content[: int(fraction * len(content))].rstrip())
    try:
        series = read_series(name)
    except InputError:
        return
    assert list(series.steps) == TIMES[:-1]
    assert len(series.diagnostics[ReaderCode.FILES_INCOMPLETE]["names"]) == 1


@pytest.mark.parametrize("file_format", ["ascii", "binary", "vtp", "vtm", "ply"])
def test_truncated_step_raises_with_its_index(tmp_path, file_format):
    mesh = make_point_cloud(np.random.default_rng(0).random((16, 3)), {"xi": VALUES[0, :, 0]})
    blocks, writer = model.vtkMultiBlockDataSet(), connect(vtkDataSetWriter(), mesh)
    blocks.SetBlock(0, mesh)
    for path in (
        tmp_path / f"s{i}.{file_format if len(file_format) == 3 else 'vtk'}" for i in range(2)
    ):
        if file_format == "ply":
            meshio.write_points_cells(path, VALUES[0], [("triangle", np.int32([[0, 1, 2]]))])
        elif file_format in ("vtp", "vtm"):
            write_vtk(mesh if file_format == "vtp" else blocks, path)
        else:
            writer.SetFileType(1 if file_format == "ascii" else 2)
            writer.SetFileName(str(path))
            writer.Write()
    last = next(tmp_path.glob("s1/*")) if file_format == "vtm" else path
    content = last.read_bytes().rstrip() if file_format == "ascii" else last.read_bytes()
    for length in (0, 30, len(content) - 60, len(content) - 3):
        last.write_bytes(content[:length])
        with pytest.raises(InputError, match="time step 1"):
            read_series(tmp_path / f"*{path.suffix}")


def test_xdmf_3_reads_times_on_blocks_and_miscounted_cells(tmp_path):
    def format_item(values, type_name="Float"):
        attributes = f'DataType="{type_name}" Dimensions="{len(values.split())}" Format="XML"'
        return f"<DataItem {attributes}>{values}</DataItem>"

    steps = "".join(
        f'<Grid GridType="Collection" CollectionType="None"><Grid><Time Value="{time}"/>'
        f'<Geometry Origin="" Type="XYZ">{format_item("0 0 0 1 0 0 1 1 0 0 1 0")}</Geometry>'
        f'<Topology Dimensions="10" Type="Mixed">'
        f"{format_item('4 0 1 2 3 4 0 1 2 3', 'Int')}</Topology>"
        f'<Attribute Center="Cell" Name="marker" Type="None">{format_item(f"{time} 5")}</Attribute>'
        "</Grid></Grid>"
        for time in (1, 2)
    )
    series = f'<Grid GridType="Collection" CollectionType="Temporal">{steps}</Grid>'
    assert read_markers(write_xdmf_file(tmp_path / "a.xmf", series)) == {1: [1, 5], 2: [2, 5]}


def test_moving_xdmf_mesh_is_rejected(tmp_path):
    source, _ = open_series(write_xdmf_2(tmp_path, TIMES, VALUES, speed=1))
    with pytest.raises(InputError, match="The mesh changes"):
        make_clusters_filter(source, n_clusters=2).run()


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [(b"UPTS01", b"PTS01 ", "other fields"), (b"\1\0\0\0\2", b"\2\0\0\0\1", "mesh changes")],
)
def test_nek5000_rejects_changing_fields_or_element_order(tmp_path, old, new, message):
    last = WRITERS["nek5000"](tmp_path, TIMES, VALUES) / "run0.f00004"
    assert list(read_series(tmp_path / "*.f0000[34]").steps) == TIMES[2:]
    last.write_bytes(last.read_bytes().replace(old, new, 1))
    with pytest.raises(InputError, match=message):
        read_series(tmp_path)


@pytest.mark.parametrize(("name", "message"), [("a.xyz9", "unknown format"), ("a.plt", "as ASCII")])
def test_unknown_format_is_not_reported_as_corrupt(tmp_path, name, message):
    (tmp_path / name).write_bytes(b"#!TDV112\0\1")
    with pytest.raises(InputError, match=message):
        open_series(tmp_path / name)


def test_xml_file_of_an_unsupported_type_is_rejected(tmp_path):
    (tmp_path / "a.htg").write_text('<VTKFile type="HyperTreeGrid"></VTKFile>')
    with pytest.raises(InputError, match="unknown format"):
        open_series(tmp_path / "a.htg")


def test_restart_at_offset_times_keeps_only_the_later_run(tmp_path):
    names = ["a0", "a1", "a2", "a3", "a4", "b0", "b1", "b2"]
    index = write_pvd(tmp_path, [0, 1, 2, 3, 4, 2.5, 3.5, 4.5], names=names)
    assert read_markers(index) == {0: [0], 1: [1], 2: [2], 2.5: [5], 3.5: [6], 4.5: [7]}
    overlap = read_series(index).diagnostics[ReaderCode.RESTART_OVERLAP]
    assert (overlap["count"], overlap["total"]) == (2, 8)


def test_restart_within_xdmf_file_keeps_the_later_step(tmp_path):
    series = read_series(write_xdmf_2(tmp_path, [1, 2, 2, 3], VALUES))
    assert series.stack_arrays() == pytest.approx(VALUES[[0, 2, 3]])
    overlap = series.diagnostics[ReaderCode.RESTART_OVERLAP]
    assert (overlap["count"], overlap["total"]) == (1, 4)


@pytest.mark.parametrize("order", [sorted(range(30), key=str), range(30)[::-1], [3, 4, 5, 0, 1, 2]])
def test_unsorted_index_keeps_every_step(tmp_path, order):
    assert list(read_markers(write_pvd(tmp_path, order, names=[f"s{i}" for i in order]))) == sorted(
        order
    )


def test_rounded_times_keep_every_file(tmp_path):
    times = 1.2 + 2.7e-6 * np.arange(20)
    steps = read_markers(write_pvd(tmp_path, [f"{time:g}" for time in times], attribute='part="0"'))
    assert list(steps.values()) == [[marker] for marker in range(20)]
    assert list(steps) == pytest.approx(times, abs=2e-6)
    assert ReaderCode.TIMES_ROUNDED in read_series(tmp_path / "a.pvd").diagnostics


@pytest.mark.parametrize("attribute", ["", 'name="half{}"', 'part="{}"'])
def test_files_at_one_time_are_parts(tmp_path, attribute):
    index = write_pvd(tmp_path, [0, 0, 1, 1, 2, 2, 2, 2], [0, 1] * 4, attribute=attribute)
    assert read_markers(index) == {0: [0, 1], 1: [2, 3], 2: [6, 7]}


def test_stored_times_override_counters_despite_an_empty_last_file(tmp_path):
    for counter, time in enumerate([0.1, 0.2, 0.2, 0.3]):
        write_marker(tmp_path / f"s_{counter}.vtp", counter, time=time)
    (tmp_path / "s_4.vtp").touch()
    assert read_markers(tmp_path) == {0.1: [0], 0.2: [2], 0.3: [3]}
    assert read_series(tmp_path).diagnostics[ReaderCode.FILES_INCOMPLETE]["names"] == ["s_4.vtp"]
    (tmp_path / "s_2.vtp").write_text("")
    with pytest.raises(InputError, match="s_2.vtp is empty"):
        read_markers(tmp_path)


@pytest.mark.parametrize(
    ("file", "name", "time"),
    [("0.06/y0.vtp", ".", 0.06), ("3/cut_1.vtp", "*/cut_1.vtp", 3), ("2024/s_5_y0.vtp", "2024", 5)],
)
def test_single_file_gets_its_time_in_the_complete_series(tmp_path, file, name, time):
    write_marker(tmp_path / file, 0)
    assert list(read_markers(tmp_path / name)) == [time]


@pytest.mark.parametrize(
    ("solver", "file_name"),
    [("star_ccm", "plane_table_5.000000e-01.csv"), ("openfoam_raw", "0.5/OS_y0.raw")],
)
def test_point_table_reader_finds_the_series_from_one_file(tmp_path, solver, file_name):
    path = WRITERS[solver](tmp_path, TIMES, VALUES) / file_name
    assert read_source(PointTableReader(file_name=str(path))).stack_arrays() == pytest.approx(
        VALUES
    )


def test_point_table_groups_components_and_requires_coordinates(tmp_path):
    (tmp_path / "a_1.csv").write_text("Points:0,Points:1,U:0,U:1,U:2\n0.5,1,2,3,4\n1.5,1,5,6,7\n")
    assert read_series(tmp_path).steps[1]["U"].tolist() == [[2, 3, 4], [5, 6, 7]]
    (tmp_path / "a_1.csv").write_text("t,p\n0.5,1\n")
    with pytest.raises(InputError, match="no coordinates"):
        read_series(tmp_path)


@pytest.mark.parametrize("type_name", ["pixels", "voxels", "polygons", "polyhedra"])
def test_meshio_export_converts_vtk_only_cells(tmp_path, type_name):
    pytest.importorskip("h5py")
    mesh, corners = (
        create_cubes(2),
        [(x, y, z) for z in (0, 1) for x, y in ((0, 0), (2, 0), (1, 1))],
    )
    if type_name == "pixels":
        mesh.SetDimensions(3, 2, 1)
    elif type_name != "voxels":
        mesh = model.vtkUnstructuredGrid()
        mesh.SetPoints(make_points(np.array(corners, float)))
        faces = vtkIdList()
        for number in (5, 3, 0, 2, 1, 3, 3, 4, 5, 4, 0, 1, 4, 3, 4, 1, 2, 5, 4, 4, 2, 0, 3, 5):
            faces.InsertNextId(number)
        polygon = model.VTK_POLYGON, 4, [0, 1, 4, 3]
        mesh.InsertNextCell(*(model.VTK_POLYHEDRON, faces) if type_name == "polyhedra" else polygon)
        mesh.InsertNextCell(model.VTK_TRIANGLE, 3, [0, 1, 2])
    add_arrays(mesh.GetCellData(), {"Cluster": [3, 7]})
    write_with_meshio(mesh, tmp_path / "a.xdmf")
    clusters = np.concatenate(meshio.read(tmp_path / "a.xdmf").cell_data["Cluster"])
    assert set(clusters.ravel()) == {3, 7}


def test_readers_open_files_in_paraview(paraview):
    WRITERS["star_ccm"](paraview.directory, TIMES, VALUES)
    (paraview.directory / "probes_study").mkdir()
    write_marker(paraview.directory / "probes_study" / "2024" / "plane.vtp", 0)
    paraview.run_python("""
        assert OpenDataFile("HERE/probes_study/2024/plane.vtp").GetXMLName() == "XMLPolyDataReader"
        planes = PointTableReader(FileName="HERE/plane_table_2.500000e-01.csv")
        assert list(planes.TimestepValues) == [0.25, 0.5, 0.75, 1.25]
        clusters = update(MixingClusters(Input=planes, Fuel="xi", NumberOfClusters=2))
        assert clusters.GetDataInformation().GetNumberOfPoints() == 16
        open("HERE/a.txt", "w").write("Time,p,q\\nms,Pa,Pa\\n0 ms,1,2\\n2 ms,3,4\\n")
        table = servermanager.Fetch(update(SignalReader(FileName="HERE/a.txt", Channels=["q"])))
        columns = {name: list(values) for name, values in read_arrays(table.GetRowData()).items()}
        assert columns == {"Time": [0, 0.002], "q": [2, 4]}, columns
    """)
