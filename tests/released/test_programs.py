"""Programs that follow a release's manual keep working. Their copies here are never edited."""

import csv
import json
import re
import runpy
import shutil
from pathlib import Path

import numpy as np
import pytest
from launch import CLUSTERS, REGIMES, contains_colours
from sklearn.metrics import adjusted_rand_score

from turboregimes.algorithms import demo_combustor
from turboregimes.filters import load_moments

pytestmark = pytest.mark.slow

RELEASES = ("0.1.0", "0.2.0")
PROGRAMS = {release: Path(__file__).parent / release / "programs" for release in RELEASES}
MANUAL = runpy.run_path(str(PROGRAMS["0.2.0"] / "commands.py"))
COMBUSTOR = demo_combustor(n_points=600, n_steps=60)
# Stall onsets in seconds, of the default Demo Fan and of the 400-revolution records.
DEFAULT_ONSET = pytest.approx(19, abs=0.1)
SHORT_ONSET = pytest.approx(6, abs=0.1)
MAX_ALARM_DELAY_SECONDS = 0.3

for_each_release = pytest.mark.parametrize("release", RELEASES)


@pytest.fixture(scope="module")
def input_directory(tmp_path_factory):
    directory = tmp_path_factory.mktemp("inputs")
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(directory)
        patch.syspath_prepend(PROGRAMS["0.2.0"])
        run_program("0.2.0", "write_inputs")
    return directory


@pytest.fixture(autouse=True)
def working_directory(input_directory, monkeypatch, tmp_path):
    shutil.copytree(input_directory, tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)


def run_program(release, name):
    """Run a stored program and return its global variables."""
    return runpy.run_path(str(PROGRAMS[release] / f"{name}.py"))


def run_commands(cli, group):
    """Run a group of commands, check its documented outputs, and return the last stdout."""
    outputs = [cli(*command.split()) for command in MANUAL["COMMANDS"][group]]
    for name, fields in MANUAL["OUTPUTS"][group].items():
        assert Path(name).stat().st_size > 0
        if fields:
            record = read_json(name) if name.endswith(".json") else read_csv(name)[0]
            assert set(fields.split()) <= set(record), name
    return outputs[-1]


def read_json(path):
    return json.loads(Path(path).read_text(encoding="utf-8"))


def read_csv(path):
    return list(csv.DictReader(Path(path).read_text(encoding="utf-8-sig").splitlines()))


def assert_planted_regions(*results):
    for result in results:
        assert adjusted_rand_score(result.labels, COMBUSTOR.regions) > 0.99


def assert_planted_sizes(output_directory):
    sizes = [int(row["Size"]) for row in read_csv(f"{output_directory}/clusters.csv")]
    assert sizes == sorted(np.bincount(COMBUSTOR.regions), reverse=True)


def assert_stall_summary(output_directory):
    summary = read_json(f"{output_directory}/summary.json")
    assert (summary["verdict"], summary["stall_onset"]) == ("stall", SHORT_ONSET)


def assert_stall_alarm(time, regime):
    assert regime == 2
    assert -0.1 < time - SHORT_ONSET.expected < MAX_ALARM_DELAY_SECONDS


@for_each_release
def test_numpy_example_finds_regions_and_stall(release):
    variables = run_program(release, "numpy_arrays")
    mixing, stall = variables["mixing"], variables["stall"]
    assert adjusted_rand_score(mixing.labels, variables["combustor"].regions) > 0.99
    assert mixing.clusters[0].carriers == ("PS1",)
    assert (stall.verdict, stall.stall_onset, stall.cell_count) == ("stall", DEFAULT_ONSET, 1)


@for_each_release
def test_vtk_example_extracts_cluster_and_finds_stall(release):
    variables = run_program(release, "vtk_chain")
    assert 100 <= variables["largest"].GetOutput().GetNumberOfCells() < 1000
    result = variables["regimes"].result
    assert (result.verdict, result.stall_onset) == ("stall", DEFAULT_ONSET)


@for_each_release
def test_closed_loop_example_stalls_only_without_controller(release, capsys):
    run_program(release, "closed_loop")
    # The stored program prints these words, so the product's wording does not affect them.
    outcomes = re.findall(r"the controller, the \w+ (never )?stalled", capsys.readouterr().out)
    assert outcomes == ["", "never "]


def test_first_release_snippets_find_regions_and_stall():
    variables = run_program("0.1.0", "manual")
    assert (variables["r"].verdict, variables["r"].stall_onset) == ("stall", DEFAULT_ONSET)
    assert (variables["event"].regime, round(variables["event"].time)) == (2, 19)
    assert variables["clusters"].result.labels.shape == (600,)
    assert variables["clusters"].GetLastError() == ""


