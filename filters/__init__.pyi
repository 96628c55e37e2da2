# Written by `make generate`. Edit the declarations and docstrings, not this file.
from collections.abc import Callable, Sequence
from typing import Any, Literal

from numpy.typing import ArrayLike
from typing_extensions import Self

from turboregimes.filters.moments_store import FilePath

from ..formats.moments_file import MeshMoments as MeshMoments
from ..formats.moments_file import load_moments as load_moments
from .demo_sources import DemoCombustor as _DemoCombustor
from .demo_sources import DemoFan as _DemoFan
from .mesh_readers import PointTableReader as _PointTableReader
from .mesh_readers import ProbeReader as _ProbeReader
from .mixing_filters import CompareDesigns as _CompareDesigns
from .mixing_filters import MixingClusters as _MixingClusters
from .mixing_moments import MixingMoments as _MixingMoments
from .moments_store import InSitu as _InSitu
from .moments_store import MomentsStore as _MomentsStore
from .moments_store import SaveMixingMoments as _SaveMixingMoments
from .region_of_interest import RegionOfInterest as _RegionOfInterest
from .stall_filters import SignalReader as _SignalReader
from .stall_filters import StallRegimes as _StallRegimes

__all__ = [
    "MixingClusters",
    "CompareDesigns",
    "RegionOfInterest",
    "SaveMixingMoments",
    "InSitu",
    "MixingMoments",
    "StallRegimes",
    "ProbeReader",
    "SignalReader",
    "PointTableReader",
    "DemoCombustor",
    "DemoFan",
    "open_series",
    "load_moments",
    "MomentsStore",
    "MeshMoments",
]

