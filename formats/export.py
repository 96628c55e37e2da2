"""Writing meshes and tables to files that open without the plugin."""

import csv
import html
import tempfile
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np
from vtkmodules import vtkCommonDataModel as model
from vtkmodules import vtkIOXML

from ..algorithms.arrays import flatten_columns
from ..algorithms.errors import InputError, describe_missing_library, import_library
from ..algorithms.files import stage_directory
from .vtk_data import (
    add_arrays,
    apply_filter,
    copy_blocks,
    get_blocks,
    get_vtk_arrays,
    make_cells,
    to_numpy,
)

_MAX_COMPONENTS = 9  # of a tensor. An array with more is a history, with one for each time step.
_POLYGON_SUFFIXES = (".vtu", ".vtk", ".ply", ".obj")
_VTK_ONLY_CELL_TYPES = {
    *(model.VTK_POLY_VERTEX, model.VTK_POLY_LINE, model.VTK_TRIANGLE_STRIP, model.VTK_POLYHEDRON),
    *(model.VTK_PIXEL, model.VTK_VOXEL, model.VTK_PENTAGONAL_PRISM, model.VTK_HEXAGONAL_PRISM),
}
# The general cell type for each of an image's, and the order of its corners.
_IMAGE_CELL_CONVERSIONS = {
    model.VTK_PIXEL: (model.VTK_QUAD, [0, 1, 3, 2]),
    model.VTK_VOXEL: (model.VTK_HEXAHEDRON, [0, 1, 3, 2, 4, 5, 7, 6]),
}
_XML_WRITERS = {
    "vtkPolyData": vtkIOXML.vtkXMLPolyDataWriter,
    "vtkUnstructuredGrid": vtkIOXML.vtkXMLUnstructuredGridWriter,
    "vtkImageData": vtkIOXML.vtkXMLImageDataWriter,
    "vtkRectilinearGrid": vtkIOXML.vtkXMLRectilinearGridWriter,
    "vtkStructuredGrid": vtkIOXML.vtkXMLStructuredGridWriter,
    "vtkTable": vtkIOXML.vtkXMLTableWriter,
    "vtkMultiBlockDataSet": vtkIOXML.vtkXMLMultiBlockDataWriter,
}


class MeshExportError(InputError):
    """meshio could not write a mesh. Other results are unaffected."""


def write_tables(tables: Mapping[str, Mapping[str, Any]], directory: Path) -> None:
    """Write each table that has columns as ``NAME.csv``, with vectors as ``U:0``, ``U:1``, ..."""
    for name, table in tables.items():
        if not (columns := flatten_columns(table)):
            continue
        cells = [
            map(_escape_csv_formula, values) if values.dtype.kind == "U" else values.tolist()
            for values in columns.values()
        ]
        with (directory / f"{name}.csv").open("w", newline="", encoding="utf-8") as file:
            writer = csv.writer(file)
            writer.writerow(map(_escape_csv_formula, columns))
            writer.writerows(zip(*cells, strict=True))


def _escape_csv_formula(text: str) -> str:
    return "'" + text if text.lstrip().startswith(("=", "+", "-", "@")) else text


def check_mesh_format(mesh_format: str | None) -> None:
    """Raise unless ``mesh_format`` is empty, or a suffix that meshio knows."""
    if mesh_format:
        suffixes = import_library("meshio", "--mesh-format").extension_to_filetypes
        if f".{mesh_format.lstrip('.')}" not in suffixes:
            known = ", ".join(sorted(suffix[1:] for suffix in suffixes))
            raise InputError(f"meshio knows no --mesh-format {mesh_format!r}. Use one of {known}.")


def write_mesh(mesh: Any, directory: Path, stem: str, mesh_format: str | None = None) -> None:
    """Write a result without its input's histories: as VTK XML, and then as ``mesh_format``."""
    mesh = _copy_data(mesh)
    for fields, name, array in _iterate_arrays(mesh, (mesh.POINT, mesh.CELL)):
        if array.GetNumberOfComponents() > _MAX_COMPONENTS:
            fields.RemoveArray(name)
    write_vtk(mesh, directory / f"{stem}.{_create_writer(mesh).GetDefaultFileExtension()}")
    if mesh_format:
        write_with_meshio(mesh, directory / f"{stem}.{mesh_format.lstrip('.')}")


