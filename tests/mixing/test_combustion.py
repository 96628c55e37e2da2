"""The mixing metrics, Favre moments and stream groups, against a plain NumPy reference."""

import numpy as np
import pytest
import reference
from mixing_runs import NAMES, get_values, make_duct_grid, simulate_duct
from numpy.testing import assert_allclose
from pipelines import CountingSeries, make_clusters_filter, read_port
from scipy import stats
from vtkmodules.vtkCommonDataModel import vtkPolyData

from turboregimes.algorithms import (
    Accumulator,
    InputError,
    cluster_mixing,
    compare_designs,
    load_cluster_model,
)
from turboregimes.algorithms.diagnostics import Subject, SubjectKind
from turboregimes.algorithms.mixing.metrics import METRICS, MixingMetric
from turboregimes.algorithms.summary.mixing_diagnostics import MetricCode
from turboregimes.filters import MeshMoments, load_moments
from turboregimes.formats.vtk_data import add_arrays, make_cells, make_points

POINTS = make_duct_grid() ** [1.3, 1, 1]
X, Y, _ = POINTS.T
VALUES = simulate_duct(1, POINTS, 120)
FUEL = VALUES[..., 3]
DENSITY = 1 / (1 + 6 * FUEL + VALUES[..., 2])
VELOCITY = np.stack([np.cos(9 * Y) + 0.7 + FUEL, 0.1 + 0 * FUEL, 0 * FUEL], axis=2)
# The trapezoidal rule's weights.
AREAS = np.outer(*(np.convolve(np.diff(np.unique(at)), [0.5, 0.5]) for at in (Y, X))).ravel()
OPTIONS = {"fuel": "xi", "n_clusters": 3, "stoichiometric": 0.055}


def make_plane(step):
    data, corners = vtkPolyData(), np.arange(9 * 24).reshape(9, 24)[:, :-1].reshape(-1, 1)
    data.SetPoints(make_points(POINTS))
    data.SetPolys(make_cells(corners + [0, 1, 25, 24]))
    arrays = dict(zip(NAMES, VALUES[step].T, strict=True))
    add_arrays(data.GetPointData(), arrays | {"rho": DENSITY[step], "U": VELOCITY[step]})
    return data


def run_numpy(density):
    geometry = {"weights": AREAS, "positions": POINTS, "velocity": VELOCITY}
    return cluster_mixing(VALUES, names=NAMES, density=density, **geometry, **OPTIONS)


def run_filter(density):
    name = "" if density is None else "rho"
    source = CountingSeries(np.arange(120.0), make_plane)
    # The velocity is not named: the filter must use it by default, as the command line does.
    return make_clusters_filter(source, density=name, histories=True, **OPTIONS).result


