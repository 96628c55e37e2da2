"""Conversion between VTK's data objects and NumPy arrays."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from vtkmodules.util.numpy_support import numpy_to_vtk, numpy_to_vtkIdTypeArray, vtk_to_numpy
from vtkmodules.vtkCommonCore import vtkDataArray, vtkPoints, vtkStringArray
from vtkmodules.vtkCommonDataModel import vtkCellArray

from ..algorithms.arrays import Array

VALID_MASK = "vtkValidPointMask"


def get_blocks(data: Any) -> dict[int, Any]:
    """Return a composite's leaf blocks by flat index. Any other data object is block 0."""
    if data is None or not data.IsA("vtkCompositeDataSet"):
        return {} if data is None else {0: data}
    blocks, iterator = {}, data.NewIterator()
    iterator.InitTraversal()
    while not iterator.IsDoneWithTraversal():
        blocks[iterator.GetCurrentFlatIndex()] = iterator.GetCurrentDataObject()
        iterator.GoToNextItem()
    return blocks


def copy_blocks(source: Any, target: Any) -> None:
    """Shallow-copy each block, so that adding arrays to ``target`` leaves ``source`` unchanged."""
    if not source.IsA("vtkCompositeDataSet"):
        target.ShallowCopy(source)
        return
    target.CopyStructure(source)
    target.GetFieldData().ShallowCopy(source.GetFieldData())
    iterator = source.NewIterator()
    iterator.InitTraversal()
    while not iterator.IsDoneWithTraversal():
        block = iterator.GetCurrentDataObject().NewInstance()
        block.ShallowCopy(iterator.GetCurrentDataObject())
        target.SetDataSet(iterator, block)
        iterator.GoToNextItem()


def get_vtk_arrays(fields: Any) -> dict[str, Any]:
    """Return the named VTK arrays of point, cell, row or field data."""
    arrays = (fields.GetAbstractArray(index) for index in range(fields.GetNumberOfArrays()))
    return {array.GetName(): array for array in arrays if array.GetName()}


def to_numpy(array: Any) -> Array:
    """Return a view of a numeric VTK array, or a copy of a string array."""
    if array.IsA("vtkDataArray"):
        return np.asarray(vtk_to_numpy(array))
    return np.array([str(array.GetValue(index)) for index in range(array.GetNumberOfValues())], str)


def to_vtk(name: str, values: Any) -> Any:
    """Return a named VTK array, which shares the memory of contiguous numeric ``values``."""
    values = np.asarray(values)
    if values.dtype.kind in "UO":
        array = vtkStringArray()
        for value in values:
            array.InsertNextValue(str(value))
    else:
        values = np.ascontiguousarray(values)
        # Older VTKs corrupt their memory on freeing an array that borrows another's through NumPy.
        owner = _find_vtk_owner(values)
        is_complete_view = owner is not None and owner.GetNumberOfValues() == values.size
        if is_complete_view and owner.GetName() == name:
            return owner
        array = numpy_to_vtk(values, deep=owner is not None or not values.size)
    array.SetName(name)
    return array


def _find_vtk_owner(values: Any) -> Any:
    """Return the VTK array that ``values`` is a view of, if any."""
    while isinstance(values, np.ndarray | memoryview):
        values = values.base if isinstance(values, np.ndarray) else values.obj
    return values if isinstance(values, vtkDataArray) else None


def add_arrays(fields: Any, arrays: Mapping[str, Any]) -> None:
    for name, values in arrays.items():
        fields.AddArray(to_vtk(name, values))


def read_arrays(fields: Any) -> dict[str, Array]:
    return {name: to_numpy(array) for name, array in get_vtk_arrays(fields).items()}


def make_points(coordinates: Array) -> vtkPoints:
    points = vtkPoints()
    points.SetData(to_vtk("Points", coordinates))
    return points


def make_cells(connectivity: Array) -> vtkCellArray:
    """Build cells from ``(cells, points per cell)`` point indices."""
    cell_count, size = connectivity.shape
    cells = vtkCellArray()
    cells.SetData(
        *(
            numpy_to_vtkIdTypeArray(np.ascontiguousarray(ids, np.int64), deep=True)
            for ids in (np.arange(cell_count + 1) * size, connectivity.ravel())
        )
    )
    return cells


def get_point_coordinates(block: Any) -> Array:
    """Return the ``(points, 3)`` coordinates of any data set."""
    if not block.GetNumberOfPoints():
        return np.empty((0, 3))
    if not block.IsA("vtkPointSet"):
        from vtkmodules import vtkFiltersGeneral as general

        is_image = block.IsA("vtkImageData")
        convert = (
            general.vtkImageDataToPointSet if is_image else general.vtkRectilinearGridToPointSet
        )
        block = apply_filter(convert(), copy_structure(block))
    return to_numpy(block.GetPoints().GetData())


def copy_structure(block: Any) -> Any:
    """Return a data set's points and cells, without its arrays."""
    structure = block.NewInstance()
    structure.CopyStructure(block)
    return structure


def apply_filter(algorithm: Any, *inputs: Any) -> Any:
    """Run a VTK filter on data objects, and return its first output."""
    for data in inputs:
        algorithm.AddInputDataObject(0, data)
    algorithm.Update()
    return algorithm.GetOutputDataObject(0)
