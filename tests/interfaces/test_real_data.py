"""A real LES, when ../shared is there."""

import itertools
import json
import re

import numpy as np
import pytest
from mixing_runs import add_transient, find_contradictions
from sklearn.metrics import adjusted_rand_score

from turboregimes.algorithms import cluster_mixing, compare_designs
from turboregimes.filters import MixingClusters, open_series
from turboregimes.formats.mesh_formats import read_mesh
from turboregimes.formats.vtk_data import get_point_coordinates, read_arrays

NAMES = ("DS", "FC", "IS", "OS", "PS1", "PS2", "xi")


def run_and_read_summary(cli, output_directory, *arguments):
    cli(*arguments, "--out", output_directory)
    return json.loads((output_directory / "summary.json").read_text())


@pytest.mark.parametrize(
    ("alpha", "max_cost", "min_agreement"), [(1, 0.0172, 0.9), (0.67, 0.225, 0.8)]
)
def test_search_reaches_low_cost_for_every_seed(shared, alpha, max_cost, min_agreement):
    source, port = open_series(shared / "les" / "midplane.pvd")
    clusters = MixingClusters(fuel="xi", alpha=alpha)
    clusters.SetInputConnection(source.GetOutputPort(port))
    results = [clusters.configure(seed=seed).result for seed in range(8)]
    assert max(result.cost for result in results) <= max_cost
    pairs = itertools.combinations(results, 2)
    assert np.median([adjusted_rand_score(a.labels, b.labels) for a, b in pairs]) >= min_agreement
    assert (results[0].n_components, results[0].n_dead) == (4, 24)


@pytest.mark.parametrize(
    ("path", "options", "step_count", "location_count"),
    [
        ("coarse/case.foam", [], 14, 4050),
        ("coarse", ["--association=cells", "--time-range=0.04:1"], 13, 4050),
        ("postProcessing/probes", ["--mesh", "midplane.pvd"], 1250, 60),
        ("postProcessing/midplane", [], 5, 2080),
    ],
)
def test_mixing_command_reads_every_form_of_the_les(
    cli, shared, tmp_path, monkeypatch, path, options, step_count, location_count
):
    monkeypatch.chdir(shared / "les")
    summary = run_and_read_summary(
        cli, tmp_path, "mixing", path, "--fuel=xi", "--clusters=4", "--no-cost-curve", *options
    )
    assert (summary["n_steps"], len(summary["tracers"])) == (step_count, 7)
    assert location_count in (summary["n_live"], summary["n_live"] + summary["n_dead"])


@pytest.fixture(scope="module")
def plane(shared):
    files = re.findall('file="(.+?)"', (shared / "les" / "midplane.pvd").read_text())
    steps = (read_arrays(read_mesh(shared / "les" / name).GetPointData()) for name in files)
    return np.array([[arrays[name] for name in NAMES] for arrays in steps]).transpose(0, 2, 1)


@pytest.mark.parametrize(("n_clusters", "is_supported"), [("auto", True), (16, False)])
def test_neither_half_contradicts_the_cluster_roles(plane, n_clusters, is_supported):
    result = cluster_mixing(plane, names=NAMES, fuel="xi", n_clusters=n_clusters, sweep=(1, 2))
    assert (len(result.left_out), result.warnings, result.is_supported) == (0, (), is_supported)
    assert not find_contradictions(result, plane)
    assert sorted(result.clusters[0].leaning_streams) == ["PS1", "PS2"]


def test_short_transient_and_truncated_snapshot_are_excluded(plane):
    values = add_transient(plane, np.clip(1 - np.arange(250) / 6, 0, 1))
    values[100, :1000, -1] = 0  # as a file that is cut short in its last array
    assert cluster_mixing(values, n_clusters=1).left_out.tolist() == [*range(6), 100]


@pytest.mark.parametrize("association", ["auto", "points"])
def test_decomposed_case_matches_reconstructed_case(shared, association):
    results = []
    for form in ("case.foam", "processor0"):
        source, _ = open_series(shared / "les" / "coarse" / form)
        clusters = MixingClusters(fuel="xi", n_clusters=4, association=association)
        clusters.SetInputConnection(source.GetOutputPort())
        block = clusters.run().GetOutputDataObject(0).GetBlock(0)
        arrays = read_arrays(block.GetPointData())
        rows = np.column_stack([get_point_coordinates(block), arrays["Cluster"], arrays["Mean_DS"]])
        results.append(np.unique(rows.round(9), axis=0))
    assert results[0] == pytest.approx(results[1])


def test_halves_of_one_run_do_not_differ(shared):
    halves = {
        name: MixingClusters(fuel="xi", n_clusters=1, time_range=span)
        .connect(shared / "les" / "midplane.pvd")
        .result
        for name, span in (("first", (0.06, 0.135)), ("second", (0.1351, 0.21)))
    }
    assert not compare_designs(halves, fuel="xi", stoichiometric=0.055).designs[1].differs
