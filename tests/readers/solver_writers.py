"""Series in solvers' formats, each on a row of cubes, written from their published layouts.

Each of `WRITERS` takes a directory, the times and ``(steps, cells, tracers)`` values, and returns
the path to open. The probe writers are at the end.
"""

import numpy as np
from optional_hdf5 import open_hdf5
from pipelines import CountingSeries, connect
from vtkmodules.vtkCommonDataModel import vtkImageData

from turboregimes.formats.export import merge_blocks
from turboregimes.formats.vtk_data import add_arrays, get_point_coordinates

NAMES = ("xi", "OS", "FC")


def create_cubes(count):
    image = vtkImageData()
    image.SetDimensions(count + 1, 2, 2)
    return image


def format_numbers(values):
    return " ".join(map(repr, np.ravel(values).tolist()))


def write_tecplot(directory, times, values, one_file=False):
    count = values.shape[1]
    header, coordinates = (
        'VARIABLES = "X" "Y" "Z"\n"xi" "OS" "FC"\n',
        get_point_coordinates(create_cubes(count)).T,
    )
    zones = [
        f'ZONE T="a zone" I={count + 1}, J=2, K=2, SOLUTIONTIME={time}\n'
        "DATAPACKING=BLOCK, VARLOCATION=([4-6]=CELLCENTERED)\n"
        + "".join(format_numbers(row) + "\n" for row in (*coordinates, *step.T))
        for time, step in zip(times, values, strict=True)
    ]
    for step, zone in enumerate(["".join(zones)] if one_file else zones):
        (directory / f"flow_{step}.dat").write_text(header + zone)
    return directory


def write_tecplot_in_one_file(directory, times, values):
    return write_tecplot(directory, times, values, one_file=True) / "flow_0.dat"


def format_xdmf_grid(time, step, shift=0, heavy_path=None):
    def format_item(values, dimensions):
        item_format, content = "XML", None
        if heavy_path:
            with open_hdf5(heavy_path, "a") as file:
                item_format, content = "HDF", f"{heavy_path.name}:/{len(file)}"
                file[str(len(file))] = np.reshape(values, list(map(int, dimensions.split())))
        start = f'<DataItem Dimensions="{dimensions}" Precision="8" Format="{item_format}">'
        return f"{start}{content or format_numbers(values)}</DataItem>"

    count = len(step)
    coordinates = format_item(
        get_point_coordinates(create_cubes(count)) + shift, f"{4 * count + 4} 3"
    )
    arrays = "".join(
        f'<Attribute Name="{name}" AttributeType="None" Center="Cell">'
        f"{format_item(column, f'1 1 {count}')}</Attribute>"
        for name, column in zip(NAMES, step.T, strict=True)
    )
    return (
        f'<Grid><Time Value="{time}"/>'
        f'<Topology TopologyType="3DSMesh" Dimensions="2 2 {count + 1}"/>'
        f"<Geometry>{coordinates}</Geometry>{arrays}</Grid>"
    )


def write_xdmf_file(path, grids):
    path.write_text(f'<Xdmf Version="2.0"><Domain>{grids}</Domain></Xdmf>')
    return path


def write_xdmf_2(directory, times, values, speed=0):
    grids = "".join(
        format_xdmf_grid(t, snapshot, speed * t) for t, snapshot in zip(times, values, strict=True)
    )
    series = f'<Grid GridType="Collection" CollectionType="Temporal">{grids}</Grid>'
    return write_xdmf_file(directory / "flow.xmf", series)


def write_xmf_per_step(directory, times, values):
    for step, pair in enumerate(zip(times, values, strict=True)):
        path = directory / f"flow_{step:04}.xmf"
        write_xdmf_file(path, format_xdmf_grid(*pair, heavy_path=path.with_suffix(".h5")))
    return directory


def write_exodus(directory, times, values):
    from vtkmodules.vtkIOExodus import vtkExodusIIWriter

    def create_grid(step):
        grid = merge_blocks(create_cubes(values.shape[1]))
        add_arrays(grid.GetCellData(), dict(zip(NAMES, values[step].T, strict=True)))
        return grid

    writer = connect(vtkExodusIIWriter(), CountingSeries(times, create_grid))
    writer.SetFileName(str(directory / "flow.exo"))
    writer.WriteAllTimeStepsOn()
    writer.SetStoreDoubles(1)
    writer.Write()
    return directory / "flow.exo"


