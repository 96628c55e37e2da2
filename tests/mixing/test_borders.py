"""The regions as geometry: borders inside cells, labels, cuts, and closed surfaces."""

import numpy as np
import pytest
from pipelines import CountingSeries, make_clusters_filter, make_series
from vtkmodules.vtkCommonDataModel import vtkImageData
from vtkmodules.vtkFiltersCore import vtkTriangleFilter

from turboregimes.algorithms.mixing.geometry import Association
from turboregimes.algorithms.mixing.region_borders import LabelledSurface
from turboregimes.algorithms.mixing.regions import FlatMap, find_label_positions
from turboregimes.filters import region_geometry
from turboregimes.filters.region_geometry import LabelledMesh, extract_report_surfaces
from turboregimes.formats.mesh_locations import MeshLocations
from turboregimes.formats.vtk_data import add_arrays, apply_filter, get_point_coordinates, to_numpy

Z_AXIS = np.array([0, 0, 1.0])


def make_square(similarity, axial_velocity=lambda x, y: 0 * x, resolution=10):
    """Return the unit square with the fields that two functions of x and y give."""
    n = resolution + 1
    x, y = np.indices((n, n)).reshape(2, -1) / resolution
    corners = np.arange(n * n).reshape(n, n)[:-1, :-1].reshape(-1, 1)
    triangles = np.vstack([corners + [0, n, n + 1], corners + [0, n + 1, 1]])
    points, scores = np.column_stack([x, y, 0 * x]), np.column_stack(similarity(x, y))
    return LabelledSurface(points, triangles, scores.argmax(1), scores, axial_velocity(x, y), {})


def cluster_box(is_second_region, association):
    """Cluster a box of unit cells in which the streams fluctuate differently where masked."""
    mask = is_second_region.ravel()
    noise = np.random.default_rng(0).normal(0, 0.03, (60, len(mask)))

    def make_box(step):
        box = vtkImageData()
        box.SetDimensions(*(n + (association == "Cell") for n in is_second_region.shape[::-1]))
        fuel, air = 0.2 + noise[step], 0.2 + (0.4 - noise[step]) * mask
        arrays = {"xi": fuel, "A": air, "B": 1 - fuel - air}
        add_arrays(getattr(box, f"Get{association}Data")(), arrays)
        return box

    result = make_clusters_filter(CountingSeries(np.arange(60.0), make_box), n_clusters=2).result
    return LabelledMesh.from_result(result, result.maps[0].volume.locations)


def cluster_divided_box(association):
    """Cluster a box of 8 by 4 by 4 cells that is divided at x = 3, or 2.5 for point data."""
    shape = (4, 4, 8) if association == "Cell" else (5, 5, 9)
    return cluster_box(np.indices(shape)[2] >= 3, association)


def compute_areas(surface):
    weights, triangles, labels = surface.split_triangles()
    a, b, c = (weights @ surface.points)[triangles.T]
    return np.abs(np.bincount(labels, np.cross(b - a, c - a)[:, 2] / 2))


def read_triangles(polygons):
    surface = apply_filter(vtkTriangleFilter(), polygons)
    triangles = to_numpy(surface.GetPolys().GetConnectivityArray()).reshape(-1, 3)
    return get_point_coordinates(surface), triangles.copy()


def compute_volume(points, triangles):
    """Apply the divergence theorem, which gives the volume only if the surface is closed."""
    return np.linalg.det(points[triangles] + 10.0).sum() / 6


def test_border_lies_where_similarities_cross():
    surface = make_square(lambda x, y: (0.33 + 0.2 * y, x))
    assert compute_areas(surface) == pytest.approx([0.43, 0.57])


def test_three_regions_meet_without_a_gap():
    areas = compute_areas(make_square(lambda x, y: (0.37 + 0 * x, x, y)))
    assert areas.sum() == pytest.approx(1)
    assert areas[0] == pytest.approx(0.37**2, abs=0.003)


