"""The charts of a stall result and of a campaign, for the figures and the reports alike."""

import math
import os
from collections.abc import Mapping
from dataclasses import replace
from itertools import takewhile
from typing import Any

import numpy as np

from ..algorithms.arrays import Array, find_run_edges
from ..algorithms.stall.campaign import Campaign
from ..algorithms.stall.episodes import find_onset
from ..algorithms.stall.paper_features import FEATURES
from ..algorithms.stall.result import StallResult
from ..algorithms.stall.settings import Regime
from ..algorithms.summary.stall_diagnostics import INCEPTION_LABELS
from . import colours
from .chart import (
    PAGE_WIDTH,
    Axis,
    Band,
    Catalogue,
    Chart,
    ChartGrid,
    Heatmap,
    Layer,
    Line,
    Points,
    Rule,
    Spans,
    create_line,
    decimate,
    get_marker,
    select_figures,
    shorten_text,
)
from .colours import LIGHT_GREY, REGIME_COLOURS, REGIME_LINE_COLOURS, RICH, get_line_colour

LOW_ORDER_MARGIN = 1.5  # A chart of the low orders ends at this multiple of the band's upper end.
_MAX_COLUMNS = 1500  # of a spectrogram, an envelope or a scatter plot
_MAX_REGIME_BARS = 5000  # Beyond this many windows, several share a bar.
_MAX_MODES = 8  # More curves cannot be told apart.
_MAX_HARMONICS = 8  # of blade passing that are marked
_MAX_PASSAGES = 5  # of the blade signature: with more, their shape is too small to see
_MAX_WAVE_SPEED = 1.25  # over the rotor's: a wave spectrum ends just past the shaft's peak
_MAX_NAMED_RUNS = 10  # in a legend
_MIN_LOG_RATIO = 30  # A power gets a logarithmic axis if its values span more than this factor.
_WAVE_SPAN = (-120, 40)  # revolutions from the onset. A modal wave may grow for 100.
_REVOLUTIONS = Axis("Rotor revolutions")
_FEATURE_TITLES = {
    "FourierVariance": "Fourier\nvariance\n({unit}²)",
    "SpectralEntropy": "Spectral\nentropy\n(nats)",
    "PolynomialR2": "Polynomial\nR²",
    "HistogramEntropy": "Histogram\nentropy\n(nats)",
    "ExcessPower": "Excess\npower\n(× quiet)",
}
_REGIME_BY_LABEL = {regime.label: regime for regime in Regime}


def list_stall_charts(result: StallResult) -> Catalogue:
    """Return the figures for which ``result`` has the data."""
    return select_figures(
        result,
        timeline=(describe_timeline, True),
        inception=(_describe_inception, result.inception),
        characteristic=(_describe_characteristic, result.characteristic),
        travelling_waves=(_describe_waves, result.waves and result.waves.amplitude.size),
        wave_spectra=(_describe_wave_spectra, result.spectra.travelling),
        blade_signature=(_describe_signature, result.signature),
        spectrum=(describe_spectrum, True),
        full_spectrogram=(describe_full_spectrogram, True),
        clusters=(describe_clusters, True),
        silhouettes=(describe_silhouettes, True),
        spatial_modes=(describe_spatial_modes, result.waves),
        confusion_matrices=(lambda _: describe_confusion(result.agreement), result.agreement),
    )


def list_campaign_charts(campaign: Campaign) -> Catalogue:
    """Return the figures for which ``campaign`` has the data."""
    return select_figures(
        campaign,
        stall_points=(_describe_stall_points, any(run.onset for run in campaign.runs)),
        overlaid_runs=(_describe_overlaid_runs, True),
        warning_time=(_describe_warning_time, campaign.trade_offs),
    )


def get_low_order_limit(result: StallResult) -> float:
    """Return the engine order at which a chart of the low orders ends."""
    return LOW_ORDER_MARGIN * result.settings.band[1]


def get_pressure_unit(result: StallResult) -> str:
    return result.recording.units.pressure or "input unit"


def get_operating_titles(result: StallResult) -> list[str]:
    """Return the titles of the flow and of the pressure rise, each with any unit."""
    units = result.recording.units
    pairs = ("Flow", units.flow), ("Pressure rise", units.pressure_rise)
    return [f"{title} ({unit})" if unit else title for title, unit in pairs]


