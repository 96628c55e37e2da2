"""The detector, on the quick part of the corpus."""

import numpy as np
import pytest
from corpus.case import KINDS, create_case
from corpus.scoring import score_case
from pipelines import make_regimes_filter, make_table, read_port
from stall_codes import get_codes, get_values

from turboregimes.algorithms import StallMonitor, demo_fan, find_regimes
from turboregimes.algorithms.summary.stall_diagnostics import StallCode

RIG = {"sample_rate": 10_000, "rpm": 3000}
# These kinds and seeds have tones that nothing declares, and no stall to stand out from them.
UNDETERMINED = {("one_healthy", 0), ("one_healthy", 2)}


def analyse_case(kind, seed=0, **options):
    case = create_case(kind, seed)
    return case, find_regimes(case.pressure, **case.options | options)


@pytest.mark.parametrize("seed", [0, *(pytest.param(s, marks=pytest.mark.slow) for s in (1, 2, 3))])
@pytest.mark.parametrize("kind", KINDS)
def test_corpus_verdict_onset_and_cells(kind, seed):
    score = score_case(kind, seed)
    assert score.outcome == ("undetermined" if (kind, seed) in UNDETERMINED else score.expected)
    assert (score.is_on_time, score.has_right_details) == (True, True)


@pytest.mark.parametrize("seed", [2007, 2015])
def test_slow_change_of_speed_is_not_stall(seed):
    assert score_case("part_speed", seed).outcome == "healthy"


@pytest.mark.parametrize(
    ("kind", "seed"),
    [
        ("start_and_stop", 9005),  # Hum at 2.07 times the speed is not the shaft's second order.
        ("stalled_throughout", 7010),  # Nor is a cell the sixteenth harmonic of the mains.
        ("a_cell_per_sensor", 9015),
        ("run_up_with_speed", 2094),
        ("fan_bursts_only", 7008),
        ("deep_surge", 5009),  # at 51 Hz
    ],
)
def test_verdict_on_confounding_signals(kind, seed):
    score = score_case(kind, seed)
    assert score.outcome == score.expected


def test_short_stall_is_followed_by_no_transition():
    assert [
        [episode.name for episode in analyse_case("bled", seed)[1].episodes] for seed in range(8)
    ] == [["stall"]] * 8


def test_weak_mains_on_fast_rotor_is_not_surge():
    assert score_case("one_healthy", 2009).outcome == "undetermined"


@pytest.mark.slow
@pytest.mark.parametrize(
    "kind", ["spike", "modal", "part_span", "deepening", "one_modal", "fan_bursts", "deep_surge"]
)
def test_cutting_a_record_moves_no_onset(kind):
    case, whole = analyse_case(kind)
    rate, per_revolution = case.options["sample_rate"], whole.record.per_revolution
    for later in np.array([1, 1.2, 1.5, 3]) * (2 * case.cycle or 10):
        end = round(whole.stall_onset * rate + later * per_revolution)
        cut = find_regimes(case.pressure[:end], **case.options)
        assert (cut.transition_onset, cut.stall_onset) == (
            whole.transition_onset,
            whole.stall_onset,
        )


def test_onset_is_independent_of_feature_settings():
    _, default = analyse_case("spike")
    for options in ({"band": (0.3, 14)}, {"band": (2, 4)}, {"window": 12}):
        assert analyse_case("spike", **options)[1].stall_onset == pytest.approx(
            default.stall_onset, abs=1e-3
        )


@pytest.mark.parametrize("options", [{}, {"recovery_at": 1150}, {"transition_at": 800}])
def test_monitor_alarms_follow_the_offline_onsets(model, options):
    pressure = demo_fan(n_sensors=2, seed=5, **options).pressure
    whole, events = find_regimes(pressure, **RIG, model=model), StallMonitor(model).push(pressure)
    raised = [event for event in events if event.regime][:2]
    assert [event.name for event in raised] == [episode.name for episode in whole.episodes]
    # Each alarm comes its dwell after the onset, at the end of that window.
    delays = [
        50 * (event.time - episode.start)
        for event, episode in zip(raised, whole.episodes, strict=True)
    ]
    assert delays == pytest.approx([1.5 + 2.5, 7 + 2.5], abs=0.02)


def test_reversed_angles_are_corrected_and_reported():
    fan = demo_fan(revolutions=300, transition_at=-1, stall_at=150)
    for direction in (1, -1):
        result = find_regimes(fan.pressure, **RIG, sensor_angles=direction * fan.angles)
        assert (result.cell_count, result.cell_speed) == (1, pytest.approx(0.6, abs=0.01))
        assert (StallCode.ANGLES_REVERSED in get_codes(result.diagnostics)) == (direction < 0)


def test_stall_after_unusable_windows_alone_has_no_beginning():
    fan = demo_fan(revolutions=300, transition_at=-1, stall_at=50)
    pressure = fan.pressure[20_000:].copy()
    pressure[300:700] = np.nan
    result = find_regimes(pressure, **RIG, sensor_angles=fan.angles)
    assert (result.verdict, result.regime[0]) == ("stalled_throughout", -1)
    assert (result.first_stall.lead_time, result.inception) == (None, None)