def write_cgns(directory, times, values):
    def add_node(parent, name, label, data=None):
        group = parent.create_group(name, track_order=True)
        data = np.frombuffer(data, np.int8) if isinstance(data, bytes) else data
        kind = "MT" if data is None else {1: "C1", 4: "I4", 8: "R8"}[data.itemsize]
        for key, value, size in (("name", name, 33), ("label", label, 33), ("type", kind, 3)):
            group.attrs[key] = np.array(value, f"S{size}")
        if data is not None:
            group[" data"] = data
        return group

    count = values.shape[1]
    for step, (time, snapshot) in enumerate(zip(times, values, strict=True)):
        with open_hdf5(directory / f"flow-{step}.cgns", "w", track_order=True) as file:
            version = add_node(
                file, "CGNSLibraryVersion", "CGNSLibraryVersion_t", np.float32([3.4])
            )
            version.attrs["type"] = np.array("R4", "S3")
            base = add_node(file, "Base", "CGNSBase_t", np.int32([3, 3]))
            steps = add_node(base, "Steps", "BaseIterativeData_t", np.int32([1]))
            add_node(steps, "TimeValues", "DataArray_t", np.array([time], float))
            zone = add_node(
                base, "Zone", "Zone_t", np.int32([[count + 1, 2, 2], [count, 1, 1], [0, 0, 0]])
            )
            add_node(zone, "ZoneType", "ZoneType_t", b"Structured")
            grid = add_node(zone, "GridCoordinates", "GridCoordinates_t")
            for axis, coordinates in zip(
                "XYZ", get_point_coordinates(create_cubes(count)).T, strict=True
            ):
                add_node(
                    grid,
                    f"Coordinate{axis}",
                    "DataArray_t",
                    np.float64(coordinates).reshape(2, 2, -1),
                )
            solution = add_node(zone, "Flow", "FlowSolution_t")
            add_node(solution, "GridLocation", "GridLocation_t", b"CellCenter")
            for name, column in zip(NAMES, snapshot.T, strict=True):
                add_node(solution, name, "DataArray_t", column.reshape(1, 1, count))
    return directory / "*.cgns"


def list_cube_faces(count):
    """Return each face's four points, and the cells on its two sides, with -1 for none."""
    x = np.arange(count + 1)[:, None]
    faces, sides = (
        [x + (count + 1) * np.array([0, 1, 3, 2])],
        [np.c_[x - 1, np.where(x < count, x, -1)]],
    )
    for low, high in ((0, 1), (1, 3), (3, 2), (2, 0)):
        faces.append(x[:-1] + (count + 1) * np.array([low, low, high, high]) + [0, 1, 1, 0])
        sides.append(np.c_[np.full(count, -1), np.arange(count)])
    return np.concatenate(faces), np.concatenate(sides)


def write_converge(directory, times, values):
    count = values.shape[1]
    (faces, sides), coordinates = list_cube_faces(count), get_point_coordinates(create_cubes(count))
    for step, (time, snapshot) in enumerate(zip(times, values, strict=True)):
        with open_hdf5(directory / f"post{step:06}_{time:+.5e}.h5", "w") as file:
            file.attrs["OUTPUT_TIME"] = time
            file["BOUNDARIES/BOUNDARY_NAMES"] = np.array([b"wall"], "S8")
            for name, value in (("NUM_ELEMENTS", 4 * count + 2), ("BOUNDARY_IDS", 0)):
                file[f"BOUNDARIES/{name}"] = np.int32([value])
            stream = file.create_group("STREAM_00")
            stream["VARIABLE_NAMES/CELL_VARIABLES"] = np.array(NAMES, "S8")
            stream["CONNECTIVITY/POLYGON_OFFSET"] = np.int32(4 * np.arange(len(faces) + 1))
            stream["CONNECTIVITY/POLYGON_TO_VERTEX"] = np.int32(faces.ravel())
            stream["CONNECTIVITY/CONNECTED_CELLS"] = np.int32(np.sort(sides).ravel())
            for axis, name, coordinate, column in zip(
                "XYZ", NAMES, coordinates.T, snapshot.T, strict=True
            ):
                stream[f"VERTEX_COORDINATES/{axis}"] = np.float32(coordinate)
                stream[f"CELL_CENTER_DATA/{name}"] = np.float32(column)
    return directory


