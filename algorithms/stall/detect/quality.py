"""Step 1: which windows can be judged, and why the others cannot."""

import numpy as np
import scipy

from ...arrays import Array
from ..spectra import Windows

REASONS = ("", "gap", "flat", "clipped", "glitch", "silent", "off speed", "unexplained tones")
VALID, GAP, FLAT, CLIPPED, GLITCH, SILENT, OFF_SPEED, UNEXPLAINED = range(len(REASONS))

_PARTS = 10  # into which a window is cut, to see whether a large step comes again
_GLITCH_SHARE = 0.2  # of a window's squared steps. A click's two edges have up to half each.
_GLITCH_LEAD = 16  # times the largest squared step in the window's other parts
_LOOSE = 0.02  # of a sensor's usual share of all sensors' power


def window_faults(samples: Array, windows: Windows, least_glitch: float = 0) -> Array:
    """Per window of one sensor: VALID, GAP where it holds NaN, or GLITCH.

    A disturbance turns with the rotor, so it lasts or comes again. A glitch is one instant of the
    measuring chain: a click, a dropout, or a jump of the offset. A squared step of up to
    ``least_glitch`` is none.
    """
    faults = np.zeros(windows.count_windows(len(samples)), np.int8)
    for block in windows.split_blocks(len(faults), 1 << 22):
        part = samples[windows.get_sample_range(block)]
        steps = np.square(np.diff(part, prepend=part[:1]))
        if _is_smooth(steps, (windows.length - 1) // 2):
            continue
        squares = windows.cut(steps)[:, 1:]
        total, top = squares.sum(1), squares.max(1)
        faults[block] = np.where(np.isnan(total), GAP, VALID)
        (sudden,) = np.nonzero(top > np.maximum(_GLITCH_SHARE * total, least_glitch))
        starts = np.arange(_PARTS) * squares.shape[1] // _PARTS
        tops = np.maximum.reduceat(squares[sudden], starts, axis=1)
        is_apart = np.abs(np.arange(_PARTS) - tops.argmax(1)[:, None]) > 1
        faults[block][sudden[top[sudden] > _GLITCH_LEAD * (tops * is_apart).max(1)]] = GLITCH
    return faults


def _is_smooth(steps: Array, half: int) -> bool:
    """A cheap test that no window has a fault, on pieces of ``half`` a window.

    Each window holds one whole piece and touches at most four. So it has no glitch if no step in
    five neighbouring pieces is large beside the middle one's sum.
    """
    tops = np.maximum.reduceat(steps, np.arange(0, len(steps), half))
    sums = steps[: len(steps) // half * half].reshape(-1, half).sum(1)
    near = scipy.ndimage.maximum_filter1d(tops, 5)[: len(sums)]
    return bool(np.isfinite(tops).all() and (near < _GLITCH_SHARE * sums).all())


def negligible_step(samples: Array) -> float:
    """The square of a twentieth of the signal's range: too small a step to change a result.

    A solver's output has such steps, and no noise to hide them.
    """
    some = samples[:: 1 + len(samples) // 5000]
    some = some[np.isfinite(some)]
    return float(np.ptp(np.percentile(some, [10, 90])) / 20) ** 2 if len(some) else 0.0


def usual_shares(totals: Array) -> Array:
    """Each sensor's share of the power, from ``(sensors, windows)`` totals, 0 where not valid."""
    return np.array([np.median(row[row > 0]) if row.any() else 0 for row in _shares(totals)])


def silent_windows(totals: Array, usual: Array) -> Array:
    """Where a sensor has come loose, as it has far less than its usual share."""
    shares = _shares(totals)
    return (shares > 0) & (shares < _LOOSE * usual[:, None])


def _shares(totals: Array) -> Array:
    # A small power is added to all, so that their shares stay even when the machine is quiet.
    totals = (totals + 1e-3 * totals.mean(0).max()) * (totals > 0)
    return totals / (totals.sum(0) + 1e-300)
