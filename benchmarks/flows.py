"""Synthetic tracers with the structure of a real flow: smooth, low-rank, and with no true K."""

import numpy as np
from pipelines import make_point_cloud
from vtkmodules.util.numpy_support import numpy_to_vtk
from vtkmodules.util.vtkAlgorithm import VTKPythonAlgorithmBase
from vtkmodules.vtkCommonDataModel import vtkDataObject, vtkMultiBlockDataSet

from turboregimes.filters.pipeline import get_requested_step, set_time_steps
from turboregimes.formats.vtk_data import copy_structure


def generate_flow(n_points, n_steps, n_tracers, dtype=np.float32, subset=slice(None)):
    """Return points and ``(steps, tracers, points)``: plumes that travelling eddies displace."""
    random = np.random.default_rng(0)
    positions = random.random((2, n_points), np.float32)[:, subset]
    plumes, waves = random.random((n_tracers, 2, 1), np.float32), random.normal(0, 9, (6, 2))
    phases, speeds = (waves @ positions).astype(np.float32), random.uniform(0.3, 2, (6, 1))
    values = np.empty((n_steps, n_tracers, positions.shape[1]), dtype)
    for step in range(n_steps):
        eddies = np.sin(phases + (speeds * step).astype(np.float32))
        displaced = positions + 0.05 * np.array([eddies[:3].sum(0), eddies[3:].sum(0)])
        amounts = np.exp(
            -8 * ((displaced - plumes) ** 2).sum(1) + 0.3 * eddies[np.arange(n_tracers) % 6]
        )
        values[step] = amounts / amounts.sum(0)
    return np.vstack([positions, 0 * positions[:1]]).T.copy(), values


def list_tracer_names(values):
    return [*(f"air{index}x" for index in range(values.shape[1] - 1)), "xi"]


class MemorySource(VTKPythonAlgorithmBase):
    """Serves precomputed snapshots, cyclically if there are more steps than snapshots."""

    def __init__(self, points, values, n_steps=0, n_blocks=1):
        output_type = "vtkPolyData" if n_blocks == 1 else "vtkMultiBlockDataSet"
        super().__init__(nInputPorts=0, nOutputPorts=1, outputType=output_type)
        self._times, self._snapshots = np.arange(float(n_steps or len(values))), []
        size = -(-len(points) // n_blocks)
        spans = [slice(start, start + size) for start in range(0, len(points), size)]
        meshes = [make_point_cloud(points[span], {}) for span in spans]
        for snapshot in values:
            blocks = vtkMultiBlockDataSet()
            for index, (span, mesh) in enumerate(zip(spans, meshes, strict=True)):
                block = copy_structure(mesh)
                for name, tracer in zip(list_tracer_names(values), snapshot[:, span], strict=True):
                    block.GetPointData().AddArray(array := numpy_to_vtk(tracer, deep=True))
                    array.SetName(name)
                blocks.SetBlock(index, block)
            self._snapshots.append(block if n_blocks == 1 else blocks)

    def RequestInformation(self, request, inputs, outputs):
        set_time_steps(outputs.GetInformationObject(0), self._times)
        outputs.GetInformationObject(0).Set(self.CAN_HANDLE_PIECE_REQUEST(), 1)
        return 1

    def RequestData(self, request, inputs, outputs):
        step = get_requested_step(outputs.GetInformationObject(0), self._times)
        vtkDataObject.GetData(outputs).ShallowCopy(self._snapshots[step % len(self._snapshots)])
        return 1
