"""The figures of the stall paper. Each function draws into ``figure``, by default a new one."""

from collections.abc import Mapping
from typing import Any

from matplotlib.figure import Figure

from ..algorithms.stall.result import StallResult
from . import stall_charts
from .matplotlib_backend import draw_figure


def timeline(result: StallResult, figure: Figure | None = None) -> Figure:
    """Draw Fig. 5, 7-10 and 16 on one axis, with the onsets marked."""
    return draw_figure(stall_charts.describe_timeline(result), figure)


def full_spectrogram(result: StallResult, figure: Figure | None = None) -> Figure:
    """Draw Fig. 4 and 6: the spectrogram of all orders."""
    return draw_figure(stall_charts.describe_full_spectrogram(result), figure)


def spectrum(result: StallResult, figure: Figure | None = None) -> Figure:
    """Draw Fig. 3 for each regime, whole and near the band, with blade passing marked."""
    return draw_figure(stall_charts.describe_spectrum(result), figure)


def clusters(result: StallResult, figure: Figure | None = None) -> Figure:
    """Draw Fig. 11-14 and 16: the scaled features, and the paper's K-means groups."""
    return draw_figure(stall_charts.describe_clusters(result), figure)


def silhouettes(result: StallResult, figure: Figure | None = None) -> Figure:
    """Draw each window's silhouette and, with ``settings.stability``, Fig. 15."""
    return draw_figure(stall_charts.describe_silhouettes(result), figure)


def spatial_modes(result: StallResult, figure: Figure | None = None) -> Figure:
    """Draw the amplitude of each mode around the ring of sensors."""
    return draw_figure(stall_charts.describe_spatial_modes(result), figure)


def confusion_matrices(scores: Mapping[str, Any], figure: Figure | None = None) -> Figure:
    """Draw Tables 5-6 and 8-9 from ``(3, 3)`` counts of windows by name."""
    return draw_figure(stall_charts.describe_confusion(scores), figure)
