"""Files that users stored with a release load completely and reproduce their stored results."""

import json
import lzma
import runpy
import shutil
from pathlib import Path

import matplotlib.image
import numpy as np
import pytest
from launch import CLUSTERS, REGIMES, contains_colours
from vtkmodules.util.numpy_support import numpy_to_vtk
from vtkmodules.vtkCommonDataModel import vtkUnstructuredGrid
from vtkmodules.vtkIOXML import vtkXMLUnstructuredGridWriter

from turboregimes.algorithms import (
    Accumulator,
    StallMonitor,
    cluster_mixing,
    find_regimes,
    load_cluster_model,
    load_model,
)
from turboregimes.filters import MeshMoments, MixingClusters, load_moments

RELEASED = Path(__file__).parent
# For each release, the files with the inputs and results of its data files and of its state.
EXPECTED_FILES = {
    "0.1.0": ("gave.npz", "views_gave.json"),
    "0.2.0": ("expected.npz", "views_expected.json"),
}
TRACERS = ("IS", "OS", "DS", "FC", "PS1", "PS2", "xi")
STORED_STEP_COUNT = 20  # The stored moments hold the first 20 of the 40 steps in `values`.
INPUTS = runpy.run_path(str(RELEASED / "0.2.0" / "programs" / "synthetic_inputs.py"))

since_second_release = pytest.mark.parametrize("release", list(EXPECTED_FILES)[1:], indirect=True)


@pytest.fixture(params=EXPECTED_FILES, autouse=True)
def release(request, monkeypatch, tmp_path):
    """Copy a release's files into the working directory, decompressed, and return its version."""
    shutil.copytree(RELEASED / request.param, tmp_path, dirs_exist_ok=True)
    for path in tmp_path.glob("*.xz"):
        path.with_suffix("").write_bytes(lzma.decompress(path.read_bytes()))
    monkeypatch.chdir(tmp_path)
    return request.param


@pytest.fixture
def expected(release):
    with np.load(EXPECTED_FILES[release][0]) as arrays:
        return dict(arrays, values=arrays["values"].astype(np.float32))


def read_json(path):
    return json.loads(Path(path).read_text(encoding="utf-8"))


def write_steps_on_mesh(mesh, times, values):
    """Write each snapshot as point data on `mesh`, in a directory `steps/<time>`."""
    for time, snapshot in zip(times, values, strict=True):
        step = vtkUnstructuredGrid()
        step.CopyStructure(mesh)
        for name, column in zip(TRACERS, snapshot.T, strict=True):
            array = numpy_to_vtk(column.copy(), deep=True)
            array.SetName(name)
            step.GetPointData().AddArray(array)
        directory = Path("steps", f"{time:g}")
        directory.mkdir(parents=True)
        writer = vtkXMLUnstructuredGridWriter()
        writer.SetFileName(str(directory / "plane.vtu"))
        writer.SetInputData(step)
        writer.Write()


@pytest.mark.parametrize("kind", ["features", "waveform"])
def test_stall_model_reproduces_stored_probabilities(expected, kind):
    load_model(f"stall_{kind}.npz").save("resaved.npz")
    for model in map(load_model, (f"stall_{kind}.npz", "resaved.npz")):
        assert model.scores["held_out"] == expected[f"{kind}_held_out"].tolist()
        result = find_regimes(expected["pressure"], sample_rate=3200, rpm=3000, model=model)
        assert result.probabilities == pytest.approx(expected[f"{kind}_probabilities"], abs=1e-3)
        assert (result.regime == expected[f"{kind}_regime"]).mean() > 0.98
        onsets = [result.transition_onset, result.stall_onset]
        assert onsets == pytest.approx(expected[f"{kind}_onsets"], abs=0.04)


@pytest.mark.parametrize("kind", ["features", "waveform"])
def test_stall_model_raises_stored_alarms_no_later(expected, kind):
    events = StallMonitor(load_model(f"stall_{kind}.npz")).push(expected["pressure"])
    times, regimes = expected[f"{kind}_alarms"].T
    assert [event.regime for event in events] == regimes.tolist()
    assert (np.array([event.time for event in events]) <= times + 1e-9).all()


def test_cluster_model_reproduces_stored_labels(expected):
    model = load_cluster_model("clusters.npz")
    values = expected["values"][STORED_STEP_COUNT:]
    result = cluster_mixing(values, names=TRACERS, fuel="xi", model=model)
    assert (result.labels == expected["model_labels"]).all()
    assert result.cost == pytest.approx(expected["model_cost"], rel=1e-4)
    region_names = expected.get("model_region_names", [""] * 6)
    assert [cluster.name for cluster in result.clusters] == list(region_names)


