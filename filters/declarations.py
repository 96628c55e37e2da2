"""The settings and ports of the analysis filters. The command line reads them without VTK."""

from dataclasses import dataclass

from ..algorithms.mixing.settings import ClusterSettings, CombustorSettings, SeriesSettings
from ..algorithms.parameters import Declaration, Port, Settings, declare_setting
from ..algorithms.stall.settings import FanSettings, StallSettings
from ..formats.reader_settings import TableSettings

SUBJECTS = ("cluster", "median point", "picked point")  # of biplots


@dataclass(frozen=True)
class SharedSettings(Settings):
    """Settings that `MixingClusters` and `CompareDesigns` both have, beyond those of NumPy."""

    remainder_is_fuel: bool = declare_setting(
        False, "Remainder Is Fuel", "Take 1 less the sum of the tracers as the fuel, like the "
        "fuel 'remainder'.", group="Streams", advanced=True,
    )  # fmt: skip
    weighting: str = declare_setting(
        "auto", "Weighting", "In clustering, count every location once, or by the size of its "
        "cells. With auto, by size only on a graded mesh.", choices=("auto", "equal", "size"),
        group="Clustering", advanced=True,
    )  # fmt: skip
    model: str = declare_setting(
        "", "Model File", "Another run's clusters.npz: label this run with its clusters, so that "
        "numbers and colours mean the same.", selector="file", group="Clustering", advanced=True,
    )  # fmt: skip


@dataclass(frozen=True)
class MeshSettings(SharedSettings):
    """Settings of `MixingClusters` that concern the mesh."""

    initial_labels: str = declare_setting(
        "", "Initial Labels", "An array of labels to start K-means from, in place of the search. "
        "It sets the number of clusters; negative means unknown.",
        selector="array", group="Clustering", advanced=True,
    )  # fmt: skip
    histories: bool = declare_setting(
        False, "Point Histories", "Give median and picked points their clouds and running "
        "correlations. A series under 1 GB is kept in a temporary file for this; a larger one is "
        "read twice.", group="Biplots", advanced=True,
    )  # fmt: skip
    picked: tuple[float, ...] = declare_setting(
        (), "Picked Points", "x, y, z of each place whose nearest location gets a biplot of its "
        "own.", group="Biplots", advanced=True, flag="--pick",
    )  # fmt: skip
    probe_distance: float = declare_setting(
        0.0, "Probe Distance", "With a Mesh input: how far a probe's results reach. 0 takes twice "
        "the probes' median spacing.", limits=(0, 1e300), group="Probes", advanced=True,
    )  # fmt: skip


@dataclass(frozen=True)
class ViewSettings(Settings):
    """Which biplot the full view starts with. Changing one clusters nothing again."""

    biplot_of: str = declare_setting(
        "cluster", "Biplot Of", "Where the full view's Pick Place starts: at a cluster's median "
        "point, or at one of the Picked Points.", choices=SUBJECTS, group="Biplots", advanced=True,
    )  # fmt: skip
    biplot_number: int = declare_setting(
        0,
        "Biplot Number",
        "Which cluster, or which picked point.",
        limits=(0, 1000),
        group="Biplots",
        advanced=True,
    )


@dataclass(frozen=True)
class DesignSettings(SharedSettings):
    """Settings of `CompareDesigns`."""

    design_names: tuple[str, ...] = declare_setting(
        (), "Design Names", "One for each input, the baseline first.", group="Designs",
        flag="--names",
    )  # fmt: skip
    side_by_side: bool = declare_setting(
        True, "Side By Side", "Move the designs apart on the Meshes port, the baseline on top.",
        group="Designs",
    )  # fmt: skip


@dataclass(frozen=True)
class FileSettings(Settings):
    """Where moments are saved."""

    file_name: str = declare_setting("", "Moments File", "A .vtu file, new or to add to.")


@dataclass(frozen=True)
class RegionSettings(Settings):
    """The part of a mesh that is analysed. It is resampled first, then boxed, then cut."""

    box: tuple[float, ...] = declare_setting(
        (), "Box", "Keep the cells within x0:x1,y0:y1,z0:z1.", lengths=(6,),
        group="Region Of Interest",
    )  # fmt: skip
    planes: tuple[str, ...] = declare_setting(
        (), "Planes", "Cut the volume with planes, each written y=0, or as a point and a normal "
        "x:y:z:nx:ny:nz.", group="Region Of Interest", flag="--plane", repeatable=True,
    )  # fmt: skip
    resample: str = declare_setting(
        "", "Resample", "Put a moving or refined mesh onto a fixed one: a mesh file, or the number "
        "of points along the longest side of the box or of the first step.",
        group="Region Of Interest",
    )  # fmt: skip


