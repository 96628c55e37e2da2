"""Mixing Clusters under plain VTK."""

import errno

import numpy as np
import pytest
from pipelines import (
    CountingSeries,
    connect,
    make_clusters_filter,
    make_point_cloud,
    make_series,
    make_snapshot,
    read_port,
)
from sklearn.metrics import adjusted_rand_score
from vtkmodules import vtkCommonDataModel as data_model
from vtkmodules.vtkFiltersCore import vtkCutter, vtkPointDataToCellData, vtkProbeFilter

from turboregimes.algorithms import InputError, cluster_mixing
from turboregimes.algorithms.mixing.geometry import Association, Measure
from turboregimes.algorithms.parallel import SERIAL
from turboregimes.algorithms.summary.mixing_diagnostics import MixingCode
from turboregimes.algorithms.summary.moments_diagnostics import MomentsCode
from turboregimes.filters import DemoCombustor, mesh_source
from turboregimes.filters.mesh_geometry import MeshGeometry
from turboregimes.filters.mixing_filters import BiplotSubject, decode_biplot
from turboregimes.formats.mesh_locations import MeshLocations
from turboregimes.formats.vtk_data import (
    add_arrays,
    get_blocks,
    get_vtk_arrays,
    read_arrays,
    to_vtk,
)


@pytest.fixture(scope="module")
def expected(combustor, values):
    return cluster_mixing(values, names=combustor.names, fuel="xi", n_clusters=6)


def test_ports_match_numpy_result(combustor, values, expected):
    clusters = make_clusters_filter(
        make_series(combustor, values, U=combustor.velocity), averaged=["U"]
    )
    mesh, rows, biplots, convergence = (read_port(clusters, index) for index in range(4))
    assert (mesh["Cluster"] == expected.labels).all()
    assert mesh["Mean_OS"] == pytest.approx(values[..., 1].mean(0), rel=1e-5)
    assert mesh["Mean_U"] == pytest.approx(combustor.velocity)
    assert mesh["FuelCorrelation_IS"][5] == pytest.approx(
        np.corrcoef(values[:, 5].T)[0, -1], abs=1e-5
    )
    assert mesh["FuelCarrier"][5] == np.cov(values[:, 5].T)[-1, :-1].argmax()
    assert mesh["BiplotLoading_DS"] == pytest.approx(rows["BiplotLoading_DS"][expected.labels])
    assert mesh["BiplotScore"][expected.labels == 0].mean(0) == pytest.approx([0, 0], abs=1e-5)
    assert (rows["Size"] == np.bincount(expected.labels)).all()
    assert rows["MedianPosition"] == pytest.approx(combustor.points[rows["MedianPoint"]])
    assert set(biplots["Cluster"]) == set(range(6))
    assert np.nanmin(convergence["J"]) == pytest.approx(expected.cost, abs=1e-6)
    assert MomentsCode.TRACERS_GUESSED in [diagnostic.code for diagnostic in clusters.diagnostics]
    assert not clusters.GetInputDataObject(0, 0).GetPointData().HasArray("Cluster")


def test_series_is_reread_only_after_upstream_change(combustor, values):
    source = make_series(combustor, values)
    clusters = make_clusters_filter(source, tracers=combustor.names, histories=True).run()
    assert source.reads[1:] == list(range(60))
    source.reads.clear()
    clusters.SetNumberOfClusters(3)
    clusters.SetFuel("OS")
    clusters.UpdateTimeStep(0.01)
    assert (clusters.result.n_clusters, source.reads) == (3, [])
    assert len(clusters.result.clusters[0].median.biplot.cloud) == 60
    source.Modified()
    clusters.run()
    assert source.reads == list(range(60))


def test_histories_are_correct_without_tile_cache(combustor, values, expected, monkeypatch):
    monkeypatch.setattr(mesh_source, "_MAX_CACHE_BYTES", 0)
    result = make_clusters_filter(
        make_series(combustor, values), histories=True, picked=combustor.points[7]
    ).result
    assert result.clusters[2].median.biplot.cloud == pytest.approx(
        expected.clusters[2].median.biplot.cloud
    )
    assert result.picked[0].biplot.fuel == pytest.approx(values[:, 7, -1])


