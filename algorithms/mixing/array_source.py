"""NumPy input: plain arrays, mappings of arrays, or arrays with named dimensions as in xarray."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..arrays import Array
from ..diagnostics import collect_diagnostics
from ..errors import InputError, format_names
from ..parallel import SERIAL
from ..summary.moments_diagnostics import MomentsCode
from .geometry import Geometry
from .moments import Moments
from .screening import ScreenedMoments, screen_moments
from .settings import DENSITY, REMAINDER, VELOCITY_NAMES
from .sums import SeriesSchema, compute_moments, split_into_tiles, to_slice
from .tracer_selection import detect_tracers

# Recognised names of dimensions
_TIME = {"time", "times", "t", "snapshot", "snapshots", "step", "steps", "timestep", "time_step"}
_TRACER = {"variable", "variables", "var", "tracer", "tracers", "species", "stream", "streams"}
_SPACE = {"point", "points", "cell", "cells", "location", "locations", "node", "nodes", "probe"}
_SPACE |= {"probes", "space", "x", "y", "z"}


@dataclass
class ArraySource:
    """A `SnapshotSource` of ``(snapshots, locations, components)`` arrays, which are not copied."""

    schema: SeriesSchema
    times: Array
    tracers: Sequence[Array]
    averaged: Sequence[Array] = ()

    def read_tiles(self, indices: Array) -> Iterator[Array]:
        arrays, dtype = [*self.tracers, *self.averaged], np.result_type("f4", *self.tracers)
        for rows in map(to_slice, split_into_tiles(indices, arrays[0].shape[1])):
            parts = [array[rows].transpose(2, 0, 1) for array in arrays]
            yield np.concatenate(parts, dtype=dtype) if len(parts) > 1 else parts[0]


@dataclass(frozen=True)
class ArrayInput:
    screened: ScreenedMoments
    geometry: Geometry
    initial_labels: Array | None
    # From locations to ``(tracers and any density, locations, snapshots used)``; None for Moments.
    read_histories: Callable[[list[int]], Array] | None = None


def load_arrays(
    values: Any,
    *,
    names: Sequence[str] | None = None,
    times: Any = None,
    weights: Any = None,
    density: Any = None,
    positions: Any = None,
    velocity: Any = None,
    initial_labels: Any = None,
    fuel: str = "",
    keep_all: bool = False,
) -> ArrayInput:
    """Validate the arguments of `cluster_mixing`, and reduce ``values`` to screened moments."""
    if isinstance(values, Moments):
        if times is not None or (names is not None and tuple(names) != values.names):
            raise InputError("Moments have their own names and times. Give neither.")
        if density is not None:
            raise InputError("Moments cannot take a density afterwards. Accumulate them with it.")
        layout = _Layout((values.n_locations,))
        velocity = None if velocity is None else layout.flatten(velocity, "velocity")
        geometry = layout.build_geometry(weights, positions, velocity)
        labels = layout.read_scalars(initial_labels, "initial labels")
        return ArrayInput(screen_moments(values, None, keep_all), geometry, labels)

    with collect_diagnostics() as diagnostics:
        if isinstance(values, Mapping):
            reserved = [name for name in (density, velocity) if isinstance(name, str)]
            layout, names, tracers = _parse_mapping(values, names, fuel, reserved)
        else:
            layout, names, tracers = _parse_array(values, names)
    shape, averaged = tracers[0].shape[:2], {}
    if velocity is None and isinstance(values, Mapping):
        keys = [key for key in values if str(key).lower() in VELOCITY_NAMES and key not in names]
        if keys and layout.flatten(keys[0], "velocity").shape[-2:] == (shape[1], 3):
            velocity = keys[0]
    velocity = None if velocity is None else layout.flatten(velocity, "velocity")
    if np.shape(velocity) == (*shape, 3):
        averaged["velocity"], velocity = velocity, None
    if density is not None:
        name = density if isinstance(density, str) and density not in names else DENSITY
        if (array := layout.flatten(density, "density")).shape not in (shape, shape[1:]):
            raise InputError(f"density needs the shape {shape} or {shape[1:]}, got {array.shape}.")
        averaged[name] = np.broadcast_to(array, shape)[..., None]
    geometry = layout.build_geometry(weights, positions, velocity)
    labels = layout.read_scalars(initial_labels, "initial labels")
    widths = tuple((name, array.shape[2]) for name, array in averaged.items())
    schema = SeriesSchema(tuple(names), geometry, widths, is_favre=density is not None)
    source = ArraySource(schema, layout.read_times(times, shape[0]), tracers, [*averaged.values()])
    screened = screen_moments(compute_moments(source), source, keep_all, SERIAL, diagnostics)

    def read_histories(locations: list[int]) -> Array:
        arrays = [*tracers, source.averaged[-1]] if schema.is_favre else tracers
        histories = np.dstack([array[:, locations] for array in arrays])
        return np.delete(histories, screened.left_out, 0).T

    return ArrayInput(screened, geometry, labels, read_histories)


@dataclass(frozen=True)
class _Layout:
    """The tracers' dimensions, to which the other arguments are converted."""

    shape: tuple[int, ...]  # of space
    mapping: Mapping[Any, Any] | None = None  # in which arguments given by name are looked up
    coordinates: Any = ()  # this and the rest only with named dimensions
    time_dimension: Any = None
    space_dimensions: tuple[Any, ...] = ()

    @classmethod
    def from_dimensions(cls, array: Any, dimensions: Sequence[Any], mapping: Any = None) -> _Layout:
        """Take as time the dimension so named, or else the first that is not known as space."""
        if not (candidates := _select_named(dimensions, _TIME) or _select_unknown(dimensions)):
            names = format_names(map(str, dimensions))
            raise InputError(f"None of the dimensions {names} is time. Name it 'time'.")
        space = tuple(name for name in dimensions if name != candidates[0])
        shape = tuple(array.sizes[name] for name in space)
        return cls(shape, mapping, getattr(array, "coords", ()), candidates[0], space)

    def flatten(self, values: Any, parameter: str) -> Array:
        """Convert an array, or the name of one, to have any time first and space as one axis."""
        if isinstance(values, str):
            if self.mapping is None or values not in self.mapping:
                raise InputError(f"There is no array {values!r} for the {parameter}.")
            values = self.mapping[values]
        axes, rank = [0, 1], len(self.shape)  # where space may start
        if self.space_dimensions and {*self.space_dimensions} <= {*getattr(values, "dims", ())}:
            time = [self.time_dimension] if self.time_dimension in values.dims else []
            values, axes = values.transpose(*time, *self.space_dimensions, ...), [len(time)]
        array = _to_numeric(values, parameter)
        for axis in axes:
            if rank > 1 and array.shape[axis : axis + rank] == self.shape:
                return array.reshape(*array.shape[:axis], -1, *array.shape[axis + rank :])
        return array

    def read_scalars(self, values: Any, parameter: str) -> Array | None:
        if values is None:
            return None
        return _check_length(self.flatten(values, parameter), np.prod(self.shape), parameter)

    def read_times(self, times: Any, count: int) -> Array:
        if times is None:
            has_times = self.time_dimension in self.coordinates
            times = self.coordinates[self.time_dimension] if has_times else range(count)
        if (times := np.asarray(times)).dtype.kind in "mM":
            times = (times - times[0]) / np.timedelta64(1, "s")
        return _check_length(times, count, "times", "snapshot")

    def build_geometry(self, weights: Any, positions: Any, velocity: Any) -> Geometry:
        weights = self.read_scalars(weights, "weights")
        if weights is not None and len(invalid := weights[~((weights >= 0) & (weights < np.inf))]):
            raise InputError(f"Every weight must be finite and not negative, got {invalid[0]}.")
        positions = self._find_positions() if positions is None else positions
        if positions is not None:
            positions = self._pad_vectors(self.flatten(positions, "positions"), "positions")
            if len(invalid := positions[~np.isfinite(positions)]):
                raise InputError(f"Every position must be finite, got {invalid[0]}.")
        velocity = None if velocity is None else self._pad_vectors(velocity, "velocity").T
        return Geometry.from_weights(int(np.prod(self.shape)), weights, positions, velocity)

    def _pad_vectors(self, array: Array, parameter: str) -> Array:
        """Pad one to three components to ``(locations, 3)``."""
        vectors, count = array[:, None] if array.ndim == 1 else array, np.prod(self.shape)
        if vectors.ndim != 2 or len(vectors) != count or vectors.shape[1] > 3:
            raise InputError(
                f"The {parameter} must have the shape ({count}, 3), got {array.shape}."
            )
        return np.pad(vectors.astype(float), ((0, 0), (0, 3 - vectors.shape[1])))

    def _find_positions(self) -> Array | None:
        """Broadcast the numeric coordinates x, y and z, if there are any, over space."""
        sizes = dict(zip(self.space_dimensions, self.shape, strict=False))
        columns = {
            str(name).lower(): values.variable.set_dims(sizes).values.ravel()
            for name, values in dict(self.coordinates).items()
            if str(name).lower() in ("x", "y", "z") and values.dtype.kind in "fiu"
            if values.ndim and {*values.dims} <= {*sizes}
        }
        zeros = np.zeros(np.prod(self.shape))
        return np.column_stack([columns.get(axis, zeros) for axis in "xyz"]) if columns else None