def test_moments_reproduce_stored_clusters(expected):
    moments = load_moments("moments.vtu").moments
    assert moments.names == TRACERS
    assert moments.times.tolist() == expected["times"][:STORED_STEP_COUNT].tolist()
    assert moments.mean == pytest.approx(expected["mean"], rel=1e-12)
    assert moments.covariance == pytest.approx(expected["covariance"], rel=1e-12)
    result = cluster_mixing(moments, fuel="xi", n_clusters=6)
    assert (result.labels == expected["moments_labels"]).all()
    assert result.cost == pytest.approx(expected["moments_cost"], rel=1e-4)
    assert result.effective_samples == pytest.approx(expected["effective_samples"], rel=1e-4)
    assert all(len(cluster.biplot.cloud) for cluster in result.clusters)


def test_moments_reproduce_cluster_count_and_stability(expected):
    result = cluster_mixing(load_moments("moments.vtu").moments, fuel="xi", n_clusters="auto")
    assert (len(result.clusters), len(result.left_out)) == (6, 0)
    assert all(cluster.carriers for cluster in result.clusters)
    # Format version 1 has no time record, so its stability is NaN.
    stability = expected.get("moments_stability", np.full(6, np.nan))
    actual = [cluster.stability for cluster in result.clusters]
    assert actual == pytest.approx(stability, abs=0.05, nan_ok=True)


def test_accumulator_resumes_from_stored_moments(cli, expected):
    stored = load_moments("moments.vtu")
    accumulator = Accumulator(TRACERS, stored.moments)
    for step in range(STORED_STEP_COUNT, len(expected["times"])):
        accumulator.add(expected["times"][step], expected["values"][step])
    MeshMoments.on(stored.mesh, accumulator.moments()).save("resumed.vtu")
    mean = load_moments("resumed.vtu").moments.mean
    assert mean == pytest.approx(expected["values"].mean(0, dtype=float).T, rel=1e-6)
    cli("mixing", "moments.vtu", "--fuel=xi", "--clusters=6", "--no-report", "--out", "output")
    assert read_json("output/summary.json")["n_clusters"] == 6


def test_accumulate_extends_stored_moments_without_invalid_step(cli, expected):
    invalid_step, values = 33, expected["values"]
    values[invalid_step] = 0
    new_steps = slice(STORED_STEP_COUNT, None)
    mesh = load_moments("moments.vtu").mesh
    write_steps_on_mesh(mesh, expected["times"][new_steps], values[new_steps])
    cli("accumulate", "steps", "--out", "moments.vtu")
    result = cluster_mixing(load_moments("moments.vtu").moments, n_clusters=6)
    assert (result.left_out.tolist(), result.warnings) == ([invalid_step], ())
    mean = np.delete(values, invalid_step, 0).mean(0, dtype=float).T
    assert result.moments.mean == pytest.approx(mean, rel=1e-6)


@since_second_release
def test_favre_moments_reproduce_stored_headline(expected):
    clusters = MixingClusters(fuel="xi", n_clusters=6, stoichiometric=0.055)
    result = clusters.connect("moments_favre.vtu").result
    assert result.moments.mean == pytest.approx(expected["favre_mean"], rel=1e-9)
    assert result.rms == pytest.approx(expected["favre_rms"], rel=1e-6)
    assert (result.labels == expected["favre_labels"]).all()
    assert result.left_out.tolist() == expected["favre_left_out"].tolist()
    names, figures = expected["favre_headline_names"], expected["favre_headline"]
    for name, (value, error) in zip(names, figures, strict=True):
        assert result.headline[name].value == pytest.approx(value, rel=1e-4), name
        assert result.headline[name].error == pytest.approx(error, rel=0.25), name


@since_second_release
def test_time_range_selects_stored_segments(expected):
    clusters = MixingClusters(fuel="xi", n_clusters=6, time_range=(0.002, 1))
    result = clusters.connect("moments_favre.vtu").result
    assert result.moments.times.tolist() == expected["favre_late_times"].tolist()
    assert result.rms == pytest.approx(expected["favre_late_rms"], rel=1e-6)


