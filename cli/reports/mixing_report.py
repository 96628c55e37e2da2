"""The reports of a mixing run and of a comparison.

A page's map set has planes and layers. A plane's pixels index the locations that any plane shows,
so that each layer's values are stored once.
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from operator import itemgetter
from pathlib import Path

import numpy as np

from ...algorithms.mixing.biplot import Point
from ...algorithms.mixing.comparison_result import Comparison
from ...algorithms.mixing.metrics import METRICS
from ...algorithms.mixing.regions import FlatMap, find_label_positions
from ...algorithms.mixing.result import MixingResult
from ...algorithms.summary.mixing_conclusions import summarize_comparison, summarize_mixing
from ...algorithms.summary.mixing_diagnostics import format_with_error
from ...filters.region_geometry import extract_report_surfaces
from ...plots import map_layers, mixing_charts
from ...plots.colours import get_category_colour
from ...plots.map_layers import MapLayer
from ...plots.plotly_backend import Spec, convert_chart, get_colour_scale
from .page import THREE_DIGITS, TWO_DIGITS, Frame, protect_spaces, round_mantissa, write_page

MAX_VALUES = 3_000_000  # of all layers and biplots on a page, at about 1.6 bytes each
_MAX_DESIGN_LAYERS = 12
_MAX_RESOLVED_LOCATIONS = 20_000  # Up to this, a map's pixels miss no location in its plane.
_MAX_RUNNING_POINTS = 1000  # of a chart of running correlations: a page has one for each region


def write_mixing_report(
    path: Path,
    result: MixingResult,
    source: str,
    findings: Sequence[object],
    settings: Mapping[str, object],
    parent_link: str = "",
) -> None:
    """Write the page of one run; ``parent_link`` leads back to its comparison."""
    # At each location a tracer has two layers and an arrow's x and y. About ten more are shared.
    map_set = _MapSet(result, MAX_VALUES // (4 * len(result.names) + 10))
    layers = map_set.layers + map_layers.create_detail_layers(result, map_set.sample)
    is_labelled = result.labels[map_set.locations] >= 0
    covariance = np.where(is_labelled, result.moments.covariance[:, map_set.locations], 0)
    arrows, explained = result.streams.compute_arrows(covariance)
    tips = mixing_charts.ARROW_SCALE * arrows.reshape(len(arrows), -1)
    data = {
        "mapSets": [map_set.encode(layers)],
        "regions": [_encode_region(result, number) for number in range(result.n_clusters)],
        "picked": [_encode_point(result, point) for point in result.picked],
        "streams": [result.names[index] for index in result.streams.oxidisers],
        "tips": round_mantissa(tips.T, TWO_DIGITS),
        "arrowScale": mixing_charts.ARROW_SCALE,
        "explained": round_mantissa(explained.T, TWO_DIGITS),
        "surfaces": [
            {"region": number, "points": points.T, "triangles": triangles.T}
            for number, (points, triangles) in extract_report_surfaces(result).items()
        ],
    }
    frame = Frame(source, summarize_mixing(result), findings, settings, parent_link)
    context = {"result": result, "metrics": METRICS, "format_with_error": format_with_error}
    write_page(path, "mixing", frame, mixing_charts.list_mixing_charts(result), data, **context)


def write_comparison_report(
    path: Path,
    comparison: Comparison,
    file_stems: Sequence[str],
    findings: Sequence[object],
    settings: Mapping[str, object],
) -> None:
    """Write the comparison's page and, beside it, each design's, named by ``file_stems``."""
    designs, rows, map_sets = comparison.designs, [], []
    for design, stem in zip(designs, file_stems, strict=True):
        result, design_path = design.result, path.with_name(f"{stem}.html")
        write_mixing_report(design_path, result, design.name, result.findings, settings, path.name)
        map_set = _MapSet(result, MAX_VALUES // _MAX_DESIGN_LAYERS // len(designs))
        map_sets.append(map_set)
        rows.append(map_set.layers + map_layers.create_change_layers(design, map_set.sample))
    data = {"mapSets": list(map(_MapSet.encode, map_sets, map_layers.unify_limits(rows)))}
    source = ", ".join(design.name for design in designs)
    frame = Frame(source, summarize_comparison(comparison), findings, settings)
    charts = mixing_charts.list_comparison_charts(comparison)
    context = {"designs": designs, "metrics": METRICS, "file_stems": file_stems}
    write_page(path, "compare", frame, charts, data, **context)


class _MapSet:
    """A result's planes, with pixels coarse enough to show at most ``max_locations``."""

    def __init__(self, result: MixingResult, max_locations: int) -> None:
        self.result = result
        volume = result.maps[0].volume
        full_planes, fraction = volume.cuts if volume else result.maps, 1.0
        while True:
            self.planes = [_subsample_plane(flat, fraction) for flat in full_planes]
            indices = np.concatenate([flat.index.ravel() for flat in self.planes])
            self.locations = np.flatnonzero(np.bincount(indices[indices >= 0]))
            if len(self.locations) <= max_locations:
                break
            fraction *= 0.95 * max_locations / len(self.locations)  # low, to need few rounds
        self.sample = itemgetter(self.locations)
        is_resolved = len(result.labels) < max(_MAX_RESOLVED_LOCATIONS, len(self.locations) / 0.9)
        self.is_complete = fraction == 1 and is_resolved
        self.layers = [map_layers.create_region_layer(result, self.sample)]
        self.layers += map_layers.create_fuel_layers(result, self.sample)

    def encode(self, layers: Sequence[MapLayer]) -> Spec:
        """Return the data of `map.js`. The first of ``layers`` must be the regions."""
        parallel_count = sum(flat.axis_names == self.planes[0].axis_names for flat in self.planes)
        return {
            "planes": [self._encode_plane(flat, layers) for flat in self.planes],
            "firstPlane": parallel_count // 2 if self.result.maps[0].volume else 0,
            "layers": list(map(_encode_layer, layers)),
            "isComplete": self.is_complete,
            "locationCounts": (len(self.locations), len(self.result.labels)),
        }

    def _encode_plane(self, flat: FlatMap, layers: Sequence[MapLayer]) -> Spec:
        flow, velocity = self.result.assessment.flow, self.result.geometry.velocity
        axial = None  # the mean velocity towards the exit. A map's own is interpolated: smoother.
        if flow and flat.axial is not None and flat.axial_component == flow.axis:
            axial = flow.sign * flat.axial
        elif flow and velocity is not None:
            axial = flow.sign * flat.sample_values(velocity[flow.axis])
        index = np.where(flat.index >= 0, np.searchsorted(self.locations, flat.index), -1)
        flat = replace(flat, index=index, axial=axial)
        is_reversed = np.zeros(0) if axial is None or flat.points is not None else axial < 0
        return {
            "title": flat.cut or flat.plane,
            "axes": flat.axis_names,
            "extent": flat.extent,
            "frame": flat.frame,
            "index": index,
            "points": None if flat.points is None else flat.points.T,
            "isReversed": is_reversed if is_reversed.any() else None,
            "crossings": flat.crossings,
            "labelPositions": [
                list(find_label_positions(flat.apply_labels(layer.values))) if layer.labels else []
                for layer in layers
            ],
        }


