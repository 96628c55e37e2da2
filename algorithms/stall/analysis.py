"""The stall analysis of a whole recording: detect its regimes, and derive its findings."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ..arrays import Array, find_longest_run, find_runs
from ..diagnostics import (
    WHOLE_RUN,
    Diagnostic,
    Subject,
    SubjectKind,
    collect_diagnostics,
    emit_diagnostics,
)
from ..errors import InputError
from ..parameters import accept_settings
from ..summary.stall_diagnostics import StallCode
from .classifier import Model, adapt_grid, classify_record, compute_confusion_matrix
from .detect.criteria import DISTURBED, DOMINANT_SHARE, LASTING, STALLED, UNMISTAKABLE
from .detect.judgement import Judgement, check_baseline_length, judge
from .detect.quality import CLIPPED, FLAT, GAP, OFF_SPEED, REASONS, UNEXPLAINED, VALID
from .detect.run import Run
from .episodes import Characteristic, Episode, EpisodeFinder, RegimeHistory, find_characteristic
from .recording import AngleGrid, Recording
from .result import StallResult
from .ring.cells import Ring
from .settings import (
    NORMAL,
    STALL,
    TRANSITION,
    UNKNOWN,
    EpisodeKind,
    StallSettings,
    Verdict,
    WindowSettings,
)
from .spectra import Windows, count_spectrogram_bins
from .waves import Signature, find_signature

Progress = Callable[[float], None]  # receives the completed fraction
Diagnostics = Iterator[Diagnostic]

_MIN_CYCLE_SAMPLES = 2.2  # of a baseline, per cycle of the band's top
_MAX_DESCRIBED_EPISODES = 6
_MIN_SURGE_CYCLES = 2  # that the detector can find
_MIN_RECORD_REVOLUTIONS = 15
_MAX_UNKNOWN_FRACTION = 0.02  # of the windows, above which the verdict mentions them
_TONE_RESOLUTION = 0.03  # engine orders


@accept_settings(StallSettings)
def find_regimes(
    pressure: ArrayLike,
    *,
    sample_rate: float | None = None,
    rpm: ArrayLike | None = None,
    time: ArrayLike | None = None,
    baseline: ArrayLike | None = None,
    model: Model | None = None,
    names: Sequence[str] | None = None,
    tach: ArrayLike | None = None,
    flow: ArrayLike | None = None,
    pressure_rise: ArrayLike | None = None,
    **settings: Any,
) -> StallResult:
    """Find whether and when a machine goes from normal through transition into stall.

    Parameters
    ----------
    pressure : (samples,) or (samples, sensors)
        In any unit, with or without an offset.
    sample_rate : float, optional
        In hertz. Give this or ``time``.
    rpm : float or (samples,)
        The rotor's speed, in revolutions per minute. ``tach`` makes it optional.
    time : (samples,), optional
        In seconds. It may be uneven.
    baseline : (start, end), (samples,) or (samples, sensors), optional
        A healthy interval in seconds from the first sample, or healthy pressures at the same rate.
    model : Model, optional
        A trained classifier, to score the windows in place of the thresholds.
    names : sequence of str, optional
        What the findings call the sensors.
    tach : (samples,) or (pulses,), optional
        A once-per-revolution signal, or its pulses' times in seconds from the first sample. It
        gives the speed and, with ``blades``, the blades' signature.
    flow, pressure_rise : (samples,), optional
        The operating point, in any unit, for the characteristic.

    Returns
    -------
    StallResult
        The verdict, a regime per window, the episodes, and the findings in words.

    Examples
    --------
    >>> from turboregimes.algorithms import demo_fan
    >>> result = find_regimes(demo_fan(n_sensors=1).pressure, sample_rate=10_000, rpm=3000)
    >>> result.verdict, round(result.stall_onset)
    ('stall', 19)
    """
    if baseline is not None and np.shape(baseline) == (2,):
        settings["baseline_range"], baseline = baseline, None
    validated = StallSettings.from_options(settings)
    recording = Recording(pressure, sample_rate, rpm, time, names, tach, flow, pressure_rise)
    healthy = None
    if baseline is not None:
        healthy = Recording(baseline, sample_rate or recording.grid.sample_rate, recording.grid.rpm)
    return analyse_recording(recording, validated, healthy, model)


def analyse_recording(
    recording: Recording,
    settings: StallSettings,
    baseline: Recording | None = None,
    model: Model | None = None,
    progress: Progress = lambda fraction: None,
    grid: AngleGrid | None = None,
) -> StallResult:
    """Find the regimes of ``recording``, on its own grid or on a resampled ``grid`` of it."""
    grid = grid or recording.grid
    result = _analyse_grid(recording, grid, settings, baseline, model, progress)
    if not result.has_reversed_cells:
        return result
    # The rotor's pattern then ran backwards too, and may have passed for cells. Mirror the angles.
    reversal = StallCode.ANGLES_REVERSED.create(frame=settings.frame)
    grid = replace(grid, diagnostics=(reversal, *grid.diagnostics))
    settings = replace(settings, sensor_angles=tuple(-a % 360 for a in settings.sensor_angles))
    mirrored = _analyse_grid(recording, grid, settings, baseline, model, progress)
    return result if mirrored.has_reversed_cells or not mirrored.first_stall else mirrored


def compute_spectrogram_shape(
    recording: Recording, settings: StallSettings, model: Model | None
) -> tuple[int, int]:
    """Return the numbers of windows and of frequency bins that the analysis would give."""
    with collect_diagnostics():  # The analysis itself reports them.
        grid, settings, windows = _prepare_windows(recording.grid, settings, model)
    count = windows.count_windows(grid.pressure.shape[1])
    return count, count_spectrogram_bins(windows, count, settings)


def _analyse_grid(
    recording: Recording,
    grid: AngleGrid,
    settings: StallSettings,
    baseline: Recording | None,
    model: Model | None,
    progress: Progress,
) -> StallResult:
    with collect_diagnostics() as notices:
        emit_diagnostics(grid.diagnostics)
        grid, settings, windows = _prepare_windows(grid, settings, model)
    settings.check_sensors(len(grid.pressure))
    has_baseline = bool(baseline or settings.baseline_range)
    if model and has_baseline:
        raise InputError("Give a model or a baseline, not both: a model has its own quiet level.")

    progress(0)
    centres = windows.get_centres(windows.count_windows(grid.pressure.shape[1]))
    detector, detection = _detect(grid, _get_baseline(grid, baseline, settings), settings, centres)
    progress(0.5)
    probabilities, features, agreement = None, None, {}
    if model:
        rule_regime = detection.regime
        detection, features, probabilities = classify_record(detection, grid, model)
        matrix = compute_confusion_matrix(rule_regime, detection.regime)
        agreement = model.scores | {"this record": matrix.tolist()}
    if not np.isfinite(detection.excess).any() and not (detection.faults == OFF_SPEED).any():
        raise InputError("No window is usable: the pressure is flat, missing or full of gaps.")

    time, ring = grid.get_time(centres), detector.ring
    run = RegimeHistory(
        record=grid,
        windows=windows,
        settings=settings,
        time=time,
        revolution=centres / grid.per_revolution,
        regime=detection.regime,
        episodes=EpisodeFinder(detection, time, grid, windows, ring).find_episodes(),
        has_ring=any(group.ring for group in detector.groups()),
    )
    shown_sensor = int(np.isfinite(detection.excess).sum(1).argmax())
    characteristic, signature = find_characteristic(run), find_signature(run, shown_sensor)
    has_reference = has_baseline or bool(model)
    findings = _describe_run(run, detection, ring, characteristic, signature, has_reference)
    return StallResult(
        **vars(run),
        recording=recording,
        diagnostics=(*findings, *notices, *_describe_data_quality(run, detection.faults)),
        sensor_regimes=detection.regimes.T,
        sensor_faults=detection.faults.T,
        evidence=detection.evidence,
        excess=detection.excess,
        shown_sensor=shown_sensor,
        characteristic=characteristic,
        signature=signature,
        probabilities=probabilities,
        agreement=agreement,
        model_features=features,
    )


def _prepare_windows(
    grid: AngleGrid, settings: StallSettings, model: Model | None
) -> tuple[AngleGrid, StallSettings, Windows]:
    """Return the grid and the settings as ``model`` needs them, and their windows."""
    if model:
        grid = adapt_grid(grid, model.sample_rate, model.rpm)
        settings, overrides = settings.override(vars(model.settings))
        emit_diagnostics(overrides)
    windows = Windows(grid.per_revolution, settings)
    min_revolutions = max(settings.window, WindowSettings().window)
    if (count := grid.pressure.shape[1]) < round(min_revolutions * grid.per_revolution):
        raise InputError(
            f"The record is shorter than one window: {count} samples, or {grid.revolutions:.3g} "
            f"revolutions, against {min_revolutions:g}. Check the sample rate and the rpm."
        )
    return grid, settings, windows


def _detect(
    grid: AngleGrid, baseline: AngleGrid | None, settings: StallSettings, centres: Array
) -> tuple[Run, Judgement]:
    """Run the detector on its own windows, and return the results nearest to ``centres``."""
    healthy = None
    if baseline:
        check_baseline_length(baseline.revolutions)
        healthy = Run(baseline, settings)
    detector = Run(grid, settings, healthy)
    windows = detector.windows
    nearest = np.rint((centres - windows.get_centres(1)) / windows.step).astype(int)
    detection = judge(detector, healthy).at(nearest.clip(0, detector.faults.shape[1] - 1))
    # The detector sees a dead interval as a gap, so give those windows their true fault.
    starts, ends = (grid.get_time(centres + side * windows.length / 2) for side in (-1, 1))
    for sensor, start, end, is_clipped in grid.dead_intervals:
        faults = detection.faults[sensor, ends.searchsorted(start) : starts.searchsorted(end)]
        faults[faults == GAP] = CLIPPED if is_clipped else FLAT
    return detector, detection


def _get_baseline(
    grid: AngleGrid, baseline: Recording | None, settings: StallSettings
) -> AngleGrid | None:
    """Return ``baseline``, or else ``baseline_range``, with the rate and sensors of ``grid``."""
    if baseline is None:
        if not settings.baseline_range:
            return None
        time = grid.get_time(np.arange(grid.pressure.shape[1]))
        span = slice(*np.searchsorted(time, settings.baseline_range))
        seconds = None if grid.seconds is None else grid.seconds[span]
        return replace(grid, pressure=grid.pressure[:, span], seconds=seconds)
    healthy, sensor_count = baseline.grid, len(grid.pressure)
    if healthy.per_revolution < _MIN_CYCLE_SAMPLES * WindowSettings().band[1] < grid.per_revolution:
        raise InputError(
            "The baseline is sampled too slowly to show what the record does: it has only "
            f"{healthy.per_revolution:.3g} samples per revolution."
        )
    if len(healthy.pressure) not in (1, sensor_count):
        raise InputError(
            f"The baseline needs one sensor, or as many as the record ({sensor_count}), "
            f"got {len(healthy.pressure)}."
        )
    if abs(healthy.per_revolution / grid.per_revolution - 1) > 1e-3:
        healthy = healthy.resample(grid.per_revolution)
    shape = sensor_count, healthy.pressure.shape[1]
    return replace(healthy, pressure=np.broadcast_to(healthy.pressure, shape))


def _describe_run(
    run: RegimeHistory,
    detection: Judgement,
    ring: Ring,
    characteristic: Characteristic | None,
    signature: Signature | None,
    has_baseline: bool,
) -> Diagnostics:
    """Yield the verdict, the episodes in order, the caveats, and the other observations."""
    kinds = tuple(dict.fromkeys(episode.name for episode in run.stalls))
    if kinds:
        caveats = list(_find_stall_caveats(run, has_baseline))
        code = StallCode.STALLED if run.verdict == Verdict.STALL else StallCode.STALLED_THROUGHOUT
        yield code.create(kinds=kinds)
    else:
        caveats = list(_find_no_stall_caveats(run, detection))
        is_judged = run.verdict != Verdict.UNDETERMINED
        unknown = float(np.mean(run.regime == UNKNOWN))
        yield StallCode.NO_STALL.create(
            verdict=run.verdict,
            unknown_fraction=unknown if is_judged and unknown > _MAX_UNKNOWN_FRACTION else 0,
            has_caveats=is_judged and bool(caveats),
        )
    for index in range(len(run.episodes[:_MAX_DESCRIBED_EPISODES])):
        yield from _describe_episode(run, index)
    if (count := len(run.episodes) - _MAX_DESCRIBED_EPISODES) > 0:
        yield StallCode.MORE_EPISODES.create(count=count)
    yield from caveats
    if characteristic:
        stall, recovery = characteristic.stall, characteristic.recovery
        if stall and np.isfinite(stall).any():
            yield StallCode.STALL_POINT.create(point=stall)
        if recovery and np.isfinite(recovery).any():
            hysteresis = characteristic.hysteresis if stall else np.nan
            yield StallCode.RECOVERY_POINT.create(point=recovery, hysteresis=hysteresis)
    if run.record.first_pulse is not None and run.settings.blades:
        yield from _describe_signature(run, signature)
    yield from _describe_observations(run, detection, ring)


def _get_instant(run: RegimeHistory, window: int) -> dict[str, Any]:
    seconds, revolution = float(run.time[window]), float(run.revolution[window])
    return {"seconds": seconds, "revolution": revolution, "decimals": run.time_decimals}


def _get_interval(run: RegimeHistory, windows: slice) -> dict[str, float]:
    return {"first": run.revolution[windows.start], "last": run.revolution[windows.stop - 1]}


def _describe_episode(run: RegimeHistory, index: int) -> Diagnostics:
    episode, earlier = run.episodes[index], run.episodes[:index]
    subject = Subject(SubjectKind.EPISODE, index)
    is_stall = episode.regime == STALL
    start, stop = episode.windows.start, episode.windows.stop
    if (run.regime[:start] != UNKNOWN).any():
        onset = run.stall_onset if is_stall else run.transition_onset
        if is_stall and episode.lead_time is None:
            is_same_kind = earlier[-1].name == episode.name
            code = StallCode.CELLS_CHANGED if is_same_kind else StallCode.INSTABILITY_CHANGED
        elif episode.start == onset and all(other.regime < episode.regime for other in earlier):
            code = StallCode.FIRST_ONSET
        else:
            code = StallCode.REPEATED_ONSET if is_stall else StallCode.REPEATED_TRANSITION
        instant = _get_instant(run, start)
        yield code.create(subject, name=episode.name, title=episode.name.title(), **instant)
    elif run.verdict != Verdict.STALLED_THROUGHOUT:
        yield StallCode.BEGINS_IN_EPISODE.create(subject, name=episode.name)
    if is_stall:
        yield from describe_beginning(run, index)
        yield from describe_pattern(episode, subject)
        later = run.regime[stop:]
        if (later := later[later != UNKNOWN]).size and later[0] != STALL:
            yield StallCode.RECOVERY.create(subject, **_get_instant(run, stop - 1))
    elif stop == len(run.time):
        yield StallCode.ENDS_IN_TRANSITION.create(subject)


def describe_beginning(run: RegimeHistory, index: int) -> Diagnostics:
    """Yield the lead time and the inception of the episode at ``index``, where it has them."""
    episode, subject = run.episodes[index], Subject(SubjectKind.EPISODE, index)
    if episode.lead_time:
        warning, onset = run.revolution[[run.episodes[i].windows.start for i in (index - 1, index)]]
        values = {"seconds": episode.lead_time, "revolutions": onset - warning}
        yield StallCode.LEAD_TIME.create(subject, decimals=run.time_decimals, **values)
    if inception := episode.inception:
        yield StallCode.INCEPTION.create(
            subject,
            kind=inception.kind,
            revolution=inception.revolution,
            speed=inception.speed,
            sensor=run.record.names[inception.sensor] if len(run.record.names) > 1 else "",
            growth=inception.growth,
        )


def describe_pattern(stall: Episode, subject: Subject = WHOLE_RUN) -> Diagnostics:
    """Yield the frequency of a stall or surge, and what is known of its cells."""
    if stall.order is None:
        yield StallCode.BROADBAND.create(subject)
    elif stall.name == EpisodeKind.SURGE:
        values = {"cycles": stall.cycles, "amplitude": stall.amplitude}
        yield StallCode.SURGE.create(subject, frequency=stall.frequency, **values)
    else:
        yield StallCode.STALL_FREQUENCY.create(
            subject, frequency=stall.frequency, order=stall.order
        )
    if stall.cell_count:
        yield StallCode.CELLS.create(subject, counts=[stall.cell_count], speeds=[stall.cell_speed])
    elif stall.cells and stall.cells.candidates:
        yield StallCode.CELLS_AMBIGUOUS.create(subject, counts=stall.cells.candidates)
    elif stall.cells:
        yield StallCode.NO_CELLS_FIT.create(subject)


def _find_stall_caveats(run: RegimeHistory, has_baseline: bool) -> Diagnostics:
    """Yield what else could explain the stall or surge."""
    longest = run.longest_stall
    assert longest is not None
    # With no healthy reference, another rotor's blades travel just as cells do.
    has_reference = has_baseline or run.verdict != Verdict.STALLED_THROUGHOUT
    if not (has_reference or run.settings.second_rpm) and longest.cells and longest.cell_count != 1:
        rpm = longest.cell_speed and longest.cell_speed * run.record.rpm
        yield StallCode.POSSIBLE_SECOND_ROTOR.create(rpm=rpm)
    revolutions = np.ptp(run.revolution[longest.windows])
    if not run.has_ring and longest.name == EpisodeKind.STALL and revolutions < 2 * LASTING:
        yield StallCode.SHORT_STALL.create(revolutions=max(revolutions, 1))
    if all(stall.cycles and stall.cycles <= _MIN_SURGE_CYCLES for stall in run.stalls):
        yield StallCode.SHORT_SURGE.create()


def _find_no_stall_caveats(run: RegimeHistory, detection: Judgement) -> Diagnostics:
    """Yield what was not counted as a stall or surge, but could be one."""
    is_tonal = (run.regime == TRANSITION) & (detection.evidence["TonalShare"] > DOMINANT_SHARE)
    if windows := _find_persistent_run(run, is_tonal):
        order = np.median(detection.evidence["WaveOrder"][windows][is_tonal[windows]])
        yield StallCode.PERSISTENT_TONE.create(order=order, **_get_interval(run, windows))
    is_raised = (run.regime != UNKNOWN) & (detection.whole_orders > DISTURBED)
    if windows := _find_persistent_run(run, is_raised):
        yield StallCode.RAISED_WHOLE_ORDERS.create(**_get_interval(run, windows))
    if detection.is_hum.any() and not run.settings.mains:
        windows = find_longest_run(detection.is_hum)
        yield StallCode.MAINS_OSCILLATION.create(**_get_interval(run, windows))
    if detection.lone_swing.max() > UNMISTAKABLE:
        revolution = run.revolution[detection.lone_swing.argmax()]
        yield StallCode.SINGLE_EXCURSION.create(revolution=revolution)


def _find_persistent_run(run: RegimeHistory, mask: Array) -> slice | None:
    """Return the longest run that persists. A weak tone dips into the noise, so bridge gaps."""
    min_count = run.windows.count_steps(2 * LASTING)
    spans = [s for s in find_runs(mask, run.windows.overlap_count) if mask[s].sum() >= min_count]
    return max(spans, key=lambda span: span.stop - span.start, default=None)


def _describe_signature(run: RegimeHistory, signature: Signature | None) -> Diagnostics:
    if not signature:
        yield StallCode.NO_SIGNATURE.create()
        return
    onset = run.first_stall.windows.start if run.first_stall else len(run.time)
    values = signature.irregularity[: max(onset - run.windows.overlap_count, 0)]  # clear of stall
    values = values[np.isfinite(values)]
    if len(values) >= (count := run.windows.count_steps(LASTING)):
        initial, final = np.median(values[:count]), np.median(values[-count:])
        yield StallCode.IRREGULARITY.create(
            initial=initial, final=final, has_stall=bool(run.stalls)
        )


def _describe_observations(run: RegimeHistory, detection: Judgement, ring: Ring) -> Diagnostics:
    evidence, rpm = detection.evidence, run.record.rpm
    is_normal = run.regime == NORMAL
    min_count = run.windows.count_steps(LASTING)
    if run.has_reversed_cells:
        yield StallCode.ANGLES_REVERSED.create(frame=run.settings.frame)
    if detection.unexplained:
        orders = np.unique(np.round(detection.unexplained, 2))
        orders = orders[np.diff(orders, prepend=0) > _TONE_RESOLUTION]
        yield StallCode.UNEXPLAINED_TONES.create(orders=orders.tolist(), rpm=rpm)
    resonance = find_longest_run(is_normal & (evidence["InPhase"] > DISTURBED))
    if resonance.stop - resonance.start > min_count:
        order = np.median(evidence["InPhaseOrder"][resonance])
        is_ambiguous = bool(ring.hides_cells(np.array([order]))[0])
        values = {"frequency": order * rpm / 60, "order": order, "is_ambiguous": is_ambiguous}
        yield StallCode.IN_PHASE_TONE.create(**values)
    is_noisy = is_normal & (evidence["Disturbance"] > STALLED) & ~detection.is_blip
    if run.has_ring and is_noisy.sum() > min_count:
        yield StallCode.STATIONARY_NOISE.create(fraction=is_noisy.mean())
    if transients := find_runs(detection.is_blip & is_normal):
        instant = _get_instant(run, transients[0].start)
        yield StallCode.ISOLATED_DISTURBANCE.create(count=len(transients), **instant)
    if run.stalls and not run.has_ring:
        yield StallCode.NO_RING.create()


def _describe_data_quality(run: RegimeHistory, sensor_faults: Array) -> Diagnostics:
    """Yield the windows that each sensor alone has lost, those that all have, and the warnings."""
    faults = np.where(sensor_faults == UNEXPLAINED, VALID, sensor_faults)
    is_lost, total = (faults != VALID).all(0), faults.shape[1]
    for index, row in enumerate(faults):
        if (codes := row[(row != VALID) & ~is_lost]).size:
            yield StallCode.WINDOWS_EXCLUDED.create(
                Subject(SubjectKind.SENSOR, index),
                sensor=run.record.names[index],
                count=total if (row != VALID).all() else len(codes),
                total=total,
                faults=[REASONS[code] for code in np.unique(codes)],
            )
    if (codes := faults.max(0)[is_lost]).size:
        names = [REASONS[code] for code in np.unique(codes)]
        yield StallCode.WINDOWS_EXCLUDED.create(
            sensor="", count=len(codes), total=total, faults=names
        )
    if run.record.revolutions < _MIN_RECORD_REVOLUTIONS:
        yield StallCode.SHORT_RECORD.create(revolutions=run.record.revolutions)
    if (used := run.windows.degree) < (requested := run.settings.degree):
        length = run.windows.length
        yield StallCode.DEGREE_REDUCED.create(length=length, used=used, requested=requested)
