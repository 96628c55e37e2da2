"""Sliding windows over a pressure signal, their spectra, and causal filters."""

import functools
import math
from dataclasses import dataclass

import numpy as np
import scipy
from numpy.lib.stride_tricks import sliding_window_view

from ..arrays import Array, find_runs, split_range
from ..errors import InputError
from ..parallel import map_threaded
from .settings import StallSettings, WindowSettings

_MIN_EXCESS_ORDER = 0.4  # ExcessPower reaches below the band, for stall cells and modal waves.
_MIN_WINDOW_SAMPLES, _MAX_WINDOW_SAMPLES = 32, 1_000_000
_MAX_WINDOW_CYCLES = 2000  # of the band's top; the reference spectrum costs their square
_MAX_SPECTROGRAM_VALUES = 32_000_000
_MAX_SEGMENTS = 48  # of a mean spectrum
_MAX_PEAK_ORDER = 400  # blade passing, with the largest number of blades that can be set
_FLOOR_BINS = 12  # at high frequencies, for the noise floor. The taper invalidates two of them.
_FLOOR_WEIGHTS = np.full(_FLOOR_BINS - 2, 1 / (_FLOOR_BINS - 2), np.float32)
_FILTER_ORDER = 5
_RESPONSE_CUTOFF = 1e-10  # of the impulse response's peak
_MAX_RESPONSE_SAMPLES = 10_000_000
_RESPONSES_PER_BLOCK = 7


