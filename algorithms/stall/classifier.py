"""The paper's two neural classifiers: their networks, their model file, and their inference."""

import functools
import itertools
import math
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field, replace
from types import ModuleType
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from ..archive import load_archive, save_archive
from ..arrays import MISSING_VALUE_THRESHOLD, Array, concatenate_fields, split_range
from ..errors import InputError
from ..files import FilePath
from ..summary.stall_diagnostics import StallCode
from .detect.decision import dated_regimes
from .detect.judgement import Judgement, check_same_unit
from .detect.quality import GAP, GLITCH, SILENT, UNEXPLAINED, VALID, window_faults
from .detect.reference_spectrum import ReferenceSpectrum
from .detect.scores import RECENT, network_scores
from .paper_features import FEATURES, compute_features, scale_features
from .recording import MAX_FLAT_REVOLUTIONS, AngleGrid
from .settings import NORMAL, UNKNOWN, AlarmSettings, TrainingSettings, WindowSettings
from .spectra import BandPass, Windows, compute_window_power

_ARCHIVE_KIND, _ARCHIVE_VERSION = "stall model", 1
_SPEED_TOLERANCE = 0.05  # of the training runs' speed
_MIN_RATE_FRACTION = 0.9  # of the training runs' sample rate
_MIN_FLOOR_FRACTION = 0.01  # of the training runs' noise floor, below which a sensor is dead
_RINGING_REVOLUTIONS = 10  # of the band-pass filter after a glitch
_CHUNK_SAMPLES = 1 << 20
# Stored models were trained with the following values, so they must not change.
_CLASS_COUNT = 3
_MAX_WAVEFORM_SAMPLES = 1000  # Longer windows are averaged down, to limit the weights.
_FILTER_PAIRS = 32
_FRAME_COUNT = 13  # positions in the window at which each filter is applied
_POOL_SHARPNESS = (0, 3, 12)  # how strongly each pool initially favours the window's middle
_BURST_EXCESS = 4.0  # ExcessPower of a burst, over its recent level
_MIN_LEVEL, _MAX_LEVEL = 0.85, 5.0  # of that recent level
_MIN_RISE = 0.5  # over that level
_INPUT_RANGE = (-1, 2)  # of a scaled feature, which lay from 0 to 1 in training


@dataclass(frozen=True)
class Model:
    """A classifier of one machine's windows, at one speed and in one pressure unit.

    Attributes
    ----------
    kind : str
        ``features`` or ``waveform``.
    sample_rate, rpm : float
        Of the training runs, in hertz and in revolutions per minute.
    settings : WindowSettings
        With the training runs' limits and thresholds. They replace those of a record.
    reference : ReferenceSpectrum
        The healthy spectrum, in the pressure's unit squared.
    noise_floor : float
        The healthy power at high frequencies, which reveals another unit or a dead sensor.
    weights : dict of arrays
    scores : dict of (3, 3)
        A confusion matrix, in windows, for ``training`` and for any ``held_out`` runs.
    """

    kind: str
    sample_rate: float
    rpm: float
    settings: WindowSettings
    reference: ReferenceSpectrum
    noise_floor: float
    weights: dict[str, Array]
    scores: dict[str, list[list[int]]] = field(default_factory=dict)

    @functools.cached_property
    def windows(self) -> Windows:
        return Windows(self.sample_rate * 60 / self.rpm, self.settings)

    @property
    def n_weights(self) -> int:
        return sum(array.size for array in self.weights.values())

    def save(self, path: FilePath) -> None:
        """Write an ``.npz`` file for `load_model`."""
        header = {
            "kind": self.kind,
            "sample_rate": self.sample_rate,
            "rpm": self.rpm,
            "hiss": self.noise_floor,
            "settings": asdict(self.settings),
            "scores": self.scores,
        }
        reference = {"quiet_power": self.reference.power, "quiet_scale": self.reference.scale}
        save_archive(path, _ARCHIVE_KIND, _ARCHIVE_VERSION, header, self.weights | reference)

    def select_inputs(self, raw: Array, features: Array) -> Array:
        """Return the network's input from ``(n, length)`` windows or ``(n, 5)`` scaled features."""
        if self.kind == "waveform":
            return _normalise_waveforms(raw)
        return features[:, : len(self.weights["weight1"])]

    def check_unit(self, noise_floors: Array) -> None:
        """Reject another pressure unit, by the noise floors of some windows."""
        if len(valid := noise_floors[noise_floors > 0]) > len(noise_floors) / 2:
            check_same_unit(np.median(valid) / self.noise_floor, "the model's training runs")