def get_sensor_labels(result: StallResult) -> list[str]:
    """Return the sensors' names, with any angles."""
    names, angles = result.record.names, result.settings.sensor_angles
    return [f"{name}, {angles[i]:.0f}°" if angles else name for i, name in enumerate(names)]


def find_common_directory(campaign: Campaign) -> str:
    """Return the leading directories of all the runs' names, with the last separator."""
    # os.path.commonpath would normalise the names, and refuse absolute beside relative ones.
    levels = zip(*(run.name.split(os.sep)[:-1] for run in campaign.runs), strict=False)
    common = takewhile(lambda names: len(set(names)) == 1, levels)
    return "".join(names[0] + os.sep for names in common)


def find_regime_intervals(result: StallResult) -> dict[Regime, Array]:
    """Return each regime's ``(n, 2)`` intervals in revolutions; in a long record they overlap."""
    step = result.windows.step / result.record.per_revolution
    start = result.revolution[0] - step / 2
    group_size = 1 + len(result.regime) // _MAX_REGIME_BARS
    groups, intervals = np.arange(0, len(result.regime), group_size), {}
    for regime in map(Regime, np.unique(result.regime)):
        edges = find_run_edges(decimate(result.regime == regime, groups))
        intervals[regime] = start + step * group_size * np.column_stack(edges)
    return intervals


def describe_tracks(result: StallResult, title: str, y: Axis, tracks: dict[str, Array]) -> Chart:
    """Return a chart of named ``(windows,)`` time series against revolutions."""
    lines = [create_line(result.revolution, tracks[name], name, i) for i, name in enumerate(tracks)]
    return Chart(_REVOLUTIONS, y, lines, title, legend="right")


def describe_spectrogram(x: Array, orders: Array, amplitudes: Array, unit: str) -> Chart:
    """Return ``(orders, columns)`` amplitudes in decibels, evenly over the span of ``x``."""
    half_width = np.ptp(x) / (len(x) - 1) / 2 if len(x) > 1 else 0.5
    top = (len(amplitudes) - 0.5) * orders[1]
    extent = (x[0] - half_width, x[-1] + half_width, -orders[1] / 2, top)
    peak = np.nanmax(amplitudes) or 1
    levels = colours.to_decibels(decimate(amplitudes, _MAX_COLUMNS), peak)
    limits, title = (-colours.SPECTROGRAM_DECIBELS, 0), f"dB re {peak:.3g} ({unit})"
    image = Heatmap(levels, limits, "viridis", extent=extent, colour_bar_title=title)
    return Chart(_REVOLUTIONS, Axis("Engine order", limits=(0, top)), [image])


def describe_timeline(result: StallResult) -> ChartGrid:
    """Describe Fig. 5, 7-10 and 16 on one axis, with the onsets marked."""
    revolutions, unit = result.revolution, get_pressure_unit(result)
    x = replace(_REVOLUTIONS, limits=(0, revolutions[-1] + revolutions[0]))
    title, onsets = f"Verdict: {result.verdict.replace('_', ' ')}", []
    for regime in (Regime.TRANSITION, Regime.STALL):
        if (onset := find_onset(result.regime, revolutions, regime)) is not None:
            title += f". {regime.label.title()} begins at revolution {onset:.0f}"
            onsets.append(Rule(onset, colour=REGIME_LINE_COLOURS[regime], dash="dash"))
    intervals = find_regime_intervals(result)
    spans = [Spans(intervals[regime], regime.label, REGIME_COLOURS[regime]) for regime in intervals]
    charts = {"regime": Chart(x, Axis("Regime", tick_labels={}), spans, title, legend="above")}

    samples = result.record.pressure[result.shown_sensor]
    minima, maxima = (decimate(samples, _MAX_COLUMNS, extreme) for extreme in (np.fmin, np.fmax))
    starts = np.linspace(0, len(samples) / result.record.per_revolution, len(minima), False)
    # The axis omits the rarest values: a solver's first step would flatten the rest.
    low, high = np.nanpercentile([minima, maxima], [0.1, 99.9])
    sensor = shorten_text(result.record.names[result.shown_sensor], 12)
    y = Axis(f"{sensor}\n({unit})", limits=(low - 0.1 * (high - low), high + 0.1 * (high - low)))
    charts["pressure"] = Chart(x, y, [Band(starts, minima, maxima, "#595959", 1), *onsets])

    orders, amplitudes = result.spectrogram
    low_orders = amplitudes[: np.searchsorted(orders, get_low_order_limit(result), "right")]
    image = describe_spectrogram(revolutions, orders, low_orders, unit)
    charts["spectrogram"] = Chart(x, image.y, [*image.layers, *onsets])

    for name, y_title in _FEATURE_TITLES.items():
        values = result.mean_features[name]
        is_power = name in ("FourierVariance", "ExcessPower")
        is_log = is_power and np.nanmax(values) > _MIN_LOG_RATIO * np.nanmin(values)
        y = Axis(y_title.format(unit=unit), is_log=is_log)
        charts[name] = Chart(x, y, [Line(revolutions, values, width=0.7), *onsets])
    return ChartGrid(charts, (PAGE_WIDTH, 10), (0.4, 1.3, 2.6, 1, 1, 1, 1, 1), has_common_x=True)


