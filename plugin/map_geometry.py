"""The Map and Marks ports: the regions as polygons, and their numbers and lines as geometry."""

import functools
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy as np
import scipy
from vtkmodules.vtkCommonDataModel import vtkPolyData
from vtkmodules.vtkFiltersCore import vtkAppendPolyData
from vtkmodules.vtkRenderingFreeType import vtkVectorText

from ..algorithms.arrays import Array
from ..algorithms.mixing import regions
from ..algorithms.mixing.region_borders import LabelledSurface
from ..filters.region_geometry import triangulate
from ..formats import vtk_data
from ..formats.vtk_data import add_arrays, apply_filter
from ..plots.colours import compute_lightness, get_category_colour

# As fractions of the mesh's diagonal.
_NUMBER_HEIGHT, _CAPTION_HEIGHT = 0.02, 0.026
_MARK_OFFSET = 0.001  # from the map, on both of its sides
_PROBE_RADIUS, _MARKER_RADIUS = 0.022, 0.012

_BLACK, _WHITE = 0, 255
_MIN_LIGHTNESS = 0.38  # A darker region gets a white number.
_MAX_DISCS = 20_000  # More probes are drawn as vertices.
_ANGLES = np.linspace(0, 2 * np.pi, 25)
_CIRCLE = np.column_stack([np.cos(_ANGLES), np.sin(_ANGLES)])


def fill_map_ports(
    outputs: Sequence[Any],
    surfaces: Sequence[LabelledSurface],
    diagonal: float,
    captions: Sequence[Any] = (),
) -> None:
    """Fill the last two ``outputs``, Map and Marks. ``diagonal`` is the mesh's."""
    polygons, marks = [], list(captions)
    for surface in surfaces:
        if len(surface.triangles):
            polygons.append(_create_regions(surface))
            marks += _create_surface_marks(surface, diagonal)
        elif len(surface.points):
            axes = compute_view_axes(surface.points)
            polygons.append(_create_probe_discs(surface, axes, diagonal))
            marks += _create_probe_numbers(surface, axes[2], diagonal)
    append_polydata(outputs[-2], polygons)
    append_polydata(outputs[-1], marks)
    outputs[-2].GetCellData().SetActiveScalars("Cluster")


def append_polydata(output: Any, parts: Iterable[Any]) -> None:
    if parts := list(parts):
        output.ShallowCopy(apply_filter(vtkAppendPolyData(), *parts))


def create_marker(position: Array, bounds: Array, diagonal: float) -> Iterator[Any]:
    """Yield a black ring in a white one: in the plane of a flat mesh, or else across each axis."""
    is_thin = np.ptp(bounds, axis=0) < regions.FLATNESS * diagonal
    for normal in np.eye(3)[is_thin] if is_thin.any() else np.eye(3):
        for scale, grey_level in ((0.8, _BLACK), (1, _WHITE)):
            ring = position + scale * _MARKER_RADIUS * diagonal * _CIRCLE @ _compute_axes(normal)
            segments = np.stack([ring[:-1], ring[1:]], 1)
            yield _create_lines(segments, 2 * _MARK_OFFSET * diagonal * normal, grey_level)


def create_caption(text: str, bounds: Array, diagonal: float) -> Any:
    """Return ``text`` centred above the ``(2, 3)`` bounds."""
    (_, up, normal), height = compute_view_axes(bounds), _CAPTION_HEIGHT * diagonal
    position = bounds.mean(0) + up * (np.ptp(bounds, axis=0) @ up / 2 + height)
    return _create_text(text, position, normal, height, _BLACK)


def compute_view_axes(points: Array) -> Array:
    """Return right, up and towards the viewer, such that coordinates rise to the right and up."""
    frame = regions.create_axis_frame(regions.find_thinnest_axis(np.ptp(points, axis=0)))[0]
    return np.array([frame[0], frame[1], np.cross(frame[0], frame[1])])


def _compute_axes(normal: Array) -> Array:
    """Return right and up for a viewer at whom ``normal`` points."""
    is_along_z = abs(normal[2]) > 0.7  # within 45°
    right = np.cross([0.0, 1, 0] if is_along_z else [0.0, 0, 1], normal)
    right /= np.linalg.norm(right)
    return np.array([right, np.cross(normal, right)])


def _create_polydata(points: Array, cells: Array) -> Any:
    """Return vertices, lines or polygons, according to the number of columns of ``cells``."""
    output = vtkPolyData()
    output.SetPoints(vtk_data.make_points(points))
    set_cells = {1: output.SetVerts, 2: output.SetLines}.get(cells.shape[1], output.SetPolys)
    set_cells(vtk_data.make_cells(cells))
    return output


