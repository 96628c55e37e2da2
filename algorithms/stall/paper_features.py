"""The paper's analysis of a record: its four features, their scaling, and K-means on them."""

import functools
import math
import warnings
from collections.abc import Mapping

import numpy as np
import scipy

from ..arrays import Array, compute_row_dots, split_range
from ..parallel import map_threaded, multiply_single_threaded
from .spectra import BandPass, Windows

FEATURES = ("FourierVariance", "SpectralEntropy", "PolynomialR2", "HistogramEntropy")
INDICATORS = ("BandRMS", "RevolutionCorrelation")
_MAX_FLOOR_SAMPLES = 200_000  # from which the entropy floor is estimated
_MAX_RESTART_POINTS = 500  # windows on which the restarts of K-means run
_MAX_SILHOUETTE_MEMBERS = 2048  # per cluster; with fewer, the silhouette is exact
_MAX_STABILITY_POINTS = 1500
_STABILITY_RUNS = 10  # for each K


def compute_record_features(
    pressure: Array, excess: Array, windows: Windows
) -> tuple[Array, Array]:
    """Return the ``(sensors, 4, n)`` features, and each sensor's entropy floor."""
    features = np.empty((len(pressure), len(FEATURES), excess.shape[1]))
    floors = np.empty(len(pressure))
    for sensor, samples in enumerate(pressure):
        filtered = windows.cut(BandPass(windows)(samples))
        floor = windows.settings.entropy_floor or _estimate_floor(filtered, excess[sensor], windows)
        features[sensor], floors[sensor] = compute_features(filtered, windows, floor), floor
    return features, floors


def average_sensors(values: Array) -> Array:
    """Return the mean over the finite sensors of ``(sensors, windows)``; NaN if none is."""
    counts = np.isfinite(values).sum(0)
    return np.where(counts, np.nansum(values, axis=0) / np.maximum(counts, 1), np.nan)


