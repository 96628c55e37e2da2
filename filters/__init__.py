"""VTK algorithms that need no ParaView."""

from ..algorithms.lazy import create_lazy_exports

_EXPORTS = {
    "MixingClusters": ".mixing_filters",
    "CompareDesigns": ".mixing_filters",
    "RegionOfInterest": ".region_of_interest",
    "SaveMixingMoments": ".moments_store",
    "InSitu": ".moments_store",
    "MixingMoments": ".mixing_moments",
    "StallRegimes": ".stall_filters",
    "ProbeReader": ".mesh_readers",
    "SignalReader": ".stall_filters",
    "PointTableReader": ".mesh_readers",
    "DemoCombustor": ".demo_sources",
    "DemoFan": ".demo_sources",
    "open_series": ".mesh_readers",
    "load_moments": "..formats.moments_file",
    "MomentsStore": ".moments_store",
    "MeshMoments": "..formats.moments_file",
}
__getattr__, __dir__, __all__ = create_lazy_exports(__name__, _EXPORTS)
