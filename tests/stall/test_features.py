"""The paper's features, spectrogram and K-means, against independent implementations."""

import numpy as np
import pytest
import reference
from sklearn.cluster import KMeans
from sklearn.metrics import adjusted_rand_score, silhouette_samples
from stall_codes import get_values

from turboregimes.algorithms import find_regimes
from turboregimes.algorithms.stall.paper_features import FEATURES
from turboregimes.algorithms.stall.spectra import compute_trailing_max, compute_trailing_min
from turboregimes.algorithms.summary.stall_diagnostics import StallCode


@pytest.mark.parametrize(("rate", "rpm", "ceiling"), [(10_000, 3000, 0), (10_000, 4321, 9000)])
def test_features_equal_the_transcription(pressure, rate, rpm, ceiling):
    selected = pressure[180_000:195_000]
    result = find_regimes(selected, sample_rate=rate, rpm=rpm, entropy_ceiling=ceiling)
    expected = reference.compute_stall_features(
        selected, rate, rpm, result.entropy_floor, ceiling or np.inf
    )
    for name, values in zip(FEATURES, expected, strict=True):
        assert result.features[name] == pytest.approx(values, rel=1e-5, abs=1e-6), name


def test_features_are_causal(pressure):
    whole, start = (
        find_regimes(p, sample_rate=10_000, rpm=3000, entropy_floor=900)
        for p in (pressure, pressure[:189_000])
    )
    for name in FEATURES:
        assert start.features[name] == pytest.approx(
            whole.features[name][: len(start.time)], rel=1e-6
        )


@pytest.mark.parametrize("taper", ["rectangular", "hann"])
def test_spectrogram_gives_amplitude_of_sine(taper):
    revolutions = np.arange(20_000) / 200
    signal = (
        101_325
        + 3 * np.sin(2 * np.pi * 2.4 * revolutions)
        + 0.5 * np.sin(2 * np.pi * 9 * revolutions)
    )
    result = find_regimes(signal, sample_rate=10_000, rpm=3000, taper=taper, indicators=True)
    orders, amplitudes = result.spectrogram
    assert (orders[12], amplitudes.shape) == (pytest.approx(2.4), (501, 191))
    assert amplitudes[[0, 12, 45, 70], 7] == pytest.approx([0, 3, 0.5, 0], abs=1e-4)
    assert result.spectrum[1].max() == pytest.approx(3, rel=1e-4)
    assert result.features["BandRMS"][-1] == pytest.approx(3 / 2**0.5, rel=0.01)
    assert result.features["RevolutionCorrelation"][-1] == pytest.approx(-0.76, abs=0.03)
    masked = find_regimes(signal, sample_rate=10_000, rpm=3000, amplitude_range=(0.4, 0.6))
    assert np.flatnonzero(masked.spectrogram[1][:, 7]).tolist() == [45]


def test_clusters_and_silhouettes_match_scikit_learn(pressure):
    result = find_regimes(pressure, sample_rate=10_000, rpm=3000)
    other = KMeans(3, n_init=10, random_state=0).fit_predict(result.scaled)
    assert adjusted_rand_score(other, result.cluster) > 0.99
    assert result.silhouette == pytest.approx(
        silhouette_samples(result.scaled, result.cluster), abs=1e-6
    )
    assert list(result.stability) == [2, 3, 4, 5]
    assert np.median(result.stability[3]) == pytest.approx(result.silhouette.mean(), abs=0.02)


def test_fixed_limits_scale_the_features(pressure):
    result = find_regimes(pressure, sample_rate=10_000, rpm=3000, limits=[0, 1e8, 0, 4, 0, 2, 5, 7])
    assert result.scaled[:, 2] == pytest.approx(result.features["PolynomialR2"] / 2)


def test_short_window_lowers_the_degree():
    noise = np.random.default_rng(0).normal(size=4000)
    result = find_regimes(noise, sample_rate=1000, rpm=3000)
    assert get_values(result, StallCode.DEGREE_REDUCED)["used"] == 25
    assert result.features["PolynomialR2"].mean() < 0.5


def test_trailing_extremes_propagate_nan_only_to_the_spans_that_hold_it():
    values = np.array([1, 2, np.nan, 4, 5, 3, 7])
    missing = [np.nan] * 3
    np.testing.assert_array_equal(compute_trailing_min(values, 3, -1), [-1, -1, *missing, 3, 3])
    np.testing.assert_array_equal(compute_trailing_max(values, 3), [1, 2, *missing, 5, 7])
