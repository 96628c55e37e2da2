"""Both analyses on plain arrays, with NumPy and SciPy only."""

from .lazy import create_lazy_exports

_EXPORTS = {
    "InputError": ".errors",
    "Diagnostic": ".diagnostics",
    "Severity": ".diagnostics",
    "__version__": ".version",
    "cluster_mixing": ".mixing.analysis",
    "MixingResult": ".mixing.result",
    "compare_designs": ".mixing.comparison",
    "Comparison": ".mixing.comparison_result",
    "Moments": ".mixing.moments",
    "ClusterModel": ".mixing.similarity",
    "Accumulator": ".mixing.accumulator",
    "load_cluster_model": ".mixing.similarity",
    "demo_combustor": ".mixing.synthetic",
    "find_regimes": ".stall.analysis",
    "StallResult": ".stall.result",
    "Episode": ".stall.episodes",
    "Inception": ".stall.inception",
    "Waves": ".stall.waves",
    "Characteristic": ".stall.episodes",
    "compare_runs": ".stall.campaign",
    "Campaign": ".stall.campaign",
    "train_classifier": ".stall.training",
    "Model": ".stall.classifier",
    "load_model": ".stall.classifier",
    "StallMonitor": ".stall.live.monitor",
    "AlarmEvent": ".stall.live.monitor",
    "demo_fan": ".stall.synthetic",
}
__getattr__, __dir__, __all__ = create_lazy_exports(__name__, _EXPORTS)
