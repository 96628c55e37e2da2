import json
import subprocess
import sys

import numpy as np
import pytest

from turboregimes.algorithms import demo_fan
from turboregimes.formats.mesh_formats import read_mesh

COMMAND = [sys.executable, "-m", "turboregimes.cli"]


@pytest.fixture(scope="module")
def record(tmp_path_factory, pressure):
    path = tmp_path_factory.mktemp("fan") / "fan.csv"
    columns = [1000 + np.arange(120_000) / 10, pressure[80_000:200_000], np.full(120_000, 3000)]
    np.savetxt(path, np.transpose(columns), "%.3f", ",", header="t [ms],p,speed", comments="")
    return path


def read_summary(directory):
    return json.loads((directory / "summary.json").read_text())


@pytest.mark.slow
def test_baseline_speed_column_and_model_give_the_same_onsets(cli, record, tmp_path, model):
    model.save(tmp_path / "model.npz")
    for options in (["--baseline=0:1.5"], ["--rpm=speed"], ["--model", tmp_path / "model.npz"]):
        cli("stall", record, "--rpm=3000", *options, "--out", tmp_path / "out")
        summary = read_summary(tmp_path / "out")
        assert (summary["verdict"], summary["sample_rate"]) == ("stall", pytest.approx(10_000))
        assert (summary["transition_onset"], summary["stall_onset"]) == pytest.approx(
            (2, 11), abs=0.1
        )
    assert "ProbabilityStall" in (tmp_path / "out" / "regimes.csv").read_text()
    assert read_mesh(tmp_path / "out" / "spectrogram.vti").GetOrigin()[0] == pytest.approx(
        1.05, abs=1e-3
    )
    assert "rotor speed is missing" in cli("stall", record, "--out", tmp_path / "out", code=2)
    assert read_summary(tmp_path / "out") == summary


@pytest.mark.slow
def test_trained_model_alarms_on_file_and_open_stream(cli, record, tmp_path):
    for seed in range(3):
        np.save(tmp_path / f"{seed}.npy", demo_fan(n_sensors=1, seed=seed).pressure)
    runs, model = sorted(tmp_path.glob("*.npy")), tmp_path / "model.npz"
    options = ["--rpm=3000", "--sample-rate=1e4", "--updates=800"]
    assert "is no model" in cli("train", *runs, *options, "--out", runs[0], code=2)
    assert "held-out" in cli("train", *runs, *options, "--out", model)
    events = [json.loads(line) for line in cli("monitor", "--model", model, record).splitlines()]
    assert [event["name"] for event in events] == ["transition", "stall"]

    # The warning must come while the stream is still open.
    lines = record.read_bytes().splitlines(keepends=True)
    with subprocess.Popen([*COMMAND, "monitor", "--model", model], stdin=-1, stdout=-1) as process:
        process.stdin.write(b"".join(lines[:22_000]))
        process.stdin.flush()
        assert json.loads(process.stdout.readline())["time"] == pytest.approx(events[0]["time"])
        process.stdin.write(b"".join(lines[23_000:24_000]))
        assert b"dead sensor" in process.communicate()[0]