def test_mixing_snippets_find_regions_and_differences():
    variables = run_program("0.2.0", "scripting_mixing")
    names = ("result", "labelled", "with_geometry", "accumulated", "stored")
    assert_planted_regions(*(variables[name] for name in names))
    fuel, density = variables["values"][..., -1].astype(float), variables["density"]
    mean = np.average(fuel, axis=0, weights=density)
    variance = np.average((fuel - mean) ** 2, axis=0, weights=density)
    assert variables["favre"].unmixedness == pytest.approx(variance / mean / (1 - mean), rel=0.02)
    differs = [
        variables[name].designs[1].differs for name in ("comparison", "per_design", "of_results")
    ]
    assert differs == [True, True, False]
    assert len(variables["resumed"].moments().times) == 61
    assert isinstance(variables["input_error"], ValueError)


def test_stall_snippets_find_onset_and_raise_alarms():
    variables = run_program("0.2.0", "scripting_stall")
    for name, result in {"ring": variables["result"], **variables["variants"]}.items():
        assert (result.verdict, result.stall_onset) == ("stall", SHORT_ONSET), name
    episode = variables["episode"]
    assert (episode.cell_count, episode.cell_speed) == (1, pytest.approx(0.6, abs=0.02))
    assert list(variables["campaign"].tables["campaign"]["StallOnset"]) == [SHORT_ONSET] * 2
    assert variables["callback_events"] == variables["events"]
    for event in (variables["events"][-1], variables["model_events"][-1]):
        assert_stall_alarm(event.time, event.regime)


def test_notebook_snippets_return_tables_and_figures():
    variables = run_program("0.2.0", "notebook")
    assert_planted_regions(variables["result"], variables["of_mapping"])
    assert variables["axial"]["Unmixedness"].between(0, 1).all()
    assert variables["events"]["CellCount"].iloc[-1] == 1
    assert set(variables["figures_by_name"]) >= {
        *("tracers", "explained_variance", "cluster_0", "cost_curve"),
        *("two_starts", "two_alphas", "convergence", "map"),
    }
    assert list(variables["only_map"]) == ["map"]
    assert all(figure.axes for figure in variables["drawn_figures"])
    assert contains_colours("map.png", CLUSTERS)


def test_documented_attributes_have_documented_shapes():
    variables = run_program("0.2.0", "api_attributes")
    mixing, stall = variables["mixing_attributes"], variables["stall_attributes"]
    assert (mixing["rms"].shape, mixing["biplot_score"].shape) == ((7, 600), (600, 2))
    assert stall["sensor_regimes"].shape == (len(stall["time"]), 7)
    assert variables["design_attributes"]["rank"] == 1
    assert variables["episode_attributes"]["start"] == SHORT_ONSET
    assert variables["characteristic_attributes"]["stall"].flow == pytest.approx(0.45, abs=0.01)


def test_vtk_snippets_fill_documented_ports():
    variables = run_program("0.2.0", "plain_vtk")
    assert_planted_regions(*(variables[name] for name in ("result", "from_path", "from_algorithm")))
    assert variables["missing_arrays"] == set()
    assert variables["comparison"].designs[1].differs
    assert len(variables["in_box"].labels) == 300
    result = variables["regimes"].result
    assert (result.stall_onset, result.cell_count) == (SHORT_ONSET, 1)
    assert "missing" in variables["last_error"]
    assert "missing" in str(variables["input_error"])


def test_first_release_commands_write_documented_files(cli):
    for command in (
        "mixing midplane.pvd --clusters auto --time-range 0.004:inf --out old --no-report",
        "mixing midplane.pvd --fuel xi --model old/clusters.npz --out new --no-report",
        "accumulate midplane.pvd --out moments.vtu",
        "mixing moments.vtu --fuel xi --clusters 6 --no-cost-curve --out mixing",
        "stall pressure.csv --rpm 3000 --baseline 0:2 --indicators --out stall",
    ):
        cli(*command.split())
    expected_files = {
        "mixing": "clusters.vtu biplots.vtp clusters.csv convergence.csv clusters.npz report.html",
        "stall": "regimes.csv events.csv spectrum.csv spectrogram.vti report.html",
    }
    for output_directory, names in expected_files.items():
        assert all(Path(output_directory, name).is_file() for name in names.split())
    assert read_json("new/summary.json")["n_clusters"] == 6
    assert_stall_summary("stall")


def test_mixing_commands_find_planted_regions(cli):
    run_commands(cli, "mixing")
    for output_directory in ("old", "new", "mixing", "remainder"):
        assert_planted_sizes(output_directory)
    assert read_csv("mixing/clusters.csv")[3]["Name"] == "recirculation"
    assert {"map", "two_starts"} <= {path.stem for path in Path("paper").rglob("*.png")}