@since_second_release
def test_accumulate_extends_stored_favre_moments(cli, expected):
    values, shape = expected["values"], expected["shape"].tolist()
    INPUTS["write_series"](
        "volume/volume.pvd", values[STORED_STEP_COUNT:], shape, STORED_STEP_COUNT, is_volume=True
    )
    options = ["--density=rho", "--average=U", "--box=-1:0.125,-1:1,-1:0.05"]
    cli("accumulate", "volume/volume.pvd", *options, "--out", "moments_favre.vtu")
    is_in_box = np.arange(values.shape[1]) % shape[0] < 12
    values = np.delete(values, expected["favre_left_out"], 0)[:, is_in_box].astype(float)
    density = INPUTS["compute_density"](values)[..., None]
    mean = (density * values).sum(0) / density.sum(0)
    assert load_moments("moments_favre.vtu").moments.mean[:7] == pytest.approx(mean.T, rel=1e-5)


@since_second_release
@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "command"),
    [
        ("mixing", "mixing moments.vtu --fuel xi --clusters 6"),
        ("compare", "compare moments.vtu moments.vtu --fuel xi --clusters 6"),
        ("stall", "stall data/pressure.csv --sample-rate 3200 --rpm 3000"),
        ("campaign", "stall data/pressure.csv copy.csv --sample-rate 3200 --rpm 3000"),
    ],
    ids=["mixing", "compare", "stall", "campaign"],
)
def test_rerun_replaces_only_files_listed_in_stored_summary(cli, name, command):
    shutil.copy("data/pressure.csv", "copy.csv")
    output_directory = Path("summaries", name)
    listed_files = read_json(output_directory / "summary.json")["files"]
    for path in (output_directory / file_name for file_name in [*listed_files, "notes.txt"]):
        if not path.exists():
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(b"previous content")
    cli(*command.split(), "--no-report", "--out", output_directory)
    files = [path for path in output_directory.rglob("*") if path.is_file()]
    unchanged = [path.name for path in files if path.read_bytes() == b"previous content"]
    assert unchanged == ["notes.txt"]


@pytest.mark.every_paraview
def test_paraview_state_reproduces_stored_results(paraview, release):
    expected = read_json(EXPECTED_FILES[release][1])
    layout_colours = {"Mixing": CLUSTERS, "Stall": REGIMES}
    layout_colours |= {
        name: CLUSTERS for name in expected.get("view_counts", ()) if name != "Stall"
    }
    paraview.run_python(
        f"""
        import json, os
        os.chdir("HERE")  # The state's file names are relative.
        LoadState("HERE/views.pvsm")
        expected = {expected!r}
        for name, settings in expected["settings"].items():
            algorithm = update(FindSource(name)).GetClientSideObject()
            actual = json.loads(json.dumps(algorithm.settings))
            if settings.get("tracers") == []:  # Detected tracers become the property's value.
                del settings["tracers"]
            if settings.get("averaged") == []:  # ParaView always averages the velocity.
                settings["averaged"] = ["auto"]
            assert {{key: actual[key] for key in settings}} == settings, (name, actual)

        def fetch_table(name, port):
            return read_arrays(servermanager.Fetch(FindSource(name), idx=port).GetRowData())

        assert fetch_table("Clusters", 1)["Size"].tolist() == expected["sizes"]
        events = fetch_table("Regimes", 3)
        assert events["Name"][-1] == expected["episodes"][-1]
        assert abs(events["Start"][-1] - expected["starts"][-1]) < 0.1
        assert events["CellCount"][-1] == expected["cell_count"]
        for name, port, column, values in expected.get("columns", ()):
            assert np.allclose(fetch_table(name, port)[column], values, rtol=1e-4), (name, column)
        for name, bounds in expected.get("bounds", {{}}).items():
            assert np.allclose(FindSource(name).GetDataInformation().GetBounds(), bounds, atol=1e-3)
        for name, count in expected.get("view_counts", {{}}).items():
            assert len(GetViewsInLayout(GetLayoutByName(name))) == count, name
        for name in {list(layout_colours)}:
            SaveScreenshot(f"HERE/{{name}}.png", GetLayoutByName(name))
        show_full_view(FindSource("Clusters"))
        """,
        screen=True,
    )
    for name, colours in layout_colours.items():
        assert contains_colours(f"{name}.png", colours), name
    if release == "0.1.0":  # Its Python Views hold the biplot and the spectrogram.
        biplot = matplotlib.image.imread("Mixing.png")[100:300, 800:]
        assert (biplot[..., 0] - biplot[..., 2] > 0.4).sum() > 100  # the orange markers
        assert contains_colours("Stall.png", ["#440154"])  # the low end of viridis
