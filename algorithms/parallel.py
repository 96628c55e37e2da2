"""Parallelism over MPI ranks and over threads. Results do not depend on the number of either."""

import os
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import Any, TypeVar

import numpy as np

from .arrays import Array
from .errors import InputError

T = TypeVar("T")
R = TypeVar("R")

_MAX_THREADS = 8  # Beyond this, the interpreter lock and memory bandwidth cancel the gain.
_MIN_ITEMS_PER_THREAD = 3  # With fewer, thread start-up dominates.
_MAX_SERIAL_MULTIPLICATIONS = 1 << 18  # up to which OpenBLAS uses one thread
_MPI_SIZE_VARIABLES = ("OMPI_COMM_WORLD_SIZE", "PMI_SIZE", "SLURM_STEP_NUM_TASKS")


class Communicator:
    """Collective operations, which every rank must call. This base class is the serial case."""

    rank = 0
    size = 1

    def sum(self, values: Any) -> Any:
        """Return the element-wise sum of every rank's number or array."""
        return values

    def sum_by_group(self, groups: Array, weights: Array, group_count: int) -> Array:
        """Return the ``(group_count,)`` sums of ``weights`` by group index, over all ranks."""
        return self.sum(np.bincount(groups, weights, group_count).astype(float))

    def gather(self, item: T) -> list[T]:
        """Return every rank's item, in rank order, on all ranks."""
        return [item]

    def exchange(self, items: list[T]) -> list[T]:
        """Send item ``i`` to rank ``i``, and return what each rank sent to this one."""
        return items

    def gather_on_root(self, item: T) -> list[T]:
        """Return every rank's item on rank 0, and an empty list on the other ranks."""
        messages: list[Any] = [item, *[None] * (self.size - 1)]
        items = self.exchange(messages)
        return items if self.rank == 0 else []

    @contextmanager
    def share_errors(self) -> Iterator[None]:
        """Raise on all ranks if the block raises on any, so that no rank deadlocks."""
        try:
            yield
        except Exception as error:
            self.sum(1)
            self.gather(str(error) or repr(error))
            raise
        if self.sum(0):
            raise InputError(next(message for message in self.gather("") if message))


SERIAL = Communicator()


def get_thread_count() -> int:
    """Return ``OMP_NUM_THREADS`` if it is set, 1 under MPI, or else the number of usable cores."""
    requested = os.environ.get("OMP_NUM_THREADS", "")
    if requested.isdigit():
        return max(int(requested), 1)
    if any(os.environ.get(name, "1") != "1" for name in _MPI_SIZE_VARIABLES):
        return 1
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return min(cores or 1, _MAX_THREADS)


def map_threaded(function: Callable[[T], R], items: Sequence[T]) -> list[R]:
    """Apply ``function`` to every item on a thread pool, and return the results in order."""
    max_threads = len(items) // _MIN_ITEMS_PER_THREAD
    if max_threads < 2 or (thread_count := min(get_thread_count(), max_threads)) < 2:
        return [function(item) for item in items]
    with ThreadPoolExecutor(thread_count) as pool:
        return list(pool.map(function, items))


def multiply_single_threaded(left: Array, right: Array) -> Array:
    """Return ``left @ right`` for a wide ``right``, in strips too small for BLAS to use threads.

    Its threads would compete with ours, and halve the speed.
    """
    column_count = right.shape[1]
    strip_width = max(_MAX_SERIAL_MULTIPLICATIONS // left.size // 4, 1) * 4
    if column_count <= strip_width:
        return left @ right
    stop = column_count - column_count % strip_width
    product = np.empty((len(left), column_count), np.result_type(left, right))

    def split_strips(matrix: Array) -> Array:
        return matrix[:, :stop].reshape(len(matrix), -1, strip_width).swapaxes(0, 1)

    np.matmul(left, split_strips(right), out=split_strips(product))
    np.matmul(left, right[:, stop:], out=product[:, stop:])
    return product