def load_model(path: FilePath) -> Model:
    """Read a file written by `Model.save` or by ``turboregimes train``.

    Parameters
    ----------
    path : path
        An ``.npz`` file, of this release or an earlier one.

    Returns
    -------
    Model
        For `find_regimes` and `StallMonitor`.
    """
    return load_archive(path, _ARCHIVE_KIND, _ARCHIVE_VERSION, _decode_model)


def _decode_model(header: dict[str, Any], arrays: dict[str, Array]) -> Model:
    reference = ReferenceSpectrum(arrays.pop("quiet_power"), arrays.pop("quiet_scale"))
    rate, rpm, floor = scalars = [float(header[key]) for key in ("sample_rate", "rpm", "hiss")]
    if not (min(*scalars, reference.scale.min()) > 0 and np.isfinite(scalars).all()):
        raise ValueError("its rate, speed or quiet level is not positive")
    kind = TrainingSettings(header["kind"]).kind
    settings = WindowSettings.from_options(header["settings"])
    scores = {
        key: np.reshape(m, (3, 3)).astype(int).tolist() for key, m in header["scores"].items()
    }
    model = Model(kind, rate, rpm, settings, reference, floor, arrays, scores)
    # One trial window proves that the arrays fit each other.
    chirp = np.sqrt(floor) * np.sin(np.arange(model.windows.length) ** 2.0)
    if SensorStream(model).push(chirp).probabilities.shape != (1, _CLASS_COUNT):
        raise ValueError("its weights do not fit")
    return model


def check_compatibility(rate: float, rpm: float, model_rate: float, model_rpm: float) -> None:
    """Reject a sample rate, in hertz, or a speed that is too far from a model's."""
    if abs(rpm / model_rpm - 1) > _SPEED_TOLERANCE:
        raise InputError(
            f"The model was trained at {model_rpm:g} rpm, and the record is at {rpm:g}. "
            "Pressures change with speed, so train a model for this one."
        )
    if (rate := rate * model_rpm / rpm) < _MIN_RATE_FRACTION * model_rate:
        raise InputError(
            f"The record's sample rate, {rate:g} Hz, is below the model's {model_rate:g} Hz, so "
            "it lacks frequencies that the model has learnt."
        )


def adapt_grid(grid: AngleGrid, model_rate: float, model_rpm: float) -> AngleGrid:
    """Return ``grid`` at a model's samples per revolution."""
    check_compatibility(grid.sample_rate, grid.rpm, model_rate, model_rpm)
    per_revolution = model_rate * 60 / model_rpm
    if abs((ratio := grid.per_revolution / per_revolution) - 1) < 1e-3:
        return replace(grid, per_revolution=per_revolution, rpm=grid.rpm * ratio)
    StallCode.RESAMPLED_FOR_MODEL.emit(count=per_revolution)
    return grid.resample(per_revolution)


def create_weights(training: TrainingSettings, windows: Windows) -> dict[str, Array]:
    """Return the initial weights of the network that ``training.kind`` names."""
    random = np.random.default_rng(training.seed)
    weights = {}
    sizes = [len(FEATURES) + (not training.paper_inputs), 32, 32, _CLASS_COUNT]  # and ExcessPower
    if training.kind == "waveform":
        # The filters start as a bank of tapered sines from below the band to above it.
        length = _normalise_waveforms(np.zeros((1, windows.length))).shape[1]
        size, top, window = length * 2 // 5, windows.settings.band[1], windows.settings.window
        low_orders = np.linspace(0.5, 1.4 * top, _FILTER_PAIRS - 6)
        orders = np.append(low_orders, np.geomspace(1.6 * top, 8 * top, 6))
        revolutions = np.arange(size)[:, None] * window / length
        phases = 2 * np.pi * revolutions * np.minimum(orders, 0.9 * (length / window / 2))
        bank, taper = np.hstack([np.sin(phases), np.cos(phases)]), np.hanning(size)[:, None]
        weights["filters"] = taper * (bank - (taper * bank).sum(0) / taper.sum())
        weights["pools"] = -np.outer(np.linspace(-1, 1, _FRAME_COUNT) ** 2, _POOL_SHARPNESS)
        sizes = [_FILTER_PAIRS * len(_POOL_SHARPNESS), 64, 32, _CLASS_COUNT]
    for layer, (fan_in, fan_out) in enumerate(itertools.pairwise(sizes), 1):
        weights[f"weight{layer}"] = random.normal(0, np.sqrt(2 / fan_in), (fan_in, fan_out))
        weights[f"bias{layer}"] = np.zeros(fan_out)
    return weights


