"""The monitor with a baseline alone."""

import json
import subprocess
import sys
import tracemalloc

import numpy as np
import pytest
from corpus.compressor import Stage
from corpus.rig_kinds import simulate_a_bad_day
from corpus.scoring import create_case

from turboregimes.algorithms import InputError, StallMonitor, demo_fan, find_regimes
from turboregimes.algorithms.stall.live.resampler import Resampler

RIG = {"sample_rate": 10_000, "rpm": 3000}
# The first windows of these stalls raise a warning, which the whole record's analysis withdraws.
WARNED_BY_STALL = {"part_span", "bled", "on_the_rotor", "one_abrupt"}


def cut_baseline(case, revolutions=30):
    return case.pressure[
        : round(revolutions * case.options["sample_rate"] * 60 / case.options["rpm"])
    ]


def collect_alarms(case, chunk=None):
    """Return each event's revolution, its name, and the revolution of its delivery."""
    monitor, alarms = StallMonitor(baseline=cut_baseline(case), **case.options), []
    speed, chunk = case.options["rpm"] / 60, chunk or len(case.pressure)
    for start in range(0, len(case.pressure), chunk):
        now = (start + chunk) / case.options["sample_rate"] * speed
        alarms += [
            (e.time * speed, e.name, now) for e in monitor.push(case.pressure[start:][:chunk])
        ]
    return alarms + [(event.time * speed, event.name, np.inf) for event in monitor.flush()]


@pytest.mark.parametrize("seed", range(4))
def test_alarm_comes_within_three_revolutions_of_a_spike(seed):
    stage = Stage(np.random.default_rng(seed), 70, ring=True)
    stage.add_spike_stall(60)
    ((at, name, delivered),) = collect_alarms(
        stage.create_case("stall"), round(stage.per_revolution / 10)
    )
    assert (name, 61 < at < 63.2, delivered - at < 0.15) == ("stall", True, True)


@pytest.mark.parametrize(
    "kind",
    ["spike", "modal", "part_span", "rotating_instability", "bled", "passing_spikes", "gusts",
     "deep_surge", "mild_surge", "on_the_rotor", "one_abrupt", "equations_stall"],
)  # fmt: skip
def test_monitor_alarms_follow_the_offline_onsets(kind):
    case = create_case(kind, 1)
    whole = find_regimes(case.pressure, baseline=cut_baseline(case), **case.options)
    events, chunked = collect_alarms(case), collect_alarms(case, 257)
    assert [event[:2] for event in chunked] == [event[:2] for event in events]
    for name, onset, delay in (
        ("transition", whole.transition_onset, 5),
        ("stall", whole.stall_onset, 6 * case.cycle or 16),
    ):
        first = next((at for at, raised, _ in events if raised == name), None)
        if onset is not None:
            assert -3 < first - onset * case.options["rpm"] / 60 < delay
        else:
            assert (first is not None) == (name == "transition" and kind in WARNED_BY_STALL)


@pytest.mark.slow
@pytest.mark.parametrize("seed", [0, 11, 21, 23, 29, 36])
def test_combined_disturbances_raise_no_alarm(seed):
    names = {
        name for _, name, _ in collect_alarms(simulate_a_bad_day(np.random.default_rng(seed), 5000))
    }
    assert names == {"dead sensor", "normal"}


def test_surge_of_fifteen_per_cent_raises_stall_alarm():
    stage = Stage(np.random.default_rng(0), 600, ring=True)
    stage.add_in_phase(
        0.15 * np.sin(2 * np.pi * stage.revolutions / 40) * (stage.revolutions > 200)
    )
    at, name, _ = collect_alarms(stage.create_case("surge"))[-1]
    assert (name, 260 < at < 310) == ("stall", True)


def test_rotor_that_stops_is_off_speed_and_a_loose_sensor_is_dead():
    stage = Stage(np.random.default_rng(3), 300, ring=True)
    stage.speed *= stage.interpolate_ramp(200, 1, 240, 0.4)
    case = stage.create_case("healthy")
    loose = (stage.revolutions > 80) & (stage.revolutions < 120)
    case.pressure[loose, 1] = 101_325 + 1e-3 * (case.pressure[loose, 1] - 101_325)
    events = StallMonitor(baseline=cut_baseline(case), **case.options).push(case.pressure)
    reported = [(event.name, event.dead_sensors) for event in events]
    assert reported == [("dead sensor", (1,)), ("normal", ()), ("off speed", ())]