def write_vtk(data: Any, path: Path, *, inline: bool = False) -> None:
    """Write VTK XML, with the arrays appended or ``inline``."""
    data = _copy_data(data) if any(map(data.IsA, _XML_WRITERS)) else merge_blocks(data)
    for fields, name, array in _iterate_arrays(data, range(data.NUMBER_OF_ATTRIBUTE_TYPES)):
        if html.escape(name) != name:  # VTK's writers do not escape names.
            renamed = array.NewInstance()
            renamed.DeepCopy(array)
            renamed.SetName(html.escape(name))
            fields.RemoveArray(name)
            fields.AddArray(renamed)
    writer = _create_writer(data)
    writer.SetFileName(str(path))
    writer.SetInputData(data)
    writer.SetCompressionLevel(1)
    if inline:
        writer.SetDataModeToBinary()
    if data.IsA("vtkImageData"):  # A spectrogram compresses slowly, and hardly shrinks.
        writer.SetCompressorTypeToNone()
    if not writer.Write() or writer.GetErrorCode():
        raise OSError(f"{path.name} could not be written. The disk may be full.")


def write_with_meshio(data: Any, path: Path) -> None:
    """Write the format of ``path.suffix``. A `MeshExportError` leaves no partial file."""
    meshio = import_library("meshio", f"Writing {path.name}")
    grid = _convert_to_portable_cells(merge_blocks(data), path.suffix in _POLYGON_SUFFIXES)
    grid.GetFieldData().Initialize()
    is_gmsh = path.suffix == ".msh"  # meshio would choose Ansys, which holds no arrays.
    for fields, name, array in _iterate_arrays(grid, (grid.POINT, grid.CELL)):
        if is_gmsh and array.GetNumberOfComponents() == 2:  # Gmsh allows 1, 3 or 9.
            add_arrays(fields, {name: np.pad(to_numpy(array), ((0, 0), (0, 1)))})
    try:
        with tempfile.TemporaryDirectory() as directory, stage_directory(path.parent) as staging:
            # meshio decodes appended base64 only where b64decode stops at the first padding.
            write_vtk(grid, Path(directory, "mesh.vtu"), inline=True)
            mesh = meshio.vtu.read(Path(directory, "mesh.vtu"))
            meshio.write(staging / path.name, mesh, "gmsh22" if is_gmsh else None)
    except ModuleNotFoundError as error:
        message = describe_missing_library(str(error.name), f"Writing {path.name}")
        raise MeshExportError(message) from None
    except (Exception, SystemExit) as error:  # meshio exits on some cell types.
        raise MeshExportError(f"meshio cannot write {path.name}: {error!r}") from None


def merge_blocks(data: Any) -> Any:
    """Return the data sets in ``data`` as one unstructured grid."""
    from vtkmodules.vtkFiltersCore import vtkAppendFilter

    blocks = (block for block in get_blocks(data).values() if block.IsA("vtkDataSet"))
    return apply_filter(vtkAppendFilter(), *blocks)


def _create_writer(data: Any) -> Any:
    return _XML_WRITERS[next(filter(data.IsA, _XML_WRITERS), "vtkUnstructuredGrid")]()


def _copy_data(data: Any) -> Any:
    copy = data.NewInstance()
    copy_blocks(data, copy)
    return copy


def _iterate_arrays(data: Any, associations: Any) -> Iterator[tuple[Any, str, Any]]:
    """Yield the container, name and array for the ``associations`` of ``data`` and its blocks."""
    for block in ({0: data} | get_blocks(data)).values():
        for fields in map(block.GetAttributesAsFieldData, associations):
            for name, array in get_vtk_arrays(fields).items() if fields is not None else ():
                yield fields, name, array


def _convert_to_portable_cells(grid: Any, keep_polygons: bool) -> Any:
    """Convert cells that other formats lack, if necessary into triangles and tetrahedra."""
    from vtkmodules.vtkFiltersGeneral import vtkDataSetTriangleFilter

    cell_types = set(to_numpy(grid.GetDistinctCellTypesArray()).tolist())
    unsupported = _VTK_ONLY_CELL_TYPES | (set() if keep_polygons else {model.VTK_POLYGON})
    if len(cell_types) == 1 and cell_types <= _IMAGE_CELL_CONVERSIONS.keys():
        cell_type, order = _IMAGE_CELL_CONVERSIONS[cell_types.pop()]
        corners = to_numpy(grid.GetCells().GetConnectivityArray()).reshape(-1, len(order))
        grid.SetCells(cell_type, make_cells(corners[:, order]))
    elif cell_types & unsupported:
        grid = apply_filter(vtkDataSetTriangleFilter(), grid)
    return grid
