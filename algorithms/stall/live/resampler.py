"""A stream brought to another sample rate, chunk after chunk."""

import math
from fractions import Fraction

import numpy as np
import scipy

from ...arrays import Array

_REACH = 10  # samples at the lower rate, on each side


class Resampler:
    """``ratio`` is the new rate over the old. Each sample comes ten later, at its right time."""

    def __init__(self, ratio: float) -> None:
        exact = Fraction(ratio).limit_denominator(max(64, round(16 / ratio)))
        self._up, self._down = exact.numerator, exact.denominator
        self.ratio = float(exact)
        widest = max(self._up, self._down)
        self._taps = scipy.signal.firwin(2 * _REACH * widest + 1, 1 / widest, window=("kaiser", 9))
        # A period is `down` inputs and `up` outputs. The past is kept in whole periods.
        self._reach = math.ceil(_REACH * widest / self._up)  # inputs
        self._kept_periods = math.ceil(self._reach / self._down)
        self._samples: Array | None = None
        self._done = self._kept_periods * self._up  # outputs of those samples, already given

    def __call__(self, sensors: Array) -> Array:
        if self._samples is None:  # The filter's ripple would turn a large offset into a tone.
            self._offset = np.nan_to_num(sensors[:, :1])
            self._samples = np.zeros((len(sensors), self._kept_periods * self._down))
        samples = np.hstack([self._samples, sensors - self._offset])
        ready = max((samples.shape[1] - self._reach) * self._up // self._down, self._done)
        new = scipy.signal.resample_poly(samples, self._up, self._down, 1, self._taps)
        new = new[:, self._done : ready]
        dropped = ready // self._up - self._kept_periods
        self._samples = samples[:, dropped * self._down :]
        self._done = ready - dropped * self._up
        return new + self._offset
