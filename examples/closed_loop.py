"""The stall paper's control loop (Fig. 17) on a synthetic compressor. Run: python closed_loop.py

The compressor follows Moore and Greitzer's equations with one spatial harmonic, so the throttle
acts on the flow, and the flow decides whether a wave grows. The throttle closes steadily. Opening
it a little at the first warning averts the stall.
"""

import numpy as np

from turboregimes.algorithms import StallMonitor

RPM, PER_REVOLUTION, ANGLES = 3000, 40, np.arange(6) * 60
HEIGHT, WIDTH, SHUT_OFF = 0.18, 0.25, 0.3  # of the cubic characteristic, which peaks at 2 WIDTH
GREITZER_B, LENGTH, INERTIA, WAVE_SPEED = 0.2, 8, 3.5, 0.35


def compute_pressure_rise(flow):
    x = flow / WIDTH - 1
    return SHUT_OFF + HEIGHT * (1 + 1.5 * x - 0.5 * x**3)


class Compressor:
    def __init__(self):
        self.throttle = self.flow = 0.58  # the throttle, as the flow that it would pass unstalled
        self.rise, self.wave = compute_pressure_rise(self.flow), 0j
        self.random = np.random.default_rng(0)

    def simulate_revolution(self):
        """Return one revolution's ``(samples, sensors)`` pressures."""
        step, rows = 2 * np.pi / PER_REVOLUTION, []
        opening = self.throttle / compute_pressure_rise(self.throttle) ** 0.5
        for disturbance in 2e-4 * self.random.normal(size=(PER_REVOLUTION, 2)) @ [1, 1j]:
            x, size = self.flow / WIDTH - 1, abs(self.wave / WIDTH) ** 2
            growth = 1.5 * HEIGHT / WIDTH * (1 - x**2 - size) / INERTIA
            self.wave = self.wave * np.exp(step * (growth - 1j * WAVE_SPEED)) + disturbance
            delivered = compute_pressure_rise(self.flow) - 3 * HEIGHT * x * size
            self.flow += step * (delivered - self.rise) / LENGTH
            self.rise += (
                step * (self.flow - opening * self.rise**0.5) / (4 * GREITZER_B**2 * LENGTH)
            )
            rows.append(self.rise + (self.wave * np.exp(1j * np.radians(ANGLES))).real)
        return rows + 5e-4 * self.random.normal(size=np.shape(rows))


def simulate_run(is_controlled):
    compressor, closing = Compressor(), 2e-4  # per revolution

    def open_throttle(event):
        nonlocal closing
        print(f"  {event.time:5.2f} s, at a flow of {compressor.flow:.3f}: {event.name}")
        if is_controlled and event.name == "transition" and closing:
            compressor.throttle, closing = compressor.throttle + 0.03, 0

    healthy = np.vstack([compressor.simulate_revolution() for _ in range(100)])
    rig = {"sample_rate": RPM / 60 * PER_REVOLUTION, "rpm": RPM, "sensor_angles": ANGLES}
    monitor = StallMonitor(baseline=healthy, on_event=open_throttle, **rig)
    for _ in range(600):
        compressor.throttle -= closing
        monitor.push(compressor.simulate_revolution())
    return "stalled" if abs(compressor.wave) > WIDTH / 4 else "never stalled"


for is_controlled in (False, True):
    outcome = simulate_run(is_controlled)
    print(f"{'With' if is_controlled else 'Without'} the controller, the compressor {outcome}.")
