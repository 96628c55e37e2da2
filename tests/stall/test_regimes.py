"""The regimes that find_regimes assigns, on synthetic machines."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import signal
from stall_codes import get_values

from turboregimes.algorithms import InputError, StallMonitor, demo_fan, find_regimes
from turboregimes.algorithms.summary.stall_diagnostics import StallCode

RIG = {"sample_rate": 10_000, "rpm": 3000}
REVOLUTIONS = np.arange(120_000) / 200


def simulate_healthy(seed=0, **settings):
    fan = demo_fan(
        n_sensors=1, revolutions=600, transition_at=-1, stall_at=-1, seed=seed, **settings
    )
    return fan.pressure[:, 0]


def create_tone(order, revolutions=REVOLUTIONS):
    return np.sin(2 * np.pi * order * revolutions)


@pytest.mark.parametrize(
    ("options", "verdict", "transition", "stall"),
    [
        ({}, "stall", 10, 19),
        ({"inception": "modal"}, "stall", 10, 19),
        ({"transition_at": -1}, "stall", None, 19),
        ({"stall_at": -1}, "transition", 10, None),
        ({"stall_at": -1, "transition_at": -1}, "healthy", None, None),
        ({"stall_at": 0}, "stalled_throughout", None, None),
        ({"tone": 10_000}, "stall", 10, 19),
    ],
)
def test_demo_fan_verdict_and_onsets(options, verdict, transition, stall):
    result = find_regimes(demo_fan(n_sensors=1, **options).pressure, **RIG)
    assert (result.verdict, len(result.time)) == (verdict, 2991)
    assert (result.transition_onset, result.stall_onset) == pytest.approx(
        (transition, stall), abs=0.06
    )


@settings(max_examples=8)
@given(unit=st.sampled_from([1e-9, 1e-3, 0.145, -1, 1e6]), offset=st.sampled_from([0, 101_325]))
def test_regimes_are_invariant_to_unit_and_offset(pressure, unit, offset):
    first, second = (find_regimes(p, **RIG) for p in (pressure, (pressure + offset) * unit))
    assert (first.regime == second.regime).all()
    assert (first.cluster == second.cluster).mean() > 0.999


@pytest.mark.parametrize(
    ("extra", "declared"),
    [
        (
            3000 * create_tone(7 * 0.83) + 20 * create_tone(0.83) + 10 * create_tone(1.66),
            {"second_rpm": 2490},
        ),
        (100 * create_tone(1.2) + 40 * create_tone(2.4) + 40 * create_tone(3.6), {"mains": 60}),
        (300 * create_tone(1.0) + 300 * create_tone(1.002), {}),
        (
            5000 * create_tone(7, REVOLUTIONS + 0.03 * REVOLUTIONS**2 / 1200)
            + 9000 * create_tone(9, REVOLUTIONS + 0.03 * REVOLUTIONS**2 / 1200),
            {},
        ),
    ],
    ids=["second rotor", "mains", "beating", "drift"],
)
def test_steady_tones_are_not_stall(extra, declared):
    undeclared = find_regimes(simulate_healthy() + extra, **RIG)
    assert undeclared.verdict == ("undetermined" if declared else "healthy")
    if declared:
        orders = get_values(undeclared, StallCode.UNEXPLAINED_TONES)["orders"]
        assert orders[0] == pytest.approx(1.2 if "mains" in declared else 0.83, abs=0.01)
    assert find_regimes(simulate_healthy() + extra, **RIG, **declared).verdict == "healthy"


def test_baseline_resolves_undetermined_steady_record():
    steady = simulate_healthy(1) + 400 * create_tone(3.3)
    assert find_regimes(steady, **RIG).verdict == "undetermined"
    assert find_regimes(steady, **RIG, baseline=simulate_healthy()).verdict == "stalled_throughout"
    assert find_regimes(steady, **RIG, baseline=(0, 2)).verdict == "healthy"


def test_unsuitable_baseline_is_rejected(pressure):
    for baseline, message in (
        ((20, 30), "hide a stall"),
        (pressure, "hide a stall"),
        (simulate_healthy() / 1000, "same unit"),
    ):
        with pytest.raises(InputError, match=message):
            find_regimes(pressure, **RIG, baseline=baseline)


def test_rpm_array_tracks_varying_speed(pressure):
    time = np.arange(300_000) / 10_000
    rpm = 2500 + 30 * time
    revolutions = (2500 * time + 15 * time**2) / 60
    samples = np.random.default_rng(0).normal(size=len(time)) + 200 * create_tone(7, revolutions)
    result = find_regimes(
        samples + 20 * create_tone(0.6, revolutions) * (time > 20), sample_rate=10_000, rpm=rpm
    )
    assert (result.transition_onset, result.stall_onset) == pytest.approx((None, 20), abs=0.06)
    assert result.longest_stall.order == pytest.approx(0.6, rel=0.005)


@pytest.mark.parametrize("stall_at", [15, np.inf])
def test_short_uneven_record_is_resampled_without_aliasing(stall_at):
    random = np.random.default_rng(0)
    steps = np.where(np.arange(14_000) < 2000, 4, 1) * random.uniform(0.9, 1.1, 14_000)
    revolutions = steps.cumsum() * 30 / steps.sum()
    # Only the fine steps resolve order 150, which a plain interpolation would fold into the band.
    samples = (
        0.02 * interpolate_noise(revolutions)
        + create_tone(9, revolutions)
        + (revolutions > 13) * create_tone(150, revolutions)
    )
    result = find_regimes(
        samples + (revolutions > stall_at) * create_tone(0.6, revolutions),
        time=revolutions / 50,
        rpm=3000,
    )
    assert get_values(result, StallCode.RESAMPLED)["is_variable"] is False
    if stall_at < 30:
        assert result.stall_onset * 50 == pytest.approx(15, abs=3)
    else:
        assert (result.regime == 0).all()


def interpolate_noise(revolutions):
    return np.interp(revolutions, np.arange(1600) / 50, np.random.default_rng(1).normal(size=1600))


@pytest.mark.parametrize("order", [0.03, 0.1, 0.2])
def test_surge_is_named(order):
    fan = demo_fan(revolutions=600, transition_at=-1, stall_at=-1)
    result = find_regimes(
        fan.pressure + (800 * create_tone(order) * (REVOLUTIONS > 300))[:, None], **RIG
    )
    assert (result.regime[result.revolution > 320] == 2).mean() > 0.97
    assert result.longest_stall.name == "surge"
    assert (
        find_regimes(simulate_healthy() + 800 * create_tone(order), **RIG).verdict
        == "stalled_throughout"
    )


def test_ramp_of_the_mean_is_not_surge():
    assert (
        find_regimes(simulate_healthy() + 10 * np.maximum(REVOLUTIONS - 300, 0), **RIG).verdict
        == "healthy"
    )


@pytest.mark.parametrize("fault", ["nan", "flat", "zero", "missing", "silent"])
def test_fault_invalidates_only_overlapping_windows(pressure, fault):
    time, corrupted, span = np.arange(len(pressure)) / 1e4, pressure.copy(), slice(40_000, 52_000)
    noise = 1000 + 0.5 * np.random.default_rng(0).normal(size=12_000)
    corrupted[span] = {"nan": np.nan, "flat": 1000, "silent": noise}.get(fault, 0)
    if fault == "missing":
        time, corrupted = np.delete(time, span), np.delete(corrupted, span)
    clean, result = find_regimes(pressure, **RIG), find_regimes(corrupted, time=time, rpm=3000)
    touched = (result.time > 3.951) & (result.time < 5.249)
    assert (result.regime[touched] == -1).all()
    near = (result.time > 3.8) & (result.time < 5.4) if fault == "silent" else touched
    assert (result.regime == clean.regime)[~near].mean() > 0.998
    assert (result.regime[~near] >= 0).all()
    assert result.transition_onset == pytest.approx(clean.transition_onset, abs=0.02)


@pytest.mark.parametrize("size", [600, -1e5])
@pytest.mark.parametrize(
    "span", [slice(50_123, 50_124), slice(50_123, 50_126), slice(50_123, None)]
)
def test_click_or_a_jump_is_not_transition(model, size, span):
    corrupted = simulate_healthy()
    corrupted[span] += size
    for result in (find_regimes(corrupted, **RIG), find_regimes(corrupted, **RIG, model=model)):
        assert result.verdict == "healthy"
        assert np.abs(result.time[result.regime < 0] - 5.0123).max() < 0.25
    assert not StallMonitor(model).push(corrupted)


def test_single_transient_is_reported_and_two_are_transition():
    first, second = (80 * create_tone(3.3) * (np.abs(REVOLUTIONS - at) < 0.75) for at in (300, 350))
    result = find_regimes(simulate_healthy() + first, **RIG)
    assert (result.verdict, result.episodes, result.regime.min()) == ("healthy", (), 0)
    values = get_values(result, StallCode.ISOLATED_DISTURBANCE)
    assert (values["count"], values["seconds"]) == (1, pytest.approx(5.95, abs=0.05))
    result = find_regimes(simulate_healthy() + first + second, **RIG)
    assert result.transition_onset == pytest.approx(6, abs=0.06)


@pytest.mark.parametrize("run_up", [0, 100])
def test_standstill_is_not_used_as_reference(pressure, run_up):
    noise = np.random.default_rng(0).normal(size=40_000)
    speed = np.clip((REVOLUTIONS[:40_000] - 200 + run_up) / (run_up or 1), 0, 1) * bool(run_up)
    start = 1000 + (2 + 8 * speed) * noise + 60 * speed**2 * create_tone(9, speed.cumsum() / 200)
    result = find_regimes(np.append(start, pressure), **RIG)
    assert (result.transition_onset, result.stall_onset) == pytest.approx((14, 23), abs=0.06)
    assert (result.regime[result.time < 3.5] == -1).all()


def test_blade_tone_that_grows_in_stall_is_not_start_up(pressure):
    louder = pressure + 200 * (np.arange(300_000) > 190_000) * create_tone(
        9, np.arange(300_000) / 200
    )
    assert find_regimes(louder, **RIG).regime.min() == 0


def test_run_up_and_down_is_healthy():
    speed = np.interp(REVOLUTIONS, [0, 200, 400, 600], [0, 1, 1, 0])
    noise = np.random.default_rng(0).normal(size=(2, len(REVOLUTIONS)))
    running = (
        speed**2 * (10 * noise[0] + 80 * create_tone(22, speed.cumsum() / 200)) + 0.5 * noise[1]
    )
    result = find_regimes(running, **RIG)
    assert result.verdict == "healthy"
    assert (result.regime[np.abs(result.revolution - 300) < 100] == 0).all()


@pytest.mark.parametrize("gain", [2.5, 5])
def test_change_of_load_is_not_stall_and_hides_none(pressure, gain):
    revolutions = np.arange(len(pressure)) / 200
    result = find_regimes((pressure - 1000) * np.interp(revolutions, [200, 220], [1, gain]), **RIG)
    assert (result.transition_onset, result.stall_onset) == pytest.approx((10, 19), abs=0.06)


@pytest.mark.parametrize("blade_tone", [2, 10, 60])
def test_broadband_stall_is_not_change_of_load(blade_tone):
    noise = np.random.default_rng(0).normal(size=len(REVOLUTIONS)) * np.where(
        REVOLUTIONS > 300, 12, 1
    )
    result = find_regimes(noise + blade_tone * create_tone(9), **RIG)
    assert result.stall_onset == pytest.approx(6, abs=0.06)


def test_stall_just_before_the_end_is_detected(pressure):
    assert find_regimes(pressure[:192_000], **RIG).stall_onset == pytest.approx(19, abs=0.06)


def test_short_dropout_is_not_transition():
    absolute = simulate_healthy() + 100_000
    absolute[50_000:50_012] = 0
    assert find_regimes(absolute, **RIG).verdict == "healthy"


@pytest.mark.parametrize("seed", range(5))
def test_red_noise_is_healthy_and_drifting_cell_is_not(seed):
    noise = np.random.default_rng(seed).normal(size=len(REVOLUTIONS))
    rumble = signal.lfilter([1], [1, -np.exp(-2 * np.pi * 0.1 / 200)], noise)
    assert find_regimes(rumble, **RIG).verdict == "healthy"
    wandering = 0.45 * REVOLUTIONS + 0.1 * noise.cumsum() / np.sqrt(200)
    cell = 300 * (create_tone(1, wandering) + 0.5 * create_tone(2, wandering))
    assert find_regimes(simulate_healthy(seed) + cell, **RIG).verdict == "undetermined"


@pytest.mark.parametrize("order", [0.05, 0.2])
def test_sawtooth_pressure_is_surge(order):
    surge = 1000 * signal.sawtooth(2 * np.pi * order * REVOLUTIONS, 0.8)
    assert (
        find_regimes(simulate_healthy() + surge * (REVOLUTIONS > 300), **RIG).longest_stall.name
        == "surge"
    )
    assert find_regimes(simulate_healthy() + surge, **RIG).verdict == "stalled_throughout"


def test_mild_stall_counts_beside_a_deep_one():
    size = 100 * (np.abs(REVOLUTIONS - 200) < 50) + 1000 * (REVOLUTIONS > 450)
    result = find_regimes(
        simulate_healthy() + size * (create_tone(0.6) + 0.4 * create_tone(1.2)), **RIG
    )
    assert [episode.name for episode in result.episodes] == ["stall", "stall"]
    assert result.stall_onset == pytest.approx(3, abs=0.06)


def test_saturated_or_dead_sensor_hides_no_stall(pressure):
    sensors = np.column_stack([np.zeros(len(pressure)), np.clip(pressure, 800, 1200)])
    result = find_regimes(sensors, **RIG, names=["p7", "p8"])
    assert result.stall_onset == pytest.approx(19, abs=0.1)
    expected = {"sensor": "p7", "count": 2991, "total": 2991, "faults": ["flat"]}
    assert result.notices_by_kind[0].values == expected


def test_rounded_time_stamps_are_even(pressure):
    time = np.round(np.arange(len(pressure)) / 25_600, 4)
    result = find_regimes(pressure, time=time, rpm=7680)
    assert (result.record.sample_rate, result.notices) == (pytest.approx(25_600, rel=1e-4), ())


@pytest.mark.parametrize("count", [1, 2, 3])
@pytest.mark.parametrize("sensors", [slice(None), [0, 1, 2, 4, 6]], ids=["even", "uneven"])
def test_cells_are_counted(count, sensors):
    fan = demo_fan(
        cell_count=count, cell_speed=0.55, revolutions=400, transition_at=-1, stall_at=200
    )
    result = find_regimes(fan.pressure[:, sensors], **RIG, sensor_angles=fan.angles[sensors])
    assert (result.cell_count, result.cell_speed) == (count, pytest.approx(0.55, rel=0.02))
    if len(result.modes) > count:
        assert result.modes[:, -1].argmax() == count


def test_too_few_sensors_leave_the_count_ambiguous():
    fan = demo_fan(cell_speed=0.8, n_sensors=2, revolutions=400, transition_at=-1, stall_at=200)
    result = find_regimes(fan.pressure, **RIG, sensor_angles=fan.angles)
    assert (result.cell_count, result.cells.candidates[:2]) == (None, (1, 3))


@pytest.mark.parametrize(
    ("samples", "options", "message"),
    [
        (REVOLUTIONS[:900], {}, "shorter than one window"),
        (np.ones(9000), {}, "flat"),
        (["a"] * 9000, {}, "text"),
        (REVOLUTIONS, {"rpm": None}, "rotor speed is missing"),
        (REVOLUTIONS, {"rpm": -5}, "rotor speed"),
        (REVOLUTIONS, {"sample_rate": 700}, "above the Nyquist"),
        (REVOLUTIONS, {"sample_rate": None}, "Give the sample rate"),
        (REVOLUTIONS, {"sample_rate": None, "time": REVOLUTIONS % 500}, "backwards at row 100000"),
        (
            REVOLUTIONS,
            {"sample_rate": None, "time": REVOLUTIONS / 50 + 1e6 * (REVOLUTIONS > 9)},
            "Time jumps",
        ),
        (REVOLUTIONS, {"band": (1, 90), "window": 50}, "over 2,000"),
        (REVOLUTIONS, {"band": (8, 1)}, "lower order to a higher"),
        (REVOLUTIONS, {"sensor_angles": [0, 90]}, "2 sensor angles for 1"),
        (REVOLUTIONS, {"baseline": (90, 99)}, "baseline needs"),
    ],
)
def test_invalid_input_error_names_its_cause(samples, options, message):
    with pytest.raises(InputError, match=message):
        find_regimes(samples, **RIG | options)
