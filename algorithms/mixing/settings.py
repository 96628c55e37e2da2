"""Settings of the mixing analysis."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from ..errors import InputError
from ..parameters import Settings, declare_setting

MAX_CLUSTERS = 200
MAX_GRADUAL_CLUSTERS = 30  # for "auto": a long run reproduces a hundred cuts through a gradient
MAX_TRACERS = 64
DEFAULT_SWEEP = (1, 30)  # the smallest and the largest K
REMAINDER = "remainder"  # as the fuel: 1 minus the sum of the tracers
VELOCITY = "auto"  # as an averaged array: the velocity, if the input has one
VELOCITY_NAMES = ("u", "v", "vel", "velocity")
DENSITY = "density"  # the name given to an unnamed density array
SUITABLE = "suitable"  # as the scaling: inferred from the variables


@dataclass(frozen=True)
class SeriesSettings(Settings):
    """Which arrays and time steps are read. Changing one reads the series again."""

    tracers: tuple[str, ...] = declare_setting(
        (), "Tracers", "The arrays that tag the inlet streams. With none chosen, the one set of "
        "scalars that sums to 1 is used.", selector="array", group="Streams",
    )  # fmt: skip
    density: str = declare_setting(
        "", "Density", "The density's array. It makes every mean and covariance a Favre one, and "
        "weights the regions' figures by mass.", selector="array", group="Streams",
    )  # fmt: skip
    averaged: tuple[str, ...] = declare_setting(
        (VELOCITY,), "Averaged Arrays", "Other arrays to average in time, output as Mean_<name>. "
        "The velocity, which 'auto' finds, gives the flow's direction, the mass flux and the "
        "zero-axial-velocity line.",
        selector="array", group="Sampling", advanced=True, flag="--average",
    )  # fmt: skip
    association: str = declare_setting(
        "auto", "Association", "Which to use where a name is both point and cell data. With auto, "
        "the cells, which hold the solver's own values; their results go to the points as well.",
        choices=("auto", "points", "cells"), group="Sampling", advanced=True,
    )  # fmt: skip
    time_range: tuple[float, ...] = declare_setting(
        (), "Time Range", "First and last time to use. With zeros, a start-up transient is found "
        "and left out.", lengths=(2,), group="Sampling",
    )  # fmt: skip
    stride: int = declare_setting(
        1, "Stride", "Use every n-th time step.", limits=(1, 1e6), group="Sampling", advanced=True
    )
    keep_all: bool = declare_setting(
        False, "Keep All Snapshots", "Leave out neither a start-up transient nor bad snapshots.",
        group="Sampling", advanced=True,
    )  # fmt: skip


@dataclass(frozen=True)
class ClusterSettings(Settings):
    """How moments become clusters. Changing one reads nothing again."""

    fuel: str = declare_setting(
        "", "Fuel", "The fuel's array (the mixture fraction), or 'remainder' for 1 less the sum "
        "of the tracers. Empty omits the fuel's results.", selector="array", group="Streams",
    )  # fmt: skip
    stoichiometric: float = declare_setting(
        0.0, "Stoichiometric", "The fuel's stoichiometric value, against which clusters and "
        "instants are called rich or lean. It gives EquivalenceRatio and RichProbability; 0 gives "
        "neither.", limits=(0, 1), group="Streams",
    )  # fmt: skip
    groups: tuple[str, ...] = declare_setting(
        (), "Stream Groups", "Streams to add up and treat as one, each written PS=PS1+PS2.",
        group="Streams", advanced=True, flag="--group", repeatable=True,
    )  # fmt: skip
    variables: str = declare_setting(
        "auto", "Variables", "Whether the tracers tag inlet streams, which can carry the fuel, or "
        "are other variables such as species and temperature. With auto, their names and sizes "
        "decide.", choices=("auto", "streams", "other"), group="Streams", advanced=True,
    )  # fmt: skip
    n_clusters: int = declare_setting(
        16, "Number Of Clusters", "K, the number of mixing regions.",
        limits=(1, MAX_CLUSTERS), group="Clustering", flag="--clusters", sentinel="auto",
    )  # fmt: skip
    auto_clusters: bool = declare_setting(
        False, "Choose Number Of Clusters", "Use as many distinct clusters as both halves of the "
        "run show. In Python and on the command line, 'auto' as the number does the same.",
        group="Clustering",
    )  # fmt: skip
    alpha: float = declare_setting(
        0.67, "Alpha", "Weight of how the streams fluctuate together (1) against their mean "
        "composition (0).", limits=(0, 1), group="Clustering",
    )  # fmt: skip
    region_names: tuple[str, ...] = declare_setting(
        (), "Region Names", "Names for clusters, each written 3=recirculation. They are saved with "
        "the model.", group="Clustering", advanced=True, flag="--name", repeatable=True,
    )  # fmt: skip
    paper_figures: bool = declare_setting(
        False, "Paper Figures", "Also cluster from a random start and with another alpha, and "
        "sweep J(K) on half of the locations: the paper's Fig. 13, 14 and 17.",
        group="Clustering", advanced=True,
    )  # fmt: skip
    sweep: tuple[int, ...] = declare_setting(
        (), "Sweep Range", "Smallest and largest K for the J(K) curve. Zeros sweep nothing, or "
        "1 to 30 when the number is to be chosen. It does not limit that choice.",
        limits=(1, MAX_CLUSTERS), lengths=(2,), group="Clustering", advanced=True,
    )  # fmt: skip
    seed: int = declare_setting(
        0, "Seed", "Seed of the search.", limits=(0, 2**31 - 1), group="Clustering", advanced=True
    )
    max_iterations: int = declare_setting(
        100, "Maximum Iterations", "Most K-means iterations over all locations.",
        limits=(1, 10_000), group="Clustering", advanced=True,
    )  # fmt: skip
    scaling: str = declare_setting(
        SUITABLE, "Scaling", "Divide each tracer by the root of its standard deviation (pareto), "
        "by its standard deviation (auto), or by nothing. Suitable is pareto, or auto where the "
        "variables are in different units.",
        choices=(SUITABLE, "pareto", "auto", "none"), group="Similarity", advanced=True,
    )  # fmt: skip
    n_components: int = declare_setting(
        0, "Number Of Components", "Q, the principal components kept. 0 chooses it from the two "
        "shares below.",
        limits=(0, MAX_TRACERS), group="Similarity", advanced=True, flag="--components",
    )  # fmt: skip
    variance_share: float = declare_setting(
        0.95, "Variance Share", "Share of a location's variance that Q components must explain.",
        limits=(0.01, 1), group="Similarity", advanced=True,
    )  # fmt: skip
    location_share: float = declare_setting(
        0.95, "Location Share", "Share of the locations at which they must explain it.",
        limits=(0.01, 1), group="Similarity", advanced=True,
    )  # fmt: skip
    sigma: float = declare_setting(
        1.0, "Sigma", "Mahalanobis distance over which the similarity of means decays.",
        limits=(1e-3, 1e3), group="Similarity", advanced=True,
    )  # fmt: skip
    axis: str = declare_setting(
        "auto", "Flow Axis", "The direction from the inlets to the exit. With auto, that of the "
        "mean velocity, or else the longest side along which the unmixedness halves.",
        choices=("auto", "x", "y", "z", "-x", "-y", "-z"), group="Along The Flow", advanced=True,
    )  # fmt: skip
    profile: str = declare_setting(
        "auto", "Exit Profile", "The coordinate of the exit profile. The radius is from the "
        "coordinate axis along the flow. With auto, the exit's widest side.",
        choices=("auto", "x", "y", "z", "radius"), group="Along The Flow", advanced=True,
    )  # fmt: skip
    rich_above: float = declare_setting(
        0.0, "Rich Above", "Colour a biplot's cloud by whether the fuel is above this value. "
        "0 colours it by the fuel's fluctuation about each location's mean.",
        limits=(0, 1), group="Biplots", advanced=True,
    )  # fmt: skip


def parse_assignments(entries: Sequence[str], example: str) -> dict[str, str]:
    """Parse ``key=value`` entries. ``example`` shows the format in the error message."""
    assignments = {}
    for entry in entries:
        key, _, value = map(str.strip, entry.partition("="))
        if not (key and value) or key in assignments:
            raise InputError(f"Write each entry once, and like {example}. Got {entry!r}.")
        assignments[key] = value
    return assignments


def resolve_auto_clusters(options: Mapping[str, Any]) -> dict[str, Any]:
    """Return ``options`` with ``n_clusters="auto"`` replaced by ``auto_clusters=True``."""
    is_auto = str(options.get("n_clusters")) == "auto"
    return {**options, **({"n_clusters": None, "auto_clusters": True} if is_auto else {})}


@dataclass(frozen=True)
class CombustorSettings(Settings):
    """Size and seed of the synthetic combustor."""

    n_points: int = declare_setting(
        6000, "Number Of Points", "Roughly how many points the plane has.", limits=(100, 1e7)
    )
    n_steps: int = declare_setting(
        300, "Number Of Steps", "Time steps, 0.5 ms apart.", limits=(1, 1e6)
    )
    seed: int = declare_setting(0, "Seed", "Seed of the fluctuations.", limits=(0, 2**31 - 1))
