"""A synthetic compressor stage under one sensor or a ring. Pressures are fractions of its rise."""

import numpy as np
from scipy import signal

from .case import Case


class Stage:
    """Draws a machine and its instruments. Disturbances are then added to ``flow``."""

    def __init__(self, random, revolutions, ring=None, even=None, frame="casing", fast=False):
        self.random, self.frame = random, frame
        self.rpm = float(random.choice([24_000, 60_000] if fast else [1450, 3000, 4400, 12_500]))
        self.blades = int(random.integers(11, 20) if fast else random.integers(17, 45))
        self.per_revolution = random.uniform(3, 5) * self.blades
        self.revolutions = np.arange(int(revolutions * self.per_revolution)) / self.per_revolution
        has_ring = random.random() < 0.7 if ring is None else ring
        count = int(random.integers(4, 9)) if has_ring else 1
        self.angles = np.arange(count) * 360 / count
        if not (random.random() < 0.5 if even is None else even):
            self.angles += random.uniform(-0.35, 0.35, count) * 360 / count
        self.speed = 1 + random.uniform(-0.008, 0.008) + 0.0015 * self.draw_drift(40)
        self.flow = np.zeros((len(self.revolutions), count))
        self.stalled = np.zeros_like(self.flow)
        self.turbulence = np.full(len(self.revolutions), random.uniform(0.005, 0.016))
        self.load = np.ones(len(self.revolutions))
        self.blade_tone = random.uniform(0.03, 0.25) * (frame == "casing")
        self.unbalance = np.full(len(self.revolutions), random.uniform(0, 0.01))
        self.mains_amplitude = random.uniform(0, 0.012) * (has_ring and random.random() < 0.3)

    def interpolate_ramp(self, *corners):
        """Interpolate linearly through revolution, value, revolution, value, ..."""
        return np.interp(self.revolutions, corners[::2], corners[1::2])

    def draw_drift(self, revolutions):
        knots = np.arange(-1, self.revolutions[-1] / revolutions + 2) * revolutions
        return np.interp(self.revolutions, knots, self.random.normal(size=len(knots)))

    def draw_noise(self, corner):
        pole = np.exp(-2 * np.pi * corner / self.per_revolution)
        white = self.random.normal(size=self.flow.shape)
        return signal.lfilter([np.sqrt(1 - pole**2)], [1, -pole], white, axis=0)

    def compute_cycles(self, speed):
        """Return the cycles that a pattern at this fraction of rotor speed makes at each sensor."""
        relative_speed = (speed - (self.frame == "rotor")) * self.speed
        return (np.cumsum(relative_speed) / self.per_revolution + self.random.random())[
            :, None
        ] - self.angles / 360

    def add_in_phase(self, values):
        self.flow += values[:, None]

    def add_cells(self, count, speed, size, width):
        """Add skewed, turbulent patches that each take ``width`` of their pitch."""
        position = (
            count * self.compute_cycles(speed * (1 + 0.01 * self.draw_drift(6))) + 0.5
        ) % 1 - 0.5
        position /= np.broadcast_to(width, self.revolutions.shape)[:, None] / 2
        inside = 1 / (1 + position ** int(self.random.choice([4, 8, 16])))
        size = (size * (1 + self.random.uniform(0, 0.1) * self.draw_drift(2)))[:, None]
        skew = self.random.uniform(-0.5, 0.5) * np.clip(position, -1, 1)
        self.flow += (
            size * inside * (1 + skew + self.random.uniform(0.1, 0.35) * self.draw_noise(15))
        )
        self.stalled += inside * np.minimum(size / 0.3, 1)

    def add_spike_stall(self, onset, until=np.inf):
        """Add a narrow, fast spike that widens and slows into one cell, as the rotor droops."""
        draw, until = self.random.uniform, min(until, self.revolutions[-1] + 10)
        grown, size = onset + draw(2.5, 4.5), draw(0.25, 0.5)
        present = self.interpolate_ramp(
            onset, 0, onset + 0.2, 0.3, grown, 1, until, 1, until + 3, 0
        )
        self.speed -= draw(0, 0.03) * self.interpolate_ramp(onset, 0, onset + 20, 1)
        speed = self.interpolate_ramp(onset, draw(0.68, 0.8), grown, draw(0.3, 0.58))
        self.add_cells(
            1, speed, size * present, self.interpolate_ramp(onset, 0.08, grown, draw(0.3, 0.5))
        )
        self.add_in_phase(
            -draw(0, 0.3)
            * self.interpolate_ramp(onset + 1, 0, grown + 2, 1, until, 1, until + 4, 0)
        )

    def add_spikes(self, starts):
        size, speed = np.zeros(len(self.revolutions)), self.random.uniform(0.68, 0.8)
        for onset in starts:
            end = onset + self.random.uniform(2, 4)
            size += self.random.uniform(0.12, 0.2) * self.interpolate_ramp(
                onset, 0, onset + 0.3, 1, end, 1, end + 1, 0
            )
        self.add_cells(1, speed, size, 0.12)

    def create_case(self, expected, onset=None, with_speed=False, **answer):
        """Add the rotor and the instruments."""
        random, shaft = self.random, self.compute_cycles(1.0 if self.frame == "casing" else 0.0)
        tooth = sum(
            np.sin(2 * np.pi * harmonic * self.blades * shaft) / harmonic
            for harmonic in range(1, int(0.45 * self.per_revolution / self.blades) + 1)
        )
        unlike = 1 + 0.04 * np.sin(2 * np.pi * shaft) + 0.03 * np.sin(6 * np.pi * shaft)
        pressure = self.flow + self.blade_tone * tooth * unlike * (
            1 - 0.6 * self.stalled.clip(0, 1)
        )
        pressure += self.unbalance[:, None] * np.sin(2 * np.pi * shaft)
        pressure += self.turbulence[:, None] * self.draw_noise(random.uniform(2, 12))
        pressure *= (self.load * self.speed**2)[:, None]
        pressure += 0.08 * self.turbulence[0] * random.normal(size=pressure.shape)
        mains = 2 * np.pi * random.choice([50, 60]) * 60 / self.rpm * self.revolutions[:, None]
        harmonics = [h for h in (1, 3, 5) if h * 3600 / self.rpm < 0.4 * self.per_revolution]
        pressure += self.mains_amplitude * sum(np.sin(h * mains) / h for h in harmonics)
        pressure *= 1 + 0.04 * random.normal(size=len(self.angles))
        options = {"sample_rate": self.per_revolution * self.rpm / 60, "rpm": self.rpm}
        if with_speed:
            options["rpm"] = self.rpm * self.speed
        if len(self.angles) > 1:
            options["sensor_angles"] = self.angles
        if self.frame != "casing":
            options["frame"] = self.frame
        return Case(
            101_325 + 10 ** random.uniform(3, 5) * pressure, options, expected, onset, **answer
        )
