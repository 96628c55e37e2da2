"""Train a classifier on whole runs, labelled by the rule or by the user."""

import itertools
from collections.abc import Sequence
from dataclasses import asdict, replace
from typing import Any, NamedTuple

import numpy as np
import scipy
from numpy.typing import ArrayLike

from ..arrays import Array
from ..errors import InputError, import_library
from ..parameters import accept_settings
from . import classifier
from .analysis import Progress, analyse_recording
from .classifier import Model, SensorStream
from .detect.quality import UNEXPLAINED, VALID
from .detect.reference_spectrum import ReferenceSpectrum
from .paper_features import find_limits, stack_features
from .recording import Recording
from .result import StallResult
from .settings import (
    NORMAL,
    STALL,
    TRANSITION,
    UNKNOWN,
    StallSettings,
    TrainingSettings,
    WindowSettings,
)
from .spectra import compute_window_power

# Of a run, in seconds from its first sample: None if it is healthy, the stall's onset, or the
# transition's and the stall's, of which either may be None.
Onsets = float | tuple[float | None, float | None] | None

_SPEED_FACTORS = (1.0, 0.98, 1.02)  # Runs are augmented as if the rotor were off its speed.
_MAX_EXAMPLES = 60_000
_MAX_REFERENCE_EXCESS = 2  # ExcessPower of the normal windows that give the healthy spectrum
_BATCH_SIZE = 128
_MIN_CLASS_FRACTION = 0.05  # of a batch, for each regime
_LEARNING_RATE = 4e-3
_FILTER_RATE_FACTOR = 0.05  # At the full learning rate the filter bank learns the training noise.


class _LabelledRun(NamedTuple):
    result: StallResult
    labels: Array  # (sensors, windows) regimes


@accept_settings(StallSettings, TrainingSettings)
def train_classifier(
    runs: Sequence[ArrayLike],
    *,
    sample_rate: float,
    rpm: float,
    onsets: Sequence[Onsets] | None = None,
    progress: Progress = lambda fraction: None,
    **settings: Any,
) -> Model:
    """Train a classifier on several records of one machine, labelled by `find_regimes` or by you.

    Parameters
    ----------
    runs : sequence of (samples,) or (samples, sensors)
        Pressures, all in one unit. Some must go into stall.
    sample_rate : float
        In hertz.
    rpm : float
        The rotor's speed, in revolutions per minute.
    onsets : sequence, optional
        Your own labels, for each run in seconds from its first sample: the stall's onset, a pair
        of the transition's and the stall's, or None for a healthy run.
    progress : callable, optional
        Receives the completed fraction, from 0 to 1.

    Returns
    -------
    Model
        For `find_regimes` and `StallMonitor`, or to save.
    """
    training = TrainingSettings.pop_from(settings)
    validated = StallSettings.from_options(settings)
    recordings = [Recording(run, sample_rate, rpm) for run in runs]
    return train_on_recordings(recordings, validated, training, progress, onsets)


def train_on_recordings(
    recordings: Sequence[Recording],
    settings: StallSettings,
    training: TrainingSettings,
    progress: Progress,
    onsets: Sequence[Onsets] | None = None,
) -> Model:
    """Train at the first recording's rate and speed, and score on the last ones."""
    for module in ("jax", "optax"):
        import_library(module, "Training")
    count = len(recordings)
    held_out_count = count // 3 if training.hold_out < 0 else training.hold_out
    if (split := count - held_out_count) <= 0:
        raise InputError(
            f"Of {count} runs, none is left to train on: hold_out is {held_out_count}."
        )
    if onsets is not None and len(onsets) != count:
        raise InputError(f"There are {len(onsets)} onsets for {count} runs.")
    rate, rpm = recordings[0].grid.sample_rate, recordings[0].grid.rpm
    runs = []
    for index, recording in enumerate(recordings):
        grid = classifier.adapt_grid(recording.grid, rate, rpm)
        result = analyse_recording(recording, settings, grid=grid)
        labels = result.sensor_regimes if onsets is None else _label_windows(result, onsets[index])
        runs.append(_LabelledRun(result, labels.T))
    weights = classifier.create_weights(training, runs[0].result.windows)
    model = Model(training.kind, rate, rpm, *_calibrate_inputs(runs[:split], settings), weights)
    weights = _optimise_weights(weights, *_create_examples(model, runs[:split]), training, progress)
    model = replace(model, weights=weights)
    groups = {"training": runs[:split], "held_out": runs[split:]}
    scores = {name: _score_model(model, group) for name, group in groups.items() if group}
    return replace(model, scores=scores)


def _label_windows(result: StallResult, onsets: Onsets) -> Array:
    """Return ``(windows, sensors)`` regimes that follow the user's ``onsets``.

    The rule still gives the recovery, and the transition if the user has given only the stall.
    """
    time, rule = result.time[:, None], result.sensor_regimes
    try:
        transition, stall = np.array(onsets if np.ndim(onsets) else [None, onsets], float)
    except (TypeError, ValueError):
        raise InputError(f"An onset must be seconds, a pair or None, got {onsets!r}.") from None
    duration = result.time[-1] + result.time[0]
    if max(np.nan_to_num([transition, stall])) > duration or transition > stall:
        raise InputError(
            f"The onsets {onsets} must be in order, and in seconds from the first sample of a run "
            f"that lasts {duration:.4g} s."
        )
    labels = np.where(time >= transition, TRANSITION, NORMAL)  # A missing onset is NaN.
    if not np.isnan(stall):
        if np.isnan(transition):
            labels = rule.clip(NORMAL, TRANSITION)
        last_stalled = time[(rule == STALL).any(1)].max(initial=-np.inf)
        recovery = last_stalled if last_stalled > stall else np.inf
        labels = np.where(time > recovery, rule, np.where(time >= stall, STALL, labels))
    return np.where(np.isin(result.sensor_faults, (VALID, UNEXPLAINED)), labels, UNKNOWN)


