"""What a filter changes in its ParaView session: colour maps, the camera, chart titles and axes.

It uses the server manager's C++ classes only: importing ``paraview.simple`` aborts a server.
Its state is kept in annotations, which state files save.
"""

import json
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from paraview.modules.vtkRemotingServerManager import vtkSMProxyIterator, vtkSMProxyManager
from paraview.modules.vtkRemotingViews import vtkSMTransferFunctionManager

from ..algorithms.mixing.regions import FLATNESS
from ..algorithms.stall.settings import Regime
from ..formats.vtk_data import read_arrays
from ..plots.colours import UNLABELLED, get_category_colour, to_rgb
from .map_geometry import compute_view_axes

_CLUSTER_COUNT_KEY = "turboregimes.clusters"  # on a filter
_CATEGORIES_KEY = "turboregimes.names"  # on a colour map: the categories that were last assigned
_TITLE_KEY = "turboregimes.title"  # on a view: the title that was last assigned
TIME_GROUP_KEY = "turboregimes.time"  # on a view: equal for all views that share a time axis
LEFT_AXIS_KEY = "turboregimes.height"  # on a view: "minimum maximum", or FIT_VISIBLE
FIT_VISIBLE = "fit"

LEGEND_STYLE = {"ScalarBarLength": 0.8, "LabelFontSize": 13, "TitleFontSize": 13}
_REGIME_TICKS = {regime: regime.label for regime in Regime} | {Regime.UNKNOWN: "unknown"}
REGIME_AXES: dict[str, Any] = {
    "LeftAxisTitle": "Regime",
    "BottomAxisTitle": "Time (s)",
    "LeftAxisUseCustomLabels": 1,
    "LeftAxisLabels": [text for r, name in _REGIME_TICKS.items() for text in (str(r.value), name)],
    "LeftAxisUseCustomRange": 1,
    "LeftAxisRangeMinimum": -1.5,
    "LeftAxisRangeMaximum": 2.5,
    "ShowLegend": 0,
}
_TIME_AXIS = ("BottomAxisUseCustomRange", "BottomAxisRangeMinimum", "BottomAxisRangeMaximum")
_AXIS_MARGIN = 0.06  # of a fitted range, at each end
_MAX_EDGE_ON_COSINE = 0.3  # between a plane's normal and the view direction
_DEFAULT_VIEW_ASPECT = 1.6  # width over height, in ParaView's default window
_CAMERA_DISTANCE = 3.73  # in half-heights of the view: 1 / tan(15°), for a view angle of 30°


def get_proxy_manager() -> Any:
    return vtkSMProxyManager.GetProxyManager().GetActiveSessionProxyManager()


def find_proxy(algorithm: Any) -> Any:
    """Return a filter's proxy; None on a server or under MPI, where no rank may change it."""
    if algorithm._ranks.size > 1 or not vtkSMProxyManager.IsInitialized():
        return None
    session = vtkSMProxyManager.GetProxyManager().GetActiveSession()
    if session is None or session.IsA("vtkSMSessionClient"):
        return None
    return next((p for p in list_proxies("sources") if p.GetClientSideObject() is algorithm), None)


def list_proxies(group: str) -> list[Any]:
    proxies, iterator = [], vtkSMProxyIterator()
    iterator.SetSessionProxyManager(get_proxy_manager())
    iterator.SetModeToOneGroup()
    iterator.Begin(group)
    while not iterator.IsAtEnd():
        proxies.append(iterator.GetProxy())
        iterator.Next()
    return proxies


def get_input_proxy(proxy: Any) -> Any:
    inputs = proxy.GetProperty("Input")
    return inputs.GetProxy(0) if inputs is not None and inputs.GetNumberOfProxies() else None


def get_elements(proxy: Any, name: str) -> list[Any]:
    values = proxy.GetProperty(name)
    return [values.GetElement(index) for index in range(values.GetNumberOfElements())]


def set_elements(proxy: Any, name: str, values: Sequence[Any]) -> None:
    """Set a property without pushing it to the VTK object."""
    if get_elements(proxy, name) != list(values):
        proxy.GetProperty(name).SetNumberOfElements(len(values))
        for index, value in enumerate(values):
            proxy.GetProperty(name).SetElement(index, value)


def set_properties(proxy: Any, **values: Any) -> None:
    for name, value in values.items():
        set_elements(proxy, name, value if isinstance(value, list) else [value])
    proxy.UpdateVTKObjects()


def is_in_gui(view: Any) -> bool:
    return bool(view.GetRenderWindow().IsA("vtkGenericOpenGLRenderWindow"))