def test_time_range_and_stride_select_snapshots(combustor, values):
    clusters = make_clusters_filter(
        make_series(combustor, values), time_range=(0.005, 0.025), stride=2
    )
    assert read_port(clusters, 0)["Mean_xi"] == pytest.approx(
        values[10:51:2, :, -1].mean(0), rel=1e-5
    )


@pytest.mark.parametrize("numbered", [False, True])
def test_history_arrays_on_static_mesh_equal_time_series(combustor, values, expected, numbered):
    arrays = dict(zip(combustor.names, values.T, strict=True))
    if numbered:
        arrays = {f"{n}_{i:04}": a[:, i] for n, a in arrays.items() for i in range(59, -1, -1)}
    clusters = make_clusters_filter(
        make_point_cloud(combustor.points, arrays | {"U": combustor.velocity})
    )
    assert (read_port(clusters, 0)["Cluster"] == expected.labels).all()


@pytest.mark.parametrize("kind", ["vtkMultiBlockDataSet", "vtkPartitionedDataSetCollection"])
def test_points_duplicated_between_blocks_count_once(combustor, values, expected, kind):
    def make_step(step):
        data = getattr(data_model, kind)()
        parts = [
            make_point_cloud(
                combustor.points[s], dict(zip(combustor.names, values[step, s].T, strict=True))
            )
            for s in (slice(350), slice(300, None))
        ]
        for index, part in enumerate([*parts, make_point_cloud(np.ones((step + 1, 3)), {})]):
            data.SetBlock(index, part) if "Block" in kind else data.SetPartition(index, 0, part)
        return data

    clusters = make_clusters_filter(CountingSeries(combustor.times, make_step))
    assert (clusters.result.n_live, clusters.result.cost) == (
        600,
        pytest.approx(expected.cost, abs=1e-6),
    )
    _, second, spray = get_blocks(clusters.GetOutputDataObject(0)).values()
    assert (read_arrays(second.GetPointData())["Cluster"] == expected.labels[300:]).all()
    assert set(read_arrays(spray.GetPointData())["Cluster"]) == {-1}
    assert "Cluster" not in get_vtk_arrays(
        next(iter(get_blocks(clusters.GetInputDataObject(0, 0)).values())).GetPointData()
    )


@pytest.mark.parametrize(("mask", "inside"), [("vtkGhostType", 0), ("vtkValidPointMask", 1)])
def test_ghost_and_invalid_points_are_excluded(combustor, values, mask, inside):
    flags = np.where(np.arange(600) < 50, 1 - inside, inside).astype(np.uint8)
    result = make_clusters_filter(make_series(combustor, values, **{mask: flags})).result
    assert (result.labels[:50] == -1).all()
    assert result.cost == pytest.approx(cluster_mixing(values[:, 50:], n_clusters=6).cost, abs=1e-6)


def test_cell_association_labels_only_cells_and_uniform_sizes_keep_cost():
    convert = connect(vtkPointDataToCellData(), DemoCombustor(n_points=600, n_steps=30))
    convert.PassPointDataOn()
    clusters = make_clusters_filter(convert, association="cells")
    equal = clusters.result
    assert clusters.configure(weighting="size").result.cost == pytest.approx(equal.cost, abs=1e-5)
    output = clusters.GetOutputDataObject(0)
    assert output.GetCellData().HasArray("Cluster")
    assert not output.GetPointData().HasArray("Cluster")


def test_image_and_its_slice_recover_planted_regions(combustor, values):
    def make_step(step):
        image = data_model.vtkImageData()
        image.SetDimensions(*combustor.shape, 2)
        add_arrays(
            image.GetPointData(),
            dict(zip(combustor.names, np.tile(values[step].T, 2), strict=True)),
        )
        return image

    source, plane = CountingSeries(combustor.times, make_step), data_model.vtkPlane()
    assert (
        adjusted_rand_score(
            read_port(make_clusters_filter(source), 0)["Cluster"], np.tile(combustor.regions, 2)
        )
        == 1
    )
    plane.SetOrigin(0, 0, 0.5)
    cutter = connect(vtkCutter(), source)
    cutter.SetCutFunction(plane)
    assert sorted(read_port(make_clusters_filter(cutter), 1)["Size"]) == sorted(
        np.bincount(combustor.regions)
    )


