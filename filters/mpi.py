"""A `Communicator` on VTK's global controller, which is ParaView's under pvbatch and pvserver."""

import pickle
from typing import Any, TypeVar

import numpy as np
from vtkmodules.util.numpy_support import numpy_to_vtk, vtk_to_numpy
from vtkmodules.vtkParallelCore import vtkCommunicator, vtkMultiProcessController

from ..algorithms.arrays import Array
from ..algorithms.parallel import SERIAL, Communicator

T = TypeVar("T")

# Before MPI 4, counts and offsets are 32-bit integers, and VTK rejects a total of over 2 GiB.
_CHUNK_BYTES = 1 << 27  # received by one rank in one collective call


def get_communicator() -> Communicator:
    controller = vtkMultiProcessController.GetGlobalController()
    if controller is None or controller.GetNumberOfProcesses() < 2:
        return SERIAL
    return MpiCommunicator(controller)


class MpiCommunicator(Communicator):
    def __init__(self, controller: Any, chunk_bytes: int = _CHUNK_BYTES) -> None:
        self._controller, self._chunk_bytes = controller, chunk_bytes
        self.rank = controller.GetLocalProcessId()
        self.size = controller.GetNumberOfProcesses()

    def sum(self, values: Any) -> Any:
        totals = np.array(values, float).ravel()
        chunk_length = self._chunk_bytes // totals.itemsize
        for start in range(0, len(totals), chunk_length):
            chunk = totals[start : start + chunk_length]
            chunk[:] = self._call_collective("AllReduce", chunk, vtkCommunicator.SUM_OP)
        return totals.reshape(np.shape(values))

    def gather(self, item: T) -> list[T]:
        message = _serialize_item(item)
        lengths = self.sum((np.arange(self.size) == self.rank) * len(message))
        return self._gather_chunks(message, lengths, root=None)

    def exchange(self, items: list[T]) -> list[T]:
        messages = [_serialize_item(item) for item in items]
        lengths = np.zeros((self.size, self.size))
        lengths[:, self.rank] = [len(message) for message in messages]
        lengths = self.sum(lengths)
        received = [
            self._gather_chunks(messages[root], lengths[root], root) for root in range(self.size)
        ]
        return received[self.rank]

    def _gather_chunks(self, message: Array, lengths: Array, root: int | None) -> list[Any]:
        """Every rank's item on ``root``, or on all ranks if that is None. Others get no items."""
        is_receiver = root in (None, self.rank)
        buffers = [np.empty(int(length), np.uint8) for length in lengths] if is_receiver else []
        chunk_length = max(self._chunk_bytes // self.size, 1)
        for start in range(0, int(lengths.max()), chunk_length):
            span = slice(start, start + chunk_length)
            if root is None:
                received = self._call_collective("AllGatherV", message[span])
            else:
                received = self._call_collective("GatherV", message[span], root)
            for buffer in buffers:
                length = len(buffer[span])
                buffer[span], received = received[:length], received[length:]
        return [pickle.loads(buffer.data) for buffer in buffers]

    def _call_collective(self, name: str, values: Array, *arguments: int) -> Array:
        sent = numpy_to_vtk(values)
        received = sent.NewInstance()
        if not getattr(self._controller, name)(sent, received, *arguments):
            raise RuntimeError(f"MPI {name} of {values.nbytes:,} bytes failed on rank {self.rank}.")
        return vtk_to_numpy(received)


def _serialize_item(item: Any) -> Array:
    return np.frombuffer(pickle.dumps(item), np.uint8)