@dataclass(frozen=True)
class Windows:
    """Window ``i`` holds the samples from ``i * step`` to ``i * step + length``."""

    per_revolution: float  # samples
    settings: WindowSettings

    def __post_init__(self) -> None:
        top, window = self.settings.band[1], self.settings.window
        if top >= (nyquist := self.per_revolution / 2):
            raise InputError(
                f"The band reaches engine order {top:g}, above the Nyquist limit of {nyquist:.3g}. "
                "Check the sample rate, the time's unit and the rpm, or lower the band."
            )
        if top * window > _MAX_WINDOW_CYCLES:
            raise InputError(
                f"The band's top order, {top:g}, times the window, {window:g}, is over "
                f"{_MAX_WINDOW_CYCLES:,}. Lower either."
            )
        if not _MIN_WINDOW_SAMPLES <= self.length <= _MAX_WINDOW_SAMPLES:
            raise InputError(
                f"A window has {self.length:,} samples, and must have {_MIN_WINDOW_SAMPLES} to "
                f"{_MAX_WINDOW_SAMPLES:,}. Check the sample rate and the rpm."
            )

    @functools.cached_property
    def length(self) -> int:
        return round(self.settings.window * self.per_revolution)

    @functools.cached_property
    def step(self) -> int:
        return max(round(self.settings.step * self.per_revolution), 1)

    @property
    def degree(self) -> int:
        """Of PolynomialR2. Beyond a quarter of the samples, the polynomial would fit any noise."""
        return min(self.settings.degree, self.length // 4)

    @property
    def overlap_count(self) -> int:
        """The number of windows that hold one sample."""
        return math.ceil(self.length / self.step)

    @property
    def orders_per_bin(self) -> float:
        return self.per_revolution / self.length

    @functools.cached_property
    def excess_bins(self) -> slice:
        """The Fourier bins that ExcessPower and the detector's power ratios are summed over."""
        first = max(self.find_bin(min(_MIN_EXCESS_ORDER, self.settings.band[0])), 2)
        return slice(first, max(self.find_bin(self.settings.band[1]), first) + 1)

    def find_bin(self, order: float) -> int:
        """Return the Fourier bin nearest to an engine order."""
        return min(round(order * self.length / self.per_revolution), self.length // 2 - 1)

    def count_windows(self, sample_count: int) -> int:
        return max((sample_count - self.length) // self.step + 1, 0)

    def count_steps(self, revolutions: float) -> int:
        return max(round(revolutions * self.per_revolution / self.step), 1)

    def get_centres(self, count: int) -> Array:
        """Return the centres of the first ``count`` windows, in samples."""
        return np.arange(count) * self.step + (self.length - 1) / 2

    def get_sample_range(self, run: slice) -> slice:
        return slice(run.start * self.step, (run.stop - 1) * self.step + self.length)

    def cut(self, samples: Array) -> Array:
        """Return a ``(windows, length)`` view of ``samples``."""
        if len(samples) < self.length + self.step:  # the monitor's usual case
            return samples[None, : self.length]
        return sliding_window_view(samples, self.length)[:: self.step]

    def split_blocks(self, count: int, block_samples: int = 1 << 16) -> list[slice]:
        """Split ``count`` windows into blocks that hold up to ``block_samples`` values."""
        return split_range(count, block_samples // self.length)


def compute_spectra(rows: Array, bin_count: int | None = None) -> Array:
    """Return each row's one-sided spectrum, with 0 for the mean and 1/2 for a unit sine."""
    spectra = np.empty((len(rows), bin_count or rows.shape[1] // 2 + 1), np.complex64)
    for block in split_range(len(rows), (1 << 16) // rows.shape[1]):
        # Remove the offset first, or single precision would lose the signal's digits.
        centred = (rows[block] - rows[block, :1]).astype(np.float32)
        spectra[block] = scipy.fft.rfft(centred, norm="forward")[:, :bin_count]
    spectra[:, 0] = 0
    return spectra


def apply_hann_window(spectra: Array) -> Array:
    """Return Hann-tapered amplitudes, by a convolution of the bins that drops the last."""
    tapered = 2 * spectra[..., :-1] - spectra[..., 1:]
    tapered[..., 1:] -= spectra[..., :-2]
    return tapered


def estimate_bin_frequencies(spectra: Array, tapered: Array, power: Array) -> Array:
    """Return the ``(windows, bins)`` frequency, in bins, of the wave that dominates each bin.

    A sine's untapered bins fall off as 1 over their distance from it, so three bins locate it.
    """
    frequencies = np.tile(np.arange(power.shape[1], dtype=np.float32), (len(power), 1))
    slope, tapered = spectra[..., :-2] - spectra[..., 2:], tapered[..., 1:]
    products = (slope.real * tapered.real + slope.imag * tapered.imag).mean(0)
    frequencies[:, 1:] += products / (power[:, 1:] + np.float32(1e-36))
    return frequencies


def compute_window_power(raw: Array, windows: Windows) -> tuple[Array, Array]:
    """Return the Hann power of ``(n, length)`` windows, 1 for a unit sine, and their noise floors.

    The ``(n, bins)`` power ends a little above the band, from where strong tones leak. The
    ``(n,)`` floor is the mean power at high frequencies, which stall hardly changes.
    """
    nyquist = windows.length // 2
    bin_count = min(round(1.75 * windows.excess_bins.stop), nyquist)
    floor_stop = max(min(nyquist * 2 // 3, 6 * bin_count), _FLOOR_BINS)
    bins = np.append(np.arange(bin_count + 1), np.arange(floor_stop - _FLOOR_BINS, floor_stop))
    power, noise_floor = np.empty((len(raw), bin_count), np.float32), np.empty(len(raw))

    def process_block(block: slice) -> None:
        squares = np.abs(apply_hann_window(compute_spectra(raw[block])[:, bins])) ** 2
        power[block] = squares[:, :bin_count]
        noise_floor[block] = squares[:, bin_count + 2 :] @ _FLOOR_WEIGHTS

    map_threaded(process_block, windows.split_blocks(len(raw)))
    return power, noise_floor


def count_spectrogram_bins(windows: Windows, count: int, settings: StallSettings) -> int:
    requested = round(settings.highest_order * windows.length / windows.per_revolution) + 1
    memory_limit = max(_MAX_SPECTROGRAM_VALUES // count, windows.excess_bins.stop)
    return min(requested, windows.length // 2 + 1, memory_limit)


def compute_spectrogram(raw: Array, windows: Windows, settings: StallSettings) -> Array:
    """Return the ``(bins, n)`` amplitudes of ``(n, length)`` windows less their mean (Fig. 4-6)."""
    bin_count = count_spectrogram_bins(windows, len(raw), settings)
    amplitudes = np.empty((bin_count, len(raw)), np.float32)

    def process_block(block: slice) -> None:
        spectra = compute_spectra(raw[block])[:, : bin_count + 1]
        if settings.taper == "hann":
            mirrored = np.hstack([spectra, spectra[:, -2:-1].conj()])
            values = np.abs(apply_hann_window(mirrored)[:, :bin_count])
        else:
            values = 2 * np.abs(spectra[:, :bin_count])
        if settings.amplitude_range:
            low, high = sorted(settings.amplitude_range)
            values[(values < low) | (values > high)] = 0
        amplitudes[:, block] = values.T

    map_threaded(process_block, windows.split_blocks(len(raw)))
    if 2 * (bin_count - 1) == windows.length:
        amplitudes[-1] /= 2  # The Nyquist bin has no mirror image.
    return amplitudes


def compute_mean_spectrum(
    samples: Array, per_revolution: float, revolutions: float
) -> tuple[Array, Array, int]:
    """Return orders, mean Hann power, and the number of segments of ``revolutions`` averaged.

    Unlike `scipy.signal.welch`, this skips segments with gaps and limits their number.
    """
    length = min(scipy.fft.next_fast_len(round(revolutions * per_revolution)), len(samples))
    segments = sliding_window_view(samples, length)[:: max(length // 2, 1)]
    total, count = np.zeros(length // 2), 0
    for segment in segments[:: 1 + len(segments) // _MAX_SEGMENTS]:
        if np.isfinite(segment.sum()):
            total += np.abs(apply_hann_window(compute_spectra(segment[None])))[0] ** 2
            count += 1
    return np.arange(length // 2) * per_revolution / length, total / max(count, 1), count


class CoarseSpectrogram:
    """The Hann power of windows that overlap by half, or of every ``stride``-th; 0 if invalid."""

    def __init__(
        self, pressure: Array, is_valid: Array, windows: Windows, max_order: float, stride: int = 0
    ) -> None:
        self._windows = windows
        self._stride = stride or max(windows.overlap_count // 2, 1)
        self.index = np.arange(0, is_valid.shape[1], self._stride)  # of these windows
        self.bin_count = windows.find_bin(max_order) + 1
        self.power = np.zeros((len(pressure), len(self.index), self.bin_count), np.float32)
        self.totals = np.zeros(self.power.shape[:2])  # over all frequencies
        peak_bin_count = min(windows.length // 2, windows.find_bin(_MAX_PEAK_ORDER) + 1)
        self._mean_power = np.zeros((len(self.index), peak_bin_count), np.float32)

        def process_block(block: slice) -> None:
            for sensor, samples in enumerate(pressure):
                raw = windows.cut(samples)[:: self._stride][block]
                power = np.abs(apply_hann_window(compute_spectra(raw))) ** 2
                power[~is_valid[sensor, self.index[block]]] = 0
                self.power[sensor, block] = power[:, : self.bin_count]
                self.totals[sensor, block] = power[:, 2:].sum(1)
                self._mean_power[block] += power[:, :peak_bin_count]

        map_threaded(process_block, windows.split_blocks(len(self.index)))
        valid_count = np.maximum(is_valid[:, self.index].sum(0), 1)
        self._mean_power /= valid_count[:, None]
        self.total = self.totals.sum(0) / valid_count  # the mean over the valid sensors

    def find_peaks(self, low: float, high: float) -> tuple[Array, Array]:
        """Return the order and the power of each window's strongest peak between two orders."""
        per_bin = self._windows.orders_per_bin
        last = int(min(np.ceil(high / per_bin), self._mean_power.shape[1] - 2))
        first = min(int(low / per_bin), last)
        peak = first + self._mean_power[:, first : last + 1].argmax(1)
        power = np.take_along_axis(self._mean_power, peak[:, None] + np.arange(-1, 2), 1)
        left, middle, right = np.sqrt(power.T.astype(float))
        # Under a Hann window, three amplitudes give a peak's position between the bins.
        offset = 2 * (right - left) / (left + 2 * middle + right + 1e-300)
        return (peak + offset) * per_bin, power.sum(1)

    def count_steps(self, revolutions: float) -> int:
        return max(round(self._windows.count_steps(revolutions) / self._stride), 1)

    def get_sample_range(self, run: slice) -> slice:
        first, last = self.index[[run.start, run.stop - 1]]
        return self._windows.get_sample_range(slice(first, last + 1))


class BandPass:
    """A streaming Butterworth filter that starts, and restarts after NaN, from a steady state.

    It convolves by FFT, because importing `scipy.signal` would delay every command's start.
    """

    def __init__(self, windows: Windows) -> None:
        self._design = windows.settings.band, windows.per_revolution
        self._history_size = len(_compute_impulse_response(*self._design)) - 1
        self._history: Array | None = None  # the samples that still have an effect
        self._offset = 0.0

    def __call__(self, samples: Array) -> Array:
        """Filter the next chunk."""
        is_finite = np.isfinite(samples)
        filtered = np.full(len(samples), np.nan)
        for run in find_runs(is_finite):
            if run.start:  # after a gap
                self._history = None
            block_size = _RESPONSES_PER_BLOCK * self._history_size
            for block in split_range(run.stop - run.start, block_size):
                filtered[run][block] = self._filter_block(samples[run][block])
        if not is_finite[-1]:
            self._history = None
        return filtered

    def _filter_block(self, samples: Array) -> Array:
        if self._history is None:
            self._history, self._offset = np.zeros(self._history_size), samples[0]
        extended = np.concatenate([self._history, samples - self._offset])
        self._history = extended[len(samples) :]
        size = scipy.fft.next_fast_len(len(extended), real=True)
        spectrum = scipy.fft.rfft(extended, size) * _compute_gains(*self._design, size)
        return scipy.fft.irfft(spectrum, size)[self._history_size : len(extended)]


@functools.lru_cache(8)
def _compute_gains(band: tuple[float, ...], per_revolution: float, size: int) -> Array:
    return scipy.fft.rfft(_compute_impulse_response(band, per_revolution), size)


@functools.lru_cache(4)
def _compute_impulse_response(band: tuple[float, ...], per_revolution: float) -> Array:
    """Move the analogue low-pass prototype to the band, and apply the bilinear transform."""
    low, high = np.tan(np.pi * np.array(band) / per_revolution)
    prototype = np.exp(1j * np.pi * (0.5 + (np.arange(_FILTER_ORDER) + 0.5) / _FILTER_ORDER))
    poles = np.concatenate([np.roots([1, -pole * (high - low), low * high]) for pole in prototype])
    decay_rate = np.log(np.abs((1 + poles) / (1 - poles)).max())
    length = round(np.log(_RESPONSE_CUTOFF) / decay_rate) + 2 * _FILTER_ORDER
    if length > _MAX_RESPONSE_SAMPLES:
        raise InputError(
            f"The band {band} needs an impulse response of {length:,} samples, and the limit is "
            f"{_MAX_RESPONSE_SAMPLES:,}. Widen it."
        )
    s = 1j * np.tan(np.pi * scipy.fft.rfftfreq(2 * length + 1))
    gains = (s * (high - low)) ** _FILTER_ORDER / np.prod([s - pole for pole in poles], 0)
    response = scipy.fft.irfft(gains, 2 * length + 1)[:length]
    return response - response.mean()  # Truncation would otherwise pass part of the offset.


def compute_trailing_min(values: Array, count: int, padding: float = 0) -> Array:
    """Return the minimum of the last ``count`` rows, with ``padding`` before the first."""
    return _reduce_trailing(np.minimum, values, count, padding)


def compute_trailing_max(values: Array, count: int) -> Array:
    """Return the maximum of the last ``count`` rows, with 0 before the first."""
    return _reduce_trailing(np.maximum, values, count, 0)


def _reduce_trailing(extreme: np.ufunc, values: Array, count: int, padding: float) -> Array:
    """Double the span in each pass. `scipy.ndimage` is slower along rows, and mishandles NaN."""
    reduced, span = values.copy(), 1
    while span < count:
        shift = min(span, count - span)
        reduced[shift:] = extreme(reduced[shift:], reduced[:-shift])
        reduced[:shift] = extreme(reduced[:shift], reduced.dtype.type(padding))
        span += shift
    return reduced


def compute_trailing_mean(values: Array, count: int) -> Array:
    """Return the mean of the last ``count`` rows, with 0 before the first."""
    if values.ndim == 1:  # A running sum would be inexact, as these values span many decades.
        return np.convolve(values, np.full(count, 1 / count))[: len(values)]
    return scipy.ndimage.uniform_filter1d(values, count, 0, None, "constant", 0, (count - 1) // 2)


def compute_trailing_quartile(values: Array, count: int, padding: float | None = None) -> Array:
    """Return the lower quartile of the last ``count`` values, updated at every tenth."""
    padded = np.append(np.full(count - 1, values[0] if padding is None else padding), values)
    past = sliding_window_view(padded, count)[::10, ::4]
    return np.partition(past, past.shape[1] // 4)[:, past.shape[1] // 4].repeat(10)[: len(values)]


def shift_values(values: Array, count: int) -> Array:
    """Return the value ``count`` steps earlier, or 0."""
    return np.append(np.zeros(count, values.dtype), values)[: len(values)]


def detrend_rows(rows: Array) -> Array:
    """Subtract each row's least-squares line."""
    ramp = np.linspace(-1, 1, rows.shape[-1])
    return rows - rows.mean(-1, keepdims=True) - (rows @ ramp)[..., None] * ramp / (ramp @ ramp)