@pytest.mark.parametrize("density", [None, DENSITY], ids=["plain", "favre"])
@pytest.mark.parametrize("run", [run_numpy, run_filter])
def test_metrics_match_the_reference(run, density):
    result, rho = run(density), np.ones_like(FUEL) if density is None else density
    mean, variance = reference.compute_favre_moments(VALUES, rho)
    z, v, mass, tables = mean[:, 3], variance[:, 3], rho * AREAS, result.tables
    assert_allclose(result.rms.T, variance**0.5)
    assert_allclose(result.unmixedness, v / (z * (1 - z)))
    assert_allclose(result.equivalence_ratio, z * (1 - 0.055) / (0.055 * (1 - z)))
    scale = z * (1 - z) / v - 1
    rich = stats.beta.sf(0.055, z * scale, (1 - z) * scale)
    assert_allclose(result.rich_probability, rich, atol=1e-9)
    assert np.abs(rich - np.average(FUEL > 0.055, 0, rho)).mean() < 0.01

    unmixedness, level = reference.compute_unmixedness(FUEL, mass)
    metrics = {key: estimate.value for key, estimate in result.headline.items()}
    assert_allclose([metrics["Unmixedness"], metrics["MeanFuel"]], [unmixedness, level])
    in_time = np.average(v, weights=mass.sum(0)) / (level * (1 - level))
    assert_allclose(metrics["TemporalUnmixedness"], in_time)
    assert_allclose(metrics["RichShare"], np.average(rich, weights=mass.sum(0)))
    assert all(0 < metric.error < 0.5 * metric.value for metric in result.headline.values())

    flux = mass * np.maximum(np.average(VELOCITY[..., 0], 0, rho), 0)
    assert_allclose(tables["axial"]["Position"], np.unique(X))
    for prefix, weights in (("", mass), ("Flux", flux)):
        curve = [reference.compute_unmixedness(FUEL, weights * (x == X)) for x in np.unique(X)]
        columns = [tables["axial"][prefix + name] for name in ("Unmixedness", "MeanFuel")]
        assert_allclose(np.transpose(columns), curve)
    profile = z[(X == 1) & flux.any(0)] / curve[-1][1]
    assert_allclose(tables["exit_profile"]["OverMean"], profile)
    assert_allclose(metrics["ExitUnmixedness"], curve[-1][0])
    assert_allclose([metrics["ExitPeakOverMean"], metrics["ExitLocalPeakOverMean"]], profile.max())

    with_fuel = np.average((VALUES - mean) * (FUEL - z)[..., None], 0, rho[..., None] + 0 * VALUES)
    for k in range(3):
        inside, row = result.labels == k, {n: c[k] for n, c in tables["clusters"].items()}
        assert_allclose(
            [row["Unmixedness"], row["MeanFuel"]],
            reference.compute_unmixedness(FUEL, mass * inside),
        )
        assert_allclose(row["Volume"], AREAS[inside].sum())
        assert_allclose(row["Centroid:0"], np.average(X, weights=AREAS * inside))
        assert_allclose(
            [row["ExtentMin:0"], row["ExtentMax:1"]], [X[inside].min(), Y[inside].max()]
        )
        streams = {n: c[tables["streams"]["Cluster"] == k] for n, c in tables["streams"].items()}
        weights = mass.sum(0) * inside
        assert_allclose(streams["ShareOfStream"], weights @ mean / (mass.sum(0) @ mean))
        explained = weights @ (with_fuel**2 / variance) / (weights @ v)
        assert_allclose(streams["ExplainedVariance"], explained)
    point = result.clusters[0].median
    correlation = result.fuel_correlation[:, point.location]
    assert_allclose(point.running_correlation[:, -1], correlation, 1e-4)


def test_ports_hold_the_arrays_and_tables_of_the_result():
    clusters = make_clusters_filter(CountingSeries(np.arange(120.0), make_plane), **OPTIONS)
    arrays, result = read_port(clusters, 0), clusters.result
    assert_allclose(arrays["RMS_xi"], FUEL.std(0), 1e-6)
    assert_allclose(arrays["Unmixedness"], result.unmixedness, 1e-6, 1e-9)
    assert_allclose(arrays["EquivalenceRatio"], result.equivalence_ratio, 1e-6, 1e-9)
    assert_allclose(arrays["RichProbability"], result.rich_probability, 1e-6, 1e-9)
    for index, name in enumerate(["headline", "streams", "axial", "exit_profile"], 4):
        assert list(read_port(clusters, index)) == list(result.tables[name])


@pytest.mark.parametrize("sign, direction", [(1, "+x"), (-1, "-x")])
def test_flow_direction_is_guessed_from_the_unmixedness(sign, direction):
    result = cluster_mixing(VALUES, names=NAMES, positions=sign * POINTS, **OPTIONS)
    (values,) = get_values(result.diagnostics, MetricCode.FLOW_GUESSED)
    assert str(values["flow"]) == direction


def test_exit_profile_along_the_flow_is_rejected():
    with pytest.raises(InputError, match=r"\(profile\) cannot be 'x'"):
        cluster_mixing(VALUES, names=NAMES, positions=POINTS, profile="x", **OPTIONS)


def test_declared_metric_reaches_the_tables_summary_and_comparison(monkeypatch):
    metric = MixingMetric(
        "FuelVariance", "", "", lambda fuel: fuel.temporal_variance, phrase="the variance"
    )
    monkeypatch.setitem(METRICS, metric.key, metric)
    designs = {"baseline": VALUES, "variant": simulate_duct(2, POINTS, 120, decay=4)}
    comparison = compare_designs(designs, names=NAMES, positions=POINTS, **OPTIONS)
    result = comparison.designs[0].result
    assert result.summary["fuel_variance"] == pytest.approx(FUEL.var(0).mean())
    assert comparison.summary["designs"][0]["fuel_variance_error"] > 0
    for name in ("headline", "clusters", "axial", "exit_profile"):
        assert {"FuelVariance", "FuelVarianceError"} <= result.tables[name].keys()
    (row,) = np.flatnonzero(comparison.tables["differences"]["Figure"] == "FuelVariance")
    change = designs["variant"][..., 3].var(0).mean() - FUEL.var(0).mean()
    assert comparison.tables["differences"]["Change"][row] == pytest.approx(change)


