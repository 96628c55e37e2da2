"""Mesh series in every form that the command line opens."""

import json

import meshio
import numpy as np
import pytest
from pipelines import connect, make_clusters_filter, make_series, make_snapshot, write_series
from vtkmodules.vtkFiltersCore import vtkAppendFilter
from vtkmodules.vtkIOHDF import vtkHDFWriter
from vtkmodules.vtkIOLegacy import vtkDataSetWriter

from turboregimes.algorithms import cluster_mixing
from turboregimes.filters import open_series
from turboregimes.formats.export import (
    MeshExportError,
    merge_blocks,
    write_mesh,
    write_tables,
    write_vtk,
)
from turboregimes.formats.mesh_formats import read_mesh
from turboregimes.formats.mesh_series import Prefetcher
from turboregimes.formats.vtk_data import read_arrays

STEP_COUNT = 12
TRIANGLES = [("triangle", np.arange(600).reshape(-1, 3))]


def split_tracers(combustor, snapshot):
    return dict(zip(combustor.names, np.ascontiguousarray(snapshot.T, float), strict=True))


def write_layout(layout, directory, combustor, values):
    if layout in ("pvd", "glob", "series", "directory"):
        index = write_series(directory, combustor, values)
        files = [{"name": f"plane_{i}.vtp", "time": i / 2} for i in range(STEP_COUNT)]
        if layout == "series":
            (directory / "a.vtp.series").write_text(json.dumps({"files": files[::-1]}))
        return {
            "pvd": index,
            "glob": directory / "*.vtp",
            "series": directory / "a.vtp.series",
        }.get(layout, directory)
    directory.mkdir()
    if layout == "med":
        pytest.importorskip("h5py")
    if layout == "xdmf":
        with meshio.xdmf.TimeSeriesWriter(directory / "a.xdmf", "XML") as writer:
            writer.write_points_cells(combustor.points, TRIANGLES)
            for step, snapshot in enumerate(values):
                writer.write_data(step / 2, point_data=split_tracers(combustor, snapshot))
        return directory / "a.xdmf"
    if layout == "vtkhdf":
        writer = connect(vtkHDFWriter(), connect(vtkAppendFilter(), make_series(combustor, values)))
        writer.SetFileName(str(directory / "a.vtkhdf"))
        writer.Write()
        return directory / "a.vtkhdf"
    if layout == "ensight":
        return write_ensight(directory, combustor, values).parent
    for step, snapshot in enumerate(values):
        if layout == "surfaces":
            (directory / f"{(step + 1) * 5e-5:g}").mkdir()
            write_vtk(
                make_snapshot(combustor, snapshot), directory / f"{(step + 1) * 5e-5:g}" / "y0.vtp"
            )
        elif layout == "vtk":
            writer = connect(vtkDataSetWriter(), merge_blocks(make_snapshot(combustor, snapshot)))
            writer.SetFileName(str(directory / f"a.{step}.vtk"))
            writer.Write()
        else:
            meshio.write_points_cells(
                directory / f"a{step}.{layout}",
                combustor.points,
                TRIANGLES,
                split_tracers(combustor, snapshot),
            )
    return directory if layout == "surfaces" else directory / f"*.{layout}"


def write_ensight(directory, combustor, values):
    def format_column(numbers, pattern="{:12.5e}\n"):
        return "".join(map(pattern.format, numbers))

    part = "part\n         1\n"
    (directory / "a.geo").write_text(
        f"a\nb\nnode id off\nelement id off\n{part}plane\ncoordinates\n       600\n"
        f"{format_column(combustor.points.T.ravel())}point\n       600\n"
        f"{format_column(range(1, 601), '{:10d}' + chr(10))}"
    )
    for step, snapshot in enumerate(values):
        for name, tracer in zip(combustor.names, snapshot.T, strict=True):
            (directory / f"{name}.{step:02}").write_text(
                f"a\n{part}coordinates\n{format_column(tracer)}"
            )
    variables = "".join(f"scalar per node: 1 {name} {name}.**\n" for name in combustor.names)
    (directory / "a.case").write_text(
        f"FORMAT\ntype: ensight gold\nGEOMETRY\nmodel: a.geo\nVARIABLE\n{variables}TIME\n"
        f"time set: 1\nnumber of steps: {STEP_COUNT}\n"
        "filename start number: 0\nfilename increment: 1\n"
        f"time values: {' '.join(map(str, range(STEP_COUNT)))}\n"
    )
    return directory / "a.case"


