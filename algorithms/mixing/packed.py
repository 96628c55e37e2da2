"""Symmetric matrices stored as their upper triangle, one matrix per column."""

import functools
import math

import numpy as np

from ..arrays import Array


@functools.cache
def get_index_pairs(order: int) -> tuple[Array, Array]:
    """Return the row and the column of each stored entry."""
    return np.triu_indices(order)


@functools.cache
def get_packed_indices(order: int) -> Array:
    """Return the ``(order, order)`` storage index of each entry of the full matrix."""
    rows, columns = get_index_pairs(order)
    table = np.empty((order, order), np.intp)
    table[rows, columns] = table[columns, rows] = np.arange(len(rows))
    return table


def _get_order(packed: Array) -> int:
    return math.isqrt(2 * len(packed))


def extract_diagonal(packed: Array) -> Array:
    """Convert ``(pairs, n)`` to ``(order, n)``."""
    return packed[get_packed_indices(_get_order(packed)).diagonal()]


def unpack(packed: Array) -> Array:
    """Convert ``(pairs, n)`` to ``(n, order, order)``."""
    return packed.T[:, get_packed_indices(_get_order(packed))]


def pack(matrices: Array) -> Array:
    """Convert ``(n, order, order)`` to ``(pairs, n)``."""
    rows, columns = get_index_pairs(matrices.shape[-1])
    return matrices[:, rows, columns].T


def reorder_variables(packed: Array, order: list[int]) -> Array:
    """Return the packed submatrices of the variables with the indices ``order``."""
    table = get_packed_indices(_get_order(packed))[np.ix_(order, order)]
    return packed[table[get_index_pairs(len(order))]]


def compute_outer_products(vectors: Array) -> Array:
    """Return the packed outer product of each column of ``(order, n)`` with itself."""
    products = vectors[get_index_pairs(len(vectors))[0]]
    for index, row in enumerate(_split_rows(products)):
        row *= vectors[index:]
    return products


def sum_products(weighted: Array, values: Array) -> Array:
    """Sum the packed outer products of two ``(order, snapshots, n)`` arrays over the snapshots."""
    order, _, n = values.shape
    products = np.empty((len(get_index_pairs(order)[0]), n), values.dtype)
    for index, row in enumerate(_split_rows(products)):
        np.einsum("nm,pnm->pm", weighted[index], values[index:], out=row)
    return products


def _split_rows(packed: Array) -> list[Array]:
    """Return views of each row of the matrices, starting at its diagonal entry."""
    order = _get_order(packed)
    starts = get_packed_indices(order).diagonal().tolist()
    return [packed[start : start + order - index] for index, start in enumerate(starts)]


def append_remainder(covariance: Array) -> Array:
    """Extend the covariances by a variable that is a constant minus the sum of the others."""
    order = _get_order(covariance)
    cross = np.array([-covariance[row].sum(0) for row in get_packed_indices(order)])
    extended = np.empty((len(covariance) + order + 1, *covariance.shape[1:]), covariance.dtype)
    extended[get_packed_indices(order + 1)[get_index_pairs(order)]] = covariance
    extended[get_packed_indices(order + 1)[order]] = [*cross, np.maximum(-cross.sum(0), 0)]
    return extended


def aggregate_covariance(covariance: Array, members: list[list[int]]) -> Array:
    """Return the covariances of new variables, each the sum of zero or more ``members``."""
    table = get_packed_indices(_get_order(covariance))
    rows, columns = get_index_pairs(len(members))
    summed = np.empty((len(rows), *covariance.shape[1:]), covariance.dtype)
    for entry, (row, column) in enumerate(zip(rows, columns, strict=True)):
        summed[entry] = covariance[table[members[row]][:, members[column]].ravel()].sum(0)
    return summed


def aggregate_variables(rows: Array, members: list[list[int]]) -> Array:
    """Return new variables, each the sum of its ``members`` among ``(order, ...)`` rows."""
    return np.array([rows[indices].sum(0) for indices in members])