def test_favre_moments_merge_and_are_saved_exactly(tmp_path):
    moments, times = None, np.cumsum(np.random.default_rng(0).uniform(1, 2, 120))
    for steps in np.split(np.arange(120), [1, 50]):
        accumulator = Accumulator(NAMES, moments)
        for step in steps:
            accumulator.add(times[step], VALUES[step], DENSITY[step])
        MeshMoments.on(make_plane(0), accumulator.moments()).save(tmp_path / "m.vtu")
        moments = load_moments(tmp_path / "m.vtu").moments
    direct = cluster_mixing(VALUES, names=NAMES, times=times, density=DENSITY, **OPTIONS)
    assert_allclose(moments.mean, direct.moments.mean)
    assert_allclose(moments.covariance, direct.moments.covariance, atol=1e-14)
    error = cluster_mixing(moments, **OPTIONS).headline["Unmixedness"].error
    assert error == pytest.approx(direct.headline["Unmixedness"].error, rel=0.5)
    with pytest.raises(InputError, match="density"):
        Accumulator(NAMES, moments).add(999, VALUES[0])


def test_invalid_density_excludes_only_its_snapshot_or_location():
    density = DENSITY.copy()
    density[50], density[:, 7] = -1, 0
    result = cluster_mixing(VALUES, names=NAMES, density=density, **OPTIONS)
    assert (result.left_out.tolist(), np.flatnonzero(result.labels < 0).tolist()) == ([50], [7])
    with pytest.raises(InputError, match="density"):
        cluster_mixing(VALUES, names=NAMES, density=-DENSITY, **OPTIONS)


def test_domain_error_uses_all_locations_and_not_the_sample():
    """With independent points, the 2,304 sampled ones alone would make it three times too large."""
    random, errors = np.random.default_rng(0), []
    for _ in range(12):
        fuel = random.beta(2, 20, (32, 20_000)).astype(np.float32)
        values = np.stack([1 - fuel, fuel], axis=2)
        errors.append(cluster_mixing(values, fuel="Y1", n_clusters=1).headline["MeanFuel"].error)
    assert np.mean(errors) == pytest.approx(2.1 * fuel.std() / fuel.size**0.5, rel=0.25)


def test_groups_equal_summed_tracers_from_series_and_moments():
    summed = np.dstack([VALUES[..., :1] + VALUES[..., 2:3], VALUES[..., 1::2]])
    expected = cluster_mixing(summed, names=["AC", "B", "xi"], **OPTIONS)
    moments = cluster_mixing(VALUES, names=NAMES, **OPTIONS).moments
    for source, groups in ((VALUES, {"AC": ["A", "C"]}), (moments, "AC=A+C")):
        result = cluster_mixing(source, names=NAMES, groups=groups, **OPTIONS)
        assert result.names == expected.names
        assert_allclose(result.moments.covariance, expected.moments.covariance, atol=1e-14)
        assert (result.labels == expected.labels).all()
    source = CountingSeries(np.arange(120.0), make_plane)
    result = make_clusters_filter(source, fuel="f", groups=["f=xi+C"], histories=True).result
    assert_allclose(result.rms[2], VALUES[..., 2:].sum(2).std(0))


@pytest.mark.parametrize(
    "groups, culprit",
    [("G=A+D", "'D'"), ("G=A+A", r"\bA\b"), ("B=A+C", r"\bB\b"), ("A+B", r"A\+B")],
)
def test_invalid_group_is_named_in_the_error(groups, culprit):
    with pytest.raises(InputError, match=culprit):
        cluster_mixing(VALUES, names=NAMES, groups=groups)


def test_region_names_are_saved_with_the_model(tmp_path):
    first = cluster_mixing(VALUES, names=NAMES, region_names={1: "jet"}, **OPTIONS)
    first.model.save(tmp_path / "m.npz")
    model = load_cluster_model(tmp_path / "m.npz")
    second = cluster_mixing(
        VALUES[:60], names=NAMES, model=model, region_names=["0=core"], **OPTIONS
    )
    assert second.tables["clusters"]["Name"].tolist() == ["core", "jet", ""]
    diagnostic = second.get_cluster_diagnostic(1)
    assert diagnostic.subject == Subject(SubjectKind.CLUSTER, 1)
    assert diagnostic.values["title"] == "Cluster 1 (jet)"
    with pytest.raises(InputError, match="3"):
        model.rename_regions({3: "none"})
