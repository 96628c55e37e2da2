"""The colours that the figures, the reports and ParaView share."""

import numpy as np

from ..algorithms.arrays import Array
from ..algorithms.stall.settings import NORMAL, STALL, TRANSITION, UNKNOWN

# Okabe and Ito's seven colours come first. Each further one is that which differs most from all
# before it under simulated red-green blindness.
_PALETTE = """
    #0072b2 #e69f00 #009e73 #cc79a7 #56b4e9 #d55e00 #f0e442 #444422 #99ff99 #113399
    #553355 #bbaa55 #8888ff #996633 #aaddaa #447777 #992288 #ffccff #aa3344 #22bbcc
    #883300 #bbdd66 #0066cc #cc9999 #77aa66 #eeaa88 #336644 #7788dd #559922 #7777aa
""".split()  # noqa: SIM905

TEXT_COLOUR, GREY, LIGHT_GREY, UNLABELLED = "#222222", "#888888", "#bbbbbb", "#d9d9d9"
LEAN, RICH = "#56b4e9", "#d55e00"
REGIME_COLOURS = {UNKNOWN: UNLABELLED, NORMAL: "#0072b2", TRANSITION: "#f0e442", STALL: "#d55e00"}
REGIME_LINE_COLOURS = REGIME_COLOURS | {UNKNOWN: "#999999", TRANSITION: "#b8a500"}
SPECTROGRAM_DECIBELS = 60  # from a spectrogram's peak down to its darkest colour
_MAX_LINE_LIGHTNESS = 0.68
_LUMA_WEIGHTS = (0.3, 0.6, 0.1)  # of red, green and blue, rounded from ITU-R BT.601


def get_category_colour(index: int) -> str:
    """Return the colour of a cluster or a tracer; grey for -1."""
    return _PALETTE[index % len(_PALETTE)] if index >= 0 else UNLABELLED


def get_line_colour(index: int) -> str:
    """Return `get_category_colour`, dark enough for a thin line on white."""
    colour = get_category_colour(index)
    scale = min(_MAX_LINE_LIGHTNESS / compute_lightness(colour), 1)
    return "#" + bytes(round(255 * channel * scale) for channel in to_rgb(colour)).hex()


def compute_lightness(colour: str) -> float:
    """Return the luma, from 0 for black to 1 for white."""
    return float(np.dot(_LUMA_WEIGHTS, to_rgb(colour)))


def to_rgb(colour: str) -> list[float]:
    """Convert ``#rrggbb`` to three channels from 0 to 1."""
    return [channel / 255 for channel in bytes.fromhex(colour[1:])]


def to_decibels(amplitudes: Array, peak: float) -> Array:
    """Return levels relative to ``peak``, clipped at ``-SPECTROGRAM_DECIBELS``."""
    floor = peak * 10 ** (-SPECTROGRAM_DECIBELS / 20)
    return 20 * np.log10(np.maximum(amplitudes, floor) / peak)