def compute_logits(xp: ModuleType, weights: Mapping[str, Array], values: Array) -> Array:
    """Return ``(n, 3)`` logits, with ``xp`` as NumPy or as `jax.numpy`."""
    if "filters" in weights:
        # A strided convolution, as one product. Filters come in pairs, like sine and cosine.
        count, size = len(values), len(weights["filters"])
        frames = (values - 0.5)[:, _get_frame_indices(values.shape[1], size)]
        responses = (frames.reshape(-1, size) @ weights["filters"]).reshape(count, _FRAME_COUNT, -1)
        energy = responses[..., :_FILTER_PAIRS] ** 2 + responses[..., _FILTER_PAIRS:] ** 2
        pooled = xp.swapaxes(energy, 1, 2) @ xp.exp(weights["pools"])
        values = xp.log(pooled.reshape(count, -1) + 1e-6) / 3
        values = values - values.mean(axis=1, keepdims=True)
    for layer in (1, 2):
        values = xp.maximum(values @ weights[f"weight{layer}"] + weights[f"bias{layer}"], 0)
    return values @ weights["weight3"] + weights["bias3"]


@functools.cache
def _get_frame_indices(length: int, size: int) -> Array:
    starts = np.linspace(0, length - size, _FRAME_COUNT).round().astype(int)
    return starts[:, None] + np.arange(size)


