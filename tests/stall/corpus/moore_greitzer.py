"""Stall and surge that come from equations: Moore and Greitzer's, with two spatial harmonics."""

import numpy as np

from .case import register_kind
from .compressor import Stage

STEPS = 10  # per revolution
HEIGHT, WIDTH, SHUT_OFF = 0.18, 0.25, 0.3  # of the cubic characteristic, which peaks at 2 WIDTH
LENGTH = 8.0  # of the duct, in radii


def compute_rise(flow):
    x = flow / WIDTH - 1
    return SHUT_OFF + HEIGHT * (1 + 1.5 * x - 0.5 * x**3)


def solve_equations(random, greitzer_b, setpoint, can_stall=True):
    """Return flow, pressure rise and two waves at each step, for throttle ``setpoint`` flows."""
    step, lag = 2 * np.pi / STEPS, random.uniform(0.9, 1.5)
    inertia = (3.5, 2.5)  # of the air that each harmonic moves
    turning = [np.exp(-1j * n * lag / mass * step) for n, mass in enumerate(inertia, 1)]
    second_damping, first_damping = random.uniform(0.5, 3), 0 if can_stall else 3
    kicks = 10 ** random.uniform(-4.3, -3.3) * random.normal(size=(len(setpoint), 5))
    flow, rise, mode1, mode2, states = setpoint[0], compute_rise(setpoint[0]), 0j, 0j, []
    for throttle, kick in zip(
        setpoint / np.sqrt(compute_rise(setpoint)), kicks.tolist(), strict=True
    ):
        # The cubic's Taylor series about the mean flow, projected on each harmonic.
        x, a, b = flow / WIDTH - 1, abs(mode1) ** 2, abs(mode2) ** 2
        slope = 1.5 * HEIGHT / WIDTH * (1 - x * x)
        square, cube = -1.5 * HEIGHT * x / WIDTH**2, -0.5 * HEIGHT / WIDTH**3
        mean = compute_rise(flow) + 2 * square * (a + b)
        mean += 6 * cube * (mode1 * mode1 * mode2.conjugate()).real
        forcing1 = (slope - first_damping + 3 * cube * (a + 2 * b)) * mode1
        forcing1 += 2 * square * mode2 * mode1.conjugate()
        forcing2 = (
            slope - second_damping + 3 * cube * (2 * a + b)
        ) * mode2 + square * mode1 * mode1
        mode1 = (mode1 + step * forcing1 / inertia[0]) * turning[0] + complex(*kick[:2])
        mode2 = (mode2 + step * forcing2 / inertia[1]) * turning[1] + complex(*kick[2:4])
        flow += step * (mean - rise) / LENGTH + kick[4]
        rise += step * (flow - throttle * max(rise, 0) ** 0.5) / (4 * greitzer_b**2 * LENGTH)
        states.append((flow, rise, mode1, mode2))
    flow, rise, mode1, mode2 = np.transpose(states)
    return flow.real, rise.real, mode1, mode2, lag / np.array(inertia)


def simulate_throttling(random, greitzer_b, corners, can_stall=True):
    """Return a stage that shows such a run, and the run's revolutions, flow and wave amplitude."""
    stage = Stage(random, corners[-2], fast=greitzer_b > 0.5)
    revolutions = np.arange(corners[-2] * STEPS + 1) / STEPS
    setpoint = np.interp(revolutions, corners[::2], corners[1::2])
    flow, rise, *waves, speeds = solve_equations(random, greitzer_b, setpoint, can_stall)
    stage.turbulence *= 10 ** random.uniform(-1, -0.2)
    stage.speed[:], stage.mains_amplitude = 1, 0
    stage.add_in_phase(np.interp(stage.revolutions, revolutions, rise))
    for n, (wave, speed) in enumerate(zip(waves, speeds, strict=True), 1):
        slow = np.interp(
            stage.revolutions, revolutions, wave * np.exp(2j * np.pi * n * speed * revolutions)
        )
        phase = np.radians(stage.angles) - 2 * np.pi * speed * stage.revolutions[:, None]
        stage.flow += (slow[:, None] * np.exp(1j * n * phase)).real
    return stage, revolutions, flow, np.abs(waves[0])


def _create_stall_case(random, corners):
    stage, revolutions, _, wave = simulate_throttling(random, random.uniform(0.15, 0.3), corners)
    first, last = (revolutions[(wave > fraction * wave.max()).argmax()] for fraction in (0.1, 0.8))
    return stage.create_case(
        "stall", (first + last) / 2, tolerance=(last - first) / 2 + 3, cells=(1,)
    )


def _create_surge_case(random, greitzer_b, can_stall, closed):
    corners = [0, 0.58, 400, closed, 900, closed]
    stage, revolutions, flow, _ = simulate_throttling(random, greitzer_b, corners, can_stall)
    late = flow[revolutions > 550]
    if np.ptp(late) < 0.2:  # This plenum is too small: the run has settled into rotating stall.
        return _create_surge_case(random, 1.2 * greitzer_b, can_stall, closed)
    cycle = np.diff(np.flatnonzero(np.diff(late > late.mean()))[::2]).mean() / STEPS
    fallen = np.interp(revolutions, corners[::2], corners[1::2]) - flow
    first, last = (
        revolutions[(fallen > fraction * np.ptp(late)).argmax()] for fraction in (0.03, 0.3)
    )
    return stage.create_case(
        "surge", (first + last) / 2, tolerance=(last - first) / 2 + cycle, cycle=cycle
    )


@register_kind
def simulate_equations_healthy(random):
    flow = random.uniform(0.54, 0.62)
    corners = [0, flow + random.uniform(0, 0.04), 400, flow]
    return simulate_throttling(random, random.uniform(0.2, 1.5), corners)[0].create_case("healthy")


@register_kind
def simulate_equations_stall(random):
    ramp = int(random.integers(100, 500))
    return _create_stall_case(random, [0, 0.58, ramp, 0.47, ramp + 80, 0.47])


@register_kind(held_back=True)
def simulate_equations_hysteresis(random):
    return _create_stall_case(random, [0, 0.58, 200, 0.46, 260, 0.46, 450, 0.68, 520, 0.68])


@register_kind
def simulate_equations_classic_surge(random):
    return _create_surge_case(random, random.uniform(0.9, 1.2), True, random.uniform(0.42, 0.46))


@register_kind
def simulate_equations_deep_surge(random):
    return _create_surge_case(
        random, random.uniform(1.5, 3), random.random() < 0.5, random.uniform(0.36, 0.44)
    )
