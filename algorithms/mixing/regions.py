"""Two-dimensional maps of the regions, and the placement of their number labels."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Protocol

import numpy as np
import scipy

from ..arrays import Array

OUTSIDE = -2  # the label and index of a pixel outside the mesh
FLATNESS = 0.01  # A mesh is planar if its thinnest side is below this fraction of its length.
MAX_LABELLED_POINTS = 150  # Up to this many scattered points each get a label.
_MAX_SCATTER_POINTS = 40_000
_MAX_OVERLAPPING_POINTS = 1000  # A larger three-dimensional cloud shows only its middle layer.
_CLEARANCE_PIXELS = 180  # the resolution, along a map's longer side, of the label placement
_MIN_CLEARANCE = 0.016  # of the longest side, around a cluster's second and later labels
_MIN_LABEL_DISTANCE = 0.15  # of the longest side, between the labels of one cluster


class Volume(Protocol):
    """A three-dimensional mesh."""

    @property
    def cuts(self) -> list[FlatMap]:
        """Maps of location indices across each axis, the thinnest first."""


@dataclass(frozen=True)
class FlatMap:
    """Labels as pixels ``(rows, columns)``, or ``(n,)`` for scattered ``points`` ``(n, 2)``."""

    labels: Array
    index: Array  # like ``labels``: the location that each pixel or point shows, or negative
    extent: tuple[float, float, float, float]  # left, right, bottom, top
    axis_names: tuple[str, ...]
    frame: Array  # rows: the two directions in the plane, and its point nearest to the origin
    points: Array | None = None
    axial: Array | None = None  # per pixel, the mean velocity along the axis ``axial_component``
    axial_component: int = 0
    cut: str = ""  # the position of a cut through a volume, such as "y = 0"
    plane: str = ""  # the same for one of several planes
    crossings: tuple[Array, ...] = ()  # (2, 2) each: the ends of a line where another plane cuts
    volume: Volume | None = None  # that this is a cut of

    def sample_values(self, values: Array) -> Array:
        """Return the ``(M,)`` values at each pixel or point; NaN where there is no location."""
        return np.where(self.index >= 0, values[np.maximum(self.index, 0)], np.nan)

    def apply_labels(self, labels: Array) -> FlatMap:
        """Return this map showing the ``(M,)`` labels."""
        sampled = labels[np.maximum(self.index, 0)]
        return replace(self, labels=np.where(self.index >= 0, sampled, self.index))

    def to_mesh_coordinates(self, x: float, y: float) -> Array:
        return np.array([x, y, 1]) @ self.frame


def find_thinnest_axis(spans: Array) -> int:
    """Return the axis to view along; y, then z, if the ``(3,)`` spans tie."""
    return min((1, 2, 0), key=lambda axis: round(float(spans[axis] / (spans.max() or 1)), 3))


def create_axis_frame(normal_axis: int) -> tuple[Array, tuple[str, ...]]:
    """Return the two other axes and the normal as the rows of a matrix, and their names."""
    axes = [*(axis for axis in range(3) if axis != normal_axis), normal_axis]
    return np.eye(3)[axes], tuple("xyz"[axis] for axis in axes)


def project_points(positions: Array) -> FlatMap:
    """Return a scatter map of the ``(M, 3)`` positions, viewed along their thinnest side."""
    spans, index, cut = np.ptp(positions, axis=0), np.arange(len(positions)), ""
    axis = find_thinnest_axis(spans)
    frame, names = create_axis_frame(axis)
    middle = positions[:, axis].min() + spans[axis] / 2
    if spans[axis] > FLATNESS * spans.max() and len(index) > _MAX_OVERLAPPING_POINTS:
        # The offset breaks the tie between two layers that are equally near the middle.
        depth = np.abs(positions[:, axis] - middle - 1e-4 * spans[axis])
        index = np.flatnonzero(depth <= np.quantile(depth, len(index) ** (-1 / 3) / 2) * 1.0001)
        cut = f"{names[2]} = {positions[index, axis].mean():.3g}"
    if len(index) > _MAX_SCATTER_POINTS:
        index = np.random.default_rng(0).choice(index, _MAX_SCATTER_POINTS, replace=False)
    points = np.delete(positions[index], axis, 1)
    (left, bottom), (right, top) = points.min(0), points.max(0)
    frame[2] *= middle
    return FlatMap(index, index, (left, right, bottom, top), names[:2], frame, points, cut=cut)


def select_label_points(
    points: Array, labels: Array, clearance: Array, max_labels: int = 4
) -> Iterator[int]:
    """Yield the indices of the ``(n, dimensions)`` points at which cluster numbers are written.

    ``clearance`` is each point's distance to the nearest line. Every cluster is labelled where that
    is greatest, and again at other points that are far enough from both lines and earlier labels.
    """
    size = np.ptp(points, axis=0).max()
    for cluster in np.unique(labels[labels >= 0]):
        candidates = np.flatnonzero(labels == cluster)
        for _ in range(max_labels):
            ties = candidates[clearance[candidates] == clearance[candidates].max()]
            yield (best := int(ties[len(ties) // 2]))
            distance = np.linalg.norm(points[candidates] - points[best], axis=1)
            is_far = distance > _MIN_LABEL_DISTANCE * size + 2 * clearance[best]
            candidates = candidates[is_far & (clearance[candidates] > _MIN_CLEARANCE * size)]
            if not len(candidates):
                break


def find_label_positions(flat: FlatMap, max_labels: int = 4) -> Iterator[tuple[int, float, float]]:
    """Yield the cluster, x and y of each number on a map; up to ``max_labels`` per cluster."""
    if flat.points is not None:
        for index in select_scatter_labels(flat):
            yield int(flat.labels[index]), flat.points[index, 0], flat.points[index, 1]
        return
    stride = math.ceil(max(flat.labels.shape) / _CLEARANCE_PIXELS)
    image = flat.labels[::stride, ::stride]
    # Reversed flow counts as another region, so that no label lies on the zero-velocity line.
    is_reversed = False if flat.axial is None else flat.axial[::stride, ::stride] < 0
    clearance = _compute_pixel_clearance(2 * image + is_reversed).ravel()
    pixels = np.indices(image.shape).reshape(2, -1).T[:, ::-1] + 0.5
    low, high = np.reshape(flat.extent, (2, 2)).T
    for index in select_label_points(pixels, image.ravel(), clearance, max_labels):
        x, y = low + pixels[index] / image.shape[::-1] * (high - low)
        yield int(image.flat[index]), x, y


def select_scatter_labels(flat: FlatMap) -> Array:
    """Return the indices of a scatter map's points that get a number: all, or one per cluster."""
    points, labels = flat.points, flat.labels
    if points is None or len(points) <= MAX_LABELLED_POINTS:
        return np.flatnonzero(labels >= 0)
    clearance = np.minimum(points - points.min(0), points.max(0) - points).min(1)
    for cluster in np.unique(labels[labels >= 0]):
        is_member = labels == cluster
        distance = scipy.spatial.KDTree(points[~is_member]).query(points[is_member])[0]
        clearance[is_member] = np.minimum(clearance[is_member], distance)
    return np.fromiter(select_label_points(points, labels, clearance, max_labels=1), int)


def _compute_pixel_clearance(image: Array) -> Array:
    """Return each pixel's taxicab distance to another value or to the edge, by erosion.

    Importing scipy.ndimage for this would slow every report down.
    """

    def list_neighbours(values: Array, fill_value: int) -> list[Array]:
        padded = np.pad(values, 1, constant_values=fill_value)
        return [padded[:-2, 1:-1], padded[2:, 1:-1], padded[1:-1, :-2], padded[1:-1, 2:]]

    clearance = np.ones(image.shape, int)
    is_interior = np.all(list_neighbours(image, image.min() - 1) == image, axis=0)
    while is_interior.any():
        clearance += is_interior
        is_interior &= np.all(list_neighbours(is_interior, False), axis=0)
    return clearance