@pytest.mark.parametrize(
    "layout",
    [
        "pvd",
        "glob",
        "series",
        "directory",
        "surfaces",
        "vtk",
        "xdmf",
        "vtkhdf",
        "ensight",
        "dat",
        "med",
    ],
)
def test_series_layouts_give_the_same_result(cli, tmp_path, combustor, values, layout):
    path = write_layout(layout, tmp_path / "in", combustor, values[:STEP_COUNT])
    cli(
        "mixing",
        path,
        "--fuel=xi",
        "--clusters=6",
        "--stride=2",
        "--no-report",
        "--out",
        tmp_path / "out",
    )
    summary = json.loads((tmp_path / "out" / "summary.json").read_text())
    assert summary["cost"] == pytest.approx(
        cluster_mixing(values[:STEP_COUNT:2], n_clusters=6).cost, abs=1e-4
    )
    assert json.loads(cli("inspect", path, "--json"))["n_samples"] == STEP_COUNT


@pytest.mark.parametrize("suffix", ["xdmf", "vtk", "msh", "dat", "med"])
def test_meshio_writes_the_clustered_mesh(cli, tmp_path, combustor, values, suffix):
    if suffix in ("xdmf", "med"):
        pytest.importorskip("h5py")
    path = write_layout("xdmf", tmp_path / "in", combustor, values[:STEP_COUNT])
    cli("mixing", path, "--clusters=6", "--no-report", "--mesh-format", suffix, "--out", tmp_path)
    labels = meshio.read(tmp_path / f"clusters.{suffix}").point_data["Cluster"]
    assert (labels == cluster_mixing(values[:STEP_COUNT], n_clusters=6).labels).all()


@pytest.mark.parametrize(("step", "byte_count"), [(0, 0), (5, 300), (5, 9000), (11, 0)])
def test_corrupt_step_error_names_its_index_and_file(
    cli, tmp_path, combustor, values, step, byte_count
):
    index = write_series(tmp_path / "in", combustor, values[:STEP_COUNT])
    file = index.with_name(f"plane_{step}.vtp")
    file.write_bytes(file.read_bytes()[:byte_count])
    message = cli("mixing", index, "--out", tmp_path / "out", code=2)
    assert f"time step {step} " in message
    assert file.name in message
    assert not (tmp_path / "out").exists()


def test_ensight_rereads_its_first_time(tmp_path, combustor, values):
    source, _ = open_series(write_ensight(tmp_path, combustor, values[:STEP_COUNT]))
    mean = make_clusters_filter(source).result.moments.mean
    assert pytest.approx(values[:STEP_COUNT].mean(0), abs=1e-5) == mean.T


@pytest.mark.parametrize(
    ("directories", "message"),
    [
        (["0"], "no results after time 0"),
        (["0", "processors2/1"], "collated"),
        (["1", "processors2/1", "processors2/2"], "1 of its 2 times only collated"),
        (["1", "2", "processor0/2", "processor0/3"], "1 times only as a whole and 1 only"),
    ],
)
def test_incomplete_openfoam_case_error_names_the_cause(cli, tmp_path, directories, message):
    for name in directories:
        (tmp_path / name).mkdir(parents=True)
    (tmp_path / "a.foam").touch()
    assert message in cli("inspect", tmp_path / "a.foam", code=2)


@pytest.mark.parametrize("steps", [range(20), range(1, 20, 3), [19, 0, 1, 2, 1, 7, 19]])
def test_prefetcher_returns_the_requested_steps(combustor, values, steps):
    prefetcher = Prefetcher(lambda step: make_snapshot(combustor, values[step]), 20)
    for step in steps:
        assert (read_arrays(prefetcher(step).GetPointData())["xi"] == values[step, :, -1]).all()


def test_write_tables_skips_empty_tables_and_escapes_formulas(tmp_path):
    write_tables({"a": {"=name": np.array(["@x"]), "U": np.array([[1, 2]])}, "b": {}}, tmp_path)
    assert [path.name for path in tmp_path.iterdir()] == ["a.csv"]
    assert (tmp_path / "a.csv").read_text() == "'=name,U:0,U:1\n'@x,1,2\n"


def test_write_mesh_drops_histories_and_keeps_vtk_if_meshio_fails(tmp_path, combustor, values):
    mesh = make_snapshot(combustor, values[0], history=values[..., 0].T)
    with pytest.raises(MeshExportError, match="result.unknown"):
        write_mesh(mesh, tmp_path, "result", "unknown")
    assert [path.name for path in tmp_path.iterdir()] == ["result.vtp"]
    assert list(read_arrays(read_mesh(tmp_path / "result.vtp").GetPointData())) == [
        *combustor.names
    ]
    assert mesh.GetPointData().HasArray("history")