def write_fluent(directory, times, values):
    """Write one case, and a data file for each step, whose species share an array."""
    count = values.shape[1]
    (faces, sides), coordinates = list_cube_faces(count), get_point_coordinates(create_cubes(count))
    flipped = sides[:, 0] < 0
    faces[flipped], sides[flipped] = faces[flipped, ::-1], sides[flipped, ::-1]

    def add_section(parent, name, count, data=None, **attributes):
        section = (
            parent.create_group(name) if data is None else parent.create_dataset(name, data=data)
        )
        for key, value in {"minId": 1, "maxId": count, **attributes}.items():
            section.attrs[key] = np.uint64([value])
        return section

    with open_hdf5(directory / "run-1.cas.h5", "w") as file:
        file["settings/Solver"] = np.array([b"ANSYS_FLUENT"])
        mesh = file.create_group("meshes/1")
        mesh.attrs["dimension"] = np.int32([3])
        for kind, size in (("node", len(coordinates)), ("face", len(faces)), ("cell", count)):
            mesh.attrs[f"{kind}Count"], mesh.attrs[f"{kind}Offset"] = np.uint64([[size], [0]])
            zones = mesh.create_group(f"{kind}s/zoneTopology")
            zones.attrs["nZones"], zones["name"] = np.uint64([1]), np.array([kind.encode()])
            zones["minId"], zones["maxId"], zones["dimension"] = np.uint64([[1], [size], [3]])
            for key, value in (("id", 1), ("cellType", 4), ("faceType", 4), ("zoneType", 3)):
                zones[key] = np.int32([value])
            zones["flags"] = zones["childZoneId"] = zones["shadowZoneId"] = np.int32([0])
        add_section(mesh, "nodes/coords/1", len(coordinates), np.float64(coordinates))
        add_section(mesh, "cells/ctype/1", count).attrs["elementType"] = np.int16([4])
        corners = add_section(mesh, "faces/nodes/1", len(faces))
        corners["nnodes"], corners["nodes"] = (
            np.full(len(faces), 4, "i2"),
            np.uint32(faces.ravel() + 1),
        )
        add_section(mesh, "faces/c0/1", len(faces), np.uint32(sides[:, 0] + 1))
        add_section(mesh, "faces/c1/1", len(faces), np.uint32(sides[:, 1] + 1))
        for name in ("cells/ctype", "faces/nodes", "faces/c0", "faces/c1"):
            mesh[name].attrs["nSections"] = np.uint64([1])
    for step, (time, snapshot) in enumerate(zip(times, values, strict=True), 1):
        with open_hdf5(directory / f"run-1-{step:05}.dat.h5", "w") as file:
            file["settings/Data Variables"] = np.array([f"(37 ((flow-time {time})))".encode()])
            cells = file.create_group("results/1/phase-1/cells")
            cells["fields"] = np.array([b"SV_Y;"], "S8")
            add_section(cells, "SV_Y/1", count, snapshot)
            cells["SV_Y"].attrs["nSections"] = np.uint64([1])
    return directory


def write_amrex(directory, times, values):
    count = values.shape[1]
    box = f"((0,0,0) ({count - 1},0,0) (0,0,0))"
    for step, (time, snapshot) in enumerate(zip(times, values, strict=True)):
        level = directory / f"plt{step:05}" / "Level_0"
        level.mkdir(parents=True)
        header = ["HyperCLaw-V1.1", 3, *NAMES, 3, time, 0, "0 0 0", f"{count} 1 1", "", box, step]
        header += ["1 1 1", 0, 0, f"0 1 {time}", step, f"0 {count}", "0 1", "0 1", "Level_0/Cell\n"]
        (level.parent / "Header").write_text("\n".join(map(str, header)))
        (level / "Cell_H").write_text(
            f"1\n1\n3\n0\n(1 0\n{box}\n)\n1\nFabOnDisk: Cell_D_00000 0\n"
            "\n1,3\n0,0,0,\n\n1,3\n1,1,1,\n"
        )
        start = f"FAB ((8, (64 11 52 0 1 12 0 1023)),(8, (8 7 6 5 4 3 2 1))){box} 3\n"
        (level / "Cell_D_00000").write_bytes(start.encode() + snapshot.T.astype("<f8").tobytes())
    return directory


def write_nek5000(directory, times, values):
    """Write the values on each element's 8 points. Only the first file holds the mesh."""
    count = values.shape[1] // 8
    coordinates = get_point_coordinates(create_cubes(1)).T + 2 * np.arange(count)[:, None, None]
    for step, (time, snapshot) in enumerate(zip(times, values, strict=True), 1):
        fields = "X" * (step == 1) + "UPTS01"
        header = (
            f"#std 4  2  2  2 {count:10} {count:10} {time:20.13E} {step:9}      0      1 {fields}"
        )
        numbers = [np.float32(6.54321), np.arange(1, count + 1, dtype="i4")]
        numbers += [np.float32(coordinates)] * (step == 1) + [
            np.float32(0 * coordinates),
            np.float32(snapshot.T),
        ]
        content = header.ljust(132).encode() + b"".join(part.tobytes() for part in numbers)
        (directory / f"run0.f{step:05}").write_bytes(content)
    return directory


