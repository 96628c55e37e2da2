"""The single pass, and merging its results."""

import doctest
import tracemalloc
from itertools import pairwise
from types import SimpleNamespace

import numpy as np
import pytest
from array_moments import compute_array_moments
from hypothesis import given
from hypothesis import strategies as st
from scipy.ndimage import gaussian_filter1d
from scipy.signal import lfilter

from turboregimes.algorithms import Accumulator, InputError
from turboregimes.algorithms.mixing import accumulator as accumulator_module
from turboregimes.algorithms.mixing import packed
from turboregimes.algorithms.mixing.geometry import Geometry
from turboregimes.algorithms.mixing.moments import compute_weights
from turboregimes.algorithms.mixing.sums import SeriesSchema, compute_moments, split_into_tiles


def create_uneven_series(seed, count=90):
    random = np.random.default_rng(seed)
    return random.uniform(1, 2, count).cumsum() * 1e-7, random.random((count, 5, 3))


def assert_equal_moments(first, second):
    for name in ("times", "weights", "mean", "covariance", "jumps", "head", "tail"):
        assert getattr(first, name) == pytest.approx(getattr(second, name), rel=1e-10, abs=1e-15)


def test_snapshots_are_weighted_by_their_intervals():
    times, values = create_uneven_series(0)
    moments = compute_array_moments(values, "abc", times)
    weights = np.diff(times, prepend=2 * times[0] - times[1])
    assert pytest.approx(np.average(values, 0, weights)) == moments.mean.T
    expected = np.cov(values[:, 2].T, aweights=weights, bias=True)
    assert packed.unpack(moments.covariance)[2] == pytest.approx(expected)


@pytest.mark.parametrize("times", [[0, 1, 2, 50, 51, 52], [0, 60, 61, 62, 63], [0, 1, 2, 3, 90]])
def test_weights_count_a_gap_as_one_step(times):
    assert (compute_weights(np.array(times, float), np.array(times, float)) == 1).all()


def test_variance_of_small_fluctuations_is_precise():
    values = 0.9999 + 1e-9 * np.random.default_rng(0).normal(size=(500, 3, 2))
    variance = packed.extract_diagonal(
        compute_array_moments(values, "ab", np.arange(500.0)).covariance
    )
    assert pytest.approx(values.var(0), rel=1e-9, abs=0) == variance.T


@given(seed=st.integers(0, 99), cut=st.integers(1, 89))
def test_merged_parts_equal_a_single_pass(seed, cut):
    times, values = create_uneven_series(seed)
    early, late = (
        compute_array_moments(values[s], "abc", times[s]) for s in (slice(cut), slice(cut, None))
    )
    assert_equal_moments(late.merge(early), compute_array_moments(values, "abc", times))


def test_accumulator_skips_duplicate_times():
    times, values = create_uneven_series(1)
    accumulator = Accumulator("abc")
    for step in [0, 1, 1, *range(40), *range(30, 90)]:
        accumulator.add(times[step], values[step])
        if step % 13 < 2:
            accumulator.moments()
    assert_equal_moments(accumulator.moments(), compute_array_moments(values, "abc", times))


def test_accumulator_docstring_example():
    failed, attempted = doctest.testmod(accumulator_module)
    assert attempted > failed == 0


def test_merge_rejects_overlapping_times():
    times, values = create_uneven_series(2)
    first, second = (
        compute_array_moments(values[s], "abc", times[s]) for s in (slice(50), slice(40, None))
    )
    assert first.merge(first) is first
    with pytest.raises(InputError, match="count twice"):
        first.merge(second)
    with pytest.raises(InputError, match="count twice"):
        first.merge(compute_array_moments(values[:50, :, ::-1], "abc", times[:50]))


def test_effective_samples_follow_the_autocorrelation():
    values = lfilter([1], [1, -0.8], np.random.default_rng(0).normal(size=(9000, 20, 2)), axis=0)
    effective = compute_array_moments(values, "ab", np.arange(9000.0)).compute_effective_samples()
    assert effective.mean() == pytest.approx(1000, rel=0.03)


