"""What needs ParaView: the proxies, the full views, and helpers for scripts."""

from ..algorithms.lazy import create_lazy_exports

_EXPORTS = {
    "load_plugin": ".scripting",
    "update": ".scripting",
    "save_results": ".scripting",
    "show_mixing": ".full_view",
    "show_stall": ".full_view",
    "show_full_view": ".full_view",
}
__getattr__, __dir__, __all__ = create_lazy_exports(__name__, _EXPORTS)