class MixingClusters(_MixingClusters):
    """Clusters the points or cells of a mesh by how their tracers mix.

    Input 0 is the time series, and the optional input 1 a mesh to show probes' results on.
    The outputs are Mesh, Clusters, Biplots, Convergence, Headline, Streams, Axial and Exit Profile.
    """
    def __init__(
        self,
        *,
        tracers: Sequence[str] = (),
        density: str = "",
        averaged: Sequence[str] = ("auto",),
        association: Literal["auto", "points", "cells"] = "auto",
        time_range: ArrayLike = (),
        stride: int = 1,
        keep_all: bool = False,
        fuel: str = "",
        stoichiometric: float = 0.0,
        groups: Sequence[str] = (),
        variables: Literal["auto", "streams", "other"] = "auto",
        n_clusters: int = 16,
        auto_clusters: bool = False,
        alpha: float = 0.67,
        region_names: Sequence[str] = (),
        paper_figures: bool = False,
        sweep: ArrayLike = (),
        seed: int = 0,
        max_iterations: int = 100,
        scaling: Literal["suitable", "pareto", "auto", "none"] = "suitable",
        n_components: int = 0,
        variance_share: float = 0.95,
        location_share: float = 0.95,
        sigma: float = 1.0,
        axis: Literal["auto", "x", "y", "z", "-x", "-y", "-z"] = "auto",
        profile: Literal["auto", "x", "y", "z", "radius"] = "auto",
        rich_above: float = 0.0,
        remainder_is_fuel: bool = False,
        weighting: Literal["auto", "equal", "size"] = "auto",
        model: str = "",
        initial_labels: str = "",
        histories: bool = False,
        picked: ArrayLike = (),
        probe_distance: float = 0.0,
        biplot_of: Literal["cluster", "median point", "picked point"] = "cluster",
        biplot_number: int = 0,
    ) -> None: ...
    def configure(  # type: ignore[override]
        self,
        *,
        tracers: Sequence[str] = (),
        density: str = "",
        averaged: Sequence[str] = ("auto",),
        association: Literal["auto", "points", "cells"] = "auto",
        time_range: ArrayLike = (),
        stride: int = 1,
        keep_all: bool = False,
        fuel: str = "",
        stoichiometric: float = 0.0,
        groups: Sequence[str] = (),
        variables: Literal["auto", "streams", "other"] = "auto",
        n_clusters: int = 16,
        auto_clusters: bool = False,
        alpha: float = 0.67,
        region_names: Sequence[str] = (),
        paper_figures: bool = False,
        sweep: ArrayLike = (),
        seed: int = 0,
        max_iterations: int = 100,
        scaling: Literal["suitable", "pareto", "auto", "none"] = "suitable",
        n_components: int = 0,
        variance_share: float = 0.95,
        location_share: float = 0.95,
        sigma: float = 1.0,
        axis: Literal["auto", "x", "y", "z", "-x", "-y", "-z"] = "auto",
        profile: Literal["auto", "x", "y", "z", "radius"] = "auto",
        rich_above: float = 0.0,
        remainder_is_fuel: bool = False,
        weighting: Literal["auto", "equal", "size"] = "auto",
        model: str = "",
        initial_labels: str = "",
        histories: bool = False,
        picked: ArrayLike = (),
        probe_distance: float = 0.0,
        biplot_of: Literal["cluster", "median point", "picked point"] = "cluster",
        biplot_number: int = 0,
    ) -> Self: ...
    def SetTracers(self, *values: str | Sequence[str]) -> None:
        """The arrays that tag the inlet streams. With none chosen, the one set of scalars that
        sums to 1 is used."""
    def GetTracers(self) -> tuple[str, ...]: ...
    def AddTracers(self, value: str) -> None: ...
    def ClearTracers(self) -> None: ...
    def SetDensity(self, value: str) -> None:
        """The density's array. It makes every mean and covariance a Favre one, and weights the
        regions' figures by mass."""
    def GetDensity(self) -> str: ...
    def SetAveragedArrays(self, *values: str | Sequence[str]) -> None:
        """Other arrays to average in time, output as Mean_<name>. The velocity, which 'auto'
        finds, gives the flow's direction, the mass flux and the zero-axial-velocity line."""
    def GetAveragedArrays(self) -> tuple[str, ...]: ...
    def AddAveragedArrays(self, value: str) -> None: ...
    def ClearAveragedArrays(self) -> None: ...
    def SetAssociation(self, value: Literal["auto", "points", "cells"]) -> None:
        """Which to use where a name is both point and cell data. With auto, the cells, which
        hold the solver's own values; their results go to the points as well."""
    def GetAssociation(self) -> str: ...
    def SetTimeRange(self, *values: float | ArrayLike) -> None:
        """First and last time to use. With zeros, a start-up transient is found and left
        out."""
    def GetTimeRange(self) -> tuple[float, ...]: ...
    def AddTimeRange(self, value: float) -> None: ...
    def ClearTimeRange(self) -> None: ...
    def SetStride(self, value: int) -> None:
        """Use every n-th time step."""
    def GetStride(self) -> int: ...
    def SetKeepAllSnapshots(self, value: bool | int) -> None:
        """Leave out neither a start-up transient nor bad snapshots."""
    def GetKeepAllSnapshots(self) -> bool: ...
    def SetFuel(self, value: str) -> None:
        """The fuel's array (the mixture fraction), or 'remainder' for 1 less the sum of the
        tracers. Empty omits the fuel's results."""
    def GetFuel(self) -> str: ...
    def SetStoichiometric(self, value: float) -> None:
        """The fuel's stoichiometric value, against which clusters and instants are called rich
        or lean. It gives EquivalenceRatio and RichProbability; 0 gives neither."""
    def GetStoichiometric(self) -> float: ...
    def SetStreamGroups(self, *values: str | Sequence[str]) -> None:
        """Streams to add up and treat as one, each written PS=PS1+PS2."""
    def GetStreamGroups(self) -> tuple[str, ...]: ...
    def AddStreamGroups(self, value: str) -> None: ...
    def ClearStreamGroups(self) -> None: ...
    def SetVariables(self, value: Literal["auto", "streams", "other"]) -> None:
        """Whether the tracers tag inlet streams, which can carry the fuel, or are other
        variables such as species and temperature. With auto, their names and sizes decide."""
    def GetVariables(self) -> str: ...
    def SetNumberOfClusters(self, value: int) -> None:
        """K, the number of mixing regions."""
    def GetNumberOfClusters(self) -> int: ...
    def SetChooseNumberOfClusters(self, value: bool | int) -> None:
        """Use as many distinct clusters as both halves of the run show. In Python and on the
        command line, 'auto' as the number does the same."""
    def GetChooseNumberOfClusters(self) -> bool: ...
    def SetAlpha(self, value: float) -> None:
        """Weight of how the streams fluctuate together (1) against their mean composition
        (0)."""
    def GetAlpha(self) -> float: ...
    def SetRegionNames(self, *values: str | Sequence[str]) -> None:
        """Names for clusters, each written 3=recirculation. They are saved with the model."""
    def GetRegionNames(self) -> tuple[str, ...]: ...
    def AddRegionNames(self, value: str) -> None: ...
    def ClearRegionNames(self) -> None: ...
    def SetPaperFigures(self, value: bool | int) -> None:
        """Also cluster from a random start and with another alpha, and sweep J(K) on half of
        the locations: the paper's Fig. 13, 14 and 17."""
    def GetPaperFigures(self) -> bool: ...
    def SetSweepRange(self, *values: int | ArrayLike) -> None:
        """Smallest and largest K for the J(K) curve. Zeros sweep nothing, or 1 to 30 when the
        number is to be chosen. It does not limit that choice."""
    def GetSweepRange(self) -> tuple[int, ...]: ...
    def AddSweepRange(self, value: int) -> None: ...
    def ClearSweepRange(self) -> None: ...
    def SetSeed(self, value: int) -> None:
        """Seed of the search."""
    def GetSeed(self) -> int: ...
    def SetMaximumIterations(self, value: int) -> None:
        """Most K-means iterations over all locations."""
    def GetMaximumIterations(self) -> int: ...
    def SetScaling(self, value: Literal["suitable", "pareto", "auto", "none"]) -> None:
        """Divide each tracer by the root of its standard deviation (pareto), by its standard
        deviation (auto), or by nothing. Suitable is pareto, or auto where the variables are in
        different units."""
    def GetScaling(self) -> str: ...
    def SetNumberOfComponents(self, value: int) -> None:
        """Q, the principal components kept. 0 chooses it from the two shares below."""
    def GetNumberOfComponents(self) -> int: ...
    def SetVarianceShare(self, value: float) -> None:
        """Share of a location's variance that Q components must explain."""
    def GetVarianceShare(self) -> float: ...
    def SetLocationShare(self, value: float) -> None:
        """Share of the locations at which they must explain it."""
    def GetLocationShare(self) -> float: ...
    def SetSigma(self, value: float) -> None:
        """Mahalanobis distance over which the similarity of means decays."""
    def GetSigma(self) -> float: ...
    def SetFlowAxis(self, value: Literal["auto", "x", "y", "z", "-x", "-y", "-z"]) -> None:
        """The direction from the inlets to the exit. With auto, that of the mean velocity, or
        else the longest side along which the unmixedness halves."""
    def GetFlowAxis(self) -> str: ...
    def SetExitProfile(self, value: Literal["auto", "x", "y", "z", "radius"]) -> None:
        """The coordinate of the exit profile. The radius is from the coordinate axis along the
        flow. With auto, the exit's widest side."""
    def GetExitProfile(self) -> str: ...
    def SetRichAbove(self, value: float) -> None:
        """Colour a biplot's cloud by whether the fuel is above this value. 0 colours it by the
        fuel's fluctuation about each location's mean."""
    def GetRichAbove(self) -> float: ...
    def SetRemainderIsFuel(self, value: bool | int) -> None:
        """Take 1 less the sum of the tracers as the fuel, like the fuel 'remainder'."""
    def GetRemainderIsFuel(self) -> bool: ...
    def SetWeighting(self, value: Literal["auto", "equal", "size"]) -> None:
        """In clustering, count every location once, or by the size of its cells. With auto, by
        size only on a graded mesh."""
    def GetWeighting(self) -> str: ...
    def SetModelFile(self, value: str) -> None:
        """Another run's clusters.npz: label this run with its clusters, so that numbers and
        colours mean the same."""
    def GetModelFile(self) -> str: ...
    def SetInitialLabels(self, value: str) -> None:
        """An array of labels to start K-means from, in place of the search. It sets the number
        of clusters; negative means unknown."""
    def GetInitialLabels(self) -> str: ...
    def SetPointHistories(self, value: bool | int) -> None:
        """Give median and picked points their clouds and running correlations. A series under 1
        GB is kept in a temporary file for this; a larger one is read twice."""
    def GetPointHistories(self) -> bool: ...
    def SetPickedPoints(self, *values: float | ArrayLike) -> None:
        """x, y, z of each place whose nearest location gets a biplot of its own."""
    def GetPickedPoints(self) -> tuple[float, ...]: ...
    def AddPickedPoints(self, value: float) -> None: ...
    def ClearPickedPoints(self) -> None: ...
    def SetProbeDistance(self, value: float) -> None:
        """With a Mesh input: how far a probe's results reach. 0 takes twice the probes' median
        spacing."""
    def GetProbeDistance(self) -> float: ...
    def SetBiplotOf(self, value: Literal["cluster", "median point", "picked point"]) -> None:
        """Where the full view's Pick Place starts: at a cluster's median point, or at one of
        the Picked Points."""
    def GetBiplotOf(self) -> str: ...
    def SetBiplotNumber(self, value: int) -> None:
        """Which cluster, or which picked point."""
    def GetBiplotNumber(self) -> int: ...

