"""Every Matplotlib figure of a result by name, for notebooks and for ``--figures``."""

import warnings
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from matplotlib.figure import Figure

from ..algorithms.errors import InputError
from ..algorithms.mixing.comparison_result import Comparison
from ..algorithms.mixing.result import MixingResult
from ..algorithms.stall.campaign import Campaign
from ..algorithms.stall.result import StallResult
from .chart import ChartGrid
from .matplotlib_backend import draw_figure
from .mixing import list_comparison_maps, list_mixing_maps
from .mixing_charts import list_comparison_charts, list_mixing_charts
from .stall_charts import list_campaign_charts, list_stall_charts

Result = MixingResult | Comparison | StallResult | Campaign

# The order in which maps and charts interleave. All other figures follow, as they are listed.
_LEADING_FIGURES = (
    "ranking",
    "map",
    "mixture",
    "along_flow",
    "streams",
    "tracers",
    "settling",
    "convergence",
    "explained_variance",
    "cost_curve",
)


def figures(result: Result, *names: str) -> dict[str, Figure]:
    """Draw a result's figures.

    Parameters
    ----------
    result : MixingResult, Comparison, StallResult or Campaign
    *names : str
        Those to draw; all by default.

    Returns
    -------
    dict
        From each name to a Matplotlib figure, which a notebook shows and ``savefig`` saves.
    """
    available = _list_figures(result)
    if unknown := [name for name in names if name not in available]:
        raise InputError(f"This result has no figure {unknown[0]!r}, but {', '.join(available)}.")
    return {name: available[name]() for name in names or available}


def save_figures(
    result: Result, directory: Path, image_format: str, on_progress: Callable[[float], None]
) -> None:
    """Create ``directory``, and save every figure in it as ``png``, ``svg`` or ``pdf``."""
    available = _list_figures(result)
    options: Any = {"pil_kwargs": {"compress_level": 3}} if image_format == "png" else {}
    directory.mkdir()
    for count, (name, draw) in enumerate(available.items(), 1):
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Glyph .* missing")
            draw().savefig(directory / f"{name}.{image_format}", dpi=200, **options)
        on_progress(count / len(available))


def _list_figures(result: Result) -> dict[str, Callable[[], Figure]]:
    match result:
        case MixingResult():
            maps, charts = list_mixing_maps(result), list_mixing_charts(result)
        case Comparison():
            maps, charts = list_comparison_maps(result), list_comparison_charts(result)
        case StallResult():
            maps, charts = {}, list_stall_charts(result)
        case Campaign():
            maps, charts = {}, list_campaign_charts(result)
        case _:
            raise InputError(f"result must be an analysis's result, not {type(result).__name__}.")
    available = maps | {name: partial(_draw_charts, describe) for name, describe in charts.items()}
    return {name: available[name] for name in _LEADING_FIGURES if name in available} | available


def _draw_charts(describe: Callable[[], ChartGrid]) -> Figure:
    return draw_figure(describe())