def _subsample_plane(flat: FlatMap, fraction: float) -> FlatMap:
    """Return the map with ``fraction`` of its pixels or points, evenly spaced."""
    counts = [max(int(size * fraction ** (1 / flat.index.ndim)), 1) for size in flat.index.shape]
    centres = [(np.arange(n) + 0.5) * flat.index.shape[axis] / n for axis, n in enumerate(counts)]
    kept = np.ix_(*(positions.astype(int) for positions in centres))
    arrays = {name: getattr(flat, name) for name in ("labels", "index", "axial", "points")}
    return replace(flat, **{name: a[kept] for name, a in arrays.items() if a is not None})


def _encode_layer(layer: MapLayer) -> Spec:
    spec: Spec = {"title": layer.title, "note": layer.note, "group": layer.group}
    if layer.names:
        spec["colours"] = list(map(get_category_colour, range(-1, len(layer.names))))
        return spec | {"values": layer.values, "names": layer.names, "labels": layer.labels}
    low, high = map_layers.fit_limits(layer)
    # A variable far from zero, like an absolute pressure, needs more digits to show its variation.
    extra_bits = int(np.log2(max(-low, high, high - low) / (high - low)))
    bits = TWO_DIGITS if layer.limits == (-1, 1) else THREE_DIGITS + extra_bits
    return spec | {
        "values": round_mantissa(layer.values, bits),
        "limits": (low, high),
        "colourScale": get_colour_scale(layer.colour_map),
        "isLog": layer.is_log,
        "isClipped": (layer.values > high).any(),
    }


def _encode_region(result: MixingResult, number: int) -> Spec:
    """Return what the panel beside the map shows of a region, besides its row of the table."""
    cluster = result.clusters[number]
    behaviour = result.describe_behaviour(number) if cluster.size else "this run has no location"
    biplot = convert_chart(mixing_charts.describe_biplot(cluster.biplot))
    typical = cluster.median and _encode_point(result, cluster.median)
    return {"behaviour": protect_spaces(behaviour), "biplot": biplot, "typical": typical}


def _encode_point(result: MixingResult, point: Point) -> Spec:
    charts = mixing_charts.describe_point(point, result.streams)
    specs = {name: convert_chart(chart, _MAX_RUNNING_POINTS) for name, chart in charts.items()}
    means = [(f"Mean {name}", f"{point.mean[row, 0]:.3g}") for row, name in enumerate(result.names)]
    return {"position": point.position, "metrics": means, **specs}