def test_effective_samples_are_independent_of_the_sampling_rate():
    smooth = gaussian_filter1d(np.random.default_rng(0).normal(size=(20_000, 20, 2)), 20, axis=0)
    for stride in (1, 5, 25):
        values = smooth[::stride]
        effective = compute_array_moments(
            values, "ab", np.arange(len(values))
        ).compute_effective_samples()
        # The autocorrelation of this filter integrates to 2 sqrt(pi) times its width.
        assert effective.mean() == pytest.approx(20_000 / (40 * np.sqrt(np.pi)), rel=0.15)


def test_merge_accepts_any_tracer_order():
    times, values = create_uneven_series(3)
    early = compute_array_moments(values[:40], "abc", times[:40])
    late = compute_array_moments(values[40:, :, [2, 0, 1]], "cab", times[40:])
    assert_equal_moments(early.merge(late), compute_array_moments(values, "abc", times))


def test_memory_does_not_grow_with_the_steps():
    def measure_peak(tile_count):
        tiles = (np.random.default_rng(0).random((4, 32, 3000)) for _ in range(tile_count))
        schema = SeriesSchema(tuple("abcd"), Geometry.from_weights(3000))
        times = np.arange(32.0 * tile_count)
        tracemalloc.start()
        compute_moments(SimpleNamespace(schema=schema, times=times, read_tiles=lambda _: tiles))
        size = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return size

    assert measure_peak(200) < 1.3 * measure_peak(10)


def test_merge_accepts_interleaved_steps_only_with_consistent_weights():
    times, values = np.arange(90.0), create_uneven_series(4)[1]
    even, odd = (compute_array_moments(values[s::2], "abc", times[s::2]) for s in (0, 1))
    assert even.merge(odd).mean == pytest.approx(compute_array_moments(values, "abc", times).mean)
    with pytest.raises(InputError, match="lie between"):
        even.merge(compute_array_moments(values[1:2], "abc", times[1:2]))
    with pytest.raises(InputError, match="in order"):
        Accumulator("abc", even).add(1, values[1])


def test_merge_fills_a_long_gap():
    times, values = np.arange(90.0), create_uneven_series(5)[1]
    early, middle, late = (
        compute_array_moments(values[s : s + 30], "abc", times[s : s + 30]) for s in (0, 30, 60)
    )
    whole = compute_array_moments(values, "abc", times)
    assert early.merge(late).merge(middle).covariance == pytest.approx(whole.covariance)


@pytest.mark.parametrize("gap_length", [1, 2, 4, 9])
@pytest.mark.parametrize("size", [1, 3, 50])
def test_merging_in_reverse_order_closes_the_gap_exactly(gap_length, size):
    times, values = np.arange(90.0), create_uneven_series(6)[1]
    moments = compute_array_moments(values[60:], "abc", times[60:])
    edges = [*range(0, 60 - gap_length, size), *range(60 - gap_length, 61)]
    for start, stop in pairwise(edges):
        moments = moments.merge(compute_array_moments(values[start:stop], "abc", times[start:stop]))
    expected = compute_array_moments(values, "abc", times)
    for name in ("weights", "mean", "covariance"):
        assert getattr(moments, name) == pytest.approx(getattr(expected, name), rel=1e-10)


@pytest.mark.parametrize("location_count", [1, 9000, 90_000, 2_000_000])
@pytest.mark.parametrize("snapshot_count", [1, 7, 17, 200, 271, 50_000])
def test_tiles_cover_the_series_and_the_first_is_long_enough_to_hash(
    snapshot_count, location_count
):
    parts = split_into_tiles(np.arange(snapshot_count), location_count)
    assert np.concatenate(parts).tolist() == [*range(snapshot_count)]
    assert len(parts[0]) >= min(6, snapshot_count)
    assert max(map(len, parts)) <= max(16, 2**21 // location_count)
