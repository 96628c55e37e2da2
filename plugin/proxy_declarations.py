"""The declarations of ParaView's proxies: the plain filters' with extra ports, and view filters."""

from dataclasses import dataclass, replace
from enum import IntEnum, auto

from ..algorithms.parameters import Declaration, Port, Settings, declare_setting
from ..filters import declarations as plain
from ..formats.reader_settings import POINT_TABLE_READER, PROBE_READER, SIGNAL_READER

MAP_PORTS = (
    Port("Map", "vtkPolyData", "RenderView"),
    Port("Marks", "vtkPolyData", "RenderView", "TurboMarks"),
)


class ChartKind(IntEnum):
    """The field array ChartKind, which selects the figure that a Python View draws of a port."""

    PICKED_POINT = auto()
    SWEEP = auto()
    DESIGNS = auto()
    SPECTROGRAM = auto()
    REGIMES = auto()


@dataclass(frozen=True)
class SavingSettings(Settings):
    results_folder: str = declare_setting(
        "", "Results Folder", "Where Save Results writes the tables, and any model and moments. "
        "Apply first. No file is overwritten.", selector="directory", group="Saving",
    )  # fmt: skip


@dataclass(frozen=True)
class PickSettings(Settings):
    place: tuple[float, ...] = declare_setting(
        (), "Place", "Point at the map, press P and Apply. The nearest location is used.",
        lengths=(3,), group="Place",
    )  # fmt: skip


@dataclass(frozen=True)
class CutSettings(Settings):
    origin: tuple[float, ...] = declare_setting(
        (), "Origin", "A point in the cut.", lengths=(3,), group="Plane"
    )
    normal: tuple[float, ...] = declare_setting(
        (0.0, 1.0, 0.0), "Normal", "The direction across the cut.", lengths=(3,), group="Plane"
    )


@dataclass(frozen=True)
class SurfaceSettings(Settings):
    regions: str = declare_setting(
        "", "Regions", "The clusters to show, such as 3 or 0, 4. Empty is all."
    )


@dataclass(frozen=True)
class SensorSettings(Settings):
    sensor: str = declare_setting(
        "", "Sensor", "Whose pressure and spectrogram are shown. By default, the first of those "
        "with the most usable windows.", selector="column",
    )  # fmt: skip


def _extend_analysis(declaration: Declaration, has_map: bool) -> Declaration:
    """Add saving, a Headline port, and a map in place of the mesh. ParaView allows ten ports."""
    ports = {port.name: port for port in declaration.outputs}
    ports["Headline"] = Port(
        "Headline", "vtkTable", "RenderView" if has_map else "None", "TurboFindings"
    )
    first, *others = ports.values()
    outputs = (replace(first, view="None"), *others, *MAP_PORTS) if has_map else (first, *others)
    return replace(declaration, outputs=outputs, groups=(*declaration.groups, SavingSettings))


MIXING_CLUSTERS = _extend_analysis(plain.MIXING_CLUSTERS, has_map=True)
COMPARE_DESIGNS = _extend_analysis(plain.COMPARE_DESIGNS, has_map=True)
STALL_REGIMES = _extend_analysis(plain.STALL_REGIMES, has_map=False)
PICK_PLACE = Declaration(
    "Pick Place",
    "After Mixing Clusters: marks a place, and gives its biplot and its region's to the full view.",
    (PickSettings,),
    (Port("Marker", "vtkPolyData", "RenderView", "TurboMarks"), Port("Biplots", "vtkPolyData")),
    ("Input",),
)
CUT_REGIONS = Declaration(
    "Cut Regions",
    "After Mixing Clusters on a volume: the numbered map on a plane that you move.",
    (CutSettings,),
    MAP_PORTS,
    ("Input",),
)
REGION_SURFACES = Declaration(
    "Region Surfaces",
    "After Mixing Clusters on a volume: each region as a closed surface, in a block of its own.",
    (SurfaceSettings,),
    (Port("Surfaces", "vtkMultiBlockDataSet", "RenderView"),),
    ("Input",),
)
STALL_CHARTS = Declaration(
    "Stall Charts",
    "After the Signal port of Stall Regimes: what the full view's charts draw, for one sensor.",
    (SensorSettings,),
    (
        Port("Trace", "vtkTable", "XYChartView"),
        Port("Spectrogram", "vtkImageData"),
        Port("Timeline", "vtkTable"),
        Port("Inception", "vtkTable"),
    ),
    ("Input",),
)
VIEW_FILTERS = (PICK_PLACE, CUT_REGIONS, REGION_SURFACES, STALL_CHARTS)
_ANALYSES = (MIXING_CLUSTERS, COMPARE_DESIGNS, plain.SAVE_MIXING_MOMENTS, STALL_REGIMES)
_SOURCES = (plain.DEMO_COMBUSTOR, plain.DEMO_FAN, PROBE_READER, SIGNAL_READER, POINT_TABLE_READER)
PROXY_DECLARATIONS = (*_ANALYSES, *VIEW_FILTERS, *_SOURCES)