def test_surface_and_raster_labels_agree():
    surface = make_square(lambda x, y: (0.37 + 0 * x, x, y), resolution=100)
    image = surface.labels.reshape(101, 101).T
    flat = FlatMap(image, image, (0, 1, 0, 1), ("x", "y"), np.eye(3))
    on_raster = np.array(list(find_label_positions(flat, max_labels=1)))
    indices = np.array(surface.find_label_points())
    first = indices[np.unique(surface.labels[indices], return_index=True)[1]]
    assert on_raster[:, 0].tolist() == surface.labels[first].tolist() == [0, 1, 2]
    assert surface.points[first[0], :2] == pytest.approx([0.185, 0.185], abs=0.02)
    assert on_raster[:, 1:] == pytest.approx(surface.points[first, :2], abs=0.06)


def test_reversal_line_excludes_walls():
    surface = make_square(lambda x, y: (x,), lambda x, y: (x - 0.25) * (y > 0))
    ends, _ = surface.find_reversal_line()
    assert ends[ends[..., 1] > 0.05][:, 0] == pytest.approx(0.25, abs=1e-3)
    assert ends[..., 0].max() < 0.26


def test_similarities_reproduce_labels_and_dissimilarity(combustor, values):
    clusters = make_clusters_filter(make_series(combustor, values))
    result, indices = clusters.result, np.arange(599, 0, -7)
    locations = MeshLocations(clusters.GetOutputDataObject(0), Association.POINTS)
    similarity = LabelledMesh.from_result(result, locations)._compute_similarity(indices)
    assert (similarity.argmax(1) == result.labels[indices]).all()
    assert 1 - similarity.max(1) == pytest.approx(result.dissimilarity[indices], abs=1e-3)


@pytest.mark.parametrize(("association", "border"), [("Point", 2.5), ("Cell", 3)])
def test_volume_gives_cuts_and_closed_surfaces(association, border):
    mesh, widths = cluster_divided_box(association), np.array([8 - border, border])
    volumes = [compute_volume(*read_triangles(s)) for s in mesh.extract_region_surfaces((0, 1))]
    assert volumes == pytest.approx(16 * widths, rel=0.05)
    cut = mesh.extract_cut(1.3 * Z_AXIS, 2 * Z_AXIS, {"X": mesh.points[:, 0]})
    assert compute_areas(cut) == pytest.approx(4 * widths, rel=0.05)
    assert cut.arrays["X"] == pytest.approx(cut.points[:, 0])
    assert mesh.extract_map({}).points[:, 1] == pytest.approx(2, abs=1e-3)
    assert not len(mesh.extract_cut(9 * Z_AXIS, Z_AXIS, {}).points)


@pytest.mark.parametrize("association", ["Point", "Cell"])
def test_report_and_paraview_get_identical_surfaces(association):
    mesh = cluster_divided_box(association)
    in_report = extract_report_surfaces(mesh.result)
    assert list(in_report) == [0, 1]
    for cluster, polygons in enumerate(mesh.extract_region_surfaces((0, 1))):
        np.testing.assert_equal(in_report[cluster], read_triangles(polygons))


@pytest.mark.parametrize("association", ["Point", "Cell"])
def test_report_resamples_a_mesh_that_exceeds_its_limits(association, monkeypatch):
    mesh = cluster_divided_box(association)
    expected = [compute_volume(*s) for s in extract_report_surfaces(mesh.result).values()]
    monkeypatch.setattr(region_geometry, "_MAX_REPORT_LOCATIONS", 100)
    monkeypatch.setattr(region_geometry, "_MAX_REPORT_TRIANGLES", 8000)
    surfaces = extract_report_surfaces(mesh.result).values()
    assert 2000 < sum(len(triangles) for _, triangles in surfaces) <= 8000
    assert [compute_volume(*surface) for surface in surfaces] == pytest.approx(expected, rel=0.1)


def test_single_cell_region_keeps_its_area_and_volume():
    mesh = cluster_box(np.pad([[[True]]], 2), "Cell")
    assert compute_areas(mesh.extract_cut(2.5 * Z_AXIS, Z_AXIS, {}))[1] == pytest.approx(1, 0.2)
    assert len(compute_areas(mesh.extract_cut(1.5 * Z_AXIS, Z_AXIS, {}))) == 1
    (surface,) = mesh.extract_region_surfaces([1])
    assert compute_volume(*read_triangles(surface)) == pytest.approx(1, 0.2)
