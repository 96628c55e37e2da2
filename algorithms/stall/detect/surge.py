"""Surge: a slow swing of the mean pressure that repeats, cycle after cycle."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import scipy

from ...arrays import Array, find_runs
from ..spectra import (
    compute_trailing_mean,
    compute_trailing_min,
    detrend_rows,
)
from . import criteria as c
from .evidence import EvidenceExtractor
from .shaft import MAINS, STEADY_TONE

LONGEST_CYCLE = 256  # revolutions
HISTORY = 6  # cycles before a swing that it is compared with
_LAGS = np.arange(8, 24)  # the cycles that are tried, in samples of each ever coarser copy
_MIDWAY_SHARE = 0.2  # of its time a swing spends in its middle half. Steps of load spend less.
_LOUDEST_HUM = c.UNMISTAKABLE**2  # size
_EDGE = 0.3  # of a window, on each side, that its mean leaves out
_MOST_CYCLES = 50  # from which a surge's frequency is taken
_PADDING = 32  # times the length, so that the spectrum of a few cycles is fine enough


class Surge(NamedTuple):
    """A value per window. The size and the order are dated back, and are 0 outside a surge."""

    size: Array
    order: Array
    is_proven: Array  # by this window and earlier ones
    is_hum: Array  # a swing that repeats, but was taken for hum


class _Swing(NamedTuple):
    """A stretch that repeats. Places and the cycle are counted in windows."""

    start: int
    proven: int  # from here on
    stop: int
    cycle: int
    size: float


class _Repetition(NamedTuple):
    """For one trial cycle, a value per sample, from the two cycles that end there."""

    swing: Array  # the size of the change over half a cycle
    mismatch: Array  # that of the change over a whole one
    repeats: Array  # whether the swing is large and the mismatch small


def window_means(raw: Sequence[Array]) -> Array:
    """``(sensors, windows)``: the pressure in the middle of each window."""
    edge = round(_EDGE * raw[0].shape[1])
    taper = np.hanning(raw[0].shape[1] - 2 * edge)  # A plain mean would alias the blade tone.
    return np.array([np.einsum("wn,n->w", one[:, edge:-edge], taper / taper.sum()) for one in raw])


def find_surge(means: Array, extractor: EvidenceExtractor, rpm: Array, mains: float) -> Surge:
    """From `window_means`, with NaN where a sensor is out. ``rpm`` has a value per window."""
    step = extractor.windows.step / extractor.windows.per_revolution  # revolutions
    means = _mean_pressure(means, extractor)
    count = len(means)
    found = Surge(np.zeros(count), np.zeros(count), np.zeros(count, bool), np.zeros(count, bool))
    for swing in sorted(_swings(means, step)):
        if not (_rests_at_two_levels(means, swing) or _rings_down(means, swing)):
            _mark(found, means, swing, step)
    for run in find_runs((found.size > 0) | found.is_proven):
        is_marked = found.size[run] > 0
        order = _strongest_order(means[run], step, found.order[run][is_marked])
        found.order[run] = order * is_marked
        is_too_fast = order > c.SURGE_ORDER
        is_hum = (
            not is_too_fast
            and _is_at_mains(_hertz(means[run], step, order, rpm[run]), mains)
            and _may_be_hum(means, step, order, found.size[run].max(), rpm)
        )
        if is_too_fast or is_hum:
            found.size[run] = found.order[run] = 0
            found.is_proven[run] = False
            found.is_hum[run] = is_hum
    return found


def lone_swings(means: Array, extractor: EvidenceExtractor) -> Array:
    """Per window, the size of a rise or dip of the mean that ends within the longest cycle.

    From the `window_means` of valid sensors. A step or a trend has none, as it does not come back.
    """
    means = _mean_pressure(means, extractor)
    width = extractor.windows.count_steps(LONGEST_CYCLE)
    # The first and last levels are taken to go on beyond the record.
    padded = np.pad(means, width, "edge")
    rise = scipy.ndimage.white_tophat(padded, width)
    dip = scipy.ndimage.black_tophat(padded, width)
    return np.maximum(rise, dip)[width:-width] ** 2 / 4


def _mean_pressure(means: Array, extractor: EvidenceExtractor) -> Array:
    """Over the valid sensors, each less its own level, in units of the healthy noise's RMS."""
    means = np.ma.masked_invalid(means) if np.isnan(means).any() else means
    means = np.asarray((means - means.mean(1, keepdims=True)).mean(0))
    return means / np.sqrt(extractor.reference.noise)


