"""Mappings, named dimensions and PyVista as inputs, and a mixing result in a notebook."""

import pickle

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from pipelines import write_series

from turboregimes.algorithms import InputError, cluster_mixing
from turboregimes.filters import MixingClusters
from turboregimes.plots import figures

OPTIONS = {"fuel": "xi", "n_clusters": 6}


@pytest.fixture(scope="module")
def expected(combustor, values):
    return cluster_mixing(values, names=combustor.names, positions=combustor.points, **OPTIONS)


def test_named_dimensions_and_mappings_give_the_labels_of_plain_arrays(combustor, values, expected):
    coords = {"time": combustor.times, "variable": list(combustor.names)}
    array = xr.DataArray(values, dims=("time", "point", "variable"), coords=coords)
    plain = {name: values[..., index] for index, name in enumerate(combustor.names)}
    x, y = (np.unique(axis) for axis in combustor.points.T[:2])
    on_grid = {n: (("t", "y", "x"), a.reshape(-1, len(y), len(x))) for n, a in plain.items()}
    grid = xr.Dataset(on_grid, {"x": x, "y": y})
    grid = grid.assign(p=grid["xi"] + 1e5, rho=2 + 0 * grid["xi"].T, area=1 + 0 * grid["xi"][0].T)
    grid["OS"] = grid["OS"].T
    for source in (
        array.transpose("point", "time", "variable"),
        array.T,
        array.to_dataset("variable"),
        plain,
    ):
        result = cluster_mixing(source, **OPTIONS)
        assert result.names == combustor.names
        assert (result.labels == expected.labels).all()
    assert cluster_mixing(array.T, **OPTIONS).moments.times == pytest.approx(combustor.times)
    result = cluster_mixing(grid, density="rho", weights="area", **OPTIONS)
    assert (result.labels == expected.labels).all()
    assert result.domain.positions == pytest.approx(combustor.points)
    assert result.names == combustor.names  # without p and area
    assert len(result.notices) == 1
    with pytest.raises(InputError, match="time"):
        cluster_mixing(array.rename(time="x"), **OPTIONS)
    with pytest.raises(InputError, match="shape"):
        cluster_mixing(plain | {"IS": plain["IS"][1:]}, **OPTIONS)


def test_result_has_a_short_repr_tables_and_figures_and_pickles(expected):
    assert len(repr(expected)) < 400 and "Unmixedness" in repr(expected)
    frames = {name: pd.DataFrame(table) for name, table in expected.tables.items()}
    assert (len(frames["clusters"]), len(frames["streams"]), len(frames["headline"])) == (6, 42, 1)
    assert {"map", "mixture", "along_flow", "tracers", "cluster_5"} < figures(expected).keys()
    assert pickle.loads(pickle.dumps(expected)).diagnostics == expected.diagnostics
    with pytest.raises(InputError, match="'atlas'"):
        figures(expected, "atlas")


def test_paper_figures_add_alternative_partitions(combustor, values):
    options = {"names": combustor.names, "positions": combustor.points, "sweep": (4, 7)}
    result = cluster_mixing(values, paper_figures=True, **options, **OPTIONS)
    assert result.half_sweep == pytest.approx(result.sweep, abs=0.04)
    assert result.half_sweep != result.sweep
    restarted, blended = result.alternatives.values()
    assert restarted.agreement == pytest.approx((restarted.labels == result.labels).mean())
    assert (restarted.start_costs > restarted.cost).all()
    again = cluster_mixing(values, names=combustor.names, alpha=1, **OPTIONS)
    assert (blended.alpha, blended.cost) == (1, pytest.approx(again.cost, rel=1e-4))
    point = result.clusters[0].median
    spectrum = np.linalg.eigvalsh(np.corrcoef(values[:, point.location, :6].T))[::-1]
    explained = point.compute_explained_variance(result.streams)["auto"]
    assert explained == pytest.approx(np.cumsum(spectrum) / 6, abs=1e-5)
    assert len(figures(result, "two_starts", "two_alphas", "cost_curve")) == 3


@pytest.mark.slow
def test_filter_accepts_a_pyvista_reader(tmp_path, combustor, values, expected):
    import pyvista

    reader = pyvista.get_reader(write_series(tmp_path / "series", combustor, values))
    clusters = MixingClusters(**OPTIONS)
    clusters.SetInputConnection(reader)
    assert (clusters.result.labels == expected.labels).all()
    assert pyvista.wrap(clusters.GetOutputDataObject(0))[0]["Unmixedness"].max() > 0