class CompareDesigns(_CompareDesigns):
    """Compares the inputs that are added to port 0, series or saved moments, with the first.

    The outputs are Meshes, with a block for each design, and the tables Designs, Differences,
    Clusters, Streams, Axial and Exit Profile.
    """
    def __init__(
        self,
        *,
        tracers: Sequence[str] = (),
        density: str = "",
        averaged: Sequence[str] = ("auto",),
        association: Literal["auto", "points", "cells"] = "auto",
        time_range: ArrayLike = (),
        stride: int = 1,
        keep_all: bool = False,
        fuel: str = "",
        stoichiometric: float = 0.0,
        groups: Sequence[str] = (),
        variables: Literal["auto", "streams", "other"] = "auto",
        n_clusters: int = 16,
        auto_clusters: bool = False,
        alpha: float = 0.67,
        region_names: Sequence[str] = (),
        paper_figures: bool = False,
        sweep: ArrayLike = (),
        seed: int = 0,
        max_iterations: int = 100,
        scaling: Literal["suitable", "pareto", "auto", "none"] = "suitable",
        n_components: int = 0,
        variance_share: float = 0.95,
        location_share: float = 0.95,
        sigma: float = 1.0,
        axis: Literal["auto", "x", "y", "z", "-x", "-y", "-z"] = "auto",
        profile: Literal["auto", "x", "y", "z", "radius"] = "auto",
        rich_above: float = 0.0,
        remainder_is_fuel: bool = False,
        weighting: Literal["auto", "equal", "size"] = "auto",
        model: str = "",
        design_names: Sequence[str] = (),
        side_by_side: bool = True,
    ) -> None: ...
    def configure(  # type: ignore[override]
        self,
        *,
        tracers: Sequence[str] = (),
        density: str = "",
        averaged: Sequence[str] = ("auto",),
        association: Literal["auto", "points", "cells"] = "auto",
        time_range: ArrayLike = (),
        stride: int = 1,
        keep_all: bool = False,
        fuel: str = "",
        stoichiometric: float = 0.0,
        groups: Sequence[str] = (),
        variables: Literal["auto", "streams", "other"] = "auto",
        n_clusters: int = 16,
        auto_clusters: bool = False,
        alpha: float = 0.67,
        region_names: Sequence[str] = (),
        paper_figures: bool = False,
        sweep: ArrayLike = (),
        seed: int = 0,
        max_iterations: int = 100,
        scaling: Literal["suitable", "pareto", "auto", "none"] = "suitable",
        n_components: int = 0,
        variance_share: float = 0.95,
        location_share: float = 0.95,
        sigma: float = 1.0,
        axis: Literal["auto", "x", "y", "z", "-x", "-y", "-z"] = "auto",
        profile: Literal["auto", "x", "y", "z", "radius"] = "auto",
        rich_above: float = 0.0,
        remainder_is_fuel: bool = False,
        weighting: Literal["auto", "equal", "size"] = "auto",
        model: str = "",
        design_names: Sequence[str] = (),
        side_by_side: bool = True,
    ) -> Self: ...
    def SetTracers(self, *values: str | Sequence[str]) -> None:
        """The arrays that tag the inlet streams. With none chosen, the one set of scalars that
        sums to 1 is used."""
    def GetTracers(self) -> tuple[str, ...]: ...
    def AddTracers(self, value: str) -> None: ...
    def ClearTracers(self) -> None: ...
    def SetDensity(self, value: str) -> None:
        """The density's array. It makes every mean and covariance a Favre one, and weights the
        regions' figures by mass."""
    def GetDensity(self) -> str: ...
    def SetAveragedArrays(self, *values: str | Sequence[str]) -> None:
        """Other arrays to average in time, output as Mean_<name>. The velocity, which 'auto'
        finds, gives the flow's direction, the mass flux and the zero-axial-velocity line."""
    def GetAveragedArrays(self) -> tuple[str, ...]: ...
    def AddAveragedArrays(self, value: str) -> None: ...
    def ClearAveragedArrays(self) -> None: ...
    def SetAssociation(self, value: Literal["auto", "points", "cells"]) -> None:
        """Which to use where a name is both point and cell data. With auto, the cells, which
        hold the solver's own values; their results go to the points as well."""
    def GetAssociation(self) -> str: ...
    def SetTimeRange(self, *values: float | ArrayLike) -> None:
        """First and last time to use. With zeros, a start-up transient is found and left
        out."""
    def GetTimeRange(self) -> tuple[float, ...]: ...
    def AddTimeRange(self, value: float) -> None: ...
    def ClearTimeRange(self) -> None: ...
    def SetStride(self, value: int) -> None:
        """Use every n-th time step."""
    def GetStride(self) -> int: ...
    def SetKeepAllSnapshots(self, value: bool | int) -> None:
        """Leave out neither a start-up transient nor bad snapshots."""
    def GetKeepAllSnapshots(self) -> bool: ...
    def SetFuel(self, value: str) -> None:
        """The fuel's array (the mixture fraction), or 'remainder' for 1 less the sum of the
        tracers. Empty omits the fuel's results."""
    def GetFuel(self) -> str: ...
    def SetStoichiometric(self, value: float) -> None:
        """The fuel's stoichiometric value, against which clusters and instants are called rich
        or lean. It gives EquivalenceRatio and RichProbability; 0 gives neither."""
    def GetStoichiometric(self) -> float: ...
    def SetStreamGroups(self, *values: str | Sequence[str]) -> None:
        """Streams to add up and treat as one, each written PS=PS1+PS2."""
    def GetStreamGroups(self) -> tuple[str, ...]: ...
    def AddStreamGroups(self, value: str) -> None: ...
    def ClearStreamGroups(self) -> None: ...
    def SetVariables(self, value: Literal["auto", "streams", "other"]) -> None:
        """Whether the tracers tag inlet streams, which can carry the fuel, or are other
        variables such as species and temperature. With auto, their names and sizes decide."""
    def GetVariables(self) -> str: ...
    def SetNumberOfClusters(self, value: int) -> None:
        """K, the number of mixing regions."""
    def GetNumberOfClusters(self) -> int: ...
    def SetChooseNumberOfClusters(self, value: bool | int) -> None:
        """Use as many distinct clusters as both halves of the run show. In Python and on the
        command line, 'auto' as the number does the same."""
    def GetChooseNumberOfClusters(self) -> bool: ...
    def SetAlpha(self, value: float) -> None:
        """Weight of how the streams fluctuate together (1) against their mean composition
        (0)."""
    def GetAlpha(self) -> float: ...
    def SetRegionNames(self, *values: str | Sequence[str]) -> None:
        """Names for clusters, each written 3=recirculation. They are saved with the model."""
    def GetRegionNames(self) -> tuple[str, ...]: ...
    def AddRegionNames(self, value: str) -> None: ...
    def ClearRegionNames(self) -> None: ...
    def SetPaperFigures(self, value: bool | int) -> None:
        """Also cluster from a random start and with another alpha, and sweep J(K) on half of
        the locations: the paper's Fig. 13, 14 and 17."""
    def GetPaperFigures(self) -> bool: ...
    def SetSweepRange(self, *values: int | ArrayLike) -> None:
        """Smallest and largest K for the J(K) curve. Zeros sweep nothing, or 1 to 30 when the
        number is to be chosen. It does not limit that choice."""
    def GetSweepRange(self) -> tuple[int, ...]: ...
    def AddSweepRange(self, value: int) -> None: ...
    def ClearSweepRange(self) -> None: ...
    def SetSeed(self, value: int) -> None:
        """Seed of the search."""
    def GetSeed(self) -> int: ...
    def SetMaximumIterations(self, value: int) -> None:
        """Most K-means iterations over all locations."""
    def GetMaximumIterations(self) -> int: ...
    def SetScaling(self, value: Literal["suitable", "pareto", "auto", "none"]) -> None:
        """Divide each tracer by the root of its standard deviation (pareto), by its standard
        deviation (auto), or by nothing. Suitable is pareto, or auto where the variables are in
        different units."""
    def GetScaling(self) -> str: ...
    def SetNumberOfComponents(self, value: int) -> None:
        """Q, the principal components kept. 0 chooses it from the two shares below."""
    def GetNumberOfComponents(self) -> int: ...
    def SetVarianceShare(self, value: float) -> None:
        """Share of a location's variance that Q components must explain."""
    def GetVarianceShare(self) -> float: ...
    def SetLocationShare(self, value: float) -> None:
        """Share of the locations at which they must explain it."""
    def GetLocationShare(self) -> float: ...
    def SetSigma(self, value: float) -> None:
        """Mahalanobis distance over which the similarity of means decays."""
    def GetSigma(self) -> float: ...
    def SetFlowAxis(self, value: Literal["auto", "x", "y", "z", "-x", "-y", "-z"]) -> None:
        """The direction from the inlets to the exit. With auto, that of the mean velocity, or
        else the longest side along which the unmixedness halves."""
    def GetFlowAxis(self) -> str: ...
    def SetExitProfile(self, value: Literal["auto", "x", "y", "z", "radius"]) -> None:
        """The coordinate of the exit profile. The radius is from the coordinate axis along the
        flow. With auto, the exit's widest side."""
    def GetExitProfile(self) -> str: ...
    def SetRichAbove(self, value: float) -> None:
        """Colour a biplot's cloud by whether the fuel is above this value. 0 colours it by the
        fuel's fluctuation about each location's mean."""
    def GetRichAbove(self) -> float: ...
    def SetRemainderIsFuel(self, value: bool | int) -> None:
        """Take 1 less the sum of the tracers as the fuel, like the fuel 'remainder'."""
    def GetRemainderIsFuel(self) -> bool: ...
    def SetWeighting(self, value: Literal["auto", "equal", "size"]) -> None:
        """In clustering, count every location once, or by the size of its cells. With auto, by
        size only on a graded mesh."""
    def GetWeighting(self) -> str: ...
    def SetModelFile(self, value: str) -> None:
        """Another run's clusters.npz: label this run with its clusters, so that numbers and
        colours mean the same."""
    def GetModelFile(self) -> str: ...
    def SetDesignNames(self, *values: str | Sequence[str]) -> None:
        """One for each input, the baseline first."""
    def GetDesignNames(self) -> tuple[str, ...]: ...
    def AddDesignNames(self, value: str) -> None: ...
    def ClearDesignNames(self) -> None: ...
    def SetSideBySide(self, value: bool | int) -> None:
        """Move the designs apart on the Meshes port, the baseline on top."""
    def GetSideBySide(self) -> bool: ...