def _parse_array(
    values: Any, names: Sequence[str] | None
) -> tuple[_Layout, list[str], list[Array]]:
    layout = None
    if len(dimensions := tuple(getattr(values, "dims", ()))) >= 3:
        coordinates = getattr(values, "coords", {})
        labelled = [
            d for d in dimensions if d in coordinates and coordinates[d].dtype.kind in "UOS"
        ]
        candidates = _select_named(dimensions, _TRACER) or _select_unknown(labelled)
        if not (candidates := candidates or _select_unknown(dimensions)[::-1]):
            listed = format_names(map(str, dimensions))
            raise InputError(
                f"None of the dimensions {listed} is the tracers'. Name it 'variable'."
            )
        tracer = candidates[0]
        layout = _Layout.from_dimensions(values, [name for name in dimensions if name != tracer])
        if tracer in labelled:
            labels = [str(label) for label in coordinates[tracer].values]
            names = labels if names is None else names
            if list(names) != labels and set(names) <= set(labels):
                values = values.isel({tracer: [labels.index(name) for name in names]})
        values = np.asarray(
            values.transpose(layout.time_dimension, *layout.space_dimensions, tracer)
        )
        values = values.reshape(values.shape[0], -1, values.shape[-1])
    if (array := _to_numeric(values, "values")).ndim != 3:
        raise InputError(
            f"The values must have the shape (snapshots, locations, tracers), got {array.shape}."
        )
    count = array.shape[2]
    names = [f"Y{index}" for index in range(count)] if names is None else [*map(str, names)]
    if not len(names) == len(set(names)) == count:
        raise InputError(f"{count} tracers need {count} different names, got {', '.join(names)}.")
    return layout or _Layout(array.shape[1:2]), names, [array]


