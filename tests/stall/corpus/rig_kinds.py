"""What happens on a compressor rig, each with ranges of its own."""

import numpy as np
from scipy import signal

from .case import register_kind
from .compressor import Stage


@register_kind
def simulate_steady(random):
    return Stage(random, random.uniform(30, 400)).create_case("healthy")


@register_kind
def simulate_speed_line(random):
    stage, dwell = Stage(random, 500), random.uniform(30, 80)
    point = stage.revolutions // dwell + np.clip(stage.revolutions % dwell - dwell + 3, 0, 3) / 3
    stage.add_in_phase(random.uniform(0.01, 0.05) * point)
    stage.turbulence *= 1 + random.uniform(1, 2.5) * (point / point.max()) ** 2
    return stage.create_case("healthy")


@register_kind
def simulate_gusts(random):
    stage = Stage(random, 500, ring=True)
    shapes = zip(random.uniform(60, 480, 4), random.uniform(3, 20, 4), strict=True)
    gust = sum(np.exp(-(((stage.revolutions - onset) / span) ** 2)) for onset, span in shapes)
    stage.turbulence *= 1 + random.uniform(1, 4) * gust
    stage.flow += 0.05 * gust[:, None] * np.cos(np.radians(stage.angles))
    stage.add_in_phase(random.uniform(-0.05, 0.05) * gust)
    return stage.create_case("healthy")


@register_kind
def simulate_duct_resonance(random):
    stage, onset = Stage(random, 350, ring=True), random.uniform(-100, 250)
    size = stage.interpolate_ramp(
        onset, 0, onset + random.uniform(3, 40), random.uniform(0.02, 0.12)
    )
    stage.add_in_phase(size * np.sin(2 * np.pi * random.uniform(0.8, 9) * stage.revolutions))
    return stage.create_case("healthy")


@register_kind
def simulate_load_steps(random):
    stage, half = Stage(random, 600), random.uniform(40, 120)
    is_high = signal.lfilter(
        *signal.butter(1, 0.2 / stage.per_revolution), stage.revolutions // half % 2
    )
    stage.load += random.uniform(0.3, 3) * is_high
    stage.add_in_phase(np.full(len(is_high), random.uniform(0, 0.3)))
    return stage.create_case("healthy")


@register_kind
def simulate_start_and_stop(random):
    stage, lag = Stage(random, 600), random.uniform(10, 50)
    on, off = random.choice([[60, 1e4], [-1e4, 250], [40, 400]])
    rising = -np.expm1(-np.maximum(stage.revolutions - on, 0) / lag)
    stage.speed *= rising * np.exp(-np.maximum(stage.revolutions - off, 0) / lag)
    stage.unbalance *= random.choice([1, 30])
    return stage.create_case("healthy")


@register_kind
def simulate_part_speed(random):
    stage, onset = Stage(random, 500), random.uniform(100, 350)
    ends = random.permutation([1, random.uniform(0.5, 0.95)])
    stage.speed *= stage.interpolate_ramp(onset, ends[0], onset + random.uniform(10, 80), ends[1])
    stage.unbalance *= random.choice([1, 10])
    return stage.create_case("healthy")


@register_kind
def simulate_run_up_with_speed(random):
    stage = Stage(random, 700)
    stage.speed *= stage.interpolate_ramp(0, random.uniform(0.3, 0.7), 700, 1.05)
    stage.mains_amplitude = random.uniform(0, 0.005)
    return stage.create_case("healthy", with_speed=True)


@register_kind
def simulate_growing_unbalance(random):
    stage, onset = Stage(random, 350), random.uniform(80, 250)
    stage.unbalance += stage.interpolate_ramp(
        onset, 0, onset + random.uniform(1, 60), random.uniform(0.05, 0.4)
    )
    return stage.create_case("healthy")


@register_kind
def simulate_wandering_mean(random):
    stage = Stage(random, 1200, fast=random.random() < 0.5)
    stage.add_in_phase(random.uniform(0.01, 0.1) * stage.draw_drift(random.uniform(8, 80)))
    return stage.create_case("healthy")


