"""Synthetic runs whose statistics are known exactly, and accessors for a result's diagnostics."""

import numpy as np
from scipy.signal import lfilter

NAMES = ("A", "B", "C", "xi")
# Each region's mean, and the response of its tracers to three noise sources. The sum stays 1.
MEANS = np.array([[0.4, 0.3, 0.2, 0.1], [0.2, 0.2, 0.4, 0.2], [0.2, 0.5, 0.25, 0.05]])
MODES = 0.01 * np.array(
    [
        [[2, -3, 0, 1], [1, 1, -2, 0], [-0.5, 0, 0, 0.5]],  # A carries, B leans
        [[-2, -2, 3, 1], [1, -1, 0, 0], [0, 0, -0.5, 0.5]],  # C carries; A and B tie
        [[-3, 2, 0, 1], [0, 2, -2, 0], [0, -0.5, 0, 0.5]],  # B carries, A leans
    ]
)
COVARIANCES = MODES.transpose(0, 2, 1) @ MODES


def generate_noise(random, autocorrelation, n_steps, *shape):
    """Return stationary AR(1) noise of unit variance, with the shape ``(n_steps, *shape)``."""
    white = random.normal(size=(n_steps + 100, *shape))
    return lfilter([np.sqrt(1 - autocorrelation**2)], [1, -autocorrelation], white, axis=0)[100:]


def simulate_planted_regions(
    seed, n_steps=200, size=40, autocorrelation=0.0, coherence=0.0, regions=(0, 1, 2)
):
    """Return the values and each point's region. ``coherence`` is the common variance fraction."""
    random, labels = np.random.default_rng(seed), np.repeat(regions, size)
    common = generate_noise(random, autocorrelation, n_steps, 1, 3)
    independent = generate_noise(random, autocorrelation, n_steps, len(labels), 3)
    sources = np.sqrt(coherence) * common + np.sqrt(1 - coherence) * independent
    return MEANS[labels] + np.einsum("nms,msp->nmp", sources, MODES[labels]), labels


def add_transient(values, fractions):
    """Blend each snapshot with its ``fractions`` of the pure first tracer."""
    fractions = np.reshape(fractions, (-1, 1, 1))
    return (1 - fractions) * values + fractions * np.eye(values.shape[2])[0]


def find_contradictions(result, values):
    """Return the carriers and leaning streams that either half of the snapshots contradicts."""
    contradictions, fuel = [], result.streams.fuel
    for half in np.array_split(np.delete(values, result.left_out, 0).astype(float), 2):
        half -= half.mean(0)
        with_fuel = np.einsum("nmp,nm->mp", half, half[..., fuel])
        for index, cluster in enumerate(result.clusters):
            covariance = with_fuel[result.labels == index].mean(0)
            for sign, named in ((1, cluster.carriers), (-1, cluster.leaning_streams)):
                signed = dict(zip(result.names, sign * covariance, strict=True))
                del signed[result.names[fuel]]
                strongest = max(signed, key=signed.get)
                if named and (strongest not in named or min(map(signed.get, named)) <= 0):
                    contradictions.append((index, named, strongest))
    return contradictions


def make_duct_grid(columns=24, rows=10):
    """Return ``(points, 3)`` in the plane z = 0, with x from 0 to 1 and y from 0 to 0.5."""
    y, x = np.meshgrid(np.linspace(0, 0.5, rows), np.linspace(0, 1, columns), indexing="ij")
    return np.column_stack([x.ravel(), y.ravel(), 0 * x.ravel()])


def simulate_duct(
    seed, points, n_steps=200, autocorrelation=0.6, decay=2.0, port=0.4, point_noise=0.15
):
    """Return skewed, bounded tracers whose eddies are correlated in space and time.

    The fuel mixes out along x at the rate ``decay``, and C enters at x = ``port``.
    ``point_noise`` is the amplitude of the spatially uncorrelated noise.
    """
    random, (x, y, _) = np.random.default_rng(seed), points.T
    wavenumbers = np.random.default_rng(0).normal(0, 7, (12, 2))
    eddies = np.cos(wavenumbers @ [x, y] + np.arange(12)[:, None]) / 6**0.5
    levels = [
        0 * x,
        np.sin(8 * y) * np.exp(-x),
        2.5 * np.tanh(8 * (x - port)) - 2,
        -2.3 + 2.5 * np.exp(-decay * x) * np.cos(12 * (y - 0.25)),
    ]
    fluctuations = 0.5 * generate_noise(random, autocorrelation, n_steps, 4, 12) @ eddies
    fluctuations += point_noise * generate_noise(random, autocorrelation, n_steps, 4, len(x))
    amounts = np.exp(levels + fluctuations * np.exp(-decay * x / 2)).swapaxes(1, 2)
    return amounts / amounts.sum(2, keepdims=True)


def get_codes(diagnostics):
    return [diagnostic.code for diagnostic in diagnostics]


def get_values(diagnostics, code):
    """Return the values of each diagnostic that has ``code``."""
    return [diagnostic.values for diagnostic in diagnostics if diagnostic.code is code]