def _parse_mapping(
    values: Mapping[Any, Any], names: Sequence[str] | None, fuel: str, reserved: list[str]
) -> tuple[_Layout, list[str], list[Array]]:
    """Without ``names``, take the arrays shaped like the fuel's, or those of them that sum to 1."""
    if missing := [name for name in names or () if name not in values]:
        listed = format_names(map(str, values))
        raise InputError(f"There is no array {missing[0]!r}. The arrays are {listed}.")
    candidates = list(names or [name for name in values if name not in reserved])
    if fuel in values and fuel not in candidates:
        candidates.append(fuel)
    if not (temporal := [name for name in candidates if np.ndim(values[name]) > 1]):
        raise InputError("Each tracer needs an array with the shape (snapshots, locations).")
    template = values[fuel if fuel in temporal else temporal[0]]
    layout = _Layout(np.shape(template)[1:], values)
    if hasattr(template, "dims"):
        layout = _Layout.from_dimensions(template, template.dims, values)
    shape, arrays = layout.flatten(template, "tracers").shape, {}
    for name in candidates:
        if names or np.ndim(values[name]) == np.ndim(template):
            if (array := layout.flatten(values[name], f"tracer {name!r}")).shape == shape:
                arrays[name] = array
            elif names or array.shape[-1] != 3:  # Otherwise it holds positions or a mean vector.
                raise InputError(f"{name!r} has the shape {array.shape}, and not {shape}.")
    if not names and fuel != REMAINDER:
        sample = slice(None, None, -(1 + shape[0] // 8)), slice(None, None, 1 + shape[1] // 4000)
        examples = np.array([array[sample].ravel() for array in arrays.values()])
        if detected := detect_tracers(list(arrays), examples, fuel if fuel in arrays else ""):
            arrays = {name: arrays[name] for name in arrays if name in (*detected[0], *detected[1])}
    names = [*map(str, arrays)]
    if ignored := [str(name) for name in candidates if name not in arrays]:
        MomentsCode.ARRAYS_IGNORED.emit(names=names, ignored=ignored)
    return layout, names, [array[..., None] for array in arrays.values()]


def _select_named(dimensions: Sequence[Any], names: set[str]) -> list[Any]:
    return [dimension for dimension in dimensions if str(dimension).lower() in names]


def _select_unknown(dimensions: Sequence[Any]) -> list[Any]:
    return [name for name in dimensions if str(name).lower() not in _TIME | _TRACER | _SPACE]


def _to_numeric(values: Any, parameter: str) -> Array:
    array = np.ma.filled(values, np.nan) if np.ma.isMaskedArray(values) else np.asarray(values)
    if array.dtype.kind not in "fiub" or not array.size:
        raise InputError(
            f"The {parameter} must be numbers, got {array.dtype} of shape {array.shape}."
        )
    return array


def _check_length(values: Array, length: int, parameter: str, item: str = "location") -> Array:
    if values.shape != (length,):
        raise InputError(
            f"The {parameter} need one value per {item} ({length}), got {values.shape}."
        )
    return values.astype(float)