class RegionOfInterest(_RegionOfInterest):
    """Goes between a reader and Mixing Clusters, as Clip, Slice or Resample do in ParaView."""
    def __init__(
        self, *, box: ArrayLike = (), planes: Sequence[str] = (), resample: str = ""
    ) -> None: ...
    def configure(  # type: ignore[override]
        self, *, box: ArrayLike = (), planes: Sequence[str] = (), resample: str = ""
    ) -> Self: ...
    def SetBox(self, *values: float | ArrayLike) -> None:
        """Keep the cells within x0:x1,y0:y1,z0:z1."""
    def GetBox(self) -> tuple[float, ...]: ...
    def AddBox(self, value: float) -> None: ...
    def ClearBox(self) -> None: ...
    def SetPlanes(self, *values: str | Sequence[str]) -> None:
        """Cut the volume with planes, each written y=0, or as a point and a normal
        x:y:z:nx:ny:nz."""
    def GetPlanes(self) -> tuple[str, ...]: ...
    def AddPlanes(self, value: str) -> None: ...
    def ClearPlanes(self) -> None: ...
    def SetResample(self, value: str) -> None:
        """Put a moving or refined mesh onto a fixed one: a mesh file, or the number of points
        along the longest side of the box or of the first step."""
    def GetResample(self) -> str: ...

class SaveMixingMoments(_SaveMixingMoments):
    """Adds a time series' moments to one file, from any number of ranks."""
    def __init__(
        self,
        *,
        file_name: str = "",
        tracers: Sequence[str] = (),
        density: str = "",
        averaged: Sequence[str] = ("auto",),
        association: Literal["auto", "points", "cells"] = "auto",
        time_range: ArrayLike = (),
        stride: int = 1,
        keep_all: bool = False,
    ) -> None: ...
    def configure(  # type: ignore[override]
        self,
        *,
        file_name: str = "",
        tracers: Sequence[str] = (),
        density: str = "",
        averaged: Sequence[str] = ("auto",),
        association: Literal["auto", "points", "cells"] = "auto",
        time_range: ArrayLike = (),
        stride: int = 1,
        keep_all: bool = False,
    ) -> Self: ...
    def SetMomentsFile(self, value: str) -> None:
        """A .vtu file, new or to add to."""
    def GetMomentsFile(self) -> str: ...
    def SetTracers(self, *values: str | Sequence[str]) -> None:
        """The arrays that tag the inlet streams. With none chosen, the one set of scalars that
        sums to 1 is used."""
    def GetTracers(self) -> tuple[str, ...]: ...
    def AddTracers(self, value: str) -> None: ...
    def ClearTracers(self) -> None: ...
    def SetDensity(self, value: str) -> None:
        """The density's array. It makes every mean and covariance a Favre one, and weights the
        regions' figures by mass."""
    def GetDensity(self) -> str: ...
    def SetAveragedArrays(self, *values: str | Sequence[str]) -> None:
        """Other arrays to average in time, output as Mean_<name>. The velocity, which 'auto'
        finds, gives the flow's direction, the mass flux and the zero-axial-velocity line."""
    def GetAveragedArrays(self) -> tuple[str, ...]: ...
    def AddAveragedArrays(self, value: str) -> None: ...
    def ClearAveragedArrays(self) -> None: ...
    def SetAssociation(self, value: Literal["auto", "points", "cells"]) -> None:
        """Which to use where a name is both point and cell data. With auto, the cells, which
        hold the solver's own values; their results go to the points as well."""
    def GetAssociation(self) -> str: ...
    def SetTimeRange(self, *values: float | ArrayLike) -> None:
        """First and last time to use. With zeros, a start-up transient is found and left
        out."""
    def GetTimeRange(self) -> tuple[float, ...]: ...
    def AddTimeRange(self, value: float) -> None: ...
    def ClearTimeRange(self) -> None: ...
    def SetStride(self, value: int) -> None:
        """Use every n-th time step."""
    def GetStride(self) -> int: ...
    def SetKeepAllSnapshots(self, value: bool | int) -> None:
        """Leave out neither a start-up transient nor bad snapshots."""
    def GetKeepAllSnapshots(self) -> bool: ...

