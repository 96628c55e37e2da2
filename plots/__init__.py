"""Matplotlib figures, for notebooks, ``--figures`` and ParaView's Python View."""

from ..algorithms.lazy import create_lazy_exports

_EXPORTS = {"figures": ".catalogue"}
__getattr__, __dir__, __all__ = create_lazy_exports(__name__, _EXPORTS)