def _normalise_waveforms(raw: Array) -> Array:
    if (factor := math.ceil(raw.shape[1] / _MAX_WAVEFORM_SAMPLES)) > 1:
        raw = raw[:, : raw.shape[1] // factor * factor].reshape(len(raw), -1, factor).mean(2)
    low, high = raw.min(1, keepdims=True), raw.max(1, keepdims=True)
    return (raw - low) / np.where(high > low, high - low, np.nan)


@dataclass(frozen=True)
class WindowResults:
    """A row per window of one sensor."""

    features: Array  # (windows, 4)
    inputs: Array  # (windows, 5), of the dense network
    probabilities: Array  # (windows, 3)
    excess: Array
    noise_floor: Array
    faults: Array  # indices into `quality.REASONS`


_NO_WINDOWS = WindowResults(*map(np.empty, [(0, 4), (0, 5), (0, 3), 0, 0, 0]))


class SensorStream:
    """Classifies one sensor's windows as its samples arrive, from past samples only.

    Without ``needs_features``, those that the model does not use are NaN, which saves their time.
    """

    def __init__(self, model: Model, needs_features: bool = True) -> None:
        self._model, self._windows = model, model.windows
        needs_features = needs_features or model.kind == "features"
        self._band_pass = BandPass(model.windows) if needs_features else None
        self._limits = np.reshape(model.settings.limits, (-1, 2))
        self._raw = self._filtered = np.empty(0)  # the samples that later windows need
        self._skip_count = 0  # samples between windows that do not overlap
        self._last_sample, self._repeat_count = np.nan, 0
        self._recent_excess: Array | None = None
        self._ringing_count = 0  # windows

    def push(self, samples: Array) -> WindowResults:
        """Return the results of the windows that ``samples`` complete."""
        if len(samples) > _CHUNK_SAMPLES:
            spans = split_range(len(samples), _CHUNK_SAMPLES)
            return concatenate_fields([self.push(samples[span]) for span in spans])
        if len(samples):
            samples = self._mask_flat_samples(samples)
            filtered = self._band_pass(samples) if self._band_pass else samples[:0]
            self._raw = np.concatenate([self._raw, samples[self._skip_count :]])
            self._filtered = np.concatenate([self._filtered, filtered[self._skip_count :]])
            self._skip_count = max(self._skip_count - len(samples), 0)
        if not (count := self._windows.count_windows(len(self._raw))):
            return _NO_WINDOWS
        results = self._classify_windows(count)
        used = count * self._windows.step
        self._skip_count = max(used - len(self._raw), 0)
        self._raw, self._filtered = self._raw[used:].copy(), self._filtered[used:].copy()
        return results

    def _classify_windows(self, count: int) -> WindowResults:
        model, windows = self._model, self._windows
        raw = windows.cut(self._raw)
        power, noise_floor = compute_window_power(raw, windows)
        excess = model.reference.excess(power, windows)
        is_dead = ~(noise_floor > _MIN_FLOOR_FRACTION * model.noise_floor)  # also in a gap
        excess[is_dead] = np.nan
        inputs = np.full((count, len(FEATURES) + 1), np.nan)
        features = inputs[:, :-1]
        if self._band_pass:
            filtered = windows.cut(self._filtered)
            features = compute_features(filtered, windows, model.settings.entropy_floor).T
            inputs[:, :-1] = scale_features(features.T, self._limits).clip(*_INPUT_RANGE)
            rise = np.maximum(excess / self._update_recent_level(excess), _MIN_RISE)
            inputs[:, -1] = np.log(rise / _BURST_EXCESS)
        probabilities = np.empty((count, _CLASS_COUNT))
        for block in windows.split_blocks(count):
            values = model.select_inputs(raw[block], inputs[block])
            logits = compute_logits(np, model.weights, values)
            odds = np.exp(logits - logits.max(1, keepdims=True))
            probabilities[block] = odds / odds.sum(1, keepdims=True)
        if is_dead.any():
            probabilities[is_dead] = features[is_dead] = np.nan
        faults = window_faults(self._raw, windows)
        faults[is_dead & (faults != GAP)] = SILENT
        if self._ringing_count or (faults == GLITCH).any():
            self._mark_ringing(faults, excess)
        return WindowResults(features, inputs, probabilities, excess, noise_floor, faults)

    def _mark_ringing(self, faults: Array, excess: Array) -> None:
        """Extend each glitch over the windows in which the filter rings, except for bursts."""
        for index, fault in enumerate(faults.tolist()):
            if fault == GLITCH:
                self._ringing_count = self._windows.count_steps(_RINGING_REVOLUTIONS)
            else:
                self._ringing_count = max(self._ringing_count - 1, 0)
            if self._ringing_count and excess[index] < _BURST_EXCESS:
                faults[index] = GLITCH

    def _mask_flat_samples(self, samples: Array) -> Array:
        """Return NaN once a value has been held for too long, and for missing-value marks."""
        has_changed = samples != np.concatenate([[self._last_sample], samples[:-1]])
        self._last_sample = samples[-1]
        is_valid = np.abs(samples) < MISSING_VALUE_THRESHOLD
        if has_changed.all():
            self._repeat_count = 0
        else:
            index = np.arange(len(samples))
            changes = np.where(has_changed, index, -1 - self._repeat_count)
            ages = index - np.maximum.accumulate(changes)
            is_valid &= ages < MAX_FLAT_REVOLUTIONS * self._windows.per_revolution
            self._repeat_count = int(ages[-1])
        return np.where(is_valid, samples, np.nan)

    def _update_recent_level(self, excess: Array) -> Array:
        """Return the trailing lower quartile of ``excess``, so that a noisier run is no alarm."""
        count, levels = self._windows.count_steps(RECENT), np.fmin(excess, _MAX_LEVEL)
        if self._recent_excess is None:
            self._recent_excess = np.full(count - 1, levels[0])
        history = np.concatenate([self._recent_excess, levels])
        self._recent_excess = history[len(levels) :]
        past = sliding_window_view(history, count) if len(levels) > 1 else history[None]
        return np.maximum(np.partition(past, count // 4)[:, count // 4], _MIN_LEVEL)


def classify_record(
    rule: Judgement, grid: AngleGrid, model: Model
) -> tuple[Judgement, Array, Array]:
    """Return the detection, ``(sensors, 4, windows)`` features and ``(windows, 3)`` probabilities.

    The ``rule`` still tells where the rotor is off its speed, and finds surge, which no single
    window shows.
    """
    sensors = [SensorStream(model).push(samples) for samples in grid.pressure]
    regimes, is_transient = np.full_like(rule.regimes, UNKNOWN), np.zeros_like(rule.is_blip)
    is_usable = np.isin(rule.faults, (VALID, UNEXPLAINED))
    faults = np.where(is_usable, [sensor.faults for sensor in sensors], rule.faults)
    is_valid = faults == VALID
    threshold = AlarmSettings().threshold
    for sensor, regime, mask in zip(sensors, regimes, is_valid, strict=True):
        model.check_unit(sensor.noise_floor)
        if mask.any():
            scores = network_scores(sensor.probabilities[mask], threshold, model.windows)
            surge_order = rule.evidence["SurgeOrder"][mask]
            regime[mask], transients = dated_regimes(scores, model.windows, surge_order, mask[-1])
            is_transient[mask] |= transients
    excess = np.where(is_valid, [sensor.excess for sensor in sensors], np.nan)
    # Each window gets the probabilities of the sensor that sets the machine's regime. Of several,
    # that is the one least likely to be normal.
    probabilities = np.where(is_valid[..., None], [s.probabilities for s in sensors], np.nan)
    worst = (regimes + np.nan_to_num(0.5 * (1 - probabilities[..., NORMAL]))).argmax(0)
    detection = replace(
        rule, regimes=regimes, faults=faults, excess=excess, is_blip=is_transient, unexplained=[]
    )
    features = np.array([sensor.features.T for sensor in sensors])
    return detection, features, probabilities[worst, np.arange(len(worst))]


def compute_confusion_matrix(actual: Array, predicted: Array) -> Array:
    """Count the windows by ``actual`` regime (rows) and ``predicted`` one, where both are known."""
    is_known = (actual != UNKNOWN) & (predicted != UNKNOWN)
    return np.bincount(3 * actual[is_known] + predicted[is_known], minlength=9).reshape(3, 3)
