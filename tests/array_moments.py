"""Unscreened moments of plain arrays, as a reference for the incremental paths."""

from turboregimes.algorithms.mixing.array_source import ArraySource
from turboregimes.algorithms.mixing.geometry import Geometry
from turboregimes.algorithms.mixing.sums import SeriesSchema, compute_moments


def compute_array_moments(values, names, times):
    schema = SeriesSchema(tuple(names), Geometry.from_weights(values.shape[1]))
    return compute_moments(ArraySource(schema, times, [values]))