def test_accumulate_commands_merge_all_steps(cli):
    run_commands(cli, "accumulate")
    expected_mean = COMBUSTOR.values().mean(0, dtype=float).T
    assert load_moments("both.vtu").moments.mean[:7] == pytest.approx(expected_mean, rel=1e-5)
    assert_planted_sizes("mixing")


def test_compare_command_ranks_designs(cli):
    run_commands(cli, "compare")
    old, new = read_json("compared/summary.json")["designs"]
    assert (old["name"], old["rank"], new["name"], new["rank"]) == ("old", 1, "new", 2)
    assert new["differs"] and new["unmixedness_differs"]
    assert new["unmixedness"] - old["unmixedness"] > new["unmixedness_error"] > 0


def test_stall_commands_find_onset(cli):
    run_commands(cli, "stall")
    for output_directory in ("stall", "baseline", "ring", "tachometer"):
        assert_stall_summary(output_directory)
    assert float(read_csv("ring/events.csv")[-1]["CellCount"]) == 1


def test_campaign_command_finds_each_onset(cli):
    run_commands(cli, "campaign")
    rows = [(row["Verdict"], float(row["StallOnset"])) for row in read_csv("campaign/campaign.csv")]
    assert rows == [("stall", SHORT_ONSET)] * 3
    assert len(list(Path("campaign/runs").iterdir())) == 3


@pytest.mark.parametrize("group", ["train", "monitor"])
def test_monitor_command_prints_stall_alarm(cli, group):
    event = json.loads(run_commands(cli, group).splitlines()[-1])
    assert set(event) >= {"time", "regime", "probabilities", "dead_sensors", "name"}
    assert_stall_alarm(event["time"], event["regime"])


def test_pvpython_examples_draw_full_views(paraview, tmp_path):
    release = RELEASES[-1]
    for name in ("pvpython_mixing.py", "pvpython_stall.py", "programmable_filter.py"):
        assert len({(directory / name).read_bytes() for directory in PROGRAMS.values()}) == 1
    paraview.run_python(
        f"""
        import runpy, sys
        for name in ("mixing", "stall"):
            sys.argv[1:] = [f"HERE/{{name}}.png"]
            runpy.run_path(f"{PROGRAMS[release]}/pvpython_{{name}}.py")
        script = open("{PROGRAMS[release]}/programmable_filter.py").read()
        custom = ProgrammableFilter(Input=DemoFan(), OutputDataSetType="vtkTable", Script=script)
        assert read_arrays(servermanager.Fetch(custom).GetRowData())["Regime"][-1] == 2
        """,
        screen=True,
    )
    assert contains_colours(tmp_path / "mixing.png", CLUSTERS)
    assert contains_colours(tmp_path / "stall.png", REGIMES)


@pytest.mark.every_paraview
def test_pvpython_snippets_save_results(paraview):
    paraview.run_python(
        f"""
        import os, runpy
        os.chdir("HERE")
        variables = runpy.run_path("{PROGRAMS["0.2.0"]}/pvpython_manual.py")
        assert variables["cut"].CellData["Cluster"].GetRange() == (0, 5)
        assert variables["surfaces"].CellData["Cluster"].GetRange() == (0, 4)
        """,
        screen=True,
    )
    assert contains_colours("mixing.png", CLUSTERS)
    assert contains_colours("designs.png", CLUSTERS)
    assert_planted_sizes("mixing")
    assert [row["Differs"] for row in read_csv("designs/designs.csv")] == ["0", "1"]
    assert float(read_csv("stall/events.csv")[-1]["Start"]) == SHORT_ONSET
    assert len(load_moments("saved_moments.vtu").moments.times) == 60
    for name in ("mixing/clusters.npz", "designs/clusters.npz", "stall/findings.txt"):
        assert Path(name).stat().st_size > 0


@pytest.mark.every_paraview
def test_catalyst_example_accumulates_all_steps(paraview, tmp_path):
    if paraview.version < (5, 13):
        pytest.skip("the Catalyst example requires ParaView 5.13 or later")
    paraview.variables |= {
        "PYTHONPATH": tmp_path / "links",
        "TURBOREGIMES_MOMENTS": tmp_path / "moments.vtu",
        "TURBOREGIMES_SAVE_EVERY": 7,
    }
    solver = ["-m", "paraview.demos.filedriver_miniapp", "-g", tmp_path / "monday" / "plane_*.vti"]
    paraview.run("pvbatch", *solver, "-s", PROGRAMS["0.2.0"] / "catalyst.py", "-c", "input")
    expected_mean = COMBUSTOR.values()[:30].mean(0, dtype=float).T
    assert load_moments("moments.vtu").moments.mean[:7] == pytest.approx(expected_mean, rel=1e-5)
