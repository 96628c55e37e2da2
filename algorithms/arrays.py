"""Array utilities that both analyses share: slicing, runs, hashing and time tolerances."""

import math
from collections.abc import Mapping, Sequence
from typing import Any, TypeAlias, TypeVar

import numpy as np
import scipy
from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]
T = TypeVar("T")

SIGNIFICANCE_LEVEL = 0.05  # the probability that the true value lies outside a stated interval
MISSING_VALUE_THRESHOLD = 1e20  # Solvers mark points outside the mesh with values like -1e300.
MAX_VARIANCE = 1e36  # Covariances, and their sums, must fit single precision.
MIN_GAP_STEPS = 5  # An interval longer than this many local time steps is a gap.


def split_range(length: int, size: int) -> list[slice]:
    """Split ``range(length)`` into consecutive slices of at most ``size`` items."""
    size = max(size, 1)
    return [slice(start, min(start + size, length)) for start in range(0, length, size)]


def split_range_evenly(length: int, size: int) -> list[slice]:
    """Split like `split_range`, but into similar sizes, so that threads finish together."""
    count = max(math.ceil(length / max(size, 1)), 1)
    return split_range(length, math.ceil(length / count))


def compute_row_dots(first: Array, second: Array) -> Array:
    """Return the ``(n,)`` dot products of the corresponding rows of two ``(n, m)`` arrays."""
    return (first[:, None] @ second[..., None])[:, 0, 0]


def flatten_columns(columns: Mapping[str, Any]) -> dict[str, Array]:
    """Split each multi-component column into ``name:0``, ``name:1``, ..., as ParaView does."""
    flattened = {}
    for name, column in columns.items():
        values = np.asarray(column)
        if values.ndim == 1:
            flattened[name] = values
        else:
            flattened |= {f"{name}:{index}": part for index, part in enumerate(values.T)}
    return flattened


def slice_fields(instance: T, rows: slice | Array) -> T:
    """Index every field of a dataclass of arrays along the first axis."""
    return type(instance)(*(values[rows] for values in vars(instance).values()))


def concatenate_fields(instances: Sequence[T]) -> T:
    """Concatenate every field of dataclasses of arrays along the first axis."""
    fields = zip(*(vars(instance).values() for instance in instances), strict=True)
    return type(instances[0])(*map(np.concatenate, fields))


def find_run_edges(mask: Array) -> tuple[Array, Array]:
    """Return the start and the exclusive stop index of each run of true values."""
    edges = np.flatnonzero(np.diff(mask, prepend=False, append=False))
    return edges[::2], edges[1::2]


def find_runs(mask: Array, bridge: int = 0) -> list[slice]:
    """Return the runs of true values, merged across gaps of up to ``bridge`` items."""
    starts, stops = find_run_edges(mask)
    if not len(starts):
        return []
    is_separate = starts[1:] - stops[:-1] > bridge
    starts, stops = starts[np.append(True, is_separate)], stops[np.append(is_separate, True)]
    return list(map(slice, starts.tolist(), stops.tolist()))


def find_longest_run(mask: Array) -> slice:
    return max(find_runs(mask), key=lambda run: run.stop - run.start, default=slice(0, 0))


def hash_rows(*columns: Array) -> Array:
    """Return a 64-bit hash of each row's values: a sampling key that no order or rank changes."""
    keys = np.zeros(len(columns[0]), np.uint64)
    for column in columns:
        keys ^= (column.astype(float) + 0.0).view(np.uint64)  # Adding 0 turns -0 into 0.
        for _ in range(2):
            keys ^= keys >> np.uint64(31)
            keys *= np.uint64(0x9E3779B97F4A7C15)
    return keys


def round_to_single_precision(values: Array) -> Array:
    """Round the mantissa to float32, keeping the range of float64."""
    mantissa, exponent = np.frexp(values)
    return np.ldexp(mantissa.astype(np.float32).astype(float), exponent)


def compute_student_quantile(degrees_of_freedom: Array | float, significance: float) -> Array:
    """Return the two-sided critical value of Student's t distribution."""
    return scipy.special.stdtrit(degrees_of_freedom, 1 - significance / 2)


def compute_time_tolerance(times: Array, all_times: Array) -> Array:
    """Return the float32 rounding error of ``times``, limited to a tenth of the shortest step."""
    shortest_step = np.abs(np.diff(all_times)).min(initial=np.inf)
    return np.minimum(1.2e-7 * np.abs(times), 0.1 * shortest_step)


def match_times(times: Array, sorted_times: Array) -> Array:
    """Return which of ``times`` occur in ``sorted_times``, within the rounding tolerance."""
    tolerance = compute_time_tolerance(times, sorted_times)
    first = np.searchsorted(sorted_times, times - tolerance)
    return first < np.searchsorted(sorted_times, times + tolerance, "right")