def describe_full_spectrogram(result: StallResult) -> ChartGrid:
    """Describe Fig. 4 and 6: the spectrogram of all orders."""
    chart = describe_spectrogram(result.revolution, *result.spectrogram, get_pressure_unit(result))
    return ChartGrid({"spectrogram": chart}, (PAGE_WIDTH, 3.6))


def describe_spectrum(result: StallResult) -> ChartGrid:
    """Describe Fig. 3 for each regime, whole and near the band, with blade passing marked."""
    orders, blades = result.spectra.orders, result.settings.blades

    def describe_orders(max_order: float, title: str) -> Chart:
        is_shown = (orders > 0) & (orders <= max_order)
        layers: list[Layer] = [Spans([result.settings.band])]
        for label, amplitudes in result.spectra.amplitude.items():
            layers.append(_create_regime_line(orders[is_shown], amplitudes[is_shown], label))
        for order in range(blades, math.ceil(max_order), blades)[:_MAX_HARMONICS] if blades else ():
            layers.append(Rule(order, "blade passing" if order == blades else ""))
        x = Axis(f"Engine order (1 = {result.record.rpm / 60:.4g} Hz)", limits=(0, max_order))
        return Chart(x, _create_amplitude_axis(result), layers, title, "above")

    low = describe_orders(get_low_order_limit(result), "The paper's band, shaded")
    return ChartGrid({"all": describe_orders(orders[-1], "All frequencies"), "low": low})


def describe_clusters(result: StallResult) -> ChartGrid:
    """Describe Fig. 11-14 and 16: the scaled features, and the paper's K-means groups."""
    tracks = dict(zip(FEATURES, result.scaled.T, strict=True))
    features = describe_tracks(result, "The paper's features", Axis("Scaled from 0 to 1"), tracks)
    y = Axis.from_integers("Group", range(result.cluster.max() + 1))
    points = Points(result.revolution, np.where(result.cluster < 0, np.nan, result.cluster), size=3)
    groups = Chart(_REVOLUTIONS, y, [points], "The paper's K-means groups")
    charts = {"features": features, "groups": groups}
    return ChartGrid(charts, (PAGE_WIDTH, 4.4), (2, 1), has_common_x=True)


