"""How a stall began, its precursors, its waves and its operating point."""

import numpy as np
import pytest
from corpus.compressor import Stage
from corpus.moore_greitzer import simulate_throttling
from corpus.scoring import create_case
from pipelines import make_regimes_filter, make_table, read_port
from stall_codes import get_values

from turboregimes.algorithms import InputError, find_regimes
from turboregimes.algorithms.summary.stall_diagnostics import StallCode
from turboregimes.plots import figures

RIG = {"sample_rate": 10_000, "rpm": 3000}
ANGLES = np.array([0, 50, 110, 180, 235, 300])
REVOLUTIONS = np.arange(24_000) / 200


def simulate_ring(flow, seed=0):
    """Add noise and nine blades to ``flow``, a function of revolutions and sensor positions."""
    revolutions, positions = REVOLUTIONS[:, None], ANGLES / 360
    noise = np.random.default_rng(seed).normal(size=(len(REVOLUTIONS), len(ANGLES)))
    return (
        1000
        + noise
        + 20 * np.sin(18 * np.pi * (revolutions - positions))
        + flow(revolutions, positions)
    )


def simulate_spike(revolutions, positions, sign=1):
    """Start at 130 degrees in revolution 60.3, at 70 % speed, and grow for 4 revolutions."""
    age = np.clip(revolutions - 60.3, 0, None)
    growth = np.minimum(age / 4, 1)
    centre = 130 / 360 + np.cumsum((0.7 - 0.25 * growth) * (age > 0), 0) / 200
    distance = np.abs((centre - positions + 0.5) % 1 - 0.5)
    return sign * (age > 0) * (10 + 30 * growth) / (1 + (distance / (0.04 + 0.16 * growth)) ** 8)


@pytest.mark.parametrize(("sign", "direction"), [(1, 1), (-1, 1), (1, -1)])
def test_spike_time_sensor_speed_and_growth(sign, direction):
    pressure = simulate_ring(lambda *coordinates: simulate_spike(*coordinates, sign))
    inception = find_regimes(pressure, **RIG, sensor_angles=direction * ANGLES).inception
    assert (inception.kind, inception.sensor) == ("spike", 3)
    assert (inception.revolution, 50 * inception.time) == pytest.approx((60.5, 60.5), abs=0.05)
    assert (inception.speed, inception.growth) == (
        pytest.approx(0.67, abs=0.04),
        pytest.approx(3.4, abs=0.6),
    )


def test_first_sensor_is_identified_without_angles():
    inception = find_regimes(simulate_ring(simulate_spike), **RIG).inception
    assert (inception.kind, inception.sensor, round(inception.revolution, 1)) == ("spike", 3, 60.5)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(
    ("kind", "expected"),
    [("spike", "spike"), ("short_simulation", "spike"), ("modal", "modal"),
     ("equations_stall", "modal"), ("cells_merge", "unknown")],
)  # fmt: skip
def test_inception_kind_is_classified(kind, expected, seed):
    case = create_case(kind, seed)
    assert find_regimes(case.pressure, **case.options).inception.kind == expected


@pytest.mark.parametrize("kind", ["steady", "stalled_throughout", "deep_surge"])
def test_inception_is_none_without_stall_onset(kind):
    case = create_case(kind, 0)
    assert find_regimes(case.pressure, **case.options).inception is None


def test_modal_wave_of_two_per_cent_warns():
    stage = Stage(np.random.default_rng(1), 330, ring=True)
    size = (
        0.02
        * np.exp(np.minimum(stage.revolutions - 300, 0) / 25)
        * stage.interpolate_ramp(300, 1, 304, 0)
    )
    stage.flow += size[:, None] * np.cos(2 * np.pi * stage.compute_cycles(0.3))
    stage.add_cells(1, 0.4, stage.interpolate_ramp(300, 0, 308, 0.4), 0.45)
    case = stage.create_case("stall")
    result = find_regimes(case.pressure, **case.options)
    assert 20 < result.first_stall.lead_time * stage.rpm / 60 < 80
    assert result.inception.speed == pytest.approx(0.3, abs=0.04)


def test_damped_wave_warns_as_the_throttle_nears_the_peak():
    stage = simulate_throttling(np.random.default_rng(1), 0.2, [0, 0.58, 400, 0.5, 500, 0.48])[0]
    stage.turbulence *= 0.05
    case = stage.create_case("stall")
    assert find_regimes(case.pressure, **case.options).first_stall.lead_time * stage.rpm > 60 * 60


def test_each_mode_has_its_amplitude_phase_and_signed_speed():
    def simulate_waves(revolutions, positions):
        forwards, backwards = 0.43 * revolutions - positions, 2 * (0.31 * revolutions + positions)
        return 3 * np.cos(2 * np.pi * forwards) + 2 * np.cos(2 * np.pi * backwards)

    result = find_regimes(
        simulate_ring(simulate_waves),
        **RIG,
        sensor_angles=ANGLES,
        baseline=simulate_ring(simulate_waves, 1),
    )
    modes, spectra = result.waves, result.spectra
    assert np.median(modes.amplitude, 0) == pytest.approx([3, 2], rel=0.1)
    assert np.median(modes.speed, 0) == pytest.approx([0.43, -0.31], abs=0.01)
    slopes = (modes.phase[-1] - modes.phase[0]) / np.ptp(result.revolution) / (2 * np.pi)
    assert slopes == pytest.approx([0.43, -0.62], abs=0.005)
    (forwards, backwards), second = spectra.travelling["normal"][..., :20]
    assert (spectra.orders[forwards.argmax()], spectra.orders[second[1].argmax()]) == (0.4, 0.6)
    assert forwards[4] > 10 * backwards[4]


