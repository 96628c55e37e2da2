"""The demo fan, with its settings drawn at random."""

from functools import partial

from turboregimes.algorithms import demo_fan

from .case import Case, register_kind


def _simulate_fan(expected, inception, random):
    rpm, count = float(random.choice([1800, 3000, 5200])), int(random.choice([1, 1, 3, 5, 7]))
    stall = random.uniform(250, 350) if expected == "stall" else -1
    fan = demo_fan(
        rpm=rpm,
        sample_rate=rpm / 60 * random.uniform(60, 220),
        revolutions=420,
        n_sensors=count,
        transition_at=120 if inception else -1,
        stall_at=stall,
        inception=inception or "spike",
        cell_count=(cells := int(random.integers(1, 4))),
        cell_speed=random.uniform(0.3, 0.8),
        harmonics=int(random.integers(2, 12)),
        noise=random.uniform(8, 20),
        tone=10 ** random.uniform(1.3, 3.3),
        seed=int(random.integers(1 << 30)),
    )
    options = {"sample_rate": fan.settings.sample_rate, "rpm": rpm}
    options |= {"sensor_angles": fan.angles} if count > 1 else {}
    return Case(fan.pressure, options, expected, *([stall] if stall > 0 else []), cells=(cells,))


for name, expected, inception in (
    ("fan_healthy", "healthy", ""),
    ("fan_bursts_only", "transition", "spike"),
    ("fan_abrupt", "stall", ""),
    ("fan_bursts", "stall", "spike"),
    ("fan_modal", "stall", "modal"),
):
    register_kind(partial(_simulate_fan, expected, inception), name=name)
