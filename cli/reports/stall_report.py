"""The reports of a pressure record and of a campaign.

The timeline's time series are lists of segments: evenly spaced ``rows``, with their ``start`` and
``step`` in revolutions. The first covers the record; a second is finer around the stall's onset.
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from ...algorithms.arrays import Array
from ...algorithms.stall.campaign import Campaign
from ...algorithms.stall.detect.criteria import DISTURBED, STALLED
from ...algorithms.stall.result import StallResult
from ...algorithms.stall.settings import Regime
from ...algorithms.summary.stall_conclusions import summarize_campaign, summarize_stall
from ...plots import stall_charts
from ...plots.chart import Axis, Chart, ChartGrid, Line, Points, Rule, decimate, get_marker
from ...plots.colours import LIGHT_GREY, REGIME_LINE_COLOURS, SPECTROGRAM_DECIBELS, to_decibels
from ...plots.plotly_backend import Spec, convert_chart, get_colour_scale
from .page import Frame, round_mantissa, write_page

# These numbers of values keep a page under 15 MB. The segment at the onset gets a third as many.
MAX_SAMPLES = 1_200_000  # of all sensors' pressures
_MAX_AMPLITUDES = 600_000  # of each spectrogram
_MAX_PANEL_VALUES = 60_000  # of each choice for the lowest panel
_ONSET_RADIUS = 30  # revolutions
_MAX_ORDERS = 160  # rows of a spectrogram: one for each pixel of its height
_MAX_EPISODES = 200  # rows of the table
_CLOCK_POINTS = 4000  # at which seconds and revolutions are matched, if the speed varies
_LEVEL_SAMPLES = 10_000  # from which a sensor's mean level is estimated
_MIN_EVIDENCE = 0.1  # on its logarithmic axis
_EVIDENCE_NAMES = {
    "Disturbance": "all disturbance",
    "Lines": "its tones",
    "InPhase": "a tone in the ring's mean",
    "Surge": "surge",
}


def write_stall_report(
    path: Path,
    result: StallResult,
    source: str,
    findings: Sequence[object],
    settings: Mapping[str, object],
    parent_link: str = "",
) -> None:
    """Write the page of one record; ``parent_link`` leads back to its campaign."""
    episodes = [(episode.start, episode.end) for episode in result.episodes[:_MAX_EPISODES]]
    titles = stall_charts.get_operating_titles(result)
    data = {"timeline": _Timeline(result).encode(), "episodes": episodes}
    frame = Frame(source, summarize_stall(result), findings, settings, parent_link)
    context = {"result": result, "operating_titles": titles, "regime_colours": REGIME_LINE_COLOURS}
    write_page(path, "stall", frame, stall_charts.list_stall_charts(result), data, **context)


def write_campaign_report(path: Path, campaign: Campaign, run_links: Sequence[str]) -> None:
    """Write the campaign's page, with the relative URL of each run's in ``run_links``."""
    directory = stall_charts.find_common_directory(campaign)
    names = [run.name.removeprefix(directory) for run in campaign.runs]
    charts = stall_charts.list_campaign_charts(campaign)
    charts["runs"] = partial(_describe_onsets, campaign, names)
    source = directory or f"{len(names)} runs"
    frame = Frame(source, summarize_campaign(campaign), campaign.findings)
    write_page(path, "campaign", frame, charts, {}, campaign=campaign, names=names, links=run_links)


def _describe_onsets(campaign: Campaign, names: list[str]) -> ChartGrid:
    """Describe a line for each run, with markers where its transition and its stall began."""
    table, rows = campaign.tables["campaign"], np.arange(len(names))
    x = [end for run in campaign.runs for end in (0, run.revolution.max(initial=0), np.nan)]
    layers: list[Points] = [Line(x, rows.repeat(3), "recorded", LIGHT_GREY)]
    onsets = table["TransitionOnset"] * table["RPM"] / 60, table["StallRevolution"]
    for regime, revolutions in zip((Regime.TRANSITION, Regime.STALL), onsets, strict=True):
        if np.isfinite(revolutions).any():
            style = f"{regime.label} begins", REGIME_LINE_COLOURS[regime], get_marker(regime)
            layers.append(Points(revolutions, rows, *style, table_rows=rows))
    axes = Axis("Rotor revolutions"), Axis.from_rows(names)
    return ChartGrid({"onsets": Chart(*axes, layers, pixel_height=380)})


class _Timeline:
    """Everything along a record's time axis, decimated to what a page can hold."""

    def __init__(self, result: StallResult) -> None:
        self._result = result
        self._unit = stall_charts.get_pressure_unit(result)
        self._window_grid = result.revolution[0], result.windows.step / result.record.per_revolution
        self._is_decimated = False
        self._onset = None  # in revolutions; None if it stalled before the record, or never
        if result.first_stall and result.first_stall.lead_time is not None:
            self._onset = result.revolution[result.first_stall.windows.start]

    def encode(self) -> Spec:
        """Return the data of `timeline.js`."""
        result, record = self._result, self._result.record
        point_count = 2 if record.seconds is None else _CLOCK_POINTS
        samples = np.linspace(0, record.pressure.shape[1], point_count)
        stalls = dict.fromkeys(e.name for e in result.episodes if e.regime == Regime.STALL)
        names = {Regime.UNKNOWN: "not judged", Regime.STALL: " or ".join(stalls)}
        orders = result.spectrogram[0]
        max_order = max([result.settings.band[1], *(e.order or 0 for e in result.episodes)])
        low_count = int(np.searchsorted(orders, stall_charts.LOW_ORDER_MARGIN * max_order, "right"))
        return {
            "clock": (samples / record.per_revolution, record.get_time(samples)),
            "regimes": [
                (names.get(regime, regime.label), REGIME_LINE_COLOURS[regime], intervals)
                for regime, intervals in stall_charts.find_regime_intervals(result).items()
            ],
            "sensors": self._encode_sensors(),
            "spectrograms": list(map(self._encode_spectrogram, sorted({low_count, len(orders)}))),
            "panels": list(filter(None, map(self._encode_panel, _describe_panels(result)))),
            "inception": self._encode_inception(),
            "onset": result.stall_onset,
            "isDecimated": self._is_decimated,
            "onsetRadius": 0 if self._onset is None else _ONSET_RADIUS,
        }

    def _encode_sensors(self) -> Spec:
        record, angles = self._result.record, self._result.settings.sensor_angles
        # Each row is stored about its mean level, or an absolute pressure would take the digits.
        subsample = record.pressure[:, :: 1 + record.pressure.shape[1] // _LEVEL_SAMPLES]
        levels = np.ma.masked_invalid(subsample).mean(1).filled(0)
        segments = self._split(record.pressure, (0, 1 / record.per_revolution), MAX_SAMPLES)
        return {
            "names": stall_charts.get_sensor_labels(self._result),
            "order": np.argsort(np.mod(angles, 360)) if angles else np.arange(len(levels)),
            "unit": self._unit,
            "levels": levels,
            "segments": [_round_segment(segment, levels[:, None]) for segment in segments],
        }

    def _encode_inception(self) -> Spec | None:
        """Return the revolutions that Show the inception zooms to, and any low-passed traces."""
        if not (inception := self._result.inception):
            span = np.array([-0.5, 0.5]) * _ONSET_RADIUS
            return None if self._onset is None else {"span": self._onset + span}
        x, rows = inception.traces.revolution, round_mantissa(inception.traces.pressure)
        return {
            "span": x[inception.stacked(())[0]][[0, -1]],
            "sensors": inception.traces.sensors,
            "segments": [{"start": x[0], "step": x[1] - x[0], "rows": rows}],
        }

    def _encode_spectrogram(self, order_count: int) -> Spec:
        orders, amplitudes = self._result.spectrogram
        rows = amplitudes[:order_count]
        segments = self._split(rows, self._window_grid, _MAX_AMPLITUDES, keeps_minima=False)
        peak = float(np.nan_to_num(segments[0]["rows"]).max()) or 1
        for segment in segments:
            rows = decimate(segment["rows"], _MAX_ORDERS, axis=0)
            segment["rows"] = round_mantissa(to_decibels(rows, peak).round())
        row_height = orders[1] * order_count / len(segments[0]["rows"])
        return {
            "title": f"to engine order {orders[order_count - 1]:.0f}",
            "sensor": self._result.record.names[self._result.shown_sensor],
            "firstOrder": (row_height - orders[1]) / 2,
            "rowHeight": row_height,
            "colourBarTitle": f"dB re {peak:.3g} ({self._unit})",
            "limits": (-SPECTROGRAM_DECIBELS, 0),
            "colourScale": get_colour_scale("viridis"),
            "segments": segments,
        }

    def _encode_panel(self, chart: Chart) -> Spec | None:
        """Return ``chart`` with its series' values as segments; None if it has no values."""
        series = [s for s in chart.layers if isinstance(s, Points) and np.isfinite(s.y).any()]
        if not series:
            return None
        rules = [layer for layer in chart.layers if isinstance(layer, Rule)]
        styles = replace(chart, layers=[*(replace(s, x=(), y=()) for s in series), *rules])
        rows = np.array([item.y for item in series])
        segments = self._split(rows, self._window_grid, _MAX_PANEL_VALUES)
        segments = list(map(_round_segment, segments))
        return {"title": chart.title, "segments": segments, **convert_chart(styles)}

    def _split(
        self, rows: Array, grid: tuple[float, float], max_values: int, keeps_minima: bool = True
    ) -> list[Spec]:
        """Return the segments of ``rows``, whose ``grid`` is their start and step."""
        start, step = grid
        extremes = (np.fmin, np.fmax) if keeps_minima else (np.fmax,)

        def create_segment(first: int, last: int, budget: int) -> Spec:
            values, ratio = rows[:, first:last], 1.0  # of the segment's step to the input's
            if values.size > budget:
                self._is_decimated = True
                group_count = budget // (len(extremes) * len(rows))
                groups = np.stack([decimate(values, group_count, e) for e in extremes], axis=2)
                values, ratio = groups.reshape(len(rows), -1), values.size / groups.size
            offset = step * (first + (ratio - 1) / 2)
            return {"start": start + offset, "step": step * ratio, "rows": values}

        segments = [create_segment(0, rows.shape[1], max_values)]
        if rows.size > max_values and self._onset is not None:
            ends = (self._onset - start + np.array([-_ONSET_RADIUS, _ONSET_RADIUS])) / step
            first, last = ends.astype(int).clip(0)
            segments.append(create_segment(first, last, max_values // 3))
        return segments


def _round_segment(segment: Spec, levels: Array | float = 0) -> Spec:
    return segment | {"rows": round_mantissa(segment["rows"] - levels)}


def _describe_panels(result: StallResult) -> list[Chart]:
    """Return the choices for the timeline's lowest panel, the evidence first."""
    describe, evidence = partial(stall_charts.describe_tracks, result), result.evidence
    tracks = {
        name: np.maximum(evidence[key], _MIN_EVIDENCE)
        for key, name in _EVIDENCE_NAMES.items()
        if key in evidence and (evidence[key] > _MIN_EVIDENCE).any()
    }
    chart = describe("Evidence", Axis("× healthy noise", is_log=True), tracks)
    thresholds = Rule(DISTURBED, "disturbed", axis="y"), Rule(STALLED, "a stall's size", axis="y")
    charts = [replace(chart, layers=[*chart.layers, *thresholds])]
    charts += stall_charts.describe_clusters(result).charts.values()
    if curve := result.characteristic:
        titles = stall_charts.get_operating_titles(result)
        for title, values in zip(titles, (curve.flow, curve.pressure_rise), strict=True):
            charts.append(describe(title, Axis(title), {title: values}))
    if result.waves:
        speeds = {f"mode {mode}": values for mode, values in enumerate(result.waves.speed.T, 1)}
        charts += stall_charts.describe_spatial_modes(result).charts.values()
        charts.append(describe("The waves' speeds", Axis("Over the rotor's"), speeds))
    if "ModalWave" in evidence:
        tracks = {"modal wave": evidence["ModalWave"]}
        charts.append(describe("A modal wave's growth", Axis("Rise over the healthy"), tracks))
    if result.signature:
        tracks = {"irregularity": 100 * result.signature.irregularity}
        charts.append(describe("The blades' irregularity", Axis("%"), tracks))
    if result.probabilities is not None:
        tracks = {
            Regime(index).label: values for index, values in enumerate(result.probabilities.T)
        }
        charts.append(describe("The model's probabilities", Axis("Probability"), tracks))
    return charts