def write_point_table(path, header, values, delimiter=",", order=slice(None), first_columns=()):
    rows = np.c_[(*first_columns, np.arange(len(values)), np.zeros((len(values), 2)), values)][
        order
    ]
    path.parent.mkdir(exist_ok=True)
    np.savetxt(path, rows, "%.9g", delimiter, header=header, comments="")


def write_star_ccm(directory, times, values, shuffled=True):
    """Write tables whose rows, as in a parallel run, have another order at each step."""
    for step, (time, snapshot) in enumerate(zip(times, values, strict=True)):
        order = (
            np.random.default_rng(step).permutation(len(snapshot))
            if step and shuffled
            else slice(None)
        )
        header = '"X (m)","Y (m)","Z (m)","xi","OS","FC"'
        write_point_table(directory / f"plane_table_{time:e}.csv", header, snapshot, order=order)
    return directory


def write_fluent_ascii(directory, times, values):
    header = "nodenumber,    x-coordinate,    y-coordinate,    z-coordinate, xi, OS, FC"
    for time, snapshot in zip(times, values, strict=True):
        write_point_table(
            directory / f"plane-{time:.6f}",
            header,
            snapshot,
            ", ",
            first_columns=[np.arange(len(snapshot))],
        )
    return directory / "plane-*"


def write_openfoam_raw(directory, times, values):
    for time, snapshot in zip(times, values, strict=True):
        for name, column in zip(NAMES, snapshot.T, strict=True):
            header = f"# {name}  POINT_DATA {len(snapshot)}\n# x y z  {name}"
            write_point_table(directory / f"{time:g}" / f"{name}_y0.raw", header, column, " ")
    return directory


def write_openfoam_sets(directory, times, values):
    for time, snapshot in zip(times, values, strict=True):
        write_point_table(directory / f"{time:g}" / "line_xi_OS_FC.xy", "", snapshot, " \t")
    return directory


WRITERS = {
    "tecplot": write_tecplot,
    "tecplot_in_one_file": write_tecplot_in_one_file,
    "xdmf_2": write_xdmf_2,
    "xmf_per_step": write_xmf_per_step,
    "exodus": write_exodus,
    "cgns": write_cgns,
    "converge": write_converge,
    "fluent": write_fluent,
    "amrex": write_amrex,
    "nek5000": write_nek5000,
    "star_ccm": write_star_ccm,
    "fluent_ascii": write_fluent_ascii,
    "openfoam_raw": write_openfoam_raw,
    "openfoam_sets": write_openfoam_sets,
}

PROBE_POSITIONS = np.array([[0, 0, 0], [0.5, 0, 0], [1, -0.25, 0]])
NEK_HISTORY = "2\n0.0 1.0\n0.5 1.0\n" + "".join(
    f" {step}.0E-01 {step} {point} 7.5-100\n" for step in range(3) for point in range(2)
)


def write_openfoam_probes(path, times, values, positions=PROBE_POSITIONS, style="modern"):
    """Write ``(times, probes[, 3])`` values under a header of the given ``style``."""
    indices = format_numbers(range(len(positions)))
    probes = [f"# Probe {index} ({format_numbers(xyz)})" for index, xyz in enumerate(positions)]
    axes = [f"#  {axis} {format_numbers(x)}" for axis, x in zip("xyz", positions.T, strict=True)]
    lines = {
        "modern": [*probes, f"# Time {indices}"],
        "two lines": [*probes, f"#   Probe {indices}", "#   Time"],
        "xyz": [*axes, "# Time"],
    }[style]
    for time, row in zip(times, values, strict=True):
        fields = (f"({format_numbers(value)})" if np.ndim(value) else str(value) for value in row)
        lines.append(f"  {time}   {'  '.join(fields)}")
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("\n".join(lines) + "\n")
    return path


def format_nek_rows(values):
    """Format ``(times, points, columns)`` values as Nek5000 does, twenty to a line."""
    rows = [[step / 8, *row] for step, points in enumerate(values) for row in points]
    lines = [row[start : start + 20] for row in rows for start in range(0, len(row), 20)]
    return "".join("".join(f"{value:15.7E}" for value in line) + "\n" for line in lines)