def describe_silhouettes(result: StallResult) -> ChartGrid:
    """Describe each window's silhouette and, with ``settings.stability``, Fig. 15."""
    bands, start = [], 0
    for cluster in range(result.cluster.max() + 1):
        values = np.sort(result.silhouette[result.cluster == cluster])[::-1]
        kept = np.arange(0, len(values), 1 + len(values) // _MAX_COLUMNS)
        bands.append(Band(start + kept, 0 * kept, values[kept], get_line_colour(cluster), 1))
        start += len(values)
    axes = Axis("Windows, sorted within each cluster"), Axis("Silhouette")
    charts = {"windows": Chart(*axes, bands, f"Mean {np.nanmean(result.silhouette):.3f}")}
    if result.settings.stability:
        lines = [
            create_line(np.arange(len(means)) + 1, means, f"K = {k}", index, marker="circle")
            for index, (k, means) in enumerate(result.stability.items())
        ]
        axes = Axis("Restart"), Axis("Mean silhouette")
        charts["restarts"] = Chart(*axes, lines, "Stability over restarts", legend="right")
    return ChartGrid(charts)


def describe_spatial_modes(result: StallResult) -> ChartGrid:
    """Describe the amplitude of each mode around the ring of sensors."""
    modes = np.zeros(0) if result.modes is None else result.modes[:_MAX_MODES]
    tracks = {f"mode {mode}": amplitudes for mode, amplitudes in enumerate(modes)}
    y = _create_amplitude_axis(result)
    return ChartGrid({"modes": describe_tracks(result, "Waves round the ring", y, tracks)})


def describe_confusion(scores: Mapping[str, Any]) -> ChartGrid:
    """Describe Tables 5-6 and 8-9: counts of windows, shaded by their fraction of each row."""
    labels = [regime.label for regime in (Regime.NORMAL, Regime.TRANSITION, Regime.STALL)]
    x = Axis("Model", tick_labels=dict(enumerate(labels)))
    y = Axis.from_rows(labels, "Unsupervised label")
    charts = {}
    for name, rows in scores.items():
        counts = np.array(rows)
        fractions = counts / np.maximum(counts.sum(1, keepdims=True), 1)
        cells = Heatmap(fractions, (0, 1), "Blues", [[f"{n:,}" for n in row] for row in rows])
        agreement = counts.trace() / max(counts.sum(), 1)
        title = f"{name.replace('_', ' ').capitalize()}: {agreement:.1%}"
        charts[name] = Chart(x, y, [cells], title)
    return ChartGrid(charts, (4.4 * len(charts), 3.5))


def _describe_inception(result: StallResult) -> ChartGrid:
    """Describe the low-passed traces, stacked by angle, and the disturbance's path."""
    inception = result.inception
    assert inception is not None
    samples, levels, traces = inception.stacked(result.settings.sensor_angles)
    revolutions, sensors = inception.traces.revolution[samples], inception.traces.sensors
    first_sensor = inception.sensor if inception.kind == "spike" else None
    layers: list[Layer] = [
        Line(revolutions, trace, width=1.5 if sensor == first_sensor else 0.7)
        for sensor, trace in zip(sensors, traces, strict=True)
    ]
    if len(path := inception.wrapped_path()):
        layers.append(Line(path[:, 0], path[:, 1], "the disturbance's path", RICH, dash="dash"))
    label = INCEPTION_LABELS[inception.kind]
    layers.append(Rule(inception.revolution, label.event))
    title = f"Inception at revolution {inception.revolution:.1f}: {label.name}"
    if inception.speed is not None:
        title += f", at {inception.speed:.0%} of the rotor's speed"
    names = get_sensor_labels(result)
    y = Axis(tick_labels={level: names[i] for level, i in zip(levels, sensors, strict=True)})
    x = replace(_REVOLUTIONS, limits=(revolutions[0], revolutions[-1]))
    chart = Chart(x, y, layers, title, "above", pixel_height=420 if len(sensors) > 2 else 280)
    return ChartGrid({"traces": chart}, (PAGE_WIDTH, 5 if len(sensors) > 2 else 3.3))


def _describe_characteristic(result: StallResult) -> ChartGrid:
    """Describe pressure rise against flow; with only one of them, that one against time."""
    curve = result.characteristic
    assert curve is not None
    series = zip(get_operating_titles(result), (curve.flow, curve.pressure_rise), strict=True)
    known = [(Axis(title), values) for title, values in series if np.isfinite(values).any()]
    (x_axis, x), (y_axis, y) = [(_REVOLUTIONS, result.revolution), *known][-2:]
    layers: list[Layer] = [Line(x, y, colour=LIGHT_GREY, width=0.6)]
    for regime in map(Regime, np.unique(result.regime[np.isfinite(x + y)])):
        windows = np.flatnonzero(result.regime == regime)
        windows = windows[:: 1 + len(windows) // _MAX_COLUMNS]
        colour, marker = REGIME_LINE_COLOURS[regime], get_marker(regime)
        layers.append(Points(x[windows], y[windows], regime.label, colour, marker, 3.5))
    if len(known) == 2 and (point := curve.stall):
        layers.append(Points(point[:1], point[1:], "stall point", marker="triangle-down", size=9))
    if len(known) == 2 and (point := curve.recovery):
        layers.append(Points(point[:1], point[1:], "recovery", marker="diamond", size=8))
    has_loop = curve.hysteresis is not None and np.isfinite(curve.hysteresis)
    title = f"Hysteresis in flow: {curve.hysteresis:.2g}" if has_loop else ""
    return ChartGrid({"path": Chart(x_axis, y_axis, layers, title, "right", 420)}, (7.5, 4.6))


def _describe_waves(result: StallResult) -> ChartGrid:
    """Describe each mode's amplitude, phase and signed speed, around the first stall's onset."""
    waves = result.waves
    assert waves is not None
    windows, onsets = np.arange(len(result.time)), []
    if result.first_stall and result.first_stall.windows.start > 0:
        onset = result.revolution[result.first_stall.windows.start]
        windows = windows[slice(*np.searchsorted(result.revolution - onset, _WAVE_SPAN))]
        onsets = [Rule(onset, colour=RICH, dash="dash")]
    modes, x = np.arange(waves.phase.shape[1]) + 1, result.revolution[windows]
    travel = (waves.phase - waves.phase[windows[0]]) / (2 * np.pi * modes)
    amplitudes = np.where(waves.amplitude > 0, waves.amplitude, np.nan)
    charts = {}
    for name, y, values in (
        ("amplitude", _create_amplitude_axis(result), amplitudes),
        ("phase", Axis("Phase (turns\nround the ring)"), travel),
        ("speed", Axis("Speed over\nthe rotor's", limits=(-1, 1)), waves.speed),
    ):
        lines = [create_line(x, values[windows, m - 1], f"mode {m}", m - 1) for m in modes]
        rules = onsets
        if name == "speed":  # It is known in scattered windows only, and is negative backwards.
            lines = [replace(line, width=0, marker="circle", size=1.5) for line in lines]
            rules = [*onsets, Rule(0, axis="y")]
        charts[name] = Chart(_REVOLUTIONS, y, [*lines, *rules], legend="right")
    return ChartGrid(charts, (PAGE_WIDTH, 6), (1, 1, 1), has_common_x=True)


def _describe_wave_spectra(result: StallResult) -> ChartGrid:
    """Describe each regime's and mode's spectrum against speed, which is negative backwards."""
    x_axis, charts = Axis("Speed over the rotor's (negative: backwards)"), {}
    for label, modes in result.spectra.travelling.items():
        lines = []
        for mode, (forwards, backwards) in enumerate(modes, 1):
            speeds = result.spectra.orders / mode
            bins = np.flatnonzero((speeds > 0) & (speeds <= _MAX_WAVE_SPEED))
            x = np.r_[-speeds[bins[::-1]], 0, speeds[bins]]
            y = np.r_[backwards[bins[::-1]], np.nan, forwards[bins]]
            lines.append(create_line(x, y, f"mode {mode}", mode - 1))
        charts[label] = Chart(x_axis, _create_amplitude_axis(result), lines, label.title(), "right")
    size = (PAGE_WIDTH, 0.8 + 2 * len(charts))
    return ChartGrid(charts, size, [1] * len(charts), has_common_x=True, has_common_y=True)


def _describe_signature(result: StallResult) -> ChartGrid:
    """Describe the phase-locked pressure, and its irregularity by blade and in time."""
    signature, blades = result.signature, result.settings.blades
    assert signature is not None
    is_shown = signature.angle <= 360 * _MAX_PASSAGES / blades
    angles, passages = signature.angle[is_shown], range(1, blades + 1)
    pressures: list[Layer] = []
    for label in signature.mean:
        mean, spread = signature.mean[label][is_shown], signature.spread[label][is_shown]
        line = _create_regime_line(angles, mean, label)
        pressures += [Band(angles, mean - spread, mean + spread, line.colour), line]
    by_blade = [_create_regime_line(passages, y, label) for label, y in signature.per_blade.items()]
    layers: list[Layer] = [Rule(0, axis="y"), *by_blade]
    axes = Axis("Degrees after the pulse"), Axis(f"Pressure ({get_pressure_unit(result)})")
    y = Axis("Irregularity", is_percent=True)
    charts = {
        "pressure": Chart(*axes, pressures, "Mean and standard deviation"),
        "blades": Chart(Axis.from_integers("Blade passage", passages), y, layers, "By blade"),
        "time": describe_tracks(result, "In time", y, {"": signature.irregularity}),
    }
    return ChartGrid(charts)


def _create_amplitude_axis(result: StallResult) -> Axis:
    return Axis(f"Amplitude ({get_pressure_unit(result)})", is_log=True)


def _create_regime_line(x: Array | range, y: Array, label: str) -> Line:
    """Return a line that is dashed for transition and thick for stall, as well as coloured."""
    regime = _REGIME_BY_LABEL[label]
    width = 1.3 if regime == Regime.STALL else 0.7
    line = Line(x, y, label, REGIME_LINE_COLOURS[regime], width=width)
    return replace(line, dash="dash") if regime == Regime.TRANSITION else line


def _describe_stall_points(campaign: Campaign) -> ChartGrid:
    """Describe where each run stalled, and how. Without both flow and rise, x is the run."""
    table, run_numbers = campaign.tables["campaign"], np.arange(len(campaign.runs)) + 1
    series = [(Axis("Flow"), table["Flow"]), (Axis("Pressure rise"), table["PressureRise"])]
    known = [(axis, values) for axis, values in series if np.isfinite(values).any()]
    onsets = (Axis("Revolution of the onset"), table["StallRevolution"])
    runs = (Axis.from_integers("Run", run_numbers), run_numbers)
    (x_axis, x), (y_axis, y) = [runs, *(known or [onsets])][-2:]
    is_shown, layers = np.isfinite(x + y), []
    for index, (kind, label) in enumerate(INCEPTION_LABELS.items()):
        if len(rows := np.flatnonzero(is_shown & (table["Inception"] == kind))):
            style = get_line_colour(index), get_marker(index), 8
            layers.append(Points(x[rows], y[rows], label.name, *style, table_rows=rows))
    if len(known) == 2 and is_shown.sum() > 1:
        x, y = x[is_shown], y[is_shown]
        mean = Points([x.mean()], [y.mean()], "mean", marker="cross")
        layers.append(replace(mean, x_error=[x.std(ddof=1)], y_error=[y.std(ddof=1)]))
    return ChartGrid({"points": Chart(x_axis, y_axis, layers, "", "above", 380)}, (7.5, 4.2))


def _describe_overlaid_runs(campaign: Campaign) -> ChartGrid:
    """Describe the paper's four features of every run, on shared limits (its Fig. 11-14)."""
    is_aligned = any(run.onset for run in campaign.runs)
    directory = find_common_directory(campaign)
    x_axis = Axis("Revolutions after the stall's onset") if is_aligned else _REVOLUTIONS
    charts, scaled = {}, list(map(campaign.scaled, campaign.analysed))
    for column, feature in enumerate(FEATURES):
        lines, has_legend = [], column == 0 and len(scaled) <= _MAX_NAMED_RUNS
        for index, run in enumerate(campaign.analysed):
            x = run.revolution - ((run.onset or run.revolution[-1]) if is_aligned else 0)
            colour = LIGHT_GREY if is_aligned and not run.onset else get_line_colour(index)
            y, name = scaled[index][:, column], run.name.removeprefix(directory)
            lines.append(Line(x, y, name if has_legend else "", colour, width=0.6, tooltip=name))
        charts[feature] = Chart(x_axis, Axis("Scaled from 0 to 1"), lines, feature, "right")
    note = "Grey runs have no onset, and end at 0" if is_aligned else ""
    return ChartGrid(charts, (PAGE_WIDTH, 7.5), [1] * len(charts), has_common_x=True, note=note)


def _describe_warning_time(campaign: Campaign) -> ChartGrid:
    """Describe each indicator's mean warning against its false alarms, over its thresholds."""
    lines: list[Layer] = [Rule(0, axis="y")]
    for index, (name, curve) in enumerate(campaign.trade_offs.items()):
        false_alarms = np.maximum.accumulate(curve.false_alarms)
        lines.append(create_line(false_alarms, curve.warning, name, index, get_marker(index)))
    axes = Axis("False alarms in the healthy running"), Axis("Mean warning (revolutions)")
    return ChartGrid({"indicators": Chart(*axes, lines, "", "right", 400)}, (8.5, 4.2))
