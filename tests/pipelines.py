"""Small VTK inputs for the tests and benchmarks."""

import numpy as np
from vtkmodules.vtkCommonDataModel import vtkPolyData, vtkTable

from turboregimes.filters import MixingClusters, StallRegimes
from turboregimes.filters.mesh_readers import FileSeries
from turboregimes.formats.export import write_vtk
from turboregimes.formats.vtk_data import add_arrays, make_cells, make_points, read_arrays


def make_point_cloud(points, arrays):
    data = vtkPolyData()
    data.SetPoints(make_points(points))
    data.SetVerts(make_cells(np.arange(len(points))[:, None]))
    add_arrays(data.GetPointData(), arrays)
    return data


def make_snapshot(combustor, values, **extra_arrays):
    return make_point_cloud(
        combustor.points, dict(zip(combustor.names, values.T, strict=True)) | extra_arrays
    )


class CountingSeries(FileSeries):
    """A series of ``make(step)`` that records the requested steps."""

    def __init__(self, times, make):
        self.reads = []
        super().__init__(times, lambda step: self.reads.append(step) or make(step))


def make_series(combustor, values, **extra_arrays):
    times = combustor.times[: len(values)]
    return CountingSeries(
        times, lambda step: make_snapshot(combustor, values[step], **extra_arrays)
    )


def connect(algorithm, source, port=0):
    if source.IsA("vtkAlgorithm"):
        algorithm.SetInputConnection(port, source.GetOutputPort())
        algorithm.__dict__.setdefault("sources", []).append(source)
    else:
        algorithm.SetInputDataObject(port, source)
    return algorithm


def make_clusters_filter(source, **settings):
    return connect(MixingClusters(**{"fuel": "xi", "n_clusters": 6} | settings), source)


def make_table(**columns):
    data = vtkTable()
    add_arrays(data.GetRowData(), columns)
    return data


def make_regimes_filter(source, **settings):
    return connect(StallRegimes(**{"rpm": 3000} | settings), source)


def read_port(algorithm, index):
    data = algorithm.run().GetOutputDataObject(index)
    return read_arrays(data.GetRowData() if data.IsA("vtkTable") else data.GetPointData())


def write_series(directory, combustor, values, first=0):
    """Write files whose alphabetical order is wrong, and return their .pvd."""
    directory.mkdir(exist_ok=True)
    for step, snapshot in enumerate(values, first):
        write_vtk(make_snapshot(combustor, snapshot), directory / f"plane_{step}.vtp")
    entries = "".join(
        f'<DataSet timestep="{float(combustor.times[step])}" file="plane_{step}.vtp"/>'
        for step in range(first + len(values))
    )
    (directory / "plane.pvd").write_text(f"<VTKFile><Collection>{entries}</Collection></VTKFile>")
    return directory / "plane.pvd"