@pytest.mark.parametrize(("rate", "baseline_rate"), [(25_600, 10_000), (10_000, 25_600)])
def test_another_sample_rate_is_resampled(rate, baseline_rate):
    options = {"n_sensors": 4, "revolutions": 100, "transition_at": -1}
    healthy = demo_fan(**options, stall_at=-1, sample_rate=baseline_rate)
    rig = {"rpm": 3000, "sample_rate": rate, "sensor_angles": healthy.angles}
    monitor = StallMonitor(baseline=healthy.pressure, baseline_rate=baseline_rate, **rig)
    events = monitor.push(demo_fan(**options, stall_at=80, sample_rate=rate, seed=1).pressure)
    assert [(event.name, event.time) for event in events] == [
        ("stall", pytest.approx(1.63, abs=0.02))
    ]


@pytest.mark.parametrize("ratio", [0.390625, 1 / 7, 1.08])
def test_resampling_keeps_the_time_for_any_chunking(ratio):
    samples, resampler = 1e5 + np.sin(0.05 * np.arange(3000))[None], Resampler(ratio)
    new = np.hstack([resampler(part) for part in np.split(samples, [1, 2, 40, 41, 900], 1)])[0]
    assert len(new) > 3000 * ratio - 13
    assert new[20:] == pytest.approx(
        1e5 + np.sin(0.05 * np.arange(len(new)) / ratio)[20:], abs=1e-3
    )


def test_monitor_rejects_invalid_arguments(pressure, model):
    healthy = pressure[:20_000]
    for options, message in (
        ({}, "either a healthy baseline or a model"),
        ({"baseline": healthy, "rpm": 3000}, "needs the sample rate"),
        ({"baseline": healthy[:2000], **RIG}, "15 revolutions"),
        ({"baseline": healthy[:500], **RIG}, "15 revolutions"),
        ({"baseline": pressure[-20_000:], **RIG}, "holds a stall"),
        ({"baseline": 0 * healthy, **RIG}, "flat"),
        ({"baseline": healthy, "sensor_angles": [0, 90], **RIG}, "2 sensor angles for 1"),
        ({"model": model, "sensor_angles": [0, 90]}, "no effect"),
    ):
        with pytest.raises(InputError, match=message):
            StallMonitor(**options)
    with pytest.raises(InputError, match="same unit"):
        StallMonitor(baseline=healthy, **RIG).push(1000 * pressure)


@pytest.mark.slow
def test_baseline_monitor_memory_is_bounded(pressure):
    monitor, sizes = StallMonitor(baseline=pressure[:20_000], **RIG), []
    tracemalloc.start()
    for _ in range(20):
        monitor.push(pressure[:80_000])
        sizes.append(tracemalloc.get_traced_memory()[0])
    tracemalloc.stop()
    assert sizes[-1] < sizes[9] + 30_000


def test_invalid_rows_are_skipped_and_timeout_is_reported(tmp_path):
    fan = demo_fan(n_sensors=3, revolutions=100, transition_at=-1, stall_at=80)
    rows = [",".join(f"{x:.4f}" for x in row) + "\n" for row in np.c_[fan.time, fan.pressure]]
    rows.insert(0, "time,p1,p2,p3\n")
    (tmp_path / "healthy.csv").write_text("".join(rows[:8000]))
    rows[50], rows[3000], rows[5000] = "#!\x07 reset\n", "0.3,1e,2\n", "77,1000,1000,1000\n"
    rows.insert(120, "buffer overrun\n")
    options = ["--baseline", tmp_path / "healthy.csv", "--rpm=3000", "--sensor-angles=0,120,240"]
    command = [sys.executable, "-m", "turboregimes.cli", "monitor", *options, "--silence=0.3"]
    with subprocess.Popen(command, stdin=-1, stdout=-1, stderr=-1, text=True) as live:
        live.stdin.write("".join(rows[:9000]))
        live.stdin.flush()
        assert json.loads(live.stdout.readline())["name"] == "silent stream"
        out, notes = live.communicate("".join(rows[9000:]))
    names = [json.loads(line)["name"] for line in out.splitlines()]
    assert (names[0], names[-1], live.returncode) == ("stream resumed", "stall", 0)
    assert ("transition" in names, notes.count("skipped")) == (False, 3)
