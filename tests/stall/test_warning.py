"""The classifiers and the monitor."""

import sys
import tracemalloc

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from stall_codes import get_values

from turboregimes.algorithms import (
    InputError,
    StallMonitor,
    demo_fan,
    find_regimes,
    load_model,
    train_classifier,
)
from turboregimes.algorithms.summary.stall_diagnostics import StallCode

RIG = {"sample_rate": 10_000, "rpm": 3000}


def simulate_run(seed, **options):
    return demo_fan(n_sensors=1, seed=seed, **options).pressure[:, 0]


@pytest.fixture(scope="module")
def models(model):
    waveform = train_classifier(
        [simulate_run(1), simulate_run(2), simulate_run(3)], **RIG, kind="waveform"
    )
    return {"features": model, "waveform": waveform}


@pytest.mark.parametrize(("kind", "min_agreement"), [("features", 0.99), ("waveform", 0.97)])
def test_model_agrees_with_rule_on_unseen_runs(models, kind, min_agreement, tmp_path):
    models[kind].save(tmp_path / "model")
    model = load_model(tmp_path / "model")
    assert model.n_weights < 418_654 / 4
    for seed in (4, 5, 6):
        labels, predicted = (
            find_regimes(simulate_run(seed), **RIG, model=m) for m in (None, model)
        )
        assert (predicted.regime == labels.regime).mean() >= min_agreement
        assert predicted.probabilities.sum(1) == pytest.approx(1)


def test_whole_runs_are_held_out(models):
    counts = {name: np.sum(matrix) for name, matrix in models["waveform"].scores.items()}
    assert counts == {"training": 2 * 2991, "held_out": 2991}


@pytest.mark.parametrize("kind", ["features", "waveform"])
@settings(max_examples=5)
@given(cuts=st.lists(st.integers(0, 30_000), max_size=60))
def test_monitor_equals_the_batch_path_for_any_chunking(models, pressure, kind, cuts):
    samples = pressure[170_000:200_000].copy()
    samples[9000:9100] = np.nan
    batch, monitor, windows = (
        find_regimes(samples, **RIG, model=models[kind]),
        StallMonitor(models[kind]),
        [],
    )
    events = []
    for chunk in np.split(samples, sorted([*cuts, 1, 2])):
        events += monitor.push(chunk)
        windows += [results.probabilities for results in monitor.latest]
    np.testing.assert_allclose(np.vstack(windows), batch.probabilities, atol=1e-5)
    whole = StallMonitor(models[kind]).push(samples)
    assert [(e.time, e.regime) for e in events] == [(e.time, e.regime) for e in whole]


def test_one_warning_well_before_stall_from_past_samples_only(model, pressure):
    received = []
    events = StallMonitor(model, received.append).push(pressure)
    assert [event.name for event in events] == ["transition", "stall"]
    assert received == events
    assert 10 < events[0].time < 19 - 300 / 50
    changed = pressure.copy()
    changed[round(events[0].time * 10_000) + 1 :] = 0
    assert StallMonitor(model).push(changed)[0].time == events[0].time


@pytest.mark.parametrize("kind", ["features", "waveform"])
@pytest.mark.parametrize("rpm", [2940, 3060])
def test_no_false_alarm_off_speed(models, kind, rpm):
    assert (
        StallMonitor(models[kind]).push(simulate_run(7, rpm=rpm, transition_at=-1, stall_at=-1))
        == []
    )


@pytest.mark.parametrize("value", [0, 1000, np.nan, np.inf])
def test_dead_sensor_is_never_normal(model, pressure, value):
    samples = np.column_stack([pressure[:60_000]] * 2)
    samples[20_020:40_000, 1] = value
    for selected in (samples, samples[:, 1]):
        events = StallMonitor(model).push(selected)
        assert [event.name for event in events] == ["dead sensor", "normal"]
        assert events[0].time < 2.05


def test_monitor_keeps_constant_memory(model, pressure):
    monitor, sizes = StallMonitor(model), []
    tracemalloc.start()
    for chunk in pressure[:200_000].reshape(-1, 500):
        monitor.push(chunk)
        sizes.append(tracemalloc.get_traced_memory()[0])
    tracemalloc.stop()
    assert sizes[-1] < sizes[100] + 300_000  # The samples since are 1.2 MB.


def test_model_resamples_or_rejects_other_records(model, pressure):
    faster = find_regimes(
        simulate_run(8, sample_rate=25_000), sample_rate=25_000, rpm=3000, model=model
    )
    assert faster.stall_onset == pytest.approx(19, abs=0.1)
    assert get_values(faster, StallCode.RESAMPLED_FOR_MODEL) == {"count": 200}
    for samples, options, message in (
        (pressure[::2], {"sample_rate": 5000}, "below the model's"),
        (pressure, {"rpm": 2000}, "trained at 3000 rpm"),
        (pressure / 1000, {}, "same unit"),
    ):
        with pytest.raises(InputError, match=message):
            find_regimes(samples, **RIG | options, model=model)
    with pytest.raises(InputError, match="same unit"):
        StallMonitor(model).push(1000 * pressure)
    with pytest.raises(InputError, match="below the model's"):
        StallMonitor(model, sample_rate=5000)
    events = StallMonitor(model, sample_rate=25_000).push(simulate_run(8, sample_rate=25_000))
    assert [event.time for event in events] == pytest.approx([10.1, 19.2], abs=0.1)


def test_training_requires_stalled_windows_and_jax(monkeypatch):
    with pytest.raises(InputError, match="both normal and stalled"):
        train_classifier([simulate_run(0, revolutions=100)], **RIG)
    monkeypatch.setitem(sys.modules, "jax", None)
    with pytest.raises(InputError, match="'train' extra: pip install jax"):
        train_classifier([simulate_run(0, revolutions=100)], **RIG)


@pytest.mark.slow
def test_training_uses_supplied_onsets_on_short_captures():
    runs = [simulate_run(seed, revolutions=66, transition_at=-1, stall_at=60) for seed in range(4)]
    healthy = simulate_run(4, revolutions=66, transition_at=-1, stall_at=-1)
    options = {**RIG, "updates": 600, "hold_out": 0}
    model = train_classifier([healthy, *runs], onsets=[None, *[(0.8, 1.2)] * 4], **options)
    # The rule sees no transition here, so those labels can only be the user's.
    assert np.sum(model.scores["training"], 1).tolist() == [123 + 4 * 76, 4 * 40, 4 * 7]
    result = find_regimes(simulate_run(9, transition_at=-1), **RIG, model=model)
    assert result.stall_onset == pytest.approx(19, abs=0.1)
    for onsets, message in (
        ([1.2], "1 onsets for 4 runs"),
        ([60] * 4, "in seconds from the first"),
    ):
        with pytest.raises(InputError, match=message):
            train_classifier(runs, onsets=onsets, **options)
