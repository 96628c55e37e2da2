"""A synthetic combustor mid-plane with planted mixing regions. It solves no flow."""

from typing import Any

import numpy as np

from ..arrays import Array
from ..parameters import accept_settings
from .settings import CombustorSettings

_TRACERS = ("IS", "OS", "DS", "FC", "PS1", "PS2", "xi")
_TIME_STEP = 5e-4  # seconds

# Per region: the mean composition in percent, then two pairs of compositions. The difference
# within each pair is a fluctuation mode.
_REGIONS = {
    "swirl cone": ((25, 35, 17, 4, 2, 2, 15), {"IS": 5, "OS": 3, "xi": 2}, "DS", "OS", "FC"),
    "recirculation zone": ((20, 25, 15, 10, 11, 11, 8), {"IS": 7, "xi": 3}, "OS", "PS1", "PS2"),
    "cooled corners": ((4, 12, 32, 42, 3, 3, 4), {"DS": 8, "xi": 2}, "FC", "OS", "DS"),
    "upper jet": ((6, 14, 14, 12, 45, 5, 4), {"OS": 5, "DS": 3, "xi": 2}, "PS1", "FC", "DS"),
    "lower jet": ((6, 14, 14, 12, 5, 45, 4), {"OS": 5, "DS": 3, "xi": 2}, "PS2", "FC", "DS"),
    "dilution zone": ((9, 22, 20, 13, 15, 15, 6), {"PS1": 9, "xi": 1}, "PS2", "OS", "FC"),
}


class Combustor:
    """Seven tracers that sum to 1 on a grid in the x-y plane; ``regions`` is the ground truth."""

    names = _TRACERS
    region_names = tuple(_REGIONS)

    def __init__(self, settings: CombustorSettings) -> None:
        row_count = round(np.sqrt(settings.n_points / 1.5))
        self.shape = (round(settings.n_points / row_count), row_count)
        self.spacing = (0.15 / (self.shape[0] - 1), 0.1 / (row_count - 1))
        y, x = np.indices(self.shape[::-1]).reshape(2, -1) * np.array(self.spacing)[::-1, None]
        y -= 0.05
        self.points = np.column_stack([x, y, np.zeros_like(x)])
        self.times = np.arange(settings.n_steps) * _TIME_STEP
        self._seed = settings.seed

        bubble = ((x - 0.045) / 0.035) ** 2 + (y / 0.017) ** 2
        jet = (np.abs(x - 0.092 - 4 * (0.05 - np.abs(y)) ** 2) < 0.011) & (np.abs(y) > 0.008)
        zones = [bubble < 1, jet & (y > 0), jet, x > 0.095, np.abs(y) > 0.018 + 0.45 * x]
        self.regions = np.select(zones, [1, 3, 4, 5, 2], 0).astype(np.int32)
        axial = 20 * np.tanh(bubble - 1)
        self.velocity = np.column_stack([axial, -30 * np.sign(y) * jet, 0 * x]).astype(np.float32)

        means = np.array([region[0] for region in _REGIONS.values()]) / 100
        pairs = np.array([list(map(_to_fractions, region[1:])) for region in _REGIONS.values()])
        modes = (pairs[:, ::2] - pairs[:, 1::2]) * [[0.05], [0.02]]
        self._modes = modes[self.regions].transpose(1, 2, 0).astype(np.float32)
        variation = 0.3 * np.sin(60 * x) * np.cos(70 * y)
        self._mean = (means[self.regions].T + variation * self._modes[0]).astype(np.float32)

    def generate_snapshot(self, step: int) -> Array:
        """Return the ``(tracers, points)`` values, which depend only on the seed and ``step``."""
        random = np.random.default_rng([self._seed, step])
        noise = random.standard_normal((2 + len(_TRACERS), len(self.regions)), np.float32)
        values = self._mean + self._modes[0] * noise[0] + self._modes[1] * noise[1]
        values = np.abs(values + np.float32(0.004) * noise[2:])
        return values / values.sum(0)

    def values(self) -> Array:
        """Return ``(snapshots, points, tracers)``, as `cluster_mixing` takes them."""
        return np.array([self.generate_snapshot(step).T for step in range(len(self.times))])


def _to_fractions(composition: Any) -> Array:
    """Convert a tracer's name, or proportions by name, to ``(tracers,)`` fractions."""
    proportions = {composition: 1} if isinstance(composition, str) else composition
    return np.array([proportions.get(name, 0) for name in _TRACERS]) / sum(proportions.values())


@accept_settings(CombustorSettings)
def demo_combustor(**settings: Any) -> Combustor:
    """Create a synthetic combustor plane with six planted mixing regions.

    Returns
    -------
    Combustor
        Its ``values()`` are mass fractions, its ``points`` in metres and its ``times`` in seconds.
    """
    return Combustor(CombustorSettings.from_options(settings))
