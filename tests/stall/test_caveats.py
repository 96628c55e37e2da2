"""The caveats and the conclusions, on synthetic machines."""

import pickle

import numpy as np
import pytest
from corpus.compressor import Stage
from corpus.scoring import create_case
from stall_codes import get_codes, get_values

from turboregimes.algorithms import compare_runs, find_regimes
from turboregimes.algorithms.diagnostics import Severity
from turboregimes.algorithms.stall.campaign import Campaign, RunSummary
from turboregimes.algorithms.summary.stall_conclusions import summarize_campaign, summarize_stall
from turboregimes.algorithms.summary.stall_diagnostics import CampaignCode, StallCode


def create_stage(revolutions=400, **options):
    return Stage(np.random.default_rng(1), revolutions, **options)


def analyse_stage(stage, with_speed=False, **options):
    case = stage.create_case("", with_speed=with_speed)
    return find_regimes(case.pressure, **case.options | options)


def assert_not_ruled_out(result, code):
    assert result.first_stall is None
    assert get_values(result, StallCode.NO_STALL)["has_caveats"]
    assert code in get_codes(result.diagnostics, Severity.CAVEAT)
    assert code in get_codes(summarize_stall(result).warnings)


@pytest.mark.parametrize("kind", ["steady", "speed_line", "passing_spikes", "spike", "deep_surge"])
def test_unambiguous_record_has_no_caveats(kind):
    case = create_case(kind, 0)
    assert find_regimes(case.pressure, **case.options).caveats == ()


@pytest.mark.parametrize(
    ("speed", "size", "code"),
    [(0.8, 6, StallCode.PERSISTENT_TONE), (2 / 3, 16, StallCode.RAISED_WHOLE_ORDERS)],
)
def test_weak_cells_are_a_caveat_without_a_ring(speed, size, code):
    def analyse_cells(ring):
        stage = create_stage(ring=ring)
        stage.add_cells(
            3, speed, stage.interpolate_ramp(150, 0, 154, size * stage.turbulence[0]), 0.35
        )
        return analyse_stage(stage)

    assert_not_ruled_out(analyse_cells(ring=False), code)
    assert (analyse_cells(ring=True).cell_count, analyse_cells(ring=True).caveats) == (3, ())


def test_short_stall_on_one_sensor_has_a_caveat():
    case = create_case("one_bursts_only", 171)
    result = find_regimes(case.pressure, **case.options)
    assert get_codes(result.diagnostics, Severity.CAVEAT) == [StallCode.SHORT_STALL]


def analyse_surge(cycles):
    stage = create_stage(600, ring=True, fast=True)
    phase = np.clip((stage.revolutions - 250) / 50, 0, cycles) % 1
    stage.add_in_phase(np.interp(phase, [0, 0.2, 0.9, 1], [0, -0.4, -0.02, 0]))
    return analyse_stage(stage)


def test_surge_of_up_to_two_cycles_has_a_caveat():
    assert_not_ruled_out(analyse_surge(1), StallCode.SINGLE_EXCURSION)
    two, five = analyse_surge(2), analyse_surge(5)
    assert (two.first_stall.name, five.first_stall.name, five.caveats) == ("surge", "surge", ())
    assert get_codes(two.diagnostics, Severity.CAVEAT) == [StallCode.SHORT_SURGE]


def add_50_hz_oscillation(stage, size):
    wave = np.sin(2 * np.pi * 50 * 60 / stage.rpm * stage.revolutions)
    stage.add_in_phase(size * stage.turbulence[0] * wave * (stage.revolutions > 200))
    return stage


def test_weak_oscillation_at_mains_frequency_has_a_caveat():
    assert_not_ruled_out(
        analyse_stage(add_50_hz_oscillation(create_stage(ring=True, fast=True), 3)),
        StallCode.MAINS_OSCILLATION,
    )
    assert (
        analyse_stage(
            add_50_hz_oscillation(create_stage(ring=True, fast=True), 3), mains=50
        ).caveats
        == ()
    )


