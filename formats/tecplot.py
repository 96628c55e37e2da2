"""Tecplot's ASCII zones.

VTK's reader ignores their times, pads a short zone with zeros, and never returns from a truncated
header. So the headers are parsed here first, and the values under each are counted.
"""

import itertools
import math
import re
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from ..algorithms.errors import InputError
from .file_access import get_suffix, read_first_bytes
from .mesh_files import MeshFile, combine_blocks
from .vtk_data import get_blocks

_SIGNATURE_BYTES = 1 << 14
# A first variable named X, and a zone with a size. A Tecplot table of signals has no coordinates.
_MESH = re.compile(rb'(?is)VARIABLES\s*=[\s"]*(Coordinate)?X\b.*\bZONE\b.*\b([IN]|NODES)\s*=\s*\d')
_ZONE = re.compile(rb"(?i)\s*ZONE\s")
_FIRST_ROW = re.compile(rb"\n\s*[-+.\d]")
_CORNER_COUNTS = {"LINESEG": 2, "TRIANGLE": 3, "QUADRILATERAL": 4, "TETRAHEDRON": 4, "BRICK": 8}


class TecplotFile(MeshFile):
    label = "Tecplot ASCII"
    vtk_class = "vtkIOGeometry.vtkTecplotReader"
    suffix_pattern = r"(tec|tp)(\.gz)?"

    @classmethod
    def can_read(cls, path: Path) -> bool:
        if get_suffix(path) in (".dat", ".plt"):
            return bool(_MESH.search(read_first_bytes(path, _SIGNATURE_BYTES)))
        return super().can_read(path)

    def read_times(self) -> list[float]:
        return sorted({time for time in self._zone_times if time is not None})

    def read_mesh(self, time: float | None = None) -> Any:
        times = self.read_times()  # This validates the file, so it must precede VTK's reader.
        zones = get_blocks(super().read_mesh()).values()
        if len(zones) != len(self._zone_times):
            raise self._create_corruption_error()
        # A zone without a time belongs to every step.
        selected = [None, *(times[:1] if time is None else [time])]
        pairs = zip(zones, self._zone_times, strict=True)
        return combine_blocks([zone for zone, zone_time in pairs if zone_time in selected])

    @cached_property
    def _zone_times(self) -> list[float | None]:
        text = read_first_bytes(self.path, -1)
        starts = _find_zone_starts(text)
        names = re.search(rb"(?is)VARIABLES\s*=(.*?)(\w*AUXDATA|$)", text[: min(starts, default=0)])
        if not names:
            raise self._create_corruption_error("it has no VARIABLES and ZONE")
        variable_count = len(re.findall(rb'"[^"]*"|[^\s,]+', re.sub(rb"#.*", b"", names[1])))
        spans = itertools.pairwise([*starts, len(text)])
        return [self._parse_zone(memoryview(text)[slice(*span)], variable_count) for span in spans]

    def _parse_zone(self, zone: memoryview, variable_count: int) -> float | None:
        """Return the zone's SOLUTIONTIME or None, and raise unless it has all its values."""
        if not (row := _FIRST_ROW.search(zone)):
            raise self._create_corruption_error("a zone has no values")
        # A quoted title may hold any word.
        header = re.sub(rb'"[^"]*"', b"_", zone[: row.start()]).upper()
        if b"SHARE" in header:
            raise InputError(f"{self.path}: VTK cannot read zones that share their data.")
        try:
            pairs = re.findall(rb"(\w+)\s*=\s*(\([^)]*\)|[^\s,]+)", header)
            keys = {key.decode(): value.decode() for key, value in pairs}
            expected = _compute_value_count(keys, variable_count)
            time = float(keys["SOLUTIONTIME"]) if "SOLUTIONTIME" in keys else None
        except ValueError as error:
            raise self._create_corruption_error(error) from None
        characters = np.frombuffer(zone[row.start() :], np.uint8)
        is_in_value = (characters > ord(" ")) & (characters != ord(","))
        if (actual := np.count_nonzero(is_in_value[1:] > is_in_value[:-1])) < expected:
            raise self._create_corruption_error(f"a zone has {actual} of its {expected} values")
        return time


def _find_zone_starts(text: bytes) -> list[int]:
    """Find the lines that start zones, by a letter that no number has: far faster than a regex."""
    line_starts = set()
    for letter in b"Zz":
        offset = -1
        while (offset := text.find(letter, offset + 1)) >= 0:
            line_starts.add(text.rfind(b"\n", 0, offset) + 1)
    return sorted(start for start in line_starts if _ZONE.match(text, start))


def _compute_value_count(keys: dict[str, str], variable_count: int) -> int:
    """Return the minimum number of values in a zone whose header has these ``keys``."""
    sizes = [int(keys.get(axis, 1)) for axis in "IJK"]
    point_count = int(keys.get("NODES", keys.get("N", math.prod(sizes))))
    cell_count = int(keys.get("ELEMENTS", keys.get("E", math.prod(max(n - 1, 1) for n in sizes))))
    cell_type = keys.get("ET", keys.get("ZONETYPE", "")).removeprefix("FE")
    # Either ([3-5,7]=CELLCENTERED), or a word for each variable.
    location = keys.get("VARLOCATION", "")
    ranges = re.findall(r"(\d+)(?:-(\d+))?(?=[^=]*=\s*CELLCENTERED)", location)
    cell_variable_count = sum(int(last or first) - int(first) + 1 for first, last in ranges)
    cell_variable_count = cell_variable_count or location.count("CELLCENTERED")
    values_per_cell = cell_variable_count + _CORNER_COUNTS.get(cell_type, 0)
    return point_count * (variable_count - cell_variable_count) + cell_count * values_per_cell
