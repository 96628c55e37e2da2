"""What a map can show at each location, and on which colour scale, for both back ends."""

from collections.abc import Callable, Sequence
from dataclasses import KW_ONLY, dataclass, replace

import numpy as np

from ..algorithms.arrays import Array
from ..algorithms.mixing import metrics, packed
from ..algorithms.mixing.comparison_result import Design
from ..algorithms.mixing.result import MixingResult
from ..algorithms.summary.mixing_diagnostics import UNMIXEDNESS_DEFINITION

Sampler = Callable[[Array], Array]  # from a value at each location to those that a map shows

_PERCENTILES = (0.2, 99)  # of a colour scale: an inlet's few high values would flatten the rest
_LOG_DECADES = 3  # Unmixedness falls by more than that from the inlets to the exit.
_RMS = "RMS is the standard deviation in time."
_CORRELATION = "With the fuel: 1 where they always come together, -1 where one displaces the other."
_CHANGE = "The variant less the baseline."


@dataclass(frozen=True)
class MapLayer:
    """A field of ``values`` or, given ``names``, of their indices, with -1 for none."""

    title: str
    values: Array
    note: str = ""
    colour_map: str = "viridis"
    limits: tuple[float, float] | None = None  # `fit_limits` sets those that are not fixed
    _: KW_ONLY
    is_log: bool = False
    is_symmetric: bool = False
    outline: Array | None = None  # where it is positive, a figure draws a line around the values
    names: Sequence[str] = ()
    labels: Sequence[str] = ()  # what is written on each category, if anything
    group: str = ""  # its heading in a report's menu


def fit_limits(*layers: MapLayer) -> tuple[float, float]:
    """Return the limits of one colour scale that holds nearly all the values of ``layers``."""
    first = layers[0]
    if first.limits:
        return first.limits
    values = np.concatenate([layer.values[np.isfinite(layer.values)] for layer in layers])
    values = np.abs(values) if first.is_symmetric else values
    low, high = map(float, np.percentile(values, _PERCENTILES) if len(values) else (0, 1))
    high = high if high > low else low + 1
    if first.is_log:
        return max(high, 1e-12) / 10**_LOG_DECADES, max(high, 1e-12)
    return (-high if first.is_symmetric else low), high


def unify_limits(rows: Sequence[Sequence[MapLayer]]) -> list[list[MapLayer]]:
    """Return the designs' layers, with the same limits for all those of one title."""
    layers = [layer for row in rows for layer in row]
    titles = {layer.title for layer in layers}
    limits = {t: fit_limits(*(layer for layer in layers if layer.title == t)) for t in titles}
    return [[replace(layer, limits=limits[layer.title]) for layer in row] for row in rows]


def create_region_layer(result: MixingResult, sample: Sampler) -> MapLayer:
    note = "A region is a set of locations at which the streams fluctuate alike. Grey is left out."
    names, numbers = result.model.format_titles("Region"), list(map(str, range(result.n_clusters)))
    return MapLayer("Regions", sample(result.labels), note, names=names, labels=numbers)


def create_fuel_layers(result: MixingResult, sample: Sampler) -> list[MapLayer]:
    """Return the mean and the RMS; of a fraction also any richness, and last the unmixedness."""
    if (fuel := result.streams.fuel) is None:
        return []
    name, mean = result.names[fuel], sample(result.moments.mean[fuel])
    variance = sample_variance(result, fuel, sample)
    layers = [
        MapLayer("Mean fuel", mean, f"The mean of {name} in time."),
        MapLayer("RMS fuel", np.sqrt(variance), f"How much {name} fluctuates. {_RMS}", "magma"),
    ]
    if not result.streams.fuel_is_fraction:
        return layers
    if stoichiometric := result.settings.stoichiometric:
        # The clip keeps the ratio finite in pure fuel.
        ratio = metrics.compute_equivalence_ratio(mean.clip(None, 1 - 1e-6), stoichiometric)
        note = "Of the mean mixture. Above 1 it is rich: it has more fuel than its air can burn."
        layers.append(MapLayer("Equivalence ratio", ratio, note, "RdBu_r", (0, 2)))
        probability = metrics.compute_rich_probability(mean, variance, stoichiometric)
        note = "The share of the time with more fuel than the air can burn."
        layers.append(MapLayer("Time rich", probability, note, "OrRd", (0, 1)))
    unmixedness = metrics.compute_unmixedness(mean, variance)
    note = f"At each location. {UNMIXEDNESS_DEFINITION}"
    return [*layers, MapLayer("Unmixedness in time", unmixedness, note, "magma", is_log=True)]


