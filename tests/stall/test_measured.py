"""Measured records, a simulated rotor and a rig's scenarios, when ../shared is there.

The right answers are model-labelled, but for the steady Rijke records', which are their authors'.
"""

import csv
import json
import runpy

import numpy as np
import pytest

from turboregimes.algorithms import InputError, find_regimes
from turboregimes.algorithms.summary.stall_diagnostics import StallCode

FAN = ["--rpm=1132", "--sample-rate=2547"]


@pytest.fixture
def run_stall(cli, shared, tmp_path, monkeypatch):
    """Return a function that runs the command, and returns summary, events and regimes."""
    monkeypatch.chdir(shared / "pressure")

    def run(path, *options):
        cli("stall", path, "--rpm=3000", *options, "--no-report", "--out", tmp_path / "out")
        events, windows = (
            list(csv.DictReader((tmp_path / "out" / name).read_text().splitlines()))
            for name in ("events.csv", "regimes.csv")
        )
        summary = json.loads((tmp_path / "out" / "summary.json").read_text())
        return summary, events, np.array([int(row["Regime"]) for row in windows])

    return run


def save_columns(path, **columns):
    np.savetxt(
        path,
        np.transpose(list(columns.values())),
        "%.6g",
        ",",
        header=",".join(columns),
        comments="",
    )
    return path


@pytest.mark.parametrize(("number", "span"), [(15, (3.83, 4.38)), (17, (3.53, 3.93))])
def test_rijke_ramp_onset_is_in_labelled_range(run_stall, number, span):
    assert span[0] <= run_stall(f"rijke_ramp_{number}.txt")[0]["stall_onset"] <= span[1]


@pytest.mark.parametrize(
    ("name", "options", "excluded_regime"),
    [
        ("rijke_steady_01.txt", [], 2),
        ("rijke_steady_10.txt", [], 2),
        ("rijke_steady_11.txt", [], 0),
        ("cwru_Normal_0.mat", ["--rpm=1796", "--sample-rate=48000"], 2),
        ("pump.tsv", ["--rpm=1493", "--sample-rate=2547"], 2),
    ],
)
def test_steady_records_have_no_onset(run_stall, name, options, excluded_regime):
    summary, _, regime = run_stall(name, *options)
    assert (summary["transition_onset"], summary["stall_onset"]) == (None, None)
    assert excluded_regime not in regime


@pytest.mark.parametrize("name", ["up", "down", "still"])
def test_starting_or_stopping_fan_is_not_stalled(run_stall, name):
    assert 2 not in run_stall(f"stand_fan/1_{name}.tsv", *FAN)[2]
    regime = run_stall(f"stand_fan/1_{name}.tsv", *FAN, "--baseline=stand_fan/1_still.tsv")[2]
    assert (0 in regime, 2 in regime, -1 in regime) == (True, False, name != "still")


def test_run_up_with_rpm_column_is_healthy(run_stall, tmp_path):
    car = np.load("car_run_up.npz")
    path = save_columns(tmp_path / "car.csv", pressure=car["pressure"], rpm=car["rpm"])
    for options in ([], ["--baseline=0:6"]):
        assert (
            run_stall(path, "--rpm=rpm", f"--sample-rate={car['sample_rate']}", *options)[0][
                "verdict"
            ]
            == "healthy"
        )


@pytest.mark.parametrize("rpm", [2640, 14_400])
def test_continuous_limit_cycle_is_one_stall(run_stall, tmp_path, rpm):
    np.save(tmp_path / "joined.npy", np.load("combustor.npz")["pressure"].astype(float).ravel())
    summary, events, regime = run_stall(
        tmp_path / "joined.npy", f"--rpm={rpm}", "--sample-rate=1e4"
    )
    assert [event["Name"] for event in events].count("stall") == 1
    assert (24 <= summary["stall_onset"] <= 34, regime[-1]) == (True, 2)


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("casing", ["--sensor-angles=0,40,95,135,180,230,270,325"]),
        ("on_rotor", ["--sensor-angles=0,45,90,135,180,225,270,315", "--frame=rotor"]),
    ],
)
def test_simulated_rotor_onset_and_cells(run_stall, name, options):
    summary, events, regime = run_stall(f"rotor/{name}.csv", *options)
    assert 49 <= 50 * summary["stall_onset"] <= 52
    assert [float(event["CellCount"]) for event in events] == [4, 5]
    assert all(0.78 <= float(event["CellSpeed"]) <= 0.83 for event in events)
    assert (regime[100:] == 2).all()
    assert not any("left out" in finding for finding in summary["findings"])


def test_simulated_rotor_with_reversed_angles_gives_same_cells(run_stall):
    summary, events, _ = run_stall(
        "rotor/casing.csv", "--sensor-angles=0,320,265,225,180,130,90,35"
    )
    assert 49 <= 50 * summary["stall_onset"] <= 52
    assert [float(event["CellCount"]) for event in events] == [4, 5]
    assert summary["findings"].count(str(StallCode.ANGLES_REVERSED.create(frame="casing"))) == 1


def test_stalled_rotor_accepts_its_healthy_start_as_baseline(shared):
    pressure = np.loadtxt(shared / "pressure/rotor/casing.csv", delimiter=",", skiprows=1)[:, 1:9]
    healthy, stalled, rig = pressure[:4800], pressure[-6000:], {"sample_rate": 12_000, "rpm": 3000}
    assert find_regimes(stalled, baseline=healthy, **rig).verdict == "stalled_throughout"
    with pytest.raises(InputError, match="same unit"):
        find_regimes(stalled, baseline=healthy / 1000, **rig)


def test_rig_scenarios_match_their_labels(run_stall, tmp_path):
    rig = runpy.run_path("rig.py")
    for name, scenario in rig["SCENARIOS"].items():
        columns, settings, truth = scenario()
        np.savez(tmp_path / "run.npz", **columns)
        summary, events, _ = run_stall(
            tmp_path / "run.npz",
            f"--rpm={settings['rpm']}",
            f"--sensor-angles={','.join(map(str, settings['sensor_angles']))}",
            f"--frame={'rotor' if name in ('rotating_frame', 'urans_rotating') else 'casing'}",
        )
        verdict = {"surge": "stall", "no stall": "healthy"}.get(truth["verdict"], truth["verdict"])
        assert summary["verdict"] == verdict, name
        if "onset" in truth:
            tolerance = 1.5 * settings["rpm"] / 60 / truth["hertz"] if "hertz" in truth else 4
            assert summary["stall_onset"] * settings["rpm"] / 60 == pytest.approx(
                truth["onset"], abs=tolerance
            ), name
        if "cells" in truth:
            counts = [float(event["CellCount"]) for event in events if event["Name"] == "stall"]
            assert counts == np.ravel(truth["cells"]).tolist(), name
