"""The figures of the mixing paper, and the maps. A ``figure`` argument is drawn into."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import ListedColormap, LogNorm, Normalize
from matplotlib.figure import Figure

from ..algorithms.arrays import Array
from ..algorithms.mixing.comparison_result import Comparison
from ..algorithms.mixing.regions import MAX_LABELLED_POINTS, OUTSIDE, FlatMap, find_label_positions
from ..algorithms.mixing.result import MixingResult
from . import map_layers, mixing_charts
from .chart import PAGE_WIDTH, shorten_text
from .colours import TEXT_COLOUR, get_category_colour
from .map_layers import MapLayer
from .matplotlib_backend import (
    LABEL_BOX,
    LABEL_STYLE,
    create_axes,
    draw_figure,
    label_axes,
    prepare_figure,
)

_ASPECT_LIMITS = (0.25, 1.2)  # height over width: a page has no space for a thinner or taller map
_MAX_DOT_AREA = 420  # square points


def explained_variance(result: MixingResult, figure: Figure | None = None) -> Figure:
    """Draw Fig. 6 at one point and for every cluster, and how Q follows from the locations."""
    return draw_figure(mixing_charts.describe_explained_variance(result), figure)


def convergence(result: MixingResult, figure: Figure | None = None) -> Figure:
    """Draw Fig. 16: J per iteration, and J_i per cluster."""
    return draw_figure(mixing_charts.describe_convergence(result), figure)


def cost_curve(result: MixingResult, figure: Figure | None = None) -> Figure:
    """Draw Fig. 13: J(K), with the K that the run supports."""
    return draw_figure(mixing_charts.describe_cost_curve(result), figure)


def settling(result: MixingResult, figure: Figure | None = None) -> Figure:
    """Draw each tracer's mean over the domain in time, with the excluded snapshots shaded."""
    return draw_figure(mixing_charts.describe_settling(result), figure)


def cluster_biplots(result: MixingResult, number: int, figure: Figure | None = None) -> Figure:
    """Draw Fig. 15 and 12: a cluster's biplot, its median point's, and that point's convergence."""
    return draw_figure(mixing_charts.describe_cluster(result, number), figure)


def point_biplot(result: MixingResult, number: int, figure: Figure | None = None) -> Figure:
    """Draw Fig. 7 and 12 at a picked point."""
    return draw_figure(mixing_charts.describe_picked_point(result, number), figure)


def cluster_map(flat: FlatMap | Sequence[FlatMap], figure: Figure | None = None) -> Figure:
    """Draw Fig. 14 and 20: the numbered regions, and the line of zero mean axial velocity."""
    maps = [flat] if isinstance(flat, FlatMap) else flat
    shape = math.ceil(len(maps) / 2), min(len(maps), 2)
    widths = [1 / _compute_aspect(plane) for plane in maps[:2]]  # over the maps' common height
    figure = prepare_figure(figure, (10, shape[0] * (min(8.8 / sum(widths), 7) + 1)))
    panels = create_axes(figure, shape, (0.9, 0.6, 0.3, 0.5), (0.95, 0.9), width_ratios=widths)
    for axes, plane in zip(panels.flat, maps, strict=False):
        _draw_regions(axes, plane, max_labels=4)
        x, y = (f"{name} (mesh units)" for name in plane.axis_names)
        label_axes(axes, x, y, f"Cut at {plane.cut}" if plane.cut else plane.plane)
    panels[-1, -1].set_visible(panels.size == len(maps))
    notes = {
        "Black line: zero mean axial velocity": any(map(_has_reversed_flow, maps)),
        "Dashed: where another plane cuts": any(plane.crossings for plane in maps),
    }
    figure.suptitle(". ".join(filter(notes.get, notes)), size=9.5, x=0.97, y=0.995, ha="right")
    return figure


def list_mixing_maps(result: MixingResult) -> dict[str, Callable[[], Figure]]:
    """Return a function that draws each map figure of ``result``, by name."""
    if not result.maps:
        return {}
    figures = {"map": partial(cluster_map, result.maps), "tracers": partial(_draw_tracers, result)}
    for index, flat in enumerate(result.maps if result.headline else (), 1):
        figures[f"mixture_{index}".removesuffix("_1")] = partial(_draw_mixture, result, flat)
    if result.alternatives:
        figures["two_starts"] = partial(_draw_two_starts, result)
        figures["two_alphas"] = partial(_draw_two_alphas, result)
    return dict(figures)


def list_comparison_maps(comparison: Comparison) -> dict[str, Callable[[], Figure]]:
    """Return a function that draws each map figure of ``comparison``, by name."""
    return {
        f"{name}_{plane + 1}".removesuffix("_1"): partial(draw, comparison, plane)
        for plane in range(min(len(design.result.maps) for design in comparison.designs))
        for name, draw in (("maps", _draw_designs), ("differences", _draw_differences))
    }


