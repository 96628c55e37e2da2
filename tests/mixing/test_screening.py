"""Transients, drifts and invalid snapshots, in a single pass and in incremental moments."""

import numpy as np
import pytest
from array_moments import compute_array_moments
from mixing_runs import NAMES, add_transient, simulate_planted_regions

from turboregimes.algorithms import Accumulator, InputError, cluster_mixing
from turboregimes.algorithms.diagnostics import Severity
from turboregimes.algorithms.mixing.moments import MAX_SEGMENTS
from turboregimes.algorithms.mixing.screening import screen_moments
from turboregimes.algorithms.summary.moments_diagnostics import MomentsCode, SnapshotStatus

STEPS = np.arange(200)
CORRUPTIONS = {
    "zero": (lambda v: v * 0, SnapshotStatus.OUTLIER),
    "initial condition": (lambda v: add_transient(v[None], 1)[0], SnapshotStatus.OUTLIER),
    "one array cut short": (
        lambda v: v * (np.arange(v.size).reshape(v.shape) % 8 != 7),
        SnapshotStatus.OUTLIER,
    ),
    "not a number": (lambda v: v * np.nan, SnapshotStatus.NOT_FINITE),
    "diverged": (lambda v: v * 40, SnapshotStatus.DIVERGED),
    "diverged at a point": (lambda v: np.vstack([v[:1] * 1e19, v[1:]]), SnapshotStatus.DIVERGED),
}


@pytest.fixture
def run():
    return simulate_planted_regions(0, autocorrelation=0.5, coherence=0.2)[0]


def analyse_values(values, **options):
    return cluster_mixing(values, names=NAMES, **{"n_clusters": 1} | options)


def get_values(result, code):
    (diagnostic,) = (item for item in result.diagnostics if item.code is code)
    return diagnostic.values


def accumulate_snapshots(values, flush_interval=7):
    accumulator = Accumulator(NAMES)
    for step, snapshot in enumerate(values):
        accumulator.add(step, snapshot)
        if step % flush_interval == flush_interval - 1:
            accumulator.moments()
    return accumulator.moments()


def test_stationary_runs_rarely_warn():
    runs = (
        simulate_planted_regions(seed, size=8, autocorrelation=0.7, coherence=0.5)[0]
        for seed in range(30)
    )
    results = [screen_moments(compute_array_moments(values, NAMES, 1.0 * STEPS)) for values in runs]
    severities = [{item.severity for item in result.diagnostics} for result in results]
    assert sum(Severity.WARNING in items for items in severities) <= 1


@pytest.mark.parametrize("length", [1, 4, 60])
def test_screening_excludes_the_transient(run, length):
    result = analyse_values(add_transient(run, np.clip(1 - STEPS / length, 0, 1)))
    cut = len(result.left_out)
    assert result.left_out.tolist() == list(range(cut))
    assert length - 1 <= cut <= length + 10
    assert result.moments.covariance == pytest.approx(
        analyse_values(run[cut:]).moments.covariance, 0.1
    )
    assert get_values(result, MomentsCode.TRANSIENT_EXCLUDED) == {
        "count": cut,
        "total": 200,
        "end": cut,
    }


def test_screening_excludes_a_transient_with_a_constant_spatial_mean():
    run = simulate_planted_regions(1, autocorrelation=0.5, coherence=0.5)[0]
    offset = 0.08 * np.outer(STEPS < 30, [1, -1, 0, 0])[:, None]
    run[:, 40:60] += offset
    run[:, 60:80] -= offset
    assert 25 <= len(analyse_values(run).left_out) <= 50


@pytest.mark.parametrize("fraction", [0.2 * STEPS / 200, 0.1 * (STEPS > 140), np.exp(-STEPS / 150)])
def test_drift_is_the_first_diagnostic(run, fraction):
    result = analyse_values(add_transient(run, fraction))
    assert result.diagnostics[0].code is MomentsCode.DRIFT
    assert "RECORD_SUFFICIENT" not in [item.code.name for item in result.diagnostics]


@pytest.mark.parametrize("step", [0, 77, 199])
@pytest.mark.parametrize("kind", CORRUPTIONS)
def test_screening_excludes_and_reports_an_invalid_snapshot(run, kind, step):
    expected = analyse_values(np.delete(run, step, 0))
    corrupt, status = CORRUPTIONS[kind]
    run[step] = corrupt(run[step])
    result = analyse_values(run)
    assert result.left_out.tolist() == [step]
    assert result.moments.covariance == pytest.approx(expected.moments.covariance, abs=1e-12)
    if step == 0 and status is SnapshotStatus.OUTLIER:
        assert get_values(result, MomentsCode.TRANSIENT_EXCLUDED)["count"] == 1
    else:
        values = get_values(result, MomentsCode.SNAPSHOTS_EXCLUDED)
        assert (values["status"], values["indices"]) == (status, [[step, step]])