def set_mixing_colours(proxy: Any, legend: str) -> None:
    """Set the categorical colour maps from a filter's Legend, which is empty without a result."""
    if not legend:
        return
    region_names, tracers = json.loads(legend)
    # All filters share the colour map of an array name, so it must cover the largest K.
    proxy.SetAnnotation(_CLUSTER_COUNT_KEY, str(len(region_names)))
    counts = [int(p.GetAnnotation(_CLUSTER_COUNT_KEY) or 0) for p in list_proxies("sources")]
    region_names += [""] * (max(counts, default=0) - len(region_names))
    _set_categories("Cluster", {k: f"{k} {name}".strip() for k, name in enumerate(region_names)})
    for array_name in ("FuelCarrier", "LeaningStream"):
        _set_categories(array_name, dict(enumerate(tracers)) | {-1: "none"})


def _get_colour_map(array_name: str) -> Any:
    return vtkSMTransferFunctionManager().GetColorTransferFunction(array_name, get_proxy_manager())


def _set_categories(array_name: str, names: Mapping[int, str]) -> None:
    """Name and colour an array's values. The user's edits stay while ``names`` is unchanged."""
    colour_map = _get_colour_map(array_name)
    annotations = [text for value, name in names.items() for text in (str(value), name)]
    current = get_elements(colour_map, "Annotations")
    is_unchanged = colour_map.GetAnnotation(_CATEGORIES_KEY) == repr(annotations)
    colour_map.SetAnnotation(_CATEGORIES_KEY, repr(annotations))
    if current == annotations or (is_unchanged and current[::2] == annotations[::2]):
        return
    colours = [to_rgb(get_category_colour(value) if value >= 0 else UNLABELLED) for value in names]
    set_elements(colour_map, "Annotations", annotations)
    set_elements(colour_map, "IndexedColors", np.ravel(colours).tolist())
    set_properties(colour_map, NanColor=list(to_rgb(UNLABELLED)), IndexedLookup=1)


def prepare_first_view(proxy: Any, map_bounds: Sequence[float], force_camera: bool) -> None:
    """Style the legend in the GUI's view of the filter's input, and face a map that is edge-on."""
    selection = get_proxy_manager().GetSelectionModel("ActiveView")
    view = selection.GetCurrentProxy() if selection else None
    if not (view and view.IsA("vtkSMRenderViewProxy") and is_in_gui(view)):
        return
    port = proxy.GetProperty("Input").GetOutputPortForConnection(0)
    display = view.FindRepresentation(get_input_proxy(proxy), port)
    if not (display and get_elements(display, "Visibility")[0]):
        return
    if (colour_map := _get_colour_map("Cluster")).FindScalarBarRepresentation(view) is None:
        legend = vtkSMTransferFunctionManager().GetScalarBarRepresentation(colour_map, view)
        set_properties(legend, **LEGEND_STYLE, Visibility=0)  # Apply shows it.
    bounds = np.reshape(map_bounds, (3, 2)).T
    spans, (_, up, normal) = np.ptp(bounds, axis=0), compute_view_axes(bounds)
    cosine = abs(normal @ view.GetActiveCamera().GetDirectionOfProjection())
    if force_camera or (cosine < _MAX_EDGE_ON_COSINE and spans.min() < FLATNESS * spans.max()):
        # The map fills the lower two thirds of the view, below the findings.
        half_height = 0.76 * max(spans @ up, spans.max() / _DEFAULT_VIEW_ASPECT)
        centre = bounds.mean(0) + 0.27 * half_height * up
        set_properties(
            view,
            CameraFocalPoint=centre.tolist(),
            CameraPosition=(centre + _CAMERA_DISTANCE * half_height * normal).tolist(),
            CameraViewUp=up.tolist(),
            CameraParallelScale=float(half_height),
        )


def set_regime_chart_titles(proxy: Any, title: str) -> None:
    """Title the views of a filter's regime chart, unless the user has.

    On the first Apply no chart exists yet. Then wait until one is registered and first updated,
    by which time it is in a view.
    """
    filter_id, manager = proxy.GetGlobalID(), get_proxy_manager()
    if _apply_title(filter_id, title):
        return
    observers = vars(manager).setdefault("_title_observers", {})  # by filter ID

    def on_register(manager: Any, event: str) -> None:
        def on_update(chart: Any, event: str) -> None:
            chart.RemoveObserver(update_observer)
            _apply_title(filter_id, title)

        if charts := _find_regime_charts(filter_id):
            manager.RemoveObserver(observers.pop(filter_id))
            update_observer = charts[0].AddObserver("UpdateDataEvent", on_update)

    if filter_id in observers:
        manager.RemoveObserver(observers[filter_id])
    observers[filter_id] = manager.AddObserver("RegisterEvent", on_register)