def _create_regions(surface: LabelledSurface) -> Any:
    weights, triangles, labels = surface.split_triangles()
    output = _create_polydata(weights @ surface.points, triangles)
    arrays = {name: (weights @ rows).astype(np.float32) for name, rows in surface.arrays.items()}
    add_arrays(output.GetPointData(), arrays)
    add_arrays(output.GetCellData(), {"Cluster": labels})
    return output


def _create_surface_marks(surface: LabelledSurface, diagonal: float) -> Iterator[Any]:
    """Yield the line of zero axial velocity, and the regions' numbers."""
    normals = surface.compute_normals()
    segments, triangle_ids = surface.find_reversal_line()
    if len(segments):
        yield _create_lines(segments, _MARK_OFFSET * diagonal * normals[triangle_ids, None], _BLACK)
    point_normals = np.zeros(surface.points.shape)
    point_normals[surface.triangles] = normals[:, None]
    for index in surface.find_label_points():
        if (normal := point_normals[index]).any():
            yield from _create_number(
                surface.labels[index], surface.points[index], normal, diagonal
            )


def _create_probe_discs(surface: LabelledSurface, axes: Array, diagonal: float) -> Any:
    """Return a disc for each probe, small enough not to overlap; for very many, a vertex."""
    points, outline = surface.points, np.zeros((1, 3))
    if 1 < len(points) <= _MAX_DISCS:
        spacing = np.median(scipy.spatial.KDTree(points).query(points, 2)[0][:, 1])
        outline = min(_PROBE_RADIUS * diagonal, spacing / 2) * _CIRCLE[:-1] @ axes[:2]
    corners = (points[:, None] + outline).reshape(-1, 3)
    output = _create_polydata(corners, np.arange(len(corners)).reshape(len(points), -1))
    add_arrays(output.GetCellData(), surface.arrays | {"Cluster": surface.labels})
    return output


def _create_probe_numbers(
    surface: LabelledSurface, normal: Array, diagonal: float
) -> Iterator[Any]:
    flat = regions.project_points(surface.points).apply_labels(surface.labels)
    for index in flat.index[regions.select_scatter_labels(flat)]:
        yield from _create_number(surface.labels[index], surface.points[index], normal, diagonal)


def _create_number(cluster: int, position: Array, normal: Array, diagonal: float) -> Iterator[Any]:
    """Yield a cluster's number for each side of the map."""
    is_dark = compute_lightness(get_category_colour(cluster)) < _MIN_LIGHTNESS
    height, grey_level = _NUMBER_HEIGHT * diagonal, _WHITE if is_dark else _BLACK
    for side in (normal, -normal):
        centre = position + _MARK_OFFSET * diagonal * side
        yield _create_text(str(cluster), centre, side, height, grey_level, cluster)


def _create_text(
    text: str, centre: Array, normal: Array, height: float, grey_level: int, cluster: int = -1
) -> Any:
    points, triangles = _triangulate_text(text)
    return _create_mark(
        centre + height * points @ _compute_axes(normal), triangles, grey_level, cluster
    )


@functools.lru_cache(256)
def _triangulate_text(text: str) -> tuple[Array, Array]:
    """Return the centred ``(n, 2)`` points of glyphs of height 1, and their triangles."""
    source = vtkVectorText()
    source.SetText(text.encode("ascii", "replace").decode().strip() or "?")
    points, triangles, _ = triangulate(apply_filter(source))
    return (points - (points.min(0) + points.max(0)) / 2)[:, :2].astype(float), triangles


def _create_lines(segments: Array, offset: Array, grey_level: int) -> Any:
    """Return the ``(n, 2, 3)`` segments twice, displaced to either side by ``offset``."""
    points = np.reshape([segments + offset, segments - offset], (-1, 3))
    return _create_mark(points, np.arange(len(points)).reshape(-1, 2), grey_level)


def _create_mark(points: Array, cells: Array, grey_level: int, cluster: int = -1) -> Any:
    """Return geometry with the arrays Ink, its colour, and Number, the cluster that it labels."""
    output = _create_polydata(points, cells)
    colours = np.full((len(points), 3), grey_level, np.uint8)
    add_arrays(
        output.GetPointData(), {"Ink": colours, "Number": np.full(len(points), cluster, "i4")}
    )
    return output