@pytest.fixture(scope="module")
def rig_run():
    """A rotor that droops by 3 %, with a tachometer, a throttle, and a blade that flutters."""
    shaft = np.cumsum(np.interp(REVOLUTIONS, [20, 100], [1, 0.97])) / 200 - 0.25
    passing = shaft[:, None] - ANGLES / 360
    flutter = 1 + (np.floor(9 * (passing % 1)) == 4) * 0.5 * np.sin(1.3 * REVOLUTIONS)[:, None]
    stalled = np.interp(REVOLUTIONS, [90, 93], [1, 0])
    pressure = simulate_ring(
        lambda *coordinates: (
            simulate_spike(*coordinates) * stalled[:, None]
            - 20 * np.sin(18 * np.pi * (coordinates[0] - coordinates[1]))
        )
    )
    pressure += 20 * np.sin(18 * np.pi * passing) * (1 + 0.2 * (flutter - 1))
    flow = np.interp(REVOLUTIONS, [0, 60, 65, 88, 92, 120], [0.5, 0.4, 0.3, 0.3, 0.45, 0.45])
    columns = {f"p{number}": values for number, values in enumerate(pressure.T, 1)}
    return columns | {"phi": flow, "psi": 1 - flow, "tach": 5.0 * (shaft % 1 < 0.02)}


def test_filter_outputs_inception_characteristic_and_signature(rig_run, tmp_path):
    regimes = make_regimes_filter(
        make_table(time=7 + REVOLUTIONS / 50, **rig_run), rpm=0, blades=9, sensor_angles=ANGLES
    )
    result, events, signature = regimes.result, read_port(regimes, 3), read_port(regimes, 6)
    assert (events["Inception"].tolist(), events["FirstSensor"].tolist()) == (["spike"], ["p4"])
    assert events["InceptionTime"] == pytest.approx([7 + 60.5 / 50], abs=0.002)
    path = result.characteristic
    assert (*path.stall, path.recovery.flow) == pytest.approx((0.4, 0.6, 0.45), abs=0.003)
    hysteresis = get_values(result, StallCode.RECOVERY_POINT)["hysteresis"]
    assert hysteresis == pytest.approx(0.045, abs=0.005)
    assert result.record.rpm == pytest.approx(3000 * 0.985, rel=1e-3)
    assert result.signature.per_blade["normal"].argmax() == 4
    assert signature["Normal"] == pytest.approx(
        20 * np.sin(9 * np.radians(signature["Angle"])), abs=3.5
    )
    assert {"Trace_p4", "PathAngle"} < set(read_port(regimes, 4))
    spectra = read_port(regimes, 5)
    assert [spectra["Order"][spectra[name].argmax()].round(1) for name in ("Normal", "Stall")] == [
        9,
        0.5,
    ]
    assert len(repr(result).splitlines()) < 8
    names = ["inception", "characteristic", "travelling_waves", "wave_spectra", "blade_signature"]
    assert list(drawn := figures(result, *names)) == names
    for figure in drawn.values():
        figure.savefig(tmp_path / "figure.png", dpi=30)


def test_stall_cell_gives_uniform_blade_irregularity():
    revolutions = np.arange(200 * 300) / 200
    cell = (
        400
        * np.clip(revolutions - 150, 0, 1)
        * np.tanh(3 * np.sin(2 * np.pi * 0.473 * revolutions))
    )
    noise = np.random.default_rng(0).normal(0, 2, len(revolutions))
    pressure = 20 * np.sin(2 * np.pi * 20 * revolutions) + cell + noise
    result = find_regimes(
        pressure, sample_rate=10_000, tach=1.0 * (revolutions % 1 < 0.05), blades=20
    )
    per_blade = result.signature.per_blade["stall"]
    assert per_blade.max() < 1.2 * per_blade.min()


def test_missing_false_and_inverted_pulses_give_the_same_speed(rig_run):
    corrupted = 5 - rig_run["tach"]
    corrupted[2000:2500], corrupted[7130], corrupted[9000] = 5, 0, -40
    times = REVOLUTIONS[1:][np.diff(rig_run["tach"]) > 0] / 50
    clean, *others = (
        find_regimes(rig_run["p1"], sample_rate=10_000, tach=tach).time
        for tach in (rig_run["tach"], corrupted, times)
    )
    for other in others:
        assert other == pytest.approx(clean, abs=2e-4)


def test_invalid_tachometer_or_flow_is_rejected(rig_run):
    for options, message in (
        ({"tach": rig_run["p1"], "rpm": 3000}, "no regular train|one pulse per revolution"),
        ({"tach": 0 * REVOLUTIONS}, "no regular train"),
        ({"tach": rig_run["tach"], "rpm": 1500}, "one pulse per revolution"),
        ({"tach": rig_run["tach"][:99]}, "one value per sample"),
        ({"flow": [1, 2], "rpm": 3000}, "one number per sample"),
    ):
        with pytest.raises(InputError, match=message):
            find_regimes(rig_run["p1"], sample_rate=10_000, **options)
