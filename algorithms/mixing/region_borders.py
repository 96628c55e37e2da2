"""Regions on a triangulated surface, with borders where two clusters' similarities cross."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import scipy

from ..arrays import Array
from ..parallel import Communicator
from .regions import select_label_points

MIN_MARGIN = 1e-9  # of similarity, so that a tie puts the border half way along an edge
_FORCED_MARGIN = 0.01  # of similarity; small, so that the border stays close to the cells
_PRESENCE_TOLERANCE = 0.01
_REVERSAL_THRESHOLD = 1e-4  # of the peak velocity; a contour at exactly 0 would trace every wall


def assign_point_labels(
    similarity: Array, presence: Array, ranks: Communicator
) -> tuple[Array, Array]:
    """Return each point's most similar cluster among those present, or -1, and the similarities.

    Both inputs are ``(n, K)``. ``presence`` is 1 at a cluster's points or its cells' corners, and
    falls to 0 across a cut cell. A cluster so thin that it wins no point is given those corners.
    """
    is_present = presence > _PRESENCE_TOLERANCE

    def select_best(scores: Array) -> Array:
        best = np.where(is_present, scores, -np.inf).argmax(1)
        return np.where(is_present.any(1), best, -1).astype(np.int32)

    labels = select_best(similarity)
    counts = ranks.sum_by_group(labels + 1, np.ones(len(labels)), similarity.shape[1] + 1)[1:]
    if counts.all():
        return labels, similarity
    is_forced = (presence > 1 - _PRESENCE_TOLERANCE) & (counts == 0)
    raised = np.where(is_forced, similarity.max(1, keepdims=True) + _FORCED_MARGIN, similarity)
    return select_best(raised), raised


@dataclass(frozen=True)
class LabelledSurface:
    """A surface or a cut with n labelled points. Without triangles it is a set of probes."""

    points: Array  # (n, 3)
    triangles: Array  # (m, 3)
    labels: Array  # (n,)
    similarity: Array  # (n, K)
    axial_velocity: Array  # (n,): the mean velocity along the flow, or zeros
    arrays: dict[str, Array]  # (n, ...) each

    @classmethod
    def merge(cls, pieces: list[LabelledSurface]) -> LabelledSurface:
        """Join the ranks' pieces, removing duplicate points and triangles and degenerate ones."""
        pieces = [piece for piece in pieces if len(piece.points)] or pieces[:1]
        offsets = np.cumsum([0, *(len(piece.points) for piece in pieces[:-1])])
        coordinates = np.concatenate([piece.points for piece in pieces]).astype(np.float32) + 0.0
        points, kept, inverse = np.unique(coordinates, True, True, axis=0)
        shifted = [piece.triangles + offset for piece, offset in zip(pieces, offsets, strict=True)]
        triangles = inverse.ravel()[np.concatenate(shifted)]
        corners, first = np.unique(np.sort(triangles), axis=0, return_index=True)
        return cls(
            points.astype(float),
            triangles[first[(np.diff(corners) > 0).all(1)]],
            np.concatenate([piece.labels for piece in pieces])[kept],
            np.concatenate([piece.similarity for piece in pieces])[kept],
            np.concatenate([piece.axial_velocity for piece in pieces])[kept],
            {
                key: np.concatenate([p.arrays[key] for p in pieces])[kept]
                for key in pieces[0].arrays
            },
        )

    def compute_normals(self) -> Array:
        """Return the triangles' ``(m, 3)`` unit normals, of either sign."""
        first, second, third = self.points[self.triangles.T]
        normals = np.cross(second - first, third - first)
        return normals / np.maximum(np.linalg.norm(normals, axis=1, keepdims=True), 1e-300)

    def split_triangles(self) -> tuple[scipy.sparse.csr_matrix, Array, Array]:
        """Return interpolation weights ``(new points, n)``, new triangles, and a label for each.

        A triangle on a border becomes six, around the centroid of its edges' crossings.
        """
        n, labels = len(self.points), self.labels[self.triangles]
        is_mixed = np.ptp(labels, axis=1) > 0
        start = self.triangles[is_mixed]
        end = np.roll(start, -1, 1)
        fraction = self._find_crossings(start, end)[..., None]
        on_edges = (1 - fraction) * np.eye(3) + fraction * np.roll(np.eye(3), -1, 0)  # barycentric
        is_crossed = (self.labels[start] != self.labels[end])[..., None]
        centre = (on_edges * is_crossed).sum(1, keepdims=True) / is_crossed.sum(1, keepdims=True)
        added = np.concatenate([on_edges, centre], axis=1).reshape(-1, 3)
        rows = (added.ravel(), start.repeat(4, 0).ravel(), 3 * np.arange(len(added) + 1))
        blocks = [scipy.sparse.identity(n), scipy.sparse.csr_matrix(rows, (len(added), n))]
        edge_ids = n + 4 * np.arange(len(start))[:, None] + np.arange(3)
        centre_ids = np.broadcast_to(edge_ids[:, 2:] + 1, edge_ids.shape)
        fans = ((start, edge_ids, centre_ids), (start, centre_ids, np.roll(edge_ids, 1, 1)))
        triangles = [self.triangles[~is_mixed], *(np.stack(f, -1).reshape(-1, 3) for f in fans)]
        new_labels = np.concatenate([labels[~is_mixed, 0], *[labels[is_mixed].ravel()] * 2])
        return scipy.sparse.vstack(blocks, "csr"), np.concatenate(triangles), new_labels

    def find_reversal_line(self) -> tuple[Array, Array]:
        """Return the ``(segments, 2, 3)`` contour of zero axial velocity, and their triangles."""
        level = self.axial_velocity + _REVERSAL_THRESHOLD * self.axial_velocity.max(initial=0)
        start, end = self.triangles, np.roll(self.triangles, -1, 1)
        is_crossed = (level[start] < 0) != (level[end] < 0)
        start, end = start[is_crossed], end[is_crossed]
        ends = self._interpolate(start, end, level[start] / (level[start] - level[end]))
        return ends.reshape(-1, 2, 3), np.flatnonzero(is_crossed.any(1))

    def find_label_points(self) -> list[int]:
        """Return the indices of the points that get a number, clear of borders, edges and lines."""
        n = len(self.points)
        start, end = self.triangles.ravel(), np.roll(self.triangles, -1, 1).ravel()
        edge_keys = np.minimum(start, end) * n + np.maximum(start, end)
        edge_keys, triangle_counts = np.unique(edge_keys, return_counts=True)
        edges = np.array(np.divmod(edge_keys, n))
        borders = edges[:, np.ptp(self.labels[edges], axis=0) > 0]
        lines = [
            self._interpolate(borders[0], borders[1], self._find_crossings(*borders)),
            self.points[edges[:, triangle_counts == 1].ravel()],
            self.find_reversal_line()[0][:, 0],
        ]
        clearance = scipy.spatial.KDTree(np.concatenate(lines)).query(self.points, eps=0.1)[0]
        labels = np.where(np.bincount(start, minlength=n) > 0, self.labels, -1)
        return list(select_label_points(self.points, labels, clearance))

    def _find_crossings(self, start: Array, end: Array) -> Array:
        """Return the fraction along each edge at which its ends' clusters are equally similar."""
        first, second = self.labels[start], self.labels[end]
        at_start, at_end = (
            np.maximum(self.similarity[ids, winner] - self.similarity[ids, loser], MIN_MARGIN)
            for ids, winner, loser in ((start, first, second), (end, second, first))
        )
        return np.where((first < 0) | (second < 0), 0.5, at_start / (at_start + at_end))

    def _interpolate(self, start: Array, end: Array, fraction: Array) -> Array:
        return self.points[start] + fraction[:, None] * (self.points[end] - self.points[start])
