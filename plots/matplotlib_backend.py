"""Draws chart descriptions with Matplotlib."""

from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from ..algorithms.arrays import Array
from . import chart as model
from .chart import Chart, ChartGrid, Values, find_extreme_indices, shorten_text
from .colours import GREY, TEXT_COLOUR

LABEL_STYLE = {"size": 9, "weight": "bold", "color": TEXT_COLOUR, "ha": "center", "va": "center"}
LABEL_BOX = {"boxstyle": "round,pad=0.15", "fc": "white", "ec": "none", "alpha": 0.8}

_DASHES = {"solid": "-", "dash": "--", "dot": ":", "dashdot": "-."}
_MARKERS = {None: "", "circle": "o", "square": "s", "diamond": "D", "x": "x", "cross": "+"}
_MARKERS |= {"triangle-up": "^", "triangle-down": "v"}
_LEGENDS: dict[str, dict[str, Any]] = {
    "inside": {},
    "right": {"loc": "center left", "bbox_to_anchor": (1, 0.5)},
    "above": {"loc": (0, 1.01), "ncols": 5, "handlelength": 1, "handletextpad": 0.4},
}
_MAX_VECTORS = 2000  # about the pixels across a figure: longer series are decimated or rasterised
# The costs of a label's position. A distance of half the chart from its arrow's tip costs 1.
_COST_ON_LABEL, _COST_ON_ARROW, _COST_PER_RADIAN = 100, 1, 0.05


def draw_figure(grid: ChartGrid, figure: Figure | None = None) -> Figure:
    """Draw the charts into a new figure, or into ``figure``, so that no label is clipped."""
    figure = prepare_figure(figure, grid.size)
    figure.set_layout_engine("constrained", w_pad=0.08, h_pad=0.08)
    row_count = len(grid.row_heights)
    shape = row_count, len(grid.charts) // row_count
    sharing: Any = {"sharex": grid.has_common_x, "sharey": grid.has_common_y}
    panels = figure.subplots(*shape, squeeze=False, height_ratios=grid.row_heights, **sharing)
    for axes, chart in zip(panels.flat, grid.charts.values(), strict=True):
        draw_chart(axes, chart)
    for axes in panels[:-1].flat if grid.has_common_x else ():
        axes.set_xlabel("")
    for axes in panels[:, 1:].flat if grid.has_common_y else ():
        axes.set_ylabel("")
    if grid.note:
        figure.supxlabel(escape_text(grid.note), size=9)
    return figure


def prepare_figure(figure: Figure | None, size: tuple[float, float]) -> Figure:
    """Return a new figure of ``size`` inches, or the caller's, cleared."""
    if figure is None:
        return Figure(size, facecolor="white")
    figure.clear()
    return figure


def create_axes(
    figure: Figure, shape: tuple[int, int], margins: Values, gaps: Values = (0, 0), **options: Any
) -> Array:
    """Return ``shape`` axes. ``margins`` (left, bottom, right, top) and x, y ``gaps`` are inches.

    They draw twice as fast as `draw_figure`'s, which matters in ParaView and for dozens of maps.
    """
    size, counts = figure.get_size_inches(), np.array(shape[::-1])
    # In a very small view the margins shrink, so that the axes keep a positive size.
    fractions = np.minimum(np.reshape(margins, (2, 2)) / size, 0.4)
    axes_size = np.maximum(size * (1 - fractions.sum(0)) - gaps * (counts - 1), 0.2) / counts
    values = [*fractions[0], *(1 - fractions[1]), *(gaps / axes_size)]
    layout = dict(zip(("left", "bottom", "right", "top", "wspace", "hspace"), values, strict=True))
    return figure.subplots(*shape, squeeze=False, gridspec_kw=layout, **options)


def escape_text(text: str) -> str:
    """Keep Matplotlib from parsing ``text`` as TeX."""
    return text.replace("$", r"\$")


def label_axes(axes: Axes, x: str = "", y: str = "", title: str = "", title_pad: int = 6) -> None:
    """Set the literal titles, and the style that all axes share."""
    axes.spines[["top", "right"]].set_visible(False)
    axes.tick_params(labelsize=8.5)
    axes.set_xlabel(escape_text(x), size=9.5)
    axes.set_ylabel(escape_text(y), size=9.5)
    axes.set_title(escape_text(title), size=10.5, loc="left", y=1, pad=title_pad)