def test_deep_surge_at_mains_frequency_is_detected_in_run_up():
    stage = add_50_hz_oscillation(create_stage(ring=True, fast=True), 80)
    stage.speed *= stage.interpolate_ramp(0, 0.9, 400, 1.05)
    assert analyse_stage(stage, with_speed=True).longest_stall.name == "surge"


def test_cells_throughout_have_second_rotor_caveat():
    angles, revolutions = np.arange(12) * 30, np.arange(30_000)[:, None] / 200
    phase = 4 * (2 * np.pi * 0.65 * revolutions - np.radians(angles))  # four blades, at 1,950 rpm
    noise = np.random.default_rng(0).normal(0, 10, phase.shape)
    pressure = 60 * np.sin(phase) + 20 * np.sin(2 * phase) + noise
    rig = {"sample_rate": 10_000, "rpm": 3000, "sensor_angles": angles}
    undeclared = find_regimes(pressure, **rig)
    rpm = get_values(undeclared, StallCode.POSSIBLE_SECOND_ROTOR)["rpm"]
    assert rpm == pytest.approx(1950, abs=15)
    declared = find_regimes(pressure, **rig, second_rpm=1950)
    assert (declared.verdict, declared.caveats) == ("healthy", ())
    assert find_regimes(pressure, **rig, baseline=noise).caveats == ()


def test_campaign_names_the_runs_with_a_caveat():
    campaign = compare_runs(
        {"one": analyse_surge(1), "two": analyse_surge(2), "five": analyse_surge(5)}
    )
    expected = [
        CampaignCode.STALL_NOT_RULED_OUT.create(runs="one"),
        CampaignCode.STALL_AMBIGUOUS.create(runs="two"),
    ]
    assert list(campaign.diagnostics[1:3]) == summarize_campaign(campaign).warnings[:2] == expected


def test_campaign_synopsis_warns_of_failed_run():
    runs = compare_runs([analyse_surge(5)]).runs
    campaign = Campaign((*runs, RunSummary("broken.csv", problem="No pressure column.")))
    assert get_values(campaign, CampaignCode.RUNS_FAILED)["runs"] == "broken.csv"
    assert CampaignCode.RUNS_FAILED in get_codes(summarize_campaign(campaign).warnings)


def test_sensors_on_one_side_are_not_ring():
    stage = create_stage(100, ring=True)
    assert not summarize_stall(analyse_stage(stage)).warnings
    synopsis = summarize_stall(analyse_stage(stage, sensor_angles=stage.angles / 4))
    assert get_codes(synopsis.warnings) == [StallCode.NO_RING]


def test_synopsis_warns_of_short_record_but_not_of_resampling():
    case = create_case("steady", 0)
    per_revolution = case.options["sample_rate"] * 60 / case.options["rpm"]
    short = case.pressure[: round(12 * per_revolution)]
    jitter = 0.2 * np.sin(np.arange(len(short)))
    time = (np.arange(len(short)) + jitter) / case.options.pop("sample_rate")
    result = find_regimes(short, time=time, **case.options)
    assert get_codes(result.notices_by_kind) == [StallCode.RESAMPLED, StallCode.SHORT_RECORD]
    assert get_codes(summarize_stall(result).warnings, Severity.NOTICE, Severity.WARNING) == [
        StallCode.SHORT_RECORD
    ]


@pytest.mark.parametrize("kind", ["spike", "modal", "weak_cells", "deep_surge"])
def test_conclusions_reuse_the_wording_of_the_findings(kind):
    case = create_case(kind, 0)
    result = find_regimes(case.pressure, **case.options)
    onset, beginning, pattern = summarize_stall(result).conclusions
    assert f"revolution {result.revolution[result.first_stall.windows.start]:.0f}." in onset.claim
    assert pattern.claim in result.findings
    assert (beginning.claim in " ".join(result.findings)) == (kind in ("spike", "modal"))


def test_result_survives_pickling_with_its_diagnostics():
    result = analyse_surge(5)
    assert pickle.loads(pickle.dumps(result)).diagnostics == result.diagnostics
