"""The Demo Combustor and Demo Fan sources of synthetic data."""

import functools
from typing import Any

import numpy as np
from vtkmodules.vtkCommonExecutionModel import vtkStreamingDemandDrivenPipeline as Pipeline

from ..algorithms.mixing.settings import CombustorSettings
from ..algorithms.mixing.synthetic import Combustor
from ..algorithms.stall.settings import FanSettings
from ..algorithms.stall.synthetic import simulate_fan
from ..formats.vtk_data import add_arrays, make_cells, make_points
from .algorithm import Algorithm
from .declarations import DEMO_COMBUSTOR, DEMO_FAN
from .pipeline import get_requested_step, set_time_steps

_get_combustor = functools.lru_cache(1)(Combustor)


class DemoCombustor(Algorithm):
    """A synthetic combustor plane in time. ``TrueRegion`` holds the planted regions."""

    declaration = DEMO_COMBUSTOR

    def _update_information(self, outputs: list[Any]) -> None:
        set_time_steps(outputs[0], _get_combustor(self._get_settings(CombustorSettings)).times)
        outputs[0].Set(self.CAN_HANDLE_PIECE_REQUEST(), 1)

    def _execute(self, outputs: list[Any]) -> None:
        combustor = _get_combustor(self._get_settings(CombustorSettings))
        info, plane = self.GetOutputInformation(0), outputs[0]
        piece = info.Get(Pipeline.UPDATE_PIECE_NUMBER())
        piece_count = info.Get(Pipeline.UPDATE_NUMBER_OF_PIECES()) or 1
        span, points, cells = _build_piece(combustor, piece, piece_count)
        plane.SetPoints(points)
        plane.SetPolys(cells)
        snapshot = combustor.generate_snapshot(get_requested_step(info, combustor.times))
        arrays = dict(zip(combustor.names, snapshot, strict=True))
        arrays |= {"U": combustor.velocity, "TrueRegion": combustor.regions}
        add_arrays(plane.GetPointData(), {name: values[span] for name, values in arrays.items()})
        plane.GetPointData().SetActiveScalars("xi")
        add_arrays(plane.GetFieldData(), {"Origin": ["synthetic"]})


@functools.lru_cache(1)
def _build_piece(combustor: Combustor, piece: int, piece_count: int) -> tuple[slice, Any, Any]:
    """Return a strip of grid rows: its range of point indices, its points and its cells."""
    columns, rows = combustor.shape
    first, last = ((rows - 1) * index // piece_count for index in (piece, piece + 1))
    span = slice(first * columns, (last + 1) * columns)
    corners = np.arange((last - first) * columns).reshape(-1, columns)[:, :-1].reshape(-1, 1)
    quads = corners + np.array([0, 1, columns + 1, columns])
    return span, make_points(combustor.points[span]), make_cells(quads)


class DemoFan(Algorithm):
    """Synthetic casing pressures ``p1``, ``p2``, ... in pascals, with ``TrueRegime``."""

    declaration = DEMO_FAN

    def _execute(self, outputs: list[Any]) -> None:
        fan = simulate_fan(self._get_settings(FanSettings))
        pressures = {f"p{number}": sensor for number, sensor in enumerate(fan.pressure.T, 1)}
        rpm = np.full(len(fan.time), fan.settings.rpm, np.float32)
        columns = {"Throttle": fan.throttle, "TrueRegime": fan.regime, "RPM": rpm}
        add_arrays(outputs[0].GetRowData(), {"Time": fan.time} | pressures | columns)
        add_arrays(outputs[0].GetFieldData(), {"Origin": ["synthetic"], "SensorAngles": fan.angles})