def test_points_resampled_outside_the_mesh_are_dead(combustor):
    probe = connect(
        vtkProbeFilter(), make_point_cloud(np.vstack([combustor.points[100:500], [[9, 9, 9]]]), {})
    )
    result = make_clusters_filter(connect(probe, DemoCombustor(n_points=600, n_steps=30), 1)).result
    assert (result.labels[-1], result.n_live) == (-1, 400)


def test_mesh_input_takes_labels_of_nearest_probes(combustor, values, expected):
    mesh = make_point_cloud(np.vstack([combustor.points + 1e-4, [[9, 9, 9]]]), {})
    clusters = connect(make_clusters_filter(make_series(combustor, values)), mesh, 1)
    assert read_port(clusters, 0)["Cluster"].tolist() == [*expected.labels, -1]


def test_maps_follow_a_change_of_mesh_input(combustor, values):
    clusters = make_clusters_filter(make_series(combustor, values))
    for count in (600, 200):
        connect(clusters, make_point_cloud(combustor.points[:count], {}), 1)
        (flat_map,) = clusters.result.maps
        assert set(flat_map.index[flat_map.index >= 0]) == set(range(count))


def test_picked_point_equals_that_of_a_new_run_and_reads_nothing(combustor, values):
    source = make_series(combustor, values)
    clusters = make_clusters_filter(source, histories=True, groups=["PS=PS1+PS2"]).run()
    source.reads.clear()
    point = clusters.pick_point(combustor.points[77] + 1e-5)
    assert (point.location, point.position, source.reads) == (77, (*combustor.points[77],), [])
    (expected,) = clusters.configure(picked=combustor.points[77]).result.picked
    assert point.biplot.cloud.shape == (60, 2)
    assert (point.biplot.cloud == expected.biplot.cloud).all()


def test_decoded_biplots_equal_those_of_the_result(combustor, values):
    settings = {"histories": True, "picked": combustor.points[7], "stoichiometric": 0.055}
    clusters = make_clusters_filter(make_series(combustor, values), **settings)
    result, encoded = clusters.result, clusters.GetOutputDataObject(2)
    owners = result.clusters[4], result.clusters[4].median, result.picked[0]
    for subject, number, owner in zip(BiplotSubject, (4, 4, 0), owners, strict=True):
        expected = vars(owner.biplot) | {"explained": owner.biplot.explained[:2]}
        np.testing.assert_equal(vars(decode_biplot(encoded, (subject, number))[0]), expected)
    assert decode_biplot(encoded, (BiplotSubject.PICKED_POINT, 1))[0] is None


@pytest.mark.parametrize(
    ("weighting", "codes", "is_weighted"),
    [
        ("auto", [MixingCode.GRADED_MESH_WEIGHTED], True),
        ("equal", [MixingCode.GRADED_MESH_UNWEIGHTED], False),
        ("size", [], True),
    ],
)
def test_graded_mesh_is_weighted_by_cell_size_unless_equal(weighting, codes, is_weighted):
    grid = data_model.vtkRectilinearGrid()
    grid.SetDimensions(5, 2, 1)
    grid.SetXCoordinates(to_vtk("x", [0.0, 1, 2, 3, 20]))
    grid.SetYCoordinates(to_vtk("y", [0.0, 2]))
    mesh = MeshGeometry(MeshLocations(grid, Association.CELLS), grid, SERIAL)
    geometry = mesh.create_geometry(weighting, lambda velocity: ())
    assert (geometry.sizes.tolist(), geometry.measure) == ([2, 2, 2, 34], Measure.AREA)
    assert (geometry.cluster_weights is not None) == is_weighted
    assert [diagnostic.code for diagnostic in geometry.diagnostics] == codes
    for diagnostic in geometry.diagnostics:
        assert diagnostic.values == {
            "count_fraction": 0.75,
            "size_fraction": 0.15,
            "measure": "area",
        }


def test_initial_labels_set_cluster_count_without_fuel():
    clusters = make_clusters_filter(
        DemoCombustor(n_points=600, n_steps=40), fuel="", n_clusters=2, initial_labels="TrueRegion"
    )
    mesh = read_port(clusters, 0)
    assert adjusted_rand_score(mesh["Cluster"], mesh["TrueRegion"]) == 1
    assert "FuelCarrier" not in mesh


