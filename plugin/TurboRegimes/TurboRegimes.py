"""Turbo Regimes: load this file in ParaView under Tools > Manage Plugins."""

import sys
import types
from pathlib import Path

# Registering the package by its own path keeps its sibling packages off ParaView's path.
if "turboregimes" not in sys.modules:
    _package = types.ModuleType("turboregimes")
    _package.__path__ = [str(Path(__file__).resolve().parents[2])]
    sys.modules["turboregimes"] = _package

from turboregimes.algorithms.version import __version__
from turboregimes.plugin.proxy_xml import build_plugin_xml

paraview_plugin_name = "TurboRegimes"
paraview_plugin_version = __version__


class TurboRegimes:
    _pvsm_proxy_xml = build_plugin_xml()
