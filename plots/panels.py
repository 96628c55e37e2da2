"""The panels beside ParaView's own views. Each function draws into the view's figure."""

import textwrap
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np
from matplotlib.figure import Figure

from ..algorithms.arrays import Array
from ..algorithms.mixing.biplot import Biplot
from .chart import Axis, Chart, Points, Rule, shorten_text
from .matplotlib_backend import create_axes, draw_chart, escape_text
from .mixing_charts import describe_biplot, describe_sweep
from .stall_charts import describe_spectrogram

_CHARACTERS_PER_INCH = 15
_MAX_FINDING_LINES = 7  # as many as fit in the margin under the biplots


def draw_picked_point(
    figure: Figure,
    point_biplot: Biplot,
    position: Array,
    region_biplot: Biplot,
    region_title: str,
    finding: str,
) -> None:
    """Draw a picked point's biplot, its region's below it, and that region's finding."""
    upper, lower = create_axes(figure, (2, 1), (0.75, 1.7, 0.15, 0.55), (0, 1.05)).flat
    # On a plane one coordinate is 0 but for rounding, and would read like -1.73e-18.
    position = np.where(np.abs(position) > 1e-4 * np.abs(position).max(), position, 0)
    draw_chart(
        upper, describe_biplot(point_biplot, f"At ({', '.join(f'{x:.3g}' for x in position)})")
    )
    draw_chart(lower, describe_biplot(region_biplot, shorten_text(region_title, 40)))
    width = int(_CHARACTERS_PER_INCH * figure.get_figwidth())
    text = textwrap.fill(finding, width, max_lines=_MAX_FINDING_LINES, placeholder=" …")
    figure.text(0.03, 1.1 / figure.get_figheight(), escape_text(text), size=8.5, va="top")


def draw_sweep(
    figure: Figure,
    costs: Mapping[int, float],
    n_clusters: int,
    suggested: int,
    biplot: Biplot | None = None,
    biplot_title: str = "",
) -> None:
    """Draw J(K), below ``biplot`` if there is one."""
    charts = [describe_biplot(biplot, biplot_title)] if biplot else []
    charts.append(describe_sweep(costs, n_clusters, suggested))
    margins = 0.75, 0.5, 0.15, 0.55 if biplot else 0.35
    panels = create_axes(figure, (len(charts), 1), margins, (0, 1))
    for axes, chart in zip(panels.flat, charts, strict=True):
        draw_chart(axes, chart)


def draw_spectrogram(figure: Figure, times: Array, orders: Array, amplitudes: Array) -> None:
    axes = create_axes(figure, (1, 1), (0.7, 0.5, 0.9, 0.3)).item()
    chart = describe_spectrogram(times, orders, amplitudes, "input unit")
    draw_chart(axes, replace(chart, x=Axis("Time (s)"), title="The whole record"))


def draw_designs(figure: Figure, names: Sequence[str], unmixedness: Array, errors: Array) -> None:
    """Draw each design's unmixedness with its 95 % interval; the first is the baseline."""
    axes = create_axes(figure, (1, 1), (1.5, 0.55, 0.3, 0.4)).item()
    x = Axis("Unmixedness, with its 95 % interval")
    y = Axis.from_rows([shorten_text(name, 18) for name in names])
    points = Points(unmixedness, range(len(names)), x_error=errors)
    draw_chart(axes, Chart(x, y, [Rule(unmixedness[0]), points], "Lower is better mixed"))