REGION_OF_INTEREST = Declaration(
    "Region Of Interest",
    "A box, planes or a fixed mesh, taken from each time step by VTK's own filters.",
    (RegionSettings,),
    (Port("Mesh", "vtkMultiBlockDataSet"),),
    ("Input",),
)
SAVE_MIXING_MOMENTS = Declaration(
    "Save Mixing Moments",
    "Reads a time series of tracers once, and saves its moments in one file, from any number of "
    "ranks. Mixing Clusters and Compare Designs take that file in place of the series.",
    (FileSettings, SeriesSettings),
    (Port("Mesh", "vtkDataObject"),),
    ("Input",),
)
COMPARE_DESIGNS = Declaration(
    "Compare Designs",
    "Ranks designs by their unmixedness, with clusters that they share, and says what each changes "
    "from the first. Select the baseline, then the variants.",
    (SeriesSettings, ClusterSettings, DesignSettings),
    (
        Port("Meshes", "vtkMultiBlockDataSet", "RenderView"),
        *(
            Port(name, "vtkTable")
            for name in ("Designs", "Differences", "Clusters", "Streams", "Axial", "Exit Profile")
        ),
    ),
    ("Input",),
    has_repeatable_input=True,
)
MIXING_MOMENTS = Declaration(
    "Mixing Moments",
    "Reads a time series of tracers into its moments.",
    (SeriesSettings,),
    (Port("Mesh", "vtkDataObject"),),
    ("Input",),
)
MIXING_CLUSTERS = Declaration(
    "Mixing Clusters",
    "Finds the regions of a combustor that mix fuel and air alike, from a time series of inlet "
    "tracers, and explains each with a biplot.",
    (SeriesSettings, ClusterSettings, MeshSettings, ViewSettings),
    (
        Port("Mesh", "vtkDataObject", "RenderView"),
        Port("Clusters", "vtkTable"),
        Port("Biplots", "vtkPolyData"),
        *(
            Port(name, "vtkTable")
            for name in ("Convergence", "Headline", "Streams", "Axial", "Exit Profile")
        ),
    ),
    ("Input", "Mesh"),
)
DEMO_COMBUSTOR = Declaration(
    "Demo Combustor",
    "A synthetic time series of seven tracers on a plane. TrueRegion holds the planted regions.",
    (CombustorSettings,),
    (Port("Plane", "vtkPolyData", "RenderView"),),
    has_times=True,
)


@dataclass(frozen=True)
class StallOutputSettings(Settings):
    model: str = declare_setting(
        "", "Model File", "A trained classifier that names the regimes. It brings its own "
        "feature settings.", selector="file", group="Regimes", advanced=True,
    )  # fmt: skip
    axes: str = declare_setting(
        "hertz", "Spectrogram Axes", "Seconds and hertz, or revolutions and engine orders. A "
        "varying speed always gives orders.",
        choices=("hertz", "orders"), group="Spectrogram", advanced=True,
    )  # fmt: skip


STALL_REGIMES = Declaration(
    "Stall Regimes",
    "Finds whether and when a fan went from normal running through transition into stall, from "
    "its casing pressure.",
    (TableSettings, StallSettings, StallOutputSettings),
    (
        Port("Regimes", "vtkTable", "XYChartView", "RegimeChart"),
        Port("Spectrogram", "vtkImageData"),
        Port("Signal", "vtkTable"),
        Port("Events", "vtkTable"),
        Port("Inception", "vtkTable"),
        Port("Spectra", "vtkTable"),
        Port("Signature", "vtkTable"),
    ),
    ("Input", "Baseline"),
)
DEMO_FAN = Declaration(
    "Demo Fan",
    "Synthetic casing pressures of a fan throttled into stall. TrueRegime holds the answer.",
    (FanSettings,),
    (Port("Table", "vtkTable", "XYChartView"),),
)