def _draw_tracers(result: MixingResult) -> Figure:
    """Draw Fig. 4: each tracer in the last snapshot, its mean in time, and its RMS."""
    flat, moments, rows = result.maps[0], result.moments, []
    for index in mixing_charts.select_tracers(result):
        name = shorten_text(result.names[index])
        mean = MapLayer(f"Mean of {name}", flat.sample_values(moments.mean[index]))
        values = np.where(np.isnan(mean.values), np.nan, flat.sample_values(moments.tail[1, index]))
        last = MapLayer(f"{name} at t = {moments.times[-1]:.6g}", values)
        limits = map_layers.fit_limits(last, mean)
        rms = np.sqrt(map_layers.sample_variance(result, index, flat.sample_values))
        pair = [replace(layer, limits=limits) for layer in (last, mean)]
        rows.append([*pair, MapLayer("RMS", rms, colour_map="magma")])
    return _draw_grid([flat] * len(rows), rows)


def _draw_mixture(result: MixingResult, flat: FlatMap) -> Figure:
    """Draw how unmixed the fuel is and, given its stoichiometric value, how rich."""
    mean, _, *richness, unmixedness = map_layers.create_fuel_layers(result, flat.sample_values)
    unmixedness = replace(unmixedness, title=_append_plane(unmixedness.title, flat))
    return _draw_grid([flat], [[unmixedness, *(richness or [mean])]])


def _draw_two_starts(result: MixingResult) -> Figure:
    """Draw Fig. 14: the run's start and a random one, each beside where it converges."""
    flat, other = result.maps[0], result.alternatives["random_start"]
    assert result.start_labels is not None
    title = f"Converged: J = {result.cost:.4f}"
    upper = {"The run's own start": result.start_labels, title: result.labels}
    title = f"Converged: J = {other.cost:.4f}; {other.agreement:.0%} agree"
    lower = {"A random start": other.start_labels, title: other.labels}
    rows = [_create_regions(flat, upper), _create_regions(flat, lower)]
    rows[1][0] = replace(rows[1][0], labels=())  # Noise has no patches to number.
    return _draw_grid([flat, flat], rows)


def _draw_two_alphas(result: MixingResult) -> Figure:
    """Draw Fig. 17: the clusters with the run's alpha and with another."""
    other = result.alternatives["other_alpha"]
    title = f"Alpha = {other.alpha:g}; {other.agreement:.0%} agree"
    labels = {f"Alpha = {result.settings.alpha:g}": result.labels, title: other.labels}
    return _draw_grid(result.maps[:1], [_create_regions(result.maps[0], labels)])


def _draw_designs(comparison: Comparison, plane: int) -> Figure:
    """Draw a row for each design: the shared clusters, the mean fuel and the unmixedness."""
    maps, rows = [design.result.maps[plane] for design in comparison.designs], []
    for design, flat in zip(comparison.designs, maps, strict=True):
        mean, *_, unmixedness = map_layers.create_fuel_layers(design.result, flat.sample_values)
        title = _append_plane(shorten_text(design.name), flat)
        rows.append([*_create_regions(flat, {title: design.result.labels}), mean, unmixedness])
    return _draw_grid(maps, map_layers.unify_limits(rows))


def _draw_differences(comparison: Comparison, plane: int) -> Figure:
    """Draw a row for each variant: its changes from the baseline, and how new its mixing is."""
    variants = comparison.designs[1:]
    maps = [design.result.maps[plane] for design in variants]
    layers = map(map_layers.create_change_layers, variants, [flat.sample_values for flat in maps])
    rows = map_layers.unify_limits([[fuel, *others] for fuel, _, *others in layers])
    for design, row in zip(variants, rows, strict=True):
        row[0] = replace(row[0], title=f"{shorten_text(design.name, 14)}: mean fuel, change")
    figure = _draw_grid(maps, rows)
    note = "Black marks: a change beyond the noise (left), or new mixing (right)"
    figure.text(0.99, 0.01, note, size=8, ha="right", va="bottom")
    return figure


def _create_regions(flat: FlatMap, labels_by_title: dict[str, Array]) -> list[MapLayer]:
    layers = []
    for title, labels in labels_by_title.items():
        names = list(map(str, range(labels.max() + 1)))
        layers.append(MapLayer(title, flat.apply_labels(labels).labels, names=names, labels=names))
    return layers


def _append_plane(title: str, flat: FlatMap) -> str:
    return ", ".join(filter(None, (title, flat.cut or flat.plane)))