def test_screening_excludes_a_divergence_from_its_onset(run):
    run[170:, :3] *= 3.0 ** np.arange(1, 31)[:, None, None]
    assert analyse_values(run).left_out.tolist() == list(range(170, 200))


def test_screening_excludes_only_the_failed_probe(run):
    run[120:, :12] = -1e300
    result = analyse_values(run)
    assert (len(result.left_out), result.n_dead) == (0, 12)


def test_screening_excludes_a_cold_restart_and_trailing_zeros(run):
    run = add_transient(run, (STEPS >= 60) * np.exp(-np.abs(STEPS - 60) / 4))
    run[140:] = 0
    assert (
        {*range(60, 66), *range(140, 200)} <= {*analyse_values(run).left_out} <= {*range(60, 200)}
    )


def test_constant_first_half_keeps_every_location(run):
    run[:100] = run.mean(0)
    assert analyse_values(run).n_live == 120


def test_screening_keeps_periodic_pulses(run):
    assert not len(analyse_values(add_transient(run, 0.5 * (STEPS % 20 == 9))).left_out)


def test_keep_all_includes_every_snapshot_with_warnings(run):
    run[50] = 0
    result = analyse_values(add_transient(run, STEPS < 5), keep_all=True)
    assert not len(result.left_out)
    assert get_values(result, MomentsCode.INVALID_SNAPSHOTS_INCLUDED)["times"] == [[50, 50]]
    assert get_values(result, MomentsCode.TRANSIENT_INCLUDED) == {"start": 0, "end": 5}


@pytest.mark.parametrize("scale", [1e17, 1e19])
def test_large_values_keep_every_location(run, scale):
    assert analyse_values((scale * run).astype(np.float32), fuel="xi", n_clusters=3).n_live == 120


def test_values_above_the_missing_value_threshold_are_rejected(run):
    with pytest.raises(InputError, match="finite"):
        analyse_values((3e21 * run).astype(np.float32), fuel="xi", n_clusters=3)


def test_effective_samples_follow_the_weights():
    times = np.r_[np.arange(10.0), 9 + 1e-3 * np.arange(1, 191)]
    result = analyse_values(simulate_planted_regions(0)[0], times=times)
    assert np.median(result.effective_samples) == pytest.approx(10.4, abs=0.1)


@pytest.mark.parametrize("kind", [*CORRUPTIONS, "not a number at a point"])
def test_accumulator_excludes_an_invalid_snapshot(run, kind):
    expected = analyse_values(np.delete(run, 83, 0)).moments
    run[83, 0, 0] = np.nan
    if kind in CORRUPTIONS:
        run[83] = CORRUPTIONS[kind][0](run[82])
    moments = accumulate_snapshots(run)
    assert moments.covariance == pytest.approx(expected.covariance, abs=1e-12)
    assert cluster_mixing(moments, n_clusters=1).left_out.tolist() == [83]


@pytest.mark.slow
def test_accumulator_accepts_a_lasting_change(run):
    assert len(accumulate_snapshots(add_transient(run, 0.5 * (STEPS >= 100)), 1).times) >= 196


@pytest.mark.parametrize("length", [3, 20, 50])
def test_screening_excludes_the_segments_of_a_transient(run, length):
    moments = accumulate_snapshots(add_transient(run, 0.5 * (length > STEPS)))
    result = cluster_mixing(moments, n_clusters=1)
    cut = len(result.left_out)
    assert len(moments.segments) == MAX_SEGMENTS
    assert length <= cut <= 2 * length + 8
    assert result.moments.covariance == pytest.approx(analyse_values(run[cut:]).moments.covariance)
    assert result.moments.observations.times.min() == cut


@pytest.mark.parametrize("step_count", [5, 6, 7])
def test_short_series_rarely_lose_a_snapshot(step_count):
    runs = np.random.default_rng(0).dirichlet([1, 1, 1], (100, step_count, 12))
    moments = (compute_array_moments(run, "abc", np.arange(float(step_count))) for run in runs)
    assert sum(len(screen_moments(item).left_out) > 0 for item in moments) <= 2