def _find_regime_charts(filter_id: int) -> list[Any]:
    charts = [p for p in list_proxies("representations") if p.GetXMLName() == "RegimeChart"]
    return [
        c for c in charts if (source := get_input_proxy(c)) and source.GetGlobalID() == filter_id
    ]


def _apply_title(filter_id: int, title: str) -> bool:
    """Return whether any view shows a regime chart of the filter."""
    charts, views = _find_regime_charts(filter_id), list_proxies("views")
    views = [v for v in views if any(map(v.GetProperty("Representations").IsProxyAdded, charts))]
    for view in views:
        if not (view.HasAnnotation(_TITLE_KEY) or any(get_elements(view, "LeftAxisTitle"))):
            set_properties(view, **REGIME_AXES, ChartTitleFontSize=13, ChartTitleAlignment=0)
        if get_elements(view, "ChartTitle")[0] in ("", None, view.GetAnnotation(_TITLE_KEY)):
            view.SetAnnotation(_TITLE_KEY, title)
            set_properties(view, ChartTitle=title)
    return bool(views)


def link_time_axes() -> None:
    """Make the mouse move grouped charts together. A state saves no observers, so call this often.

    ParaView's own property links redraw nothing, and crash when a linked view is closed.
    """
    for view in list_proxies("views"):
        if view.HasAnnotation(TIME_GROUP_KEY) and not hasattr(view, "_drawn_range"):
            view._drawn_range = _get_time_range(view)
            view.AddObserver("InteractionEvent", lambda view, event: _update_left_axis(view))
            view.AddObserver("EndEvent", _propagate_time_range)
            view.AddObserver("EndEvent", _refit_reset_axis)


def reset_fitted_axes() -> None:
    """Reset the fitted left axes, because another sensor or record may have another level."""
    for view in list_proxies("views"):
        if view.GetAnnotation(LEFT_AXIS_KEY) == FIT_VISIBLE:
            set_properties(view, LeftAxisUseCustomRange=0)


def _refit_reset_axis(view: Any, event: str) -> None:
    """Fit a reset axis after rendering, which is when the chart has its new data."""
    is_fitted = get_elements(view, "LeftAxisUseCustomRange")[0]
    if (
        view.GetAnnotation(LEFT_AXIS_KEY) == FIT_VISIBLE
        and not is_fitted
        and _update_left_axis(view)
    ):
        view.StillRender()


def _get_time_range(view: Any) -> tuple[float, float] | None:
    is_zoomed, start, end = (get_elements(view, name)[0] for name in _TIME_AXIS)
    return (start, end) if is_zoomed else None


def _propagate_time_range(view: Any, event: str) -> None:
    if (time_range := _get_time_range(view)) == view._drawn_range:
        return
    group_id = view.GetAnnotation(TIME_GROUP_KEY)
    group = [v for v in list_proxies("views") if v.GetAnnotation(TIME_GROUP_KEY) == group_id]
    for member in group:  # before any is rendered, which calls this function again
        member._drawn_range = time_range
    for member in (member for member in group if member is not view):
        set_properties(member, **{name: get_elements(view, name) for name in _TIME_AXIS})
        _update_left_axis(member)
        member.StillRender()


def _update_left_axis(view: Any) -> bool:
    """Set the left axis as the view's annotation requests, and return whether it has limits."""
    request = view.GetAnnotation(LEFT_AXIS_KEY) or ""
    limits = _fit_limits(view) if request == FIT_VISIBLE else list(map(float, request.split()))
    names = ("LeftAxisRangeMinimum", "LeftAxisRangeMaximum")
    set_properties(
        view, LeftAxisUseCustomRange=int(bool(limits)), **dict(zip(names, limits, strict=False))
    )
    return bool(limits)


def _fit_limits(view: Any) -> list[float]:
    """Return limits around the trace in a zoomed view, from the chart's client-side copy of it."""
    time_range, chart = _get_time_range(view), view.GetClientSideObject().GetChart()
    plots = [p for p in map(chart.GetPlot, range(chart.GetNumberOfPlots())) if p.GetInput()]
    columns = next((read_arrays(p.GetInput().GetRowData()) for p in plots if p.GetVisible()), {})
    times = columns.pop("Time", None)
    if time_range is None or times is None or not columns:
        return []
    trace = next(values for name, values in columns.items() if not name.startswith("vtk"))
    visible = trace[slice(*np.searchsorted(times, time_range))]
    visible = visible[np.isfinite(visible)]
    margin = _AXIS_MARGIN * float(np.ptp(visible)) if len(visible) else 0
    return [float(visible.min()) - margin, float(visible.max()) + margin] if margin else []