class InSitu(_InSitu):
    """Takes each time step from a running solver, as in a Catalyst script. Every rank calls it.

    A few snapshots are buffered in memory, and none is written. If the file exists, the moments
    continue from it, on any number of ranks, and the times that it holds are skipped. A different
    run is refused. A checkpoint that cannot be written is retried at the next one.

    Parameters
    ----------
    path : path
        The ``.vtu`` file of the moments, which each checkpoint replaces atomically.
    save_every : int
        Snapshots between checkpoints.
    say : callable, optional
        Receives, on the first rank, a sentence for each save and for whatever is left out.
    """
    def __init__(
        self,
        path: FilePath,
        save_every: int = 200,
        say: Callable[[str], None] = print,
        *,
        tracers: Sequence[str] = (),
        density: str = "",
        averaged: Sequence[str] = ("auto",),
        association: Literal["auto", "points", "cells"] = "auto",
        time_range: ArrayLike = (),
        stride: int = 1,
        keep_all: bool = False,
    ) -> None:
        """Take the settings as keywords.

        Other Parameters
        ----------------
        tracers : default ()
            The arrays that tag the inlet streams. With none chosen, the one set of scalars that
            sums to 1 is used.
        density : default ''
            The density's array. It makes every mean and covariance a Favre one, and weights the
            regions' figures by mass.
        averaged : default ('auto',)
            Other arrays to average in time, output as Mean_<name>. The velocity, which 'auto'
            finds, gives the flow's direction, the mass flux and the zero-axial-velocity line.
        association : default 'auto'
            Which to use where a name is both point and cell data. With auto, the cells, which hold
            the solver's own values; their results go to the points as well.
        time_range : default ()
            First and last time to use. With zeros, a start-up transient is found and left out.
        stride : default 1
            Use every n-th time step.
        keep_all : default False
            Leave out neither a start-up transient nor bad snapshots.
        """

class MixingMoments(_MixingMoments):
    """Reads the tracers once; `mesh_moments` then holds what can be saved and merged.

    Invalid snapshots are kept out, and a start-up transient can be left out later.
    """
    def __init__(
        self,
        *,
        tracers: Sequence[str] = (),
        density: str = "",
        averaged: Sequence[str] = ("auto",),
        association: Literal["auto", "points", "cells"] = "auto",
        time_range: ArrayLike = (),
        stride: int = 1,
        keep_all: bool = False,
    ) -> None: ...
    def configure(  # type: ignore[override]
        self,
        *,
        tracers: Sequence[str] = (),
        density: str = "",
        averaged: Sequence[str] = ("auto",),
        association: Literal["auto", "points", "cells"] = "auto",
        time_range: ArrayLike = (),
        stride: int = 1,
        keep_all: bool = False,
    ) -> Self: ...
    def SetTracers(self, *values: str | Sequence[str]) -> None:
        """The arrays that tag the inlet streams. With none chosen, the one set of scalars that
        sums to 1 is used."""
    def GetTracers(self) -> tuple[str, ...]: ...
    def AddTracers(self, value: str) -> None: ...
    def ClearTracers(self) -> None: ...
    def SetDensity(self, value: str) -> None:
        """The density's array. It makes every mean and covariance a Favre one, and weights the
        regions' figures by mass."""
    def GetDensity(self) -> str: ...
    def SetAveragedArrays(self, *values: str | Sequence[str]) -> None:
        """Other arrays to average in time, output as Mean_<name>. The velocity, which 'auto'
        finds, gives the flow's direction, the mass flux and the zero-axial-velocity line."""
    def GetAveragedArrays(self) -> tuple[str, ...]: ...
    def AddAveragedArrays(self, value: str) -> None: ...
    def ClearAveragedArrays(self) -> None: ...
    def SetAssociation(self, value: Literal["auto", "points", "cells"]) -> None:
        """Which to use where a name is both point and cell data. With auto, the cells, which
        hold the solver's own values; their results go to the points as well."""
    def GetAssociation(self) -> str: ...
    def SetTimeRange(self, *values: float | ArrayLike) -> None:
        """First and last time to use. With zeros, a start-up transient is found and left
        out."""
    def GetTimeRange(self) -> tuple[float, ...]: ...
    def AddTimeRange(self, value: float) -> None: ...
    def ClearTimeRange(self) -> None: ...
    def SetStride(self, value: int) -> None:
        """Use every n-th time step."""
    def GetStride(self) -> int: ...
    def SetKeepAllSnapshots(self, value: bool | int) -> None:
        """Leave out neither a start-up transient nor bad snapshots."""
    def GetKeepAllSnapshots(self) -> bool: ...