def create_detail_layers(result: MixingResult, sample: Sampler) -> list[MapLayer]:
    """Return the carrier, the stability, each oxidiser's layers and any other clusterings."""
    layers, names = [], result.names
    if result.streams.fuel is not None and result.streams.inlets:
        note = "The air stream that the fuel arrives with. Grey: none beyond chance."
        carrier = sample(result.carrier)
        layers.append(MapLayer("Fuel carrier", carrier, note, names=names, labels=names))
    stability = np.array([*(cluster.stability for cluster in result.clusters), np.nan])  # -1: NaN
    if np.isfinite(stability).any():
        note = "How far the two halves of the run agree on the region's extent, from 0 to 1."
        layers.append(MapLayer("Stability", stability[sample(result.labels)], note, limits=(0, 1)))
    for row in result.streams.oxidisers:
        if result.fuel_correlation is not None:
            title, values = f"Correlation of {names[row]}", sample(result.fuel_correlation[row])
            group = "Correlation with the fuel"
            layers.append(MapLayer(title, values, _CORRELATION, "RdBu_r", (-1, 1), group=group))
        mean = sample(result.moments.mean[row])
        layers.append(MapLayer(f"Mean {names[row]}", mean, "In time.", group="Mean"))
        if result.streams.fuel is None:
            rms = np.sqrt(sample_variance(result, row, sample))
            layers.append(MapLayer(f"RMS {names[row]}", rms, _RMS, "magma", group="RMS"))
    for key, other in result.alternatives.items():
        title = "From a random start" if key == "random_start" else f"With alpha {other.alpha:g}"
        note = f"{other.agreement:.0%} of the locations agree with the run's own regions."
        numbers = list(map(str, range(other.labels.max() + 1)))
        layers.append(MapLayer(title, sample(other.labels), note, names=numbers, group="Regions"))
    return layers


def create_change_layers(design: Design, sample: Sampler) -> list[MapLayer]:
    """Return a variant's changes from the baseline; none for the baseline itself."""
    if not (arrays := design.arrays):
        return []
    fuel, differs = sample(arrays["MeanFuelChange"]), sample(arrays["MeanFuelDiffers"])
    unmixedness, novelty = sample(arrays["UnmixednessChange"]), sample(arrays["Novelty"])
    sign, signs = np.where(differs > 0, fuel > 0, -1), ["leaner", "richer"]
    sign_note = "Where the mean fuel changes by more than the noise of a single location."
    note = "0 where the mixing is like that of one of the baseline's regions, and 1 like none."
    is_new = sample(arrays["IsNew"])
    return [
        MapLayer(
            "Change in mean fuel", fuel, _CHANGE, "RdBu_r", is_symmetric=True, outline=differs
        ),
        MapLayer("Leaner or richer", sign, sign_note, names=signs, labels=signs),
        MapLayer("Change in unmixedness", unmixedness, _CHANGE, "PuOr_r", is_symmetric=True),
        MapLayer("Unlike the baseline", novelty, note, "YlGnBu", (0, 1), outline=is_new),
    ]


def sample_variance(result: MixingResult, tracer: int, sample: Sampler) -> Array:
    row = packed.get_packed_indices(len(result.names))[tracer, tracer]
    return sample(result.moments.covariance[row]).clip(0)