def _compute_aspect(flat: FlatMap) -> float:
    left, right, bottom, top = flat.extent
    return float(np.clip((top - bottom) / ((right - left) or 1), *_ASPECT_LIMITS))


def _has_reversed_flow(flat: FlatMap) -> bool:
    velocity = flat.axial if flat.points is None else None
    return velocity is not None and bool((velocity < 0).any() and (velocity > 0).any())


def _draw_grid(maps: Sequence[FlatMap], rows: Sequence[Sequence[MapLayer]]) -> Figure:
    """Draw each row of layers on its map, with coordinates at the outer edges only."""
    left, bottom, right, top = 0.8, 0.55, 0.8, 0.4  # inches
    height = ((PAGE_WIDTH - left) / len(rows[0]) - right) * _compute_aspect(maps[0]) + top
    figure = prepare_figure(None, (PAGE_WIDTH, len(rows) * height + bottom))
    panels = create_axes(
        figure, (len(rows), len(rows[0])), (left, bottom, right, top), (right, top)
    )
    for (row, column), axes in np.ndenumerate(panels):
        if (layer := rows[row][column]).names:
            max_labels = 1 if len(rows[0]) > 2 else 2
            flat = replace(maps[row], labels=layer.values)
            _draw_regions(axes, flat, max_labels if layer.labels else 0)
        else:
            _draw_field(axes, maps[row], layer)
        label_axes(axes, title=layer.title)
        axes.locator_params(nbins=4)
        if column:
            axes.set_yticks([])
        if row < len(rows) - 1:
            axes.set_xticks([])
    figure.supxlabel(f"{maps[0].axis_names[0]} (mesh units)", size=9.5)
    figure.supylabel(f"{maps[0].axis_names[1]} (mesh units)", size=9.5, x=0.005)
    return figure


def _draw_regions(axes: Axes, flat: FlatMap, max_labels: int) -> None:
    """Draw the clusters, with a number on up to ``max_labels`` patches of each."""
    count = flat.labels.max() + 1
    colours = ListedColormap(["white", *map(get_category_colour, range(-1, count))])
    _draw_values(axes, flat, flat.labels, cmap=colours, vmin=OUTSIDE - 0.5, vmax=count - 0.5)
    for colour, width in (("white", 2.6), ("black", 1.2)) if _has_reversed_flow(flat) else ():
        axes.contour(flat.axial, [0], extent=flat.extent, colors=colour, linewidths=width)
    for ends in flat.crossings:
        axes.plot(*ends.T, "k--", lw=1.2, scalex=False, scaley=False)
    for cluster, x, y in find_label_positions(flat, max_labels) if max_labels else ():
        axes.text(x, y, str(cluster), LABEL_STYLE, bbox=LABEL_BOX)


def _draw_field(axes: Axes, flat: FlatMap, layer: MapLayer) -> None:
    low, high = map_layers.fit_limits(layer)
    norm = (LogNorm if layer.is_log else Normalize)(low, high)
    values = np.maximum(layer.values, low)  # A logarithmic scale would leave zeros blank.
    image = _draw_values(axes, flat, values, cmap=layer.colour_map, norm=norm)
    extend = "max" if (values > high + 0.001 * (high - low)).any() else "neither"
    bar = axes.figure.colorbar(image, axes.inset_axes((1.03, 0, 0.04, 1)), extend=extend)
    bar.ax.tick_params(labelsize=7.5)
    bar.minorticks_off()
    if layer.outline is not None and (is_marked := layer.outline > 0).any():
        if flat.points is None:
            axes.contour(is_marked, [0.5], extent=flat.extent, colors=TEXT_COLOUR, linewidths=0.8)
        else:
            axes.plot(*flat.points[is_marked].T, ".", ms=1.5, c=TEXT_COLOUR)


def _draw_values(axes: Axes, flat: FlatMap, values: Array, **style: Any) -> Any:
    """Draw a value for each pixel or scattered point, and return the artist."""
    if flat.points is None:
        style |= {"origin": "lower", "interpolation": "nearest"}
        return axes.imshow(values, extent=flat.extent, **style)
    width = 72 * axes.get_position().width * axes.figure.bbox.width / axes.figure.dpi  # points
    is_dense = len(values) > MAX_LABELLED_POINTS
    area = (1 if is_dense else 0.25) * width**2 * _compute_aspect(flat) / len(values)
    axes.margins(0.06)
    axes.set_aspect("equal", "datalim")
    style |= {"s": min(area, _MAX_DOT_AREA), "lw": 0, "rasterized": is_dense}
    return axes.scatter(flat.points[:, 0], flat.points[:, 1], c=values, **style)
