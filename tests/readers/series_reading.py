"""Synthetic values for the solver writers, and reading a series back into NumPy."""

from typing import NamedTuple

import numpy as np
from solver_writers import NAMES

from turboregimes.algorithms import InputError
from turboregimes.filters import open_series
from turboregimes.filters.pipeline import get_time_steps
from turboregimes.formats.vtk_data import get_blocks, read_arrays

TIMES = [0.25, 0.5, 0.75, 1.25]
VALUES = np.random.default_rng(0).dirichlet([3, 2, 4], (4, 16))
# Formats that do not store the names of the arrays.
FIXED_NAMES = {
    "fluent": ("SV_Y_0", "SV_Y_1", "SV_Y_2"),
    "nek5000": ("Pressure", "Temperature", "S01"),
}


class Series(NamedTuple):
    steps: dict  # by time, the arrays with those of the blocks concatenated
    diagnostics: dict  # the values by code

    def stack_arrays(self, names=NAMES):
        """Return ``(steps, locations, names)``."""
        return np.stack([[arrays[name] for arrays in self.steps.values()] for name in names], -1)


def read_source(source):
    source.UpdateInformation()
    steps = {}
    for time in get_time_steps(source.GetOutputInformation(0)).tolist():
        source.UpdateTimeStep(time)
        if source.GetLastError():
            raise InputError(source.GetLastError())
        blocks = get_blocks(source.GetOutputDataObject(0)).values()
        parts = [read_arrays(b.GetPointData()) | read_arrays(b.GetCellData()) for b in blocks]
        steps[time] = {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}
    return Series(steps, {item.code: item.values for item in source.diagnostics})


def read_series(path, **settings):
    return read_source(open_series(path, **settings)[0])
