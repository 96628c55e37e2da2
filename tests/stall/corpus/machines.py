"""Synthetic machines under one sensor, with drift, mains tones and undeclared second rotors."""

from functools import partial

import numpy as np
from scipy import signal

from .case import Case, register_kind

SCENARIOS = (
    "bursts then stall", "abrupt", "short stall", "recovery", "bursts only", "healthy",
    "throughout", "mostly stall", "pure cell", "modal",
)  # fmt: skip


def simulate_machine(scenario, random, revolutions=700):
    rpm = random.choice([900, 1500, 2400, 3000, 4700, 9000, 16_000]).item()
    per_revolution = random.uniform(50, 350)
    elapsed = np.arange(int(revolutions * per_revolution)) / per_revolution
    shaft = elapsed + random.uniform(-0.015, 0.015) * (elapsed**2 / revolutions - elapsed) * 2

    def draw_noise(corner):
        pole = np.exp(-2 * np.pi * corner / per_revolution)
        rough = signal.lfilter([1], [1, -pole], random.normal(size=len(elapsed)))
        return rough / rough.std()

    def draw_tone(order, angle=shaft):
        return np.sin(2 * np.pi * (order * angle + random.random()))

    blades = random.choice([5, 7, 9, 11, 16, 23])
    blade_amplitude = 10 ** random.uniform(0, 2)
    pressure = random.uniform(0.3, 1) * (draw_noise(1000) + random.uniform(0, 0.7) * draw_noise(2))
    pressure *= 1 + random.uniform(0, 0.8) * elapsed / revolutions
    pressure += blade_amplitude * (
        draw_tone(blades) + 0.3 * draw_tone(2 * blades) * (4 * blades < per_revolution)
    ) + random.uniform(0, 1.5) * draw_tone(1)
    if random.random() < 0.4:
        pressure += blade_amplitude / 2 * draw_tone(7 * random.uniform(0.7, 1.2))
    if random.random() < 0.4:
        mains_order = random.choice([50, 60]) * 60 / rpm
        pressure += random.uniform(0, 3) * (
            draw_tone(mains_order, elapsed) + 0.3 * draw_tone(3 * mains_order, elapsed)
        )

    onset = {
        "bursts only": None,
        "healthy": None,
        "throughout": -50,
        "mostly stall": 0.05 * revolutions,
    }
    onset = onset.get(scenario, random.uniform(0.55, 0.75) * revolutions)
    size, cell = (
        random.uniform(12, 60),
        random.uniform(0.3, 0.5 if scenario == "pure cell" else 0.75),
    )
    if scenario in ("bursts then stall", "recovery", "bursts only"):
        is_tonal = random.random() < 0.5
        for start in random.uniform(0.3 * revolutions, (onset or revolutions) - 3, 18):
            envelope = np.sin(np.pi * np.clip((elapsed - start) / random.uniform(2, 7), 0, 1))
            carrier = draw_tone(random.uniform(1, 7)) if is_tonal else 0.6 * draw_noise(5)
            pressure += random.uniform(0.1, 0.3) * size * envelope * carrier
    if scenario == "modal":
        pressure += 0.2 * size * np.clip((elapsed - onset) / 100 + 1, 0, 1) * draw_tone(0.45)
    if onset is not None:
        end = onset + {"short stall": 30, "recovery": 100}.get(scenario, np.inf)
        gate = np.clip((elapsed - onset) / random.uniform(0.5, 5), 0, 1) * np.clip(
            end - elapsed, 0, 1
        )
        angle = shaft + 0.1 * np.sin(elapsed / 9)
        count = 1 if scenario == "pure cell" else 6
        wave = sum(
            draw_tone(cell * h, angle) / h ** random.uniform(0.7, 1.5) for h in range(1, count + 1)
        )
        pressure += size * gate * (wave + (count > 1) * random.uniform(0, 0.3) * draw_noise(4))
    expected = {"healthy": "healthy", "bursts only": "transition"}.get(scenario, "stall")
    options = {"sample_rate": per_revolution * rpm / 60, "rpm": rpm}
    return Case(pressure, options, expected, None if scenario == "throughout" else onset)


for scenario in SCENARIOS:
    register_kind(partial(simulate_machine, scenario), name=f"one_{scenario.replace(' ', '_')}")
