"""Time in a VTK pipeline: announcing steps downstream, and stepping through those upstream."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
from vtkmodules.vtkCommonDataModel import vtkDataObject
from vtkmodules.vtkCommonExecutionModel import vtkStreamingDemandDrivenPipeline as Pipeline

from ..algorithms.arrays import Array
from ..algorithms.errors import InputError
from .algorithm import AbortedError, Algorithm, iterate_pipeline


def set_time_steps(info: Any, times: Any) -> None:
    """Announce an output's time steps. With none, animation does not execute the algorithm."""
    info.Remove(Pipeline.TIME_STEPS())
    info.Remove(Pipeline.TIME_RANGE())
    if len(times):
        info.Set(Pipeline.TIME_STEPS(), np.asarray(times, float).tolist(), len(times))
        info.Set(Pipeline.TIME_RANGE(), [float(times[0]), float(times[-1])], 2)


def get_time_steps(info: Any) -> Array:
    """Return the sorted, distinct time steps that a port announces."""
    return np.unique(np.array(info.Get(Pipeline.TIME_STEPS()) or (), float))


def request_time(info: Any, time: float) -> None:
    info.Set(Pipeline.UPDATE_TIME_STEP(), float(time))


def get_requested_step(info: Any, times: Array) -> int:
    """Return the index in ``times`` nearest to the time that is requested of an output."""
    if not info.Has(Pipeline.UPDATE_TIME_STEP()):
        return 0
    time = info.Get(Pipeline.UPDATE_TIME_STEP())
    after = min(int(np.searchsorted(times, time)), len(times) - 1)
    return after - (after > 0 and time - times[after - 1] < times[after] - time)


class Upstream:
    """Drives an algorithm's input through time from within one ``RequestData``.

    VTK's own mechanism, ``CONTINUE_EXECUTING``, never returns when a step fails.
    """

    def __init__(self, algorithm: Any, connection: int = 0) -> None:
        producer = algorithm.GetInputAlgorithm(0, connection)
        self._attach(producer, algorithm.GetInputConnection(0, connection).GetIndex())

    @classmethod
    def from_output(cls, producer: Any, port: int) -> "Upstream":
        """Drive an output port that has no consumer. Call ``UpdateInformation`` first."""
        upstream = cls.__new__(cls)
        upstream._attach(producer, port)
        return upstream

    def _attach(self, producer: Any, port: int) -> None:
        # Hold no algorithm. This object is cached, so VTK would never free ours, and older
        # versions can crash on freeing the others.
        self._info = producer.GetOutputInformation(port)
        self._executive = producer.GetExecutive()
        self._port = port
        self.times = get_time_steps(self._info)

    def list_producers(self) -> list[Any]:
        return list(iterate_pipeline(self._executive.GetAlgorithm()))

    @property
    def state(self) -> tuple[Any, ...]:
        """A cache key that changes whenever the data upstream may have changed."""
        piece = (
            self._info.Get(Pipeline.UPDATE_PIECE_NUMBER()),
            self._info.Get(Pipeline.UPDATE_NUMBER_OF_PIECES()),
        )
        return self._executive, self._executive.GetPipelineMTime(), self._port, piece

    @property
    def requested_time(self) -> float:
        return self._info.Get(Pipeline.UPDATE_TIME_STEP())

    def describe_step(self, time: float) -> str:
        return f"time step {np.searchsorted(self.times, time)} (t = {time:g})"

    def fetch(self, time: float) -> Any:
        """Update the input to ``time`` and return its data object."""
        request_time(self._info, time)
        producers = self.list_producers()
        for producer in producers:
            # In VTK 9.7 this reader returns stale arrays on revisiting the first time it read.
            if producer.IsA("vtkEnSightGoldCombinedReader"):
                producer.Modified()
        succeeded = self._executive.Update(self._port)
        for producer in producers:
            # ParaView's abort button stops whichever algorithm last reported progress.
            if producer.GetAbortExecute():
                producer.SetAbortExecute(False)
                raise AbortedError
            if error := getattr(producer, "_error", None):
                raise error
        if not succeeded:
            raise InputError(
                f"The input failed at {self.describe_step(time)}. Repair or exclude that step."
            )
        return vtkDataObject.GetData(self._info)

    def set_progress_range(self, shift: float, scale: float) -> None:
        """Map the producers' progress to a subrange, so that they do not fill the bar each step."""
        for producer in self.list_producers():
            producer.SetProgressShiftScale(shift, scale)

    @contextmanager
    def restore_progress_range(self) -> Iterator[None]:
        """Undo `set_progress_range` on exit."""
        try:
            yield
        finally:
            self.set_progress_range(0, 1)


class TemporalReduction(Algorithm):
    """Base of the filters that reduce a mesh's whole time series to one result.

    The first output has the type of the last input, and no output has time steps.
    """

    def RequestDataObject(self, request: Any, inputs: Any, outputs: Any) -> int:
        input_data = [vtkDataObject.GetData(vector) for vector in inputs]
        mesh = next(data for data in reversed(input_data) if data is not None)
        output = vtkDataObject.GetData(outputs, 0)
        if output is None or output.GetClassName() != mesh.GetClassName():
            outputs.GetInformationObject(0).Set(vtkDataObject.DATA_OBJECT(), mesh.NewInstance())
        return 1

    def _update_information(self, outputs: list[Any]) -> None:
        for info in outputs:
            set_time_steps(info, ())
