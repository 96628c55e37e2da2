"""XDMF 2 and 3. pip's VTK has only the reader of version 2, which may need a normalised copy."""

from collections.abc import Callable
from pathlib import Path
from typing import Any
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

import numpy as np

from ..algorithms.errors import InputError
from .file_access import check_hdf5, open_hdf5
from .mesh_files import MeshFile, capture_native_output, combine_blocks
from .time_axis import resolve_restarts, spread_repeated_times
from .vtk_data import get_blocks

# By cell type in a mixed topology. With None, the count follows the type in the list.
_POINT_COUNTS = {
    1: None, 2: None, 3: None, 4: 3, 5: 4, 6: 4, 7: 5, 8: 6, 9: 8,
    34: 3, 35: 9, 36: 6, 37: 8, 38: 10, 39: 13, 40: 15, 41: 18, 48: 20, 49: 24, 50: 27,
}  # fmt: skip


class XdmfFile(MeshFile):
    label = "XDMF"
    vtk_class = "vtkIOXdmf2.vtkXdmfReader"
    suffix_pattern = "xd?mf[23]?"

    def read_mesh(self, time: float | None = None) -> Any:
        return combine_blocks(list(get_blocks(super().read_mesh(time)).values()))

    def _run_request(self, request: Callable[[], Any]) -> None:
        with capture_native_output() as output:  # The reader reports some errors only there.
            request()
            output.seek(0)
            if b"XDMF Error" in output.read():
                self._failed.set()

    def _set_input(self, reader: Any) -> None:
        try:
            root = ElementTree.parse(self.path).getroot()
            heavy_items = [item for item in root.iter() if item.get("Format", "").startswith("HDF")]
            for path in {self._locate_dataset(item)[0] for item in heavy_items}:
                check_hdf5(path)  # The reader crashes on a file that it cannot open.
            is_modified = self._normalize_tree(root)
        except InputError:
            raise
        except (ElementTree.ParseError, ValueError) as error:
            raise self._create_corruption_error(error) from None
        grids = root.findall("Domain/Grid")
        # Beside grids with arrays, one without exists only for them to refer to.
        names = [grid.get("Name", "") for grid in grids if grid.find(".//Attribute") is None]
        self._unused_grids = names if len(names) < len(grids) else []
        path = self.path
        if is_modified:
            path = self._create_temporary_directory() / "copy.xmf"
            for item in heavy_items:
                item.text = "{}:{}".format(*self._locate_dataset(item))
            ElementTree.ElementTree(root).write(path)
        reader.SetFileName(str(path))

    def _select_data(self, reader: Any) -> None:
        for name in self._unused_grids:
            reader.SetGridStatus(name, 0)

    def _locate_dataset(self, item: Element) -> tuple[Path, str]:
        name, _, dataset = (item.text or "").strip().rpartition(":")
        return (self.path.parent / name.removeprefix("FILE:")).absolute(), dataset

    def _normalize_tree(self, root: Element) -> bool:
        """Rewrite what the reader would misread, and return whether anything changed."""
        is_modified = False
        # The reader rejects an array of the type "None", but accepts one without a type.
        for key in ("Type", "AttributeType"):
            for attribute in root.findall(f".//Attribute[@{key}='None']"):
                del attribute.attrib[key]
                is_modified = True
        # Some writers state the length of a mixed topology's list in place of its cell count.
        for topology in root.findall(".//Topology[@Type='Mixed']"):
            item = topology.find("DataItem")
            if item is not None and item.get("Dimensions") == topology.get("Dimensions"):
                topology.set("Dimensions", str(self._count_cells(item)))
                is_modified = True
        for series in root.findall(".//Grid[@CollectionType='Temporal']"):
            # With the time only on its blocks, every step would be read as the first.
            for step in series.findall("Grid"):
                if step.find("Time") is None and (time := step.find(".//Time")) is not None:
                    step.insert(0, time)
                    is_modified = True
            is_modified |= self._remove_restarted_steps(series)
        return is_modified

    def _remove_restarted_steps(self, series: Element) -> bool:
        """Make the times distinct, as the reader takes steps with equal times for blocks."""
        steps, stamps = series.findall("Grid"), series.findall("Grid/Time[@Value]")
        if not stamps or len(stamps) < len(steps):
            return False
        stored_times = np.array([stamp.attrib["Value"] for stamp in stamps], float)
        rows, times = resolve_restarts(stored_times, self.path, "steps", truncate=False)
        times = spread_repeated_times(times, self.path)
        kept_times = dict(zip(np.arange(len(steps))[rows].tolist(), times.tolist(), strict=True))
        for row, step in enumerate(steps):
            if row in kept_times:
                stamps[row].set("Value", repr(kept_times[row]))
            else:
                series.remove(step)
        return not np.array_equal(times, np.sort(stored_times))

    def _count_cells(self, item: Element) -> int:
        """Count the cells in a list of each one's type, optional point count, and point IDs."""
        if item.get("Format") == "HDF":
            path, dataset = self._locate_dataset(item)
            with open_hdf5(path) as file:
                values = file[dataset][()].ravel()
        else:
            values = np.array((item.text or "").split(), int)
        size = _POINT_COUNTS.get(values[0]) if len(values) else None
        if size and (values[:: size + 1] == values[0]).all():  # All cells have one type.
            return len(values) // (size + 1)
        numbers = values.tolist()
        offset = cell_count = 0
        while offset + 1 < len(numbers):
            if numbers[offset] not in _POINT_COUNTS:
                raise InputError(f"{self.path} has polyhedra or other cells that VTK cannot read.")
            offset += 1 + (_POINT_COUNTS[numbers[offset]] or 1 + abs(numbers[offset + 1]))
            cell_count += 1
        return cell_count
