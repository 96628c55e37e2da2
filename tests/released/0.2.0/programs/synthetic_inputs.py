"""Writers for the synthetic input files of the programs and stored files. Plain VTK and NumPy."""

from pathlib import Path

import numpy as np
from vtkmodules.util.numpy_support import numpy_to_vtk
from vtkmodules.vtkCommonDataModel import vtkImageData
from vtkmodules.vtkIOXML import vtkXMLImageDataWriter

TRACERS = ("IS", "OS", "DS", "FC", "PS1", "PS2", "xi")
TIME_STEP_SECONDS = 5e-4
SPACING_METRES = 0.01
LAYER_THICKNESS_METRES = 0.04
VELOCITY_METRES_PER_SECOND = (20.0, 0.0, 0.0)


def compute_density(values):
    """Return a density that falls with the fuel, the last tracer of `values`."""
    return 1 / (0.8 + 3 * values[..., -1])


def write_series(path, values, shape, first_step=0, is_volume=False):
    """Write `values` (snapshots, locations, tracers), `rho` and `U` as a .pvd series at `path`.

    `shape` is the grid's size in x and y. A plane has point data. A volume has cell data, in two
    equal layers along z.
    """
    path = Path(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    entries = []
    for step, snapshot in enumerate(values, first_step):
        grid = vtkImageData()
        grid.SetSpacing(SPACING_METRES, SPACING_METRES, LAYER_THICKNESS_METRES)
        if is_volume:
            grid.SetDimensions(shape[0] + 1, shape[1] + 1, 3)
            attributes, snapshot = grid.GetCellData(), np.tile(snapshot, (2, 1))
        else:
            grid.SetDimensions(*shape, 1)
            attributes = grid.GetPointData()
        arrays = dict(zip(TRACERS, snapshot.T, strict=True))
        arrays["rho"] = compute_density(snapshot)
        arrays["U"] = np.tile(VELOCITY_METRES_PER_SECOND, (len(snapshot), 1))
        for name, array in arrays.items():
            vtk_array = numpy_to_vtk(np.ascontiguousarray(array, np.float32), deep=True)
            vtk_array.SetName(name)
            attributes.AddArray(vtk_array)
        file_name = f"{path.stem}_{step}.vti"
        writer = vtkXMLImageDataWriter()
        writer.SetFileName(str(path.with_name(file_name)))
        writer.SetInputData(grid)
        writer.Write()
        entries.append(f'<DataSet timestep="{step * TIME_STEP_SECONDS}" file="{file_name}"/>')
    collection = f"<Collection>{''.join(entries)}</Collection>"
    path.write_text(f'<VTKFile type="Collection">{collection}</VTKFile>')


def write_csv(path, columns):
    """Write the mapping `columns`, from header to values, as a CSV file at `path`."""
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    table = np.column_stack(list(columns.values()))
    np.savetxt(path, table, "%.9g", ",", header=",".join(columns), comments="")
