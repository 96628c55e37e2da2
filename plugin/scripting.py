"""Helpers for pvpython and pvbatch scripts."""

from pathlib import Path
from typing import Any

from paraview import servermanager, simple

from ..algorithms.errors import InputError
from ..algorithms.files import FilePath
from .proxy_declarations import PROXY_DECLARATIONS


def load_plugin(namespace: dict[str, Any] | None = None) -> None:
    """Load the plugin, unless it is loaded, and add its filters to a script's names.

    Parameters
    ----------
    namespace : dict, optional
        Usually ``globals()``. The filters are in ``paraview.simple`` in any case.
    """
    if not servermanager.ProxyManager().HasDefinition("filters", "MixingClusters"):
        # The XML form loads in every ParaView, and the package is evidently importable here.
        path = str(Path(__file__).parent / "TurboRegimesXML" / "TurboRegimes.xml")
        simple.LoadPlugin(path, remote=True, ns=vars(simple))
    if namespace is not None:
        namespace.update({proxy.name: getattr(simple, proxy.name) for proxy in PROXY_DECLARATIONS})


def update(proxy: Any) -> Any:
    """Run one of our filters, and raise `InputError` if it fails, so that a script exits with 1.

    Parameters
    ----------
    proxy : SourceProxy
        One of this plugin's filters, sources or readers.

    Returns
    -------
    SourceProxy
        The same one.
    """
    proxy.UpdatePipeline()
    proxy.UpdatePropertyInformation()
    if message := proxy.GetPropertyValue("LastError"):
        raise InputError(message)
    return proxy


def save_results(proxy: Any, folder: FilePath) -> None:
    """Write a filter's tables and findings, and any model and moments, as Save Results does.

    Parameters
    ----------
    proxy : SourceProxy
        Mixing Clusters, Compare Designs or Stall Regimes.
    folder : path
        A directory where the filter runs. A file of the same name there raises `InputError`.
    """
    proxy.ResultsFolder = str(folder)
    update(proxy).InvokeCommand("SaveResults")
    proxy.UpdatePropertyInformation()
    if message := proxy.GetPropertyValue("SaveError"):
        raise InputError(message)
