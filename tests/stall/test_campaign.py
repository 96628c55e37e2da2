"""Many runs stall_at once."""

import csv
import json
import os
import signal
import subprocess
import sys
import time
from contextlib import suppress

import numpy as np
import pytest

from turboregimes.algorithms import InputError, compare_runs, demo_fan, find_regimes

RIG = {"sample_rate": 4000, "rpm": 3000}
STALLS = {"run2": 260, "run10": 300, "healthy": -1}


@pytest.fixture(scope="module")
def runs():
    columns_by_run = {}
    for seed, (name, stall_at) in enumerate(STALLS.items()):
        options = {
            "revolutions": 330,
            "transition_at": max(stall_at - 60, -1),
            "stall_at": stall_at,
        }
        fan = demo_fan(**RIG, **options, n_sensors=1, seed=seed)
        columns_by_run[name] = {"time": fan.time, "p": fan.pressure[:, 0], "phi": 1 - fan.time / 10}
    return columns_by_run


def test_short_healthy_interval_ranks_no_indicator(runs):
    campaign = compare_runs({"short": find_regimes(runs["run2"]["p"][6400:], **RIG)})
    assert "too few to say which indicator warns best" in campaign.findings[-1]


def test_compare_runs_gives_stall_points_and_warning_times(runs):
    results = {name: find_regimes(run["p"], **RIG, flow=run["phi"]) for name, run in runs.items()}
    campaign = compare_runs(results)
    rows, curve = campaign.tables["campaign"], campaign.trade_offs["ExcessPower"]
    assert rows["Flow"][:2] == pytest.approx([0.48, 0.4], abs=0.005)
    assert campaign.findings[0] == "Of 3 runs, 2 stalled and 1 ran normally."
    assert "a flow of 0.44" in campaign.findings[1]
    scaled = np.vstack([campaign.scaled(run) for run in campaign.runs])
    assert (scaled.min(0).tolist(), scaled.max(0).tolist()) == ([0] * 4, [1] * 4)
    assert rows["Silhouette2"][0] > 0.8 > rows["Silhouette2"][2]
    # The first burst comes 60 revolutions ahead, and takes a window to be seen.
    assert (curve.false_alarms[0], curve.warned[0], curve.false_alarms[-1] > 3) == (0, 2, True)
    assert curve.warning[0] == pytest.approx(57, abs=3)
    with pytest.raises(InputError, match="results of find_regimes"):
        compare_runs([])


@pytest.mark.slow
def test_campaign_reports_invalid_file_in_its_row(cli, runs, tmp_path):
    for name, columns in runs.items():
        np.savez(tmp_path / f"{name}.npz", **columns)
    (tmp_path / "run3.csv").write_text("no numbers\n")
    (tmp_path / "notes.json").write_text("{}")
    for _ in range(2):  # The first results are no runs of the second.
        output = cli("stall", tmp_path, "--rpm=3000", "--out", tmp_path)
    rows = list(csv.DictReader((tmp_path / "campaign.csv").read_text().splitlines()))
    assert [row["Verdict"] for row in rows] == ["healthy", "stall", "failed", "stall"]
    assert [float(rows[i]["StallOnset"]) for i in (1, 3)] == pytest.approx([5.2, 6], abs=0.03)
    assert ("no rows of numbers" in rows[2]["Problem"], "run3.csv" in output) == (True, True)
    run_directory = json.loads((tmp_path / "summary.json").read_text())["runs"][1]["folder"]
    assert (tmp_path / run_directory / "report.html").exists()

    files = [tmp_path / f"{name}.npz" for name in runs]
    options = ["--rpm=3000", "--updates=50", "--out", tmp_path / "model.npz"]
    assert "Wrote" in cli("train", *files, "--onsets", tmp_path / "campaign.csv", *options)
    assert "columns File" in cli(
        "train", *files, "--onsets", tmp_path / "limits.csv", *options, code=2
    )
    bad = [tmp_path / "run3.csv", tmp_path / "missing.csv", "--out", tmp_path / "none"]
    assert "No run could be analysed" in cli("stall", *bad, "--rpm=3000", code=2)


@pytest.mark.slow
@pytest.mark.skipif(sys.platform == "win32", reason="needs process groups")
def test_killed_campaign_leaves_no_workers_and_reruns(cli, runs, tmp_path):
    for index in range(6):
        np.savez(tmp_path / f"run{index}.npz", **runs["run2"])
    output_directory = tmp_path / "out"
    arguments = ["stall", tmp_path, "--rpm=3000", "--no-report", "--out", output_directory]
    command = [sys.executable, "-m", "turboregimes.cli", *arguments]
    process = subprocess.Popen(command, stdout=subprocess.PIPE, start_new_session=True)
    try:
        while process.poll() is None and not any(output_directory.glob(".turboregimes-*/runs")):
            time.sleep(0.005)
        process.kill()
        process.communicate(timeout=30)  # The workers inherit stdout, so EOF means all exited.
    finally:
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
    assert process.returncode == -signal.SIGKILL
    cli(*arguments)
    names = json.loads((output_directory / "summary.json").read_text())["files"]
    assert set(os.listdir(output_directory)) == {name.split("/")[0] for name in names}
