"""What a watcher tells the monitor."""

from dataclasses import dataclass

import numpy as np

from ...arrays import Array
from ..settings import UNKNOWN


@dataclass(frozen=True)
class States:
    """The last axis runs over the windows that have just been judged."""

    alarm: Array  # the worst state of any sensor or ring; -1 if none can judge
    faults: Array  # (sensors, windows): indices into `quality.REASONS`
    probabilities: Array  # (3, windows) with a model, and otherwise (0, windows)


NO_STATES = States(np.empty(0, int), np.empty((0, 0), int), np.empty((0, 0)))


def for_all_windows(before: int, states: Array, is_judged: Array, is_glitch: Array) -> Array:
    """From the ``states`` of the judged ones. A glitch keeps the last, and any other gets -1."""
    latest = np.append(before, states)[is_judged.cumsum()]
    return np.where(is_judged | is_glitch, latest, UNKNOWN)