def draw_chart(axes: Axes, chart: Chart) -> None:
    """Draw the layers, the axes, the title and the legend of ``chart``."""
    artists = [(_draw_layer(axes, item, chart), getattr(item, "name", "")) for item in chart.layers]
    _configure_axis(axes, "x", chart.x)
    _configure_axis(axes, "y", chart.y)
    title_pad = 17 if chart.legend == "above" else 6
    label_axes(axes, chart.x.title, chart.y.title, chart.title, title_pad)
    if entries := {artist: name for artist, name in artists if artist and name}:
        style: Any = {"fontsize": 8.5, "frameon": False, "borderpad": 0, "markerscale": 1.2}
        # The names are set afterwards, because a legend omits any that starts with "_".
        legend = axes.legend(entries, ["name"] * len(entries), **style, **_LEGENDS[chart.legend])
        for text, name in zip(legend.get_texts(), entries.values(), strict=True):
            text.set_text(escape_text(shorten_text(name)))


def _configure_axis(axes: Axes, name: str, axis: model.Axis) -> None:
    ticker = getattr(axes, f"{name}axis")
    if axis.is_log:
        axes.set(**{f"{name}scale": "log"})
    elif name == "x":  # Matplotlib's default crowds the labels of a narrow chart.
        axes.locator_params("x", nbins=int(1 + 1.3 * axes.bbox.width / axes.figure.dpi))
    if axis.is_percent:  # Matplotlib's PercentFormatter would write 7 % as 7.00%.
        ticker.set_major_formatter(lambda fraction, _: f"{100 * fraction:g} %")
    if axis.tick_labels is not None:
        labels = [escape_text(shorten_text(label)) for label in axis.tick_labels.values()]
        ticker.set_ticks(list(axis.tick_labels), labels)
    if axis.limits:
        axes.set(**{f"{name}lim": axis.limits})


def _draw_layer(axes: Axes, layer: model.Layer, chart: Chart) -> Artist | None:
    """Draw ``layer``, and return the artist that represents it in a legend."""
    style: dict[str, Any]
    match layer:
        case model.Line():
            x, y = np.asarray(layer.x), np.asarray(layer.y, float)
            kept = find_extreme_indices(y, _MAX_VECTORS)
            style = {"ls": _DASHES[layer.dash], "marker": _MARKERS[layer.marker], "ms": layer.size}
            return axes.plot(x[kept], y[kept], color=layer.colour, lw=layer.width, **style)[0]
        case model.Points():
            style = {"ls": "", "color": layer.colour, "alpha": layer.opacity}
            if layer.x_error is not None or layer.y_error is not None:
                axes.errorbar(layer.x, layer.y, layer.y_error, layer.x_error, capsize=3, **style)
            style |= {"marker": _MARKERS[layer.marker], "ms": layer.size, "mew": layer.size / 6}
            style["mfc"] = layer.colour if layer.is_filled else "white"
            return axes.plot(layer.x, layer.y, rasterized=len(layer.x) > _MAX_VECTORS, **style)[0]
        case model.Band():
            style = {"color": layer.colour, "alpha": layer.opacity, "lw": 0.4}
            axes.fill_between(layer.x, layer.low, layer.high, **style)
        case model.Bars():
            axes.bar(layer.x, layer.heights, color=layer.colours)
        case model.Heatmap():
            _draw_heatmap(axes, layer)
        case model.Rule():
            draw_rule = axes.axvline if layer.axis == "x" else axes.axhline
            rule = draw_rule(layer.position, c=layer.colour, ls=_DASHES[layer.dash], lw=1, zorder=1)
            if layer.label:
                style = {"xycoords": rule, "textcoords": "offset points", "size": 8.5, "va": "top"}
                axes.annotate(escape_text(layer.label), (0, 1), (3, 0), **style)
        case model.Spans():
            bars = [(start, end - start) for start, end in layer.intervals]
            # The outline keeps an interval of less than a pixel visible.
            style = {"transform": axes.get_xaxis_transform(), "lw": 1, "zorder": 0}
            return axes.broken_barh(bars, (0, 1), color=layer.colour, **style)
        case model.Arrows():
            assert chart.x.limits
            _draw_arrows(axes, layer, chart.x.limits[1])
    return None


