"""Converts chart descriptions to Plotly's dictionaries. The report's script escapes their text."""

from typing import Any

import numpy as np

from . import chart as model

Spec = dict[str, Any]

# Even samples of Matplotlib's colour maps: importing it would slow every report down.
COLOUR_MAPS = {
    "viridis": "#440154 #472d7b #3b528b #2c728e #21918c #28ae80 #5ec962 #addc30 #fde725",
    "magma": "#000004 #1d1147 #51127c #832681 #b73779 #e75263 #fc8961 #fec488 #fcfdbf",
    "RdBu_r": "#053061 #2a71b2 #6bacd1 #c2ddec #f7f6f6 #fbccb4 #e48066 #ba2832 #67001f",
    "PuOr_r": "#2d004b #5f3a91 #9990bf #cfcfe5 #f7f7f6 #fed59f #ee9b39 #bd6109 #7f3b08",
    "OrRd": "#fff7ec #fee8c8 #fdd49e #fdba83 #fc8c59 #ef6447 #d62f1e #b20000 #7f0000",
    "YlGnBu": "#ffffd9 #edf8b1 #c6e9b4 #7ecdbb #40b5c4 #1d90c0 #225da8 #243392 #081d58",
    "Blues": "#f7fbff #deebf7 #c6dbef #9dcae1 #6aaed6 #4191c6 #2070b4 #08509b #08306b",
}
_MIN_GROUPS = 20  # of a decimated line, however many lines there are
_PIXELS_PER_POINT = 4 / 3


def convert_chart(chart: model.Chart, max_points: int = 12_000) -> Spec:
    """Return Plotly's ``data`` and ``layout``, and any ``arrows``, which `biplot.js` lays out.

    The lines are decimated to about ``max_points`` in all.
    """
    traces, shapes, arrows = [], [], None
    line_count = sum(isinstance(layer, model.Line) for layer in chart.layers)
    max_groups = max(max_points // (2 * line_count or 1), _MIN_GROUPS)
    for layer in chart.layers:
        match layer:
            case model.Rule():
                shapes.append(_convert_rule(layer))
            case model.Spans():
                shapes += [_convert_span(x0, x1, layer.colour) for x0, x1 in layer.intervals]
            case model.Arrows():
                arrows = vars(layer)
            case model.Points():
                traces.append(_convert_series(layer, max_groups))
            case _:
                traces.append({"name": "", "showlegend": False, **_convert_area(layer)})
    axes = {"xaxis": _convert_axis(chart.x), "yaxis": _convert_axis(chart.y)}
    layout = {**axes, "shapes": shapes, "height": chart.pixel_height, "showlegend": True}
    return {"data": traces, "layout": layout, "arrows": arrows}


def get_colour_scale(colour_map: str) -> list[tuple[float, str]]:
    colours = COLOUR_MAPS[colour_map].split()
    return [(index / (len(colours) - 1), colour) for index, colour in enumerate(colours)]


def _convert_axis(axis: model.Axis) -> Spec:
    spec: Spec = {"title": {"text": axis.title}, "type": "log" if axis.is_log else "linear"}
    if axis.limits:
        spec["range"] = list(np.log10(axis.limits) if axis.is_log else axis.limits)
    if axis.is_percent:
        spec["tickformat"] = ".1~%"
    if axis.tick_labels is not None:
        spec |= {"tickvals": list(axis.tick_labels), "ticktext": list(axis.tick_labels.values())}
    return spec


def _convert_area(layer: model.Band | model.Bars | model.Heatmap) -> Spec:
    match layer:
        case model.Band():
            is_finite = np.isfinite(layer.x + layer.low + layer.high)
            x, low, high = np.array([layer.x, layer.low, layer.high])[:, is_finite]
            outline = {"x": np.r_[x, x[::-1]], "y": np.r_[low, high[::-1]], "mode": "none"}
            fill = {"fill": "toself", "fillcolor": layer.colour, "opacity": layer.opacity}
            return {**outline, **fill, "hoverinfo": "skip"}
        case model.Bars():
            x, y = np.asarray(layer.x), np.asarray(layer.heights)
            return {"type": "bar", "x": x, "y": y, "marker": {"color": layer.colours}}
        case model.Heatmap():
            rows, columns = layer.values.shape
            left, right, bottom, top = layer.extent or (-0.5, columns - 0.5, -0.5, rows - 0.5)
            return {
                "type": "heatmap",
                "x": np.linspace(left, right, columns + 1),
                "y": np.linspace(bottom, top, rows + 1),
                "z": layer.values,
                "zmin": layer.limits[0],
                "zmax": layer.limits[1],
                "colorscale": get_colour_scale(layer.colour_map),
                "showscale": bool(layer.colour_bar_title),
                "colorbar": {"title": {"text": layer.colour_bar_title, "side": "right"}},
                "text": layer.cell_labels,
                "texttemplate": "%{text}" if layer.cell_labels else "",
                "hovertemplate": "%{z:.3~r}<extra></extra>",
            }


def _convert_series(series: model.Points, max_groups: int) -> Spec:
    x, y = np.asarray(series.x, float), np.asarray(series.y, np.float32)
    symbol = series.marker if series.is_filled else f"{series.marker}-open"
    marker = {"symbol": symbol, "size": _PIXELS_PER_POINT * series.size, "color": series.colour}
    style = {"opacity": series.opacity, "line": {"width": 0 if series.is_filled else 2}}
    spec: Spec = {"mode": "markers", "marker": {**marker, **style}}
    spec |= {"name": series.name, "showlegend": bool(series.name)}
    if isinstance(series, model.Line):
        kept = model.find_extreme_indices(y, max_groups)
        x, y, width = x[kept], y[kept], _PIXELS_PER_POINT * series.width
        spec["mode"] = "lines+markers" if series.marker else "lines"
        spec["line"] = {"color": series.colour, "dash": series.dash, "width": width}
    errors = {"error_x": series.x_error, "error_y": series.y_error}
    spec |= {key: {"array": error} for key, error in errors.items() if error is not None}
    return spec | {"x": x, "y": y, "hovertext": series.tooltip, "customdata": series.table_rows}


def _convert_rule(rule: model.Rule) -> Spec:
    axis, other = ("x", "y") if rule.axis == "x" else ("y", "x")
    ends = {f"{axis}0": rule.position, f"{axis}1": rule.position, f"{other}0": 0, f"{other}1": 1}
    label = {"text": rule.label, "textangle": 0, "xanchor": "left", "padding": 3}
    label["textposition"], label["yanchor"] = ("end", "top") if axis == "x" else ("start", "bottom")
    line = {"color": rule.colour, "width": 1, "dash": rule.dash}
    return {"type": "line", **ends, f"{other}ref": "paper", "line": line, "label": label}


def _convert_span(start: float, end: float, colour: str) -> Spec:
    ends = {"x0": start, "x1": end, "y0": 0, "y1": 1, "yref": "paper", "layer": "below"}
    return {"type": "rect", **ends, "fillcolor": colour, "line": {"color": colour}}
