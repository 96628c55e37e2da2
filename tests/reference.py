"""Direct transcriptions of both papers: the references for the optimised implementations."""

import numpy as np
from numpy.polynomial import Chebyshev
from scipy import signal, stats


def compute_scales(covariance, scaling):
    sigma = np.sqrt(np.diag(covariance))
    return {"none": np.ones_like(sigma), "auto": sigma, "pareto": np.sqrt(sigma)}[scaling]


def compute_components(covariance, q):
    values, vectors = np.linalg.eigh(covariance)
    return values[::-1][:q], vectors[:, ::-1][:, :q]


def compute_s_pca(first, second, q):
    """Evaluate Eq. 9 for two scaled covariance matrices."""
    (l1, a1), (l2, a2) = compute_components(first, q), compute_components(second, q)
    overlap = sum(l1[i] * l2[j] * (a1[:, i] @ a2[:, j]) ** 2 for i in range(q) for j in range(q))
    return overlap / (l1 @ l2)


def compute_s_dist(mean, covariance, other_mean, scaling, q, sigma):
    """Evaluate Eq. 10 and 11 for a cluster's moments and a location's ``other_mean``."""
    d = compute_scales(covariance, scaling)
    values, vectors = compute_components(covariance / np.outer(d, d), q)
    inverse = vectors @ np.diag(1 / np.maximum(values, 1e-3 * values[0])) @ vectors.T
    difference = (other_mean - mean) / d
    return 2 * (1 - stats.norm.cdf(np.sqrt(difference @ inverse @ difference), scale=sigma))


def compute_similarities(values, labels, q, alpha=0.67, scaling="pareto", sigma=1.0):
    """Return ``(locations, clusters)`` by Eq. 3, 5, 8 and 12, from each cluster's stacked rows."""
    series = list(values.astype(float).transpose(1, 0, 2))
    means = np.array([x.mean(0) for x in series])
    raw = np.array([np.cov(x.T, bias=True) for x in series])
    rows = [
        (x - m) / compute_scales(c, scaling) for x, m, c in zip(series, means, raw, strict=True)
    ]
    similarities = np.empty((len(series), labels.max() + 1))
    for k in range(labels.max() + 1):
        members = np.flatnonzero(labels == k)
        stacked = np.vstack([rows[m] for m in members])
        cluster = stacked.T @ stacked / len(stacked)
        for m, x in enumerate(rows):
            s_dist = compute_s_dist(
                means[members].mean(0), raw[members].mean(0), means[m], scaling, q, sigma
            )
            similarities[m, k] = (
                alpha * compute_s_pca(cluster, x.T @ x / len(x), q) + (1 - alpha) * s_dist
            )
    return similarities


def compute_stall_features(pressure, rate, rpm, floor, ceiling=np.inf):
    """Return the ``(4, windows)`` features, computed one window at a time."""
    rotor = rpm / 60
    sections = signal.butter(5, [rotor, 8 * rotor], "bandpass", fs=rate, output="sos")
    filtered = signal.sosfilt(sections, pressure, zi=signal.sosfilt_zi(sections) * pressure[0])[0]
    length, step = round(5 * rate / rotor), round(0.5 * rate / rotor)
    x, rows = np.arange(length), []
    for start in range(0, len(filtered) - length + 1, step):
        window = filtered[start : start + length]
        amplitudes = np.abs(np.fft.rfft(window))
        in_range = amplitudes[(amplitudes > floor) & (amplitudes <= ceiling)]
        fractions = in_range / in_range.sum()
        residual = window - Chebyshev.fit(x, window, 50)(x)
        counts = np.histogram(window, 5000)[0]
        probabilities = counts[counts > 0] / length
        rows.append(
            [
                amplitudes.var(),
                -(fractions * np.log(fractions)).sum(),
                1 - (residual**2).sum() / ((window - window.mean()) ** 2).sum(),
                -(probabilities * np.log(probabilities)).sum(),
            ]
        )
    return np.array(rows).T


def compute_favre_moments(values, density):
    """Return the mean and the variance in time of ``(snapshots, locations, tracers)``."""
    mean = (density[..., None] * values).sum(0) / density.sum(0)[:, None]
    return mean, (density[..., None] * (values - mean) ** 2).sum(0) / density.sum(0)[:, None]


def compute_unmixedness(fuel, weights):
    """Return the unmixedness of all ``fuel`` values together, and their mean."""
    weights = np.broadcast_to(weights, fuel.shape)
    mean = np.average(fuel, weights=weights)
    return np.average((fuel - mean) ** 2, weights=weights) / (mean * (1 - mean)), mean