class StallRegimes(_StallRegimes):
    """Names the regimes of the pressures in a table.

    Input 0 is the record, and the optional input 1 a healthy baseline. The outputs are Regimes,
    Spectrogram, Signal, Events, Inception, Spectra and Signature. Under MPI the first rank, which
    holds tables, does the work.
    """
    def __init__(
        self,
        *,
        pressure: Sequence[str] = (),
        rpm: float = 0.0,
        time_column: str = "",
        sample_rate: float = 0.0,
        rpm_column: str = "",
        tach: str = "",
        flow: str = "",
        pressure_rise: str = "",
        window: float = 5.0,
        step: float = 0.5,
        band: ArrayLike = (1.0, 8.0),
        degree: int = 50,
        bins: int = 5000,
        entropy_floor: float = 0.0,
        entropy_ceiling: float = 0.0,
        limits: ArrayLike = (),
        second_rpm: float = 0.0,
        mains: float = 0.0,
        blades: int = 0,
        frame: Literal["casing", "rotor"] = "casing",
        sensor_angles: ArrayLike = (),
        baseline_range: ArrayLike = (),
        n_clusters: int = 3,
        stability: bool = False,
        indicators: bool = False,
        seed: int = 0,
        taper: Literal["rectangular", "hann"] = "rectangular",
        highest_order: float = 100.0,
        amplitude_range: ArrayLike = (),
        model: str = "",
        axes: Literal["hertz", "orders"] = "hertz",
    ) -> None: ...
    def configure(  # type: ignore[override]
        self,
        *,
        pressure: Sequence[str] = (),
        rpm: float = 0.0,
        time_column: str = "",
        sample_rate: float = 0.0,
        rpm_column: str = "",
        tach: str = "",
        flow: str = "",
        pressure_rise: str = "",
        window: float = 5.0,
        step: float = 0.5,
        band: ArrayLike = (1.0, 8.0),
        degree: int = 50,
        bins: int = 5000,
        entropy_floor: float = 0.0,
        entropy_ceiling: float = 0.0,
        limits: ArrayLike = (),
        second_rpm: float = 0.0,
        mains: float = 0.0,
        blades: int = 0,
        frame: Literal["casing", "rotor"] = "casing",
        sensor_angles: ArrayLike = (),
        baseline_range: ArrayLike = (),
        n_clusters: int = 3,
        stability: bool = False,
        indicators: bool = False,
        seed: int = 0,
        taper: Literal["rectangular", "hann"] = "rectangular",
        highest_order: float = 100.0,
        amplitude_range: ArrayLike = (),
        model: str = "",
        axes: Literal["hertz", "orders"] = "hertz",
    ) -> Self: ...
    def SetPressure(self, *values: str | Sequence[str]) -> None:
        """The sensors' columns, by name or by position from 1. With none chosen, those named
        like pressures are used."""
    def GetPressure(self) -> tuple[str, ...]: ...
    def AddPressure(self, value: str) -> None: ...
    def ClearPressure(self) -> None: ...
    def SetRPM(self, value: float) -> None:
        """The rotor's speed, in revolutions per minute."""
    def GetRPM(self) -> float: ...
    def SetTimeColumn(self, value: str) -> None:
        """The column of times, if it is not found by its name."""
    def GetTimeColumn(self) -> str: ...
    def SetSampleRate(self, value: float) -> None:
        """Samples per second. 0 takes it from the time column."""
    def GetSampleRate(self) -> float: ...
    def SetRPMColumn(self, value: str) -> None:
        """A column of rotor speeds, in place of RPM. The record is then resampled by shaft
        angle."""
    def GetRPMColumn(self) -> str: ...
    def SetTachometer(self, value: str) -> None:
        """A column of once-per-revolution pulses, for the speed and the phase. With the number
        of blades it gives their signature."""
    def GetTachometer(self) -> str: ...
    def SetFlowColumn(self, value: str) -> None:
        """The flow or its coefficient, if it is not found by its name, for the stall point and
        the hysteresis."""
    def GetFlowColumn(self) -> str: ...
    def SetPressureRiseColumn(self, value: str) -> None:
        """The pressure rise, ratio or coefficient, likewise."""
    def GetPressureRiseColumn(self) -> str: ...
    def SetWindow(self, value: float) -> None:
        """Length of a window, in revolutions."""
    def GetWindow(self) -> float: ...
    def SetStep(self, value: float) -> None:
        """Revolutions from one window to the next."""
    def GetStep(self) -> float: ...
    def SetBand(self, *values: float | ArrayLike) -> None:
        """Edges of the band-pass filter, in engine orders."""
    def GetBand(self) -> tuple[float, ...]: ...
    def AddBand(self, value: float) -> None: ...
    def ClearBand(self) -> None: ...
    def SetPolynomialDegree(self, value: int) -> None:
        """Degree of the fit behind PolynomialR2. It is held to a quarter of a window's
        samples."""
    def GetPolynomialDegree(self) -> int: ...
    def SetHistogramBins(self, value: int) -> None:
        """Bins behind HistogramEntropy."""
    def GetHistogramBins(self) -> int: ...
    def SetEntropyFloor(self, value: float) -> None:
        """Smallest unnormalised Fourier amplitude that SpectralEntropy counts. 0 takes it from
        the quiet windows."""
    def GetEntropyFloor(self) -> float: ...
    def SetEntropyCeiling(self, value: float) -> None:
        """Largest amplitude that it counts. 0 sets no ceiling."""
    def GetEntropyCeiling(self) -> float: ...
    def SetFeatureLimits(self, *values: float | ArrayLike) -> None:
        """Minimum and maximum of each of the four features in turn, for min-max scaling. Zeros
        take them from the record."""
    def GetFeatureLimits(self) -> tuple[float, ...]: ...
    def AddFeatureLimits(self, value: float) -> None: ...
    def ClearFeatureLimits(self) -> None: ...
    def SetSecondRPM(self, value: float) -> None:
        """Speed of a second rotor, whose tones are then known to be no stall. 0 for none."""
    def GetSecondRPM(self) -> float: ...
    def SetMainsFrequency(self, value: float) -> None:
        """Mains hum in hertz that the record is known to hold. 0 for none."""
    def GetMainsFrequency(self) -> float: ...
    def SetNumberOfBlades(self, value: int) -> None:
        """Of the rotor. Cells are looked for up to half of blade passing, or up to order 20 if
        this is 0."""
    def GetNumberOfBlades(self) -> int: ...
    def SetFrame(self, value: Literal["casing", "rotor"]) -> None:
        """Whether the sensors stand in the casing or turn with the rotor. Cell speeds are given
        as the casing sees them."""
    def GetFrame(self) -> str: ...
    def SetSensorAngles(self, *values: float | ArrayLike) -> None:
        """Each sensor's angle in degrees, in the direction of rotation. With them, stall is
        told from gusts and resonances, and its cells are counted."""
    def GetSensorAngles(self) -> tuple[float, ...]: ...
    def AddSensorAngles(self, value: float) -> None: ...
    def ClearSensorAngles(self) -> None: ...
    def SetBaselineRange(self, *values: float | ArrayLike) -> None:
        """A healthy stretch, in seconds from the first sample, that sets the quiet level. Zeros
        find the quietest part."""
    def GetBaselineRange(self) -> tuple[float, ...]: ...
    def AddBaselineRange(self, value: float) -> None: ...
    def ClearBaselineRange(self) -> None: ...
    def SetNumberOfClusters(self, value: int) -> None:
        """K of the paper's K-means, for the Cluster column. Regime does not depend on it."""
    def GetNumberOfClusters(self) -> int: ...
    def SetSilhouetteStability(self, value: bool | int) -> None:
        """Repeat K-means for K = 2 to 5 and report each run's silhouette."""
    def GetSilhouetteStability(self) -> bool: ...
    def SetClassicIndicators(self, value: bool | int) -> None:
        """Add BandRMS and the once-per-revolution RevolutionCorrelation, for comparison."""
    def GetClassicIndicators(self) -> bool: ...
    def SetSeed(self, value: int) -> None:
        """Seed of K-means."""
    def GetSeed(self) -> int: ...
    def SetTaper(self, value: Literal["rectangular", "hann"]) -> None:
        """Window shape of the spectrogram."""
    def GetTaper(self) -> str: ...
    def SetHighestOrder(self, value: float) -> None:
        """Top of the spectrogram, in engine orders. A long record gets a lower one, to bound
        its memory."""
    def GetHighestOrder(self) -> float: ...
    def SetAmplitudeRange(self, *values: float | ArrayLike) -> None:
        """Amplitudes outside this range read 0 in the spectrogram. Zeros mask nothing."""
    def GetAmplitudeRange(self) -> tuple[float, ...]: ...
    def AddAmplitudeRange(self, value: float) -> None: ...
    def ClearAmplitudeRange(self) -> None: ...
    def SetModelFile(self, value: str) -> None:
        """A trained classifier that names the regimes. It brings its own feature settings."""
    def GetModelFile(self) -> str: ...
    def SetSpectrogramAxes(self, value: Literal["hertz", "orders"]) -> None:
        """Seconds and hertz, or revolutions and engine orders. A varying speed always gives
        orders."""
    def GetSpectrogramAxes(self) -> str: ...