def _calibrate_inputs(
    runs: Sequence[_LabelledRun], settings: StallSettings
) -> tuple[WindowSettings, ReferenceSpectrum, float]:
    """Return the limits and entropy floor (Table 2), the healthy spectrum and the noise floor."""
    if not all(any(regime in run.labels for run in runs) for regime in (NORMAL, STALL)):
        verdicts = ", ".join(run.result.verdict for run in runs)
        raise InputError(
            f"Training needs both normal and stalled windows, but the runs are: {verdicts}."
        )
    powers, noise_floors = [], []
    for result, labels in runs:
        is_reference = (labels == NORMAL) & (result.excess < _MAX_REFERENCE_EXCESS)
        for samples, mask in zip(result.record.pressure, is_reference, strict=True):
            power, noise_floor = compute_window_power(result.windows.cut(samples), result.windows)
            powers.append(power[mask])
            noise_floors.append(noise_floor[mask])
    limits = find_limits(np.hstack([stack_features(run.result.features) for run in runs]))
    limits[:, 1] += limits[:, 0] == limits[:, 1]  # A constant feature still needs a range.
    floor = np.median([run.result.entropy_floor for run in runs])
    fitted = {"entropy_floor": floor, "limits": settings.limits or limits.ravel()}
    return (
        WindowSettings.from_mapping(asdict(settings) | fitted),
        ReferenceSpectrum.of(np.vstack(powers).mean(0, dtype=float)),
        float(np.median(np.hstack(noise_floors))),
    )


def _create_examples(model: Model, runs: Sequence[_LabelledRun]) -> tuple[Array, Array]:
    """Return the network's inputs and their labels."""
    windows = model.windows
    inputs, labels = [], []
    stride = 1 + len(_SPEED_FACTORS) * sum(run.labels.size for run in runs) // _MAX_EXAMPLES
    edge_width = windows.count_steps(model.settings.window) | 1
    for run, factor in itertools.product(runs, _SPEED_FACTORS):
        grid = run.result.record
        grid = grid if factor == 1 else grid.resample(grid.per_revolution / factor)
        centres = windows.get_centres(windows.count_windows(grid.pressure.shape[1]))
        original = np.round((centres * factor - centres[:1]) / windows.step).astype(int)
        for samples, regimes in zip(grid.pressure, run.labels, strict=True):
            results = SensorStream(model).push(samples)
            regimes = _mask_stall_edges(regimes, edge_width).take(original, mode="clip")
            rows = np.flatnonzero((regimes != UNKNOWN) & np.isfinite(results.excess))[::stride]
            values = model.select_inputs(windows.cut(samples)[rows], results.inputs[rows])
            inputs.append(values.astype(np.float32))
            labels.append(regimes[rows])
    return np.vstack(inputs), np.concatenate(labels)


def _mask_stall_edges(regimes: Array, width: int) -> Array:
    """Unlabel the windows at a stall's edges, whose label rests on other windows."""
    is_core = scipy.ndimage.minimum_filter1d(regimes == STALL, width)
    if is_core.sum() < width:  # A short capture has little but its edge.
        is_core = scipy.ndimage.minimum_filter1d(regimes == STALL, 3)
    return np.where((regimes == STALL) & ~is_core, UNKNOWN, regimes)


def _optimise_weights(
    initial: dict[str, Array],
    inputs: Array,
    labels: Array,
    training: TrainingSettings,
    progress: Progress,
) -> dict[str, Array]:
    import jax
    import optax

    schedule = optax.cosine_decay_schedule(_LEARNING_RATE, training.updates)
    optimiser = optax.adamw(schedule, weight_decay=0.01)

    def compute_loss(weights: Any, batch: Array, targets: Array) -> jax.Array:
        logits = classifier.compute_logits(jax.numpy, weights, batch)
        return optax.softmax_cross_entropy_with_integer_labels(logits, targets).mean()

    @jax.jit
    def update_weights(weights: Any, state: Any, batch: Array, targets: Array) -> Any:
        gradient = jax.grad(compute_loss)(weights, batch, targets)
        steps, state = optimiser.update(gradient, state, weights)
        if "filters" in steps:
            steps["filters"] = _FILTER_RATE_FACTOR * steps["filters"]
        return optax.apply_updates(weights, steps), state

    weights = {name: jax.numpy.asarray(array, np.float32) for name, array in initial.items()}
    state = optimiser.init(weights)
    random = np.random.default_rng(training.seed)
    # Short captures hold few stalled windows, so a rare regime is oversampled.
    fractions = np.bincount(labels) / len(labels)
    oversampling = np.maximum(fractions, _MIN_CLASS_FRACTION) / np.maximum(fractions, 1e-9)
    cumulative = np.cumsum(oversampling[labels])
    for step in range(training.updates):
        batch = np.searchsorted(cumulative, cumulative[-1] * random.random(_BATCH_SIZE))
        weights, state = update_weights(weights, state, inputs[batch], labels[batch])
        progress((step + 1) / training.updates)
    return {name: np.asarray(array, float) for name, array in weights.items()}


def _score_model(model: Model, runs: Sequence[_LabelledRun]) -> list[list[int]]:
    """Return the confusion matrix of the most probable regimes against the labels."""
    matrix = np.zeros((3, 3), int)
    for result, labels in runs:
        for samples, actual in zip(result.record.pressure, labels, strict=True):
            results = SensorStream(model).push(samples)
            predicted = np.where(results.faults == VALID, results.probabilities.argmax(1), UNKNOWN)
            matrix += classifier.compute_confusion_matrix(actual, predicted)
    return matrix.tolist()