def _draw_heatmap(axes: Axes, heatmap: model.Heatmap) -> None:
    style: dict[str, Any] = {"origin": "lower", "aspect": "auto", "extent": heatmap.extent}
    image = axes.imshow(heatmap.values, heatmap.colour_map, clim=heatmap.limits, **style)
    for row, labels in enumerate(heatmap.cell_labels):
        for column, label in enumerate(labels):
            colour = "white" if heatmap.values[row, column] > np.mean(heatmap.limits) else "black"
            axes.text(column, row, escape_text(label), size=8.5, ha="center", va="center", c=colour)
    if heatmap.colour_bar_title:
        bar = axes.figure.colorbar(image, cax=axes.inset_axes((1.012, 0, 0.014, 1)))
        bar.set_label(escape_text(heatmap.colour_bar_title), size=8.5)
        bar.ax.tick_params(labelsize=8)


def _draw_arrows(axes: Axes, arrows: model.Arrows, limit: float) -> None:
    """Draw the arrows and their names on square axes from ``-limit`` to ``limit``."""
    axes.set_aspect("equal")
    origins = np.zeros(len(arrows.tips))
    style: dict[str, Any] = {"angles": "xy", "scale_units": "xy", "scale": 1, "width": 0.006}
    axes.quiver(origins, origins, *arrows.tips.T, color=TEXT_COLOUR, zorder=3, **style)
    side_pixels = min(np.multiply(axes.get_position(original=True).size, axes.figure.bbox.size))
    em = 2 * limit * 9 / (72 * side_pixels / axes.figure.dpi)  # the 9-point font, in data units
    names = [shorten_text(name, 16) for name in arrows.names]
    half_sizes = em * np.array([[0.36 * len(name) + 0.2, 0.62] for name in names])
    centres = find_arrow_label_positions(arrows.tips, half_sizes, limit)
    for name, tip, half_size, centre in zip(names, arrows.tips, half_sizes, centres, strict=True):
        if (np.abs(centre - tip) > half_size + 0.6 * em).any():
            axes.plot(*np.transpose([tip, centre]), color=GREY, lw=0.6, ls=":", zorder=3)
        axes.text(centre[0], centre[1], escape_text(name), LABEL_STYLE, zorder=4, bbox=LABEL_BOX)


def find_arrow_label_positions(tips: Array, half_sizes: Array, limit: float) -> Array:
    """Return ``(n, 2)`` centres of boxes near the ``tips``, clear of each other and of the arrows.

    From the longest arrow down, each box takes the cheapest candidate around its tip.
    """
    deviations = np.radians([0, *np.outer(range(20, 181, 20), (1, -1)).flat])
    gaps = np.linspace(0.02, 1.6, 24) * limit
    shaft_points = (tips[:, None] * np.linspace(0, 1, 16)[:, None]).reshape(-1, 2)
    centres = np.full(tips.shape, np.inf)
    for index in np.argsort(-np.hypot(*tips.T)):
        tip, half_size = tips[index], half_sizes[index]
        angles = np.arctan2(tip[1], tip[0]) + deviations
        directions = np.column_stack([np.cos(angles), np.sin(angles)])
        candidates = (tip + directions * (half_size + gaps[:, None, None])).reshape(-1, 1, 2)
        candidates = np.clip(candidates, half_size - limit, limit - half_size)
        cost = (
            _COST_ON_LABEL * (np.abs(candidates - centres) < half_size + half_sizes).all(2).sum(1)
            + _COST_ON_ARROW * (np.abs(candidates - shaft_points) < half_size).all(2).any(1)
            + _COST_PER_RADIAN * np.tile(np.abs(deviations), len(gaps))
            + np.hypot(*(candidates[:, 0] - tip).T) / limit
        )
        centres[index] = candidates[cost.argmin(), 0]
    return centres