def _two_cycles(means: Array, start: int, cycle: int) -> Array:
    """Smoothed over a 24th of a cycle, against the noise."""
    return scipy.ndimage.uniform_filter1d(means[start : start + 2 * cycle], cycle // 24 + 1)


def _rests_at_two_levels(means: Array, swing: _Swing) -> bool:
    """As steps of load do."""
    last = _two_cycles(means, max(swing.proven - 2 * swing.cycle, swing.start), swing.cycle)
    low, high = np.percentile(last, [10, 90])
    is_midway = np.abs(last - (low + high) / 2) < (high - low) / 4
    return is_midway.mean() < _MIDWAY_SHARE


def _rings_down(means: Array, swing: _Swing) -> bool:
    early, late = np.array_split(means[swing.start : swing.proven], 2)
    return late.var() < early.var() / 2


def _mark(found: Surge, means: Array, swing: _Swing, step: float) -> None:
    start, proven, stop, cycle, size = swing
    found.is_proven[proven:stop] = True
    if start and not found.size[start]:  # It begins where the pressure first leaves its level.
        first = _two_cycles(means, start, cycle)
        start += int((np.abs(first - first[0]) > c.KEPT_SHARE * np.ptp(first)).argmax())
    if stop < len(means):  # Its end shows a cycle late.
        stop = max(stop - cycle, proven, start + 1)
    found.size[start:stop] = np.maximum(found.size[start:stop], size)
    found.order[start:stop] = np.maximum(found.order[start:stop], 1 / (cycle * step))


def _strongest_order(means: Array, step: float, tried: Array) -> float:
    """The spectrum's peak, from a little below the ``tried`` orders, which are only coarse."""
    means = means[: round(_MOST_CYCLES / (tried.max() * step))]
    orders = scipy.fft.rfftfreq(_PADDING * len(means), step)
    spectrum = np.abs(scipy.fft.rfft(detrend_rows(means), _PADDING * len(means)))
    return orders[(spectrum * (orders > 0.7 * tried.min())).argmax()]


def _hertz(means: Array, step: float, order: float, rpm: Array) -> float:
    """The frequency of a swing at about an ``order``.

    Surge and hum keep their frequency as the speed changes, so it is measured on even times.
    """
    if np.ptp(rpm) < STEADY_TONE * rpm[0]:
        return order * rpm[0] / 60
    seconds = np.cumsum(step * 60 / rpm)
    even, seconds_apart = np.linspace(seconds[0], seconds[-1], len(seconds), retstep=True)
    order = _strongest_order(np.interp(even, seconds, means), step, np.array([order]))
    return order * step / float(seconds_apart)


def _is_at_mains(hertz: float, mains: float) -> bool:
    return any(abs(hertz - one) < c.DRIFT / 4 * one for one in (*MAINS, mains))


def _may_be_hum(means: Array, step: float, order: float, size: float, rpm: Array) -> bool:
    """On a fast rotor hum is as slow as surge. It is never large, and is faint or always there."""
    if size >= _LOUDEST_HUM:
        return False
    if np.ptp(rpm) > c.DRIFT * rpm[0]:  # A change of speed moves hum to new orders.
        return True
    first = means[: round(2 * c.LASTING / step)]
    wave = np.exp(2j * np.pi * (order * step) * np.arange(len(first)))
    was_there = 2 * np.abs(np.mean((first - first.mean()) * wave)) ** 2 > c.KEPT_SHARE * size
    return size < c.STALLED or was_there


def _swings(means: Array, step: float) -> Iterator[_Swing]:
    """The stretches that change much over half of a cycle, and little over all of it.

    The same few lags are tried on the means, and then on copies that are each half as long.
    """
    count = len(means)
    stride = 1  # windows per sample of this copy
    while len(means) > 2 * _LAGS[0] and stride * step * _LAGS[0] < LONGEST_CYCLE:
        if np.ptp(means) ** 2 / 4 < c.DISTURBED:  # No swing can be large enough.
            return
        lags = _LAGS if stride == 1 else _LAGS[4:]  # The finer copy has covered the shortest.
        shortest = round(2 * c.LASTING / (step * stride))
        for lag, repetition in _repetitions(means, lags[2 * lags <= len(means)]):
            for *places, size in _proven(means, lag, shortest, repetition):
                start, proven, stop = (min(at * stride, count) for at in places)
                yield _Swing(start, proven, stop, lag * stride, size)
        means = np.convolve(np.pad(means, 1, "edge"), [0.25, 0.5, 0.25], "valid")[::2]
        stride *= 2


def _repetitions(values: Array, lags: Array) -> Iterator[tuple[int, _Repetition]]:
    """The lags at which a large swing repeats somewhere."""
    swing = _change(values, lags // 2, lags)
    is_large = swing.max(1) > c.DISTURBED
    lags, swing = lags[is_large], swing[is_large]
    mismatch = _change(values, lags, lags)
    repeats = (swing > c.DISTURBED) & (mismatch < c.REPEAT_SHARE * swing)
    for row in np.flatnonzero(repeats.any(1)):
        lag = int(lags[row])
        # A faster wave repeats at this lag too, but changes much from one sample to the next.
        per_sample = _change(values, np.array([1]), np.array([lag]))[0]
        is_smooth = per_sample < 2 * c.REPEAT_SHARE * swing[row]
        yield lag, _Repetition(swing[row], mismatch[row], repeats[row] & is_smooth)


def _proven(
    values: Array, lag: int, shortest: int, repetition: _Repetition
) -> Iterator[tuple[int, int, int, float]]:
    """The start, the place of proof, the stop and the size of each surge with a cycle of ``lag``.

    Noise and gusts repeat by chance. So a swing must dwarf what came before, or repeat for two more
    cycles. It is proven after half a cycle more if it is unmistakable, and otherwise after three,
    but never within ``shortest`` samples of its start.
    """
    swing, mismatch, repeats = repetition
    is_new = _earlier_mismatch(mismatch, lag) < c.REPEAT_SHARE * swing
    begins = repeats & (is_new | compute_trailing_min(repeats, 2 * lag))
    proves = (swing > c.UNMISTAKABLE) & compute_trailing_min(repeats, lag // 2)
    proves |= compute_trailing_min(repeats, 3 * lag)
    stop = 2 * lag - 1  # the first sample with two whole cycles
    for at in np.flatnonzero(begins).tolist():
        if at < stop:
            continue
        is_kept = swing > max(c.KEPT_SHARE * swing[at], c.DISTURBED / 2)
        stop = at + int(np.append((is_kept & (mismatch < 2 * swing))[at:], False).argmin())
        is_from_start = is_kept[lag:at].all() and mismatch[2 * lag - 1] < c.KEPT_SHARE * swing[at]
        is_from_start &= np.ptp(values[: lag // 2]) > 2 * c.KEPT_SHARE * np.ptp(values[: 2 * lag])
        cycles_seen = 2 if is_new[at] else 4
        start = 0 if is_from_start else max(at - cycles_seen * lag + 1, 0)
        earliest = min(max(at, start + shortest), stop)
        proven = earliest + int(np.append(proves[earliest:stop], True).argmax())
        # The record's end may leave a large one no time for its proof.
        if proven < stop or (stop == len(values) and swing[at] > c.STALLED):
            yield start, proven, stop, float(swing[at])


def _earlier_mismatch(mismatch: Array, lag: int) -> Array:
    """Per sample, the mean mismatch in the HISTORY before its two cycles, with a margin.

    The margin grows as less of that history lies in the record. With none the result is infinite.
    """
    cycles_seen = np.arange(1, len(mismatch) - lag + 1) / lag
    shortfall = HISTORY / cycles_seen
    mean = compute_trailing_mean(mismatch[lag:], HISTORY * lag) * np.maximum(shortfall, 1)
    least = compute_trailing_min(mean * np.maximum(shortfall, 2), lag, np.inf)
    return np.append(np.full(3 * lag, np.inf), least)[: len(mismatch)]


def _change(values: Array, lags: Array, counts: Array) -> Array:
    """Per lag, a quarter of the mean squared change over it, in the last ``counts`` samples.

    For a sine and a lag of half its cycle, that is its variance.
    """
    found = np.zeros((len(lags), len(values)))
    for row, lag, count in zip(found, lags.tolist(), counts.tolist(), strict=True):
        sums = np.square(values[lag:] - values[:-lag]).cumsum()
        row[lag:] = sums
        row[lag + count :] -= sums[:-count]
    return found / (4 * np.minimum(np.arange(1, len(values) + 1), counts[:, None]))