class ProbeReader(_ProbeReader):
    """Probe files as points in time, as a table, and as points that carry their histories."""
    def __init__(
        self, *, file_name: str = "", whole_folder: bool = False, encoding: str = ""
    ) -> None: ...
    def configure(  # type: ignore[override]
        self, *, file_name: str = "", whole_folder: bool = False, encoding: str = ""
    ) -> Self: ...
    def SetFileName(self, value: str) -> None:
        """A probe file, a time directory, or the probes directory."""
    def GetFileName(self) -> str: ...
    def SetWholeFolder(self, value: bool | int) -> None:
        """Given one file, also read the other fields and restarts around it."""
    def GetWholeFolder(self) -> bool: ...
    def SetEncoding(self, value: str) -> None:
        """Of a text file that is not UTF-8, such as cp1252, utf-16 or shift_jis."""
    def GetEncoding(self) -> str: ...

class SignalReader(_SignalReader):
    """A pressure file as a table. Its time, if it has one, is the column Time, in seconds."""
    def __init__(
        self,
        *,
        file_name: str = "",
        sample_rate: float = 0.0,
        channels: Sequence[str] = (),
        extra_channels: Sequence[str] = (),
        time_column: str = "",
        decimal: Literal["auto", "point", "comma"] = "auto",
        encoding: str = "",
        skip_rows: int = 0,
    ) -> None: ...
    def configure(  # type: ignore[override]
        self,
        *,
        file_name: str = "",
        sample_rate: float = 0.0,
        channels: Sequence[str] = (),
        extra_channels: Sequence[str] = (),
        time_column: str = "",
        decimal: Literal["auto", "point", "comma"] = "auto",
        encoding: str = "",
        skip_rows: int = 0,
    ) -> Self: ...
    def SetFileName(self, value: str) -> None:
        """The file of pressures in time."""
    def GetFileName(self) -> str: ...
    def SetSampleRate(self, value: float) -> None:
        """Samples per second. 0 takes the file's time."""
    def GetSampleRate(self) -> float: ...
    def SetChannels(self, *values: str | Sequence[str]) -> None:
        """The channels to read, by name or by position from 1. With none chosen, all that are
        sampled with the pressures."""
    def GetChannels(self) -> tuple[str, ...]: ...
    def AddChannels(self, value: str) -> None: ...
    def ClearChannels(self) -> None: ...
    def SetExtraChannels(self, *values: str | Sequence[str]) -> None:
        """Channels to add, such as a speed, which are resampled if their rate is another."""
    def GetExtraChannels(self) -> tuple[str, ...]: ...
    def AddExtraChannels(self, value: str) -> None: ...
    def ClearExtraChannels(self) -> None: ...
    def SetTimeColumn(self, value: str) -> None:
        """The column of times, if it is not found by its name."""
    def GetTimeColumn(self) -> str: ...
    def SetDecimalMark(self, value: Literal["auto", "point", "comma"]) -> None:
        """Needed only where a text file leaves it ambiguous, as in 1,234."""
    def GetDecimalMark(self) -> str: ...
    def SetEncoding(self, value: str) -> None:
        """Of a text file that is not UTF-8, such as cp1252, utf-16 or shift_jis."""
    def GetEncoding(self) -> str: ...
    def SetRowsToSkip(self, value: int) -> None:
        """Lines at the top of a text file or sheet that are not to be looked at."""
    def GetRowsToSkip(self) -> int: ...

class PointTableReader(_PointTableReader):
    """A table of points for each time step, as points in time."""
    def __init__(
        self,
        *,
        file_name: str = "",
        decimal: Literal["auto", "point", "comma"] = "auto",
        encoding: str = "",
        skip_rows: int = 0,
    ) -> None: ...
    def configure(  # type: ignore[override]
        self,
        *,
        file_name: str = "",
        decimal: Literal["auto", "point", "comma"] = "auto",
        encoding: str = "",
        skip_rows: int = 0,
    ) -> Self: ...
    def SetFileName(self, value: str) -> None:
        """Any one step's table, their directory, or a pattern."""
    def GetFileName(self) -> str: ...
    def SetDecimalMark(self, value: Literal["auto", "point", "comma"]) -> None:
        """Needed only where a text file leaves it ambiguous, as in 1,234."""
    def GetDecimalMark(self) -> str: ...
    def SetEncoding(self, value: str) -> None:
        """Of a text file that is not UTF-8, such as cp1252, utf-16 or shift_jis."""
    def GetEncoding(self) -> str: ...
    def SetRowsToSkip(self, value: int) -> None:
        """Lines at the top of a text file or sheet that are not to be looked at."""
    def GetRowsToSkip(self) -> int: ...

class DemoCombustor(_DemoCombustor):
    """A synthetic combustor plane in time. ``TrueRegion`` holds the planted regions."""
    def __init__(self, *, n_points: int = 6000, n_steps: int = 300, seed: int = 0) -> None: ...
    def configure(  # type: ignore[override]
        self, *, n_points: int = 6000, n_steps: int = 300, seed: int = 0
    ) -> Self: ...
    def SetNumberOfPoints(self, value: int) -> None:
        """Roughly how many points the plane has."""
    def GetNumberOfPoints(self) -> int: ...
    def SetNumberOfSteps(self, value: int) -> None:
        """Time steps, 0.5 ms apart."""
    def GetNumberOfSteps(self) -> int: ...
    def SetSeed(self, value: int) -> None:
        """Seed of the fluctuations."""
    def GetSeed(self) -> int: ...

