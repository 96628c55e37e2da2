"""A box, planes and resampling, and the maps of several planes."""

import numpy as np
import pytest
from pipelines import CountingSeries, make_clusters_filter
from vtkmodules.vtkCommonDataModel import vtkImageData
from vtkmodules.vtkFiltersCore import vtkAppendFilter

from turboregimes.algorithms import InputError
from turboregimes.algorithms.mixing.geometry import Measure
from turboregimes.filters import RegionOfInterest
from turboregimes.formats.vtk_data import add_arrays, apply_filter, get_point_coordinates
from turboregimes.plots import figures

FLUCTUATIONS = np.random.default_rng(0).normal(size=(24, 2))


def compute_fuel(points, step):
    """Return a field that is linear in space, so that interpolation is exact."""
    return 0.2 + points @ [0.05, 0.02, 0.1] + 0.01 * FLUCTUATIONS[step, 0] * (1 + points[:, 0])


def make_volume(step, count=9):
    mesh = vtkImageData()
    mesh.SetDimensions(count, 5, 5)
    mesh.SetSpacing(2 / (count - 1), 0.25, 0.25)
    points = get_point_coordinates(mesh)
    xi, air = compute_fuel(points, step), 0.3 + 0.01 * FLUCTUATIONS[step, 1] * (1 + points[:, 1])
    add_arrays(mesh.GetPointData(), {"xi": xi, "A": air, "B": 1 - air - xi})
    return mesh


def cluster_region(make=make_volume, **settings):
    region = RegionOfInterest(**settings).connect(CountingSeries(np.arange(24.0), make))
    result = make_clusters_filter(region, n_clusters=2, keep_all=True).result
    expected = np.mean([compute_fuel(result.geometry.positions, step) for step in range(24)], 0)
    assert result.fuel_moments[0] == pytest.approx(expected, abs=1e-6)
    return result


def test_box_extracts_whole_cells():
    result = cluster_region(box="0.4:1.5,0:1,0:0.5")
    assert result.geometry.sizes.sum() == pytest.approx(0.5)
    assert result.geometry.positions.min(0).tolist() == [0.5, 0, 0]


def test_each_plane_gets_an_unmirrored_map():
    result = cluster_region(planes=["y=0.4", "1.1:0:0:-1:0:0"])
    assert result.geometry.sizes.sum() == pytest.approx(3)
    assert [(flat_map.plane, flat_map.axis_names) for flat_map in result.maps] == [
        ("y = 0.4", ("x", "z")),
        ("x = 1.1", ("y", "z")),
    ]
    for flat_map in result.maps:
        mean = flat_map.sample_values(result.fuel_moments[0])
        assert mean[0, 0] < mean[0, -1] < mean[-1, -1]
    assert result.maps[0].crossings[0][:, 0] == pytest.approx(1.1)
    assert [axes.get_xlim() for axes in figures(result, "map")["map"].axes] == [(0, 2), (0, 1)]


def test_resampling_fixes_a_mesh_that_changes_in_time():
    def make_refined_volume(step):
        return apply_filter(vtkAppendFilter(), make_volume(step, 9 + step))

    assert len(cluster_region(make_refined_volume, resample="11").labels) == 11 * 6 * 6
    assert (
        cluster_region(make_refined_volume, resample="11", planes=["z=0.5"]).geometry.measure
        is Measure.AREA
    )


def test_plane_passes_coplanar_surface_and_rejects_others():
    cut = RegionOfInterest(planes=["y=0.4"]).connect(CountingSeries(np.arange(24.0), make_volume))
    second_cut = RegionOfInterest(planes=["y=0.4"]).connect(cut)
    assert make_clusters_filter(
        second_cut, n_clusters=2
    ).result.geometry.sizes.sum() == pytest.approx(2)
    with pytest.raises(InputError, match="Planes cut a volume"):
        second_cut.configure(planes=["x=1"]).run()


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"box": "5:6,0:1,0:1"}, "box.* 0:2,0:1,0:1"),
        ({"planes": "y=3"}, "plane y=3"),
        ({"planes": "w=3"}, "got 'w=3'"),
        ({"resample": "missing.vtu"}, "got 'missing.vtu'"),
        ({"resample": "100000"}, "resample=100000"),
    ],
)
def test_region_of_interest_rejects_invalid_settings(settings, message):
    with pytest.raises(InputError, match=message):
        cluster_region(**settings)