def _estimate_floor(filtered: Array, excess: Array, windows: Windows) -> float:
    """Return twice the 99th percentile of in-band amplitudes in the weakest tenth of windows."""
    usable = np.flatnonzero(np.isfinite(excess + filtered[:, 0] + filtered[:, -1]))
    if not len(usable):
        return 0.0
    weakest = usable[np.argsort(excess[usable])[: max(len(usable) // 10, 1)]]
    rows = filtered[weakest[:: 1 + len(weakest) * windows.length // _MAX_FLOOR_SAMPLES]]
    low, high = map(windows.find_bin, windows.settings.band)
    amplitudes = np.abs(scipy.fft.rfft(np.nan_to_num(rows))[:, low : high + 1])
    levels = amplitudes.mean(0)
    # A blade tone in the band would lift the floor above every burst.
    return 2 * float(np.percentile(amplitudes[:, levels <= 4 * np.median(levels)], 99))


def compute_features(filtered: Array, windows: Windows, entropy_floor: float) -> Array:
    """Return the ``(4, n)`` features of ``(n, length)`` filtered windows; NaN if one holds any."""
    ceiling = windows.settings.entropy_ceiling or np.inf
    features = np.full((len(FEATURES), len(filtered)), np.nan)

    def process_block(block: slice) -> None:
        rows = filtered[block]
        low = rows.min(1)
        span = rows.max(1) - low
        usable = slice(None) if span.min() > 0 else span > 0
        rows, low, span = rows[usable], low[usable, None], span[usable, None]
        if len(rows):
            # In units of its range, a window of any magnitude fits single precision.
            scale = 1 / span
            scaled = rows * scale
            single = scaled.astype(np.float32)
            amplitudes = np.abs(scipy.fft.rfft(single))
            features[:, block][:, usable] = (
                _compute_variance(amplitudes) * span[:, 0] ** 2,
                _compute_spectral_entropy(amplitudes, entropy_floor / span, ceiling / span),
                _compute_polynomial_r2(single, windows.degree),
                _compute_histogram_entropy(scaled, low * scale, windows.settings.bins),
            )

    map_threaded(process_block, windows.split_blocks(len(filtered)))
    return features


def _compute_variance(rows: Array) -> Array:
    return compute_row_dots(rows, rows) / rows.shape[1] - (rows.sum(1) / rows.shape[1]) ** 2


def _compute_spectral_entropy(amplitudes: Array, floor: Array, ceiling: Array) -> Array:
    """Evaluate Eq. 3-4 over the amplitudes between each window's floor and ceiling."""
    indices = np.flatnonzero(amplitudes > floor.astype(np.float32))
    window, values = indices // amplitudes.shape[1], amplitudes.take(indices)
    if ceiling[0, 0] < np.inf:
        is_counted = values <= ceiling[window, 0]
        window, values = window[is_counted], values[is_counted]
    fractions = values / np.bincount(window, values, len(amplitudes))[window]
    return -np.bincount(window, fractions * np.log(fractions), len(amplitudes)) + 0.0  # never -0


def _compute_polynomial_r2(rows: Array, degree: int) -> Array:
    """Return the fraction of each row's variance that an orthonormal polynomial basis explains."""
    # Polynomials are even or odd about the middle, so folding the window there halves the work.
    even, odd = _create_polynomial_bases(rows.shape[1], degree)
    left, right = rows[:, : even.shape[1]], rows[:, : -even.shape[1] - 1 : -1]
    even_part = multiply_single_threaded(even, (left + right).T)
    energies = np.concatenate([even_part, multiply_single_threaded(odd, (left - right).T)]) ** 2
    return energies[1:].sum(0) / (compute_row_dots(rows, rows) - energies[0])


@functools.lru_cache(2)
def _create_polynomial_bases(length: int, degree: int) -> tuple[Array, Array]:
    """Return the first halves of the even and the odd polynomials, by a three-term recurrence."""
    x = np.linspace(-1, 1, length)
    basis, norm = np.zeros((degree + 2, length)), 0.0
    basis[1] = length**-0.5
    for index in range(1, degree + 1):
        polynomial = x * basis[index] - norm * basis[index - 1]
        norm = np.sqrt((polynomial**2).sum())
        basis[index + 1] = polynomial / norm
    halves = basis[1:, : (length + 1) // 2].astype(np.float32)
    if length % 2:  # The fold counts the middle sample twice.
        halves[:, -1] /= 2
    return halves[::2].copy(), halves[1::2].copy()


def _compute_histogram_entropy(scaled: Array, low: Array, bin_count: int) -> Array:
    """Evaluate Eq. 5-7, overwriting ``scaled``. Only bins with several samples contribute."""
    count, length = scaled.shape
    scaled -= low
    scaled *= bin_count * (1 - 1e-13)
    bins = scaled.astype(np.int32)
    bins.sort()
    # Once sorted, a bin of q samples is a run of q - 1 repeats.
    repeats = np.zeros(count * length + 1, bool)
    np.equal(bins[:, 1:], bins[:, :-1], out=repeats[:-1].reshape(count, length)[:, 1:])
    edges = np.flatnonzero(repeats[1:] != repeats[:-1])
    terms = _create_entropy_table(length)[edges[1::2] - edges[::2] + 1]
    return math.log(length) - np.bincount(edges[::2] // length, terms, count) / length


@functools.lru_cache(2)
def _create_entropy_table(max_count: int) -> Array:
    counts = np.arange(max_count + 1)
    return counts * np.log(np.maximum(counts, 1))


def compute_indicators(samples: Array, windows: Windows) -> Array:
    """Return the ``(2, n)`` band RMS, and the autocorrelation at a lag of one revolution."""
    raw, filtered = windows.cut(samples), windows.cut(BandPass(windows)(samples))
    lag = round(windows.per_revolution)

    def process_block(block: slice) -> Array:
        centred = raw[block] - raw[block].mean(1, keepdims=True)
        late, early = centred[:, lag:], centred[:, :-lag]
        norm = np.sqrt(compute_row_dots(late, late) * compute_row_dots(early, early))
        with np.errstate(invalid="ignore"):
            return np.array([filtered[block].std(1), compute_row_dots(late, early) / norm])

    return np.hstack(map_threaded(process_block, windows.split_blocks(len(raw))))


def stack_features(columns: Mapping[str, Array]) -> Array:
    """Return the paper's four ``columns`` as ``(4, n)``, with all sensors' values in one row."""
    return np.array([columns[name].ravel() for name in FEATURES])


def find_limits(features: Array) -> Array:
    """Return the ``(4, 2)`` minimum and maximum of ``(4, n)`` features."""
    return np.column_stack([np.fmin.reduce(features, axis=1), np.fmax.reduce(features, axis=1)])


def scale_features(features: Array, limits: Array) -> Array:
    """Return ``(4, n)`` features as ``(n, 4)`` points, min-max scaled by ``limits``."""
    span = limits[:, 1] - limits[:, 0]
    return (features.T - limits[:, 0]) / np.where(span > 0, span, 1)


def run_kmeans(points: Array, cluster_count: int, seed: int, restarts: int = 5) -> Array:
    """Return labels in the order of the first feature. The k-means++ restarts run on a sample."""
    vq, random = scipy.cluster.vq, np.random.default_rng(seed)
    points = np.ascontiguousarray(points)
    sample = np.unique(points[:: 1 + len(points) // _MAX_RESTART_POINTS], axis=0)
    k = min(cluster_count, len(sample))
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # about empty clusters, which the last step drops
        starts = [vq.kmeans2(sample, k, 6, minit="++", seed=random)[0] for _ in range(restarts)]
    centres = min(starts, key=lambda start: (vq.vq(sample, start)[1] ** 2).sum())
    centres = vq.kmeans(points, centres, thresh=1e-7, check_finite=False)[0]
    return vq.vq(points, centres[np.lexsort(centres.T[::-1])], False)[0].astype(np.int32)


def compute_silhouettes(points: Array, labels: Array) -> Array:
    """Return each point's silhouette. Evenly spaced members represent a large cluster."""
    groups = [points[labels == label] for label in range(labels.max() + 1)]
    sizes = np.bincount(labels)
    if np.count_nonzero(sizes) < 2:
        return np.zeros(len(points))
    max_members = _MAX_SILHOUETTE_MEMBERS // (1 if len(points) < 10_000 else 4)
    groups = [group[:: 1 + len(group) // max_members] for group in groups]

    def compute_mean_distances(block: slice) -> Array:
        distances = (scipy.spatial.distance.cdist(points[block], group) for group in groups)
        return np.array([d.mean(1) if d.size else np.full(len(d), np.inf) for d in distances])

    means = np.hstack(map_threaded(compute_mean_distances, split_range(len(points), 256)))
    assigned = labels, np.arange(len(points))
    within = means[assigned] * sizes[labels] / np.maximum(sizes[labels] - 1, 1)
    means[assigned] = np.inf
    nearest = means.min(0)
    values = (nearest - within) / np.maximum(np.maximum(nearest, within), 1e-300)
    return values * (sizes[labels] > 1)


def compute_stability(points: Array, seed: int) -> dict[int, Array]:
    """Return, for K = 2 to 5, the mean silhouette of each of several single runs (Fig. 15)."""
    sample = points[:: 1 + len(points) // _MAX_STABILITY_POINTS]
    stability = {}
    for k in range(2, 6):
        runs = (run_kmeans(sample, k, seed + run, 1) for run in range(_STABILITY_RUNS))
        stability[k] = np.array([compute_silhouettes(sample, labels).mean() for labels in runs])
    return stability