class DemoFan(_DemoFan):
    """Synthetic casing pressures ``p1``, ``p2``, ... in pascals, with ``TrueRegime``."""
    def __init__(
        self,
        *,
        rpm: float = 3000.0,
        sample_rate: float = 10000.0,
        revolutions: float = 1500.0,
        n_sensors: int = 7,
        transition_at: float = 500.0,
        stall_at: float = 950.0,
        recovery_at: float = -1.0,
        inception: Literal["spike", "modal"] = "spike",
        cell_count: int = 1,
        cell_speed: float = 0.6,
        harmonics: int = 10,
        noise: float = 10.0,
        tone: float = 60.0,
        blades: ArrayLike = (9, 7),
        seed: int = 0,
    ) -> None: ...
    def configure(  # type: ignore[override]
        self,
        *,
        rpm: float = 3000.0,
        sample_rate: float = 10000.0,
        revolutions: float = 1500.0,
        n_sensors: int = 7,
        transition_at: float = 500.0,
        stall_at: float = 950.0,
        recovery_at: float = -1.0,
        inception: Literal["spike", "modal"] = "spike",
        cell_count: int = 1,
        cell_speed: float = 0.6,
        harmonics: int = 10,
        noise: float = 10.0,
        tone: float = 60.0,
        blades: ArrayLike = (9, 7),
        seed: int = 0,
    ) -> Self: ...
    def SetRPM(self, value: float) -> None:
        """Speed of both rotors."""
    def GetRPM(self) -> float: ...
    def SetSampleRate(self, value: float) -> None:
        """Samples per second."""
    def GetSampleRate(self) -> float: ...
    def SetRevolutions(self, value: float) -> None:
        """Length of the record."""
    def GetRevolutions(self) -> float: ...
    def SetNumberOfSensors(self, value: int) -> None:
        """Evenly spaced round the casing."""
    def GetNumberOfSensors(self) -> int: ...
    def SetTransitionAt(self, value: float) -> None:
        """Revolution of the first disturbance. -1 for none."""
    def GetTransitionAt(self) -> float: ...
    def SetStallAt(self, value: float) -> None:
        """Revolution at which the fan stalls. -1 for never."""
    def GetStallAt(self) -> float: ...
    def SetRecoveryAt(self, value: float) -> None:
        """Revolution at which the throttle opens again. -1 for never."""
    def GetRecoveryAt(self) -> float: ...
    def SetInception(self, value: Literal["spike", "modal"]) -> None:
        """Short bursts of spikes, or a modal wave that grows."""
    def GetInception(self) -> str: ...
    def SetCellCount(self, value: int) -> None:
        """Number of stall cells."""
    def GetCellCount(self) -> int: ...
    def SetCellSpeed(self, value: float) -> None:
        """As a share of the rotor's."""
    def GetCellSpeed(self) -> float: ...
    def SetHarmonics(self, value: int) -> None:
        """Harmonics in a cell's shape."""
    def GetHarmonics(self) -> int: ...
    def SetNoise(self, value: float) -> None:
        """Broadband noise in pascals, RMS."""
    def GetNoise(self) -> float: ...
    def SetBladeTone(self, value: float) -> None:
        """Amplitude of the first rotor's blade passing, in pascals."""
    def GetBladeTone(self) -> float: ...
    def SetBlades(self, *values: int | ArrayLike) -> None:
        """Blades of each rotor."""
    def GetBlades(self) -> tuple[int, ...]: ...
    def AddBlades(self, value: int) -> None: ...
    def ClearBlades(self) -> None: ...
    def SetSeed(self, value: int) -> None:
        """Seed of the noise and bursts."""
    def GetSeed(self) -> int: ...

def open_series(
    *names: FilePath | Any,
    cell_to_point: bool = True,
    decimal: Literal["auto", "point", "comma"] = "auto",
    encoding: str = "",
    skip_rows: int = 0,
) -> tuple[Any, int]:
    """Open a mesh in time with the reader that suits it.

    Parameters
    ----------
    *names : path
        A series file, a case or a directory; or numbered files, or a pattern of them; or a
        PyVista reader.
    cell_to_point : bool
        Whether an OpenFOAM case's cell data are interpolated to its points too.

    Returns
    -------
    source : vtkAlgorithm
        Keep a reference to it for as long as it is used.
    port : int
        Its output port that holds the mesh.

    Other Parameters
    ----------------
    decimal : default 'auto'
        Needed only where a text file leaves it ambiguous, as in 1,234.
    encoding : default ''
        Of a text file that is not UTF-8, such as cp1252, utf-16 or shift_jis.
    skip_rows : default 0
        Lines at the top of a text file or sheet that are not to be looked at.
    """

class MomentsStore(_MomentsStore):
    """Moments on disk, which are reported as saved only once they are.

    An invalid step is kept out, and a different run is refused. Several stores may add to one file
    at the same time.

    Parameters
    ----------
    path : path
        A ``.vtu`` file, new or to add to.
    say : callable, optional
        Receives a sentence for each save, and for whatever is inferred or left out.
    progress : callable, optional
        Receives the fraction, from 0 to 1, of each batch that has been read.
    """
    def __init__(
        self,
        path: FilePath,
        say: Callable[[str], None] = ...,
        progress: Callable[[float], None] | None = None,
        *,
        tracers: Sequence[str] = (),
        density: str = "",
        averaged: Sequence[str] = ("auto",),
        association: Literal["auto", "points", "cells"] = "auto",
        time_range: ArrayLike = (),
        stride: int = 1,
        keep_all: bool = False,
    ) -> None:
        """Take the settings as keywords.

        Other Parameters
        ----------------
        tracers : default ()
            The arrays that tag the inlet streams. With none chosen, the one set of scalars that
            sums to 1 is used.
        density : default ''
            The density's array. It makes every mean and covariance a Favre one, and weights the
            regions' figures by mass.
        averaged : default ('auto',)
            Other arrays to average in time, output as Mean_<name>. The velocity, which 'auto'
            finds, gives the flow's direction, the mass flux and the zero-axial-velocity line.
        association : default 'auto'
            Which to use where a name is both point and cell data. With auto, the cells, which hold
            the solver's own values; their results go to the points as well.
        time_range : default ()
            First and last time to use. With zeros, a start-up transient is found and left out.
        stride : default 1
            Use every n-th time step.
        keep_all : default False
            Leave out neither a start-up transient nor bad snapshots.
        """