@register_kind(held_back=True)
def simulate_faulty_instruments(random):
    case = Stage(random, 400).create_case("healthy")
    pressure, (n, count) = case.pressure, case.pressure.shape
    size = np.ptp(pressure)
    for onset in random.integers(n, size=3):
        pressure[onset, random.integers(count)] += size * random.uniform(3, 30)
    pressure[random.integers(n) :, random.integers(count)] += size * random.uniform(2, 10)
    onset = random.integers(n)
    pressure[onset : onset + n // 20, random.integers(count)] = random.choice([0, np.nan])
    return case


@register_kind
def simulate_passing_spikes(random):
    stage = Stage(random, 400)
    stage.add_spikes(np.arange(150, 390, 30) + random.uniform(0, 18, 8))
    return stage.create_case("transition")


@register_kind
def simulate_spike(random):
    onset = random.uniform(40, 300)
    stage = Stage(random, onset + 80)
    stage.turbulence *= stage.interpolate_ramp(0, 1, onset, random.uniform(1, 2))
    stage.add_in_phase(stage.interpolate_ramp(0, 0, onset, 0.05))
    if onset > 150:
        stage.add_spikes(onset - np.array([90, 60, 35, 14]))
    stage.add_spike_stall(onset)
    return stage.create_case("stall", onset, cells=(1,))


@register_kind
def simulate_capture_ends(random):
    onset = random.uniform(30, 150)
    stage = Stage(random, onset + random.uniform(5, 10))
    stage.add_spike_stall(onset)
    return stage.create_case("stall", onset)


@register_kind
def simulate_bled(random):
    onset = random.uniform(30, 150)
    stage = Stage(random, onset + 60)
    stage.add_spike_stall(onset, onset + random.uniform(5, 10))
    return stage.create_case("stall", onset)


@register_kind
def simulate_modal(random):
    stage, speed = Stage(random, 330), random.uniform(0.25, 0.5)
    growth = np.exp(np.minimum(stage.revolutions - 250, 0) / random.uniform(12, 40))
    size = random.uniform(0.015, 0.06) * growth * stage.interpolate_ramp(250, 1, 254, 0)
    stage.flow += size[:, None] * np.cos(2 * np.pi * stage.compute_cycles(speed))
    size = stage.interpolate_ramp(250, 0, 250 + random.uniform(4, 9), random.uniform(0.25, 0.5))
    stage.add_cells(
        1, stage.interpolate_ramp(250, speed, 258, random.uniform(0.35, 0.5)), size, 0.45
    )
    return stage.create_case("stall", 250, cells=(1,))


@register_kind
def simulate_rotating_instability(random):
    """Modes with random amplitudes make a hump at 0.3 to 0.5 of blade passing, before a spike."""
    stage, speed = Stage(random, 400, ring=True), random.uniform(0.5, 0.62)
    size = stage.interpolate_ramp(
        100, 0, random.uniform(110, 180), random.uniform(0.8, 1.4), 340, 1.4, 343, 0
    )
    middle = round(0.4 * stage.blades / speed)
    for mode in range(middle - 4, middle + 5):
        phase = 2 * np.pi * mode * stage.compute_cycles(speed)
        for part in (np.cos(phase), np.sin(phase)):
            weight = (
                size
                * stage.turbulence
                * stage.draw_drift(2)
                * np.exp(-(((mode - middle) / 4) ** 2))
            )
            stage.flow += weight[:, None] * part
    stage.add_spike_stall(340)
    return stage.create_case("stall", 340, cells=(1,))


def _add_part_span(stage, onset, until=1e5, count=None):
    draw = stage.random
    count = count or int(draw.integers(2, min(14, stage.blades // 2)))
    size = draw.uniform(8, 20) * stage.turbulence[0]
    size = stage.interpolate_ramp(
        onset, 0, onset + draw.uniform(2, 6), size, until, size, until + 4, 0
    )
    stage.add_cells(count, draw.uniform(0.6, 0.85), size, draw.uniform(0.25, 0.45))
    return count


@register_kind
def simulate_part_span(random):
    stage = Stage(random, 250)
    return stage.create_case("stall", 150, cells=(_add_part_span(stage, 150),))


@register_kind
def simulate_weak_cells(random):
    """Half the size of other part-span cells, so that only a ring can be sure of them."""
    stage, count = Stage(random, 250, ring=True), int(random.integers(2, 6))
    size = stage.interpolate_ramp(150, 0, 154, random.uniform(4, 8) * stage.turbulence[0])
    stage.add_cells(count, random.uniform(0.6, 0.85), size, random.uniform(0.25, 0.45))
    return stage.create_case("stall", 150, cells=(count,))


@register_kind
def simulate_cells_merge(random):
    stage = Stage(random, 300, ring=True, even=False)
    count = _add_part_span(stage, 120, 220)
    stage.add_cells(1, random.uniform(0.3, 0.5), stage.interpolate_ramp(220, 0, 224, 0.4), 0.45)
    return stage.create_case("stall", 120, cells=(count, 1))


@register_kind
def simulate_a_cell_per_sensor(random):
    stage = Stage(random, 220, ring=True, even=True)
    return stage.create_case(
        "stall", 130, cells=(_add_part_span(stage, 130, count=len(stage.angles)),)
    )


@register_kind
def simulate_stalled_throughout(random):
    stage = Stage(random, random.uniform(40, 200), ring=True)
    if random.random() < 0.5:
        return stage.create_case("stall", cells=(_add_part_span(stage, -50),))
    stage.add_spike_stall(-50)
    return stage.create_case("stall", cells=(1,))


@register_kind
def simulate_deepening(random):
    stage = Stage(random, 450)
    size = random.uniform(14, 24) * stage.turbulence[0]
    stage.add_cells(
        1,
        random.uniform(0.4, 0.7),
        stage.interpolate_ramp(150, 0, 154, size, 350, size, 354, 0.7),
        0.35,
    )
    return stage.create_case("stall", 150, cells=(1,))


@register_kind(held_back=True)
def simulate_starts_then_stalls(random):
    stage = Stage(random, 500)
    stage.speed *= -np.expm1(-np.maximum(stage.revolutions - 30, 0) / random.uniform(8, 30))
    stage.add_spike_stall(350, 430)
    return stage.create_case("stall", 350, cells=(1,))


@register_kind
def simulate_hysteresis(random):
    stage, onset = Stage(random, 450), random.choice([-50, 120])
    stage.add_spike_stall(onset, 300)
    stage.turbulence *= stage.interpolate_ramp(120, 1, 300, random.uniform(1, 2.5))
    return stage.create_case("stall", onset if onset > 0 else None, cells=(1,))


@register_kind
def simulate_on_the_rotor(random):
    stage = Stage(random, 220, ring=True, frame="rotor")
    if random.random() < 0.5:
        return stage.create_case("stall", 140, cells=(_add_part_span(stage, 140, count=3),))
    stage.add_spike_stall(140)
    return stage.create_case("stall", 140, cells=(1,))


@register_kind
def simulate_short_simulation(random):
    onset = random.uniform(8, 14)
    stage = Stage(random, onset + 9, ring=True, frame=random.choice(["casing", "rotor"]).item())
    stage.turbulence *= 10 ** random.uniform(-4, -1.5)
    stage.speed[:], stage.mains_amplitude = 1, 0
    stage.add_in_phase(0.1 * np.exp(-stage.revolutions / 0.6) * np.sin(9 * stage.revolutions))
    stage.add_spike_stall(onset)
    return stage.create_case("stall", onset, cells=(1,))


@register_kind
def simulate_deep_surge(random):
    cycle = np.exp(random.uniform(np.log(15), np.log(190)))
    onset = cycle * random.uniform(1.5, 5)
    stage, fall = (
        Stage(random, onset + cycle * random.uniform(3, 7), fast=True),
        random.uniform(0.1, 0.35),
    )
    cycles = np.maximum(stage.revolutions - onset, 0) / cycle
    phase = (cycles + 0.02 * np.minimum(cycles, 1) * stage.draw_drift(cycle)) % 1
    stage.add_in_phase(
        np.interp(phase, [0, fall, 0.9, 1], [0, -random.uniform(0.2, 0.6), -0.02, 0])
    )
    reversed_flow = np.interp(phase, [0, 0.02, fall, fall + 0.05], [0, 1, 1, 0])
    stage.turbulence *= 1 + random.uniform(2, 8) * reversed_flow
    stage.add_cells(1, 0.4, random.choice([0, 0.25]) * reversed_flow, 0.4)
    return stage.create_case("surge", onset, tolerance=max(cycle / 2, 6), cycle=cycle)


@register_kind
def simulate_mild_surge(random):
    cycle = np.exp(random.uniform(np.log(5), np.log(150)))
    onset, growth = 40 + 4 * cycle, cycle * random.uniform(1, 4)
    stage = Stage(random, onset + growth + 30 + 5 * cycle, fast=True)
    size = stage.interpolate_ramp(
        onset, 0, onset + growth, random.uniform(3, 10) * stage.turbulence[0]
    )
    stage.add_in_phase(size * np.sin(2 * np.pi * stage.revolutions / cycle))
    return stage.create_case("surge", onset + growth / 2, tolerance=growth / 2 + cycle, cycle=cycle)


@register_kind
def simulate_surge_during_run_up(random):
    """At a frequency close to the mains', whose order then changes as that of hum does."""
    stage = Stage(random, 600, fast=True)
    stage.speed *= stage.interpolate_ramp(0, 0.9, 600, 1.05)
    hertz = random.choice([50, 60]) * (1 + random.choice([-1, 1]) * random.uniform(0.02, 0.05))
    cycle = stage.rpm / 60 / hertz
    amplitude = random.uniform(10, 40) * stage.turbulence[0] * (stage.revolutions > 300)
    stage.add_in_phase(amplitude * np.sin(2 * np.pi * (stage.revolutions - 300) / cycle))
    return stage.create_case(
        "surge", 300, with_speed=True, tolerance=30
    )  # Its true revolutions lag by 20.


@register_kind(held_back=True)
def simulate_surging_throughout(random):
    cycle = np.exp(random.uniform(np.log(8), np.log(150)))
    stage = Stage(random, cycle * random.uniform(6, 10), fast=True)
    phase = 2 * np.pi * (stage.revolutions / cycle + random.random())
    stage.add_in_phase(random.uniform(0.05, 0.3) * signal.sawtooth(phase, random.uniform(0.5, 0.9)))
    return stage.create_case("surge", cycle=cycle)


@register_kind(held_back=True)
def simulate_a_bad_day(random, revolutions=600):
    """Gusts, mains, a resonance, dropouts and load steps at once, after 100 healthy revolutions."""
    stage, draw = Stage(random, revolutions, ring=True), random.uniform

    def draw_times(interval):
        return np.sort(draw(130, revolutions, revolutions // interval))

    def draw_switching(interval, lag):
        is_on = np.searchsorted(draw_times(interval), stage.revolutions) % 2
        return signal.lfilter(*signal.butter(1, 1 / (np.pi * lag * stage.per_revolution)), is_on)

    gust = np.zeros(len(stage.revolutions))
    for onset in draw_times(125):
        span = draw(3, 20)
        near = slice(*np.searchsorted(stage.revolutions, [onset - 4 * span, onset + 4 * span]))
        gust[near] += draw(0.3, 1) * np.exp(-(((stage.revolutions[near] - onset) / span) ** 2))
    stage.turbulence *= 1 + draw(1, 4) * gust
    stage.flow += 0.05 * gust[:, None] * np.cos(np.radians(stage.angles))
    ringing = np.sin(2 * np.pi * draw(0.8, 9) * stage.revolutions) * draw_switching(
        200, draw(1, 10)
    )
    stage.add_in_phase(draw(0, 0.3) + draw(-0.03, 0.03) * gust + draw(0.02, 0.12) * ringing)
    stage.load += draw(0.3, 2) * draw_switching(150, draw(0.3, 3))
    stage.mains_amplitude = draw(0.003, 0.012)
    case = stage.create_case("healthy")
    for onset in (draw_times(200) * stage.per_revolution).astype(int):
        lost = slice(onset, onset + round(10 ** draw(-2, 1.3) * stage.per_revolution))
        sensors = random.choice([random.integers(len(stage.angles)), slice(None)], p=[0.7, 0.3])
        case.pressure[lost, sensors] = random.choice([0, np.nan, case.pressure[onset, 0]])
    return case