def test_permuted_angles_still_give_the_onset():
    fan = demo_fan(revolutions=300, transition_at=-1, stall_at=150)
    result = find_regimes(fan.pressure, **RIG, sensor_angles=fan.angles[[0, 4, 1, 2, 6, 5, 3]])
    assert (result.stall_onset, result.cell_count) == (pytest.approx(3, abs=0.06), None)


def test_blade_count_extends_the_cell_search():
    revolutions, angles = np.arange(60_000) / 300, np.radians([0, 25, 70, 130, 185, 260, 300])
    pressure = np.random.default_rng(0).normal(size=(len(revolutions), 7))
    pressure += (
        6
        * np.sin(28 * (2 * np.pi * 0.8 * revolutions[:, None] - angles))
        * (revolutions[:, None] > 100)
    )
    result = find_regimes(
        pressure, sample_rate=15_000, rpm=3000, sensor_angles=np.degrees(angles), blades=60
    )
    assert (result.stall_onset, result.cell_count) == (pytest.approx(2, abs=0.05), 28)


@pytest.mark.parametrize("order", [2.94, 4.07])
def test_limit_cycle_near_a_whole_order_is_not_the_rotor(order):
    revolutions = np.arange(60_000) / 200
    wave = 40 / (1 + np.exp((150 - revolutions) / 2)) * np.sin(2 * np.pi * order * revolutions)
    result = find_regimes(np.random.default_rng(0).normal(size=len(revolutions)) + wave, **RIG)
    assert result.stall_onset == pytest.approx(3, abs=0.06)


def test_surge_has_its_frequency_amplitude_and_cycles():
    revolutions = np.arange(120_000) / 200
    fan = demo_fan(n_sensors=3, revolutions=600, transition_at=-1, stall_at=-1)
    oscillation = 300 * np.sin(2 * np.pi * revolutions / 40) * (revolutions > 200)
    result = find_regimes(fan.pressure + oscillation[:, None], **RIG, sensor_angles=fan.angles)
    (surge,) = result.episodes
    assert (surge.name, surge.cycles, result.verdict) == ("surge", 10, "stall")
    assert (surge.start, surge.frequency, surge.amplitude) == pytest.approx(
        (4, 1.25, 300), rel=0.03
    )


def test_duct_resonance_is_reported_as_in_phase_tone():
    _, result = analyse_case("duct_resonance", 1)
    assert result.verdict == "healthy"
    assert StallCode.IN_PHASE_TONE in get_codes(result.diagnostics)


def test_start_and_stop_are_reported_as_off_speed():
    _, result = analyse_case("start_and_stop", 1)
    assert result.verdict == "healthy"
    assert get_values(result, StallCode.WINDOWS_EXCLUDED)["faults"] == ["off speed"]


def test_findings_agree_with_the_events(pressure):
    # Stall first, then recovery, and only then the bursts.
    regimes = make_regimes_filter(
        make_table(p=np.append(pressure[150_000:], pressure[:150_000])), sample_rate=1e4
    )
    events, result = read_port(regimes, 3), regimes.result
    assert events["Name"].tolist() == ["transition", "stall", "transition"]
    timed = [item for item in result.diagnostics if {"seconds", "revolution"} <= set(item.values)]
    assert [(item.code, item.subject.key, item.values["seconds"]) for item in timed[-3:]] == [
        (StallCode.FIRST_ONSET, 1, events["Start"][1]),
        (StallCode.RECOVERY, 1, events["End"][1]),
        (StallCode.REPEATED_TRANSITION, 2, events["Start"][2]),
    ]
    assert {item.values["decimals"] for item in timed} == {2}
    assert result.format_seconds(1.23456) == "1.23"


def test_each_unusable_window_has_its_reason(pressure):
    corrupted = pressure[:90_000].copy()
    corrupted[10_000:11_000], corrupted[30_000:31_000], corrupted[50_000] = np.nan, 1000, 9000
    windows = read_port(make_regimes_filter(make_table(p=corrupted), sample_rate=1e4), 0)
    assert windows["Reason"][[100, 300, 495, 700]].tolist() == ["gap", "flat", "glitch", ""]
    assert ((windows["Reason"] != "") == (windows["Regime"] == -1)).all()


def test_converged_solver_has_no_dead_sensor():
    revolutions, angles = np.arange(7200) / 120, np.arange(6) * 60
    settling = 50 * np.exp(-revolutions)[:, None] * np.cos(np.arange(6))
    wave = (
        300
        / (1 + np.exp(40 - revolutions))[:, None]
        * np.sin(3 * (2 * np.pi * 0.2 * revolutions[:, None] + np.radians(angles)) + 1)
    )
    pressure = (settling + wave + wave**2 / 900 - 1400).round(2)
    result = find_regimes(pressure, sample_rate=6000, rpm=3000, sensor_angles=angles, frame="rotor")
    assert (result.notices, result.cell_count, result.cell_speed) == (
        (),
        3,
        pytest.approx(0.8, abs=0.01),
    )
    assert result.stall_onset * 50 == pytest.approx(40, abs=2)
