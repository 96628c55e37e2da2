"""Stall against the per-window transcription, SciPy, and real time."""

import numpy as np
import reference
from harness import COMMAND, Row, get_peak_megabytes, measure_command, measure_seconds
from pipelines import make_regimes_filter, make_table
from scipy import signal

from turboregimes.algorithms import StallMonitor, demo_fan, find_regimes, train_classifier

RIG = {"sample_rate": 10_000, "rpm": 3000}
SCRIPT = "per-window script"


def simulate_pressure(**options):
    return demo_fan(n_sensors=1, **options).pressure[:, 0]


def measure_script(pressure, rate=10_000):
    return measure_seconds(lambda: reference.compute_stall_features(pressure, rate, 3000, 1000), 1)


def time_one_thread_regimes(directory):
    pressure = simulate_pressure()
    script, case = measure_script(pressure), "300,000 samples, one thread"
    yield Row(
        case, "NumPy", measure_seconds(lambda: find_regimes(pressure, **RIG), 10), SCRIPT, script
    )
    featured = measure_seconds(lambda: find_regimes(pressure, **RIG).cluster, 10)
    yield Row("The same, with the paper's features and K-means", "NumPy", featured, SCRIPT, script)
    data = make_table(p=pressure)
    whole = measure_seconds(lambda: make_regimes_filter(data, sample_rate=10_000).run(), 5)
    yield Row("The same, all ports", "VTK", whole, SCRIPT, script)

    result = find_regimes(pressure, **RIG)
    transform = signal.ShortTimeFFT(np.ones(1000), 100, 10_000)
    elapsed = measure_seconds(lambda: type(result).spectrogram.func(result))
    yield Row(
        "Its spectrogram",
        "NumPy",
        elapsed,
        "ShortTimeFFT",
        measure_seconds(lambda: np.abs(transform.stft(pressure))),
    )
    short = pressure[186_000:192_000]
    yield Row(
        "30 revolutions",
        "NumPy",
        measure_seconds(lambda: find_regimes(short, **RIG)),
        SCRIPT,
        measure_script(short),
    )


def time_stall_shapes(directory):
    fast = simulate_pressure(sample_rate=200_000, revolutions=150, transition_at=50, stall_at=100)
    elapsed = measure_seconds(lambda: find_regimes(fast, sample_rate=200_000, rpm=3000))
    yield Row("200 kHz, 150 revolutions", "NumPy", elapsed, SCRIPT, measure_script(fast, 200_000))
    ring, script = demo_fan(n_sensors=16).pressure, measure_script(simulate_pressure())
    yield Row(
        "16 sensors",
        "NumPy",
        measure_seconds(lambda: find_regimes(ring, **RIG)),
        f"16 times the {SCRIPT}",
        16 * script,
    )

    np.savetxt(
        directory / "fan.csv",
        np.column_stack([np.arange(300_000) / 1e4, simulate_pressure()]),
        "%.4f",
        ",",
    )
    stall = [*COMMAND, "stall", directory / "fan.csv", "--rpm=3000", "--out", directory / "out"]
    yield Row(
        "300,000 samples from CSV, no report",
        "command",
        measure_command(*stall, "--no-report"),
        SCRIPT,
        script,
    )
    yield Row("The same, with the report", "command", measure_command(*stall), SCRIPT, script)


def time_one_hour(directory):
    healthy, times = simulate_pressure(transition_at=-1, stall_at=-1), []
    for repeats in (11, 119):
        data = make_table(p=np.concatenate([*[healthy] * repeats, simulate_pressure()]))
        times.append(measure_seconds(make_regimes_filter(data, sample_rate=10_000).run, 1))
    yield Row("An hour at 10 kHz, all ports", "VTK", times[1], "10 times 6 minutes", 10 * times[0])
    yield Row("Its peak memory", "VTK", get_peak_megabytes(), "the limit", 2000, "MB")


def time_monitor_step(directory):
    runs, chunks = (
        [simulate_pressure(seed=1), simulate_pressure(seed=2)],
        simulate_pressure().reshape(-1, 100),
    )
    for kind in ("features", "waveform"):
        monitor = StallMonitor(train_classifier(runs, **RIG, kind=kind, updates=100))
        step = measure_seconds(lambda: list(map(monitor.push, chunks))) / len(chunks)  # noqa: B023
        yield Row(
            f"Monitor step of 100 samples, {kind}", "NumPy", 1000 * step, "real time", 10, "ms"
        )
    fan = demo_fan(n_sensors=8)
    for how, angles in (("on a ring", fan.angles), ("without angles", ())):
        monitor = StallMonitor(baseline=fan.pressure[:20_000], **RIG, sensor_angles=angles)
        chunks = fan.pressure.reshape(-1, 100, 8)
        step = measure_seconds(lambda: list(map(monitor.push, chunks)), 1) / len(chunks)  # noqa: B023
        case = f"Monitor step of 100 samples, a baseline, 8 sensors {how}"
        yield Row(case, "NumPy", 1000 * step, "real time", 10, "ms")


CASES = [time_one_thread_regimes, time_stall_shapes, time_one_hour, time_monitor_step]