def test_unselected_fuel_is_added_to_tracers(combustor, values, expected):
    clusters = make_clusters_filter(make_series(combustor, values), tracers=combustor.names[:-1])
    assert clusters.result.cost == pytest.approx(expected.cost)
    assert clusters.configure(fuel="").result.names == combustor.names[:-1]
    assert MixingCode.SUM_RESIDUAL in [diagnostic.code for diagnostic in clusters.diagnostics]


def test_ambiguous_tracer_sets_raise_an_error(combustor, values):
    def make_step(step):
        return make_snapshot(
            combustor, values[step], O2=values[-step, :, 0], N2=1 - values[-step, :, 0]
        )

    clusters = make_clusters_filter(CountingSeries(combustor.times, make_step), fuel="")
    with pytest.raises(InputError, match="Choose the tracers.*O2, N2"):
        clusters.run()
    assert clusters.configure(fuel="xi").result.names == combustor.names


@pytest.mark.parametrize(
    ("corrupt", "message"),
    [
        (lambda data: data.Initialize(), "empty at time step 33"),
        (lambda data: data.GetPointData().RemoveArray("OS"), "'OS' is missing .* time step 33"),
        (lambda data: data.GetPoints().SetPoint(0, 5, 5, 5), "changes at time step 33 .*moves"),
        (lambda data: data.GetPoints().InsertNextPoint(0, 0, 0), "601 points, not 600"),
    ],
)
def test_corrupt_step_is_reported_and_outputs_are_cleared(combustor, values, corrupt, message):
    corrupt_steps = []

    def make_step(step):
        data = data_model.vtkPolyData()
        data.DeepCopy(make_snapshot(combustor, values[step]))
        if step in corrupt_steps:
            corrupt(data)
        return data

    source = CountingSeries(combustor.times, make_step)
    clusters = make_clusters_filter(source).run()
    corrupt_steps.append(33)
    source.Modified()
    with pytest.raises(InputError, match=message):
        clusters.run()
    assert clusters.GetOutputDataObject(0).GetNumberOfPoints() == 0
    assert clusters.GetOutputDataObject(1).GetNumberOfRows() == 0
    assert clusters.configure(time_range=(0, 0.016)).run().GetLastError() == ""


@pytest.mark.parametrize(
    ("steps", "settings", "message"),
    [
        (1, {}, "only one time step"),
        (9, {"tracers": ["IS", "gone"]}, "no array 'gone'.*IS, OS"),
        (9, {"tracers": ["IS", "U"]}, "'U' has 3 components"),
        (9, {"time_range": (5, 6)}, "leave none of the 9"),
        (9, {"n_clusters": 150}, "n_clusters=150"),
        (9, {"initial_labels": "U"}, "initial_labels='U' has 3"),
        (9, {"picked": (1, 2)}, "picked"),
        (9, {"alpha": 7}, "between 0 and 1"),
    ],
)
def test_invalid_setting_error_names_its_cause(steps, settings, message):
    with pytest.raises(InputError, match=message):
        make_clusters_filter(DemoCombustor(n_points=100, n_steps=steps), **settings).run()


@pytest.mark.parametrize("aborted", ["filter", "source"])
def test_progress_increases_and_abort_stops_reading(combustor, values, aborted):
    source, fractions = make_series(combustor, values), []
    clusters = make_clusters_filter(source)

    def record_progress(*_):
        fractions.append(clusters.GetProgress())
        if len(fractions) == 10:
            (clusters if aborted == "filter" else source).SetAbortExecute(True)

    clusters.AddObserver("ProgressEvent", record_progress)
    with pytest.raises(InputError, match="Stopped"):
        clusters.run()
    assert len(source.reads) < 20
    assert fractions[:10] == sorted(fractions[:10])
    assert clusters.result.n_live == 600


def test_histories_are_reread_if_temporary_disk_is_full(combustor, values, monkeypatch):
    def compute_running_correlation():
        result = make_clusters_filter(make_series(combustor, values), histories=True).result
        return result.clusters[0].median.running_correlation

    def raise_disk_full(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    expected = compute_running_correlation()
    monkeypatch.setattr(np, "save", raise_disk_full)
    assert (compute_running_correlation() == expected).all()
